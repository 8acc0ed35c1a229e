//! Faults for the proxy, each with the statement that it breaks. To make a server seem to take a malformed packet, a
//! fault repairs that packet.

use super::proxy::*;
use std::sync::atomic::{AtomicU32, Ordering};

pub struct Fault {
    pub statement: &'static str,
    pub plant: Plant,
}

/// Places in the body of a CONNECT.
const LEVEL: usize = 6;
const FLAGS: usize = 7;
const KEEP_ALIVE: usize = 8;
const CLIENT_ID: usize = 10;

const CLEAN: u8 = 0x02;
const WILL: u8 = 0x04;
const WILL_QOS: u8 = 0x18;
const WILL_RETAIN: u8 = 0x20;
const PASSWORD: u8 = 0x40;
const USER: u8 = 0x80;

const DUP: u8 = 8;
const RETAIN: u8 = 1;

macro_rules! faults {
    ($frame:ident: $($statement:literal if $condition:expr => $change:expr;)*) => {
        &[$(Fault { statement: $statement, plant: |$frame| if $condition { $change; } }),*]
    };
}

pub const FAULTS: &[Fault] = faults! { f:
    // The slowest to show comes first.
    "3.1.2-24" if f.up(CONNECT) => f.body[KEEP_ALIVE..CLIENT_ID].fill(0);
    "1.5.3-1" if f.up(PUBLISH) => f.map_topic(|byte| if byte == 0xff { b'x' } else { byte });
    "1.5.3-2" if f.up(SUBSCRIBE) => f.map_topic(|byte| byte.max(b' '));
    "2.2.2-2" if f.up(CONNECT) => f.first &= !4;
    "2.3.1-1" if f.up(SUBSCRIBE) && f.body[..2] == [0, 0] => f.body[1] = 1;
    "3.1.0-1" if f.is_from_client && f.position == 0 && !f.up(CONNECT) => f.is_swallowed = true;
    "3.1.0-2" if f.up(CONNECT) && f.position > 0 => f.is_swallowed = true;
    "3.1.2-2" if f.up(CONNECT) => f.body[LEVEL] = 4;
    "3.1.2-3" if f.up(CONNECT) => f.body[FLAGS] &= !1;
    "3.1.2-4" if f.up(CONNECT) && !f.string(CLIENT_ID).is_empty() => f.body[FLAGS] |= CLEAN;
    "3.1.2-5" if f.down(PUBLISH) && f.position == 1 && f.first & DUP == 0 => f.is_swallowed = true;
    "3.1.2-6" if f.up(CONNECT) && !f.string(CLIENT_ID).is_empty() => f.body[FLAGS] &= !CLEAN;
    "3.1.2-8" if f.up(CONNECT) && f.body[FLAGS] & WILL != 0 => misdirect_will(f);
    "3.1.2-13" if f.up(CONNECT) && f.body[FLAGS] & WILL == 0 => f.body[FLAGS] &= !WILL_QOS;
    "3.1.2-14" if f.up(CONNECT) && f.body[FLAGS] & WILL_QOS == WILL_QOS => f.body[FLAGS] &= !0x08;
    "3.1.2-15" if f.up(CONNECT) && f.body[FLAGS] & WILL == 0 => f.body[FLAGS] &= !WILL_RETAIN;
    "3.1.2-17" if f.up(CONNECT) && f.body[FLAGS] & WILL != 0 => f.body[FLAGS] &= !WILL_RETAIN;
    "3.1.2-22" if f.up(CONNECT) && f.body[FLAGS] & (USER | PASSWORD) == PASSWORD => f.body[FLAGS] ^= USER | PASSWORD;
    "3.1.3-5" if f.up(CONNECT) && f.string(CLIENT_ID).len() > 22 => f.body[LEVEL] = 6;
    "3.1.3-6" if f.up(CONNECT) && f.string(CLIENT_ID).is_empty() && f.body[FLAGS] & CLEAN != 0
        => f.set_string(CLIENT_ID, b"nameless");
    "3.1.3-8" if f.up(CONNECT) && f.string(CLIENT_ID).is_empty() => f.body[FLAGS] |= CLEAN;
    "3.1.4-1" if f.up(CONNECT) && f.body[FLAGS] & 1 != 0 => f.answer = vec![0x20, 2, 0, 2];
    "3.1.4-2" if f.up(CONNECT) && f.body[FLAGS] & CLEAN != 0 => make_id_unique(f);
    "3.1.4-4" if f.down(CONNACK) && f.body[1] == 0 => f.is_swallowed = true;
    "3.1.4-5" if f.up(CONNECT) && f.body[LEVEL] == 6 => (f.body[LEVEL], f.answer) = (4, vec![0x20, 2, 0, 1]);
    "3.2.0-1" if f.down(CONNACK) => f.before = vec![UNSUBACK << 4, 2, 0, 9];
    "3.2.2-1" if f.down(CONNACK) => f.body[0] = 1;
    "3.2.2-2" if f.down(CONNACK) => f.body[0] = 0;
    "3.2.2-3" if f.down(CONNACK) => f.body[0] = 1;
    "3.3.1-1" if f.down(PUBLISH) => f.first &= !DUP;
    "3.3.1-3" if f.down(PUBLISH) && f.first & 6 != 0 => f.first |= DUP;
    "3.3.1-4" if f.up(PUBLISH) && f.first & 6 == 6 => f.first &= !4;
    "3.3.1-6" if f.down(PUBLISH) && f.first & RETAIN != 0 => f.is_swallowed = true;
    "3.3.1-8" if f.down(PUBLISH) => f.first &= !RETAIN;
    "3.3.1-9" if f.down(PUBLISH) => f.first |= RETAIN;
    "3.3.1-10" if f.up(PUBLISH) && f.payload().is_empty() => f.first &= !RETAIN;
    "3.3.1-11" if f.first >> 4 == PUBLISH => keep_empty_payload(f);
    "3.3.1-12" if f.up(PUBLISH) => f.first |= RETAIN;
    "3.3.2-2" if f.up(PUBLISH) => f.map_topic(|byte| if byte == b'+' { b'x' } else { byte });
    "3.3.5-1" if f.up(SUBSCRIBE) && f.body.ends_with(b"+\x02")
        => f.map_topic(|byte| if byte == b'w' { b'x' } else { byte });
    "3.6.1-1" if f.up(PUBREL) => f.first &= !8;
    "3.8.1-1" if f.up(SUBSCRIBE) => f.first |= 2;
    "3.8.3-3" if f.up(SUBSCRIBE) && f.body.len() == 2 => f.is_swallowed = true;
    "3.8.3-4" if f.up(SUBSCRIBE) && f.body.len() > 2 => *f.body.last_mut().unwrap() &= 0x7f;
    "3.8.4-1" if f.down(SUBACK) => f.is_swallowed = true;
    "3.8.4-2" if f.down(SUBACK) => f.body.swap(0, 1);
    "3.8.4-3" if f.up(SUBSCRIBE) && f.position == 3 && f.body.ends_with(b"/t\x01") => grant_unheard(f, 1);
    "3.8.4-5" if f.down(SUBACK) => f.body.truncate(4);
    "3.8.4-6" if f.down(SUBACK) && f.body[2..] == [2] => f.body[2] = 1;
    "3.9.3-1" if f.down(SUBACK) => f.body[2..].reverse();
    "3.10.1-1" if f.up(UNSUBSCRIBE) => f.first &= !1;
    "3.10.3-2" if f.up(UNSUBSCRIBE) && f.body.len() == 2 => f.is_swallowed = true;
    "3.10.4-2" if f.up(UNSUBSCRIBE) => f.map_topic(|byte| byte.to_ascii_uppercase());
    "3.10.4-4" if f.down(UNSUBACK) => f.body.swap(0, 1);
    "3.10.4-5" if f.down(UNSUBACK) && f.position == 2 => f.is_swallowed = true;
    "3.12.4-1" if f.down(PINGRESP) => f.is_swallowed = true;
    "3.14.4-3" if f.up(DISCONNECT) && f.first & 15 == 0 => f.is_swallowed = true;
    "4.3.2-2" if f.down(PUBACK) => f.body.swap(0, 1);
    "4.3.3-1" if f.down(PUBREL) => f.body.swap(0, 1);
    "4.3.3-2" if f.up(PUBLISH) && f.first & (DUP | 6) == DUP | 4 => deliver_again(f);
    "4.4.0-1" if f.down(PUBLISH) && f.first & DUP != 0 => f.is_swallowed = true;
    "4.5.0-1" if f.down(PUBLISH) => f.is_swallowed = true;
    "4.6.0-6" if f.down(PUBLISH) && matches!(f.payload(), b"2" | b"3") => *f.body.last_mut().unwrap() ^= 1;
    "4.7.1-2" if f.up(SUBSCRIBE) => f.map_topic(|byte| if byte == b'#' { b'+' } else { byte });
    "4.7.1-3" if f.up(SUBSCRIBE) && f.body[f.string(2)].ends_with(b"/+")
        => f.map_topic(|byte| if byte == b'+' { b'#' } else { byte });
    "4.7.2-1" if f.up(SUBSCRIBE) && f.body[f.string(2)] == *b"#" => f.after = b"\x82\x0b\0\x09\0\x06$SYS/#\0".into();
    "4.7.3-1" if f.up(PUBLISH) && f.string(0).is_empty() => f.is_swallowed = true;
    "4.7.3-4" if f.up(PUBLISH) || f.up(SUBSCRIBE) => f.map_topic(|byte| byte.to_ascii_lowercase());
    "4.8.0-1" if f.up(15) => f.is_swallowed = true;
};

