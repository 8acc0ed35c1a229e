//! Every file of a run's folder but the journal.

mod book;
mod case_page;
mod conformance;
mod conformance_text;
mod junit;
mod kept;
mod run_pages;
mod site;
mod soak;
mod spool;

pub use site::{STYLESHEET, STYLESHEET_FILE, SUMMARY_FILE};

use crate::files;
use crate::tally::{CaseTally, Tally, describe};
use crate::text::Utc;
use book::{Arrival, Book};
use junit::{Drafted, Suite, WHOLE_CASE, WHOLE_RUN};
use site::Site;
use soak::Soak;
use spool::Spool;
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use teebox_core::FileNames;
use teebox_core::event::{CaseInfo, Event, ModelInfo, Problem, Record, Reporter, RunFinished};
use teebox_core::level::Level;
use teebox_core::result::TestResult;

/// What the JUnit files of all cases of a repeated run may hold in memory together.
const JUNIT_MEMORY: usize = 16 << 20;

/// Writes JUnit, the HTML pages, attachments and the conformance log into a folder that exists. `summary.html` is
/// written last.
pub struct Pages {
    dir: PathBuf,
    tally: Tally,
    spool: Spool,
    names: FileNames,
    /// In the order of the tally's cases.
    books: Vec<Book>,
    /// Holds the project's helper processes.
    project: Book,
    /// For each model's name, its page and what it says of itself.
    models: BTreeMap<String, (String, Option<ModelInfo>)>,
    soak: Soak,
}

