//! PUBLISH: its flags and its Topic Name.

use crate::tester::*;

fn closes_on_message(lab: &Lab, qos: u8, spoil: impl Fn(Message) -> Message) -> Result {
    closes_on(lab, |client| {
        let message = Message::new(&client.topic, "text", qos);
        Ok(Pair { good: message.packet(), bad: spoil(message).packet() })
    })
}

/// Each of two names that are nearly the same must reach its own subscriber, unchanged, and not the other's.
fn are_distinct(lab: &Lab, leaves: [&str; 2]) -> Result {
    let topics = leaves.map(|leaf| lab.topic(leaf));
    let subscribers = [lab.subscriber("first", &topics[0])?, lab.subscriber("second", &topics[1])?];
    let payloads = ["for the first", "for the second"];
    lab.publish([0, 1].map(|n| Message::new(&topics[n], payloads[n], 1)))?;
    for (n, mut subscriber) in subscribers.into_iter().enumerate() {
        let own = gets(&mut subscriber, payloads[n])?;
        require_eq!(own.topic.escape_ascii().to_string(), topics[n].as_bytes().escape_ascii().to_string());
        never_gets(&mut subscriber, "the message of another topic", |message| message.holds(payloads[1 - n]))?;
    }
    Ok(())
}

#[group]
mod tests {
    use super::*;

    /// The server closes on a QoS 0 message with DUP 1.
    #[test]
    #[purpose(covers = ["MQTT-3.3.1-2", "MQTT-4.8.0-1"])]
    fn qos_0_with_dup_closes(lab: &Lab) -> Result {
        closes_on_message(lab, 0, |message| Message { dup: true, ..message })
    }

    /// The server closes on QoS 3.
    #[test]
    #[purpose(covers = ["MQTT-3.3.1-4"])]
    fn qos_3_closes(lab: &Lab) -> Result {
        closes_on_message(lab, 1, |message| Message { qos: 3, ..message })
    }

    /// The server closes on a wildcard in a Topic Name.
    #[test]
    #[purpose(covers = ["MQTT-3.3.2-2", "MQTT-4.8.0-1"])]
    #[row(plus: "+")]
    #[row(hash: "#")]
    fn wildcard_in_name_closes(lab: &Lab, wildcard: &str) -> Result {
        closes_on_message(lab, 1, |message| Message { topic: lab.topic(wildcard).into(), ..message })
    }

    /// The server closes on an empty Topic Name.
    #[test]
    #[purpose(covers = ["MQTT-4.7.3-1", "MQTT-4.8.0-1"])]
    fn empty_name_closes(lab: &Lab) -> Result {
        closes_on_message(lab, 1, |message| Message { topic: Vec::new(), ..message })
    }

    /// A message that came with DUP 1 is first sent on with DUP 0.
    #[test]
    #[purpose(covers = ["MQTT-3.3.1-3"], select = "qos1 && qos2")]
    #[row(qos1: 1)]
    #[row(qos2: 2)]
    fn dup_is_not_passed_on(lab: &Lab, qos: u8) -> Result {
        let topic = lab.topic("t");
        let mut subscriber = lab.subscriber_at(&lab.request(), &topic, qos)?;
        lab.publish([Message { dup: true, ..Message::new(&topic, "again", qos) }])?;
        let first = preamble(|| Ok(subscriber.receive("again")?))?;
        check!(!first.dup, "the first delivery has DUP 1");
        Ok(())
    }

    /// Topics that differ only in what some would normalize away are different topics.
    #[test]
    #[purpose(covers = ["MQTT-4.7.3-4"])]
    #[row(case: ["name", "NAME"])]
    #[row(final_slash: ["name", "name/"])]
    #[row(double_slash: ["a/b", "a//b"])]
    #[row(final_space: ["name", "name "])]
    #[row(composed_accent: ["caf\u{e9}", "cafe\u{301}"])]
    #[row(percent_escape: ["a b", "a%20b"])]
    fn names_are_not_normalized(lab: &Lab, leaves: [&str; 2]) -> Result {
        are_distinct(lab, leaves)
    }

    /// U+FEFF in a topic is a character like any other.
    #[test]
    #[purpose(covers = ["MQTT-1.5.3-3"])]
    fn byte_order_mark_is_kept(lab: &Lab) -> Result {
        are_distinct(lab, ["name", "\u{feff}name"])
    }
}
