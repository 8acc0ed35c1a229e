//! Text files that users write, and places in them.

use crate::Diagnostic;
use crate::text::quoted;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use quick_xml::events::Event;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// The greatest size of a manifest, project, configuration, PICS or PIXIT file.
pub const MAX_TEXT_BYTES: u64 = 16 << 20;

/// A decoded file, with `\n` for every line end. Cheap to clone.
#[derive(Clone)]
pub struct Source(Arc<Decoded>);

struct Decoded {
    path: PathBuf,
    text: String,
    newlines: OnceLock<Vec<u32>>,
}

impl Source {
    pub fn read(path: impl AsRef<Path>) -> Result<Source, Diagnostic> {
        let path = path.as_ref();
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| Diagnostic::new(format!("cannot read {}: {error}", path.display())))?;
        Source::from_bytes(path, &bytes)
    }

    /// Decodes as a byte order mark says, else as an XML declaration says, else as UTF-8.
    pub fn from_bytes(path: impl AsRef<Path>, bytes: &[u8]) -> Result<Source, Diagnostic> {
        let path = path.as_ref();
        if bytes.len() as u64 > MAX_TEXT_BYTES {
            return Err(Diagnostic::in_file(path, "the file is larger than the limit of 16 MiB"));
        }
        let declared = declared_encoding(bytes).map_err(|label| {
            Diagnostic::in_file(path, format!("unknown encoding {}", quoted(&label)))
                .with_remedy("save the file as UTF-8, and declare that")
        })?;
        let (text, encoding, malformed) = declared.decode(bytes);
        // A file that was converted with its mark has two, and the XML reader would not count the second in offsets.
        let text = text.trim_start_matches('\u{feff}');
        let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() };
        let source = Source(Arc::new(Decoded { path: path.to_owned(), text, newlines: OnceLock::new() }));
        match source.text().find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
            None => Ok(source),
            Some(at) => Err(source
                .origin(at..at)
                .error(format!("the file is not {} text", encoding.name()))
                .without_excerpt()
                .with_remedy("save it as UTF-8")),
        }
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// What paths in the file are relative to.
    pub fn folder(&self) -> &Path {
        self.path().parent().unwrap_or(Path::new(""))
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The place of these bytes of the text.
    pub fn origin(&self, span: Range<usize>) -> Origin {
        let start = self.text().floor_char_boundary(span.start);
        let end = self.text().ceil_char_boundary(span.end.max(start));
        Origin::File { source: self.clone(), span: start as u32..end as u32 }
    }

    /// The place of a slice of the text.
    pub(crate) fn origin_of(&self, part: &str) -> Origin {
        let start = part.as_ptr().addr().saturating_sub(self.text().as_ptr().addr());
        self.origin(start..start + part.len())
    }

    /// The number, from 1, and the bytes of the line that holds `offset`.
    fn line_at(&self, offset: u32) -> (usize, Range<usize>) {
        let newlines =
            self.0.newlines.get_or_init(|| self.text().match_indices('\n').map(|(at, _)| at as u32).collect());
        let index = newlines.partition_point(|&at| at < offset);
        let start = index.checked_sub(1).map_or(0, |previous| newlines[previous] as usize + 1);
        (index + 1, start..newlines.get(index).map_or(self.text().len(), |&at| at as usize))
    }
}

/// Fails with the label, if that names no encoding.
fn declared_encoding(bytes: &[u8]) -> Result<&'static Encoding, String> {
    match bytes {
        [b'<', 0, b'?', 0, ..] => Ok(UTF_16LE),
        [0, b'<', 0, b'?', ..] => Ok(UTF_16BE),
        [b'<', b'?', ..] => {
            let head = String::from_utf8_lossy(&bytes[..bytes.len().min(256)]);
            let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_str(&head).read_event() else {
                return Ok(UTF_8);
            };
            let Some(Ok(label)) = declaration.encoding() else { return Ok(UTF_8) };
            // A declaration that reads as ASCII is not in UTF-16, whatever it says.
            Encoding::for_label_no_replacement(label.as_bytes())
                .map(Encoding::output_encoding)
                .ok_or_else(|| label.into_owned())
        }
        _ => Ok(UTF_8),
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().fmt(f)
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.path() == other.path() && self.text() == other.text())
    }
}

/// Where a value came from. Displays as `file:line`, `command line` or `default`.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Origin {
    #[default]
    Default,
    CommandLine,
    File {
        source: Source,
        span: Range<u32>,
    },
}

impl Origin {
    /// A diagnostic that points here.
    pub fn error(&self, message: impl fmt::Display) -> Diagnostic {
        let diagnostic = Diagnostic::new(message);
        let Origin::File { source, span } = self else { return diagnostic };
        let (number, line) = source.line_at(span.start);
        let marked = span.start as usize - line.start..line.end.min(span.end as usize) - line.start;
        diagnostic.at(source.path(), number, &source.text()[line], marked)
    }

    pub fn file(&self) -> Option<&Path> {
        match self {
            Origin::File { source, .. } => Some(source.path()),
            _ => None,
        }
    }

    /// The item as its file spells it. Empty where there is no file.
    pub fn text(&self) -> &str {
        match self {
            Origin::File { source, span } => &source.text()[span.start as usize..span.end as usize],
            _ => "",
        }
    }

    /// The place of a slice of [`Origin::text`].
    pub(crate) fn narrow(&self, part: &str) -> Origin {
        match self {
            Origin::File { source, .. } => source.origin_of(part),
            other => other.clone(),
        }
    }

    /// What a path written here is relative to. Empty for the current folder.
    pub fn folder(&self) -> &Path {
        match self {
            Origin::File { source, .. } => source.folder(),
            _ => Path::new(""),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Origin::Default => f.write_str("default"),
            Origin::CommandLine => f.write_str("command line"),
            Origin::File { source, span } => write!(f, "{}:{}", source.path().display(), source.line_at(span.start).0),
        }
    }
}

/// A value and where it came from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sourced<T> {
    pub value: T,
    pub origin: Origin,
}

impl<T> Sourced<T> {
    pub fn command_line(value: T) -> Self {
        Sourced { value, origin: Origin::CommandLine }
    }
}
