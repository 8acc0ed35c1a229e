//! Holds the host's crates to the architecture page.

use std::collections::{BTreeMap, BTreeSet};
use teebox_e2e::{Teebox, repo};

/// The direct dependencies of each host crate, by the name of its folder.
fn dependencies() -> BTreeMap<String, BTreeSet<String>> {
    let metadata = Teebox::program("cargo").args(["metadata", "--no-deps", "--format-version=1"]).dir(repo()).output();
    let metadata = metadata.exits(0).json();
    let of_package = |package: &serde_json::Value| {
        let folder = std::path::Path::new(package["manifest_path"].as_str()?).parent()?;
        let name = folder.file_name()?.to_str()?.to_owned();
        let needed = package["dependencies"].as_array()?.iter().filter(|dependency| dependency["kind"].is_null());
        let needed = needed.filter_map(|dependency| dependency["name"].as_str().map(str::to_owned)).collect();
        folder.parent()?.ends_with("host").then_some((name, needed))
    };
    metadata["packages"].as_array().unwrap().iter().filter_map(of_package).collect()
}

#[test]
fn crates_use_exactly_what_the_page_says() {
    let page = std::fs::read_to_string(repo().join("docs/architecture.md")).unwrap();
    let row = |line: &str| {
        let (name, rest) = line.strip_prefix("| `host/")?.split_once('`')?;
        let uses = rest.rsplit('|').nth(1)?.split('`').skip(1).step_by(2);
        Some((name.to_owned(), uses.map(|used| format!("teebox-{used}")).collect::<BTreeSet<_>>()))
    };
    let mut actual = dependencies();
    actual.values_mut().for_each(|needed| needed.retain(|name| name.starts_with("teebox-")));
    assert_eq!(page.lines().filter_map(row).collect::<BTreeMap<_, _>>(), actual);
}

#[test]
fn wasmtime_and_tokio_stay_where_they_belong() {
    let users = |library: &str| {
        let using =
            dependencies().into_iter().filter(|(_, needed)| needed.iter().any(|name| name.starts_with(library)));
        using.map(|(name, _)| name).collect::<Vec<_>>()
    };
    assert_eq!(users("wasmtime"), ["sandbox"]);
    assert_eq!(users("tokio"), ["cli", "console", "executor", "sandbox"]);
}
