//! From proformas and answers to a suite's parameters: the static review, parameterization and selection.

use super::expression::Expression;
use super::items::{Form, Item, Items, Value};
use super::{Answer, Answers, PicsStatus, PixitKind, Proformas, Purpose};
use crate::event::{Problem, Setting};
use crate::text::{printable, quoted, shorten};
use crate::{Diagnostic, Origin};
use std::collections::{HashMap, HashSet};
use std::fmt;

/// How many strays get a suggestion, each of which costs a pass over the items.
const MOST_SUGGESTIONS: usize = 200;
const MASK: &str = "***";

/// Where answers come from. For each item the first of these that has one counts: `overrides`, the file of its own form,
/// the other file, `fallbacks`, the proforma's default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inputs<'a> {
    pub pics: Option<&'a Answers>,
    pub pixit: Option<&'a Answers>,
    /// Such as `-D`. Later ones win. Those that name no item are passed over.
    pub overrides: &'a [Override],
    /// Properties that rank below the files, such as the bundle's own. They answer PIXIT items only.
    pub fallbacks: &'a [Override],
}

/// A property that may answer an item.
#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    pub name: String,
    pub value: String,
    pub secret: bool,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub struct Review {
    pub outcome: Result<Resolved, Refusal>,
    /// Answers in the files to what is no item of this suite. They may be meant for another.
    pub strays: Vec<Stray>,
}

/// Why a suite cannot run. The texts may span lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The proformas themselves are invalid.
    Broken(String),
    /// Items are unanswered, or their answers are not of their type or range.
    Unprepared(String),
    /// The PICS denies an item that is mandatory.
    Contradicted(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stray {
    pub name: String,
    pub origin: Origin,
    pub nearest: Option<String>,
}

/// An item with its answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub form: Form,
    pub value: Value,
    /// The item is secret, or its answer came from a secret.
    pub secret: bool,
    pub origin: Origin,
}

/// A valid answer to every item.
#[derive(Clone, Debug)]
pub struct Resolved {
    items: Items,
    parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    Selected,
    /// With the reason.
    LeftOut(String),
}

impl Proformas {
    pub fn review(&self, inputs: &Inputs) -> Review {
        let checked = Items::new(self).and_then(|items| Ok((items.conditions(self)?, items)));
        let (conditions, items) = match checked {
            Ok(checked) => checked,
            Err(why) => return Review { outcome: Err(Refusal::Broken(why)), strays: Vec::new() },
        };
        let strays = strays(&items, inputs);
        let outcome = parameters(&items, inputs, &strays).and_then(|parameters| {
            let resolved = Resolved { items, parameters };
            resolved.check_static(self, &conditions).map(|()| resolved)
        });
        Review { outcome, strays }
    }
}

fn strays(items: &Items, inputs: &Inputs) -> Vec<Stray> {
    let mut seen = HashSet::new();
    let answers = inputs.pics.into_iter().chain(inputs.pixit).flat_map(Answers::iter);
    let unknown = answers.filter(|answer| items.place(&answer.name).is_none() && seen.insert(&answer.name));
    let stray = |(count, Answer { name, origin, .. }): (usize, &Answer)| {
        let nearest = if count < MOST_SUGGESTIONS { items.nearest(name) } else { None };
        Stray { name: name.clone(), origin: origin.clone(), nearest: nearest.map(str::to_owned) }
    };
    unknown.enumerate().map(stray).collect()
}

/// An answer before it is typed.
struct Given<'a> {
    text: &'a str,
    secret: bool,
    origin: &'a Origin,
}

fn parameters(items: &Items, inputs: &Inputs, strays: &[Stray]) -> Result<Vec<Parameter>, Refusal> {
    let [overrides, fallbacks] = [inputs.overrides, inputs.fallbacks]
        .map(|list| list.iter().map(|given| (given.name.as_str(), given)).collect::<HashMap<_, _>>());
    let mut parameters = Vec::new();
    let mut faults = Vec::new();
    for item in &items.all {
        let name = item.name.as_str();
        let [own, other] =
            if item.form == Form::Pics { [inputs.pics, inputs.pixit] } else { [inputs.pixit, inputs.pics] }
                .map(|file| file.and_then(|file| file.get(name)));
        let candidates = [
            overrides.get(name).copied().map(from_property),
            own.and_then(|answer| from_file(item, answer)),
            other.and_then(|answer| from_file(item, answer)),
            fallbacks.get(name).copied().filter(|_| item.form == Form::Pixit).map(from_property),
        ];
        let is_answer = |given: &Given| item.kind == PixitKind::Text || !given.text.trim().is_empty();
        let parameter = match (candidates.into_iter().flatten().find(is_answer), &item.default) {
            (Some(given), _) => typed(item, &given),
            (None, Some(default)) => Ok(parameter(item, default.clone(), false, &Origin::Default)),
            (None, None) => Err(unanswered(item, own.or(other), strays)),
        };
        match parameter {
            Ok(parameter) => parameters.push(parameter),
            Err(fault) => faults.push(printable(&fault).into_owned()),
        }
    }
    if faults.is_empty() {
        return Ok(parameters);
    }
    let remedy = "`teebox proforma CASE` prints the forms: fill them in and pass them with --pics and --pixit, or use -D NAME=VALUE";
    Err(Refusal::Unprepared(format!("{}\n{remedy}", faults.join("\n"))))
}

fn from_property(property: &Override) -> Given<'_> {
    Given { text: &property.value, secret: property.secret, origin: &property.origin }
}

