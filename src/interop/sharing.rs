//! The `gl-sharing` route: the texture is an OpenCL image between acquire and release.

use ocl::core::{self, ContextProperties};

use super::{Batching, Ring};
use crate::{
    Error, Result, RouteError, Size,
    cl::{Context, Device, Event, Image, NO_EVENT, NO_WAIT, call},
    gl::{Gl, Texture, WindowApi},
};

/// How the two APIs wait for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handover {
    /// `glFinish` before the acquire and a wait after the release: all that `cl_khr_gl_sharing` promises.
    Finish,
    /// The driver does both, as `cl_khr_gl_event` promises while the GL context is current.
    Implicit,
}

/// Sharing calls crash rusticl and Intel's CPU runtime, so none is made unless this holds. NVIDIA's data-centre
/// cards share without listing the extension, but they list `cl_khr_gl_event`, which depends on it.
fn is_offered(device: &Device) -> bool {
    ["cl_khr_gl_sharing", "cl_khr_gl_event", "cl_APPLE_gl_sharing"].iter().any(|name| device.has(name))
}

/// A driver looks inside the context that it is given, so NVIDIA's and Mesa's must not be given each other's.
fn is_same_vendor(gl: &Gl, device: &Device) -> bool {
    cfg!(target_os = "macos") || device.is_from("NVIDIA") == gl.driver().contains("NVIDIA")
}

#[cfg_attr(target_os = "macos", expect(unused_variables))]
fn properties(gl: &Gl) -> ContextProperties {
    #[cfg(target_os = "linux")]
    expose_gl_symbols(gl);
    #[cfg(not(target_os = "macos"))]
    {
        use glutin::{context::*, display::*};
        // `ocl-interop` gives null handles under EGL.
        if let (RawContext::Egl(context), RawDisplay::Egl(display)) =
            (gl.context().raw_context(), gl.context().display().raw_display())
        {
            return ContextProperties::new().gl_context(context.cast_mut()).egl_display(display.cast_mut());
        }
    }
    ocl_interop::get_properties_list()
}

/// ROCm and rusticl look for Mesa among the global symbols, and glutin opens it privately.
#[cfg(target_os = "linux")]
fn expose_gl_symbols(gl: &Gl) {
    use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};
    let name = if gl.api() == WindowApi::Egl { "libEGL.so.1" } else { "libGL.so.1" };
    // SAFETY: the library is loaded already, so no initialiser runs. It stays loaded for good.
    std::mem::forget(unsafe { Library::open(Some(name), RTLD_LAZY | RTLD_GLOBAL) });
}

/// Whether `device` is the one that draws for the context.
pub fn drives(gl: &Gl, device: &Device) -> bool {
    if cfg!(target_os = "macos") {
        return gl.renderer().contains(device.name.trim_end_matches(" Compute Engine"));
    }
    if !is_offered(device) || !is_same_vendor(gl, device) {
        return false;
    }
    let properties = properties(gl).platform(device.platform);
    let current = || core::get_gl_context_info_khr(&properties, core::GlContextInfo::CurrentDevice);
    matches!(call("clGetGLContextInfoKHR", current), Ok(core::GlContextInfoResult::CurrentDevice(id)) if id == device.id)
}

/// A context on `device` that shares with `gl`.
pub fn context(gl: &Gl, device: &Device) -> Result<Context, RouteError> {
    if !is_offered(device) {
        return Err(RouteError::NoSharing { device: device.name.clone() });
    }
    if !is_same_vendor(gl, device) {
        return Err(RouteError::OtherGpu { renderer: gl.renderer(), device: device.name.clone() });
    }
    let refusal =
        |error: Error| RouteError::SharingRefused { is_egl: gl.api() == WindowApi::Egl, reason: error.to_string() };
    Context::with_properties(device, properties(gl)).map_err(refusal)
}

pub struct SharedRing {
    /// They are dropped first: deleting a texture that is still an image is undefined.
    images: Vec<Image>,
    textures: Vec<Texture>,
    handover: Handover,
    release_may_block: bool,
    gl: Gl,
}

impl SharedRing {
    pub fn new(gl: &Gl, cl: &Context, size: Size, handover: Handover, slots: usize) -> Result<Self> {
        let textures: Vec<_> = (0..slots).map(|_| Texture::new(gl, size)).collect::<Result<_>>()?;
        gl.drain();
        let share = |texture: &Texture| {
            let name = texture.name().0.get();
            // SAFETY: the texture is complete, RGBA8, of this size, and outlives the image.
            call("clCreateFromGLTexture", || unsafe {
                let mem =
                    core::create_from_gl_texture(cl.ocl(), glow::TEXTURE_2D, 0, name, core::MEM_WRITE_ONLY, None)?;
                Ok(Image::shared(mem, size))
            })
        };
        let images = textures.iter().map(share).collect::<Result<_>>()?;
        // Intel's release blocks, and so does AMD's on Windows. Only NVIDIA's has been seen not to.
        let release_may_block = !cl.device.is_from("NVIDIA");
        Ok(Self { images, textures, handover, release_may_block, gl: gl.clone() })
    }

    /// Cloning can panic as `ocl`'s calls can, so this belongs inside a `call`.
    fn mems(&self, slots: &[usize]) -> Vec<core::Mem> {
        slots.iter().map(|&slot| self.images[slot].mem().clone()).collect()
    }
}

impl Ring for SharedRing {
    fn batching(&self) -> Batching {
        Batching::Whole
    }

    fn waits_for_gl(&self) -> bool {
        self.handover == Handover::Implicit
    }

    fn release_may_block(&self) -> bool {
        self.release_may_block
    }

    fn image(&self, slot: usize) -> &Image {
        &self.images[slot]
    }

    fn texture(&self, slot: usize) -> &Texture {
        &self.textures[slot]
    }

    fn acquire(&mut self, queue: &ocl::Queue, slots: &[usize]) -> Result<()> {
        if self.handover == Handover::Finish {
            self.gl.drain();
        }
        call("clEnqueueAcquireGLObjects", || {
            core::enqueue_acquire_gl_objects(queue, &self.mems(slots), NO_WAIT, NO_EVENT)
        })
    }

    fn release(&mut self, queue: &ocl::Queue, slots: &[usize]) -> Result<Event> {
        Event::of("clEnqueueReleaseGLObjects", |event| {
            core::enqueue_release_gl_objects(queue, &self.mems(slots), NO_WAIT, Some(event))
        })
    }

    fn receive(&mut self, _: &[usize], released: &Event) -> Result<()> {
        if self.handover == Handover::Finish { released.wait() } else { Ok(()) }
    }
}
