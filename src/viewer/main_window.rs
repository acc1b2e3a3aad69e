//! The viewer's window: its size and visibility, its title, and the drawing of a frame with the overlay.

use std::time::Duration;

use winit::{
    dpi::{LogicalSize, PhysicalPosition, PhysicalSize},
    event_loop::ActiveEventLoop,
    window::{Fullscreen, Window, WindowAttributes},
};

use super::{
    Viewer,
    clock::Clock,
    overlay::Overlay,
    panel::{self, HoveredPixel},
    session::Session,
};
use crate::{
    Frame, Result, Size,
    gl::{Decoration, Placement, Quad, window::GlWindow},
};

const LEAST_SCALE_FOR_GRID: f64 = 8.0;

pub struct MainWindow {
    pub size: Size,
    /// The time from one refresh of its monitor to the next.
    pub refresh: Duration,
    /// Whether it must be drawn again even if there is no new frame.
    pub is_stale: bool,
    pub is_occluded: bool,
    pub hovered: Option<HoveredPixel>,
    is_minimised: bool,
    has_vsync: bool,
    title: String,
    // They are dropped in this order, so that the OpenGL objects go before their context.
    pub overlay: Overlay,
    quad: Quad,
    /// It is made when it is first needed.
    decorated_quad: Option<Quad>,
    pub native: GlWindow,
}

fn attributes(events: &ActiveEventLoop, options: &Viewer, session: &Session, canvas: Option<Size>) -> WindowAttributes {
    let mut attributes = Window::default_attributes().with_title("pixcl");
    if session.is_fullscreen {
        attributes = attributes.with_fullscreen(Some(Fullscreen::Borderless(None)));
    }
    #[cfg(all(unix, not(target_os = "macos")))]
    {
        attributes = winit::platform::x11::WindowAttributesExtX11::with_name(attributes, "pixcl", "pixcl");
    }
    if let Some(position) = session.position {
        attributes = attributes.with_position(PhysicalPosition::<i32>::from(position));
    }
    match session.size.or(options.window_size) {
        Some(Size { width, height }) => attributes.with_inner_size(PhysicalSize::new(width, height)),
        None => attributes.with_inner_size(size_to_suit(events, session, canvas)),
    }
}

/// A size that shows `canvas` at the largest whole scale that leaves room for an editor.
fn size_to_suit(events: &ActiveEventLoop, session: &Session, canvas: Option<Size>) -> LogicalSize<u32> {
    let panel = if session.has_panel { panel::WIDTH as u32 } else { 0 };
    let mut room = Size::new(1024, 768);
    let mut most = Size::new(u32::MAX, u32::MAX);
    if let Some(monitor) = events.primary_monitor().or_else(|| events.available_monitors().next()) {
        let screen = monitor.size().to_logical::<u32>(monitor.scale_factor());
        // The rest is for the window's frame and the desktop's bars.
        most = Size::new(screen.width.saturating_sub(20).max(64), (screen.height * 9 / 10).max(64));
        room.width = most.width.saturating_sub(panel).clamp(64, room.width);
        room.height = most.height.min(room.height);
    }
    let picture = Placement::new(canvas.unwrap_or(Size::new(960, 540)), room, None).visible().size;
    let least_height = if session.has_panel { 620 } else { 180 };
    let width = picture.width.max(320) + panel;
    LogicalSize::new(width.min(most.width), picture.height.max(least_height).min(most.height))
}

impl MainWindow {
    /// Opens a window for `session`. With no size asked for, it suits the `canvas`.
    pub fn open(events: &ActiveEventLoop, options: &Viewer, session: &Session, canvas: Option<Size>) -> Result<Self> {
        let native = GlWindow::open(events, attributes(events, options, session, canvas), options.gl_api)?;
        native.set_vsync(options.vsync);
        Ok(Self {
            size: native.size(),
            refresh: Clock::STEP,
            is_stale: true,
            is_occluded: false,
            hovered: None,
            is_minimised: false,
            has_vsync: options.vsync,
            title: String::new(),
            overlay: Overlay::default(),
            quad: Quad::new(&native.gl)?,
            decorated_quad: None,
            native,
        })
    }

