//! OpenGL: contexts, owned handles, the quad pass and its scaling.

mod context;
#[cfg(feature = "cli")]
mod framebuffer;
mod objects;
#[cfg(feature = "cli")]
pub mod offscreen;
#[cfg(feature = "window")]
mod placement;
#[cfg(feature = "window")]
mod quad;
#[cfg(feature = "window")]
pub mod window;

pub use context::{Gl, WindowApi};
#[cfg(feature = "cli")]
pub use framebuffer::Framebuffer;
pub use objects::{Fence, PixelBuffer, Texture, Timestamp};
#[cfg(feature = "window")]
pub use quad::Decoration;
#[cfg(feature = "window")]
pub use {
    placement::{Placement, Rect, Zoom},
    quad::Quad,
};
