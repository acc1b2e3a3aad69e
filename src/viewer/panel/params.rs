//! A fitting control for each parameter.

use egui::{Align, ComboBox, Label, Layout, RichText, Sense, Slider, SliderClamping, Ui};

use super::{PanelState, UNSAVED, colour};
use crate::{
    sketch::{
        Change,
        number::{Literal, Number},
        plan::{Control, Param, Plan, Values},
    },
    viewer::actions::Action,
};

/// The share of the panel's width that names have beside their controls. A longer name gets a line of its own.
const NAME_SHARE: f32 = 0.3;

pub fn show(ui: &mut Ui, plan: &Plan, state: &PanelState, actions: &mut Vec<Action>) {
    let values = &state.session.work.tuning.values;
    for param in &plan.params {
        if let Some(value) = ui.push_id(&param.name, |ui| row(ui, param, plan, values)).inner {
            actions.push(Action::Change(vec![Change::Param(param.name.clone(), value)]));
        }
        if state.awaiting_restart.contains(&param.name) {
            ui.small("This needs a restart.");
        }
    }
    ui.horizontal(|ui| {
        if ui.button("Reset").clicked() {
            let changed = plan.params.iter().filter(|param| param.is_changed(values));
            let reset = |param: &Param| Change::Param(param.name.clone(), param.literal(&Values::new()));
            actions.push(Action::Change(changed.map(reset).collect()));
        }
        if ui.button("Copy as pragmas").clicked() {
            let palette = plan.unsaved_mapping().with_absolute_path().pragma().map(|it| format!("#pragma pixcl {it}"));
            let pragmas = plan.settable_params().map(|param| param.pragma(values)).chain(palette);
            ui.ctx().copy_text(pragmas.map(|line| line + "\n").collect());
        }
    });
}

/// The name and the control of `param`. It gives the new value, if the user changed it.
fn row(ui: &mut Ui, param: &Param, plan: &Plan, values: &Values) -> Option<Literal> {
    let room = NAME_SHARE * ui.available_width();
    let font = egui::TextStyle::Body.resolve(ui.style());
    let fits = ui.painter().layout_no_wrap(param.name.clone(), font, UNSAVED).size().x <= room;
    let mut is_reset = !fits && name(ui, param, values);
    let edited = ui.horizontal_top(|ui| {
        ui.allocate_ui_with_layout(egui::vec2(room, 20.0), Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_width(room);
            is_reset |= fits && name(ui, param, values);
        });
        ui.vertical(|ui| control(ui, param, param.value(values), plan)).inner
    });
    if is_reset { Some(param.literal(&Values::new())) } else { edited.inner }
}

/// Shows the name of `param`, and says whether the user has asked for its default.
fn name(ui: &mut Ui, param: &Param, values: &Values) -> bool {
    let text = RichText::new(&param.name);
    let (text, state) = if param.is_changed(values) { (text.color(UNSAVED), ", unsaved") } else { (text, "") };
    let label = ui.add(Label::new(text).wrap().sense(Sense::click()));
    label.on_hover_text(format!("{}{state}. Double-click to reset.", param.element)).double_clicked()
}

fn control(ui: &mut Ui, param: &Param, value: Vec<Number>, plan: &Plan) -> Option<Literal> {
    match &param.control {
        Control::Switch => {
            let mut is_on = value[0].real() != 0.0;
            ui.checkbox(&mut is_on, "").changed().then_some(Literal::Switch(is_on))
        }
        Control::Colour => ui.horizontal(|ui| colour::control(ui, param, &value, plan.palette.as_ref())).inner,
        Control::Choices(names) => {
            let current = param.spell(&value);
            let mut chosen = None;
            ComboBox::from_id_salt("choice").selected_text(&current).wrap().show_ui(ui, |ui| {
                for name in names {
                    if ui.selectable_label(*name == current, name).clicked() {
                        chosen = Some(Literal::Choice(name.clone()));
                    }
                }
            });
            chosen
        }
        Control::Sliders => sliders(ui, param, value),
    }
}

fn sliders(ui: &mut Ui, param: &Param, mut value: Vec<Number>) -> Option<Literal> {
    let (low, high) = param.range();
    let count = value.len();
    let mut is_changed = false;
    for (index, lane) in value.iter_mut().enumerate() {
        ui.horizontal(|ui| {
            match (count, param.element.number()) {
                (1, _) => {}
                (2..=4, Some(_)) => drop(ui.monospace(["x", "y", "z", "w"][index])),
                _ => drop(ui.monospace(index.to_string())),
            }
            ui.spacing_mut().slider_width = (ui.available_width() - 64.0).max(40.0);
            let mut number = lane.real();
            let is_whole = matches!(lane, Number::Int(_));
            let slider = Slider::new(&mut number, low..=high).logarithmic(param.log).clamping(SliderClamping::Never);
            if ui.add(if is_whole { slider.integer() } else { slider }).changed() && number.is_finite() {
                *lane = if is_whole { Number::Int(number as i128) } else { Number::Real(number) };
                is_changed = true;
            }
        });
    }
    is_changed.then_some(Literal::Numbers(value))
}
