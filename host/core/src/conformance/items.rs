//! The items of both proformas as one checked table, and their typed values.

use super::answers::is_comment;
use super::expression::{self, Expression};
use super::{PicsStatus, PixitKind, Proformas, Purpose};
use crate::text::{nearest, parse_bool, quoted};
use std::collections::HashMap;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Pics,
    Pixit,
}

/// Displays as it reaches the case: `true` or `false`, in decimal, or the text itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Boolean(bool),
    Integer(i64),
    Text(String),
}

impl Value {
    /// Fails with what would be valid.
    pub(super) fn parse(text: &str, kind: &PixitKind) -> Result<Value, String> {
        // No boolean or integer holds the start of a comment, so any kind of comment may follow one.
        let comment = text.char_indices().map(|(at, _)| at).find(|at| is_comment(&text[*at..]));
        let word = text[..comment.unwrap_or(text.len())].trim();
        match kind {
            PixitKind::Text => Ok(Value::Text(text.to_owned())),
            PixitKind::Boolean => parse_bool(word).map(Value::Boolean),
            PixitKind::Integer { min, max } => (parse_integer(word).filter(|number| (min..=max).contains(&number)))
                .map(Value::Integer)
                .ok_or_else(|| format!("write an integer from {min} to {max}")),
        }
    }
}

/// In decimal, or in hex after `0x`.
pub(super) fn parse_integer(text: &str) -> Option<i64> {
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(hex) if hex.starts_with(['+', '-']) => None,
        Some(hex) => i64::from_str_radix(hex, 16).ok(),
        None => text.parse().ok(),
    }
}

pub(super) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.' | '-')
}

pub(super) fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_name_char)
}

#[derive(Clone, Debug)]
pub(super) struct Item {
    pub name: String,
    pub form: Form,
    pub kind: PixitKind,
    pub default: Option<Value>,
    pub secret: bool,
}

/// The PICS items, then the PIXIT items. Errors say how the suite is broken.
#[derive(Clone, Debug, Default)]
pub(super) struct Items {
    pub all: Vec<Item>,
    places: HashMap<String, usize>,
}

impl Items {
    pub fn new(proformas: &Proformas) -> Result<Items, String> {
        let mut items = Items::default();
        for item in &proformas.pics {
            let name = item.name.clone();
            items.add(Item { name, form: Form::Pics, kind: PixitKind::Boolean, default: None, secret: false })?;
        }
        for item in &proformas.pixit {
            let name = item.name.clone();
            if matches!(item.kind, PixitKind::Integer { min, max } if min > max) {
                return Err(format!("the range of PIXIT item {} is empty", quoted(&name)));
            }
            let default = item.default.as_deref().map(|text| Value::parse(text, &item.kind)).transpose();
            let default =
                default.map_err(|valid| format!("the default of PIXIT item {} is invalid: {valid}", quoted(&name)))?;
            items.add(Item { name, form: Form::Pixit, kind: item.kind.clone(), default, secret: item.secret })?;
        }
        Ok(items)
    }

    fn add(&mut self, item: Item) -> Result<(), String> {
        if !is_name(&item.name) || expression::is_reserved(&item.name) {
            let rule = "use letters, digits and `_ . -`, and neither a number nor a word of expressions";
            return Err(format!("{} cannot name a {} item: {rule}", quoted(&item.name), item.form));
        }
        if self.places.insert(item.name.clone(), self.all.len()).is_some() {
            return Err(format!("the proformas declare {} twice", quoted(&item.name)));
        }
        self.all.push(item);
        Ok(())
    }

    pub fn place(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }

    pub fn nearest(&self, name: &str) -> Option<&str> {
        nearest(name, self.all.iter().map(|item| item.name.as_str()))
    }

    /// For each PICS item, the condition under which it is mandatory.
    pub fn conditions(&self, proformas: &Proformas) -> Result<Vec<Expression>, String> {
        let conditions = proformas.pics.iter().map(|item| match &item.status {
            PicsStatus::Mandatory => Ok(Expression::constant(true)),
            PicsStatus::Optional => Ok(Expression::constant(false)),
            PicsStatus::Conditional(text) => Expression::parse(text, self).map_err(|why| {
                format!("the condition {} of PICS item {} is invalid: {why}", quoted(text), quoted(&item.name))
            }),
        });
        conditions.collect()
    }

    pub fn selection(&self, purpose: &Purpose) -> Result<Expression, String> {
        match purpose.selection.trim() {
            "" => Ok(Expression::constant(true)),
            text => Expression::parse(text, self).map_err(|why| {
                format!("the selection expression {} of {} is invalid: {why}", quoted(text), quoted(&purpose.id))
            }),
        }
    }
}

impl Proformas {
    /// Checks the proformas and the tests' selection expressions, with no answers. The error says how the suite is broken.
    pub fn check<'a>(&self, purposes: impl IntoIterator<Item = &'a Purpose>) -> Result<(), String> {
        let items = Items::new(self)?;
        items.conditions(self)?;
        purposes.into_iter().try_for_each(|purpose| items.selection(purpose).map(drop))
    }

    /// The names of the PICS items, then those of the PIXIT items.
    pub fn item_names(&self) -> impl Iterator<Item = &str> {
        self.pics.iter().map(|item| item.name.as_str()).chain(self.pixit.iter().map(|item| item.name.as_str()))
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Form::Pics => "PICS",
            Form::Pixit => "PIXIT",
        })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Boolean(value) => value.fmt(f),
            Value::Integer(value) => value.fmt(f),
            Value::Text(value) => value.fmt(f),
        }
    }
}
