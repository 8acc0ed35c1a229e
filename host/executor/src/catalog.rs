//! The bundles of a folder, by name and version.

use crate::home::files_in;
use rayon::prelude::*;
use semver::{Version, VersionReq};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use teebox_bundle::{Bundle, EXTENSION, Header};
use teebox_core::Diagnostic;
use teebox_core::manifest::Kind;

/// Bundles are held in memory up to this total, and beyond it read again when their turn comes.
const HELD_BYTES: u64 = 128 << 20;
/// Fewer bundles are read before other threads have started.
const WORTH_THREADS: usize = 32;

/// The bundles of a folder, sorted, without dotfiles.
pub fn bundle_files(folder: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    files_in(folder, EXTENSION).map_err(|error| Diagnostic::in_file(folder, format!("cannot be read: {error}")))
}

/// A file that is a bundle, or was meant to be one.
pub struct Entry {
    pub path: PathBuf,
    /// For a corrupt bundle, what its file's name suggests.
    pub name: String,
    pub version: Option<Version>,
    content: Content,
}

enum Content {
    Held(Bundle),
    Seen(Box<Header>),
    Corrupt(Diagnostic),
}

impl Entry {
    /// Reads all of it now, so that the file may go.
    pub fn open(path: &Path) -> Arc<Entry> {
        Entry::new(path, Bundle::open(path).map(Content::Held))
    }

    /// Keeps only the header, and reads the file again when its turn comes.
    pub(crate) fn seen(path: &Path, header: Result<Header, Diagnostic>) -> Arc<Entry> {
        Entry::new(path, header.map(|header| Content::Seen(Box::new(header))))
    }

    fn new(path: &Path, content: Result<Content, Diagnostic>) -> Arc<Entry> {
        let content = content.unwrap_or_else(Content::Corrupt);
        let mut entry = Entry { path: path.to_owned(), name: String::new(), version: None, content };
        (entry.name, entry.version) = match entry.header() {
            Ok(header) => (header.manifest.name.clone(), Some(header.manifest.version.clone())),
            Err(_) => guess(&path.file_stem().unwrap_or_default().to_string_lossy()),
        };
        Arc::new(entry)
    }

    pub fn header(&self) -> Result<&Header, &Diagnostic> {
        match &self.content {
            Content::Held(bundle) => Ok(bundle.header()),
            Content::Seen(header) => Ok(header),
            Content::Corrupt(why) => Err(why),
        }
    }

    pub fn bundle(&self) -> Result<Bundle, Diagnostic> {
        match &self.content {
            Content::Held(bundle) => Ok(bundle.clone()),
            Content::Seen(header) => match Bundle::open(&self.path)? {
                bundle if bundle.digest() == header.digest => Ok(bundle),
                _ => Err(Diagnostic::in_file(&self.path, "changed after the run was planned").with_remedy("run again")),
            },
            Content::Corrupt(why) => Err(why.clone()),
        }
    }

    /// A corrupt bundle may be of any kind.
    pub fn may_be(&self, kind: Kind) -> bool {
        self.header().map_or(true, |header| header.manifest.kind == kind)
    }

    fn digest(&self) -> Option<&str> {
        self.header().ok().map(|header| header.digest.as_str())
    }
}

fn guess(stem: &str) -> (String, Option<Version>) {
    let split = |(at, _)| Some((stem[..at].to_owned(), Some(Version::parse(&stem[at + 1..]).ok()?)));
    stem.match_indices('-').find_map(split).unwrap_or_else(|| (stem.to_owned(), None))
}

#[derive(Default)]
pub struct Catalog {
    by_name: BTreeMap<String, Vec<Arc<Entry>>>,
}

/// The bundle that a name stands for.
pub(crate) struct Choice {
    pub entry: Arc<Entry>,
    pub passed_over: Vec<String>,
}

pub(crate) enum Miss {
    /// With the versions that there are.
    Absent(Vec<String>),
    Ambiguous(String),
}

impl Catalog {
    pub fn scan(folder: &Path) -> Result<Catalog, Diagnostic> {
        let held = AtomicU64::new(0);
        let read = |path: &PathBuf| {
            let size = path.metadata().map_or(0, |file| file.len());
            match held.fetch_add(size, Relaxed) + size <= HELD_BYTES {
                true => Entry::open(path),
                false => Entry::seen(path, Header::read(path)),
            }
        };
        let files = bundle_files(folder)?;
        if files.len() < WORTH_THREADS {
            return Ok(files.iter().map(read).collect());
        }
        Ok(files.par_iter().map(read).collect::<Vec<_>>().into_iter().collect())
    }

    pub fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.by_name.values().flatten()
    }

    /// Sorted.
    pub fn names(&self, kind: Kind) -> impl Iterator<Item = &str> {
        let of_kind = self.by_name.iter().filter(move |(_, entries)| entries.iter().any(|entry| entry.may_be(kind)));
        of_kind.map(|(name, _)| name.as_str())
    }

    /// The highest version that fits. A corrupt bundle counts, so that an older one never passes in its place.
    pub(crate) fn choose(&self, kind: Kind, name: &str, wanted: Option<&VersionReq>) -> Result<Choice, Miss> {
        let all = || self.by_name.get(name).into_iter().flatten().filter(|entry| entry.may_be(kind));
        let fits = |entry: &&Arc<Entry>| wanted.zip(entry.version.as_ref()).is_none_or(|(req, v)| req.matches(v));
        let best =
            all().filter(fits).max_by_key(|entry| (entry.version.is_none(), &entry.version, entry.digest().is_none()));
        let mut others: Vec<&Version> = all().filter_map(|entry| entry.version.as_ref()).collect();
        others.retain(|version| best.is_none_or(|best| best.version.as_ref() != Some(version)));
        others.sort();
        others.dedup();
        let others = others.into_iter().map(Version::to_string).collect();
        let Some(best) = best else { return Err(Miss::Absent(others)) };
        let is_twin = |entry: &&Arc<Entry>| entry.version == best.version && entry.digest() != best.digest();
        match all().find(is_twin).filter(|_| best.digest().is_some()) {
            Some(twin) => Err(Miss::Ambiguous(format!(
                "{} and {} are different bundles with one name and version; remove one, or raise its version",
                twin.path.display(),
                best.path.display()
            ))),
            None => Ok(Choice { entry: Arc::clone(best), passed_over: others }),
        }
    }

    /// Says why `choose` found nothing, and what to do.
    pub(crate) fn explain(&self, miss: Miss, kind: Kind, name: &str, folder: &Path) -> String {
        let folder = folder.display();
        match miss {
            Miss::Ambiguous(why) => why,
            Miss::Absent(versions) if !versions.is_empty() => {
                format!("no version of the {kind} {name} in {folder} fits; there is {}", versions.join(", "))
            }
            Miss::Absent(_) => match teebox_core::nearest(name, self.names(kind)) {
                Some(near) => format!("no {kind} bundle in {folder} matches {name}; did you mean {near}?"),
                None => format!(
                    "no {kind} bundle in {folder} matches {name}; put one there, or build it with `teebox pack`"
                ),
            },
        }
    }
}

impl FromIterator<Arc<Entry>> for Catalog {
    fn from_iter<I: IntoIterator<Item = Arc<Entry>>>(entries: I) -> Self {
        let mut catalog = Catalog::default();
        for entry in entries {
            catalog.by_name.entry(entry.name.clone()).or_default().push(entry);
        }
        catalog
    }
}
