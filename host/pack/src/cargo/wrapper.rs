//! The `teebox` binary as Cargo's `RUSTC_WRAPPER`, which swaps the test harness.
//!
//! What rustc generates for `#[test]` calls a crate named `test`, and `--extern` can say which crate that is. So the
//! user's source stays as it is, and needs no unstable feature.

use super::{TARGET, runner};
use crate::files::failed;
use crate::tool;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};
use teebox_core::Diagnostic;

/// Names the folder for the runner, and tells the binary that Cargo started it.
const VARIABLE: &str = "TEEBOX_RUSTC_RUNNER";
pub const NO_RUNNER: &str = "cannot build teebox's runner";
/// What a native test's thread has.
const STACK_BYTES: u32 = 2 << 20;

/// Makes a Cargo command compile through this binary.
pub fn install(cargo: &mut Command, target_dir: &Path) -> Result<(), Diagnostic> {
    // Cargo does not know of the runner, and would keep what was built against another.
    let (stamp, record) = (runner::stamp(), target_dir.join("runner.stamp"));
    if !stamp.is_saved_in(&record) {
        if target_dir.exists() {
            fs::remove_dir_all(target_dir).map_err(failed("remove", target_dir))?;
        }
        stamp.save_in(&record)?;
    }
    let teebox = env::current_exe().map_err(failed("find", Path::new("the teebox binary")))?;
    cargo.env("RUSTC_WRAPPER", teebox).env(VARIABLE, target_dir.join("runner"));
    Ok(())
}

/// Stands in for rustc if Cargo started this process for that. `main` must call it before all else.
pub fn rustc_wrapper() -> Option<ExitCode> {
    let folder = env::var_os(VARIABLE)?;
    let args: Vec<_> = env::args_os().skip(1).collect();
    let (rustc, args) = args.split_first()?;
    Some(compile(rustc, args, Path::new(&folder)).unwrap_or_else(|error| {
        tool::say(&format!("error: {error}"));
        ExitCode::FAILURE
    }))
}

fn compile(rustc: &OsStr, args: &[OsString], runner_folder: &Path) -> Result<ExitCode, Diagnostic> {
    let has = |flag: &str| args.iter().any(|arg| arg == flag);
    let mut command = Command::new(rustc);
    command.args(args);
    let for_guest = args.windows(2).any(|pair| pair[0] == "--target" && pair[1] == TARGET);
    // Cargo's questions about the target, and the probes of build scripts, are not crates.
    if for_guest && env::var_os("CARGO_CRATE_NAME").is_some() {
        // `rustc` may be a further wrapper, with the compiler as its first argument.
        let compiler =
            if env::var_os("RUSTC_WORKSPACE_WRAPPER").is_some_and(|inner| inner == rustc) { &args[0] } else { rustc };
        let runner = runner::build(compiler, runner_folder)?;
        command.arg("-L").arg(joined("dependency=", &runner.folder)).arg("--extern").arg(joined("std=", &runner.std()));
        if has("--test") {
            command.arg("--extern").arg(joined("test=", &runner.test()));
        }
        // Code that only other targets use is dead here, which `deny(warnings)` would make an error.
        if !has("--cap-lints") {
            command.args(["--cap-lints", "warn"]);
        }
        command.arg(format!("-Clink-arg=-zstack-size={STACK_BYTES}")).env("CARGO_TARGET_TMPDIR", "/tmp");
    }
    let status = command.status().map_err(failed("run", Path::new(rustc)))?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn joined(prefix: &str, path: &Path) -> OsString {
    [prefix.as_ref(), path.as_os_str()].into_iter().collect()
}
