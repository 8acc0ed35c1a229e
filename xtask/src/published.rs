//! Runs the unmodified tests of published packages under teebox and natively, and compares every result.

mod crates;
mod python;

pub use crates::fetch as fetch_crates;

use crate::shell::{self, Result, read as output};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The level of each test, by case and name.
type Levels = BTreeMap<(String, String), String>;

/// How a message starts that names a documented cause, and the cause's name in the table.
const CAUSES: [(&str, &str); 5] = [
    ("the test needs threads", "threads"),
    ("the test needs processes", "processes"),
    ("the test needs to write", "writing"),
    ("the test needs the module", "missing module"),
    ("the test panicked inside `catch_unwind`", "unwinding"),
];

/// Documented causes that no message can name: the package, a part of its tests' names, their level, and the cause.
const SILENT_CAUSES: [(&str, &str, Option<&str>, &str); 2] = [
    // They are under `#[cfg(any(unix, windows))]`.
    ("regex-syntax", "::no_stack_overflow_on_drop", None, "left out by `cfg`"),
    // They read an attribute that another test sets, and natively end in the same error when run alone.
    ("pathspec", "IterTreeTest.test_02_link_", Some("error"), "need an earlier test"),
];

pub fn run() -> Result {
    let (teebox, work) = (&shell::teebox()?, &shell::target().join("published"));
    let mut faults = Vec::new();
    for package in crates::fetch(&work.join("crates"))? {
        let ours = under_teebox(teebox, &package.folder, work)?;
        faults.extend(compare(&package.title, &crates::native(&package, work)?, &ours));
    }
    for package in python::fetch(&work.join("python"))? {
        let ours = under_teebox(teebox, &package.folder, work)?;
        faults.extend(compare(&package.title, &python::native(&package)?, &ours));
    }
    if faults.is_empty() { Ok(()) } else { Err(format!("unexplained differences:\n{}", faults.join("\n")).into()) }
}

pub struct Package {
    pub name: String,
    /// Name and version.
    title: String,
    /// What `teebox test` is given.
    pub folder: PathBuf,
}

struct Run {
    levels: Levels,
    messages: BTreeMap<(String, String), String>,
}

fn under_teebox(teebox: &Path, folder: &Path, work: &Path) -> Result<Run> {
    let out = work.join("run");
    let mut command = Command::new(teebox);
    command.arg("test").arg(folder).arg("--out").arg(&out).arg("--quiet").env("CARGO_TARGET_DIR", work.join("target"));
    // Red runs are expected. What matters is the journal, and an old one must not stand in for it.
    if out.exists() {
        fs::remove_dir_all(&out)?;
    }
    command.stdout(Stdio::null()).status()?;
    let journal = fs::read_to_string(out.join("events.jsonl")).map_err(|_| format!("teebox did not run {folder:?}"))?;
    let mut run = Run { levels: Levels::new(), messages: BTreeMap::new() };
    for event in json_lines(&journal).filter(|event| event["event"] == "test-finished") {
        let text = |field: &str| event[field].as_str().unwrap_or_default().to_owned();
        run.levels.insert((text("case"), text("test")), text("level"));
        run.messages.insert((text("case"), text("test")), text("message"));
    }
    Ok(run)
}

/// Prints the package's row of the table, and gives the differences that no message explains.
fn compare(title: &str, native: &Levels, ours: &Run) -> Vec<String> {
    let (mut same, mut explained, mut faults) = (0, BTreeMap::new(), Vec::new());
    for test in native.keys().chain(ours.levels.keys()).collect::<BTreeSet<_>>() {
        let (theirs, level) = (native.get(test), ours.levels.get(test));
        let message = ours.messages.get(test).map_or("", String::as_str);
        let named = CAUSES.iter().find(|(start, _)| message.starts_with(start)).map(|(_, cause)| *cause);
        let silent = SILENT_CAUSES.iter().find(|(package, part, known, _)| {
            title.starts_with(package) && test.1.contains(part) && level.map(String::as_str) == *known
        });
        if theirs == level {
            same += 1;
        } else if let Some(cause) = named.or(silent.map(|(.., cause)| *cause)) {
            *explained.entry(cause).or_insert(0) += 1;
        } else {
            faults
                .push(format!("{title}: {}/{}: natively {theirs:?}, under teebox {level:?} {message}", test.0, test.1));
        }
    }
    if native.is_empty() {
        faults.push(format!("{title}: no test ran natively"));
    }
    let explained: Vec<_> = explained.iter().map(|(cause, count)| format!("{count} {cause}")).collect();
    println!("| {title} | {} | {same} | {} |", native.len(), explained.join(", "));
    faults
}

fn json_lines(text: &str) -> impl Iterator<Item = Value> {
    text.lines().filter_map(|line| serde_json::from_str(line).ok())
}
