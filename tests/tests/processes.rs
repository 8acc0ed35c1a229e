//! Helper processes: real servers beside a case.

mod probing;

use probing::{configure, home_with, probe};
use std::net::TcpListener;
use teebox_e2e::{Home, Run, Running, Signal, Teebox, assert_has, fixture, free_port, packed, repo, wait_for};

const STATE: &str = r#"<grant dir="." as="/state" write="true"/>"#;
/// A helper with a child, both deaf to SIGTERM. It notes their ids.
const FAMILY: &str = "trap '' TERM; sleep 3600 & echo $$ $! > ids.new; mv ids.new ids; wait";

/// A `<process>` that runs `script` in the folder of its file.
fn shell(attributes: &str, script: &str) -> String {
    format!("<process {attributes}><arg>sh</arg><arg>-c</arg><arg><![CDATA[{script}]]></arg></process>")
}

/// mosquitto, after `script`, with what `broker-smoke` needs to reach it.
fn broker(port: u16, script: &str) -> String {
    let process = shell(&format!("ready='127.0.0.1:{port}'"), &format!("{script}; exec mosquitto -p {port}"));
    format!("{process}<grant network='127.0.0.1:{port}'/><property name='broker' value='127.0.0.1:{port}'/>")
}

fn two_smoke_cases(project: &str) -> Home {
    let home = Home::with(["a", "b"].map(|name| packed("testcases/broker-smoke").named(name)));
    home.write("projects/p.xml", format!("<project name='P'><config>{project}</config><testcase name='*'/></project>"));
    home
}

fn family(home: &Home) -> String {
    wait_for("the helper", || std::fs::read_to_string(home.path("configs/ids")).ok()).trim().replace(' ', ",")
}

/// A zombie has ended too: in a container, nobody may reap it.
fn living(ids: &str) -> usize {
    let states = Teebox::program("ps").args(["-o", "stat=", "-p", ids]).output().stdout;
    states.lines().filter(|state| !state.trim().starts_with('Z')).count()
}

fn assert_ends(ids: &str) {
    wait_for("the end of the helper's group", || (living(ids) == 0).then_some(()));
}

/// Starts a run, and waits until its first test hangs.
fn hanging(home: &Home, what: &str) -> Running {
    let flags = ["--jobs", "1", "--filter", "*/hangs", "--filter", "*/level::passes", "--timeout", "10m"];
    let mut running = home.command(&["run", what, "-D", "target=/state/hangs"]).args(flags).spawn();
    let has_started = || ["configs/hangs", "projects/hangs"].iter().any(|file| home.path(file).exists());
    running.wait_for("the test", |_| has_started().then_some(()));
    running
}

fn output_of(run: &Run) -> Vec<&str> {
    run.of("process-finished").map(|event| event["output"].as_str().unwrap()).collect()
}

#[test]
fn the_example_talks_to_mosquitto_and_the_report_keeps_its_output() {
    let (home, port) = (Home::with([packed("testcases/broker-smoke")]), free_port());
    let config = "configs/config_broker-smoke_.xml";
    home.write(config, std::fs::read_to_string(repo().join(config)).unwrap().replace("18830", &port.to_string()));
    let run = home.run(&[]);
    assert_eq!(run.exits(0).count("passed"), 2);
    assert_has(&run.file("broker-smoke-1.0.0.html"), "New client connected");
    TcpListener::bind(("127.0.0.1", port)).expect("the broker has ended");
}

#[test]
fn tests_wait_until_the_server_is_ready() {
    let run = two_smoke_cases(&broker(free_port(), "sleep 1")).run(&["p"]);
    assert_eq!(run.exits(0).count("passed"), 4);
}

#[test]
fn a_process_of_the_project_starts_once() {
    let home = two_smoke_cases(&broker(free_port(), "echo start >> starts"));
    let run = home.run(&["p", "--repeat", "3"]);
    assert_eq!((run.exits(0).count("passed"), home.read("projects/starts")), (12, "start\n".to_owned()));
    assert_has(&run.file("summary.html"), "New client connected");
}

