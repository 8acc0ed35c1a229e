//! One run, as its journal tells it.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::Serialize;
use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use teebox_core::event::{Event, Name, Problem, Record, RunFinished, RunStarted};
use teebox_core::level::{Level, exit};
use teebox_executor::PROJECT_FILE;
use teebox_report::{Headline, JOURNAL_FILE, SUMMARY_FILE, verdict_word};

pub struct Run {
    pub folder: PathBuf,
    pub project: String,
    pub project_file: Option<PathBuf>,
    pub time: Timestamp,
    pub cases: Arc<[Case]>,
    pub finished: Option<RunFinished>,
    /// Whether its pages were written to the end.
    pub has_pages: bool,
    /// Whether every test of its cases was to run.
    runs_all: bool,
    /// Of the journal and the summary, when they were read.
    pub sizes: [u64; 2],
    case_verdicts: OnceLock<HashMap<Name, Verdict>>,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Case {
    pub name: Name,
    pub inputs: Box<str>,
    pub digest: Box<str>,
}

/// One word for how it went, and the level whose colour that takes.
#[derive(Clone, Copy, Serialize)]
pub struct Verdict {
    pub verdict: &'static str,
    pub level: Option<Level>,
}

impl Verdict {
    pub const RUNNING: Verdict = Verdict { verdict: "running", level: None };
    const UNFINISHED: Verdict = Verdict::of(("unfinished", Level::Error));

    const fn of((verdict, level): (&'static str, Level)) -> Verdict {
        Verdict { verdict, level: Some(level) }
    }
}

impl Run {
    /// A folder that is named as ours are is a run even before its journal has begun.
    pub(super) fn read(folder: PathBuf) -> Option<Run> {
        let sizes = sizes(&folder);
        let Headline { time, started, finished } = match Headline::read(&folder) {
            Ok(headline) => headline,
            Err(_) => {
                let project = folder.parent()?.file_name()?.to_string_lossy().into_owned();
                let started = RunStarted { project, ..RunStarted::default() };
                Headline { time: time_in_name(&folder)?, started, finished: None }
            }
        };
        let setting = |name: &str| started.settings.iter().find(|row| row.name == name).map(|row| row.value.as_str());
        let is_narrowed = ["filter", "exclude", "rerun-failed"].into_iter().any(|name| setting(name).is_some());
        let cases = started.cases.iter().map(|case| Case {
            name: Arc::clone(&case.case),
            inputs: case.inputs.as_str().into(),
            digest: case.digest.as_str().into(),
        });
        Some(Run {
            project_file: setting(PROJECT_FILE).map(Into::into),
            runs_all: !is_narrowed && started.shard.is_none() && setting("fail-fast") != Some("true"),
            has_pages: finished.is_some() && is_whole_page(&folder.join(SUMMARY_FILE), sizes[1]),
            cases: cases.collect(),
            project: started.project,
            case_verdicts: OnceLock::new(),
            folder,
            time,
            finished,
            sizes,
        })
    }

    pub(super) fn has_grown(&self) -> bool {
        !self.has_pages && sizes(&self.folder) != self.sizes
    }

    /// Whether teebox made the folder, and not someone who keeps a copy.
    pub(super) fn is_ours(&self) -> bool {
        time_in_name(&self.folder).is_some()
    }

    /// Whether nothing cut it short.
    pub fn came_to_its_end(&self) -> bool {
        self.has_pages
            && self.finished.as_ref().is_some_and(|end| !matches!(end.exit, exit::INTERRUPTED | exit::TERMINATED))
    }

    pub(super) fn is_whole(&self) -> bool {
        self.runs_all && self.came_to_its_end()
    }

    /// The names of the project's folder and its own, with a slash between.
    pub fn id(&self) -> String {
        let mut names = self.folder.iter().rev().map(|name| name.to_string_lossy());
        let (run, project) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
        format!("{project}/{run}")
    }

    pub fn case(&self, name: &str) -> Option<&Case> {
        self.cases.iter().find(|case| *case.name == *name)
    }

    /// Of a run that is not under way.
    pub fn verdict(&self) -> Verdict {
        self.finished
            .as_ref()
            .filter(|_| self.has_pages)
            .map_or(Verdict::UNFINISHED, |end| Verdict::of(verdict_word(end)))
    }

    /// Of one case in a run that is not under way. What was cut short, or left out tests, proves no case.
    pub fn verdict_of(&self, case: &str) -> Verdict {
        if !self.came_to_its_end() {
            return self.verdict();
        }
        let verdict = match self.cases.len() {
            1 => self.verdict(),
            _ => *self
                .case_verdicts
                .get_or_init(|| case_verdicts(&self.folder))
                .get(case)
                .unwrap_or(&Verdict::UNFINISHED),
        };
        if verdict.level == Some(Level::Passed) && !self.runs_all {
            Verdict::of(("partial", Level::Skipped))
        } else {
            verdict
        }
    }
}

fn sizes(folder: &Path) -> [u64; 2] {
    [JOURNAL_FILE, SUMMARY_FILE].map(|file| folder.join(file).metadata().map_or(0, |file| file.len()))
}

fn time_in_name(folder: &Path) -> Option<Timestamp> {
    let time = DateTime::strptime("%Y-%m-%dT%H-%M-%S%.fZ", folder.file_name()?.as_encoded_bytes()).ok()?;
    TimeZone::UTC.to_timestamp(time).ok()
}

/// A full disk cuts a page anywhere.
fn is_whole_page(page: &Path, size: u64) -> bool {
    let mut tail = [0; 16];
    let read = File::open(page).and_then(|file| file.read_exact_at(&mut tail, size.saturating_sub(16)));
    read.is_ok() && tail.trim_ascii_end().ends_with(b"</html>")
}

/// The worst of each case over all passes. Only the few lines that tell are parsed.
fn case_verdicts(folder: &Path) -> HashMap<Name, Verdict> {
    let lines = File::open(folder.join(JOURNAL_FILE)).into_iter().flat_map(|file| BufReader::new(file).lines());
    let mut verdicts = HashMap::new();
    for line in lines.map_while(Result::ok).filter(|line| line.contains("\"case-finished\"")) {
        if let Ok(Record { event: Event::CaseFinished(case), .. }) = serde_json::from_str(&line) {
            let verdict = Verdict::of(match case.problem {
                Some(Problem::Unprepared) => ("unproven", Level::Error),
                _ => (case.level.as_str(), case.level),
            });
            let worst = verdicts.entry(case.case).or_insert(verdict);
            *worst = if verdict.level > worst.level { verdict } else { *worst };
        }
    }
    verdicts
}
