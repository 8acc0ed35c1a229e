//! Ways to reach a verdict that many tests share. Each rules out the other causes of what it sees.

use super::fields::text;
use super::{Client, Connect, Heard, Kind, Lab, Message, Packet, reply_time};
use teebox_sdk::prelude::*;

/// A Protocol Level that no version of MQTT has. Level 5 exists, and some servers read the top bit as "bridge".
pub const UNKNOWN_LEVEL: u8 = 6;

/// A correct packet, and one that differs from it in a single fault.
pub struct Pair {
    pub good: Packet,
    pub bad: Packet,
}

/// Runs `judge` beside a connection that must outlive it. Else a crash would pass for a close.
pub fn beside(mut control: Client, judge: impl FnOnce() -> Result) -> Result {
    preamble(|| Ok(control.ping()?))?;
    judge()?;
    if let Err(why) = control.ping() {
        inconclusive!("the close proves nothing, since a correct client was dropped too: {why}");
    }
    Ok(())
}

/// The server must keep a client that sends the good packet, and close on one that sends the bad one. `prepare` brings
/// each to the state in which the good one is due.
pub fn closes_on(lab: &Lab, prepare: impl Fn(&mut Client) -> Result<Pair>) -> Result {
    let mut control = lab.client("control")?;
    let good = preamble(|| prepare(&mut control))?.good;
    // `beside` pings, and an answer left over from a second PINGREQ would pass for a later sign of life.
    if good.kind != Kind::Pingreq {
        control.send(good);
    }
    beside(control, || {
        let mut offender = lab.client("offender")?;
        let bad = preamble(|| {
            offender.ping()?;
            Ok(prepare(&mut offender)?.bad)
        })?;
        offender.send(bad);
        Ok(offender.expect_close()?)
    })
}

/// As [`closes_on`], for each of the four flag bits of the packet that `prepare` gives.
pub fn closes_on_each_flag(lab: &Lab, prepare: impl Fn(&mut Client) -> Result<Packet>) -> Result {
    [1, 2, 4, 8].into_iter().try_for_each(|bit| {
        closes_on(lab, |client| prepare(client).map(|good| Pair { bad: good.with_flipped(bit), good }))
    })
}

/// The server must accept `good`, and close on a connection that starts with `bad` without having accepted it.
pub fn closes_at_start(lab: &Lab, good: &Connect, bad: Packet) -> Result {
    beside(lab.connect("control", good)?, || {
        let mut offender = lab.open("offender")?;
        offender.send(bad);
        let accepts = |packet: &Packet| packet.kind == Kind::Connack && packet.return_code() == Some(0);
        match offender.hear(reply_time(), accepts) {
            Heard::Close => Ok(()),
            Heard::Packet(_) => Err("offender: the server accepted the connection with return code 0".into()),
            Heard::Nothing => Err(format!("offender: the connection is still open after {:?}", reply_time()).into()),
        }
    })
}

/// The server must answer `request` with this return code, and close.
pub fn refuses(lab: &Lab, request: &Connect, code: u8) -> Result {
    beside(lab.client("control")?, || {
        let mut client = lab.open("refused")?;
        let connack = client.ask(request.packet(), Kind::Connack)?;
        require_eq!(connack.return_code(), Some(code), "the CONNACK has the wrong return code");
        Ok(client.expect_close()?)
    })
}

/// The server must not pass on a PUBLISH that follows a CONNECT which it refuses.
pub fn ignores_what_follows(lab: &Lab, refused: &Connect) -> Result {
    let topic = lab.topic("t");
    let mut watcher = lab.subscriber("watcher", &topic)?;
    let mut client = lab.open("refused")?;
    client.send_together(&[refused.packet(), Message::new(&topic, "smuggled", 1).packet()]);
    preamble(|| match client.hear(reply_time(), |packet| packet.kind == Kind::Connack) {
        Heard::Packet(connack) if connack.return_code() != Some(0) => Ok(()),
        Heard::Close => Ok(()),
        _ => Err("the server did not refuse the CONNECT".into()),
    })?;
    lab.publish([Message::new(&topic, "honest", 1)])?;
    preamble(|| Ok(watcher.receive("honest")?))?;
    never_gets(&mut watcher, "a message from a refused client", |message| message.holds("smuggled"))
}

