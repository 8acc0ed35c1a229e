//! Installs what the tests need beyond Rust. Whatever is there already is left alone.

use crate::shell::{Result, WASM, command, read, root, run, search_path, tools};
use std::fs;
use std::path::Path;
use std::process::Stdio;

/// Each program with the Debian package that has it.
const PROGRAMS: &[(&str, &str)] = &[
    ("chromium", "chromium"),
    ("clang", "clang"),
    ("curl", "curl"),
    ("jq", "jq"),
    ("mosquitto", "mosquitto"),
    ("npm", "npm"),
    ("ps", "procps"),
    ("python3", "python3"),
    ("unshare", "util-linux"),
    ("wasm-ld", "lld"),
    ("xmllint", "libxml2-utils"),
    ("zip", "zip"),
];
const REQUIREMENTS: &str = "tests/requirements.txt";
const NODE_PACKAGES: &str = "aedes@1.2.0";

pub fn install_all() -> Result {
    wasm_target()?;
    system_packages(missing_packages())?;
    python()?;
    once("node", NODE_PACKAGES, || {
        let quietly = ["--no-audit", "--no-fund", "--no-save", "--ignore-scripts"];
        run(command("npm").arg("install").args(quietly).arg("--prefix").arg(tools()).args(NODE_PACKAGES.split(' ')))
    })
}

pub fn wasm_target() -> Result {
    let libraries = read(command("rustc").args(["--print", "target-libdir", "--target", WASM]))?;
    if Path::new(libraries.trim_end()).is_dir() { Ok(()) } else { run(command("rustup").args(["target", "add", WASM])) }
}

/// The virtual environment, with the pinned packages.
pub fn python() -> Result {
    once("python", &fs::read_to_string(root().join(REQUIREMENTS))?, || {
        if !succeeds("python3", &["-c", "import ensurepip"]) {
            system_packages(vec!["python3-venv"])?;
        }
        if !tools().join("bin/pip").exists() {
            run(command("python3").args(["-m", "venv"]).arg(tools()))?;
        }
        let install = ["install", "--quiet", "--disable-pip-version-check", "--requirement", REQUIREMENTS];
        run(command(tools().join("bin/pip")).args(install))
    })
}

/// Calls `install` unless it has succeeded for the same `wanted`.
fn once(name: &str, wanted: &str, install: impl FnOnce() -> Result) -> Result {
    let stamp = tools().join(format!("{name}.installed"));
    if fs::read_to_string(&stamp).ok().as_deref() != Some(wanted) {
        install()?;
        fs::write(stamp, wanted)?;
    }
    Ok(())
}

fn succeeds(program: &str, args: &[&str]) -> bool {
    let status = command(program).args(args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    status.is_ok_and(|status| status.success())
}

/// Installs the Debian package of each program that is missing.
pub fn programs(wanted: &[(&str, &str)]) -> Result {
    system_packages(packages_of_missing(wanted))
}

fn packages_of_missing<'a>(programs: &[(&str, &'a str)]) -> Vec<&'a str> {
    let is_found = |program: &str| search_path().iter().any(|folder| folder.join(program).is_file());
    programs.iter().filter(|(program, _)| !is_found(program)).map(|(_, package)| *package).collect()
}

fn missing_packages() -> Vec<&'static str> {
    let mut missing = packages_of_missing(PROGRAMS);
    // Even an empty program needs the C library and the compiler's runtime.
    if !succeeds("clang", &["--target=wasm32-wasi", "-xc", "/dev/null", "-mexec-model=reactor", "-o/dev/null"]) {
        missing.extend(["wasi-libc", "libclang-rt-dev-wasm32"]);
    }
    missing
}

fn system_packages(missing: Vec<&str>) -> Result {
    if missing.is_empty() {
        return Ok(());
    }
    let is_root = read(command("id").arg("-u"))?.trim() == "0";
    if !succeeds("apt-get", &["--version"]) || !(is_root || succeeds("sudo", &["-n", "true"])) {
        let packages = missing.join(" ");
        return Err(format!("the tests need more; on Debian or Ubuntu, run `sudo apt-get install {packages}`").into());
    }
    let apt = |args: &[&str]| {
        let mut apt = command(if is_root { "env" } else { "sudo" });
        run(apt.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]).args(args))
    };
    apt(&["update"])?;
    apt(&[&["install", "--yes", "--no-install-recommends"], &missing[..]].concat())
}
