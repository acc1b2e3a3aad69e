//! The one pass that puts a texture on screen.

use glow::HasContext;

use super::{Gl, Placement, Rect, Texture};
use crate::{Error, Result, Size};

const FRAGMENT_SHADER: &str = include_str!("../../shaders/quad.frag");

pub struct Quad {
    gl: Gl,
    program: glow::Program,
    /// It is empty: the shader makes its own vertices, but a core context won't draw without one.
    vertices: glow::VertexArray,
    edges: Option<glow::UniformLocation>,
}

/// What helps an artist to read the picture, and is no part of it.
#[cfg(feature = "window")]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Decoration {
    /// The side of the squares that show through clear pixels, in the window's pixels.
    pub chequer: Option<f32>,
    pub has_grid: bool,
}

impl Quad {
    pub fn new(gl: &Gl) -> Result<Self> {
        Self::with_fragment_shader(gl, FRAGMENT_SHADER)
    }

    /// A quad that can be given a decoration.
    #[cfg(feature = "window")]
    pub fn decorated(gl: &Gl) -> Result<Self> {
        Self::with_fragment_shader(gl, &FRAGMENT_SHADER.replacen('\n', "\n#define DECORATED\n", 1))
    }

    /// Sets the decoration for the draws that follow, which have this `scale`.
    #[cfg(feature = "window")]
    pub fn decorate(&self, Decoration { chequer, has_grid }: Decoration, scale: f64) {
        let line_width = if has_grid { 1.0 / scale as f32 } else { 0.0 };
        // SAFETY: the context is current.
        unsafe {
            self.gl.use_program(Some(self.program));
            for (name, value) in [("chequer", chequer.unwrap_or(0.0)), ("grid", line_width)] {
                self.gl.uniform_1_f32(self.gl.get_uniform_location(self.program, name).as_ref(), value);
            }
        }
    }

    fn with_fragment_shader(gl: &Gl, fragment_shader: &str) -> Result<Self> {
        let stages =
            [(glow::VERTEX_SHADER, include_str!("../../shaders/quad.vert")), (glow::FRAGMENT_SHADER, fragment_shader)];
        // SAFETY: the context is current, and every name used was just made in it.
        unsafe {
            let program = gl.create_program().map_err(Error::gl("make an OpenGL object"))?;
            let vertices = gl.create_vertex_array().map_err(Error::gl("make an OpenGL object"))?;
            let mut quad = Self { gl: gl.clone(), program, vertices, edges: None };
            for (stage, source) in stages {
                let shader = gl.create_shader(stage).map_err(Error::gl("make an OpenGL object"))?;
                gl.shader_source(shader, source);
                gl.compile_shader(shader);
                gl.attach_shader(program, shader);
                gl.delete_shader(shader);
            }
            gl.link_program(program);
            if !gl.get_program_link_status(program) {
                return Err(Error::gl("link the quad's shaders")(gl.get_program_info_log(program)));
            }
            quad.edges = gl.get_uniform_location(program, "edges");
            Ok(quad)
        }
    }

    /// Fills the framebuffer with the colour around the canvas.
    pub fn clear(&self) {
        // SAFETY: the context is current.
        unsafe {
            self.gl.disable(glow::SCISSOR_TEST);
            self.gl.clear_color(0.0, 0.0, 0.0, 1.0);
            self.gl.clear(glow::COLOR_BUFFER_BIT);
        }
    }

    /// Draws `texture` into the bound framebuffer, whose size is `target`.
    pub fn draw(&self, texture: &Texture, placement: &Placement, target: Size) {
        let Rect { x, y, size } = placement.visible();
        if size != target {
            self.clear();
        }
        let gl = &self.gl;
        let width = size.width as i32;
        let height = size.height as i32;
        let [left, top] = placement.to_canvas([x, y].map(f64::from));
        let [right, bottom] = placement.to_canvas([x + width, y + height].map(f64::from));
        // SAFETY: the context is current, and the draw reads no vertex memory.
        unsafe {
            // The panel's painter leaves these on.
            gl.disable(glow::BLEND);
            gl.disable(glow::SCISSOR_TEST);
            gl.viewport(x, target.height as i32 - y - height, width, height);
            gl.use_program(Some(self.program));
            gl.uniform_4_f32_slice(self.edges.as_ref(), &[left, bottom, right, top].map(|edge| edge as f32));
            gl.active_texture(glow::TEXTURE0);
            gl.bind_texture(glow::TEXTURE_2D, Some(texture.name()));
            gl.bind_vertex_array(Some(self.vertices));
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
            gl.bind_texture(glow::TEXTURE_2D, None);
        }
    }
}

impl Drop for Quad {
    fn drop(&mut self) {
        // SAFETY: this is the one owner of both.
        self.gl.free(|gl| unsafe {
            gl.delete_program(self.program);
            gl.delete_vertex_array(self.vertices);
        });
    }
}
