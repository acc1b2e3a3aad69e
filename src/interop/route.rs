//! The routes by name, and the interface behind which they differ.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    Result,
    cl::{Event, Image},
    gl::Texture,
};

/// A way for an OpenCL image to reach an OpenGL texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Route {
    /// One piece of memory in both APIs, ordered by GPU semaphores. No copy. NVIDIA on Linux.
    External,
    /// The texture itself as an image, through `cl_khr_gl_sharing`. No copy. Most GPUs.
    GlSharing,
    /// Through host memory. Works everywhere.
    Readback,
}

impl Route {
    /// Every route, in order of preference.
    pub const ALL: [Self; 3] = [Self::External, Self::GlSharing, Self::Readback];

    /// The name that `--route` takes.
    pub fn name(self) -> &'static str {
        ["external", "gl-sharing", "readback"][self as usize]
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Room for one frame. It goes round `acquire`, `release`, `receive` and `retire`, always in that order, and is
/// acquired only when the GL commands that used it have finished.
pub trait Slot {
    /// Lets the commands queued from now on use the image.
    fn acquire(&mut self, queue: &ocl::Queue) -> Result<()>;

    fn image(&self) -> &Image;

    /// Sends the image on its way to GL. The slot must outlive the event.
    fn release(&mut self, queue: &ocl::Queue) -> Result<Event>;

    /// Lets the GL commands from now on use the texture. `released` is what [`Self::release`] gave.
    fn receive(&mut self, released: &Event) -> Result<()>;

    fn texture(&self) -> &Texture;

    /// Says that no further GL command will use the texture.
    fn retire(&mut self) {}
}
