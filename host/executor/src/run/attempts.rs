//! The results of one unit over its attempts: known failures, retries and flaky marks.

use super::case::{CaseRun, unstarted};
use futures::future::BoxFuture;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use teebox_core::config::KnownFailure;
use teebox_core::event::Event;
use teebox_core::level::Level;
use teebox_core::result::{TestResult, Verdict};
use teebox_sandbox::Observer;

/// Follows the units of one lane, one after the other.
pub struct Attempts {
    case: Arc<CaseRun>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    unit: Range<usize>,
    attempt: u32,
    /// For each test of the unit, its level in this attempt.
    levels: Vec<Option<Level>>,
    /// Results that are final only if no retry follows.
    held: Vec<(usize, TestResult)>,
    deserves_retry: bool,
    forbids_retry: bool,
    /// How tests went wrong in earlier attempts.
    earlier: HashMap<usize, (Level, Option<String>, Option<Verdict>)>,
}

impl State {
    fn next_attempt(&mut self) {
        self.attempt += 1;
        self.levels.clear();
        self.levels.resize(self.unit.len(), None);
        (self.deserves_retry, self.forbids_retry) = (false, false);
    }
}

impl Attempts {
    pub fn new(case: Arc<CaseRun>) -> Self {
        Attempts { case, state: Mutex::default() }
    }

    pub fn begin(&self, unit: Range<usize>) {
        let mut state = self.state.lock().unwrap();
        (state.unit, state.attempt) = (unit, 0);
        state.earlier.clear();
        state.next_attempt();
    }

    pub fn is_complete(&self) -> bool {
        !self.state.lock().unwrap().levels.contains(&None)
    }

    pub fn has_error(&self) -> bool {
        self.state.lock().unwrap().levels.contains(&Some(Level::Error))
    }

    /// Gives a result to each test of the attempt that has none.
    pub async fn fill(&self, level: Level, why: &str) {
        let missing: Vec<usize> = {
            let state = self.state.lock().unwrap();
            state.unit.clone().zip(&state.levels).filter(|(_, level)| level.is_none()).map(|(index, _)| index).collect()
        };
        for index in missing {
            self.case.run.bus.room().await;
            self.finished(index, unstarted(&self.case.prepared.tests.runnable[index], level, why));
        }
    }

    /// Ends an attempt, and gives whether another follows.
    pub fn retry(&self) -> bool {
        let state = &mut *self.state.lock().unwrap();
        let again = !state.held.is_empty() && state.deserves_retry && !state.forbids_retry && !self.case.is_halted();
        for (index, result) in std::mem::take(&mut state.held) {
            if !again {
                self.publish_final(state, index, result);
                continue;
            }
            if result.level.is_bad() {
                state.earlier.insert(index, (result.level, result.message.clone(), result.verdict));
            }
            self.case.publish_attempt(result);
        }
        if again {
            state.next_attempt();
        }
        again
    }

    fn publish_final(&self, state: &mut State, index: usize, mut result: TestResult) {
        if let Some(earlier) = (state.attempt > 1).then(|| state.earlier.remove(&index)).flatten() {
            match result.level {
                Level::Passed => result.flaky = true,
                // Only a pass makes up for a failure.
                Level::Skipped => (result.level, result.message, result.verdict) = earlier,
                Level::Failed | Level::Error => {}
            }
        }
        self.case.publish_final(result);
    }
}

impl Observer for Attempts {
    fn congestion(&self) -> Option<BoxFuture<'static, ()>> {
        self.case.run.bus.congestion()
    }

    fn is_stopped(&self) -> bool {
        self.case.is_halted()
    }

    fn started(&self, test: usize) {
        let test = Arc::clone(&self.case.prepared.tests.runnable[test].planned.test);
        self.case.run.bus.publish(Event::TestStarted { case: Arc::clone(&self.case.name), test });
    }

    fn finished(&self, index: usize, result: TestResult) {
        let state = &mut *self.state.lock().unwrap();
        let mut result = self.case.completed(&self.case.prepared.tests.runnable[index], result, state.attempt);
        let has_passed = result.level == Level::Passed;
        if let Some(known) = self.case.known_failure(&result.test) {
            expect_failure(&mut result, known);
        }
        // A retry must never hide a breach of the standard, or a known failure that is gone.
        state.forbids_retry |= result.level.is_bad() && (has_passed || result.verdict == Some(Verdict::Fail));
        state.deserves_retry |= result.level.is_bad();
        state.levels[index - state.unit.start] = Some(result.level);
        if state.attempt > self.case.run.plan.retries {
            self.publish_final(state, index, result);
        } else {
            state.held.push((index, result));
        }
    }
}

fn expect_failure(result: &mut TestResult, known: &KnownFailure) {
    let KnownFailure { reason, origin, .. } = known;
    match (result.level, result.verdict) {
        (Level::Failed, None | Some(Verdict::Fail)) => {
            result.level = Level::Skipped;
            result.message = Some(format!("known failure: {reason}"));
        }
        (Level::Passed, _) => {
            result.level = Level::Failed;
            result.message = Some(format!("it passed, but is a known failure ({reason}); remove it at {origin}"));
        }
        _ => {}
    }
}
