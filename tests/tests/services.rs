//! Components under test, linked to a case's imports.

use std::net::TcpListener;
use teebox_e2e::{Home, Run, assert_has, fixture, fixtures, packed, repo};

const CONTRACT_TESTS: usize = 15;

fn kv_home() -> Home {
    Home::with([packed("testcases/kv-contract"), packed("testcases/kv-rust")])
}

fn notes_home() -> Home {
    Home::with([fixture("notes-case"), fixture("notes"), packed("testcases/kv-rust")])
}

fn run_with(home: &Home, config: &str, filter: &str) -> Run {
    home.write("config.xml", format!("<config>{config}</config>"));
    home.run(&["--config", "config.xml", "--filter", filter])
}

fn service(name: &str, capacity: &str) -> String {
    format!(r#"<service name="{name}"><setting name="capacity" value="{capacity}"/></service>"#)
}

const NOTES: &str = r#"<service name="notes"/><service name="kv-rust"/>"#;

#[test]
fn one_project_runs_the_contract_on_rust_and_on_python() {
    let home = kv_home();
    home.install(&packed("testcases/kv-python"));
    home.copy(repo().join("configs"), "configs");
    home.copy(repo().join("projects"), "projects");
    let run = home.run(&["kv"]);
    assert_eq!(run.exits(0).count("passed"), 2 * CONTRACT_TESTS);
    for name in ["kv-in-rust", "kv-in-python", "kv-rust: capacity", "kv-python: capacity"] {
        assert_has(&run.file("env.html"), name);
    }
    assert_eq!(home.run(&["kv-contract"]).exits(0).count("passed"), CONTRACT_TESTS);
}

#[test]
fn planted_bugs_fail_exactly_their_tests() {
    let home = Home::with([packed("testcases/kv-contract"), fixture("kv-buggy")]);
    let run = run_with(&home, r#"<service name="kv-buggy"/>"#, "*");
    let mut levels = run.exits(1).levels();
    levels.retain(|line| !line.ends_with("passed"));
    assert_eq!(levels, ["kv-contract/lists_keys_in_order failed", "kv-contract/when_full::still_overwrites failed"]);
    assert_eq!(run.count("passed"), CONTRACT_TESTS - 2);
}

#[test]
fn a_service_lives_as_long_as_the_instance_of_its_case() {
    let home = notes_home();
    home.install(&fixture("notes-case").named("shared").model("assertion"));
    let run = run_with(&home, NOTES, "*/is_the_first_visitor*");
    run.case("notes-case").is("passed");
    run.test("shared", "is_the_first_visitor::0").is("passed");
    run.test("shared", "is_the_first_visitor::1").is("failed").shows("[3, 4]");
    assert_eq!(run.count("passed"), 21);
}

#[test]
fn a_resource_passes_between_services_in_any_order() {
    for services in [NOTES, r#"<service name="kv-rust"/><service name="notes"/>"#] {
        run_with(&notes_home(), services, "*/shares_a_resource").exits(0);
    }
}

#[test]
fn each_service_has_its_own_settings_and_they_merge_by_name() {
    let own = r#"<config><service name="notes">
        <setting name="capacity" value="1"/><setting name="colour" value="red"/>
    </service></config>"#;
    let home = notes_home();
    let settings = service("notes", "3") + &service("kv-rust", "7") + r#"<property name="colour" value="blue"/>"#;
    let printed =
        || run_with(&home, &settings, "*/prints_settings").test("notes-case", "prints_settings")["stdout"].clone();
    assert_eq!(printed(), r#"Some("3") None 7"#);
    home.install(&fixture("notes-case").with("config.xml", own));
    assert_eq!(printed(), r#"Some("3") Some("red") 7"#);
}

#[test]
fn a_trap_names_the_service_and_function_and_is_no_expected_panic() {
    let services = service("notes", "1") + &service("kv-rust", "lots");
    let run = run_with(&notes_home(), &services, "*");
    let crashed = run.exits(3).test("notes-case", "shares_a_resource").is("error");
    crashed.says("service kv-rust").says("bucket.set").says("the capacity is a number").shows("(service notes)");
    run.test("notes-case", "expects_a_panic_of_its_own").is("error").says("service kv-rust").says("#capacity");
    run.test("notes-case", "is_the_first_visitor::19").is("passed");
}

#[test]
fn an_exception_in_a_python_service_is_named() {
    let home = Home::with([packed("testcases/kv-contract"), packed("testcases/kv-python")]);
    let run = run_with(&home, &service("kv-python", "lots"), "*/overwrites");
    run.test("kv-contract", "overwrites").is("error").says("service kv-python").says("bucket.set").says("ValueError");
    run.never_says("<grant");
}

#[test]
fn a_service_shares_the_grants_of_its_case() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let (home, address) = (notes_home(), server.local_addr().unwrap());
    let config = format!(r#"{NOTES}<property name="target" value="{address}"/>"#);
    let grant = format!(r#"<grant network="{address}"/>"#);
    run_with(&home, &config, "*/connects").exits(1).says(&grant);
    run_with(&home, &(config + &grant), "*/connects").exits(0);
}

#[test]
fn one_memory_limit_covers_the_case_and_its_services() {
    let run = run_with(&notes_home(), &format!(r#"{NOTES}<limits memory="32MiB"/>"#), "*/hoards::*");
    run.test("notes-case", "hoards::case").is("passed");
    run.test("notes-case", "hoards::service").is("passed");
    run.test("notes-case", "hoards::both").is("error").says("memory limit of 32");
}

#[test]
fn a_service_that_is_missing_or_unfit_leaves_the_case_unprepared() {
    let home = kv_home();
    for name in ["kv-misfit", "kv-loud", "notes"] {
        home.install(&fixture(name));
    }
    home.write("text.wasm", "no component");
    home.write("case.tee", packed("testcases/kv-contract").bytes());
    let import = "example:kv/store@1.0.0";
    for (config, parts) in [
        ("", &[import, "--service", "<service name="][..]),
        (r#"<service name="notes"/>"#, &[import, "no service exports"]),
        (r#"<service name="kv-misfit"/>"#, &["service kv-misfit", import, "bucket.keys", "same WIT"]),
        (r#"<service name="kv-loud"/>"#, &["service kv-loud", "cannot report results"]),
        (r#"<service name="kv-rsut"/>"#, &["kv-rsut", "config.xml:1", "kv-rust"]),
        (r#"<service name="kv-rust" version="^2"/>"#, &["kv-rust", "no version", "1.0.0"]),
        (r#"<service path="absent.wasm"/>"#, &["absent.wasm", "No such file"]),
        (r#"<service path="text.wasm"/>"#, &["service text", "not a WebAssembly component"]),
        (r#"<service path="case.tee"/>"#, &[r#"kind = "service""#]),
    ] {
        let run = run_with(&home, config, "*");
        let case = run.exits(4).case("kv-contract").is("skipped");
        parts.iter().for_each(|part| _ = case.says(part));
    }
}

#[test]
fn the_highest_version_of_a_service_runs_unless_one_is_asked_for() {
    let home = kv_home();
    home.install(&fixture("kv-buggy").named("kv-rust").version("2.0.0"));
    run_with(&home, r#"<service name="kv-rust"/>"#, "*").exits(1);
    run_with(&home, r#"<service name="kv-rust" version="^1"/>"#, "*").exits(0);
}

#[test]
fn the_flag_takes_a_component_or_a_bundle() {
    let home = Home::with([packed("testcases/kv-contract")]);
    home.write("good.wasm", packed("testcases/kv-rust").entry("case.wasm"));
    home.write("bad.tee", fixture("kv-buggy").bytes());
    assert_eq!(home.run(&["--service", "good.wasm"]).exits(0).count("passed"), CONTRACT_TESTS);
    assert_eq!(home.run(&["--service", "bad.tee"]).exits(1).count("failed"), 2);
}

#[test]
fn the_flag_wins_over_a_configured_service() {
    let home = kv_home();
    home.write("configs/config_kv-contract_.xml", r#"<config><service name="kv-rust"/></config>"#);
    home.write("bad.tee", fixture("kv-buggy").bytes());
    assert_eq!(home.run(&["--service", "bad.tee"]).exits(1).count("failed"), 2);
}

#[test]
fn the_flag_takes_a_source_folder_only_under_test() {
    let (home, source) = (kv_home(), fixtures().join("kv-buggy"));
    let test = home.command(&["test", "--service"]).arg(&source).arg(repo().join("testcases/kv-contract"));
    assert_eq!(test.run().exits(1).count("failed"), 2);
    home.command(&["run", "--service"]).arg(&source).run().exits(4).says("teebox pack");
}

#[test]
fn a_service_that_nothing_imports_does_not_pass_for_tested() {
    let home = kv_home();
    home.write("notes.tee", fixture("notes").bytes());
    home.write("configs/config_kv-contract_.xml", r#"<config><service name="kv-rust"/></config>"#);
    home.run(&["--service", "notes.tee"]).exits(4).says("service notes");
}

#[test]
fn new_scaffolds_a_case_from_the_wit_of_a_component() {
    let home = Home::bare();
    home.write("store.wasm", packed("testcases/kv-rust").entry("case.wasm"));
    for (lang, test) in [("rust", "answers"), ("python", "test_answers")] {
        home.teebox(&["new", lang, "--model", "xunit", "--lang", lang, "--service", "store.wasm"]).exits(0);
        assert_has(&home.read(format!("{lang}/wit/deps/example-kv-1.0.0.wit")), "resource bucket");
        let run = home.command(&["test", lang, "--service", "store.wasm", "--out", "out"]).run();
        assert_has(&run.exits(0).levels().concat(), &format!("{test} passed"));
    }
}
