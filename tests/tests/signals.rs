//! Runs that are stopped or killed, and reports rebuilt from their journals.

use teebox_e2e::{Home, Run, Running, Signal, assert_has, files_in, fixture, junit, pages};

/// A run in which `first` has passed, `endless` is under way, and `last` waits.
fn stuck_in(endless: &str) -> (Home, Running) {
    let home = Home::with([fixture("faults")]);
    let filters = ["first", endless, "last"].map(|test| format!("--filter=faults/{test}"));
    let mut running = home.command(&["run", "--out", "out", "--jobs", "1", "--timeout", "1h"]).args(filters).spawn();
    running.wait_for_event("test-finished", "first");
    running.wait_for_event("test-started", endless);
    (home, running)
}

#[track_caller]
fn assert_complete(run: &Run, endless: &str) {
    assert_eq!(run.levels(), [&format!("faults/{endless} error"), "faults/first passed", "faults/last skipped"]);
    let junit = junit(&run.folder);
    for (name, result) in [("first", "passed"), (endless, "error"), ("last", "skipped")] {
        assert!(junit.iter().any(|case| case["name"] == name && case["result"] == result), "{junit:?}");
    }
    assert_has(&pages(&run.folder)["summary.html"], endless);
}

#[track_caller]
fn assert_rebuilt_alike(home: &Home, run: &Run) {
    home.command(&["report"]).arg(&run.folder).args(["--out", "again"]).run().exits(run.code);
    let (original, again) = (files_in(&run.folder), files_in(home.path("again")));
    assert_eq!(Vec::from_iter(original.keys()), Vec::from_iter(again.keys()));
    for (name, content) in original {
        assert!(again[&name] == content, "{name} differs");
    }
}

#[test]
fn a_signal_leaves_complete_reports() {
    for (signal, code, why) in [(Signal::INT, 130, "interrupt"), (Signal::TERM, 143, "SIGTERM")] {
        for endless in ["endless::spins", "endless::sleeps"] {
            let (home, running) = stuck_in(endless);
            running.signal_group(signal);
            let run = running.run();
            run.exits(code).says(why);
            assert_complete(&run, endless);
            assert_has(&run.file("summary.html"), why);
            assert_rebuilt_alike(&home, &run);
        }
    }
}

#[test]
fn a_killed_run_is_rebuilt_from_its_journal_as_an_error() {
    let (home, running) = stuck_in("endless::spins");
    running.signal(Signal::KILL);
    running.output().exits(-9);
    // As if the kill had come in the middle of a write.
    home.write("torn.jsonl", home.read("out/events.jsonl") + r#"{"seq":99,"time":"20"#);
    for journal in ["out", "torn.jsonl"] {
        assert_complete(home.command(&["report", journal, "--out", "rebuilt"]).run().exits(3), "endless::spins");
    }
}

#[test]
fn a_journal_that_lacks_only_its_last_line_is_not_green() {
    let home = Home::with([fixture("faults")]);
    let journal = home.run_only(&["*/first"], &[]).exits(0).file("events.jsonl");
    home.write("cut.jsonl", &journal[..=journal.trim_end().rfind('\n').unwrap()]);
    let rebuilt = home.command(&["report", "cut.jsonl", "--out", "rebuilt"]).run();
    assert!(junit(&rebuilt.exits(3).folder).iter().any(|case| case["result"] == "error"));

    home.write(
        "holed.jsonl",
        String::from_iter(journal.split_inclusive('\n').filter(|line| !line.contains("test-fin"))),
    );
    home.teebox(&["report", "holed.jsonl", "--out", "rebuilt"]).exits(2).says("holed.jsonl");
}

#[test]
fn a_finished_run_is_rebuilt_byte_for_byte() {
    let home = Home::with([fixture("faults"), fixture("puppet").with("a.ref", "other")]);
    home.write("testcases/corrupt.tee", "no zip");
    assert_rebuilt_alike(&home, home.run(&["--exclude", "*/endless::*"]).exits(3));
    assert_rebuilt_alike(&home, home.run_only(&["*/first"], &["faults"]).exits(0));
    assert_rebuilt_alike(&home, home.run_only(&["none"], &["faults"]).exits(4));
}

#[test]
fn a_reader_that_closes_the_pipe_costs_no_report() {
    let home = Home::with([fixture("faults")]);
    home.shell("{ teebox run --filter '*/checks::*' --out out; echo $? >code; } | true")
        .output()
        .never_says("panicked");
    assert_eq!(home.read("code"), "1\n");
    assert_eq!(junit(&home.path("out")).len(), 5);
}
