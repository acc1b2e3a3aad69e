//! The ring of slots that frames travel through, the same on every route.

use std::{
    collections::VecDeque,
    mem,
    time::{Duration, Instant},
};

use super::{Batching, Ring, Route, Stages, stages::Marks};
use crate::{
    Error, Pixels, Result, Size,
    cl::{self, Event},
    gl::{Fence, Gl, Texture, Timestamp},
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
    /// Whether frames are marked for [`Stages`].
    is_timed: bool,
    /// A software renderer has none to speak of: it stamps when it sorts the work, not when it draws.
    has_gl_clock: bool,
    landed: VecDeque<Landed>,
    cl: cl::Context,
    gl: Gl,
}

/// Slots that were acquired together.
struct Batch {
    queue: cl::Queue,
    /// The frames enqueued so far, and the slots that have none yet.
    frames: Vec<Flight>,
    unused: VecDeque<usize>,
}

struct Released {
    flight: Flight,
    event: Event,
    /// The slots of its batch, if it is the first frame of that.
    batch: Vec<usize>,
}

struct Flight {
    slot: usize,
    submitted: Instant,
    marks: Option<Marks>,
}

/// A frame that has been drawn.
pub struct Landed {
    pub latency: Duration,
    pub stages: Option<Stages>,
}

impl SharedTexture {
    pub(crate) const MAX_IN_FLIGHT: usize = 3;

    pub(super) fn new(gl: &Gl, cl: &cl::Context, route: Route, ring: Box<dyn Ring>, depth: usize) -> Self {
        let (batch, computing, drawing, shown, is_timed, landed) = <_>::default();
        let (ring, cl, gl) = (Some(ring), cl.clone(), gl.clone());
        Self {
            ring,
            route,
            depth,
            next: 0,
            batch,
            computing,
            drawing,
            shown,
            is_timed,
            has_gl_clock: !gl.is_software(),
            landed,
            cl,
            gl,
        }
    }

    fn ring(&self) -> &dyn Ring {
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
        self.batch.is_some()
            || self.computing.is_empty()
            || (self.ring().batching() == Batching::Single && self.gl.ensure_current().is_ok() && self.has_room())
    }

    /// Lends the next image to the in-order `queue`, which must be in the [`Interop`](super::Interop)'s context.
    ///
    /// Waits if as many frames are in flight as were asked for. The image holds some earlier frame or noise.
    pub fn acquire<'a>(&'a mut self, queue: &'a ocl::Queue) -> Result<Acquired<'a>> {
        self.gl.ensure_current()?;
        if self.batch.as_ref().is_some_and(|batch| batch.queue.as_ptr() != queue.as_ptr()) {
            self.release_batch()?;
        }
        if !self.make_room(true) {
            return Err(Error::Usage("every frame in flight has been computed: present one first".into()));
        }
        let mut flight = Flight { slot: self.next, submitted: Instant::now(), marks: self.is_timed.then(<_>::default) };
        flight.mark(queue)?;
        if self.batch.is_none() {
            let count = if self.ring().batching() == Batching::Single { 1 } else { self.depth - self.computing.len() };
            let slots: Vec<_> = (self.next..).take(count).map(|slot| slot % (self.depth + 1)).collect();
            let own = cl::call("clRetainCommandQueue", || Ok(queue.clone().into()))?;
            self.ring_mut().acquire(queue, &slots)?;
            self.batch = Some(Batch { queue: own, frames: Vec::new(), unused: slots.into() });
        }
        self.next = (self.next + 1) % (self.depth + 1);
        let mut acquired = Acquired { slot: flight.slot, texture: self, queue, flight: Some(flight) };
        acquired.mark()?;
        Ok(acquired)
    }

    /// Hands the slots that OpenCL holds back to GL.
    fn release_batch(&mut self) -> Result<()> {
        let Some(Batch { queue, frames, unused }) = self.batch.take() else { return Ok(()) };
        let mut batch: Vec<_> = frames.iter().map(|flight| flight.slot).chain(unused).collect();
        let event = self.ring_mut().release(&queue, &batch)?;
        let count = frames.len();
        if count == 0 {
            // Its `Acquired` was leaked, so no frame will carry the event.
            return event.wait().and_then(|()| self.ring_mut().receive(&batch, &event));
        }
        for (index, mut flight) in frames.into_iter().enumerate() {
            // A marker after the release would cost NVIDIA's GPU another switch.
            flight.marks.iter_mut().for_each(|marks| marks.released = (index + 1 == count).then(|| event.clone()));
            self.computing.push_back(Released { flight, event: event.clone(), batch: mem::take(&mut batch) });
        }
        cl::flush(&queue)
    }

