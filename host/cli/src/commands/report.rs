//! `teebox report`

use super::run::{clear_out, make_out};
use crate::failure::Failure;
use crate::setup::Place;
use std::path::PathBuf;
use teebox_report::{Runs, Terminal, TerminalOptions};

#[derive(clap::Args)]
pub struct Args {
    /// A run's folder or its events.jsonl; for a sharded run, one for each shard
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// The folder to write; an earlier run in it is cleared
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Print only what went wrong, and how the run ended
    #[arg(long, short)]
    quiet: bool,
}

pub fn report(place: Place, Args { runs, out, quiet }: Args) -> Result<u8, Failure> {
    clear_out(&out, &place, runs.iter().cloned())?;
    let runs = Runs::check(&runs)?;
    make_out(&out)?;
    Ok(runs.write(&out, vec![Box::new(Terminal::new(TerminalOptions { quiet, folder: out.clone() }))])?)
}
