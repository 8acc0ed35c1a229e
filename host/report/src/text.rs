//! Measurements and users' text, cut to what a reader needs.

use jiff::Timestamp;
use std::borrow::Cow;
use std::fmt::{self, Write};
use teebox_core::result::{Direction, Verdict};
use teebox_core::{printable, shorten};

/// Microseconds, shown to about three digits.
#[derive(Clone, Copy, Debug)]
pub struct Elapsed(pub u64);

impl fmt::Display for Elapsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0 / 1_000_000;
        match seconds {
            0 if self.0 < 1000 => write!(f, "{} µs", self.0),
            0 => scaled(f, self.0, 1000, "ms"),
            1..120 => scaled(f, self.0, 1_000_000, "s"),
            120..7200 => write!(f, "{} min {} s", seconds / 60, seconds % 60),
            _ => write!(f, "{} h {} min", seconds / 3600, seconds / 60 % 60),
        }
    }
}

/// Bytes, shown to about three digits.
#[derive(Clone, Copy, Debug)]
pub struct Size(pub u64);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")].into_iter().find(|(unit, _)| self.0 >= *unit) {
            Some((unit, name)) => scaled(f, self.0, unit, name),
            None => write!(f, "{} B", self.0),
        }
    }
}

fn scaled(f: &mut fmt::Formatter<'_>, amount: u64, unit: u64, name: &str) -> fmt::Result {
    match (amount / unit, amount % unit * 100 / unit) {
        (whole @ 100.., _) | (whole, 0) => write!(f, "{whole} {name}"),
        (whole @ 10.., hundredths) => write!(f, "{whole}.{} {name}", hundredths / 10),
        (whole, hundredths) => write!(f, "{whole}.{hundredths:02} {name}"),
    }
}

/// A time in microseconds since 1970.
#[derive(Clone, Copy)]
pub struct Utc(pub i64);

impl Utc {
    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_microsecond(self.0).unwrap_or_default()
    }

    pub fn exact(self) -> String {
        format!("{:.6}", self.timestamp())
    }
}

impl fmt::Display for Utc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.timestamp().strftime("%Y-%m-%d %H:%M:%S UTC").fmt(f)
    }
}

/// About `most` bytes from the head and tail, with a line between them that counts the rest.
pub fn excerpt(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most {
        return Cow::Borrowed(text);
    }
    let (head, tail) = (text.floor_char_boundary(most / 2), text.ceil_char_boundary(text.len() - most / 2));
    Cow::Owned(format!("{}\n[… {} bytes left out …]\n{}", &text[..head], tail - head, &text[tail..]))
}

/// Inert text that cannot start a line of its own.
pub fn one_line(text: &str) -> Cow<'_, str> {
    match printable(text) {
        inert if inert.contains('\n') => Cow::Owned(inert.replace('\n', "\\n")),
        inert => inert,
    }
}

/// The first line of a message, at a length that fits a list.
pub fn gist(message: Option<&str>) -> String {
    shorten(message.and_then(|message| message.lines().next()).unwrap_or_default(), 200).into_owned()
}

/// The first `most` of `count` items, and how many more there are.
pub fn listed(items: impl Iterator<Item = impl fmt::Display>, count: usize, most: usize) -> String {
    let shown = items.take(most).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    if count > most { format!("{shown} and {} more", count - most) } else { shown }
}

/// Words as a shell reads them back.
pub fn command_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
}

/// Lines of sixteen bytes, in hexadecimal and as ASCII.
pub fn hex_dump(bytes: &[u8]) -> String {
    let mut dump = String::new();
    for row in bytes.chunks(16) {
        for byte in row {
            let _ = write!(dump, "{byte:02x} ");
        }
        dump.push_str(&" ".repeat(3 * (bytes.len().min(16) - row.len()) + 1));
        dump.extend(row.iter().map(|&byte| if byte.is_ascii_graphic() { byte as char } else { '.' }));
        dump.push('\n');
    }
    dump
}

pub fn verdict_name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "pass",
        Verdict::Fail => "fail",
        Verdict::Inconclusive => "inconclusive",
        Verdict::TestCaseError => "test-case-error",
        Verdict::AbnormalTermination => "abnormal-termination",
    }
}

pub fn way(direction: &Direction) -> &'static str {
    match direction {
        Direction::Sent => "sent",
        Direction::Received => "received",
    }
}
