//! Keeps users' text text in HTML and XML.

use askama::filters::Escaper;
use std::fmt::{self, Write};
use teebox_core::printable;

/// The escaper of all templates. Besides markup it replaces each character that XML 1.0 forbids, or that a browser
/// would hide, with a visible escape.
#[derive(Clone, Copy)]
pub struct Markup;

impl Escaper for Markup {
    fn write_escaped_str<W: Write>(&self, out: W, text: &str) -> fmt::Result {
        escape(out, text, false)
    }
}

/// The content of an XML element.
pub struct Text<'a>(pub &'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        escape(f, self.0, false)
    }
}

/// The value of an XML attribute, in which a parser would read a bare newline or tab as a space.
pub struct Attribute<'a>(pub &'a str);

impl fmt::Display for Attribute<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        escape(f, self.0, true)
    }
}

/// Whether an XML parser gives back exactly this text.
pub fn survives(text: &str) -> bool {
    is_plain(text) || (printable(text) == text && !text.contains(['\u{fffe}', '\u{ffff}']))
}

fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'&' | b'<' | b'>' | b'"' | b'\''))
}

fn escape(mut out: impl Write, text: &str, is_attribute: bool) -> fmt::Result {
    if is_plain(text) {
        return out.write_str(text);
    }
    let text = printable(text);
    let mut done = 0;
    for (at, c) in text.char_indices() {
        let escaped = match c {
            '&' => "&amp;",
            '<' => "&lt;",
            '>' => "&gt;",
            '"' => "&quot;",
            '\'' => "&#39;",
            '\n' if is_attribute => "&#10;",
            '\t' if is_attribute => "&#9;",
            '\u{fffe}' => "\\u{fffe}",
            '\u{ffff}' => "\\u{ffff}",
            _ => continue,
        };
        out.write_str(&text[done..at])?;
        out.write_str(escaped)?;
        done = at + c.len_utf8();
    }
    out.write_str(&text[done..])
}
