//! Write a model: implement [`Model`] with what [`host`] lends, and name the type in [`export_model!`].
//!
//! [`export_model!`]: crate::export_model

pub(crate) mod export;
pub mod host;
pub mod suite;

pub use crate::bindings::model::exports::teebox::plugin::model::{
    FoundTest, ModelInfo, Page, SelectedTest, SettingForm,
};
pub use crate::bindings::model::teebox::plugin::host::{Cause, Setting, Trap};
pub use crate::bindings::types::{
    Finding, Level, Location, Outcome, PicsItem, PicsStatus, PixitItem, PixitType, Proformas, Purpose, Severity,
    SuiteInfo, SuiteTest, TeardownKind, TestInfo,
};

/// How the tests of a case are found, run and judged.
pub trait Model {
    /// The model's name, and what each level means in it.
    fn describe() -> ModelInfo;

    /// A page of the case's tests. The first has cursor 0. An `Err` makes the case `error`.
    fn discover(cursor: u32) -> Result<Page, String>;

    /// Runs the selected tests of one unit, each inside a call to [`run_test`].
    fn run(tests: &[SelectedTest]);
}

/// Starts the test at `position` in its unit, lets `judge` run it, and gives it its result.
pub fn run_test(position: usize, judge: impl FnOnce() -> Verdict) {
    host::start_test(position as u32);
    match judge() {
        Verdict::Passed => host::finish_test(Level::Passed, None),
        Verdict::Skipped(reason) => host::finish_test(Level::Skipped, Some(&reason)),
        Verdict::Failed => host::finish_test(Level::Failed, None),
        Verdict::Error => host::finish_test(Level::Error, None),
    }
}

/// How a test or one of its steps went. Of two verdicts, the greater holds for both.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[must_use]
pub enum Verdict {
    Passed,
    Skipped(String),
    Failed,
    Error,
}

impl From<Outcome> for Verdict {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Passed => Self::Passed,
            Outcome::Skipped(reason) => Self::Skipped(reason),
            Outcome::Failed => Self::Failed,
            Outcome::Error => Self::Error,
        }
    }
}

impl Finding {
    /// The first line of `text` is the message; the others are the details.
    pub fn new(severity: Severity, text: &str) -> Self {
        let (message, details) = text.split_once('\n').unwrap_or((text, ""));
        Self { severity, message: message.into(), details: details.into(), location: None }
    }

    pub fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }

    /// Adds it to the started test, and gives the verdict that follows from it.
    pub fn report(self) -> Verdict {
        host::report(&self);
        if self.severity == Severity::Error { Verdict::Error } else { Verdict::Failed }
    }
}

impl Trap {
    /// Reports that `what` (such as "setup") ended in this trap. `panic` is how bad a panic is; any other trap is an
    /// error.
    pub fn report(self, what: &str, panic: Severity) -> Verdict {
        let severity = if self.cause == Cause::Panic { panic } else { Severity::Error };
        Finding::new(severity, &self.text(what)).at(self.location).report()
    }

    fn text(&self, what: &str) -> String {
        let ending = match self.cause {
            Cause::Panic => "panicked",
            Cause::Exit | Cause::Limit => "was cut short",
            Cause::Other => "crashed",
        };
        format!("{what} {ending}: {}", self.message)
    }
}

impl TestInfo {
    /// A test of which only the name is known.
    pub fn named(name: impl Into<String>) -> Self {
        let name = name.into();
        Self { name, description: String::new(), location: None, time_limit_ms: None, ignored: None, purpose: None }
    }
}

impl Setting {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}
