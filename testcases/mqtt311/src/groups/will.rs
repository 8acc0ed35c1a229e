//! Will Messages.

use crate::tester::*;

fn testator(lab: &Lab, will: Message) -> Result<Client> {
    lab.connect("testator", &Connect { will: Some(will), ..lab.request() })
}

/// Preamble: a topic on which the will "gone" has been seen to be published.
fn topic_with_published_will(lab: &Lab, retain: bool) -> Result<String> {
    let topic = lab.retaining_topic("will");
    let mut witness = lab.subscriber("witness", &topic)?;
    testator(lab, Message { retain, ..Message::new(&topic, "gone", 1) })?.vanish();
    preamble(|| Ok(witness.receive("gone").and_then(|_| witness.fence())?))?;
    Ok(topic)
}

#[group]
mod tests {
    use super::*;

    /// The will is published when the connection ends without a DISCONNECT.
    #[test]
    #[purpose(covers = ["MQTT-3.1.2-8"], select = "will")]
    #[row(qos1: 1)]
    #[row(qos2: 2)]
    fn is_published_when_the_client_vanishes(lab: &Lab, qos: u8) -> Result {
        let topic = lab.topic("will");
        let mut watcher = lab.subscriber("watcher", &topic)?;
        testator(lab, Message::new(&topic, "gone", qos))?.vanish();
        gets(&mut watcher, "gone").map(drop)
    }

    /// The will is published when the server closes on a protocol violation.
    #[test]
    #[purpose(covers = ["MQTT-3.1.2-8"], select = "will")]
    fn is_published_on_a_violation(lab: &Lab) -> Result {
        let topic = lab.topic("will");
        let mut watcher = lab.subscriber("watcher", &topic)?;
        let mut offender = testator(lab, Message::new(&topic, "gone", 1))?;
        offender.send(Packet::empty(Kind::Reserved0));
        // Whether the server closes is for another test to judge. The will is due however the connection ends.
        if offender.expect_close().is_err() {
            offender.vanish();
        }
        gets(&mut watcher, "gone").map(drop)
    }

    /// A will with Will Retain 1 is kept for later subscribers.
    #[test]
    #[purpose(covers = ["MQTT-3.1.2-17"], select = "will && retain")]
    fn is_retained_if_asked(lab: &Lab) -> Result {
        // A server that retains nothing breaks another statement.
        topic_with_retained(lab)?;
        let topic = topic_with_published_will(lab, true)?;
        gets(&mut lab.subscriber("latecomer", &topic)?, "gone").map(drop)
    }

    /// A will with Will Retain 0 is not kept.
    #[test]
    #[purpose(covers = ["MQTT-3.1.2-16"], select = "will && retain")]
    fn is_not_retained_otherwise(lab: &Lab) -> Result {
        let topic = topic_with_published_will(lab, false)?;
        never_gets(&mut lab.subscriber("latecomer", &topic)?, "an earlier will", |message| message.holds("gone"))
    }

    /// The will is not published after a DISCONNECT.
    #[test]
    #[purpose(covers = ["MQTT-3.14.4-3"], select = "will")]
    fn is_discarded_on_disconnect(lab: &Lab) -> Result {
        let topic = lab.topic("will");
        let mut watcher = lab.subscriber("watcher", &topic)?;
        let polite = testator(lab, Message::new(&topic, "discarded", 1))?;
        // If the server dropped a first try to connect, the will of that connection was due.
        remaining(&mut watcher)?;
        watcher.forget_inbox();
        polite.disconnect();
        // A later will that does come shows that the first one would have come by now.
        testator(lab, Message::new(&topic, "gone", 1))?.vanish();
        preamble(|| Ok(watcher.receive("gone")?))?;
        never_gets(&mut watcher, "the will of a client that sent DISCONNECT", |message| message.holds("discarded"))
    }
}
