//! A child process's side of its pipes. It doesn't outlive its parent.

use std::{fs::File, io, thread};

use serde::de::DeserializeOwned;

use super::wire;
use crate::{
    Error, Result,
    system::{self, Stream},
};

/// Takes standard output for the caller alone. What kernels and drivers print goes to standard error from now on.
pub fn take_output() -> Result<File> {
    system::redirect(Stream::Output, &io::stderr()).map_err(Error::io("redirect standard output"))
}

/// The parent's messages. The pipe closes however the parent ends, and this process then calls `clean_up` and ends too.
pub fn listen<T: DeserializeOwned + Send + 'static>(
    clean_up: impl FnOnce() + Send + 'static,
) -> Result<crossbeam_channel::Receiver<T>> {
    system::defer_to_parent().map_err(Error::io("handle Ctrl-C"))?;
    let (sender, receiver) = crossbeam_channel::unbounded();
    let mut input = system::take_input().map_err(Error::io("read standard input"))?;
    thread::spawn(move || {
        while let Some(message) = wire::receive(&mut input) {
            let _ = sender.send(message);
        }
        clean_up();
        system::exit(1)
    });
    Ok(receiver)
}

/// Ends the process at once, but not before what its kernels have printed is out.
pub fn finish(status: u8) -> ! {
    system::flush_c_output();
    system::exit(status)
}
