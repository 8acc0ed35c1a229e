//! Passes, retries and reruns.

mod probing;

use probing::{home_with, probe};
use teebox_e2e::{Home, Run, Signal, assert_has, fixture};

const WAVERS: &str = "level::wavers";

/// A home in which `level::wavers` can count its runs.
fn counting() -> Home {
    home_with(r#"<grant dir="." as="/state" write="true"/>"#)
}

fn with_project(home: Home, execution: &str) -> Home {
    home.write(
        "projects/p.xml",
        format!("<project name='P'><execution {execution}/><testcase name='probe'/></project>"),
    );
    home
}

/// The events of one kind as `pass.attempt level`.
fn history(run: &Run, event: &'static str) -> Vec<String> {
    let line = |it: &serde_json::Value| format!("{}.{} {}", it["pass"], it["attempt"], it["level"].as_str().unwrap());
    run.of(event).map(line).collect()
}

#[test]
fn one_bad_pass_fails_the_run() {
    let home = counting();
    let run = probe(&home, WAVERS, "2", &["--repeat", "3"]);
    assert_eq!(history(run.exits(1), "test-finished"), ["1.1 passed", "2.1 failed", "3.1 passed"]);
    assert_has(&run.file("summary.html"), "bad run 2");
    assert_has(&run.file("TEST-probe-1.0.0.xml"), r#"failures="1""#);
}

#[test]
fn fail_fast_ends_the_passes() {
    let home = counting();
    let run = probe(&home, WAVERS, "2", &["--repeat", "50", "--fail-fast"]);
    assert_eq!(history(run.exits(1), "test-finished"), ["1.1 passed", "2.1 failed"]);
}

#[test]
fn flags_win_over_the_project() {
    let passes = |execution, flags: &[&str]| {
        let home = with_project(home_with(""), execution);
        home.command(&["run", "p", "--filter", "*/level::passes"]).args(flags).run().exits(0).count("passed")
    };
    assert_eq!(passes("repeat='4'", &[]), 4);
    assert_eq!(passes("repeat='4'", &["--repeat", "2"]), 2);
    assert_eq!(passes("duration='1h'", &["--repeat", "2"]), 2);
    let home = with_project(counting(), "retries='1'");
    let flags = ["run", "p", "--filter", "*wavers", "-D", "target=1,3"];
    home.command(&flags).run().exits(0);
    home.command(&flags).args(["--retries", "0"]).run().exits(1);
}

#[test]
fn a_duration_repeats_until_the_time_is_up() {
    let (home, filter) = (with_project(home_with(""), "duration='2s'"), "--filter=*/level::passes");
    // Compiles the case, which would count against the time.
    home.run(&[filter]).exits(0);
    for run in [home.run(&["p", filter]), home.run(&["--duration", "2s", filter])] {
        assert!(run.exits(0).count("passed") > 1, "{}", run.output);
        assert!(run.events.last().unwrap()["elapsed_us"].as_u64().unwrap() >= 2_000_000);
    }
}

#[test]
fn a_duration_lets_a_started_case_finish() {
    let run = probe(&home_with(""), "hangs", "/tmp/hangs", &["--duration", "3s", "--timeout", "4s"]);
    assert_eq!(history(&run, "test-finished"), ["1.1 error"]);
    run.test("probe", "hangs").says("time limit of 4");
}

#[test]
fn a_duration_does_not_spin_on_a_case_that_cannot_run() {
    let run = probe(&home_with("<grant dir='absent'/>"), "level::passes", "", &["--duration", "1h"]);
    assert_eq!(run.exits(4).of("pass-finished").count(), 1);
}

#[test]
fn a_pass_on_a_retry_is_flaky_and_every_attempt_is_reported() {
    let home = counting();
    let run = probe(&home, WAVERS, "1,2", &["--retries", "5"]);
    assert_eq!(history(run.exits(0), "attempt-finished"), ["1.1 failed", "1.2 failed"]);
    assert_eq!(history(&run, "test-finished"), ["1.3 passed"]);
    assert_eq!(run.test("probe", WAVERS)["flaky"], true);
    run.says("flaky");
    assert_has(&run.file("summary.html"), "Flaky tests");
    for file in ["probe-1.0.0.html", "TEST-probe-1.0.0.xml"] {
        ["flaky", "bad run 1", "bad run 2"].iter().for_each(|part| assert_has(&run.file(file), part));
    }
}

#[test]
fn retries_run_out_and_only_bad_tests_get_them() {
    let run = probe(&home_with(""), "level::*", "", &["--retries", "2", "--exclude", "*wavers"]);
    for (test, level, attempts) in
        [("passes", "passed", 1), ("skips", "skipped", 1), ("fails", "failed", 3), ("traps", "error", 3)]
    {
        let result = run.exits(3).test("probe", &format!("level::{test}")).is(level);
        assert_eq!((result["attempt"].as_u64(), result["flaky"].as_bool()), (Some(attempts), None));
    }
}

#[test]
fn a_retry_runs_the_whole_unit_and_marks_only_what_failed() {
    let home = counting();
    home.install(&fixture("probe").model("assertion"));
    let run = probe(&home, WAVERS, "1", &["--retries", "1", "--filter", "*/level::passes"]);
    assert_eq!(history(run.exits(0), "test-finished"), ["1.2 passed"; 2]);
    assert_eq!(["level::passes", WAVERS].map(|test| run.test("probe", test)["flaky"] == true), [false, true]);
}

#[test]
fn a_fail_verdict_is_never_retried() {
    let run = Home::with([fixture("verdicts")]).run(&["--retries", "2", "--exclude", "*/sends*"]);
    assert_eq!(run.test("verdicts", "fails")["attempt"], 1);
    assert_eq!(run.test("verdicts", "is_inconclusive")["attempt"], 3);
}

#[test]
fn rerun_failed_takes_what_went_wrong_in_any_pass() {
    let home = counting();
    home.install(&fixture("probe").named("green"));
    home.run(&[
        "--filter=probe/level::*",
        "--filter=green/level::passes",
        "-Dtarget=1",
        "--repeat=2",
        "--out",
        "first",
    ]);
    let again = home.run(&["--rerun-failed", "first", "-Dtarget=1"]);
    assert_eq!(again.levels(), ["probe/level::fails failed", "probe/level::traps error", "probe/level::wavers passed"]);
    let latest = home.run(&["--rerun-failed", "logs/System Project/latest"]);
    assert_eq!(latest.levels(), ["probe/level::fails failed", "probe/level::traps error"]);
}

#[test]
fn rerun_failed_takes_what_never_ended() {
    let home = home_with("");
    let tests = ["--filter=*/variables", "--filter=*/hangs", "-Dtarget=/tmp/hangs"];
    let mut running = home.command(&["run", "--timeout=10m", "--out", "killed"]).args(tests).spawn();
    running.wait_for_event("test-finished", "variables");
    running.signal(Signal::KILL);
    running.output();
    let again = home.run(&["--rerun-failed", "killed", "--timeout=100ms", tests[2]]);
    assert_eq!(again.levels(), ["probe/hangs error"]);
}

#[test]
fn rerun_failed_proves_nothing_after_a_green_run_and_never_clears_its_input() {
    let home = home_with("");
    probe(&home, "level::passes", "", &["--out", "green"]).exits(0);
    home.run(&["--rerun-failed", "green"]).exits(4);
    home.teebox(&["run", "--rerun-failed", "green", "--out", "green"]).exits(2);
    assert!(home.path("green/events.jsonl").exists());
    home.teebox(&["run", "--rerun-failed", "absent"]).exits(2).says("absent");
}

#[test]
fn the_summary_of_a_soak_shows_passes_flaky_tests_and_plots() {
    let home = counting();
    let run = probe(&home, WAVERS, "3,9", &["--repeat", "30", "--retries", "1"]);
    let passes = Vec::from_iter(run.exits(0).of("pass-finished"));
    assert_eq!(passes.len(), 30);
    assert!(passes.iter().all(|pass| pass["host_memory"].as_u64() > Some(0) && pass["open_files"].as_u64() > Some(0)));
    assert_eq!(run.of("test-finished").filter(|result| result["flaky"] == true).count(), 2);
    for part in ["30 passes", "Flaky tests", "in 2 on a retry", "Time of a pass", "Memory of the host"] {
        assert_has(&run.file("summary.html"), part);
    }
}
