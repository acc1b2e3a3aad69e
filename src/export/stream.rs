//! Feeding an encoder while the next frames are computed, and the encoder that writes frames as they are.

use std::{io::Write, thread};

use super::{Encoder, failed, join};
use crate::{Pixels, Result};

pub struct Raw<W>(pub W);

impl<W: Write + Send> Encoder for Raw<W> {
    fn frame(&mut self, pixels: Pixels) -> Result<()> {
        self.0.write_all(pixels.bytes()).map_err(failed)
    }

    fn finish(self: Box<Self>) -> Result<Option<String>> {
        Ok(None)
    }
}

/// Encodes `frames`, each scaled by `scale`, on another thread while this one gets the next.
pub fn encode(
    frames: impl Iterator<Item = Result<Pixels>>,
    scale: u32,
    mut encoder: Box<dyn Encoder>,
) -> Result<Option<String>> {
    let (sender, receiver) = crossbeam_channel::bounded::<Pixels>(2);
    let encoding = thread::spawn(move || -> Result<_> {
        for pixels in receiver {
            encoder.frame(pixels.scaled(scale))?;
        }
        Ok(encoder)
    });
    let feed = move || -> Result<()> {
        for pixels in frames {
            // An encoder that fails hangs up, and its error is the one to give.
            if sender.send(pixels?).is_err() {
                break;
            }
        }
        Ok(())
    };
    let fed = feed();
    let encoder = join(encoding)?;
    fed?;
    encoder.finish()
}
