//! A child process's side of its pipes. It doesn't outlive its parent.

use std::{fs::File, io, thread};

use filedescriptor::{FileDescriptor, StdioDescriptor};
use serde::de::DeserializeOwned;

use super::wire;
use crate::{Error, Result};

/// Takes standard output for the caller alone. What kernels and drivers print goes to standard error from now on.
pub fn take_output() -> Result<File> {
    let output = FileDescriptor::redirect_stdio(&io::stderr(), StdioDescriptor::Stdout).and_then(|old| old.as_file());
    output.map_err(|error| Error::io("redirect standard output")(io::Error::other(error)))
}

/// The parent's messages. The pipe closes however the parent ends, and this process then calls `clean_up` and ends too.
pub fn listen<T: DeserializeOwned + Send + 'static>(
    clean_up: impl FnOnce() + Send + 'static,
) -> crossbeam_channel::Receiver<T> {
    let (sender, receiver) = crossbeam_channel::unbounded();
    thread::spawn(move || {
        while let Some(message) = wire::receive(&mut io::stdin()) {
            let _ = sender.send(message);
        }
        clean_up();
        exit(1)
    });
    receiver
}

/// Ends the process without running exit handlers, in which a driver with a stuck kernel would hang.
pub fn exit(status: u8) -> ! {
    signal_hook::low_level::exit(status.into())
}
