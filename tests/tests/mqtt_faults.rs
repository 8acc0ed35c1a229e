//! The MQTT suite can fail: it finds planted faults, and passes no server that is not there.

mod brokers;

use brokers::faults::{ACCESS_FAULTS, FAULTS, Fault, refuse_empty_id, refuse_wildcards, use_freedoms};
use brokers::*;
use std::net::{TcpListener, TcpStream};
use std::sync::Mutex;
use std::{io, thread};
use teebox_e2e::{Run, Teebox};

/// The runs mostly wait.
const RUNS_AT_ONCE: usize = 8;

/// Behind each fault, a test of its statement must fail that `sound`, the run through a proxy without faults, passed.
fn finds(faults: &[Fault], server: &Mosquitto, sound: &Run, suite: impl Fn(u16) -> Teebox + Sync) {
    let (tests, passed) = (tests_by_statement(sound), with_verdict(sound, "pass"));
    let (queue, missed) = (Mutex::new(faults.iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    let work = || {
        while let Some(fault) = next() {
            let own = Vec::from_iter(tests[fault.statement].iter().filter(|test| passed.contains(test)));
            assert!(!own.is_empty(), "no test of {} passes without the fault", fault.statement);
            let filters = own.iter().flat_map(|test| ["--filter".into(), format!("{SUITE}/{test}")]);
            let run = suite(proxy::start(server.port, fault.plant)).args(filters).run();
            if run.code != 1 || with_verdict(&run, "fail").is_empty() {
                missed.lock().unwrap().push(format!("{}: {}", fault.statement, run.output));
            }
        }
    };
    thread::scope(|scope| (0..RUNS_AT_ONCE).for_each(|_| drop(scope.spawn(work))));
    let missed = missed.into_inner().unwrap();
    assert!(missed.is_empty(), "these faults went unnoticed:\n{}", missed.join("\n"));
}

#[test]
fn each_planted_fault_fails_a_test_of_its_statement() {
    let home = lab();
    let server = Mosquitto::open(&home);
    let suite = |port| suite_at(&home, port);
    let sound = suite(proxy::start(server.port, |_| {})).args(["--config", "mqtt311-mosquitto.xml"]).run();
    finds(FAULTS, &server, sound.exits(0), suite);
}

#[test]
fn faults_of_access_control_are_found() {
    let home = lab();
    let server = Mosquitto::secured(&home);
    let suite = |port| suite_with(&home, "mqtt311-secured.pics", port).args(["--pixit", "mqtt311-secured.pixit"]);
    let sound = suite(proxy::start(server.port, |_| {})).args(["--filter", "*/access::*"]).run();
    finds(ACCESS_FAULTS, &server, sound.exits(0), suite);
}

#[test]
fn a_fault_fails_no_test_of_another_statement() {
    let home = lab();
    let server = Mosquitto::open(&home);
    let lost_retained = FAULTS.iter().find(|fault| fault.statement == "3.3.1-6").unwrap();
    let groups = ["*/retain::*", "*/will::*", "*/subscribe::*"].map(|glob| ["--filter", glob]).concat();
    let run = suite_at(&home, proxy::start(server.port, lost_retained.plant)).args(groups).run();
    let own = &tests_by_statement(&run)["3.3.1-6"];
    assert_eq!(with_verdict(&run, "fail").len(), own.len(), "{}", run.output);
    assert!(own.iter().all(|test| verdicts(&run)[test] == "fail"), "{}", run.output);
    assert_eq!(verdicts(&run)["will::is_retained_if_asked"], "inconclusive");
}

#[test]
fn a_server_that_uses_its_freedoms_is_not_accused() {
    let home = lab();
    let server = Mosquitto::open(&home);
    let run = suite_at(&home, proxy::start(server.port, use_freedoms));
    let run = run.args(["--exclude", "*close*", "--exclude", "*/keep_alive::*"]).run();
    assert_eq!(with_verdict(&run, "fail"), [""; 0], "{}", run.output);
    assert!(with_verdict(&run, "pass").len() > 80, "{}", run.output);
    run.test(SUITE, "qos::order_is_kept::qos2").says("the server granted 1");
}

#[test]
fn a_server_without_wildcards_must_refuse_them() {
    let home = lab();
    let server = Mosquitto::open(&home);
    let pics = pics_without(&home, "wildcards");
    let run = |port| suite_with(&home, pics, port).args(["--filter", "*/wildcards::*"]).run();
    let rows = ["hash", "plus"].map(|row| format!("wildcards::unsupported_wildcard_is_rejected::{row}"));
    assert_eq!(with_verdict(run(proxy::start(server.port, refuse_wildcards)).exits(0), "pass"), rows);
    assert_eq!(with_verdict(run(server.port).exits(1), "fail"), rows);
}

#[test]
fn a_server_without_empty_ids_must_say_so_with_code_2() {
    let home = lab();
    let server = Mosquitto::open(&home);
    let pics = pics_without(&home, "empty_client_id");
    let test = "connect::rejected_empty_id_gets_code_2";
    let verdict = |plant: proxy::Plant| {
        let run = suite_with(&home, pics, proxy::start(server.port, plant)).args(["--filter", "*empty_id*"]).run();
        run.test(SUITE, "connect::empty_ids_are_made_unique").is("skipped").says("empty_client_id");
        verdicts(&run)[test].to_owned()
    };
    assert_eq!(verdict(refuse_empty_id::<2>), "pass");
    assert_eq!(verdict(refuse_empty_id::<1>), "fail");
    assert_eq!(verdict(|_| {}), "inconclusive");
}

/// No test may pass, and only `accused` may fail.
fn proves_nothing(port: u16, accused: &[&str]) {
    let home = lab();
    let run = suite_at(&home, port).args(["-D", "reply_ms=200"]).run();
    assert_eq!(with_verdict(run.exits(1), "fail"), accused, "{}", run.output);
    let inconclusive = with_verdict(&run, "inconclusive").len();
    assert!(inconclusive >= 80 && inconclusive + accused.len() == verdicts(&run).len(), "{}", run.output);
}

#[test]
fn nothing_passes_where_nothing_listens() {
    // The port of a connected socket refuses connections, and no other test can take it.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let holder = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    proves_nothing(holder.local_addr().unwrap().port(), &[]);
}

#[test]
fn nothing_passes_on_a_silent_server() {
    let port = proxy::serve(|mut client| drop(io::copy(&mut client, &mut io::sink())));
    proves_nothing(port, &["basic::connect_is_accepted"]);
}

#[test]
fn nothing_passes_on_a_server_that_closes_on_everyone() {
    proves_nothing(proxy::serve(drop), &["basic::connect_is_accepted"]);
}
