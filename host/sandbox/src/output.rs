//! What is kept of a stream of output: its head, its tail, and a count of the rest.

use crate::secrets::Secrets;
use std::collections::VecDeque;

/// The most that is kept for one test or helper process.
const KEPT: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct Output {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
}

impl Output {
    pub fn write(&mut self, bytes: &[u8]) {
        let (for_head, rest) = bytes.split_at(bytes.len().min(KEPT / 2 - self.head.len()));
        self.head.extend_from_slice(for_head);
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(KEPT / 2);
        self.tail.drain(..excess);
        self.dropped += excess as u64;
    }

    pub(crate) fn len(&self) -> usize {
        self.head.len() + self.tail.len()
    }

    /// The last `count` bytes or fewer.
    pub(crate) fn last(&self, count: usize) -> Vec<u8> {
        self.head.iter().chain(&self.tail).skip(self.len().saturating_sub(count)).copied().collect()
    }

    pub fn into_text(self, secrets: &Secrets) -> String {
        self.into_text_within(KEPT, secrets)
    }

    /// Both streams of a test as text. A quiet one leaves its half of what is kept to the other.
    pub(crate) fn share(stdout: Output, stderr: Output, secrets: &Secrets) -> (String, String) {
        let beside = |other: &Output| KEPT - other.len().min(KEPT / 2);
        let (for_stdout, for_stderr) = (beside(&stderr), beside(&stdout));
        (stdout.into_text_within(for_stdout, secrets), stderr.into_text_within(for_stderr, secrets))
    }

    fn into_text_within(self, most: usize, secrets: &Secrets) -> String {
        let text = |bytes| String::from_utf8_lossy(&secrets.mask_bytes(bytes)).into_owned();
        let mut bytes = self.head;
        bytes.extend(self.tail);
        if self.dropped == 0 && bytes.len() <= most {
            return text(bytes);
        }
        let dropped = self.dropped + (bytes.len() - most) as u64;
        let (head, tail) = (text(bytes[..most / 2].to_vec()), text(bytes[bytes.len() - most.div_ceil(2)..].to_vec()));
        // Part of a secret may stand on either side of the gap, where no search finds it.
        let margin = secrets.longest();
        let head = &head[..head.floor_char_boundary(head.len().saturating_sub(margin))];
        let tail = &tail[tail.ceil_char_boundary(margin)..];
        format!("{head}\n[… {} bytes of output dropped …]\n{tail}", dropped + 2 * margin as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_at_the_limit_is_whole() {
        let mut output = Output::default();
        (0..KEPT / 4).for_each(|_| output.write(b"abcd"));
        assert_eq!(output.into_text(&Secrets::default()), "abcd".repeat(KEPT / 4));
    }

    #[test]
    fn a_flood_keeps_head_tail_and_count() {
        let mut output = Output::default();
        output.write(b"first");
        output.write(&vec![b'.'; KEPT]);
        output.write(b"last");
        let text = output.into_text(&Secrets::default());
        assert!(text.starts_with("first") && text.ends_with("last"));
        assert!(text.contains("[… 9 bytes of output dropped …]"));
    }

    #[test]
    fn a_secret_across_the_gap_leaves_no_trace() {
        let secrets = Secrets::default();
        secrets.add("XXXXXXXX");
        let mut output = Output::default();
        for part in [&vec![b'.'; KEPT / 2 - 4][..], b"XXXXXXXX", b"gap", b"XXXXXXXX", &vec![b'.'; KEPT / 2 - 4]] {
            output.write(part);
        }
        assert!(!output.into_text(&secrets).contains('X'));
    }
}
