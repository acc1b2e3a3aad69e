//! Listening for OSC on a UDP port.

use std::{
    net::{Ipv4Addr, SocketAddr, UdpSocket},
    thread,
};

use rosc::{OscColor, OscMessage, OscPacket, OscType};

use crate::viewer::{Controller, remote::Request};

/// Bundles are read by recursion, so this also bounds the stack.
const LARGEST_PACKET: usize = 4096;

/// `PORT`, which is on the loopback address, or `ADDRESS:PORT`.
pub fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let local = text.parse().map(|port| SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port));
    local.or(text.parse()).map_err(|_| "write a port such as 9000, or an address and a port such as 0.0.0.0:9000")
}

pub fn listen(socket: UdpSocket, controller: Controller) {
    thread::spawn(move || {
        let mut packet = [0; LARGEST_PACKET + 1];
        loop {
            // Windows reports a packet that is too large as an error, and other systems cut it short.
            let length = socket.recv(&mut packet).unwrap_or(packet.len());
            for request in requests(&packet[..length]) {
                controller.send(request);
            }
        }
    });
}

pub fn requests(packet: &[u8]) -> Vec<Request> {
    if packet.len() > LARGEST_PACKET {
        return vec![Request::Complaint("an OSC packet is past the limit of 4096 bytes, and is ignored")];
    }
    let mut requests = Vec::new();
    match rosc::decoder::decode_udp(packet) {
        Ok(([], packet)) => unpack(packet, &mut requests),
        _ => requests.push(Request::Complaint("a packet is not valid OSC, and is ignored")),
    }
    requests
}

/// The time on a bundle is ignored: its messages are obeyed at once.
fn unpack(packet: OscPacket, requests: &mut Vec<Request>) {
    match packet {
        OscPacket::Bundle(bundle) => {
            for inner in bundle.content {
                unpack(inner, requests);
            }
        }
        OscPacket::Message(OscMessage { addr, args }) => requests.push(match args.into_iter().map(spell).collect() {
            Some(values) => Request::Message { address: addr.trim_start_matches('/').into(), values },
            None => Request::Complaint("an OSC message has a value that is no number, switch, colour or word"),
        }),
    }
}

/// `value` as it would be written in a pragma.
fn spell(value: OscType) -> Option<String> {
    Some(match value {
        OscType::Int(number) => number.to_string(),
        OscType::Long(number) => number.to_string(),
        OscType::Float(number) => number.to_string(),
        OscType::Double(number) => number.to_string(),
        OscType::Bool(switch) => switch.to_string(),
        OscType::String(word) => word,
        OscType::Color(OscColor { red, green, blue, alpha }) => format!("#{red:02x}{green:02x}{blue:02x}{alpha:02x}"),
        _ => return None,
    })
}
