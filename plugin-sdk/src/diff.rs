//! A short, readable account of how two texts differ. Its size does not depend on theirs.

use std::fmt::{self, Write};

/// How many lines of each text are compared, from the first difference on.
const WINDOW: usize = 500;
const CONTEXT: usize = 3;
/// How many removed or added lines in a row are shown.
const LONGEST_RUN: usize = 20;
/// No further change is shown after this many lines.
const MOST_LINES: usize = 100;
/// How many bytes of a line are shown.
const WIDTH: usize = 200;

/// Displays as a unified diff, in which invisible characters have names.
pub struct Diff<'a> {
    old: (&'a str, &'a [u8]),
    new: (&'a str, &'a [u8]),
    first_line: usize,
    partial: bool,
}

/// Lines that stand between two runs of equal lines.
struct Change {
    old: std::ops::Range<usize>,
    new: std::ops::Range<usize>,
}

impl<'a> Diff<'a> {
    /// Each side is a label and a text.
    pub fn new(old: (&'a str, &'a [u8]), new: (&'a str, &'a [u8])) -> Self {
        Self { old, new, first_line: 1, partial: false }
    }

    /// Says that the texts are excerpts which begin in line `first_line`, and whether one of them goes on.
    pub fn excerpt(self, first_line: usize, partial: bool) -> Self {
        Self { first_line, partial, ..self }
    }
}

impl fmt::Display for Diff<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let same = lines(self.old.1).zip(lines(self.new.1)).take_while(|(old, new)| old == new).count();
        let skipped = same.saturating_sub(CONTEXT);
        let [old, new] =
            [self.old.1, self.new.1].map(|text| lines(text).skip(skipped).take(WINDOW + 1).collect::<Vec<_>>());
        let partial = self.partial || old.len().max(new.len()) > WINDOW;
        let mut changes = changes(&old, &new);
        // Where the texts are cut off, they differ only because of the cut.
        if partial && changes.len() > 1 {
            changes.pop_if(|last| last.old.end == old.len() && last.new.end == new.len());
        }

        let mut page = Page { text: format!("--- {}\n+++ {}", self.old.0, self.new.0), marks_end: !self.partial };
        let mut shown = 0;
        for (position, change) in changes.iter().enumerate() {
            if page.text.lines().count() > MOST_LINES {
                return write!(out, "{}\n… more differences follow", page.text);
            }
            let start = change.old.start.saturating_sub(CONTEXT).max(shown);
            if position == 0 || start > shown {
                write!(page.text, "\n@@ line {} @@", self.first_line + skipped + start)?;
            }
            page.run(' ', &old[start..change.old.start], &[])?;
            page.change(&old[change.old.clone()], &new[change.new.clone()])?;
            let next = changes.get(position + 1).map_or(old.len(), |next| next.old.start);
            shown = (change.old.end + CONTEXT).min(next);
            page.run(' ', &old[change.old.end..shown], &[])?;
        }
        out.write_str(&page.text)?;
        if partial { out.write_str("\n… later differences are not shown") } else { Ok(()) }
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

/// What is left over from a longest common subsequence.
fn changes(old: &[&[u8]], new: &[&[u8]]) -> Vec<Change> {
    let mut common = vec![vec![0_u16; new.len() + 1]; old.len() + 1];
    for i in (0..old.len()).rev() {
        for j in (0..new.len()).rev() {
            common[i][j] =
                if old[i] == new[j] { common[i + 1][j + 1] + 1 } else { common[i + 1][j].max(common[i][j + 1]) };
        }
    }
    let mut changes: Vec<Change> = Vec::new();
    let (mut i, mut j) = (0, 0);
    while i < old.len() || j < new.len() {
        if old.get(i) == new.get(j) {
            (i, j) = (i + 1, j + 1);
            continue;
        }
        let adjoining = changes.pop_if(|last| (last.old.end, last.new.end) == (i, j));
        let (old_start, new_start) = adjoining.map_or((i, j), |last| (last.old.start, last.new.start));
        if j == new.len() || (i < old.len() && common[i + 1][j] >= common[i][j + 1]) {
            i += 1;
        } else {
            j += 1;
        }
        changes.push(Change { old: old_start..i, new: new_start..j });
    }
    changes
}

struct Page {
    text: String,
    /// Whether a line without a newline is the end of its text.
    marks_end: bool,
}

