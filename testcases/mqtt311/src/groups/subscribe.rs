//! SUBSCRIBE and SUBACK.

use crate::tester::*;

fn closes_on_requests(lab: &Lab, bad: &[(&str, u8)]) -> Result {
    let good = Packet::subscribe(1, &[(lab.topic("t"), 1)]);
    closes_on(lab, |_| Ok(Pair { good: good.clone(), bad: Packet::subscribe(1, bad) }))
}

/// The return codes for these requests in one SUBSCRIBE, and what the server grants when they come one by one.
fn together_and_alone(lab: &Lab, requests: &[(&str, u8)]) -> Result<(Vec<u8>, Vec<u8>)> {
    let topics: Vec<_> = requests.iter().map(|(leaf, _)| lab.topic(leaf)).collect();
    let requests: Vec<_> = topics.iter().zip(requests).map(|(topic, (_, qos))| (topic.as_str(), *qos)).collect();
    let (mut control, mut client) = (lab.client("control")?, lab.client("client")?);
    preamble(|| {
        let alone = requests.iter().map(|(filter, qos)| control.subscribe(filter, *qos)).collect::<Result<_, _>>()?;
        Ok((client.request(&requests)?, alone))
    })
}

/// A server may grant less than is asked for, so only the same codes in another order show a fault.
fn are_in_order(together: &[u8], alone: &[u8]) -> Result {
    let sorted = |codes: &[u8]| {
        let mut codes = codes.to_vec();
        codes.sort_unstable();
        codes
    };
    if sorted(together) != sorted(alone) || alone.iter().all(|code| *code == alone[0]) {
        inconclusive!("the return codes {together:?} show no order: one by one, the server grants {alone:?}");
    }
    require_eq!(together, alone, "the return codes are not in the order of the filters");
    Ok(())
}

#[group]
mod tests {
    use super::*;

    /// The server closes on a SUBSCRIBE whose flags are not 0010.
    #[test]
    #[purpose(covers = ["MQTT-3.8.1-1", "MQTT-2.2.2-2"])]
    fn flags_close(lab: &Lab) -> Result {
        closes_on_each_flag(lab, |client| Ok(Packet::subscribe(1, &[(&client.topic, 0)])))
    }

    /// The server closes on a SUBSCRIBE without a Topic Filter.
    #[test]
    #[purpose(covers = ["MQTT-3.8.3-3", "MQTT-4.8.0-1"])]
    fn no_filter_closes(lab: &Lab) -> Result {
        closes_on_requests(lab, &[])
    }

    /// The server closes on an empty Topic Filter.
    #[test]
    #[purpose(covers = ["MQTT-4.7.3-1", "MQTT-4.8.0-1"])]
    fn empty_filter_closes(lab: &Lab) -> Result {
        closes_on_requests(lab, &[("", 1)])
    }

    /// The server closes on a Requested QoS of 3, or with a reserved bit set.
    #[test]
    #[purpose(covers = ["MQTT-3.8.3-4"])]
    #[row(qos3: 3)]
    #[row(lowest_reserved_bit: 0x05)]
    #[row(highest_reserved_bit: 0x81)]
    fn bad_qos_closes(lab: &Lab, requested: u8) -> Result {
        closes_on_requests(lab, &[(&lab.topic("t"), requested)])
    }

    /// The SUBACK has one return code for each filter, and each is a QoS or the failure code.
    #[test]
    #[purpose(covers = ["MQTT-3.8.4-5"])]
    fn each_filter_gets_a_code(lab: &Lab) -> Result {
        let mut client = lab.client("client")?;
        let [a, b, c] = ["a", "b", "c"].map(|leaf| lab.topic(leaf));
        let codes = preamble(|| Ok(client.request(&[(&a, 0), (&b, 1), (&c, 2)])?))?;
        check!(codes.len() == 3, "3 filters got the return codes {codes:?}");
        check!(codes.iter().all(|code| matches!(*code, 0..=2 | REFUSED)), "one of {codes:?} is no return code");
        Ok(())
    }

    /// The return codes are in the order of the filters.
    #[test]
    #[purpose(covers = ["MQTT-3.9.3-1"])]
    fn codes_are_in_order(lab: &Lab) -> Result {
        let (together, alone) = together_and_alone(lab, &[("d", 1), ("a", 2), ("c", 0), ("e", 1), ("b", 0)])?;
        are_in_order(&together, &alone)
    }

    /// A filter that stands twice in a SUBSCRIBE gets a return code in both its places.
    #[test]
    #[purpose(covers = ["MQTT-3.8.4-5", "MQTT-3.9.3-1"])]
    fn repeated_filter_gets_two_codes(lab: &Lab) -> Result {
        let (together, alone) = together_and_alone(lab, &[("a", 1), ("b", 0), ("a", 1)])?;
        require!(together.len() == 3, "3 filters got the return codes {together:?}");
        are_in_order(&together, &alone)
    }

