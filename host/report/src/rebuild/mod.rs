//! `teebox report`: a whole run folder from one journal, or from those of all shards.

mod check;
mod mend;
mod merge;

pub use check::Runs;

use crate::{Journal, JournalError, Pages};
use jiff::Timestamp;
use std::io;
use std::path::{Path, PathBuf};
use teebox_core::event::{Event, Record, Reporter};
use teebox_core::level::exit;

#[derive(Debug, thiserror::Error)]
pub enum RebuildError {
    #[error(transparent)]
    Journal(#[from] JournalError),
    /// The journals are not shards of one run.
    #[error("{0}")]
    Mismatch(String),
    #[error("a report could not be written: {0}")]
    Write(#[from] io::Error),
}

impl RebuildError {
    pub fn exit(&self) -> u8 {
        match self {
            RebuildError::Journal(_) | RebuildError::Mismatch(_) => exit::INVALID,
            RebuildError::Write(_) => exit::ERROR,
        }
    }
}

/// [`Runs::check`], then [`Runs::write`].
pub fn rebuild(runs: &[PathBuf], out: &Path, extra: Vec<Box<dyn Reporter>>) -> Result<u8, RebuildError> {
    Runs::check(runs)?.write(out, extra)
}

impl Runs {
    /// Writes the journal and all pages into the empty folder `out`, tells the same events to the `extra` reporters,
    /// and gives the run's exit code.
    pub fn write(self, out: &Path, extra: Vec<Box<dyn Reporter>>) -> Result<u8, RebuildError> {
        let mut reporters: Vec<Box<dyn Reporter>> = vec![Box::new(Journal::create(out)?), Box::new(Pages::new(out))];
        reporters.extend(extra);
        let mut publisher = Publisher { reporters, batch: Vec::new(), seq: 0, exit: exit::ERROR };
        let mut publish = |time, event| publisher.publish(time, event);
        match self {
            Runs::Whole(path) => mend::Mender::new(path).until_end(&mut publish)?,
            Runs::Shards(shards) => merge::merge(shards, &mut publish)?,
        }
        Ok(publisher.finish()?)
    }
}

/// Takes events that have no `seq` yet.
type Sink<'a> = &'a mut dyn FnMut(Timestamp, Event) -> io::Result<()>;

/// Few, since one event may hold megabytes.
const BATCH: usize = 16;

struct Publisher {
    reporters: Vec<Box<dyn Reporter>>,
    batch: Vec<Record>,
    seq: u64,
    exit: u8,
}

impl Publisher {
    fn publish(&mut self, time: Timestamp, event: Event) -> io::Result<()> {
        if let Event::RunFinished(finished) = &event {
            self.exit = finished.exit;
        }
        let is_heavy = matches!(&event, Event::TestFinished(result) | Event::AttemptFinished(result) if !result.attachments.is_empty());
        self.seq += 1;
        self.batch.push(Record { seq: self.seq, time, event });
        if is_heavy || self.batch.len() == BATCH { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.reporters.iter_mut().try_for_each(|reporter| reporter.report(&self.batch))?;
        self.batch.clear();
        Ok(())
    }

    fn finish(mut self) -> io::Result<u8> {
        self.flush()?;
        self.reporters.into_iter().try_for_each(Reporter::finish)?;
        Ok(self.exit)
    }
}