impl Page {
    fn change(&mut self, removed: &[&[u8]], added: &[&[u8]]) -> fmt::Result {
        self.run('-', removed, added)?;
        self.run('+', added, removed)?;
        // Letters of different scripts may look the same.
        if let (Some(old), Some(new)) = (removed.first(), added.first())
            && let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new))
            && let Some((old, new)) = old.chars().zip(new.chars()).find(|(old, new)| old != new)
            && !(old.is_ascii() && new.is_ascii())
            && is_visible(old)
            && is_visible(new)
        {
            write!(self.text, "\n\\ {old} is U+{:04X}, {new} is U+{:04X}", old as u32, new as u32)?;
        }
        Ok(())
    }

    /// A long line is shown around the place where it leaves its counterpart in `others`.
    fn run(&mut self, sign: char, lines: &[&[u8]], others: &[&[u8]]) -> fmt::Result {
        for (position, line) in lines.iter().take(LONGEST_RUN).enumerate() {
            let focus =
                others.get(position).map_or(0, |other| line.iter().zip(*other).take_while(|(a, b)| a == b).count());
            let content = line.strip_suffix(b"\n");
            write!(self.text, "\n{sign}{}", show_around(content.unwrap_or(line), focus))?;
            if content.is_none() && self.marks_end {
                self.text.push_str("\n\\ no newline at the end");
            }
        }
        match lines.len().saturating_sub(LONGEST_RUN) {
            0 => Ok(()),
            hidden => write!(self.text, "\n{sign}… {hidden} more lines"),
        }
    }
}

/// The start of a line, with names for invisible characters, trailing spaces and bytes that are not UTF-8.
pub fn show(line: &[u8]) -> String {
    show_around(line, 0)
}

fn show_around(line: &[u8], focus: usize) -> String {
    let boundary = |at: usize| {
        let is_start = |&at: &usize| line.get(at).is_none_or(|byte| byte & 0xC0 != 0x80);
        (at..at + 4).find(is_start).unwrap_or(at).min(line.len())
    };
    let start = if focus < WIDTH * 3 / 4 { 0 } else { boundary(focus - WIDTH / 2) };
    let end = boundary(start + WIDTH);
    let mut shown = String::from(if start > 0 { "…" } else { "" });
    for chunk in line[start..end].utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\t' => shown.push_str("‹tab›"),
                '\r' => shown.push_str("‹CR›"),
                _ if is_visible(character) => shown.push(character),
                _ => shown.push_str(&format!("‹U+{:04X}›", character as u32)),
            }
        }
        shown.extend(chunk.invalid().iter().map(|byte| format!("‹0x{byte:02X}›")));
    }
    if end < line.len() {
        return shown + "…";
    }
    let text = shown.trim_end_matches(' ');
    format!("{text}{}", "‹space›".repeat(shown.len() - text.len()))
}

fn is_visible(character: char) -> bool {
    matches!(character, '\\' | '"' | '\'') || character.escape_debug().len() == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diff(old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> String {
        Diff::new(("a", old.as_ref()), ("b", new.as_ref())).to_string().replacen("--- a\n+++ b\n", "", 1)
    }

    fn numbers(range: impl Iterator<Item = u32>) -> String {
        range.map(|number| format!("{number}\n")).collect()
    }

    #[test]
    fn changes_come_with_context_and_line_numbers() {
        let old = numbers(1..=30);
        let new = old.replace("\n10\n", "\nten\n").replace("\n20\n", "\n");
        let expected =
            "@@ line 7 @@\n 7\n 8\n 9\n-10\n+ten\n 11\n 12\n 13\n@@ line 17 @@\n 17\n 18\n 19\n-20\n 21\n 22\n 23";
        assert_eq!(diff(old, new), expected);
    }

    #[test]
    fn a_lost_final_newline_is_named() {
        assert_eq!(diff("a\n", "a"), "@@ line 1 @@\n-a\n+a\n\\ no newline at the end");
    }

    #[test]
    fn invisible_characters_are_named() {
        assert_eq!(show("a\tb\r\u{a0}\u{200b}\u{1b}é\\ ".as_bytes()), "a‹tab›b‹CR›‹U+00A0›‹U+200B›‹U+001B›é\\‹space›");
        assert_eq!(show(b"a\xff\x80"), "a‹0xFF›‹0x80›");
    }

    #[test]
    fn letters_that_look_alike_are_told_apart() {
        assert!(diff("cat\n", "c\u{430}t\n").ends_with("\\ a is U+0061, \u{430} is U+0430"));
    }

    #[test]
    fn a_long_line_is_shown_around_its_difference() {
        let line = |middle| format!("{0}{middle}{0}\n", "é".repeat(50_001));
        let shown = diff(line("old"), line("new"));
        assert!(shown.contains("éoldé") && shown.contains("énewé") && !shown.contains("0x"), "{shown}");
        assert!(shown.len() < 500);
    }

    #[test]
    fn the_size_is_bounded() {
        assert!(diff(numbers(0..100_000), numbers(100_000..200_000)).lines().count() < 50);
        assert!(diff(numbers(0..100_000), numbers((0..100_000).step_by(2))).lines().count() < 150);
    }

    #[test]
    fn the_edge_of_the_window_is_no_difference() {
        let shown = diff(numbers(1..10_000), numbers(0..10_000));
        assert_eq!(shown, "@@ line 1 @@\n+0\n 1\n 2\n 3\n… later differences are not shown");
    }
}
