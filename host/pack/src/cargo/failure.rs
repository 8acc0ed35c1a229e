//! Why a build failed, in one line.

use super::TARGET;
use cargo_metadata::Metadata;
use std::io;
use teebox_core::Diagnostic;

pub fn no_cargo(error: io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot run cargo, which builds Rust tests: {error}"))
        .with_remedy(format!("install Rust from https://rustup.rs, then run: rustup target add {TARGET}"))
}

/// Reads what Cargo printed, which the user has already seen.
pub fn explain(stderr: &str, workspace: &Metadata) -> Diagnostic {
    if stderr.contains("target may not be installed") {
        return Diagnostic::new(format!("Rust's {TARGET} target is not installed"))
            .with_remedy(format!("run: rustup target add {TARGET}"));
    }
    if stderr.contains(super::wrapper::NO_RUNNER) {
        return Diagnostic::new("teebox's runner for #[test] does not build with this Rust toolchain").with_remedy(
            format!("use Rust {}, or a teebox that is as new as the toolchain", env!("CARGO_PKG_RUST_VERSION")),
        );
    }
    let is_member = |name: &str| workspace.packages.iter().any(|package| package.name == name);
    if let Some(dependency) = failed_packages(stderr).find(|name| !is_member(name)) {
        return Diagnostic::new(format!(
            "the dependency `{dependency}` does not build for {TARGET}, where teebox runs tests"
        ))
        .with_remedy(format!(
            "`cargo tree --target {TARGET} -i {dependency}` shows what needs it: switch that feature off, or move it \
                 under [target.'cfg(not(target_family = \"wasm\"))'.dev-dependencies]"
        ));
    }
    if ["unix", "linux", "windows"].iter().any(|os| stderr.contains(&format!("could not find `{os}` in `os`"))) {
        return Diagnostic::new(format!(
            "the code uses a part of `std::os` that {TARGET}, where teebox runs tests, lacks"
        ))
        .with_remedy("put it under #[cfg(not(target_family = \"wasm\"))]");
    }
    Diagnostic::new(format!("the build for {TARGET} failed: see Cargo's errors above"))
}

fn failed_packages(stderr: &str) -> impl Iterator<Item = &str> {
    stderr.lines().filter_map(|line| {
        let leads = ["could not compile `", "failed to run custom build command for `"];
        leads.iter().find_map(|lead| line.split_once(lead))?.1.split(['`', ' ']).next()
    })
}
