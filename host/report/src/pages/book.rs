//! What is remembered of one case until the run ends: a few words for each test, and tickets for the rest.

use super::junit::Suite;
use super::kept::{self, Kept, Process, Saver};
use super::spool::{Spool, Ticket};
use crate::tally::Counts;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::io;
use std::path::Path;
use teebox_core::conformance::Purpose;
use teebox_core::event::{Name, PlannedTest, Setting};
use teebox_core::level::Level;
use teebox_core::result::{Location, TestResult};

/// In a repeated run, the pages keep the first pass of a test, its first of each level, and failing or flaky passes
/// until it has this many results.
const RESULTS_KEPT: usize = 20;
const PROCESSES_KEPT: usize = 20;

#[derive(Default, Serialize, Deserialize)]
pub struct About(pub String, pub Option<Location>, pub Option<Box<Purpose>>);

#[derive(Default)]
pub struct Slot {
    pub name: Name,
    pub counts: Counts,
    /// Over all passes.
    pub elapsed_us: u64,
    /// The greatest of any pass.
    pub memory_delta: u64,
    pub about: Option<Box<Ticket<About>>>,
    /// Each kept pass: its earlier attempts, then its result.
    pub kept: Vec<Ticket<Kept>>,
    pub last_pass: u32,
    /// An earlier slot has the same name.
    pub is_namesake: bool,
}

impl Slot {
    pub fn about(&self, spool: &Spool) -> io::Result<About> {
        self.about.as_ref().map_or(Ok(About::default()), |ticket| spool.get(ticket))
    }
}

#[derive(Default)]
pub struct Book {
    /// What the names of the case's files start with.
    pub stem: String,
    pub settings: Vec<Setting>,
    /// The title of the conformance suite.
    pub conformance: Option<String>,
    /// In the order of the plan.
    pub slots: Vec<Slot>,
    pub processes: Vec<Ticket<Process>>,
    /// Only a repeated run fills it as results come, as it cannot keep them all.
    pub suite: Option<Suite>,
    places: HashMap<Name, u32>,
    attempts: HashMap<usize, Vec<Ticket<Kept>>>,
    /// When each running conformance test started.
    starts: HashMap<Name, i64>,
}

/// A result with all that the book needs to file it.
pub struct Arrival<'a> {
    pub result: &'a TestResult,
    pub was_retried: bool,
    pub now_us: i64,
}

impl Book {
    pub fn new(stem: String) -> Self {
        Book { stem, ..Book::default() }
    }

    pub fn plan(&mut self, tests: &[PlannedTest], spool: &mut Spool) -> io::Result<()> {
        self.places.reserve(tests.len());
        for PlannedTest { test, description, location, purpose, .. } in tests {
            let place = self.place(test);
            if !description.is_empty() || location.is_some() || purpose.is_some() {
                let about = About(description.clone(), location.clone(), purpose.clone());
                self.slots[place].about = Some(Box::new(spool.put(&about)?));
            }
        }
        Ok(())
    }

    fn place(&mut self, test: &Name) -> usize {
        *self.places.entry(test.clone()).or_insert_with(|| {
            self.slots.push(Slot { name: test.clone(), ..Slot::default() });
            self.slots.len() as u32 - 1
        }) as usize
    }

    pub fn start(&mut self, test: &Name, now_us: i64) {
        if self.conformance.is_some() {
            self.starts.insert(test.clone(), now_us);
        }
    }

    pub fn file(&mut self, arrival: Arrival, dir: &Path, spool: &mut Spool) -> io::Result<()> {
        let Arrival { result, was_retried, now_us } = arrival;
        let mut place = self.place(&result.test);
        // A second result must not hide the first.
        if self.slots[place].counts.total() > 0 && (self.suite.is_none() || result.pass <= self.slots[place].last_pass)
        {
            place = self.slots.len();
            self.slots.push(Slot { name: result.test.clone(), is_namesake: true, ..Slot::default() });
            self.places.insert(result.test.clone(), place as u32);
        }
        let slot = &mut self.slots[place];
        let mut attempts =
            if self.attempts.is_empty() { None } else { self.attempts.remove(&place) }.unwrap_or_default();
        let is_notable = was_retried || result.level.is_bad() || result.flaky;
        let is_kept = slot.counts.of(result.level) == 0 && !was_retried || is_notable && slot.kept.len() < RESULTS_KEPT;
        let is_bare = kept::is_bare(result) && self.conformance.is_none() && !is_notable && attempts.is_empty();

        if !was_retried {
            if let Some(suite) = &mut self.suite {
                suite.add_test(place, slot, result, &spool.get_all(&attempts)?)?;
            }
            slot.counts.add(result.level, result.flaky);
            slot.elapsed_us = slot.elapsed_us.saturating_add(result.elapsed_us);
            slot.memory_delta = slot.memory_delta.max(result.memory_delta);
            slot.last_pass = result.pass;
        }
        if is_bare || !(is_kept || was_retried) {
            return Ok(());
        }

        let prefix = format!("{}-{}-{}", place + 1, result.pass, attempts.len() + 1);
        let files = if is_kept { Saver { dir, stem: &self.stem, prefix }.result(result)? } else { Vec::new() };
        // Events are stamped when they are published, which may be later than they happened.
        let by_duration = now_us.saturating_sub_unsigned(result.elapsed_us);
        let started_us = self.starts.remove(&result.test).map_or(by_duration, |started| started.min(by_duration));
        attempts.push(spool.put(&Kept {
            result: kept::slim(result),
            was_retried,
            started_us,
            ended_us: now_us,
            files,
        })?);
        if was_retried {
            self.attempts.insert(place, attempts);
        } else {
            slot.kept.reserve_exact(attempts.len());
            slot.kept.append(&mut attempts);
        }
        Ok(())
    }

    /// Keeps the first processes and the latest.
    pub fn file_process(&mut self, process: (&[String], &str, &str), dir: &Path, spool: &mut Spool) -> io::Result<()> {
        let (command, ending, output) = process;
        self.processes.truncate(PROCESSES_KEPT - 1);
        let saver = Saver { dir, stem: &self.stem, prefix: format!("process-{}", self.processes.len() + 1) };
        self.processes.push(spool.put(&saver.process(command, ending, output)?)?);
        Ok(())
    }

    /// An `error` for each planned test that has no result.
    pub fn missing_results(&self, case: &Name) -> Vec<TestResult> {
        let missing = self.slots.iter().filter(|slot| slot.counts.total() == 0).map(|slot| TestResult {
            case: case.clone(),
            test: slot.name.clone(),
            level: Level::Error,
            message: Some("the run ended without a result for this test".to_owned()),
            pass: 1,
            attempt: 1,
            ..TestResult::default()
        });
        missing.collect()
    }
}
