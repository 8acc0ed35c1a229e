//! Generated cases.

use super::{Bench, Result};
use std::path::PathBuf;

/// What the small tests test: each builds, sorts and sums a short list.
pub const SUBJECT: &str = "
#[inline(never)]
pub fn weigh(seed: u64, count: u64) -> u64 {
    let mut values: Vec<u64> = (0..count).map(|n| (seed * 31 + n * 17) % 101).collect();
    values.sort();
    values.iter().zip(1..).map(|(value, place)| value * place).sum()
}
";

/// `count` tests in modules of 100. `assertion` is the macro that compares.
pub fn small_tests(count: u64, assertion: &str) -> String {
    let test = |seed: u64| {
        let length = 4 + seed % 13;
        let mut values: Vec<u64> = (0..length).map(|n| (seed * 31 + n * 17) % 101).collect();
        values.sort();
        let weight: u64 = values.iter().zip(1..).map(|(value, place)| value * place).sum();
        format!("#[test]\nfn weighs_{seed}() {{ {assertion}!(weigh({seed}, {length}), {weight}); }}\n")
    };
    let module = |first| {
        format!(
            "mod from_{first} {{\nuse super::*;\n{}}}\n",
            String::from_iter((first..count.min(first + 100)).map(test))
        )
    };
    (0..count).step_by(100).map(module).collect()
}

pub fn package(name: &str, more: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"1.0.0\"\nedition = \"2024\"\n\n[workspace]\n\n{more}")
}

pub fn manifest(name: &str, more: &str) -> String {
    format!("name = \"{name}\"\nversion = \"1.0.0\"\n{more}\n")
}

impl Bench {
    /// A `cdylib` on the SDK.
    pub fn sdk_crate(&self, name: &str, in_manifest: &str, source: &str) -> Result<PathBuf> {
        let sdk = crate::shell::root().join("plugin-sdk");
        let cargo = package(
            name,
            &format!("[lib]\ncrate-type = [\"cdylib\"]\n\n[dependencies]\nteebox-sdk = {{ path = {sdk:?} }}\n"),
        );
        self.source(
            name,
            &[("Cargo.toml", &cargo), ("teebox.toml", &manifest(name, in_manifest)), ("src/lib.rs", source)],
        )
    }

    /// An xUnit case, with `items` beside its `tests`.
    pub fn sdk_case(&self, name: &str, items: &str, tests: &str) -> Result<PathBuf> {
        let source = format!("use teebox_sdk::prelude::*;\n{items}\n#[case]\nmod tests {{\nuse super::*;\n{tests}}}\n");
        self.sdk_crate(name, "model = \"xunit\"", &source)
    }

    /// A case of `rows` small table-driven tests.
    pub fn table_case(&self, name: &str, rows: usize) -> Result<PathBuf> {
        let test = format!("#[test]\n#[rows({rows})]\nfn weighs(n: usize) {{ check!(weigh(n as u64, 8) > 0); }}\n");
        self.sdk_case(name, SUBJECT, &test)
    }
}
