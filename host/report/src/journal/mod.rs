//! The journal: one event on each line of `events.jsonl`.

mod read;
mod skim;

pub use read::{JournalError, JournalReader};
pub use skim::{Headline, TestLevels, test_levels};

use crate::files::naming;
use jiff::Timestamp;
use serde::{Serialize, Serializer};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use teebox_core::event::{Event, Record, Reporter};

/// The journal's name in a run's folder.
pub const JOURNAL_FILE: &str = "events.jsonl";

/// Writes the journal. Each batch reaches the system before the next is taken, so a killed run leaves it behind.
pub struct Journal {
    path: PathBuf,
    file: BufWriter<File>,
}

impl Journal {
    pub fn create(dir: impl AsRef<Path>) -> io::Result<Self> {
        let path = dir.as_ref().join(JOURNAL_FILE);
        let file = File::create(&path).map_err(naming(&path))?;
        Ok(Journal { path, file: BufWriter::with_capacity(64 << 10, file) })
    }

    fn write(&mut self, records: &[Record]) -> io::Result<()> {
        for Record { seq, time, event } in records {
            serde_json::to_writer(&mut self.file, &Line { seq: *seq, time: *time, event })?;
            self.file.write_all(b"\n")?;
        }
        self.file.flush()
    }
}

impl Reporter for Journal {
    fn report(&mut self, records: &[Record]) -> io::Result<()> {
        self.write(records).map_err(naming(&self.path))
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Serialize)]
struct Line<'a> {
    seq: u64,
    #[serde(serialize_with = "six_decimals")]
    time: Timestamp,
    #[serde(flatten)]
    event: &'a Event,
}

fn six_decimals<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{time:.6}"))
}
