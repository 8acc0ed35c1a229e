//! For models whose cases export the `suite` interface: discovery, and the steps of a test.

use super::{Cause, Finding, FoundTest, Outcome, Page, SelectedTest, Severity, TeardownKind, Trap, Verdict, host};

const PAGE: u32 = 4096;

/// A page of the suite's tests. `unit` gives the unit of the test with an index.
pub fn discover(cursor: u32, unit: fn(u32) -> u32) -> Result<Page, String> {
    let trapped = |trap: Trap| trap.text("listing the tests");
    host::instantiate().map_err(trapped)?;
    let suite = host::describe_suite().map_err(trapped)?;
    let wanted = suite.tests.saturating_sub(cursor).min(PAGE);
    let listed = host::suite_tests(cursor, wanted).map_err(trapped)?;
    let end = cursor.saturating_add(listed.len() as u32);
    if end > suite.tests || (listed.is_empty() && wanted > 0) {
        return Err(format!("the case says that it has {} tests, but lists {end}", suite.tests));
    }
    let tests = listed.into_iter().zip(cursor..).map(|(test, index)| {
        let steps = Steps { index, setup: suite.setup, teardown: suite.teardown, panic: test.should_panic.as_deref() };
        FoundTest { data: steps.data(), info: test.info, unit: unit(index), index }
    });
    Ok(Page { tests: tests.collect(), next: (end < suite.tests).then_some(end), proformas: suite.proformas })
}

/// What it takes to run a test that [`discover`] found. It travels in the test's `data`, so that running needs no
/// call to ask for it.
#[derive(Debug, PartialEq)]
pub struct Steps<'a> {
    index: u32,
    setup: bool,
    teardown: TeardownKind,
    /// What the message of the expected panic holds.
    panic: Option<&'a str>,
}

impl<'a> Steps<'a> {
    pub fn of(test: &'a SelectedTest) -> Self {
        let (flags, panic) = test.data.split_once('!').map_or((&*test.data, None), |(flags, text)| (flags, Some(text)));
        let teardown = match flags.trim_start_matches('s') {
            "f" => TeardownKind::Fixture,
            "t" => TeardownKind::Standalone,
            _ => TeardownKind::None,
        };
        Self { index: test.index, setup: flags.starts_with('s'), teardown, panic }
    }

    fn data(&self) -> String {
        let teardown = match self.teardown {
            TeardownKind::None => "",
            TeardownKind::Fixture => "f",
            TeardownKind::Standalone => "t",
        };
        let panic = self.panic.map_or(["", ""], |text| ["!", text]);
        [if self.setup { "s" } else { "" }, teardown, panic[0], panic[1]].concat()
    }
}

/// An instance of the case, from its setup to its teardown.
pub struct Instance {
    teardown: TeardownKind,
    trapped: bool,
}

impl Instance {
    /// Makes a fresh instance and sets it up. Tests may run if the verdict is `Passed`; [`Self::close`] is due in any
    /// event.
    pub fn open(steps: &Steps) -> (Self, Verdict) {
        if let Err(trap) = host::instantiate() {
            let verdict = trap.report("starting the case", Severity::Error);
            return (Self { teardown: TeardownKind::None, trapped: true }, verdict);
        }
        let setup = if steps.setup { host::setup() } else { Ok(Outcome::Passed) };
        (Self { teardown: steps.teardown, trapped: setup.is_err() }, fixture_verdict("setup", setup))
    }

    /// Whether the instance is gone.
    pub fn trapped(&self) -> bool {
        self.trapped
    }

    /// Runs a test. `panic` is how bad a panic is that the test does not expect.
    pub fn run(&mut self, steps: &Steps, panic: Severity) -> Verdict {
        let ending = host::run_test(steps.index);
        self.trapped = ending.is_err();
        match (ending, steps.panic) {
            (Ok(Outcome::Passed), Some(_)) => {
                Finding::new(Severity::Failed, "the test should panic, but it did not").report()
            }
            (Ok(outcome), _) => outcome.into(),
            (Err(trap), Some(expected)) if trap.cause == Cause::Panic => {
                if trap.message.contains(expected) {
                    return Verdict::Passed;
                }
                let text = format!("the test should panic with {expected:?}, but {}", trap.text("it"));
                Finding::new(Severity::Failed, &text).at(trap.location).report()
            }
            (Err(Trap { cause: Cause::Exit | Cause::Limit, message, .. }), _) => {
                Finding::new(Severity::Error, &message).report()
            }
            (Err(trap), _) => trap.report("the test", panic),
        }
    }

    /// Runs the teardown: after a trap in a new instance, if it needs no fixture.
    pub fn close(self) -> Verdict {
        let ending = match (self.teardown, self.trapped) {
            (TeardownKind::None, _) => return Verdict::Passed,
            (_, false) => host::teardown(),
            (TeardownKind::Standalone, true) => {
                host::log("Teardown runs in a new instance, since the last one trapped.");
                host::instantiate().and_then(|()| host::teardown())
            }
            (TeardownKind::Fixture, true) => {
                host::log("Teardown does not run: its fixture was lost with the instance.");
                return Verdict::Passed;
            }
        };
        match fixture_verdict("teardown", ending) {
            Verdict::Skipped(_) => Verdict::Passed,
            verdict => verdict,
        }
    }
}

fn fixture_verdict(step: &str, ending: Result<Outcome, Trap>) -> Verdict {
    ending.map_or_else(|trap| trap.report(step, Severity::Error), Verdict::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_survive_the_trip_through_data() {
        for setup in [false, true] {
            for teardown in [TeardownKind::None, TeardownKind::Fixture, TeardownKind::Standalone] {
                for panic in [None, Some(""), Some("sft!t")] {
                    let steps = Steps { index: 7, setup, teardown, panic };
                    assert_eq!(Steps::of(&SelectedTest { name: String::new(), index: 7, data: steps.data() }), steps);
                }
            }
        }
    }
}
