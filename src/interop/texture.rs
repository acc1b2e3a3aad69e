//! The ring of slots that frames travel through, the same on every route.

use std::{
    collections::VecDeque,
    fmt, mem,
    time::{Duration, Instant},
};

use super::{
    Acquired, Batching, Frame, Ring, Route,
    stages::{Marks, StageTimes},
};
use crate::{
    Result, Size, UsageError,
    cl::{self, Event},
    gl::{Fence, Gl, Timestamp},
};

/// A picture that OpenCL writes and OpenGL draws.
///
/// For each frame, [`acquire`](Self::acquire) it, enqueue your kernels, release it, then [`present`](Self::present)
/// it and draw. Both steps borrow the texture, so drawing a frame that is still acquired doesn't compile:
///
/// ```compile_fail,E0499
/// # fn frame(texture: &mut pixcl::SharedTexture, queue: &ocl::Queue) -> pixcl::Result<()> {
/// let acquired = texture.acquire(queue)?;
/// let frame = texture.present()?;
/// acquired.release()?;
/// # Ok(()) }
/// ```
///
/// Its calls may unbind `TEXTURE_2D` and the pixel buffers, and reset the pixel-store settings.
pub struct SharedTexture {
    ring: Option<Box<dyn Ring>>,
    route: Route,
    /// The most frames in flight. The ring has one slot more.
    depth: usize,
    /// The slot of the next frame.
    next: usize,
    /// The slots that OpenCL holds.
    batch: Option<Batch>,
    /// Frames released and not yet presented, oldest first.
    computing: VecDeque<Released>,
    /// Frames presented and not yet seen to be drawn, oldest first.
    drawing: VecDeque<(Flight, Fence)>,
    /// The slot that GL holds.
    shown: Option<usize>,
    /// Whether frames are marked for [`StageTimes`].
    is_timed: bool,
    /// Whether OpenGL's timestamps mean anything. A software renderer stamps when it sorts the work, not when it draws.
    has_gl_clock: bool,
    landed: VecDeque<Landed>,
    cl: cl::Context,
    pub(super) gl: Gl,
}

/// Slots that were acquired together.
struct Batch {
    queue: cl::Queue,
    slots: Vec<usize>,
    /// The frames that have been enqueued into the first of those slots.
    frames: Vec<Flight>,
    /// The end of those frames, if the batch is complete and its release has been put off until then.
    computed: Option<Event>,
}

struct Released {
    flight: Flight,
    event: Event,
    /// The slots of its batch, if it is the first frame of that.
    batch: Vec<usize>,
}

/// A frame between its acquire and the end of its drawing.
pub(super) struct Flight {
    slot: usize,
    submitted: Instant,
    pub marks: Option<Marks>,
}

/// A frame that has been drawn.
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub struct Landed {
    pub latency: Duration,
    pub times: Option<StageTimes>,
}

/// Whether to wait for OpenGL to draw a frame.
#[derive(Clone, Copy, PartialEq)]
enum Patience {
    Wait,
    Poll,
}

impl SharedTexture {
    pub(crate) const MAX_IN_FLIGHT: usize = 3;

    pub(super) fn new(gl: &Gl, cl: &cl::Context, route: Route, ring: Box<dyn Ring>, depth: usize) -> Self {
        Self {
            ring: Some(ring),
            route,
            depth,
            next: 0,
            batch: None,
            computing: VecDeque::new(),
            drawing: VecDeque::new(),
            shown: None,
            is_timed: false,
            has_gl_clock: !gl.is_software(),
            landed: VecDeque::new(),
            cl: cl.clone(),
            gl: gl.clone(),
        }
    }

    pub(super) fn ring(&self) -> &dyn Ring {
        self.ring.as_deref().expect("only drop takes the ring")
    }

    fn ring_mut(&mut self) -> &mut dyn Ring {
        self.ring.as_deref_mut().expect("only drop takes the ring")
    }

    /// The route that its frames take.
    pub fn route(&self) -> Route {
        self.route
    }

    /// Its size. For another size, make another texture.
    pub fn size(&self) -> Size {
        self.ring().image(0).size
    }

    /// Whether to compute another frame before presenting one. For the highest frame rate, acquire while this holds
    /// and then present once: the GPU then does several frames for each switch between OpenCL and OpenGL.
    pub fn wants_frame(&mut self) -> bool {
        if let Some(batch) = &self.batch {
            return batch.computed.is_none();
        }
        self.computing.is_empty()
            || (self.ring().batching() == Batching::Single && self.gl.ensure_current().is_ok() && self.has_room())
    }

