//! Errors and warnings, along the bottom of the picture.

use egui::{Color32, RichText, Ui};

use crate::{Severity, viewer::status::Line};

/// Later errors mostly follow from the first, and the terminal has them all.
const MOST: usize = 3;

pub fn colour(severity: Severity) -> Color32 {
    [Color32::from_rgb(0xff, 0x7b, 0x72), Color32::from_rgb(0xff, 0xcd, 0x75), Color32::from_rgb(0x73, 0xc7, 0xf7)]
        [severity as usize]
}

pub fn show(ui: &mut Ui, lines: &[Line]) {
    if lines.is_empty() {
        return;
    }
    let (room, font) = (ui.available_rect_before_wrap(), egui::FontId::monospace(13.0));
    let (mut texts, mut height, mut shown) = (Vec::new(), 0.0, 0);
    for line in lines.iter().take(MOST) {
        if height > room.height() / 4.0 {
            break;
        }
        let headline = ui.painter().layout(
            line.headline.chars().take(600).collect(),
            font.clone(),
            colour(line.severity),
            room.width() - 20.0,
        );
        let excerpt =
            line.excerpt.clone().map(|text| ui.painter().layout_no_wrap(text, font.clone(), Color32::from_gray(220)));
        texts.extend([headline].into_iter().chain(excerpt));
        (height, shown) = (texts.iter().map(|text| text.size().y).sum(), shown + 1);
    }
    if lines.len() > shown {
        texts.push(ui.painter().layout_no_wrap(
            format!("and {} more in the terminal", lines.len() - shown),
            font,
            Color32::GRAY,
        ));
    }
    // Painted, not laid out as widgets, so that it takes no input from the kernel.
    let top = room.bottom() - texts.iter().map(|text| text.size().y + 2.0).sum::<f32>() - 14.0;
    let (painter, mut at) = (ui.painter().with_clip_rect(room), egui::pos2(room.left() + 12.0, top + 8.0));
    painter.rect_filled(room.with_min_y(top), 0.0, Color32::from_rgba_unmultiplied(0x12, 0x12, 0x18, 240));
    painter.rect_filled(room.with_min_y(top).with_max_x(room.left() + 4.0), 0.0, colour(lines[0].severity));
    for text in texts {
        let step = text.size().y + 2.0;
        painter.galley(at, text, Color32::WHITE);
        at.y += step;
    }
}

/// A message in the panel.
pub fn label(ui: &mut Ui, line: &Line) {
    ui.label(RichText::new(&line.headline).size(11.5).color(colour(line.severity)));
}
