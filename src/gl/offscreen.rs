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
use crate::{Error, Result};

/// Runs `job` with a current context. A process can do this once.
pub fn with_context<T>(api: GlApi, job: impl FnOnce(&Gl) -> Result<T>) -> Result<T> {
    let events = match window::event_loop::<()>(api) {
        Ok(events) => events,
        #[cfg(not(target_os = "macos"))]
        Err(_) if api != GlApi::Glx => return job(&without_display()?),
        Err(error) => return Err(error),
    };
    let mut once = Once { api, job: Some(job), result: Err(Error::Gl("the display closed".into())) };
    events.run_app(&mut once).map_err(window::failed("run the event loop"))?;
    once.result
}

#[cfg(not(target_os = "macos"))]
fn without_display() -> Result<Gl> {
    use glutin::{api::egl, config, context::PossiblyCurrentContext, display::Display};

    let open = |device: egl::device::Device| {
        // SAFETY: no native display is passed.
        let display = unsafe { egl::display::Display::with_device(&device, None) };
        let display = Display::Egl(display.map_err(window::failed("open the EGL device"))?);
        let template = config::ConfigTemplateBuilder::new().with_surface_type(config::ConfigSurfaceTypes::empty());
        let glutin::context::NotCurrentContext::Egl(context) =
            window::core_context(&window::plainest_config(&display, template)?, None)?
        else {
            unreachable!("an EGL display makes EGL contexts")
        };
        let context = context.make_current_surfaceless().map_err(window::failed("use OpenGL with no display"))?;
        Gl::new(PossiblyCurrentContext::Egl(context).into())
    };
    let mut devices: Vec<_> =
        egl::device::Device::query_devices().map_err(window::failed("find a display or an EGL device"))?.collect();
    devices.sort_by_key(|device| device.extensions().contains("EGL_MESA_device_software"));
    let none = Err(Error::Gl("there is no display and no EGL device".into()));
    devices.into_iter().fold(none, |found, device| found.or_else(|_| open(device)))
}

struct Once<F, T> {
    api: GlApi,
    job: Option<F>,
    result: Result<T>,
}

impl<F: FnOnce(&Gl) -> Result<T>, T> ApplicationHandler for Once<F, T> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if let Some(job) = self.job.take() {
            let hidden = Window::default_attributes().with_visible(false);
            self.result = GlWindow::open(events, hidden, self.api).and_then(|window| job(&window.gl));
        }
        events.exit();
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}
}
