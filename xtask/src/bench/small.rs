//! Many small tests, beside cargo-nextest and `cargo test` on the same tests built natively.

use super::cases::{SUBJECT, package, small_tests};
use super::measure::{Contestant, faster, grouped, memory, output, race, under};
use super::{Bench, Result, remove};
use std::path::PathBuf;
use std::time::Duration;

pub fn run(bench: &Bench) -> Result {
    let sdk = bench.sdk_case("small-sdk", SUBJECT, &small_tests(10_000, "check_eq"))?;
    let sdk = bench.home_with("small-sdk", &[&sdk])?;
    let (source, plain) = plain_package(bench, 10_000)?;
    let cold_cache = bench.work.join("cold-cache");
    let cold = |home| {
        let mut command = bench.teebox(home, &["run"]);
        command.env("TEEBOX_CACHE", &cold_cache);
        Contestant::passing(command, 10_000).before_each(|| remove(&cold_cache))
    };
    let mut cargo_test = bench.tool("cargo", &source);
    cargo_test.args(["test", "--lib"]);
    let [of_sdk, of_plain, cold_sdk, cold_plain, nextest, cargo_test] = race([
        Contestant::passing(bench.teebox(&sdk, &["run"]), 10_000),
        Contestant::passing(bench.teebox(&plain, &["run"]), 10_000),
        cold(&sdk),
        cold(&plain),
        nextest(bench, &source, &[], "10000 passed")?,
        Contestant::new(cargo_test, "10000 passed"),
    ])?;
    for (kind, warm, cold) in [("SDK", of_sdk, cold_sdk), ("unmodified `#[test]`", of_plain, cold_plain)] {
        let work = format!("10,000 small tests, {kind}");
        faster(&work, warm, "cargo-nextest", nextest, 100.0);
        faster(&work, warm, "`cargo test`", cargo_test, 1.0);
        faster(&format!("{work}, empty cache"), cold, "cargo-nextest", nextest, 10.0);
    }
    memory("10,000 small tests, SDK: peak memory", &bench.teebox(&sdk, &["run"]), 200)?;
    fewer_tests(bench, 2000)
}

fn fewer_tests(bench: &Bench, count: usize) -> Result {
    let (source, home) = plain_package(bench, count)?;
    let one_test = format!("plain-{count}/from_0::weighs_0");
    let mut no_op = bench.tool("cargo", &source);
    no_op.args(["test", "--lib", "--no-run"]);
    let [ours, nextest, whole_loop, no_op] = race([
        Contestant::passing(bench.teebox(&home, &["run"]), count),
        nextest(bench, &source, &[], &format!("{count} passed"))?,
        Contestant::passing(bench.teebox(&source, &["test", "--filter", &one_test]), 1),
        Contestant::new(no_op, "Finished"),
    ])?;
    faster(&format!("{} small tests, unmodified `#[test]`", grouped(count)), ours, "cargo-nextest", nextest, 20.0);
    let beyond = super::measure::Time(whole_loop.0.saturating_sub(no_op.0));
    under(
        "`teebox test` of one of them, nothing changed, beyond Cargo's no-op build",
        beyond,
        Duration::from_millis(300),
    );
    Ok(())
}

/// Its source folder, and a home with its bundle.
fn plain_package(bench: &Bench, count: usize) -> Result<(PathBuf, PathBuf)> {
    let name = format!("plain-{count}");
    let tests = format!("{SUBJECT}\n{}", small_tests(count as u64, "assert_eq"));
    let source = bench.source(&name, &[("Cargo.toml", &package(&name, "")), ("src/lib.rs", &tests)])?;
    let home = bench.home_with(&name, &[&source])?;
    Ok((source, home))
}

/// Builds first, so that no build is timed.
pub fn nextest<'a>(bench: &Bench, source: &std::path::Path, flags: &[&str], proof: &str) -> Result<Contestant<'a>> {
    let command = || {
        let mut command = bench.tool("cargo", source);
        command.args(["nextest", "run"]).args(flags);
        command
    };
    output(command().arg("--no-run"))?;
    Ok(Contestant::new(command(), proof))
}
