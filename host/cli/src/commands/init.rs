//! `teebox init`

use crate::failure::Failure;
use crate::output::{quoted, say};
use crate::setup::{Place, manifest_of};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use teebox_bundle::BundleWriter;
use teebox_core::config::Config;
use teebox_core::level::exit;

const CONFIG: &str = include_str!("../../templates/config.xml");
const PROJECT: &str = include_str!("../../templates/project.xml");
/// The sample that `CONFIG` is for.
const CONFIGURED_CASE: &str = "calculator";

#[derive(clap::Args)]
pub struct Args {
    /// The new home [default: that of --home, or the current folder]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub fn init(place: Place, Args { folder }: Args) -> Result<u8, Failure> {
    let Place { named, home } = if folder.is_some() { Place::new(folder) } else { place };
    let mut files = Vec::new();
    for sample in teebox_builtin::SAMPLES {
        let manifest = manifest_of(sample);
        let mut bundle = BundleWriter::new(&manifest, sample.component.to_vec())?;
        for (path, content) in sample.files {
            bundle.add(path, content.to_vec())?;
        }
        files.push((home.testcases.join(manifest.file_name()), bundle.to_bytes()?));
    }
    files.push((home.configs.join(Config::file_name(CONFIGURED_CASE)), CONFIG.into()));
    files.push((home.projects.join("samples.xml"), PROJECT.into()));

    let failed = |path: &Path, error| Failure::new(exit::ERROR, format!("{} cannot be made: {error}", path.display()));
    for folder in [&home.testcases, &home.configs, &home.projects, &home.models, &home.logs] {
        std::fs::create_dir_all(folder).map_err(|error| failed(folder, error))?;
    }
    for (path, content) in files {
        match write_new(&path, &content) {
            Ok(()) => say(format!("made {}", path.display()))?,
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => say(format!("kept {}", path.display()))?,
            Err(error) => return Err(failed(&path, error)),
        }
    }
    let home = named.map(|home| format!(" --home {}", quoted(&home))).unwrap_or_default();
    say(format!("To run the samples:\n  teebox run{home}"))?;
    Ok(exit::PASSED)
}

/// Leaves no part of a file, which the next `init` would keep.
fn write_new(path: &Path, content: &[u8]) -> io::Result<()> {
    std::fs::File::create_new(path)?.write_all(content).inspect_err(|_| drop(std::fs::remove_file(path)))
}
