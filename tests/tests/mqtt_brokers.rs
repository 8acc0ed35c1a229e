//! The shipped projects against three real brokers, and the docs' table of their verdicts.

mod brokers;

use brokers::*;
use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use teebox_e2e::{Run, assert_lacks, files_in, repo};

/// What the suite must cover.
const STATEMENTS: &str = "\
    1.5.3-1 1.5.3-2 2.2.2-2 2.3.1-1 3.1.0-1 3.1.0-2 3.1.2-2 3.1.2-3 3.1.2-4 3.1.2-5 3.1.2-6 3.1.2-8 3.1.2-13 \
    3.1.2-14 3.1.2-15 3.1.2-17 3.1.2-22 3.1.2-24 3.1.3-5 3.1.3-6 3.1.3-8 3.1.4-1 3.1.4-2 3.1.4-4 3.1.4-5 3.2.0-1 \
    3.2.2-1 3.2.2-2 3.2.2-3 3.2.2-4 3.2.2-5 3.3.1-1 3.3.1-2 3.3.1-3 3.3.1-4 3.3.1-6 3.3.1-8 3.3.1-9 3.3.1-10 \
    3.3.1-11 3.3.1-12 3.3.2-2 3.3.5-1 3.3.5-2 3.6.1-1 3.8.1-1 3.8.3-2 3.8.3-3 3.8.3-4 3.8.4-1 3.8.4-2 3.8.4-3 \
    3.8.4-5 3.8.4-6 3.9.3-1 3.10.1-1 3.10.3-2 3.10.4-2 3.10.4-4 3.10.4-5 3.12.4-1 3.14.4-3 4.3.2-2 4.3.3-1 4.3.3-2 \
    4.4.0-1 4.5.0-1 4.6.0-6 4.7.1-2 4.7.1-3 4.7.2-1 4.7.3-1 4.7.3-4 4.8.0-1";

/// Compares a run with its column of the docs' table, whose rows are totals and the statements that some broker breaks.
fn is_as_documented(run: &Run, column: usize) {
    let given = verdicts(run);
    let mut found = BTreeMap::new();
    for (statement, tests) in tests_by_statement(run) {
        let worst =
            ["fail", "inconclusive"].into_iter().find(|bad| tests.iter().any(|test| given.get(test) == Some(bad)));
        found.extend(worst.map(|worst| (format!("MQTT-{statement}"), worst.to_owned())));
    }
    for verdict in ["pass", "fail", "inconclusive"] {
        found.insert(format!("Tests: {verdict}"), with_verdict(run, verdict).len().to_string());
    }
    let page = fs::read_to_string(repo().join("docs/conformance.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Statement | The server must |")).skip(2);
    let rows = table.take_while(|line| line.starts_with('|'));
    let cells = rows.map(|row| Vec::from_iter(row.split('|').map(|cell| cell.trim().replace("**", ""))));
    let documented = cells.map(|row| (row[1].clone(), row[3 + column].clone())).filter(|(_, cell)| cell != "pass");
    assert_eq!(found, BTreeMap::from_iter(documented), "{}", run.output);
}

#[test]
fn mosquitto_breaks_only_what_is_known() {
    let home = lab();
    move_port(&home, 18831);
    let run = home.run(&["mqtt-mosquitto"]);
    is_as_documented(run.exits(0), 0);
    let covered = tests_by_statement(&run);
    assert_eq!(STATEMENTS.split_whitespace().find(|statement| !covered.contains_key(statement)), None);
    run.test(SUITE, "encoding::pingreq_flags_close").is("skipped").says("MQTT-2.2.2-2").shows("c100");
}

#[test]
fn aedes_breaks_only_what_is_known() {
    let home = lab();
    move_port(&home, 18832);
    is_as_documented(home.run(&["mqtt-aedes"]).exits(0), 1);
}

