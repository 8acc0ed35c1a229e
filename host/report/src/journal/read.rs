//! Reads a journal line by line, and tells a run that was cut off from a file that is damaged.

use super::JOURNAL_FILE;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use teebox_core::event::{Event, JOURNAL_FORMAT, Record};

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("cannot read {path}: {error}\nGive a run's folder, or the {JOURNAL_FILE} in it.")]
    Unreadable { path: PathBuf, error: io::Error },
    #[error("{path} holds no event: the run ended before it began")]
    Empty { path: PathBuf },
    #[error("{path}:{line}: the journal is damaged: {what}\nRestore the file, or run the tests again.")]
    Damaged { path: PathBuf, line: u64, what: String },
    #[error(
        "{path}:1: the journal has format {format}, and this teebox reads format {JOURNAL_FORMAT}\nUse the teebox that wrote it, or a newer one."
    )]
    OtherFormat { path: PathBuf, format: u32 },
}

/// The events of a journal. The first is `run-started`, and nothing follows `run-finished`. A torn last line ends
/// the events quietly: that run is unfinished.
pub struct JournalReader {
    pub(super) path: PathBuf,
    pub(super) file: BufReader<File>,
    text: Vec<u8>,
    line: u64,
    seq: u64,
    finished: bool,
    failed: bool,
}

impl JournalReader {
    /// `run` is a run's folder, or its journal.
    pub fn open(run: impl AsRef<Path>) -> Result<Self, JournalError> {
        let run = run.as_ref();
        let path = if run.is_dir() { run.join(JOURNAL_FILE) } else { run.to_owned() };
        let file = match File::open(&path) {
            Ok(file) => BufReader::new(file),
            Err(error) => return Err(JournalError::Unreadable { path, error }),
        };
        Ok(JournalReader { path, file, text: Vec::new(), line: 0, seq: 0, finished: false, failed: false })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn next_record(&mut self) -> Result<Option<Record>, JournalError> {
        let Some(record) = self.next_as(|record: &Record| record.seq)? else { return Ok(None) };
        if self.finished {
            return Err(self.damaged("an event follows `run-finished`"));
        }
        if matches!(record.event, Event::RunStarted(_)) != (self.seq == 1) {
            return Err(self.damaged("`run-started` must be the first event, and only the first"));
        }
        self.finished = matches!(record.event, Event::RunFinished(_));
        Ok(Some(record))
    }

    /// The next line as a `T`, which may leave out the fields that its user does not need.
    pub(super) fn next_as<T: DeserializeOwned>(&mut self, seq: fn(&T) -> u64) -> Result<Option<T>, JournalError> {
        let parsed = match self.next_line()? {
            true => self.parse()?,
            false => None,
        };
        let Some(parsed) = parsed else {
            return if self.seq == 0 { Err(JournalError::Empty { path: self.path.clone() }) } else { Ok(None) };
        };
        self.seq += 1;
        if seq(&parsed) != self.seq {
            return Err(self.damaged(format!("seq is {} where {} is due", seq(&parsed), self.seq)));
        }
        Ok(Some(parsed))
    }

    fn next_line(&mut self) -> Result<bool, JournalError> {
        loop {
            self.text.clear();
            if self.file.read_until(b'\n', &mut self.text).map_err(|error| self.unreadable(error))? == 0 {
                return Ok(false);
            }
            self.line += 1;
            if !self.text.trim_ascii().is_empty() {
                return Ok(true);
            }
        }
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<Option<T>, JournalError> {
        #[derive(Deserialize)]
        struct Stamp {
            format: u32,
        }

        let text = self.text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.text);
        if self.seq == 0
            && let Ok(Stamp { format }) = serde_json::from_slice(text)
            && format != JOURNAL_FORMAT
        {
            return Err(JournalError::OtherFormat { path: self.path.clone(), format });
        }
        match serde_json::from_slice(text.trim_ascii_end()) {
            Ok(parsed) => Ok(Some(parsed)),
            Err(_) if !text.ends_with(b"\n") && !self.finished => Ok(None),
            Err(error) => Err(self.damaged(error.to_string().replace(" at line 1 column ", " at column "))),
        }
    }

    pub(super) fn unreadable(&self, error: io::Error) -> JournalError {
        JournalError::Unreadable { path: self.path.clone(), error }
    }

    fn damaged(&self, what: impl Into<String>) -> JournalError {
        JournalError::Damaged { path: self.path.clone(), line: self.line, what: what.into() }
    }
}

impl Iterator for JournalReader {
    type Item = Result<Record, JournalError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        let next = self.next_record();
        self.failed = next.is_err();
        next.transpose()
    }
}
