//! Makes the events of one run from those of its shards.

use super::check::Shards;
use super::mend::Mender;
use super::{RebuildError, Sink};
use crate::tally::{Tally, gravity, signal_of};
use crate::text::listed;
use crate::{Headline, JournalReader};
use jiff::Timestamp;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::io;
use teebox_core::event::{
    CaseFinished, CasePlanned, Event, Name, PassFinished, PlannedTest, Problem, Record, RunFinished,
};
use teebox_core::level::{Level, exit};

const TESTS_ON_A_LINE: usize = 1000;

pub fn merge(shards: Shards, sink: Sink) -> Result<(), RebuildError> {
    let mut merged =
        Merged { sink, tally: Tally::default(), latest: Timestamp::MIN, open: BTreeMap::new(), pass: None };
    let planned = merged.plan(&shards)?;

    let mut menders: Vec<Mender> = shards.given.values().cloned().map(Mender::new).collect();
    let mut next_pass = Some(1);
    while let Some(pass) = next_pass {
        for mender in &mut menders {
            mender.through_pass(pass, &mut |time, event| merged.take(time, event))?;
        }
        merged.end_pass()?;
        next_pass = menders.iter_mut().filter_map(Mender::next_pass).min();
    }

    let mut standing = merged.tally.standing();
    let mut faults = Vec::from_iter(missing(&shards));
    let mut elapsed_us = 0;
    for ((index, path), mender) in shards.given.iter().zip(&menders) {
        let Some(ending) = &mender.ending else { continue };
        let shard = format!("shard {index}/{} ({})", shards.count, path.display());
        elapsed_us = elapsed_us.max(ending.elapsed_us);
        standing.signal = standing.signal.or(signal_of(ending));
        let is_worse_than_its_results = match ending.exit {
            exit::PASSED => false,
            exit::FAILED => !standing.level.is_bad(),
            exit::UNPROVEN => standing.judge().0 == exit::PASSED,
            exit::ERROR => standing.level != Level::Error,
            _ => true,
        };
        if mender.was_unfinished {
            faults.push(format!("{shard} is unfinished"));
        } else if is_worse_than_its_results {
            faults.push(format!("{shard}: {}", ending.message.as_deref().unwrap_or_default()));
        }
    }
    if faults.is_empty() {
        faults.extend(merged.tally.cases.iter().filter_map(|case| {
            let held = planned.get(&case.info.case).copied().unwrap_or(0);
            let is_excused = case.problem.as_ref().is_some_and(|(problem, _)| *problem != Problem::Unselected);
            (held != case.selected && !is_excused)
                .then(|| format!("the shards hold {held} of the {} tests of case {}", case.selected, case.info.case))
        }));
    }
    if !faults.is_empty() {
        standing.level = Level::Error;
    }
    let (exit, message) = standing.judge();
    let message = if faults.is_empty() { message } else { Some(faults.join("; ")) };
    Ok(merged
        .emit(merged.latest, Event::RunFinished(RunFinished { level: standing.level, exit, message, elapsed_us }))?)
}

fn missing(shards: &Shards) -> Option<String> {
    let absent = (1..=shards.count).filter(|index| !shards.given.contains_key(index));
    let count = shards.count as usize - shards.given.len();
    let names = listed(absent.map(|index| format!("{index}/{}", shards.count)), count, 50);
    match count {
        0 => None,
        1 => Some(format!("shard {names} is missing")),
        _ => Some(format!("shards {names} are missing")),
    }
}

struct Merged<'a> {
    sink: Sink<'a>,
    tally: Tally,
    latest: Timestamp,
    /// The cases that some shard has started in this pass, by their place, with the sum of their ends so far.
    open: BTreeMap<usize, Option<CaseFinished>>,
    pass: Option<PassFinished>,
}

