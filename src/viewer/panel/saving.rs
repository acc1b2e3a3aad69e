//! Save, undo and redo, and the offer of values that were left unsaved.

use egui::{Button, Label, RichText, Ui};

use super::{PanelState, UNSAVED};
use crate::viewer::actions::Action;

/// An offer lists no more pragmas than this, so that it leaves room for the controls.
const MOST_LISTED: usize = 4;

pub fn show(ui: &mut Ui, state: &PanelState, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        for (label, hint, action, is_enabled) in [
            ("Save", "Ctrl+S writes the values and the palette into the sketch.", Action::Save, state.plan.is_some()),
            ("Undo", "Ctrl+Z", Action::Undo, state.can_undo),
            ("Redo", "Ctrl+Y", Action::Redo, state.can_redo),
        ] {
            if ui.add_enabled(is_enabled, Button::new(label)).on_hover_text(hint).clicked() {
                actions.push(action);
            }
        }
        match state.unsaved {
            0 => ui.weak("Nothing is unsaved"),
            1 => ui.colored_label(UNSAVED, "1 unsaved change"),
            count => ui.colored_label(UNSAVED, format!("{count} unsaved changes")),
        };
    });
    if !state.offered.is_empty() {
        ui.group(|ui| offer(ui, state.offered, actions));
    }
}

fn offer(ui: &mut Ui, pragmas: &[String], actions: &mut Vec<Action>) {
    ui.set_width(ui.available_width());
    ui.colored_label(UNSAVED, "These were left unsaved last time:");
    for pragma in pragmas.iter().take(MOST_LISTED) {
        let words = pragma.trim_start_matches("#pragma pixcl ").trim_start_matches("param ");
        ui.add(Label::new(RichText::new(words).monospace()).wrap());
    }
    if pragmas.len() > MOST_LISTED {
        ui.weak(format!("and {} more", pragmas.len() - MOST_LISTED)).on_hover_text(pragmas.join("\n"));
    }
    ui.horizontal(|ui| {
        for (label, action) in [("Restore", Action::Restore), ("Discard", Action::Discard)] {
            if ui.button(label).clicked() {
                actions.push(action);
            }
        }
    });
}
