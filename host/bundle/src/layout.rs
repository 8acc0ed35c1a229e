//! Which files an archive holds, and whether a bundle may hold them. Errors are messages without the bundle's name.

use crate::{MAX_BYTES, MAX_ENTRIES};
use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read, Seek, SeekFrom, Write};
use teebox_core::{manifest, shorten};
use zip::{CompressionMethod, ZipArchive};

const LONGEST_PATH: usize = 1024;
const LONGEST_NAME: usize = 255;

pub const TOO_MANY: &str = "the bundle has more than the limit of 100,000 entries";
pub const TOO_LARGE: &str = "the bundle, unpacked, is larger than the limit of 1 GiB";

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    index: usize,
    pub size: u64,
    pub crc: u32,
}

pub type Files = BTreeMap<String, Entry>;

pub fn quoted(path: &str) -> String {
    format!("`{}`", shorten(path, 120))
}

/// The archive, and its files by their paths below the folder that holds the manifest.
pub fn open<R: Read + Seek>(mut reader: R) -> Result<(ZipArchive<R>, Files), String> {
    if announced_entries(&mut reader).is_some_and(|count| count > MAX_ENTRIES as u64) {
        return Err(TOO_MANY.to_owned());
    }
    let corrupt = |error| format!("the bundle is not a whole zip file: {error}");
    let archive = ZipArchive::new(reader).map_err(corrupt)?;
    if archive.len() > MAX_ENTRIES {
        return Err(TOO_MANY.to_owned());
    }
    if archive.has_duplicate_names() {
        return Err("the bundle holds two entries of one name".to_owned());
    }
    let mut files = Files::new();
    let mut total = 0u64;
    for index in 0..archive.len() {
        let entry = archive.by_index_data(index).map_err(corrupt)?;
        // `zip` on Unix writes UTF-8 without saying so.
        let name = str::from_utf8(entry.name_raw()).map(Into::into).or_else(|_| entry.name()).map_err(corrupt)?;
        let path = normalise(&name)?;
        if entry.is_symlink() {
            return Err(format!("the bundle holds a symbolic link, {}: pack the file itself", quoted(&name)));
        }
        if name.ends_with(['/', '\\']) || path.is_empty() || is_litter(&path) {
            continue;
        }
        if entry.encrypted() || !matches!(entry.compression(), CompressionMethod::Stored | CompressionMethod::Deflated)
        {
            return Err(format!("{} is encrypted, or not compressed by deflate: zip it again plainly", quoted(&name)));
        }
        total = total.saturating_add(entry.size());
        if total > MAX_BYTES {
            return Err(TOO_LARGE.to_owned());
        }
        if files.insert(path, Entry { index, size: entry.size(), crc: entry.crc32() }).is_some() {
            return Err(format!("the bundle holds {} twice", quoted(&name)));
        }
    }
    let files = below_top_folder(files)?;
    check_tree(&files)?;
    Ok((archive, files))
}

/// The count in the zip64 end record, which an archive of many entries has. It allows a refusal before all are read.
fn announced_entries(reader: &mut (impl Read + Seek)) -> Option<u64> {
    // That record, its locator, and the plain end record.
    let mut tail = [0; 56 + 20 + 22];
    reader.seek(SeekFrom::End(-(tail.len() as i64))).ok()?;
    reader.read_exact(&mut tail).ok()?;
    let count = tail.strip_prefix(b"PK\x06\x06")?[28..].first_chunk()?;
    Some(u64::from_le_bytes(*count))
}

