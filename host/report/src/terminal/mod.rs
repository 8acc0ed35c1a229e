//! The terminal: progress while the run goes, then the failures in full and how the run ended.

mod failure;
mod screen;

use crate::SUMMARY_FILE;
use crate::explain::{self, Tone};
use crate::tally::{Counts, Tally, describe, verdict_word};
use crate::text::{Elapsed, gist};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use screen::Screen;
use std::collections::HashMap;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;
use teebox_core::event::{CaseFinished, Event, Name, Record, Reporter};
use teebox_core::level::Level;
use teebox_core::result::{Location, TestResult, Verdict};

const FAILURES_IN_FULL: u64 = 50;
const LONGEST_LIST: usize = 20;
/// How often a repeated run says that it is alive.
const HEARTBEAT_US: i64 = 10_000_000;

#[derive(Clone, Debug, Default)]
pub struct TerminalOptions {
    /// Only what went wrong, and how the run ended.
    pub quiet: bool,
    /// The run's folder, as the last line shall name it.
    pub folder: PathBuf,
}

/// What the place that takes the text can show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Look {
    pub color: bool,
    pub progress_bar: bool,
    pub github_annotations: bool,
}

impl Look {
    pub fn of_stdout() -> Self {
        let stdout = io::stdout();
        Look {
            color: anstream::AutoStream::choice(&stdout) != anstream::ColorChoice::Never,
            progress_bar: stdout.is_terminal() && std::env::var_os("CI").is_none(),
            github_annotations: std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true"),
        }
    }
}

pub struct Terminal {
    options: TerminalOptions,
    look: Look,
    out: Box<dyn Write + Send>,
    bar: Option<ProgressBar>,
    tally: Tally,
    screen: Screen,
    /// The first failures in full, held back for the end.
    failures: Screen,
    failed_tests: u64,
    inconclusive: u64,
    /// By the case's place. It holds every test of a repeated run, but otherwise only the flaky ones.
    history: HashMap<(usize, Name), Counts>,
    /// For annotations of failures that have no place of their own.
    locations: HashMap<(usize, Name), Location>,
    /// By the case's place, the level that its last line showed.
    shown: HashMap<usize, Level>,
    planned: u64,
    passes_done: u64,
    heartbeat_us: i64,
}

impl Terminal {
    /// Reports on standard output.
    pub fn new(options: TerminalOptions) -> Self {
        Terminal::with_writer(options, Look::of_stdout(), io::stdout())
    }

    pub fn with_writer(options: TerminalOptions, look: Look, out: impl Write + Send + 'static) -> Self {
        Terminal {
            bar: (look.progress_bar && !options.quiet).then(|| progress_bar(look.color)),
            options,
            look,
            out: Box::new(out),
            tally: Tally::default(),
            screen: Screen::new(look.color),
            failures: Screen::new(look.color),
            failed_tests: 0,
            inconclusive: 0,
            history: HashMap::new(),
            locations: HashMap::new(),
            shown: HashMap::new(),
            planned: 0,
            passes_done: 0,
            heartbeat_us: 0,
        }
    }

    fn take(&mut self, record: &Record) {
        let place = self.tally.observe(record).unwrap_or_default();
        match &record.event {
            Event::RunStarted(run) => {
                self.heartbeat_us = self.tally.now_us;
                let shard = run.shard.map(|shard| format!(", shard {}/{}", shard.index, shard.count));
                let cases = match &run.cases[..] {
                    [only] => format!("case {}", only.case),
                    cases => format!("{} cases", cases.len()),
                };
                let about = format_args!("{}: {cases}{}", run.project, shard.unwrap_or_default());
                self.screen.row(None, "running", about);
            }
            Event::TestsPlanned { tests, .. } => {
                self.planned += tests.len() as u64;
                if self.look.github_annotations {
                    let located =
                        tests.iter().filter_map(|test| Some(((place, test.test.clone()), test.location.clone()?)));
                    self.locations.extend(located);
                }
            }
            Event::TestFinished(result) => self.test_finished(place, result),
            Event::CaseFinished(finished) => self.case_finished(place, finished),
            Event::PassFinished(pass) if self.tally.run.repeats => {
                self.passes_done += 1;
                if self.bar.is_none() && self.tally.now_us - self.heartbeat_us >= HEARTBEAT_US {
                    self.heartbeat_us = self.tally.now_us;
                    self.screen.row(None, "pass", format_args!("{}: so far {}", pass.pass, self.tally.counts));
                }
            }
            _ => {}
        }
    }

    fn test_finished(&mut self, place: usize, result: &TestResult) {
        let is_inconclusive = result.level == Level::Failed && result.verdict == Some(Verdict::Inconclusive);
        self.inconclusive += u64::from(is_inconclusive);
        let mut before = Counts::default();
        if self.tally.run.repeats || result.flaky {
            let counts = self.history.entry((place, result.test.clone())).or_default();
            before = *counts;
            counts.add(result.level, result.flaky);
        }
        if !result.level.is_bad() || before.bad() > 0 {
            return;
        }
        let name = format!("{}/{}", result.case, result.test);
        let verdict = if is_inconclusive { " (inconclusive)" } else { "" };
        let line = format_args!("{name}{verdict}: {}", gist(result.message.as_deref()));
        self.screen.row(Some(result.level), result.level.as_str(), line);
        self.failed_tests += 1;
        if self.failed_tests <= FAILURES_IN_FULL {
            failure::show(&mut self.failures, &self.tally.run, result);
            if self.look.github_annotations {
                let found = explain::findings(result).find_map(|finding| finding.location.as_ref());
                let location = found.or_else(|| self.locations.get(&(place, result.test.clone())));
                failure::annotate(&mut self.failures, &name, location, &explain::plain(result));
            }
        }
    }