    /// Lends the next image to `queue`. A queue that is out of order, or that isn't in the
    /// [`Interop`](super::Interop)'s context, is refused.
    ///
    /// Waits if as many frames are in flight as were asked for. The image holds some earlier frame or noise.
    pub fn acquire<'a>(&'a mut self, queue: &'a ocl::Queue) -> Result<Acquired<'a>> {
        self.gl.ensure_current()?;
        if self.batch.as_ref().is_none_or(|batch| batch.queue.as_ptr() != queue.as_ptr()) {
            self.cl.check_queue(queue)?;
            self.release_batch()?;
        }
        if self.batch.as_ref().is_some_and(|batch| batch.computed.is_some()) {
            self.release_batch()?;
        }
        if !self.make_room(Patience::Wait) {
            return Err(UsageError::NothingToAcquire.into());
        }
        let mut flight =
            Flight { slot: self.next, submitted: Instant::now(), marks: self.is_timed.then(Marks::default) };
        flight.mark(queue)?;
        if self.batch.is_none() {
            self.acquire_batch(queue)?;
        }
        flight.mark(queue)?;
        Ok(Acquired { slot: flight.slot, texture: self, queue, flight: Some(flight) })
    }

    /// Takes as many slots from GL as the route likes to.
    fn acquire_batch(&mut self, queue: &ocl::Queue) -> Result<()> {
        let count = if self.ring().batching() == Batching::Single { 1 } else { self.depth - self.computing.len() };
        let slots: Vec<_> = (self.next..).take(count).map(|slot| slot % (self.depth + 1)).collect();
        let own = cl::call("clRetainCommandQueue", || Ok(queue.clone().into()))?;
        self.ring_mut().acquire(queue, &slots)?;
        self.batch = Some(Batch { queue: own, frames: Vec::new(), slots, computed: None });
        Ok(())
    }

    /// Counts a frame whose commands have all been enqueued. Only this moves the ring on.
    pub(super) fn add_to_batch(&mut self, flight: Flight) -> Result<()> {
        let Some(batch) = &mut self.batch else { return Ok(()) };
        self.next = (flight.slot + 1) % (self.depth + 1);
        batch.frames.push(flight);
        if batch.frames.len() == batch.slots.len() { self.end_batch() } else { cl::flush(&batch.queue) }
    }

    /// Takes no more frames into the batch, and releases it as soon as that can't block.
    fn end_batch(&mut self) -> Result<()> {
        let may_block = self.ring().release_may_block();
        let Some(batch) = &mut self.batch else { return Ok(()) };
        if may_block && batch.computed.is_none() {
            batch.computed = Some(Event::marker(&batch.queue)?);
            cl::flush(&batch.queue)?;
        }
        match &batch.computed {
            Some(computed) if !computed.is_done()? => Ok(()),
            _ => self.release_batch(),
        }
    }

    /// Hands the slots that OpenCL holds back to GL.
    fn release_batch(&mut self) -> Result<()> {
        let Some(Batch { queue, mut frames, mut slots, .. }) = self.batch.take() else { return Ok(()) };
        let event = self.ring_mut().release(&queue, &slots)?;
        let Some(last) = frames.last_mut() else {
            // Its `Acquired` was forgotten, so no frame will carry the event.
            event.wait()?;
            return self.ring_mut().receive(&slots, &event);
        };
        // A marker after the release would cost NVIDIA's GPU another switch.
        if let Some(marks) = &mut last.marks {
            marks.released = Some(event.clone());
        }
        for flight in frames {
            self.computing.push_back(Released { flight, event: event.clone(), batch: mem::take(&mut slots) });
        }
        cl::flush(&queue)
    }

