//! A sketch's frames as pixels, with no window and no OpenGL.

use std::{collections::VecDeque, fmt, mem, sync::Arc, time::Duration};

use super::{Moment, Runner, Time, Warmth, build::build, symptoms, time_limit};
use crate::{
    Diagnostic, Error, Pixels, Result, Size, Sketch, UsageError,
    cl::{self, Context, Device, Download, Event, Image, Pinned},
    embedder::{Activity, Library, SharedEmbedder, Task, Watch},
    pixels::{Format, Pool},
    sketch::{Files, plan::Plan},
};

/// How many frames may be computed and read at once.
const MOST_AHEAD: usize = 3;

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
    /// The frames that are being computed and read, oldest first.
    pending: VecDeque<Download>,
    /// Pinned memory that no frame is using.
    spare: Vec<Pinned>,
    runner: Runner,
    target: Image,
    pool: Pool,
    /// What the next frame to enqueue is computed from.
    moment: Moment,
    fps: f64,
    /// The frame before which reading ahead stops.
    end: u64,
    timeout: Duration,
    warnings: Vec<Diagnostic>,
    warmth: Warmth,
    /// Whether a frame has been read and looked at.
    is_checked: bool,
    embedder: SharedEmbedder,
}

impl Frames {
    /// Reads and builds `sketch`.
    pub fn new(sketch: &Sketch, fps: f64) -> Result<Self> {
        Self::check_rate(fps)?;
        Self::load(sketch, &mut Files::default(), Arc::new(Library)).map(|frames| frames.at_rate(fps))
    }

    pub(crate) fn check_rate(fps: f64) -> Result<()> {
        if (0.001..=10_000.0).contains(&fps) { Ok(()) } else { Err(UsageError::FrameRate(fps).into()) }
    }

    /// [`Self::new`] at the sketch's own rate. It leaves in `files` what it read.
    pub(crate) fn load(sketch: &Sketch, files: &mut Files, embedder: SharedEmbedder) -> Result<Self> {
        let (runner, warnings) = prepare(sketch, files, None, &embedder)?;
        let fps = runner.plan.fps.unwrap_or(Time::DEFAULT_FPS);
        let first = Moment { seed: sketch.seed, ..Moment::default() };
        let mut frames = Self::of(runner, first, sketch.timeout, embedder)?;
        frames.warnings = warnings;
        Ok(frames.at_rate(fps))
    }

    /// The same frames at another rate. Call this before the first is taken.
    pub(crate) fn at_rate(mut self, fps: f64) -> Self {
        self.fps = fps;
        self.go_to(0);
        self
    }

    /// Frames that start from this `moment` as it is.
    pub(crate) fn of(runner: Runner, moment: Moment, timeout: Duration, embedder: SharedEmbedder) -> Result<Self> {
        Ok(Self {
            pending: VecDeque::new(),
            spare: Vec::new(),
            target: Image::new(&runner.context, runner.canvas, Format::Rgba8)?,
            runner,
            pool: Pool::default(),
            moment,
            fps: Time::DEFAULT_FPS,
            end: 0,
            timeout,
            warnings: Vec::new(),
            warmth: Warmth::First,
            is_checked: false,
            embedder,
        })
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
        let next_to_give = self.moment.time.frame - self.pending.len() as u64;
        self.end = next_to_give.saturating_add(count);
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.runner.plan
    }

    pub(crate) fn runner(&self) -> &Runner {
        &self.runner
    }

    #[cfg(feature = "cli")]
    pub(crate) fn runner_mut(&mut self) -> &mut Runner {
        &mut self.runner
    }

    /// Frames of the same program under another `plan`, from the start.
    pub(super) fn fresh_copy(&self, plan: Plan, moment: Moment) -> Result<Self> {
        Self::of(self.runner.fresh_copy(Arc::new(plan))?, moment, self.timeout, self.embedder.clone())
    }

    fn watch(&self) -> Watch {
        Watch::new(&self.embedder, Task::Frame(self.timeout))
    }

    fn go_to(&mut self, frame: u64) {
        self.moment.time = Time::of_frame(frame, self.fps, self.plan());
    }

    fn compute(&mut self) -> Result<()> {
        match self.warmth {
            Warmth::First => self.compute_pass_by_pass()?,
            Warmth::Warm => self.runner.frame(&self.moment, &self.target, None)?,
        }
        self.warmth = Warmth::Warm;
        self.go_to(self.moment.time.frame + 1);
        Ok(())
    }

    /// Waits for each pass, so that a crash or an overrun is known to be that pass's.
    fn compute_pass_by_pass(&mut self) -> Result<()> {
        let plan = self.runner.plan.clone();
        self.runner.clear_screen(&self.target)?;
        for (index, pass) in plan.passes.iter().enumerate() {
            let _watch = self.watch();
            self.embedder.set_activity(Activity::Running(pass.describe_launch(self.size())));
            self.runner.run_pass(index, &self.moment, &self.target)?;
            self.wait(&self.flush()?)?;
            self.runner.check_bounds(std::slice::from_ref(pass))?;
        }
        self.embedder.set_activity(Activity::Running(plan.describe_launches(self.size())));
        self.runner.convert(&self.target)?;
        self.wait(&self.flush()?)
    }

