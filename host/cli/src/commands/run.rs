//! `teebox run`, and the part of `teebox test` that runs.

use crate::failure::Failure;
use crate::selection::{Selection, targets};
use crate::setup::{Place, Usage, until_stopped};
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;
use teebox_core::event::Reporter;
use teebox_core::level::exit;
use teebox_core::units::parse_positive_duration;
use teebox_executor::{Host, Options, Plan, Target, clear_out_folder, new_run_folder};
use teebox_report::{Journal, Pages, Terminal, TerminalOptions};

#[derive(clap::Args)]
pub struct Args {
    /// A project, or bundle files, or cases by name or glob [default: every case]
    what: Vec<String>,
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    selection: Selection,
}

#[derive(clap::Args)]
pub struct Execution {
    /// The run's folder, instead of one under logs/; an earlier run in it is cleared
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The most tests at once [default: one for each core, and more while tests wait on the network]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Run a unit with a failed test again, up to N times
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    /// Start no more tests after the first that fails
    #[arg(long)]
    fail_fast: bool,
    /// Run everything N times
    #[arg(long, value_name = "N", conflicts_with = "duration")]
    repeat: Option<NonZero<u32>>,
    /// Run everything again until this time is up, such as 10m
    #[arg(long, value_name = "TIME", value_parser = parse_positive_duration)]
    duration: Option<Duration>,
    /// Print only what went wrong, and how the run ended
    #[arg(long, short)]
    pub quiet: bool,
}

pub fn run(place: Place, Args { mut what, execution, selection }: Args) -> Result<u8, Failure> {
    execution.clear_out(&place, what.iter().map(Into::into).chain(selection.inputs().cloned()))?;
    let mut options = selection.options(&place.home, &mut what)?;
    options.rerun = command_words("run", &place, what.iter().cloned().chain(selection.configuration.words()));
    execution.execute(&place, &place.home.logs, targets(&what), options, false)
}

pub fn command_words(command: &str, place: &Place, rest: impl Iterator<Item = String>) -> Vec<String> {
    let home = place.named.iter().flat_map(|home| ["--home".to_owned(), home.display().to_string()]);
    ["teebox", command].map(str::to_owned).into_iter().chain(home).chain(rest).collect()
}

/// Empties `out`, unless it holds the home's own folders or any of `inputs`.
pub fn clear_out(out: &Path, place: &Place, inputs: impl Iterator<Item = PathBuf>) -> Result<(), Failure> {
    let home = &place.home;
    let of_home = [&home.testcases, &home.configs, &home.projects, &home.models].into_iter().cloned();
    Ok(clear_out_folder(out, &of_home.chain(inputs).collect::<Vec<_>>())?)
}

/// An old green report must not outlive even a command line that cannot be parsed.
pub fn clear_out_of_refused_command() {
    let split =
        |word: OsString| match word.to_str().filter(|word| word.starts_with("--")).and_then(|w| w.split_once('=')) {
            Some((flag, value)) => vec![flag.into(), value.into()],
            None => vec![word],
        };
    let mut words: Vec<OsString> =
        std::env::args_os().skip(1).take_while(|word| word != "--").flat_map(split).collect();
    let runs = words.iter().any(|word| word == "run" || word == "test");
    if let Some(at) = words.iter().position(|word| word == "--out").filter(|at| runs && at + 1 < words.len()) {
        let out = PathBuf::from(words.remove(at + 1));
        // The refusal that the user needs to read is the command line's.
        let _ = clear_out(&out, &Place::new(None), words.into_iter().map(Into::into));
    }
}

impl Execution {
    /// Comes before all else, so that no old result outlives a run that is refused.
    pub fn clear_out(&self, place: &Place, inputs: impl Iterator<Item = PathBuf>) -> Result<(), Failure> {
        self.out.as_ref().map_or(Ok(()), |out| clear_out(out, place, inputs))
    }

    pub fn execute(
        &self,
        place: &Place,
        logs: &Path,
        targets: Vec<Target>,
        options: Options,
        authoring: bool,
    ) -> Result<u8, Failure> {
        let Execution { retries, fail_fast, duration, .. } = *self;
        let options = Options { retries, fail_fast, duration, repeat: self.repeat.map(Into::into), ..options };
        place.with_host(Usage { jobs: self.jobs, authoring, ..Usage::default() }, async |host, stop| {
            let plan = until_stopped(&stop, Plan::new(&host, targets, options)).await??;
            let folder = match &self.out {
                Some(out) => make_out(out).map(|()| out.clone())?,
                None => new_run_folder(logs, plan.project()).map_err(|why| Failure::new(exit::ERROR, why))?,
            };
            let terminal = Terminal::new(TerminalOptions { quiet: self.quiet, folder: folder.clone() });
            let reporters = reporters(&folder, terminal).map_err(Failure::unwritten_report)?;
            let ended = plan.run(reporters, stop.clone()).await;
            if let Some(why) = ended.broken_report {
                Failure::unwritten_report(why).show();
            }
            // The run is over and reported, so a signal now changes nothing but the wait.
            let _ = until_stopped(&stop, finish_optimising(&host)).await;
            Ok(ended.exit)
        })
    }
}

/// In the order in which they finish: the journal calls a run finished only when its pages are there.
pub fn reporters(folder: &Path, terminal: Terminal) -> io::Result<Vec<Box<dyn Reporter>>> {
    Ok(vec![Box::new(Pages::new(folder)), Box::new(Journal::create(folder)?), Box::new(terminal)])
}

/// Tells someone who is watching why the command has not ended.
async fn finish_optimising(host: &Host) {
    const NOTICED: Duration = Duration::from_millis(500);
    let mut optimising = std::pin::pin!(host.finish_optimising());
    if tokio::time::timeout(NOTICED, &mut optimising).await.is_err() {
        if io::stderr().is_terminal() {
            let _ = writeln!(io::stderr(), "Optimising heavy cases for their next run. Ctrl-C skips this.");
        }
        optimising.await;
    }
}

pub fn make_out(out: &Path) -> Result<(), Failure> {
    std::fs::create_dir_all(out).map_err(|error| Failure::unwritten_report(format!("{}: {error}", out.display())))
}
