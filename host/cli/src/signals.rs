//! Turns SIGINT and SIGTERM into an orderly stop.

use crate::failure::Failure;
use teebox_core::level::exit;
use teebox_executor::Stop;
use tokio::signal::unix::{SignalKind, signal};

/// Gives what the first signal stops. A later one ends the process at once, in case a reporter hangs.
pub fn listen() -> Result<Stop, Failure> {
    let failed = |error| Failure::new(exit::ERROR, format!("signals cannot be handled: {error}"));
    let mut interrupts = signal(SignalKind::interrupt()).map_err(failed)?;
    let mut terminations = signal(SignalKind::terminate()).map_err(failed)?;
    // Once it has a handler, a write past `ulimit -f` fails like one to a full disk, and no longer kills in silence.
    drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw())).map_err(failed)?);
    let stop = Stop::default();
    let stopping = stop.clone();
    tokio::spawn(async move {
        let mut next = async || {
            tokio::select! {
                _ = interrupts.recv() => exit::INTERRUPTED,
                _ = terminations.recv() => exit::TERMINATED,
            }
        };
        stopping.interrupt(next().await);
        // Wrappers such as `timeout` send one signal twice: to the process, and to its group.
        let echoes = async {
            loop {
                next().await;
            }
        };
        let _: Result<(), _> = tokio::time::timeout(std::time::Duration::from_secs(3), echoes).await;
        std::process::exit(next().await.into());
    });
    Ok(stop)
}
