//! The one place where an error becomes text and an exit code.

use anstyle::{AnsiColor, Style};
use std::fmt::Display;
use std::io::Write;
use teebox_core::level::exit;
use teebox_core::{Diagnostic, printable};

const ERROR: Style = AnsiColor::Red.on_default().bold();

pub struct Failure {
    message: String,
    exit: u8,
}

impl Failure {
    pub fn new(exit: u8, message: impl Display) -> Self {
        Failure { message: message.to_string(), exit }
    }

    pub fn unwritten_report(why: impl Display) -> Self {
        Failure::new(exit::ERROR, format!("a report could not be written: {why}"))
    }

    /// Prints the message, and gives the exit code.
    pub fn show(self) -> u8 {
        // With standard error closed too, the exit code is all that is left to say.
        let _ = writeln!(anstream::stderr(), "{ERROR}error{ERROR:#}: {}", printable(&self.message));
        self.exit
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Failure::new(exit::INVALID, diagnostic)
    }
}

impl From<teebox_report::RebuildError> for Failure {
    fn from(error: teebox_report::RebuildError) -> Self {
        Failure::new(error.exit(), error)
    }
}

impl From<teebox_report::JournalError> for Failure {
    fn from(error: teebox_report::JournalError) -> Self {
        Failure::new(exit::INVALID, error)
    }
}
