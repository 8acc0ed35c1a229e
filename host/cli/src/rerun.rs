//! What `--rerun-failed` takes from an earlier run: all that did not go well, or did not get its turn.

use crate::failure::Failure;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use teebox_core::event::{Event, Problem, RunStarted};
use teebox_executor::{NEVER_STARTED, PROJECT_FILE};
use teebox_report::JournalReader;

/// For each case, its tests to run again; none for a case that is to run whole.
type Failures = BTreeMap<String, BTreeSet<String>>;

pub fn failures(run: &Path) -> Result<(RunStarted, Failures), Failure> {
    let (mut started, mut failed) = (RunStarted::default(), Failures::new());
    let (mut never_ended, mut whole) = (Failures::new(), BTreeSet::new());
    for record in JournalReader::open(run)? {
        match record?.event {
            Event::RunStarted(event) => {
                whole.extend(event.cases.iter().map(|case| case.case.to_string()));
                started = *event;
            }
            Event::TestsPlanned { case, tests } => {
                whole.remove(&*case);
                never_ended.entry(case.to_string()).or_default().extend(tests.iter().map(|test| test.test.to_string()));
            }
            Event::TestFinished(result) => {
                let has_run = !result.message.as_ref().is_some_and(|why| why.starts_with(NEVER_STARTED));
                if let Some(tests) = never_ended.get_mut(&*result.case).filter(|_| has_run) {
                    tests.remove(&*result.test);
                }
                if result.level.is_bad() {
                    failed.entry(result.case.to_string()).or_default().insert(result.test.to_string());
                }
            }
            Event::CaseFinished(case) => match case.problem {
                Some(Problem::Broken | Problem::Contradicted | Problem::Unprepared) => {
                    whole.insert(case.case.to_string());
                }
                _ if case.message.is_some_and(|why| why.starts_with(NEVER_STARTED)) => {}
                _ => {
                    whole.remove(&*case.case);
                }
            },
            _ => {}
        }
    }
    for (case, tests) in never_ended.into_iter().filter(|(_, tests)| !tests.is_empty()) {
        failed.entry(case).or_default().extend(tests);
    }
    failed.extend(whole.into_iter().map(|case| (case, BTreeSet::new())));
    Ok((started, failed))
}

pub fn what_ran(started: &RunStarted, failed: &Failures) -> Vec<String> {
    if let Some(project) = started.settings.iter().find(|setting| setting.name == PROJECT_FILE) {
        return vec![project.value.clone()];
    }
    let cases = started.cases.iter().filter(|case| failed.contains_key(&*case.case));
    cases
        .map(|case| if Path::new(&case.bundle).is_file() { case.bundle.clone() } else { case.case.to_string() })
        .collect()
}
