//! Building Cargo packages.

mod abi;
mod case;
mod failure;
mod plain;
mod runner;
mod workspace;
mod wrapper;

pub use workspace::Workspace;
pub use wrapper::rustc_wrapper;

use crate::PackOptions;
use crate::draft::Draft;
use crate::source::SourceFolder;
use crate::work::WorkDir;
use teebox_core::Diagnostic;

const TARGET: &str = "wasm32-wasip2";

pub fn build(
    folder: &SourceFolder,
    workspace: &Workspace,
    work: &WorkDir,
    options: &PackOptions,
) -> Result<Vec<Draft>, Diagnostic> {
    match &folder.manifest {
        Some(manifest) => Ok(vec![case::build(folder, manifest, workspace, work, options)?]),
        None => plain::build(folder, workspace, work, options),
    }
}
