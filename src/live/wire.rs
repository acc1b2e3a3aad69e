//! Starting pixcl's own child processes, and the messages on their pipes.

use std::{
    io::{self, Read, Write},
    process::{Command, Stdio},
};

use serde::{Serialize, de::DeserializeOwned};

/// The environment variable that tells a child what it is.
pub const ROLE: &str = "PIXCL_ROLE";

/// This program again, in `role`, with pipes for its input and output.
pub fn command(role: &str) -> io::Result<Command> {
    let mut command = crate::system::own_program(&format!("pixcl-{role}"))?;
    command.env(ROLE, role).stdin(Stdio::piped()).stdout(Stdio::piped());
    Ok(command)
}

pub fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut bytes = vec![0; 8];
    postcard::to_extend(message, &mut bytes).map_err(io::Error::other)?;
    let length = bytes.len() as u64 - 8;
    bytes[..8].copy_from_slice(&length.to_le_bytes());
    pipe.write_all(&bytes)
}

/// `None` when the other end has gone.
pub fn receive<T: DeserializeOwned>(pipe: &mut impl Read) -> Option<T> {
    let mut length = [0; 8];
    let mut bytes = Vec::new();
    pipe.read_exact(&mut length).ok()?;
    pipe.take(u64::from_le_bytes(length)).read_to_end(&mut bytes).ok()?;
    postcard::from_bytes(&bytes).ok()
}
