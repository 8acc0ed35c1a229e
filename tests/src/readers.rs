//! A run's reports as parsers that are not ours read them.

use crate::{Teebox, fixtures};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;

fn reader(script: &str) -> Teebox {
    Teebox::program("python3").arg(fixtures().join("readers").join(script))
}

/// Each `<testcase>` of a run's folder by junitparser: `file`, `timestamp`, `classname`, `name`, `result` (`passed`,
/// `failure`, `error` or `skipped`), `message`, `text` and `stdout`. Asserts that each suite's counts are right.
#[track_caller]
pub fn junit(folder: &Path) -> Vec<Value> {
    serde_json::from_value(reader("junit.py").arg(folder).output().exits(0).json()).unwrap()
}

/// The text of each page of a run's folder. Asserts that no page has a script, style or image of its own, and that
/// each link leads somewhere in the folder.
#[track_caller]
pub fn pages(folder: &Path) -> BTreeMap<String, String> {
    serde_json::from_value(reader("pages.py").arg(folder).output().exits(0).json()).unwrap()
}

/// Runs its arguments on a terminal. SIGINT presses Ctrl-C there.
pub fn terminal() -> Teebox {
    reader("terminal.py")
}
