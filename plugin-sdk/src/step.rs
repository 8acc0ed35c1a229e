//! The state of the running step: a setup, a test or a teardown.

use crate::bindings::recorder;
use crate::bindings::types::{self, Finding, Outcome, Severity};
use crate::error::{Cause, Error};
use std::any::Any;
use std::cell::Cell;
use std::fmt::{Arguments, Debug};
use std::io::Write;
use std::panic::{Location, PanicHookInfo};

/// How many failed checks of one severity a step reports. A check in a loop may fail millions of times.
const MOST_FINDINGS: u64 = 100;

thread_local! {
    static FINDINGS: [Cell<u64>; 3] = const { [const { Cell::new(0) }; 3] };
    static SKIPPED: Cell<Option<String>> = const { Cell::new(None) };
    static IN_PREAMBLE: Cell<bool> = const { Cell::new(false) };
    static IN_TEST: Cell<bool> = const { Cell::new(false) };
    static HOOKED: Cell<bool> = const { Cell::new(false) };
}

/// Makes the message of a panic reach the host.
pub(crate) fn hook_panics() {
    if !HOOKED.replace(true) {
        std::panic::set_hook(Box::new(on_panic));
    }
}

pub(crate) fn run(is_test: bool, step: impl FnOnce()) -> Outcome {
    hook_panics();
    IN_TEST.set(is_test);
    step();
    flush();
    let skipped = SKIPPED.take();
    let counts = FINDINGS.with(|counts| counts.each_ref().map(Cell::take));
    let unreported: u64 = counts.iter().map(|count| count.saturating_sub(MOST_FINDINGS)).sum();
    if unreported > 0 {
        recorder::log(&format!("{unreported} more checks failed"));
    }
    match counts {
        [0, 0, 0] => skipped.map_or(Outcome::Passed, Outcome::Skipped),
        _ if counts[Severity::Error as usize] > 0 => Outcome::Error,
        _ => Outcome::Failed,
    }
}

fn flush() {
    // If the test closed its standard output, there is nobody to tell.
    let _ = std::io::stdout().flush();
}

fn on_panic(panic: &PanicHookInfo) {
    let message = panic.payload_as_str().unwrap_or("a panic with a value that is not text");
    // Neither of these panics may count as the one that a test expects, or as a fault of what is tested.
    if IN_PREAMBLE.get() {
        record(Severity::Error, panic.location(), || (format!("panicked: {message}"), String::new()));
    } else if let Some(reason) = SKIPPED.take() {
        let details = "Pass the error of a helper that skips on with `?`.".into();
        record(Severity::Error, panic.location(), || (format!("the test went on after skip!({reason:?})"), details));
    }
    recorder::panicking(message, panic.location().map(located).as_ref());
    flush();
}

fn located(location: &Location) -> types::Location {
    types::Location { file: location.file().into(), line: location.line() }
}

fn record(severity: Severity, location: Option<&Location>, describe: impl FnOnce() -> (String, String)) {
    let earlier = FINDINGS.with(|counts| {
        let count = &counts[severity as usize];
        count.replace(count.get() + 1)
    });
    if earlier < MOST_FINDINGS {
        let (mut message, details) = describe();
        if IN_PREAMBLE.get() {
            message.insert_str(0, "in the preamble: ");
        }
        recorder::report(&Finding { severity, message, details, location: location.map(located) });
    }
}

/// Records a failed check. `describe` gives its message and details.
pub(crate) fn fail(location: &Location, describe: impl FnOnce() -> (String, String)) {
    let severity = if IN_PREAMBLE.get() { Severity::Inconclusive } else { Severity::Failed };
    record(severity, Some(location), describe);
}

pub fn skip(reason: Arguments) {
    SKIPPED.set(Some(reason.to_string()));
}

#[track_caller]
pub fn give_up(reason: Arguments) {
    record(Severity::Inconclusive, Some(Location::caller()), || (reason.to_string(), String::new()));
}

/// Records that the case itself is at fault, and ends the instance.
#[track_caller]
pub(crate) fn abort(message: String) -> ! {
    record(Severity::Error, Some(Location::caller()), || (message.clone(), String::new()));
    panic!("{message}")
}

/// Runs the steps that lead up to what a test judges. A failed check or an `Err` in them accuses nobody: the verdict
/// is "inconclusive", and the `Err` that comes back ends the test.
///
/// ```no_run
/// # use teebox_sdk::prelude::*;
/// # fn test() -> Result {
/// let socket = preamble(|| Ok(std::net::TcpStream::connect("127.0.0.1:1883")?))?;
/// # Ok(()) }
/// ```
pub fn preamble<T>(steps: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let inconclusive = || FINDINGS.with(|counts| counts[Severity::Inconclusive as usize].get());
    let before = inconclusive();
    let outer = IN_PREAMBLE.replace(true);
    let value = steps().end();
    IN_PREAMBLE.set(outer);
    value.filter(|_| inconclusive() == before).ok_or(Error(Cause::Recorded))
}

/// What a step may return.
#[diagnostic::on_unimplemented(message = "a test or teardown returns `()` or `Result<(), E>`, not `{Self}`")]
pub trait Ending<T> {
    /// Records an error, or gives the value.
    fn end(self) -> Option<T>;
}

impl Ending<()> for () {
    #[inline(always)]
    fn end(self) -> Option<()> {
        Some(())
    }
}

impl<T, E: Debug + 'static> Ending<T> for Result<T, E> {
    fn end(self) -> Option<T> {
        self.map_err(|error| returned(&error, &error)).ok()
    }
}

#[cold]
fn returned(error: &dyn Any, shown: &dyn Debug) {
    let severity = match (IN_PREAMBLE.get(), IN_TEST.get()) {
        (true, _) => Severity::Inconclusive,
        (false, true) => Severity::Failed,
        (false, false) => Severity::Error,
    };
    let (text, location) = match error.downcast_ref() {
        Some(Error(Cause::Recorded)) if has_ended() => return,
        Some(Error(Cause::Other { message, location })) => (message.clone(), Some(*location)),
        _ => (format!("returned an error: {shown:?}"), None),
    };
    let (message, details) = text.split_once('\n').unwrap_or((&text, ""));
    record(severity, location, || (message.into(), details.into()));
}

/// Whether this step has a reason not to pass. An error that was kept from an earlier step has none.
fn has_ended() -> bool {
    let skipped = SKIPPED.take();
    let ended = skipped.is_some() || FINDINGS.with(|counts| counts.iter().any(|count| count.get() > 0));
    SKIPPED.set(skipped);
    ended
}
