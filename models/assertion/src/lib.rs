//! The assertion model: the case is one unit, whose tests run in order and share an instance.
//!
//! Setup runs inside the first test and teardown inside the last, so that a fault in either shows in a result.

use teebox_sdk::model::suite::{self, Instance, Steps};
use teebox_sdk::model::{Finding, Model, ModelInfo, Page, SelectedTest, Severity, Verdict, host, run_test};

struct Assertion;

teebox_sdk::export_model!(Assertion);

impl Model for Assertion {
    fn describe() -> ModelInfo {
        ModelInfo {
            name: "assertion".into(),
            description: "One setup, the tests in declared order and sharing its state, one teardown.".into(),
            passed: "The test ran to its end and every check held, or it panicked as it should.".into(),
            failed: "A check did not hold, the test returned an error, or an expected panic did not come.".into(),
            error: "The test panicked, trapped, exited or hit a limit, or the setup or teardown broke.".into(),
            skipped: "The test is switched off, or it or the setup asked to be skipped.".into(),
            settings: Vec::new(),
        }
    }

    fn discover(cursor: u32) -> Result<Page, String> {
        suite::discover(cursor, |_| 0)
    }

    fn run(tests: &[SelectedTest]) {
        let mut state = State::Unstarted;
        for (position, test) in tests.iter().enumerate() {
            run_test(position, || state.run(test, position + 1 == tests.len()));
        }
    }
}

/// What the earlier tests left for the next.
enum State<'a> {
    Unstarted,
    Ready(Instance),
    Trapped {
        test: &'a str,
    },
    /// The setup did not pass, which decides all the remaining tests.
    Decided {
        test: &'a str,
        setup: Verdict,
    },
}

impl<'a> State<'a> {
    fn run(&mut self, test: &'a SelectedTest, is_last: bool) -> Verdict {
        match self {
            Self::Decided { test, setup } => return after_setup(test, setup),
            Self::Trapped { test } => {
                host::log(&format!("This test runs in a new instance after a new setup, since `{test}` trapped."));
            }
            Self::Unstarted | Self::Ready(_) => {}
        }
        let steps = Steps::of(test);
        let (mut instance, setup) = match std::mem::replace(self, Self::Unstarted) {
            Self::Ready(instance) => (instance, Verdict::Passed),
            _ => Instance::open(&steps),
        };
        if setup != Verdict::Passed {
            *self = Self::Decided { test: &test.name, setup: setup.clone() };
            return setup.max(instance.close());
        }
        let verdict = instance.run(&steps, Severity::Error);
        if instance.trapped() {
            *self = Self::Trapped { test: &test.name };
        } else if !is_last {
            *self = Self::Ready(instance);
            return verdict;
        }
        verdict.max(instance.close())
    }
}

/// The verdict of a test that does not run, because of how the setup went in the earlier `test`.
fn after_setup(test: &str, setup: &Verdict) -> Verdict {
    let (severity, went) = match setup {
        Verdict::Skipped(_) => return setup.clone(),
        Verdict::Failed => (Severity::Inconclusive, "failed"),
        _ => (Severity::Error, "broke"),
    };
    Finding::new(severity, &format!("not run, since the setup {went}; see `{test}`")).report()
}
