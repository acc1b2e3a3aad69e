//! The routes by name, and the interface behind which they differ.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{
    Result,
    cl::{Event, Image},
    gl::Texture,
};

/// A way for an OpenCL image to reach an OpenGL texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Route {
    /// One piece of memory in both APIs, ordered by GPU semaphores. It makes no copy, and needs NVIDIA on Linux.
    External,
    /// The texture itself as an image, through `cl_khr_gl_sharing`. It makes no copy, and most GPUs have it.
    GlSharing,
    /// A copy through host memory, which works everywhere.
    Readback,
}

impl Route {
    /// Every route, in order of preference.
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().expect("the lengths are equal");

    /// Its name in the program's options and reports.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether frames go through host memory.
    pub(crate) fn copies(self) -> bool {
        match self {
            Self::External | Self::GlSharing => false,
            Self::Readback => true,
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// How a route likes its frames handed over.
#[derive(Clone, Copy, PartialEq)]
pub enum Batching {
    /// One at a time, so that copies in both directions overlap.
    Single,
    /// As many as may be in flight. A GPU takes 0.3 ms to go from GL to CL and back, whatever it does there.
    Whole,
    /// The same, but only once GL has drawn every frame so far, because acquiring doesn't wait for GL.
    WholeWhenIdle,
}

/// A route's slots, each with room for one frame. Every slot goes round `acquire`, `release` and `receive`.
pub trait Ring {
    fn batching(&self) -> Batching;

    /// Whether `acquire` itself makes OpenCL wait for the draws so far, so that the caller needn't.
    fn waits_for_gl(&self) -> bool {
        false
    }

    /// Whether `release` may not return until the queue's kernels have ended.
    fn release_may_block(&self) -> bool {
        false
    }

    fn image(&self, slot: usize) -> &Image;

    fn texture(&self, slot: usize) -> &Texture;

    /// Lets the commands queued from now on use the images.
    fn acquire(&mut self, queue: &ocl::Queue, slots: &[usize]) -> Result<()>;

    /// Sends the images on their way to GL. The ring must outlive the event.
    fn release(&mut self, queue: &ocl::Queue, slots: &[usize]) -> Result<Event>;

    /// Lets the GL commands from now on use the textures of one release, which gave `released`.
    fn receive(&mut self, slots: &[usize], released: &Event) -> Result<()>;
}
