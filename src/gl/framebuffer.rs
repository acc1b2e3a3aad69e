//! A texture to draw into in place of a window.

use glow::HasContext;

use super::{Gl, Texture};
use crate::{Error, Pixels, Result, Size};

pub struct Framebuffer {
    gl: Gl,
    texture: Texture,
    framebuffer: glow::Framebuffer,
}

impl Framebuffer {
    /// Makes the framebuffer, which draws go to from now on.
    pub fn new(gl: &Gl, size: Size) -> Result<Self> {
        let texture = Texture::new(gl, size)?;
        // SAFETY: the context is current.
        let framebuffer = unsafe { gl.create_framebuffer() }.map_err(Error::gl("make an OpenGL object"))?;
        texture.attach(glow::DRAW_FRAMEBUFFER, framebuffer);
        Ok(Self { gl: gl.clone(), texture, framebuffer })
    }

    /// What was drawn, top row first.
    pub fn read(&self) -> Result<Pixels> {
        let mut pixels = self.texture.read_all()?;
        let width = pixels.size().width as usize;
        pixels.rgba_mut().reverse();
        for row in pixels.rgba_mut().chunks_exact_mut(width) {
            row.reverse();
        }
        Ok(pixels)
    }
}

impl Drop for Framebuffer {
    fn drop(&mut self) {
        // SAFETY: this is the framebuffer's one owner.
        self.gl.free(|gl| unsafe { gl.delete_framebuffer(self.framebuffer) });
    }
}
