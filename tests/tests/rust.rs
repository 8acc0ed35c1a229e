//! Rust's own `#[test]`s, unmodified, and new Rust cases.

use std::fs;
use teebox_e2e::{Home, Run, Teebox, files_in, fixtures};

/// Each result that the fixture must have, with what its message says.
const RESULTS: &[(&str, &str, &str, &str)] = &[
    ("app", "tests::checks_debug_assertions", "passed", ""),
    ("app", "tests::checks_overflow", "passed", ""),
    ("app", "tests::fails", "failed", "arithmetic"),
    ("app", "tests::has_a_native_stack", "passed", ""),
    ("app", "tests::ignored", "skipped", "takes an hour"),
    ("app", "tests::isolated_1", "passed", ""),
    ("app", "tests::isolated_2", "passed", ""),
    ("app", "tests::returns_err", "failed", "no luck"),
    ("app", "tests::returns_ok", "passed", ""),
    ("app", "tests::square_of_3", "passed", ""),
    ("app.bin.tool", "in_a_binary", "passed", ""),
    ("app.test.endings", "aborts_for_a_panic", "error", "aborted"),
    ("app.test.endings", "does_not_panic", "failed", "should panic"),
    ("app.test.endings", "exit_0", "error", "exit"),
    ("app.test.endings", "exit_1", "error", "exit"),
    ("app.test.endings", "exit_50", "error", "exit"),
    ("app.test.endings", "exits_for_a_panic", "error", "exit"),
    ("app.test.endings", "overflows_its_stack", "error", "stack overflow"),
    ("app.test.endings", "panics_otherwise", "failed", "that"),
    ("app.test.endings", "panics_under_its_own_hook", "passed", ""),
    ("app.test.endings", "panics_with_a_value", "passed", ""),
    ("app.test.files", "compiled_in", "passed", ""),
    ("app.test.files", "from_the_environment", "passed", ""),
    ("app.test.files", "named_like_a_configuration", "passed", ""),
    ("app.test.files", "of_the_workspace", "passed", ""),
    ("app.test.files", "relative", "passed", ""),
    ("app.test.files", "temporary", "passed", ""),
    ("app.test.lacking", "panics_after_nothing_was_caught", "passed", ""),
    ("app.test.lacking", "process", "failed", "needs processes"),
    ("app.test.lacking", "process_for_a_panic", "failed", "needs processes"),
    ("app.test.lacking", "process_id_for_a_panic", "failed", "needs processes"),
    ("app.test.lacking", "thread", "failed", "needs threads"),
    ("app.test.lacking", "thread_by_builder", "failed", "needs threads"),
    ("app.test.lacking", "thread_for_a_panic", "failed", "needs threads"),
    ("app.test.lacking", "unwinding", "failed", "needs unwinding"),
    ("app.test.lacking", "unwinding_for_a_panic", "failed", "needs unwinding"),
    ("app.test.lacking", "writing", "failed", "read-only"),
    ("old", "in_2015", "passed", ""),
];

/// `teebox test` with the package's own target folder. These packages have no dependency to share.
fn test(home: &Home, args: &[&str]) -> Teebox {
    home.command(&["test"]).args(args).env_remove("CARGO_TARGET_DIR")
}

