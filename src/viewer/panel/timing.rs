//! The graph of frame times, and the switch between routes.

use egui::{Color32, Rect, RichText, Sense, Ui, pos2, vec2};

use strum::VariantArray;

use super::PanelState;
use crate::{
    Route,
    interop::{Stage, StageTimes},
    viewer::{actions::Action, history::History},
};

const INK: Color32 = Color32::from_gray(210);

pub fn show(ui: &mut Ui, state: &PanelState, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        for route in Route::ALL {
            let failure =
                state.failed_routes.iter().find(|(failed, _)| *failed == route).map(|(_, why)| why.to_string());
            let button =
                ui.add_enabled(failure.is_none(), egui::Button::selectable(route == state.route, route.name()));
            if button.on_disabled_hover_text(failure.unwrap_or_default()).clicked() {
                actions.push(Action::Route(route));
            }
        }
    });
    ui.add(egui::Label::new(RichText::new(state.device).weak()).wrap());
    graph(ui, state.history);
    if let Some([before, after]) = state.history.effect_of_save {
        ui.label(format!("The last save took the kernels from {before:.3} to {after:.3} ms."));
    }
    ui.horizontal_wrapped(|ui| {
        for &stage in Stage::VARIANTS {
            if let Some(time) = state.history.mean(|times| times.stages.get(&stage).copied()) {
                ui.label(RichText::new(format!("{stage}\u{a0}{time:.3}\u{a0}ms")).color(colour(stage)));
            }
        }
    });
}

fn colour(stage: Stage) -> Color32 {
    let [r, g, b] = stage.colour();
    Color32::from_rgb(r, g, b)
}

/// A stack of stages for each frame, and a line for the time from frame to frame. Each has its own scale, since
/// with vsync the stages are a sliver of the frame.
fn graph(ui: &mut Ui, history: &History) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 64.0), Sense::hover());
    let painter = ui.painter_at(rect);
    painter.rect_filled(rect, 2.0, ui.visuals().extreme_bg_color);
    painter.add(stacks(rect, history));

    let step = rect.width() / History::LENGTH as f32;
    let longest = history.intervals.iter().copied().fold(1e-6, f64::max);
    let point = |(age, interval): (usize, &f64)| {
        pos2(rect.right() - age as f32 * step, rect.bottom() - (interval / longest) as f32 * rect.height() * 0.75)
    };
    painter.line(history.intervals.iter().rev().enumerate().map(point).collect(), egui::Stroke::new(1.0, INK));
    if let Some(fps) = history.fps() {
        let text = format!("{fps:.0} fps, {:.2} ms a frame, worst {longest:.1}", 1000.0 / fps);
        painter.text(
            rect.left_top() + vec2(4.0, 2.0),
            egui::Align2::LEFT_TOP,
            text,
            egui::FontId::proportional(11.0),
            INK,
        );
    }
}

fn stacks(rect: Rect, history: &History) -> egui::Mesh {
    const COUNT: usize = History::LENGTH / History::TIMED_EVERY;
    let width = rect.width() / COUNT as f32;
    let total = |times: &StageTimes| times.stages.values().sum::<f64>();
    let tallest = history.times.iter().map(total).fold(1e-6, f64::max);
    let mut mesh = egui::Mesh::default();
    for (age, times) in history.times.iter().rev().take(COUNT).enumerate() {
        let right = rect.right() - age as f32 * width;
        let mut bottom = rect.bottom();
        for (&stage, time) in &times.stages {
            let top = bottom - (time / tallest) as f32 * rect.height() * 0.55;
            mesh.add_colored_rect(
                Rect::from_min_max(pos2(right - width + 1.0, top), pos2(right, bottom)),
                colour(stage),
            );
            bottom = top;
        }
    }
    mesh
}
