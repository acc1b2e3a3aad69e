//! Animated GIF and PNG files.

use std::{
    fs::File,
    io::{self, BufReader},
    path::{Path, PathBuf},
};

use image::{
    AnimationDecoder, ImageFormat,
    codecs::{gif::GifDecoder, png::PngDecoder},
};
use serde::{Deserialize, Serialize};

use super::{
    clip::{Clip, Decoder, Kind, Timed},
    still,
};
use crate::Size;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Animation {
    path: PathBuf,
    is_gif: bool,
    /// The seconds that each frame shows for.
    delays: Vec<f64>,
}

fn damaged(error: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("it is damaged or cut short: {error}"))
}

fn gif_delays(file: BufReader<File>) -> Result<(Size, Vec<f64>), gif::DecodingError> {
    let mut options = gif::DecodeOptions::new();
    options.skip_frame_decoding(true);
    let mut reader = options.read_info(file)?;
    let mut delays = Vec::new();
    while let Some(frame) = reader.next_frame_info()? {
        // Browsers show a frame that asks for less than a fiftieth of a second for a tenth.
        delays.push(if frame.delay < 2 { 0.1 } else { f64::from(frame.delay) / 100.0 });
    }
    Ok((Size::new(reader.width().into(), reader.height().into()), delays))
}

fn png_delays(file: BufReader<File>) -> Result<(Size, Vec<f64>), png::DecodingError> {
    let delay = |frame: &png::FrameControl| match (frame.delay_num, frame.delay_den) {
        (0, _) => 0.1,
        (count, 0) => f64::from(count) / 100.0,
        (count, per_second) => f64::from(count) / f64::from(per_second),
    };
    let mut reader = png::Decoder::new(file).read_info()?;
    let info = reader.info();
    let size = Size::new(info.width, info.height);
    let count = info.animation_control.map_or(0, |animation| animation.num_frames as usize);
    // The picture for viewers that can't animate may be the first frame, or no frame at all.
    let mut delays = Vec::from_iter(info.frame_control.as_ref().map(delay));
    while delays.len() < count {
        delays.push(delay(reader.next_frame_info()?));
    }
    Ok((size, delays))
}

/// A steady rate that misses no frame. If the delays have a common step that a GIF can show, it is the rate of that.
/// Otherwise it is fast enough for the timing to stay nearly right.
fn rate(delays: &[f64]) -> f64 {
    let shortest = delays.iter().copied().fold(f64::INFINITY, f64::min);
    let divides_all = |step: &f64| delays.iter().all(|delay| (delay / step - (delay / step).round()).abs() < 1e-6);
    let mut steps = (1..).map(|parts| shortest / f64::from(parts)).take_while(|&step| step > 0.0199);
    1.0 / steps.find(divides_all).unwrap_or(shortest.min(0.02))
}

/// Makes `delays` equal if they are only one steady rate, rounded to the format's `unit`. A GIF has 80 and 90 ms for 12 fps.
fn even_out(delays: &mut [f64], unit: f64) {
    if delays.iter().all(|&delay| delay == delays[0]) {
        return;
    }
    let mean = delays.iter().sum::<f64>() / delays.len() as f64;
    let fits = |period: &f64| {
        let mut drifts = delays.iter().scan(0.0, |drift, delay| {
            *drift += delay - period;
            Some(*drift)
        });
        // An encoder can only guess the last delay, which adds as much again to the rounding.
        drifts.all(|drift: f64| drift.abs() < 2.0 * unit) && delays.iter().all(|delay| (delay - period).abs() < unit)
    };
    // That guess also moves the mean off the whole rate that was meant.
    let all_but_last = &delays[..delays.len() - 1];
    let whole_rate = (all_but_last.len() as f64 / all_but_last.iter().sum::<f64>()).round();
    if let Some(period) = [1.0 / whole_rate, mean].into_iter().find(fits) {
        delays.fill(period);
    }
}

impl Animation {
    /// It is `None` if the picture doesn't move.
    pub(super) fn open(path: &Path, format: ImageFormat) -> io::Result<Option<Clip>> {
        let file = BufReader::new(File::open(path)?);
        let (size, mut delays) = match format {
            ImageFormat::Gif => gif_delays(file).map_err(damaged)?,
            ImageFormat::Png => png_delays(file).map_err(damaged)?,
            _ => return Ok(None),
        };
        if delays.len() < 2 {
            return Ok(None);
        }
        even_out(&mut delays, if format == ImageFormat::Gif { 0.00999 } else { 0.000999 });
        Ok(Some(Clip {
            size: still::check_size(size)?,
            is_deep: false,
            rate: Some(rate(&delays)),
            length: delays.iter().sum(),
            slack: Clip::LEAST_SLACK,
            sound: None,
            kind: Kind::Animation(Self { path: path.into(), is_gif: format == ImageFormat::Gif, delays }),
        }))
    }

    /// Each frame is drawn over the last, so decoding always starts at the first.
    pub(super) fn decode(&self) -> io::Result<Decoder> {
        let file = BufReader::new(File::open(&self.path)?);
        let frames = if self.is_gif {
            GifDecoder::new(file).map_err(damaged)?.into_frames()
        } else {
            PngDecoder::new(file).and_then(PngDecoder::apng).map_err(damaged)?.into_frames()
        };
        let starts =
            self.delays.clone().into_iter().scan(0.0, |time, delay| Some(std::mem::replace(time, *time + delay)));
        Ok(Box::new(
            starts
                .zip(frames)
                .map(|(start, frame)| Ok(Timed { start, picture: frame.map_err(damaged)?.into_buffer().into() })),
        ))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_rate_keeps_every_frame() {
        for (delays, rate) in
            [(&[0.1, 0.5][..], 10.0), (&[0.1, 0.15], 20.0), (&[0.03, 0.04], 50.0), (&[0.01; 2], 100.0)]
        {
            assert!((super::rate(delays) - rate).abs() < 1e-9, "{delays:?}");
        }
    }
}