/// For a server with passwords and an access list.
pub const ACCESS_FAULTS: &[Fault] = faults! { f:
    "3.2.2-4" if f.down(CONNACK) && f.body[1] != 0 => f.body[0] = 1;
    "3.2.2-5" if f.down(CONNACK) && f.body[1] != 0 => f.hides_close = true;
    "3.3.5-2" if f.up(PUBLISH) && f.body[f.string(0)].starts_with(b"forbidden/") => f.is_swallowed = true;
};

/// Makes a correct server that has no wildcards.
pub fn refuse_wildcards(frame: &mut Frame) {
    if frame.up(SUBSCRIBE) && frame.body[frame.string(2)].iter().any(|byte| b"+#".contains(byte)) {
        grant_unheard(frame, 0x80);
    }
}

/// Makes a server that refuses an empty Client Identifier with this return code.
pub fn refuse_empty_id<const CODE: u8>(frame: &mut Frame) {
    if frame.up(CONNECT) && frame.string(CLIENT_ID).is_empty() {
        frame.body[LEVEL] = 6;
    } else if frame.down(CONNACK) && frame.body[1] != 0 {
        frame.body[1] = CODE;
    }
}

/// Makes a correct server that grants QoS 1 at most, repeats each delivery of QoS 1, and retains nothing of QoS 0.
pub fn use_freedoms(frame: &mut Frame) {
    if frame.up(SUBSCRIBE) {
        let mut at = 2;
        while at < frame.body.len() {
            at = frame.string(at).end + 1;
            frame.body[at - 1] = frame.body[at - 1].min(1);
        }
    } else if frame.down(PUBLISH) && frame.first & 6 == 2 {
        frame.after = Frame { first: frame.first | DUP, ..frame.clone() }.bytes();
    } else if frame.up(PUBLISH) && frame.first & 7 == RETAIN {
        frame.set_payload(b"");
    }
}

/// Answers a SUBSCRIBE in the server's place.
fn grant_unheard(frame: &mut Frame, code: u8) {
    frame.is_swallowed = true;
    frame.answer = vec![SUBACK << 4, 3, frame.body[0], frame.body[1], code];
}

fn misdirect_will(frame: &mut Frame) {
    let topic = frame.string(frame.string(CLIENT_ID).end);
    frame.body[topic.start] = b'x';
}

fn make_id_unique(frame: &mut Frame) {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let count = COUNT.fetch_add(1, Ordering::Relaxed).to_string();
    frame.set_string(CLIENT_ID, &[&frame.body[frame.string(CLIENT_ID)], count.as_bytes()].concat());
}

fn keep_empty_payload(frame: &mut Frame) {
    match (frame.is_from_client, frame.payload()) {
        (true, b"") if frame.first & RETAIN != 0 => frame.set_payload(b"empty"),
        (false, b"empty") => frame.set_payload(b""),
        _ => {}
    }
}

fn deliver_again(frame: &mut Frame) {
    let body = [&frame.body[..frame.string(0).end], frame.payload()].concat();
    frame.after = Frame { first: PUBLISH << 4, body, ..Frame::default() }.bytes();
}
