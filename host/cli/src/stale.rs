//! Notices a bundle whose source folder lies beside it and has changed since.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use teebox_bundle::Header;
use teebox_core::manifest::{self, Manifest};
use teebox_executor::StaleCheck;

/// A plan lists a folder once, however many bundles it holds; a watcher sees new source folders soon.
const LISTING_LIFE: Duration = Duration::from_secs(1);

type Sources = Vec<(PathBuf, Option<Manifest>)>;

pub fn check() -> StaleCheck {
    let listings: Mutex<HashMap<PathBuf, (Instant, Sources)>> = Mutex::default();
    Box::new(move |bundle| {
        let packed_from = bundle.manifest.source.as_ref()?;
        let folder = bundle.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut listings = listings.lock().unwrap();
        listings.retain(|_, (made, _)| made.elapsed() < LISTING_LIFE);
        let (_, sources) = listings.entry(folder.to_owned()).or_insert_with(|| (Instant::now(), sources_in(folder)));
        let mut candidates =
            sources.iter().filter(|(source, manifest)| is_source_of(bundle, source, manifest)).peekable();
        let first = candidates.peek()?.0.clone();
        let is_fresh =
            candidates.any(|(source, _)| teebox_pack::source_digest(source).as_ref().ok() == Some(packed_from));
        (!is_fresh).then_some(first)
    })
}

/// The source folders in `folder`, sorted.
pub fn source_folders(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let folders = visible.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file())).map(|entry| entry.path());
    let mut sources: Vec<_> = folders.filter(|folder| teebox_pack::is_source_folder(folder)).collect();
    sources.sort();
    sources
}

fn sources_in(folder: &Path) -> Sources {
    let with_manifest = |source: PathBuf| {
        let manifest = Manifest::read(source.join(manifest::FILE_NAME)).ok();
        (source, manifest)
    };
    source_folders(folder).into_iter().map(with_manifest).collect()
}

fn is_source_of(bundle: &Header, source: &Path, manifest: &Option<Manifest>) -> bool {
    let name = &bundle.manifest.name;
    match manifest {
        // An older version stays usable once the source's own version has been packed beside it.
        Some(manifest) => {
            let has_moved_on = manifest.version != bundle.manifest.version;
            manifest.name == *name && !(has_moved_on && bundle.path.with_file_name(manifest.file_name()).exists())
        }
        None => source
            .file_name()
            .is_some_and(|folder| folder == name.as_str() || name.split('.').next() == folder.to_str()),
    }
}
