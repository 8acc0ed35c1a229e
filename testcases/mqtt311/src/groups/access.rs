//! Authentication and authorization.

use crate::forms::FORBIDDEN_TOPIC;
use crate::tester::*;

fn with_wrong_password(request: Connect) -> Result<Connect> {
    if request.user_name.is_none() {
        inconclusive!("the PICS claims authentication, so answer the PIXIT items username and password");
    }
    Ok(Connect { password: Some("not the right one".into()), ..request })
}

/// Preamble: a CONNACK that refuses. A server may also close without one, which leaves nothing to judge.
fn refusal(lab: &Lab, request: &Connect) -> Result<(Client, Packet)> {
    let mut client = lab.open("refused")?;
    let connack = preamble(|| Ok(client.ask(request.packet(), Kind::Connack)?))?;
    if connack.return_code() == Some(0) {
        inconclusive!("the server accepted a wrong password, though the PICS claims authentication");
    }
    Ok((client, connack))
}

#[group]
mod tests {
    use super::*;

    /// A CONNACK that refuses has Session Present 0, even if the server holds a session for that client.
    #[test]
    #[purpose(covers = ["MQTT-3.2.2-4"], select = "authentication")]
    fn refusal_shows_no_session(lab: &Lab) -> Result {
        let request = lab.persistent_request();
        let wrong = with_wrong_password(request.clone())?;
        leave_session(lab, &request, &lab.topic("t"), 0)?;
        check!(!refusal(lab, &wrong)?.1.session_present(), "the refusing CONNACK has Session Present 1");
        Ok(())
    }

    /// The server closes after a CONNACK that refuses.
    #[test]
    #[purpose(covers = ["MQTT-3.2.2-5"], select = "authentication")]
    fn refusal_closes(lab: &Lab) -> Result {
        let wrong = with_wrong_password(lab.request())?;
        beside(lab.client("control")?, || Ok(refusal(lab, &wrong)?.0.expect_close()?))
    }

    /// A PUBLISH that follows a CONNECT with a wrong password is not passed on.
    #[test]
    #[purpose(covers = ["MQTT-3.1.4-5"], select = "authentication")]
    fn nothing_follows_a_wrong_password(lab: &Lab) -> Result {
        ignores_what_follows(lab, &with_wrong_password(lab.request())?)
    }

    /// A PUBLISH that the client may not make is acknowledged like any other, or the server closes.
    #[test]
    #[purpose(covers = ["MQTT-3.3.5-2"], select = "authorization")]
    #[row(qos1: 1)]
    #[row(qos2: 2)]
    fn forbidden_publish_is_acknowledged_or_closes(lab: &Lab, qos: u8) -> Result {
        let topic = FORBIDDEN_TOPIC.get();
        if topic.is_empty() {
            inconclusive!("the PICS claims authorization, so answer the PIXIT item forbidden_topic");
        }
        let mut watcher = lab.client("watcher")?;
        let mut publisher = lab.client("publisher")?;
        preamble(|| {
            // The watcher may be refused too.
            watcher.request(&[(&topic, 1)])?;
            Ok(publisher.publish(Message::new(lab.topic("t"), "allowed", qos))?)
        })?;
        let message = Message { id: 7, ..Message::new(&topic, &lab.token, qos) };
        publisher.send(message.packet());
        for &due in if qos == 1 { &[Kind::Puback][..] } else { &[Kind::Pubrec, Kind::Pubcomp] } {
            match publisher.hear(reply_time(), |packet| packet.kind == due && packet.id() == Some(message.id)) {
                Heard::Packet(_) if due == Kind::Pubrec => publisher.send(Packet::ack(Kind::Pubrel, message.id)),
                Heard::Packet(_) | Heard::Close => break,
                Heard::Nothing => Err(format!("the server neither sent a {} nor closed", due.name()))?,
            }
        }
        if remaining(&mut watcher)?.iter().any(|message| message.holds(&lab.token)) {
            inconclusive!("the server passed the message on, so forbidden_topic is not forbidden");
        }
        Ok(())
    }
}
