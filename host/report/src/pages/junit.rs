//! JUnit XML, one `testsuite` for each case, in as many files as GitLab's limit on their size demands.

use super::book::Slot;
use super::kept::Kept;
use crate::explain;
use crate::files::{self, naming};
use crate::markup::{Attribute, Text, survives};
use crate::tally::Counts;
use crate::text::{Utc, excerpt, verdict_name};
use std::fmt::{self, Write as _};
use std::fs::OpenOptions;
use std::io::{self, Seek, SeekFrom, Write as _};
use std::path::{Path, PathBuf};
use teebox_core::event::CaseInfo;
use teebox_core::level::Level;
use teebox_core::result::TestResult;
use teebox_core::shorten;

/// GitLab refuses a file of 30 MB.
const LARGEST_FILE: u64 = 20_000_000;
/// After this much text in one case, output is dropped and failures are brief.
const TEXT_BUDGET: u64 = 10_000_000;
const LONGEST_TEXT: usize = 32 << 10;
const LONGEST_BRIEF_TEXT: usize = 500;
const LONGEST_NAME: usize = 1000;
/// Blanks that let the counts in the header grow after the tests are on disk.
const HEADER_ROOM: usize = 200;
const FOOTER: &str = "  </testsuite>\n</testsuites>\n";

/// The names of the testcases that stand for a case or the run as a whole.
pub const WHOLE_CASE: &str = "(case)";
pub const WHOLE_RUN: &str = "(run)";

pub struct Suite {
    dir: PathBuf,
    stem: String,
    info: CaseInfo,
    started: Utc,
    /// Whether names carry their pass.
    pub repeats: bool,
    /// How much may wait in memory. No file stays open between writes.
    pub patience: usize,
    text_spent: u64,
    drafted: Vec<Drafted>,
    file: Unfinished,
}

#[derive(Default)]
struct Unfinished {
    counts: Counts,
    elapsed_us: u64,
    waiting: String,
    on_disk: u64,
}

impl Suite {
    pub fn new(dir: &Path, stem: &str, info: &CaseInfo, started: Utc) -> Self {
        let (dir, stem, info, file) = (dir.to_owned(), stem.to_owned(), info.clone(), Unfinished::default());
        Suite {
            dir,
            stem,
            info,
            started,
            repeats: false,
            patience: 256 << 10,
            text_spent: 0,
            drafted: Vec::new(),
            file,
        }
    }

    /// `place` tells apart the tests whose names would read the same.
    pub fn add_test(&mut self, place: usize, slot: &Slot, result: &TestResult, attempts: &[Kept]) -> io::Result<()> {
        let name = &*slot.name;
        let is_numbered = name.ends_with(']') && name.contains("[#");
        let is_distinct = name.len() <= LONGEST_NAME && survives(name) && name.trim() == name && !is_numbered;
        let is_reserved = matches!(name, "" | WHOLE_CASE | WHOLE_RUN) || slot.is_namesake;
        let mut name = shorten(name, LONGEST_NAME);
        if !is_distinct || is_reserved {
            let _ = write!(name.to_mut(), " [#{}]", place + 1);
        }
        if self.repeats {
            let _ = write!(name.to_mut(), " [pass {}]", result.pass);
        }
        self.add(&name, result, attempts)
    }

    pub fn add_whole(&mut self, name: &str, level: Level, message: String) -> io::Result<()> {
        self.text_spent = 0;
        self.add(name, &TestResult { level, message: Some(message), ..TestResult::default() }, &[])
    }

    fn add(&mut self, name: &str, result: &TestResult, attempts: &[Kept]) -> io::Result<()> {
        if self.file.on_disk + self.file.waiting.len() as u64 > LARGEST_FILE {
            self.end_file()?;
        }
        self.file.counts.add(result.level, false);
        self.file.elapsed_us = self.file.elapsed_us.saturating_add(result.elapsed_us);
        self.testcase(name, result, attempts).map_err(io::Error::other)?;
        if self.file.waiting.len() > self.patience { self.spill(false) } else { Ok(()) }
    }

