//! Scripts a run's events, and reads the reports back.

use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use teebox_core::event::*;
use teebox_core::level::{Level, Standing};
use teebox_core::result::*;
use teebox_report::{Journal, Pages};
use tempfile::TempDir;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(293), failure_persistence: None, ..Config::default() }
}

/// Any characters, among pieces that have broken other tools.
pub fn hostile() -> impl Strategy<Value = String> {
    let known = prop::sample::select(vec![
        "\0",
        "\x1b[31m",
        "]]>",
        "<script>",
        "\"",
        "'",
        "&",
        "\r",
        "\n",
        "\t",
        "\u{fffe}",
        "\u{ffff}",
        "\u{85}",
        "\u{202e}",
        "\\u{0}",
        " [#1]",
        "(case)",
        "../",
        "\n::error::",
        "##[error]",
        " ",
        "é",
    ]);
    let bytes = prop::collection::vec(any::<u8>(), 0..6).prop_map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let piece = prop_oneof![3 => known.prop_map(String::from), 1 => bytes, 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..5).prop_map(|pieces| pieces.concat())
}

pub fn result(test: &str, level: Level) -> TestResult {
    let message = (level != Level::Passed).then(|| format!("{test} is {level}"));
    TestResult { test: test.into(), level, message, pass: 1, attempt: 1, elapsed_us: 1234, ..TestResult::default() }
}

pub fn passed(test: &str) -> TestResult {
    result(test, Level::Passed)
}

pub fn failed(test: &str) -> TestResult {
    result(test, Level::Failed)
}

pub fn entry(what: Logged) -> Entry {
    Entry { at_us: 10, what }
}

pub fn finding(message: &str, details: &str, file: &str) -> Entry {
    let location = Some(Location { file: file.to_owned(), line: 42 });
    entry(Logged::Finding(Finding {
        severity: Severity::Failed,
        message: message.into(),
        details: details.into(),
        location,
    }))
}

/// A failed test with `text` wherever a test can put some.
pub fn saying(test: &str, text: &str) -> TestResult {
    let own = || text.to_owned();
    let pdu = Logged::Pdu {
        pco: own(),
        direction: Direction::Sent,
        name: own(),
        fields: vec![(own(), own())],
        bytes: own().into(),
    };
    TestResult {
        message: Some(own()),
        log: vec![
            finding(text, text, text),
            entry(Logged::Note { text: own() }),
            entry(Logged::Denied { text: own(), allow: own() }),
            entry(pdu),
            entry(Logged::Connected { socket: 1, peer: own() }),
        ],
        stdout: own(),
        stderr: own(),
        backtrace: vec![own()],
        attachments: vec![Attachment { name: own(), content: own().into() }],
        ..failed(test)
    }
}

pub struct Script {
    pub records: Vec<Record>,
    pub standing: Standing,
    pub pass: u32,
    levels: BTreeMap<Name, Level>,
}

impl Script {
    pub fn new(cases: &[&str]) -> Self {
        Script::with(cases, |_| {})
    }

    pub fn with(cases: &[&str], change: impl FnOnce(&mut RunStarted)) -> Self {
        let info = |case: &&str| CaseInfo {
            case: (*case).into(),
            version: "1.0.0".into(),
            model: "xunit".into(),
            ..CaseInfo::default()
        };
        let mut run = RunStarted {
            format: JOURNAL_FORMAT,
            project: "Nightly".into(),
            teebox: "0.1.0".into(),
            plan: "5f1c".into(),
            rerun: vec!["teebox".into(), "run".into(), "my project.xml".into()],
            cases: cases.iter().map(info).collect(),
            ..RunStarted::default()
        };
        change(&mut run);
        let standing = Standing { is_shard: run.shard.is_some(), ..Standing::default() };
        let mut script = Script { records: Vec::new(), standing, pass: 1, levels: BTreeMap::new() };
        script.push(Event::RunStarted(Box::new(run)));
        let model = ModelInfo { model: "xunit".into(), failed: "A check did not hold.".into(), ..ModelInfo::default() };
        script.push(Event::ModelDescribed(Box::new(model)));
        script
    }

