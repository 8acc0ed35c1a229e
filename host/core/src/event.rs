//! The events of a run. Every report is a function of these alone, and the journal holds one on each line.

use crate::conformance::Purpose;
use crate::level::Level;
use crate::result::{Location, TestResult};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::io;
use std::sync::Arc;

/// The version of the journal's format.
pub const JOURNAL_FORMAT: u32 = 1;

/// The name of a case or test, shared by all the events that mention it.
pub type Name = Arc<str>;

/// Hears every event of one run, in order, on a thread of its own.
pub trait Reporter: Send {
    /// Takes the next events. After an error the reporter hears no more.
    fn report(&mut self, records: &[Record]) -> io::Result<()>;

    /// Called once after the last event, which in an unfinished run is not `run-finished`.
    fn finish(self: Box<Self>) -> io::Result<()>;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Counts from 1, without gaps.
    pub seq: u64,
    pub time: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

/// A run is `run-started`, one or more passes, and `run-finished`. The events of different cases interleave. A case
/// has `case-planned` and `tests-planned` once, in the first pass; then in each pass `case-started`, one
/// `test-finished` for each planned test, and `case-finished`. A case that cannot run may have no tests planned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    RunStarted(Box<RunStarted>),
    /// Once for each model, before the first `case-planned` that uses it.
    ModelDescribed(Box<ModelInfo>),
    CasePlanned(Box<CasePlanned>),
    /// The next of a case's tests, in their order.
    TestsPlanned {
        case: Name,
        tests: Vec<PlannedTest>,
    },
    CaseStarted {
        case: Name,
        pass: u32,
    },
    /// A test that never starts, such as an ignored one, has only its `test-finished`.
    TestStarted {
        case: Name,
        test: Name,
    },
    /// An attempt after which the test's unit ran again.
    AttemptFinished(TestResult),
    TestFinished(TestResult),
    CaseFinished(CaseFinished),
    /// A helper process has ended. `case` is absent for a project's process.
    ProcessFinished {
        #[serde(default, skip_serializing_if = "is_default")]
        case: Option<Name>,
        command: Vec<String>,
        ending: String,
        output: String,
    },
    PassFinished(PassFinished),
    RunFinished(RunFinished),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunStarted {
    pub format: u32,
    pub project: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    /// The version of teebox.
    pub teebox: String,
    /// A digest of what decides which tests run and how. Shards of one run share it.
    pub plan: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub shard: Option<Shard>,
    /// Whether more than one pass was asked for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub repeats: bool,
    /// The words of a command that, with `--filter CASE/TEST` after them, runs one test again.
    pub rerun: Vec<String>,
    /// The words that follow the filter in that command.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rerun_tail: Vec<String>,
    /// What holds for the whole run: the machine, versions and options.
    pub settings: Vec<Setting>,
    /// Every case, in the order of the plan.
    pub cases: Vec<CaseInfo>,
}

/// The `index`th of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

/// Texts that a missing or corrupt bundle does not tell are empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CaseInfo {
    /// Unique in the run.
    pub case: Name,
    pub version: String,
    pub model: String,
    pub description: String,
    /// The bundle's file.
    pub bundle: String,
    pub digest: String,
    /// A digest of the bundle with its configuration, services and model.
    pub inputs: String,
    /// Other versions of the bundle, which do not run.
    #[serde(skip_serializing_if = "is_default")]
    pub passed_over: Vec<String>,
}

/// A value in force, and where it came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    /// Such as `property`, `service`, `grant`, `limit`, `process`, `pics` or `pixit`.
    pub kind: String,
    pub name: String,
    pub value: String,
    /// A file and line, `command line` or `default`. Empty for a fact that nobody set.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: String,
}

impl Setting {
    pub fn new(kind: &str, name: impl ToString, value: impl ToString, origin: impl ToString) -> Self {
        Setting { kind: kind.to_owned(), name: name.to_string(), value: value.to_string(), origin: origin.to_string() }
    }
}

/// A model in its own words, with what each level means in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    pub model: String,
    pub version: String,
    pub digest: String,
    pub description: String,
    pub passed: String,
    pub failed: String,
    pub error: String,
    pub skipped: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CasePlanned {
    pub case: Name,
    pub settings: Vec<Setting>,
    /// How many tests are selected, before sharding.
    pub selected: u64,
    /// The title of the conformance suite, if the case is one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub conformance: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlannedTest {
    pub test: Name,
    /// In a shard, the test's place among all the selected tests of the case, from 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub position: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub location: Option<Location>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub purpose: Option<Box<Purpose>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CaseFinished {
    pub case: Name,
    /// The worst of its tests' levels and its problem's.
    pub level: Level,
    pub pass: u32,
    pub elapsed_us: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub problem: Option<Problem>,
    /// The reason for `problem`, with the remedy. It may span lines.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<String>,
}

/// What is wrong with a case as a whole, apart from its tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Problem {
    /// The bundle is corrupt or missing, or the model or a helper process crashed.
    Broken,
    /// The PICS contradicts its proforma.
    Contradicted,
    /// Something that the case needs is missing or unusable. The run's exit code is then not 0.
    Unprepared,
    /// Switched off, a required feature is absent, or the run was stopped first.
    Skipped,
    /// It has no tests, or the filters or the shard left it none.
    Unselected,
}

impl Problem {
    pub fn level(self) -> Level {
        match self {
            Problem::Broken => Level::Error,
            Problem::Contradicted => Level::Failed,
            Problem::Unprepared | Problem::Skipped | Problem::Unselected => Level::Skipped,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PassFinished {
    pub pass: u32,
    pub elapsed_us: u64,
    /// The host's resident memory in bytes, or 0 where the system does not tell.
    pub host_memory: u64,
    pub open_files: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunFinished {
    pub level: Level,
    pub exit: u8,
    /// Why `exit` is not 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<String>,
    pub elapsed_us: u64,
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
