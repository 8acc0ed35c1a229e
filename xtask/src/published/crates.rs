//! Crates from the registry, under `cargo test`.

use super::{Levels, Package, Result, json_lines, output};
use std::fs;
use std::path::Path;
use std::process::Command;

const CRATES: [(&str, &str); 9] = [
    // Has #[should_panic] tests, and some that catch a panic.
    ("arrayvec", "0.7.6"),
    ("heck", "0.5.0"),
    ("regex-syntax", "0.8.5"),
    ("scopeguard", "1.2.0"),
    ("semver", "1.0.23"),
    ("shlex", "1.3.0"),
    ("strsim", "0.11.1"),
    // Reads a data file.
    ("unicode-width", "0.2.0"),
    // Starts threads.
    ("spin", "0.5.2"),
];

pub fn fetch(work: &Path) -> Result<Vec<Package>> {
    let wanted: String = CRATES.iter().map(|(name, version)| format!("{name} = \"={version}\"\n")).collect();
    let head =
        "[package]\nname = \"fetch\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n[workspace]\n[dependencies]\n";
    fs::create_dir_all(work.join("fetch"))?;
    fs::write(work.join("fetch/Cargo.toml"), head.to_owned() + &wanted)?;
    // Without the flag, Cargo would pass over a mirror that the user has configured.
    let vendor = ["vendor", "--quiet", "--versioned-dirs", "--respect-source-config", "../sources"];
    output(Command::new("cargo").args(vendor).current_dir(work.join("fetch")))?;
    let package = |(name, version): &(&str, &str)| Package {
        name: (*name).to_owned(),
        title: format!("{name} {version}"),
        folder: work.join(format!("sources/{name}-{version}")),
    };
    Ok(CRATES.iter().map(package).collect())
}

pub fn native(package: &Package, work: &Path) -> Result<Levels> {
    let mut cargo = Command::new("cargo");
    cargo.args(["test", "--quiet", "--tests", "--no-run", "--message-format=json"]).current_dir(&package.folder);
    let built = output(cargo.env("CARGO_TARGET_DIR", work.join("target")))?;
    let mut levels = Levels::new();
    for artifact in json_lines(&built).filter(|artifact| artifact["profile"]["test"] == true) {
        let Some(executable) = artifact["executable"].as_str() else { continue };
        let case = match (artifact["target"]["kind"][0].as_str(), artifact["target"]["name"].as_str()) {
            (Some(kind @ ("test" | "bin" | "example" | "bench")), Some(target)) => {
                format!("{}.{kind}.{target}", package.name)
            }
            _ => package.name.clone(),
        };
        let printed = Command::new(executable).current_dir(&package.folder).output()?.stdout;
        for line in String::from_utf8_lossy(&printed).lines() {
            let Some((name, word)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... ")) else {
                continue;
            };
            let level = match word {
                "ok" => "passed",
                "FAILED" => "failed",
                ignored if ignored.starts_with("ignored") => "skipped",
                other => other,
            };
            levels.insert((case.clone(), name.trim_end_matches(" - should panic").to_owned()), level.to_owned());
        }
    }
    Ok(levels)
}