    pub fn push(&mut self, event: Event) -> &mut Self {
        let seq = self.records.len() as u64 + 1;
        // 2027-01-02T10:00:00Z, then steps that are no whole microseconds.
        let time = Timestamp::from_nanosecond(1_798_884_000_000_000_000 + i128::from(seq - 1) * 1_000_999).unwrap();
        self.records.push(Record { seq, time, event });
        self
    }

    pub fn plan_as(&mut self, planned: CasePlanned, tests: Vec<PlannedTest>) -> &mut Self {
        let case = planned.case.clone();
        self.standing.selected += planned.selected;
        self.push(Event::CasePlanned(Box::new(planned))).push(Event::TestsPlanned { case, tests })
    }

    pub fn plan<'a>(&mut self, case: &str, tests: impl IntoIterator<Item = &'a str>) -> &mut Self {
        let tests: Vec<_> =
            tests.into_iter().map(|test| PlannedTest { test: test.into(), ..PlannedTest::default() }).collect();
        self.plan_as(CasePlanned { case: case.into(), selected: tests.len() as u64, ..CasePlanned::default() }, tests)
    }

    pub fn start(&mut self, case: &str) -> &mut Self {
        self.push(Event::CaseStarted { case: case.into(), pass: self.pass })
    }

    pub fn attempt(&mut self, case: &str, result: TestResult) -> &mut Self {
        self.push(Event::AttemptFinished(TestResult { case: case.into(), pass: self.pass, ..result }))
    }

    pub fn test(&mut self, case: &str, result: TestResult) -> &mut Self {
        let level = self.levels.entry(case.into()).or_default();
        *level = result.level.max(*level);
        self.push(Event::TestStarted { case: case.into(), test: result.test.clone() });
        self.push(Event::TestFinished(TestResult { case: case.into(), pass: self.pass, ..result }))
    }

    pub fn end(&mut self, case: &str, problem: Option<(Problem, &str)>) -> &mut Self {
        let (problem, message) = problem.map(|(problem, message)| (problem, message.to_owned())).unzip();
        let level = self.levels.remove(case).unwrap_or_default().max(problem.map_or(Level::Skipped, Problem::level));
        self.standing.level = self.standing.level.max(level);
        self.standing.unprepared.extend((problem == Some(Problem::Unprepared)).then(|| case.to_owned()));
        self.push(Event::CaseFinished(CaseFinished {
            case: case.into(),
            level,
            pass: self.pass,
            elapsed_us: 5000,
            problem,
            message,
        }))
    }

    /// One pass over a case, which the first pass also plans.
    pub fn case(&mut self, case: &str, results: Vec<TestResult>) -> &mut Self {
        if self.pass == 1 {
            self.plan(case, results.iter().map(|result| &*result.test));
        }
        self.start(case);
        for result in results {
            self.test(case, result);
        }
        self.end(case, None)
    }

    pub fn problem(&mut self, case: &str, problem: Problem, message: &str) -> &mut Self {
        self.plan(case, []).start(case).end(case, Some((problem, message)))
    }

    pub fn end_pass(&mut self) -> &mut Self {
        let pass = self.pass;
        self.pass += 1;
        let elapsed_us = 9000 + u64::from(pass % 7) * 100;
        self.push(Event::PassFinished(PassFinished { pass, elapsed_us, host_memory: 30 << 20, open_files: 9 }))
    }

    pub fn finish(&mut self) -> &mut Self {
        if !matches!(self.records.last().unwrap().event, Event::PassFinished(_)) {
            self.end_pass();
        }
        let (exit, message) = self.standing.judge();
        self.push(Event::RunFinished(RunFinished { level: self.standing.level, exit, message, elapsed_us: 20_000 }))
    }

    pub fn tell(&self, reporter: impl Reporter) {
        let mut reporter = Box::new(reporter);
        self.records.chunks(7).for_each(|batch| reporter.report(batch).unwrap());
        reporter.finish().unwrap();
    }

    pub fn write(&self) -> Folder {
        let folder = self.journal();
        self.tell(Pages::new(folder.path()));
        folder
    }

    pub fn journal(&self) -> Folder {
        let folder = Folder::new();
        self.tell(Journal::create(folder.path()).unwrap());
        folder
    }
}

