//! The loops that are timed. The routes go through the viewer's own calls, and all the cases share its quad pass.

use std::time::{Duration, Instant};

use crate::{
    Interop, Pixels, Result, Route, SharedTexture, Size,
    cl::{self, Event, Image, Inputs, Runner},
    gl::{Gl, Placement, Quad, Texture, Timestamp},
    interop::{Handover, Ring, Stages},
    pixels::Format,
    stats, watchdog,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Case {
    /// With this many frames in flight.
    Route(Route, usize),
    /// The vendors' samples: glFinish, acquire, kernel, release, clFinish, draw.
    Textbook,
    /// A blocking read to the heap, glTexSubImage2D, draw.
    NaiveReadback,
    KernelOnly,
    DrawOnly,
}

impl Case {
    pub fn name(self) -> &'static str {
        match self {
            Self::Route(route, _) => route.name(),
            Self::Textbook => "textbook",
            Self::NaiveReadback => "naive-readback",
            Self::KernelOnly => "kernel-only",
            Self::DrawOnly => "draw-only",
        }
    }

    pub fn is_floor(self) -> bool {
        matches!(self, Self::KernelOnly | Self::DrawOnly)
    }
}

/// What the cases of one size share. Draws go to whatever framebuffer is bound.
pub struct Rig<'a> {
    pub gl: &'a Gl,
    pub quad: &'a Quad,
    pub runner: Runner,
    pub seed: u64,
    pub timeout: Duration,
}

/// What a run is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The headline figure: nothing is added to the loop.
    Speed,
    /// Marks between the stages. A floor also waits for each frame, which gives its latency.
    Stages,
    /// The baselines clear the screen, so that any sketch gives the same picture as on the routes.
    Picture,
}

/// Milliseconds.
#[derive(Default)]
pub struct Samples {
    pub intervals: Vec<f64>,
    pub latencies: Vec<f64>,
    pub stages: Vec<Stages>,
}

pub enum Loop {
    Route(Box<SharedTexture>),
    Textbook(Box<dyn Ring>),
    NaiveReadback(Image, Pixels, Texture),
    KernelOnly(Image),
    DrawOnly(Texture),
}

impl Rig<'_> {
    pub fn inputs(&self, frame: u64) -> Inputs {
        Inputs::of_frame(frame, 60.0, &self.runner.plan, self.seed)
    }

    fn draw(&self, texture: &Texture) {
        let size = self.runner.canvas;
        self.quad.draw(texture, &Placement::new(size, size, None), size);
    }

    fn baseline_kernel(&mut self, frame: u64, image: &Image, purpose: Purpose) -> Result<()> {
        let inputs = self.inputs(frame);
        if purpose == Purpose::Picture {
            self.runner.frame(&inputs, image, None)
        } else {
            self.runner.frame_uncleared(&inputs, image, None)
        }
    }
}

/// The marks of one frame of a baseline or a floor.
struct Stopwatch<'a> {
    /// Each is `None` when that API isn't being timed.
    queue: Option<&'a ocl::Queue>,
    gl: Option<&'a Gl>,
    events: Vec<Event>,
    stamps: Vec<Timestamp>,
}

impl Stopwatch<'_> {
    fn cl(&mut self) -> Result<()> {
        self.queue.map(Event::marker).transpose().map(|event| self.events.extend(event))
    }

    fn gl(&mut self) -> Result<()> {
        self.gl.map(Timestamp::new).transpose().map(|stamp| self.stamps.extend(stamp))
    }

    fn cl_span(&self, from: usize) -> Option<f64> {
        Stages::between(self.events.get(from)?.time(), self.events.get(from + 1)?.time())
    }

    fn gl_span(&self, from: usize) -> Option<f64> {
        Stages::between(Some(self.stamps.get(from)?.read()), Some(self.stamps.get(from + 1)?.read()))
    }
}

impl Loop {
    pub fn new(case: Case, interop: &Interop, gl: &Gl, picture: &Pixels) -> Result<Self> {
        let size: Size = picture.size();
        let image = || Image::new(interop.cl(), size, Format::Rgba8);
        Ok(match case {
            Case::Route(route, in_flight) => Self::Route(interop.texture_on(route, size, in_flight)?.into()),
            Case::Textbook => {
                interop.test(Route::GlSharing)?;
                Self::Textbook(interop.ring(Route::GlSharing, Handover::Finish, size, 1)?)
            }
            Case::NaiveReadback => Self::NaiveReadback(image()?, Pixels::black(size), Texture::new(gl, size)?),
            Case::KernelOnly => Self::KernelOnly(image()?),
            Case::DrawOnly => Self::DrawOnly(Texture::new(gl, size).inspect(|texture| texture.upload(picture))?),
        })
    }

