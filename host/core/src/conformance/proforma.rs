//! What a conformance suite declares.

use crate::event::is_default;
use serde::{Deserialize, Serialize};

/// What a conformance test is for, and when it applies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Purpose {
    /// The id of the abstract test case.
    pub id: String,
    pub text: String,
    pub group: String,
    pub covers: Vec<String>,
    /// An expression over PICS and PIXIT items. Empty selects the test always.
    #[serde(default, skip_serializing_if = "is_default")]
    pub selection: String,
    /// Whether it is a basic interconnection test.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bit: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Proformas {
    pub title: String,
    pub pics: Vec<PicsItem>,
    pub pixit: Vec<PixitItem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PicsItem {
    pub name: String,
    pub description: String,
    pub status: PicsStatus,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PicsStatus {
    Mandatory,
    Optional,
    /// Mandatory where the expression holds, else optional.
    Conditional(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct PixitItem {
    pub name: String,
    pub description: String,
    pub kind: PixitKind,
    pub default: Option<String>,
    pub secret: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PixitKind {
    Text,
    Boolean,
    Integer { min: i64, max: i64 },
}
