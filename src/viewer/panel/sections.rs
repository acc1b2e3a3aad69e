//! The panel from top to bottom.

use egui::{CollapsingHeader, ComboBox, RichText, Slider, Ui};

use super::{HoveredPixel, PanelState, RunningSketch, palette, params, strip, timing};
use crate::{
    sketch::gallery,
    viewer::{actions::Action, controls::KEY_LIST},
};

fn section(ui: &mut Ui, title: &str, is_open: bool, contents: impl FnOnce(&mut Ui)) {
    ui.separator();
    CollapsingHeader::new(RichText::new(title).strong()).default_open(is_open).show_unindented(ui, contents);
}

pub fn all(ui: &mut Ui, state: &PanelState, actions: &mut Vec<Action>) {
    ui.add_space(6.0);
    ui.horizontal(|ui| header(ui, state, actions));
    ui.horizontal(|ui| buttons(ui, state, actions));
    time_sliders(ui, state, actions);
    ui.horizontal(|ui| hovered(ui, state));
    if let Some(plan) = state.plan.filter(|plan| !plan.params.is_empty()) {
        section(ui, "Parameters", true, |ui| params::show(ui, plan, state.session, actions));
    }
    section(ui, "Frame time", true, |ui| timing::show(ui, state, actions));
    if let Some(running) = &state.running {
        section(ui, "Palette", true, |ui| palette::show(ui, running.plan, &state.session.palette, actions));
        let is_open = running.plan.resources.len() > 1;
        section(ui, "Passes and resources", is_open, |ui| resources(ui, state, running, actions));
    }
    if !state.warnings.is_empty() {
        section(ui, "Warnings", true, |ui| {
            for warning in state.warnings.iter().take(20) {
                strip::label(ui, &warning.into());
            }
        });
    }
    section(ui, "Keys", false, keys);
}

fn header(ui: &mut Ui, state: &PanelState, actions: &mut Vec<Action>) {
    let menu = ComboBox::from_id_salt("gallery").selected_text(RichText::new(&state.name).strong());
    let menu = menu.width(150.0).height(400.0).truncate().show_ui(ui, |ui| gallery(ui, state, actions));
    menu.response.on_hover_text("The gallery. To open a file, drop it on the window.");
    if let Some(RunningSketch { canvas, scale, .. }) = &state.running {
        let fit = ui.small_button(format!("{canvas} × {}", (scale * 100.0).round() / 100.0));
        if fit.on_hover_text("The wheel zooms and the middle button pans. Click to fit.").clicked() {
            actions.push(Action::Fit);
        }
    }
}

fn gallery(ui: &mut Ui, state: &PanelState, actions: &mut Vec<Action>) {
    if let Some(home) = &state.home {
        if ui.selectable_label(false, format!("Back to {home}")).clicked() {
            actions.push(Action::Home);
        }
        ui.separator();
    }
    for (name, source) in gallery::SKETCHES {
        if ui.selectable_label(false, *name).on_hover_text(gallery::summary(source)).clicked() {
            actions.push(Action::Open(gallery::path(name)));
        }
    }
}

fn buttons(ui: &mut Ui, state: &PanelState, actions: &mut Vec<Action>) {
    ui.spacing_mut().item_spacing.x = 4.0;
    for (label, action) in [
        (if state.session.clock.is_paused { "Play" } else { "Pause" }, Action::Pause),
        ("Step", Action::Step),
        ("Restart", Action::Restart),
        ("PNG", Action::Screenshot),
        (if state.is_recording { "Stop" } else { "GIF" }, Action::Record),
    ] {
        if ui.add_sized([50.0, 20.0], egui::Button::new(label)).clicked() {
            actions.push(action);
        }
    }
}

fn time_sliders(ui: &mut Ui, state: &PanelState, actions: &mut Vec<Action>) {
    let clock = &state.session.clock;
    ui.spacing_mut().slider_width = 160.0;
    let time = clock.time.as_secs_f64();
    let loop_seconds = state.plan.and_then(|plan| plan.loop_seconds);
    // With no loop, the scrubber grows by minutes, and doesn't shrink under the pointer.
    let longest = ui.data_mut(|data| {
        let longest = data.get_temp_mut_or(egui::Id::unique("longest"), 60.0f64);
        *longest = longest.max((time / 60.0).ceil() * 60.0);
        *longest
    });
    let mut position = loop_seconds.map_or(time, |seconds| time % seconds);
    let scrubber = Slider::new(&mut position, 0.0..=loop_seconds.unwrap_or(longest));
    let scrubber = ui.add(scrubber.fixed_decimals(2).clamping(egui::SliderClamping::Edits).text("time"));
    if scrubber.changed() || scrubber.dragged() {
        actions.push(Action::Seek(position));
    }
    let mut speed = clock.speed;
    if ui.add(Slider::new(&mut speed, 0.05..=20.0).logarithmic(true).max_decimals(2).text("speed")).changed() {
        actions.push(Action::Speed(speed));
    }
}

fn hovered(ui: &mut Ui, state: &PanelState) {
    if let Some(HoveredPixel { pixel: [x, y], colour: colour @ [r, g, b, a] }) = state.hovered {
        palette::swatch(ui, colour, 14.0);
        ui.monospace(format!("{x},{y}  #{r:02x}{g:02x}{b:02x}  alpha {a}"));
    } else {
        ui.weak(format!("frame {}", state.session.clock.frame.unwrap_or(0)));
    }
}

fn resources(ui: &mut Ui, state: &PanelState, running: &RunningSketch, actions: &mut Vec<Action>) {
    egui::Grid::new("passes").show(ui, |ui| {
        for (index, pass) in running.plan.passes.iter().enumerate() {
            ui.monospace(&pass.name);
            ui.label(match state.history.mean(|times| *times.passes.get(index)?) {
                _ if pass.once => "once".into(),
                Some(time) => format!("{time:.3} ms"),
                None => "n/a".into(),
            });
            if pass.repeat > 1 {
                ui.weak(format!("{} times", pass.repeat));
            }
            ui.end_row();
        }
    });
    for (index, resource) in running.plan.resources.iter().enumerate() {
        let choice = (index != running.plan.screen).then_some(index);
        let radio =
            ui.radio(running.inspected == choice, format!("{}: {}", resource.name, resource.describe(running.canvas)));
        if radio.on_hover_text("Show this in place of the screen").clicked() {
            actions.push(Action::Inspect(choice));
        }
    }
}

fn keys(ui: &mut Ui) {
    egui::Grid::new("keys").show(ui, |ui| {
        for (key, meaning) in KEY_LIST {
            ui.monospace(key);
            ui.label(meaning);
            ui.end_row();
        }
    });
    ui.weak("In a sketch that reads `keys`, hold Ctrl with a letter, a digit or Space.");
}
