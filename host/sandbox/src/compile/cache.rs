//! Compiled code on disk. Loading it is trusting it, so the folder is private and every entry is checked.
//!
//! An entry is the machine code, the layout as JSON, that JSON's length, and a checksum of the key and all three.

use super::{Compiled, Layout, Source};
use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use wasmtime::Engine;

/// For compiled code, and again for unpacked data files.
const SIZE_LIMIT: u64 = 2 << 30;
/// Data files are read by path, so those that a run may still be using stay.
const DATA_IN_USE: Duration = Duration::from_secs(6 * 3600);
const TRIM_INTERVAL: Duration = Duration::from_secs(60);
const FOOTER: u64 = 4 + 4;

#[derive(Clone)]
pub struct Cache {
    code: PathBuf,
    pub data: PathBuf,
}

impl Cache {
    /// `None` if the folder cannot be made, or if others could write to it.
    pub fn open(root: &Path) -> Option<Cache> {
        let cache = Cache { code: root.join("code"), data: root.join("data") };
        let is_private = |folder: &Path| {
            let made = DirBuilder::new().recursive(true).mode(0o700).create(folder).and_then(|()| folder.metadata());
            made.is_ok_and(|folder| folder.uid() == rustix::process::geteuid().as_raw() && folder.mode() & 0o022 == 0)
        };
        (is_private(&cache.code) && is_private(&cache.data)).then_some(cache)
    }

    pub fn key(engine: &Engine, source: &Source) -> String {
        let mut settings = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut settings);
        let mut key = blake3::Hasher::new();
        key.update(env!("CARGO_PKG_VERSION").as_bytes()).update(&settings.finish().to_le_bytes());
        for code in [&source.main].into_iter().chain(&source.services) {
            key.update(code.digest.as_bytes()).update(b"\n");
        }
        key.finalize().to_hex().to_string()
    }

    /// The file and layout of a sound entry.
    pub fn find(&self, key: &str) -> Option<(PathBuf, Layout)> {
        let path = self.code.join(key);
        let file = File::open(&path).ok()?;
        let body = file.metadata().ok()?.len().checked_sub(FOOTER)?;
        let mut footer = [0; FOOTER as usize];
        file.read_exact_at(&mut footer, body).ok()?;
        let (layout_size, stored) = footer.split_first_chunk::<4>()?;
        let (mut sum, mut content) = (checksum(key), BufReader::with_capacity(64 << 10, (&file).take(body + 4)));
        while let size @ 1.. = content.fill_buf().ok().inspect(|block| sum.update(block))?.len() {
            content.consume(size);
        }
        if sum.finalize().to_le_bytes() != *stored {
            return None;
        }
        let mut layout = vec![0; u32::from_le_bytes(*layout_size) as usize];
        let start = body.checked_sub(layout.len() as u64)?;
        file.read_exact_at(&mut layout, start).ok()?;
        // The time of last use only orders evictions.
        let _ = file.set_modified(SystemTime::now());
        Some((path, serde_json::from_slice(&layout).ok()?))
    }

    /// Writes by rename, so that an entry which another process has mapped never changes.
    pub fn store(&self, key: &str, compiled: &Compiled) -> io::Result<PathBuf> {
        let layout = serde_json::to_vec(&compiled.layout)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.code)?;
        let mut sum = checksum(key);
        for part in [&compiled.code[..], &layout, &(layout.len() as u32).to_le_bytes()] {
            file.write_all(part)?;
            sum.update(part);
        }
        file.write_all(&sum.finalize().to_le_bytes())?;
        let path = self.code.join(key);
        file.persist(&path)?;
        self.trim_now_and_then()?;
        Ok(path)
    }

    fn trim_now_and_then(&self) -> io::Result<()> {
        let stamp = self.code.join("trimmed");
        if stamp.metadata().is_ok_and(|stamp| age(&stamp) < TRIM_INTERVAL) {
            return Ok(());
        }
        fs::write(stamp, "\n")?;
        trim(&self.code, SIZE_LIMIT, TRIM_INTERVAL)?;
        trim(&self.data, SIZE_LIMIT, DATA_IN_USE)
    }
}

/// It guards against damage. Against forgery, which no checksum stops, the folder is private.
fn checksum(key: &str) -> crc32fast::Hasher {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(key.as_bytes());
    hasher
}

fn age(metadata: &fs::Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

/// Removes the entries that were used longest ago until the rest fit `limit`, sparing those younger than `spare`.
fn trim(folder: &Path, limit: u64, spare: Duration) -> io::Result<()> {
    let mut entries: Vec<(Duration, PathBuf)> = fs::read_dir(folder)?
        .flatten()
        .filter_map(|entry| Some((age(&entry.metadata().ok()?), entry.path())))
        .collect();
    entries.sort();
    let mut kept = 0;
    for (age, path) in entries {
        let files = walkdir::WalkDir::new(&path).into_iter().flatten();
        kept += files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum::<u64>();
        if kept > limit && age >= spare {
            // Moved away first, so that nobody finds half a folder. Another process may have been quicker.
            let bin = tempfile::tempdir_in(folder)?;
            let _ = fs::rename(&path, bin.path().join("evicted"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    #[test]
    fn a_changed_moved_or_cut_entry_is_a_miss() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::open(root.path()).unwrap();
        let path = cache.store("a", &Compiled { code: b"code".to_vec(), layout: vec![(1, 2..3)] }).unwrap();
        assert_eq!(cache.find("a"), Some((path.clone(), vec![(1, 2..3)])));

        let sound = fs::read(&path).unwrap();
        fs::write(cache.code.join("b"), &sound).unwrap();
        assert_eq!(cache.find("b"), None);
        for at in 0..sound.len() {
            let mut changed = sound.clone();
            changed[at] ^= 1;
            for bad in [&changed[..], &sound[..at]] {
                fs::write(&path, bad).unwrap();
                assert_eq!(cache.find("a"), None);
            }
        }
    }

    #[test]
    fn a_folder_that_others_can_write_is_not_trusted() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::open(root.path()).unwrap();
        fs::set_permissions(&cache.code, fs::Permissions::from_mode(0o777)).unwrap();
        assert!(Cache::open(root.path()).is_none());
    }

    #[test]
    fn trimming_keeps_what_was_used_last() {
        let folder = tempfile::tempdir().unwrap();
        for (name, hours) in [("new", 1), ("middle", 2), ("old", 3)] {
            let mut file = File::create(folder.path().join(name)).unwrap();
            file.write_all(&[0; 100]).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
        }
        trim(folder.path(), 250, Duration::ZERO).unwrap();
        let mut left: Vec<_> = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        left.sort();
        assert_eq!(left, ["middle", "new"]);
    }
}
