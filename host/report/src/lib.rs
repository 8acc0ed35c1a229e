//! Reports: the journal, the terminal, JUnit, HTML and the conformance log. Each is a function of a run's events alone.

mod explain;
mod files;
mod journal;
mod markup;
mod pages;
mod rebuild;
mod tally;
mod terminal;
mod text;

pub use journal::{Headline, JOURNAL_FILE, Journal, JournalError, JournalReader, TestLevels, test_levels};
pub use pages::{Pages, STYLESHEET, STYLESHEET_FILE, SUMMARY_FILE};
pub use rebuild::{RebuildError, Runs, rebuild};
pub use tally::{Counts, verdict_word};
pub use terminal::{Look, Terminal, TerminalOptions};
pub use text::{Elapsed, Size};