impl Merged<'_> {
    fn emit(&mut self, time: Timestamp, event: Event) -> io::Result<()> {
        let record = Record { seq: 0, time, event };
        self.tally.observe(&record);
        (self.sink)(time, record.event)
    }

    /// Publishes the start of the run and its whole plan, and gives the number of tests in each case.
    fn plan(&mut self, shards: &Shards) -> Result<HashMap<Name, u64>, RebuildError> {
        let mut first: Option<Headline> = None;
        let mut models = BTreeMap::new();
        let mut cases: HashMap<Name, Box<CasePlanned>> = HashMap::new();
        let mut tests: HashMap<Name, Vec<PlannedTest>> = HashMap::new();
        for path in shards.given.values() {
            for record in JournalReader::open(path)? {
                let Record { time, event, .. } = record?;
                match event {
                    Event::RunStarted(started) => {
                        let first = first.get_or_insert(Headline { time, started: *started, finished: None });
                        first.time = first.time.min(time);
                    }
                    Event::ModelDescribed(model) => drop(models.insert(model.model.clone(), model)),
                    Event::CasePlanned(planned)
                        if cases.get(&planned.case).is_none_or(|known| known.selected < planned.selected) =>
                    {
                        cases.insert(planned.case.clone(), planned);
                    }
                    Event::TestsPlanned { case, tests: more } => tests.entry(case).or_default().extend(more),
                    Event::PassFinished(_) => break,
                    _ => {}
                }
            }
        }

        let mut counts = HashMap::new();
        let Some(Headline { time, mut started, .. }) = first else { return Ok(counts) };
        started.shard = None;
        let order: Vec<Name> = started.cases.iter().map(|info| info.case.clone()).collect();
        self.emit(time, Event::RunStarted(Box::new(started)))?;
        for model in models.into_values() {
            self.emit(time, Event::ModelDescribed(model))?;
        }
        for case in order {
            if let Some(planned) = cases.remove(&case) {
                self.emit(time, Event::CasePlanned(planned))?;
            }
            let mut tests = tests.remove(&case).unwrap_or_default();
            tests.sort_by_key(|test| test.position);
            // A test that two shards claim must not stand in for one that none has.
            tests.dedup_by(|one, other| one.position.is_some() && one.position == other.position);
            counts.insert(case.clone(), tests.len() as u64);
            let mut tests = tests.into_iter().map(|test| PlannedTest { position: None, ..test }).peekable();
            while tests.peek().is_some() {
                let tests = tests.by_ref().take(TESTS_ON_A_LINE).collect();
                self.emit(time, Event::TestsPlanned { case: case.clone(), tests })?;
            }
        }
        Ok(counts)
    }

    fn take(&mut self, time: Timestamp, event: Event) -> io::Result<()> {
        self.latest = self.latest.max(time);
        match event {
            Event::CaseStarted { ref case, .. } => {
                let place = self.tally.place(case);
                if let Entry::Vacant(unstarted) = self.open.entry(place) {
                    unstarted.insert(None);
                    self.emit(time, event)?;
                }
            }
            Event::CaseFinished(part) => {
                let sum = self.open.entry(self.tally.place(&part.case)).or_default();
                *sum = Some(match sum.take() {
                    Some(sum) => combine(sum, part),
                    None => part,
                });
            }
            Event::PassFinished(part) => {
                let sum = self.pass.get_or_insert_default();
                sum.pass = part.pass;
                sum.elapsed_us = sum.elapsed_us.max(part.elapsed_us);
                sum.host_memory = sum.host_memory.max(part.host_memory);
                sum.open_files = sum.open_files.max(part.open_files);
            }
            Event::TestStarted { .. }
            | Event::AttemptFinished(_)
            | Event::TestFinished(_)
            | Event::ProcessFinished { .. } => self.emit(time, event)?,
            Event::RunStarted(_)
            | Event::ModelDescribed(_)
            | Event::CasePlanned(_)
            | Event::TestsPlanned { .. }
            | Event::RunFinished(_) => {}
        }
        Ok(())
    }

    fn end_pass(&mut self) -> io::Result<()> {
        let cases = std::mem::take(&mut self.open).into_values().flatten().map(Event::CaseFinished);
        cases.chain(self.pass.take().map(Event::PassFinished)).try_for_each(|event| self.emit(self.latest, event))
    }
}

/// A case is unselected only if it is so in every shard; any other problem of one shard is the case's.
fn combine(one: CaseFinished, other: CaseFinished) -> CaseFinished {
    let weight = |part: &CaseFinished| part.problem.map_or(1, |problem| gravity(problem) * 2);
    let (level, elapsed_us) = (one.level.max(other.level), one.elapsed_us.max(other.elapsed_us));
    CaseFinished { level, elapsed_us, ..if weight(&other) > weight(&one) { other } else { one } }
}