    /// Takes in the window's size, place and monitor, and notes them in `session`.
    pub fn follow_system(&mut self, session: &mut Session) {
        let window = &self.native.window;
        self.size = self.native.size();
        session.is_fullscreen = window.fullscreen().is_some();
        if !session.is_fullscreen && self.size.area() > 0 {
            session.size = Some(self.size);
            session.position = window.outer_position().ok().map(Into::into);
        }
        let millihertz = window.current_monitor().and_then(|monitor| monitor.refresh_rate_millihertz());
        self.refresh = match millihertz {
            // The period is a little short, so that where there is real vsync it is what sets the pace.
            Some(rate @ 20_000..) => Duration::from_secs(999) / rate,
            _ => Clock::STEP,
        };
        self.native.fit_surface();
        self.invalidate();
    }

    /// Has the overlay laid out again, and the window drawn.
    pub fn invalidate(&mut self) {
        self.overlay.invalidate();
        self.is_stale = true;
    }

    fn scale_factor(&self) -> f32 {
        self.native.window.scale_factor() as f32
    }

    /// The panel's width in points. It leaves some of the window to the picture.
    pub fn panel_width(&self, session: &Session) -> f32 {
        let most = (0.75 * self.size.width as f32 / self.scale_factor()).floor();
        session.panel_width.unwrap_or(panel::WIDTH).min(most).max(panel::LEAST_WIDTH)
    }

    /// The part of it that the picture has.
    pub fn area(&self, session: &Session) -> Size {
        let panel = if session.has_panel { self.panel_width(session) * self.scale_factor() } else { 0.0 };
        Size::new(self.size.width.saturating_sub(panel.ceil() as u32).max(1), self.size.height.max(1))
    }

    pub fn is_covered(&self) -> bool {
        self.is_occluded || self.is_minimised
    }

    /// Asks the system whether the window is minimised, which no event tells on X11.
    pub fn check_minimised(&mut self) {
        self.is_minimised = self.native.window.is_minimized() == Some(true);
    }

    pub fn toggle_fullscreen(&self) {
        let window = &self.native.window;
        window.set_fullscreen(window.fullscreen().is_none().then_some(Fullscreen::Borderless(None)));
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    pub fn set_title(&mut self, title: String) {
        if title != self.title {
            self.native.window.set_title(&title);
            self.title = title;
        }
    }

    /// The grid shows only where the user has zoomed in, so that a picture that merely fits is as an export gives it.
    pub fn draw_picture(
        &mut self,
        frame: &mut Frame,
        placement: &Placement,
        has_alpha: bool,
        is_zoomed: bool,
    ) -> Result<()> {
        let decoration = Decoration {
            chequer: has_alpha.then(|| (8.0 * self.scale_factor()).round()),
            has_grid: is_zoomed && placement.scale() >= LEAST_SCALE_FOR_GRID,
        };
        let mut quad = &self.quad;
        if decoration != Decoration::default() {
            let decorated = self.decorated_quad.take().map_or_else(|| Quad::decorated(&self.native.gl), Ok)?;
            quad = self.decorated_quad.insert(decorated);
            quad.decorate(decoration, placement.scale());
        }
        quad.draw(frame.gl_texture(), placement, self.size);
        frame.drawn()
    }

    pub fn draw_nothing(&self) {
        self.quad.clear();
    }

    /// Reads the `pixel` of `frame` that the pointer is over, and says whether that differs from the last one read.
    pub fn read_hovered(&mut self, frame: &Frame, pixel: Option<[u32; 2]>) -> Result<bool> {
        let mut hovered = None;
        if let Some(pixel @ [x, y]) = pixel {
            hovered = Some(HoveredPixel { pixel, colour: frame.gl_texture().read(x, y, Size::new(1, 1))?.rgba()[0] });
        }
        let is_change = hovered != self.hovered;
        self.hovered = hovered;
        Ok(is_change)
    }

    /// Paints the overlay over what has been drawn, and shows the result.
    pub fn show(&mut self) -> Result<()> {
        self.overlay.paint(self.size);
        if self.has_vsync {
            self.native.window.pre_present_notify();
        }
        self.native.swap()?;
        self.is_stale = false;
        Ok(())
    }
}
