//! A packet's fields for the conformance log, under the standard's names.

use super::packet::{Kind, Packet, Reader, flag};

type Fields = Vec<(&'static str, String)>;

pub fn of(packet: &Packet) -> Fields {
    let mut fields = Fields::new();
    if packet.kind != Kind::Publish && packet.flags != Packet::empty(packet.kind).flags {
        fields.push(("Reserved flags", format!("{:04b}", packet.flags)));
    }
    if packet.length.len() > 4 {
        fields.push(("Malformed", "the Remaining Length has more than four bytes".into()));
    }
    let mut body = Reader(&packet.body);
    match decode(packet, &mut body, &mut fields) {
        None => fields.push(("Malformed", "the packet ends inside a field".into())),
        Some(()) if !body.0.is_empty() => fields.push(("Malformed", format!("{} bytes too many", body.0.len()))),
        Some(()) => {}
    }
    fields
}

fn decode(packet: &Packet, body: &mut Reader, fields: &mut Fields) -> Option<()> {
    use Kind::*;
    if matches!(packet.kind, Puback | Pubrec | Pubrel | Pubcomp | Subscribe | Suback | Unsubscribe | Unsuback) {
        fields.push(("Packet Identifier", body.integer()?.to_string()));
    }
    match packet.kind {
        Connect => connect(body, fields)?,
        Connack => {
            fields.push(("Session Present", (body.byte()? & 1).to_string()));
            fields.push(("Connect Return code", format!("{:#04x}", body.byte()?)));
        }
        Publish => {
            let message = packet.message()?;
            fields.push(("DUP", u8::from(message.dup).to_string()));
            fields.push(("QoS", message.qos.to_string()));
            fields.push(("RETAIN", u8::from(message.retain).to_string()));
            fields.push(("Topic Name", text(&message.topic)));
            fields.extend((message.qos > 0).then(|| ("Packet Identifier", message.id.to_string())));
            fields.push(("Payload", text(&message.payload)));
            body.0 = &[];
        }
        Subscribe | Unsubscribe => {
            while !body.0.is_empty() {
                fields.push(("Topic Filter", text(body.prefixed()?)));
                if packet.kind == Subscribe {
                    fields.push(("Requested QoS", body.byte()?.to_string()));
                }
            }
        }
        Suback => {
            while let Some(code) = body.byte() {
                fields.push(("Return Code", format!("{code:#04x}")));
            }
        }
        _ => {}
    }
    Some(())
}

fn connect(body: &mut Reader, fields: &mut Fields) -> Option<()> {
    fields.push(("Protocol Name", text(body.prefixed()?)));
    fields.push(("Protocol Level", body.byte()?.to_string()));
    let flags = body.byte()?;
    let parts = [
        ("User Name Flag", flag::USER_NAME),
        ("Password Flag", flag::PASSWORD),
        ("Will Retain", flag::WILL_RETAIN),
        ("Will QoS", flag::WILL_QOS_1 | flag::WILL_QOS_2),
        ("Will Flag", flag::WILL),
        ("Clean Session", flag::CLEAN_SESSION),
        ("Reserved", flag::RESERVED),
    ];
    let set = parts.into_iter().filter(|(_, mask)| flags & mask != 0);
    fields.push(("Connect Flags", format!("{flags:#04x}")));
    fields.extend(set.map(|(name, mask)| (name, ((flags & mask) >> mask.trailing_zeros()).to_string())));
    fields.push(("Keep Alive", body.integer()?.to_string()));
    fields.push(("Client Identifier", text(body.prefixed()?)));
    for (name, mask) in [("Will Topic", flag::WILL), ("Will Message", flag::WILL), ("User Name", flag::USER_NAME)] {
        if flags & mask != 0 {
            fields.push((name, text(body.prefixed()?)));
        }
    }
    if flags & flag::PASSWORD != 0 {
        // Escaping would hide a secret from the host, which masks it.
        fields.push(("Password", format!("{} bytes", body.prefixed()?.len())));
    }
    Some(())
}

/// In quotes, with every byte outside printable ASCII escaped, so that names which look alike can be told apart.
pub fn text(bytes: &[u8]) -> String {
    format!("\"{}\"", bytes.escape_ascii())
}
