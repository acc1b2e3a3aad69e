//! The choice of a palette and a dither, and the palette's colours.

use egui::{Color32, ComboBox, Response, Sense, Slider, StrokeKind, Ui, Vec2};

use super::UNSAVED;
use crate::{
    sketch::{
        Change,
        palette::{self, Choice, Mapping, Palette},
        plan::Plan,
    },
    viewer::actions::Action,
};

/// No more of a palette's colours are shown than this.
const MOST_SHOWN: usize = 256;

/// The outline keeps a colour like the panel's own from vanishing.
pub fn swatch(ui: &mut Ui, [r, g, b, _]: [u8; 4], side: f32) -> Response {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(side), Sense::click());
    ui.painter().rect(rect, 0.0, Color32::from_rgb(r, g, b), (1.0, Color32::from_gray(70)), StrokeKind::Inside);
    let name = format!("#{r:02x}{g:02x}{b:02x}");
    response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Button, true, &name));
    response.on_hover_text(name)
}

/// Shows the colours of `palette`, and gives the one that was clicked.
pub fn swatches(ui: &mut Ui, palette: &Palette) -> Option<[u8; 4]> {
    let mut clicked = None;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = Vec2::splat(1.0);
        for &colour in palette.colours.iter().take(MOST_SHOWN) {
            if swatch(ui, colour, 16.0).clicked() {
                clicked = Some(colour);
            }
        }
    });
    clicked
}

pub fn show(ui: &mut Ui, plan: &Plan, actions: &mut Vec<Action>) {
    let mut chosen = Mapping::default();
    ui.horizontal_wrapped(|ui| {
        palette_menu(ui, plan, &mut chosen);
        if plan.palette.is_some() {
            dither_menu(ui, plan, &mut chosen);
        }
    });
    if let Some(palette) = &plan.palette {
        if plan.mapping.dither() > 1 {
            chosen.strength = strength_slider(ui, plan.mapping.strength()).or(chosen.strength);
        }
        swatches(ui, palette);
    }
    if plan.unsaved_mapping() != Mapping::default() {
        ui.colored_label(UNSAVED, "The palette is unsaved");
    }
    if chosen != Mapping::default() {
        actions.push(Action::Change(vec![Change::Palette(chosen)]));
    }
}

fn palette_menu(ui: &mut Ui, plan: &Plan, chosen: &mut Mapping) {
    let current = plan.palette.as_ref().map_or("none", |palette| &palette.name);
    ComboBox::from_id_salt("palette").selected_text(current).width(130.0).height(400.0).wrap().show_ui(ui, |ui| {
        if ui.selectable_label(false, "the sketch's own").clicked() {
            *chosen = plan.own_mapping.completed();
        }
        let none = (Choice::None, "none", "The kernel's colours as they are");
        let built_in =
            palette::BUILT_IN.iter().enumerate().map(|(index, it)| (Choice::BuiltIn(index), it.name, it.credit));
        for (choice, name, credit) in [none].into_iter().chain(built_in) {
            if ui.selectable_label(name == current, name).on_hover_text(credit).clicked() {
                chosen.palette = Some(choice);
            }
        }
    });
}

fn dither_menu(ui: &mut Ui, plan: &Plan, chosen: &mut Mapping) {
    let current = palette::dither_name(plan.mapping.dither());
    ComboBox::from_id_salt("dither").selected_text(format!("dither: {current}")).show_ui(ui, |ui| {
        for (name, side) in palette::DITHERS {
            if ui.selectable_label(name == current, name).clicked() {
                chosen.dither = Some(side);
            }
        }
    });
}

/// Gives a new strength when a drag ends, since each one is a new revision of the sketch.
fn strength_slider(ui: &mut Ui, current: f64) -> Option<f64> {
    let id = egui::Id::unique("strength");
    let mut strength = ui.data_mut(|data| data.remove_temp(id)).unwrap_or(current);
    ui.spacing_mut().slider_width = ui.available_width() - 110.0;
    let slider = ui.add(Slider::new(&mut strength, 0.0..=1.0).max_decimals(2).text("strength"));
    if slider.dragged() {
        ui.data_mut(|data| data.insert_temp(id, strength));
        return None;
    }
    ((slider.drag_stopped() || slider.changed()) && strength != current).then_some(strength)
}
