//! `teebox new`: a case that builds and passes as it is.

mod call;
mod python;
mod rust;
mod service;

use crate::files::{self, failed};
use semver::Version;
use service::Imports;
use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};
use teebox_core::Diagnostic;
use teebox_core::manifest::{self, Manifest};

#[derive(Clone, Debug)]
pub struct ScaffoldOptions {
    /// `assertion`, `xunit` or `reference`.
    pub model: String,
    pub lang: Lang,
    pub service: Option<Service>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lang {
    #[default]
    Rust,
    Python,
}

/// The component that the new case tests.
#[derive(Clone, Debug)]
pub struct Service {
    pub component: Vec<u8>,
    /// As the user gave it.
    pub path: PathBuf,
}

/// The text of each new file, by its relative path.
type NewFiles = BTreeMap<String, String>;

const MODELS: [&str; 3] = ["assertion", "xunit", "reference"];

/// Makes a case in `dir`, named after it. If a file is in the way, it writes nothing.
pub fn scaffold(dir: impl AsRef<Path>, options: &ScaffoldOptions) -> Result<(), Diagnostic> {
    let dir = dir.as_ref();
    let absolute = dir.canonicalize().or_else(|_| path::absolute(dir)).map_err(failed("make", dir))?;
    let name = absolute.file_name().unwrap_or_default().to_string_lossy();
    manifest::check_name(&name).map_err(|rule| {
        Diagnostic::new(format!("a case is named after its folder, and {rule}")).with_remedy("choose another folder")
    })?;
    let model = options.model.as_str();
    if !MODELS.contains(&model) {
        return Err(Diagnostic::new(format!("there is no template for the model `{model}`"))
            .with_remedy(format!("choose one of {}", MODELS.join(", "))));
    }
    let imports = options.service.as_ref().map(Imports::of).transpose()?;
    let mut new = match options.lang {
        Lang::Rust => rust::files(&absolute, &name, model, imports.as_ref()),
        Lang::Python => python::files(model, imports.as_ref())?,
    };
    new.extend(imports.map(|imports| imports.wit_files).unwrap_or_default());
    let case = Manifest::case(&name, Version::new(0, 1, 0), model);
    new.insert(manifest::FILE_NAME.to_owned(), case.to_toml());
    if !dir.join(".gitignore").exists() {
        new.insert(".gitignore".to_owned(), "/target/\n".to_owned());
    }
    // A link that leads nowhere is in the way too.
    if let Some(taken) = new.keys().map(|name| dir.join(name)).find(|path| path.symlink_metadata().is_ok()) {
        return Err(Diagnostic::new(format!("{} already exists, so nothing was written", taken.display()))
            .with_remedy("choose a new or empty folder"));
    }
    new.iter().try_for_each(|(name, text)| files::write(&dir.join(name), text))
}