/// The client must get such a message. Its absence counts only if the server does deliver others.
pub fn gets_that(client: &mut Client, what: &str, wanted: impl Fn(&Message) -> bool) -> Result<Message> {
    client.receive_that(what, &wanted).or_else(|why| {
        preamble(|| Ok(client.fence().map_err(|also| format!("{why}, nor does any other message: {also}"))?))?;
        Ok(client.messages().into_iter().find(wanted).ok_or(why)?)
    })
}

pub fn gets(client: &mut Client, payload: &str) -> Result<Message> {
    gets_that(client, &format!("PUBLISH with the payload {payload:?}"), |message| message.holds(payload))
}

/// All further messages for the client, up to a fence and the quiet time after it.
pub fn remaining(client: &mut Client) -> Result<Vec<Message>> {
    preamble(|| {
        client.fence()?;
        Ok(client.linger()?)
    })?;
    Ok(client.messages())
}

/// The client must get no such message.
pub fn never_gets(client: &mut Client, what: &str, unwanted: impl Fn(&Message) -> bool) -> Result {
    // What has come already needs no fence.
    let found = match client.messages().into_iter().find(&unwanted) {
        None => remaining(client)?.into_iter().find(&unwanted),
        found => found,
    };
    found.map_or(Ok(()), |Message { topic, payload, .. }| {
        Err(format!("{} got {what}: {} on {}", client.name(), text(&payload), text(&topic)).into())
    })
}

/// The client must not get `first` a second time, other than as a retransmission.
pub fn gets_no_copy(client: &mut Client, first: &Message) -> Result {
    never_gets(client, "a second copy", |copy| copy.payload == first.payload && !(copy.dup && copy.id == first.id))
}

/// The first packet that answers `request` must be a CONNACK.
pub fn speaks_first_with_connack(lab: &Lab, request: &Connect) -> Result {
    let mut client = lab.open("client")?;
    client.acknowledges = false;
    client.send(request.packet());
    let first = preamble(|| Ok(client.expect_that("packet", |_| true)?))?;
    require!(first.kind == Kind::Connack, "the server's first packet is a {}", first.kind.name());
    Ok(())
}

/// Preamble: the client of `request` subscribes at this QoS, and disconnects.
pub fn leave_session(lab: &Lab, request: &Connect, filter: &str, qos: u8) -> Result {
    lab.subscriber_at(request, filter, qos).map(Client::disconnect)
}

/// Preamble: the client of `request` has got a message of this QoS, and has not acknowledged it.
pub fn unacknowledged(lab: &Lab, request: &Connect, qos: u8) -> Result<(Client, Message)> {
    let topic = lab.topic("t");
    let mut subscriber = lab.subscriber_at(request, &topic, qos)?;
    subscriber.acknowledges = false;
    lab.publish([Message::new(&topic, "in flight", qos)])?;
    let message = preamble(|| Ok(subscriber.receive("in flight")?))?;
    if message.qos != qos {
        inconclusive!("the test needs a delivery at QoS {qos}, and got one at QoS {}", message.qos);
    }
    Ok((subscriber, message))
}

/// Preamble: a topic on which a new subscriber has been seen to get the retained message "old".
pub fn topic_with_retained(lab: &Lab) -> Result<String> {
    let topic = lab.retaining_topic("t");
    lab.publish([Message::new(&topic, "old", 1).retained()])?;
    let mut witness = lab.subscriber("witness", &topic)?;
    preamble(|| Ok(witness.receive("old")?))?;
    Ok(topic)
}