#[test]
fn amqtt_breaks_only_what_is_known() {
    let home = lab();
    move_port(&home, 18833);
    let run = home.run(&["mqtt-amqtt"]);
    is_as_documented(run.exits(1), 2);
    // It sends nothing again, so there is no DUP to judge; and no known failure may absorb that.
    let inconclusive = ["session::second_delivery_has_dup::qos1", "session::second_delivery_has_dup::qos2"];
    assert_eq!(with_verdict(&run, "inconclusive"), inconclusive);
    assert_eq!(run.count("failed"), inconclusive.len(), "{}", run.output);
}

#[test]
fn a_secured_mosquitto_passes_and_its_password_is_in_no_report() {
    let home = lab();
    move_port(&home, 18834);
    let run = home.run(&["mqtt-mosquitto-secured"]);
    let access = with_verdict(run.exits(0), "pass").into_iter().filter(|test| test.starts_with("access::"));
    assert_eq!(access.count(), 5);

    let run = home.run_only(&["*/basic::*", "*/access::*", "*password*"], &["mqtt-mosquitto-secured"]);
    let hex = |text: &str, gap: &str| Vec::from_iter(text.bytes().map(|byte| format!("{byte:02x}"))).join(gap);
    // The User Name stands just before it in the same bytes.
    run.test(SUITE, "basic::connect_is_accepted").shows(&hex("tester", ""));
    let reports = files_in(&run.folder).into_values().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    for text in reports.chain([run.text()]) {
        // In halves, since a dump breaks its lines.
        for half in ["example-o", "nly-4711"] {
            [half.to_owned(), hex(half, ""), hex(half, " ")].iter().for_each(|form| assert_lacks(&text, form));
        }
    }
}

/// Connects with CleanSession 0, and tells whether the server had a session.
fn session_present(port: u16, client_id: &str) -> bool {
    let mut server = TcpStream::connect(("127.0.0.1", port)).unwrap();
    let size = client_id.len() as u8;
    server
        .write_all(&[&[0x10, 12 + size][..], b"\0\x04MQTT\x04\0\0\0\0", &[size], client_id.as_bytes()].concat())
        .unwrap();
    let mut connack = [0; 4];
    server.read_exact(&mut connack).unwrap();
    assert_eq!(connack[3], 0);
    connack[2] == 1
}

#[test]
fn a_run_leaves_nothing_on_the_server_and_can_be_repeated() {
    let home = lab();
    let server = Mosquitto::open(&home);
    let groups = ["*/session::*", "*/retain::*", "*/will::*", "*retained*", "*takes_over*"];
    let run = || suite_at(&home, server.port).args(groups.map(|glob| ["--filter", glob]).concat()).run();
    let (first, second) = (run(), run());
    assert_eq!(verdicts(first.exits(0)), verdicts(second.exits(0)));

    let entries = first.of("test-finished").flat_map(|result| result["log"].as_array().unwrap());
    let fields = entries.filter_map(|entry| entry["fields"].as_array()).flatten();
    let ids = fields.filter(|field| field[0] == "Client Identifier").map(|field| field[1].as_str().unwrap());
    let ids = std::collections::BTreeSet::from_iter(ids.map(|id| id.trim_matches('"')));
    assert!(ids.len() > 50);
    assert_eq!(ids.iter().find(|id| session_present(server.port, id)), None);
    assert!(session_present(server.port, ids.first().unwrap()), "the probe itself has just left a session");

    // CONNECT, SUBSCRIBE to teebox/#, PINGREQ. mosquitto would send a retained message before the PINGRESP.
    let mut probe = TcpStream::connect(("127.0.0.1", server.port)).unwrap();
    probe.write_all(b"\x10\x0d\0\x04MQTT\x04\x02\0\0\0\x01p\x82\x0d\0\x01\0\x08teebox/#\0\xc0\0").unwrap();
    let mut answers = [0; 11];
    probe.read_exact(&mut answers).unwrap();
    assert_eq!(&answers, b"\x20\x02\0\0\x90\x03\0\x01\0\xd0\0");
}
