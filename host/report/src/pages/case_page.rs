//! The pages of one case: failures first, then flaky tests, then the rest in the order of the plan.

use super::book::{About, Book, Slot};
use super::kept::{Kept, Process};
use super::site::Site;
use super::spool::Spool;
use crate::explain::{detail_lines, own_message};
use crate::tally::{CaseTally, Counts, describe};
use crate::text::{Elapsed, Size, Utc, gist, hex_dump, verdict_name, way};
use askama::Template;
use std::io;
use std::ops::Range;
use teebox_core::event::Name;
use teebox_core::level::Level;
use teebox_core::result::{Entry, Logged, TestResult};

const MOST_ROWS: usize = 1000;
/// Bytes of logs and output after which a page is full.
const MOST_WEIGHT: usize = 512 << 10;
const MOST_HIGHLIGHTS: usize = 100;

/// A test that the summary links to.
pub struct Highlight {
    pub page: String,
    pub number: usize,
    pub case: Name,
    pub test: Name,
    pub level: Level,
    pub note: String,
}

#[derive(Default)]
pub struct Shortlist {
    pub first: Vec<Highlight>,
    pub count: usize,
}

impl Shortlist {
    fn add(&mut self, highlight: impl FnOnce() -> Highlight) {
        self.count += 1;
        if self.count <= MOST_HIGHLIGHTS {
            self.first.push(highlight());
        }
    }
}

#[derive(Default)]
pub struct Highlights {
    pub failures: Shortlist,
    pub flaky: Shortlist,
}

pub struct Row<'a> {
    /// The test's place in the plan, from 1.
    pub number: usize,
    pub slot: &'a Slot,
    pub level: Level,
    pub about: About,
    pub results: Vec<Kept>,
}

impl<'a> Row<'a> {
    pub fn load(book: &'a Book, place: usize, spool: &Spool) -> io::Result<Self> {
        let slot = &book.slots[place];
        let (about, results) = (slot.about(spool)?, spool.get_all(&slot.kept)?);
        Ok(Row { number: place + 1, slot, level: slot.counts.level(), about, results })
    }

    /// The first result that has the row's level.
    pub fn decisive(&self) -> Option<&TestResult> {
        self.results.iter().find(|kept| !kept.was_retried && kept.result.level == self.level).map(|kept| &kept.result)
    }

    pub fn gist(&self) -> String {
        gist(self.decisive().and_then(|result| result.message.as_deref()))
    }

    /// Whether a short reason in the row says all there is.
    fn is_brief(&self) -> bool {
        match &self.results[..] {
            [] => true,
            [Kept { result, files, .. }] => {
                (result.level == Level::Skipped && result.message == Some(self.gist()) && files.is_empty())
                    && (result.log.is_empty() && result.stdout.is_empty() && result.stderr.is_empty())
                    && result.verdict.is_none()
            }
            _ => false,
        }
    }

    fn mean_time(&self) -> Elapsed {
        Elapsed(self.slot.elapsed_us / self.slot.counts.total().max(1))
    }

    /// How many passes have no result on the page.
    pub fn passes_left_out(&self) -> u64 {
        self.slot.counts.total() - self.results.iter().filter(|kept| !kept.was_retried).count() as u64
    }

    /// Each result in full. On `paper` nothing is folded away.
    pub fn sections(&self, paper: bool) -> impl Iterator<Item = Section<'_>> {
        let repeats = self.slot.counts.total() > 1;
        self.results.iter().map(move |kept| Section { kept, result: &kept.result, repeats, paper })
    }
}

#[derive(Template)]
#[template(path = "result.html")]
pub struct Section<'a> {
    pub kept: &'a Kept,
    pub result: &'a TestResult,
    repeats: bool,
    paper: bool,
}

