//! An MQTT client that takes packets in any order, and judges nothing that a test does not ask for.

use super::link::{Heard, Link, quiet_time, reply_time};
use super::packet::{Connect, Kind, Message, Packet, REFUSED};
use std::time::{Duration, Instant};
use teebox_sdk::log;

/// A `?` in a test adds the test's own line to the text.
type Talk<T = ()> = Result<T, String>;

/// How many packets are still read once a wait is over.
const MOST_LATE_PACKETS: u32 = 1000;

pub struct Client {
    link: Link,
    /// A topic that no other connection uses.
    pub topic: String,
    /// Whether it acknowledges deliveries by itself.
    pub acknowledges: bool,
    /// Whether it heeds messages on topics other than this test's.
    pub hears_all_topics: bool,
    /// What each topic of this test holds.
    token: String,
    /// Packets that no step has asked for yet.
    inbox: Vec<Packet>,
    accepted: bool,
    last_id: u16,
    fences: u32,
}

impl Client {
    pub fn open(name: &str, token: &str, topic: String) -> Talk<Self> {
        let link = Link::open(name)?;
        Ok(Self {
            link,
            topic,
            acknowledges: true,
            hears_all_topics: false,
            token: token.into(),
            inbox: Vec::new(),
            accepted: false,
            last_id: 100,
            fences: 0,
        })
    }

    pub fn name(&self) -> &str {
        self.link.name()
    }

    pub fn is_closed(&self) -> bool {
        self.link.is_closed()
    }

    pub fn forget_inbox(&mut self) {
        self.inbox.clear();
    }

    pub fn send(&mut self, packet: Packet) {
        self.link.send(&[packet]);
    }

    pub fn send_together(&mut self, packets: &[Packet]) {
        self.link.send(packets);
    }

    /// Waits for the first packet that is `wanted`, and keeps the others.
    pub fn hear(&mut self, time: Duration, wanted: impl Fn(&Packet) -> bool) -> Heard {
        if let Some(place) = self.inbox.iter().position(&wanted) {
            return Heard::Packet(self.inbox.remove(place));
        }
        let deadline = Instant::now() + time;
        // A server that never pauses must not keep the test waiting for ever.
        let mut late_packets = 0;
        while late_packets < MOST_LATE_PACKETS {
            late_packets += u32::from(Instant::now() > deadline);
            let heard = self.link.hear(deadline);
            let Heard::Packet(packet) = heard else { return heard };
            self.acknowledge(&packet);
            if self.is_foreign(&packet) {
                continue;
            }
            if wanted(&packet) {
                return Heard::Packet(packet);
            }
            self.inbox.push(packet);
        }
        Heard::Nothing
    }

    /// Whether it is a message that has nothing to do with this test.
    fn is_foreign(&self, packet: &Packet) -> bool {
        let is_ours = |topic: &[u8]| String::from_utf8_lossy(topic).contains(&self.token);
        self.accepted && !self.hears_all_topics && packet.message().is_some_and(|message| !is_ours(&message.topic))
    }

    fn acknowledge(&mut self, packet: &Packet) {
        match (packet.message(), packet.id()) {
            (Some(message), _) if self.acknowledges || self.is_fence(&message) => match message.qos {
                1 => self.send(Packet::ack(Kind::Puback, message.id)),
                2 => self.send(Packet::ack(Kind::Pubrec, message.id)),
                _ => {}
            },
            (None, Some(id)) if self.acknowledges && packet.kind == Kind::Pubrel => {
                self.send(Packet::ack(Kind::Pubcomp, id));
            }
            _ => {}
        }
    }

    pub fn expect_that(&mut self, what: &str, wanted: impl Fn(&Packet) -> bool) -> Talk<Packet> {
        match self.hear(reply_time(), wanted) {
            Heard::Packet(packet) => Ok(packet),
            Heard::Close => Err(format!("{}: the server closed the connection before any {what}", self.name())),
            Heard::Nothing => Err(format!("{}: no {what} came within {:?}", self.name(), reply_time())),
        }
    }

    pub fn expect(&mut self, kind: Kind) -> Talk<Packet> {
        self.expect_that(&kind.name(), |packet| packet.kind == kind)
    }

    pub fn ask(&mut self, request: Packet, answer: Kind) -> Talk<Packet> {
        self.send(request);
        self.expect(answer)
    }

    pub fn expect_close(&mut self) -> Talk {
        self.expect_close_within(reply_time())
    }

    pub fn expect_close_within(&mut self, time: Duration) -> Talk {
        if let Heard::Close = self.hear(time, |_| false) {
            return Ok(());
        }
        let sent: Vec<_> = self.inbox.iter().map(|packet| packet.kind.name()).collect();
        let sent = if sent.is_empty() { String::new() } else { format!("; the server sent {}", sent.join(", ")) };
        Err(format!("{}: the connection is still open after {time:?}{sent}", self.name()))
    }

