//! What egui draws: the panel beside the picture, and the strip of messages over it. State comes in and actions go out.

mod palette;
mod params;
mod sections;
mod strip;
mod timing;

use std::time::{Duration, Instant};

use egui_glow::{Painter, egui_winit};
use winit::{event::WindowEvent, window::Window};

use super::{input::Action, pacing::History, session::Session, status::Line};
use crate::{Diagnostic, Error, Interop, Result, Route, Size, cl::Runner, gl::window::GlWindow, sketch::plan::Plan};

/// In points.
pub const WIDTH: f32 = 300.0;
/// How often the panel's figures change. In between, the same triangles are painted again.
const REFRESH: Duration = Duration::from_millis(200);

/// The part of a window of `size` that is left for the picture.
pub fn area(size: Size, window: &Window, has_panel: bool) -> Size {
    let panel = if has_panel { (f64::from(WIDTH) * window.scale_factor()).ceil() as u32 } else { 0 };
    Size::new(size.width.saturating_sub(panel).max(1), size.height.max(1))
}

/// What the panel shows.
pub struct View<'a> {
    pub name: String,
    /// The sketch that the viewer started with, if another is open.
    pub home: Option<String>,
    pub session: &'a Session,
    pub plan: Option<&'a Plan>,
    pub runner: Option<&'a Runner>,
    pub interop: &'a Interop,
    pub route: Route,
    pub history: &'a History,
    pub warnings: &'a [Diagnostic],
    pub scale: Option<f64>,
    pub hovered: Option<([u32; 2], [u8; 4])>,
    pub is_recording: bool,
}

#[derive(Default)]
pub struct Overlay {
    /// Made when there is first something to draw.
    egui: Option<Egui>,
    strip: Vec<Line>,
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
        let painter = Painter::new(gl.functions(), "", None, false)
            .map_err(|error| Error::Gl(format!("cannot draw the panel: {error}")))?;
        let context = egui::Context::default();
        context.set_theme(egui::Theme::Dark);
        context.options_mut(|options| options.zoom_with_keyboard = false);
        context.global_style_mut(|style| {
            style.visuals.panel_fill = egui::Color32::from_rgb(0x1a, 0x1c, 0x24);
            style.visuals.widgets.noninteractive.fg_stroke.color = egui::Color32::from_gray(190);
            style.visuals.slider_trailing_fill = true;
            style.interaction.selectable_labels = false;
            style.spacing.scroll = egui::style::ScrollStyle::thin();
        });
        let (scale, side) = (Some(window.scale_factor() as f32), Some(painter.max_texture_side()));
        Ok(Self { state: egui_winit::State::new(context, egui::ViewportId::ROOT, window, scale, None, side), painter })
    }
}

impl Drop for Egui {
    fn drop(&mut self) {
        self.painter.destroy();
    }
}

impl Overlay {
    pub fn invalidate(&mut self) {
        self.laid_out = None;
    }

    /// Asks for one more layout, even if nothing else happens.
    pub fn wake(&mut self) {
        self.wake_at = Some(Instant::now());
    }

    pub fn wake_at(&self) -> Option<Instant> {
        self.wake_at
    }

    pub fn is_fresh(&self) -> bool {
        self.is_fresh
    }

    /// Says whether that is a change.
    pub fn set_strip(&mut self, lines: Vec<Line>) -> bool {
        let is_change = lines != self.strip;
        self.laid_out.take_if(|_| is_change);
        self.strip = lines;
        is_change
    }

    /// Says whether the panel must be drawn again.
    pub fn event(&mut self, window: &Window, event: &WindowEvent) -> bool {
        let repaint = self.egui.as_mut().is_some_and(|egui| egui.state.on_window_event(window, event).repaint);
        self.laid_out.take_if(|_| repaint);
        repaint
    }

    pub fn has_keyboard(&self) -> bool {
        self.egui
            .as_ref()
            .map(|egui| egui.state.egui_ctx())
            .is_some_and(|it| it.egui_wants_keyboard_input() || it.any_popup_open())
    }

    /// Whether a control is being dragged, or a pop-up is open.
    pub fn has_pointer(&self) -> bool {
        self.egui
            .as_ref()
            .map(|egui| egui.state.egui_ctx())
            .is_some_and(|it| it.egui_is_using_pointer() || it.any_popup_open())
    }

    /// Whether [`Self::run`] has anything to do. With nothing to show, the overlay costs this check alone.
    pub fn is_due(&mut self, has_panel: bool, now: Instant) -> bool {
        if !has_panel && self.strip.is_empty() {
            self.triangles.clear();
            return false;
        }
        self.laid_out.is_none_or(|then| has_panel && now >= then + REFRESH) || self.wake_at.is_some_and(|at| now >= at)
    }

    pub fn run(&mut self, window: &GlWindow, view: &View, now: Instant) -> Result<Vec<Action>> {
        let egui = self.egui.take().map_or_else(|| Egui::new(window), Ok)?;
        let Egui { state, painter } = self.egui.insert(egui);
        let (context, mut actions) = (state.egui_ctx().clone(), Vec::new());
        let mut output = context.run_ui(state.take_egui_input(&window.window), |ui| {
            if view.session.has_panel {
                egui::Panel::right("panel").exact_size(WIDTH).resizable(false).show(ui, |ui| {
                    egui::ScrollArea::vertical()
                        .auto_shrink(false)
                        .show(ui, |ui| sections::all(ui, view, &mut actions));
                });
            }
            strip::show(ui, &self.strip);
        });
        state.handle_platform_output(&window.window, output.platform_output);
        for (id, changes) in output.textures_delta.set.drain() {
            changes.iter().for_each(|change| painter.set_texture(id, change));
        }
        output.textures_delta.free.drain().for_each(|id| painter.free_texture(id));
        self.triangles = context.tessellate(output.shapes, output.pixels_per_point);
        self.wake_at =
            output.viewport_output.values().filter_map(|viewport| now.checked_add(viewport.repaint_delay)).min();
        (self.laid_out, self.is_fresh) = (Some(now), true);
        Ok(actions)
    }

    pub fn paint(&mut self, size: Size) {
        self.is_fresh = false;
        if let Some(Egui { state, painter }) = self.egui.as_mut().filter(|_| !self.triangles.is_empty()) {
            painter.paint_primitives([size.width, size.height], state.egui_ctx().pixels_per_point(), &self.triangles);
        }
    }
}
