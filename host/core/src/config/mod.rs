//! Configurations: what a case is given, and what it may do.

mod endpoint;
mod internal;
mod items;
mod limits;
mod model;
mod parse;
mod requirement;

pub use endpoint::{Endpoint, Host};
pub use items::*;
pub use limits::{LimitSettings, Limits};
pub use model::{ModelForms, SettingForm};
pub use requirement::{Condition, Requirement};

pub(crate) use parse::{host_path, name, version_requirement};

use crate::xml::Element;
use crate::{Diagnostic, Source, Sourced};
use std::collections::HashMap;
use std::path::Path;

/// One `<config>`, or several merged. Items keep the order in which they first appear.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    /// The `digest` of each merged `<config>`. All must admit the case's bundle.
    pub pins: Vec<Sourced<Pin>>,
    pub properties: Vec<Property>,
    pub requirements: Vec<Requirement>,
    pub services: Vec<Service>,
    pub grants: Vec<Grant>,
    pub processes: Vec<Process>,
    pub limits: LimitSettings,
    pub conformance: Conformance,
    pub known_failures: Vec<KnownFailure>,
    /// The other children, each of which must be named after a model: see [`Config::check_model_elements`].
    pub model_elements: Vec<Element>,
}

impl Config {
    pub fn read(path: impl AsRef<Path>) -> Result<Config, Diagnostic> {
        Config::parse(&Source::read(path)?)
    }

    pub fn parse(source: &Source) -> Result<Config, Diagnostic> {
        Config::from_element(&Element::root(source, "config")?, &["digest", "format"])
    }

    /// The name of the file in `configs/` that configures a case by default.
    pub fn file_name(case: &str) -> String {
        format!("config_{case}_.xml")
    }

    /// Lays `later` over this one. Properties, services and their settings merge by name, limits and conformance by
    /// attribute; the rest adds up.
    pub fn merge(&mut self, later: &Config) {
        merge_by_name(&mut self.properties, &later.properties, |property| &property.name, Clone::clone_from);
        merge_by_name(&mut self.services, &later.services, |service| &service.name, merge_service);
        self.limits.merge(&later.limits);
        overlay(&mut self.conformance.pics, &later.conformance.pics);
        overlay(&mut self.conformance.pixit, &later.conformance.pixit);
        overlay(&mut self.conformance.bit, &later.conformance.bit);
        self.pins.extend_from_slice(&later.pins);
        self.requirements.extend_from_slice(&later.requirements);
        self.grants.extend_from_slice(&later.grants);
        self.processes.extend_from_slice(&later.processes);
        self.known_failures.extend_from_slice(&later.known_failures);
        self.model_elements.extend_from_slice(&later.model_elements);
    }

    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name == name)
    }
}

fn merge_service(service: &mut Service, later: &Service) {
    let chooses = later.path.is_some() || later.version.is_some();
    let path = |service: &Service| service.path.as_ref().map(|path| path.resolved.clone());
    if chooses && (path(service), &service.version) != (path(later), &later.version) {
        // A pin vouches for one component, not for the one that replaces it.
        service.digest = None;
        service.path.clone_from(&later.path);
        service.version.clone_from(&later.version);
        service.origin.clone_from(&later.origin);
    }
    overlay(&mut service.digest, &later.digest);
    merge_by_name(&mut service.settings, &later.settings, |setting| &setting.name, Clone::clone_from);
}

fn overlay<T: Clone>(value: &mut Option<T>, later: &Option<T>) {
    if later.is_some() {
        value.clone_from(later);
    }
}

fn merge_by_name<T: Clone>(items: &mut Vec<T>, later: &[T], name: fn(&T) -> &String, merge: fn(&mut T, &T)) {
    if later.is_empty() {
        return;
    }
    let mut places: HashMap<String, usize> = items.iter().map(|item| name(item).clone()).zip(0..).collect();
    for item in later {
        let place = *places.entry(name(item).clone()).or_insert(items.len());
        match items.get_mut(place) {
            Some(earlier) => merge(earlier, item),
            None => items.push(item.clone()),
        }
    }
}
