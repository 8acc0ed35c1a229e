//! The files of a new case in Rust.

use super::service::Imports;
use super::{NewFiles, call};
use crate::embedded::{LOCK_FILE, SDK};
use crate::files;
use globset::GlobBuilder;
use std::fs;
use std::path::Path;
use toml::{Table, Value};

const SDK_FOLDER: &str = "teebox-sdk";

pub fn files(dir: &Path, name: &str, model: &str, imports: Option<&Imports>) -> NewFiles {
    let is_program = model == "reference";
    let mut new = NewFiles::new();
    let mut add = |path: &str, text: &str| drop(new.insert(path.to_owned(), text.to_owned()));
    let source = match (model, imports) {
        ("reference", None) => include_str!("../../templates/rust/reference.rs").to_owned(),
        ("assertion", None) => include_str!("../../templates/rust/assertion.rs").to_owned(),
        (_, None) => include_str!("../../templates/rust/xunit.rs").to_owned(),
        ("reference", Some(imports)) => with_service(include_str!("../../templates/rust/service_program.rs"), imports),
        (_, Some(imports)) => with_service(include_str!("../../templates/rust/service_suite.rs"), imports),
    };
    add(if is_program { "src/main.rs" } else { "src/lib.rs" }, &source);
    if is_program && imports.is_some() {
        add("answers.ref", "the service answered\n");
    } else if is_program {
        add("greets.in", "world\n");
        add("greets.ref", "Hello, world!\n");
    }

    let mut cargo = format!("[package]\nname = \"{}\"\n", package_name(name));
    cargo += "version = \"0.1.0\"\nedition = \"2024\"\npublish = false\n\n";
    if is_program {
        cargo += "[dependencies]\n";
    } else {
        cargo += "[lib]\ncrate-type = [\"cdylib\"]\n\n[dependencies]\n";
        cargo += &format!("teebox-sdk = {{ path = \"{SDK_FOLDER}\" }}\n");
        SDK.iter().for_each(|(path, text)| add(&format!("{SDK_FOLDER}/{path}"), &without_workspace(path, text)));
    }
    if imports.is_some() {
        // The SDK's own line, so that it builds once.
        let sdk_lines = SDK.iter().filter(|(path, _)| *path == "Cargo.toml").flat_map(|(_, text)| text.lines());
        cargo.extend(sdk_lines.filter(|line| line.starts_with("wit-bindgen ")).take(1).flat_map(|line| [line, "\n"]));
    }
    if !is_claimed_by_a_workspace(dir) {
        cargo += "\n# The case builds on its own, wherever it lies.\n[workspace]\n";
        add("Cargo.lock", LOCK_FILE);
    }
    add("Cargo.toml", &cargo);
    new
}

fn with_service(template: &str, imports: &Imports) -> String {
    template.replace("CALL", &call::in_rust(imports)).replace("SERVICE_PATH", &imports.path)
}

/// A copy of the SDK belongs to the case's workspace.
fn without_workspace(path: &str, text: &str) -> String {
    let manifest = path.ends_with("Cargo.toml").then(|| text.parse::<Table>().ok()).flatten();
    let Some(mut manifest) = manifest else { return text.to_owned() };
    manifest.retain(|key, _| !matches!(key, "workspace" | "profile" | "dev-dependencies" | "test" | "example"));
    manifest.to_string()
}

/// A name that Cargo takes, and that no dependency has.
fn package_name(case: &str) -> String {
    let words = case.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    ["case"].into_iter().chain(words).collect::<Vec<_>>().join("-").to_lowercase()
}

/// Whether the `members` of a workspace above take in `dir`. A workspace of its own there would break the user's.
fn is_claimed_by_a_workspace(dir: &Path) -> bool {
    dir.ancestors().skip(1).any(|root| {
        let manifest = fs::read_to_string(root.join("Cargo.toml")).ok().and_then(|text| text.parse::<Table>().ok());
        let Some(workspace) = manifest.as_ref().and_then(|manifest| manifest.get("workspace")) else { return false };
        let paths = |key| {
            let listed = workspace.get(key).and_then(Value::as_array).into_iter().flatten();
            listed.filter_map(Value::as_str).map(|path| path.trim_start_matches("./").trim_end_matches('/'))
        };
        let below = files::relative(dir, root);
        let matches = |member| {
            let glob = GlobBuilder::new(member).literal_separator(true).build();
            glob.is_ok_and(|glob| glob.compile_matcher().is_match(&below))
        };
        paths("members").any(matches) && !paths("exclude").any(|excluded| Path::new(&below).starts_with(excluded))
    })
}