    /// Gives the CONNACK, which must accept.
    pub fn connect(&mut self, request: &Connect) -> Talk<Packet> {
        let connack = self.ask(request.packet(), Kind::Connack)?;
        self.accepted = connack.return_code() == Some(0);
        match connack.return_code() {
            Some(0) => Ok(connack),
            Some(code) => Err(format!("{}: the server refused the connection with return code {code}", self.name())),
            None => Err(format!("{}: the CONNACK has no return code", self.name())),
        }
    }

    pub fn ping(&mut self) -> Talk {
        self.ask(Packet::empty(Kind::Pingreq), Kind::Pingresp).map(drop)
    }

    pub fn next_id(&mut self) -> u16 {
        self.last_id += 1;
        self.last_id
    }

    /// Gives the SUBACK's return codes.
    pub fn request(&mut self, requests: &[(&str, u8)]) -> Talk<Vec<u8>> {
        let request = Packet::subscribe(self.next_id(), requests);
        Ok(self.ask(request, Kind::Suback)?.codes().into())
    }

    /// Gives the granted QoS.
    pub fn subscribe(&mut self, filter: &str, qos: u8) -> Talk<u8> {
        match self.request(&[(filter, qos)])?[..] {
            [granted @ 0..=2] => Ok(granted),
            [REFUSED] => Err(format!("{}: the server refused the subscription to {filter:?}", self.name())),
            ref codes => Err(format!("{}: the SUBACK for one filter has the return codes {codes:?}", self.name())),
        }
    }

    /// For a test that needs this very QoS. A server may grant less, so it belongs in a preamble.
    pub fn subscribe_at(&mut self, filter: &str, qos: u8) -> Talk {
        match self.subscribe(filter, qos)? {
            granted if granted == qos => Ok(()),
            granted => Err(format!("{}: the test needs QoS {qos}, and the server granted {granted}", self.name())),
        }
    }

    pub fn unsubscribe(&mut self, filters: &[&str]) -> Talk {
        let request = Packet::unsubscribe(self.next_id(), filters);
        self.ask(request, Kind::Unsuback).map(drop)
    }

    /// Publishes under a new Packet Identifier, to the end of the exchange.
    pub fn publish(&mut self, message: Message) -> Talk {
        let id = self.next_id();
        self.publish_as_is(&Message { id, ..message })
    }

    pub fn publish_as_is(&mut self, message: &Message) -> Talk {
        self.send(message.packet());
        match message.qos {
            0 => Ok(()),
            1 => self.expect(Kind::Puback).map(drop),
            _ => self.expect(Kind::Pubrec).and_then(|_| self.release(message.id)).map(drop),
        }
    }

    /// Gives the PUBCOMP.
    pub fn release(&mut self, id: u16) -> Talk<Packet> {
        self.ask(Packet::ack(Kind::Pubrel, id), Kind::Pubcomp)
    }

    pub fn receive_that(&mut self, what: &str, wanted: impl Fn(&Message) -> bool) -> Talk<Message> {
        let packet = self.expect_that(what, |packet| packet.message().is_some_and(|message| wanted(&message)))?;
        packet.message().ok_or_else(|| format!("{what} is malformed"))
    }

    pub fn receive(&mut self, payload: &str) -> Talk<Message> {
        self.receive_that(&format!("PUBLISH with the payload {payload:?}"), |message| message.holds(payload))
    }

    /// Sends itself a message through the server, which shows that the server has got this far and still delivers.
    pub fn fence(&mut self) -> Talk {
        let topic = self.fence_topic();
        if self.fences == 0 {
            self.subscribe(&topic, 1)?;
        }
        self.fences += 1;
        let payload = format!("fence {}", self.fences);
        self.publish(Message::new(&topic, &payload, 1))?;
        self.receive_that("fence message", |message| message.topic == topic.as_bytes() && message.holds(&payload))?;
        Ok(())
    }

    fn fence_topic(&self) -> String {
        format!("{}/fence", self.topic)
    }

    fn is_fence(&self, message: &Message) -> bool {
        message.topic == self.fence_topic().as_bytes()
    }

    /// The messages that nobody has asked for yet, fences apart.
    pub fn messages(&self) -> Vec<Message> {
        self.inbox.iter().filter_map(Packet::message).filter(|message| !self.is_fence(message)).collect()
    }

    /// Listens for a while, since the standard orders messages only within one topic.
    pub fn linger(&mut self) -> Talk {
        match self.hear(quiet_time(), |_| false) {
            Heard::Close => Err(format!("{}: the server closed the connection", self.name())),
            _ => Ok(()),
        }
    }

    /// Sends DISCONNECT, and gives the server time to act on it.
    pub fn disconnect(mut self) {
        self.acknowledges = false;
        self.accepted = false;
        self.send(Packet::empty(Kind::Disconnect));
        // The server need not close first.
        self.hear(quiet_time(), |_| false);
    }

    /// Closes with no DISCONNECT, as a client that crashes does.
    pub fn vanish(mut self) {
        log!("{}: the tester closes the connection without a DISCONNECT", self.name());
        self.link.close();
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if self.accepted && !self.link.is_closed() {
            self.send(Packet::empty(Kind::Disconnect));
        }
    }
}
