//! The running program and the texture that its frames go through. Nothing here waits longer than it is told to.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use crate::{
    Frame, Interop, Result, Route, SharedTexture, Size,
    cl::{Inputs, Program, Runner},
    sketch::plan::Plan,
    wait,
};

pub struct Player {
    texture: Option<SharedTexture>,
    pub runner: Option<Runner>,
    /// The route to use from the next frame on.
    pub route: Route,
    in_flight: usize,
    /// For each frame not yet presented: when it was submitted, and whether it is to be recorded.
    flights: VecDeque<(Instant, bool)>,
    /// How long the last frame took to compute.
    pub last_took: Duration,
    /// How long [`Self::is_ready`] has waited for the oldest frame. Time spent hidden or suspended doesn't count.
    pub waited: Duration,
    pub interop: Interop,
}

impl Player {
    pub fn new(interop: Interop, route: Route, in_flight: usize) -> Self {
        Self {
            texture: None,
            runner: None,
            route,
            in_flight,
            flights: VecDeque::new(),
            last_took: Duration::ZERO,
            waited: Duration::ZERO,
            interop,
        }
    }

    /// When the oldest frame that is not yet presented was submitted.
    pub fn busy_since(&self) -> Option<Instant> {
        self.flights.front().map(|&(since, _)| since)
    }

    /// The size of the picture that [`Self::shown`] gives.
    pub fn canvas(&self) -> Option<Size> {
        self.texture.as_ref().map(SharedTexture::size)
    }

    /// The running program again, if the route or the size of the `window` calls for a [`Self::start`].
    pub fn outgrown(&self, window: Size) -> Option<(Arc<Program>, Arc<Plan>)> {
        let (runner, texture) = self.runner.as_ref().zip(self.texture.as_ref())?;
        let fits = texture.route() == self.route && runner.plan.size.unwrap_or(window) == runner.canvas;
        (!fits).then(|| (runner.program.clone(), runner.plan.clone()))
    }

    /// Runs `program` from the next frame on. If that fails, what was running still is. No frame may be in flight.
    pub fn start(&mut self, program: Arc<Program>, plan: Arc<Plan>, window: Size) -> Result<()> {
        let canvas = plan.size.unwrap_or(window);
        // The texture comes first, because the new runner may change what it shares with the old.
        let is_new =
            self.texture.as_ref().is_none_or(|texture| (texture.route(), texture.size()) != (self.route, canvas));
        let texture = is_new.then(|| self.interop.texture_on(self.route, canvas, self.in_flight)).transpose()?;
        self.runner = Some(Runner::new(self.interop.cl(), program, plan, canvas, self.runner.as_ref())?);
        self.texture = texture.or(self.texture.take());
        Ok(())
    }

    /// Whether to submit a frame now. If it is GL that must catch up, sleeps up to `patience` for that.
    pub fn wants_frame(&mut self, patience: Duration) -> Result<bool> {
        let Some(texture) = &mut self.texture else { return Ok(false) };
        Ok(texture.wants_frame() && wait::until(patience, || Ok(texture.has_room()))?)
    }

    pub fn submit(&mut self, inputs: &Inputs, is_timed: bool, is_recorded: bool) -> Result<()> {
        let (Some(texture), Some(runner)) = (&mut self.texture, &mut self.runner) else { return Ok(()) };
        texture.time_stages(is_timed);
        self.flights.push_back((Instant::now(), is_recorded));
        texture.compute(runner, inputs)
    }

    /// Sleeps up to `patience` for the oldest frame, and says whether there is one to present.
    pub fn is_ready(&mut self, patience: Duration) -> Result<bool> {
        let Some(texture) = self.texture.as_mut().filter(|_| !self.flights.is_empty()) else { return Ok(false) };
        let is_ready = wait::until(patience, || texture.is_ready())?;
        self.waited += if is_ready { Duration::ZERO } else { patience };
        Ok(is_ready)
    }

    /// The frame that [`Self::is_ready`] found, and whether it is to be recorded.
    pub fn present(&mut self) -> Result<Option<(Frame<'_>, bool)>> {
        let Some((texture, (_, is_recorded))) = self.texture.as_mut().zip(self.flights.pop_front()) else {
            return Ok(None);
        };
        self.last_took = std::mem::take(&mut self.waited);
        Ok(Some((texture.present()?, is_recorded)))
    }

    /// The frame last presented, if there is one.
    pub fn shown(&mut self) -> Option<Frame<'_>> {
        self.texture.as_mut()?.present_again().ok()
    }

    pub fn take_stages(&mut self) -> impl Iterator<Item = crate::interop::Stages> {
        self.texture.iter_mut().flat_map(SharedTexture::take_landed).filter_map(|landed| landed.stages)
    }
}
