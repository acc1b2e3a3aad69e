//! A fitting control for each parameter.

use egui::{Slider, SliderClamping, Ui};

use crate::{
    sketch::{
        number::{Literal, Number, hex_colour},
        plan::{Control, Param, Plan},
    },
    viewer::{actions::Action, session::Session},
};

pub fn show(ui: &mut Ui, plan: &Plan, session: &Session, actions: &mut Vec<Action>) {
    let values = &session.tuning.values;
    ui.spacing_mut().slider_width = 110.0;
    egui::Grid::new("params").num_columns(2).min_col_width(70.0).max_col_width(190.0).show(ui, |ui| {
        for param in &plan.params {
            let name = egui::RichText::new(&param.name);
            let name = if values.contains_key(&param.name) { name.strong() } else { name };
            let label = ui.allocate_ui(egui::vec2(80.0, 18.0), |ui| {
                ui.add(egui::Label::new(name).truncate().sense(egui::Sense::click()))
            });
            if label.inner.on_hover_text(format!("{}. Double-click to reset.", param.element)).double_clicked() {
                actions.push(Action::Set(param.name.clone(), None));
            }
            let edited = ui.vertical(|ui| control(ui, param, param.value(values))).inner;
            if edited.is_some() {
                actions.push(Action::Set(param.name.clone(), edited));
            }
            ui.end_row();
        }
    });
    ui.horizontal(|ui| {
        if ui.button("Reset").clicked() {
            actions.extend(values.keys().map(|name| Action::Set(name.clone(), None)));
        }
        if ui.button("Copy as pragmas").clicked() {
            let palette = plan.palette_pragma.clone();
            ui.ctx().copy_text(
                plan.params.iter().map(|param| param.pragma(values)).chain(palette).map(|line| line + "\n").collect(),
            );
        }
    });
}

/// The new value, if the user changed it.
fn control(ui: &mut Ui, param: &Param, mut value: Vec<Number>) -> Option<Literal> {
    match param.control {
        Control::Switch => {
            let mut is_on = value[0].real() != 0.0;
            ui.checkbox(&mut is_on, "").changed().then_some(Literal::Switch(is_on))
        }
        Control::Colour => ui.horizontal(|ui| colour(ui, param, &value)).inner,
        Control::Sliders => {
            let (low, high) = param.range();
            let mut is_changed = false;
            for lane in &mut value {
                let mut number = lane.real();
                let is_whole = matches!(lane, Number::Int(_));
                let slider =
                    Slider::new(&mut number, low..=high).logarithmic(param.log).clamping(SliderClamping::Never);
                if ui.add(if is_whole { slider.integer() } else { slider }).changed() && number.is_finite() {
                    *lane = if is_whole { Number::Int(number as i128) } else { Number::Real(number) };
                    is_changed = true;
                }
            }
            is_changed.then_some(Literal::Numbers(value))
        }
    }
}

/// A picker, and the same colour as text.
fn colour(ui: &mut Ui, param: &Param, value: &[Number]) -> Option<Literal> {
    let mut rgba = param.colour(value);
    let picker = match rgba.first_chunk_mut::<3>() {
        Some(rgb) if value.len() < 4 => ui.color_edit_button_srgb(rgb),
        _ => ui.color_edit_button_srgba_unmultiplied(&mut rgba),
    };
    // What is being typed is kept as it is, since it is no colour until it is whole.
    let id = egui::Id::unique(("hex", &param.name));
    let has_focus = ui.memory(|memory| memory.has_focus(id));
    let typed = if has_focus { ui.data(|data| data.get_temp::<String>(id)) } else { None };
    let mut text = typed.unwrap_or_else(|| param.spell(value));
    let field =
        ui.add(egui::TextEdit::singleline(&mut text).id(id).font(egui::TextStyle::Monospace).desired_width(76.0));
    let entered = if field.changed() { hex_colour(text.trim().trim_start_matches('#')) } else { None };
    ui.data_mut(|data| data.insert_temp(id, text));
    entered.or(picker.changed().then_some(rgba)).map(Literal::Colour)
}
