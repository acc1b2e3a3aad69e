//! egui on the window: it feeds events in, lays out the panel and the strip when they change, and paints them.

use std::time::{Duration, Instant};

use egui_glow::{Painter, egui_winit};
use winit::{event::WindowEvent, window::Window};

use super::{
    actions::Action,
    panel::{self, PanelState},
    status::Message,
};
use crate::{Error, Result, Size, gl::window::GlWindow};

/// How often the panel's figures change. In between, the same triangles are painted again.
const REFRESH: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Overlay {
    /// It is made when there is first something to draw.
    egui: Option<Egui>,
    strip: Vec<Message>,
    triangles: Vec<egui::ClippedPrimitive>,
    /// When the triangles were made, unless something has changed since.
    laid_out: Option<Instant>,
    /// Whether they have been painted yet.
    is_fresh: bool,
    /// When egui wants to go on with an animation.
    wake_at: Option<Instant>,
}

struct Egui {
    state: egui_winit::State,
    painter: Painter,
}

impl Egui {
    fn new(GlWindow { gl, window, .. }: &GlWindow) -> Result<Self> {
        let painter = Painter::new(gl.functions(), "", None, false).map_err(Error::gl("draw the panel"))?;
        let context = egui::Context::default();
        panel::set_style(&context);
        let scale = Some(window.scale_factor() as f32);
        let side = Some(painter.max_texture_side());
        Ok(Self { state: egui_winit::State::new(context, egui::ViewportId::ROOT, window, scale, None, side), painter })
    }
}

impl Drop for Egui {
    fn drop(&mut self) {
        self.painter.destroy();
    }
}

impl Overlay {
    /// Asks for a new layout, even if nothing else happens.
    pub fn invalidate(&mut self) {
        self.laid_out = None;
        self.wake_at = Some(Instant::now());
    }

    pub fn wake_at(&self) -> Option<Instant> {
        self.wake_at
    }

    pub fn is_fresh(&self) -> bool {
        self.is_fresh
    }

    /// Sets the messages, and says whether that is a change.
    pub fn set_strip(&mut self, messages: Vec<Message>) -> bool {
        let is_change = messages != self.strip;
        if is_change {
            self.strip = messages;
            self.invalidate();
        }
        is_change
    }

    /// Takes in `event`, and says whether the panel must be drawn again.
    pub fn event(&mut self, window: &Window, event: &WindowEvent) -> bool {
        let must_repaint = self.egui.as_mut().is_some_and(|egui| egui.state.on_window_event(window, event).repaint);
        if must_repaint {
            self.invalidate();
        }
        must_repaint
    }

    fn context(&self) -> Option<&egui::Context> {
        self.egui.as_ref().map(|egui| egui.state.egui_ctx())
    }

    pub fn has_keyboard(&self) -> bool {
        self.context().is_some_and(|context| context.egui_wants_keyboard_input() || egui::Popup::is_any_open(context))
    }

    /// Whether a control is being dragged, or a pop-up is open.
    pub fn has_pointer(&self) -> bool {
        self.context().is_some_and(|context| context.egui_is_using_pointer() || egui::Popup::is_any_open(context))
    }

    /// Whether [`Self::run`] has anything to do. With nothing to show, the overlay costs this check alone.
    pub fn is_due(&mut self, has_panel: bool, now: Instant) -> bool {
        if !has_panel && self.strip.is_empty() {
            self.triangles.clear();
            self.wake_at = None;
            return false;
        }
        self.laid_out.is_none_or(|then| has_panel && now >= then + REFRESH) || self.wake_at.is_some_and(|at| now >= at)
    }

    pub fn run(&mut self, window: &GlWindow, panel_state: &PanelState, now: Instant) -> Result<Vec<Action>> {
        let egui = match self.egui.take() {
            Some(egui) => egui,
            None => Egui::new(window)?,
        };
        let Egui { state, painter } = self.egui.insert(egui);
        let context = state.egui_ctx().clone();
        let mut actions = Vec::new();
        let mut output = context.run_ui(state.take_egui_input(&window.window), |ui| {
            if panel_state.session.has_panel {
                actions.extend(panel::show(ui, panel_state));
            }
            panel::show_strip(ui, &self.strip);
        });
        state.handle_platform_output(&window.window, output.platform_output);
        for (id, changes) in output.textures_delta.set.drain() {
            for change in &changes {
                painter.set_texture(id, change);
            }
        }
        for id in output.textures_delta.free.drain() {
            painter.free_texture(id);
        }
        self.triangles = context.tessellate(output.shapes, output.pixels_per_point);
        self.wake_at =
            output.viewport_output.values().filter_map(|viewport| now.checked_add(viewport.repaint_delay)).min();
        self.laid_out = Some(now);
        self.is_fresh = true;
        Ok(actions)
    }

    pub fn paint(&mut self, size: Size) {
        self.is_fresh = false;
        if let Some(Egui { state, painter }) = &mut self.egui
            && !self.triangles.is_empty()
        {
            painter.paint_primitives([size.width, size.height], state.egui_ctx().pixels_per_point(), &self.triangles);
        }
    }
}
