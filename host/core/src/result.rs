//! What is known of one test after it ran.

use crate::event::{Name, is_default};
use crate::level::Level;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    pub case: Name,
    pub test: Name,
    pub level: Level,
    /// Present unless the test passed. The log's findings hold the details.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<String>,
    /// Counts from 1.
    pub pass: u32,
    /// Counts from 1.
    pub attempt: u32,
    /// It passed, after an attempt that did not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flaky: bool,
    pub elapsed_us: u64,
    /// Bytes by which the sandbox's memory grew while the test ran.
    #[serde(default, skip_serializing_if = "is_default")]
    pub memory_delta: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdict: Option<Verdict>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub covers: Vec<String>,
    /// In the order of occurrence.
    #[serde(default, skip_serializing_if = "is_default")]
    pub log: Vec<Entry>,
    /// Head and tail, with a line between them that counts what was dropped.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stdout: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stderr: String,
    /// Function names, innermost first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub backtrace: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub attachments: Vec<Attachment>,
}

/// The result of a conformance test, after ITU-T X.293.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    Fail,
    Inconclusive,
    TestCaseError,
    AbnormalTermination,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Microseconds since the test started.
    pub at_us: u64,
    #[serde(flatten)]
    pub what: Logged,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Logged {
    Note {
        text: String,
    },
    Finding(Finding),
    /// The sandbox refused something; `allow` is the configuration line that would permit it.
    Denied {
        text: String,
        allow: String,
    },
    /// A protocol data unit as the suite decoded it, at a point of control and observation.
    Pdu {
        pco: String,
        direction: Direction,
        name: String,
        fields: Vec<(String, String)>,
        #[serde(with = "hex")]
        bytes: Vec<u8>,
    },
    /// The host saw the test open a socket. Sockets count from 1 in each test.
    Connected {
        socket: u32,
        peer: String,
    },
    /// The host saw these bytes cross a socket.
    Traffic {
        socket: u32,
        direction: Direction,
        #[serde(with = "hex")]
        bytes: Vec<u8>,
    },
    /// The host saw the peer close a socket.
    Closed {
        socket: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Sent,
    Received,
}

/// One reason why a test did not pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub severity: Severity,
    pub message: String,
    /// Values, a traceback, or a diff whose lines start with `+`, `-`, a space or `@@`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub details: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub location: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Inconclusive,
    Failed,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// As the test gave it: no safe file name.
    pub name: String,
    #[serde(with = "base64_text")]
    pub content: Vec<u8>,
}

mod base64_text {
    use base64::{Engine, display::Base64Display, prelude::BASE64_STANDARD};
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&Base64Display::new(bytes, &BASE64_STANDARD))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
