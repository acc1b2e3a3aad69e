//! The choice of a palette and a dither, and the palette's colours.

use egui::{Color32, ComboBox, Sense, StrokeKind, Ui, Vec2};

use crate::{
    sketch::{palette, plan::Plan},
    viewer::{actions::Action, session::PaletteChoice},
};

/// The outline keeps a colour like the panel's own from vanishing.
pub fn swatch(ui: &mut Ui, [r, g, b, _]: [u8; 4], side: f32) {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(side), Sense::hover());
    ui.painter().rect(rect, 0.0, Color32::from_rgb(r, g, b), (1.0, Color32::from_gray(70)), StrokeKind::Inside);
    response.on_hover_text(format!("#{r:02x}{g:02x}{b:02x}"));
}

pub fn show(ui: &mut Ui, plan: &Plan, choice: &PaletteChoice, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        palette_menu(ui, plan, choice, actions);
        if plan.palette.is_some() {
            dither_menu(ui, plan, choice, actions);
        }
    });
    if let Some(palette) = &plan.palette {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = Vec2::splat(1.0);
            for &colour in palette.colours.iter().take(64) {
                swatch(ui, colour, 16.0);
            }
        });
    }
}

fn palette_menu(ui: &mut Ui, plan: &Plan, choice: &PaletteChoice, actions: &mut Vec<Action>) {
    let current = plan.palette.as_ref().map_or("none", |palette| &palette.name);
    let menu = ComboBox::from_id_salt("palette").selected_text(current).width(140.0).height(400.0).truncate();
    menu.show_ui(ui, |ui| {
        if ui.selectable_label(false, "the sketch's own").clicked() {
            actions.push(Action::Palette { name: None, dither: None });
        }
        let built_in = palette::BUILT_IN.iter().map(|palette| (palette.name, palette.credit));
        for (name, credit) in [("none", "The kernel's colours as they are")].into_iter().chain(built_in) {
            if ui.selectable_label(name == current, name).on_hover_text(credit).clicked() {
                actions.push(Action::Palette { name: Some(name.into()), dither: choice.dither.clone() });
            }
        }
    });
}

fn dither_menu(ui: &mut Ui, plan: &Plan, choice: &PaletteChoice, actions: &mut Vec<Action>) {
    let current = palette::dither_name(plan.dither);
    ComboBox::from_id_salt("dither").selected_text(format!("dither: {current}")).show_ui(ui, |ui| {
        for (name, _) in palette::DITHERS {
            if ui.selectable_label(name == current, name).clicked() {
                actions.push(Action::Palette { name: choice.name.clone(), dither: Some(name.into()) });
            }
        }
    });
}
