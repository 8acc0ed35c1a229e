//! Malformed packets, on which the server must close.

use crate::tester::*;

/// Where a string stands.
#[derive(Clone, Copy)]
enum Place {
    TopicName,
    Subscribe,
    Unsubscribe,
    ClientId,
    WillTopic,
}

/// The string is correct with a letter in the place of `fault`.
fn closes_on_string(lab: &Lab, place: Place, fault: &[u8]) -> Result {
    let string = |start: &[u8], middle: &[u8]| [start, middle, b"z"].concat();
    let topic = |middle| string(lab.topic("a").as_bytes(), middle);
    let later = |packet: fn(Vec<u8>) -> Packet| {
        closes_on(lab, |_| Ok(Pair { good: packet(topic(b"m")), bad: packet(topic(fault)) }))
    };
    let at_start = |request: &dyn Fn(&[u8]) -> Connect| closes_at_start(lab, &request(b"m"), request(fault).packet());
    match place {
        Place::TopicName => later(|topic| Message::new(topic, "text", 1).packet()),
        Place::Subscribe => later(|filter| Packet::subscribe(1, &[(filter, 0)])),
        Place::Unsubscribe => later(|filter| Packet::unsubscribe(1, &[filter])),
        Place::ClientId => at_start(&|middle| {
            let request = lab.request();
            Connect { client_id: string(&request.client_id, middle), ..request }
        }),
        Place::WillTopic => at_start(&|middle| {
            let will = Message::new(string(lab.topic("a").as_bytes(), middle), "gone", 0);
            Connect { will: Some(will), ..lab.request() }
        }),
    }
}

/// Has the server deliver a message, and gives the acknowledgement of this kind once it is due.
fn due_acknowledgement(client: &mut Client, kind: Kind) -> Result<Packet> {
    let (topic, qos) = (client.topic.clone(), if kind == Kind::Puback { 1 } else { 2 });
    client.acknowledges = false;
    client.subscribe_at(&topic, qos)?;
    client.publish(Message::new(&topic, "to acknowledge", qos))?;
    let id = client.receive("to acknowledge")?.id;
    if kind == Kind::Pubcomp {
        client.ask(Packet::ack(Kind::Pubrec, id), Kind::Pubrel)?;
    }
    Ok(Packet::ack(kind, id))
}

fn instead_of_ping(lab: &Lab, bad: Packet) -> Result {
    closes_on(lab, |_| Ok(Pair { good: Packet::empty(Kind::Pingreq), bad: bad.clone() }))
}

#[group]
mod tests {
    use super::*;

    /// The server closes on a string that is not well-formed UTF-8.
    #[test]
    #[purpose(covers = ["MQTT-1.5.3-1"])]
    #[row(topic_name: Place::TopicName, b"\xff")]
    #[row(topic_name_overlong: Place::TopicName, b"\xc1\xa1")]
    #[row(topic_name_surrogate: Place::TopicName, b"\xed\xa0\x80")]
    #[row(subscribe: Place::Subscribe, b"\xff")]
    #[row(unsubscribe: Place::Unsubscribe, b"\xff")]
    #[row(client_id: Place::ClientId, b"\xff")]
    #[row(will_topic: Place::WillTopic, b"\xff")]
    fn bad_utf8_closes(lab: &Lab, place: Place, fault: &[u8]) -> Result {
        closes_on_string(lab, place, fault)
    }

    /// The server closes on a string that holds U+0000.
    #[test]
    #[purpose(covers = ["MQTT-1.5.3-2"])]
    #[row(topic_name: Place::TopicName)]
    #[row(subscribe: Place::Subscribe)]
    #[row(unsubscribe: Place::Unsubscribe)]
    #[row(client_id: Place::ClientId)]
    #[row(will_topic: Place::WillTopic)]
    fn null_character_closes(lab: &Lab, place: Place) -> Result {
        closes_on_string(lab, place, b"\0")
    }

