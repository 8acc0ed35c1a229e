//! A model for programs that print the Test Anything Protocol. The program is the case's one test.

mod protocol;

use protocol::Problem;
use teebox_sdk::model::{
    Finding, FoundTest, Model, ModelInfo, Page, SelectedTest, Severity, TestInfo, Verdict, host, run_test,
};

struct Tap;

teebox_sdk::export_model!(Tap);

impl Model for Tap {
    fn describe() -> ModelInfo {
        ModelInfo {
            name: "tap".into(),
            description: "Runs a program that prints the Test Anything Protocol.".into(),
            passed: "Every planned point came, none failed, and the program exited with success.".into(),
            failed: "A point is `not ok`, and not marked TODO.".into(),
            error: "The program crashed, bailed out, did not keep its plan, or exited with a failure.".into(),
            skipped: "Every point is marked SKIP or TODO, or the plan is `1..0`.".into(),
            settings: Vec::new(),
        }
    }

    fn discover(_cursor: u32) -> Result<Page, String> {
        let test = FoundTest { info: TestInfo::named(host::case_name()), unit: 0, index: 0, data: String::new() };
        Ok(Page { tests: vec![test], next: None, proformas: None })
    }

    fn run(_tests: &[SelectedTest]) {
        run_test(0, || match host::execute(&[], None) {
            Ok(succeeded) => judge(succeeded),
            Err(trap) => trap.report("the program", Severity::Error),
        });
    }
}

fn judge(succeeded: bool) -> Verdict {
    let mut output = Vec::new();
    host::output().for_each(|chunk| output.extend_from_slice(&chunk));
    let report = protocol::read(&output, succeeded);
    let reported = report.problems.iter().map(|problem| match problem {
        Problem::Failed(text) => Finding::new(Severity::Failed, text).report(),
        Problem::Broken(text) => Finding::new(Severity::Error, text).report(),
    });
    reported.fold(report.skipped.map_or(Verdict::Passed, Verdict::Skipped), Verdict::max)
}
