//! What all HTML pages of a run share: the frame around them, and the files beside them.

use super::Pages;
use super::book::Book;
use crate::files::{self, naming};
use crate::tally::{CaseTally, verdict_word};
use crate::text::Utc;
use askama::Template;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use teebox_core::event::RunFinished;
use teebox_core::level::Level;

pub const SUMMARY_FILE: &str = "summary.html";
pub const STYLESHEET_FILE: &str = "teebox.css";
pub const STYLESHEET: &str = include_str!("../../assets/teebox.css");
const SCRIPT: &str = include_str!("../../assets/teebox.js");

pub struct Site<'a> {
    pub pages: &'a Pages,
    pub ending: RunFinished,
    pub word: &'static str,
    pub colour: Level,
    pub has_conformance: bool,
}

#[derive(Template)]
#[template(path = "head.html")]
struct Head<'a> {
    site: &'a Site<'a>,
    file: &'a str,
    title: &'a str,
}

#[derive(Template)]
#[template(path = "foot.html")]
struct Foot<'a> {
    site: &'a Site<'a>,
}

pub type Out = BufWriter<File>;

impl<'a> Site<'a> {
    pub fn new(pages: &'a Pages, ending: RunFinished) -> Self {
        let (word, colour) = verdict_word(&ending);
        let mut site = Site { pages, ending, word, colour, has_conformance: false };
        site.has_conformance = site.cases().any(|(_, book)| book.conformance.is_some());
        site
    }

    /// The cases that have files, in the order of the plan.
    pub fn cases(&self) -> impl Iterator<Item = (&'a CaseTally, &'a Book)> + use<'a> {
        self.pages.tally.cases.iter().zip(&self.pages.books).filter(|(case, _)| !case.is_unselected())
    }

    pub fn started(&self) -> Utc {
        Utc(self.pages.tally.started_us)
    }

    /// The page that says what the levels mean in a model.
    pub fn levels_page(&self, model: &str) -> Option<&'a str> {
        self.pages.models.get(model).filter(|(_, info)| info.is_some()).map(|(file, _)| file.as_str())
    }

    pub fn write_assets(&self) -> io::Result<()> {
        files::write(&self.pages.dir.join(STYLESHEET_FILE), STYLESHEET)?;
        files::write(&self.pages.dir.join("teebox.js"), SCRIPT)
    }

    pub fn write_page(&self, file: &str, title: &str, body: &impl Template) -> io::Result<()> {
        self.stream_page(file, title, |out| render(out, body))
    }

    pub fn stream_page(
        &self,
        file: &str,
        title: &str,
        body: impl FnOnce(&mut Out) -> io::Result<()>,
    ) -> io::Result<()> {
        self.stream(file, |out| {
            render(out, &Head { site: self, file, title })?;
            body(out)?;
            render(out, &Foot { site: self })
        })
    }

    pub fn stream(&self, file: &str, content: impl FnOnce(&mut Out) -> io::Result<()>) -> io::Result<()> {
        let path = self.pages.dir.join(if file == SUMMARY_FILE { files::draft(file) } else { file.to_owned() });
        let write = || {
            let mut out = BufWriter::with_capacity(32 << 10, File::create(&path)?);
            content(&mut out)?;
            out.flush()
        };
        write().map_err(naming(&path))
    }
}

/// Through a string, since a template's many small writes are slow on a file's buffer.
pub fn render(out: &mut Out, template: &impl Template) -> io::Result<()> {
    out.write_all(template.render().map_err(io::Error::other)?.as_bytes())
}
