//! The conformance log of ITU-T X.293 clause 6.4, for the browser and for paper.

use super::book::Book;
use super::case_page::Row;
use super::conformance_text;
use super::site::{Site, render};
use super::spool::Spool;
use crate::tally::{CaseTally, describe};
use crate::text::verdict_name;
use askama::Template;
use std::collections::BTreeMap;
use std::io;
use teebox_core::conformance::Purpose;
use teebox_core::event::{Name, Setting};
use teebox_core::level::Level;
use teebox_core::result::Verdict;

/// A test in the tables at the head of a suite's log.
pub struct Listed {
    pub anchor: String,
    pub test: Name,
    pub purpose: Purpose,
    /// None for a test that was left out.
    pub verdict: Option<&'static str>,
    /// The level whose colour the verdict takes: a known failure is skipped, but its verdict is still `fail`.
    pub colour: Level,
    pub reason: String,
}

impl Listed {
    fn of(stem: &str, row: &Row) -> Self {
        let finals = || row.results.iter().filter(|kept| !kept.was_retried).filter_map(|kept| kept.result.verdict);
        let verdict =
            finals().find(|verdict| *verdict == Verdict::Fail).or(row.decisive().and_then(|result| result.verdict));
        let colour = match verdict {
            Some(Verdict::Pass) => Level::Passed,
            Some(Verdict::Fail) => Level::Failed,
            Some(Verdict::Inconclusive) => Level::Skipped,
            Some(Verdict::TestCaseError | Verdict::AbnormalTermination) => Level::Error,
            None => row.level,
        };
        let mut purpose = row.about.2.as_deref().cloned().unwrap_or_default();
        if purpose.id.is_empty() {
            purpose.id = row.slot.name.to_string();
        }
        Listed {
            anchor: format!("{stem}-{}", row.number),
            test: row.slot.name.clone(),
            purpose,
            verdict: verdict.map(verdict_name).or((row.level != Level::Skipped).then_some(row.level.as_str())),
            colour,
            reason: row.decisive().and_then(|result| result.message.clone()).unwrap_or_default(),
        }
    }

    pub fn outcome(&self) -> &'static str {
        self.verdict.unwrap_or("left out")
    }
}

#[derive(Template)]
#[template(path = "conformance_suite.html")]
pub struct SuiteLog<'a> {
    pub title: &'a str,
    pub case: &'a CaseTally,
    book: &'a Book,
    /// In the order of the plan.
    pub tests: Vec<Listed>,
}

impl<'a> SuiteLog<'a> {
    pub fn identification(&self) -> [(&'static str, &'a str); 5] {
        let info = &self.case.info;
        [
            ("Executable test suite", &info.case),
            ("Version", &info.version),
            ("Bundle", &info.bundle),
            ("Digest", &info.digest),
            ("Digest with its inputs", &info.inputs),
        ]
    }

    pub fn answers(&self, kind: &str) -> Vec<&'a Setting> {
        self.book.settings.iter().filter(|setting| setting.kind == kind).collect()
    }

    /// A known failure keeps a run green, but the implementation still does not conform.
    fn level(&self) -> Level {
        self.tests.iter().map(|test| test.colour).fold(self.case.level, Level::max)
    }

    pub fn totals(&self) -> String {
        let mut totals = BTreeMap::<_, u64>::new();
        self.tests.iter().for_each(|test| *totals.entry(test.outcome()).or_default() += 1);
        totals.iter().map(|(outcome, count)| format!("{count} {outcome}")).collect::<Vec<_>>().join(", ")
    }

    pub fn left_out(&self) -> Vec<&Listed> {
        self.tests.iter().filter(|test| test.verdict.is_none()).collect()
    }

    /// Each statement with the tests that cover it.
    pub fn statements(&self) -> Vec<(&str, Vec<&Listed>)> {
        let mut statements = BTreeMap::<&str, Vec<_>>::new();
        for test in &self.tests {
            test.purpose.covers.iter().for_each(|statement| statements.entry(statement).or_default().push(test));
        }
        let mut statements = Vec::from_iter(statements);
        statements.sort_by_cached_key(|(statement, _)| numerically(statement));
        statements
    }

    /// The tests that ran, each loaded in its turn.
    pub fn runs(&self, spool: &Spool) -> impl Iterator<Item = io::Result<(&Listed, Row<'a>)>> {
        let ran = self.tests.iter().enumerate().filter(|(_, test)| test.verdict.is_some());
        ran.map(|(place, test)| Ok((test, Row::load(self.book, place, spool)?)))
    }
}

/// A key that puts `3.1-2` before `3.1-10`.
fn numerically(id: &str) -> Vec<(usize, &[u8])> {
    let runs = id.as_bytes().chunk_by(|one, next| one.is_ascii_digit() && next.is_ascii_digit());
    runs.map(|run| (run.len(), run)).collect()
}

#[derive(Template)]
#[template(path = "conformance.html")]
pub struct Cover<'a> {
    pub site: &'a Site<'a>,
}

impl Cover<'_> {
    pub fn identification(&self) -> Vec<(&str, String)> {
        let (site, run) = (self.site, &self.site.pages.tally.run);
        let reason = site.ending.message.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        let mut facts = vec![
            ("Log", format!("{} {}", site.started().exact(), run.plan)),
            ("Project", run.project.clone()),
            ("Started", site.started().to_string()),
            ("Means of testing", format!("teebox {}, Remote test method", run.teebox)),
            ("Result of the run", format!("{}, exit code {}{reason}", site.word, site.ending.exit)),
        ];
        facts.extend(run.shard.map(|shard| ("Shard", format!("{}/{}", shard.index, shard.count))));
        facts.extend(run.settings.iter().map(|setting| (setting.name.as_str(), setting.value.clone())));
        facts
    }
}

#[derive(Template)]
#[template(path = "conformance_test.html")]
struct TestLog<'a> {
    test: &'a Listed,
    row: Row<'a>,
}

pub fn write(site: &Site) -> io::Result<()> {
    let spool = &site.pages.spool;
    let mut suites = Vec::new();
    for (case, book) in site.cases() {
        if let Some(title) = &book.conformance {
            let list = |place| Row::load(book, place, spool).map(|row| Listed::of(&book.stem, &row));
            suites.push(SuiteLog {
                title,
                case,
                book,
                tests: (0..book.slots.len()).map(list).collect::<io::Result<_>>()?,
            });
        }
    }
    if suites.is_empty() {
        return Ok(());
    }
    let cover = Cover { site };
    site.stream("conformance.txt", |out| conformance_text::write(out, &cover, &suites, spool))?;
    site.stream_page("conformance.html", "Conformance log", |out| {
        render(out, &cover)?;
        for suite in &suites {
            render(out, suite)?;
            for run in suite.runs(spool) {
                let (test, row) = run?;
                render(out, &TestLog { test, row })?;
            }
        }
        Ok(())
    })
}
