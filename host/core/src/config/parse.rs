//! From a `<config>` element to a configuration.

use super::*;
use crate::manifest::{check_guest_path, check_name};
use crate::text::{check_variable_name, parse_bool, quoted};
use crate::units::{parse_positive_duration, parse_size};
use crate::xml::{any_text, some_text, twice};
use crate::{Glob, Origin};
use semver::VersionReq;

pub(super) const ELEMENTS: &[&str] =
    &["property", "require", "service", "grant", "process", "limits", "conformance", "known-failure"];

impl Config {
    pub(crate) fn from_element(element: &Element, attributes: &[&str]) -> Result<Config, Diagnostic> {
        element.allow_attributes(attributes)?;
        element.allow_no_text()?;
        let mut config = Config { pins: Vec::from_iter(element.sourced("digest", str::parse)?), ..Config::default() };
        for child in &element.children {
            match child.name.as_str() {
                "property" => config.properties.push(property(child)?),
                "require" => config.requirements.push(Requirement::from_element(child)?),
                "service" => config.services.push(service(child)?),
                "grant" => config.grants.push(grant(child)?),
                "process" => config.processes.push(process(child)?),
                "limits" => add_limits(child, &mut config.limits)?,
                "conformance" => add_conformance(child, &mut config.conformance)?,
                "known-failure" => config.known_failures.push(known_failure(child)?),
                _ => config.model_elements.push(child.clone()),
            }
        }
        distinct("property", config.properties.iter().map(|item| (&item.name, &item.origin)))?;
        distinct("service", config.services.iter().map(|item| (&item.name, &item.origin)))?;
        for name in ["limits", "conformance"] {
            let attributes =
                element.children.iter().filter(|child| child.name == name).flat_map(|child| &child.attributes);
            distinct("attribute", attributes.map(|attribute| (&attribute.name, &attribute.origin)))?;
        }
        Ok(config)
    }
}

fn distinct<'a>(what: &str, items: impl Iterator<Item = (&'a String, &'a Origin)>) -> Result<(), Diagnostic> {
    let mut seen = HashMap::new();
    for (name, origin) in items {
        if let Some(first) = seen.insert(name, origin) {
            return Err(twice(&format!("{what} {}", quoted(name)), first, origin));
        }
    }
    Ok(())
}

/// The name of a case or service.
pub(crate) fn name(text: &str) -> Result<String, String> {
    check_name(text.trim()).map(|()| text.trim().to_owned())
}

fn variable(text: &str) -> Result<String, String> {
    check_variable_name(text.trim()).map(|()| text.trim().to_owned())
}

/// As in Cargo, except that a bare version means that version and no later one.
pub(crate) fn version_requirement(text: &str) -> Result<VersionReq, String> {
    let text = text.trim();
    let is_bare = text.starts_with(|c: char| c.is_ascii_digit());
    VersionReq::parse(&format!("{}{text}", if is_bare { "=" } else { "" }))
        .map_err(|_| "write a version such as 1.2.0, or a range such as ^1 or >=1.2".to_owned())
}

pub(crate) fn host_path(element: &Element, attribute: &str) -> Result<Option<HostPath>, Diagnostic> {
    Ok(element.sourced(attribute, some_text)?.map(|path| HostPath::new(path.value, path.origin)))
}

fn property(element: &Element) -> Result<Property, Diagnostic> {
    element.allow(&["name", "value", "from-env"], &[])?;
    let name = element.required("name", variable)?;
    let value = if element.has_first_of("value", "from-env")? {
        PropertyValue::Text(element.required("value", any_text)?)
    } else {
        PropertyValue::FromEnv(element.required("from-env", variable)?)
    };
    Ok(Property { name, value, origin: element.origin.clone() })
}

fn service(element: &Element) -> Result<Service, Diagnostic> {
    element.allow(&["name", "version", "path", "digest"], &["setting"])?;
    let path = host_path(element, "path")?;
    let name = match &path {
        Some(path) => {
            element.has_first_of("path", "version")?;
            element.optional("name", name)?.unwrap_or_else(|| Service::from_path(path.clone()).name)
        }
        None => element.required("name", name)?,
    };
    let settings = element.children.iter().map(service_setting).collect::<Result<Vec<_>, _>>()?;
    distinct("setting", settings.iter().map(|item| (&item.name, &item.origin)))?;
    Ok(Service {
        name,
        version: element.optional("version", version_requirement)?,
        path,
        digest: element.sourced("digest", str::parse)?,
        settings,
        origin: element.origin.clone(),
    })
}

