//! Basic interconnection: whether further testing makes sense.

use crate::tester::*;

#[group]
mod tests {
    use super::*;

    /// A correct CONNECT gets a CONNACK with return code 0.
    #[test]
    #[purpose(covers = ["MQTT-3.1.4-4"], bit)]
    fn connect_is_accepted(lab: &Lab) -> Result {
        let code = lab.open("client")?.ask(lab.request().packet(), Kind::Connack)?.return_code();
        if let Some(code @ 2..=5) = code {
            inconclusive!("the server turns the tester away with return code {code}; check the PIXIT and the server");
        }
        check_eq!(code, Some(0), "the CONNACK has the wrong return code");
        Ok(())
    }

    /// The server's first packet is the CONNACK.
    #[test]
    #[purpose(covers = ["MQTT-3.2.0-1"], bit)]
    fn connack_comes_first(lab: &Lab) -> Result {
        speaks_first_with_connack(lab, &lab.request())
    }

    /// A PINGREQ gets a PINGRESP.
    #[test]
    #[purpose(covers = ["MQTT-3.12.4-1"], bit)]
    fn ping_is_answered(lab: &Lab) -> Result {
        Ok(lab.accept("client", &lab.request())?.0.ping()?)
    }

    /// A SUBSCRIBE gets a SUBACK.
    #[test]
    #[purpose(covers = ["MQTT-3.8.4-1"], bit)]
    fn subscribe_is_answered(lab: &Lab) -> Result {
        lab.accept("client", &lab.request())?.0.request(&[(&lab.topic("t"), 0)])?;
        Ok(())
    }

    /// The SUBACK has the Packet Identifier of its SUBSCRIBE.
    #[test]
    #[purpose(covers = ["MQTT-3.8.4-2"], bit)]
    fn suback_has_the_same_id(lab: &Lab) -> Result {
        let mut client = lab.accept("client", &lab.request())?.0;
        let suback = preamble(|| Ok(client.ask(Packet::subscribe(0xa1b2, &[(lab.topic("t"), 0)]), Kind::Suback)?))?;
        check_eq!(suback.id(), Some(0xa1b2), "the SUBACK has another Packet Identifier");
        Ok(())
    }

    /// A message that the server has acknowledged reaches each subscriber.
    #[test]
    #[purpose(covers = ["MQTT-4.5.0-1"], select = "qos1", bit)]
    fn message_is_delivered(lab: &Lab) -> Result {
        let topic = lab.topic("t");
        let subscribers = [lab.subscriber("first", &topic)?, lab.subscriber("second", &topic)?];
        let mut publisher = lab.client("publisher")?;
        preamble(|| Ok(publisher.publish(Message::new(&topic, "hello", 1))?))?;
        for mut subscriber in subscribers {
            subscriber.receive("hello")?;
        }
        Ok(())
    }
}
