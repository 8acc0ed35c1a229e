//! CONNECT: its place, its flags and its Client Identifier.

use crate::forms::PASSWORD;
use crate::tester::*;

/// A fault in the Connect Flags.
#[derive(Clone, Copy)]
enum Fault {
    Flags(u8),
    WillQos3,
    PasswordAlone,
}

impl Fault {
    /// The nearest correct CONNECT, and the faulty one.
    fn requests(self, lab: &Lab) -> (Connect, Packet) {
        let with_will = |qos| Connect { will: Some(Message::new(lab.topic("will"), "gone", qos)), ..lab.request() };
        let (good, bad) = match self {
            Self::Flags(extra_flags) => (lab.request(), Connect { extra_flags, ..lab.request() }),
            Self::WillQos3 => (with_will(2), with_will(3)),
            Self::PasswordAlone => {
                let password = Some(PASSWORD.get()).filter(|given| !given.is_empty()).or(Some("alone".into()));
                (lab.request(), Connect { user_name: None, password, ..lab.request() })
            }
        };
        (good, bad.packet())
    }

    fn closes(self, lab: &Lab) -> Result {
        let (good, bad) = self.requests(lab);
        closes_at_start(lab, &good, bad)
    }
}

fn without_id(lab: &Lab) -> Connect {
    Connect { client_id: Vec::new(), ..lab.request() }
}

#[group]
mod tests {
    use super::*;

    /// The server closes if the first packet is no CONNECT.
    #[test]
    #[purpose(covers = ["MQTT-3.1.0-1", "MQTT-4.8.0-1"])]
    #[row(pingreq: |_| Packet::empty(Kind::Pingreq))]
    #[row(publish: |topic| Message::new(topic, "early", 0).packet())]
    #[row(subscribe: |topic| Packet::subscribe(1, &[(topic, 0)]))]
    fn other_packet_first_closes(lab: &Lab, packet: fn(&str) -> Packet) -> Result {
        closes_at_start(lab, &lab.request(), packet(&lab.topic("t")))
    }

    /// The server closes on a second CONNECT.
    #[test]
    #[purpose(covers = ["MQTT-3.1.0-2"])]
    #[row(same_id: true)]
    #[row(other_id: false)]
    fn second_connect_closes(lab: &Lab, same_id: bool) -> Result {
        beside(lab.client("control")?, || {
            let first = lab.request();
            let mut offender = lab.connect("offender", &first)?;
            preamble(|| Ok(offender.ping()?))?;
            offender.send(if same_id { first } else { lab.request() }.packet());
            Ok(offender.expect_close()?)
        })
    }

    /// The server closes if the reserved Connect Flag is set.
    #[test]
    #[purpose(covers = ["MQTT-3.1.2-3"])]
    fn reserved_flag_closes(lab: &Lab) -> Result {
        Fault::Flags(flag::RESERVED).closes(lab)
    }

    /// The server closes on a Will QoS without the Will Flag.
    #[test]
    #[purpose(covers = ["MQTT-3.1.2-13", "MQTT-3.1.4-1"])]
    #[row(qos1: flag::WILL_QOS_1)]
    #[row(qos2: flag::WILL_QOS_2)]
    fn will_qos_without_will_closes(lab: &Lab, flags: u8) -> Result {
        Fault::Flags(flags).closes(lab)
    }

    /// The server closes on Will QoS 3.
    #[test]
    #[purpose(covers = ["MQTT-3.1.2-14", "MQTT-3.1.4-1"], select = "will")]
    fn will_qos_3_closes(lab: &Lab) -> Result {
        Fault::WillQos3.closes(lab)
    }

    /// The server closes on Will Retain without the Will Flag.
    #[test]
    #[purpose(covers = ["MQTT-3.1.2-15", "MQTT-3.1.4-1"])]
    fn will_retain_without_will_closes(lab: &Lab) -> Result {
        Fault::Flags(flag::WILL_RETAIN).closes(lab)
    }

    /// The server closes on a Password without a User Name.
    #[test]
    #[purpose(covers = ["MQTT-3.1.2-22", "MQTT-3.1.4-1"])]
    fn password_without_user_closes(lab: &Lab) -> Result {
        Fault::PasswordAlone.closes(lab)
    }

