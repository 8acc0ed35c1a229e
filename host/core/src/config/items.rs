//! The parts of a configuration. Each `FromStr` fails with the remedy.

use super::Endpoint;
use crate::text::{check_variable_name, choose};
use crate::{Glob, Origin, Sourced};
use quick_xml::escape::escape;
use semver::VersionReq;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

/// A path on the host.
#[derive(Clone, Debug, PartialEq)]
pub struct HostPath {
    /// As the user wrote it, for a look-up in `configs/`.
    pub written: PathBuf,
    /// Joined to the folder of the file that holds it.
    pub resolved: PathBuf,
    pub origin: Origin,
}

impl HostPath {
    pub fn new(written: impl Into<PathBuf>, origin: Origin) -> Self {
        let written = written.into();
        HostPath { resolved: origin.folder().join(&written), written, origin }
    }
}

/// Which bundle the operator vouches for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pin {
    Any,
    /// In lowercase hex.
    Digest(String),
}

impl Pin {
    pub fn admits(&self, digest: &str) -> bool {
        match self {
            Pin::Any => true,
            Pin::Digest(pinned) => pinned == digest,
        }
    }
}

impl FromStr for Pin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim() {
            "any" => Ok(Pin::Any),
            hex if hex.len() == 64 && hex.bytes().all(|b| b.is_ascii_hexdigit()) => Ok(Pin::Digest(hex.to_lowercase())),
            _ => Err("write all 64 hex digits of the bundle's digest, or `any`".to_owned()),
        }
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Pin::Any => "any",
            Pin::Digest(digest) => digest,
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    pub name: String,
    pub value: PropertyValue,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PropertyValue {
    Text(String),
    /// The name of a host variable, whose value is a secret.
    FromEnv(String),
}

/// Reads the `NAME=VALUE` of `-D`.
impl FromStr for Property {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').ok_or("write NAME=VALUE")?;
        let name = name.trim();
        check_variable_name(name)?;
        Ok(Property {
            name: name.to_owned(),
            value: PropertyValue::Text(value.to_owned()),
            origin: Origin::CommandLine,
        })
    }
}

/// A component under test: the file at `path`, or else the service bundle called `name`.
#[derive(Clone, Debug, PartialEq)]
pub struct Service {
    /// The stem of `path`, where no name is given.
    pub name: String,
    pub version: Option<VersionReq>,
    pub path: Option<HostPath>,
    pub digest: Option<Sourced<Pin>>,
    pub settings: Vec<ServiceSetting>,
    pub origin: Origin,
}

impl Service {
    pub fn from_path(path: HostPath) -> Self {
        let name = path.written.file_stem().unwrap_or(path.written.as_os_str()).to_string_lossy().into_owned();
        let origin = path.origin.clone();
        Service { name, version: None, path: Some(path), digest: None, settings: Vec::new(), origin }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ServiceSetting {
    pub name: String,
    pub value: String,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Grant {
    pub access: Access,
    pub origin: Origin,
}

/// Displays as the `<grant>` that gives it.
#[derive(Clone, Debug, PartialEq)]
pub enum Access {
    Network(Endpoint),
    Dir {
        path: HostPath,
        /// Where the case sees it: `as`, or else the path as written.
        guest: String,
        write: bool,
    },
}

impl Access {
    /// A folder, read-only, that the case sees under the path as written.
    pub fn dir(path: HostPath) -> Self {
        Access::Dir { guest: path.written.to_string_lossy().into_owned(), path, write: false }
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Access::Network(endpoint) => write!(f, r#"<grant network="{}"/>"#, escape(endpoint.to_string())),
            Access::Dir { path, guest, write } => {
                let dir = path.written.to_string_lossy();
                let renamed = if dir == *guest { String::new() } else { format!(r#" as="{}""#, escape(guest)) };
                write!(f, r#"<grant dir="{}"{renamed} write="{write}"/>"#, escape(dir))
            }
        }
    }
}

/// A helper process.
#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    /// The program and its arguments. Never empty.
    pub args: Vec<String>,
    /// The working folder: that of the file.
    pub folder: PathBuf,
    /// The address that accepts connections once the process is ready. Its port is never `*`.
    pub ready: Option<Endpoint>,
    pub ready_timeout: Duration,
    pub origin: Origin,
}

impl Process {
    pub const DEFAULT_READY_TIMEOUT: Duration = Duration::from_secs(30);
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conformance {
    pub pics: Option<HostPath>,
    pub pixit: Option<HostPath>,
    pub bit: Option<Sourced<Bit>>,
}

/// What to do with the basic interconnection tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bit {
    #[default]
    First,
    Only,
    Omit,
}

impl FromStr for Bit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        choose(text, &[("first", Bit::First), ("only", Bit::Only), ("omit", Bit::Omit)])
    }
}

impl fmt::Display for Bit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Bit::First => "first",
            Bit::Only => "only",
            Bit::Omit => "omit",
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct KnownFailure {
    pub test: Glob,
    pub reason: String,
    pub origin: Origin,
}
