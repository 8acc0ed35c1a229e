//! `cargo xtask bench [GROUP…]`: times teebox beside its peers, and prints each figure with its mark.

mod cases;
mod conformance;
mod crates;
mod measure;
mod programs;
mod python;
mod scale;
mod services;
mod small;
mod soak;
mod watch;

use crate::shell::{self, Result, remove};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

type Group = fn(&Bench) -> Result;

/// Each with whether it runs when none is named.
const GROUPS: &[(&str, Group, bool)] = &[
    ("small", small::run, true),
    ("scale", scale::run, true),
    ("crates", crates::run, true),
    ("services", services::run, true),
    ("python", python::run, true),
    ("programs", programs::run, true),
    ("conformance", conformance::run, true),
    ("watch", watch::run, true),
    ("soak", soak::run, false),
];

pub fn run(names: &[String]) -> Result {
    let known = || GROUPS.iter().map(|(name, ..)| *name);
    if let Some(unknown) = names.iter().find(|name| known().all(|known| known != *name)) {
        return Err(
            format!("no benchmark is named {unknown}; there are: {}", Vec::from_iter(known()).join(", ")).into()
        );
    }
    let bench = Bench { teebox: shell::teebox()?, work: shell::target().join("bench") };
    println!("| Work | teebox | Beside | Result | Mark |\n|---|---|---|---|---|");
    let is_wanted = |name: &str, usual: bool| if names.is_empty() { usual } else { names.iter().any(|n| n == name) };
    GROUPS.iter().filter(|(name, _, usual)| is_wanted(name, *usual)).try_for_each(|(_, group, _)| group(&bench))
}

pub struct Bench {
    teebox: PathBuf,
    /// Generated sources and their builds, which stay for the next time.
    work: PathBuf,
}

impl Bench {
    fn tool(&self, program: impl AsRef<std::ffi::OsStr>, folder: &Path) -> Command {
        let mut command = shell::guest(program);
        command.current_dir(folder).env("RUST_BACKTRACE", "0");
        command
    }

    /// teebox in `folder`, with the benchmark's own cache of compiled code.
    fn teebox(&self, folder: &Path, args: &[&str]) -> Command {
        let mut command = self.tool(&self.teebox, folder);
        command.args(args).env("TEEBOX_CACHE", self.cache()).env_remove("TEEBOX_HOME");
        command
    }

    fn cache(&self) -> PathBuf {
        self.work.join("cache")
    }

    /// An empty home.
    fn home(&self, name: &str) -> Result<PathBuf> {
        let home = self.work.join("homes").join(name);
        remove(&home)?;
        fs::create_dir_all(home.join("testcases"))?;
        Ok(home)
    }

    /// A source folder with these files. One that has not changed is not touched, so that it is not built again.
    fn source(&self, name: &str, files: &[(&str, &str)]) -> Result<PathBuf> {
        let folder = self.work.join("sources").join(name);
        for (path, text) in files {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(&folder))?;
            if fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
                fs::write(path, text)?;
            }
        }
        Ok(folder)
    }

    /// A new home with the bundles of `sources`.
    fn home_with(&self, name: &str, sources: &[&Path]) -> Result<PathBuf> {
        let home = self.home(name)?;
        measure::output(self.teebox(&home, &["pack"]).args(sources))?;
        Ok(home)
    }
}

/// Prints one figure. `is_met` is whether it meets `mark`.
fn row(work: &str, ours: &str, beside: &str, result: &str, mark: &str, is_met: bool) {
    println!("| {work} | {ours} | {beside} | {result} | {mark}{} |", if is_met { "" } else { ": **missed**" });
}
