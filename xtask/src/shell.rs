//! The repository's folders, and running programs in it.

use std::error::Error;
use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// The one profile and package selection of all host builds, so that wasmtime is compiled once.
pub const HOST: [&str; 3] = ["--release", "--workspace", "--locked"];
pub const WASM: &str = "wasm32-wasip2";

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the repository")
}

/// This program is `<target>/<profile>/xtask`.
pub fn target() -> PathBuf {
    let own = env::current_exe().expect("a running program has a path");
    own.ancestors().nth(2).expect("Cargo builds into a target folder").to_owned()
}

/// A Python virtual environment, with `node_modules` in it too.
pub fn tools() -> PathBuf {
    target().join("tools")
}

pub fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

/// Starts this program again unless the tools are on its `PATH`, so that all that it runs finds them.
pub fn enter_environment() -> Result {
    let (ours, theirs) = (tools().join("bin"), search_path());
    if theirs.first() == Some(&ours) {
        return Ok(());
    }
    let mut again = Command::new(env::current_exe()?);
    // `cargo run` sets these. Some build scripts watch them, and would run again after a plain `cargo build`.
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
            again.env_remove(name);
        }
    }
    // Debian puts servers in /usr/sbin, which a user's PATH lacks.
    again.env("PATH", env::join_paths([vec![ours], theirs, vec!["/usr/sbin".into()]].concat())?);
    Err(again.args(env::args_os().skip(1)).env("NODE_PATH", tools().join("node_modules")).exec().into())
}

/// A program in the repository's root.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    command
}

/// The same, for a program that builds guest crates. They all share one target folder.
pub fn guest(program: impl AsRef<OsStr>) -> Command {
    let mut command = command(program);
    command.env("CARGO_TARGET_DIR", target().join("guest"));
    command
}

/// Removes a folder, if it is there.
pub fn remove(folder: &Path) -> Result {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(format!("{}: {error}", folder.display()).into()),
        _ => Ok(()),
    }
}

fn line(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    Vec::from_iter(words.map(OsStr::to_string_lossy)).join(" ")
}

/// Shows a command and runs it. It must succeed.
pub fn run(command: &mut Command) -> Result {
    eprintln!("$ {}", line(command));
    let status = command.status().map_err(|error| format!("cannot run `{}`: {error}", line(command)))?;
    if status.success() { Ok(()) } else { Err(format!("`{}` ended with {status}", line(command)).into()) }
}

/// The standard output of a command that must succeed.
pub fn read(command: &mut Command) -> Result<String> {
    let done = command.stderr(Stdio::inherit()).output();
    let done = done.map_err(|error| format!("cannot run `{}`: {error}", line(command)))?;
    if !done.status.success() {
        return Err(format!("`{}` ended with {}", line(command), done.status).into());
    }
    Ok(String::from_utf8(done.stdout)?)
}

/// Runs every command, so that one failure hides no other.
pub fn run_all(commands: impl IntoIterator<Item = Command>) -> Result {
    let failures = commands.into_iter().filter_map(|mut command| run(&mut command).err());
    let failures = Vec::from_iter(failures.map(|failure| failure.to_string()));
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\nerror: ").into()) }
}

/// Builds the release binary, unless `TEEBOX_BIN` names another.
pub fn teebox() -> Result<PathBuf> {
    crate::tools::wasm_target()?;
    if let Some(path) = env::var_os("TEEBOX_BIN") {
        return Ok(std::path::absolute(path)?);
    }
    run(command("cargo").arg("build").args(HOST))?;
    Ok(target().join("release/teebox"))
}
