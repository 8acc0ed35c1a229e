//! One pass over one case, from its plan to its level. Whatever happens, each planned test gets one result.

use super::{Run, lanes};
use crate::bus::size_of_result;
use crate::plan::{Obstacle, Passes};
use crate::prepare::Prepared;
use crate::process::Helpers;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use teebox_core::config::KnownFailure;
use teebox_core::event::{CaseFinished, CasePlanned, Event, Name, Problem};
use teebox_core::level::Level;
use teebox_core::result::{TestResult, Verdict};
use teebox_core::units::{format_duration, format_size};
use teebox_sandbox::FoundTest;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

const TESTS_PER_EVENT: usize = 1000;
/// A result stands in the journal, in JUnit and on a page, with markup around it.
const COPIES_IN_REPORTS: u64 = 3;
const MARKUP_PER_COPY: u64 = 150;
const LEVELS: [Level; 4] = [Level::Skipped, Level::Passed, Level::Failed, Level::Error];

pub struct CaseRun {
    pub run: Arc<Run>,
    pub prepared: Arc<Prepared>,
    pub name: Name,
    /// Ends the running tests: on an interrupt, or with `doom`.
    pub cut_off: CancellationToken,
    index: usize,
    pass: u32,
    worst: AtomicU8,
    report_bytes: AtomicU64,
    /// Why the rest of the case is `error`.
    doom: OnceLock<String>,
    /// What broke outside any test.
    damage: OnceLock<String>,
}

/// Waits for `turn`, in a sequential project. Gives whether the case could run.
pub async fn run(run: &Arc<Run>, index: usize, pass: u32, turn: Option<oneshot::Receiver<()>>) -> bool {
    let plan = &run.plan;
    let preparing = run.give_up.run_until_cancelled(plan.prepare(index, plan.passes != Passes::Count(pass)));
    let prepared = preparing.await.unwrap_or_else(|| {
        let obstacle = run.stop.never_started().map(|why| Obstacle::new(Problem::Skipped, why));
        Arc::new(Prepared { obstacle, ..Prepared::default() })
    });
    let case = Arc::new(CaseRun {
        run: Arc::clone(run),
        prepared,
        name: Arc::clone(&plan.cases[index].info.case),
        cut_off: run.stop.cut_off().child_token(),
        index,
        pass,
        worst: AtomicU8::new(0),
        report_bytes: AtomicU64::new(0),
        doom: OnceLock::new(),
        damage: OnceLock::new(),
    });
    if pass == 1 {
        case.announce().await;
    }
    if let Some(turn) = turn {
        let _ = turn.await;
    }
    if pass > 1 && index > 0 && (plan.is_sequential || index >= plan.lookahead()) && run.is_time_up() {
        return false;
    }
    case.execute().await
}

impl CaseRun {
    async fn announce(&self) {
        let (run, prepared) = (&self.run, &self.prepared);
        if let Some(case) = &prepared.case {
            let mut described = run.described_models.lock().unwrap();
            if described.insert(case.model.info.model.clone()) {
                run.bus.publish(Event::ModelDescribed(Box::new(case.model.info.clone())));
            }
        }
        run.standing.lock().unwrap().selected += prepared.selected;
        run.bus.publish(Event::CasePlanned(Box::new(CasePlanned {
            case: Arc::clone(&self.name),
            settings: prepared.settings.clone(),
            selected: prepared.selected,
            conformance: prepared.proformas.as_ref().map(|proformas| proformas.title.clone()),
        })));
        let mut planned = prepared.tests.in_order().peekable();
        while planned.peek().is_some() {
            let tests = planned.by_ref().take(TESTS_PER_EVENT).map(|test| test.planned.clone()).collect();
            run.bus.publish(Event::TestsPlanned { case: Arc::clone(&self.name), tests });
            run.bus.room().await;
        }
    }

    async fn execute(self: &Arc<Self>) -> bool {
        let (run, tests) = (&self.run, &self.prepared.tests);
        let mut helpers = Helpers::default();
        let mut obstacle = self.prepared.obstacle.clone();
        let has_work = obstacle.is_none() && !tests.runnable.is_empty();
        let mut core = None;
        if has_work && run.stop.cause().is_none() {
            let ready = async {
                self.start_helpers(&mut helpers).await?;
                Ok(Arc::clone(&run.cores).acquire_owned().await.ok())
            };
            match self.cut_off.run_until_cancelled(ready).await {
                Some(Ok(acquired)) => core = acquired,
                Some(Err(why)) => obstacle = Some(Obstacle::unprepared(run.plan.secrets.mask(why))),
                None => {}
            }
        }

        let started = Instant::now();
        run.bus.publish(Event::CaseStarted { case: Arc::clone(&self.name), pass: self.pass });
        for test in &tests.skipped {
            self.pass_over(test, Level::Skipped, test.ignored.as_deref().unwrap_or_default()).await;
        }
        if let Some(obstacle) = &obstacle {
            // The case's own message has the rest, which may be long.
            let why = obstacle.message.lines().next().unwrap_or_default();
            for test in tests.runnable.iter() {
                self.pass_over(test, Level::Skipped, why).await;
            }
        } else {
            tokio::select! {
                biased;
                () = self.watch_over(&helpers) => {}
                () = lanes::run_stages(self, core) => {}
            }
            let project = run.helpers.get().and_then(|(helpers, _)| helpers.dead()).filter(|_| has_work);
            let death = helpers.dead().or(project).map(died);
            obstacle = self.doom.get().or(death.as_ref()).or(self.damage.get()).map(Obstacle::broken);
        }
        let elapsed = started.elapsed();
        helpers.stop(Some(&self.name)).await.into_iter().for_each(|event| run.bus.publish(event));
        let could_run = has_work && obstacle.as_ref().is_none_or(|obstacle| obstacle.problem == Problem::Broken);
        self.conclude(obstacle, elapsed);
        could_run
    }

