//! Control Packets. Nothing here validates: the tests must be able to build bad ones.

/// The SUBACK return code of a refused subscription.
pub const REFUSED: u8 = 0x80;

/// The Connect Flags.
pub mod flag {
    pub const RESERVED: u8 = 0x01;
    pub const CLEAN_SESSION: u8 = 0x02;
    pub const WILL: u8 = 0x04;
    pub const WILL_QOS_1: u8 = 0x08;
    pub const WILL_QOS_2: u8 = 0x10;
    pub const WILL_RETAIN: u8 = 0x20;
    pub const PASSWORD: u8 = 0x40;
    pub const USER_NAME: u8 = 0x80;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Reserved0,
    Connect,
    Connack,
    Publish,
    Puback,
    Pubrec,
    Pubrel,
    Pubcomp,
    Subscribe,
    Suback,
    Unsubscribe,
    Unsuback,
    Pingreq,
    Pingresp,
    Disconnect,
    Reserved15,
}

impl Kind {
    #[rustfmt::skip]
    const ALL: [Self; 16] = {
        use Kind::*;
        [Reserved0, Connect, Connack, Publish, Puback, Pubrec, Pubrel, Pubcomp, Subscribe, Suback, Unsubscribe,
            Unsuback, Pingreq, Pingresp, Disconnect, Reserved15]
    };

    pub fn name(self) -> String {
        format!("{self:?}").to_uppercase()
    }
}

#[derive(Clone, Debug)]
pub struct Packet {
    pub kind: Kind,
    /// The low four bits of the first byte.
    pub flags: u8,
    /// The Remaining Length as it is on the wire.
    pub length: Vec<u8>,
    pub body: Vec<u8>,
}

impl Packet {
    /// With the flags that the standard sets for its kind.
    pub fn new(kind: Kind, body: Vec<u8>) -> Self {
        let flags = if matches!(kind, Kind::Pubrel | Kind::Subscribe | Kind::Unsubscribe) { 0b0010 } else { 0 };
        let mut length = Vec::new();
        let mut rest = body.len();
        while rest > 0x7f {
            length.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        length.push(rest as u8);
        Self { kind, flags, length, body }
    }

    pub fn empty(kind: Kind) -> Self {
        Self::new(kind, Vec::new())
    }

    pub fn ack(kind: Kind, id: u16) -> Self {
        Self::new(kind, id.to_be_bytes().into())
    }

    pub fn subscribe<F: AsRef<[u8]>>(id: u16, requests: &[(F, u8)]) -> Self {
        let requests = requests.iter().flat_map(|(filter, qos)| prefixed(filter).chain([*qos]));
        Self::new(Kind::Subscribe, id.to_be_bytes().into_iter().chain(requests).collect())
    }

    pub fn unsubscribe<F: AsRef<[u8]>>(id: u16, filters: &[F]) -> Self {
        Self::new(Kind::Unsubscribe, id.to_be_bytes().into_iter().chain(filters.iter().flat_map(prefixed)).collect())
    }

    pub fn with_flipped(&self, bits: u8) -> Self {
        Self { flags: self.flags ^ bits, ..self.clone() }
    }

    pub fn bytes(&self) -> Vec<u8> {
        [&[(self.kind as u8) << 4 | self.flags], &self.length[..], &self.body].concat()
    }

    /// Takes the first packet off a stream, if it is whole.
    pub fn take(stream: &mut Vec<u8>) -> Option<Self> {
        let digits = 1 + stream.iter().skip(1).take(4).position(|digit| digit & 0x80 == 0)?;
        let length = stream[1..=digits].to_vec();
        let size = length.iter().rev().fold(0, |size, digit| size << 7 | usize::from(digit & 0x7f));
        let body = stream.get(1 + digits..1 + digits + size)?.to_vec();
        let packet = Self { kind: Kind::ALL[usize::from(stream[0] >> 4)], flags: stream[0] & 0x0f, length, body };
        stream.drain(..1 + digits + size);
        Some(packet)
    }

    /// The Packet Identifier of any kind that has one, other than PUBLISH.
    pub fn id(&self) -> Option<u16> {
        Reader(&self.body).integer()
    }

    /// The return codes of a SUBACK.
    pub fn codes(&self) -> &[u8] {
        self.body.get(2..).unwrap_or_default()
    }

    /// The return code of a CONNACK.
    pub fn return_code(&self) -> Option<u8> {
        self.body.get(1).copied()
    }

    pub fn session_present(&self) -> bool {
        self.body.first().is_some_and(|flags| flags & 1 == 1)
    }

    pub fn message(&self) -> Option<Message> {
        if self.kind != Kind::Publish {
            return None;
        }
        let mut body = Reader(&self.body);
        let qos = self.flags >> 1 & 3;
        let topic = body.prefixed()?.into();
        let id = if qos == 0 { 0 } else { body.integer()? };
        Some(Message { topic, payload: body.0.into(), qos, id, dup: self.flags & 8 != 0, retain: self.flags & 1 != 0 })
    }
}

/// A PUBLISH.
#[derive(Clone)]
pub struct Message {
    pub topic: Vec<u8>,
    pub payload: Vec<u8>,
    pub qos: u8,
    pub id: u16,
    pub dup: bool,
    pub retain: bool,
}

impl Message {
    pub fn new(topic: impl AsRef<[u8]>, payload: &str, qos: u8) -> Self {
        Self { topic: topic.as_ref().into(), payload: payload.into(), qos, id: 1, dup: false, retain: false }
    }

