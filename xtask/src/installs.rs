//! `cargo xtask installs`: each way to install gives one binary that works without the checkout.

use crate::shell::{self, Result, command, root, target};
use crate::{dist, tools};
use std::fs;
use std::path::{Path, PathBuf};

/// Runs in a mount namespace of its own, in which empty folders cover the checkout and Cargo's copies of it.
const AS_A_STRANGER: &str = r#"
set -eux
mount -t tmpfs none "$CHECKOUT"
mount -t tmpfs none "${CARGO_HOME:-$HOME/.cargo}/git"
mkdir "$WORK" && cd "$WORK"
PATH=/nonexistent "$TEEBOX" init
PATH=/nonexistent "$TEEBOX" run
for model in assertion xunit reference; do
    "$TEEBOX" new "my-$model" --model "$model"
    "$TEEBOX" test "my-$model"
done
"#;

pub fn run() -> Result {
    tools::wasm_target()?;
    let scratch = std::env::temp_dir().join(format!("teebox-installs-{}", std::process::id()));
    fs::create_dir(&scratch)?;
    let tried = try_each(&scratch);
    shell::remove(&scratch)?;
    tried
}

fn try_each(scratch: &Path) -> Result {
    let unpacked = scratch.join("archive");
    fs::create_dir(&unpacked)?;
    shell::run(command("tar").arg("-xzf").arg(dist::archive()?).args(["--strip-components=1", "-C"]).arg(&unpacked))?;
    let repository = format!("file://{}", root().display());
    let binaries = [
        unpacked.join("teebox"),
        install(&scratch.join("path"), &["--path", "host/cli"])?,
        install(&scratch.join("git"), &["--git", &repository, "teebox"])?,
    ];
    for teebox in binaries {
        let mut stranger = command("unshare");
        stranger.args(["--map-root-user", "--mount", "sh", "-c", AS_A_STRANGER]).current_dir(scratch);
        stranger.env("CHECKOUT", root()).env("TEEBOX", &teebox).env("WORK", teebox.with_file_name("work"));
        stranger.env("TEEBOX_CACHE", teebox.with_file_name("cache")).env("CARGO_TARGET_DIR", scratch.join("target"));
        shell::run(&mut stranger)?;
    }
    Ok(())
}

fn install(into: &Path, source: &[&str]) -> Result<PathBuf> {
    let mut cargo = command("cargo");
    shell::run(
        cargo.args(["install", "--locked"]).args(source).arg("--root").arg(into).arg("--target-dir").arg(target()),
    )?;
    let installed = fs::read_dir(into.join("bin"))?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    match &installed[..] {
        [teebox] if teebox.ends_with("teebox") => Ok(teebox.clone()),
        _ => Err(format!("`cargo install` must give teebox alone, and gave {installed:?}").into()),
    }
}
