//! The files that a folder of Python tests needs.

use crate::files::{self, Files, Ignored, failed};
use crate::source::SourceFolder;
use std::fs;
use std::path::{Path, PathBuf};
use teebox_core::Diagnostic;

pub struct Project {
    /// Where imports start.
    pub root: PathBuf,
    pub files: Files,
}

impl Project {
    /// A package, or a folder named `tests`, is part of a project: the modules and packages beside it come along.
    pub fn around(folder: &SourceFolder) -> Result<Self, Diagnostic> {
        let is_tests = |path: &Path| folder.manifest.is_none() && (path.ends_with("tests") || path.ends_with("test"));
        let root = folder.path.ancestors().find(|path| !is_package(path) && !is_tests(path)).unwrap_or(&folder.path);
        let mut paths: Vec<_> = folder.files.values().cloned().chain(folder.declared_files()?.into_values()).collect();
        if root != folder.path {
            for entry in fs::read_dir(root).map_err(failed("read", root))?.flatten().map(|entry| entry.path()) {
                if is_package(&entry) || entry.ends_with("src") || entry.extension().is_some_and(|it| it == "py") {
                    paths.extend(files::list(&entry, Ignored::Skip)?.into_values());
                }
            }
        }
        let files = paths.into_iter().map(|path| (files::relative(&path, root), path)).collect();
        Ok(Project { root: root.to_owned(), files })
    }

    /// The files whose changes the folder's digest does not show.
    pub fn undigested<'a>(&'a self, folder: &'a SourceFolder) -> impl Iterator<Item = &'a Path> {
        self.files.values().map(PathBuf::as_path).filter(|path| !folder.digests(path))
    }
}

fn is_package(folder: &Path) -> bool {
    folder.join("__init__.py").is_file()
}
