//! The two borrows of a shared texture: an image that OpenCL may write, and a picture that OpenGL may draw.

use std::fmt;

use super::{SharedTexture, texture::Flight};
use crate::{
    Pixels, Result,
    cl::{self, Event, Image},
    gl::Texture,
};

/// An image that kernels may write. It goes back to OpenGL on [`Self::release`], or else on drop.
///
/// If it is forgotten instead, its frame doesn't count, and the next acquire gives the same image.
pub struct Acquired<'a> {
    pub(super) texture: &'a mut SharedTexture,
    pub(super) queue: &'a ocl::Queue,
    pub(super) slot: usize,
    /// It is `None` once the image has been released.
    pub(super) flight: Option<Flight>,
}

impl Acquired<'_> {
    /// The RGBA8 image, for commands that [`Self::bind`] can't serve. Pixel (0, 0) is the texture's first texel.
    ///
    /// # Safety
    /// Neither the handle nor a clone of it is used after the release, when the memory is OpenGL's again. Since `ocl`
    /// lets safe code clone a handle, safe code can't have one:
    ///
    /// ```compile_fail,E0133
    /// fn keep(acquired: &pixcl::Acquired) -> ocl::core::Mem {
    ///     acquired.image().clone()
    /// }
    /// ```
    pub unsafe fn image(&self) -> &ocl::core::Mem {
        self.texture.ring().image(self.slot).mem()
    }

    /// Makes the image argument number `index` of `kernel`. Each frame may have another image, so bind every time.
    pub fn bind(&self, kernel: &ocl::Kernel, index: u32) -> Result<()> {
        let image = ocl::core::ArgVal::mem(self.texture.ring().image(self.slot).mem());
        cl::call("clSetKernelArg", || ocl::core::set_kernel_arg(kernel, index, image))
    }

    /// The image and, if stages are being timed, the list that takes a marker after each pass.
    pub(crate) fn target_and_marks(&mut self) -> (&Image, Option<&mut Vec<Event>>) {
        let marks = self.flight.as_mut().and_then(|flight| flight.marks.as_mut());
        (self.texture.ring().image(self.slot), marks.map(|marks| &mut marks.cl))
    }

    /// Hands the image back, after the commands enqueued so far.
    pub fn release(mut self) -> Result<()> {
        self.hand_back()
    }

    fn hand_back(&mut self) -> Result<()> {
        let Some(mut flight) = self.flight.take() else { return Ok(()) };
        let marked = flight.mark(self.queue);
        self.texture.add_to_batch(flight)?;
        marked
    }
}

impl Drop for Acquired<'_> {
    fn drop(&mut self) {
        // A caller that drops it unreleased is already on its way out with an error of its own.
        let _ = self.hand_back();
    }
}

impl fmt::Debug for Acquired<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Acquired").field("slot", &self.slot).finish_non_exhaustive()
    }
}

/// A finished picture that OpenGL may sample. Keep it until your draw calls have been made.
pub struct Frame<'a> {
    pub(super) texture: &'a mut SharedTexture,
    pub(super) slot: usize,
    /// It is `None` for a frame that is presented again.
    pub(super) flight: Option<Flight>,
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
    #[cfg(feature = "window")]
    pub(crate) fn drawn(&mut self) -> Result<()> {
        match &mut self.flight {
            Some(flight) => self.texture.stamp(flight),
            None => Ok(()),
        }
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        // A frame that is presented again needs no fence: the next frame's will follow its draws.
        if let Some(flight) = self.flight.take() {
            self.texture.await_drawing(flight);
        }
    }
}

impl fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Frame").field("slot", &self.slot).finish_non_exhaustive()
    }
}
