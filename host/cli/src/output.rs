//! Standard output of the commands that only print.

use crate::failure::Failure;
use std::io::{self, BufWriter, Write};
use teebox_core::level::exit;
use teebox_core::printable;

/// A reader that has left, as `head` does, is no error.
pub fn write(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(exit::ERROR, format!("standard output cannot be written: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints a line in which users' text stays text.
pub fn say(text: impl AsRef<str>) -> Result<(), Failure> {
    write(|out| writeln!(out, "{}", printable(text.as_ref())))
}

/// `word` as a shell takes it.
pub fn quoted(word: &std::path::Path) -> String {
    let word = word.to_string_lossy();
    shlex::try_quote(&word).map_or_else(|_| word.to_string(), Into::into)
}
