//! A finished run, read from its journal.

use crate::{Output, assert_has, home};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};

/// The whole lines of a run folder's journal so far. Empty if there is none yet.
pub fn journal(folder: impl AsRef<Path>) -> Vec<Value> {
    let bytes = fs::read(folder.as_ref().join("events.jsonl")).unwrap_or_default();
    let lines = bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
    lines.map(|line| serde_json::from_slice(line).unwrap()).collect()
}

/// It derefs to the command's [`Output`].
pub struct Run {
    pub output: Output,
    pub folder: PathBuf,
    pub events: Vec<Value>,
}

impl Deref for Run {
    type Target = Output;

    fn deref(&self) -> &Output {
        &self.output
    }
}

fn text<'a>(record: &'a Value, field: &str) -> &'a str {
    record[field].as_str().unwrap_or_default()
}

fn rank(record: &Value) -> usize {
    ["skipped", "passed", "failed", "error"].iter().position(|level| record["level"] == *level).unwrap()
}

impl Run {
    /// Reads the folder that a command wrote, and asserts what holds for every run.
    #[track_caller]
    pub fn read(folder: PathBuf, output: Output) -> Run {
        let run = Run { events: journal(&folder), folder, output };
        if let Err(fault) = run.check_frame().and_then(|()| run.check_results()) {
            panic!("{fault}, in {} from {}", run.folder.display(), run.output);
        }
        run
    }

    fn check_frame(&self) -> Result<(), String> {
        let [first, .., last] = &self.events[..] else { return Err("there is no journal".into()) };
        if let Some((record, _)) = self.events.iter().zip(1u64..).find(|(record, seq)| record["seq"] != *seq) {
            return Err(format!("seq has a gap before {record}"));
        }
        if first["event"] != "run-started" || last["event"] != "run-finished" || last["exit"] != self.code {
            return Err(format!("the journal does not go from run-started to the process's exit code: {last}"));
        }
        if self.code == 0 && self.of("test-finished").chain(self.of("case-finished")).any(|record| rank(record) > 1) {
            return Err("a green run holds a red result".into());
        }
        self.folder.join("summary.html").is_file().then_some(()).ok_or("there is no summary.html".into())
    }

    fn check_results(&self) -> Result<(), String> {
        let of_pass = |record: &Value| (text(record, "case").to_owned(), record["pass"].as_u64());
        let mut planned = BTreeMap::<_, Vec<_>>::new();
        for record in self.of("tests-planned") {
            let tests = record["tests"].as_array().unwrap().iter().map(|test| text(test, "test"));
            planned.entry(text(record, "case")).or_default().extend(tests);
        }
        let mut results = BTreeMap::<_, Vec<_>>::new();
        self.of("test-finished").for_each(|record| results.entry(of_pass(record)).or_default().push(record));
        let mut finished = BTreeSet::new();
        for case in self.of("case-finished") {
            let results = results.remove(&of_pass(case)).unwrap_or_default();
            let mut got = Vec::from_iter(results.iter().map(|result| text(result, "test")));
            let wanted = planned.entry(text(case, "case")).or_default();
            got.sort_unstable();
            wanted.sort_unstable();
            if got != *wanted || !finished.insert(of_pass(case)) {
                return Err(format!("not each of {} planned tests has one result before {case}", wanted.len()));
            }
            let is_mute = |result: &Value| result["level"] != "passed" && text(result, "message").is_empty();
            if let Some(result) = results.iter().find(|result| rank(result) > rank(case) || is_mute(result)) {
                return Err(format!("{result} is worse than its case, or has no message"));
            }
        }
        let listed = self.events[0]["cases"].as_array().unwrap().iter().map(|case| (of_pass(case).0, Some(1)));
        let mut due = listed.chain(self.of("case-started").map(of_pass)).chain(results.into_keys());
        due.find(|case| !finished.contains(case)).map_or(Ok(()), |case| Err(format!("{case:?} never finished")))
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        self.output.exits(code);
        self
    }

    /// The events of one kind, in order.
    pub fn of(&self, event: &'static str) -> impl Iterator<Item = &Value> {
        self.events.iter().filter(move |record| record["event"] == event)
    }

    /// The test's result in the first pass.
    #[track_caller]
    pub fn test(&self, case: &str, test: &str) -> Outcome<'_> {
        let found = self.of("test-finished").find(|record| record["case"] == case && record["test"] == test);
        let Some(record) = found else { panic!("no result for {case}/{test} from {}", self.output) };
        Outcome(record)
    }

    /// The case's result in the first pass.
    #[track_caller]
    pub fn case(&self, case: &str) -> Outcome<'_> {
        let found = self.of("case-finished").find(|record| record["case"] == case);
        let Some(record) = found else { panic!("no result for {case} from {}", self.output) };
        Outcome(record)
    }

    /// Each result as `case/test level`, sorted.
    pub fn levels(&self) -> Vec<String> {
        let line = |record| format!("{}/{} {}", text(record, "case"), text(record, "test"), text(record, "level"));
        let mut levels = Vec::from_iter(self.of("test-finished").map(line));
        levels.sort();
        levels
    }

    /// How many results have this level.
    pub fn count(&self, level: &str) -> usize {
        self.of("test-finished").filter(|record| record["level"] == level).count()
    }

    /// A file of the run's folder.
    #[track_caller]
    pub fn file(&self, name: &str) -> String {
        home::read(&self.folder.join(name))
    }
}

/// A `test-finished` or `case-finished` event, to which it derefs. The assertions chain.
#[derive(Clone, Copy, Debug)]
pub struct Outcome<'a>(pub &'a Value);

impl Deref for Outcome<'_> {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.0
    }
}

impl<'a> Outcome<'a> {
    pub fn level(self) -> &'a str {
        self.field("level")
    }

    /// Empty if there is none.
    pub fn message(self) -> &'a str {
        self.field("message")
    }

    /// A text such as `stdout` or `verdict`; empty if there is none.
    pub fn field(self, name: &str) -> &'a str {
        text(self.0, name)
    }

    #[track_caller]
    pub fn is(self, level: &str) -> Self {
        assert!(self.level() == level, "expected {level}: {:.4000}", self.0.to_string());
        self
    }

    /// In the message.
    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        assert_has(self.message(), part);
        self
    }

    /// In any text of the event: message, log, output or backtrace.
    #[track_caller]
    pub fn shows(self, part: &str) -> Self {
        assert_has(&texts(self.0), part);
        self
    }
}

fn texts(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(texts).collect(),
        Value::Object(fields) => fields.values().map(texts).collect(),
        _ => String::new(),
    }
}
