//! The external configurations, and the services, PICS and PIXIT files that they name by path.

use super::stamp::{Stamp, Stamps, stamps_in};
use crate::Home;
use teebox_core::config::{Config, HostPath};

#[derive(Default)]
pub struct Supports {
    configs: Stamps,
    services: Vec<HostPath>,
    answers: Vec<HostPath>,
    named: Vec<Stamp>,
}

impl Supports {
    /// Gives whether any has changed. Planning says what is wrong with one that cannot be read.
    pub fn look(&mut self, home: &Home) -> bool {
        let configs = stamps_in(&home.configs, "xml").unwrap_or_default();
        let configs_changed = configs != self.configs;
        if configs_changed {
            *self = Supports { configs, ..Supports::default() };
            for Config { services, conformance, .. } in self.configs.keys().flat_map(Config::read) {
                self.services.extend(services.into_iter().filter_map(|service| service.path));
                self.answers.extend(conformance.pics.into_iter().chain(conformance.pixit));
            }
        }
        let services = self.services.iter().map(|path| home.find_service(path));
        let answers = self.answers.iter().map(|path| home.find_config(path));
        let named: Vec<_> = services.chain(answers).map(|file| Stamp::of(&file)).collect();
        std::mem::replace(&mut self.named, named) != self.named || configs_changed
    }
}
