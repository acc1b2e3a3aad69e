//! The control for a colour: a picker that offers the palette, and the same colour as text.

use egui::{
    Popup, PopupCloseBehavior, TextEdit, Ui,
    color_picker::{self, Alpha},
    ecolor::Hsva,
};

use super::palette;
use crate::sketch::{
    number::{Literal, Number, hex_colour},
    palette::Palette,
    plan::Param,
};

/// The new value, if the user changed it.
pub fn control(ui: &mut Ui, param: &Param, value: &[Number], palette: Option<&Palette>) -> Option<Literal> {
    let rgba = param.colour(value);
    let button = palette::swatch(ui, rgba, 20.0);
    let alpha = if value.len() < 4 { Alpha::Opaque } else { Alpha::OnlyBlend };
    let popup = Popup::from_toggle_button_response(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let picked = popup.show(|ui| picker(ui, rgba, alpha, palette)).and_then(|popup| popup.inner);
    text_field(ui, param, value).or(picked).map(Literal::Colour)
}

fn picker(ui: &mut Ui, rgba: [u8; 4], alpha: Alpha, palette: Option<&Palette>) -> Option<[u8; 4]> {
    ui.set_max_width(240.0);
    ui.spacing_mut().slider_width = 240.0;
    let from_palette = palette.and_then(|palette| palette::swatches(ui, palette));
    // A grey has no hue, so the picker's own is remembered for as long as it gives this colour.
    let id = egui::Id::unique("picker");
    let remembered = ui.data(|data| data.get_temp::<Hsva>(id)).filter(|hsva| hsva.to_srgba_unmultiplied() == rgba);
    let mut hsva = remembered.unwrap_or_else(|| Hsva::from_srgba_unmultiplied(rgba));
    let is_changed = color_picker::color_picker_hsva_2d(ui, &mut hsva, alpha);
    ui.data_mut(|data| data.insert_temp(id, hsva));
    from_palette.map(|[r, g, b, _]| [r, g, b, rgba[3]]).or(is_changed.then(|| hsva.to_srgba_unmultiplied()))
}

fn text_field(ui: &mut Ui, param: &Param, value: &[Number]) -> Option<[u8; 4]> {
    // What is being typed is kept as it is, since it is no colour until it is whole.
    let id = egui::Id::unique(("hex", &param.name));
    let has_focus = ui.memory(|memory| memory.has_focus(id));
    let typed = if has_focus { ui.data(|data| data.get_temp::<String>(id)) } else { None };
    let mut text = typed.unwrap_or_else(|| param.spell(value));
    let field = ui.add(TextEdit::singleline(&mut text).id(id).font(egui::TextStyle::Monospace).desired_width(76.0));
    let entered = if field.changed() { hex_colour(text.trim().trim_start_matches('#')) } else { None };
    ui.data_mut(|data| data.insert_temp(id, text));
    entered
}
