mod answers;
mod config;
mod conformance;
mod manifest;
mod project;
mod schemas;
mod text;
mod xml;

use proptest::test_runner::{Config, RngSeed};
use teebox_core::{Diagnostic, Source};

fn source(path: &str, text: &str) -> Source {
    Source::from_bytes(path, text.as_bytes()).unwrap()
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Asserts a refusal whose text holds each of `parts`, and gives that text.
#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T, Diagnostic>, parts: &[&str]) -> String {
    let text = result.expect_err(&format!("expected {parts:?}")).to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:?} in:\n{text}");
    text
}
