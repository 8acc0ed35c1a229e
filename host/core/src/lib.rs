//! The words that all of teebox shares: levels, events, and the formats of the files that users write.

pub mod conformance;
pub mod event;
pub mod level;
pub mod result;
