//! `target/teebox`, where builds keep what the next one can reuse.

use crate::files::{self, failed};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, path};
use teebox_core::Diagnostic;

pub const NAME: &str = "teebox";

/// The work folder of a source folder that Cargo does not build.
pub fn beside(source: &Path) -> PathBuf {
    let shared = env::var_os("CARGO_TARGET_DIR").and_then(|target| path::absolute(target).ok());
    shared.unwrap_or_else(|| source.join("target")).join(NAME)
}

/// Held from the start of a build until its bundles are written, so that no other build swaps a file in between.
pub struct WorkDir {
    pub path: PathBuf,
    _lock: File,
}

impl WorkDir {
    pub fn lock(path: PathBuf) -> Result<Self, Diagnostic> {
        // It is never the user's to commit, so it can be the lock too.
        let file = path.join(".gitignore");
        if !file.exists() {
            files::write(&file, "*\n")?;
        }
        let lock = File::open(&file).and_then(|lock| lock.lock().map(|()| lock)).map_err(failed("lock", &file))?;
        Ok(WorkDir { path, _lock: lock })
    }

    /// A path below `purpose` that belongs to `owner` alone. Many source folders may share a work folder.
    pub fn folder_for(&self, purpose: &str, owner: &Path) -> PathBuf {
        self.path.join(purpose).join(&blake3::hash(owner.as_os_str().as_encoded_bytes()).to_hex()[..12])
    }
}

/// Sums up the inputs of a step, which need not run again while they stay the same.
#[derive(Clone, Default)]
pub struct Stamp(blake3::Hasher);

impl Stamp {
    pub fn text(mut self, text: impl AsRef<[u8]>) -> Self {
        self.0.update(text.as_ref()).update(&[0]);
        self
    }

    /// Goes by size and time, without reading the file.
    pub fn file(self, path: &Path) -> Self {
        let state = fs::metadata(path).ok().map(|found| (found.len(), found.modified().ok()));
        self.text(format!("{path:?} {state:?}"))
    }

    pub fn hex(&self) -> String {
        self.0.finalize().to_string()
    }

    pub fn is_saved_in(&self, path: &Path) -> bool {
        fs::read_to_string(path).is_ok_and(|saved| saved == self.hex())
    }

    pub fn save_in(&self, path: &Path) -> Result<(), Diagnostic> {
        files::write(path, self.hex())
    }
}
