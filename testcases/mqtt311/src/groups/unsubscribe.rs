//! UNSUBSCRIBE and UNSUBACK.

use crate::tester::*;

/// After one UNSUBSCRIBE for all these topics, the client must get no message on any.
fn stops_delivery(lab: &Lab, leaves: &[&str]) -> Result {
    let topics: Vec<_> = leaves.iter().map(|leaf| lab.topic(leaf)).collect();
    let mut subscriber = lab.client("subscriber")?;
    preamble(|| {
        for topic in &topics {
            subscriber.subscribe(topic, 1)?;
            subscriber.publish(Message::new(topic, "before", 1))?;
            subscriber.receive_that("first message", |message| message.topic == topic.as_bytes())?;
        }
        Ok(subscriber.unsubscribe(&topics.iter().map(String::as_str).collect::<Vec<_>>())?)
    })?;
    lab.publish(topics.iter().map(|topic| Message::new(topic, "after", 1)))?;
    never_gets(&mut subscriber, "a message that was published after the UNSUBACK", |message| message.holds("after"))
}

#[group]
mod tests {
    use super::*;

    /// The server closes on an UNSUBSCRIBE whose flags are not 0010.
    #[test]
    #[purpose(covers = ["MQTT-3.10.1-1", "MQTT-2.2.2-2"])]
    fn flags_close(lab: &Lab) -> Result {
        closes_on_each_flag(lab, |client| Ok(Packet::unsubscribe(1, &[&client.topic])))
    }

    /// The server closes on an UNSUBSCRIBE without a Topic Filter.
    #[test]
    #[purpose(covers = ["MQTT-3.10.3-2", "MQTT-4.8.0-1"])]
    fn no_filter_closes(lab: &Lab) -> Result {
        closes_on(lab, |client| {
            Ok(Pair { good: Packet::unsubscribe(1, &[&client.topic]), bad: Packet::unsubscribe::<&str>(1, &[]) })
        })
    }

    /// An UNSUBSCRIBE gets an UNSUBACK with its Packet Identifier.
    #[test]
    #[purpose(covers = ["MQTT-3.10.4-4"])]
    fn unsuback_has_the_same_id(lab: &Lab) -> Result {
        let topic = lab.topic("t");
        let unsuback = lab.subscriber("client", &topic)?.ask(Packet::unsubscribe(0xe5f6, &[&topic]), Kind::Unsuback)?;
        check_eq!(unsuback.id(), Some(0xe5f6), "the UNSUBACK has another Packet Identifier");
        Ok(())
    }

    /// An UNSUBSCRIBE that deletes nothing gets an UNSUBACK too.
    #[test]
    #[purpose(covers = ["MQTT-3.10.4-5"])]
    fn unknown_filter_is_acknowledged(lab: &Lab) -> Result {
        Ok(lab.client("client")?.unsubscribe(&[&lab.topic("t")])?)
    }

    /// No message that is published after the UNSUBACK is delivered.
    #[test]
    #[purpose(covers = ["MQTT-3.10.4-2"])]
    fn delivery_stops(lab: &Lab) -> Result {
        stops_delivery(lab, &["t"])
    }

    /// One UNSUBSCRIBE deletes the subscription of each of its filters.
    #[test]
    #[purpose(covers = ["MQTT-3.10.4-6"])]
    fn each_filter_is_unsubscribed(lab: &Lab) -> Result {
        preamble(|| stops_delivery(lab, &["alone"]))?;
        stops_delivery(lab, &["a", "b"])
    }

    /// A wildcard in an UNSUBSCRIBE is compared as a character, and deletes no subscription that it would match.
    #[test]
    #[purpose(covers = ["MQTT-3.10.4-1"], select = "wildcards")]
    fn filter_is_compared_literally(lab: &Lab) -> Result {
        let topic = lab.topic("u/a");
        let mut subscriber = lab.subscriber("subscriber", &topic)?;
        preamble(|| Ok(subscriber.unsubscribe(&[&lab.topic("u/+")])?))?;
        lab.publish([Message::new(&topic, "after", 1)])?;
        gets(&mut subscriber, "after").map(drop)
    }
}
