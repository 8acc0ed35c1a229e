//! The conformance log as plain text.

use super::case_page::{Row, Section};
use super::conformance::{Cover, Listed, SuiteLog};
use super::site::Out;
use super::spool::Spool;
use crate::explain::own_message;
use crate::tally::describe;
use crate::text::{Utc, hex_dump, one_line, verdict_name};
use std::fmt::Display;
use std::io::{self, Write};
use teebox_core::result::{Direction, Entry, Logged};

const MARGIN: usize = 24;

pub fn write(out: &mut Out, cover: &Cover, suites: &[SuiteLog], spool: &Spool) -> io::Result<()> {
    writeln!(out, "CONFORMANCE LOG\n===============")?;
    cover.identification().iter().try_for_each(|(name, value)| fact(out, name, value))?;
    for suite in suites {
        overview(out, suite)?;
        for run in suite.runs(spool) {
            let (listed, row) = run?;
            test(out, listed, &row)?;
        }
    }
    writeln!(out, "\nEND OF CONFORMANCE LOG")
}

fn heading(out: &mut Out, rule: &str, text: impl Display) -> io::Result<()> {
    writeln!(out, "\n{}\n{}", one_line(&text.to_string()), rule.repeat(100))
}

/// A value's later lines stay behind the margin, so that no text of a test can pose as a line of the log.
fn fact(out: &mut Out, name: &str, value: impl Display) -> io::Result<()> {
    for (index, line) in value.to_string().lines().enumerate() {
        let name = if index == 0 { one_line(name) } else { "".into() };
        writeln!(out, "  {name:<MARGIN$} {}", one_line(line))?;
    }
    Ok(())
}

fn overview(out: &mut Out, suite: &SuiteLog) -> io::Result<()> {
    heading(out, "=", format_args!("SUITE {}", suite.title))?;
    suite.identification().iter().try_for_each(|(name, value)| fact(out, name, value))?;
    fact(out, "Verdicts", suite.totals())?;
    if let Some((problem, message)) = &suite.case.problem {
        fact(out, "Problem", format_args!("the case {}\n{message}", describe(*problem)))?;
    }
    for (title, kind) in [("PICS in force", "pics"), ("PIXIT in force", "pixit")] {
        heading(out, "-", title)?;
        for answer in suite.answers(kind) {
            let origin = if answer.origin.is_empty() { String::new() } else { format!("  ({})", answer.origin) };
            fact(out, &answer.name, format_args!("= {}{origin}", answer.value))?;
        }
    }
    heading(out, "-", "Statements")?;
    for (statement, tests) in suite.statements() {
        let lines: Vec<_> =
            tests.iter().map(|test| format!("{:<21}{}", test.outcome(), one_line(&test.purpose.id))).collect();
        fact(out, statement, lines.join("\n"))?;
    }
    heading(out, "-", "Tests left out")?;
    suite
        .left_out()
        .iter()
        .try_for_each(|test| fact(out, &test.purpose.id, format_args!("{}: {}", test.test, test.reason)))
}

fn test(out: &mut Out, listed: &Listed, row: &Row) -> io::Result<()> {
    let purpose = &listed.purpose;
    heading(out, "-", format_args!("TEST {}", purpose.id))?;
    fact(out, "Executable test", &listed.test)?;
    fact(out, "Purpose", &purpose.text)?;
    fact(out, "Group", &purpose.group)?;
    fact(out, "Covers", purpose.covers.join(", "))?;
    fact(out, "Selected by", &purpose.selection)?;
    fact(out, "Kind", if purpose.bit { "basic interconnection test" } else { "" })?;
    row.sections(true).try_for_each(|section| result(out, &section))?;
    match row.passes_left_out() {
        0 => Ok(()),
        more => fact(out, "All passes", format_args!("{}; {more} are only in the journal", row.slot.counts)),
    }
}

fn result(out: &mut Out, section: &Section) -> io::Result<()> {
    let result = section.result;
    writeln!(out)?;
    fact(out, "Run", section.label())?;
    fact(out, "Start", Utc(section.kept.started_us).exact())?;
    for (title, of_host) in [("Events", false), ("Traffic seen by the host", true)] {
        let entries = section.entries(of_host);
        if !entries.is_empty() {
            writeln!(out, "  {title}")?;
        }
        for (number, Entry { at_us, what }) in entries {
            fact(out, &format!("{number:>6}  +{}.{:06} s", at_us / 1_000_000, at_us % 1_000_000), event(what))?;
        }
    }
    fact(out, "Standard output", &result.stdout)?;
    fact(out, "Standard error", &result.stderr)?;
    fact(out, "End", Utc(section.kept.ended_us).exact())?;
    fact(out, "Verdict", result.verdict.map_or(result.level.as_str(), verdict_name))?;
    fact(out, "Reason", own_message(result).unwrap_or_default())
}

fn event(what: &Logged) -> String {
    let arrow = |direction: &Direction| if *direction == Direction::Sent { "sent --->" } else { "received <---" };
    match what {
        Logged::Note { text } => format!("note: {text}"),
        Logged::Finding(finding) => {
            let place = finding.location.as_ref().map(|location| format!(" (at {location})")).unwrap_or_default();
            format!("finding: {}{place}\n{}", finding.message, finding.details)
        }
        Logged::Denied { text, allow } => format!("denied: {text}\n{allow}"),
        Logged::Pdu { pco, direction, name, fields, bytes } => {
            let fields = fields.iter().map(|(name, value)| format!("{} = {}", one_line(name), one_line(value)));
            format!("PCO {pco}: {} {name}\n{}", arrow(direction), side_by_side(fields.collect(), &hex_dump(bytes)))
        }
        Logged::Connected { socket, peer } => format!("socket {socket}: connected to {peer}"),
        Logged::Traffic { socket, direction, bytes } => {
            format!("socket {socket}: {} {} bytes\n{}", arrow(direction), bytes.len(), hex_dump(bytes))
        }
        Logged::Closed { socket } => format!("socket {socket}: closed by the peer"),
    }
}

/// The bytes on the left, since their width is bounded.
fn side_by_side(fields: Vec<String>, dump: &str) -> String {
    let rows: Vec<&str> = dump.lines().collect();
    let width = rows.first().map_or(0, |row| row.len());
    let line = |index| {
        let (bytes, field) =
            (rows.get(index).copied().unwrap_or_default(), fields.get(index).map_or("", String::as_str));
        format!("{}\n", format!("{bytes:<width$} | {field}").trim_end())
    };
    (0..rows.len().max(fields.len())).map(line).collect()
}
