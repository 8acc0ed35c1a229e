//! The command line: homes, what to run, where reports go, and the author's loop.

use std::fs;
use teebox_e2e::{Bundle, Home, Run, files_in, fixture};

/// A case with one test, `a`, which passes.
fn good(name: &str) -> Bundle {
    fixture("puppet").named(name).with("a.ref", "")
}

fn write_project(home: &Home, content: &str) {
    home.write("projects/p.xml", format!(r#"<project name="My Project">{content}</project>"#));
}

#[test]
fn init_makes_a_home_that_passes_with_no_toolchain() {
    let home = Home::bare();
    home.command(&["init", "h"]).env("PATH", "").output().exits(0);
    let run = home.command(&["run", "--home", "h"]).env("PATH", "").run();
    assert_eq!(run.exits(0).of("model-described").count(), 3);
    home.command(&["run", "samples"]).dir("h").run().exits(0);
    home.teebox(&["check", "--home", "h"]).exits(0);
}

#[test]
fn init_and_new_overwrite_nothing() {
    let home = Home::new();
    let mine = ["projects/samples.xml", "testcases/stack-1.0.0.tee", "case/src/lib.rs"];
    mine.iter().for_each(|path| drop(home.write(path, "mine")));
    home.teebox(&["init"]).says("samples.xml");
    home.teebox(&["new", "case"]).exits(2).says("case");
    assert_eq!(mine.map(|path| home.read(path)), ["mine"; 3]);
}

#[test]
fn a_new_case_of_each_model_passes_inside_a_users_workspace() {
    let home = Home::bare();
    home.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = []\n");
    for (model, source) in [("assertion", "lib.rs"), ("xunit", "lib.rs"), ("reference", "main.rs")] {
        let name = format!("new-{model}");
        home.teebox(&["new", &name, "--model", model]).exits(0).says("teebox test");
        assert!(home.path(&name).join("src").join(source).is_file());
        let run = home.command(&["test"]).dir(&name).run();
        run.exits(0).never_says("warning");
        run.case(&name).is("passed");
        assert_eq!(run.events[0]["cases"][0]["model"], model);
        assert!(!home.path(&name).join("logs").exists());
    }
}

#[test]
fn overflow_checks_are_on_unless_release() {
    let home = Home::bare();
    home.write("sum/teebox.toml", "name = 'sum'\nversion = '1.0.0'\nmodel = 'reference'");
    home.write("sum/Cargo.toml", "[package]\nname = 'sum'\nedition = '2024'\n[workspace]");
    home.write("sum/src/main.rs", r#"fn main() { print!("{}", std::hint::black_box(255u8) + 1) }"#);
    home.write("sum/sum.ref", "0");
    home.command(&["test", "sum"]).run().exits(3).test("sum", "sum").says("overflow");
    home.command(&["test", "sum", "--release"]).run().exits(0);

    home.write("sum/src/main.rs", "fn main() { nonesuch() }");
    home.teebox(&["test", "sum", "--release"]).exits(2).says("src/main.rs:1").never_says("passed");
}

#[test]
fn what_names_a_project_a_bundle_file_or_cases() {
    let home = Home::with(["store-a", "store-b", "other"].map(good));
    write_project(&home, r#"<testcase name="store-*"/><testcase name="store-b" enabled="false"/>"#);
    home.write("loose.tee", good("loose").bytes());
    let passed = |what: &[&str]| {
        let run = home.run(what);
        let cases =
            run.exits(0).levels().into_iter().filter_map(|line| Some(line.strip_suffix("/a passed")?.to_owned()));
        format!("{}: {}", run.events[0]["project"].as_str().unwrap(), Vec::from_iter(cases).join(" "))
    };
    for project in ["p", "p.xml", "projects/p.xml"] {
        assert_eq!(passed(&[project]), "My Project: store-a");
    }
    assert_eq!(passed(&[]), "System Project: other store-a store-b");
    assert_eq!(passed(&["store-*", "store-a"]), "System Project: store-a store-b");
    assert_eq!(passed(&["loose.tee", "other"]), "System Project: loose other");

    home.install(&good("p"));
    home.teebox(&["run", "p"]).exits(2).says("both").says("p.xml");
}

#[test]
fn the_home_and_its_folders_can_be_moved() {
    let (first, second, outside) = (Home::with([good("first")]), Home::with([good("second")]), Home::bare());
    let run = |args: &[&str]| outside.command(&["run"]).args(args).env("TEEBOX_HOME", first.root());
    assert_eq!(run(&[]).run().levels(), ["first/a passed"]);
    assert!(first.path("logs/System Project/latest/summary.html").is_file());
    assert_eq!(run(&["--home"]).arg(second.root()).run().levels(), ["second/a passed"]);
    assert_eq!(run(&[]).env("TEEBOX_TESTCASES", second.path("testcases")).run().levels(), ["second/a passed"]);

    second.write("configs/config_first_.xml", r#"<config><require feature="os.name" value="plan9"/></config>"#);
    run(&[]).env("TEEBOX_CONFIGS", second.path("configs")).run().exits(4).says("plan9");
    outside.teebox(&["run", "--home", "nowhere"]).exits(2).says("nowhere").says("teebox init");
    assert!(files_in(outside.root()).is_empty());
}

#[test]
fn each_run_has_its_own_folder_and_latest_follows() {
    let home = Home::with([good("good")]);
    write_project(&home, r#"<testcase name="good"/>"#);
    let [first, second] = [(); 2].map(|()| home.run(&["p"]).folder.canonicalize().unwrap());
    assert_ne!(first, second);
    assert_eq!(home.path("logs/My Project/latest").canonicalize().unwrap(), second);
    let wanted = "TEST-good-1.0.0.xml env.html events.jsonl good-1.0.0.html levels_reference.html summary.html";
    assert!(wanted.split(' ').all(|name| first.join(name).is_file()));
}

#[test]
fn no_old_result_outlives_a_later_or_refused_run() {
    let home = Home::with([good("old"), good("new")]);
    home.write("broken.xml", "<project>");
    for (later, code) in [("new", 0), ("broken.xml", 2), ("--no-such-flag", 2)] {
        home.run(&["old", "--out", "out"]).exits(0);
        home.teebox(&["run", later, "--out", "out"]).exits(code);
        assert!(!home.path("out/TEST-old-1.0.0.xml").exists());
        assert_eq!(home.path("out/summary.html").exists(), code == 0);
    }
    assert!(!home.path("logs").exists());
}

#[test]
fn out_refuses_a_folder_with_other_files_or_one_that_is_read() {
    let home = Home::with([good("good")]);
    home.write("papers/thesis.txt", "mine");
    home.run(&["--out", "run"]).exits(0);
    home.run(&["--out", "used"]).exits(0);
    home.write("used/good.tee", good("good").bytes());
    let before = files_in(home.root());
    for words in ["run --out papers", "run --out .", "run --out testcases", "run --out models", "report run --out run"]
    {
        home.command(&[]).args(words.split(' ')).output().exits(2).says("--out");
    }
    home.teebox(&["run", "used/good.tee", "--out", "used"]).exits(2).says("used");
    assert!(files_in(home.root()) == before);
}

#[test]
fn list_shows_the_plan_that_run_executes() {
    let home = Home::with([fixture("faults"), good("off")]);
    write_project(&home, r#"<testcase name="faults"/><testcase name="off" enabled="false"/>"#);
    let selection = ["p", "--filter", "*/checks::*", "--filter", "*/skips::*", "--exclude", "*::fails*"];
    home.command(&["list"]).args(selection).output().exits(0).says("faults/checks::errs").says("not today").says("off");
    let plan = home.command(&["list", "--json"]).args(selection).output().exits(0).json();
    assert!(!home.path("logs").exists());

    let listed = plan["cases"][0]["tests"].as_array().unwrap().iter().map(|test| test["test"].as_str().unwrap());
    let listed = Vec::from_iter(listed);
    assert_eq!(listed, ["checks::requires", "checks::differs", "checks::errs", "skips::itself", "skips::ignored"]);
    let run = home.run(&selection);
    let planned = run.of("tests-planned").flat_map(|record| record["tests"].as_array().unwrap());
    assert_eq!(Vec::from_iter(planned.map(|test| &test["test"])), listed);
}

#[test]
fn check_runs_no_test_and_finds_a_fault_in_any_file() {
    let home = Home::with([fixture("faults")]);
    home.teebox(&["check"]).exits(0);
    for file in ["projects/p.xml", "configs/unused.xml"] {
        home.write(file, "<confg/>");
        home.teebox(&["check"]).exits(2).says(&format!("{file}:1"));
        fs::remove_file(home.path(file)).unwrap();
    }
    assert!(!home.path("logs").exists());
}

#[test]
fn fail_fast_skips_what_has_not_started() {
    let home = Home::with([fixture("faults"), good("later")]);
    write_project(
        &home,
        r#"<execution mode="sequential" fail-fast="true"/><testcase name="faults"/><testcase name="later"/>"#,
    );
    let globs = ["*/first", "*/checks::fails", "*/last", "later/*"];
    let run = home.run_only(&globs, &["p"]);
    run.exits(1).test("faults", "first").is("passed");
    run.test("faults", "last").is("skipped").says("fail");
    run.case("later").is("skipped");
    home.run_only(&globs, &["faults", "--fail-fast", "--jobs", "1"]).exits(1).test("faults", "last").is("skipped");
}

/// `+case/test` for each start and `-case/test` for each end.
fn steps(run: &Run) -> Vec<String> {
    let step = |record: &serde_json::Value| {
        let sign =
            [("test-started", '+'), ("test-finished", '-')].into_iter().find(|(event, _)| record["event"] == *event)?.1;
        Some(format!("{sign}{}/{}", record["case"].as_str()?, record["test"].as_str()?))
    };
    run.events.iter().filter_map(step).collect()
}

#[test]
fn sequential_runs_one_test_at_a_time_in_the_listed_order() {
    let home = Home::with([fixture("faults"), good("z"), good("a")]);
    write_project(
        &home,
        r#"<execution mode="sequential"/><testcase name="z"/><testcase name="faults"/><testcase name="a"/>"#,
    );
    let run = home.run_only(&["*/a", "*/limited::sleeps", "*/last"], &["p", "--jobs", "4"]);
    let order = ["z/a", "faults/limited::sleeps", "faults/last", "a/a"];
    assert_eq!(steps(&run), order.map(|test| [format!("+{test}"), format!("-{test}")]).concat());
}

#[test]
fn the_command_lines_time_limit_wins_over_the_projects() {
    let home = Home::with([fixture("faults")]);
    write_project(&home, r#"<execution timeout="700ms"/><testcase name="faults"/>"#);
    for (args, limit) in [(&["p"][..], "700ms"), (&["p", "--timeout", "900ms"], "900ms")] {
        home.run_only(&["*/endless::sleeps"], args).exits(3).test("faults", "endless::sleeps").says(limit);
    }
}
