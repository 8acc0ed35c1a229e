//! From a project's `<testcase>` lines to its cases.

use super::Planner;
use crate::catalog::{Catalog, Choice};
use crate::options::Options;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use teebox_core::Diagnostic;
use teebox_core::config::Config;
use teebox_core::manifest::Kind;
use teebox_core::project::TestCase;

/// A case that a project asks for.
pub(super) struct Wanted {
    /// The name under which it runs.
    pub name: String,
    pub line: TestCase,
    /// Or why there is none.
    pub bundle: Result<Choice, String>,
}

impl Planner {
    /// A case stands where it is first mentioned. An exact name overrides a glob, and a later glob an earlier one.
    pub(super) fn expand(&self, lines: &[TestCase], catalog: &Catalog) -> Result<Vec<Wanted>, Diagnostic> {
        let mut wanted: Vec<Wanted> = Vec::new();
        let mut places = HashMap::new();
        for line in lines {
            let mut names: Vec<&str> = Vec::new();
            if !line.name.is_exact() {
                names.extend(catalog.names(Kind::Case).filter(|name| line.name.matches(name)));
            }
            if names.is_empty() {
                names.push(line.name.as_str());
            }
            for name in names {
                let case = self.want(line, name, catalog);
                let place = *places.entry(case.name.clone()).or_insert(wanted.len());
                let Some(earlier) = wanted.get_mut(place) else {
                    wanted.push(case);
                    continue;
                };
                let is_renamed = earlier.line.alias.is_some() || line.alias.is_some();
                if is_renamed || (earlier.line.name.is_exact() && line.name.is_exact()) {
                    let error = line.origin.error(format!("two cases are named {}", case.name));
                    return Err(
                        error.with_remedy(format!("the other is at {}; give one another `as`", earlier.line.origin))
                    );
                }
                if !earlier.line.name.is_exact() {
                    *earlier = case;
                }
            }
        }
        Ok(wanted)
    }

    pub(super) fn want(&self, line: &TestCase, name: &str, catalog: &Catalog) -> Wanted {
        let bundle = catalog.choose(Kind::Case, name, line.version.as_ref());
        Wanted {
            name: line.alias.clone().unwrap_or_else(|| name.to_owned()),
            line: line.clone(),
            bundle: bundle.map_err(|miss| catalog.explain(miss, Kind::Case, name, &self.host.home.testcases)),
        }
    }

    /// The file that `config=` names, or else the one in `configs/` that is named after the case or its bundle.
    pub(super) fn external_config(&self, wanted: &Wanted, options: &Options) -> Result<Config, Diagnostic> {
        let home = &self.host.home;
        if !wanted.line.enabled {
            return Ok(Config::default());
        }
        if let Some(named) = &wanted.line.config {
            let file = home.find_config(named);
            if !file.exists() {
                let error = named.origin.error(format!("there is no configuration {}", named.written.display()));
                return Err(error.with_remedy(format!("put it beside this file or into {}", home.configs.display())));
            }
            return Config::read(file);
        }
        let names = || [&wanted.name].into_iter().chain(wanted.bundle.iter().map(|choice| &choice.entry.name));
        let files = self.configs.get_or_init(|| {
            let mut files: HashMap<String, Vec<PathBuf>> = HashMap::new();
            for entry in home.configs.read_dir().into_iter().flatten().flatten() {
                files.entry(gist(&entry.file_name().to_string_lossy())).or_default().push(entry.path());
            }
            files
        });
        let mut proper = names().map(|name| home.configs.join(Config::file_name(name)));
        if let Some(file) = proper.find(|file| file.symlink_metadata().is_ok()) {
            return Config::read(file);
        }
        let proper = Config::file_name(&wanted.name);
        let is_given = |file: &Path| options.config_files.iter().any(|given| given.file_name() == file.file_name());
        let is_anothers = |file: &Path| {
            let mut cases = self.testcases().into_iter().flat_map(|catalog| catalog.names(Kind::Case));
            cases.any(|case| file.ends_with(Config::file_name(case)))
        };
        match files.get(&gist(&proper)).into_iter().flatten().find(|file| !is_given(file) && !is_anothers(file)) {
            Some(file) => {
                Err(Diagnostic::in_file(file, format!("is nearly named as the configuration of {}", wanted.name))
                    .with_remedy(format!(
                        "rename it to {proper}, or to something unlike that if it is not meant to be"
                    )))
            }
            None => Ok(Config::default()),
        }
    }
}

/// A configuration's file name without what people and editors get wrong: case, the last `_`, and an added `.txt`.
fn gist(file_name: &str) -> String {
    let name = file_name.to_lowercase();
    name.trim_end_matches(".txt").trim_end_matches(".xml").trim_end_matches('_').to_owned()
}
