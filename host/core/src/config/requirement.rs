//! `<require>`: what must hold for a case to run at all.

use super::version_requirement;
use crate::text::{choose, quoted};
use crate::xml::{Element, any_text, some_text};
use crate::{Diagnostic, Origin};
use semver::{Version, VersionReq};
use std::env::consts::{ARCH, OS};

#[derive(Clone, Debug, PartialEq)]
pub struct Requirement {
    pub condition: Condition,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// As Rust names it: `linux`, `macos`, `windows`.
    Os(String),
    /// As Rust names it: `x86_64`, `aarch64`.
    Arch(String),
    Teebox(VersionReq),
    /// The property is set, and to `value` if there is one.
    Property {
        name: String,
        value: Option<String>,
    },
}

impl Requirement {
    pub(super) fn from_element(element: &Element) -> Result<Self, Diagnostic> {
        element.allow(&["feature", "property", "value"], &[])?;
        let condition = if element.has_first_of("feature", "property")? {
            type Parse = fn(&str) -> Result<Condition, String>;
            let features: [(&str, Parse); 3] = [
                ("os.name", |text| platform(text).map(Condition::Os)),
                ("arch", |text| platform(text).map(Condition::Arch)),
                ("teebox.version", |text| version_requirement(text).map(Condition::Teebox)),
            ];
            element.required("value", element.required("feature", |text| choose(text, &features))?)?
        } else {
            let name = element.required("property", some_text)?;
            Condition::Property { name, value: element.optional("value", any_text)? }
        };
        Ok(Requirement { condition, origin: element.origin.clone() })
    }

    /// Why it does not hold on this machine, if it does not. `property` gives the value in force of a property.
    pub fn unmet<'a>(&self, property: impl FnOnce(&str) -> Option<&'a str>) -> Option<String> {
        let teebox = Version::parse(env!("CARGO_PKG_VERSION")).expect("Cargo checks the version");
        let need = match &self.condition {
            Condition::Os(os) if os != OS => format!("os.name {}, and this is {OS}", quoted(os)),
            Condition::Arch(arch) if arch != ARCH => format!("arch {}, and this is {ARCH}", quoted(arch)),
            Condition::Teebox(wanted) if !wanted.matches(&teebox) => format!("teebox {wanted}, and this is {teebox}"),
            // The value in force may be a secret, so it is not shown.
            Condition::Property { name, value } => match (property(name), value) {
                (None, _) => format!("property {}, which is not set", quoted(name)),
                (Some(set), Some(value)) if set != value => {
                    format!("property {} to be {}", quoted(name), quoted(value))
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(format!("requires {need} ({})", self.origin))
    }
}

/// Rust's name for a system or architecture that other tools name otherwise.
fn platform(text: &str) -> Result<String, String> {
    let name = some_text(text)?.trim().to_lowercase();
    Ok(match name.as_str() {
        "amd64" | "x64" | "x86-64" => "x86_64".to_owned(),
        "arm64" => "aarch64".to_owned(),
        "darwin" | "mac os x" => "macos".to_owned(),
        _ => name,
    })
}