/// The path with `/` between its parts and without `.` parts. Some Windows tools write backslashes.
pub fn normalise(name: &str) -> Result<String, String> {
    let parts: Vec<_> = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    let is_drive = |part: &&str| matches!(part.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    if name.starts_with(['/', '\\']) || parts.contains(&"..") || parts.iter().any(is_drive) {
        return Err(format!("the path {} leaves the bundle", quoted(name)));
    }
    if name.contains('\0') {
        return Err(format!("the path {} holds a NUL", quoted(name)));
    }
    if name.len() > LONGEST_PATH || parts.iter().any(|part| part.len() > LONGEST_NAME) {
        let limit = format!("{LONGEST_PATH} bytes, {LONGEST_NAME} for each part");
        return Err(format!("the path {} is longer than the limit of {limit}", quoted(name)));
    }
    Ok(parts.join("/"))
}

/// What macOS adds to a folder or to its zip.
fn is_litter(path: &str) -> bool {
    path.split('/').any(|part| part == "__MACOSX" || part == ".DS_Store" || part.starts_with("._"))
}

fn below_top_folder(files: Files) -> Result<Files, String> {
    if files.contains_key(manifest::FILE_NAME) {
        return Ok(files);
    }
    let tops = files.keys().filter_map(|path| path.strip_suffix(manifest::FILE_NAME));
    let Some(top) = tops.filter(|top| top.ends_with('/')).min_by_key(|top| top.len()).map(str::to_owned) else {
        return Err(format!("the bundle has no {}", manifest::FILE_NAME));
    };
    let below = |(path, entry): (String, Entry)| match path.strip_prefix(&top) {
        Some(rest) => Ok((rest.to_owned(), entry)),
        None => Err(format!("{} lies outside {}, the folder with the manifest", quoted(&path), quoted(&top))),
    };
    files.into_iter().map(below).collect()
}

/// Refuses a path that is both a file and a folder, and more folders than there may be entries.
pub fn check_tree<T>(files: &BTreeMap<String, T>) -> Result<(), String> {
    let mut folders = HashSet::new();
    for path in files.keys() {
        for folder in path.rmatch_indices('/').map(|(at, _)| &path[..at]) {
            if !folders.insert(folder) {
                break;
            }
            if files.contains_key(folder) {
                return Err(format!("{} is both a file and a folder in the bundle", quoted(folder)));
            }
        }
        if folders.len() > MAX_ENTRIES {
            return Err(TOO_MANY.to_owned());
        }
    }
    Ok(())
}

impl Entry {
    /// Inflates into `out`. Stops at the declared size, so the limits on declared sizes hold for the real ones.
    pub fn copy<R: Read + Seek>(&self, archive: &mut ZipArchive<R>, out: &mut impl Write) -> Result<(), CopyError> {
        let corrupt = |error: &dyn std::fmt::Display| CopyError::Corrupt(error.to_string());
        let mut file = archive.by_index(self.index).map_err(|error| corrupt(&error))?;
        let mut buffer = vec![0; self.size.min(256 << 10) as usize + 1];
        let mut left = self.size;
        loop {
            // The read at the end checks the CRC.
            let count = file.read(&mut buffer).map_err(|error| corrupt(&error))?;
            left = left.checked_sub(count as u64).ok_or_else(|| corrupt(&"it is larger than it declares"))?;
            match (count, left) {
                (0, 0) => return Ok(()),
                (0, _) => return Err(corrupt(&"it is smaller than it declares")),
                _ => out.write_all(&buffer[..count]).map_err(CopyError::Write)?,
            }
        }
    }

    pub fn read<R: Read + Seek>(&self, archive: &mut ZipArchive<R>, name: &str) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.size as usize).map_err(|_| format!("no memory to read {}", quoted(name)))?;
        self.copy(archive, &mut bytes).map_err(|error| error.describe(name))?;
        Ok(bytes)
    }
}

pub enum CopyError {
    Corrupt(String),
    Write(io::Error),
}

impl CopyError {
    pub fn describe(&self, name: &str) -> String {
        match self {
            CopyError::Corrupt(why) => format!("{} in the bundle is corrupt: {why}", quoted(name)),
            CopyError::Write(error) => format!("cannot write {}: {error}", quoted(name)),
        }
    }
}
