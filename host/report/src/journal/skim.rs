//! Cheap looks at a journal, for those who browse many runs.

use super::{JournalError, JournalReader};
use crate::tally::Counts;
use jiff::Timestamp;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use teebox_core::event::{Event, Name, Record, RunFinished, RunStarted};
use teebox_core::level::Level;

/// `run-finished` is a short line. It is looked for in these many bytes at the end, the smaller first.
const TAILS: [u64; 2] = [1 << 10, 1 << 20];

/// What the first and last lines of a journal say.
#[derive(Clone, Debug, PartialEq)]
pub struct Headline {
    pub time: Timestamp,
    pub started: RunStarted,
    /// Absent while the run goes on, and for ever if it was killed.
    pub finished: Option<RunFinished>,
}

impl Headline {
    /// `run` is a run's folder, or its journal.
    pub fn read(run: impl AsRef<Path>) -> Result<Self, JournalError> {
        let mut reader = JournalReader::open(run)?;
        let Some(Record { time, event: Event::RunStarted(started), .. }) = reader.next().transpose()? else {
            return Err(JournalError::Empty { path: reader.path });
        };
        let finished = match last_record(reader.file.get_mut()).map_err(|error| reader.unreadable(error))? {
            Some(Record { event: Event::RunFinished(finished), .. }) => Some(finished),
            _ => None,
        };
        Ok(Headline { time, started: *started, finished })
    }

    /// An unfinished run is `error`.
    pub fn level(&self) -> Level {
        self.finished.as_ref().map_or(Level::Error, |finished| finished.level)
    }
}

fn last_record(file: &mut File) -> io::Result<Option<Record>> {
    let length = file.metadata()?.len();
    for size in TAILS {
        let mut tail = Vec::with_capacity(size.min(length) as usize);
        file.seek(SeekFrom::Start(length.saturating_sub(size)))?;
        file.take(size).read_to_end(&mut tail)?;
        let tail = tail.trim_ascii_end();
        if let Some(newline) = tail.iter().rposition(|&byte| byte == b'\n') {
            return Ok(serde_json::from_slice(&tail[newline..]).ok());
        }
    }
    Ok(None)
}

/// For each case and test, its results over all passes of a run.
pub type TestLevels = BTreeMap<(Name, Name), Counts>;

/// The levels of the tests that have a result, without the cost of their logs and output.
pub fn test_levels(run: impl AsRef<Path>) -> Result<TestLevels, JournalError> {
    #[derive(Deserialize)]
    struct Brief {
        seq: u64,
        event: Kind,
        case: Option<Name>,
        test: Option<Name>,
        level: Option<Level>,
        #[serde(default)]
        flaky: bool,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "kebab-case")]
    enum Kind {
        TestFinished,
        #[serde(other)]
        Other,
    }

    let mut reader = JournalReader::open(run)?;
    let mut levels = TestLevels::new();
    while let Some(brief) = reader.next_as(|brief: &Brief| brief.seq)? {
        if let Brief { event: Kind::TestFinished, case: Some(case), test: Some(test), level: Some(level), .. } = brief {
            levels.entry((case, test)).or_default().add(level, brief.flaky);
        }
    }
    Ok(levels)
}