    /// Each filter of one SUBSCRIBE becomes a subscription.
    #[test]
    #[purpose(covers = ["MQTT-3.8.4-4"])]
    fn each_filter_is_subscribed(lab: &Lab) -> Result {
        let [a, b] = ["a", "b"].map(|leaf| lab.topic(leaf));
        let mut subscriber = lab.client("subscriber")?;
        if preamble(|| Ok(subscriber.request(&[(&a, 1), (&b, 1)])?))?.contains(&REFUSED) {
            inconclusive!("the server refused a subscription");
        }
        lab.publish([Message::new(&a, "a", 1), Message::new(&b, "b", 1)])?;
        ["a", "b"].into_iter().try_for_each(|payload| gets(&mut subscriber, payload).map(drop))
    }

    /// A second subscription to the same filter brings its own QoS.
    #[test]
    #[purpose(covers = ["MQTT-3.8.4-3"], select = "qos2")]
    #[row(lowered: 2, 1)]
    #[row(raised: 1, 2)]
    fn same_filter_replaces_the_qos(lab: &Lab, old: u8, new: u8) -> Result {
        let topic = lab.topic("t");
        let mut control = lab.client("control")?;
        let mut subscriber = lab.subscriber_at(&lab.request(), &topic, old)?;
        preamble(|| Ok(control.subscribe_at(&topic, new).and(subscriber.subscribe_at(&topic, new))?))?;
        lab.publish([Message::new(&topic, "text", 2)])?;
        // The control shows what the new subscription gets alone, whether or not the server works out the QoS rightly.
        let due = preamble(|| Ok(control.receive("text")?))?.qos;
        require_eq!(gets(&mut subscriber, "text")?.qos, due, "the delivery has the QoS of the old subscription");
        never_gets(&mut subscriber, "a copy for the old subscription", |copy| copy.qos != due)
    }

    /// Two subscriptions to the same filter are one: a message comes once.
    #[test]
    #[purpose(covers = ["MQTT-3.8.4-3"], select = "qos2")]
    fn same_filter_delivers_once(lab: &Lab) -> Result {
        let topic = lab.topic("t");
        let mut subscriber = lab.subscriber_at(&lab.request(), &topic, 2)?;
        preamble(|| Ok(subscriber.subscribe_at(&topic, 2)?))?;
        lab.publish([Message::new(&topic, "text", 2)])?;
        let first = gets(&mut subscriber, "text")?;
        gets_no_copy(&mut subscriber, &first)
    }

    /// A second subscription to the same filter gets the retained message again.
    #[test]
    #[purpose(covers = ["MQTT-3.8.4-3"], select = "retain")]
    fn same_filter_gets_retained_again(lab: &Lab) -> Result {
        let topic = lab.retaining_topic("t");
        lab.publish([Message::new(&topic, "kept", 1).retained()])?;
        let mut subscriber = lab.subscriber("subscriber", &topic)?;
        preamble(|| {
            subscriber.receive("kept")?;
            Ok(subscriber.subscribe(&topic, 1)?)
        })?;
        gets(&mut subscriber, "kept").map(drop)
    }

    /// A message is delivered at the lower of its own QoS and the granted one.
    #[test]
    #[purpose(covers = ["MQTT-3.8.4-6"], select = "qos1 && qos2")]
    #[rows(9, name = |n| format!("published{}_requested{}", n / 3, n % 3))]
    fn lower_qos_is_used(lab: &Lab, n: usize) -> Result {
        let (topic, published, requested) = (lab.topic("t"), n as u8 / 3, n as u8 % 3);
        let mut subscriber = lab.client("subscriber")?;
        let granted = preamble(|| Ok(subscriber.subscribe(&topic, requested)?))?;
        lab.publish([Message::new(&topic, "text", published)])?;
        let delivered = preamble(|| Ok(subscriber.receive("text")?))?.qos;
        check_eq!(delivered, published.min(granted), "published at QoS {published}, granted QoS {granted}");
        Ok(())
    }

    /// A retained message too is delivered at the lower of its own QoS and the granted one.
    #[test]
    #[purpose(covers = ["MQTT-3.8.4-6"], select = "retain && qos2")]
    #[row(published2_requested1: 2, 1)]
    #[row(published1_requested2: 1, 2)]
    fn lower_qos_is_used_for_retained(lab: &Lab, published: u8, requested: u8) -> Result {
        let topic = lab.retaining_topic("t");
        lab.publish([Message::new(&topic, "kept", published).retained()])?;
        let mut subscriber = lab.client("subscriber")?;
        let granted = preamble(|| Ok(subscriber.subscribe(&topic, requested)?))?;
        let delivered = preamble(|| Ok(subscriber.receive("kept")?))?.qos;
        check_eq!(delivered, published.min(granted), "published at QoS {published}, granted QoS {granted}");
        Ok(())
    }
}
