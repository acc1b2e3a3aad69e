//! A sketch's frames as pixels, with no window and no OpenGL.

use std::{
    collections::{BTreeSet, VecDeque},
    fmt, mem,
    sync::Arc,
    time::Duration,
};

use super::{
    Moment, Runner, Time, Warmth,
    build::build,
    examine::{Patience, Scrutiny},
    symptoms,
};
use crate::{
    Diagnostic, Error, Pixels, Result, Size, Sketch, UsageError,
    cl::{self, Context, Device, Download, Image, Pinned},
    embedder::{Activity, Library, SharedEmbedder, Task, Watch},
    pixels::{Format, Pool},
    sketch::{Files, plan::Plan},
};

/// How many frames may be computed and read at once.
const MOST_AHEAD: usize = 3;
/// The bounds are checked at the first frame, at the last, and this often in between.
const FRAMES_BETWEEN_CHECKS: u64 = 256;

/// Which frames are searched for NaNs. A search waits for each pass, and reads what that has written.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the program's commands search"))]
pub enum NanSearch {
    Never,
    /// The first few, then one now and then, and the last.
    Sampled,
    Always,
}

impl NanSearch {
    /// Whether it takes the frame that follows `count` others, if that means reading this many `bytes`.
    fn takes(self, count: u64, bytes: usize, is_last: bool) -> bool {
        const BYTES_AT_START: usize = 32 << 20;
        const PERIOD: u64 = 1024;
        let first_few = (BYTES_AT_START / bytes.max(1)).min(64) as u64;
        match self {
            Self::Never => false,
            Self::Sampled => is_last || count < first_few || count.is_multiple_of(PERIOD),
            Self::Always => true,
        }
    }
}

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
    warnings: Vec<Diagnostic>,
    patience: Patience,
    nan_search: NanSearch,
    /// About how much a search of one frame reads.
    search_bytes: usize,
    /// The resources whose NaNs have been reported.
    has_nans: BTreeSet<usize>,
    /// How many frames have been computed.
    computed: u64,
    /// Whether a frame has been computed since the bounds were last checked.
    may_have_strayed: bool,
    /// Whether a frame has been read and looked at.
    is_checked: bool,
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
        self.runner.feeds.fps = fps;
        self.go_to(0);
        self
    }

    /// Frames that start from this `moment` as it is.
    pub(crate) fn of(runner: Runner, moment: Moment, timeout: Duration, embedder: SharedEmbedder) -> Result<Self> {
        Ok(Self {
            pending: VecDeque::new(),
            spare: Vec::new(),
            target: Image::new(&runner.context, runner.canvas, Format::Rgba8)?,
            search_bytes: runner.search_bytes(),
            runner,
            pool: Pool::default(),
            moment,
            fps: Time::DEFAULT_FPS,
            end: 0,
            warnings: Vec::new(),
            patience: Patience { embedder, timeout, warmth: Warmth::First },
            nan_search: NanSearch::Never,
            has_nans: BTreeSet::new(),
            computed: 0,
            may_have_strayed: false,
            is_checked: false,
        })
    }

    /// The size of every frame.
    pub fn size(&self) -> Size {
        self.runner.canvas
    }

    /// The number of frames in one loop: the sketch's `loop`, or else its clip, or else its sound.
    pub fn loop_len(&self) -> Option<u64> {
        let of_input = |seconds: f64| (seconds * self.fps).round().max(1.0) as u64;
        self.plan().loop_frames(self.fps).or_else(|| self.plan().input_seconds(self.fps).map(of_input))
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

    #[cfg(feature = "cli")]
    pub(crate) fn patience(&self) -> &Patience {
        &self.patience
    }

    #[cfg(feature = "cli")]
    pub(crate) fn search_for_nans(&mut self, search: NanSearch) {
        self.nan_search = search;
    }

    /// Computes the next frame, and looks at nothing.
    #[cfg(feature = "cli")]
    pub(crate) fn compute_unseen(&mut self) -> Result<()> {
        self.compute()
    }

    /// The numbers that the last frame left in the resource with this index.
    #[cfg(feature = "cli")]
    pub(crate) fn array(&self, index: usize) -> Result<crate::sketch::array::Array> {
        match self.runner.array(index)? {
            Some(array) => Ok(array),
            None => {
                let bytes = self.target.read_bytes(&self.runner.queue())?;
                Ok(crate::sketch::array::Array { of_type: self.runner.array_type(index), bytes })
            }
        }
    }

    /// Frames of the same program under another `plan`, from the start.
    pub(super) fn fresh_copy(&self, plan: Plan, moment: Moment) -> Result<Self> {
        Self::of(self.runner.fresh_copy(Arc::new(plan))?, moment, self.patience.timeout, self.patience.embedder.clone())
    }

    fn go_to(&mut self, frame: u64) {
        self.moment.time = Time::of_frame(frame, self.fps, self.plan());
    }

    fn compute(&mut self) -> Result<()> {
        let is_last = self.moment.time.frame + 1 == self.end;
        if self.nan_search.takes(self.computed, self.search_bytes, is_last) {
            self.examine(Scrutiny::BoundsAndNans)?;
        } else if self.computed == 0 {
            self.examine(Scrutiny::Bounds)?;
        } else {
            if self.computed.is_multiple_of(FRAMES_BETWEEN_CHECKS) {
                self.check_bounds()?;
            }
            self.runner.frame(&self.moment, &self.target, None)?;
            self.may_have_strayed = self.plan().writes_buffers();
        }
        self.patience.warmth = Warmth::Warm;
        self.computed += 1;
        self.go_to(self.moment.time.frame + 1);
        Ok(())
    }

    fn examine(&mut self, scrutiny: Scrutiny) -> Result<()> {
        self.check_bounds()?;
        for report in self.runner.examine_frame(&self.moment, &self.target, scrutiny, &self.patience)? {
            if self.has_nans.insert(report.resource) {
                self.warnings.push(report.warning);
            }
        }
        Ok(())
    }

    fn check_bounds(&mut self) -> Result<()> {
        if !mem::take(&mut self.may_have_strayed) {
            return Ok(());
        }
        self.patience.wait(&self.runner.flush()?)?;
        self.runner.check_bounds(&self.moment, &self.patience)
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
            let _watch = self.patience.watch();
            self.compute()?;
            if let Some(earlier) = unfinished.replace(self.runner.flush()?) {
                self.patience.wait(&earlier)?;
            }
        }
        let _watch = self.patience.watch();
        unfinished.map_or(Ok(()), |last| self.patience.wait(&last))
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
        let _watch = self.patience.watch();
        let moment = self.moment.clone();
        // The first frame goes alone, so that the device still holds it when it is looked at.
        while self.pending.is_empty()
            || (self.is_checked && self.pending.len() < MOST_AHEAD && self.moment.time.frame < self.end)
        {
            self.start()?;
        }
        self.patience.wait(self.pending[0].done())?;
        // Any frame that isn't written in place has been made opaque on the device.
        let make_opaque = !self.plan().alpha && self.plan().is_direct();
        let (pixels, pinned) = self.pending.pop_front().expect("one is pending").finish(make_opaque)?;
        self.spare.extend(pinned);

        let is_first = !self.is_checked;
        let is_last = self.pending.is_empty() && self.moment.time.frame == self.end;
        self.is_checked = true;
        if is_last {
            self.check_bounds()?;
        }
        if is_first
            && self.has_nans.is_empty()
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
        let is_idle = self.runner.flush().and_then(|end| end.wait_within(Duration::from_secs(1))).is_ok();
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
        let warnings = [reflection.warnings, plan.warnings()].concat();
        let mut runner = match Runner::new(&context, Arc::new(program), plan.clone(), plan.size_alone(), None) {
            // An input that doesn't fit may be the fault of a guess.
            Err(Error::Sketch(errors)) => return Err(Error::Sketch([warnings, errors].concat())),
            other => other?,
        };
        runner.set_values(&values);
        Ok((runner, warnings))
    })
}