impl Pages {
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        let dir = dir.into();
        let mut names = FileNames::default();
        let [summary, ..] = ["summary", "env", "conformance"].map(|reserved| names.claim(reserved));
        Pages {
            spool: Spool::new(dir.clone()),
            dir,
            tally: Tally::default(),
            names,
            books: Vec::new(),
            project: Book::new(summary),
            models: BTreeMap::new(),
            soak: Soak::default(),
        }
    }

    fn take(&mut self, record: &Record) -> io::Result<()> {
        let place = self.tally.observe(record);
        match &record.event {
            Event::RunStarted(run) => run.cases.iter().for_each(|info| _ = self.model(&info.model)),
            Event::ModelDescribed(info) => *self.model(&info.model) = Some(ModelInfo::clone(info)),
            Event::PassFinished(pass) => self.soak.add(pass),
            Event::CaseFinished(finished) => self.soak.is_red |= finished.level.is_bad(),
            _ => {}
        }
        self.open_books();

        let (dir, spool, now_us) = (&self.dir, &mut self.spool, self.tally.now_us);
        let book = place.map_or(&mut self.project, |place| &mut self.books[place]);
        match &record.event {
            Event::CasePlanned(planned) => {
                (book.settings, book.conformance) = (planned.settings.clone(), planned.conformance.clone());
            }
            Event::TestsPlanned { tests, .. } => book.plan(tests, spool)?,
            Event::TestStarted { test, .. } => book.start(test, now_us),
            Event::AttemptFinished(result) => book.file(Arrival { result, was_retried: true, now_us }, dir, spool)?,
            Event::TestFinished(result) => book.file(Arrival { result, was_retried: false, now_us }, dir, spool)?,
            Event::ProcessFinished { command, ending, output, .. } => {
                book.file_process((command, ending, output), dir, spool)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn model(&mut self, name: &str) -> &mut Option<ModelInfo> {
        let page = || (format!("{}.html", self.names.claim(&format!("levels_{name}"))), None);
        &mut self.models.entry(name.to_owned()).or_insert_with(page).1
    }

    fn open_books(&mut self) {
        for CaseTally { info, .. } in &self.tally.cases[self.books.len()..] {
            let stem =
                if info.version.is_empty() { info.case.to_string() } else { format!("{}-{}", info.case, info.version) };
            let mut book = Book::new(self.names.claim(&stem));
            if self.tally.run.repeats {
                let suite = book.suite.insert(Suite::new(&self.dir, &book.stem, info, Utc(self.tally.started_us)));
                suite.repeats = true;
                suite.patience = suite.patience.min(JUNIT_MEMORY / self.tally.cases.len());
            }
            self.books.push(book);
        }
    }

    /// Makes an `error` of each planned test that the events left without a result.
    fn close_books(&mut self) -> io::Result<()> {
        let time = Utc(self.tally.now_us).timestamp();
        for place in 0..self.books.len() {
            for result in self.books[place].missing_results(&self.tally.cases[place].info.case) {
                self.take(&Record { seq: 0, time, event: Event::TestFinished(result) })?;
            }
        }
        Ok(())
    }

    /// Gives each case's files, then any for the run as a whole.
    fn draft_junit(&mut self, ending: &RunFinished) -> io::Result<Vec<Vec<Drafted>>> {
        let started = Utc(self.tally.started_us);
        let mut run_error = self.tally.is_unexplained(ending).then(|| ending.message.clone().unwrap_or_default());
        let mut names = Vec::new();
        for (case, book) in self.tally.cases.iter().zip(&mut self.books) {
            if case.is_unselected() {
                names.push(Vec::new());
                continue;
            }
            let mut suite = match book.suite.take() {
                Some(suite) => suite,
                None => suite_of(Suite::new(&self.dir, &book.stem, &case.info, started), book, &self.spool)?,
            };
            if let Some((level, message)) = whole_case(case) {
                suite.add_whole(WHOLE_CASE, level, message)?;
            }
            if let Some(message) = run_error.take() {
                suite.add_whole(WHOLE_RUN, Level::Error, message)?;
            }
            names.push(suite.finish()?);
        }
        if let Some(message) = run_error {
            let info = CaseInfo { case: self.tally.run.project.as_str().into(), ..CaseInfo::default() };
            let mut suite = Suite::new(&self.dir, "teebox", &info, started);
            suite.add_whole(WHOLE_RUN, Level::Error, message)?;
            names.push(suite.finish()?);
        }
        Ok(names)
    }
}

/// Adds the tests of a single pass in the order of the plan, so that the order in which they ended leaves no trace.
fn suite_of(mut suite: Suite, book: &Book, spool: &Spool) -> io::Result<Suite> {
    let mut bare = TestResult::default();
    for (place, slot) in book.slots.iter().enumerate() {
        match spool.get_all(&slot.kept)?.split_last() {
            Some((last, attempts)) => suite.add_test(place, slot, &last.result, attempts)?,
            None => {
                (bare.level, bare.elapsed_us) = (slot.counts.level(), slot.elapsed_us);
                suite.add_test(place, slot, &bare, &[])?;
            }
        }
    }
    Ok(suite)
}

/// The testcase that stands for what is wrong with a case apart from its tests.
fn whole_case(case: &CaseTally) -> Option<(Level, String)> {
    let name = &case.info.case;
    match &case.problem {
        Some((problem, message)) if case.fault().is_some() || case.counts.total() == 0 => {
            let level = if *problem == Problem::Unprepared { Level::Error } else { problem.level() };
            Some((level, format!("case {name} {}: {message}", describe(*problem))))
        }
        _ if case.level.is_bad() && case.level > case.counts.level() => {
            Some((case.level, format!("case {name}: {}", case.level)))
        }
        _ if !case.has_finished => Some((Level::Error, format!("case {name} did not finish"))),
        _ => None,
    }
}

impl Reporter for Pages {
    fn report(&mut self, records: &[Record]) -> io::Result<()> {
        records.iter().try_for_each(|record| self.take(record))
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.close_books()?;
        let ending = self.tally.ending();
        let junit = self.draft_junit(&ending)?;
        let site = Site::new(&self, ending);
        site.write_assets()?;
        let mut highlights = case_page::Highlights::default();
        for ((case, book), junit) in self.tally.cases.iter().zip(&self.books).zip(&junit) {
            if !case.is_unselected() {
                let junit = Vec::from_iter(junit.iter().map(|file| file.name.clone()));
                case_page::write(&site, case, book, &junit, &mut highlights)?;
            }
        }
        conformance::write(&site)?;
        run_pages::write(&site, &highlights)?;

        // Last, and the red ones first: a full disk or a kill must not leave only what passed.
        let mut junit = Vec::from_iter(junit.iter().flatten());
        junit.sort_by_key(|file| !file.is_red);
        let mut names = junit.iter().map(|file| file.name.as_str()).chain([SUMMARY_FILE]);
        names.try_for_each(|name| files::publish(&self.dir, name))
    }
}
