//! Why a test did not pass, as lines of text for the terminal and JUnit.

use std::borrow::Cow;
use teebox_core::result::{Finding, Logged, TestResult};

const NOTES_SHOWN: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Added,
    Removed,
}

impl Tone {
    pub fn class(self) -> Option<&'static str> {
        match self {
            Tone::Plain | Tone::Strong => None,
            Tone::Faint => Some("faint"),
            Tone::Added => Some("added"),
            Tone::Removed => Some("removed"),
        }
    }
}

pub type Line<'a> = (Tone, Cow<'a, str>);

pub fn findings(result: &TestResult) -> impl Iterator<Item = &Finding> {
    result.log.iter().filter_map(|entry| match &entry.what {
        Logged::Finding(finding) => Some(finding),
        _ => None,
    })
}

/// The result's message, unless a finding says the same.
pub fn own_message(result: &TestResult) -> Option<&str> {
    result.message.as_deref().filter(|message| findings(result).all(|finding| finding.message != *message))
}

/// The lines of a finding's details. A sign marks a change only in a diff: elsewhere it may start a number.
pub fn detail_lines(details: &str) -> impl Iterator<Item = (Tone, &str)> {
    let mut in_diff = details.lines().all(|line| line.is_empty() || line.starts_with(['+', '-', ' ', '@', '\\']));
    details.split_terminator('\n').map(move |line| {
        in_diff |= line.starts_with("@@");
        let tone = match line.bytes().next() {
            Some(b'+') if in_diff => Tone::Added,
            Some(b'-') if in_diff => Tone::Removed,
            Some(b'@') if in_diff => Tone::Faint,
            _ => Tone::Plain,
        };
        (tone, line)
    })
}

/// The message, findings and denials, and the last few notes: many would crowd out the rest.
pub fn reasons(result: &TestResult) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    lines.extend(toned(Tone::Strong, own_message(result).unwrap_or_default()));
    let notes = result.log.iter().filter(|entry| matches!(entry.what, Logged::Note { .. })).count();
    let mut early_notes = notes.saturating_sub(NOTES_SHOWN);
    if early_notes > 0 {
        lines.push((Tone::Faint, format!("[… {early_notes} earlier notes left out …]").into()));
    }
    for entry in &result.log {
        match &entry.what {
            Logged::Note { .. } if early_notes > 0 => early_notes -= 1,
            Logged::Note { text } => lines.extend(toned(Tone::Faint, text)),
            Logged::Finding(finding) => {
                lines.extend(toned(Tone::Strong, &finding.message));
                lines.extend(finding.location.iter().map(|location| (Tone::Plain, format!("at {location}").into())));
                lines.extend(detail_lines(&finding.details).map(|(tone, line)| (tone, line.into())));
            }
            Logged::Denied { text, allow } => {
                lines.push((Tone::Strong, format!("denied: {text}").into()));
                if !allow.is_empty() {
                    lines.push((Tone::Plain, format!("to allow it, add: {allow}").into()));
                }
            }
            Logged::Pdu { .. } | Logged::Connected { .. } | Logged::Traffic { .. } | Logged::Closed { .. } => {}
        }
    }
    lines
}

pub fn frames(result: &TestResult) -> Vec<Line<'_>> {
    result
        .backtrace
        .iter()
        .enumerate()
        .map(|(depth, name)| (Tone::Plain, format!("{depth:>3}: {name}").into()))
        .collect()
}

pub fn toned(tone: Tone, text: &str) -> impl Iterator<Item = Line<'_>> {
    text.lines().map(move |line| (tone, line.into()))
}

/// The reasons and the backtrace, without colour.
pub fn plain(result: &TestResult) -> String {
    let mut lines = reasons(result);
    if !result.backtrace.is_empty() {
        lines.push((Tone::Faint, "backtrace:".into()));
        lines.extend(frames(result));
    }
    lines.into_iter().map(|(_, line)| line).collect::<Vec<_>>().join("\n")
}
