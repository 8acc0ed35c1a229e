//! A failure in full: for a reader, and as an annotation for GitHub Actions.

use super::screen::{COMMAND_MARKS, Screen};
use crate::explain::{self, Tone};
use crate::text::{Elapsed, command_line, excerpt, one_line, verdict_name};
use std::fmt::Write;
use teebox_core::event::RunStarted;
use teebox_core::printable;
use teebox_core::result::{Location, TestResult, Verdict};

pub fn show(screen: &mut Screen, run: &RunStarted, result: &TestResult) {
    let mut about = Elapsed(result.elapsed_us).to_string();
    if let Some(verdict) = result.verdict.filter(|verdict| *verdict != Verdict::Fail) {
        let _ = write!(about, ", {}", verdict_name(verdict));
    }
    if run.repeats {
        let _ = write!(about, ", pass {}", result.pass);
    }
    if result.attempt > 1 {
        let _ = write!(about, ", attempt {}", result.attempt);
    }
    screen.blank();
    screen.row(Some(result.level), result.level.as_str(), format_args!("{}/{} ({about})", result.case, result.test));
    screen.block("", &explain::reasons(result), 80);
    for (title, output) in [("stdout", &result.stdout), ("stderr", &result.stderr)] {
        screen.block(title, &Vec::from_iter(explain::toned(Tone::Plain, output)), 30);
    }
    screen.block("backtrace", &explain::frames(result), 24);
    if !run.rerun.is_empty() {
        let filter = filter_for(result);
        let words = run.rerun.iter().map(String::as_str).chain(["--filter", &filter]);
        screen.row(None, "rerun", command_line(words.chain(run.rerun_tail.iter().map(String::as_str))));
    }
}

/// A glob for the test. `?` stands for each character that the terminal must not show as it is.
fn filter_for(result: &TestResult) -> String {
    let is_shown = |c: char| c != '\t' && one_line(c.encode_utf8(&mut [0; 4])).len() == c.len_utf8();
    let glob = format!("{}/{}", result.case, result.test).replace(|c| !is_shown(c), "?");
    COMMAND_MARKS.iter().fold(glob, |glob, mark| glob.replace(mark, &mark.replace('[', "?")))
}

pub fn annotate(screen: &mut Screen, title: &str, location: Option<&Location>, message: &str) {
    let data = |text: &str| printable(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let place = location.map(|at| format!("file={},line={},", property(&at.file), at.line)).unwrap_or_default();
    let _ = writeln!(screen.text, "::error {place}title={}::{}", property(title), data(&excerpt(message, 4000)));
}
