//! The panel beside the picture, and the strip of messages over it. Plain state comes in, and actions go out.

mod colour;
mod debugging;
mod palette;
mod params;
mod saving;
mod sections;
mod strip;
#[cfg(test)]
mod tests;
mod timing;
mod transport;
mod values;

use std::{collections::BTreeSet, time::Duration};

pub use strip::show as show_strip;

use super::{actions::Action, history::History, inspector::Snapshot, session::Session};
use crate::{Diagnostic, Route, RouteError, Size, run::Inspection, sketch::plan::Plan};

/// The panel's width in points, until the user drags its edge.
pub const WIDTH: f32 = 300.0;
pub const LEAST_WIDTH: f32 = 280.0;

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
    /// The numbers of what is shown.
    pub snapshot: Option<&'a Snapshot>,
    /// What the kernels have said, if they can be heard.
    pub speech: Option<&'a [String]>,
    /// How long the recording is so far, if there is one.
    pub recorded: Option<Duration>,
    /// The name of the last screenshot or recording.
    pub last_capture: Option<&'a str>,
    /// How many pragmas a save would write.
    pub unsaved: usize,
    /// The pragmas that were left unsaved when the sketch was last open.
    pub offered: &'a [String],
    pub awaiting_restart: &'a BTreeSet<String>,
    pub can_undo: bool,
    pub can_redo: bool,
    /// In points.
    pub width: f32,
}

pub struct RunningSketch<'a> {
    pub plan: &'a Plan,
    pub canvas: Size,
    /// The size of the picture, or of the inspected resource.
    pub shown: Size,
    /// How many of the window's pixels one of the canvas's takes.
    pub scale: f64,
    pub inspection: Option<Inspection>,
    /// The group of each pass. With `None`, the driver chooses.
    pub groups: Vec<Option<[usize; 2]>>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct HoveredPixel {
    pub pixel: [u32; 2],
    pub colour: [u8; 4],
}

/// The colour of what is not saved.
const UNSAVED: egui::Color32 = egui::Color32::from_rgb(0xff, 0xb4, 0x54);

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
    let panel = egui::Panel::right("panel").exact_size(state.width).resizable(false).show(ui, |ui| {
        transport::show(ui, state, &mut actions);
        saving::show(ui, state, &mut actions);
        ui.separator();
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| sections::all(ui, state, &mut actions));
    });
    edge(ui, panel.response.rect, &mut actions);
    actions
}

/// The left edge of the `panel`, which can be dragged. The session keeps the width, since the picture depends on it.
fn edge(ui: &egui::Ui, panel: egui::Rect, actions: &mut Vec<Action>) {
    let rect = panel.with_max_x(panel.left() + 6.0);
    let response = ui.interact(rect, egui::Id::unique("edge"), egui::Sense::drag());
    let response = response.on_hover_and_drag_cursor(egui::CursorIcon::ResizeHorizontal);
    if let Some(pointer) = response.interact_pointer_pos()
        && response.dragged()
    {
        actions.push(Action::PanelWidth((panel.right() - pointer.x + 3.0).round().max(LEAST_WIDTH)));
    }
}