#[test]
fn cases_whose_processes_share_a_port_take_turns() {
    let home = two_smoke_cases("");
    let config = format!("<config>{}</config>", broker(free_port(), "true"));
    home.write("configs/config_a_.xml", &config);
    home.write("configs/config_b_.xml", &config);
    let run = home.run(&["p", "--jobs", "4"]);
    assert_eq!((run.exits(0).count("passed"), output_of(&run).len()), (4, 2));
}

#[test]
fn a_stranger_on_the_ready_address_is_refused() {
    let stranger = TcpListener::bind("127.0.0.1:0").unwrap();
    let home = home_with(&broker(stranger.local_addr().unwrap().port(), "touch started"));
    let run = probe(&home, "level::passes", "", &[]);
    run.exits(4).test("probe", "level::passes").is("skipped").says("already answers");
    assert!(!home.path("configs/started").exists());
}

#[test]
fn a_process_that_does_not_come_up_leaves_the_case_unprepared() {
    let ready = format!("ready='127.0.0.1:{}'", free_port());
    let home = home_with(&format!("<process {ready}><arg>./no-such-server</arg></process>"));
    let run = || probe(&home, "level::passes", "", &[]);
    run().exits(4).says("no-such-server").says("No such file").says("config_probe_.xml:2");
    configure(&home, &shell(&ready, "echo bad option >&2; exit 7"));
    run().exits(4).says("7").says("bad option");
    configure(&home, &shell(&format!("{ready} ready-timeout='200ms'"), "exec sleep 600"));
    run().exits(4).says("not ready within 200");
}

#[test]
fn no_process_starts_for_a_case_that_does_not_run() {
    let home = home_with(&shell("", "touch started; exec sleep 600"));
    home.teebox(&["list"]).exits(0);
    home.teebox(&["check"]).exits(0);
    probe(&home, "no such test", "", &[]).exits(4);
    assert!(!home.path("configs/started").exists());
}

#[test]
fn a_death_in_mid_run_makes_the_rest_of_the_case_an_error() {
    let dying = STATE.to_owned() + &shell("", "until test -e hangs; do sleep 0.05; done; echo out of disk; exit 9");
    let (of_case, of_project) = (home_with(&dying), home_with(""));
    let project = format!("<project name='P'><config>{dying}</config><testcase name='probe'/></project>");
    of_project.write("projects/p.xml", project);
    of_case.install(&fixture("probe").model("assertion"));
    of_project.install(&fixture("probe").model("assertion"));
    for run in [hanging(&of_case, "probe").run(), hanging(&of_project, "p").run()] {
        for test in ["hangs", "level::passes"] {
            run.exits(3).test("probe", test).is("error").says("the process sh ended").says("9");
        }
        assert_eq!(output_of(&run), ["out of disk\n"]);
    }
}

#[test]
fn the_whole_group_ends_after_a_timeout() {
    let home = home_with(&(shell("", FAMILY) + &broker(free_port(), "until test -e ids; do sleep 0.05; done")));
    probe(&home, "hangs", "/tmp/hangs", &["--timeout", "200ms"]).exits(3).says("200");
    assert_ends(&family(&home));
}

fn assert_ends_with_teebox(end: impl Fn(&Running), code: i32) {
    let home = home_with(&(STATE.to_owned() + &shell("", FAMILY)));
    let running = hanging(&home, "probe");
    let ids = family(&home);
    assert_eq!(living(&ids), 2);
    end(&running);
    running.output().exits(code);
    assert_ends(&ids);
}

#[test]
fn the_whole_group_ends_on_ctrl_c() {
    assert_ends_with_teebox(|teebox| teebox.signal_group(Signal::INT), 130);
}

#[test]
fn the_whole_group_ends_when_teebox_is_killed() {
    assert_ends_with_teebox(|teebox| teebox.signal(Signal::KILL), -9);
}

#[test]
fn the_whole_group_ends_when_the_group_of_teebox_is_killed() {
    assert_ends_with_teebox(|teebox| teebox.signal_group(Signal::KILL), -9);
}
