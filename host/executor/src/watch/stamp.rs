//! Tells that a file may have changed, without reading it.

use crate::home::has_extension;
use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

/// Of the file that a link leads to. The default is that of a file which is not there.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Stamp {
    file: (u64, u64),
    size: u64,
    modified: (i64, i64),
    /// Unlike the time of modification, no copying tool can keep this as it was.
    changed: (i64, i64),
}

pub type Stamps = HashMap<PathBuf, Stamp>;

impl Stamp {
    pub fn of(path: &Path) -> Stamp {
        fs::metadata(path).map(Stamp::from).unwrap_or_default()
    }

    pub fn age(&self) -> Duration {
        (UNIX_EPOCH + Duration::new(self.changed.0.max(0) as u64, self.changed.1 as u32)).elapsed().unwrap_or_default()
    }
}

impl From<Metadata> for Stamp {
    fn from(file: Metadata) -> Stamp {
        Stamp {
            file: (file.dev(), file.ino()),
            size: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}

/// The files that `teebox run` would see in `folder`, at the cost of one `stat` for each.
pub fn stamps_in(folder: &Path, extension: &str) -> io::Result<Stamps> {
    let mut stamps = Stamps::new();
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(stamps),
        entries => entries?,
    };
    for entry in entries {
        let entry = entry?;
        let path = entry.path();
        if has_extension(&path, extension) && !entry.file_name().as_encoded_bytes().starts_with(b".") {
            match fs::metadata(&path) {
                Ok(file) if file.is_dir() => {}
                file => drop(stamps.insert(path, file.map(Stamp::from).unwrap_or_default())),
            }
        }
    }
    Ok(stamps)
}
