//! The panel beside the picture, and the strip of messages over it. Plain state comes in, and actions go out.

mod palette;
mod params;
mod sections;
mod strip;
#[cfg(test)]
mod tests;
mod timing;

pub use strip::show as show_strip;

use super::{actions::Action, history::History, session::Session};
use crate::{Diagnostic, Route, RouteError, Size, sketch::plan::Plan};

/// The panel's width in points.
pub const WIDTH: f32 = 300.0;

/// What the panel shows.
pub struct PanelState<'a> {
    pub name: String,
    /// The sketch that the viewer started with, if another is open.
    pub home: Option<String>,
    pub session: &'a Session,
    /// The newest plan that built, which may not be the one that is running.
    pub plan: Option<&'a Plan>,
    pub running: Option<RunningSketch<'a>>,
    pub device: &'a str,
    pub route: Route,
    pub failed_routes: Vec<(Route, RouteError)>,
    pub history: &'a History,
    pub warnings: &'a [Diagnostic],
    pub hovered: Option<HoveredPixel>,
    pub is_recording: bool,
}

pub struct RunningSketch<'a> {
    pub plan: &'a Plan,
    pub canvas: Size,
    /// How many of the window's pixels one of the canvas's takes.
    pub scale: f64,
    pub inspected: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct HoveredPixel {
    pub pixel: [u32; 2],
    pub colour: [u8; 4],
}

pub fn set_style(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.options_mut(|options| options.zoom_with_keyboard = false);
    context.global_style_mut(|style| {
        style.visuals.panel_fill = egui::Color32::from_rgb(0x1a, 0x1c, 0x24);
        style.visuals.widgets.noninteractive.fg_stroke.color = egui::Color32::from_gray(190);
        style.visuals.slider_trailing_fill = true;
        style.interaction.selectable_labels = false;
        style.spacing.scroll = egui::style::ScrollStyle::thin();
    });
}

/// Lays out the panel at the right of `ui`, and gives what the user has done in it.
pub fn show(ui: &mut egui::Ui, state: &PanelState) -> Vec<Action> {
    let mut actions = Vec::new();
    egui::Panel::right("panel").exact_size(WIDTH).resizable(false).show(ui, |ui| {
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| sections::all(ui, state, &mut actions));
    });
    actions
}
