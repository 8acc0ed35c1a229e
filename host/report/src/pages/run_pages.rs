//! The pages about the run as a whole: the summary, the environment, and each model's levels.

use super::book::Book;
use super::case_page::Highlights;
use super::kept::Process;
use super::site::{SUMMARY_FILE, Site};
use super::soak::Soak;
use crate::tally::{CaseTally, Tally, describe};
use crate::text::{Elapsed, Size, command_line, gist};
use askama::Template;
use std::cmp::Reverse;
use std::io;
use teebox_core::event::ModelInfo;

#[derive(Template)]
#[template(path = "summary.html")]
struct Summary<'a> {
    site: &'a Site<'a>,
    tally: &'a Tally,
    soak: &'a Soak,
    highlights: &'a Highlights,
    /// Those that make the run red come first.
    cases: Vec<(&'a CaseTally, &'a Book)>,
    processes: Vec<Process>,
}

#[derive(Template)]
#[template(path = "env.html")]
struct Environment<'a> {
    site: &'a Site<'a>,
    tally: &'a Tally,
    models: &'a [(&'a str, &'a ModelInfo)],
    command: String,
}

#[derive(Template)]
#[template(path = "levels.html")]
struct Levels<'a> {
    model: &'a ModelInfo,
}

pub fn write(site: &Site, highlights: &Highlights) -> io::Result<()> {
    let (pages, tally) = (site.pages, &site.pages.tally);
    let models: Vec<_> =
        pages.models.values().filter_map(|(file, info)| Some((file.as_str(), info.as_ref()?))).collect();
    for &(file, model) in &models {
        site.write_page(file, &format!("Levels of {}", model.model), &Levels { model })?;
    }
    let command = command_line(tally.run.rerun.iter().chain(&tally.run.rerun_tail).map(String::as_str));
    site.write_page("env.html", "Environment", &Environment { site, tally, models: &models, command })?;

    let mut cases: Vec<_> = site.cases().collect();
    cases.sort_by_key(|(case, _)| Reverse((case.level.is_bad().then_some(case.level), case.fault().is_some())));
    let processes = pages.spool.get_all(&pages.project.processes)?;
    site.write_page(SUMMARY_FILE, "Summary", &Summary { site, tally, soak: &pages.soak, highlights, cases, processes })
}