fn service_setting(element: &Element) -> Result<ServiceSetting, Diagnostic> {
    element.allow(&["name", "value"], &[])?;
    Ok(ServiceSetting {
        name: element.required("name", some_text)?,
        value: element.required("value", any_text)?,
        origin: element.origin.clone(),
    })
}

fn grant(element: &Element) -> Result<Grant, Diagnostic> {
    element.allow(&["network", "dir", "as", "write"], &[])?;
    element.has_first_of("network", "dir")?;
    let access = match host_path(element, "dir")? {
        Some(path) => {
            let guest = element.optional("as", |text| check_guest_path(text).map(|()| text.to_owned()))?;
            Access::Dir {
                guest: guest.unwrap_or_else(|| path.written.to_string_lossy().into_owned()),
                write: element.optional("write", parse_bool)?.unwrap_or(false),
                path,
            }
        }
        None => {
            element.allow_attributes(&["network"])?;
            Access::Network(element.required("network", str::parse)?)
        }
    };
    Ok(Grant { access, origin: element.origin.clone() })
}

fn process(element: &Element) -> Result<Process, Diagnostic> {
    element.allow(&["ready", "ready-timeout"], &["arg"])?;
    let args = element.children.iter().map(|arg| arg.only_text().map(argument)).collect::<Result<Vec<_>, _>>()?;
    if args.first().is_none_or(|program| program.trim().is_empty()) {
        return Err(element
            .error("<process> names no program")
            .with_remedy("add <arg>program</arg>, and one for each argument"));
    }
    let ready = element.optional("ready", |text| match text.parse()? {
        Endpoint { port: None, .. } => Err("name the one port to wait for".to_owned()),
        endpoint => Ok(endpoint),
    })?;
    let ready_timeout = element.optional("ready-timeout", |text| match ready {
        Some(_) => parse_positive_duration(text),
        None => Err("add ready=\"HOST:PORT\", the address to wait for".to_owned()),
    })?;
    let folder = Some(element.origin.folder()).filter(|folder| !folder.as_os_str().is_empty());
    Ok(Process {
        args,
        folder: folder.unwrap_or(Path::new(".")).to_owned(),
        ready,
        ready_timeout: ready_timeout.unwrap_or(Process::DEFAULT_READY_TIMEOUT),
        origin: element.origin.clone(),
    })
}

/// An argument on a line of its own, as a formatter leaves it, loses the indentation. Other spaces count.
fn argument(text: &str) -> String {
    if text.starts_with('\n') { text.trim() } else { text }.to_owned()
}

fn add_limits(element: &Element, limits: &mut LimitSettings) -> Result<(), Diagnostic> {
    element.allow(&["timeout", "memory", "tmp", "attachments"], &[])?;
    limits.merge(&LimitSettings {
        timeout: element.sourced("timeout", parse_positive_duration)?,
        memory: element.sourced("memory", parse_size)?,
        tmp: element.sourced("tmp", parse_size)?,
        attachments: element.sourced("attachments", parse_size)?,
    });
    Ok(())
}

fn add_conformance(element: &Element, conformance: &mut Conformance) -> Result<(), Diagnostic> {
    element.allow(&["pics", "pixit", "bit"], &[])?;
    overlay(&mut conformance.pics, &host_path(element, "pics")?);
    overlay(&mut conformance.pixit, &host_path(element, "pixit")?);
    overlay(&mut conformance.bit, &element.sourced("bit", str::parse)?);
    Ok(())
}

fn known_failure(element: &Element) -> Result<KnownFailure, Diagnostic> {
    element.allow(&["test", "reason"], &[])?;
    Ok(KnownFailure {
        test: Glob::new(&element.required("test", some_text)?),
        reason: element.required("reason", some_text)?,
        origin: element.origin.clone(),
    })
}
