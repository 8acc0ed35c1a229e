//! Listing and writing files.

use globset::GlobBuilder;
use ignore::{DirEntry, WalkBuilder};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};
use teebox_core::Diagnostic;

/// Files on disk, by their relative path with `/` between folders.
pub type Files = BTreeMap<String, PathBuf>;

/// What to do with the files that git ignores.
#[derive(Clone, Copy, PartialEq)]
pub enum Ignored {
    Keep,
    Skip,
}

/// The files below `root`, less dotfiles and what builds and runs leave behind.
pub fn list(root: &Path, ignored: Ignored) -> Result<Files, Diagnostic> {
    list_except(root, ignored, Vec::new())
}

pub fn list_except(root: &Path, ignored: Ignored, folders: Vec<PathBuf>) -> Result<Files, Diagnostic> {
    let git = ignored == Ignored::Skip;
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(false).hidden(true).follow_links(true);
    walk.git_ignore(git).git_exclude(git).git_global(git).parents(git).require_git(in_repository(root));
    let skipped = folders.clone();
    walk.filter_entry(move |entry| !is_product(entry) && !skipped.iter().any(|folder| folder == entry.path()));
    let mut files = Files::new();
    for entry in walk.build() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) if error.io_error().is_some_and(|error| error.kind() != io::ErrorKind::NotFound) => {
                return Err(Diagnostic::new(format!("cannot read {error}")));
            }
            // A link that leads nowhere, or in a circle.
            Err(_) => continue,
        };
        if entry.file_type().is_some_and(|kind| kind.is_file()) {
            files.insert(relative(entry.path(), root), entry.into_path());
        }
    }
    // A repository above, such as one of dotfiles, may ignore the whole folder.
    if files.is_empty() && git { list_except(root, Ignored::Keep, folders) } else { Ok(files) }
}

fn in_repository(folder: &Path) -> bool {
    folder.ancestors().any(|folder| folder.join(".git").exists())
}

/// Whether a build, an installer or a run made it.
fn is_product(entry: &DirEntry) -> bool {
    let (path, name) = (entry.path(), entry.file_name());
    if !entry.file_type().is_some_and(|kind| kind.is_dir()) {
        return path.extension().is_some_and(|extension| extension == "tee");
    }
    let holds = |name: &str| path.join(name).exists();
    name == "__pycache__"
        || name == "target" && (entry.depth() == 1 || holds("../Cargo.toml") || holds("teebox"))
        || holds("CACHEDIR.TAG")
        || holds("pyvenv.cfg")
        || holds("events.jsonl") && holds("env.html")
}

/// `path`, which lies below `root`, as a path in a bundle.
pub fn relative(path: &Path, root: &Path) -> String {
    let parts: Vec<_> = path.strip_prefix(root).unwrap_or(path).iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}

/// The files that match a glob, or lie below a folder that does. A dotfile matches only its exact path.
pub fn matching(root: &Path, files: &Files, pattern: &str) -> Result<Files, globset::Error> {
    let pattern = pattern.replace('\\', "/");
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let is_below = !pattern.starts_with('/') && pattern.split('/').all(|part| part != "..");
    if is_below && root.join(pattern).is_file() {
        return Ok(Files::from([(pattern.to_owned(), root.join(pattern))]));
    }
    let glob = |pattern: &str| GlobBuilder::new(pattern).literal_separator(true).build();
    let (file, folder) = (glob(pattern)?.compile_matcher(), glob(&format!("{pattern}/**"))?.compile_matcher());
    let mut matched = files.clone();
    matched.retain(|name, _| file.is_match(name) || folder.is_match(name));
    Ok(matched)
}

/// Writes a file, and makes its folder if need be.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Diagnostic> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).and_then(|()| fs::write(path, content)).map_err(failed("write", path))
}

pub fn failed(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Diagnostic {
    move |error| Diagnostic::new(format!("cannot {verb} {}: {error}", path.display()))
}
