//! An OpenGL context for work that shows nothing: a hidden window, or an EGL device where there is no display.

use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::ActiveEventLoop,
    window::{Window, WindowId},
};

use super::{
    Gl,
    window::{self, GlApi, GlWindow},
};
use crate::{Error, GlError, Result};

/// Runs `job` with a current context. A process can do this once.
pub fn with_context<T>(api: GlApi, job: impl FnOnce(&Gl) -> Result<T>) -> Result<T> {
    let events = match window::event_loop::<()>(api) {
        Ok(events) => events,
        #[cfg(not(target_os = "macos"))]
        Err(_) if api != GlApi::Glx => return job(&without_display()?),
        Err(error) => return Err(error),
    };
    let mut single =
        SingleJob { api, job: Some(job), result: Err(GlError::DisplayLost { reason: "it closed".into() }.into()) };
    events.run_app(&mut single).map_err(Error::gl("run the event loop"))?;
    single.result
}

#[cfg(not(target_os = "macos"))]
fn without_display() -> Result<Gl> {
    use glutin::{api::egl, config, context::PossiblyCurrentContext, display::Display};

    let open = |device: egl::device::Device| {
        // SAFETY: no native display is passed.
        let display = unsafe { egl::display::Display::with_device(&device, None) };
        let display = Display::Egl(display.map_err(Error::gl("open the EGL device"))?);
        let template = config::ConfigTemplateBuilder::new().with_surface_type(config::ConfigSurfaceTypes::empty());
        let glutin::context::NotCurrentContext::Egl(context) =
            window::core_context(&window::plainest_config(&display, template)?, None)?
        else {
            unreachable!("an EGL display makes EGL contexts")
        };
        let context = context.make_current_surfaceless().map_err(Error::gl("use OpenGL with no display"))?;
        Gl::new(PossiblyCurrentContext::Egl(context).into())
    };
    let mut devices: Vec<_> =
        egl::device::Device::query_devices().map_err(Error::gl("find a display or an EGL device"))?.collect();
    devices.sort_by_key(|device| device.extensions().contains("EGL_MESA_device_software"));
    let mut opened = Err(Error::gl("use OpenGL")("there is no display and no EGL device"));
    for device in devices {
        opened = open(device);
        if opened.is_ok() {
            break;
        }
    }
    opened
}

struct SingleJob<F, T> {
    api: GlApi,
    job: Option<F>,
    result: Result<T>,
}

impl<F: FnOnce(&Gl) -> Result<T>, T> ApplicationHandler for SingleJob<F, T> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if let Some(job) = self.job.take() {
            let hidden = Window::default_attributes().with_visible(false);
            self.result = GlWindow::open(events, hidden, self.api).and_then(|window| job(&window.gl));
        }
        events.exit();
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}
}
