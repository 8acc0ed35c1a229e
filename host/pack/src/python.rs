//! Building Python folders with componentize-py.

use crate::PackOptions;
use crate::draft::Draft;
use crate::source::SourceFolder;
use crate::work::WorkDir;
use teebox_core::Diagnostic;

pub fn build(_: &SourceFolder, _: &str, _: &WorkDir, _: &PackOptions) -> Result<Draft, Diagnostic> {
    let _ = crate::embedded::PYTHON;
    Err(Diagnostic::new("packing Python is not built yet"))
}
