//! The ring of slots that frames travel through, the same on every route.

use std::{
    collections::VecDeque,
    mem,
    time::{Duration, Instant},
};

use super::{Route, Slot, Stages, stages::Marks};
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
    slots: Vec<Box<dyn Slot>>,
    route: Route,
    size: Size,
    /// The slot to acquire next.
    next: usize,
    /// Frames released and not yet presented, oldest first.
    computing: VecDeque<(Flight, Event)>,
    /// Frames presented and not yet seen to be drawn, oldest first.
    drawing: VecDeque<(Flight, Fence)>,
    /// The slot that GL holds.
    shown: Option<usize>,
    /// Whether frames are marked for [`Stages`], and whether GL's clock means anything.
    timing: Option<bool>,
    landed: VecDeque<Landed>,
    cl: cl::Context,
    gl: Gl,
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

    pub(super) fn new(gl: &Gl, cl: &cl::Context, route: Route, size: Size, slots: Vec<Box<dyn Slot>>) -> Self {
        let (computing, drawing, landed) = <_>::default();
        let (cl, gl) = (cl.clone(), gl.clone());
        Self { slots, route, size, next: 0, computing, drawing, shown: None, timing: None, landed, cl, gl }
    }

    /// The route that its frames take.
    pub fn route(&self) -> Route {
        self.route
    }

    /// Its size. For another size, make another texture.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Whether to compute another frame before presenting one. For the highest frame rate, acquire while this holds
    /// and then present once: the GPU then does several frames for each switch between OpenCL and OpenGL.
    pub fn wants_frame(&mut self) -> bool {
        self.computing.is_empty() || self.has_room()
    }

    /// Lends the next image to the in-order `queue`, which must be in the [`Interop`](super::Interop)'s context.
    ///
    /// Waits if as many frames are in flight as were asked for. The image holds some earlier frame or noise.
    pub fn acquire<'a>(&'a mut self, queue: &'a ocl::Queue) -> Result<Acquired<'a>> {
        self.gl.ensure_current()?;
        if self.in_flight() == self.slots.len() - 1 && !self.land(true) {
            return Err(Error::Usage("every frame in flight has been computed: present one first".into()));
        }
        let mut flight =
            Flight { slot: self.next, submitted: Instant::now(), marks: self.timing.map(|_| <_>::default()) };
        flight.mark(queue)?;
        self.slots[self.next].acquire(queue)?;
        self.next = (self.next + 1) % self.slots.len();
        let mut acquired = Acquired { texture: self, queue, flight: Some(flight) };
        acquired.mark()?;
        Ok(acquired)
    }

    /// Acquires the next image, enqueues a frame of `runner` into it, and releases it.
    #[cfg(feature = "sketch")]
    pub(crate) fn compute(&mut self, runner: &mut cl::Runner, inputs: &cl::Inputs) -> Result<()> {
        let queue = runner.queue();
        let mut acquired = self.acquire(&queue)?;
        if let Some(Flight { slot, marks, .. }) = &mut acquired.flight {
            runner.frame(inputs, acquired.texture.slots[*slot].image(), marks.as_mut().map(|marks| &mut marks.cl))?;
        }
        acquired.release()
    }

    /// The oldest frame that was released and not yet presented or, if there is none, the last one again.
    pub fn present(&mut self) -> Result<Frame<'_>> {
        self.gl.ensure_current()?;
        let Some((flight, released)) = self.computing.front_mut() else { return self.present_again() };
        let stamped = self.timing == Some(true);
        if stamped && self.route == Route::Readback {
            // The wait for OpenCL is no part of the upload.
            released.wait()?;
        }
        flight.stamp(&self.gl, stamped)?;
        self.slots[flight.slot].receive(released)?;
        flight.stamp(&self.gl, stamped)?;
        let slot = flight.slot;
        if let Some(before) = self.shown.replace(slot) {
            self.slots[before].retire();
        }
        let flight = self.computing.pop_front().map(|(flight, _)| flight);
        Ok(Frame { texture: self, slot, flight })
    }

    /// The frame last presented.
    pub(crate) fn present_again(&mut self) -> Result<Frame<'_>> {
        let slot = self.shown.ok_or_else(|| Error::Usage("no frame has been computed yet".into()))?;
        Ok(Frame { texture: self, slot, flight: None })
    }

    fn in_flight(&self) -> usize {
        self.computing.len() + self.drawing.len()
    }

    /// Whether [`Self::acquire`] would go ahead without waiting.
    pub(crate) fn has_room(&mut self) -> bool {
        while self.in_flight() == self.slots.len() - 1 {
            if !self.land(false) {
                return false;
            }
        }
        true
    }

    /// Whether OpenCL has finished the frame that [`Self::present`] would give.
    pub(crate) fn is_ready(&self) -> Result<bool> {
        self.computing.front().map_or(Ok(true), |(_, released)| released.is_done())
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
        if self.landed.len() > self.slots.len() {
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
        if on != self.timing.is_some() {
            // A software renderer stamps when it sorts the work, not when it draws.
            self.timing = on.then(|| !self.gl.is_software());
        }
    }
}

impl Drop for SharedTexture {
    fn drop(&mut self) {
        let pending = self.computing.back().map(|(_, released)| released.wait_within(Duration::from_secs(60)));
        if matches!(pending, Some(Err(_))) || self.gl.ensure_current().is_err() {
            // The device may still write to them.
            mem::forget((mem::take(&mut self.slots), self.cl.clone()));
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
    /// `None` once released.
    flight: Option<Flight>,
}

impl Acquired<'_> {
    /// The RGBA8 image, for a `write_only image2d_t` argument. Pixel (0, 0) is the texture's first texel.
    pub fn image(&self) -> &ocl::core::Mem {
        let slots = &self.texture.slots;
        slots[(self.texture.next + slots.len() - 1) % slots.len()].image().mem()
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
        let Some(mut flight) = self.flight.take() else { return Ok(()) };
        let before = flight.mark(self.queue);
        let released = self.texture.slots[flight.slot].release(self.queue)?;
        let after = flight.mark(self.queue);
        self.texture.computing.push_back((flight, released));
        cl::flush(self.queue).and(before).and(after)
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
        self.gl_texture().read_all()
    }

    pub(crate) fn gl_texture(&self) -> &Texture {
        self.texture.slots[self.slot].texture()
    }

    /// Ends the draw stage, if stages are being timed.
    pub(crate) fn drawn(&mut self) -> Result<()> {
        let SharedTexture { gl, timing, .. } = &self.texture;
        self.flight.as_mut().map_or(Ok(()), |flight| flight.stamp(gl, *timing == Some(true)))
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        // A frame that is presented again needs no fence: the next frame's will follow its draws.
        let Some(flight) = self.flight.take() else { return };
        match Fence::new(&self.texture.gl) {
            Ok(fence) => self.texture.drawing.push_back((flight, fence)),
            Err(_) => self.texture.gl.drain(),
        }
    }
}
