//! Scaffolds cases, and builds source folders into bundles.

mod cargo;
mod draft;
mod embedded;
mod files;
mod prebuilt;
mod python;
mod scaffold;
mod source;
mod tool;
mod unrun;
mod work;

pub use cargo::rustc_wrapper;
pub use scaffold::{Lang, ScaffoldOptions, Service, scaffold};
pub use source::{is_source_folder, source_digest};

use source::{Recipe, SourceFolder};
use std::path::{Path, PathBuf};
use teebox_core::Diagnostic;
use teebox_core::manifest::Manifest;
use work::WorkDir;

#[derive(Clone, Debug, Default)]
pub struct PackOptions {
    /// Where the bundles go. With `None`, below `target/teebox`.
    pub out_dir: Option<PathBuf>,
    /// Optimises fully, without debug assertions and overflow checks.
    pub release: bool,
    /// Passed on to Cargo: features, packages, targets.
    pub cargo_args: Vec<String>,
    /// Leaves out progress. Errors and warnings still show.
    pub quiet: bool,
}

#[derive(Clone, Debug)]
pub struct Packed {
    pub bundle: PathBuf,
    /// The folder that it was built from, absolute.
    pub source: PathBuf,
    pub manifest: Manifest,
    /// The `target/teebox` folder in which it was built.
    pub work_dir: PathBuf,
}

/// Builds a source folder. A Cargo package without a manifest of ours gives a bundle for each target that has tests,
/// which may be none; any other folder gives one. A bundle that is up to date is left untouched.
pub fn pack(dir: impl AsRef<Path>, options: &PackOptions) -> Result<Vec<Packed>, Diagnostic> {
    let folder = SourceFolder::open(dir.as_ref())?;
    let recipe = folder.recipe()?;
    // Taken before the build, so that an edit during it leaves the bundle stale.
    let digest = folder.digest()?;
    let (work, drafts) = match recipe {
        Recipe::Cargo => {
            let workspace = cargo::Workspace::load(&folder.path)?;
            let work = WorkDir::lock(workspace.work_dir())?;
            let drafts = cargo::build(&folder, &workspace, &work, options)?;
            (work, drafts)
        }
        Recipe::Prebuilt(manifest, component) => {
            (WorkDir::lock(work::beside(&folder.path))?, vec![prebuilt::draft(&folder, manifest, &component)?])
        }
        Recipe::Python => {
            let work = WorkDir::lock(work::beside(&folder.path))?;
            let draft = python::build(&folder, &digest, &work, options)?;
            (work, vec![draft])
        }
    };
    let out_dir = options.out_dir.clone().unwrap_or_else(|| work.folder_for("bundles", &folder.path));
    let packed =
        drafts.into_iter().map(|draft| draft.write(&digest, &out_dir, &work)).collect::<Result<Vec<_>, _>>()?;
    if options.out_dir.is_none() && options.cargo_args.is_empty() {
        draft::remove_others(&out_dir, &packed);
    }
    Ok(packed)
}
