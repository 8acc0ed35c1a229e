//! Replays one journal as a whole run: what it lacks is added, and no level stays better than the results under it.

use super::{RebuildError, Sink};
use crate::JournalReader;
use crate::tally::{Tally, UNFINISHED};
use jiff::Timestamp;
use std::collections::HashMap;
use std::io;
use std::iter::Peekable;
use std::path::PathBuf;
use teebox_core::event::{CaseFinished, Event, Name, Problem, Record, RunFinished};
use teebox_core::level::Level;
use teebox_core::result::{TestResult, Verdict};

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Waiting,
    Running,
    Done,
}

#[derive(Default)]
struct Progress {
    tests: Vec<(Name, Stage)>,
    places: HashMap<Name, usize>,
    /// The attempts so far of the tests that are being retried.
    attempts: HashMap<Name, u32>,
    is_conformance: bool,
    pass: u32,
    level: Level,
    started_us: i64,
}

impl Progress {
    fn set(&mut self, test: &Name, stage: Stage) {
        if let Some(&place) = self.places.get(test) {
            self.tests[place].1 = stage;
        }
    }
}

pub struct Mender {
    path: PathBuf,
    /// Open only from the first event to the last, so that a merge of many shards holds few files.
    reader: Option<Peekable<JournalReader>>,
    tally: Tally,
    cases: Vec<Progress>,
    time: Timestamp,
    /// Known once the journal is read to its end.
    pub ending: Option<RunFinished>,
    pub was_unfinished: bool,
}

impl Mender {
    pub fn new(path: PathBuf) -> Self {
        let (tally, time) = (Tally::default(), Timestamp::UNIX_EPOCH);
        Mender { path, reader: None, tally, cases: Vec::new(), time, ending: None, was_unfinished: false }
    }

    pub fn until_end(&mut self, sink: Sink) -> Result<(), RebuildError> {
        self.through_pass(u32::MAX, sink)
    }

    /// Replays the events up to the first of a later pass.
    pub fn through_pass(&mut self, last: u32, sink: Sink) -> Result<(), RebuildError> {
        if self.ending.is_some() {
            return Ok(());
        }
        let mut reader = match self.reader.take() {
            Some(reader) => reader,
            None => JournalReader::open(&self.path)?.peekable(),
        };
        let mut recorded = None;
        loop {
            if matches!(reader.peek(), Some(Ok(Record { event: Event::CaseStarted { pass, .. }, .. })) if *pass > last)
            {
                self.reader = Some(reader);
                return Ok(());
            }
            let Some(record) = reader.next().transpose()? else { return Ok(self.close(recorded, sink)?) };
            self.time = record.time;
            match record.event {
                Event::RunFinished(finished) => recorded = Some(finished),
                Event::CaseFinished(finished) => self.finish_case(finished, false, sink)?,
                event => self.pass_on(event, sink)?,
            }
        }
    }

    /// The pass that the next event starts.
    pub fn next_pass(&mut self) -> Option<u32> {
        match self.reader.as_mut()?.peek()? {
            Ok(Record { event: Event::CaseStarted { pass, .. }, .. }) => Some(*pass),
            _ => None,
        }
    }

    fn pass_on(&mut self, event: Event, sink: Sink) -> io::Result<()> {
        let record = Record { seq: 0, time: self.time, event };
        let place = self.tally.observe(&record);
        self.cases.resize_with(self.tally.cases.len(), Progress::default);
        if let Some(case) = place.map(|place| &mut self.cases[place]) {
            match &record.event {
                Event::CasePlanned(planned) => case.is_conformance = planned.conformance.is_some(),
                Event::TestsPlanned { tests, .. } => {
                    for planned in tests {
                        case.places.entry(planned.test.clone()).or_insert_with(|| {
                            case.tests.push((planned.test.clone(), Stage::Waiting));
                            case.tests.len() - 1
                        });
                    }
                }
                Event::CaseStarted { pass, .. } => {
                    (case.pass, case.level, case.started_us) = (*pass, Level::Skipped, self.tally.now_us);
                    case.tests.iter_mut().for_each(|(_, stage)| *stage = Stage::Waiting);
                }
                Event::TestStarted { test, .. } => case.set(test, Stage::Running),
                Event::AttemptFinished(result) => {
                    case.set(&result.test, Stage::Running);
                    case.attempts.insert(result.test.clone(), result.attempt);
                }
                Event::TestFinished(result) => {
                    case.set(&result.test, Stage::Done);
                    case.attempts.remove(&result.test);
                    case.level = case.level.max(result.level);
                }
                _ => {}
            }
        }
        sink(record.time, record.event)
    }

    /// Gives a result to each planned test that has none, then ends the case.
    fn finish_case(&mut self, mut finished: CaseFinished, was_cut: bool, sink: Sink) -> io::Result<()> {
        let place = self.tally.place(&finished.case);
        self.cases.resize_with(self.tally.cases.len(), Progress::default);
        for index in 0..self.cases[place].tests.len() {
            let case = &self.cases[place];
            let (test, stage) = &case.tests[index];
            let (level, message) = match (stage, was_cut) {
                (Stage::Done, _) => continue,
                // Shards that repeat for a duration make different numbers of passes, and so does their merge.
                (Stage::Waiting, false) if finished.pass > 1 => continue,
                (Stage::Running, true) => (Level::Error, format!("it was still running: {UNFINISHED}")),
                (Stage::Waiting, true) => (Level::Skipped, format!("never started: {UNFINISHED}")),
                (_, false) => (Level::Error, "the journal holds no result for this test".to_owned()),
            };
            let result = TestResult {
                case: finished.case.clone(),
                test: test.clone(),
                level,
                message: Some(message),
                pass: finished.pass,
                attempt: case.attempts.get(test).map_or(1, |earlier| earlier.saturating_add(1)),
                verdict: (case.is_conformance && level.is_bad()).then_some(Verdict::AbnormalTermination),
                ..TestResult::default()
            };
            self.pass_on(Event::TestFinished(result), sink)?;
        }
        let under = self.cases[place].level.max(finished.problem.map_or(Level::Skipped, Problem::level));
        finished.level = finished.level.max(under);
        self.pass_on(Event::CaseFinished(finished), sink)
    }

    fn close(&mut self, recorded: Option<RunFinished>, sink: Sink) -> io::Result<()> {
        self.was_unfinished = recorded.is_none();
        for place in 0..self.tally.cases.len() {
            let tally = &self.tally.cases[place];
            let (case, is_open) = (tally.info.case.clone(), tally.is_open);
            if tally.has_finished && !is_open {
                continue;
            }
            let (problem, message) = match (self.was_unfinished, is_open) {
                (true, true) => (Problem::Broken, format!("it was still running: {UNFINISHED}")),
                (true, false) => (Problem::Skipped, format!("never started: {UNFINISHED}")),
                (false, _) => (Problem::Broken, "the journal holds no end of this case".to_owned()),
            };
            if !is_open {
                self.pass_on(Event::CaseStarted { case: case.clone(), pass: self.tally.passes.max(1) }, sink)?;
            }
            let Progress { pass, started_us, .. } = self.cases[place];
            let finished = CaseFinished {
                case,
                level: problem.level(),
                pass,
                elapsed_us: (self.tally.now_us - started_us).max(0).unsigned_abs(),
                problem: Some(problem),
                message: Some(message),
            };
            self.finish_case(finished, self.was_unfinished, sink)?;
        }
        let ending = self.tally.ending_given(recorded.as_ref());
        self.ending = Some(ending.clone());
        (self.tally, self.cases) = Default::default();
        sink(self.time, Event::RunFinished(ending))
    }
}
