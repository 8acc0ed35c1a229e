//! The `teebox` command: arguments, wiring, error text and exit codes.

mod args;
mod commands;
mod failure;
mod output;
mod rerun;
mod selection;
mod setup;
mod signals;
mod stale;

use args::{Cli, Command};
use clap::Parser;
use failure::Failure;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // teebox also serves as its own compiler, as a supervisor of helper processes, and as a wrapper around rustc.
    let other_role = teebox_sandbox::compiler_main().or_else(teebox_executor::supervisor_main);
    if let Some(code) = other_role.or_else(teebox_pack::rustc_wrapper) {
        return code;
    }
    let cli = Cli::try_parse().unwrap_or_else(|refusal| {
        if refusal.use_stderr() {
            commands::run::clear_out_of_refused_command();
        }
        refusal.exit()
    });
    ExitCode::from(dispatch(cli).unwrap_or_else(Failure::show))
}

fn dispatch(Cli { home, command }: Cli) -> Result<u8, Failure> {
    let place = setup::Place::new(home);
    match command {
        Command::Init(args) => commands::init::init(place, args),
        Command::Run(args) => commands::run::run(place, args),
        Command::List(args) => commands::list::list(place, args),
        Command::Check(args) => commands::check::check(place, args),
        Command::New(args) => commands::new::new(place, args),
        Command::Pack(args) => commands::pack::pack(place, args),
        Command::Test(args) => commands::test::test(place, args),
        Command::Watch(args) => commands::watch::watch(place, args),
        Command::Serve(args) => commands::serve::serve(place, args),
        Command::Report(args) => commands::report::report(place, args),
        Command::Proforma(args) => commands::proforma::proforma(place, args),
        Command::Completions(args) => commands::manual::completions(args),
        Command::Man(args) => commands::manual::man(args),
    }
}
