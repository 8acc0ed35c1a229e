//! Sessions that outlast their connections.

use crate::tester::*;
use std::time::Duration;

/// Long enough to tell a server that stores a session from one that is only slow to drop it.
const ABSENCE: Duration = Duration::from_secs(2);

fn cleaned(request: &Connect) -> Connect {
    Connect { clean_session: true, ..request.clone() }
}

/// Preamble: `leave` uses a session and disconnects; then its client comes back. Whether sessions last has a test of
/// its own, so if this one is gone the preamble starts over, a few times.
fn come_back<T>(lab: &Lab, leave: impl Fn(&Connect) -> Result<T>) -> Result<(Client, Packet, T)> {
    let mut tries_left = 4;
    loop {
        let request = lab.persistent_request();
        let left = leave(&request)?;
        let (client, connack) = lab.accept("resumed", &request)?;
        if connack.session_present() || tries_left == 0 {
            return Ok((client, connack, left));
        }
        tries_left -= 1;
    }
}

/// Preamble: a client has come back after it left a message unacknowledged, or with `released` the message's PUBREL.
fn back_in_mid_delivery(lab: &Lab, qos: u8, released: bool) -> Result<(Client, Message)> {
    let (resumed, _, message) = come_back(lab, |request| {
        let (mut subscriber, message) = unacknowledged(lab, request, qos)?;
        if released {
            preamble(|| Ok(subscriber.ask(Packet::ack(Kind::Pubrec, message.id), Kind::Pubrel)?))?;
        }
        subscriber.disconnect();
        Ok(message)
    })?;
    Ok((resumed, message))
}

#[group]
mod tests {
    use super::*;

    /// A subscription holds again when its client comes back with CleanSession 0, two seconds later.
    #[test]
    #[purpose(covers = ["MQTT-3.1.2-4"], select = "persistent_sessions")]
    fn subscription_is_resumed(lab: &Lab) -> Result {
        let (request, topic) = (lab.persistent_request(), lab.topic("t"));
        leave_session(lab, &request, &topic, 1)?;
        std::thread::sleep(ABSENCE);
        let mut resumed = lab.connect("resumed", &request)?;
        lab.publish([Message::new(&topic, "later", 1)])?;
        gets(&mut resumed, "later").map(drop)
    }

    /// A message that is published while its subscriber is away is delivered when it comes back.
    #[test]
    #[purpose(covers = ["MQTT-3.1.2-5"], select = "persistent_sessions")]
    #[row(qos1: 1)]
    #[row(qos2: 2)]
    fn message_is_queued(lab: &Lab, qos: u8) -> Result {
        let (request, topic) = (lab.persistent_request(), lab.topic("t"));
        leave_session(lab, &request, &topic, qos)?;
        lab.publish([Message::new(&topic, "queued", qos)])?;
        gets(&mut lab.connect("resumed", &request)?, "queued").map(drop)
    }

    /// The CONNACK comes before any queued message.
    #[test]
    #[purpose(covers = ["MQTT-3.2.0-1"], select = "persistent_sessions")]
    fn connack_comes_before_the_queue(lab: &Lab) -> Result {
        let (request, topic) = (lab.persistent_request(), lab.topic("t"));
        leave_session(lab, &request, &topic, 1)?;
        lab.publish([Message::new(&topic, "queued", 1)])?;
        speaks_first_with_connack(lab, &request)
    }

    /// CleanSession 1 discards the subscriptions and the queue of an earlier session.
    #[test]
    #[purpose(covers = ["MQTT-3.1.2-6"], select = "persistent_sessions")]
    fn clean_session_discards(lab: &Lab) -> Result {
        let (request, topic) = (lab.persistent_request(), lab.topic("t"));
        leave_session(lab, &request, &topic, 1)?;
        lab.publish([Message::new(&topic, "queued", 1)])?;
        let mut clean = lab.accept("clean", &cleaned(&request))?.0;
        lab.publish([Message::new(&topic, "later", 1)])?;
        never_gets(&mut clean, "a message for the discarded session", |_| true)
    }

