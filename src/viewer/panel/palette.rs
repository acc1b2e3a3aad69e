//! The choice of a palette and a dither, and the palette's colours.

use egui::{Color32, ComboBox, Sense, StrokeKind, Ui, Vec2};

use crate::{
    sketch::{palette, plan::Plan},
    viewer::{input::Action, session::Look},
};

/// The outline keeps a colour like the panel's own from vanishing.
pub fn swatch(ui: &mut Ui, [r, g, b, _]: [u8; 4], side: f32) {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(side), Sense::hover());
    ui.painter().rect(rect, 0.0, Color32::from_rgb(r, g, b), (1.0, Color32::from_gray(70)), StrokeKind::Inside);
    response.on_hover_text(format!("#{r:02x}{g:02x}{b:02x}"));
}

pub fn show(ui: &mut Ui, plan: &Plan, look: &Look, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        let current = plan.palette.as_ref().map_or("none", |palette| &palette.name);
        ComboBox::from_id_salt("palette").selected_text(current).width(140.0).height(400.0).truncate().show_ui(
            ui,
            |ui| {
                actions.extend(
                    ui.selectable_label(false, "the sketch's own").clicked().then_some(Action::Palette(None, None)),
                );
                let built_in = palette::BUILT_IN.iter().map(|palette| (palette.name, palette.credit));
                for (name, credit) in [("none", "The kernel's colours as they are")].into_iter().chain(built_in) {
                    let chosen = ui.selectable_label(name == current, name).on_hover_text(credit).clicked();
                    actions.extend(chosen.then(|| Action::Palette(Some(name.into()), look.dither.clone())));
                }
            },
        );
        if plan.palette.is_some() {
            let current = palette::dither_name(plan.dither);
            ComboBox::from_id_salt("dither").selected_text(format!("dither: {current}")).show_ui(ui, |ui| {
                for (name, _) in palette::DITHERS {
                    let chosen = ui.selectable_label(name == current, name).clicked();
                    actions.extend(chosen.then(|| Action::Palette(look.palette.clone(), Some(name.into()))));
                }
            });
        }
    });
    if let Some(palette) = &plan.palette {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = Vec2::splat(1.0);
            palette.colours.iter().take(64).for_each(|&colour| swatch(ui, colour, 16.0));
        });
    }
}
