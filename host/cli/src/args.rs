//! The command line.

use crate::commands::{check, init, list, manual, new, pack, proforma, report, run, serve, test, watch};
use clap::{Parser, Subcommand};
use std::path::PathBuf;

const AFTER_HELP: &str = "\
Exit codes:
  0    passed
  1    failed
  2    the command line, a project or a configuration is invalid; nothing ran
  3    error, or a report could not be written
  4    a case could not be prepared, nothing was selected, or every test was skipped
  130  stopped by SIGINT (143: SIGTERM)

Environment:
  TEEBOX_HOME       the home, unless --home is given
  TEEBOX_TESTCASES  the folder of bundles, instead of the home's testcases/
  TEEBOX_CONFIGS    the folder of configurations, instead of the home's configs/
  TEEBOX_CACHE      the cache of compiled code, instead of teebox/ in the user's cache folder";

/// Runs test cases, packed as WebAssembly bundles, in sandboxes
#[derive(Parser)]
#[command(name = "teebox", version, after_long_help = AFTER_HELP, max_term_width = 120)]
pub struct Cli {
    /// The folder with testcases/, configs/, projects/, models/ and logs/ [default: the current folder]
    #[arg(long, global = true, value_name = "DIR", display_order = 900)]
    pub home: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Make a home with sample bundles, a configuration and a project
    Init(init::Args),
    /// Run a project, bundle files, or cases by name; never builds
    Run(run::Args),
    /// Show what `run` would execute, and why anything is left out
    List(list::Args),
    /// Validate bundles, configurations and projects without running tests
    Check(check::Args),
    /// Scaffold a case, named after its folder
    New(new::Args),
    /// Build source folders into bundles
    Pack(pack::Args),
    /// Pack, then run: a case, a plain Cargo package or workspace, or a folder of Python tests
    Test(test::Args),
    /// Run each bundle in testcases/ as it arrives or changes
    Watch(watch::Args),
    /// Watch, with a web console and an HTTP API
    Serve(serve::Args),
    /// Write a whole run folder from the journal of one run, or of all its shards
    Report(report::Args),
    /// Print the PICS and PIXIT forms of a conformance suite
    Proforma(proforma::Args),
    /// Print the script that completes teebox's commands in a shell
    Completions(manual::CompletionsArgs),
    /// Print the man page, or write one for each command into a folder
    Man(manual::ManArgs),
}
