//! Source distributions from PyPI, under `python -m unittest`.

use super::{Levels, Package, Result, output};
use std::fs;
use std::path::Path;
use std::process::Command;

/// Each has a package named `tests`.
const PACKAGES: [(&str, &str); 4] =
    [("cachetools", "5.5.0"), ("pathspec", "0.12.1"), ("pyasn1", "0.6.1"), ("uritools", "4.0.3")];

pub fn fetch(work: &Path) -> Result<Vec<Package>> {
    fs::create_dir_all(work)?;
    let mut packages = Vec::new();
    for (name, version) in PACKAGES {
        let root = work.join(format!("{name}-{version}"));
        if !root.exists() {
            let download = ["-m", "pip", "download", "--quiet", "--no-deps", "--no-binary", name];
            output(Command::new("python3").args(download).arg(format!("{name}=={version}")).current_dir(work))?;
            output(Command::new("tar").arg("xzf").arg(format!("{name}-{version}.tar.gz")).current_dir(work))?;
        }
        packages.push(Package {
            name: name.to_owned(),
            title: format!("{name} {version}"),
            folder: root.join("tests"),
        });
    }
    Ok(packages)
}

pub fn native(package: &Package) -> Result<Levels> {
    let root = package.folder.parent().ok_or("the tests lie in no project")?;
    let mut python = Command::new("python3");
    python.args(["-B", "-c", include_str!("levels.py"), "discover", "-s", "tests", "-t", "."]);
    let printed = output(python.current_dir(root).env("PYTHONPATH", root.join("src")))?;
    let results = printed.lines().filter_map(|line| line.strip_prefix("level ")?.split_once(' '));
    Ok(results.map(|(level, test)| (("tests".to_owned(), test.to_owned()), level.to_owned())).collect())
}
