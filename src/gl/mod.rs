//! OpenGL: contexts, owned handles, the quad pass and its scaling.

mod context;
mod objects;
#[cfg(feature = "cli")]
pub mod offscreen;
mod placement;
mod quad;
#[cfg(feature = "window")]
pub mod window;

pub use context::Gl;
pub use objects::{Fence, PixelBuffer, Target, Texture, Timestamp};
pub use placement::{Placement, Rect, Zoom};
pub use quad::Quad;
