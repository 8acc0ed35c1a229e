//! What a command names: a project, bundle files, or cases.

use super::Planner;
use super::cases::Wanted;
use crate::catalog::{Catalog, Entry};
use crate::home::has_extension;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use teebox_bundle::EXTENSION;
use teebox_core::manifest::Kind;
use teebox_core::project::{Project, SYSTEM_PROJECT, TestCase};
use teebox_core::{Diagnostic, Glob, Origin};

#[derive(Clone)]
pub enum Target {
    /// As the user typed it: a file, or else the name of a project, or the name or glob of cases.
    Word(String),
    Project(PathBuf),
    /// The name or glob of cases in `testcases/`.
    Cases(String),
    Bundles(Vec<Arc<Entry>>),
}

impl Planner {
    /// The project, and its cases in order. Without targets, every case.
    pub(super) fn resolve(&self, targets: Vec<Target>) -> Result<(Project, Vec<Wanted>), Diagnostic> {
        let (count, mut globs, mut bundles) = (targets.len(), Vec::new(), Vec::new());
        for target in targets {
            match self.disambiguate(target)? {
                Target::Project(file) if count == 1 => {
                    let project = Project::read(file)?;
                    let wanted = self.expand(&project.testcases, self.testcases()?)?;
                    return Ok((project, wanted));
                }
                Target::Project(file) => {
                    return Err(Diagnostic::in_file(file, "a project runs by itself, without other projects or cases")
                        .with_remedy("run one after the other, or pick tests with --filter"));
                }
                Target::Word(name) | Target::Cases(name) => globs.push(name),
                Target::Bundles(entries) => bundles.extend(entries),
            }
        }
        if count == 0 {
            globs.extend(self.testcases()?.names(Kind::Case).map(str::to_owned));
        }
        let testcase = |name: &str| TestCase::new(Glob::new(name), Origin::CommandLine);
        let mut wanted = Vec::new();
        if !globs.is_empty() {
            let mut seen = std::collections::HashSet::new();
            let testcases: Vec<_> = globs.iter().filter(|name| seen.insert(*name)).map(|name| testcase(name)).collect();
            wanted = self.expand(&testcases, self.testcases()?)?;
        }
        if let Some(entry) = bundles.iter().find(|entry| !entry.may_be(Kind::Case)) {
            return Err(Diagnostic::in_file(&entry.path, "is a service or a model, which has no tests to run")
                .with_remedy("pass a service with --service; drop a model into the home's models/"));
        }
        let given: Catalog = bundles.into_iter().collect();
        for name in given.names(Kind::Case) {
            if wanted.iter().any(|earlier| earlier.name == name) {
                return Err(Diagnostic::new(format!("the case {name} is given twice, by name and as a file")));
            }
            wanted.push(self.want(&testcase(name), name, &given));
        }
        Ok((Project { name: SYSTEM_PROJECT.to_owned(), ..Project::default() }, wanted))
    }

    fn disambiguate(&self, target: Target) -> Result<Target, Diagnostic> {
        let Target::Word(word) = target else { return Ok(target) };
        let path = Path::new(&word);
        let is_xml = has_extension(path, "xml");
        if path.is_file() && is_xml {
            return Ok(Target::Project(path.to_owned()));
        }
        if path.is_file() || has_extension(path, EXTENSION) {
            let in_home = self.host.home.testcases.join(path);
            let file = if !path.exists() && in_home.exists() { &in_home } else { path };
            return Ok(Target::Bundles(vec![Entry::open(file)]));
        }
        let is_case = self.testcases()?.names(Kind::Case).any(|name| name == word);
        match self.host.home.find_project(&word) {
            Some(file) if is_case => Err(Diagnostic::new(format!("{word} is both a project and a case"))
                .with_remedy(format!("give the project's file, {}, or the bundle's file", file.display()))),
            Some(file) => Ok(Target::Project(file)),
            None if is_xml && !is_case => Err(Diagnostic::in_file(path, "there is no such project file")
                .with_remedy(format!("it was also looked for in {}", self.host.home.projects.display()))),
            None if path.is_dir() && !is_case && word.contains('/') => {
                Err(Diagnostic::in_file(path, "is a folder, and `teebox run` never builds")
                    .with_remedy(format!("to build and run it: teebox test {word}")))
            }
            None => Ok(Target::Cases(word)),
        }
    }
}
