//! Misuse of the macros is a compile error at the user's line. The crates are in `misuse.txt`.

use std::fs;
use std::path::Path;
use std::process::Command;

/// Writes the crates, and gives the place and text of each error that they must get.
fn write_workspace(root: &Path) -> Vec<(String, &'static str)> {
    let sdk = env!("CARGO_MANIFEST_DIR");
    let mut expected = Vec::new();
    let _ = fs::remove_dir_all(root.join("crates"));
    for text in include_str!("misuse.txt").split("\n=== ").skip(1) {
        let (name, sources) = text.split_once('\n').unwrap();
        let folder = root.join("crates").join(name);
        fs::create_dir_all(folder.join("src")).unwrap();
        let dependencies = format!("[dependencies]\nteebox-sdk = {{ path = {sdk:?} }}");
        fs::write(folder.join("Cargo.toml"), format!("[package]\nname = {name:?}\nedition = \"2024\"\n{dependencies}"))
            .unwrap();
        for (position, source) in sources.split("\n--- ").enumerate() {
            let (file, source) = if position == 0 { ("lib.rs", source) } else { source.split_once('\n').unwrap() };
            fs::write(folder.join("src").join(file), format!("use teebox_sdk::prelude::*;\n{source}")).unwrap();
            let marks = source.lines().zip(2..).filter_map(|(line, number)| Some((number, line.split_once("//~ ")?.1)));
            expected.extend(marks.map(|(number, text)| (format!("crates/{name}/src/{file}:{number}:"), text)));
        }
    }
    fs::write(root.join("Cargo.toml"), "[workspace]\nresolver = \"3\"\nmembers = [\"crates/*\"]").unwrap();
    fs::copy(Path::new(sdk).join("Cargo.lock"), root.join("Cargo.lock")).unwrap();
    expected
}

#[test]
fn misuse_is_an_error_at_its_line_and_correct_use_has_no_warning() {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let root = scratch.join("misuse");
    let expected = write_workspace(&root);
    let check = |packages: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["check", "--quiet", "--keep-going", "--message-format=short", "--target=wasm32-wasip2"]);
        let output =
            cargo.args(packages).arg("--target-dir").arg(scratch.parent().unwrap()).current_dir(&root).output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };

    assert_eq!(
        check(&["--package", "correct"]).lines().filter(|line| !line.contains("Blocking")).collect::<String>(),
        ""
    );
    let messages = check(&["--workspace"]);
    let is_reported = |(place, text): &&(String, &str)| {
        messages.lines().any(|line| line.starts_with(place) && line.contains("error") && line.contains(text))
    };
    let missing: Vec<_> = expected.iter().filter(|error| !is_reported(error)).collect();
    assert!(expected.len() > 25 && missing.is_empty(), "missing {missing:#?} in\n{messages}");
}