    fn testcase(&mut self, name: &str, result: &TestResult, attempts: &[Kept]) -> fmt::Result {
        let (name, class, time) = (Attribute(name), Attribute(&self.info.case), Seconds(result.elapsed_us));
        write!(self.file.waiting, r#"    <testcase name="{name}" classname="{class}" time="{time}""#)?;
        if result.level == Level::Passed && attempts.is_empty() && result.stdout.is_empty() && result.stderr.is_empty()
        {
            return self.file.waiting.write_str("/>\n");
        }
        self.file.waiting.push_str(">\n");
        let tag = match result.level {
            Level::Passed => None,
            Level::Failed => Some("failure"),
            Level::Error => Some("error"),
            Level::Skipped => Some("skipped"),
        };
        if let Some(tag) = tag {
            self.open(tag, result)?;
            self.text(&explain::plain(result))?;
            writeln!(self.file.waiting, "</{tag}>")?;
        }
        for Kept { result: attempt, .. } in attempts {
            let tag = match (result.level, attempt.level) {
                (_, Level::Passed | Level::Skipped) => continue,
                (Level::Passed, Level::Failed) => "flakyFailure",
                (Level::Passed, Level::Error) => "flakyError",
                (_, Level::Failed) => "rerunFailure",
                (_, Level::Error) => "rerunError",
            };
            self.open(tag, attempt)?;
            self.file.waiting.push('\n');
            self.element("        ", "stackTrace", &explain::plain(attempt))?;
            self.output("        ", attempt)?;
            writeln!(self.file.waiting, "      </{tag}>")?;
        }
        self.output("      ", result)?;
        self.file.waiting.write_str("    </testcase>\n")
    }

    fn open(&mut self, tag: &str, result: &TestResult) -> fmt::Result {
        let kind = result.verdict.map_or(result.level.as_str(), verdict_name);
        let message = shorten(result.message.as_deref().unwrap_or(kind), self.longest_text().min(2000));
        write!(self.file.waiting, r#"      <{tag} type="{kind}" message="{}">"#, Attribute(&message))
    }

    fn output(&mut self, indent: &str, result: &TestResult) -> fmt::Result {
        for (tag, output) in [("system-out", &result.stdout), ("system-err", &result.stderr)] {
            if !output.is_empty() {
                let is_kept = self.text_spent < TEXT_BUDGET;
                self.element(indent, tag, if is_kept { output } else { "[left out: see the case's page]" })?;
            }
        }
        Ok(())
    }

    fn element(&mut self, indent: &str, tag: &str, text: &str) -> fmt::Result {
        write!(self.file.waiting, "{indent}<{tag}>")?;
        self.text(text)?;
        writeln!(self.file.waiting, "</{tag}>")
    }

    /// Cuts first and escapes last, so that no cut splits an escape.
    fn text(&mut self, text: &str) -> fmt::Result {
        // CI servers publish the file that a test names after this mark.
        let text = excerpt(text, self.longest_text()).replace("[[ATTACHMENT|", "[[ATTACHMENT |");
        let before = self.file.waiting.len();
        write!(self.file.waiting, "{}", Text(&text))?;
        self.text_spent += (self.file.waiting.len() - before) as u64;
        Ok(())
    }

    fn longest_text(&self) -> usize {
        if self.text_spent < TEXT_BUDGET { LONGEST_TEXT } else { LONGEST_BRIEF_TEXT }
    }

    fn header(&self, counts: Counts, elapsed_us: u64) -> String {
        let CaseInfo { case, version, model, digest, .. } = &self.info;
        let (name, tests, time) = (Attribute(case), counts.total(), Seconds(elapsed_us));
        let totals = format!(r#"tests="{tests}" failures="{}" errors="{}" time="{time}""#, counts.failed, counts.error);
        let mut header = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{name}\" {totals}>\n  \
             <testsuite name=\"{name}\" {totals} skipped=\"{}\" timestamp=\"{:.0}\">\n    <properties>\n",
            counts.skipped,
            self.started.timestamp(),
        );
        for (name, value) in [("version", version), ("model", model), ("digest", digest)] {
            let _ = writeln!(header, r#"      <property name="{name}" value="{}"/>"#, Attribute(value));
        }
        header + "    </properties>"
    }

    fn file_name(&self) -> String {
        let index = self.drafted.len();
        if index == 0 { format!("TEST-{}.xml", self.stem) } else { format!("TEST-{}~{}.xml", self.stem, index + 1) }
    }

    fn draft(&self) -> PathBuf {
        self.dir.join(files::draft(&self.file_name()))
    }

    fn spill(&mut self, is_last: bool) -> io::Result<()> {
        let path = self.draft();
        let start = self.header(Counts::default(), 0).len() + HEADER_ROOM;
        let write = || {
            let mut file = OpenOptions::new().write(true).create(true).truncate(self.file.on_disk == 0).open(&path)?;
            file.seek(SeekFrom::Start(start as u64 + 1 + self.file.on_disk))?;
            file.write_all(self.file.waiting.as_bytes())?;
            if is_last {
                let header = self.header(self.file.counts, self.file.elapsed_us);
                file.rewind()?;
                file.write_all(format!("{header}{}\n", " ".repeat(start - header.len())).as_bytes())?;
            }
            Ok(())
        };
        write().map_err(naming(&path))?;
        self.file.on_disk += self.file.waiting.len() as u64;
        self.file.waiting.clear();
        Ok(())
    }

    fn end_file(&mut self) -> io::Result<()> {
        self.file.waiting.push_str(FOOTER);
        self.spill(true)?;
        self.drafted.push(self.as_drafted());
        self.file = Unfinished::default();
        Ok(())
    }

    /// Leaves the files as drafts.
    pub fn finish(mut self) -> io::Result<Vec<Drafted>> {
        if self.drafted.is_empty() && self.file.on_disk == 0 {
            let header = self.header(self.file.counts, self.file.elapsed_us);
            files::write(&self.draft(), format!("{header}\n{}{FOOTER}", self.file.waiting))?;
            return Ok(vec![self.as_drafted()]);
        }
        self.end_file()?;
        Ok(self.drafted)
    }

    fn as_drafted(&self) -> Drafted {
        Drafted { name: self.file_name(), is_red: self.file.counts.bad() > 0 }
    }
}

/// A whole file that does not have its name yet.
pub struct Drafted {
    pub name: String,
    pub is_red: bool,
}

/// Microseconds as seconds with the three decimals that the schema allows.
struct Seconds(u64);

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let millis = self.0.saturating_add(500) / 1000;
        write!(f, "{}.{:03}", millis / 1000, millis % 1000)
    }
}
