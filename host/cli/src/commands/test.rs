//! `teebox test`: the author's loop.

use super::pack::{Build, sources_of_home};
use super::run::{Execution, command_words};
use crate::failure::Failure;
use crate::selection::Selection;
use crate::setup::Place;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use teebox_core::manifest::Kind;
use teebox_core::{Diagnostic, printable};
use teebox_executor::{Entry, Target};
use teebox_pack::PackOptions;

#[derive(clap::Args)]
pub struct Args {
    /// Source folders [default: those in the home's testcases/, or else the current folder]
    #[arg(value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Write each program's output into its reference files
    #[arg(long)]
    bless: bool,
    #[command(flatten)]
    build: Build,
    #[command(flatten)]
    execution: Execution,
    #[command(flatten)]
    selection: Selection,
}

pub fn test(place: Place, Args { folders, bless, build, execution, mut selection }: Args) -> Result<u8, Failure> {
    execution.clear_out(&place, folders.iter().chain(selection.inputs()).cloned().chain([".".into()]))?;
    let typed = folders.iter().map(|folder| folder.display().to_string());
    let release = build.release.then(|| "--release".to_owned());
    let rerun = command_words("test", &place, typed.chain(release).chain(selection.configuration.words()));

    let folders = if folders.is_empty() { sources_of_home(&place)? } else { folders };
    let how = build.options(None, execution.quiet);
    for service in selection.configuration.service.iter_mut().filter(|service| service.is_dir()) {
        let packed = teebox_pack::pack(&service, &PackOptions { cargo_args: Vec::new(), ..how.clone() })?;
        let bundle =
            packed.into_iter().find(|packed| packed.manifest.kind == Kind::Service).map(|packed| packed.bundle);
        *service = bundle.ok_or_else(|| {
            Diagnostic::in_file(&service, "is no service").with_remedy("write kind = \"service\" in its teebox.toml")
        })?;
    }
    let mut options = selection.options(&place.home, &mut Vec::new())?;
    let (mut cases, mut work_dir) = (Vec::new(), None);
    for folder in &folders {
        for packed in teebox_pack::pack(folder, &how)? {
            let entries = if packed.manifest.kind == Kind::Case { &mut cases } else { &mut options.built };
            entries.push(Entry::open(&packed.bundle));
            work_dir.get_or_insert(packed.work_dir);
            options.bless.extend(bless.then_some((packed.bundle, packed.source)));
        }
    }
    options.rerun = rerun;
    if !how.cargo_args.is_empty() {
        options.rerun_tail = ["--".to_owned()].into_iter().chain(how.cargo_args).collect();
    }
    let logs = match place.is_home() {
        true => place.home.logs.clone(),
        false => work_dir.unwrap_or_else(|| folders[0].join("target/teebox")).join("logs"),
    };
    let blessed = Arc::clone(&options.blessed);
    let code = execution.execute(&place, &logs, vec![Target::Bundles(cases)], options, !how.release)?;
    let here = std::env::current_dir().unwrap_or_default();
    for file in blessed.lock().unwrap().iter() {
        // Not among the last lines of standard output, which say how the run ended.
        let shown = file.strip_prefix(&here).unwrap_or(file).display().to_string();
        let _ = writeln!(std::io::stderr(), " blessed {}", printable(&shown));
    }
    Ok(code)
}
