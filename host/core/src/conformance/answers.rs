//! PICS and PIXIT files, as labs write them.

use super::items::is_name;
use crate::text::{parse_bool, quoted};
use crate::xml::Element;
use crate::{Diagnostic, Origin, Source};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;

/// The answers of one file. Its errors show no source line, since a PIXIT may hold secrets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answers {
    answers: Vec<Answer>,
    places: HashMap<String, usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub name: String,
    /// Without quotes or a comment. `None` where it is left blank; `""` is empty text.
    pub value: Option<String>,
    pub origin: Origin,
}

impl Answers {
    pub fn read(path: impl AsRef<Path>) -> Result<Answers, Diagnostic> {
        Answers::parse(&Source::read(path)?)
    }

    /// Reads `NAME=value` lines, or XML with `<picsItem>`s.
    pub fn parse(source: &Source) -> Result<Answers, Diagnostic> {
        let mut answers = Answers::default();
        if source.text().trim().is_empty() {
            // What a failed export leaves. The defaults would stand in for the lab's answers unnoticed.
            return Err(Diagnostic::in_file(source.path(), "the file is empty")
                .with_remedy("fill in the form that `teebox proforma CASE` prints, or name no file"));
        } else if source.text().trim_start().starts_with('<') {
            answers.add_elements(&Element::parse(source)?)?;
            if answers.answers.is_empty() {
                return Err(Diagnostic::in_file(source.path(), "the XML holds no <picsItem>").with_remedy(
                    "give each item a <picsItem> with <itemNumber> and <support>, or write NAME=value lines",
                ));
            }
        } else {
            source
                .text()
                .lines()
                .try_for_each(|line| answers.add_line(source, line))
                .map_err(Diagnostic::without_excerpt)?;
        }
        Ok(answers)
    }

    pub fn get(&self, name: &str) -> Option<&Answer> {
        self.places.get(name).map(|place| &self.answers[*place])
    }

    /// In the order of the file.
    pub fn iter(&self) -> impl Iterator<Item = &Answer> {
        self.answers.iter()
    }

    fn add_line(&mut self, source: &Source, line: &str) -> Result<(), Diagnostic> {
        // Joined files keep their byte order marks.
        let line = line.trim_start_matches('\u{feff}').trim();
        let is_heading = line.starts_with('[') && line.ends_with(']');
        if line.is_empty() || is_comment(line) || is_heading {
            return Ok(());
        }
        let origin = source.origin_of(line);
        let Some((name, value)) = line.split_once('=').filter(|(name, _)| is_name(name.trim())) else {
            return Err(origin.error("this line is neither an answer nor a comment").with_remedy(
                "write NAME=value, with letters, digits and `_ . -` in the name; start a comment with #",
            ));
        };
        let name = name.trim();
        let value = parse_value(value).map_err(|remedy| {
            origin.error(format!("the answer to {} is wrongly quoted", quoted(name))).with_remedy(remedy)
        })?;
        self.add(Answer { name: name.to_owned(), value: value.map(str::to_owned), origin })
    }

    fn add_elements(&mut self, element: &Element) -> Result<(), Diagnostic> {
        if element.name != "picsItem" {
            return element.children.iter().try_for_each(|child| self.add_elements(child));
        }
        let text = |name| {
            let text = element.single(name)?.map(|child| child.text.trim().to_owned());
            Ok::<_, Diagnostic>(text.filter(|text| !text.is_empty()))
        };
        let name = text("itemNumber")?.ok_or_else(|| {
            element.error("<picsItem> has no <itemNumber>").with_remedy("add <itemNumber>NAME</itemNumber>")
        })?;
        self.add(Answer { name, value: text("support")?, origin: element.origin.clone() })
    }

    fn add(&mut self, answer: Answer) -> Result<(), Diagnostic> {
        let earlier = match self.places.entry(answer.name.clone()) {
            Entry::Occupied(place) => &mut self.answers[*place.get()],
            Entry::Vacant(place) => {
                place.insert(self.answers.len());
                self.answers.push(answer);
                return Ok(());
            }
        };
        match (&earlier.value, &answer.value) {
            (None, _) => *earlier = answer,
            (Some(first), Some(second)) if !agree(first, second) => {
                let message = format!("{} has two different answers", quoted(&answer.name));
                let remedy = format!("keep the one at {} or the one at {}", earlier.origin, answer.origin);
                return Err(answer.origin.error(message).with_remedy(remedy));
            }
            _ => {}
        }
        Ok(())
    }
}

fn agree(first: &str, second: &str) -> bool {
    first == second || parse_bool(first).is_ok_and(|first| parse_bool(second) == Ok(first))
}

pub(super) fn is_comment(text: &str) -> bool {
    text.starts_with(['#', ';']) || text.starts_with("//")
}

/// What follows the `=`. Quotes have no escapes. Fails with the remedy.
pub(super) fn parse_value(written: &str) -> Result<Option<&str>, &'static str> {
    let text = written.trim();
    match text.chars().next() {
        None => Ok(None),
        Some(quote @ ('"' | '\'')) => {
            let inner = &text[1..];
            let ends = |at: &usize| matches!(inner[at + 1..].trim_start(), rest if rest.is_empty() || is_comment(rest));
            let end = inner.match_indices(quote).map(|(at, _)| at).find(ends);
            end.map(|end| Some(&inner[..end])).ok_or("end the value with the quote that starts it")
        }
        Some('“' | '”' | '‘' | '’' | '„') => Err("use straight quotes"),
        // `#` alone and `#1` are values; `# text` is a comment on a blank.
        Some('#') if text[1..].starts_with(char::is_whitespace) => Ok(None),
        Some(_) => {
            let comment =
                text.match_indices('#').map(|(at, _)| at).find(|at| text[..*at].ends_with(char::is_whitespace));
            Ok(Some(text[..comment.unwrap_or(text.len())].trim_end()))
        }
    }
}
