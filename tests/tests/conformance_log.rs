//! Running a conformance suite: verdicts, basic interconnection tests, and the log of clause 6.4 of X.293.

mod brokers;

use brokers::proxy::serve;
use brokers::verdicts;
use serde_json::Value;
use std::io;
use teebox_e2e::{Home, Run, assert_has, assert_lacks, files_in, fixture, pages};

const CASE: &str = "echo-suite";

/// A home whose project `echo` runs the suite against an echo server, with this added to its configuration.
fn home_with(config: &str) -> Home {
    let port = serve(|client| drop(io::copy(&mut &client, &mut &client)));
    let home = Home::with([fixture(CASE)]);
    home.write("configs/echo.pics", "tcp=yes");
    home.write("configs/echo.pixit", format!("port={port}\nword=Xv7rQp2Lm9"));
    let project = format!(
        r#"<project name="Echo"><config><grant network="127.0.0.1:{port}"/>{config}
        <conformance pics="../configs/echo.pics" pixit="../configs/echo.pixit"/></config>
        <testcase name="{CASE}"/></project>"#
    );
    home.write("projects/echo.xml", project);
    home
}

fn seq(record: &Value) -> u64 {
    record["seq"].as_u64().unwrap()
}

/// The text log, and the text of the page.
fn logs(run: &Run) -> [String; 2] {
    [run.file("conformance.txt"), pages(&run.folder).remove("conformance.html").unwrap()]
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        assert_has(rest, part);
        rest.split_once(part).unwrap().1
    });
}

#[test]
fn each_kind_of_result_has_its_verdict_and_level() {
    let run = home_with("").run(&["echo"]);
    for (test, verdict, level) in [
        ("echoes", "pass", "passed"),
        ("fails", "fail", "failed"),
        ("loses_its_preamble", "inconclusive", "failed"),
        ("gives_up", "inconclusive", "failed"),
        ("has_a_defect", "test-case-error", "error"),
        ("hangs", "abnormal-termination", "error"),
    ] {
        assert_eq!(run.exits(3).test(CASE, test).is(level).field("verdict"), verdict, "{test}");
    }
    assert_eq!(run.test(CASE, "echoes")["covers"], serde_json::json!(["ECHO-1", "ECHO-2"]));
}

#[test]
fn the_terminal_tells_inconclusive_from_fail() {
    let home = home_with("");
    home.run_only(&["*/gives_up"], &["echo"]).exits(1).says("inconclusive");
    home.run_only(&["*/fails"], &["echo"]).exits(1).never_says("inconclusive");
}

