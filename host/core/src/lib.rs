//! The words that all of teebox shares: levels, events, and the formats of the files that users write.

pub mod config;
pub mod conformance;
pub mod event;
pub mod level;
pub mod manifest;
pub mod project;
pub mod result;
pub mod units;
pub mod xml;

mod diagnostic;
mod file_name;
mod glob;
mod source;
mod text;

pub use diagnostic::Diagnostic;
pub use file_name::{FileNames, portable_file_name};
pub use glob::Glob;
pub use source::{MAX_TEXT_BYTES, Origin, Source, Sourced};
pub use text::{nearest, printable, shorten};
