//! A small XML tree that remembers where each part stands, and the checks that all our formats make on it.

mod parse;

pub use parse::{MAX_DEPTH, MAX_ELEMENTS};

use crate::manifest::check_format;
use crate::text::{quoted, suggest};
use crate::{Diagnostic, Origin, Source, Sourced};

/// The newest format of project and configuration files.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    /// Without a namespace prefix.
    pub name: String,
    /// Without namespace declarations and schema locations.
    pub attributes: Vec<Attribute>,
    pub children: Vec<Element>,
    /// The text and CDATA directly inside.
    pub text: String,
    /// From the start tag to the end tag.
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub name: String,
    pub value: String,
    /// From the name to the closing quote.
    pub origin: Origin,
}

pub(crate) fn tag(name: &str) -> String {
    format!("<{}>", crate::shorten(name, 80))
}

impl Element {
    /// The root of a file of ours, which must be named `name` and of a format that we read.
    pub(crate) fn root(source: &Source, name: &str) -> Result<Element, Diagnostic> {
        let root = Element::parse(source)?;
        if root.name != name {
            return Err(root
                .error(format!("expected {} at the top of this file, found {}", tag(name), tag(&root.name)))
                .with_remedy(format!("name a file that holds a {}, or put one around this", tag(name))));
        }
        if let Some(format) = root.attribute("format") {
            check_format(&format.value, FORMAT, &format.origin)?;
        }
        Ok(root)
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    /// A diagnostic that points at the element's name.
    pub fn error(&self, message: impl std::fmt::Display) -> Diagnostic {
        let written = self.origin.text().trim_start_matches('<');
        let name = written.split(|c: char| c.is_whitespace() || c == '>' || c == '/').next().unwrap_or(written);
        self.origin.narrow(name).error(message)
    }

    pub(crate) fn unknown(&self, valid: &[&str]) -> Diagnostic {
        self.error(format!("unknown element {}", tag(&self.name))).with_remedy(suggest(&self.name, valid, tag))
    }

    /// Refuses other attributes and children than these, and any text.
    pub(crate) fn allow(&self, attributes: &[&str], children: &[&str]) -> Result<(), Diagnostic> {
        self.allow_attributes(attributes)?;
        self.allow_children(children)?;
        self.allow_no_text()
    }

    pub(crate) fn allow_attributes(&self, valid: &[&str]) -> Result<(), Diagnostic> {
        match self.attributes.iter().find(|attribute| !valid.contains(&attribute.name.as_str())) {
            None => Ok(()),
            Some(Attribute { name, origin, .. }) => Err(origin
                .error(format!("unknown attribute {} on {}", quoted(name), tag(&self.name)))
                .with_remedy(suggest(name, valid, quoted))),
        }
    }

    fn allow_children(&self, valid: &[&str]) -> Result<(), Diagnostic> {
        let unknown = self.children.iter().find(|child| !valid.contains(&child.name.as_str()));
        unknown.map_or(Ok(()), |child| Err(child.unknown(valid)))
    }

    pub(crate) fn allow_no_text(&self) -> Result<(), Diagnostic> {
        match self.text.trim() {
            "" => Ok(()),
            text => Err(self
                .error(format!("unexpected text {} in {}", quoted(text), tag(&self.name)))
                .with_remedy("values go in attributes, and notes in <!-- comments -->")),
        }
    }

    /// The text of an element that may hold nothing else.
    pub(crate) fn only_text(&self) -> Result<&str, Diagnostic> {
        self.allow_attributes(&[])?;
        self.allow_children(&[])?;
        Ok(&self.text)
    }

    /// The child of this name, of which there may be one.
    pub(crate) fn single(&self, name: &str) -> Result<Option<&Element>, Diagnostic> {
        let mut found = self.children.iter().filter(|child| child.name == name);
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => Err(twice(&tag(name), &first.origin, &second.origin)),
            (first, _) => Ok(first),
        }
    }

    /// An attribute's value. `parse` fails with the remedy.
    pub(crate) fn sourced<T>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<Option<Sourced<T>>, Diagnostic> {
        let Some(Attribute { value, origin, .. }) = self.attribute(name) else { return Ok(None) };
        match parse(value) {
            Ok(value) => Ok(Some(Sourced { value, origin: origin.clone() })),
            Err(remedy) => Err(origin.error(format!("invalid `{name}` on {}", tag(&self.name))).with_remedy(remedy)),
        }
    }

    pub(crate) fn optional<T>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<Option<T>, Diagnostic> {
        Ok(self.sourced(name, parse)?.map(|sourced| sourced.value))
    }

    pub(crate) fn required<T>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<T, Diagnostic> {
        self.optional(name, parse)?.ok_or_else(|| {
            self.error(format!("{} has no `{name}`", tag(&self.name))).with_remedy(format!("add {name}=\"…\""))
        })
    }

    /// Whether it has the first of two attributes, of which it must have exactly one.
    pub(crate) fn has_first_of(&self, first: &str, second: &str) -> Result<bool, Diagnostic> {
        let remedy = match (self.attribute(first), self.attribute(second)) {
            (Some(_), Some(_)) => "remove one of them",
            (None, None) => "add one of them",
            (found, _) => return Ok(found.is_some()),
        };
        Err(self.error(format!("{} takes either `{first}` or `{second}`", tag(&self.name))).with_remedy(remedy))
    }
}

pub(crate) fn twice(what: &str, first: &Origin, second: &Origin) -> Diagnostic {
    second.error(format!("{what} is given twice")).with_remedy(format!("keep this or the one at {first}"))
}

/// Any attribute value, as it is.
pub(crate) fn any_text(text: &str) -> Result<String, String> {
    Ok(text.to_owned())
}

pub(crate) fn some_text(text: &str) -> Result<String, String> {
    if text.trim().is_empty() { Err("it may not be empty".to_owned()) } else { Ok(text.to_owned()) }
}
