//! Writing files, with errors that say which.

use std::path::Path;
use std::{fs, io};

pub fn naming(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    fs::write(path, content).map_err(naming(path))
}

/// What a file is called until `publish`: a name that no CI collects.
pub fn draft(name: &str) -> String {
    format!("{name}.part")
}

pub fn publish(dir: &Path, name: &str) -> io::Result<()> {
    let draft = dir.join(draft(name));
    fs::rename(&draft, dir.join(name)).map_err(naming(&draft))
}
