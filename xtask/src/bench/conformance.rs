//! The whole MQTT suite against mosquitto.

use super::measure::{Contestant, race, under};
use super::{Bench, Result};
use crate::shell::root;
use std::time::Duration;

pub fn run(bench: &Bench) -> Result {
    let home = bench.home_with("mqtt", &[&root().join("testcases/mqtt311")])?;
    let mut suite = bench.teebox(&home, &["run"]);
    suite.arg(root().join("projects/mqtt-mosquitto.xml")).env("TEEBOX_CONFIGS", root().join("configs"));
    let [time] = race([Contestant::new(suite, " passed")])?;
    under("The MQTT suite against mosquitto", time, Duration::from_secs(20));
    Ok(())
}
