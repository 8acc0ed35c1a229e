//! Stands in for the `test` crate, which the code that rustc generates for `#[test]` calls. It turns a test binary
//! into a component that exports `teebox:plugin/suite`.
//!
//! `teebox pack` compiles it with the user's toolchain, and names it to rustc by `--extern test=…`.

#![feature(test, internal_output_capture)]
#![allow(internal_features)]

extern crate test as stock;

mod abi;
mod failure;
mod suite;

pub use stock::*;

use std::cell::Cell;
use std::process::{ExitCode, Termination};
use std::sync::{Arc, Mutex};

type Tests = &'static [&'static TestDescAndFn];

thread_local! {
    static TESTS: Cell<Tests> = const { Cell::new(&[]) };
}

/// All that a test binary's `main` does. Here it only hands over the table of tests.
pub fn test_main_static<const N: usize>(tests: &'static [&'static TestDescAndFn; N]) {
    if N > 0 {
        // By this text in the binary, `teebox pack` knows that the target has tests.
        std::hint::black_box(env!("TEEBOX_HAS_TESTS"));
    }
    TESTS.set(tests);
}

/// Judges what a test returned. `Termination` only prints an error, so this catches what it prints.
pub fn assert_test_result<T: Termination>(result: T) -> Result<(), String> {
    let mut result = Some(result);
    judge(&mut || result.take().map_or(ExitCode::FAILURE, T::report))
}

#[inline(never)]
fn judge(report: &mut dyn FnMut() -> ExitCode) -> Result<(), String> {
    let printed = Arc::new(Mutex::new(Vec::new()));
    std::io::set_output_capture(Some(printed.clone()));
    let code = report();
    std::io::set_output_capture(None);
    if code == ExitCode::SUCCESS {
        return Ok(());
    }
    let printed = printed.lock().map(|bytes| String::from_utf8_lossy(&bytes).trim_end().to_owned()).unwrap_or_default();
    Err(if printed.is_empty() { "the test returned an exit code that means failure".to_owned() } else { printed })
}