    /// Computes and draws frames `0..count`, and returns when the GPU has done all of it.
    pub fn run(&mut self, rig: &mut Rig, count: u64, purpose: Purpose, samples: &mut Samples) -> Result<()> {
        let (mut last, mut submitted) = (Instant::now(), 0);
        for frame in 0..count {
            let _watch = watchdog::frame(rig.timeout);
            let is_last = frame + 1 == count;
            if let Self::Route(texture) = self {
                texture.time_stages(purpose == Purpose::Stages);
                while submitted < count && texture.wants_frame() {
                    let inputs = rig.inputs(submitted);
                    texture.compute(&mut rig.runner, &inputs)?;
                    submitted += 1;
                }
                let mut frame = texture.present()?;
                rig.draw(frame.gl_texture());
                frame.drawn()?;
                drop(frame);
                if is_last {
                    texture.land_all();
                }
                for landed in texture.take_landed() {
                    samples.latencies.push(stats::milliseconds(landed.latency));
                    samples.stages.extend(landed.stages);
                }
            } else {
                // A floor waits now and then all the same, or its queue would grow without bound.
                self.plain_frame(rig, frame, purpose, is_last || frame % 256 == 255, samples)?;
            }
            let now = Instant::now();
            samples.intervals.push(stats::milliseconds(now - std::mem::replace(&mut last, now)));
        }
        Ok(())
    }

    fn plain_frame(
        &mut self,
        rig: &mut Rig,
        frame: u64,
        purpose: Purpose,
        must_wait: bool,
        samples: &mut Samples,
    ) -> Result<()> {
        let (queue, gl, start, is_timed) = (rig.runner.queue(), rig.gl, Instant::now(), purpose == Purpose::Stages);
        let on_gl = (is_timed && !gl.is_software()).then_some(gl);
        let mut watch =
            Stopwatch { queue: is_timed.then_some(&**queue), gl: on_gl, events: Vec::new(), stamps: Vec::new() };
        let draw = |rig: &Rig, texture: &Texture, watch: &mut Stopwatch| {
            watch.gl()?;
            rig.draw(texture);
            watch.gl()
        };
        let is_floor = matches!(self, Self::KernelOnly(_) | Self::DrawOnly(_));
        let waits = must_wait || is_timed || !is_floor;
        let stages = match self {
            Self::Route(_) => unreachable!("a route has its own loop"),
            Self::Textbook(ring) => {
                watch.cl()?;
                ring.acquire(&queue, &[0])?;
                watch.cl()?;
                rig.baseline_kernel(frame, ring.image(0), purpose)?;
                watch.cl()?;
                watch.events.push(ring.release(&queue, &[0])?);
                cl::finish(&queue)?;
                draw(rig, ring.texture(0), &mut watch)?;
                // This is the next frame's glFinish, which leaves the one in `acquire` nothing to wait for.
                gl.drain();
                Stages {
                    acquire: watch.cl_span(0),
                    kernel: watch.cl_span(1),
                    release: watch.cl_span(2),
                    draw: watch.gl_span(0),
                    ..<_>::default()
                }
            }
            Self::NaiveReadback(image, pixels, texture) => {
                watch.cl()?;
                rig.baseline_kernel(frame, image, purpose)?;
                watch.cl()?;
                image.read(&queue, pixels)?;
                watch.cl()?;
                watch.gl()?;
                texture.upload(pixels);
                draw(rig, texture, &mut watch)?;
                gl.drain();
                cl::finish(&queue)?;
                Stages {
                    kernel: watch.cl_span(0),
                    read: watch.cl_span(1),
                    upload: watch.gl_span(0),
                    draw: watch.gl_span(1),
                    ..<_>::default()
                }
            }
            Self::KernelOnly(image) => {
                watch.cl()?;
                let inputs = rig.inputs(frame);
                rig.runner.frame(&inputs, image, None)?;
                watch.cl()?;
                if waits { cl::finish(&queue) } else { cl::flush(&queue) }?;
                Stages { kernel: watch.cl_span(0), ..<_>::default() }
            }
            Self::DrawOnly(texture) => {
                draw(rig, texture, &mut watch)?;
                // Unflushed, a tiling renderer would drop each draw that the next one covers.
                if waits {
                    gl.drain()
                } else {
                    gl.submit()
                }
                Stages { draw: watch.gl_span(0), ..<_>::default() }
            }
        };
        if is_timed || !is_floor {
            samples.latencies.push(stats::milliseconds(start.elapsed()));
        }
        samples.stages.extend(is_timed.then_some(stages));
        Ok(())
    }
}
