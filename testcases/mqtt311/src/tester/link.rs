//! One Network Connection, as a point of control and observation.

use super::fields;
use super::packet::Packet;
use crate::forms::{HOST, PORT, QUIET_MS, REPLY_MS};
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};
use teebox_sdk::prelude::{Pco, log};

pub fn reply_time() -> Duration {
    Duration::from_millis(REPLY_MS.get())
}

pub fn quiet_time() -> Duration {
    Duration::from_millis(QUIET_MS.get())
}

fn reach(address: SocketAddr) -> io::Result<TcpStream> {
    let stream = TcpStream::connect_timeout(&address, reply_time())?;
    // On WASI, `connect_timeout` also gives a stream whose connection was refused.
    stream.take_error()?.map_or_else(|| stream.peer_addr(), Err)?;
    Ok(stream)
}

/// How a wait ended.
pub enum Heard {
    Packet(Packet),
    Close,
    Nothing,
}

pub struct Link {
    pco: Pco,
    stream: TcpStream,
    unread: Vec<u8>,
    closed: bool,
}

impl Link {
    pub fn open(name: &str) -> Result<Self, String> {
        let (host, port) = (HOST.get(), PORT.get());
        let stream = (host.as_str(), port).to_socket_addrs().and_then(|addresses| {
            let none = Err(ErrorKind::AddrNotAvailable.into());
            addresses.fold(none, |earlier, address| earlier.or_else(|_| reach(address)))
        });
        let stream = stream.map_err(|error| format!("no connection to {host}, port {port}: {error}"))?;
        Ok(Self { pco: Pco::new(name), stream, unread: Vec::new(), closed: false })
    }

    pub fn name(&self) -> &str {
        self.pco.name()
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// Sends them in one write. A write that fails is no error: the next read tells that the server has closed.
    pub fn send(&mut self, packets: &[Packet]) {
        if let Err(error) = self.stream.write_all(&packets.iter().flat_map(Packet::bytes).collect::<Vec<_>>()) {
            return log!("{}: could not send: {error}", self.name());
        }
        for packet in packets {
            self.pco.sent(&packet.kind.name(), &fields::of(packet), &packet.bytes());
        }
    }

    pub fn hear(&mut self, deadline: Instant) -> Heard {
        let mut buffer = [0; 4096];
        let mut is_late = false;
        loop {
            if let Some(packet) = Packet::take(&mut self.unread) {
                self.pco.received(&packet.kind.name(), &fields::of(&packet), &packet.bytes());
                return Heard::Packet(packet);
            }
            if self.closed {
                return Heard::Close;
            }
            if is_late {
                return Heard::Nothing;
            }
            // One more read follows the deadline, so that a tester that was held up does not blame the server.
            let left = deadline.saturating_duration_since(Instant::now());
            is_late = left.is_zero();
            let patience = Some(left.max(Duration::from_millis(1)));
            self.stream.set_read_timeout(patience).expect("a socket takes any time limit above zero");
            match self.stream.read(&mut buffer).map_err(|error| error.kind()) {
                Err(ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted) => {}
                // WASI reports a reset as a plain I/O error.
                Ok(0) | Err(_) => {
                    log!("{}: the server closed the connection", self.name());
                    self.closed = true;
                }
                Ok(size) => self.unread.extend(&buffer[..size]),
            }
        }
    }

    pub fn close(&mut self) {
        if !std::mem::replace(&mut self.closed, true) {
            // It fails only if the server was first.
            let _ = self.stream.shutdown(Shutdown::Both);
        }
    }
}
