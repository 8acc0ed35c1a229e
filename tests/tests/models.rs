//! Models that are dropped into a home: the one for TAP, and one that misbehaves.

use teebox_e2e::{Home, Run, assert_has, fixture, packed, pages, repo};

#[test]
fn the_tap_model_works_once_it_is_packed_into_a_home() {
    let home = Home::with([packed("testcases/roman")]);
    home.run(&[]).exits(4).case("roman").is("skipped").says("tap");
    home.command(&["pack"]).arg(repo().join("models/tap")).output().exits(0).says("models/tap-1.0.0.tee");
    let run = home.run(&[]);
    run.exits(0).test("roman", "roman").is("passed").shows("MCMXCIV");
    assert_has(&pages(&run.folder)["levels_tap.html"], "Every planned point came");
}

#[test]
fn tap_passes_only_a_kept_plan() {
    let scripts = [
        ("kept", "1..2\nok 1\nnot ok 2 # TODO later\n", "passed"),
        ("wrong", "1..2\nok 1\nnot ok 2 - sums\n", "failed"),
        ("short", "1..2\nok 1\n", "error"),
        ("silent", "", "error"),
        ("bails", "1..1\nok 1\nBail out! no database\n", "error"),
        ("idle", "1..0 # SKIP no database\n", "skipped"),
    ];
    let home =
        Home::with(scripts.map(|(name, script, _)| fixture("puppet").named(name).model("tap").with("script", script)));
    home.install(&packed("models/tap"));
    let run = home.run(&[]);
    for (name, _, level) in scripts {
        run.exits(3).test(name, name).is(level);
    }
    run.test("wrong", "wrong").says("sums");
}

fn run_unruly(cases: &[&str], args: &[&str]) -> (Home, Run) {
    let home = Home::with(cases.iter().chain(&["behaves"]).map(|name| fixture("puppet").named(name).model("unruly")));
    home.install(&fixture("unruly"));
    let run = home.run(args);
    run.case("behaves").is("passed");
    (home, run)
}

#[test]
fn a_model_that_crashes_or_forgets_a_test_makes_it_an_error() {
    let cases = ["crashes", "exits", "forgets", "invents"];
    let (_home, run) = run_unruly(&cases, &[]);
    for case in cases {
        run.exits(3).test(case, "a").is("passed");
        run.test(case, "b").is("error").says("model");
        run.test(case, "d").is("passed");
    }
    run.test("crashes", "b").shows("the model gave up");
    run.test("forgets", "c").is("passed");
    assert_has(&pages(&run.folder)["levels_unruly.html"], "<script>alert(4)</script>");
}

#[test]
fn the_time_limit_holds_for_a_model_and_whatever_it_says() {
    let (_home, run) = run_unruly(&["spins", "hides-a-limit"], &["--timeout", "2s"]);
    for case in ["spins", "hides-a-limit"] {
        run.exits(3).test(case, "b").is("error").says("2s");
        run.test(case, "d").is("passed");
    }
}

#[test]
fn a_model_cannot_turn_a_failure_green() {
    let (_home, run) = run_unruly(&["hides-a-finding", "changes-its-mind"], &[]);
    run.test("hides-a-finding", "b").is("failed").says("it is wrong");
    assert_ne!(run.test("changes-its-mind", "b").shows("it is wrong").level(), "passed");
}

#[test]
fn a_model_that_lists_badly_spoils_only_its_case() {
    let (_home, run) = run_unruly(&["cannot-list", "repeats-a-name", "finds-nothing"], &[]);
    run.exits(3).case("cannot-list").is("error").says("the model lost its list");
    run.case("repeats-a-name").is("error").says("b");
    run.case("finds-nothing").is("skipped");
}

#[test]
fn a_broken_model_bundle_is_named_and_spares_the_other_models() {
    let home = Home::with([fixture("unruly").with("case.wasm", "no code"), fixture("puppet").model("unruly")]);
    home.install(&fixture("puppet").named("good").with("a.ref", ""));
    let run = home.run(&[]);
    run.exits(4).case("puppet").is("skipped").says("unruly");
    run.test("good", "a").is("passed");
}
