//! Sockets reach only what was granted. No lookup by a guest leaves the host: granted names were resolved before.

use super::{answer, attribute, interface};
use crate::access::Access;
use crate::guest::Guest;
use crate::test_log::SharedLog;
use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use wasmtime::Result;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::WasiCtxBuilder;
use wasmtime_wasi::p2::Network;
use wasmtime_wasi::p2::bindings::sockets::ip_name_lookup::{Host, ResolveAddressStream};
use wasmtime_wasi::p2::bindings::sockets::network::{ErrorCode, IpAddress};
use wasmtime_wasi::sockets::{SocketAddrUse, WasiSocketsView};

/// The addresses that each open lookup has yet to give.
pub type Lookups = HashMap<u32, std::vec::IntoIter<IpAddr>>;

/// Whether `host`, a name or an address, was granted on `port`; with `None`, on every port.
pub fn is_granted(access: &Access, host: &str, port: Option<u16>) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>().ok().map(|address| address.to_canonical());
    access.network.iter().filter(|endpoint| endpoint.port.is_none() || endpoint.port == port).any(|endpoint| {
        address
            .map_or_else(|| endpoint.host.eq_ignore_ascii_case(host), |address| endpoint.addresses.contains(&address))
    })
}

pub fn deny(access: &Access, log: &SharedLog, action: &str, host: &str, port: Option<u16>) {
    let target = format!("{host}:{}", port.map_or("*".to_owned(), |port| port.to_string()));
    let shown = if port.is_some() { &target } else { host };
    let allow = format!("<grant network={}/>", attribute(&target));
    log.lock().deny(format!("{action} {shown} was denied"), allow, &access.secrets);
}

fn permits(access: &Access, log: &SharedLog, address: SocketAddr, usage: SocketAddrUse) -> bool {
    let host = if address.is_ipv6() { format!("[{}]", address.ip()) } else { address.ip().to_string() };
    let (action, port) = match usage {
        // Every outgoing socket takes a free port. Nothing comes in through it unless that is granted too.
        SocketAddrUse::TcpBind | SocketAddrUse::UdpBind if address.port() == 0 => return true,
        SocketAddrUse::TcpAccept => return true,
        SocketAddrUse::UdpReceive => return is_granted(access, &host, Some(address.port())),
        SocketAddrUse::TcpBind | SocketAddrUse::UdpBind | SocketAddrUse::TcpListen => ("listening on", None),
        SocketAddrUse::TcpConnect => ("connecting to", Some(address.port())),
        SocketAddrUse::UdpSend => ("sending to", Some(address.port())),
    };
    let granted = is_granted(access, &host, port);
    if !granted {
        deny(access, log, action, &host, port);
    }
    granted
}

pub fn restrict(builder: &mut WasiCtxBuilder, access: &Arc<Access>, log: &SharedLog) {
    let (access, log) = (Arc::clone(access), log.clone());
    builder
        .allow_tcp(true)
        .allow_udp(true)
        .allow_ip_name_lookup(true)
        .socket_addr_check(move |address, usage| Box::pin(std::future::ready(permits(&access, &log, address, usage))));
}

fn resolve(
    guest: &mut Guest,
    network: Resource<Network>,
    name: &str,
) -> Result<(Result<Resource<ResolveAddressStream>, ErrorCode>,)> {
    let granted = guest.access.network.iter().find(|endpoint| endpoint.host.eq_ignore_ascii_case(name));
    let addresses = match (name.trim_matches(['[', ']']).parse::<IpAddr>(), granted) {
        (Ok(literal), _) => vec![literal],
        (_, Some(endpoint)) => endpoint.addresses.clone(),
        (_, None) => {
            deny(&guest.access, &guest.log, "looking up", name, None);
            return Ok((Err(ErrorCode::AccessDenied),));
        }
    };
    // Only wasmtime can make the stream. It gets a literal, which it does not look up, and we give the answers.
    let stream = answer(guest.sockets().resolve_addresses(network, Ipv4Addr::LOCALHOST.to_string()))?;
    if let Ok(stream) = &stream.0 {
        guest.wasi.lookups.insert(stream.rep(), addresses.into_iter());
    }
    Ok(stream)
}

pub fn add_to_linker(linker: &mut Linker<Guest>) -> Result<()> {
    let mut lookup = interface(linker, "sockets/ip-name-lookup")?;
    lookup.func_wrap("resolve-addresses", |mut store, (network, name): (Resource<Network>, String)| {
        resolve(store.data_mut(), network, &name)
    })?;
    lookup.func_wrap(
        "[method]resolve-address-stream.resolve-next-address",
        |mut store, (stream,): (Resource<ResolveAddressStream>,)| {
            let next = store.data_mut().wasi.lookups.get_mut(&stream.rep()).and_then(Iterator::next);
            Ok((Ok::<_, ErrorCode>(next.map(IpAddress::from)),))
        },
    )
}
