//! Where a frame's time went, from marks in the CL queue and GL timestamps.

use crate::{cl::Event, gl::Timestamp};

/// Milliseconds on the device. A time that the driver doesn't really give is `None`.
#[derive(Clone, Debug, Default)]
pub struct Stages {
    pub acquire: Option<f64>,
    /// The clear, every pass, and the palette or conversion.
    pub kernel: Option<f64>,
    pub release: Option<f64>,
    pub read: Option<f64>,
    pub upload: Option<f64>,
    pub draw: Option<f64>,
    pub passes: Vec<Option<f64>>,
}

impl Stages {
    pub const NAMES: [&str; 6] = ["acquire", "kernel", "release", "read", "upload", "draw"];

    /// For graphs, in the order of [`Self::NAMES`].
    pub const COLOURS: [[u8; 3]; 6] = [
        [0xef, 0x7d, 0x57],
        [0x41, 0xa6, 0xf6],
        [0xff, 0xcd, 0x75],
        [0xd9, 0x57, 0x83],
        [0xa9, 0x84, 0xe0],
        [0x5f, 0xc9, 0x80],
    ];

    /// In the order of [`Self::NAMES`].
    pub fn times(&self) -> [Option<f64>; 6] {
        [self.acquire, self.kernel, self.release, self.read, self.upload, self.draw]
    }

    /// The time between two readings of a device's clock.
    pub fn between(start: Option<u64>, end: Option<u64>) -> Option<f64> {
        // Drivers with no clock give zeros or count up by one, as rusticl does.
        let nanoseconds = end?.checked_sub(start.filter(|&start| start > 100)?).filter(|&span| span > 100)?;
        Some(nanoseconds as f64 / 1e6)
    }
}

/// The marks of one frame.
#[derive(Default)]
pub struct Marks {
    /// Before and after the acquire, after each pass, and before the release.
    pub cl: Vec<Event>,
    /// The release, for the frame that ended its batch.
    pub released: Option<Event>,
    /// Before and after the upload, and after the draw.
    pub gl: Vec<Timestamp>,
}

impl Marks {
    /// Call when the frame has been drawn. `copied` says that the frame went through host memory.
    pub fn stages(&self, copied: bool) -> Stages {
        let cl: Vec<_> = self.cl.iter().map(Event::time).collect();
        let gl: Vec<_> = self.gl.iter().map(|stamp| Some(stamp.read())).collect();
        let [start, acquired, .., computed] = cl[..] else { return Stages::default() };
        let released = self.released.as_ref().and_then(Event::time);
        let (handover, on_gl) =
            (Stages::between(computed, released), |at| Stages::between(*gl.get(at)?, *gl.get(at + 1)?));
        Stages {
            acquire: Stages::between(start, acquired).filter(|_| !copied),
            kernel: Stages::between(acquired, computed),
            release: handover.filter(|_| !copied),
            read: handover.filter(|_| copied),
            upload: on_gl(0).filter(|_| copied),
            draw: on_gl(1),
            passes: cl[1..cl.len() - 1].windows(2).map(|pair| Stages::between(pair[0], pair[1])).collect(),
        }
    }
}
