//! Source files that the binary carries, each with its path below `plugin-sdk/`.

use crate::files;
use crate::work::Stamp;
use std::path::Path;
use teebox_core::Diagnostic;

include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

pub const WIT: &str = include_str!("../../../plugin-sdk/wit/plugin.wit");
/// Holds versions of the SDK's dependencies that are known to work. Cargo drops the rest.
pub const LOCK_FILE: &str = include_str!("../../../models/Cargo.lock");

pub fn write(group: &[(&str, &str)], root: &Path) -> Result<(), Diagnostic> {
    group.iter().try_for_each(|(name, text)| files::write(&root.join(name), text))
}

/// Changes with a runner's source, and with the contract that it is built against.
pub fn stamp(runner: &[(&str, &str)]) -> Stamp {
    let start = Stamp::default().text(env!("CARGO_PKG_VERSION")).text(WIT);
    runner.iter().fold(start, |stamp, (name, text)| stamp.text(name).text(text))
}
