//! Keeps secrets out of everything that leaves a sandbox.

use aho_corasick::AhoCorasick;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, RwLock};

const MASK: &[u8] = b"***";
/// Shorter lines of a secret, such as a lone brace, give nothing away and would mask honest text.
const SHORTEST_SECRET_LINE: usize = 8;

/// This many characters of a secret in a row are masked too. Fewer would catch common words, such as `password`.
const PIECE: usize = 12;
const MOST_PIECES: usize = 1 << 16;

fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let bounds = || text.char_indices().map(|(at, _)| at).chain([text.len()]);
    bounds().zip(bounds().skip(PIECE)).map(|(start, end)| &text[start..end]).take(MOST_PIECES)
}

/// The secrets of one run. Clones share them.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Known>>);

#[derive(Default)]
struct Known {
    spellings: BTreeSet<String>,
    finder: Option<AhoCorasick>,
}

impl Secrets {
    /// Masks `secret` from now on: as it is, as it looks when quoted, and line by line, as a diff shows it; and
    /// any long piece of these, as a diff that cuts lines leaves it.
    pub fn add(&self, secret: &str) {
        let quoted = [format!("{secret:?}"), serde_json::Value::from(secret).to_string()];
        let spellings = [secret, secret.trim()]
            .into_iter()
            .chain(quoted.iter().map(|text| &text[1..text.len() - 1]))
            .chain(secret.lines().filter(|line| line.len() >= SHORTEST_SECRET_LINE))
            .filter(|spelling| !spelling.is_empty())
            .flat_map(|spelling| pieces(spelling).chain([spelling]));
        let mut known = self.0.write().unwrap();
        known.spellings.extend(spellings.map(str::to_owned));
        if !known.spellings.is_empty() {
            known.finder = Some(AhoCorasick::new(&known.spellings).expect("secrets come from files of bounded size"));
        }
    }

    /// The length in bytes of the longest thing that is masked.
    pub(crate) fn longest(&self) -> usize {
        self.0.read().unwrap().finder.as_ref().map_or(0, AhoCorasick::max_pattern_len)
    }

    /// Where secrets stand, in order, with those that overlap joined.
    fn find(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let mut places: Vec<Range<usize>> = Vec::new();
        if bytes.is_empty() {
            return places;
        }
        for found in self.0.read().unwrap().finder.iter().flat_map(|finder| finder.find_overlapping_iter(bytes)) {
            let mut place = found.range();
            while let Some(earlier) = places.pop_if(|earlier| earlier.end > place.start) {
                place.start = place.start.min(earlier.start);
            }
            places.push(place);
        }
        places
    }

    pub fn mask_bytes(&self, bytes: Vec<u8>) -> Vec<u8> {
        let places = self.find(&bytes);
        if places.is_empty() {
            return bytes;
        }
        let mut masked = Vec::with_capacity(bytes.len());
        let mut from = 0;
        for place in places {
            masked.extend_from_slice(&bytes[from..place.start]);
            masked.extend_from_slice(MASK);
            from = place.end;
        }
        masked.extend_from_slice(&bytes[from..]);
        masked
    }

    /// Masks without moving any byte, so that lengths in a protocol's frames stay true.
    pub(crate) fn overwrite(&self, bytes: &mut [u8]) {
        for place in self.find(bytes) {
            bytes[place].fill(MASK[0]);
        }
    }

    pub fn mask(&self, text: String) -> String {
        String::from_utf8(self.mask_bytes(text.into_bytes())).expect("text matches text only at character bounds")
    }

    /// Masks, then cuts to about `most` bytes. In the other order the cut could leave half a secret.
    pub(crate) fn clip(&self, text: String, most: usize) -> String {
        let text = self.mask(text);
        if text.len() <= most {
            return text;
        }
        let kept = text.floor_char_boundary(most);
        format!("{}… ({} more bytes)", &text[..kept], text.len() - kept)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(values: &[&str]) -> Secrets {
        let secrets = Secrets::default();
        values.iter().for_each(|value| secrets.add(value));
        secrets
    }

    #[test]
    fn overlapping_secrets_leave_no_part_of_either() {
        assert_eq!(secrets(&["abcd", "cdef", "bc"]).mask("<abcdef> abcdabcd".into()), "<***> ******");
    }

    #[test]
    fn a_quoted_secret_is_masked() {
        let secret = "pa\"ss\\word";
        assert_eq!(secrets(&[secret]).mask(format!("{secret:?}")), "\"***\"");
    }

    #[test]
    fn a_long_piece_is_masked_and_a_common_word_is_not() {
        let secrets = secrets(&["my-password-é-0123456789"]);
        assert_eq!(secrets.mask("…word-é-0123456…".into()), "…***…");
        assert_eq!(secrets.mask("password: my-password-é-0123456789".into()), "password: ***");
    }

    #[test]
    fn an_empty_secret_masks_nothing() {
        assert_eq!(secrets(&[""]).mask("text".into()), "text");
    }

    #[test]
    fn a_cut_leaves_no_half_of_a_secret() {
        assert_eq!(secrets(&["hunter2"]).clip("abchunter2defg".into(), 6), "abc***… (4 more bytes)");
    }
}
