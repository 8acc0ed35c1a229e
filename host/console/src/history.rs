//! Each test of a case over its last runs, and which of them stand out.

use crate::archive::Run;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use teebox_core::event::Name;
use teebox_core::level::Level;
use teebox_report::test_levels;

#[derive(Serialize)]
pub struct TestHistory {
    pub test: Name,
    /// One for each run, the oldest first; none where the test had no result.
    levels: Vec<Option<Level>>,
    /// It passed on a retry, in only some passes, or after a failure though nothing had changed.
    flaky: bool,
    /// It fails now, and passed within these runs.
    newly_failing: bool,
    /// Its last result that proves anything, and the run of that.
    #[serde(skip)]
    last: Option<(Level, usize)>,
    #[serde(skip)]
    has_passed: bool,
}

/// `runs` have the oldest first. The tests that need a look come first.
pub fn of_case(case: &str, runs: &[&Run]) -> Vec<TestHistory> {
    let inputs = |place: usize| runs[place].case(case).map(|case| &case.inputs);
    let mut tests = BTreeMap::new();
    for (place, run) in runs.iter().enumerate() {
        let results = test_levels(&run.folder).unwrap_or_default().into_iter();
        for ((_, test), counts) in results.filter(|((of, _), _)| **of == *case) {
            let history = tests.entry(test.clone()).or_insert_with(|| TestHistory::new(test, runs.len()));
            let level = counts.level();
            history.levels[place] = Some(level);
            // A test that was cut off has an error which is not its own.
            if run.came_to_its_end() && level != Level::Skipped {
                let failed_alike = history.last.is_some_and(|(last, at)| last.is_bad() && inputs(at) == inputs(place));
                history.flaky |= counts.is_flaky() || (level == Level::Passed && failed_alike);
                history.newly_failing = level.is_bad() && history.has_passed;
                history.has_passed |= level == Level::Passed;
                history.last = Some((level, place));
            }
        }
    }
    let mut tests: Vec<_> = tests.into_values().collect();
    tests.sort_by_key(|test| {
        Reverse((test.newly_failing, test.flaky, test.last.is_some_and(|(last, _)| last.is_bad())))
    });
    tests
}

impl TestHistory {
    fn new(test: Name, runs: usize) -> Self {
        TestHistory {
            test,
            levels: vec![None; runs],
            flaky: false,
            newly_failing: false,
            last: None,
            has_passed: false,
        }
    }
}
