//! The command model: a program is the case's one test, and its exit status is the result. It runs Cargo's
//! `harness = false` targets.

use teebox_sdk::model::{
    Finding, FoundTest, Model, ModelInfo, Page, SelectedTest, Severity, TestInfo, Verdict, host, run_test,
};

struct Command;

teebox_sdk::export_model!(Command);

impl Model for Command {
    fn describe() -> ModelInfo {
        ModelInfo {
            name: "command".into(),
            description: "Runs a program once, and judges it by its exit status alone.".into(),
            passed: "The program exited with success.".into(),
            failed: "The program exited with a failure, or panicked.".into(),
            error: "The program trapped or hit a limit.".into(),
            skipped: "The program was not started.".into(),
            settings: Vec::new(),
        }
    }

    fn discover(_cursor: u32) -> Result<Page, String> {
        let test = FoundTest { info: TestInfo::named("main"), unit: 0, index: 0, data: String::new() };
        Ok(Page { tests: vec![test], next: None, proformas: None })
    }

    fn run(_tests: &[SelectedTest]) {
        run_test(0, || match host::execute(&[], None) {
            Ok(true) => Verdict::Passed,
            Ok(false) => Finding::new(Severity::Failed, "the program exited with a failure").report(),
            Err(trap) => trap.report("the program", Severity::Failed),
        });
    }
}