#[test]
fn a_fail_is_never_retried_and_only_a_fail_can_be_a_known_failure() {
    let retried = home_with("").run_only(&["*/fails", "*/gives_up"], &["echo", "--retries", "2"]);
    assert_eq!(["fails", "gives_up"].map(|test| retried.test(CASE, test)["attempt"].as_u64()), [Some(1), Some(3)]);

    let run = home_with(r#"<known-failure test="*" reason="bug 17"/>"#).run(&["echo"]);
    assert_eq!(run.test(CASE, "fails").is("skipped").says("bug 17").field("verdict"), "fail");
    for (test, level) in [("echoes", "failed"), ("gives_up", "failed"), ("has_a_defect", "error")] {
        run.test(CASE, test).is(level);
    }
}

#[test]
fn basic_interconnection_tests_run_first_alone_or_not_at_all() {
    let home = home_with("");
    let first = home.run(&["echo"]);
    // It is declared last.
    let others = first.of("test-started").filter(|started| started["test"] != "echoes");
    assert!(seq(&first.test(CASE, "echoes")) < others.map(seq).min().unwrap());

    let only = home.run(&["echo", "--bit", "only"]);
    assert_eq!(Vec::from_iter(verdicts(only.exits(0))), [("echoes", "pass")]);
    only.test(CASE, "fails").is("skipped").says("bit = only");

    let omit = home.run(&["echo", "--bit", "omit"]);
    omit.test(CASE, "echoes").is("skipped").says("bit = omit");
    assert_eq!(verdicts(&omit).len(), verdicts(&first).len() - 1);
}

#[test]
fn the_log_holds_items_a_to_h() {
    let home = home_with("");
    let (run, other) = (home.run(&["echo"]), home.run(&["echo"]));
    let started = &run.events[0];
    let time = |record: &Value| record["time"].as_str().unwrap().to_owned();
    let start = run.of("test-started").find(|record| record["test"] == "echoes").unwrap();
    for (log, other_log) in logs(&run).iter().zip(logs(&other)) {
        // a) An identification of its own, with date and time.
        assert_has(log, &time(started));
        assert_lacks(&other_log, &time(started));
        // b) The means of testing and the executable suite.
        let version = format!("teebox {}", started["teebox"].as_str().unwrap());
        for part in [&version, "date of origin", CASE, "1.2.3", started["cases"][0]["digest"].as_str().unwrap()] {
            assert_has(log, part);
        }
        // c) Start and end, with the abstract test's id; d) PDUs; e) their PCOs; f) the result; g) their order.
        let (begun, ended) = (time(start), time(&run.test(CASE, "echoes")));
        assert_in_order(log, &["TP-ECHO", "What is sent comes back.", &begun]);
        let section = log.split_once(&begun).unwrap().1.split_once(&ended).expect("the test's end is logged").0;
        assert_in_order(section, &["REQUEST", "Text", "Kq", "RESPONSE", "Echo", "Kq", "REQUEST", "Text", "Zw"]);
        assert_in_order(section, &["north", "4b 71", "north", "4b 71", "south", "5a 77"]);
        assert_has(section, "socket 2");
        // f) Every kind of result. h) What the suite adds: statements, groups, the answers in force, findings.
        for part in ["pass", "fail", "inconclusive", "test case error", "abnormal termination"] {
            assert_has(&log.replace('-', " "), part);
        }
        for part in ["Valid behaviour", "echo.pics:1", "echo.pixit:1", "nothing to judge", "<b>&"] {
            assert_has(log, part);
        }
        let statement = log.split_once("ECHO-2").unwrap().1.split_once("ECHO-3").unwrap().0;
        ["TP-FAIL", "fail", "TP-ECHO", "pass"].iter().for_each(|part| assert_has(statement, part));
    }
    assert_lacks(&run.file("conformance.html"), "<b>&");
}

#[test]
fn the_journal_holds_the_same_and_rebuilds_the_log() {
    let home = home_with("");
    let run = home.run(&["echo", "--out", "first"]);
    let result = run.test(CASE, "echoes");
    let log = result["log"].as_array().unwrap();
    assert!(log.is_sorted_by_key(|entry| entry["at_us"].as_u64()));
    // What the host saw on the sockets is what the suite says that it sent and got.
    for kind in ["traffic", "pdu"] {
        for direction in ["sent", "received"] {
            let entries = log.iter().filter(|entry| entry["kind"] == kind && entry["direction"] == direction);
            assert_eq!(String::from_iter(entries.map(|entry| entry["bytes"].as_str().unwrap())), "4b715a77");
        }
    }
    home.teebox(&["report", "first", "--out", "again"]).exits(3);
    for name in ["conformance.txt", "conformance.html"] {
        assert_eq!(home.read(format!("again/{name}")), run.file(name));
    }
}

#[test]
fn a_secret_answer_is_masked_even_when_it_crosses_the_socket_byte_by_byte() {
    let home = home_with("");
    let run = home.run_only(&["*/tells_the_secret"], &["echo"]);
    let result = run.exits(0).test(CASE, "tells_the_secret").shows("it came back as say ");
    for direction in ["sent", "received"] {
        let entries = result["log"].as_array().unwrap().iter();
        let traffic = entries.filter(|entry| entry["kind"] == "traffic" && entry["direction"] == direction);
        let bytes = String::from_iter(traffic.map(|entry| entry["bytes"].as_str().unwrap()));
        assert!(bytes.starts_with("73617920") && bytes.ends_with("21") && !bytes.contains("587637"), "{bytes}");
    }
    for report in files_in(&run.folder).values() {
        ["Xv7rQ", "5876377251", "58 76 37"]
            .iter()
            .for_each(|form| assert_lacks(&String::from_utf8_lossy(report), form));
    }
}
