//! File names, made from any text, that every file system and artifact store accepts.

use crate::text::is_active;
use std::collections::HashSet;

/// In bytes. Leaves room for a prefix and an extension within the usual 255.
const LONGEST: usize = 120;
const HASH_DIGITS: usize = 16;

/// An ordinary name is returned as it is. Any other is cleaned, cut to 120 bytes, and told apart by `~` and a hash.
///
/// Ordinary names that differ only in case stay so; [`FileNames`] keeps those apart too.
pub fn portable_file_name(text: &str) -> String {
    let ordinary = (1..=LONGEST).contains(&text.len())
        && !text.contains(is_awkward)
        && !text.starts_with(['.', ' '])
        && !text.ends_with(['.', ' '])
        && !is_device(text);
    if ordinary { text.to_owned() } else { hashed(text) }
}

fn is_awkward(c: char) -> bool {
    c.is_control() || is_active(c) || r#"":<>|*?\/~"#.contains(c)
}

/// Windows reserves these names, with any extension.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    matches!(stem.as_bytes(), b"CON" | b"PRN" | b"AUX" | b"NUL")
        || matches!(stem.as_bytes(), [b'C', b'O', b'M', b'0'..=b'9'] | [b'L', b'P', b'T', b'0'..=b'9'])
}

fn hashed(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(LONGEST - HASH_DIGITS - 2)];
    let clean = kept.trim_start_matches(['.', ' ']).replace(is_awkward, "_");
    let guard = if clean.is_empty() || is_device(&clean) { "_" } else { "" };
    format!("{guard}{clean}~{}", &blake3::hash(text.as_bytes()).to_hex()[..HASH_DIGITS])
}

/// Hands out portable names for one folder that differ even where the file system ignores case.
#[derive(Clone, Debug, Default)]
pub struct FileNames {
    taken: HashSet<String>,
}

impl FileNames {
    /// A name that was not handed out before: [`portable_file_name`], if that is still free.
    pub fn claim(&mut self, text: &str) -> String {
        let mut name = portable_file_name(text);
        let mut serial = self.taken.len();
        while !self.taken.insert(name.to_uppercase().to_lowercase()) {
            name = hashed(&format!("{text}-{serial}"));
            serial += 1;
        }
        name
    }
}
