//! Opening a bundle.

use crate::layout::{self, Entry, Files};
use crate::{COMPONENT, CONFIG, MAX_FILE_BYTES};
use std::borrow::Cow;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use teebox_core::config::Config;
use teebox_core::manifest::{self, Manifest};
use teebox_core::{Diagnostic, MAX_TEXT_BYTES, Source};
use zip::ZipArchive;

/// What a catalog keeps of a bundle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    pub path: PathBuf,
    pub manifest: Manifest,
    /// BLAKE3 of the file, in hex.
    pub digest: String,
    /// The bytes of `config.xml`.
    pub config_xml: Option<Vec<u8>>,
}

impl Header {
    /// Checks all that [`Bundle::open`] does, without holding the file in memory.
    pub fn read(path: impl AsRef<Path>) -> Result<Header, Diagnostic> {
        let path = path.as_ref();
        let file = open_file(path)?.0;
        let mut opened = Opened::new(path, BufReader::new(&file))?;
        let mut hasher = blake3::Hasher::new();
        (&file).rewind().and_then(|()| hasher.update_reader(&file)).map_err(|error| unreadable(path, &error))?;
        opened.header.digest = hasher.finalize().to_string();
        Ok(opened.header)
    }

    /// The bundle's own configuration, empty if it has none. It must still pass [`Config::check_internal`].
    pub fn config(&self) -> Result<Config, Diagnostic> {
        match &self.config_xml {
            Some(bytes) => Config::parse(&Source::from_bytes(self.path.join(CONFIG), bytes)?),
            None => Ok(Config::default()),
        }
    }
}

/// A bundle in memory, still compressed. It does not depend on its file, and is cheap to clone.
#[derive(Clone)]
pub struct Bundle(pub(crate) Arc<Opened<Cursor<SharedBytes>>>);

#[derive(Clone)]
pub(crate) struct SharedBytes(Arc<Cow<'static, [u8]>>);

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Bundle {
    pub fn open(path: impl AsRef<Path>) -> Result<Bundle, Diagnostic> {
        let path = path.as_ref();
        let (file, size) = open_file(path)?;
        let mut bytes = Vec::new();
        (bytes.try_reserve_exact(size as usize).map_err(io::Error::from))
            .and_then(|()| file.take(size).read_to_end(&mut bytes))
            .map_err(|error| unreadable(path, &error))?;
        Bundle::from_bytes(path, bytes)
    }

    /// `path` only names the bundle in messages. Static bytes are not copied.
    pub fn from_bytes(path: impl AsRef<Path>, bytes: impl Into<Cow<'static, [u8]>>) -> Result<Bundle, Diagnostic> {
        let bytes = SharedBytes(Arc::new(bytes.into()));
        let mut opened = Opened::new(path.as_ref(), Cursor::new(bytes.clone()))?;
        opened.header.digest = crate::digest(bytes.as_ref());
        Ok(Bundle(Arc::new(opened)))
    }

    pub fn header(&self) -> &Header {
        &self.0.header
    }

    pub fn path(&self) -> &Path {
        &self.header().path
    }

    pub fn manifest(&self) -> &Manifest {
        &self.header().manifest
    }

    /// BLAKE3 of the file, in hex.
    pub fn digest(&self) -> &str {
        &self.header().digest
    }

    pub fn config_xml(&self) -> Option<&[u8]> {
        self.header().config_xml.as_deref()
    }

    /// Inflates the component, at each call.
    pub fn component(&self) -> Result<Vec<u8>, Diagnostic> {
        self.inflate(&self.0.component, COMPONENT)
    }

    /// The size of the component, inflated.
    pub fn component_size(&self) -> u64 {
        self.0.component.size
    }

    /// The paths of the data files, sorted, with `/` between folders: all but manifest, component and configuration.
    pub fn files(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.data.keys().map(String::as_str)
    }

    /// Inflates a data file, if there is one at this path.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>, Diagnostic> {
        self.0.data.get(path).map(|entry| self.inflate(entry, path)).transpose()
    }

    /// Inflates every file and keeps nothing, to find corruption that opening does not.
    pub fn verify(&self) -> Result<(), Diagnostic> {
        let mut archive = self.0.archive.clone();
        let mut entries = self.files().zip(self.0.data.values()).chain([(COMPONENT, &self.0.component)]);
        entries.try_for_each(|(name, entry)| {
            entry.copy(&mut archive, &mut io::sink()).map_err(|error| refusal(self.path(), error.describe(name)))
        })
    }

    fn inflate(&self, entry: &Entry, name: &str) -> Result<Vec<u8>, Diagnostic> {
        entry.read(&mut self.0.archive.clone(), name).map_err(|why| refusal(self.path(), why))
    }
}

impl fmt::Debug for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Bundle").field(&self.path()).finish()
    }
}

pub(crate) struct Opened<R> {
    header: Header,
    component: Entry,
    pub archive: ZipArchive<R>,
    pub data: Files,
}

impl<R: Read + Seek> Opened<R> {
    /// Leaves the digest empty, so that a file that is refused is never hashed.
    fn new(path: &Path, reader: R) -> Result<Self, Diagnostic> {
        let (mut archive, mut data) = layout::open(reader).map_err(|why| refusal(path, why))?;
        let mut take_text = |name: &str| match data.remove(name) {
            Some(entry) if entry.size > MAX_TEXT_BYTES => {
                Err(refusal(path, format!("{name} is larger than the limit of 16 MiB")))
            }
            entry => entry.map(|entry| entry.read(&mut archive, name)).transpose().map_err(|why| refusal(path, why)),
        };
        let text = take_text(manifest::FILE_NAME)?.unwrap_or_default();
        let manifest = Manifest::parse(&Source::from_bytes(path.join(manifest::FILE_NAME), &text)?)?;
        let config_xml = take_text(CONFIG)?;
        // A source folder with a prebuilt component is a bundle once zipped.
        let prebuilt = manifest.component.as_deref().and_then(|name| layout::normalise(name).ok());
        let component = (prebuilt.and_then(|name| data.remove(&name)).or_else(|| data.remove(COMPONENT)))
            .ok_or_else(|| refusal(path, format!("the bundle has no {COMPONENT}")))?;
        let header = Header { path: path.to_owned(), manifest, digest: String::new(), config_xml };
        Ok(Opened { header, component, archive, data })
    }
}

pub(crate) fn refusal(path: &Path, why: impl fmt::Display) -> Diagnostic {
    Diagnostic::in_file(path, why).with_remedy("get a sound copy of the bundle, or make one with `teebox pack`")
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot read {}: {error}", path.display()))
}

/// The file and its size.
fn open_file(path: &Path) -> Result<(File, u64), Diagnostic> {
    // Asked before opening, which on a named pipe would wait for ever.
    if !fs::metadata(path).map_err(|error| unreadable(path, &error))?.is_file() {
        return Err(refusal(path, "a bundle is a zip file, and this is no regular file"));
    }
    let opened = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
    match opened.map_err(|error| unreadable(path, &error))? {
        (size @ ..=MAX_FILE_BYTES, file) => Ok((file, size)),
        _ => Err(refusal(path, "the bundle is larger than the limit of 1 GiB")),
    }
}
