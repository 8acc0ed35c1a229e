//! A Cargo workspace, and the Cargo commands that teebox runs in it.

use super::{TARGET, failure};
use crate::work::{self, Stamp, WorkDir};
use crate::{PackOptions, tool};
use cargo_metadata::{Artifact, Message, Metadata, MetadataCommand, Package};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, ffi::OsString};
use teebox_core::Diagnostic;

/// Level 1 runs several times faster than level 0, and builds incrementally in about the same time.
const CHECKED: &[&str] = &[
    "inherits='test'",
    "opt-level=1",
    "debug-assertions=true",
    "overflow-checks=true",
    "incremental=true",
    "lto='off'",
];
const RELEASE: &[&str] = &["inherits='release'"];
/// Backtraces need the name section, which this leaves, and no more.
const ALWAYS: &[&str] = &["debug=false", "strip='debuginfo'"];

pub struct Workspace {
    /// Where Cargo is run, which decides the toolchain, the configuration and the default packages.
    folder: PathBuf,
    pub metadata: Metadata,
}

impl Workspace {
    pub fn load(folder: &Path) -> Result<Self, Diagnostic> {
        let output = tool::run_aloud(cargo(folder).args(["metadata", "--format-version=1", "--no-deps", "--quiet"]));
        let output = output.map_err(failure::no_cargo)?;
        let metadata = MetadataCommand::parse(String::from_utf8_lossy(&output.stdout));
        let metadata =
            metadata.map_err(|_| Diagnostic::in_file(folder.join("Cargo.toml"), "Cargo cannot read this package"))?;
        Ok(Workspace { folder: folder.to_owned(), metadata })
    }

    pub fn work_dir(&self) -> PathBuf {
        self.metadata.target_directory.join(work::NAME).into()
    }

    pub fn package_in(&self, folder: &Path) -> Option<&Package> {
        self.metadata.packages.iter().find(|package| folder_of(package) == folder)
    }

    /// A Cargo command for the guest, with teebox's profile and a target folder apart from the user's builds.
    pub fn command(&self, verb: &str, target_dir: &Path, options: &PackOptions) -> Command {
        let release = options.release || options.cargo_args.iter().any(|arg| is_release(arg));
        let (profile, settings) = if release { ("teebox-release", RELEASE) } else { ("teebox", CHECKED) };
        let mut command = cargo(&self.folder);
        command.args([verb, "--target", TARGET, "--profile", profile]);
        command.arg("--target-dir").arg(target_dir).env("CARGO_BUILD_BUILD_DIR", target_dir);
        for setting in settings.iter().chain(ALWAYS) {
            command.arg("--config").arg(format!("profile.{profile}.{setting}"));
        }
        command
    }

    /// Runs a build, and gives all that it made or found fresh.
    pub fn build(&self, command: &mut Command, options: &PackOptions) -> Result<Vec<Artifact>, Diagnostic> {
        command.arg("--message-format=json-render-diagnostics").args(options.quiet.then_some("--quiet"));
        if io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none() && env::var_os("CARGO_TERM_COLOR").is_none()
        {
            command.env("CARGO_TERM_COLOR", "always");
        }
        command.args(options.cargo_args.iter().filter(|arg| !is_release(arg)));
        let output = tool::run_aloud(command).map_err(failure::no_cargo)?;
        if !output.success {
            return Err(failure::explain(&output.stderr, &self.metadata));
        }
        let artifacts = Message::parse_stream(output.stdout.as_slice()).filter_map(|message| match message {
            Ok(Message::CompilerArtifact(artifact)) => Some(artifact),
            _ => None,
        });
        Ok(artifacts.collect())
    }

    /// Cargo takes two packages of one name, from workspaces that share a target folder, for the same: it would call
    /// the other's build fresh, and the wrong code would be tested. So this removes the other's build.
    pub fn claim(&self, target_dir: &Path, work: &WorkDir, options: &PackOptions) -> Result<(), Diagnostic> {
        let mut clean = self.command("clean", target_dir, options);
        let scope: Vec<OsString> = clean.get_args().map(ToOwned::to_owned).collect();
        let owner = Stamp::default().text(self.metadata.workspace_root.as_str());
        let record = |package: &Package| work.folder_for("owners", Path::new(&format!("{scope:?} {}", package.name)));
        let unclaimed: Vec<_> =
            self.metadata.packages.iter().filter(|package| !owner.is_saved_in(&record(package))).collect();
        let taken: Vec<_> = unclaimed.iter().filter(|package| record(package).exists()).collect();
        if !taken.is_empty() {
            clean.arg("--quiet").args(taken.iter().flat_map(|package| ["--package", package.name.as_str()]));
            let output = tool::run_aloud(&mut clean).map_err(failure::no_cargo)?;
            if !output.success {
                return Err(failure::explain(&output.stderr, &self.metadata));
            }
        }
        unclaimed.iter().try_for_each(|package| owner.save_in(&record(package)))
    }
}

pub fn folder_of(package: &Package) -> &Path {
    package.manifest_path.as_std_path().parent().expect("a manifest lies in a folder")
}

fn is_release(arg: &str) -> bool {
    matches!(arg, "--release" | "-r")
}

fn cargo(folder: &Path) -> Command {
    let mut command = Command::new("cargo");
    command.current_dir(folder);
    command
}
