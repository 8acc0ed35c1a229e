//! Ends a run early. The reason can only escalate.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::SeqCst};
use teebox_core::level::exit;
use tokio_util::sync::CancellationToken;

/// How the reason begins for which a stopped run skips a test or case.
pub const NEVER_STARTED: &str = "never started: the run was stopped by";

/// Clones stop the same run.
#[derive(Clone, Default)]
pub struct Stop(Arc<State>);

#[derive(Default)]
struct State {
    has_failed_fast: AtomicBool,
    /// An exit code, or 0.
    signal: AtomicU8,
    cut_off: CancellationToken,
}

impl Stop {
    /// Cuts off the running tests, and starts no more. The run ends with `exit_code`, 130 or 143.
    pub fn interrupt(&self, exit_code: u8) {
        let _ = self.0.signal.compare_exchange(0, exit_code, SeqCst, SeqCst);
        self.0.cut_off.cancel();
    }

    pub async fn interrupted(&self) {
        self.0.cut_off.cancelled().await;
    }

    pub fn signal(&self) -> Option<u8> {
        Some(self.0.signal.load(SeqCst)).filter(|&code| code != 0)
    }

    /// Lets the running tests finish, and starts no more.
    pub(crate) fn fail_fast(&self) {
        self.0.has_failed_fast.store(true, SeqCst);
    }

    pub(crate) fn cut_off(&self) -> &CancellationToken {
        &self.0.cut_off
    }

    /// What stopped the run, if anything has.
    pub(crate) fn cause(&self) -> Option<&'static str> {
        match self.signal() {
            Some(exit::TERMINATED) => Some("SIGTERM"),
            Some(_) => Some("an interrupt"),
            None => self.0.has_failed_fast.load(SeqCst).then_some("fail-fast"),
        }
    }

    /// The reason for skipping whatever has not started, once the run is stopped.
    pub(crate) fn never_started(&self) -> Option<String> {
        self.cause().map(|cause| format!("{NEVER_STARTED} {cause}"))
    }
}
