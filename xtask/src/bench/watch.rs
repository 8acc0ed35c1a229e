//! The watcher and the console.

use super::{Bench, Result};

pub fn run(_bench: &Bench) -> Result {
    Ok(())
}
