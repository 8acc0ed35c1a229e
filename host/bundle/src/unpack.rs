//! A bundle's data files on disk, for the sandbox to show to the case.

use crate::Bundle;
use crate::layout::{CopyError, Entry};
use crate::read::refusal;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use teebox_core::Diagnostic;

impl Bundle {
    /// The folder `cache/<digest>`, with the data files in it and the manifest's `workdir` even if that is empty.
    ///
    /// It appears whole or not at all, and is written once however many processes ask. A damaged one is replaced.
    pub fn unpack(&self, cache: impl AsRef<Path>) -> Result<PathBuf, Diagnostic> {
        let cache = cache.as_ref();
        let folder = cache.join(self.digest());
        if self.is_intact(&folder) {
            return Ok(folder);
        }
        let failed = |error: io::Error| {
            Diagnostic::new(format!("cannot unpack {} into {}: {error}", self.path().display(), cache.display()))
                .with_remedy("make room there, or set TEEBOX_CACHE to a folder that can be written")
        };
        let lock_path = folder.with_extension("lock");
        let lock = fs::create_dir_all(cache).and_then(|()| File::create(&lock_path)).map_err(failed)?;
        lock.lock().map_err(failed)?;
        if !self.is_intact(&folder) {
            // A fixed name, so that what a killed process left is cleared by the next.
            let staging = folder.with_extension("partial");
            remove(&staging).map_err(failed)?;
            if let Err(error) = self.extract(&staging, failed) {
                let _ = remove(&staging);
                return Err(error);
            }
            remove(&folder).and_then(|()| fs::rename(&staging, &folder)).map_err(failed)?;
        }
        // Whoever waits on this lock, or makes a new one, finds the folder whole and writes nothing.
        let _ = fs::remove_file(lock_path);
        Ok(folder)
    }

    fn workdir(&self, folder: &Path) -> PathBuf {
        let parts = self.manifest().workdir.as_deref().unwrap_or_default().split('/');
        parts.filter(|part| *part != ".").fold(folder.to_owned(), |path, part| path.join(part))
    }

    fn is_intact(&self, folder: &Path) -> bool {
        let mut buffer = [0; 32 << 10];
        self.workdir(folder).is_dir()
            && self.0.data.iter().all(|(name, entry)| holds(&folder.join(name), entry, &mut buffer).unwrap_or(false))
    }

    fn extract(&self, folder: &Path, failed: impl Fn(io::Error) -> Diagnostic) -> Result<(), Diagnostic> {
        let mut archive = self.0.archive.clone();
        let mut made = self.workdir(folder);
        fs::create_dir_all(&made).map_err(&failed)?;
        for (name, entry) in &self.0.data {
            let path = folder.join(name);
            if let Some(parent) = path.parent().filter(|parent| *parent != made) {
                fs::create_dir_all(parent).map_err(&failed)?;
                made = parent.to_owned();
            }
            entry.copy(&mut archive, &mut File::create_new(&path).map_err(&failed)?).map_err(|error| match error {
                CopyError::Write(error) => failed(error),
                corrupt => refusal(self.path(), corrupt.describe(name)),
            })?;
        }
        Ok(())
    }
}

fn holds(path: &Path, entry: &Entry, buffer: &mut [u8]) -> io::Result<bool> {
    let mut file = File::open(path)?;
    let mut crc = crc32fast::Hasher::new();
    let mut size = 0;
    while let count @ 1.. = file.read(buffer)? {
        crc.update(&buffer[..count]);
        size += count as u64;
    }
    Ok(size == entry.size && crc.finalize() == entry.crc)
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
