//! Writes what a model proposes into a case's source folder.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};
use teebox_sandbox::Proposals;

/// A model is untrusted too, so it may write only reference files, and never code that a build would run.
const EXTENSION: &str = "ref";

pub fn into_folder(source: PathBuf, blessed: Arc<Mutex<BTreeSet<PathBuf>>>) -> Proposals {
    Arc::new(move |path, content| {
        write(&source, Path::new(path), content).map_err(|error| format!("{path}: {error}"))?;
        blessed.lock().unwrap().insert(source.join(path));
        Ok(())
    })
}

fn write(source: &Path, path: &Path, content: &[u8]) -> io::Result<()> {
    let source = source.canonicalize()?;
    let file = source.join(path);
    let folder = file.parent().unwrap_or(&source);
    let is_plain = path.components().all(|part| matches!(part, Component::Normal(_)));
    if !is_plain || !crate::home::has_extension(path, EXTENSION) || !folder.canonicalize()?.starts_with(&source) {
        return Err(io::Error::other(format!("only .{EXTENSION} files in the source folder can be blessed")));
    }
    let mut new = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder)?;
    new.write_all(content)?;
    new.persist(&file)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proposal_stays_in_the_source_folder_and_is_no_code() {
        let root = tempfile::tempdir().unwrap();
        let source = root.path().join("case");
        std::fs::create_dir(&source).unwrap();
        std::os::unix::fs::symlink(root.path(), source.join("up")).unwrap();
        let propose = into_folder(source.clone(), Arc::default());
        let absolute = root.path().join("a.ref");
        for path in ["../a.ref", "up/a.ref", "build.rs", absolute.to_str().unwrap()] {
            assert!(propose(path, b"x").is_err(), "{path}");
        }
        assert!(!absolute.exists());
        propose("a.ref", b"new").unwrap();
        assert_eq!(std::fs::read(source.join("a.ref")).unwrap(), b"new");
    }
}
