//! `cargo xtask lint`: formatting, lints and types. Files are found through git, so that no new one is left out.

use crate::shell::{self, HOST, Result, WASM, command, guest, read, root};
use crate::tools;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

const DENY: [&str; 4] = ["--all-targets", "--", "--deny", "warnings"];
/// Stands for users' own packages, with the faults and the old editions that those have.
const FOREIGN: &str = ":!tests/fixtures/rust";

pub fn run() -> Result {
    tools::wasm_target()?;
    tools::python()?;
    // `teebox test` builds these with rustc itself, so they are in no workspace.
    let mut runner = with(command("rustfmt"), &["--check", "--edition", "2021"]);
    runner.args(files(&["plugin-sdk/libtest/*/lib.rs"])?);
    let mut checks = vec![runner, with(command("ruff"), &["check"]), with(command("ruff"), &["format", "--check"])];
    checks.extend(mypy()?);
    for manifest in workspaces()? {
        let path = manifest.strip_prefix(root())?.to_str().ok_or("a manifest's path is not UTF-8")?;
        checks.push(with(command("cargo"), &["fmt", "--all", "--check", "--manifest-path", path]));
        let own = ["clippy", "--workspace", "--manifest-path", path];
        let clippy = match path {
            "Cargo.toml" => with(with(command("cargo"), &["clippy"]), &HOST),
            "fuzz/Cargo.toml" => with(guest("cargo"), &own),
            _ => with(with(guest("cargo"), &own), &["--target", WASM]),
        };
        checks.push(with(clippy, &DENY));
    }
    shell::run_all(checks)
}

fn with(mut command: Command, args: &[&str]) -> Command {
    command.args(args);
    command
}

fn files(patterns: &[&str]) -> Result<Vec<String>> {
    let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"];
    Ok(read(command("git").args(list).args(patterns))?.split_terminator('\0').map(str::to_owned).collect())
}

fn workspaces() -> Result<BTreeSet<PathBuf>> {
    let locate = ["locate-project", "--workspace", "--message-format", "plain", "--manifest-path"];
    let workspace = |manifest| Ok(read(command("cargo").args(locate).arg(manifest))?.trim_end().into());
    files(&["*Cargo.toml", FOREIGN])?.into_iter().map(workspace).collect()
}

/// One check for each folder of source, since two folders may have modules of one name.
fn mypy() -> Result<Vec<Command>> {
    let sources = files(&["*.py", ":!tests"])?;
    let folders = BTreeSet::from_iter(sources.iter().map(|file| file.rsplit_once('/').map_or(".", |split| split.0)));
    Ok(folders.into_iter().map(|folder| with(command("mypy"), &[folder])).collect())
}