    /// Acquires the next image, enqueues a frame of `runner` into it, and releases it.
    #[cfg(feature = "sketch")]
    pub(crate) fn compute(&mut self, runner: &mut cl::Runner, inputs: &cl::Inputs) -> Result<()> {
        let queue = runner.queue();
        let mut acquired = self.acquire(&queue)?;
        if let Some(Flight { slot, marks, .. }) = &mut acquired.flight {
            runner.frame(inputs, acquired.texture.ring().image(*slot), marks.as_mut().map(|marks| &mut marks.cl))?;
        }
        acquired.release()
    }

    /// The oldest frame that was released and not yet presented or, if there is none, the last one again.
    pub fn present(&mut self) -> Result<Frame<'_>> {
        self.gl.ensure_current()?;
        self.release_batch()?;
        let Some(Released { mut flight, event, batch }) = self.computing.pop_front() else {
            return self.present_again();
        };
        let stamped = self.has_gl_clock && flight.marks.is_some();
        let mut receive = || {
            if stamped && self.route == Route::Readback {
                // The wait for OpenCL is no part of the upload.
                event.wait()?;
            }
            flight.stamp(&self.gl, stamped)?;
            if !batch.is_empty() {
                self.ring_mut().receive(&batch, &event)?;
            }
            flight.stamp(&self.gl, stamped)
        };
        if let Err(error) = receive() {
            self.computing.push_front(Released { flight, event, batch });
            return Err(error);
        }
        self.shown = Some(flight.slot);
        Ok(Frame { slot: flight.slot, texture: self, flight: Some(flight) })
    }

    /// The frame last presented.
    pub(crate) fn present_again(&mut self) -> Result<Frame<'_>> {
        let slot = self.shown.ok_or_else(|| Error::Usage("no frame has been computed yet".into()))?;
        Ok(Frame { texture: self, slot, flight: None })
    }

    /// Whether another frame may begin, after waiting for GL if `wait` says to.
    fn make_room(&mut self, wait: bool) -> bool {
        let computed = self.computing.len() + self.batch.as_ref().map_or(0, |batch| batch.frames.len());
        let needs_idle = self.batch.is_none() && self.ring().batching() == Batching::WholeWhenIdle;
        while computed + self.drawing.len() == self.depth || (needs_idle && !self.drawing.is_empty()) {
            if !self.land(wait) {
                return false;
            }
        }
        true
    }

    /// Whether [`Self::acquire`] would go ahead without waiting.
    pub(crate) fn has_room(&mut self) -> bool {
        self.make_room(false)
    }

    /// Whether OpenCL has finished the frame that [`Self::present`] would give.
    pub(crate) fn is_ready(&mut self) -> Result<bool> {
        self.release_batch()?;
        self.computing.front().map_or(Ok(true), |released| released.event.is_done())
    }

    /// Takes the oldest presented frame out of flight, if it has been drawn or `wait` says to wait for that.
    fn land(&mut self, wait: bool) -> bool {
        let drawn = |(_, fence): &mut (Flight, Fence)| {
            if wait {
                fence.wait();
                true
            } else {
                fence.is_passed()
            }
        };
        let Some((flight, _)) = self.drawing.pop_front_if(drawn) else { return false };
        let latency = flight.submitted.elapsed();
        let stages = flight.marks.map(|marks| marks.stages(self.route == Route::Readback));
        if self.landed.len() > self.depth {
            self.landed.pop_front();
        }
        self.landed.push_back(Landed { latency, stages });
        true
    }

    /// Waits until every presented frame has been drawn.
    pub(crate) fn land_all(&mut self) {
        while self.land(true) {}
    }

    /// The frames seen to be drawn since the last call. None is lost if this is called once for each one presented.
    pub(crate) fn take_landed(&mut self) -> impl Iterator<Item = Landed> {
        self.landed.drain(..)
    }

    /// Turns on the marks that [`Landed::stages`] come from. They slow a frame a little.
    pub(crate) fn time_stages(&mut self, on: bool) {
        self.is_timed = on;
    }
}