fn package(home: &Home, folder: &str, more: &str, source: &str) {
    let name = folder.rsplit('/').next().unwrap();
    home.write(format!("{folder}/Cargo.toml"), format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n{more}"));
    home.write(format!("{folder}/src/lib.rs"), source);
}

fn cases(run: &Run) -> Vec<&str> {
    let mut names = Vec::from_iter(run.of("case-finished").map(|event| event["case"].as_str().unwrap()));
    names.sort();
    names
}

#[test]
fn a_plain_workspace_runs_as_it_is() {
    let home = Home::bare();
    let folder = home.copy(fixtures().join("rust/plain"), "my projéct");
    let cargo =
        |args: &[&str]| Teebox::program("cargo").dir(&folder).env_remove("CARGO_TARGET_DIR").args(args).output();
    cargo(&["check"]).exits(0);
    let before = files_in(&folder);

    let run = test(&home, &["my projéct"]).run();
    for (case, name, level, message) in RESULTS {
        let outcome = run.exits(3).test(case, name).is(level);
        assert!(outcome.message().contains(message), "{name}: {}", outcome.message());
    }
    assert_eq!(run.levels().iter().filter(|result| !result.contains(".own_")).count(), RESULTS.len());
    assert!(!cases(&run).contains(&"app.bin.untested"));
    run.test("app", "tests::fails").shows("before the failure").shows("app::tests::fails");
    run.says("app/src/lib.rs:18");
    assert!(run.folder.canonicalize().unwrap().starts_with(folder.canonicalize().unwrap().join("target/teebox")));

    assert!(files_in(&folder) == before, "the user's files changed");
    cargo(&["check"]).exits(0).never_says("Checking").never_says("Compiling");
    test(&home, &["my projéct"]).output().never_says("Compiling");

    let run = test(&home, &["my projéct", "--", "-p", "app", "--lib", "--features", "extra"]).run();
    run.test("app", "tests::with_feature").is("passed");
    assert_eq!(cases(&run), ["app"]);

    let run = test(&home, &["my projéct", "--release", "--", "-p", "app", "--lib"]).run();
    run.test("app", "tests::checks_debug_assertions").is("failed");
    run.test("app", "tests::checks_overflow").is("failed");

    fs::remove_file(folder.join("app/tests/endings.rs")).unwrap();
    home.write("my projéct/app/tests/data/word.txt", "edited\n");
    let run = test(&home, &["my projéct"]).run();
    assert!(!cases(&run).contains(&"app.test.endings"));
    run.test("app.test.files", "relative").is("failed").shows("edited");
}

#[test]
fn a_target_with_its_own_harness_is_judged_by_its_exit_status() {
    let home = Home::bare();
    home.copy(fixtures().join("rust/plain"), "plain");
    let run = test(&home, &["plain", "--", "--test", "own_*"]).run();
    run.exits(1).test("app.test.own_passes", "main").is("passed").shows("own");
    run.test("app.test.own_exits", "main").is("failed");
    run.test("app.test.own_panics", "main").is("failed").says("out of luck");
}

#[test]
fn packages_of_one_name_that_share_a_target_folder_stay_apart() {
    let home = Home::bare();
    package(&home, "a/twin", "", "#[test] fn t() {}");
    package(&home, "b/twin", "", "#[test] fn t() { panic!() }");
    for (folder, code) in [("a/twin", 0), ("b/twin", 1), ("a/twin", 0)] {
        test(&home, &[folder]).env("CARGO_TARGET_DIR", home.path("shared")).run().exits(code);
    }
}

#[test]
fn a_build_that_fails_names_the_cause() {
    let home = Home::bare();
    let refused = |command: Teebox, cause: &str| assert_ne!(command.output().says(cause).code, 0);
    package(&home, "native", "", "#[cfg(target_family = \"wasm\")] compile_error!(\"no\");");
    package(&home, "user", "[dependencies]\nnative = { path = \"../native\" }", "#[test] fn t() {}");
    refused(test(&home, &["user"]), "the dependency `native` does not build for wasm32-wasip2");
    refused(test(&home, &["user"]).env("PATH", home.root()), "https://rustup.rs");

    package(&home, "unix", "", "#[test] fn t() { std::os::unix::process::parent_id(); }");
    refused(test(&home, &["unix"]), "`std::os`");
    // What rustc finds in a toolchain without the target.
    let no_target = format!("--sysroot={}", home.root().display());
    refused(test(&home, &["unix"]).env("CARGO_TARGET_WASM32_WASIP2_RUSTFLAGS", no_target), "rustup target add");

    package(&home, "empty", "", "");
    test(&home, &["empty"]).output().exits(4);
}

#[test]
fn a_new_case_passes_inside_a_workspace_and_leaves_it_whole() {
    let home = Home::bare();
    home.write("Cargo.toml", "[workspace]\nresolver = \"3\"\nmembers = [\"crates/*\"]\n");
    package(&home, "crates/mine", "", "");
    for (folder, model) in [("checks/1 crème brûlée", "xunit"), ("crates/shared", "assertion"), ("test", "reference")]
    {
        home.teebox(&["new", folder, "--model", model]).exits(0);
        let run = home.command(&["test", folder]).run();
        assert_eq!(cases(run.exits(0)), [folder.rsplit('/').next().unwrap()]);
        Teebox::program("cargo").dir(home.root()).args(["metadata", "--no-deps"]).output().exits(0);
    }

    home.write("taken/src/lib.rs", "mine");
    home.teebox(&["new", "taken"]).exits(2).says("nothing was written");
    assert_eq!(Vec::from_iter(files_in(home.path("taken"))), [("src/lib.rs".to_owned(), b"mine".to_vec())]);
}
