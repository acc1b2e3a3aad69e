//! A sketch's frames as pixels, with no window and no OpenGL.

use std::{collections::VecDeque, mem, ptr::NonNull, sync::Arc, time::Duration};

use super::{Context, Device, Event, Image, Inputs, Pinned, Runner, build, flush, symptoms};
use crate::{
    Diagnostic, Error, Pixels, Result, Size, Sketch,
    pixels::{Format, Pool},
    sketch::{Files, plan::Plan},
    watchdog,
};

/// A sketch's frames, in order and without end. Frame `n` has `time = n / fps`.
///
/// ```no_run
/// let mut frames = pixcl::Frames::new(&pixcl::Sketch::file("fire"), 60.0)?;
/// let second = frames.nth(60).unwrap()?;
/// println!("{:?}", second.get(0, 0));
/// # Ok::<(), pixcl::Error>(())
/// ```
///
/// The kernels run in this process, so on a CPU device one that writes out of bounds can crash it.
pub struct Frames {
    /// Frames being computed and read, oldest first.
    pending: VecDeque<Pending>,
    /// Pinned memory that no frame is using.
    spare: Vec<Pinned>,
    runner: Runner,
    target: Image,
    pool: Pool,
    /// The inputs of the next frame to enqueue.
    inputs: Inputs,
    fps: f64,
    /// The frame before which reading ahead stops.
    end: u64,
    timeout: Duration,
    warnings: Vec<Diagnostic>,
    has_computed: bool,
    /// Whether a frame has been read and looked at.
    is_checked: bool,
    announce: Box<dyn Fn(String)>,
}

struct Pending {
    read: Event,
    pixels: Pixels,
    /// Where the device puts the frame, if not straight into the pixels.
    pinned: Option<Pinned>,
}

impl Frames {
    /// Reads and builds `sketch`.
    pub fn new(sketch: &Sketch, fps: f64) -> Result<Self> {
        Self::load(sketch, fps, &mut Files::default())
    }

    /// [`Self::new`], which leaves in `files` what it read.
    pub(crate) fn load(sketch: &Sketch, fps: f64, files: &mut Files) -> Result<Self> {
        let (runner, warnings) = prepare(sketch, files, None)?;
        let mut frames = Self::of(runner, Inputs { seed: sketch.seed, ..<_>::default() }, sketch.timeout)?;
        frames.warnings = warnings;
        frames.set_fps(fps)?;
        Ok(frames)
    }

    /// Frames that start from these `inputs` as they are.
    pub(crate) fn of(runner: Runner, inputs: Inputs, timeout: Duration) -> Result<Self> {
        let target = Image::new(&runner.context, runner.canvas, Format::Rgba8)?;
        Ok(Self {
            pending: VecDeque::new(),
            spare: Vec::new(),
            runner,
            target,
            pool: Pool::default(),
            inputs,
            fps: 60.0,
            end: 0,
            timeout,
            warnings: Vec::new(),
            has_computed: false,
            is_checked: false,
            announce: Box::new(drop),
        })
    }

    /// Has `announce` told which launches may be running, so that another process can name them after a crash.
    pub(crate) fn announce_launches(&mut self, announce: impl Fn(String) + 'static) {
        self.announce = Box::new(announce);
    }

    fn set_fps(&mut self, fps: f64) -> Result<()> {
        if !(0.001..=10_000.0).contains(&fps) {
            return Err(Error::Usage(format!("{fps} frames a second: there can be from 0.001 to 10000")));
        }
        self.fps = fps;
        self.inputs = Inputs::of_frame(0, fps, self.plan(), self.inputs.seed);
        Ok(())
    }

    /// The size of every frame.
    pub fn size(&self) -> Size {
        self.runner.canvas
    }

    /// The number of frames in one loop, if the sketch has a `loop` pragma.
    pub fn loop_len(&self) -> Option<u64> {
        self.plan().loop_frames(self.fps)
    }

