//! A client that falls silent.

use crate::forms::KEEP_ALIVE_SLACK_MS;
use crate::tester::*;
use std::time::{Duration, Instant};

const KEEP_ALIVE: u16 = 2;

fn expires(lab: &Lab) -> Result {
    let period = Duration::from_secs(KEEP_ALIVE.into());
    let started = Instant::now();
    let mut client = lab.connect("silent", &Connect { keep_alive: KEEP_ALIVE, ..lab.request() })?;
    client.expect_close_within(period * 3 / 2 + Duration::from_millis(KEEP_ALIVE_SLACK_MS.get()))?;
    let waited = started.elapsed();
    log!("the server closed {waited:.1?} after the CONNECT");
    // A server may drop a client at any time, but that shows no timer at work.
    if waited < period / 2 {
        inconclusive!("the server closed after {waited:.1?}, long before the Keep Alive ran out");
    }
    Ok(())
}

#[group]
mod tests {
    use super::*;

    /// The server closes once a client has been silent for 1.5 times its Keep Alive.
    #[test]
    #[purpose(covers = ["MQTT-3.1.2-24"])]
    fn silent_client_is_dropped(lab: &Lab) -> Result {
        beside(lab.client("control")?, || expires(lab))
    }
}