    /// The server closes on a CONNECT with any flag in its fixed header.
    #[test]
    #[purpose(covers = ["MQTT-2.2.2-2"])]
    fn connect_flags_close(lab: &Lab) -> Result {
        let closes = |bit| closes_at_start(lab, &lab.request(), lab.request().packet().with_flipped(bit));
        [1, 2, 4, 8].into_iter().try_for_each(closes)
    }

    /// The server closes on an acknowledgement that is due but has any flag in its fixed header.
    #[test]
    #[purpose(covers = ["MQTT-2.2.2-2"], select = "qos1 && qos2")]
    #[row(puback: Kind::Puback)]
    #[row(pubrec: Kind::Pubrec)]
    #[row(pubcomp: Kind::Pubcomp)]
    fn acknowledgement_flags_close(lab: &Lab, kind: Kind) -> Result {
        closes_on_each_flag(lab, |client| due_acknowledgement(client, kind))
    }

    /// The server closes on a PINGREQ with any flag in its fixed header.
    #[test]
    #[purpose(covers = ["MQTT-2.2.2-2"])]
    fn pingreq_flags_close(lab: &Lab) -> Result {
        closes_on_each_flag(lab, |_| Ok(Packet::empty(Kind::Pingreq)))
    }

    /// The server closes on a DISCONNECT with any flag in its fixed header. It may close on a correct one too.
    #[test]
    #[purpose(covers = ["MQTT-3.14.1-1", "MQTT-2.2.2-2"])]
    fn disconnect_flags_close(lab: &Lab) -> Result {
        let closes = |bit| instead_of_ping(lab, Packet::empty(Kind::Disconnect).with_flipped(bit));
        [1, 2, 4, 8].into_iter().try_for_each(closes)
    }

    /// The server closes on Packet Identifier 0.
    #[test]
    #[purpose(covers = ["MQTT-2.3.1-1", "MQTT-4.8.0-1"])]
    #[row(publish_qos1: |topic, id| Message { id, ..Message::new(topic, "text", 1) }.packet())]
    #[row(publish_qos2: |topic, id| Message { id, ..Message::new(topic, "text", 2) }.packet())]
    #[row(subscribe: |topic, id| Packet::subscribe(id, &[(topic, 0)]))]
    #[row(unsubscribe: |topic, id| Packet::unsubscribe(id, &[topic]))]
    fn packet_id_0_closes(lab: &Lab, packet: fn(&str, u16) -> Packet) -> Result {
        closes_on(lab, |client| Ok(Pair { good: packet(&client.topic, 1), bad: packet(&client.topic, 0) }))
    }

    /// The server closes on a packet of a type that no client may send.
    #[test]
    #[purpose(covers = ["MQTT-4.8.0-1"])]
    #[row(type_0: Packet::empty(Kind::Reserved0))]
    #[row(type_15: Packet::empty(Kind::Reserved15))]
    #[row(connack: Packet::new(Kind::Connack, vec![0, 0]))]
    fn forbidden_type_closes(lab: &Lab, packet: Packet) -> Result {
        instead_of_ping(lab, packet)
    }

    /// The server closes on a Remaining Length of five bytes.
    #[test]
    #[purpose(covers = ["MQTT-4.8.0-1"])]
    fn five_length_bytes_close(lab: &Lab) -> Result {
        instead_of_ping(lab, Packet { length: vec![0x80, 0x80, 0x80, 0x80, 0], ..Packet::empty(Kind::Pingreq) })
    }

    /// The server closes on a Topic Name that is said to be longer than its packet.
    #[test]
    #[purpose(covers = ["MQTT-4.8.0-1"])]
    fn string_past_the_end_closes(lab: &Lab) -> Result {
        closes_on(lab, |client| {
            let good = Message::new(&client.topic, "", 0).packet();
            let bad = Packet::new(Kind::Publish, good.body[..good.body.len() - 1].into());
            Ok(Pair { good, bad })
        })
    }
}