    async fn start_helpers(&self, own: &mut Helpers) -> Result<(), String> {
        let plan = &self.run.plan;
        let start_projects = || async {
            let mut helpers = Helpers::default();
            let started = helpers.start(&plan.processes, &plan.secrets).await;
            (helpers, started)
        };
        self.run.helpers.get_or_init(start_projects).await.1.clone()?;
        let processes = plan.cases[self.index].recipe.as_ref().map_or(&[][..], |recipe| &recipe.processes);
        own.reserve(&plan.host, processes).await;
        own.start(processes, &plan.secrets).await
    }

    /// Dooms the case when a process dies or its time is up. Never returns.
    async fn watch_over(&self, own: &Helpers) {
        let of_project = self.run.helpers.get().map_or(own, |(helpers, _)| helpers);
        let budget = self.run.plan.options.budget;
        let why = tokio::select! {
            death = own.death() => died(death),
            death = of_project.death() => died(death),
            () = tokio::time::sleep(budget.map_or(Duration::ZERO, |budget| budget.time)), if budget.is_some() => {
                format!("the case exceeded its time limit of {}", format_duration(budget.unwrap_or_default().time))
            }
        };
        self.doom(why);
        std::future::pending().await
    }

    fn doom(&self, why: String) {
        self.doom.get_or_init(|| why);
        self.cut_off.cancel();
    }

    pub fn note_damage(&self, why: String) {
        self.damage.get_or_init(|| why);
    }

    pub fn is_halted(&self) -> bool {
        self.doom.get().is_some() || self.run.stop.cause().is_some()
    }

    /// The level and reason of a test that does not start because the case is halted.
    pub fn fate_of_unstarted(&self) -> (Level, String) {
        match self.doom.get() {
            Some(why) => (Level::Error, why.clone()),
            None => (Level::Skipped, self.run.stop.never_started().unwrap_or_default()),
        }
    }

    pub fn why_cut_off(&self) -> String {
        let by_signal = || format!("cut off by {}", self.run.stop.cause().unwrap_or("the host"));
        self.doom.get().cloned().unwrap_or_else(by_signal)
    }

    pub fn known_failure(&self, test: &str) -> Option<&KnownFailure> {
        let known = &self.run.plan.cases[self.index].recipe.as_ref()?.config.known_failures;
        known.iter().find(|known| known.test.matches(test))
    }

    /// Gives its result to a test that does not run.
    pub async fn pass_over(&self, test: &FoundTest, level: Level, why: &str) {
        self.run.bus.room().await;
        self.publish_final(self.completed(test, unstarted(test, level, why), 1));
    }

    /// Adds what the sandbox does not know.
    pub fn completed(&self, test: &FoundTest, result: TestResult, attempt: u32) -> TestResult {
        let covers = test.planned.purpose.as_ref().map(|purpose| purpose.covers.clone()).unwrap_or_default();
        TestResult { case: Arc::clone(&self.name), pass: self.pass, attempt, covers, ..result }
    }

    pub fn publish_attempt(&self, result: TestResult) {
        self.charge(&result);
        self.run.bus.publish(Event::AttemptFinished(result));
    }

    pub fn publish_final(&self, result: TestResult) {
        self.raise(result.level);
        self.charge(&result);
        self.run.bus.publish(Event::TestFinished(result));
    }

    fn raise(&self, level: Level) {
        if level as u8 > self.worst.load(Relaxed) {
            self.worst.fetch_max(level as u8, Relaxed);
        }
        if level.is_bad() && self.run.plan.fail_fast {
            self.run.stop.fail_fast();
        }
    }

    fn charge(&self, result: &TestResult) {
        let Some(budget) = self.run.plan.options.budget else { return };
        let bytes = COPIES_IN_REPORTS * (size_of_result(result) as u64 + MARKUP_PER_COPY);
        if self.report_bytes.fetch_add(bytes, Relaxed) + bytes > budget.report_bytes {
            self.doom(format!("the case exceeded its limit of {} of reports", format_size(budget.report_bytes)));
        }
    }

    fn conclude(&self, obstacle: Option<Obstacle>, elapsed: Duration) {
        let problem = obstacle.as_ref().map(|obstacle| obstacle.problem);
        self.raise(problem.map_or(Level::Skipped, Problem::level));
        let level = LEVELS[usize::from(self.worst.load(Relaxed))];
        let mut standing = self.run.standing.lock().unwrap();
        standing.level = standing.level.max(level);
        if problem == Some(Problem::Unprepared) && !standing.unprepared.iter().any(|name| **name == *self.name) {
            standing.unprepared.push(self.name.to_string());
        }
        self.run.bus.publish(Event::CaseFinished(CaseFinished {
            case: Arc::clone(&self.name),
            level,
            pass: self.pass,
            elapsed_us: elapsed.as_micros() as u64,
            problem,
            message: obstacle.map(|obstacle| obstacle.message),
        }));
    }
}

fn died(death: String) -> String {
    format!("while the case was running, {death}")
}

pub fn unstarted(test: &FoundTest, level: Level, why: &str) -> TestResult {
    let is_abnormal = level == Level::Error && test.planned.purpose.is_some();
    TestResult {
        test: Arc::clone(&test.planned.test),
        level,
        message: Some(why.to_owned()),
        verdict: is_abnormal.then_some(Verdict::AbnormalTermination),
        ..TestResult::default()
    }
}
