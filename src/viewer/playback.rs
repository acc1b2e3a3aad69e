//! The running program and the texture that its frames go through. Nothing here waits longer than it is told to.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use crate::{
    Diagnostic, Frame, Interop, Result, Route, SharedTexture, Size,
    cl::Program,
    interop::StageTimes,
    live::Built,
    media::Pace,
    run::{Feeding, Moment, Patience, Runner, Scrutiny},
    sketch::plan::{Binding, Plan, Values},
    wait,
};

pub struct Playback {
    texture: Option<SharedTexture>,
    pub runner: Option<Runner>,
    /// A program that waits for the frames in flight.
    pub next: Option<Built>,
    /// Whether the running program is a draft, which is never recorded, timed or captured.
    pub is_draft: bool,
    /// The last program that was no draft. It comes back if a draft's real build never does.
    pub last_real: Option<Built>,
    /// The visit to a sketch that the running program is from.
    pub visit: u32,
    /// The route to use from the next frame on.
    pub route: Route,
    in_flight: usize,
    /// The value that each parameter was last given.
    applied: Values,
    /// The frames that have been submitted and not yet presented, oldest first.
    submissions: VecDeque<Submission>,
    /// How long the last frame took to compute.
    pub last_took: Duration,
    /// How long [`Self::is_ready`] has waited for the oldest frame. Time spent hidden or suspended doesn't count.
    pub waited: Duration,
    /// Whether the running program has yet to get a picture from each of its inputs.
    pub is_starting: bool,
    /// Since when the next frame has waited for its inputs, if it does.
    pub waiting_since: Option<Instant>,
    /// When the frame on screen was submitted.
    pub shown_since: Option<Instant>,
    pub interop: Interop,
}

#[derive(Clone, Copy)]
pub struct Submission {
    pub at: Instant,
    pub is_timed: bool,
    pub is_recorded: bool,
    /// Whether it is the last frame again, from the state before that.
    pub is_repeat: bool,
    /// Whether the next may be a repeat of it.
    pub is_repeatable: bool,
}

impl Playback {
    pub fn new(interop: Interop, route: Route, in_flight: usize, visit: u32) -> Self {
        Self {
            texture: None,
            runner: None,
            next: None,
            is_draft: false,
            last_real: None,
            visit,
            route,
            in_flight,
            applied: Values::new(),
            submissions: VecDeque::new(),
            last_took: Duration::ZERO,
            waited: Duration::ZERO,
            is_starting: false,
            waiting_since: None,
            shown_since: None,
            interop,
        }
    }

    pub fn is_busy(&self) -> bool {
        !self.submissions.is_empty()
    }

    /// When the oldest frame that is not yet presented was submitted.
    pub fn busy_since(&self) -> Option<Instant> {
        self.submissions.front().map(|submission| submission.at)
    }

    /// The size of the picture that [`Self::shown`] gives.
    pub fn canvas(&self) -> Option<Size> {
        self.texture.as_ref().map(SharedTexture::size)
    }

    /// Whether the route, the inspected resource or the size of the `window` calls for [`Self::refit`].
    pub fn is_outgrown(&self, window: Size) -> bool {
        let (Some(runner), Some(texture)) = (&self.runner, &self.texture) else { return false };
        texture.route() != self.route
            || texture.size() != runner.shown_size()
            || runner.plan.size.unwrap_or(window) != runner.canvas
    }

    /// Starts the running program again, for another route or another size of `window`.
    pub fn refit(&mut self, window: Size) -> Result<()> {
        match &self.runner {
            Some(runner) => self.start(runner.program.clone(), runner.plan.clone(), window),
            None => Ok(()),
        }
    }

    /// Runs `program` from the next frame on. If that fails, what was running still is. No frame may be in flight.
    pub fn start(&mut self, program: Arc<Program>, plan: Arc<Plan>, window: Size) -> Result<()> {
        let canvas = plan.size.unwrap_or(window);
        // The texture comes first, because the new runner may change what it shares with the old.
        let inspection = self.runner.as_ref().and_then(|runner| runner.inspection_under(&plan));
        let size = plan.shown_size(inspection.map(|it| it.resource), canvas);
        let fits = self.texture.as_ref().is_some_and(|texture| texture.route() == self.route && texture.size() == size);
        let texture = if fits { None } else { Some(self.interop.texture_on(self.route, size, self.in_flight)?) };
        // The panel's times are not worth what they cost on rusticl.
        let context = self.interop.cl();
        let context = if context.device.is_from("rusticl") { context.clone() } else { context.timed() };
        let runner = Runner::new(&context, program, plan, canvas, self.runner.as_ref())?;
        self.runner.insert(runner).feeds.feeding = Feeding::From(Pace::Live);
        self.is_starting = true;
        if texture.is_some() {
            self.texture = texture;
        }
        Ok(())
    }

