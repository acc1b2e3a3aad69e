//! A camera, captured by ffmpeg. Only its newest frame is kept.

use std::{
    fmt,
    io::{self, BufRead},
    sync::{Arc, Mutex, PoisonError, Weak},
    thread,
    time::{Duration, Instant},
};

use image::RgbaImage;

use super::{
    Conversion, FrameBytes, Pace, Source,
    ffmpeg::{Job, Running},
    newest::{Newest, Publisher},
    still,
};
use crate::{Size, system::capture};

type NewestFrame = Newest<Option<Arc<RgbaImage>>>;

/// A camera can be opened only once at a time, so all who name it share it.
static OPEN: Mutex<Vec<(String, Weak<NewestFrame>)>> = Mutex::new(Vec::new());

/// It stays open for as long as there is a clone of this.
#[derive(Clone)]
pub struct Camera {
    pub size: Size,
    frame: Arc<NewestFrame>,
}

/// The next of a stream of PAM pictures, each of which says its own size.
fn read_picture(ffmpeg: &mut Running) -> io::Result<Option<RgbaImage>> {
    let mut size = Size::new(0, 0);
    for line in ffmpeg.output().lines() {
        match line?.split_once(' ') {
            Some(("WIDTH", number)) => size.width = number.parse().map_err(io::Error::other)?,
            Some(("HEIGHT", number)) => size.height = number.parse().map_err(io::Error::other)?,
            // The last line before the pixels is `ENDHDR`.
            None if size.height > 0 => break,
            _ => {}
        }
    }
    if size.area() == 0 {
        return Ok(None);
    }
    let bytes = ffmpeg.read_block(4 * still::check_size(size)?.area())?;
    Ok(bytes.and_then(|bytes| RgbaImage::from_raw(size.width, size.height, bytes)))
}

fn capture_frames(name: &str, newest: &Publisher<Option<Arc<RgbaImage>>>) -> io::Result<()> {
    let mut ffmpeg = Job::new("ffmpeg")
        .options("-fflags nobuffer -probesize 32 -analyzeduration 0 -threads 1")
        .capture(&capture::camera(name)?)
        .options("-vf settb=1,setpts=N -r 1 -pix_fmt rgba -c:v pam -threads 1 -flush_packets 1 -f image2pipe pipe:1")
        .tied_to_thread()
        .start()?;
    while let Some(picture) = read_picture(&mut ffmpeg)? {
        newest.update(|frame| *frame = Some(Arc::new(picture)))?;
    }
    Err(ffmpeg.loss())
}

impl Camera {
    /// Opens the camera with this `name`, unless it is open, and waits for its first frame.
    pub fn open(name: &str) -> io::Result<Self> {
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|(_, frame)| frame.upgrade().is_some_and(|frame| frame.read(|_| ()).is_ok()));
        let shared = open.iter().find(|(other, _)| other == name).and_then(|(_, frame)| frame.upgrade());
        let frame = shared.unwrap_or_else(|| {
            let own_name = name.to_owned();
            let frame = Newest::kept_by(None, move |newest| capture_frames(&own_name, newest));
            open.push((name.into(), Arc::downgrade(&frame)));
            frame
        });
        let first = frame.wait_for(Clone::clone)?;
        Ok(Self { size: Size::new(first.width(), first.height()), frame })
    }

    pub fn watch(&self, conversion: Conversion) -> Box<dyn Source<FrameBytes>> {
        let frame = self.frame.clone();
        let converted = Newest::kept_by(None, move |converted| {
            let mut last = None;
            loop {
                let is_new = |picture: &Arc<_>| last.as_ref().is_none_or(|last| !Arc::ptr_eq(last, picture));
                let picture = frame.wait_for(|picture| picture.clone().filter(is_new))?;
                let bytes = (conversion.apply)(RgbaImage::clone(last.insert(picture)).into());
                converted.update(|newest| *newest = Some(Arc::new(bytes)))?;
            }
        });
        Box::new(View { converted, origin: None })
    }
}

impl fmt::Debug for Camera {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Camera").field("size", &self.size).finish_non_exhaustive()
    }
}

struct View {
    converted: Arc<Newest<Option<Arc<FrameBytes>>>>,
    /// When it was first asked for an exact frame, and for which second.
    origin: Option<(Instant, f64)>,
}

impl Source<FrameBytes> for View {
    fn at(&mut self, seconds: f64, pace: Pace) -> io::Result<Option<Arc<FrameBytes>>> {
        // An export must wait for the time that it is about to show.
        if pace == Pace::Exact {
            self.converted.wait_for(Clone::clone)?;
            let (began, first) = *self.origin.get_or_insert((Instant::now(), seconds));
            thread::sleep(Duration::from_secs_f64((seconds - first - began.elapsed().as_secs_f64()).max(0.0)));
        }
        self.converted.read(|newest| newest.clone())
    }
}
