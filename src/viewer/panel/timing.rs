//! The graph of frame times, and the switch between routes.

use egui::{Color32, Rect, RichText, Sense, Ui, pos2, vec2};

use super::View;
use crate::{
    Route,
    interop::Stages,
    viewer::{input::Action, pacing::History},
};

pub fn show(ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        for route in Route::ALL {
            let failure = view.interop.known_failure(route);
            let button = ui.add_enabled(failure.is_none(), egui::Button::selectable(route == view.route, route.name()));
            if button.on_disabled_hover_text(failure.unwrap_or_default()).clicked() {
                actions.push(Action::Route(route));
            }
        }
    });
    ui.add(egui::Label::new(RichText::new(&view.interop.cl().device.name).weak()).truncate());
    graph(ui, view.history);
    ui.horizontal_wrapped(|ui| {
        for (index, name) in Stages::NAMES.iter().enumerate() {
            if let Some(time) = view.history.mean(|stages| stages.times()[index]) {
                ui.label(RichText::new(format!("{name}\u{a0}{time:.3}\u{a0}ms")).color(colour(index)));
            }
        }
    });
}

fn colour(stage: usize) -> Color32 {
    let [r, g, b] = Stages::COLOURS[stage];
    Color32::from_rgb(r, g, b)
}

/// A stack of stages for each frame, and a line for the time from frame to frame. Each has its own scale, since
/// with vsync the stages are a sliver of the frame.
fn graph(ui: &mut Ui, history: &History) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 64.0), Sense::hover());
    let (painter, step) = (ui.painter_at(rect), rect.width() / History::LENGTH as f32);
    painter.rect_filled(rect, 2.0, ui.visuals().extreme_bg_color);
    let total = |stages: &Stages| stages.times().into_iter().flatten().sum::<f64>();
    let tallest = history.stages.iter().map(total).fold(1e-6, f64::max);
    let mut bars = egui::Mesh::default();
    let width = step * History::TIMED_EVERY as f32;
    for (age, stages) in history.stages.iter().rev().take(History::LENGTH / History::TIMED_EVERY).enumerate() {
        let (right, mut bottom) = (rect.right() - age as f32 * width, rect.bottom());
        for (index, time) in stages.times().into_iter().enumerate().filter_map(|(index, time)| Some((index, time?))) {
            let top = bottom - (time / tallest) as f32 * rect.height() * 0.55;
            bars.add_colored_rect(
                Rect::from_min_max(pos2(right - width + 1.0, top), pos2(right, bottom)),
                colour(index),
            );
            bottom = top;
        }
    }
    painter.add(bars);
    let longest = history.intervals.iter().copied().fold(1e-6, f64::max);
    let point = |(age, interval): (usize, &f64)| {
        pos2(rect.right() - age as f32 * step, rect.bottom() - (interval / longest) as f32 * rect.height() * 0.75)
    };
    painter.line(
        history.intervals.iter().rev().enumerate().map(point).collect(),
        egui::Stroke::new(1.0, Color32::from_gray(210)),
    );
    if let Some(fps) = history.fps() {
        let text = format!("{fps:.0} fps, {:.2} ms a frame, worst {longest:.1}", 1000.0 / fps);
        painter.text(
            rect.left_top() + vec2(4.0, 2.0),
            egui::Align2::LEFT_TOP,
            text,
            egui::FontId::proportional(11.0),
            Color32::from_gray(210),
        );
    }
}
