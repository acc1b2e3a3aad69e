//! The switches for finding a bug, and what the kernels have said.

use egui::{RichText, Ui};

use super::PanelState;
use crate::{sketch::debug::Debugging, viewer::actions::Action};

pub fn show(ui: &mut Ui, state: &PanelState, actions: &mut Vec<Action>) {
    let mut pauses_at_nan = state.session.pauses_at_nan;
    if ui.checkbox(&mut pauses_at_nan, "Pause at the first NaN").changed() {
        actions.push(Action::PauseAtNan(pauses_at_nan));
    }
    let Some(lines) = state.speech else { return };
    let mut debugging = state.session.work.debugging;
    ui.checkbox(&mut debugging.asserts, "Check px_assert");
    match debugging.focus {
        Some(focus) => drop(ui.horizontal(|ui| {
            ui.label(format!("The story of pixel {},{}", focus.pixel[0], focus.pixel[1]));
            if ui.button("End").clicked() {
                debugging = Debugging { focus: None, ..debugging };
            }
        })),
        None => drop(ui.weak("Ctrl+click a pixel for its story.")),
    }
    if debugging != state.session.work.debugging {
        actions.push(Action::Debug(debugging));
    }
    if !lines.is_empty() {
        egui::ScrollArea::vertical().id_salt("speech").max_height(220.0).show(ui, |ui| {
            ui.add(egui::Label::new(RichText::new(lines.join("\n")).monospace().size(11.0)).wrap());
        });
    }
}
