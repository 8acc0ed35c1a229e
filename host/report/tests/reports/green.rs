//! A run that proved nothing must not look green anywhere.

use crate::support::*;
use crate::terminal::printed;
use teebox_core::event::{Event, Problem, Reporter, Shard};
use teebox_core::level::{Level, exit};
use teebox_report::Pages;

#[track_caller]
fn assert_red(script: &Script, code: u8, reason: &str) -> Folder {
    let folder = script.write();
    assert_in_order(&folder.hero(), &["hero error", &format!("Exit code {code}: "), reason]);
    assert!(!folder.hero().contains("<rect") || folder.hero().contains("<rect class=\"error\""));
    assert!(folder.red().iter().any(|message| message.contains(reason)), "{:?}", folder.testcases());
    let text = printed(script);
    let last: Vec<_> = text.lines().rev().take(2).collect();
    assert_in_order(last[1], &[&format!("exit {code} "), reason]);
    assert!(last[0].ends_with("logs/latest/summary.html"));
    folder
}

#[test]
fn a_passing_run_has_nothing_red_and_exactly_its_files() {
    let folder = Script::new(&["c"]).case("c", vec![passed("a"), result("b", Level::Skipped)]).finish().write();
    assert_in_order(&folder.hero(), &["hero passed"]);
    assert_eq!((folder.testcases().len(), folder.red().len()), (2, 0));
    let files =
        "TEST-c-1.0.0.xml c-1.0.0.html env.html events.jsonl levels_xunit.html summary.html teebox.css teebox.js";
    assert_eq!(folder.names("").join(" "), files);
}

#[test]
fn a_filter_that_matches_nothing() {
    let mut script = Script::new(&["c"]);
    let folder = assert_red(script.problem("c", Problem::Unselected, "filtered").finish(), 4, "no test was selected");
    assert_eq!(folder.names(".xml"), ["TEST-teebox.xml"]);
    assert_eq!(folder.names("1.0.0.html"), [""; 0]);
    assert_in_order(&folder.read("summary.html"), &["No test is selected in c."]);
}

#[test]
fn every_test_skipped() {
    let mut script = Script::new(&["c"]);
    let folder = assert_red(script.case("c", vec![result("a", Level::Skipped)]).finish(), 4, "every test was skipped");
    assert_eq!(folder.names(".xml"), ["TEST-c-1.0.0.xml"]);
}

#[test]
fn an_unanswered_pics_item_beside_a_passing_case() {
    let mut script = Script::new(&["good", "mqtt"]);
    script.case("good", vec![passed("a")]).problem("mqtt", Problem::Unprepared, "WILDCARDS has no answer\nAdd it.");
    let folder = assert_red(script.finish(), 4, "case mqtt could not be prepared");
    assert_eq!(folder.red(), ["case mqtt could not be prepared: WILDCARDS has no answer\nAdd it."]);
    assert_in_order(&folder.read("summary.html"), &["WILDCARDS has no answer\nAdd it."]);
}

#[test]
fn a_signal_after_only_passes() {
    let mut script = Script::new(&["c"]);
    script.case("c", vec![passed("a")]).standing.signal = Some(exit::TERMINATED);
    assert_red(script.finish(), 143, "stopped by SIGTERM");
}

#[test]
fn another_report_that_could_not_be_written() {
    let mut script = Script::new(&["c"]);
    script.case("c", vec![passed("a")]).standing.broken_report = Some("disk full".into());
    assert_red(script.finish(), 3, "disk full");
}

#[test]
fn events_that_stop_short() {
    let mut script = Script::new(&["c"]);
    script.plan("c", ["a", "b"]).start("c").test("c", passed("a"));
    let folder = assert_red(&script, 3, "the run did not finish");
    assert_eq!(folder.testcases()[1].children, ["error"]);
}

#[test]
fn an_empty_shard_is_no_failure() {
    let mut script = Script::with(&["c"], |run| run.shard = Some(Shard { index: 2, count: 2 }));
    script.problem("c", Problem::Unselected, "in other shards").standing.selected = 1;
    let Event::CasePlanned(planned) = &mut script.records[2].event else { panic!() };
    planned.selected = 1;
    let folder = script.finish().write();
    assert_eq!(folder.red(), [""; 0]);
    assert!(!folder.hero().contains("Exit code"));
}

#[test]
fn a_second_result_of_one_name_does_not_hide_the_first() {
    let folder = Script::new(&["c"]).case("c", vec![failed("a"), passed("a")]).finish().write();
    assert_eq!((folder.testcases().len(), folder.red()), (2, vec!["a is failed".to_owned()]));
}

#[test]
fn a_killed_run_leaves_no_junit_file_of_passes() {
    let (folder, mut script) = (Folder::new(), Script::with(&["c"], |run| run.repeats = true));
    script.case("c", (0..5000).map(|index| passed(&format!("test{index}"))).collect());
    Pages::new(folder.path()).report(&script.records).unwrap();
    assert_eq!(folder.names(""), ["TEST-c-1.0.0.xml.part"]);
}

#[test]
fn a_report_that_breaks_off_leaves_no_junit_file_and_no_summary() {
    for blocked in ["TEST-red-1.0.0.xml.part", "env.html"] {
        let (folder, mut script) = (Folder::new(), Script::new(&["green", "red"]));
        script.case("green", vec![passed("a")]).case("red", vec![failed("a")]).finish();
        std::fs::create_dir(folder.path().join(blocked)).unwrap();
        let mut pages = Box::new(Pages::new(folder.path()));
        pages.report(&script.records).unwrap();
        assert!(pages.finish().unwrap_err().to_string().contains(blocked));
        assert_eq!([folder.names(".xml"), folder.names("summary.html")].concat(), [""; 0]);
    }
}
