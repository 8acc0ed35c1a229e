//! Compares two texts of any size, and keeps only what surrounds their first difference.

use teebox_sdk::diff::Diff;

/// How many bytes are kept before and after the first difference.
const BEFORE: usize = 4 << 10;
const AFTER: usize = 64 << 10;

pub struct Difference {
    pub line: usize,
    pub diff: String,
}

pub fn first_difference(
    path: &str,
    reference: impl Iterator<Item = Vec<u8>>,
    output: impl Iterator<Item = Vec<u8>>,
) -> Option<Difference> {
    let (mut reference, mut output) = (Cursor::new(reference), Cursor::new(output));
    let mut before = Vec::new();
    let mut line = 1;
    loop {
        let (expected, actual) = (reference.rest(), output.rest());
        if expected.is_empty() && actual.is_empty() {
            return None;
        }
        let same = expected.iter().zip(actual).take_while(|(expected, actual)| expected == actual).count();
        if same == 0 {
            break;
        }
        line += newlines(&expected[..same]);
        before.extend_from_slice(&expected[same.saturating_sub(BEFORE)..same]);
        before.drain(..before.len().saturating_sub(BEFORE));
        reference.position += same;
        output.position += same;
    }
    if before.len() == BEFORE
        && let Some(end) = before.iter().position(|&byte| byte == b'\n')
    {
        before.drain(..=end);
    }
    let (expected, actual) = (reference.excerpt(&before), output.excerpt(&before));
    let partial = !(reference.rest().is_empty() && output.rest().is_empty());
    let diff = Diff::new((path, &expected), ("output", &actual)).excerpt(line - newlines(&before), partial);
    let is_utf16 = line == 1 && matches!(expected[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
    let cause = if is_utf16 { format!("{path} is saved as UTF-16; save it as UTF-8.\n") } else { String::new() };
    Some(Difference { line, diff: format!("{cause}{diff}") })
}

fn newlines(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte == b'\n').count()
}

struct Cursor<B> {
    blocks: std::iter::Fuse<B>,
    block: Vec<u8>,
    position: usize,
}

impl<B: Iterator<Item = Vec<u8>>> Cursor<B> {
    fn new(blocks: B) -> Self {
        Self { blocks: blocks.fuse(), block: Vec::new(), position: 0 }
    }

    /// Some of what is left; nothing only at the end.
    fn rest(&mut self) -> &[u8] {
        while self.position == self.block.len()
            && let Some(block) = self.blocks.next()
        {
            (self.block, self.position) = (block, 0);
        }
        &self.block[self.position..]
    }

    fn excerpt(&mut self, before: &[u8]) -> Vec<u8> {
        let bytes = std::iter::from_fn(|| self.rest().first().copied().inspect(|_| self.position += 1));
        before.iter().copied().chain(bytes.take(AFTER)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::tests::pieces;

    fn difference(reference: impl AsRef<[u8]>, output: &str) -> Option<Difference> {
        first_difference(
            "x.ref",
            pieces(reference.as_ref(), 7),
            [Vec::new()].into_iter().chain(pieces(output.as_bytes(), 9000)),
        )
    }

    #[test]
    fn equal_texts_are_equal_however_they_are_cut() {
        let text = "some line\n".repeat(5000);
        assert!(difference(&text, &text).is_none());
        assert!(difference("", "").is_none());
    }

    #[test]
    fn a_prefix_is_not_equal() {
        assert!(difference("a\nb\n", "a\n").unwrap().diff.ends_with(" a\n-b"));
        assert!(difference("", "a\n").unwrap().diff.ends_with("+a"));
        assert!(difference("a\n", "a").unwrap().diff.ends_with("+a\n\\ no newline at the end"));
    }

    #[test]
    fn a_difference_deep_in_a_text_has_its_line() {
        let text: String = (1..200_000).map(|number| format!("{number}\n")).collect();
        let Difference { line, diff } = difference(&text, &text.replace("\n100000\n", "\n100x\n")).unwrap();
        assert_eq!(line, 100_000);
        assert!(diff.contains("@@ line 99997 @@\n 99997\n 99998\n 99999\n-100000\n+100x\n 100001\n"), "{diff}");
        assert!(diff.lines().count() < 15, "{diff}");
    }

    #[test]
    fn utf16_is_named_as_the_cause() {
        assert!(difference(b"\xff\xfea\0", "a").unwrap().diff.starts_with("x.ref is saved as UTF-16"));
    }
}