impl Drop for SharedTexture {
    fn drop(&mut self) {
        let is_done = self.gl.ensure_current().and_then(|()| self.release_batch()).is_ok()
            && self.computing.iter().all(|released| released.event.wait_within(Duration::from_secs(60)).is_ok());
        if !is_done {
            // The device may still write to it.
            mem::forget((self.ring.take(), self.cl.clone()));
        } else {
            self.gl.drain();
        }
    }
}

impl Flight {
    fn mark(&mut self, queue: &ocl::Queue) -> Result<()> {
        if let Some(marks) = &mut self.marks {
            marks.cl.push(Event::marker(queue)?);
        }
        Ok(())
    }

    fn stamp(&mut self, gl: &Gl, wanted: bool) -> Result<()> {
        if let Some(marks) = self.marks.as_mut().filter(|_| wanted) {
            marks.gl.push(Timestamp::new(gl)?);
        }
        Ok(())
    }
}

/// An image that kernels may write. It goes back to OpenGL on [`Self::release`], or else on drop.
pub struct Acquired<'a> {
    texture: &'a mut SharedTexture,
    queue: &'a ocl::Queue,
    slot: usize,
    /// `None` once released.
    flight: Option<Flight>,
}

impl Acquired<'_> {
    /// The RGBA8 image, for a `write_only image2d_t` argument. Pixel (0, 0) is the texture's first texel.
    pub fn image(&self) -> &ocl::core::Mem {
        self.target().mem()
    }

    pub(crate) fn target(&self) -> &cl::Image {
        self.texture.ring().image(self.slot)
    }

    /// Makes the image argument number `index` of `kernel`. Each frame may have another image, so bind every time.
    pub fn bind(&self, kernel: &ocl::Kernel, index: u32) -> Result<()> {
        cl::call("clSetKernelArg", || ocl::core::set_kernel_arg(kernel, index, ocl::core::ArgVal::mem(self.image())))
    }

    /// Hands the image back, after the commands enqueued so far.
    pub fn release(mut self) -> Result<()> {
        self.hand_back()
    }

    /// Ends a stretch of the frame, if stages are being timed.
    fn mark(&mut self) -> Result<()> {
        self.flight.as_mut().map_or(Ok(()), |flight| flight.mark(self.queue))
    }

    fn hand_back(&mut self) -> Result<()> {
        let marked = self.mark();
        let (Some(flight), Some(batch)) = (self.flight.take(), &mut self.texture.batch) else { return Ok(()) };
        batch.frames.push(flight);
        batch.unused.pop_front();
        if batch.unused.is_empty() { self.texture.release_batch() } else { cl::flush(self.queue) }.and(marked)
    }
}

impl Drop for Acquired<'_> {
    fn drop(&mut self) {
        // Dropped unreleased, the caller is already on its way out with an error of its own.
        let _ = self.hand_back();
    }
}

/// A finished picture that OpenGL may sample. Keep it until your draw calls have been made.
pub struct Frame<'a> {
    texture: &'a mut SharedTexture,
    slot: usize,
    /// `None` for a frame that is presented again.
    flight: Option<Flight>,
}

impl Frame<'_> {
    /// The RGBA8 texture to sample. It is valid while this frame lives, and may be another one next time.
    pub fn texture(&self) -> glow::Texture {
        self.gl_texture().name()
    }

    /// Reads the picture back through OpenGL.
    pub fn pixels(&self) -> Result<Pixels> {
        self.texture.gl.ensure_current()?;
        self.gl_texture().read_all()
    }

    pub(crate) fn gl_texture(&self) -> &Texture {
        self.texture.ring().texture(self.slot)
    }

    /// Ends the draw stage, if stages are being timed.
    pub(crate) fn drawn(&mut self) -> Result<()> {
        let SharedTexture { gl, has_gl_clock, .. } = &self.texture;
        self.flight.as_mut().map_or(Ok(()), |flight| flight.stamp(gl, *has_gl_clock))
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        // A frame that is presented again needs no fence: the next frame's will follow its draws.
        let Some(flight) = self.flight.take() else { return };
        match self.texture.gl.ensure_current().and_then(|()| Fence::new(&self.texture.gl)) {
            Ok(fence) => self.texture.drawing.push_back((flight, fence)),
            Err(_) => self.texture.gl.free(|_| self.texture.gl.drain()),
        }
    }
}