    pub fn retained(self) -> Self {
        Self { retain: true, ..self }
    }

    pub fn holds(&self, payload: &str) -> bool {
        self.payload == payload.as_bytes()
    }

    pub fn packet(&self) -> Packet {
        let id = self.id.to_be_bytes().into_iter().filter(|_| self.qos > 0);
        let body = prefixed(&self.topic).chain(id).chain(self.payload.iter().copied()).collect();
        let flags = u8::from(self.dup) << 3 | self.qos << 1 | u8::from(self.retain);
        Packet { flags, ..Packet::new(Kind::Publish, body) }
    }
}

/// A CONNECT.
#[derive(Clone)]
pub struct Connect {
    pub level: u8,
    pub clean_session: bool,
    pub keep_alive: u16,
    pub client_id: Vec<u8>,
    pub will: Option<Message>,
    pub user_name: Option<String>,
    pub password: Option<String>,
    /// Connect Flags to set beside those that the other fields call for.
    pub extra_flags: u8,
}

impl Connect {
    pub fn packet(&self) -> Packet {
        let bit = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
        let will = self.will.as_ref();
        let flags = self.extra_flags
            | bit(self.clean_session, flag::CLEAN_SESSION)
            | will.map_or(0, |will| flag::WILL | will.qos << 3 | bit(will.retain, flag::WILL_RETAIN))
            | bit(self.password.is_some(), flag::PASSWORD)
            | bit(self.user_name.is_some(), flag::USER_NAME);
        let mut body: Vec<u8> = prefixed(&"MQTT").chain([self.level, flags]).collect();
        body.extend(self.keep_alive.to_be_bytes());
        body.extend(prefixed(&self.client_id));
        body.extend(will.into_iter().flat_map(|will| [&will.topic, &will.payload]).flat_map(prefixed));
        body.extend(self.user_name.iter().chain(&self.password).flat_map(prefixed));
        Packet::new(Kind::Connect, body)
    }
}

fn prefixed(text: &impl AsRef<[u8]>) -> impl Iterator<Item = u8> {
    let bytes = text.as_ref();
    (bytes.len() as u16).to_be_bytes().into_iter().chain(bytes.iter().copied())
}

/// The unread rest of a packet's body.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn integer(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes([self.byte()?, self.byte()?]))
    }

    pub fn prefixed(&mut self) -> Option<&'a [u8]> {
        let size = usize::from(self.integer()?);
        self.0.split_off(..size)
    }
}
