//! Errors and warnings, along the bottom of the picture.

use std::sync::Arc;

use egui::{Color32, Galley, Rect, RichText, Ui};

use crate::{Severity, viewer::status::Message};

/// Later errors mostly follow from the first, and the terminal has them all.
const MOST: usize = 3;
const GAP: f32 = 2.0;

fn colour(severity: Severity) -> Color32 {
    match severity {
        Severity::Error => Color32::from_rgb(0xff, 0x7b, 0x72),
        Severity::Warning => Color32::from_rgb(0xff, 0xcd, 0x75),
        Severity::Note => Color32::from_rgb(0x73, 0xc7, 0xf7),
    }
}

/// The strip is painted, and not laid out as widgets, so that it takes no input from the kernel.
pub fn show(ui: &mut Ui, messages: &[Message]) {
    let Some(first) = messages.first() else { return };
    let room = ui.available_rect_before_wrap();
    let texts = lay_out(ui, messages, room);
    let top = room.bottom() - height(&texts) - 14.0;
    let painter = ui.painter().with_clip_rect(room);
    painter.rect_filled(room.with_min_y(top), 0.0, Color32::from_rgba_unmultiplied(0x12, 0x12, 0x18, 240));
    painter.rect_filled(room.with_min_y(top).with_max_x(room.left() + 4.0), 0.0, colour(first.severity));
    let mut at = egui::pos2(room.left() + 12.0, top + 8.0);
    for text in texts {
        let step = text.size().y + GAP;
        painter.galley(at, text, Color32::WHITE);
        at.y += step;
    }
}

fn height(texts: &[Arc<Galley>]) -> f32 {
    texts.iter().map(|text| text.size().y + GAP).sum()
}

/// The texts of as many `messages` as fit in about a quarter of `room`.
fn lay_out(ui: &Ui, messages: &[Message], room: Rect) -> Vec<Arc<Galley>> {
    let font = egui::FontId::monospace(13.0);
    let painter = ui.painter();
    let mut texts = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        if index == MOST || height(&texts) > room.height() / 4.0 {
            let rest = format!("and {} more in the terminal", messages.len() - index);
            texts.push(painter.layout_no_wrap(rest, font, Color32::GRAY));
            break;
        }
        let headline = message.headline.chars().take(600).collect();
        texts.push(painter.layout(headline, font.clone(), colour(message.severity), room.width() - 20.0));
        if let Some(excerpt) = &message.excerpt {
            texts.push(painter.layout_no_wrap(excerpt.clone(), font.clone(), Color32::from_gray(220)));
        }
    }
    texts
}

/// A message in the panel.
pub fn label(ui: &mut Ui, message: &Message) {
    ui.label(RichText::new(&message.headline).size(11.5).color(colour(message.severity)));
}
