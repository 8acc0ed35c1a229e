//! Conformance testing after ITU-T X.293: what a suite declares, and what a lab answers.

mod proforma;

pub use proforma::*;
