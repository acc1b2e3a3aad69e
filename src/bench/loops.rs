//! The loops that are timed. The routes go through the viewer's own calls, and all the cases share its quad pass.

use std::time::{Duration, Instant};

use super::case::Case;
use crate::{
    Interop, Pixels, Result, Route, SharedTexture,
    cl::{self, Event, Image},
    embedder::{SharedEmbedder, Task, Watch},
    gl::{Gl, Placement, Quad, Texture, Timestamp},
    interop::{self, Handover, Ring, Stage, StageTimes},
    pixels::Format,
    run::{Moment, Runner, Time},
    stats,
};

/// What the cases of one size share. Draws go to whatever framebuffer is bound.
pub struct Fixture<'a> {
    pub gl: &'a Gl,
    pub quad: &'a Quad,
    pub embedder: &'a SharedEmbedder,
    pub runner: Runner,
    pub seed: u64,
    pub timeout: Duration,
}

/// What a run is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// The headline figure, for which nothing is added to the loop.
    Speed,
    /// Marks between the stages. A floor also waits for each frame, which gives its latency.
    Stages,
    /// The baselines clear the screen, so that any sketch gives the same picture as on the routes.
    Picture,
}

/// Times in milliseconds.
#[derive(Default)]
pub struct Samples {
    pub intervals: Vec<f64>,
    pub latencies: Vec<f64>,
    pub times: Vec<StageTimes>,
}

pub enum FrameLoop {
    /// The texture, and its number of frames in flight.
    Route(Box<SharedTexture>, usize),
    Plain(PlainLoop),
}

/// A baseline or a floor.
pub enum PlainLoop {
    Textbook(Box<dyn Ring>),
    NaiveReadback(Image, Pixels, Texture),
    KernelOnly(Image),
    DrawOnly(Texture),
}

impl Fixture<'_> {
    pub fn moment(&self, frame: u64) -> Moment {
        Moment { time: Time::of_frame(frame, 60.0, &self.runner.plan), seed: self.seed, ..Moment::default() }
    }

    fn draw(&self, texture: &Texture) {
        let size = self.runner.canvas;
        self.quad.draw(texture, &Placement::new(size, size, None), size);
    }

    fn timed_draw(&self, texture: &Texture, stopwatch: &mut Stopwatch) -> Result<()> {
        stopwatch.mark_gl()?;
        self.draw(texture);
        stopwatch.mark_gl()
    }

    fn baseline_kernel(&mut self, frame: u64, image: &Image, goal: Goal) -> Result<()> {
        let moment = self.moment(frame);
        if goal == Goal::Picture {
            self.runner.frame(&moment, image, None)
        } else {
            self.runner.frame_uncleared(&moment, image)
        }
    }
}

/// The marks of one frame of a baseline or a floor. An API that is `None` isn't being timed.
struct Stopwatch<'a> {
    queue: Option<&'a ocl::Queue>,
    gl: Option<&'a Gl>,
    events: Vec<Event>,
    stamps: Vec<Timestamp>,
}

impl Stopwatch<'_> {
    fn mark_cl(&mut self) -> Result<()> {
        if let Some(queue) = self.queue {
            self.events.push(Event::marker(queue)?);
        }
        Ok(())
    }

    fn mark_gl(&mut self) -> Result<()> {
        if let Some(gl) = self.gl {
            self.stamps.push(Timestamp::new(gl)?);
        }
        Ok(())
    }

    /// The times between the marks, which stand round these stages of each API.
    fn read(&self, on_cl: &[Stage], on_gl: &[Stage]) -> StageTimes {
        let cl_spans = self.events.windows(2).map(|pair| interop::span(pair[0].time(), pair[1].time()));
        let gl_spans = self.stamps.windows(2).map(|pair| interop::span(Some(pair[0].read()), Some(pair[1].read())));
        StageTimes::of(on_cl.iter().copied().zip(cl_spans).chain(on_gl.iter().copied().zip(gl_spans)))
    }
}

impl FrameLoop {
    pub fn new(case: Case, in_flight: usize, interop: &Interop, gl: &Gl, picture: &Pixels) -> Result<Self> {
        let size = picture.size();
        let image = || Image::new(interop.cl(), size, Format::Rgba8);
        Ok(Self::Plain(match case {
            Case::Route(route) => {
                return Ok(Self::Route(interop.texture_on(route, size, in_flight)?.into(), in_flight));
            }
            Case::Textbook => {
                interop.test(Route::GlSharing)?;
                PlainLoop::Textbook(interop.ring(Route::GlSharing, Handover::Finish, size, 1)?)
            }
            Case::NaiveReadback => PlainLoop::NaiveReadback(image()?, Pixels::black(size), Texture::new(gl, size)?),
            Case::KernelOnly => PlainLoop::KernelOnly(image()?),
            Case::DrawOnly => {
                let texture = Texture::new(gl, size)?;
                texture.upload(picture);
                PlainLoop::DrawOnly(texture)
            }
        }))
    }

