//! Each way in which a test can end, its level, and the exit code that follows.

use teebox_e2e::{Bundle, Home, Run, assert_has, assert_lacks, fixture, junit, pages};

const MODELS: [&str; 2] = ["xunit", "assertion"];

/// The same suite under both models, named after each.
fn under_both(suite: Bundle) -> Home {
    Home::with(MODELS.map(|model| suite.clone().named(model).model(model)))
}

/// Runs the tests that `globs` select under both models, between two that must pass whatever happens to the others.
fn between_good_tests(globs: &[&str]) -> (Home, Run) {
    let home = under_both(fixture("faults"));
    let run = home.run_only(&[globs, &["*/first", "*/last"]].concat(), &[]);
    for model in MODELS {
        run.test(model, "first").is("passed");
        run.test(model, "last").is("passed");
    }
    (home, run)
}

/// The place of a piece of the fixture's source, as reports show it.
fn place_of(code: &str) -> String {
    let line = include_str!("../fixtures/faults/src/lib.rs").lines().position(|line| line.contains(code)).unwrap();
    format!("src/lib.rs:{}", line + 1)
}

#[test]
fn xunit_isolates_tests_and_assertion_shares_state() {
    let (_home, run) = between_good_tests(&[]);
    run.exits(0).says("4 passed");
    assert_eq!(run.test("xunit", "last").field("stdout"), "use 1\n");
    assert_eq!(run.test("assertion", "last").field("stdout"), "use 2\n");
}

#[test]
fn a_failed_check_shows_expression_values_and_place() {
    let (_home, run) = between_good_tests(&["*/checks::*"]);
    run.exits(1).says(&place_of("6 * 7"));
    for model in MODELS {
        run.case(model).is("failed");
        run.test(model, "checks::fails").is("failed").says("6 * 7").shows("42").shows("right: 41").shows("went on");
        run.test(model, "checks::differs").is("failed").shows("-line 20").shows("+line twenty");
        run.test(model, "checks::errs").is("failed").says("invalid digit");
        run.test(model, "checks::fails_then_skips").is("failed");
        assert_eq!(run.test(model, "checks::requires").is("failed").field("stdout"), "");
    }
    run.test("xunit", "checks::requires").shows("teardown ran");
}

#[test]
fn a_panic_fails_under_xunit_and_is_an_error_under_assertion() {
    let (_home, run) = between_good_tests(&["*/panics::*"]);
    run.exits(3).says(&place_of("the hatch is stuck"));
    for (model, level) in [("xunit", "failed"), ("assertion", "error")] {
        let panicked = run.test(model, "panics::plainly").is(level).says("the hatch is stuck");
        assert_has(panicked["backtrace"][0].as_str().unwrap(), "open_the_hatch");
        run.test(model, "panics::overflows").is(level).says("overflow");
        run.test(model, "panics::as_expected").is("passed");
        run.test(model, "panics::otherwise").is("failed").says("loose").says("stuck");
        run.test(model, "panics::never").is("failed");
    }
    let after = run.test("assertion", "last").shows("new instance").shows("setup ran");
    assert_eq!(after.field("stdout"), "use 1\n");
}

#[test]
fn a_trap_or_an_exit_with_any_status_is_an_error() {
    let (_home, run) = between_good_tests(&["*/crashes::*"]);
    run.exits(3);
    for model in MODELS {
        run.test(model, "crashes::aborts").is("error").says("aborted");
        run.test(model, "crashes::recurses").is("error").says("stack").shows("descend");
        for exit in ["exits_0", "exits_1", "exits_instead_of_panicking"] {
            run.test(model, &format!("crashes::{exit}")).is("error").says("exit");
        }
    }
}

#[test]
fn a_limit_is_an_error_even_if_the_test_copes() {
    let (_home, run) = between_good_tests(&["*/limited::*", "*/memory::*"]);
    run.exits(3);
    for model in MODELS {
        run.test(model, "limited::spins").is("error").says("200ms");
        run.test(model, "limited::sleeps").is("error").says("200ms");
        run.test(model, "memory::hogs").is("error").says("512 MiB");
        run.test(model, "memory::survives_refusal").is("error").says("512 MiB");
        let grown = run.test(model, "memory::takes_8_mib").is("passed")["memory_delta"].as_u64().unwrap();
        assert!((8 << 20..9 << 20).contains(&grown), "{grown}");
    }
    let errors = junit(&run.folder).into_iter().filter(|case| case["result"] == "error");
    assert_eq!(errors.count(), 8);
}

