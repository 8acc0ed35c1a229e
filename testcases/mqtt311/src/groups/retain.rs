//! Retained messages. They have QoS 1 or 2 wherever they must last, since a server may drop one of QoS 0.

use crate::tester::*;

/// Preamble: a subscriber whose subscription is no longer new, so that nothing more comes to it as retained.
fn established(lab: &Lab, topic: &str) -> Result<Client> {
    let mut subscriber = lab.subscriber("subscriber", topic)?;
    remaining(&mut subscriber)?;
    Ok(subscriber)
}

#[group]
mod tests {
    use super::*;

    /// A new subscription gets the retained message, also after its publisher has left.
    #[test]
    #[purpose(covers = ["MQTT-3.3.1-6", "MQTT-3.3.1-5"], select = "retain")]
    #[row(qos1: 1)]
    #[row(qos2: 2)]
    fn is_sent_on_subscribe(lab: &Lab, qos: u8) -> Result {
        let topic = lab.retaining_topic("t");
        lab.publish([Message::new(&topic, "kept", qos).retained()])?;
        gets(&mut lab.subscriber("subscriber", &topic)?, "kept").map(drop)
    }

    /// Of two retained messages on one topic, a new subscription gets only the later.
    #[test]
    #[purpose(covers = ["MQTT-3.3.1-6"], select = "retain")]
    fn last_one_is_sent(lab: &Lab) -> Result {
        let topic = lab.retaining_topic("t");
        lab.publish(["old", "new"].map(|payload| Message::new(&topic, payload, 1).retained()))?;
        let mut subscriber = lab.subscriber("subscriber", &topic)?;
        gets(&mut subscriber, "new")?;
        never_gets(&mut subscriber, "the replaced message", |message| message.holds("old"))
    }

    /// A new subscription with a wildcard gets the retained message of each topic that it matches.
    #[test]
    #[purpose(covers = ["MQTT-3.3.1-6"], select = "retain && wildcards")]
    fn each_matching_topic_is_sent(lab: &Lab) -> Result {
        let leaves = ["r/a", "r/b"];
        lab.publish(leaves.map(|leaf| Message::new(lab.retaining_topic(leaf), leaf, 1).retained()))?;
        let mut subscriber = lab.subscriber("subscriber", &lab.topic("r/+"))?;
        leaves.into_iter().try_for_each(|leaf| gets(&mut subscriber, leaf).map(drop))
    }

    /// A retained message of QoS 0 ends the one before it.
    #[test]
    #[purpose(covers = ["MQTT-3.3.1-7"], select = "retain")]
    fn qos_0_discards_the_old_one(lab: &Lab) -> Result {
        let topic = topic_with_retained(lab)?;
        lab.publish([Message::new(&topic, "new", 0).retained()])?;
        never_gets(&mut lab.subscriber("subscriber", &topic)?, "the replaced message", |message| message.holds("old"))
    }

    /// A message that is sent because a subscription is new has RETAIN 1.
    #[test]
    #[purpose(covers = ["MQTT-3.3.1-8"], select = "retain")]
    fn flag_is_set_on_subscribe(lab: &Lab) -> Result {
        let topic = topic_with_retained(lab)?;
        let mut subscriber = lab.subscriber("subscriber", &topic)?;
        check!(preamble(|| Ok(subscriber.receive("old")?))?.retain, "the retained message came with RETAIN 0");
        Ok(())
    }

    /// A message that is published with RETAIN 1 reaches an established subscription with RETAIN 0.
    #[test]
    #[purpose(covers = ["MQTT-3.3.1-9"], select = "retain")]
    fn flag_is_clear_when_live(lab: &Lab) -> Result {
        let topic = lab.retaining_topic("t");
        let mut subscriber = established(lab, &topic)?;
        lab.publish([Message::new(&topic, "live", 1).retained()])?;
        check!(!preamble(|| Ok(subscriber.receive("live")?))?.retain, "the live message came with RETAIN 1");
        Ok(())
    }

    /// An empty retained message is delivered to established subscriptions.
    #[test]
    #[purpose(covers = ["MQTT-3.3.1-10"], select = "retain")]
    fn empty_payload_is_delivered(lab: &Lab) -> Result {
        let topic = lab.retaining_topic("t");
        let mut subscriber = lab.subscriber("subscriber", &topic)?;
        lab.publish([Message::new(&topic, "", 1).retained()])?;
        gets(&mut subscriber, "").map(drop)
    }

    /// After an empty retained message, a new subscription gets no retained message.
    #[test]
    #[purpose(covers = ["MQTT-3.3.1-10"], select = "retain")]
    fn empty_payload_deletes(lab: &Lab) -> Result {
        let topic = topic_with_retained(lab)?;
        lab.publish([Message::new(&topic, "", 1).retained()])?;
        let is_retained = |message: &Message| message.retain || message.holds("old");
        never_gets(&mut lab.subscriber("subscriber", &topic)?, "a retained message after its deletion", is_retained)
    }

    /// An empty retained message is not itself kept.
    #[test]
    #[purpose(covers = ["MQTT-3.3.1-11"], select = "retain")]
    fn empty_payload_is_not_kept(lab: &Lab) -> Result {
        let topic = topic_with_retained(lab)?;
        let mut witness = lab.subscriber("witness", &topic)?;
        lab.publish([Message::new(&topic, "", 1).retained()])?;
        // A live delivery that is still under way must not be taken for a kept one.
        remaining(&mut witness)?;
        never_gets(&mut lab.subscriber("subscriber", &topic)?, "an empty message", |message| message.holds(""))
    }

    /// A message with RETAIN 0 is not kept.
    #[test]
    #[purpose(covers = ["MQTT-3.3.1-12"], select = "retain")]
    fn plain_message_is_not_kept(lab: &Lab) -> Result {
        let topic = lab.retaining_topic("t");
        let mut witness = lab.subscriber("witness", &topic)?;
        lab.publish([Message::new(&topic, "plain", 1)])?;
        preamble(|| Ok(witness.receive("plain")?))?;
        never_gets(&mut lab.subscriber("subscriber", &topic)?, "an earlier message", |message| message.holds("plain"))
    }

    /// A message with RETAIN 0 neither replaces nor removes the retained one.
    #[test]
    #[purpose(covers = ["MQTT-3.3.1-12"], select = "retain")]
    #[row(with_payload: "plain")]
    #[row(empty: "")]
    fn plain_message_leaves_it_alone(lab: &Lab, payload: &str) -> Result {
        let topic = topic_with_retained(lab)?;
        lab.publish([Message::new(&topic, payload, 1)])?;
        gets(&mut lab.subscriber("subscriber", &topic)?, "old").map(drop)
    }
}