impl Section<'_> {
    /// Which pass and attempt this is, where there are several.
    pub fn label(&self) -> String {
        let pass = self.repeats.then(|| format!("pass {}", self.result.pass));
        let attempt =
            (self.kept.was_retried || self.result.attempt > 1).then(|| format!("attempt {}", self.result.attempt));
        pass.into_iter().chain(attempt).collect::<Vec<_>>().join(", ")
    }

    /// What the host saw on the sockets, or all else; each with its number in the order of occurrence.
    pub fn entries(&self, of_host: bool) -> Vec<(usize, &Entry)> {
        let is_hosts =
            |what: &Logged| matches!(what, Logged::Connected { .. } | Logged::Traffic { .. } | Logged::Closed { .. });
        (1..).zip(&self.result.log).filter(|(_, entry)| is_hosts(&entry.what) == of_host).collect()
    }
}

#[derive(Template)]
#[template(path = "case.html")]
struct CasePage<'a> {
    site: &'a Site<'a>,
    case: &'a CaseTally,
    book: &'a Book,
    junit: &'a [String],
    rows: &'a [Row<'a>],
    processes: &'a [Process],
    page: usize,
    pages: usize,
}

impl CasePage<'_> {
    /// Links to the first, the last and the nearby pages, with `None` for each gap.
    fn pager(&self) -> Vec<Option<(usize, String)>> {
        let near = self.page.saturating_sub(3).max(1)..=(self.page + 3).min(self.pages);
        let mut shown: Vec<usize> = [1].into_iter().chain(near).chain([self.pages]).collect();
        shown.dedup();
        let mut links = Vec::new();
        for (index, &page) in shown.iter().enumerate() {
            if index > 0 && shown[index - 1] + 1 < page {
                links.push(None);
            }
            links.push(Some((page, file_name(&self.book.stem, page))));
        }
        links
    }
}

/// `~` is in no stem but before a hash, so a later page cannot take another case's name.
pub fn file_name(stem: &str, page: usize) -> String {
    if page == 1 { format!("{stem}.html") } else { format!("{stem}~{page}.html") }
}

pub fn write(
    site: &Site,
    case: &CaseTally,
    book: &Book,
    junit: &[String],
    highlights: &mut Highlights,
) -> io::Result<()> {
    let spool = &site.pages.spool;
    let mut order: Vec<usize> = (0..book.slots.len()).collect();
    order.sort_by_key(|&place| urgency(&book.slots[place].counts));
    let pages = paginate(book, &order);
    for (page, range) in (1..).zip(&pages) {
        let file = file_name(&book.stem, page);
        let rows =
            order[range.clone()].iter().map(|&place| Row::load(book, place, spool)).collect::<io::Result<Vec<_>>>()?;
        for row in &rows {
            let highlight = |note| {
                let (case, test) = (case.info.case.clone(), row.slot.name.clone());
                Highlight { page: file.clone(), number: row.number, case, test, level: row.level, note }
            };
            if row.level.is_bad() {
                highlights.failures.add(|| highlight(row.gist()));
            }
            if row.slot.counts.is_flaky() {
                highlights.flaky.add(|| highlight(row.slot.counts.flakiness()));
            }
        }
        let processes = if page == 1 { spool.get_all(&book.processes)? } else { Vec::new() };
        let body = CasePage { site, case, book, junit, rows: &rows, processes: &processes, page, pages: pages.len() };
        site.write_page(&file, &case.info.case, &body)?;
    }
    Ok(())
}

fn urgency(counts: &Counts) -> u8 {
    match counts {
        Counts { error: 1.., .. } => 0,
        Counts { failed: 1.., .. } => 1,
        Counts { retried: 1.., .. } => 2,
        _ => 3,
    }
}

/// Ranges of `order`; at least one.
fn paginate(book: &Book, order: &[usize]) -> Vec<Range<usize>> {
    let (mut pages, mut start, mut weight) = (Vec::new(), 0, 0);
    for (index, &place) in order.iter().enumerate() {
        if index - start == MOST_ROWS || weight > MOST_WEIGHT {
            pages.push(start..index);
            (start, weight) = (index, 0);
        }
        let slot = &book.slots[place];
        weight += slot.kept.iter().map(|ticket| ticket.length).sum::<usize>();
        weight += slot.name.len() + slot.about.as_ref().map_or(0, |ticket| ticket.length);
    }
    pages.push(start..order.len());
    pages
}