    /// What the compiler and pixcl have to say about the sketch, since the last call.
    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        mem::take(&mut self.warnings)
    }

    /// Says that the next `count` frames will be wanted, so that each is computed while the one before is in use.
    pub fn read_ahead(&mut self, count: u64) {
        self.end = (self.inputs.frame - self.pending.len() as u64).saturating_add(count);
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.runner.plan
    }

    pub(crate) fn runner(&self) -> &Runner {
        &self.runner
    }

    fn compute(&mut self) -> Result<()> {
        if self.has_computed {
            self.runner.frame(&self.inputs, &self.target, None)?;
        } else {
            self.compute_first()?;
            self.has_computed = true;
        }
        self.inputs = Inputs::of_frame(self.inputs.frame + 1, self.fps, self.plan(), self.inputs.seed);
        Ok(())
    }

    /// Computes a frame one pass at a time, so that a crash or an overrun is known to be that pass's.
    fn compute_first(&mut self) -> Result<()> {
        let plan = self.runner.plan.clone();
        let queue = self.runner.queue();
        self.runner.clear_screen(&self.target)?;
        for (index, pass) in plan.passes.iter().enumerate() {
            let _watch = watchdog::frame(self.timeout);
            (self.announce)(plan.describe_launches(index..index + 1, self.size()));
            self.runner.run_pass(index, &self.inputs, &self.target)?;
            let done = Event::marker(&queue)?;
            flush(&queue)?;
            self.wait(&done)?;
            self.runner.check_bounds(std::slice::from_ref(pass))?;
        }
        (self.announce)(plan.describe_launches(0..plan.passes.len(), self.size()));
        self.runner.show(&self.target)
    }

    /// Moves past `count` frames without reading them, and without computing them unless the sketch has state.
    pub(crate) fn pass_over(&mut self, mut count: u64) -> Result<()> {
        while count > 0 && !self.pending.is_empty() {
            self.read()?;
            count -= 1;
        }
        let plan = self.plan();
        if plan.is_stateless() {
            self.inputs = Inputs::of_frame(
                self.inputs.frame.saturating_add(count).min(1 << 62),
                self.fps,
                plan,
                self.inputs.seed,
            );
            return Ok(());
        }
        let (queue, mut before) = (self.runner.queue(), None::<Event>);
        for left in (0..count).rev() {
            let _watch = watchdog::frame(self.timeout);
            self.compute()?;
            let done = Event::marker(&queue)?;
            flush(&queue)?;
            let last = before.replace(done).into_iter().chain(before.take_if(|_| left == 0));
            last.into_iter().try_for_each(|event| self.wait(&event))?;
        }
        Ok(())
    }

    fn wait(&self, event: &Event) -> Result<()> {
        let grace = if self.is_checked { Duration::ZERO } else { watchdog::FIRST_FRAME };
        event.wait_within(self.timeout.saturating_add(grace)).map_err(|error| match error {
            Error::Timeout(_) => Error::Timeout(self.timeout),
            other => other,
        })
    }

    /// Enqueues the next frame and its read.
    fn start(&mut self) -> Result<()> {
        let (queue, context) = (self.runner.queue(), &self.runner.context);
        // A GPU fills pinned memory while the CPU works on an earlier frame, but pinning costs more than one read.
        // It is also scarce, and a frame can do without.
        let is_pinned = self.is_checked && context.device.is_gpu();
        let pin = || self.spare.pop().map_or_else(|| Pinned::new(context, 4 * self.target.size.area()), Ok);
        let (pinned, mut pixels) = (is_pinned.then(pin).and_then(Result::ok), self.pool.take(self.size()));
        self.compute()?;
        let memory =
            pinned.as_ref().map_or_else(|| NonNull::from(pixels.rgba_mut().as_flattened_mut()), Pinned::memory);
        // SAFETY: the memory stays in `pending` until the event is done, or else is leaked.
        let read = unsafe { self.target.start_read(&queue, memory) }?;
        self.pending.push_back(Pending { read, pixels, pinned });
        flush(&queue)
    }

    pub(super) fn read(&mut self) -> Result<Pixels> {
        let _watch = watchdog::frame(self.timeout);
        let inputs = self.inputs.clone();
        // The first frame goes alone, so that the device still holds it when it is looked at.
        while self.pending.is_empty() || (self.is_checked && self.pending.len() < 3 && self.inputs.frame < self.end) {
            self.start()?;
        }
        self.wait(&self.pending[0].read)?;
        let Pending { mut pixels, pinned, .. } = self.pending.pop_front().expect("one is pending");
        let is_opaque = !self.plan().alpha;
        match pinned {
            Some(pinned) => {
                // SAFETY: the read into it has finished, and no other has it.
                pixels.copy_from(unsafe { pinned.memory().as_ref() }, is_opaque);
                self.spare.push(pinned);
            }
            // Any other frame was made opaque on the device.
            None if is_opaque && self.plan().is_direct() => pixels.make_opaque(),
            None => {}
        }
        let is_first = !mem::replace(&mut self.is_checked, true);
        if is_first || (self.pending.is_empty() && self.inputs.frame == self.end) {
            self.runner.check_bounds(&self.plan().passes)?;
        }
        if is_first && self.plan().rests_on_guesses() {
            let symptom = symptoms::find(&self.runner, &inputs, &pixels, self.timeout)?;
            self.warnings.extend(symptom.map(|symptom| self.runner.plan.diagnose(symptom)));
        }
        Ok(pixels)
    }
}