fn from_file<'a>(item: &Item, answer: &'a Answer) -> Option<Given<'a>> {
    // The form shows a default, so a blank in its place was cleared on purpose. Any other blank is the form's own.
    let text = answer.value.as_deref().or(item.default.as_ref().map(|_| ""))?;
    Some(Given { text, secret: false, origin: &answer.origin })
}

fn parameter(item: &Item, value: Value, secret: bool, origin: &Origin) -> Parameter {
    Parameter { name: item.name.clone(), form: item.form, value, secret: secret || item.secret, origin: origin.clone() }
}

fn typed(item: &Item, given: &Given) -> Result<Parameter, String> {
    let value = Value::parse(given.text, &item.kind).map_err(|valid| {
        let shown = quoted(if item.secret || given.secret { MASK } else { given.text });
        format!("{} item {} cannot be {shown} ({}): {valid}", item.form, quoted(&item.name), given.origin)
    })?;
    Ok(parameter(item, value, given.secret, given.origin))
}

fn unanswered(item: &Item, blank: Option<&Answer>, strays: &[Stray]) -> String {
    let misspelt = strays.iter().take(MOST_SUGGESTIONS).find(|stray| stray.nearest.as_ref() == Some(&item.name));
    let hint = match (blank, misspelt) {
        (Some(blank), _) if item.kind == PixitKind::Text => {
            format!(": it is blank at {}; for empty text write \"\"", blank.origin)
        }
        (Some(blank), _) => format!(": it is blank at {}", blank.origin),
        (None, Some(stray)) => format!(": is {} at {} a misspelling of it?", quoted(&stray.name), stray.origin),
        (None, None) => String::new(),
    };
    format!("{} item {} has no answer{hint}", item.form, quoted(&item.name))
}

impl Resolved {
    /// The PICS items, then the PIXIT items, as declared.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    pub fn get(&self, name: &str) -> Option<&Parameter> {
        self.items.place(name).map(|place| &self.parameters[place])
    }

    /// Fails, with [`Refusal::Broken`], if the test's expression is invalid.
    pub fn select(&self, purpose: &Purpose) -> Result<Selection, Refusal> {
        let expression = self.items.selection(purpose).map_err(Refusal::Broken)?;
        if expression.holds(&self.parameters) {
            return Ok(Selection::Selected);
        }
        let needs = shorten(purpose.selection.trim(), 200);
        Ok(Selection::LeftOut(format!(
            "not selected by the PICS and PIXIT: needs `{needs}`{}",
            self.because(", but ", &expression)
        )))
    }

    /// The answers that decide an expression, after `lead`. Empty if none does.
    fn because(&self, lead: &str, expression: &Expression) -> String {
        let mut places = Vec::new();
        expression.deciding_items(&self.parameters, &mut places);
        places.sort_unstable();
        places.dedup();
        let facts: Vec<_> = places.iter().map(|place| self.parameters[*place].to_string()).collect();
        if facts.is_empty() { String::new() } else { format!("{lead}{}", shorten(&facts.join(", "), 400)) }
    }

    fn check_static(&self, proformas: &Proformas, conditions: &[Expression]) -> Result<(), Refusal> {
        let mut lines = Vec::new();
        for ((item, condition), answer) in proformas.pics.iter().zip(conditions).zip(&self.parameters) {
            if answer.value == Value::Boolean(false) && condition.holds(&self.parameters) {
                let when = match &item.status {
                    PicsStatus::Conditional(text) => {
                        format!(" where {}{}", quoted(text), self.because(", and ", condition))
                    }
                    _ => String::new(),
                };
                lines.push(format!(
                    "PICS item {} is answered no ({}), but it is mandatory{when}",
                    quoted(&item.name),
                    answer.origin
                ));
            }
        }
        if lines.is_empty() {
            return Ok(());
        }
        Err(Refusal::Contradicted(printable(&lines.join("\n")).into_owned()))
    }
}

impl Parameter {
    /// For reports. A secret's value is masked.
    pub fn setting(&self) -> Setting {
        let kind = if self.form == Form::Pics { "pics" } else { "pixit" };
        let value: &dyn fmt::Display = match &self.value {
            _ if self.secret => &MASK,
            Value::Text(text) if text.is_empty() => &"\"\"",
            value => value,
        };
        Setting::new(kind, &self.name, value, &self.origin)
    }
}

/// As `name = value`. A secret's value is masked.
impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            _ if self.secret => write!(f, "{} = {MASK}", self.name),
            Value::Text(text) => write!(f, "{} = {:?}", self.name, shorten(text, 80)),
            value => write!(f, "{} = {value}", self.name),
        }
    }
}

impl Refusal {
    pub fn problem(&self) -> Problem {
        match self {
            Refusal::Broken(_) => Problem::Broken,
            Refusal::Unprepared(_) => Problem::Unprepared,
            Refusal::Contradicted(_) => Problem::Contradicted,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Refusal::Broken(text) | Refusal::Unprepared(text) | Refusal::Contradicted(text)) = self;
        f.write_str(text)
    }
}

impl Stray {
    /// For an answer that no suite of the run has a use for.
    pub fn diagnostic(&self) -> Diagnostic {
        let error = self.origin.error(format!("{} is no PICS or PIXIT item", quoted(&self.name))).without_excerpt();
        match &self.nearest {
            Some(near) => error.with_remedy(format!("did you mean {}?", quoted(near))),
            None => error.with_remedy("`teebox proforma CASE` lists the items"),
        }
    }
}
