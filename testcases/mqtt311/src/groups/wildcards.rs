//! Wildcards in Topic Filters.

use crate::tester::*;

/// A subscription to `filter` must get the messages of the `matching` topics, and none of the `others`.
fn matches_only(lab: &Lab, filter: &str, matching: &[&str], others: &[&str]) -> Result {
    let mut subscriber = lab.subscriber("subscriber", &lab.topic(filter))?;
    lab.publish(others.iter().chain(matching).map(|leaf| Message::new(lab.topic(leaf), leaf, 1)))?;
    matching.iter().try_for_each(|leaf| gets(&mut subscriber, leaf).map(drop))?;
    let is_other = |message: &Message| others.iter().any(|leaf| message.holds(leaf));
    never_gets(&mut subscriber, "a message that its filter does not match", is_other)
}

fn closes_on_filter(lab: &Lab, good: &str, bad: &str) -> Result {
    let request = |leaf| Packet::subscribe(1, &[(lab.topic(leaf), 0)]);
    closes_on(lab, |_| Ok(Pair { good: request(good), bad: request(bad) }))
}

fn is_on_dollar_topic(message: &Message) -> bool {
    message.topic.starts_with(b"$")
}

/// Tries to have a message flow on a topic that starts with `$`, and tells whether one did. A server may keep its
/// clients from such topics, even by closing, and need have none of its own.
fn dollar_message_flows(lab: &Lab) -> Result<bool> {
    let own = format!("${}", lab.topic("t"));
    for filter in [&own, "$SYS/#"] {
        let mut witness = lab.client("witness")?;
        witness.hears_all_topics = true;
        if witness.subscribe(filter, 0).is_err() {
            continue;
        }
        if filter == own && lab.client("publisher")?.publish(Message::new(&own, "dollar", 1)).is_err() {
            continue;
        }
        if witness.receive_that("message", is_on_dollar_topic).is_ok() {
            return Ok(true);
        }
    }
    Ok(false)
}

#[group]
mod tests {
    use super::*;

    /// A final # matches any number of levels, none included.
    #[test]
    #[purpose(covers = ["MQTT-4.7.1-2"], select = "wildcards")]
    #[row(children: &["w/a", "w/a/b/c"], &["x/a", "wx/a"])]
    #[row(parent: &["w"], &["wx"])]
    fn hash_matches(lab: &Lab, matching: &[&str], others: &[&str]) -> Result {
        matches_only(lab, "w/#", matching, others)
    }

    /// A + matches exactly one level, which may be empty.
    #[test]
    #[purpose(covers = ["MQTT-4.7.1-3"], select = "wildcards")]
    #[row(last_level: "w/+", &["w/a"], &["w", "w/a/b"])]
    #[row(inner_level: "w/+/z", &["w/a/z"], &["w/z", "w/a/b/z", "w/a/y"])]
    #[row(empty_level: "w/+/z", &["w//z"], &[])]
    fn plus_matches(lab: &Lab, filter: &str, matching: &[&str], others: &[&str]) -> Result {
        matches_only(lab, filter, matching, others)
    }

    /// The server closes on a # that is not a whole last level.
    #[test]
    #[purpose(covers = ["MQTT-4.7.1-2", "MQTT-4.8.0-1"], select = "wildcards")]
    #[row(not_last: "w/#/z")]
    #[row(inside_a_level: "w#")]
    fn misplaced_hash_closes(lab: &Lab, filter: &str) -> Result {
        closes_on_filter(lab, "w/#", filter)
    }

    /// The server closes on a + that is not a whole level.
    #[test]
    #[purpose(covers = ["MQTT-4.7.1-3", "MQTT-4.8.0-1"], select = "wildcards")]
    #[row(after_text: "w+")]
    #[row(before_text: "w/+z")]
    fn misplaced_plus_closes(lab: &Lab, filter: &str) -> Result {
        closes_on_filter(lab, "w/+", filter)
    }

    /// A filter that starts with a wildcard matches no topic that starts with $.
    #[test]
    #[purpose(covers = ["MQTT-4.7.2-1"], select = "wildcards")]
    #[row(hash: "#")]
    #[row(plus: "+/#")]
    fn dollar_topics_are_not_matched(lab: &Lab, filter: &str) -> Result {
        let mut subscriber = lab.client("subscriber")?;
        subscriber.hears_all_topics = true;
        // QoS 0, so that this client never holds up the other tests' messages, which it gets too.
        preamble(|| Ok(subscriber.subscribe(filter, 0)?))?;
        if !dollar_message_flows(lab)? {
            skip!("the server showed no message on a topic that starts with $, so there is nothing to keep apart");
        }
        let plain = format!("plain {}", lab.token);
        lab.publish([Message::new(lab.topic("t"), &plain, 1)])?;
        preamble(|| Ok(subscriber.receive(&plain)?))?;
        never_gets(&mut subscriber, "a message on a topic that starts with $", is_on_dollar_topic)
    }

    /// A message that matches two subscriptions of one client comes at the higher QoS. More copies may come.
    #[test]
    #[purpose(covers = ["MQTT-3.3.5-1"], select = "wildcards && qos2")]
    #[row(higher_first: [("w/#", 2), ("w/+", 1)])]
    #[row(higher_last: [("w/#", 1), ("w/+", 2)])]
    fn overlap_gets_the_highest_qos(lab: &Lab, requests: [(&str, u8); 2]) -> Result {
        let mut subscriber = lab.client("subscriber")?;
        preamble(|| {
            Ok(requests.iter().try_for_each(|(leaf, qos)| subscriber.subscribe_at(&lab.topic(leaf), *qos))?)
        })?;
        lab.publish([Message::new(lab.topic("w/a"), "both", 2)])?;
        if preamble(|| Ok(subscriber.receive("both")?))?.qos != 2 {
            gets_that(&mut subscriber, "copy at QoS 2", |copy| copy.holds("both") && copy.qos == 2)?;
        }
        Ok(())
    }

    /// A server without wildcards rejects a filter that holds one, by the failure code or by closing.
    #[test]
    #[purpose(covers = ["MQTT-3.8.3-2"], select = "!wildcards")]
    #[row(hash: "w/#")]
    #[row(plus: "w/+")]
    fn unsupported_wildcard_is_rejected(lab: &Lab, filter: &str) -> Result {
        beside(lab.subscriber("control", &lab.topic("w/a"))?, || {
            let mut client = lab.client("client")?;
            client.send(Packet::subscribe(1, &[(lab.topic(filter), 0)]));
            match client.hear(reply_time(), |packet| packet.kind == Kind::Suback) {
                Heard::Packet(suback) => check_eq!(suback.codes(), [REFUSED], "the server did not reject the filter"),
                Heard::Close => {}
                Heard::Nothing => Err("the server neither answered the SUBSCRIBE nor closed")?,
            }
            Ok(())
        })
    }
}
