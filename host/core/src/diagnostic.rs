//! An error for the user: what is wrong, where, and what to do.

use crate::text::{printable, shorten};
use std::fmt;
use std::path::Path;

const LONGEST_TEXT: usize = 4000;
/// How many characters of a long line are shown before the mark, and from the mark on.
const CONTEXT: usize = 80;

/// Displays without a leading `error: ` or a final newline, and is inert on a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    message: String,
    remedy: Option<String>,
    place: Option<Box<Place>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Place {
    /// A file, with line and column where they are known.
    name: String,
    excerpt: Option<Excerpt>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Excerpt {
    line: usize,
    before: String,
    marked: String,
    after: String,
    /// A character at the mark that looks like another, or like none.
    impostor: Option<char>,
}

impl Diagnostic {
    pub fn new(message: impl fmt::Display) -> Self {
        Diagnostic { message: bounded(message), remedy: None, place: None }
    }

    /// About a file as a whole.
    pub fn in_file(path: impl AsRef<Path>, message: impl fmt::Display) -> Self {
        let place = Place { name: path.as_ref().display().to_string(), excerpt: None };
        Diagnostic { place: Some(Box::new(place)), ..Diagnostic::new(message) }
    }

    /// Points at the `marked` bytes of a line.
    pub(crate) fn at(mut self, path: &Path, line: usize, text: &str, marked: std::ops::Range<usize>) -> Self {
        let before = &text[..marked.start];
        let column = before.chars().count() + 1;
        let before = match before.char_indices().rev().nth(CONTEXT) {
            Some((cut, _)) => format!("…{}", &before[cut..]),
            None => before.to_owned(),
        };
        let show = |part: &str| printable(part).replace('\t', "    ");
        let excerpt = Excerpt {
            line,
            before: show(&before),
            marked: show(&shorten(&text[marked.clone()], CONTEXT)),
            after: show(&shorten(&text[marked.end..], CONTEXT)),
            impostor: (text[marked.start..].chars().take(text[marked].chars().take(CONTEXT).count() + 1))
                .find(|c| plain_twin(*c).is_some()),
        };
        let name = format!("{}:{line}:{column}", path.display());
        self.place = Some(Box::new(Place { name, excerpt: Some(excerpt) }));
        self
    }

    /// Adds what to do about it. It may span lines.
    #[must_use]
    pub fn with_remedy(mut self, remedy: impl fmt::Display) -> Self {
        self.remedy = Some(bounded(remedy));
        self
    }

    /// Keeps the position but not the source line, which may hold a secret.
    #[must_use]
    pub fn without_excerpt(mut self) -> Self {
        if let Some(place) = &mut self.place {
            place.excerpt = None;
        }
        self
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    pub fn remedy(&self) -> Option<&str> {
        self.remedy.as_deref()
    }
}

/// What to type instead of a character that word processors and web pages slip into text.
fn plain_twin(c: char) -> Option<&'static str> {
    match c {
        '\u{200b}' | '\u{2060}' | '\u{feff}' | '\u{ad}' => Some("which is invisible: delete it"),
        '“' | '”' | '„' | '‘' | '’' => Some("a curly quote: type a straight one"),
        '\u{2010}'..='\u{2014}' | '\u{2212}' => Some("a dash: type a plain hyphen"),
        _ if c.is_whitespace() && !c.is_ascii() => Some("a special space: type a plain one"),
        _ => None,
    }
}

fn bounded(text: impl fmt::Display) -> String {
    printable(&shorten(&text.to_string(), LONGEST_TEXT)).into_owned()
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        let excerpt = self.place.as_ref().and_then(|place| place.excerpt.as_ref());
        let gutter = " ".repeat(excerpt.map_or(1, |excerpt| excerpt.line.to_string().len()));
        let mut remedy = self.remedy.as_deref();
        if let Some(place) = &self.place {
            write!(f, "\n{gutter} ┌─ {}", printable(&place.name))?;
        }
        if let Some(Excerpt { line, before, marked, after, impostor }) = excerpt {
            let indent = " ".repeat(before.chars().count());
            let carets = "^".repeat(marked.chars().count().max(1));
            write!(f, "\n{line} │ {before}{marked}{after}\n{gutter} │ {indent}{carets}")?;
            let fits = |text: &mut &str| !text.contains('\n') && indent.len() + carets.len() + text.len() <= 100;
            if let Some(short) = remedy.take_if(fits) {
                write!(f, " {short}")?;
            }
            if let Some((c, instead)) = impostor.and_then(|c| Some((u32::from(c), plain_twin(c)?))) {
                write!(f, "\n{gutter} = here stands U+{c:04X}, {instead}")?;
            }
        }
        for (index, line) in remedy.unwrap_or_default().lines().enumerate() {
            write!(f, "\n{gutter} {} {line}", if index == 0 { '=' } else { ' ' })?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}
