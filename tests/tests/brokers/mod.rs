//! The MQTT suite, and real servers to run it against.

#![allow(dead_code, reason = "each test program uses a part")]

pub mod faults;
pub mod proxy;

use std::collections::BTreeMap;
use std::net::TcpStream;
use teebox_e2e::{Home, Run, Running, Teebox, files_in, free_port, packed, repo};

pub const SUITE: &str = "mqtt311";

/// A home with the suite, and the configurations and projects that we ship.
pub fn lab() -> Home {
    let home = Home::with([packed("testcases/mqtt311")]);
    for folder in ["configs", "projects"] {
        let ours = files_in(repo().join(folder)).into_iter().filter(|(name, _)| name.starts_with("mqtt"));
        ours.for_each(|(name, content)| drop(home.write(format!("{folder}/{name}"), content)));
    }
    home
}

/// Replaces the port that the home's files give a broker with a free one.
pub fn move_port(home: &Home, shipped: u16) -> u16 {
    let port = free_port();
    for folder in ["configs", "projects"] {
        for (name, content) in files_in(home.path(folder)) {
            let text = String::from_utf8(content).unwrap().replace(&shipped.to_string(), &port.to_string());
            home.write(format!("{folder}/{name}"), text);
        }
    }
    port
}

pub struct Mosquitto {
    pub port: u16,
    _process: Running,
}

impl Mosquitto {
    pub fn open(home: &Home) -> Self {
        Self::start(home, "mosquitto.conf", 18831)
    }

    pub fn secured(home: &Home) -> Self {
        Self::start(home, "mosquitto-secured.conf", 18834)
    }

    fn start(home: &Home, configuration: &str, shipped_port: u16) -> Self {
        let port = move_port(home, shipped_port);
        let configuration = home.path("configs/mqtt311-brokers").join(configuration);
        let mut process = Teebox::program("mosquitto").dir(home.path("projects")).arg("-c").arg(configuration).spawn();
        process.wait_for("its port", |_| TcpStream::connect(("127.0.0.1", port)).ok());
        Self { port, _process: process }
    }
}

/// The documented command, against this port.
pub fn suite_at(home: &Home, port: u16) -> Teebox {
    suite_with(home, "configs/mqtt311.pics", port)
}

pub fn suite_with(home: &Home, pics: &str, port: u16) -> Teebox {
    let (answer, address) = (format!("port={port}"), format!("127.0.0.1:{port}"));
    home.command(&["run", SUITE, "--pics", pics, "-D", "host=127.0.0.1", "-D", &answer, "--allow-net", &address])
}

/// Writes the shipped PICS with one item denied, and gives its path.
pub fn pics_without(home: &Home, item: &str) -> &'static str {
    home.write("less.pics", home.read("configs/mqtt311.pics").replace(&format!("{item}=yes"), &format!("{item}=no")));
    "less.pics"
}

/// The verdict of each test that has one.
pub fn verdicts(run: &Run) -> BTreeMap<&str, &str> {
    run.of("test-finished").filter_map(|result| result["test"].as_str().zip(result["verdict"].as_str())).collect()
}

pub fn with_verdict<'a>(run: &'a Run, verdict: &str) -> Vec<&'a str> {
    verdicts(run).into_iter().filter(|(_, given)| *given == verdict).map(|(test, _)| test).collect()
}

/// The tests that cover each statement, which is named without `MQTT-`.
pub fn tests_by_statement(run: &Run) -> BTreeMap<&str, Vec<&str>> {
    let mut tests = BTreeMap::<_, Vec<_>>::new();
    for test in run.of("tests-planned").flat_map(|planned| planned["tests"].as_array().unwrap()) {
        for statement in test["purpose"]["covers"].as_array().unwrap() {
            let statement = statement.as_str().unwrap().strip_prefix("MQTT-").unwrap();
            tests.entry(statement).or_default().push(test["test"].as_str().unwrap());
        }
    }
    tests
}
