//! What the host holds a model to: one result for each test, in time, and none better than what happened.

use super::{Case, FoundTest, Observer};
use crate::bindings::SHORT_TEXT;
use crate::bindings::host::{Cause, Trap};
use crate::instance::{Deadline, Instance};
use crate::test_log::SharedLog;
use crate::trap::Crash;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use teebox_core::level::Level;
use teebox_core::result::{Severity, TestResult, Verdict};
use wasmtime::{Result, bail, format_err};

/// The most time that a teardown gets after a limit was hit.
const CLEAN_UP_TIME: Duration = Duration::from_secs(5);

/// The deadline that a lane watches from outside, in case the model itself hangs. `None` while the model is kept waiting.
pub type Watch = Arc<Mutex<Option<Deadline>>>;

pub struct Session {
    pub case: Arc<Case>,
    pub log: SharedLog,
    pub instance: Option<Instance>,
    /// Of the last command, with secrets masked.
    pub output: Vec<u8>,
    pub deadline: Deadline,
    pub watch: Watch,
    pub work: Option<Work>,
    /// The first trap that makes the test `error`, whatever the model says.
    pub fault: Option<Trap>,
    crash: Option<Crash>,
}

/// The tests that a lane may run, and how far it is with its current unit.
pub struct Work {
    pub tests: Arc<[FoundTest]>,
    pub observer: Arc<dyn Observer>,
    pub unit: Range<usize>,
    /// For each test of the unit.
    pub has_started: Vec<bool>,
    pub running: Option<usize>,
}

/// Ends a model's `run` early because the run was stopped.
#[derive(Debug, thiserror::Error)]
#[error("the run was stopped")]
pub struct Stopped;

impl Session {
    pub fn new(case: Arc<Case>, watch: Watch) -> Self {
        let deadline = Deadline::after(Instant::now(), case.access.limits.timeout);
        let log = SharedLog::new();
        Session { case, log, instance: None, output: Vec::new(), deadline, watch, work: None, fault: None, crash: None }
    }

    pub fn set_deadline(&mut self, deadline: Deadline) {
        self.deadline = deadline;
        *self.watch.lock().unwrap() = Some(deadline);
    }

    /// Outside a test, a model has as long as one test.
    pub fn allow_time_between_tests(&mut self, now: Instant) {
        self.set_deadline(Deadline::after(now, self.case.access.limits.timeout));
    }

    fn work(&mut self) -> Result<&mut Work> {
        self.work.as_mut().ok_or_else(|| format_err!("it spoke of a test outside `run`"))
    }

    /// While a unit runs, all that the case does must belong to a test, or its failures would be lost.
    pub fn require_test(&self) -> Result<()> {
        if self.work.as_ref().is_some_and(|work| work.running.is_none()) {
            bail!("it used the case or reported while no test was started");
        }
        Ok(())
    }

    /// Turns the failure of a call into the case into a value for the model.
    pub fn trapped(&mut self, error: wasmtime::Error) -> Trap {
        self.instance = None;
        let crash = Crash::new(error, Arc::clone(self.case.program.best()), &mut self.log.lock());
        let trap = crash.trap.clone();
        self.crash.get_or_insert(crash);
        if trap.cause != Cause::Panic && self.fault.is_none() {
            self.fault = Some(trap.clone());
            if trap.cause == Cause::Limit {
                let limit = self.deadline.limit;
                self.set_deadline(Deadline { at: Instant::now() + limit.min(CLEAN_UP_TIME), limit });
            }
        }
        trap
    }

    pub async fn start_test(&mut self, position: u32) -> Result<()> {
        let work = self.work()?;
        if work.running.is_some() {
            bail!("it started a test before it finished the last");
        }
        match work.has_started.get(position as usize) {
            None => bail!("it started test {position} of a unit of {}", work.unit.len()),
            Some(true) => bail!("it started a test twice"),
            Some(false) => {}
        }
        if let Some(room) = work.observer.congestion() {
            *self.watch.lock().unwrap() = None;
            room.await;
        }
        let limit = self.case.access.limits.timeout;
        let work = self.work()?;
        if work.observer.is_stopped() {
            return Err(wasmtime::Error::new(Stopped));
        }
        let index = work.unit.start + position as usize;
        work.has_started[position as usize] = true;
        work.running = Some(index);
        work.observer.started(index);
        let limit = work.tests[index].time_limit.map_or(limit, |own| own.min(limit));
        let now = Instant::now();
        self.log.restart(now);
        self.set_deadline(Deadline::after(now, limit));
        Ok(())
    }

    /// Ends the running test, if there is one, as `error`.
    pub fn abort_test(&mut self, cause: Cause, message: &str) {
        self.instance = None;
        self.fault = Some(Trap { cause, message: message.to_owned(), location: None });
        // It fails only where no test is running, and then there is nothing to end.
        let _ = self.finish_test(Level::Error, None);
    }

    pub fn finish_test(&mut self, claimed: Level, reason: Option<String>) -> Result<()> {
        let (fault, crash) = (self.fault.take(), self.crash.take());
        let Some((index, work)) = self.work.as_mut().and_then(|work| Some((work.running.take()?, &*work))) else {
            bail!("it finished a test that it had not started");
        };
        let now = Instant::now();
        let mut log = self.log.restart(now);
        let secrets = &self.case.access.secrets;
        let late = || Trap { cause: Cause::Limit, message: self.deadline.message(), location: None };
        let fault = fault.or_else(|| (now > self.deadline.at).then(late));
        let was_cut_off = fault.as_ref().is_some_and(|fault| fault.cause == Cause::Limit);
        if let Some(fault) = fault {
            log.insist(secrets.clip(fault.message, SHORT_TEXT));
        }

        let (floor, finding) = match log.worst.take() {
            Some((Severity::Error, message)) => (Level::Error, Some(message)),
            Some((_, message)) => (Level::Failed, Some(message)),
            None => (Level::Skipped, None),
        };
        let level = claimed.max(floor);
        let message = (level != Level::Passed).then(|| {
            let given = finding.or(reason.map(|reason| secrets.clip(reason, SHORT_TEXT)));
            given.filter(|message| !message.is_empty()).unwrap_or_else(|| "no reason was given".to_owned())
        });
        let planned = &work.tests[index].planned;
        let mut result = TestResult {
            test: Arc::clone(&planned.test),
            level,
            message,
            elapsed_us: (now - log.started).as_micros() as u64,
            verdict: planned.purpose.as_ref().and_then(|_| verdict(level, log.first_of_case, was_cut_off)),
            ..TestResult::default()
        };
        if let Some(crash) = crash.filter(|_| level.is_bad()) {
            result.backtrace = crash.backtrace().into_iter().map(|name| secrets.mask(name)).collect();
        }
        log.fill(&mut result, secrets);
        work.observer.finished(index, result);
        self.output = Vec::new();
        self.allow_time_between_tests(now);
        Ok(())
    }
}

/// Only a check that the test itself made can accuse the implementation: a panic in the test accuses the test.
fn verdict(level: Level, first_of_case: Option<Severity>, was_cut_off: bool) -> Option<Verdict> {
    Some(match (level, first_of_case) {
        (Level::Skipped, _) => return None,
        (Level::Passed, _) => Verdict::Pass,
        (Level::Failed, Some(Severity::Failed)) => Verdict::Fail,
        (Level::Failed, Some(Severity::Inconclusive)) => Verdict::Inconclusive,
        (Level::Error, _) if was_cut_off => Verdict::AbnormalTermination,
        (Level::Failed | Level::Error, _) => Verdict::TestCaseError,
    })
}
