//! A proxy that makes a correct MQTT server a faulty one. It shares no code with the suite.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::ops::Range;
use std::thread;

pub const CONNECT: u8 = 1;
pub const CONNACK: u8 = 2;
pub const PUBLISH: u8 = 3;
pub const PUBACK: u8 = 4;
pub const PUBREL: u8 = 6;
pub const SUBSCRIBE: u8 = 8;
pub const SUBACK: u8 = 9;
pub const UNSUBSCRIBE: u8 = 10;
pub const UNSUBACK: u8 = 11;
pub const PINGRESP: u8 = 13;
pub const DISCONNECT: u8 = 14;

/// Changes a packet on its way, if it is one that the fault concerns.
pub type Plant = fn(&mut Frame);

#[derive(Clone, Default)]
pub struct Frame {
    pub is_from_client: bool,
    /// How many packets went this way before it.
    pub position: usize,
    pub first: u8,
    pub body: Vec<u8>,
    /// What is passed on: bytes before the packet, the packet unless it is swallowed, bytes after it.
    pub before: Vec<u8>,
    pub is_swallowed: bool,
    pub after: Vec<u8>,
    /// Bytes that go back to the packet's sender, ahead of any answer from its receiver.
    pub answer: Vec<u8>,
    /// The receiver is not told if the sender closes after it.
    pub hides_close: bool,
}

impl Frame {
    /// Whether it is of this type and goes to the server.
    pub fn up(&self, kind: u8) -> bool {
        self.is_from_client && self.first >> 4 == kind
    }

    pub fn down(&self, kind: u8) -> bool {
        !self.is_from_client && self.first >> 4 == kind
    }

    /// The string whose length stands at `at`.
    pub fn string(&self, at: usize) -> Range<usize> {
        let size = self.body.get(at..at + 2).map_or(0, |size| usize::from(size[0]) << 8 | usize::from(size[1]));
        (at + 2).min(self.body.len())..(at + 2 + size).min(self.body.len())
    }

    pub fn set_string(&mut self, at: usize, text: &[u8]) {
        self.body.splice(at..self.string(at).end, [&(text.len() as u16).to_be_bytes(), text].concat());
    }

    /// Changes each byte of a Topic Name, or of the first Topic Filter.
    pub fn map_topic(&mut self, change: impl Fn(u8) -> u8) {
        let topic = self.string(if self.first >> 4 == PUBLISH { 0 } else { 2 });
        self.body[topic].iter_mut().for_each(|byte| *byte = change(*byte));
    }

    /// Where the payload of a PUBLISH starts.
    pub fn payload_start(&self) -> usize {
        (self.string(0).end + if self.first & 6 == 0 { 0 } else { 2 }).min(self.body.len())
    }

    pub fn payload(&self) -> &[u8] {
        &self.body[self.payload_start()..]
    }

    pub fn set_payload(&mut self, payload: &[u8]) {
        self.body.splice(self.payload_start().., payload.to_vec());
    }

    pub fn bytes(&self) -> Vec<u8> {
        let length = match self.body.len() {
            size @ ..128 => vec![size as u8],
            size => vec![size as u8 | 0x80, (size >> 7) as u8],
        };
        [&[self.first], &length[..], &self.body].concat()
    }
}

/// Listens on a new port for as long as the test program runs, and gives that port.
pub fn serve(handle: impl Fn(TcpStream) + Send + Copy + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || listener.incoming().flatten().for_each(|client| drop(thread::spawn(move || handle(client)))));
    port
}

pub fn start(server_port: u16, plant: Plant) -> u16 {
    serve(move |client| {
        let server = TcpStream::connect(("127.0.0.1", server_port)).unwrap();
        thread::scope(|scope| {
            scope.spawn(|| relay(&client, &server, true, plant));
            relay(&server, &client, false, plant);
        });
    })
}

fn relay(mut from: &TcpStream, mut to: &TcpStream, is_from_client: bool, plant: Plant) {
    let _ = to.set_nodelay(true);
    let mut hides_close = false;
    for position in 0.. {
        let Ok((head, body)) = read_packet(from) else { break };
        let mut frame = Frame { is_from_client, position, first: head[0], body: body.clone(), ..Frame::default() };
        plant(&mut frame);
        hides_close = frame.hides_close;
        let packet = match frame {
            Frame { is_swallowed: true, .. } => Vec::new(),
            // A malformed length must stay so.
            _ if frame.first == head[0] && frame.body == body => [head, body].concat(),
            _ => frame.bytes(),
        };
        if from.write_all(&frame.answer).and(to.write_all(&[frame.before, packet, frame.after].concat())).is_err() {
            break;
        }
    }
    if !hides_close {
        let _ = to.shutdown(Shutdown::Write);
    }
}

/// The fixed header and the body.
fn read_packet(mut from: &TcpStream) -> io::Result<(Vec<u8>, Vec<u8>)> {
    let mut head = vec![0; 2];
    from.read_exact(&mut head)?;
    while head[head.len() - 1] & 0x80 != 0 {
        let mut digit = [0];
        from.read_exact(&mut digit)?;
        head.extend(digit);
    }
    let mut body = vec![0; head[1..].iter().rev().fold(0, |size, digit| size << 7 | usize::from(digit & 0x7f))];
    from.read_exact(&mut body)?;
    Ok((head, body))
}
