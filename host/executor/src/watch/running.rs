//! Starts runs side by side: those that are due, and those that someone asks for.

use super::{Notice, Watcher, blocking};
use crate::{Budget, Entry, Options, Plan, Stop, Target, Trust, new_run_folder};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use teebox_core::Diagnostic;
use teebox_core::event::Reporter;
use teebox_core::level::exit;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// How many runs may be under way at once.
pub const MOST_RUNS: usize = 32;
/// As many runs start as there are cores. One that takes longer than this goes on, but keeps no other from starting.
const TURN: Duration = Duration::from_millis(500);
/// How often to try whether reports can be written again, and how much must fit.
const RETRY: Duration = Duration::from_secs(1);
const ROOM: usize = 1 << 20;

pub enum Request {
    Everything,
    Case(String),
    Project(PathBuf),
}

/// Why a run did not start.
#[derive(Debug, thiserror::Error)]
pub enum Refused {
    #[error("there is no case named {0}")]
    NoSuchCase(String),
    #[error("{0}")]
    Invalid(Diagnostic),
    #[error("{MOST_RUNS} runs are under way, which is the limit; cancel one, or wait")]
    Busy,
    #[error("{0}")]
    Unwritable(String),
}

/// A run that has its folder.
struct Opened {
    plan: Plan,
    folder: PathBuf,
    reporters: Vec<Box<dyn Reporter>>,
    stop: Stop,
}

enum Outcome {
    Whole,
    Cancelled,
    LostReport,
}

impl Watcher {
    /// Starts a run ahead of those that are due, and gives its folder.
    pub async fn start(self: &Arc<Self>, request: Request) -> Result<PathBuf, Refused> {
        let place = Arc::clone(&self.places).try_acquire_owned().map_err(|_| Refused::Busy)?;
        let watcher = Arc::clone(self);
        // In a task of its own, so that a caller who leaves strands no run half started.
        let starting = tokio::spawn(async move {
            let plan = watcher.plan_request(request).await?;
            let opened = watcher.open(plan).await.map_err(Refused::Unwritable)?;
            let folder = opened.folder.clone();
            tokio::spawn(async move {
                watcher.execute(opened, |_| {}).await;
                drop(place);
            });
            Ok(folder)
        });
        starting.await.map_err(|error| Refused::Invalid(Diagnostic::new(error)))?
    }

    /// Gives whether such a run was under way.
    pub fn cancel(&self, folder: &Path) -> bool {
        self.state().running.get(folder).map(|stop| stop.interrupt(exit::INTERRUPTED)).is_some()
    }

    /// `what` is the word by which `teebox run` would run the same.
    pub(super) fn options(&self, what: Option<&str>) -> Options {
        let state = self.state();
        Options {
            known: Some(state.known.clone()),
            trust: Trust::Pinned { built: state.built.clone() },
            budget: Some(Budget::default()),
            rerun: self.rerun.iter().cloned().chain(what.map(str::to_owned)).collect(),
            ..Options::default()
        }
    }

    pub(super) fn refuse(&self, name: &str, entries: Vec<Arc<Entry>>, why: &Diagnostic) {
        if self.state().cases.refused(name, entries, &why.to_string()) {
            self.hooks.tell(Notice::Error(format!("the case {name} does not run: {why}")));
        }
    }

    async fn plan_request(&self, request: Request) -> Result<Plan, Refused> {
        // A run of many cases reads the folder itself, and so holds its bundles whatever becomes of the files.
        let (targets, options) = match request {
            Request::Everything => (Vec::new(), Options { known: None, ..self.options(None) }),
            Request::Project(file) => {
                let options = Options { known: None, ..self.options(file.to_str()) };
                (vec![Target::Project(file)], options)
            }
            Request::Case(name) => {
                let entries = self.state().cases.entries(&name).ok_or_else(|| Refused::NoSuchCase(name.clone()))?;
                (vec![Target::Bundles(hold_newest(entries).await)], self.options(Some(&name)))
            }
        };
        Plan::draft(&self.host, targets, options).await.map_err(Refused::Invalid)
    }

    /// Never returns.
    pub(super) async fn keep_starting(self: &Arc<Self>) {
        let turns = Arc::new(Semaphore::new(self.host.jobs));
        loop {
            self.wait_for_room().await;
            let (Ok(turn), Ok(place)) =
                (Arc::clone(&turns).acquire_owned().await, Arc::clone(&self.places).acquire_owned().await)
            else {
                unreachable!("neither is ever closed")
            };
            let (due, must_come_back) = {
                let mut state = self.state();
                (if state.blocked.is_none() { state.cases.take_due() } else { None }, state.cases.has_due())
            };
            match due {
                Some(name) => drop(tokio::spawn(Arc::clone(self).take_turn(name, turn, place))),
                None => {
                    drop((turn, place));
                    let wait = if must_come_back { RETRY } else { Duration::MAX };
                    let _ = tokio::time::timeout(wait, self.has_work.notified()).await;
                }
            }
        }
    }