impl Iterator for Frames {
    type Item = Result<Pixels>;

    fn next(&mut self) -> Option<Result<Pixels>> {
        Some(self.read())
    }

    fn nth(&mut self, skipped: usize) -> Option<Result<Pixels>> {
        Some(self.pass_over(skipped as u64).and_then(|()| self.read()))
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        let queue = self.runner.queue();
        let idle =
            Event::marker(&queue).and_then(|end| flush(&queue).and_then(|()| end.wait_within(Duration::from_secs(1))));
        if idle.is_err() {
            // The device may yet write to the pixels, and releasing the queue would wait for it.
            mem::forget((mem::take(&mut self.pending), mem::take(&mut self.spare), queue));
        }
    }
}

impl Inputs {
    /// Frame `frame` of an export. Its phase counts whole frames, so that a loop closes at any rate.
    pub fn of_frame(frame: u64, fps: f64, plan: &Plan, seed: u64) -> Self {
        let phase = plan
            .loop_frames(fps)
            .map_or((frame as f64 / fps).fract(), |frames| (frame % frames) as f64 / frames as f64);
        Self { time: frame as f64 / fps, dt: 1.0 / fps, frame, phase, seed, ..Self::default() }
    }
}

/// Reads, builds and binds `sketch`, in `context` or else in one on the sketch's own device.
pub fn prepare(sketch: &Sketch, files: &mut Files, context: Option<&Context>) -> Result<(Runner, Vec<Diagnostic>)> {
    let revision = sketch.load(files)?;
    std::thread::scope(|scope| {
        scope.spawn(|| revision.decode_pictures());
        let context = context.cloned().map_or_else(
            || {
                let _watch = watchdog::driver();
                Context::new(&Device::choose(sketch.device.as_deref(), |_| false)?)
            },
            Ok,
        )?;
        let _watch = watchdog::build(sketch.timeout);
        let (program, reflection) = build(&context, &revision)?;
        let plan = Arc::new(revision.plan(&reflection.signatures)?);
        let values = plan.values(&sketch.values)?;
        let mut runner = Runner::new(&context, Arc::new(program), plan.clone(), plan.size_alone(), None)?;
        runner.set_values(&values);
        Ok((runner, [reflection.warnings, plan.warnings()].concat()))
    })
}