    /// Hands the queued commands to the device, and gives their end.
    fn flush(&self) -> Result<Event> {
        let queue = self.runner.queue();
        let end = Event::marker(&queue)?;
        cl::flush(&queue)?;
        Ok(end)
    }

    /// Moves past `count` frames without reading them, and without computing them unless the sketch has state.
    pub(crate) fn pass_over(&mut self, mut count: u64) -> Result<()> {
        while count > 0 && !self.pending.is_empty() {
            self.read()?;
            count -= 1;
        }
        if self.plan().is_stateless() {
            self.go_to(self.moment.time.frame.saturating_add(count).min(1 << 62));
            return Ok(());
        }
        // Each frame is enqueued before the one before it is waited for, so that the device is never idle.
        let mut unfinished = None;
        for _ in 0..count {
            let _watch = self.watch();
            self.compute()?;
            if let Some(earlier) = unfinished.replace(self.flush()?) {
                self.wait(&earlier)?;
            }
        }
        let _watch = self.watch();
        unfinished.map_or(Ok(()), |last| self.wait(&last))
    }

    fn wait(&self, event: &Event) -> Result<()> {
        match event.wait_within(time_limit(self.timeout, self.warmth)) {
            Err(Error::Timeout(_)) => Err(Error::Timeout(self.timeout)),
            other => other,
        }
    }

    /// Enqueues the next frame and its read.
    fn start(&mut self) -> Result<()> {
        let context = &self.runner.context;
        // A GPU fills pinned memory while the CPU works on an earlier frame, but pinning costs more than one read.
        // It is also scarce, and a frame can do without.
        let mut pinned = None;
        if self.is_checked && context.device.is_gpu() {
            pinned = self.spare.pop().or_else(|| Pinned::new(context, 4 * self.size().area()).ok());
        }
        let pixels = self.pool.take(self.size());
        self.compute()?;
        let queue = self.runner.queue();
        self.pending.push_back(Download::start(&queue, &self.target, pixels, pinned)?);
        cl::flush(&queue)
    }

    pub(super) fn read(&mut self) -> Result<Pixels> {
        let _watch = self.watch();
        let moment = self.moment.clone();
        // The first frame goes alone, so that the device still holds it when it is looked at.
        while self.pending.is_empty()
            || (self.is_checked && self.pending.len() < MOST_AHEAD && self.moment.time.frame < self.end)
        {
            self.start()?;
        }
        self.wait(self.pending[0].done())?;
        // Any frame that isn't written in place has been made opaque on the device.
        let make_opaque = !self.plan().alpha && self.plan().is_direct();
        let (pixels, pinned) = self.pending.pop_front().expect("one is pending").finish(make_opaque)?;
        self.spare.extend(pinned);

        let is_first = !self.is_checked;
        let is_last = self.pending.is_empty() && self.moment.time.frame == self.end;
        self.is_checked = true;
        if is_first || is_last {
            self.runner.check_bounds(&self.plan().passes)?;
        }
        if is_first
            && self.plan().rests_on_guesses()
            && let Some(symptom) = symptoms::find(self, &moment, &pixels)?
        {
            self.warnings.push(self.plan().diagnose(symptom));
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

impl fmt::Debug for Frames {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Frames").field("size", &self.size()).field("fps", &self.fps).finish_non_exhaustive()
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        let is_idle = self.flush().and_then(|end| end.wait_within(Duration::from_secs(1))).is_ok();
        if !is_idle {
            // Releasing the queue or unmapping memory would wait for the device.
            mem::forget((mem::take(&mut self.pending), mem::take(&mut self.spare), self.runner.queue()));
        }
    }
}

/// Reads, builds and binds `sketch`, in `context` or else in one on the sketch's own device.
pub fn prepare(
    sketch: &Sketch,
    files: &mut Files,
    context: Option<&Context>,
    embedder: &SharedEmbedder,
) -> Result<(Runner, Vec<Diagnostic>)> {
    let revision = sketch.load(files)?;
    std::thread::scope(|scope| {
        scope.spawn(|| revision.decode_pictures());
        let context = match context {
            Some(context) => context.clone(),
            None => {
                let _watch = Watch::new(embedder, Task::Driver);
                Context::new(&Device::choose(sketch.device.as_deref(), |_| false)?)?
            }
        };
        let _watch = Watch::new(embedder, Task::Build(sketch.timeout));
        embedder.set_activity(Activity::Compiling);
        let (program, reflection) = build(&context, &revision)?;
        embedder.set_activity(Activity::Other);
        let plan = Arc::new(revision.plan(&reflection.signatures)?);
        let values = plan.values(&sketch.values)?;
        let mut runner = Runner::new(&context, Arc::new(program), plan.clone(), plan.size_alone(), None)?;
        runner.set_values(&values);
        Ok((runner, [reflection.warnings, plan.warnings()].concat()))
    })
}
