//! Writing a bundle. The same input gives the same bytes.

use crate::layout::{self, TOO_LARGE, TOO_MANY, quoted};
use crate::{COMPONENT, CONFIG, MAX_BYTES, MAX_ENTRIES};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};
use teebox_core::manifest::{self, Manifest};
use teebox_core::{Diagnostic, MAX_TEXT_BYTES, Source};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

#[derive(Clone, Debug)]
pub enum Content {
    Bytes(Vec<u8>),
    /// Streamed from disk when the bundle is written.
    File(PathBuf),
}

impl From<Vec<u8>> for Content {
    fn from(bytes: Vec<u8>) -> Self {
        Content::Bytes(bytes)
    }
}

impl From<PathBuf> for Content {
    fn from(path: PathBuf) -> Self {
        Content::File(path)
    }
}

/// Gathers a bundle's files, in any order.
#[derive(Clone, Debug)]
pub struct BundleWriter {
    files: BTreeMap<String, Content>,
}

impl BundleWriter {
    /// Stamps the format into the manifest, and leaves out `component`, which is a path in the source folder.
    pub fn new(manifest: &Manifest, component: impl Into<Content>) -> Result<Self, Diagnostic> {
        let text = Manifest { format: Some(manifest::FORMAT), component: None, ..manifest.clone() }.to_toml();
        Manifest::parse(&Source::from_bytes(manifest::FILE_NAME, text.as_bytes())?)?;
        let files = [(manifest::FILE_NAME, text.into_bytes().into()), (COMPONENT, component.into())];
        Ok(BundleWriter { files: files.into_iter().map(|(name, content)| (name.to_owned(), content)).collect() })
    }

    /// Adds a data file, or `config.xml`. The path is relative, with `/` between folders.
    pub fn add(&mut self, path: &str, content: impl Into<Content>) -> Result<&mut Self, Diagnostic> {
        if path.is_empty() || layout::normalise(path).map_err(Diagnostic::new)? != path {
            return Err(Diagnostic::new(format!("{} cannot be a path in a bundle", quoted(path)))
                .with_remedy("rename the file: a path has `/` between folders, and no backslash"));
        }
        if self.files.contains_key(path) {
            return Err(Diagnostic::new(format!("the bundle already holds {}", quoted(path)))
                .with_remedy("rename the file, or leave it out"));
        }
        self.files.insert(path.to_owned(), content.into());
        Ok(self)
    }

    /// Writes beside `path` under a name that starts with a dot, then renames. Makes the folder if need be.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Diagnostic> {
        let path = path.as_ref();
        let failed = |error: io::Error| Diagnostic::new(format!("cannot write {}: {error}", path.display()));
        let folder = path.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(folder).map_err(failed)?;
        // Not `tempfile`'s own way of creating, which would leave the bundle readable by its owner alone.
        let mut file = tempfile::Builder::new()
            .prefix(".teebox")
            .make_in(folder, |path| File::create_new(path))
            .map_err(failed)?;
        self.zip(BufWriter::with_capacity(256 << 10, file.as_file_mut()), failed)?.flush().map_err(failed)?;
        file.persist(path).map(drop).map_err(|error| failed(error.error))
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>, Diagnostic> {
        Ok(self.zip(Cursor::new(Vec::new()), Diagnostic::new)?.into_inner())
    }

    fn zip<W: Write + Seek>(&self, out: W, failed: impl Fn(io::Error) -> Diagnostic) -> Result<W, Diagnostic> {
        let sizes = self.checked_sizes()?;
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .compression_level(Some(1))
            .last_modified_time(DateTime::default())
            .system(System::Unix)
            .unix_permissions(0o644);
        let mut zip = ZipWriter::new(out);
        let mut chunk = Vec::with_capacity(CHUNK as usize);
        for ((name, content), size) in self.files.iter().zip(sizes) {
            zip.start_file(name, options).map_err(|error| failed(error.into()))?;
            let mut reader = content.open().map_err(|error| content.unreadable(&error))?.take(size);
            // Deflate's output depends on how its input is cut, so the cuts must not depend on the source.
            while reader.by_ref().take(CHUNK).read_to_end(&mut chunk).map_err(|error| content.unreadable(&error))? > 0 {
                zip.write_all(&chunk).map_err(&failed)?;
                chunk.clear();
            }
        }
        zip.finish().map_err(|error| failed(error.into()))
    }

    /// The size of each file, if the bundle is one that can be opened.
    fn checked_sizes(&self) -> Result<Vec<u64>, Diagnostic> {
        let refuse = |why: &str| Diagnostic::new(why).with_remedy("pack less: narrow `include` in teebox.toml");
        if self.files.len() > MAX_ENTRIES {
            return Err(refuse(TOO_MANY));
        }
        layout::check_tree(&self.files).map_err(Diagnostic::new)?;
        let sizes = self.files.values().map(Content::size).collect::<Result<Vec<_>, _>>()?;
        if sizes.iter().fold(0u64, |total, size| total.saturating_add(*size)) > MAX_BYTES {
            return Err(refuse(TOO_LARGE));
        }
        if self.files.keys().zip(&sizes).any(|(name, size)| name == CONFIG && *size > MAX_TEXT_BYTES) {
            return Err(Diagnostic::new(format!("{CONFIG} is larger than the limit of 16 MiB")));
        }
        Ok(sizes)
    }
}

const CHUNK: u64 = 256 << 10;

impl Content {
    fn size(&self) -> Result<u64, Diagnostic> {
        match self {
            Content::Bytes(bytes) => Ok(bytes.len() as u64),
            Content::File(path) => match fs::metadata(path).map_err(|error| self.unreadable(&error))? {
                found if found.is_file() => Ok(found.len()),
                _ => Err(self.unreadable(&io::Error::other("it is no regular file"))),
            },
        }
    }

    fn open(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self {
            Content::Bytes(bytes) => Box::new(bytes.as_slice()),
            Content::File(path) => Box::new(BufReader::new(File::open(path)?)),
        })
    }

    fn unreadable(&self, error: &io::Error) -> Diagnostic {
        match self {
            Content::Bytes(_) => Diagnostic::new(error),
            Content::File(path) => crate::read::unreadable(path, error),
        }
    }
}
