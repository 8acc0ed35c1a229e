//! The xUnit model: each test is a unit, with an instance, a setup and a teardown of its own.

use teebox_sdk::model::suite::{self, Instance, Steps};
use teebox_sdk::model::{Model, ModelInfo, Page, SelectedTest, Severity, Verdict, run_test};

struct Xunit;

teebox_sdk::export_model!(Xunit);

impl Model for Xunit {
    fn describe() -> ModelInfo {
        ModelInfo {
            name: "xunit".into(),
            description: "Independent tests. Each runs in a fresh instance, between a setup and a teardown.".into(),
            passed: "The test ran to its end and every check held, or it panicked as it should.".into(),
            failed: "A check did not hold, the test panicked or returned an error, or an expected panic did not come."
                .into(),
            error: "The test trapped, exited or hit a limit, or its setup or teardown broke.".into(),
            skipped: "The test is switched off, or it or its setup asked to be skipped.".into(),
            settings: Vec::new(),
        }
    }

    fn discover(cursor: u32) -> Result<Page, String> {
        suite::discover(cursor, |index| index)
    }

    fn run(tests: &[SelectedTest]) {
        for (position, test) in tests.iter().enumerate() {
            run_test(position, || {
                let steps = Steps::of(test);
                let (mut instance, mut verdict) = Instance::open(&steps);
                if verdict == Verdict::Passed {
                    verdict = instance.run(&steps, Severity::Failed);
                }
                verdict.max(instance.close())
            });
        }
    }
}
