//! OpenGL objects, each with one owner and freed on drop.

use std::ptr::NonNull;

use glow::{HasContext, PixelPackData, PixelUnpackData};

use super::Gl;
use crate::{Error, LimitError, Pixels, Result, Size};

/// An RGBA8 texture of one level, complete as sharing requires.
pub struct Texture {
    gl: Gl,
    name: glow::Texture,
    size: Size,
}

impl Texture {
    pub fn new(gl: &Gl, size: Size) -> Result<Self> {
        let width = size.width as i32;
        let height = size.height as i32;
        // SAFETY: the texture is bound and no pixel buffer is, so the null pointer means "no data".
        Self::with_storage(gl, size, || unsafe {
            let format = glow::RGBA8 as i32;
            let data = PixelUnpackData::Slice(None);
            gl.tex_image_2d(glow::TEXTURE_2D, 0, format, width, height, 0, glow::RGBA, glow::UNSIGNED_BYTE, data);
        })
    }

    /// A texture whose storage `allocate` specifies, while it is bound to `TEXTURE_2D`.
    pub fn with_storage(gl: &Gl, size: Size, allocate: impl FnOnce()) -> Result<Self> {
        // SAFETY: the context is current, and the calls take no pointers.
        unsafe {
            let side = gl.get_parameter_i32(glow::MAX_TEXTURE_SIZE) as u32;
            if !size.fits(Size::new(side, side)) {
                return Err(LimitError::GlTexture { size, side }.into());
            }
            let texture =
                Self { gl: gl.clone(), name: gl.create_texture().map_err(Error::gl("make an OpenGL object"))?, size };
            gl.checked("make a texture", || {
                gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
                gl.bind_texture(glow::TEXTURE_2D, Some(texture.name));
                gl.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MIN_FILTER, glow::NEAREST as i32);
                gl.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MAG_FILTER, glow::NEAREST as i32);
                gl.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MAX_LEVEL, 0);
                allocate();
                gl.bind_texture(glow::TEXTURE_2D, None);
            })?;
            Ok(texture)
        }
    }

    pub fn name(&self) -> glow::Texture {
        self.name
    }

    /// Replaces the picture with one of the same size from host memory.
    pub fn upload(&self, pixels: &Pixels) {
        assert_eq!(pixels.size(), self.size);
        self.unpack(None, PixelUnpackData::Slice(Some(pixels.bytes())));
    }

    /// Replaces the picture with the one in `buffer`.
    pub fn upload_from(&self, buffer: &PixelBuffer) {
        self.unpack(Some(buffer.name), PixelUnpackData::BufferOffset(0));
    }

    fn unpack(&self, buffer: Option<glow::Buffer>, data: PixelUnpackData) {
        let gl = &self.gl;
        let width = self.size.width as i32;
        let height = self.size.height as i32;
        // SAFETY: a slice holds a whole picture, and the packing set here makes GL read no more than that.
        unsafe {
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 4);
            for skip in [glow::UNPACK_ROW_LENGTH, glow::UNPACK_SKIP_ROWS, glow::UNPACK_SKIP_PIXELS] {
                gl.pixel_store_i32(skip, 0);
            }
            gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, buffer);
            gl.bind_texture(glow::TEXTURE_2D, Some(self.name));
            gl.tex_sub_image_2d(glow::TEXTURE_2D, 0, 0, 0, width, height, glow::RGBA, glow::UNSIGNED_BYTE, data);
            gl.bind_texture(glow::TEXTURE_2D, None);
            gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
        }
    }

    /// The `size` pixels from column `x` of row `y` on.
    pub fn read(&self, x: u32, y: u32, size: Size) -> Result<Pixels> {
        let gl = &self.gl;
        let mut pixels = Pixels::black(size);
        let data = PixelPackData::Slice(Some(pixels.rgba_mut().as_flattened_mut()));
        let width = size.width as i32;
        let height = size.height as i32;
        // SAFETY: the slice holds `size` pixels, and the packing set here makes GL write no more than that.
        unsafe {
            let framebuffer = gl.create_framebuffer().map_err(Error::gl("make an OpenGL object"))?;
            gl.checked("read a texture", || {
                let before = gl.get_parameter_framebuffer(glow::READ_FRAMEBUFFER_BINDING);
                self.attach(glow::READ_FRAMEBUFFER, framebuffer);
                gl.bind_buffer(glow::PIXEL_PACK_BUFFER, None);
                gl.pixel_store_i32(glow::PACK_ALIGNMENT, 4);
                for skip in [glow::PACK_ROW_LENGTH, glow::PACK_SKIP_ROWS, glow::PACK_SKIP_PIXELS] {
                    gl.pixel_store_i32(skip, 0);
                }
                gl.read_pixels(x as i32, y as i32, width, height, glow::RGBA, glow::UNSIGNED_BYTE, data);
                gl.bind_framebuffer(glow::READ_FRAMEBUFFER, before);
                gl.delete_framebuffer(framebuffer);
            })?;
        }
        Ok(pixels)
    }

    pub fn read_all(&self) -> Result<Pixels> {
        self.read(0, 0, self.size)
    }

    pub(super) fn attach(&self, binding: u32, framebuffer: glow::Framebuffer) {
        // SAFETY: the context is current, and both objects are its own.
        unsafe {
            self.gl.bind_framebuffer(binding, Some(framebuffer));
            self.gl.framebuffer_texture_2d(binding, glow::COLOR_ATTACHMENT0, glow::TEXTURE_2D, Some(self.name), 0);
        }
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        // SAFETY: this is the texture's one owner.
        self.gl.free(|gl| unsafe { gl.delete_texture(self.name) });
    }
}

