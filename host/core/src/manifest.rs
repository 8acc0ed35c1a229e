//! `teebox.toml`, the manifest of a bundle or of its source folder.

use crate::text::{check_variable_name, is_active, quoted, suggest};
use crate::{Diagnostic, Origin, Source};
use semver::Version;
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// The newest format of manifest and bundle that this teebox reads, and the one that it writes.
pub const FORMAT: u32 = 1;
pub const FILE_NAME: &str = "teebox.toml";

const KEYS: &[&str] = &[
    "name",
    "version",
    "kind",
    "model",
    "description",
    "component",
    "include",
    "needs",
    "mount",
    "workdir",
    "env",
    "format",
    "source",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Manifest {
    /// Stamped when packing.
    pub format: Option<u32>,
    pub name: String,
    pub version: Version,
    pub kind: Kind,
    /// Present for a case, and only for a case.
    pub model: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// The path of a prebuilt component in a source folder.
    pub component: Option<String>,
    /// Globs of the data files to pack.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub include: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Need>,
    /// A digest of the source folder's content, stamped when packing.
    pub source: Option<String>,
    /// An absolute path in the sandbox at which the data files are visible too.
    pub mount: Option<String>,
    /// The folder, among the data files, that is the case's current directory.
    pub workdir: Option<String>,
    /// Fixed variables for the case.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Case,
    Service,
    Model,
}

/// What the operator must grant before a case can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Need {
    Network,
    Dir,
}

impl Manifest {
    /// A case, with all that is optional left out.
    pub fn case(name: &str, version: Version, model: &str) -> Self {
        Manifest { model: Some(model.to_owned()), ..Manifest::new(Kind::Case, name, version) }
    }

    pub fn new(kind: Kind, name: &str, version: Version) -> Self {
        Manifest {
            format: None,
            name: name.to_owned(),
            version,
            kind,
            model: None,
            description: String::new(),
            component: None,
            include: Vec::new(),
            needs: Vec::new(),
            source: None,
            mount: None,
            workdir: None,
            env: BTreeMap::new(),
        }
    }

    pub fn read(path: impl AsRef<Path>) -> Result<Self, Diagnostic> {
        Manifest::parse(&Source::read(path)?)
    }

    pub fn parse(source: &Source) -> Result<Self, Diagnostic> {
        let table = DeTable::parse(source.text())
            .map_err(|error| {
                let origin = source.origin(error.span().unwrap_or_default());
                let diagnostic = origin.error(format!("the manifest is not valid TOML: {}", error.message()));
                let start = error.span().map_or(0, |span| span.start);
                match source.text().get(..start).is_some_and(|before| before.ends_with('\\')) {
                    true => diagnostic.with_remedy("write a path with `/`, and any other backslash twice"),
                    false => diagnostic,
                }
            })?
            .into_inner();
        let field = |key| table.get(key).map(|value| Field { source, key, value });
        let missing = |key: &str, example: &str| {
            Diagnostic::in_file(source.path(), format!("the manifest has no `{key}`"))
                .with_remedy(format!("add a line such as: {key} = \"{example}\""))
        };
        // First, since a newer format explains any unknown key.
        let format = field("format").map(|field| field.format()).transpose()?;
        if let Some(key) = table.keys().find(|key| !KEYS.contains(&key.get_ref().as_ref())) {
            let error = source.origin(key.span()).error(format!("unknown key {}", quoted(key.get_ref())));
            return Err(error.with_remedy(suggest(key.get_ref(), KEYS, quoted)));
        }
        let text = |key, check: Check| field(key).map(|field| field.checked(check)).transpose();
        let items = |key| field(key).map_or(Ok(Vec::new()), |field| field.items());
        let kinds = [("case", Kind::Case), ("service", Kind::Service), ("model", Kind::Model)];
        let needs = [("network", Need::Network), ("dir", Need::Dir)];

        let manifest = Manifest {
            format,
            name: text("name", check_name)?.ok_or_else(|| missing("name", "calculator"))?,
            version: field("version").ok_or_else(|| missing("version", "1.0.0"))?.version()?,
            kind: field("kind").map_or(Ok(Kind::Case), |field| field.one_of(&kinds))?,
            model: text("model", check_name)?,
            description: text("description", anything)?.unwrap_or_default(),
            component: text("component", anything)?,
            include: items("include")?.iter().map(|item| item.checked(anything)).collect::<Result<_, _>>()?,
            needs: items("needs")?.iter().map(|item| item.one_of(&needs)).collect::<Result<_, _>>()?,
            source: text("source", anything)?,
            mount: text("mount", check_guest_path)?,
            workdir: text("workdir", check_subfolder)?,
            env: field("env").map_or(Ok(BTreeMap::new()), |field| field.variables())?,
        };
        match (manifest.kind, field("model")) {
            (Kind::Case, None) => Err(missing("model", "xunit")),
            (Kind::Service | Kind::Model, Some(model)) => {
                Err(model.invalid("only a case has a model: remove the line"))
            }
            _ => Ok(manifest),
        }
    }

    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("strings, lists and one table are valid TOML")
    }

    /// The name of the bundle's file.
    pub fn file_name(&self) -> String {
        format!("{}-{}.tee", self.name, self.version)
    }
}

