//! `cargo xtask dist`: a release archive with the one binary, its man pages and completions, and the manual.

use crate::shell::{self, Result, command, read, target};
use std::fs;
use std::path::PathBuf;

const COMPLETIONS: [(&str, &str); 3] = [("bash", "teebox.bash"), ("zsh", "_teebox"), ("fish", "teebox.fish")];
const SHIPPED: [&str; 7] =
    ["README.md", "CHANGELOG.md", "LICENSE-MIT", "LICENSE-APACHE", "docs", "examples", "schemas"];

pub fn run() -> Result {
    println!("{}", archive()?.display());
    Ok(())
}

/// It unpacks to one folder, with `teebox` at its top.
pub fn archive() -> Result<PathBuf> {
    let teebox = shell::teebox()?;
    let machine = read(command("rustc").args(["--print", "host-tuple"]))?;
    let name = format!("teebox-{}-{}", env!("CARGO_PKG_VERSION"), machine.trim_end());
    let dist = target().join("dist");
    let folder = dist.join(&name);
    shell::remove(&dist)?;
    fs::create_dir_all(folder.join("completions"))?;
    fs::copy(&teebox, folder.join("teebox"))?;
    shell::run(command("cp").arg("-R").args(SHIPPED).arg(&folder))?;
    shell::run(command(&teebox).arg("man").arg(folder.join("man")))?;
    for (shell, file) in COMPLETIONS {
        fs::write(folder.join("completions").join(file), read(command(&teebox).args(["completions", shell]))?)?;
    }
    let archive = dist.join(format!("{name}.tar.gz"));
    shell::run(command("tar").arg("-czf").arg(&archive).arg("-C").arg(&dist).arg(name))?;
    Ok(archive)
}
