//! Runs bundles as they arrive. It knows no reporter and no packer: the caller lends those.
//!
//! An event or a poll only means "look again". A look compares the folders with what was seen before, each case that
//! a change may touch is planned, and it runs if the plan's `inputs` differ from those of its last run.

mod cases;
mod lookout;
mod running;
mod shelf;
mod stamp;
mod supports;

pub use cases::WatchedCase;
pub use running::{MOST_RUNS, Refused, Request};

use crate::{Home, Host, Known, Stop};
use cases::Cases;
use std::collections::{HashMap, HashSet};
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use teebox_core::Diagnostic;
use teebox_core::event::Reporter;
use tokio::sync::{Notify, Semaphore};

/// What the watcher needs of its caller. All but `tell` are called where they may block.
pub trait Hooks: Send + Sync {
    /// The reporters of a run that is about to start in `folder`.
    fn reporters(&self, folder: &Path) -> io::Result<Vec<Box<dyn Reporter>>>;

    /// The run in `folder` has ended, well or not.
    fn after_run(&self, watcher: &Watcher, folder: &Path);

    /// Packs the sources that have changed, and gives the digests of all the bundles that it stands for. `None` if
    /// nothing is built here.
    fn build(&self) -> Option<HashSet<String>>;

    fn tell(&self, notice: Notice);
}

/// What the operator should hear of, though no run reports it.
pub enum Notice {
    Note(String),
    Error(String),
}

pub struct Watcher {
    host: Arc<Host>,
    hooks: Box<dyn Hooks>,
    /// The words of a command that runs a case by hand, less the case.
    rerun: Vec<String>,
    stop: Stop,
    state: Mutex<State>,
    look_again: Arc<Notify>,
    /// Wakes the one who starts the cases that are due.
    has_work: Notify,
    /// A run holds one from its planning to its last report.
    places: Arc<Semaphore>,
    _lock: File,
}

#[derive(Default)]
struct State {
    cases: Cases,
    known: Known,
    built: HashSet<String>,
    running: HashMap<PathBuf, Stop>,
    /// Files that were not what the last look took them for.
    doubted: Vec<PathBuf>,
    /// Why no report can be written, for as long as that lasts.
    blocked: Option<String>,
}

impl Watcher {
    /// Fails if another watcher has this home. `stop` ends the watcher and all its runs.
    pub fn new(
        host: Arc<Host>,
        hooks: Box<dyn Hooks>,
        rerun: Vec<String>,
        stop: Stop,
    ) -> Result<Arc<Self>, Diagnostic> {
        Ok(Arc::new(Watcher {
            _lock: lock(&host.home)?,
            host,
            hooks,
            rerun,
            stop,
            state: Mutex::default(),
            look_again: Arc::default(),
            has_work: Notify::new(),
            places: Arc::new(Semaphore::new(MOST_RUNS)),
        }))
    }

    /// Returns when stopped, after the last report. A case that is there now does not run if its `inputs` are among
    /// `already_ran`.
    pub async fn watch(self: &Arc<Self>, already_ran: HashSet<String>) {
        tokio::select! {
            biased;
            () = self.stop.interrupted() => {}
            () = lookout::keep_looking(self, already_ran) => {}
            () = self.keep_starting() => {}
        }
        let _all_ended = self.places.acquire_many(MOST_RUNS as u32).await;
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    /// Saves the wait for a poll, where the folder sends no events.
    pub fn look_now(&self) {
        self.look_again.notify_one();
    }

    /// Sorted by name.
    pub fn cases(&self) -> Vec<WatchedCase> {
        self.state().cases.list()
    }

    /// The bundles of `testcases/` and `models/`, as of the last look.
    pub fn known(&self) -> Known {
        self.state().known.clone()
    }

    /// For each case that is there, the `inputs` with which it last ran to its end.
    pub fn already_ran(&self) -> Vec<String> {
        self.state().cases.already_ran()
    }

    /// The folders of the runs that are under way.
    pub fn running(&self) -> HashSet<PathBuf> {
        self.state().running.keys().cloned().collect()
    }

    /// Why no run can start just now.
    pub fn blocked(&self) -> Option<String> {
        self.state().blocked.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

/// Locks the home's own folder, which needs no room on the disk, leaves nothing behind a killed process, and holds
/// when someone clears `logs/`.
fn lock(home: &Home) -> Result<File, Diagnostic> {
    let root = home.logs.with_file_name(".");
    let unusable = |error| Diagnostic::in_file(&root, format!("the home cannot be locked: {error}"));
    let folder = File::open(&root).map_err(unusable)?;
    match folder.try_lock() {
        Ok(()) => Ok(folder),
        Err(TryLockError::Error(error)) => Err(unusable(error)),
        Err(TryLockError::WouldBlock) => {
            Err(Diagnostic::new("another `teebox watch` or `teebox serve` is already running on this home")
                .with_remedy("stop that one, or give this one a home of its own with --home"))
        }
    }
}

/// Runs `work` where it may block. A panic in it is ours.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
