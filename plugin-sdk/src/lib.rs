//! Write test cases and models for teebox.
//!
//! A case is a `cdylib` for `wasm32-wasip2` with one [`#[case]`](case) module:
//!
//! ```
//! use teebox_sdk::prelude::*;
//!
//! #[case]
//! mod stack {
//!     use super::*;
//!
//!     #[setup]
//!     fn empty() -> Vec<i32> {
//!         Vec::new()
//!     }
//!
//!     /// The doc comment is the test's description in reports.
//!     #[test]
//!     fn pushes(stack: &mut Vec<i32>) {
//!         stack.push(1);
//!         check_eq!(stack.len(), 1);
//!     }
//! }
//! # fn main() {}
//! ```
//!
//! A model implements [`model::Model`].

#![allow(clippy::test_attr_in_doctest, reason = "`#[case]` takes the attribute")]

mod bindings;
mod checks;
pub mod conformance;
pub mod diff;
mod error;
mod export;
mod index;
pub mod model;
mod step;

pub use error::{Error, Result};
pub use teebox_sdk_macros::{case, group};
/// For the bindings of a service that a case imports; see [`bindings!`].
pub use wit_bindgen;

use bindings::recorder;

/// What nearly every case uses.
pub mod prelude {
    pub use crate::conformance::{Pco, preamble};
    pub use crate::{Result, attach, case, group, property};
    pub use crate::{check, check_eq, check_ne, inconclusive, log, proformas, require, require_eq, skip};
}

/// What the macros expand to.
#[doc(hidden)]
pub mod __private {
    pub use crate::bindings::{case as case_bindings, model as model_bindings};
    pub use crate::checks::{failed_check, failed_comparison};
    pub use crate::error::{FromHelper, FromStep};
    pub use crate::export::{Case, Exported, Fixture, NoSetup, NotResult, Prepared, Probe, Teardown};
    pub use crate::index::{Details, Group, Listed, Purpose, Segment, Test, assert_listed, ends, row_name};
    pub use crate::model::export::ExportedModel;
    pub use crate::step::{Ending, give_up, skip};
    pub use teebox_sdk_macros::stray_test;

    pub fn log(text: std::fmt::Arguments) {
        crate::recorder::log(&text.to_string());
    }
}

/// The value of a property of the configuration.
pub fn property(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// Adds a file to the running test's report.
pub fn attach(name: &str, content: impl AsRef<[u8]>) {
    recorder::attach(name, content.as_ref());
}

/// Adds a line to the running test's log. Takes what `format!` takes.
#[macro_export]
macro_rules! log {
    ($($text:tt)+) => { $crate::__private::log(::core::format_args!($($text)+)) };
}

/// Generates bindings for a service that the case imports. Takes the options of [`wit_bindgen::generate!`].
///
/// ```text
/// teebox_sdk::bindings!({ path: "wit", world: "client", generate_all });
/// ```
#[macro_export]
macro_rules! bindings {
    ({ $($options:tt)* }) => {
        $crate::wit_bindgen::generate!({
            runtime_path: "::teebox_sdk::wit_bindgen::rt",
            bitflags_path: "::teebox_sdk::wit_bindgen::rt::bitflags",
            $($options)*
        });
    };
}
