//! Support for the end-to-end tests in `tests/`, which drive the real binary on real components.
//!
//! ```no_run
//! use teebox_e2e::{Home, fixture};
//!
//! let home = Home::new();
//! home.install(&fixture("faults").named("mine").with("config.xml", "<config/>"));
//! let run = home.run(&["--filter", "mine/checks::fails"]);
//! run.exits(1).test("mine", "checks::fails").is("failed").says("check");
//! ```
//!
//! The binary is `TEEBOX_BIN`, or else the `teebox` of the profile that built the tests.
//!
//! # Fixtures
//!
//! Each folder `tests/fixtures/NAME` that has a `src/` is a member of one guest workspace, so dependencies build once.
//! Its `Cargo.toml` needs a package name of its own, no `[workspace]`, and `teebox-sdk.workspace = true` for the SDK.
//! A folder that stands alone is named under `exclude` in `tests/fixtures/Cargo.toml`.

mod bundle;
mod command;
mod home;
mod places;
mod readers;
mod run;

pub use bundle::{Bundle, fixture, packed};
pub use command::{Output, Running, Teebox};
pub use home::{Home, files_in};
pub use places::{binary, fixtures, guest_target, repo, target, tool};
pub use readers::{junit, pages, terminal};
pub use run::{Outcome, Run, journal};
pub use rustix::process::Signal;

use std::net::TcpListener;
use std::time::{Duration, Instant};

/// So long that only a hang reaches it, even behind other tests' builds.
const PATIENCE: Duration = Duration::from_secs(600);

/// A loopback port that nothing listened on a moment ago.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr()).unwrap().port()
}

/// Polls until `probe` gives a value.
#[track_caller]
pub fn wait_for<T>(what: &str, probe: impl FnMut() -> Option<T>) -> T {
    poll(PATIENCE, probe).unwrap_or_else(|| panic!("gave up waiting for {what}"))
}

fn poll<T>(limit: Duration, mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        match probe() {
            None if started.elapsed() < limit => std::thread::sleep(Duration::from_millis(10)),
            found => return found,
        }
    }
}

/// Asserts that `text` holds `part`.
#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Asserts that `text` does not hold `part`.
#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