    /// Computes and draws frames `0..count`, and returns when the GPU has done all of it.
    pub fn run(&mut self, fixture: &mut Fixture, count: u64, goal: Goal, samples: &mut Samples) -> Result<()> {
        let mut last = Instant::now();
        let mut submitted = 0;
        let stride = self.stride();
        for frame in 0..count {
            let _watch = Watch::new(fixture.embedder, Task::Frame(fixture.timeout));
            let is_last = frame + 1 == count;
            match self {
                Self::Route(texture, _) => {
                    texture.time_stages(goal == Goal::Stages);
                    while submitted < count && texture.wants_frame() {
                        let moment = fixture.moment(submitted);
                        fixture.runner.frames_into(&[moment], texture)?;
                        submitted += 1;
                    }
                    draw_next(texture, fixture, is_last, samples)?;
                }
                // A floor waits now and then all the same, or its queue would grow without bound.
                Self::Plain(plain) => {
                    plain.frame(fixture, frame, goal, is_last || (frame + 1) % stride == 0, samples)?;
                }
            }
            // Between two waits for the GPU, the clock sees only submissions, so those frames share the time evenly.
            if is_last || (frame + 1) % stride == 0 {
                let frames = frame % stride + 1;
                let each = stats::milliseconds(last.elapsed()) / frames as f64;
                samples.intervals.extend(std::iter::repeat_n(each, frames as usize));
                last = Instant::now();
            }
        }
        Ok(())
    }

    /// The number of frames from one wait for the GPU to the next.
    fn stride(&self) -> u64 {
        match self {
            Self::Route(_, in_flight) => *in_flight as u64,
            Self::Plain(PlainLoop::KernelOnly(_) | PlainLoop::DrawOnly(_)) => 256,
            Self::Plain(_) => 1,
        }
    }
}

fn draw_next(texture: &mut SharedTexture, fixture: &Fixture, is_last: bool, samples: &mut Samples) -> Result<()> {
    let mut frame = texture.present()?;
    fixture.draw(frame.gl_texture());
    frame.drawn()?;
    drop(frame);
    if is_last {
        texture.land_all();
    }
    for landed in texture.take_landed() {
        samples.latencies.push(stats::milliseconds(landed.latency));
        samples.times.extend(landed.times);
    }
    Ok(())
}

impl PlainLoop {
    fn frame(
        &mut self,
        fixture: &mut Fixture,
        frame: u64,
        goal: Goal,
        must_wait: bool,
        samples: &mut Samples,
    ) -> Result<()> {
        let queue = fixture.runner.queue();
        let gl = fixture.gl;
        let is_timed = goal == Goal::Stages;
        let is_floor = matches!(self, Self::KernelOnly(_) | Self::DrawOnly(_));
        let waits = must_wait || is_timed;
        let start = Instant::now();
        let mut stopwatch = Stopwatch {
            queue: is_timed.then_some(&**queue),
            gl: (is_timed && !gl.is_software()).then_some(gl),
            events: Vec::new(),
            stamps: Vec::new(),
        };
        let (on_cl, on_gl): (&[_], &[_]) = match self {
            Self::Textbook(ring) => {
                stopwatch.mark_cl()?;
                ring.acquire(&queue, &[0])?;
                stopwatch.mark_cl()?;
                fixture.baseline_kernel(frame, ring.image(0), goal)?;
                stopwatch.mark_cl()?;
                stopwatch.events.push(ring.release(&queue, &[0])?);
                cl::finish(&queue)?;
                fixture.timed_draw(ring.texture(0), &mut stopwatch)?;
                // This is the next frame's glFinish, which leaves the one in `acquire` nothing to wait for.
                gl.drain();
                (&[Stage::Acquire, Stage::Kernel, Stage::Release], &[Stage::Draw])
            }
            Self::NaiveReadback(image, pixels, texture) => {
                stopwatch.mark_cl()?;
                fixture.baseline_kernel(frame, image, goal)?;
                stopwatch.mark_cl()?;
                image.read_into(&queue, pixels.rgba_mut().as_flattened_mut())?;
                stopwatch.mark_cl()?;
                stopwatch.mark_gl()?;
                texture.upload(pixels);
                fixture.timed_draw(texture, &mut stopwatch)?;
                gl.drain();
                cl::finish(&queue)?;
                (&[Stage::Kernel, Stage::Read], &[Stage::Upload, Stage::Draw])
            }
            Self::KernelOnly(image) => {
                stopwatch.mark_cl()?;
                let moment = fixture.moment(frame);
                fixture.runner.frame(&moment, image, None)?;
                stopwatch.mark_cl()?;
                if waits { cl::finish(&queue) } else { cl::flush(&queue) }?;
                (&[Stage::Kernel], &[])
            }
            Self::DrawOnly(texture) => {
                fixture.timed_draw(texture, &mut stopwatch)?;
                // Unflushed, a tiling renderer would drop each draw that the next one covers.
                if waits {
                    gl.drain();
                } else {
                    gl.submit();
                }
                (&[], &[Stage::Draw])
            }
        };
        if is_timed || !is_floor {
            samples.latencies.push(stats::milliseconds(start.elapsed()));
        }
        if is_timed {
            samples.times.push(stopwatch.read(on_cl, on_gl));
        }
        Ok(())
    }
}
