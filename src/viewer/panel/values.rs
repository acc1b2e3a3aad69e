//! A resource's true values: their ranges, their histogram and, for an array of structs, a table.

use egui::{Color32, Rect, RichText, Sense, Ui, pos2, vec2};

use crate::{
    run::Inspection,
    sketch::array::Summary,
    viewer::{actions::Action, inspector::Snapshot},
};

/// The colours that `convert.cl` gives them.
const NAN: Color32 = Color32::from_rgb(0xff, 0x00, 0xff);
const INFINITY: Color32 = Color32::from_rgb(0x00, 0xff, 0xff);
const MOST_COLUMNS: usize = 16;
/// How many elements the table has at once.
const TABLE_ROWS: usize = 10;

pub fn show(
    ui: &mut Ui,
    snapshot: &Snapshot,
    inspection: Inspection,
    pointed: Option<usize>,
    actions: &mut Vec<Action>,
) {
    let Snapshot { summary, array, .. } = snapshot;
    ranges(ui, snapshot);
    histogram(ui, summary);
    ui.horizontal_wrapped(|ui| {
        if array.of_type.has_floats() {
            for (count, name, colour) in [(summary.nans, "NaN", NAN), (summary.infinities, "infinite", INFINITY)] {
                let text = RichText::new(format!("{count} {name}"));
                ui.label(if count > 0 { text.color(colour).strong() } else { text.weak() });
            }
        }
        range_controls(ui, summary, inspection, actions);
    });
    if array.of_type.is_record() {
        table(ui, snapshot, pointed);
    }
}

fn ranges(ui: &mut Ui, Snapshot { summary, array, .. }: &Snapshot) {
    let members = &array.of_type.members;
    for (index, column) in summary.columns.iter().enumerate().take(MOST_COLUMNS) {
        let scalar = members.get(index).unwrap_or(&members[0]).scalar;
        let range = match column.range {
            Some((least, greatest)) => format!("{} to {}", scalar.spell_real(least), scalar.spell_real(greatest)),
            None => "nothing finite".into(),
        };
        ui.monospace(format!("{} {range}", column.name).trim_start());
    }
}

/// The heights are logarithmic, since most of a picture often has one value.
fn histogram(ui: &mut Ui, summary: &Summary) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 40.0), Sense::hover());
    let painter = ui.painter_at(rect);
    painter.rect_filled(rect, 2.0, ui.visuals().extreme_bg_color);
    let height = |count: usize| (count as f32).ln_1p();
    let tallest = height(summary.histogram.iter().copied().max().unwrap_or(0).max(1));
    let width = rect.width() / Summary::BINS as f32;
    for (bin, &count) in summary.histogram.iter().enumerate() {
        let left = rect.left() + bin as f32 * width;
        let top = rect.bottom() - rect.height() * height(count) / tallest;
        let bar = Rect::from_min_max(pos2(left, top), pos2(left + width - 1.0, rect.bottom()));
        painter.rect_filled(bar, 0.0, Color32::from_gray(170));
    }
}

fn range_controls(ui: &mut Ui, summary: &Summary, inspection: Inspection, actions: &mut Vec<Action>) {
    let mut range = inspection.range;
    let fit = ui.add_enabled(summary.shown.is_some(), egui::Button::new("Fit"));
    if fit.on_hover_text("Show the least value as black and the greatest as white.").clicked() {
        range = summary.shown.map(|(least, greatest)| (least, if least < greatest { greatest } else { least + 1.0 }));
    }
    if let Some((black, white)) = &mut range {
        let speed = (*white - *black).abs().max(1e-6) / 200.0;
        ui.add(egui::DragValue::new(black).speed(speed)).on_hover_text("The value that is black");
        ui.add(egui::DragValue::new(white).speed(speed)).on_hover_text("The value that is white");
        if ui.button("Unfit").clicked() {
            range = None;
        }
    }
    if range != inspection.range {
        actions.push(Action::Inspect(Some(Inspection { range, ..inspection })));
    }
}

/// It starts at the element under the pointer, or else at one that the user chooses.
fn table(ui: &mut Ui, Snapshot { array, .. }: &Snapshot, pointed: Option<usize>) {
    let id = egui::Id::unique("first element");
    let last = array.of_type.extent.cells() - 1;
    let mut first = pointed.or(ui.data(|data| data.get_temp(id))).unwrap_or(0).min(last);
    ui.add(egui::Slider::new(&mut first, 0..=last).text("from"));
    ui.data_mut(|data| data.insert_temp(id, first));
    let small = |text: &str| RichText::new(text).monospace().size(10.5);
    egui::ScrollArea::horizontal().show(ui, |ui| {
        egui::Grid::new("elements").striped(true).min_col_width(0.0).show(ui, |ui| {
            ui.label("");
            for member in array.of_type.members.iter().take(MOST_COLUMNS) {
                ui.label(small(&member.name).strong());
            }
            ui.end_row();
            for cell in (first..=last).take(TABLE_ROWS) {
                ui.label(small(&cell.to_string()).weak());
                for text in array.spell_cell(cell).unwrap_or_default().iter().take(MOST_COLUMNS) {
                    ui.label(if text.contains("NaN") { small(text).color(NAN) } else { small(text) });
                }
                ui.end_row();
            }
        });
    });
}
