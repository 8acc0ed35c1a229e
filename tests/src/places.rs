//! Where the binary, the sources and the tools are.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn repo() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn fixtures() -> PathBuf {
    repo().join("tests/fixtures")
}

/// A test's executable is `<target>/<profile>/deps/<name>`.
fn profile() -> PathBuf {
    env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned()
}

/// Cargo's target folder.
pub fn target() -> PathBuf {
    profile().parent().unwrap().to_owned()
}

/// The target folder of all guest builds.
pub fn guest_target() -> PathBuf {
    target().join("guest")
}

pub fn binary() -> PathBuf {
    let path = env::var_os("TEEBOX_BIN").map_or_else(|| profile().join("teebox"), PathBuf::from);
    path.canonicalize().unwrap_or_else(|error| panic!("{}: {error}; run `cargo xtask test`", path.display()))
}

fn search_path() -> OsString {
    let first = [binary().parent().unwrap().to_owned(), target().join("tools/bin")];
    env::join_paths(first.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap_or_default()))).unwrap()
}

/// Any program, in the tests' environment: `teebox` and the tools are on `PATH`, the cache of compiled code and the
/// guest target folder are shared, and no variable of the user's changes what teebox does.
pub fn tool(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    let ours = env::vars_os().map(|(name, _)| name).filter(|name| name.as_encoded_bytes().starts_with(b"TEEBOX_"));
    let ambient = ["CI", "GITHUB_ACTIONS", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "CARGO_TERM_COLOR"];
    for name in ours.chain(ambient.map(Into::into)) {
        command.env_remove(name);
    }
    command
        .env("PATH", search_path())
        .env("NODE_PATH", target().join("tools/node_modules"))
        .env("TEEBOX_CACHE", target().join("e2e/cache"))
        .env("CARGO_TARGET_DIR", guest_target());
    command
}
