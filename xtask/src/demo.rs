//! `cargo xtask demo`: from a fresh checkout to a report.

use crate::shell::{self, Result, guest, root};

/// The cases of `projects/examples.xml`, which need no tool but Rust.
const EXAMPLES: [&str; 3] = ["testcases/calculator", "testcases/stack", "testcases/wordcount"];

pub fn run() -> Result {
    let teebox = shell::teebox()?;
    shell::run(guest(&teebox).args(["--home", ".", "pack"]).args(EXAMPLES))?;
    shell::run(guest(&teebox).args(["--home", ".", "run", "projects/examples.xml"]))?;
    println!("\nOpen {}", root().join("logs/Examples/latest/summary.html").canonicalize()?.display());
    Ok(())
}
