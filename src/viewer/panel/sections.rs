//! The part of the panel that scrolls.

use egui::{CollapsingHeader, RichText, Ui};

use super::{PanelState, RunningSketch, debugging, palette, params, strip, timing, values};
use crate::{
    run::Inspection,
    viewer::{actions::Action, controls::KEY_LIST},
};

fn section(ui: &mut Ui, title: &str, is_open: bool, contents: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(RichText::new(title).strong()).default_open(is_open).show_unindented(ui, contents);
    ui.separator();
}

pub fn all(ui: &mut Ui, state: &PanelState, actions: &mut Vec<Action>) {
    let inspection = state.running.as_ref().and_then(|running| running.inspection);
    if let (Some(inspection), Some(snapshot)) = (inspection, state.snapshot) {
        let pointed = state.hovered.and_then(|hovered| snapshot.cell_at(hovered.pixel));
        let title = format!("Values of {}", snapshot.name);
        section(ui, &title, true, |ui| values::show(ui, snapshot, inspection, pointed, actions));
    }
    // What the kernels say comes first, so that it is in view.
    let has_speech = state.speech.is_some_and(|lines| !lines.is_empty());
    if has_speech {
        section(ui, "Debugging", true, |ui| debugging::show(ui, state, actions));
    }
    if let Some(plan) = state.plan {
        if !plan.params.is_empty() {
            section(ui, "Parameters", true, |ui| params::show(ui, plan, state, actions));
        }
        section(ui, "Palette", true, |ui| palette::show(ui, plan, actions));
    }
    if !state.warnings.is_empty() {
        section(ui, "Warnings", true, |ui| {
            for warning in state.warnings.iter().take(20) {
                strip::label(ui, &warning.into());
            }
        });
    }
    section(ui, "Frame time", true, |ui| timing::show(ui, state, actions));
    if let Some(running) = &state.running {
        let is_open = running.plan.resources.len() > 1;
        section(ui, "Passes and resources", is_open, |ui| resources(ui, state, running, actions));
    }
    if !has_speech {
        section(ui, "Debugging", true, |ui| debugging::show(ui, state, actions));
    }
    section(ui, "Keys", false, keys);
}

fn resources(ui: &mut Ui, state: &PanelState, running: &RunningSketch, actions: &mut Vec<Action>) {
    for (index, pass) in running.plan.passes.iter().enumerate() {
        ui.horizontal_wrapped(|ui| {
            ui.monospace(&pass.name);
            ui.label(match state.history.mean(|times| *times.passes.get(index)?) {
                _ if pass.once => "once".into(),
                Some(time) => format!("{time:.3} ms"),
                None => "n/a".into(),
            });
            if pass.repeat > 1 {
                ui.weak(format!("{} times", pass.repeat));
            }
            let groups =
                running.groups[index].map_or("the driver's groups".into(), |[x, y]| format!("groups of {x}x{y}"));
            let memory = match running.plan.memory_of(pass, running.canvas) {
                bytes @ ..0x10_0000 => format!("{} KiB", bytes.div_ceil(1024)),
                bytes => format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20)),
            };
            ui.weak(format!("{groups}, {memory}"));
        });
    }
    if ui.radio(running.inspection.is_none(), "the picture").clicked() {
        actions.push(Action::Inspect(None));
    }
    for (index, resource) in running.plan.resources.iter().enumerate() {
        let is_shown = running.inspection.is_some_and(|inspection| inspection.resource == index);
        let radio = ui.radio(is_shown, format!("{}: {}", resource.name, resource.describe(running.canvas)));
        if radio.on_hover_text("Show its values in place of the picture").clicked() {
            actions.push(Action::Inspect(Some(Inspection { resource: index, range: None })));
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
    ui.weak("In a sketch that reads `keys`, hold Ctrl with a letter, a digit, an arrow or Space.");
}
