//! `teebox pack`

use crate::failure::Failure;
use crate::output::say;
use crate::setup::Place;
use crate::stale::source_folders;
use std::path::{Path, PathBuf};
use teebox_core::level::exit;
use teebox_core::{Diagnostic, manifest};
use teebox_executor::Home;
use teebox_pack::PackOptions;

#[derive(clap::Args)]
pub struct Args {
    /// Source folders [default: those in the home's testcases/, or else the current folder]
    #[arg(value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Where the bundles go [default: the home's testcases/, and its models/ for a model]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print only errors and warnings
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    build: Build,
}

#[derive(clap::Args)]
pub struct Build {
    /// Optimise fully, without debug assertions and overflow checks
    #[arg(long)]
    pub release: bool,
    /// Passed on to Cargo, such as --features or -p
    #[arg(last = true, value_name = "CARGO-ARGS")]
    cargo_args: Vec<String>,
}

impl Build {
    pub fn options(self, out_dir: Option<PathBuf>, quiet: bool) -> PackOptions {
        PackOptions { out_dir, release: self.release, cargo_args: self.cargo_args, quiet }
    }
}

/// What is built when no folder is named. Never empty.
pub fn sources_of_home(place: &Place) -> Result<Vec<PathBuf>, Failure> {
    let here = Path::new(".");
    let in_home = source_folders(&place.home.testcases);
    if place.is_home() && !in_home.is_empty() && !here.join(manifest::FILE_NAME).exists() {
        Ok(in_home)
    } else if teebox_pack::is_source_folder(here) {
        Ok(vec![here.into()])
    } else if !in_home.is_empty() {
        Ok(in_home)
    } else {
        let testcases = place.home.testcases.display();
        let nothing = Diagnostic::new(format!("there is nothing to build, here or in {testcases}"));
        Err(nothing.with_remedy("name a source folder, or make one with `teebox new DIR`").into())
    }
}

/// The folder of the home in which the bundles of a source folder belong.
pub fn shelf_for(source: &Path, home: &Home) -> PathBuf {
    let own = manifest::Manifest::read(source.join(manifest::FILE_NAME));
    if own.is_ok_and(|own| own.kind == manifest::Kind::Model) { &home.models } else { &home.testcases }.clone()
}

pub fn pack(place: Place, Args { folders, out, quiet, build }: Args) -> Result<u8, Failure> {
    let folders = if folders.is_empty() { sources_of_home(&place)? } else { folders };
    let mut options = build.options(None, quiet);
    let mut code = exit::PASSED;
    for folder in folders {
        options.out_dir = Some(out.clone().unwrap_or_else(|| shelf_for(&folder, &place.home)));
        match teebox_pack::pack(&folder, &options) {
            Ok(packed) if packed.is_empty() => {
                code = Failure::new(exit::UNPROVEN, format!("{} has no tests to pack", folder.display())).show();
            }
            Ok(_) if quiet => {}
            Ok(packed) => packed.iter().try_for_each(|packed| say(format!("packed {}", packed.bundle.display())))?,
            // One folder's fault keeps no other from being packed.
            Err(why) => code = Failure::from(why).show(),
        }
    }
    Ok(code)
}