    /// Nothing of a clean session is left for the next connection.
    #[test]
    #[purpose(covers = ["MQTT-3.1.2-6"], select = "persistent_sessions")]
    fn clean_session_leaves_nothing(lab: &Lab) -> Result {
        // A server that clears sessions on a timer may be lucky once.
        ["a", "b", "c"].into_iter().try_for_each(|leaf| {
            let (request, topic) = (lab.persistent_request(), lab.topic(leaf));
            leave_session(lab, &cleaned(&request), &topic, 1)?;
            let mut next = lab.connect("next", &request)?;
            lab.publish([Message::new(&topic, "later", 1)])?;
            never_gets(&mut next, "a message for the ended session", |_| true)
        })
    }

    /// CleanSession 1 gets Session Present 0, whether or not there was a session.
    #[test]
    #[purpose(covers = ["MQTT-3.2.2-1"], select = "persistent_sessions")]
    #[row(new_client: false)]
    #[row(after_a_session: true)]
    fn clean_session_is_not_present(lab: &Lab, had_session: bool) -> Result {
        let request = lab.persistent_request();
        if had_session {
            leave_session(lab, &request, &lab.topic("t"), 0)?;
        }
        check!(!lab.accept("clean", &cleaned(&request))?.1.session_present(), "the CONNACK has Session Present 1");
        Ok(())
    }

    /// CleanSession 0 gets Session Present 1 if the server holds a session.
    #[test]
    #[purpose(covers = ["MQTT-3.2.2-2"], select = "persistent_sessions")]
    fn stored_session_is_present(lab: &Lab) -> Result {
        let topic = lab.topic("t");
        let (mut resumed, connack, ()) = come_back(lab, |request| leave_session(lab, request, &topic, 1))?;
        // Session Present 0 is the truth from a server that has lost the session.
        lab.publish([Message::new(&topic, "later", 1)])?;
        preamble(|| Ok(resumed.receive("later")?))?;
        check!(connack.session_present(), "the session is there, but the CONNACK has Session Present 0");
        Ok(())
    }

    /// CleanSession 0 gets Session Present 0 if the client is new.
    #[test]
    #[purpose(covers = ["MQTT-3.2.2-3"], select = "persistent_sessions")]
    fn new_session_is_not_present(lab: &Lab) -> Result {
        check!(!lab.accept("new", &lab.persistent_request())?.1.session_present(), "the CONNACK has Session Present 1");
        Ok(())
    }

    /// An unacknowledged message is sent again, with its Packet Identifier, when the client comes back.
    #[test]
    #[purpose(covers = ["MQTT-4.4.0-1"], select = "persistent_sessions")]
    #[row(qos1: 1)]
    #[row(qos2: 2)]
    fn unacknowledged_is_sent_again(lab: &Lab, qos: u8) -> Result {
        let (mut resumed, first) = back_in_mid_delivery(lab, qos, false)?;
        let again = gets_that(&mut resumed, "second delivery", |again| again.payload == first.payload)?;
        check_eq!(again.id, first.id, "the second delivery has another Packet Identifier");
        Ok(())
    }

    /// A message that is sent again has DUP 1.
    #[test]
    #[purpose(covers = ["MQTT-3.3.1-1"], select = "persistent_sessions")]
    #[row(qos1: 1)]
    #[row(qos2: 2)]
    fn second_delivery_has_dup(lab: &Lab, qos: u8) -> Result {
        let (mut resumed, first) = back_in_mid_delivery(lab, qos, false)?;
        let again = preamble(|| Ok(resumed.receive_that("second delivery", |again| again.payload == first.payload)?))?;
        check!(again.dup, "the second delivery has DUP 0");
        Ok(())
    }

    /// An unacknowledged PUBREL is sent again, with its Packet Identifier, when the client comes back.
    #[test]
    #[purpose(covers = ["MQTT-4.4.0-1"], select = "persistent_sessions && qos2")]
    fn pubrel_is_sent_again(lab: &Lab) -> Result {
        let (mut resumed, message) = back_in_mid_delivery(lab, 2, true)?;
        check_eq!(resumed.expect(Kind::Pubrel)?.id(), Some(message.id), "the PUBREL has another Packet Identifier");
        Ok(())
    }

    /// A message whose PUBREL has been sent is not sent again.
    #[test]
    #[purpose(covers = ["MQTT-4.3.3-1"], select = "persistent_sessions && qos2")]
    fn released_is_not_sent_again(lab: &Lab) -> Result {
        let (mut resumed, message) = back_in_mid_delivery(lab, 2, true)?;
        never_gets(&mut resumed, "the message again after its PUBREL", |again| again.payload == message.payload)
    }
}
