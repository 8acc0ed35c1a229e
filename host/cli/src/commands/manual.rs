//! `teebox completions` and `teebox man`

use crate::args::Cli;
use crate::failure::Failure;
use crate::output;
use clap::CommandFactory;
use std::path::PathBuf;
use teebox_core::level::exit;

#[derive(clap::Args)]
pub struct CompletionsArgs {
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct ManArgs {
    /// Write teebox.1, and a page for each command, into this folder
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub fn completions(CompletionsArgs { shell }: CompletionsArgs) -> Result<u8, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "teebox", &mut script);
    output::write(|out| out.write_all(&script)).map(|()| exit::PASSED)
}

pub fn man(ManArgs { folder }: ManArgs) -> Result<u8, Failure> {
    match folder {
        Some(folder) => std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
            .map_err(|error| Failure::new(exit::ERROR, format!("{} cannot be written: {error}", folder.display())))?,
        None => output::write(|out| clap_mangen::Man::new(Cli::command()).render(out))?,
    }
    Ok(exit::PASSED)
}