    async fn take_turn(self: Arc<Self>, name: String, turn: OwnedSemaphorePermit, _place: OwnedSemaphorePermit) {
        let mut running = std::pin::pin!(self.run_due(&name));
        if tokio::time::timeout(TURN, &mut running).await.is_err() {
            drop(turn);
            running.await;
        }
    }

    async fn run_due(self: &Arc<Self>, name: &str) {
        let Some(seen) = self.state().cases.entries(name) else { return };
        let held = hold_newest(seen.clone()).await;
        let digest = |entry: &Entry| entry.header().ok().map(|header| header.digest.clone());
        if let Some((changed, _)) = seen.iter().zip(&held).find(|(seen, held)| digest(seen) != digest(held)) {
            // The case is due again when its file has settled.
            return self.state().doubted.push(changed.path.clone());
        }
        let plan = match Plan::draft(&self.host, vec![Target::Bundles(held)], self.options(Some(name))).await {
            Ok(plan) => plan,
            Err(why) => return self.refuse(name, seen, &why),
        };
        let inputs: String = plan.cases().map(|case| case.inputs.as_str()).collect();
        if self.stop.signal().is_some() || !self.state().cases.claim(name, &inputs) {
            return;
        }
        let conclude = |outcome| match outcome {
            Outcome::Whole => self.state().cases.ended(name, inputs),
            Outcome::Cancelled => {}
            Outcome::LostReport => {
                self.state().cases.lost_report(name, &inputs);
                self.has_work.notify_one();
            }
        };
        match self.open(plan).await {
            Ok(opened) => self.execute(opened, conclude).await,
            Err(_) => conclude(Outcome::LostReport),
        }
    }

    async fn open(self: &Arc<Self>, plan: Plan) -> Result<Opened, String> {
        let watcher = Arc::clone(self);
        let opening = blocking(move || {
            let folder =
                new_run_folder(&watcher.host.home.logs, plan.project()).map_err(|why| why.message().to_owned())?;
            let stop = Stop::default();
            watcher.state().running.insert(folder.clone(), stop.clone());
            match watcher.hooks.reporters(&folder) {
                Ok(reporters) => Ok(Opened { plan, folder, reporters, stop }),
                Err(error) => {
                    watcher.state().running.remove(&folder);
                    Err(unwritten(error))
                }
            }
        });
        opening.await.inspect_err(|why| self.block(why.clone()))
    }

    async fn execute(self: &Arc<Self>, opened: Opened, conclude: impl FnOnce(Outcome)) {
        let Opened { plan, folder, reporters, stop } = opened;
        let mut run = std::pin::pin!(plan.run(reporters, stop.clone()));
        let ended = tokio::select! {
            ended = &mut run => ended,
            () = self.stop.interrupted() => {
                stop.interrupt(self.stop.signal().unwrap_or(exit::INTERRUPTED));
                run.await
            }
        };
        let has_lost_report = ended.broken_report.map(|why| self.block(unwritten(why))).is_some();
        conclude(match ended.exit {
            exit::INTERRUPTED | exit::TERMINATED => Outcome::Cancelled,
            _ if has_lost_report => Outcome::LostReport,
            _ => Outcome::Whole,
        });
        self.state().running.remove(&folder);
        let watcher = Arc::clone(self);
        blocking(move || watcher.hooks.after_run(&watcher, &folder)).await;
    }

    fn block(&self, why: String) {
        let why = format!("{why}\nRuns wait until {} can be written again.", self.host.home.logs.display());
        if self.state().blocked.replace(why.clone()).is_none() {
            self.hooks.tell(Notice::Error(why));
        }
        self.has_work.notify_one();
    }

    async fn wait_for_room(&self) {
        while self.blocked().is_some() {
            tokio::time::sleep(RETRY).await;
            let logs = self.host.home.logs.clone();
            let probe = move || {
                std::fs::create_dir_all(&logs)?;
                tempfile::tempfile_in(logs)?.write_all(&vec![1; ROOM])
            };
            if blocking(probe).await.is_ok() {
                self.state().blocked = None;
                self.hooks.tell(Notice::Note("reports can be written again".to_owned()));
            }
        }
    }
}

fn unwritten(why: impl std::fmt::Display) -> String {
    format!("a report could not be written: {why}")
}

/// Reads the bundle that will run into memory, so that its file may go. Older versions are only named in reports.
async fn hold_newest(entries: Vec<Arc<Entry>>) -> Vec<Arc<Entry>> {
    let newest = entries.iter().map(|entry| entry.version.clone()).max().flatten();
    let hold = move |entry: Arc<Entry>| if entry.version == newest { Entry::open(&entry.path) } else { entry };
    blocking(move || entries.into_iter().map(hold).collect()).await
}