/// A pixel buffer that stays mapped, so that OpenCL can read an image straight into it.
pub struct PixelBuffer {
    gl: Gl,
    name: glow::Buffer,
    memory: NonNull<[u8]>,
}

impl PixelBuffer {
    /// Room for a picture of `size`, or `None` where OpenGL can't keep a buffer mapped.
    pub fn new(gl: &Gl, size: Size) -> Result<Option<Self>> {
        if !gl.has("GL_ARB_buffer_storage") {
            return Ok(None);
        }
        // Nothing reads it, but asking to gets cached memory, which NVIDIA's OpenCL fills a third faster.
        let flags = glow::MAP_READ_BIT | glow::MAP_WRITE_BIT | glow::MAP_PERSISTENT_BIT | glow::MAP_COHERENT_BIT;
        let length = size.area() * 4;
        // SAFETY: the context is current and has the extension; the range mapped is the range allocated.
        unsafe {
            let name = gl.create_buffer().map_err(Error::gl("make an OpenGL object"))?;
            gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, Some(name));
            gl.buffer_storage(glow::PIXEL_UNPACK_BUFFER, length as i32, None, flags);
            let start = gl.map_buffer_range(glow::PIXEL_UNPACK_BUFFER, 0, length as i32, flags);
            gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
            let Some(start) = NonNull::new(start) else {
                gl.delete_buffer(name);
                return Err(LimitError::GlMemory { action: "map a pixel buffer" }.into());
            };
            Ok(Some(Self { gl: gl.clone(), name, memory: NonNull::slice_from_raw_parts(start, length) }))
        }
    }

    /// The mapping, valid until drop. It must not be written while an upload from it is unfinished.
    pub fn memory(&self) -> NonNull<[u8]> {
        self.memory
    }
}

impl Drop for PixelBuffer {
    fn drop(&mut self) {
        // SAFETY: this is the buffer's one owner, and deleting unmaps it.
        self.gl.free(|gl| unsafe { gl.delete_buffer(self.name) });
    }
}

/// A point in the command stream that can be waited for.
pub struct Fence {
    gl: Gl,
    name: glow::Fence,
}

impl Fence {
    /// Follows the commands so far, and hands them to the driver.
    pub fn new(gl: &Gl) -> Result<Self> {
        // SAFETY: the context is current.
        let name = unsafe { gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0) }
            .map_err(Error::gl("make an OpenGL object"))?;
        gl.submit();
        Ok(Self { gl: gl.clone(), name })
    }

    /// A failed wait counts as passed: a lost context will never get there.
    fn passes_within(&self, nanoseconds: i32) -> bool {
        // SAFETY: the context is current, and the fence is its own.
        unsafe { self.gl.client_wait_sync(self.name, 0, nanoseconds) != glow::TIMEOUT_EXPIRED }
    }

    pub fn is_passed(&self) -> bool {
        self.passes_within(0)
    }

    pub fn wait(&self) {
        while !self.passes_within(i32::MAX) {}
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        // SAFETY: this is the fence's one owner.
        self.gl.free(|gl| unsafe { gl.delete_sync(self.name) });
    }
}

/// The GPU's clock at a point in the command stream.
pub struct Timestamp {
    gl: Gl,
    name: glow::Query,
}

impl Timestamp {
    pub fn new(gl: &Gl) -> Result<Self> {
        // SAFETY: the context is current, and timer queries are core in 3.3.
        unsafe {
            let name = gl.create_query().map_err(Error::gl("make an OpenGL object"))?;
            gl.query_counter(name, glow::TIMESTAMP);
            Ok(Self { gl: gl.clone(), name })
        }
    }

    /// The time in nanoseconds. Waits for the GPU to get there.
    pub fn read(&self) -> u64 {
        let mut time = 0u64;
        // SAFETY: with no query buffer bound, the "offset" is the address of a 64-bit result.
        unsafe { self.gl.get_query_parameter_u64_with_offset(self.name, glow::QUERY_RESULT, &raw mut time as usize) };
        time
    }
}

impl Drop for Timestamp {
    fn drop(&mut self) {
        // SAFETY: this is the query's one owner.
        self.gl.free(|gl| unsafe { gl.delete_query(self.name) });
    }
}
