//! An ordinary glutin window, and a draw that needs no shader. Your own program has its own.

use std::{error::Error, rc::Rc};

use glutin_winit::{DisplayBuilder, GlWindow};
use pixcl::{
    Size,
    glow::{self, HasContext},
    glutin::{
        config::ConfigTemplateBuilder,
        context::{ContextApi, ContextAttributesBuilder, PossiblyCurrentContext, Version},
        display::GetGlDisplay,
        prelude::*,
        surface::{Surface, SurfaceAttributesBuilder, WindowSurface},
    },
};
use winit::{
    application::ApplicationHandler,
    dpi::PhysicalSize,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, EventLoop},
    platform::pump_events::EventLoopExtPumpEvents,
    window::{WindowAttributes, WindowId},
};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub struct Window {
    pub context: Rc<PossiblyCurrentContext>,
    pub gl: glow::Context,
    framebuffer: glow::Framebuffer,
    surface: Surface<WindowSurface>,
    window: winit::window::Window,
    events: EventLoop<()>,
}

struct Closed(bool);

impl ApplicationHandler for Closed {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.0 |= event == WindowEvent::CloseRequested;
    }
}

impl Window {
    pub fn open(size: Size) -> Result<Self> {
        let events = EventLoop::new()?;
        let attributes = WindowAttributes::default().with_inner_size(PhysicalSize::new(size.width, size.height));
        let builder = DisplayBuilder::new().with_window_attributes(Some(attributes.with_resizable(false)));
        let (window, config) = builder.build(&events, ConfigTemplateBuilder::new(), |configs| {
            configs.min_by_key(|config| config.num_samples()).expect("the display has OpenGL")
        })?;
        let window = window.ok_or("no window")?;
        let display = config.display();
        let core = ContextAttributesBuilder::new().with_context_api(ContextApi::OpenGl(Some(Version::new(3, 3))));
        // SAFETY: the window outlives its surface, and the context is current when GL is loaded and called.
        unsafe {
            let surface = display
                .create_window_surface(&config, &window.build_surface_attributes(SurfaceAttributesBuilder::new())?)?;
            let context = Rc::new(display.create_context(&config, &core.build(None))?.make_current(&surface)?);
            let gl = glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name));
            Ok(Self { framebuffer: gl.create_framebuffer()?, context, gl, surface, window, events })
        }
    }

    /// Copies `texture`, whose first row is the top one, to the window.
    pub fn draw(&self, texture: glow::Texture, size: Size) {
        let gl = &self.gl;
        let window = self.window.inner_size();
        let read = glow::READ_FRAMEBUFFER;
        let [width, height, right, top] =
            [size.width, size.height, window.width, window.height].map(|side| side as i32);
        // SAFETY: the context is current, and the calls take no pointers.
        unsafe {
            gl.bind_framebuffer(read, Some(self.framebuffer));
            gl.framebuffer_texture_2d(read, glow::COLOR_ATTACHMENT0, glow::TEXTURE_2D, Some(texture), 0);
            gl.blit_framebuffer(0, 0, width, height, 0, top, right, 0, glow::COLOR_BUFFER_BIT, glow::NEAREST);
        }
    }

    /// Shows what was drawn, and says whether the window is still open.
    pub fn show(&mut self) -> Result<bool> {
        self.surface.swap_buffers(&self.context)?;
        let mut closed = Closed(false);
        self.events.pump_app_events(Some(std::time::Duration::ZERO), &mut closed);
        Ok(!closed.0)
    }
}

/// A kernel of your own, built with `ocl`. Its arguments are the image and the frame's number.
pub fn kernel(queue: &pixcl::ocl::Queue, size: Size) -> Result<pixcl::ocl::Kernel> {
    const SOURCE: &str = "kernel void weave(write_only image2d_t image, uint frame) {
        int x = get_global_id(0), y = get_global_id(1);
        write_imagef(image, (int2)(x, y), (float4)(((x + frame) ^ y) & 255, 64, 128, 255) / 255.0f);
    }";
    let program = pixcl::ocl::Program::builder().src(SOURCE).build(&queue.context())?;
    let mut builder = pixcl::ocl::Kernel::builder();
    builder.program(&program).name("weave").queue(queue.clone()).global_work_size((size.width, size.height));
    Ok(builder.arg(None::<&pixcl::ocl::Image<u8>>).arg(0u32).build()?)
}
