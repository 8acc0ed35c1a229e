//! A temporary home.

use crate::{Bundle, Output, Run, Teebox, binary};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// Commands run with it as their current folder. It is kept, and named, when its test fails.
pub struct Home(TempDir);

impl Default for Home {
    fn default() -> Self {
        Home::new()
    }
}

impl Home {
    /// With empty `testcases/`, `configs/`, `projects/` and `models/`.
    pub fn new() -> Self {
        let home = Home::bare();
        for folder in ["testcases", "configs", "projects", "models"] {
            fs::create_dir(home.path(folder)).unwrap();
        }
        home
    }

    /// An empty folder, which is no home yet.
    pub fn bare() -> Self {
        Home(TempDir::with_prefix("teebox-").unwrap())
    }

    pub fn with(bundles: impl IntoIterator<Item = Bundle>) -> Self {
        let home = Home::new();
        bundles.into_iter().for_each(|bundle| drop(home.install(&bundle)));
        home
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root().join(relative)
    }

    /// Makes the folders on the way.
    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        read(&self.path(relative))
    }

    /// Copies a folder's files, less any `target/`, to `relative`.
    pub fn copy(&self, folder: impl AsRef<Path>, relative: impl AsRef<Path>) -> PathBuf {
        for (name, content) in files_in(folder) {
            self.write(relative.as_ref().join(name), content);
        }
        self.path(relative)
    }

    /// Writes the bundle under its usual name into `testcases/`, or a model into `models/`.
    pub fn install(&self, bundle: &Bundle) -> PathBuf {
        let folder = if bundle.get("kind").is_some_and(|kind| kind == "model") { "models" } else { "testcases" };
        self.write(Path::new(folder).join(bundle.file_name()), bundle.bytes())
    }

    /// `teebox ARGS`, not yet started.
    pub fn command(&self, args: &[&str]) -> Teebox {
        Teebox::program(binary()).dir(self.root()).args(args)
    }

    /// A line for `sh`, in which `teebox` is the binary; not yet started.
    pub fn shell(&self, line: &str) -> Teebox {
        Teebox::program("sh").dir(self.root()).args(["-c", line])
    }

    /// Runs `teebox run ARGS` on only the tests that these globs select.
    #[track_caller]
    pub fn run_only(&self, globs: &[&str], args: &[&str]) -> Run {
        self.command(&["run"]).args(globs.iter().flat_map(|glob| ["--filter", glob])).args(args).run()
    }

    /// Runs `teebox ARGS`.
    #[track_caller]
    pub fn teebox(&self, args: &[&str]) -> Output {
        self.command(args).output()
    }

    /// Runs `teebox run ARGS`, which must get as far as a report.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Run {
        self.command(&["run"]).args(args).run()
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the home is kept in {}", self.root().display());
            self.0.disable_cleanup(true);
        }
    }
}

#[track_caller]
pub(crate) fn read(path: &Path) -> String {
    match fs::read_to_string(path) {
        Ok(text) => text,
        Err(error) => panic!("{}: {error}", path.display()),
    }
}

/// Every file below a folder, less any `target/`, by relative path.
pub fn files_in(folder: impl AsRef<Path>) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (name, path) = (entry.file_name().into_string().unwrap(), entry.path());
        if !path.is_dir() {
            files.insert(name, fs::read(path).unwrap());
        } else if name != "target" {
            files.extend(files_in(path).into_iter().map(|(inner, content)| (format!("{name}/{inner}"), content)));
        }
    }
    files
}
