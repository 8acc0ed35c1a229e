//! The parts of a bundle, and writing them unless the bundle is up to date.

use crate::files::{Files, failed};
use crate::work::{Stamp, WorkDir};
use crate::{Packed, prebuilt};
use std::fs;
use std::path::{self, Path, PathBuf};
use teebox_bundle::BundleWriter;
use teebox_core::Diagnostic;
use teebox_core::manifest::{FORMAT, Manifest};

pub struct Draft {
    pub source: PathBuf,
    pub manifest: Manifest,
    /// A component, or a WASI preview 1 module.
    pub component: PathBuf,
    pub data: Files,
}

impl Draft {
    pub fn write(self, source_digest: &str, out_dir: &Path, work: &WorkDir) -> Result<Packed, Diagnostic> {
        let source = Some(source_digest.to_owned());
        let manifest = Manifest { format: Some(FORMAT), component: None, source, ..self.manifest };
        let bundle = out_dir.join(manifest.file_name());
        let record = work.folder_for("stamps", &path::absolute(&bundle).map_err(failed("write", &bundle))?);
        let inputs = Stamp::default().text(env!("CARGO_PKG_VERSION")).text(manifest.to_toml()).file(&self.component);
        let inputs = self.data.iter().fold(inputs, |stamp, (name, path)| stamp.text(name).file(path));
        if !inputs.clone().file(&bundle).is_saved_in(&record) {
            let mut writer = BundleWriter::new(&manifest, prebuilt::read_component(&self.component)?)?;
            for (name, path) in self.data {
                writer.add(&name, path)?;
            }
            writer.write(&bundle)?;
            inputs.file(&bundle).save_in(&record)?;
        }
        Ok(Packed { bundle, source: self.source, manifest, work_dir: work.path.clone() })
    }
}

/// Removes the bundles of targets and versions that are gone. Only for a folder that is teebox's own.
pub fn remove_others(folder: &Path, current: &[Packed]) {
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if current.iter().all(|packed| packed.bundle != path) {
            // One that stays only takes up room.
            let _ = fs::remove_file(path);
        }
    }
}
