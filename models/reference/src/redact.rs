//! `<redact pattern="…" with="…"/>`: replaces what changes from run to run in a program's output.

use regex_lite::{NoExpand, Regex};

pub struct Redactions(Vec<(Regex, String)>);

impl Redactions {
    pub fn new<'a>(rules: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Self, String> {
        let compiled = rules.map(|(pattern, with)| match Regex::new(pattern) {
            Ok(regex) => Ok((regex, with.into())),
            Err(error) => Err(format!("<redact pattern=\"{pattern}\"> is not a regular expression: {error}")),
        });
        compiled.collect::<Result<_, _>>().map(Self)
    }

    /// Applies each rule in turn to each line, without its newline. Bytes that are not UTF-8 stay as they are.
    pub fn apply(&self, block: Vec<u8>) -> Vec<u8> {
        self.0.iter().fold(block, |block, (regex, with)| {
            let mut redacted = Vec::with_capacity(block.len());
            for line in block.split_inclusive(|&byte| byte == b'\n') {
                let content = line.strip_suffix(b"\n").unwrap_or(line);
                for chunk in content.utf8_chunks() {
                    redacted.extend_from_slice(regex.replace_all(chunk.valid(), NoExpand(with)).as_bytes());
                    redacted.extend_from_slice(chunk.invalid());
                }
                redacted.extend_from_slice(&line[content.len()..]);
            }
            redacted
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_apply_in_turn_to_each_line() {
        let rules = Redactions::new([(r"\d+ ms", "[$0]"), (r"^took\s*", "")].into_iter()).unwrap();
        assert_eq!(rules.apply(b"took 12 ms \xff 3 ms\ntook\nend".into()), b"[$0] \xff [$0]\n\nend");
    }

    #[test]
    fn a_bad_pattern_is_named() {
        let error = Redactions::new([("(", "")].into_iter()).err().unwrap();
        assert!(error.starts_with("<redact pattern=\"(\">"), "{error}");
    }
}
