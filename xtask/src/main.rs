//! The repository's own commands: `cargo xtask COMMAND`.

mod bench;
mod demo;
mod dist;
mod installs;
mod lint;
mod published;
mod shell;
mod slurm;
mod test;
mod tools;

use shell::Result;
use std::process::ExitCode;

const USAGE: &str = "\
usage: cargo xtask COMMAND

  demo             Build teebox, pack the examples and run them
  test [ARGS…]     Install what the tests need and run them all, or pass ARGS to `cargo test` of the host
  lint             Check Rust with rustfmt and clippy, and Python with ruff and mypy
  bench [GROUP…]   Time teebox beside its peers
  published        Compare the results of published packages' own tests, natively and under teebox
  dist             Make a release archive
  installs         Check each way to install teebox
  slurm            Run the job-array example on a Slurm of one node";

fn main() -> ExitCode {
    let done = shell::enter_environment().and_then(|()| dispatch());
    done.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn dispatch() -> Result {
    let words = Vec::from_iter(std::env::args().skip(1));
    match words.split_first().map(|(command, args)| (command.as_str(), args)) {
        Some(("demo", [])) => demo::run(),
        Some(("test", args)) => test::run(args),
        Some(("lint", [])) => lint::run(),
        Some(("bench", args)) => tools::install_all().and_then(|()| bench::run(args)),
        Some(("published", [])) => tools::install_all().and_then(|()| published::run()),
        Some(("dist", [])) => dist::run(),
        Some(("installs", [])) => installs::run(),
        Some(("slurm", [])) => slurm::run(),
        _ => Err(USAGE.into()),
    }
}
