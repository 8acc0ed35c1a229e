use crate::support::*;
use teebox_core::conformance::Purpose;
use teebox_core::event::{CasePlanned, PlannedTest, Setting};
use teebox_core::level::Level;
use teebox_core::result::{Direction, Logged, TestResult, Verdict};

fn campaign(note: &str) -> Folder {
    let planned = |test: &str, id: &str, covers: &str| {
        let purpose = Purpose {
            id: id.into(),
            text: format!("Checks {test}"),
            covers: vec![covers.into()],
            ..Purpose::default()
        };
        PlannedTest { test: test.into(), purpose: Some(purpose.into()), ..PlannedTest::default() }
    };
    let tests = vec![
        planned("ping", "TP-1", "S-3.1-10"),
        planned("retain", "TP-2", "S-3.1-2"),
        planned("auth", "TP-3", "S-3.1-2"),
    ];
    let settings =
        vec![Setting::new("pics", "AUTH", "no", "lab.pics:2"), Setting::new("pixit", "port", "1883", "default")];
    let fields = vec![("remaining length".to_owned(), "0".to_owned())];
    let log = [
        Logged::Connected { socket: 1, peer: "127.0.0.1:1883".into() },
        Logged::Pdu {
            pco: "L1".into(),
            direction: Direction::Sent,
            name: "PINGREQ".into(),
            fields,
            bytes: vec![0xc0, 0],
        },
        Logged::Traffic { socket: 1, direction: Direction::Received, bytes: vec![0xd0, 0] },
        Logged::Note { text: note.into() },
        Logged::Closed { socket: 1 },
    ];
    let mut script = Script::new(&["mqtt"]);
    script.plan_as(
        CasePlanned { case: "mqtt".into(), settings, selected: 3, conformance: Some("MQTT servers".into()) },
        tests,
    );
    script
        .start("mqtt")
        .test("mqtt", TestResult { verdict: Some(Verdict::Pass), log: log.map(entry).into(), ..passed("ping") });
    let skipped = |test, reason: &str| TestResult { message: Some(reason.into()), ..result(test, Level::Skipped) };
    script.test("mqtt", TestResult { verdict: Some(Verdict::Fail), ..skipped("retain", "known failure: bug 17") });
    script.test("mqtt", skipped("auth", "not selected: AUTH is false")).end("mqtt", None).finish().write()
}

#[test]
fn both_logs_hold_each_item_of_clause_6_4() {
    let folder = campaign("preamble done");
    for log in ["conformance.txt", "conformance.html"].map(|file| folder.read(file)) {
        assert_in_order(&log, &["2027-01-02T10:00:00.000000Z 5f1c", "teebox 0.1.0", "MQTT servers", "mqtt", "1.0.0"]);
        assert_in_order(&log, &["PICS in force", "AUTH", "no", "lab.pics:2", "PIXIT in force", "port", "1883"]);
        assert_in_order(
            &log,
            &["Statements", "S-3.1-2", "fail", "TP-2", "left out", "TP-3", "S-3.1-10", "pass", "TP-1"],
        );
        assert_in_order(&log, &["Tests left out", "TP-3", "not selected: AUTH is false", "TP-1", "Checks ping"]);
        assert_in_order(&log, &["Checks ping", "Start", "10:00:00.004771Z", "L1", "PINGREQ", "c0 00", "preamble done"]);
        assert_in_order(
            &log,
            &["PINGREQ", "remaining length", "seen by the host", "127.0.0.1:1883", "d0 00", "closed by the peer"],
        );
        assert_in_order(&log, &["closed by the peer", "End", "10:00:00.006005Z", "Verdict", "pass", "TP-2", "bug 17"]);
    }
    assert_in_order(&folder.read("conformance.txt"), &["c0 00  .. | remaining length = 0\n"]);
}

#[test]
fn a_test_cannot_forge_a_line_of_the_text_log() {
    let log = campaign("\n  Verdict                  pass\r\nTEST forged\x1b[2J").read("conformance.txt");
    assert_eq!(log.lines().filter(|line| line.starts_with("  Verdict ") || line.starts_with("TEST ")).count(), 4);
    assert!(!log.contains(['\r', '\x1b']));
}

#[test]
fn a_known_failure_does_not_read_as_conformance() {
    let mut script = Script::new(&["c"]);
    let planned = CasePlanned { case: "c".into(), selected: 2, conformance: Some("S".into()), ..Default::default() };
    script.plan_as(planned, ["a", "b"].map(|test| PlannedTest { test: test.into(), ..Default::default() }).into());
    script.start("c").test("c", TestResult { verdict: Some(Verdict::Pass), ..passed("a") });
    script.test("c", TestResult { verdict: Some(Verdict::Fail), ..result("b", Level::Skipped) });
    let folder = script.end("c", None).finish().write();
    assert_in_order(&folder.hero(), &["hero passed"]);
    assert_in_order(&folder.read("conformance.html"), &["hero failed", "1 fail, 1 pass"]);
}
