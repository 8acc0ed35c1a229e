//! Python's unittest tests, unmodified, and new Python cases.

use teebox_e2e::{Bundle, Home, files_in, fixtures, packed};

/// Each result that the fixture must have, with what its message says.
const RESULTS: &[(&str, &str, &str)] = &[
    ("test_fixtures.BrokenSetUp.test", "error", "no database"),
    ("test_fixtures.BrokenTearDown.test", "error", "still locked"),
    ("test_fixtures.Order.test_first", "passed", ""),
    ("test_fixtures.Order.test_second", "passed", ""),
    ("test_fixtures.SkippedClass.test", "skipped", "no printer"),
    ("test_lacking.Lacking.test_module", "error", "needs the module _ctypes"),
    ("test_lacking.Lacking.test_native_code", "error", "native code"),
    ("test_lacking.Lacking.test_process", "error", "needs processes"),
    ("test_lacking.Lacking.test_thread", "error", "needs threads"),
    ("test_lacking.Lacking.test_thread_for_a_failure", "error", "needs threads"),
    ("test_outcomes.Outcomes.test_exits", "error", "SystemExit"),
    ("test_outcomes.Outcomes.test_exits_at_once", "error", "exit"),
    ("test_outcomes.Outcomes.test_expected_failure", "passed", ""),
    ("test_outcomes.Outcomes.test_fails", "failed", "3 != 4"),
    ("test_outcomes.Outcomes.test_fails_then_skips", "failed", ""),
    ("test_outcomes.Outcomes.test_is_interrupted", "error", "KeyboardInterrupt"),
    ("test_outcomes.Outcomes.test_passes", "passed", ""),
    ("test_outcomes.Outcomes.test_raises", "error", "KeyError"),
    ("test_outcomes.Outcomes.test_recurses", "error", "RecursionError"),
    ("test_outcomes.Outcomes.test_skipped", "skipped", "not today"),
    ("test_outcomes.Outcomes.test_skips_itself", "skipped", "changed its mind"),
    ("test_outcomes.Outcomes.test_subtests", "failed", "number=1"),
    ("test_outcomes.Outcomes.test_unexpected_success", "failed", "unexpected success"),
    ("test_runtime.Async.test_sleeps", "passed", ""),
    ("test_runtime.Runtime.test_data", "passed", ""),
    ("test_runtime.Runtime.test_dependencies", "passed", ""),
    ("test_runtime.Runtime.test_environment", "passed", ""),
    ("test_runtime.Runtime.test_late_stdlib", "passed", ""),
    ("test_runtime.Runtime.test_mock", "passed", ""),
    ("test_runtime.Runtime.test_random_1", "failed", ""),
    ("test_runtime.Runtime.test_random_2", "failed", ""),
    ("test_runtime.Runtime.test_temporary_file", "passed", ""),
    ("unittest.loader._FailedTest.test_unimportable", "error", "no_such_module"),
];

#[test]
fn a_folder_of_unittest_tests_runs_as_it_is() {
    let home = Home::bare();
    home.copy(fixtures().join("python"), "");
    home.write("site/compiled/_speedups.cpython-311-x86_64-linux-gnu.so", "");
    let teebox = |args: &[&str]| home.command(args).env("PYTHONPATH", home.path("site")).env_remove("CARGO_TARGET_DIR");
    let before = (files_in(home.path("project")), files_in(home.path("site")));

    let run = teebox(&["test", "project"]).run();
    for (name, level, message) in RESULTS {
        let outcome = run.exits(3).test("project", name).is(level);
        assert!(outcome.message().contains(message), "{name}: {}", outcome.message());
    }
    assert_eq!(run.levels().len(), RESULTS.len());
    let fails = run.test("project", "test_outcomes.Outcomes.test_fails");
    fails.shows("before the failure").shows("self.assertEqual(shop.total([1, 2]), 4)");
    run.says("tests/test_outcomes.py:15").says("File \"tests/test_outcomes.py\", line 15");
    run.test("project", "test_outcomes.Outcomes.test_subtests").shows("number=3");
    let drawn = [1, 2].map(|n| run.test("project", &format!("test_runtime.Runtime.test_random_{n}")).message());
    assert_ne!(drawn[0], drawn[1]);
    assert!((files_in(home.path("project")), files_in(home.path("site"))) == before, "the user's files changed");

    run.says("with componentize-py");
    teebox(&["pack", "project", "-o", "out"]).output().exits(0).never_says("with componentize-py");
    let bundle = Bundle::open(home.path("out/project-0.0.0.tee"));
    // The interpreter's dozen modules are fused, or each test would take twice as long.
    let is_dynamic = bundle.entry("case.wasm").windows(9).any(|bytes| bytes == b"\x08dylink.0");
    assert!(!is_dynamic);

    home.write("site/lazy/word.txt", "edited\n");
    let packed = teebox(&["pack", "project", "-o", "out"]).output();
    packed.exits(0).says("with componentize-py");
}

#[test]
fn a_new_python_case_calls_a_service() {
    let home = Home::bare();
    home.write("store.wasm", packed("testcases/kv-rust").entry("case.wasm"));
    home.teebox(&["new", "of store", "--lang", "python", "--service", "store.wasm"]).exits(0);
    home.teebox(&["new", "alone", "--lang", "python"]).exits(0);
    // One build serves both templates.
    home.write("of store/test_alone.py", home.read("alone/test_case.py"));
    let test = |args: &[&str]| home.command(&["test", "of store"]).args(args).env_remove("CARGO_TARGET_DIR").run();
    assert_eq!(test(&["--service", "store.wasm"]).exits(0).count("passed"), 3);
    test(&[]).exits(4).says("example:kv/store");
}

#[test]
fn a_missing_componentize_py_is_named_with_the_remedy() {
    let home = Home::bare();
    home.write("project/test_x.py", "");
    let command = home.command(&["test", "project"]).env("PATH", home.root()).env_remove("VIRTUAL_ENV");
    assert_ne!(command.output().says("pip install componentize-py").code, 0);
}