type Check = fn(&str) -> Result<(), String>;

fn anything(_: &str) -> Result<(), String> {
    Ok(())
}

/// Whether a case, service or model may be so named. The error is the rule that the name breaks.
pub fn check_name(name: &str) -> Result<(), String> {
    let rule = if name.is_empty() {
        "be empty"
    } else if name.len() > 200 {
        "be longer than 200 bytes"
    } else if name.starts_with('.') {
        "start with a dot"
    } else if name.contains(['/', '\\']) {
        "hold a slash or backslash"
    } else if name.contains(|c: char| c.is_control() || is_active(c)) {
        "hold control characters"
    } else if name.trim() != name {
        "start or end with a space"
    } else {
        return Ok(());
    };
    Err(format!("a name may not {rule}"))
}

pub(crate) fn check_guest_path(path: &str) -> Result<(), String> {
    if path.starts_with('/') && !path.contains('\0') && path.split('/').all(|part| part != "..") {
        return Ok(());
    }
    Err("write an absolute path without `..`, such as /data".to_owned())
}

fn check_subfolder(path: &str) -> Result<(), String> {
    if path.starts_with('/') || path.contains(['\\', '\0', ':']) || path.split('/').any(|part| part == "..") {
        return Err("write a relative path with `/` between folders and without `..`".to_owned());
    }
    Ok(())
}

/// Refuses a format that this teebox does not read.
pub(crate) fn check_format(written: &str, newest: u32, origin: &Origin) -> Result<u32, Diagnostic> {
    match written.trim().parse::<u64>() {
        Ok(format) if format > newest.into() => Err(origin
            .error(format!("format {format} is newer than this teebox, which reads format {newest}"))
            .with_remedy("upgrade teebox")),
        Ok(format @ 1..) => Ok(format as u32),
        _ => Err(origin.error("invalid `format`").with_remedy(format!("write the number {newest}, or leave it out"))),
    }
}

struct Field<'a> {
    source: &'a Source,
    key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Field<'a> {
    fn invalid(&self, remedy: impl fmt::Display) -> Diagnostic {
        self.source.origin(self.value.span()).error(format!("invalid {}", quoted(self.key))).with_remedy(remedy)
    }

    fn text(&self) -> Result<&'a str, Diagnostic> {
        self.value.get_ref().as_str().ok_or_else(|| self.invalid("write a string, in quotes"))
    }

    fn checked(&self, check: Check) -> Result<String, Diagnostic> {
        let text = self.text()?;
        check(text).map_err(|rule| self.invalid(rule))?;
        Ok(text.to_owned())
    }

    fn format(&self) -> Result<u32, Diagnostic> {
        let origin = self.source.origin(self.value.span());
        check_format(origin.text(), FORMAT, &origin)
    }

    fn version(&self) -> Result<Version, Diagnostic> {
        let parsed = self.text().ok().and_then(|text| text.parse().ok());
        parsed.ok_or_else(|| self.invalid("write a semantic version of three numbers, such as \"1.0.0\""))
    }

    fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, Diagnostic> {
        crate::text::choose(self.text()?, choices).map_err(|remedy| self.invalid(remedy))
    }

    fn items(&self) -> Result<Vec<Field<'a>>, Diagnostic> {
        let array = self.value.get_ref().as_array();
        let array = array.ok_or_else(|| self.invalid(format!("write a list: {} = [\"…\"]", self.key)))?;
        Ok(array.iter().map(|value| Field { value, ..*self }).collect())
    }

    fn variables(&self) -> Result<BTreeMap<String, String>, Diagnostic> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.invalid("write a table: [env]"))?;
        let variable = |(key, value): (&'a Spanned<toml::de::DeString<'a>>, _)| {
            let field = Field { source: self.source, key: key.get_ref(), value };
            check_variable_name(field.key).map_err(|rule| field.invalid(rule))?;
            if KEYS.contains(&field.key) && field.text().is_err() {
                return Err(field.invalid("below [env] it is a variable: move the line above [env]"));
            }
            Ok((field.key.to_owned(), field.checked(anything)?))
        };
        table.iter().map(variable).collect()
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Kind::Case => "case",
            Kind::Service => "service",
            Kind::Model => "model",
        })
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Need::Network => "network",
            Need::Dir => "dir",
        })
    }
}