    /// Whether to submit a frame now. If it is GL that must catch up, sleeps up to `patience` for that.
    pub fn wants_frame(&mut self, patience: Duration) -> Result<bool> {
        let Some(texture) = &mut self.texture else { return Ok(false) };
        Ok(texture.wants_frame() && wait::until(patience, || Ok(texture.has_room()))?)
    }

    /// With a `nan_search`, which takes one moment, it waits for each pass and gives a warning for each NaN found.
    pub fn submit(
        &mut self,
        moments: &[Moment],
        submission: Submission,
        nan_search: Option<Patience>,
    ) -> Result<Vec<Diagnostic>> {
        let (Some(texture), Some(runner)) = (&mut self.texture, &mut self.runner) else { return Ok(Vec::new()) };
        texture.time_stages(submission.is_timed);
        self.submissions.push_back(submission);
        if submission.is_repeat {
            runner.rewind()?;
        }
        if submission.is_repeatable {
            runner.checkpoint()?;
        } else {
            runner.drop_checkpoint();
        }
        let Some(patience) = nan_search else { return runner.frames_into(moments, texture).map(|()| Vec::new()) };
        let queue = runner.queue();
        let mut acquired = texture.acquire(&queue)?;
        let reports =
            runner.examine_frame(&moments[0], acquired.target_and_marks().0, Scrutiny::BoundsAndNans, &patience)?;
        acquired.release()?;
        Ok(reports.into_iter().map(|report| report.warning).collect())
    }

    /// Gives the kernels these `values`, and runs again the `once` passes that use a changed one where that loses no
    /// state. It gives the names of the changed values that a `once` pass is left without.
    pub fn set_values(&mut self, values: &Values) -> Result<Vec<String>> {
        let Some(runner) = &mut self.runner else { return Ok(Vec::new()) };
        runner.set_values(values);
        let plan = runner.plan.clone();
        let mut stale = Vec::new();
        for (index, param) in plan.params.iter().enumerate() {
            let value = param.literal(values);
            if self.applied.insert(param.name.clone(), value.clone()).is_none_or(|before| before == value) {
                continue;
            }
            let is_used = |binding: &Binding| matches!(binding, &Binding::Param(used, _) if used == index);
            let users = (0..plan.passes.len()).filter(|&it| plan.passes[it].bindings.iter().any(|(_, it)| is_used(it)));
            if users.clone().any(|pass| plan.passes[pass].once) {
                runner.renew_tables()?;
            }
            if users.clone().any(|pass| runner.is_spent(pass)) {
                stale.push(param.name.clone());
            }
        }
        Ok(stale)
    }

    /// Sleeps up to `patience` for the oldest frame, and says whether there is one to present.
    pub fn is_ready(&mut self, patience: Duration) -> Result<bool> {
        let (Some(texture), Some(_)) = (&mut self.texture, self.submissions.front()) else { return Ok(false) };
        let is_ready = wait::until(patience, || texture.is_ready())?;
        if !is_ready {
            self.waited += patience;
        }
        Ok(is_ready)
    }

    /// The frame that [`Self::is_ready`] found, and how it was submitted.
    pub fn present(&mut self) -> Result<Option<(Frame<'_>, Submission)>> {
        let (Some(texture), Some(submission)) = (&mut self.texture, self.submissions.pop_front()) else {
            return Ok(None);
        };
        self.shown_since = Some(submission.at);
        self.last_took = std::mem::take(&mut self.waited);
        Ok(Some((texture.present()?, submission)))
    }

    /// The frame last presented, if there is one.
    pub fn shown(&mut self) -> Option<Frame<'_>> {
        self.texture.as_mut()?.present_again().ok()
    }

    pub fn take_times(&mut self) -> impl Iterator<Item = StageTimes> {
        self.texture.iter_mut().flat_map(SharedTexture::take_landed).filter_map(|landed| landed.times)
    }
}
