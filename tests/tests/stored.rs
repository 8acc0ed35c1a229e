//! What users keep stays readable, and what a newer teebox wrote is refused by name. The files under `stored/` are as
//! they were first written: a change that needs them edited needs a new format.

use serde_json::Value;
use std::path::PathBuf;
use teebox_e2e::{Home, files_in, fixture, journal, repo};

fn stored(name: &str) -> PathBuf {
    repo().join("tests/stored").join(name)
}

fn home() -> Home {
    let home = Home::new();
    home.copy(stored("format-1"), "projects");
    home.install(&fixture("scripted").with("teebox.toml", home.read("projects/teebox.toml")));
    home.install(&fixture("answered"));
    home
}

fn results(events: &[Value]) -> Vec<String> {
    let finished = events.iter().filter(|event| event["event"] == "test-finished");
    let fields =
        |event: &Value| ["pass", "case", "test", "level", "attempt", "verdict"].map(|key| event[key].to_string());
    let mut results = Vec::from_iter(finished.map(|event| fields(event).join(" ")));
    results.sort();
    results
}

#[test]
fn a_journal_of_format_1_loses_nothing() {
    let home = home();
    let run = home.command(&["report", "projects/events.jsonl", "--out", "out"]).run();
    run.exits(3).says("2 errors, 2 failed, 18 passed, 6 skipped over 2 passes");
    assert_eq!(run.events, journal(stored("format-1")));

    let again = home.run(&["scripted", "--rerun-failed", "projects/events.jsonl", "--config", "projects/config.xml"]);
    assert_eq!(again.levels(), ["scripted/step::1 skipped", "scripted/step::3 skipped"]);
}

#[test]
fn a_project_of_format_1_gives_the_results_in_its_journal() {
    let home = home();
    let run = home.command(&["run", "project"]).env("STORED_TOKEN", "swordfish").run();
    assert_eq!(results(&run.exits(3).events), results(&journal(stored("format-1"))));
    assert_eq!(run.test("suite", "shows").field("stdout"), "1883 at Zürich");
    run.case("answered").says("switched off");
    home.teebox(&["check", "projects/rest.xml"]).exits(0);
}

#[test]
fn a_newer_format_is_refused_by_name() {
    for (file, args) in [
        ("events.jsonl", &["report", "projects/events.jsonl", "--out", "out"][..]),
        ("events.jsonl", &["run", "--rerun-failed", "projects/events.jsonl"]),
        ("project.xml", &["run", "project"]),
        ("config.xml", &["run", "project"]),
    ] {
        let (home, path) = (home(), format!("projects/{file}"));
        let newer = home.read(&path).replace(r#"format="1""#, r#"format="2" novelty="1""#);
        home.write(&path, newer.replace(r#""format":1,"project""#, r#""format":2,"novelty""#));
        home.teebox(args).exits(2).says(file).says("format 2").says("reads format 1");
    }
    let case = fixture("scripted");
    for newer in [case.clone().set("format", 2), case.with("config.xml", r#"<config format="2"><novelty/></config>"#)] {
        Home::with([newer]).run(&[]).exits(3).says("format 2").says("reads format 1");
    }
}

#[test]
fn a_case_built_for_a_newer_contract_is_refused_by_name() {
    let (case, version) = (fixture("scripted"), contract().0);
    let newer = format!("9{}", &version[1..]);
    let mut component = case.entry("case.wasm").to_vec();
    for interface in ["types", "recorder", "suite"] {
        let [old, new] = [&version, &newer].map(|version| format!("teebox:plugin/{interface}@{version}").into_bytes());
        while let Some(at) = component.windows(old.len()).position(|window| window == old) {
            component[at..at + old.len()].copy_from_slice(&new);
        }
    }
    let run = Home::with([case.with("case.wasm", component)]).run(&[]);
    assert!(matches!(run.code, 3 | 4), "{}", run.output);
    run.case("scripted").says(&newer).says(&version);
}

/// The words and signs of WIT text.
fn tokens(mut text: &str) -> Vec<&str> {
    let (mut tokens, mut depth) = (Vec::new(), 0);
    while let Some(first) = text.chars().next() {
        let is_word = |c: char| c.is_alphanumeric() || matches!(c, '-' | '.');
        let length = match (text.get(..2), depth) {
            (Some("//"), 0) => text.find('\n').unwrap_or(text.len()),
            (Some("/*"), _) | (Some("*/"), 1..) => {
                depth += if first == '/' { 1 } else { -1 };
                2
            }
            _ if depth > 0 || first.is_whitespace() => first.len_utf8(),
            _ => {
                let length = text.find(|c| !is_word(c)).unwrap_or(text.len()).max(first.len_utf8());
                tokens.push(&text[..length]);
                length
            }
        };
        text = &text[length..];
    }
    tokens
}

/// FNV-1a, since the standard library's hash may change.
fn hash(text: &str) -> String {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", tokens(text).join(" ").bytes().fold(0xcbf2_9ce4_8422_2325, step))
}

/// Its version and its text.
fn contract() -> (String, String) {
    let text = String::from_utf8(files_in(repo().join("plugin-sdk/wit")).into_values().flatten().collect()).unwrap();
    let version = tokens(&text).into_iter().skip_while(|token| *token != "@").nth(1).unwrap().to_owned();
    (version, text)
}

#[test]
fn the_contract_changes_only_with_its_version() {
    let (version, text) = contract();
    let known = std::fs::read_to_string(stored("contracts.txt")).unwrap();
    match known.lines().find_map(|line| line.strip_prefix(&version)?.strip_prefix(' ')) {
        Some(known) => assert_eq!(hash(&text), known, "plugin-sdk/wit has changed: raise its version from {version}"),
        None => panic!("add this line to tests/stored/contracts.txt: {version} {}", hash(&text)),
    }
}

#[test]
fn only_comments_and_layout_are_no_change_to_the_contract() {
    let plain = hash("package a:b@1.0.0; record c { d: u8 }");
    assert_eq!(hash("/// é /*\npackage a:b@1.0.0;\nrecord /* a /* b */ // c */ c {\n  d :u8 // e\n}\n"), plain);
    for changed in ["record c { d: u16 }", "record c { d-e: u8 }", "recordc { d: u8 }", "// record c { d: u8 }"] {
        assert_ne!(hash(&format!("package a:b@1.0.0; {changed}")), plain);
    }
}
