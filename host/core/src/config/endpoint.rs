//! `HOST:PORT`.

use crate::text::quoted;
use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

/// `127.0.0.1:1883`, `[::1]:80`, `example.org:*`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Endpoint {
    pub host: Host,
    /// `None` for `*`, any port.
    pub port: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Host {
    /// An IPv4 address written as IPv6 is held as IPv4.
    Ip(IpAddr),
    /// In lowercase, without a final dot.
    Name(String),
}

impl Endpoint {
    pub fn admits_port(&self, port: u16) -> bool {
        self.port.is_none_or(|granted| granted == port)
    }
}

impl FromStr for Endpoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.contains('/') {
            return Err("write HOST:PORT, without a scheme, path or netmask".to_owned());
        }
        let (host, port) = (text.trim().rsplit_once(':'))
            .filter(|(_, port)| !port.ends_with(']'))
            .ok_or("write HOST:PORT, such as 127.0.0.1:1883; the port `*` means any")?;
        if host.contains(':') && !host.starts_with('[') {
            return Err("write an IPv6 address in brackets, such as [::1]:80".to_owned());
        }
        let port = match port.parse() {
            Ok(port @ 1..) => Some(port),
            _ if port == "*" => None,
            _ => return Err(format!("{} is not a port: write 1 to 65535, or `*`", quoted(port))),
        };
        Ok(Endpoint { host: host.parse()?, port })
    }
}

impl FromStr for Host {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bare = text.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(text);
        if let Ok(ip) = bare.parse::<IpAddr>() {
            return Ok(Host::Ip(ip.to_canonical()));
        }
        let name = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        let is_label = |label: &str| {
            (1..=63).contains(&label.len()) && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
        };
        // Resolvers read `127.1` as an address.
        let is_numeric = name.rsplit('.').next().is_some_and(|last| last.bytes().all(|b| b.is_ascii_digit()));
        if name.len() <= 253 && name.split('.').all(is_label) && !is_numeric {
            return Ok(Host::Name(name));
        }
        Err(format!("{} is not a host: write one IP address, or one name in ASCII", quoted(text)))
    }
}

/// Without brackets, as a resolver takes it.
impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Host::Ip(ip) => ip.fmt(f),
            Host::Name(name) => name.fmt(f),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            Host::Ip(IpAddr::V6(ip)) => write!(f, "[{ip}]:")?,
            host => write!(f, "{host}:")?,
        }
        match self.port {
            Some(port) => write!(f, "{port}"),
            None => f.write_str("*"),
        }
    }
}
