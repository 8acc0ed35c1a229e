//! Levels, how they roll up, and the exit code that follows from them.

use serde::{Deserialize, Serialize};
use std::fmt;

/// Ordered so that a parent's level is the greatest of its children's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    #[default]
    Skipped,
    Passed,
    Failed,
    Error,
}

impl Level {
    pub fn as_str(self) -> &'static str {
        match self {
            Level::Skipped => "skipped",
            Level::Passed => "passed",
            Level::Failed => "failed",
            Level::Error => "error",
        }
    }

    /// Whether the level makes a run red.
    pub fn is_bad(self) -> bool {
        self >= Level::Failed
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// The exit codes of the `teebox` command.
pub mod exit {
    pub const PASSED: u8 = 0;
    pub const FAILED: u8 = 1;
    pub const INVALID: u8 = 2;
    pub const ERROR: u8 = 3;
    pub const UNPROVEN: u8 = 4;
    pub const INTERRUPTED: u8 = 130;
    pub const TERMINATED: u8 = 143;
}

/// All that decides how a run ends. A live run and a merge of shards fill it alike.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    /// The worst level of any case.
    pub level: Level,
    /// The exit code of the signal that stopped the run.
    pub signal: Option<u8>,
    /// Why a report could not be written.
    pub broken_report: Option<String>,
    /// The names of the cases that could not be prepared.
    pub unprepared: Vec<String>,
    /// How many tests were selected, before sharding.
    pub selected: u64,
    /// One shard of several may have only skips; the merge judges that.
    pub is_shard: bool,
}

impl Standing {
    /// The exit code and, unless it is 0, the reason.
    pub fn judge(&self) -> (u8, Option<String>) {
        let (code, reason) = if let Some(code) = self.signal {
            let by = if code == exit::TERMINATED { "SIGTERM" } else { "an interrupt" };
            (code, format!("the run was stopped by {by}"))
        } else if let Some(why) = &self.broken_report {
            (exit::ERROR, format!("a report could not be written: {why}"))
        } else if self.level == Level::Error {
            (exit::ERROR, "a test or case ended in error".to_owned())
        } else if self.level == Level::Failed {
            (exit::FAILED, "a test or case failed".to_owned())
        } else if let Some(first) = self.unprepared.first() {
            let others = match self.unprepared.len() - 1 {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            (exit::UNPROVEN, format!("case {first}{others} could not be prepared"))
        } else if self.selected == 0 {
            (exit::UNPROVEN, "no test was selected".to_owned())
        } else if self.level == Level::Skipped && !self.is_shard {
            (exit::UNPROVEN, "every test was skipped".to_owned())
        } else {
            return (exit::PASSED, None);
        };
        (code, Some(reason))
    }
}
