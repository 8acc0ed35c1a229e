//! Patterns for the names of cases and tests.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;
use wildmatch::WildMatch;

/// `*` matches any text, slashes included, and `?` one character. All else matches itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Glob {
    text: String,
    /// Absent for an exact name.
    pattern: Option<WildMatch>,
}

impl Glob {
    pub fn new(text: &str) -> Self {
        Glob { text: text.to_owned(), pattern: text.contains(['*', '?']).then(|| WildMatch::new(text)) }
    }

    pub fn matches(&self, name: &str) -> bool {
        self.pattern.as_ref().map_or_else(|| self.text == name, |pattern| pattern.matches(name))
    }

    /// Whether it has no wildcard.
    pub fn is_exact(&self) -> bool {
        self.pattern.is_none()
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl FromStr for Glob {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Glob::new(text))
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}
