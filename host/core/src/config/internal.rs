//! What a bundle's own configuration may never do.

use super::{Config, Limits, Pin, PropertyValue};
use crate::units::{format_duration, format_size};
use crate::{Diagnostic, Origin, Sourced};

impl Config {
    /// Refuses a bundle's `config.xml` that grants, reads the host's environment, names a host path, starts a process,
    /// vouches for itself or raises a limit above `operator`'s. The remedy holds the line for the operator's file.
    pub fn check_internal(&self, case: &str, operator: &Limits) -> Result<(), Diagnostic> {
        let file = format!("configs/{}", Config::file_name(case));
        let forbid = |origin: &Origin, what: &str, remedy: String| {
            Err(origin.error(format!("a bundle's own configuration may not {what}")).with_remedy(remedy))
        };
        let refuse = |origin: &Origin, what: &str, line: &str| {
            forbid(origin, what, format!("remove it from the bundle; to allow it, put this in {file}:\n{line}"))
        };
        let element = |origin: &Origin, what: &str| refuse(origin, what, origin.text());

        if let Some(grant) = self.grants.first() {
            return element(&grant.origin, "grant access");
        }
        if let Some(secret) = self.properties.iter().find(|item| matches!(item.value, PropertyValue::FromEnv(_))) {
            return element(&secret.origin, "read the host's environment");
        }
        if let Some(process) = self.processes.first() {
            return element(&process.origin, "start a process");
        }
        for service in &self.services {
            if service.path.is_some() {
                return element(&service.origin, "name a host path");
            }
            if service.digest.as_ref().is_some_and(|pin| pin.value == Pin::Any) {
                return element(&service.origin, "waive a pin");
            }
        }
        if let Some(path) = self.conformance.pics.as_ref().or(self.conformance.pixit.as_ref()) {
            return refuse(&path.origin, "name a host path", &format!("<conformance {}/>", path.origin.text()));
        }
        if let Some(Sourced { origin, .. }) = self.pins.first() {
            return refuse(origin, "vouch for the bundle", &format!("<config {}>", origin.text()));
        }
        let raised = above(&self.limits.timeout, operator.timeout, format_duration)
            .or_else(|| above(&self.limits.memory, operator.memory, format_size))
            .or_else(|| above(&self.limits.tmp, operator.tmp, format_size))
            .or_else(|| above(&self.limits.attachments, operator.attachments, format_size));
        raised.map_or(Ok(()), |(origin, limit)| {
            let remedy = format!("to allow it, put this in {file}:\n<limits {}/>", origin.text());
            forbid(origin, &format!("raise a limit above the operator's {limit}"), remedy)
        })
    }
}

fn above<T: Copy + Ord>(asked: &Option<Sourced<T>>, limit: T, show: fn(T) -> String) -> Option<(&Origin, String)> {
    asked.as_ref().filter(|asked| asked.value > limit).map(|asked| (&asked.origin, show(limit)))
}
