//! The two crates of `plugin-sdk/libtest`, which stand in for `std` and `test`.

use super::wrapper::NO_RUNNER;
use super::{TARGET, abi};
use crate::embedded::{self, LIBTEST};
use crate::files::{self, failed};
use crate::work::Stamp;
use memchr::memmem;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use teebox_core::Diagnostic;

/// The runner leaves this in a binary that has tests.
const HAS_TESTS: &str = "<teebox: this target has tests>";

pub struct Runner {
    pub folder: PathBuf,
}

impl Runner {
    pub fn std(&self) -> PathBuf {
        self.folder.join("libteebox_std.rlib")
    }

    pub fn test(&self) -> PathBuf {
        self.folder.join("libteebox_test.rlib")
    }
}

pub fn stamp() -> Stamp {
    embedded::stamp(LIBTEST)
}

/// Compiles the runner below `root`, once for each compiler.
pub fn build(rustc: &OsStr, root: &Path) -> Result<Runner, Diagnostic> {
    let version = Command::new(rustc).arg("-vV").output().map_err(failed("run", Path::new(rustc)))?.stdout;
    let runner = Runner { folder: root.join(&Stamp::default().text(version).hex()[..12]) };
    let (folder, done) = (&runner.folder, runner.folder.join("done"));
    let lock = fs::create_dir_all(folder).and_then(|()| File::create(folder.join("lock")));
    let _lock = lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(failed("lock", folder))?;
    if done.exists() {
        return Ok(runner);
    }
    embedded::write(LIBTEST, folder)?;
    let contract = abi::Contract::new();
    files::write(&folder.join("types.rs"), contract.rust_types())?;
    files::write(&folder.join("world.wasm"), contract.world_section())?;
    for (name, externs) in [("std", &[][..]), ("test", &["--extern", "teebox_std=libteebox_std.rlib"])] {
        let mut command = Command::new(rustc);
        command
            .current_dir(folder)
            .env("RUSTC_BOOTSTRAP", "1")
            .env("OUT_DIR", folder)
            .env("TEEBOX_HAS_TESTS", HAS_TESTS);
        command.args([
            &format!("libtest/{name}/lib.rs"),
            "--crate-name",
            &format!("teebox_{name}"),
            "--target",
            TARGET,
        ]);
        command.args([
            "--crate-type=rlib",
            "--edition=2021",
            "-Copt-level=2",
            "-Ccodegen-units=1",
            "--cap-lints=allow",
        ]);
        if !command.args(externs).status().map_err(failed("run", Path::new(rustc)))?.success() {
            return Err(Diagnostic::new(NO_RUNNER));
        }
    }
    files::write(&done, "")?;
    Ok(runner)
}

pub enum Harness {
    Suite,
    /// A suite with no test.
    Empty,
    /// `harness = false`: the target has its own `main`.
    Own,
}

pub fn harness_of(component: &Path) -> Result<Harness, Diagnostic> {
    let bytes = fs::read(component).map_err(failed("read", component))?;
    let holds = |text: &str| memmem::rfind(&bytes, text.as_bytes()).is_some();
    Ok(match (holds(HAS_TESTS), holds("teebox:plugin/suite@")) {
        (true, _) => Harness::Suite,
        (false, true) => Harness::Empty,
        (false, false) => Harness::Own,
    })
}
