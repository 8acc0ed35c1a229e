//! The folders of a home.

use std::path::{Path, PathBuf};
use teebox_core::config::HostPath;

#[derive(Clone, Debug)]
pub struct Home {
    pub testcases: PathBuf,
    pub configs: PathBuf,
    pub projects: PathBuf,
    pub models: PathBuf,
    pub logs: PathBuf,
}

impl Home {
    /// An empty `root` is the current folder.
    pub fn at(root: &Path) -> Home {
        let [testcases, configs, projects, models, logs] =
            ["testcases", "configs", "projects", "models", "logs"].map(|name| root.join(name));
        Home { testcases, configs, projects, models, logs }
    }

    /// A configuration, PICS or PIXIT file: as given, or else in `configs/`.
    pub fn find_config(&self, path: &HostPath) -> PathBuf {
        as_given_or_in(&self.configs, path)
    }

    /// A service's file: as given, or else in `testcases/`.
    pub fn find_service(&self, path: &HostPath) -> PathBuf {
        as_given_or_in(&self.testcases, path)
    }

    /// The project that `name` names, with or without `.xml`.
    pub fn find_project(&self, name: &str) -> Option<PathBuf> {
        [format!("{name}.xml"), name.to_owned()]
            .map(|file| self.projects.join(file))
            .into_iter()
            .find(|file| file.is_file())
    }

    /// The `.xml` files of `projects/`, sorted.
    pub fn project_files(&self) -> Vec<PathBuf> {
        files_in(&self.projects, "xml").unwrap_or_default()
    }

    /// The `.xml` files of `configs/`, sorted.
    pub fn config_files(&self) -> Vec<PathBuf> {
        files_in(&self.configs, "xml").unwrap_or_default()
    }
}

fn as_given_or_in(folder: &Path, path: &HostPath) -> PathBuf {
    let inside = folder.join(&path.written);
    if !path.resolved.exists() && inside.exists() { inside } else { path.resolved.clone() }
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    let is = |path: &Path, extension| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension));
    // A file manager adds `.zip` to whatever name is typed.
    is(path, extension)
        || (extension == teebox_bundle::EXTENSION && is(path, "zip") && is(&path.with_extension(""), extension))
}

/// Sorted, and without dotfiles. A folder that does not exist has none.
pub(crate) fn files_in(folder: &Path, extension: &str) -> std::io::Result<Vec<PathBuf>> {
    let entries = match std::fs::read_dir(folder) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut files = Vec::new();
    for entry in entries {
        let entry = entry?;
        let path = entry.path();
        if has_extension(&path, extension) && !entry.file_name().as_encoded_bytes().starts_with(b".") && !path.is_dir()
        {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
