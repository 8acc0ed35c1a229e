//! The exchanges of QoS 1 and 2, and the order of messages.

use crate::tester::*;

const ID: u16 = 0xc3d4;

fn numbered(topic: &str, payload: &str, qos: u8) -> Message {
    Message { id: ID, ..Message::new(topic, payload, qos) }
}

/// After a finished exchange, a PUBLISH with the same Packet Identifier must count as new.
fn reused_id_is_new(lab: &Lab, qos: u8, dup: bool) -> Result {
    let topic = lab.topic("t");
    let mut subscriber = lab.subscriber("subscriber", &topic)?;
    let mut publisher = lab.client("publisher")?;
    preamble(|| {
        publisher.publish_as_is(&numbered(&topic, "first", qos))?;
        Ok(subscriber.receive("first")?)
    })?;
    publisher.publish_as_is(&Message { dup, ..numbered(&topic, "second", qos) })?;
    gets(&mut subscriber, "second").map(drop)
}

#[group]
mod tests {
    use super::*;

    /// A QoS 1 message gets a PUBACK with its Packet Identifier.
    #[test]
    #[purpose(covers = ["MQTT-4.3.2-2"], select = "qos1")]
    fn puback_has_the_same_id(lab: &Lab) -> Result {
        let puback = lab.client("publisher")?.ask(numbered(&lab.topic("t"), "text", 1).packet(), Kind::Puback)?;
        check_eq!(puback.id(), Some(ID), "the PUBACK has another Packet Identifier");
        Ok(())
    }

    /// After the PUBACK, the same Packet Identifier starts a new message, whatever its DUP.
    #[test]
    #[purpose(covers = ["MQTT-4.3.2-2"], select = "qos1")]
    #[row(dup0: false)]
    #[row(dup1: true)]
    fn id_is_free_after_puback(lab: &Lab, dup: bool) -> Result {
        reused_id_is_new(lab, 1, dup)
    }

    /// A QoS 2 message gets a PUBREC, and its PUBREL a PUBCOMP, both with its Packet Identifier.
    #[test]
    #[purpose(covers = ["MQTT-4.3.3-2"], select = "qos2")]
    fn pubrec_and_pubcomp_have_the_same_id(lab: &Lab) -> Result {
        let mut publisher = lab.client("publisher")?;
        let pubrec = publisher.ask(numbered(&lab.topic("t"), "text", 2).packet(), Kind::Pubrec)?;
        require_eq!(pubrec.id(), Some(ID), "the PUBREC has another Packet Identifier");
        check_eq!(publisher.release(ID)?.id(), Some(ID), "the PUBCOMP has another Packet Identifier");
        Ok(())
    }

    /// A QoS 2 message that is repeated before its PUBREL gets a second PUBREC, and is delivered once.
    #[test]
    #[purpose(covers = ["MQTT-4.3.3-2"], select = "qos2")]
    fn repeated_qos_2_is_delivered_once(lab: &Lab) -> Result {
        let topic = lab.topic("t");
        let mut subscriber = lab.subscriber_at(&lab.request(), &topic, 2)?;
        let mut publisher = lab.client("publisher")?;
        let message = numbered(&topic, "once", 2);
        preamble(|| Ok(publisher.ask(message.packet(), Kind::Pubrec)?))?;
        let again = publisher.ask(Message { dup: true, ..message }.packet(), Kind::Pubrec)?;
        require_eq!(again.id(), Some(ID), "the second PUBREC has another Packet Identifier");
        publisher.release(ID)?;
        let first = gets(&mut subscriber, "once")?;
        gets_no_copy(&mut subscriber, &first)
    }

    /// After the PUBCOMP, the same Packet Identifier starts a new message.
    #[test]
    #[purpose(covers = ["MQTT-4.3.3-2"], select = "qos2")]
    fn id_is_free_after_pubcomp(lab: &Lab) -> Result {
        reused_id_is_new(lab, 2, false)
    }

    /// The server answers the PUBREC for its QoS 2 message with a PUBREL of the same Packet Identifier.
    #[test]
    #[purpose(covers = ["MQTT-4.3.3-1"], select = "qos2")]
    fn server_releases_its_message(lab: &Lab) -> Result {
        let (mut subscriber, message) = unacknowledged(lab, &lab.request(), 2)?;
        let pubrel = subscriber.ask(Packet::ack(Kind::Pubrec, message.id), Kind::Pubrel)?;
        check_eq!(pubrel.id(), Some(message.id), "the PUBREL has another Packet Identifier");
        subscriber.send(Packet::ack(Kind::Pubcomp, message.id));
        Ok(())
    }

    /// The server's own PUBREL has the flags 0010.
    #[test]
    #[purpose(covers = ["MQTT-3.6.1-1"], select = "qos2")]
    fn server_sets_pubrel_flags(lab: &Lab) -> Result {
        let (mut subscriber, message) = unacknowledged(lab, &lab.request(), 2)?;
        let pubrel = preamble(|| Ok(subscriber.ask(Packet::ack(Kind::Pubrec, message.id), Kind::Pubrel)?))?;
        check_eq!(pubrel.flags, 0b0010, "the PUBREL has the wrong flags");
        Ok(())
    }

    /// The server closes on a PUBREL that is due but whose flags are not 0010.
    #[test]
    #[purpose(covers = ["MQTT-3.6.1-1", "MQTT-2.2.2-2"], select = "qos2")]
    fn pubrel_flags_close(lab: &Lab) -> Result {
        closes_on_each_flag(lab, |client| {
            client.ask(numbered(&client.topic, "text", 2).packet(), Kind::Pubrec)?;
            Ok(Packet::ack(Kind::Pubrel, ID))
        })
    }

    /// One client's messages of one topic and QoS are delivered in the order in which they were sent.
    #[test]
    #[purpose(covers = ["MQTT-4.6.0-6"], select = "qos1 && qos2")]
    #[row(qos0: 0)]
    #[row(qos1: 1)]
    #[row(qos2: 2)]
    fn order_is_kept(lab: &Lab, qos: u8) -> Result {
        let topic = lab.topic("t");
        let mut subscriber = lab.subscriber_at(&lab.request(), &topic, qos)?;
        let mut publisher = lab.client("publisher")?;
        let sent: Vec<_> = (1..=8).map(|id| Message { id, ..Message::new(&topic, &id.to_string(), qos) }).collect();
        publisher.send_together(&sent.iter().map(Message::packet).collect::<Vec<_>>());
        let mut order = Vec::new();
        preamble(|| {
            for message in sent.iter().filter(|_| qos == 2) {
                publisher.expect(Kind::Pubrec)?;
                publisher.release(message.id)?;
            }
            // Only first copies count: QoS 1 allows more.
            while order.len() < sent.len() {
                let payload = subscriber.receive_that("further message", |_| true)?.payload;
                let id = sent.iter().find(|message| message.payload == payload).map(|message| message.id);
                order.extend(id.filter(|id| !order.contains(id)));
            }
            Ok(())
        })?;
        check!(order.is_sorted(), "the messages came in the order {order:?}");
        Ok(())
    }
}
