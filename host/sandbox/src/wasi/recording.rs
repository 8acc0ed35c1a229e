//! The host's own record of the bytes that cross a test's TCP connections.

use super::{answer, interface};
use crate::guest::Guest;
use crate::test_log::SharedLog;
use bytes::Bytes;
use std::net::SocketAddr;
use teebox_core::result::{Direction, Logged};
use wasmtime::Result;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::p2::bindings::sockets::tcp::HostTcpSocket;
use wasmtime_wasi::p2::pipe::{ClosedInputStream, ClosedOutputStream};
use wasmtime_wasi::p2::{
    DynInputStream, DynOutputStream, InputStream, OutputStream, Pollable, StreamResult, TcpSocket,
};
use wasmtime_wasi::sockets::WasiSocketsView;

pub fn add_to_linker(linker: &mut Linker<Guest>) -> Result<()> {
    let mut tcp = interface(linker, "sockets/tcp")?;
    tcp.func_wrap("[method]tcp-socket.finish-connect", |mut store, (socket,): (Resource<TcpSocket>,)| {
        let rep = socket.rep();
        let streams = answer(store.data_mut().sockets().finish_connect(socket))?;
        if let Ok((input, output)) = &streams.0 {
            record(store.data_mut(), rep, input, output)?;
        }
        Ok(streams)
    })?;
    tcp.func_wrap("[method]tcp-socket.accept", |mut store, (listener,): (Resource<TcpSocket>,)| {
        let accepted = answer(store.data_mut().sockets().accept(listener))?;
        if let Ok((socket, input, output)) = &accepted.0 {
            record(store.data_mut(), socket.rep(), input, output)?;
        }
        Ok(accepted)
    })
}

fn record(
    guest: &mut Guest,
    socket: u32,
    input: &Resource<DynInputStream>,
    output: &Resource<DynOutputStream>,
) -> Result<()> {
    if !guest.access.record_traffic {
        return Ok(());
    }
    let peer = guest.sockets().remote_address(Resource::new_borrow(socket));
    let peer = peer.map_or("a peer that has left".to_owned(), |address| SocketAddr::from(address).to_string());
    let socket = {
        let mut log = guest.log.lock();
        log.sockets += 1;
        let socket = log.sockets;
        log.add(Logged::Connected { socket, peer }, 0);
        socket
    };
    let tap = Tap { log: guest.log.clone(), socket, is_closed: false };
    let slot = guest.wasi.table.get_mut(input)?;
    *slot = Box::new(Tapped(std::mem::replace(slot, Box::new(ClosedInputStream)), tap.clone()));
    let slot = guest.wasi.table.get_mut(output)?;
    *slot = Box::new(Tapped(std::mem::replace(slot, Box::new(ClosedOutputStream)), tap));
    Ok(())
}

#[derive(Clone)]
struct Tap {
    log: SharedLog,
    socket: u32,
    is_closed: bool,
}

impl Tap {
    fn saw(&self, direction: Direction, bytes: &[u8]) {
        if !bytes.is_empty() {
            let mut log = self.log.lock();
            // The connection may be older than the test, where tests share an instance.
            log.sockets = log.sockets.max(self.socket);
            log.add(Logged::Traffic { socket: self.socket, direction, bytes: bytes.to_vec() }, bytes.len());
        }
    }
}

struct Tapped<Stream>(Stream, Tap);

#[wasmtime_wasi::async_trait]
impl InputStream for Tapped<DynInputStream> {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let Tapped(stream, tap) = self;
        let read = stream.read(size);
        match &read {
            Ok(bytes) => tap.saw(Direction::Received, bytes),
            Err(_) if tap.is_closed => {}
            Err(_) => {
                tap.is_closed = true;
                tap.log.lock().add(Logged::Closed { socket: tap.socket }, 0);
            }
        }
        read
    }

    async fn cancel(&mut self) {
        self.0.cancel().await;
    }
}

#[wasmtime_wasi::async_trait]
impl OutputStream for Tapped<DynOutputStream> {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.0.write(bytes.clone()).inspect(|()| self.1.saw(Direction::Sent, &bytes))
    }

    fn flush(&mut self) -> StreamResult<()> {
        self.0.flush()
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        self.0.check_write()
    }

    async fn cancel(&mut self) {
        self.0.cancel().await;
    }
}

#[wasmtime_wasi::async_trait]
impl<Stream: Pollable> Pollable for Tapped<Stream> {
    async fn ready(&mut self) {
        self.0.ready().await;
    }
}