    /// After its first pass, a case gets a line only when it turns worse.
    fn case_finished(&mut self, place: usize, finished: &CaseFinished) {
        let case = &self.tally.cases[place];
        if case.is_unselected() || self.shown.insert(place, case.level) == Some(case.level) {
            return;
        }
        let about = match &case.problem {
            Some((problem, message)) if case.counts.total() == case.counts.skipped => {
                format!(" {}: {}", describe(*problem), gist(Some(message)))
            }
            _ => format!(": {} in {}", case.counts, Elapsed(case.elapsed_us)),
        };
        let pass = if finished.pass > 1 { format!(" (after pass {})", finished.pass) } else { String::new() };
        self.screen.row(Some(case.level), case.level.as_str(), format_args!("case {}{about}{pass}", finished.case));
    }

    fn recap(&mut self) {
        let (screen, tally) = (&mut self.screen, &self.tally);
        screen.text.push_str(&self.failures.text);
        if self.failed_tests > FAILURES_IN_FULL {
            screen.blank();
            let more = self.failed_tests - FAILURES_IN_FULL;
            screen.row(Some(Level::Failed), "and", format_args!("{more} more tests did not pass: see the report"));
        }

        let mut faults = tally.cases.iter().filter_map(|case| Some((case, case.fault()?)));
        for (case, (problem, message)) in faults.by_ref().take(LONGEST_LIST) {
            let title = format!("case {} {}", case.info.case, describe(*problem));
            screen.blank();
            screen.row(Some(problem.level()), problem.level().as_str(), &title);
            screen.block("", &Vec::from_iter(explain::toned(Tone::Plain, message)), 60);
            if self.look.github_annotations {
                failure::annotate(screen, &title, None, message);
            }
        }
        if let more @ 1.. = faults.count() {
            screen.row(Some(Level::Failed), "and", format_args!("{more} more cases have a problem: see the report"));
        }

        if !self.options.quiet || !screen.text.is_empty() {
            screen.blank();
        }
        let mut flaky: Vec<_> = self.history.iter().filter(|(_, counts)| counts.is_flaky()).collect();
        flaky.sort_by_key(|(test, _)| *test);
        for ((place, test), counts) in flaky.iter().take(LONGEST_LIST) {
            let case = &tally.cases[*place].info.case;
            screen.row(Some(Level::Skipped), "flaky", format_args!("{case}/{test}: {}", counts.flakiness()));
        }
        if flaky.len() > LONGEST_LIST {
            screen.row(Some(Level::Skipped), "flaky", format_args!("and {} more", flaky.len() - LONGEST_LIST));
        }
        if !self.options.quiet {
            for (count, reason) in tally.skip_reasons(10) {
                screen.row(Some(Level::Skipped), "skipped", format_args!("{count} × {reason}"));
            }
            if let Some(cases) = tally.unselected() {
                screen.row(None, "left out", format_args!("no test is selected in {cases}"));
            }
        }
    }

    fn conclude(&mut self) {
        let (screen, tally) = (&mut self.screen, &self.tally);
        let ending = tally.ending();
        let (word, level) = verdict_word(&ending);
        let reason = ending.message.as_deref().unwrap_or_default();
        if self.look.github_annotations && tally.is_unexplained(&ending) {
            failure::annotate(screen, &tally.run.project, None, reason);
        }
        let passes = if tally.passes > 1 { format!(" over {} passes", tally.passes) } else { String::new() };
        let counts = match self.inconclusive {
            0 => tally.counts.to_string(),
            some => tally.counts.to_string().replace("failed", &format!("failed ({some} inconclusive)")),
        };
        let totals = format_args!("{}: {counts}{passes} in {}", tally.run.project, Elapsed(ending.elapsed_us));
        screen.row(Some(level), word, totals);
        if ending.exit != 0 {
            screen.row(Some(level), &format!("exit {}", ending.exit), reason);
        }
        let summary = self.options.folder.join(SUMMARY_FILE);
        let is_unwritten = ending.exit != 0 && self.options.folder.is_dir() && !summary.exists();
        if !is_unwritten {
            screen.row(None, "report", summary.display());
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        let text = std::mem::take(&mut self.screen.text);
        if text.is_empty() {
            return Ok(());
        }
        let mut write = || self.out.write_all(text.as_bytes()).and_then(|()| self.out.flush());
        let written = match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        };
        // A reader that has seen enough, such as `head`, is no fault of the run.
        written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    }
}

impl Reporter for Terminal {
    fn report(&mut self, records: &[Record]) -> io::Result<()> {
        records.iter().for_each(|record| self.take(record));
        if self.options.quiet {
            self.screen.text.clear();
        }
        if let Some(bar) = &self.bar {
            let Tally { counts, run, .. } = &self.tally;
            let done = counts.total().saturating_sub(self.planned * self.passes_done);
            let pass = if run.repeats { format!(" of pass {}", self.passes_done + 1) } else { String::new() };
            let so_far = if counts.total() > 0 { format!(": {counts}") } else { String::new() };
            bar.set_length(self.planned.max(1));
            bar.set_position(done);
            bar.set_message(format!("{done}/{}{pass}{so_far}", self.planned));
        }
        self.flush()
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
        self.recap();
        self.conclude();
        self.flush()
    }
}

fn progress_bar(color: bool) -> ProgressBar {
    let template = format!("{{elapsed:>8}} {{bar:30{}}} {{wide_msg}}", if color { ".cyan" } else { "" });
    let style = ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar =
        ProgressBar::with_draw_target(Some(1), ProgressDrawTarget::stdout()).with_style(style.progress_chars("━╸ "));
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}