    /// A malformed CONNECT gets no CONNACK, not even one that refuses.
    #[test]
    #[purpose(covers = ["MQTT-3.1.4-1"])]
    #[row(reserved_flag: Fault::Flags(flag::RESERVED))]
    #[row(will_qos_without_will: Fault::Flags(flag::WILL_QOS_1))]
    #[row(will_qos_3: Fault::WillQos3)]
    #[row(will_retain_without_will: Fault::Flags(flag::WILL_RETAIN))]
    #[row(password_without_user: Fault::PasswordAlone)]
    fn malformed_gets_no_connack(lab: &Lab, fault: Fault) -> Result {
        let (good, bad) = fault.requests(lab);
        beside(lab.connect("control", &good)?, || {
            let mut offender = lab.open("offender")?;
            offender.send(bad);
            match offender.hear(reply_time(), |packet| packet.kind == Kind::Connack) {
                Heard::Close => Ok(()),
                Heard::Packet(connack) => Err(format!("the server sent a CONNACK: {:02x?}", connack.bytes()).into()),
                Heard::Nothing => Err(format!("the connection is still open after {:?}", reply_time()).into()),
            }
        })
    }

    /// An unknown Protocol Level gets return code 1, and the server closes.
    #[test]
    #[purpose(covers = ["MQTT-3.1.2-2"])]
    fn unknown_level_gets_code_1(lab: &Lab) -> Result {
        refuses(lab, &Connect { level: UNKNOWN_LEVEL, ..lab.request() }, 1)
    }

    /// A PUBLISH that follows a CONNECT with an unknown Protocol Level is not passed on.
    #[test]
    #[purpose(covers = ["MQTT-3.1.4-5"])]
    fn nothing_follows_a_refusal(lab: &Lab) -> Result {
        ignores_what_follows(lab, &Connect { level: UNKNOWN_LEVEL, ..lab.request() })
    }

    /// Client Identifiers of 1 to 23 letters and digits are accepted.
    #[test]
    #[purpose(covers = ["MQTT-3.1.3-5"])]
    #[row(one_byte: |token| vec![token[..1].into()])]
    #[row(every_character_in_23_bytes: |token| {
        let all: Vec<char> = ('0'..='9').chain('a'..='z').chain('A'..='Z').chain('0'..='3').collect();
        all.chunks(11).map(|some| String::from_iter(some) + token).collect()
    })]
    fn legal_id_is_accepted(lab: &Lab, ids: fn(&str) -> Vec<String>) -> Result {
        let _control = lab.client("control")?;
        for id in ids(&lab.token) {
            lab.open("client")?.connect(&Connect { client_id: id.into(), ..lab.request() })?;
        }
        Ok(())
    }

    /// An empty Client Identifier with CleanSession 0 gets return code 2, and the server closes.
    #[test]
    #[purpose(covers = ["MQTT-3.1.3-8"])]
    fn empty_id_with_session_gets_code_2(lab: &Lab) -> Result {
        refuses(lab, &Connect { clean_session: false, ..without_id(lab) }, 2)
    }

    /// Two clients with empty Client Identifiers stay connected, and get only their own messages.
    #[test]
    #[purpose(covers = ["MQTT-3.1.3-6"], select = "empty_client_id")]
    fn empty_ids_are_made_unique(lab: &Lab) -> Result {
        let topic = lab.topic("t");
        let mut first = lab.connect("first", &without_id(lab))?;
        preamble(|| {
            first.subscribe(&topic, 1)?;
            Ok(first.fence()?)
        })?;
        let mut second = lab.connect("second", &without_id(lab))?;
        lab.publish([Message::new(&topic, "for the first", 1)])?;
        first.receive("for the first")?;
        never_gets(&mut second, "another client's message", |message| message.holds("for the first"))?;
        Ok(first.fence()?)
    }

    /// A server that takes no empty Client Identifier answers one with return code 2, and closes.
    #[test]
    #[purpose(covers = ["MQTT-3.1.3-9"], select = "!empty_client_id")]
    fn rejected_empty_id_gets_code_2(lab: &Lab) -> Result {
        if lab.open("probe")?.connect(&without_id(lab)).is_ok() {
            inconclusive!("the server accepts an empty Client Identifier, though the PICS says that it does not");
        }
        refuses(lab, &without_id(lab), 2)
    }

    /// The server closes a client's connection when another one comes with the same Client Identifier.
    #[test]
    #[purpose(covers = ["MQTT-3.1.4-2"])]
    #[row(clean: Lab::request)]
    #[row(persistent: Lab::persistent_request)]
    fn same_id_takes_over(lab: &Lab, request: fn(&Lab) -> Connect) -> Result {
        let request = request(lab);
        beside(lab.client("control")?, || {
            let mut old = lab.connect("old", &request)?;
            preamble(|| Ok(old.ping()?))?;
            let _new = lab.connect("new", &request)?;
            Ok(old.expect_close()?)
        })
    }
}
