//! `cargo xtask test`: every test of the repository.

use crate::shell::{self, HOST, Result, command, guest};
use crate::tools;

/// The guest workspaces that have unit tests, which run natively.
const GUESTS: [&str; 3] = ["plugin-sdk", "plugin-sdk/macros", "models"];

/// With `args`, only the host's tests that these select.
pub fn run(args: &[String]) -> Result {
    tools::install_all()?;
    shell::teebox()?;
    let mut host = command("cargo");
    host.args(["test", "--no-fail-fast"]).args(HOST).args(args);
    let guests = GUESTS.iter().filter(|_| args.is_empty()).map(|folder| {
        let mut cargo = guest("cargo");
        cargo.args(["test", "--no-fail-fast", "--workspace", "--locked", "--manifest-path"]);
        cargo.arg(format!("{folder}/Cargo.toml"));
        cargo
    });
    shell::run_all([host].into_iter().chain(guests))
}
