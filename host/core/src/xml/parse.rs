//! From text to elements.

use super::{Attribute, Element, tag};
use crate::text::quoted;
use crate::{Diagnostic, Origin, Source};
use quick_xml::errors::{Error, IllFormedError};
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::attributes::AttrError;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use std::collections::HashSet;

/// How deep elements may nest, the root included.
pub const MAX_DEPTH: usize = 64;
/// Bounds the memory that a file of nothing but tiny elements takes.
pub const MAX_ELEMENTS: usize = 1_000_000;

const AMPERSAND: &str = "write an ampersand as &amp;";

impl Element {
    /// The root of a document.
    pub fn parse(source: &Source) -> Result<Element, Diagnostic> {
        let mut reader = Reader::from_str(source.text());
        reader.config_mut().expand_empty_elements = true;
        // Each with the offset of its start tag.
        let mut open: Vec<(Element, usize)> = Vec::new();
        let mut root = None;
        let mut count = 0;
        loop {
            let start = reader.buffer_position() as usize;
            let event = reader.read_event().map_err(|error| {
                let at = reader.error_position() as usize;
                let here = source.origin(at..at);
                match &error {
                    Error::IllFormed(IllFormedError::UnclosedReference) => stray_ampersand(&here),
                    Error::IllFormed(cause) => malformed(&here, cause),
                    Error::Syntax(cause) => malformed(&here, cause),
                    other => malformed(&here, other),
                }
            })?;
            let end = reader.buffer_position() as usize;
            let here = source.origin(start..end);
            match event {
                Event::Start(_) if root.is_some() => {
                    return Err(malformed(&here, "a second root element").with_remedy("move it into the first"));
                }
                Event::Start(_) if open.len() == MAX_DEPTH => {
                    return Err(here.error(format!("elements nest deeper than the limit of {MAX_DEPTH}")));
                }
                Event::Start(_) if count == MAX_ELEMENTS => {
                    return Err(here.error("the file has more than the limit of 1,000,000 elements"));
                }
                Event::Start(start_tag) => {
                    count += 1;
                    open.push((element(source, &start_tag, here)?, start));
                }
                Event::End(_) => {
                    let (mut element, start) = open.pop().ok_or_else(|| malformed(&here, "nothing to close"))?;
                    element.origin = source.origin(start..end);
                    element.attributes.shrink_to_fit();
                    element.children.shrink_to_fit();
                    match open.last_mut() {
                        Some((parent, _)) => parent.children.push(element),
                        None => root = Some(element),
                    }
                }
                Event::Text(text) => add_text(&mut open, &text, &here)?,
                Event::CData(text) => add_text(&mut open, &text, &here)?,
                Event::GeneralRef(reference) => add_text(&mut open, &resolve(&reference, &here)?, &here)?,
                Event::DocType(text) if text.contains("<!ENTITY") => {
                    return Err(here.error("DTD entities are not allowed").with_remedy("write their values in place"));
                }
                // One that was closed wrongly reaches to the end of the next, over all that stands between them.
                Event::Comment(text) if text.contains("<!--") => {
                    return Err(malformed(&here, "this comment runs into another").with_remedy("end each with -->"));
                }
                Event::Eof => break,
                _ => {}
            }
        }
        if let Some((element, _)) = open.last() {
            let message = format!("{} is never closed", tag(&element.name));
            return Err(element.error(message).with_remedy(format!("add </{}>", element.name)));
        }
        root.ok_or_else(|| Diagnostic::in_file(source.path(), "the file holds no XML element"))
    }
}

fn malformed(origin: &Origin, why: impl std::fmt::Display) -> Diagnostic {
    origin.error(format!("the file is not valid XML: {}", crate::shorten(&why.to_string(), 200)))
}

fn stray_ampersand(origin: &Origin) -> Diagnostic {
    malformed(origin, "`&` starts no known entity").with_remedy(AMPERSAND)
}

fn add_text(open: &mut [(Element, usize)], text: &str, origin: &Origin) -> Result<(), Diagnostic> {
    match open.last_mut() {
        Some((element, _)) => element.text.push_str(text),
        None if text.trim().is_empty() => {}
        None => return Err(malformed(&origin.narrow(origin.text().trim()), "text outside the root element")),
    }
    Ok(())
}

fn resolve(reference: &BytesRef, origin: &Origin) -> Result<String, Diagnostic> {
    match reference.resolve_char_ref() {
        Ok(Some(c)) => Some(c.to_string()),
        _ => resolve_predefined_entity(reference).map(str::to_owned),
    }
    .ok_or_else(|| malformed(origin, format!("unknown entity {}", quoted(origin.text()))).with_remedy(AMPERSAND))
}

fn element(source: &Source, start_tag: &BytesStart, origin: Origin) -> Result<Element, Diagnostic> {
    let mut attributes = Vec::new();
    let mut seen = HashSet::new();
    for attribute in start_tag.attributes().with_checks(false) {
        let attribute = attribute.map_err(|error| bad_attribute(&error, &origin))?;
        let name = attribute.key.0;
        let offset = |part: &str| part.as_ptr().addr() - source.text().as_ptr().addr();
        let here = source.origin(offset(name)..offset(&attribute.value) + attribute.value.len() + 1);
        if !seen.insert(name) {
            return Err(malformed(&here, format!("attribute {} is given twice", quoted(name))));
        }
        if name == "xmlns" || ["xmlns:", "xsi:", "xml:"].iter().any(|prefix| name.starts_with(prefix)) {
            continue;
        }
        let value = attribute.normalized_value(XmlVersion::Implicit1_0);
        let value = value.map_err(|_| stray_ampersand(&here))?;
        attributes.push(Attribute { name: name.to_owned(), value: value.into_owned(), origin: here });
    }
    let name = start_tag.name().0;
    let name = name.rsplit(':').next().unwrap_or(name).to_owned();
    Ok(Element { name, attributes, children: Vec::new(), text: String::new(), origin })
}

fn bad_attribute(error: &AttrError, start_tag: &Origin) -> Diagnostic {
    let (AttrError::ExpectedEq(at)
    | AttrError::ExpectedValue(at)
    | AttrError::ExpectedName(at)
    | AttrError::UnquotedValue(at)
    | AttrError::ExpectedQuote(at, _)
    | AttrError::Duplicated(at, _)) = error;
    // Positions count from after the `<`.
    let place = start_tag.text().get(at + 1..at + 1).map_or(start_tag.clone(), |part| start_tag.narrow(part));
    malformed(&place, "a malformed attribute").with_remedy("write name=\"value\", in straight quotes")
}
