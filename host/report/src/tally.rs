//! What the events so far add up to. Every report takes its counts and its ending from here.

use crate::text::{gist, listed};
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use teebox_core::event::{CaseInfo, Event, Name, Problem, Record, RunFinished, RunStarted};
use teebox_core::level::{Level, Standing, exit};

pub const UNFINISHED: &str = "the run did not finish";
const SKIP_REASONS_KEPT: usize = 10_000;

/// How many results have each level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Counts {
    pub passed: u64,
    pub failed: u64,
    pub error: u64,
    pub skipped: u64,
    /// Of those that passed, how many needed a retry.
    pub retried: u64,
}

impl Counts {
    pub fn add(&mut self, level: Level, retried: bool) {
        *match level {
            Level::Passed => &mut self.passed,
            Level::Failed => &mut self.failed,
            Level::Error => &mut self.error,
            Level::Skipped => &mut self.skipped,
        } += 1;
        self.retried += u64::from(retried);
    }

    pub fn of(&self, level: Level) -> u64 {
        match level {
            Level::Passed => self.passed,
            Level::Failed => self.failed,
            Level::Error => self.error,
            Level::Skipped => self.skipped,
        }
    }

    pub fn total(&self) -> u64 {
        self.passed + self.skipped + self.bad()
    }

    pub fn bad(&self) -> u64 {
        self.failed + self.error
    }

    /// The levels that occur, the worst first.
    pub fn each(&self) -> impl Iterator<Item = (Level, u64)> + use<> {
        let levels = [Level::Error, Level::Failed, Level::Passed, Level::Skipped];
        levels.map(|level| (level, self.of(level))).into_iter().filter(|(_, count)| *count > 0)
    }

    /// For a bar: each level with its left edge and width in percent. A single failure stays visible.
    pub(crate) fn shares(&self) -> impl Iterator<Item = (Level, u64, u64)> {
        let mut left = 0;
        self.each().map(move |(level, count)| {
            let start = left;
            left = (left + (count * 100 / self.total()).max(1)).min(99);
            (level, start, 100 - start)
        })
    }

    /// The worst level.
    pub fn level(&self) -> Level {
        self.each().next().map_or(Level::Skipped, |(level, _)| level)
    }

    /// For the results of one test: it needed a retry, or it passed in some passes and not in others.
    pub fn is_flaky(&self) -> bool {
        self.retried > 0 || (self.passed > 0 && self.bad() > 0)
    }

