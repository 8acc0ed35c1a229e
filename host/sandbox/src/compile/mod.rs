//! Turning untrusted components into machine code, in a child process, through a cache.

mod cache;
mod child;
mod compose;

pub(crate) use cache::Cache;
pub(crate) use child::compile;
pub use child::compiler_main;
pub(crate) use compose::{MOST_SERVICES, settings_import};

use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

/// One component.
#[derive(Clone)]
pub struct Code {
    pub name: String,
    /// Stands for the component in the cache, so that a hit never reads it.
    pub digest: String,
    pub read: Arc<dyn Fn() -> Result<Vec<u8>, String> + Send + Sync>,
}

/// A case or model, and the services that may serve its imports. Of two that fit, the later one does.
#[derive(Clone)]
pub struct Source {
    pub main: Code,
    pub services: Vec<Code>,
}

/// Why a component cannot run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Refusal {
    /// Something that it needs is missing or unusable.
    Unprepared(String),
    /// It is at fault itself.
    Broken(String),
}

impl Refusal {
    pub fn into_message(self) -> String {
        match self {
            Refusal::Unprepared(message) | Refusal::Broken(message) => message,
        }
    }
}

/// Where each linked service lies in the composed component, by its place among the source's services.
pub(crate) type Layout = Vec<(usize, Range<usize>)>;

pub(crate) struct Compiled {
    pub code: Vec<u8>,
    pub layout: Layout,
}