pub struct Folder(TempDir);

#[derive(Debug, PartialEq)]
pub struct Testcase {
    pub name: String,
    pub children: Vec<String>,
    /// Of its first child.
    pub message: String,
    pub text: String,
}

impl Folder {
    pub fn new() -> Self {
        Folder(TempDir::new().unwrap())
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().to_owned()
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file))
            .unwrap_or_else(|error| panic!("{file}: {error}; {:?}", self.names("")))
    }

    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        self.names("").into_iter().map(|name| (name.clone(), fs::read(self.0.path().join(name)).unwrap())).collect()
    }

    /// Sorted, and from every depth.
    pub fn names(&self, ending: &str) -> Vec<String> {
        fn walk(dir: &Path) -> Vec<PathBuf> {
            let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
            paths.flat_map(|path| if path.is_dir() { walk(&path) } else { vec![path] }).collect()
        }
        let relative = |path: PathBuf| path.strip_prefix(self.0.path()).unwrap().to_str().unwrap().to_owned();
        let mut names: Vec<_> =
            walk(self.0.path()).into_iter().map(relative).filter(|name| name.ends_with(ending)).collect();
        names.sort();
        names
    }

    /// From all JUnit files, each of which must be well-formed, with unique names and true counts.
    pub fn testcases(&self) -> Vec<Testcase> {
        self.names(".xml").iter().flat_map(|file| testcases(&self.read(file))).collect()
    }

    /// The messages of the testcases that a CI would show as red.
    pub fn red(&self) -> Vec<String> {
        let is_red = |case: &Testcase| case.children.iter().any(|child| child == "error" || child == "failure");
        self.testcases().into_iter().filter(is_red).map(|case| case.message).collect()
    }

    /// The first thing that the summary shows.
    pub fn hero(&self) -> String {
        let summary = self.read("summary.html");
        summary[summary.find("<main>").unwrap()..summary.find("</section>").unwrap()].to_owned()
    }
}

fn testcases(xml: &str) -> Vec<Testcase> {
    let document = roxmltree::Document::parse(xml).unwrap();
    let read = |node: roxmltree::Node| Testcase {
        name: node.attribute("name").unwrap().to_owned(),
        children: node
            .children()
            .filter(|child| child.is_element())
            .map(|child| child.tag_name().name().to_owned())
            .collect(),
        message: node.first_element_child().and_then(|child| child.attribute("message")).unwrap_or_default().to_owned(),
        text: node.first_element_child().and_then(|child| child.text()).unwrap_or_default().to_owned(),
    };
    let cases: Vec<_> = document.descendants().filter(|node| node.has_tag_name("testcase")).map(read).collect();
    let names: std::collections::HashSet<_> = cases.iter().map(|case| &case.name).collect();
    assert_eq!(names.len(), cases.len(), "names repeat");
    let suite = document.root_element().first_element_child().unwrap();
    for (count, tag) in [("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")] {
        let found = suite.descendants().filter(|node| node.has_tag_name(tag)).count();
        assert_eq!(suite.attribute(count).unwrap(), found.to_string(), "{count}");
    }
    cases
}

#[track_caller]
pub fn assert_in_order(text: &str, pieces: &[&str]) {
    let mut rest = text;
    for piece in pieces {
        let at = rest.find(piece).unwrap_or_else(|| panic!("{piece:?} is missing, or too early, in:\n{text:.9000}"));
        rest = &rest[at + piece.len()..];
    }
}