#[test]
fn a_flood_of_output_keeps_its_head_and_tail_and_passes() {
    let (_home, run) = between_good_tests(&["xunit/flood::*"]);
    let kept = run.exits(0).test("xunit", "flood::prints").is("passed").field("stdout");
    assert!(kept.starts_with("the head\n") && kept.ends_with("the tail\n") && kept.contains("dropped"));
    assert!((1 << 19..(1 << 20) + 200).contains(&kept.len()), "{}", kept.len());
}

#[test]
fn a_mishap_in_setup_or_teardown_decides_the_level() {
    let levels = [("panic", "error"), ("trap", "error"), ("exit", "error"), ("err", "error"), ("check", "failed")];
    let mishaps =
        ["setup", "teardown"].into_iter().flat_map(|step| levels.map(|(mishap, level)| (step, mishap, level)));
    let home = under_both(fixture("faults"));
    for (step, mishap, level) in mishaps.chain([("setup", "skip", "skipped"), ("teardown", "spin", "error")]) {
        let limit = if mishap == "spin" { "2s" } else { "60s" };
        let run = home.run_only(&["*/first", "*/last"], &["-D", &format!("{step}={mishap}"), "--timeout", limit]);
        for model in MODELS {
            let is_spared = step == "teardown" && model == "assertion";
            run.test(model, "first").is(if is_spared { "passed" } else { level });
            let last = run.test(model, "last").is(level);
            assert_eq!(last.field("stdout").is_empty(), step == "setup", "{last:?}");
            if ["panic", "trap"].contains(&mishap) {
                last.says(step);
            }
        }
    }
}

#[test]
fn skips_change_nothing_beside_a_pass() {
    let (_home, run) = between_good_tests(&["*/skips::*"]);
    for model in MODELS {
        run.exits(0).case(model).is("passed");
        run.test(model, "skips::itself").is("skipped").says("nothing to see");
        run.test(model, "skips::ignored").is("skipped").says("not today");
    }
}

/// The terminal's last lines, the top of the summary and JUnit all say why.
#[track_caller]
fn assert_unproven(run: &Run, why: &str) {
    assert_has(&Vec::from_iter(run.exits(4).stdout.lines().rev().take(3)).join("\n"), why);
    assert_has(&String::from_iter(pages(&run.folder)["summary.html"].chars().take(800)), why);
    assert!(junit(&run.folder).iter().any(|case| case["result"] == "error"), "JUnit looks green");
    assert_lacks(&run.stdout, "passed System Project");
}

#[test]
fn a_run_that_proves_nothing_never_looks_green() {
    let home = under_both(fixture("faults"));
    assert_unproven(&home.run_only(&["*/skips::*"], &[]), "every test was skipped");
    assert_unproven(&home.run_only(&["*/frist"], &[]), "no test was selected");
    assert_unproven(&home.run(&["--exclude", "*"]), "no test was selected");
    assert_unproven(&Home::new().run(&[]), "no test was selected");

    home.install(&fixture("faults").named("orphan").model("nonesuch"));
    let run = home.run_only(&["*/first"], &[]);
    assert_unproven(&run, "orphan could not be prepared");
    run.case("orphan").is("skipped").says("nonesuch").says("models");
    assert_eq!(run.count("passed"), 2);
}

#[test]
fn the_worst_outcome_gives_the_exit_code() {
    let home = Home::with([fixture("faults"), fixture("faults").named("orphan").model("nonesuch")]);
    home.run_only(&["*/first", "*/checks::fails"], &[]).exits(1);
    home.run_only(&["*/first", "*/checks::fails", "*/crashes::aborts"], &[]).exits(3).case("faults").is("error");
    home.teebox(&["run", "--jobs", "0"]).exits(2);
}

#[test]
fn a_case_that_is_off_or_lacks_a_feature_is_skipped_with_the_reason() {
    let elsewhere = r#"<config><require feature="os.name" value="plan9"/></config>"#;
    let suite = fixture("faults");
    let home =
        Home::with([suite.clone().named("off"), suite.clone().named("odd").with("config.xml", elsewhere), suite]);
    home.write(
        "projects/p.xml",
        r#"<project name="P"><testcase name="*"/><testcase name="off" enabled="false"/></project>"#,
    );
    let run = home.run_only(&["*/first"], &["p"]);
    run.exits(0).case("off").is("skipped").says("off");
    run.case("odd").is("skipped").says("plan9");
    assert_eq!(run.count("passed"), 1);
}

#[test]
fn a_report_that_cannot_be_written_is_exit_3() {
    let home = Home::with([fixture("faults")]);
    home.write("logs", "a file in the way");
    home.teebox(&["run", "--filter", "*/first"]).exits(3).says("logs");
}
