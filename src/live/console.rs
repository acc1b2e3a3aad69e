//! Listening to what kernels print, which drivers write to this process's standard output.

use std::{
    io::{self, BufRead, BufReader, Read},
    thread,
};

use crate::{
    Error, Result,
    sketch::debug::{Transcriber, Transcript},
    system,
};

/// A longer line is taken as several.
const LONGEST_LINE: u64 = 4096;

/// Has `hear` called, from another thread, with the transcript of each frame that is marked from now on.
pub fn listen(hear: impl Fn(Transcript) + Send + 'static) -> Result<()> {
    let failed = || Error::io("listen to the kernels");
    let (reader, writer) = io::pipe().map_err(failed())?;
    system::redirect(system::Stream::Output, &writer).map_err(failed())?;
    thread::spawn(move || {
        let mut reader = BufReader::with_capacity(1 << 16, reader);
        let mut transcriber = Transcriber::default();
        let mut line = Vec::new();
        while reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
            if let Some(transcript) = transcriber.hear(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n'])) {
                hear(transcript);
            }
            line.clear();
        }
    });
    Ok(())
}
