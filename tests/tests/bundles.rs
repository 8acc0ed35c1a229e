//! Bundles that are broken, hostile, stale or rivals of one another.

use teebox_e2e::{Bundle, Home, assert_has, files_in, fixture, junit, packed, pages, repo};

/// A case with one test, which passes.
fn good() -> Bundle {
    fixture("puppet").named("good").with("a.ref", "")
}

fn replaced(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for at in 0..bytes.len() {
        if bytes[at..].starts_with(old.as_bytes()) {
            bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
        }
    }
    bytes
}

#[test]
fn a_broken_bundle_is_one_case_in_error() {
    let like = |name| good().named(name);
    let whole = like("cut").bytes();
    let broken = [
        ("empty", Vec::new(), "zip"),
        ("text", b"<html>404</html>".to_vec(), "zip"),
        ("cut", whole[..whole.len() / 2].to_vec(), "zip"),
        ("flipped", replaced(&like("flipped").with("b.in", "payload").bytes(), "payload", "poyload"), "b.in"),
        ("climbs", like("climbs").with("../../escaped", "x").bytes(), "../../escaped"),
        ("rooted", like("rooted").with("/escaped", "x").bytes(), "/escaped"),
        ("nameless", like("nameless").without("teebox.toml").bytes(), "teebox.toml"),
        ("hollow", like("hollow").without("case.wasm").bytes(), "case.wasm"),
        ("garbage", like("garbage").with("case.wasm", "no code").bytes(), "WebAssembly"),
        ("halved", like("halved").with("case.wasm", &good().entry("case.wasm")[..5000]).bytes(), "damaged"),
        ("future", like("future").set("format", 99).bytes(), "newer"),
        ("typo", like("typo").set("modle", "xunit").bytes(), "modle"),
        ("misconfigured", like("misconfigured").with("config.xml", "<config><proprety/></config>").bytes(), "proprety"),
    ];
    let home = Home::with([good()]);
    for (name, bytes, _) in &broken {
        home.write(format!("testcases/{name}-1.0.0.tee"), bytes);
    }
    let run = home.command(&["run"]).env("TEEBOX_CACHE", home.path("deep/down/cache")).run();
    run.exits(3).test("good", "a").is("passed");
    let (junit, check) = (junit(&run.folder), home.teebox(&["check"]));
    for (name, _, cause) in broken {
        run.case(name).is("error").says(cause);
        assert!(junit.iter().any(|case| case["classname"] == name && case["result"] == "error"), "{name}");
        check.exits(3).says(name);
    }
    assert!(!files_in(home.root()).keys().any(|path| path.ends_with("escaped")));
}

#[test]
fn a_missing_import_leaves_the_case_unprepared_and_is_named() {
    let needy = replaced(good().entry("case.wasm"), "wasi:cli/exit", "acme:cli/exit");
    let run = Home::with([good(), good().named("needy").with("case.wasm", needy)]).run(&[]);
    run.exits(4).test("good", "a").is("passed");
    run.case("needy").is("skipped").says("acme:cli/exit").says("service");
}

#[test]
fn a_case_that_crashes_while_it_is_listed_is_an_error() {
    let home = Home::with([good(), fixture("faults")]);
    let run = home.run(&["-D", "listing=panic"]);
    run.exits(3).case("faults").is("error").says("the list is lost");
    run.test("good", "a").is("passed");
    home.teebox(&["list", "-D", "listing=panic"]).says("the list is lost");
    home.teebox(&["check", "-D", "listing=panic"]).exits(3).says("the list is lost");
}

#[test]
fn a_component_of_the_wrong_kind_for_its_model_is_an_error() {
    let suite_as_command = fixture("faults").model("reference").with("a.ref", "");
    let run = Home::with([good(), suite_as_command, good().named("mute").model("assertion")]).run(&[]);
    run.exits(3).case("faults").is("error");
    run.test("faults", "a").says("no WASI command");
    run.case("mute").is("error").says("suite");
    run.test("good", "a").is("passed");
}

#[test]
fn a_name_that_matches_no_bundle_is_a_case_in_error() {
    let home = Home::with([good()]);
    let cases = r#"<testcase name="good"/><testcase name="goood"/><testcase name="store-*"/>"#;
    home.write("projects/p.xml", format!(r#"<project name="P">{cases}</project>"#));
    let run = home.run(&["p"]);
    run.exits(3).test("good", "a").is("passed");
    run.case("goood").is("error").says("good");
    run.case("store-*").is("error");
}

#[test]
fn the_highest_version_runs_unless_one_is_pinned() {
    let version = |version: &str| good().version(version).without("a.ref").with(&format!("v{version}.ref"), "");
    let home = Home::with(["1.9.0", "1.10.0", "0.3.0"].map(version));
    let run = home.run(&[]);
    assert_eq!(run.exits(0).levels(), ["good/v1.10.0 passed"]);
    assert_has(&pages(&run.folder)["env.html"], "1.9.0");
    home.teebox(&["list"]).exits(0).says("1.9.0").says("0.3.0");

    let pinned = |version: &str| {
        home.write("p.xml", format!(r#"<project name="P"><testcase name="good" version="{version}"/></project>"#));
        home.run(&["p.xml"])
    };
    assert_eq!(pinned("^0.3").exits(0).levels(), ["good/v0.3.0 passed"]);
    pinned("^2").exits(3).case("good").says("1.10.0");
}

#[test]
fn different_bundles_with_one_name_and_version_are_an_error() {
    let home = Home::with([good()]);
    home.write("testcases/copy.tee", good().bytes());
    assert_eq!(home.run(&[]).exits(0).levels(), ["good/a passed"]);
    home.write("testcases/twin.tee", good().with("b.ref", "").bytes());
    home.run(&[]).exits(3).case("good").is("error").says("twin.tee");
}

#[test]
fn a_bundle_whose_source_has_changed_is_not_prepared() {
    let home = Home::new();
    home.write("testcases/p/teebox.toml", "name = 'p'\nversion = '1.0.0'\nmodel = 'reference'\ncomponent = 'p.wasm'");
    home.write("testcases/p/p.wasm", good().entry("case.wasm"));
    home.write("testcases/p/a.ref", "");
    home.teebox(&["pack"]).exits(0);
    let first = std::fs::read(home.path("testcases/p-1.0.0.tee")).unwrap();

    home.write("testcases/p/a.ref", "other");
    home.run(&[]).exits(4).case("p").is("skipped").says("teebox pack");
    // Only content counts, not the time of a change.
    home.write("testcases/p/a.ref", "");
    home.run(&[]).exits(0);

    home.copy(home.path("testcases/p"), "elsewhere");
    home.teebox(&["pack", "elsewhere", "-o", "again"]).exits(0);
    assert!(std::fs::read(home.path("again/p-1.0.0.tee")).unwrap() == first, "the same source packs differently");
}

#[test]
fn the_example_project_passes() {
    let home = Home::with(["calculator", "stack", "wordcount"].map(|name| packed(format!("testcases/{name}"))));
    let run = home.run(&[repo().join("projects/examples.xml").to_str().unwrap()]);
    assert_eq!(run.exits(0).of("case-finished").filter(|case| case["level"] == "passed").count(), 3);
}
