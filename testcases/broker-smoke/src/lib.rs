//! `configs/config_broker-smoke_.xml` starts mosquitto for this case, and lets it connect.

use std::io::{Read, Write};
use std::net::TcpStream;
use teebox_sdk::prelude::*;

const CONNECT: &[u8] = b"\x10\x0c\0\x04MQTT\x04\x02\0\x3c\0\0";
const ACCEPTED: &[u8] = b"\x20\x02\0\0";

fn receive(client: &mut TcpStream, expected: &[u8]) -> Result {
    let mut packet = vec![0; expected.len()];
    client.read_exact(&mut packet)?;
    require_eq!(packet, expected);
    Ok(())
}

fn connect() -> Result<TcpStream> {
    let mut client = TcpStream::connect(property("broker").ok_or("set the property `broker` to HOST:PORT")?)?;
    client.write_all(CONNECT)?;
    receive(&mut client, ACCEPTED)?;
    Ok(client)
}

#[case]
mod broker {
    use super::*;

    #[test]
    fn answers_a_ping() -> Result {
        let mut client = connect()?;
        client.write_all(b"\xc0\0")?;
        receive(&mut client, b"\xd0\0")
    }

    #[test]
    fn passes_a_message_to_a_subscriber() -> Result {
        const PUBLISH: &[u8] = b"\x30\x0b\0\x04newshello";
        let mut subscriber = connect()?;
        subscriber.write_all(b"\x82\x09\0\x01\0\x04news\0")?;
        receive(&mut subscriber, b"\x90\x03\0\x01\0")?;
        let mut publisher = connect()?;
        publisher.write_all(PUBLISH)?;
        receive(&mut subscriber, PUBLISH)
    }
}
