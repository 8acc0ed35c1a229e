//! Durations and sizes, as people write them.

use crate::text::quoted;
use std::time::Duration;

/// A unit's size, and its spellings. The first is the one displayed.
type Unit = (u128, &'static [&'static str]);

const SECOND: u128 = 1_000_000_000;
/// Far enough, and safe to add to any instant.
const LONGEST: u128 = 3650 * 86_400 * SECOND;

const TIME: &[Unit] = &[
    (86_400 * SECOND, &["d", "day", "days"]),
    (3600 * SECOND, &["h", "hr", "hrs", "hour", "hours"]),
    (60 * SECOND, &["m", "min", "mins", "minute", "minutes"]),
    (SECOND, &["s", "sec", "secs", "second", "seconds"]),
    (1_000_000, &["ms", "msec", "millis", "millisecond", "milliseconds"]),
    (1000, &["us", "µs", "μs", "usec", "microsecond", "microseconds"]),
    (1, &["ns", "nanosecond", "nanoseconds"]),
];

const SIZE: &[Unit] = &[
    (1 << 40, &["TiB", "Ti", "T"]),
    (1_000_000_000_000, &["TB"]),
    (1 << 30, &["GiB", "Gi", "G"]),
    (1_000_000_000, &["GB"]),
    (1 << 20, &["MiB", "Mi", "M"]),
    (1_000_000, &["MB"]),
    (1 << 10, &["KiB", "Ki", "K"]),
    (1000, &["kB"]),
    (1, &["B", "byte", "bytes"]),
];

/// Reads `30s`, `1.5 min`, `1h30m`, `250ms` and the like.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    match sum(text, TIME, "duration", ["s", "ms"])? {
        nanos @ ..=LONGEST => Ok(Duration::from_nanos(nanos as u64)),
        _ => Err(format!("{} is longer than the limit of 3650 days", quoted(text))),
    }
}

/// A duration that is not zero, as a time limit must be.
pub fn parse_positive_duration(text: &str) -> Result<Duration, String> {
    Some(parse_duration(text)?).filter(|time| !time.is_zero()).ok_or_else(|| "it must be longer than zero".to_owned())
}

/// Reads `256MiB`, `1.5 GB`, `64k` and the like, as bytes. `kB`, `MB` and `GB` are powers of 1000, the rest of 1024.
pub fn parse_size(text: &str) -> Result<u64, String> {
    u64::try_from(sum(text, SIZE, "size", ["MiB", "B"])?).map_err(|_| format!("{} is too large", quoted(text)))
}

/// Exact, and as [`parse_duration`] reads it: `60s`, `10m`, `1500ms`.
pub fn format_duration(duration: Duration) -> String {
    match duration.as_nanos() {
        nanos if nanos % SECOND == 0 && nanos < 120 * SECOND => format!("{}s", nanos / SECOND),
        nanos => in_largest_unit(nanos, TIME, ""),
    }
}

/// Exact, and as [`parse_size`] reads it: `512 MiB`, `100 MB`, `17 B`.
pub fn format_size(bytes: u64) -> String {
    if bytes == 0 { "0 B".to_owned() } else { in_largest_unit(bytes.into(), SIZE, " ") }
}

fn in_largest_unit(amount: u128, units: &[Unit], gap: &str) -> String {
    let (size, names) = units.iter().find(|(size, _)| amount.is_multiple_of(*size)).unwrap_or(&units[units.len() - 1]);
    format!("{}{gap}{}", amount / size, names[0])
}

/// Adds up terms of a number and a unit, largest unit first.
fn sum(text: &str, units: &[Unit], what: &str, [usual, other]: [&str; 2]) -> Result<u128, String> {
    let invalid = || format!("{} is not a {what}: write a number and a unit, such as 30{usual}", quoted(text));
    let mut rest = text.trim();
    let (mut total, mut previous) = (0u128, u128::MAX);
    loop {
        let (number, tail) = split_while(rest, |c| c.is_ascii_digit() || c == '.');
        let (name, tail) = split_while(tail, char::is_alphabetic);
        if name.is_empty() && number == text.trim() && scale(number, 1).is_some() {
            return Err(format!(
                "{} has no unit, so it is ambiguous: write {number}{usual} or {number}{other}",
                quoted(text)
            ));
        }
        let spelt = |(_, names): &&Unit| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        let (size, _) = units.iter().find(spelt).filter(|(size, _)| *size < previous).ok_or_else(invalid)?;
        total = total.saturating_add(scale(number, *size).ok_or_else(invalid)?);
        (rest, previous) = (tail, *size);
        if rest.is_empty() {
            return Ok(total);
        }
    }
}

fn split_while(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    let (head, tail) = text.split_at(text.find(|c| !keep(c)).unwrap_or(text.len()));
    (head, tail.trim_start())
}

/// A decimal number times `unit`, without the rounding of floating point.
fn scale(number: &str, unit: u128) -> Option<u128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    Some(digits.checked_mul(unit)? / 10u128.checked_pow(fraction.len().try_into().ok()?)?)
}