    /// For the results of one test: in what way it is flaky.
    pub(crate) fn flakiness(&self) -> String {
        match (self.total(), self.retried) {
            (1, _) => "passed on a retry".to_owned(),
            (passes, 0) => format!("passed in {} of {passes} passes", self.passed),
            (passes, retried) => format!("passed in {} of {passes} passes, in {retried} on a retry", self.passed),
        }
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.total() == 0 {
            return f.write_str("no tests");
        }
        for (index, (level, count)) in self.each().enumerate() {
            let plural = if level == Level::Error && count > 1 { "s" } else { "" };
            write!(f, "{}{count} {level}{plural}", if index == 0 { "" } else { ", " })?;
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct CaseTally {
    pub info: CaseInfo,
    pub counts: Counts,
    pub level: Level,
    pub elapsed_us: u64,
    /// The gravest problem of any pass, with its message.
    pub problem: Option<(Problem, String)>,
    pub selected: u64,
    pub is_open: bool,
    pub has_finished: bool,
}

impl CaseTally {
    pub fn is_unselected(&self) -> bool {
        matches!(self.problem, Some((Problem::Unselected, _))) && self.counts.total() == 0 && !self.level.is_bad()
    }

    /// The problem, if it keeps the run's exit code from being 0.
    pub fn fault(&self) -> Option<&(Problem, String)> {
        self.problem.as_ref().filter(|(problem, _)| gravity(*problem) >= gravity(Problem::Unprepared))
    }
}

pub fn gravity(problem: Problem) -> u8 {
    match problem {
        Problem::Unselected => 0,
        Problem::Skipped => 1,
        Problem::Unprepared => 2,
        Problem::Contradicted => 3,
        Problem::Broken => 4,
    }
}

/// What a problem does to a case, to follow its name.
pub fn describe(problem: Problem) -> &'static str {
    match problem {
        Problem::Unselected => "has no test selected",
        Problem::Skipped => "was skipped",
        Problem::Unprepared => "could not be prepared",
        Problem::Contradicted => "has a PICS that contradicts its proforma",
        Problem::Broken => "is broken",
    }
}

#[derive(Default)]
pub struct Tally {
    pub run: RunStarted,
    /// In microseconds since 1970, as are all times in reports: the journal keeps no finer ones.
    pub started_us: i64,
    pub now_us: i64,
    /// In the order of the plan.
    pub cases: Vec<CaseTally>,
    pub counts: Counts,
    pub passes: u32,
    skips: BTreeMap<String, u64>,
    recorded: Option<RunFinished>,
    places: HashMap<Name, usize>,
    last_place: usize,
}

impl Tally {
    /// Takes the next event, and gives the place in `cases` of the case that it is about.
    pub fn observe(&mut self, record: &Record) -> Option<usize> {
        self.now_us = record.time.as_microsecond();
        let place = case_of(&record.event).map(|case| self.place(case));
        match (&record.event, place.map(|place| &mut self.cases[place])) {
            (Event::RunStarted(run), _) => {
                self.started_us = self.now_us;
                self.run = RunStarted::clone(run);
                for info in &run.cases {
                    let place = self.place(&info.case);
                    self.cases[place].info = info.clone();
                }
            }
            (Event::CasePlanned(planned), Some(case)) => case.selected = planned.selected,
            (Event::CaseStarted { pass, .. }, Some(case)) => {
                case.is_open = true;
                self.passes = self.passes.max(*pass);
            }
            (Event::TestFinished(result), Some(case)) => {
                case.counts.add(result.level, result.flaky);
                case.level = case.level.max(result.level);
                self.counts.add(result.level, result.flaky);
                if result.level == Level::Skipped {
                    let reason = gist(result.message.as_deref());
                    if self.skips.len() < SKIP_REASONS_KEPT || self.skips.contains_key(&reason) {
                        *self.skips.entry(reason).or_default() += 1;
                    }
                }
            }
            (Event::CaseFinished(finished), Some(case)) => {
                (case.is_open, case.has_finished) = (false, true);
                case.level = case.level.max(finished.level);
                case.elapsed_us = case.elapsed_us.saturating_add(finished.elapsed_us);
                if let Some(problem) = finished.problem
                    && case.problem.as_ref().is_none_or(|(known, _)| gravity(*known) < gravity(problem))
                {
                    case.level = case.level.max(problem.level());
                    case.problem = Some((problem, finished.message.clone().unwrap_or_default()));
                }
            }
            (Event::RunFinished(finished), _) => self.recorded = Some(finished.clone()),
            _ => {}
        }
        place
    }

    pub fn place(&mut self, case: &Name) -> usize {
        if self.cases.get(self.last_place).is_none_or(|last| last.info.case != *case) {
            self.last_place = *self.places.entry(case.clone()).or_insert_with(|| {
                let info = CaseInfo { case: case.clone(), ..CaseInfo::default() };
                self.cases.push(CaseTally { info, ..CaseTally::default() });
                self.cases.len() - 1
            });
        }
        self.last_place
    }

    /// How many tests were skipped for each of the `most` commonest reasons, then for all others.
    pub fn skip_reasons(&self, most: usize) -> Vec<(u64, &str)> {
        let mut reasons: Vec<_> = self.skips.iter().map(|(reason, count)| (*count, reason.as_str())).collect();
        reasons.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
        reasons.truncate(most);
        let others = self.counts.skipped - reasons.iter().map(|(count, _)| count).sum::<u64>();
        reasons.extend((others > 0).then_some((others, "other reasons")));
        reasons
    }

    /// The names of the cases that had no test selected, if there are any.
    pub fn unselected(&self) -> Option<String> {
        let names = self.cases.iter().filter(|case| case.is_unselected()).map(|case| &case.info.case);
        let count = names.clone().count();
        (count > 0).then(|| listed(names, count, 5))
    }

    pub fn standing(&self) -> Standing {
        let unprepared = self.cases.iter().filter(|case| matches!(case.problem, Some((Problem::Unprepared, _))));
        let mut unprepared: Vec<_> = unprepared.map(|case| case.info.case.to_string()).collect();
        unprepared.sort();
        Standing {
            level: self.cases.iter().map(|case| case.level).max().unwrap_or_default(),
            signal: None,
            broken_report: None,
            unprepared,
            selected: self.cases.iter().map(|case| case.selected.max(case.counts.total())).fold(0, u64::saturating_add),
            is_shard: self.run.shard.is_some_and(|shard| shard.count > 1),
        }
    }

    pub fn ending(&self) -> RunFinished {
        self.ending_given(self.recorded.as_ref())
    }

    /// How the run ended: as recorded, unless the results are worse than that.
    pub fn ending_given(&self, recorded: Option<&RunFinished>) -> RunFinished {
        let Some(recorded) = recorded else {
            let elapsed_us = self.now_us.saturating_sub(self.started_us).max(0).unsigned_abs();
            return RunFinished {
                level: Level::Error,
                exit: exit::ERROR,
                message: Some(UNFINISHED.into()),
                elapsed_us,
            };
        };
        let mut standing = self.standing();
        if recorded.exit != exit::PASSED && recorded.level >= standing.level && recorded.message.is_some() {
            return recorded.clone();
        }
        if recorded.level.is_bad() {
            standing.level = standing.level.max(recorded.level);
        }
        standing.signal = signal_of(recorded);
        let (exit, message) = match standing.judge() {
            (exit::PASSED, _) if recorded.exit != exit::PASSED => (recorded.exit, Some("no reason is recorded".into())),
            judged => judged,
        };
        RunFinished { level: standing.level, exit, message, elapsed_us: recorded.elapsed_us }
    }

    /// Whether a run is red for a reason that none of its tests and cases shows.
    pub fn is_unexplained(&self, ending: &RunFinished) -> bool {
        let standing = self.standing();
        match ending.exit {
            exit::PASSED => false,
            exit::FAILED => !standing.level.is_bad(),
            exit::UNPROVEN => standing.unprepared.is_empty(),
            _ => (ending.exit, &ending.message) != (exit::ERROR, &standing.judge().1),
        }
    }
}

pub fn signal_of(ending: &RunFinished) -> Option<u8> {
    matches!(ending.exit, exit::INTERRUPTED | exit::TERMINATED).then_some(ending.exit)
}

/// One word for how a run ended, and the level whose colour it takes. Only exit code 0 takes that of `passed`.
pub fn verdict_word(ending: &RunFinished) -> (&'static str, Level) {
    match ending.exit {
        exit::PASSED if ending.level == Level::Skipped => ("skipped", Level::Skipped),
        exit::PASSED => ("passed", Level::Passed),
        exit::FAILED => ("failed", Level::Failed),
        exit::UNPROVEN => ("unproven", Level::Error),
        exit::INTERRUPTED | exit::TERMINATED => ("stopped", Level::Error),
        _ => ("error", Level::Error),
    }
}

fn case_of(event: &Event) -> Option<&Name> {
    match event {
        Event::CasePlanned(planned) => Some(&planned.case),
        Event::TestsPlanned { case, .. } | Event::CaseStarted { case, .. } | Event::TestStarted { case, .. } => {
            Some(case)
        }
        Event::AttemptFinished(result) | Event::TestFinished(result) => Some(&result.case),
        Event::CaseFinished(finished) => Some(&finished.case),
        Event::ProcessFinished { case, .. } => case.as_ref(),
        Event::RunStarted(_) | Event::ModelDescribed(_) | Event::PassFinished(_) | Event::RunFinished(_) => None,
    }
}
