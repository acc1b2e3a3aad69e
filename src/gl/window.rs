//! A window with an OpenGL 3.3 core context, on whichever API the system has.

use std::{num::NonZeroU32, rc::Rc};

use glutin::{
    config::{Config, ConfigTemplateBuilder},
    context::{ContextApi, ContextAttributesBuilder, GlProfile, NotCurrentContext, Version},
    display::{Display, DisplayApiPreference, GetGlDisplay},
    prelude::*,
    surface::{Surface, SurfaceAttributesBuilder, SwapInterval, WindowSurface},
};
use glutin_winit::GlWindow as _;
use raw_window_handle::{HasDisplayHandle, HasWindowHandle, RawWindowHandle};
use winit::{
    event_loop::{ActiveEventLoop, EventLoop},
    window::{Window, WindowAttributes},
};

use super::Gl;
use crate::{Error, GlError, Result, Size};

/// The API that connects OpenGL to the window system.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum GlApi {
    /// GLX on X11, EGL on Wayland, WGL on Windows, CGL on macOS
    #[default]
    Auto,
    /// GLX, through XWayland if need be
    Glx,
    /// EGL
    Egl,
}

pub struct GlWindow {
    // They are dropped in this order: the surface must go before its window.
    pub gl: Gl,
    surface: Surface<WindowSurface>,
    pub window: Window,
}

/// Connects to the display. A process can do this once.
pub fn event_loop<T>(api: GlApi) -> Result<EventLoop<T>> {
    let mut builder = EventLoop::with_user_event();
    if api == GlApi::Glx {
        #[cfg(all(unix, not(target_os = "macos")))]
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut builder);
    }
    builder.build().map_err(|error| {
        // winit starts its reasons with its own source path.
        let text = error.to_string();
        let reason = text.rsplit_once(": ").map_or(&*text, |(_, reason)| reason);
        GlError::NoDisplay { reason: reason.into() }.into()
    })
}

#[cfg_attr(not(windows), expect(unused_variables))]
fn preference(api: GlApi, window: Option<RawWindowHandle>) -> Result<DisplayApiPreference> {
    #[cfg(all(unix, not(target_os = "macos")))]
    let errors = Box::new(winit::platform::x11::register_xlib_error_hook);
    match api {
        #[cfg(all(unix, not(target_os = "macos")))]
        GlApi::Auto => Ok(DisplayApiPreference::GlxThenEgl(errors)),
        #[cfg(all(unix, not(target_os = "macos")))]
        GlApi::Glx => Ok(DisplayApiPreference::Glx(errors)),
        #[cfg(windows)]
        GlApi::Auto => Ok(DisplayApiPreference::WglThenEgl(window)),
        #[cfg(target_os = "macos")]
        GlApi::Auto => Ok(DisplayApiPreference::Cgl),
        #[cfg(not(target_os = "macos"))]
        GlApi::Egl => Ok(DisplayApiPreference::Egl),
        #[cfg(any(windows, target_os = "macos"))]
        GlApi::Glx => Err(crate::UsageError::NoSuchGlApi("GLX").into()),
        #[cfg(target_os = "macos")]
        GlApi::Egl => Err(crate::UsageError::NoSuchGlApi("EGL").into()),
    }
}

/// The plainest 8-bit configuration: extra buffers cost time, and alpha lets a compositor show through.
pub(super) fn plainest_config(display: &Display, template: ConfigTemplateBuilder) -> Result<Config> {
    let template = template.with_alpha_size(0).with_depth_size(0).with_stencil_size(0).build();
    // SAFETY: a window that the template names is alive.
    let configs = unsafe { display.find_configs(template) }.map_err(Error::gl("list OpenGL configurations"))?;
    let eight_bits = Some(glutin::config::ColorBufferType::Rgb { r_size: 8, g_size: 8, b_size: 8 });
    let drawbacks = |config: &Config| {
        // WGL also lists Microsoft's own formats, which have only OpenGL 1.1.
        let is_software = !config.hardware_accelerated();
        let extras = (config.num_samples(), config.alpha_size(), config.depth_size());
        (is_software, config.color_buffer_type() != eight_bits, extras)
    };
    configs.min_by_key(drawbacks).ok_or_else(|| Error::gl("use OpenGL")("the display has no configuration for it"))
}

pub(super) fn core_context(config: &Config, window: Option<RawWindowHandle>) -> Result<NotCurrentContext> {
    let attributes = ContextAttributesBuilder::new()
        .with_context_api(ContextApi::OpenGl(Some(Version::new(3, 3))))
        .with_profile(GlProfile::Core)
        .with_debug(Gl::is_debugged())
        .build(window);
    // SAFETY: the window, if any, outlives the call.
    unsafe { config.display().create_context(config, &attributes) }.map_err(Error::gl("make an OpenGL 3.3 context"))
}

impl GlWindow {
    pub fn open(events: &ActiveEventLoop, attributes: WindowAttributes, api: GlApi) -> Result<Self> {
        let handle = |window: &Window| window.window_handle().ok().map(|handle| handle.as_raw());
        // WGL needs the window before the display; X11 needs the configuration's visual before the window.
        let early = cfg!(windows).then(|| events.create_window(attributes.clone()));
        let early = early.transpose().map_err(Error::gl("open a window"))?;
        let early_handle = early.as_ref().and_then(handle);
        let system = events.display_handle().map_err(Error::gl("open the display"))?.as_raw();
        // SAFETY: the event loop keeps the display open for as long as windows exist.
        let display =
            unsafe { Display::new(system, preference(api, early_handle)?) }.map_err(Error::gl("load OpenGL"))?;
        let mut template = ConfigTemplateBuilder::new();
        if let Some(handle) = early_handle {
            template = template.compatible_with_native_window(handle);
        }
        let config = plainest_config(&display, template)?;
        let window = match early {
            Some(window) => window,
            None => glutin_winit::finalize_window(events, attributes, &config).map_err(Error::gl("open a window"))?,
        };
        let surface =
            window.build_surface_attributes(SurfaceAttributesBuilder::default()).map_err(Error::gl("open a window"))?;
        // SAFETY: the window is stored beside the surface, and dropped after it.
        let surface =
            unsafe { display.create_window_surface(&config, &surface) }.map_err(Error::gl("make a surface"))?;
        let context =
            core_context(&config, handle(&window))?.make_current(&surface).map_err(Error::gl("use OpenGL"))?;
        Ok(Self { gl: Gl::new(Rc::new(context))?, surface, window })
    }

    pub fn set_vsync(&self, on: bool) {
        let interval = if on { SwapInterval::Wait(NonZeroU32::MIN) } else { SwapInterval::DontWait };
        // A display with no vertical blank refuses, and the viewer's own pacing takes over.
        let _ = self.surface.set_swap_interval(self.gl.context(), interval);
    }

    /// Follows a resize. A zero size is ignored.
    pub fn fit_surface(&self) {
        self.window.resize_surface(&self.surface, self.gl.context());
    }

    pub fn size(&self) -> Size {
        let size = self.window.inner_size();
        Size::new(size.width, size.height)
    }

    pub fn swap(&self) -> Result<()> {
        self.surface.swap_buffers(self.gl.context()).map_err(Error::gl("show the frame"))
    }
}
