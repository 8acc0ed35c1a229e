//! From a project's `<testcase>` lines to its cases.

use super::Planner;
use crate::catalog::{Catalog, Choice};
use std::collections::HashMap;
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
    pub(super) fn external_config(&self, wanted: &Wanted) -> Result<Config, Diagnostic> {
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
        let names = [&wanted.name].into_iter().chain(wanted.bundle.iter().map(|choice| &choice.entry.name));
        let mut files = names.map(|name| home.configs.join(Config::file_name(name)));
        files.find(|file| file.symlink_metadata().is_ok()).map_or(Ok(Config::default()), Config::read)
    }
}