    /// The oldest frame that was released and not yet presented or, if there is none, the last one again.
    pub fn present(&mut self) -> Result<Frame<'_>> {
        self.gl.ensure_current()?;
        self.end_batch()?;
        if let Some(Batch { computed: Some(computed), .. }) = &self.batch
            && self.computing.is_empty()
        {
            computed.wait()?;
            self.release_batch()?;
        }
        let Some(mut released) = self.computing.pop_front() else { return self.present_again() };
        if let Err(error) = self.receive(&mut released) {
            self.computing.push_front(released);
            return Err(error);
        }
        let flight = released.flight;
        self.shown = Some(flight.slot);
        Ok(Frame { slot: flight.slot, texture: self, flight: Some(flight) })
    }

    fn receive(&mut self, Released { flight, event, batch }: &mut Released) -> Result<()> {
        if self.has_gl_clock && flight.marks.is_some() && self.route.copies() {
            // The wait for OpenCL is no part of the upload.
            event.wait()?;
        }
        self.stamp(flight)?;
        if !batch.is_empty() {
            self.ring_mut().receive(batch, event)?;
        }
        self.stamp(flight)
    }

    /// Adds OpenGL's time to the marks of `flight`, if it is being timed.
    pub(super) fn stamp(&self, flight: &mut Flight) -> Result<()> {
        if let Some(marks) = &mut flight.marks
            && self.has_gl_clock
        {
            marks.gl.push(Timestamp::new(&self.gl)?);
        }
        Ok(())
    }

    /// The frame last presented.
    pub(crate) fn present_again(&mut self) -> Result<Frame<'_>> {
        let slot = self.shown.ok_or(UsageError::NothingToPresent)?;
        Ok(Frame { texture: self, slot, flight: None })
    }

    /// Keeps `flight` in flight until the draws so far have finished.
    pub(super) fn await_drawing(&mut self, flight: Flight) {
        match self.gl.ensure_current().and_then(|()| Fence::new(&self.gl)) {
            Ok(fence) => self.drawing.push_back((flight, fence)),
            Err(_) => self.gl.free(|_| self.gl.drain()),
        }
    }

    /// Whether another frame may begin.
    fn make_room(&mut self, patience: Patience) -> bool {
        let computed = self.computing.len() + self.batch.as_ref().map_or(0, |batch| batch.frames.len());
        let needs_idle = self.batch.is_none() && self.ring().batching() == Batching::WholeWhenIdle;
        // A wait for the last draw, on top of the driver's own in the acquire, costs NVIDIA's GPU 0.1 ms of idling.
        let left_to_driver = usize::from(patience == Patience::Wait && self.ring().waits_for_gl());
        while computed + self.drawing.len().saturating_sub(left_to_driver) >= self.depth
            || (needs_idle && !self.drawing.is_empty())
        {
            if !self.land(patience) {
                return false;
            }
        }
        true
    }

    /// Whether [`Self::acquire`] would go ahead without waiting.
    pub(crate) fn has_room(&mut self) -> bool {
        self.make_room(Patience::Poll)
    }

    /// Whether OpenCL has finished the frame that [`Self::present`] would give.
    pub(crate) fn is_ready(&mut self) -> Result<bool> {
        self.end_batch()?;
        self.computing.front().map_or(Ok(self.batch.is_none()), |released| released.event.is_done())
    }

    /// Takes the oldest presented frame out of flight once it has been drawn, and says whether it has done so.
    fn land(&mut self, patience: Patience) -> bool {
        let Some((_, fence)) = self.drawing.front() else { return false };
        match patience {
            Patience::Wait => fence.wait(),
            Patience::Poll if fence.is_passed() => {}
            Patience::Poll => return false,
        }
        let (flight, _) = self.drawing.pop_front().expect("there is a first");
        let latency = flight.submitted.elapsed();
        if self.landed.len() > self.depth {
            self.landed.pop_front();
        }
        self.landed.push_back(Landed { latency, times: flight.marks.map(|marks| marks.times(self.route)) });
        true
    }

    /// Waits until OpenCL has finished with every slot, but not for ever.
    fn settle(&mut self) -> Result<()> {
        const LIMIT: Duration = Duration::from_secs(60);
        self.gl.ensure_current()?;
        self.end_batch()?;
        if let Some(Batch { computed: Some(computed), .. }) = &self.batch {
            computed.wait_within(LIMIT)?;
        }
        self.release_batch()?;
        for released in &self.computing {
            released.event.wait_within(LIMIT)?;
        }
        Ok(())
    }

    /// Waits until every presented frame has been drawn.
    #[cfg(feature = "cli")]
    pub(crate) fn land_all(&mut self) {
        while self.land(Patience::Wait) {}
    }

    /// The frames seen to be drawn since the last call. None is lost if this is called once for each one presented.
    #[cfg(feature = "window")]
    pub(crate) fn take_landed(&mut self) -> impl Iterator<Item = Landed> {
        self.landed.drain(..)
    }

    /// Turns on the marks that [`Landed::times`] come from. They slow a frame a little.
    #[cfg(feature = "window")]
    pub(crate) fn time_stages(&mut self, is_on: bool) {
        self.is_timed = is_on;
    }
}

impl Drop for SharedTexture {
    fn drop(&mut self) {
        let is_done = self.settle().is_ok();
        if is_done {
            self.gl.drain();
        } else {
            // The device may still write to it.
            mem::forget((self.ring.take(), self.cl.clone()));
        }
    }
}

impl fmt::Debug for SharedTexture {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("SharedTexture").field("route", &self.route).field("size", &self.size()).finish_non_exhaustive()
    }
}

impl Flight {
    /// Ends a stretch of the frame, if it is being timed.
    pub fn mark(&mut self, queue: &ocl::Queue) -> Result<()> {
        if let Some(marks) = &mut self.marks {
            marks.cl.push(Event::marker(queue)?);
        }
        Ok(())
    }
}
