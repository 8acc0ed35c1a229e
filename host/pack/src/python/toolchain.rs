//! The user's Python, and componentize-py.

use crate::tool;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use teebox_core::Diagnostic;

const SCRIPT: &str = "import componentize_py; componentize_py.script()";
/// Prints the folders of `sys.path` that are not the standard library's.
const SITES: &str = "
import os, sys, sysconfig
standard = [sysconfig.get_path('stdlib'), sysconfig.get_config_var('DESTSHARED')]
print(*(p for p in sys.path if os.path.isdir(p) and p not in standard and not p.endswith('lib-dynload')), sep='\\n')";

/// That of the active virtual environment, else of one in the project, else the one on the `PATH`.
pub fn interpreter(project: &Path) -> PathBuf {
    let environments = env::var_os("VIRTUAL_ENV").map(PathBuf::from).into_iter();
    let environments = environments.chain([project.join(".venv"), project.join("venv")]);
    environments
        .map(|environment| environment.join("bin/python"))
        .find(|python| python.exists())
        .unwrap_or("python3".into())
}

pub fn componentize_py(python: &Path) -> Result<Command, Diagnostic> {
    let works = |(program, args): &(&Path, &[&str])| {
        Command::new(program).args(*args).arg("--version").output().is_ok_and(|output| output.status.success())
    };
    let ways = [(python, &["-c", SCRIPT][..]), (Path::new("componentize-py"), &[])];
    let (program, args) = ways.into_iter().find(works).ok_or_else(|| {
        Diagnostic::new("componentize-py, which builds Python for WebAssembly, is not installed")
            .with_remedy("run: pip install componentize-py")
    })?;
    let mut command = Command::new(program);
    command.args(args);
    Ok(command)
}

/// Where packages are installed, as seen from `folder`. None without an interpreter: componentize-py may be a binary.
pub fn sites(python: &Path, folder: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let Ok(output) = Command::new(python).args(["-c", SITES]).output() else { return Ok(Vec::new()) };
    if !output.status.success() {
        let why = String::from_utf8_lossy(&output.stderr);
        return Err(Diagnostic::new(format!("{} cannot list its packages: {}", python.display(), why.trim())));
    }
    let listed = String::from_utf8_lossy(&output.stdout);
    Ok(listed.lines().filter(|line| !line.is_empty()).map(PathBuf::from).filter(|site| site != folder).collect())
}

pub fn run(command: &mut Command) -> Result<(), Diagnostic> {
    let output = command.env("RUST_BACKTRACE", "0").output();
    let output = output.map_err(|error| Diagnostic::new(format!("cannot run componentize-py: {error}")))?;
    if output.status.success() {
        return Ok(());
    }
    tool::say(&teebox_core::printable(String::from_utf8_lossy(&output.stderr).trim_end()));
    Err(Diagnostic::new("componentize-py could not build the folder: see its errors above"))
}
