//! The top of the panel, which stays in view: the sketch, its time, captures and the pixel under the pointer.

use egui::{Button, Color32, ComboBox, Label, RichText, Slider, Ui, text::LayoutJob};
use strum::VariantArray;

use super::{HoveredPixel, PanelState, RunningSketch, palette};
use crate::{
    run::Time,
    sketch::gallery,
    viewer::{actions::Action, capture::RecordingFormat, inspector::Snapshot},
};

const RECORDING: Color32 = Color32::from_rgb(0xff, 0x55, 0x55);
const SCALES: [u32; 7] = [1, 2, 3, 4, 6, 8, 16];

pub fn show(ui: &mut Ui, state: &PanelState, actions: &mut Vec<Action>) {
    ui.add_space(6.0);
    ui.spacing_mut().item_spacing.x = 4.0;
    ui.horizontal_wrapped(|ui| header(ui, state, actions));
    if let Some(plan) = state.plan.filter(|plan| !plan.summary.is_empty()) {
        let mut job = LayoutJob::simple(
            plan.summary.clone(),
            egui::FontId::proportional(11.5),
            Color32::GRAY,
            ui.available_width(),
        );
        job.wrap.max_rows = 3;
        ui.label(ui.painter().layout_job(job));
    }
    ui.horizontal(|ui| buttons(ui, state, actions));
    time_sliders(ui, state, actions);
    ui.horizontal(|ui| captures(ui, state, actions));
    match (state.recorded, state.last_capture) {
        (Some(time), _) => drop(ui.colored_label(RECORDING, format!("Recording, {:.1} s", time.as_secs_f64()))),
        (None, Some(name)) => drop(ui.add(Label::new(format!("Saved {name}")).wrap())),
        (None, None) => {}
    }
    ui.horizontal(|ui| hovered(ui, state));
}

fn header(ui: &mut Ui, state: &PanelState, actions: &mut Vec<Action>) {
    let menu = ComboBox::from_id_salt("gallery").selected_text(RichText::new(&state.name).strong());
    let menu = menu.width(150.0).height(480.0).wrap().show_ui(ui, |ui| gallery(ui, state, actions));
    menu.response.on_hover_text("The gallery. To open a file, drop it on the window.");
    if let Some(RunningSketch { shown, scale, .. }) = &state.running {
        let fit = ui.add(Button::new(format!("{shown} × {}", (scale * 100.0).round() / 100.0)).small());
        if fit.on_hover_text("The wheel zooms and the middle button pans. Click to fit.").clicked() {
            actions.push(Action::Fit);
        }
    }
}

fn gallery(ui: &mut Ui, state: &PanelState, actions: &mut Vec<Action>) {
    ui.set_width(state.width - 36.0);
    if let Some(home) = &state.home {
        if ui.selectable_label(false, format!("Back to {home}")).clicked() {
            actions.push(Action::Home);
        }
        ui.separator();
    }
    for (name, source) in gallery::SKETCHES {
        let mut text = LayoutJob::default();
        let format = |size, colour| egui::TextFormat::simple(egui::FontId::proportional(size), colour);
        text.append(&format!("{name}\n"), 0.0, format(13.0, Color32::WHITE));
        text.append(gallery::summary(source), 0.0, format(11.5, Color32::from_gray(160)));
        if ui.add(Button::selectable(false, text).wrap()).clicked() {
            actions.push(Action::Open(gallery::path(name)));
        }
    }
}

fn buttons(ui: &mut Ui, state: &PanelState, actions: &mut Vec<Action>) {
    let can_step_back = state.plan.is_some_and(|plan| !plan.is_simulation());
    let size = egui::vec2((ui.available_width() - 12.0) / 4.0, 20.0);
    for (label, action, is_enabled) in [
        (if state.session.clock.is_paused { "Play" } else { "Pause" }, Action::Pause, true),
        ("Back", Action::StepBack, can_step_back),
        ("Step", Action::Step, true),
        ("Restart", Action::Restart, true),
    ] {
        let button = ui.add_enabled_ui(is_enabled, |ui| ui.add_sized(size, Button::new(label))).inner;
        if button.on_disabled_hover_text("A sketch with state can't step back.").clicked() {
            actions.push(action);
        }
    }
}

fn captures(ui: &mut Ui, state: &PanelState, actions: &mut Vec<Action>) {
    if ui.add_sized([50.0, 20.0], Button::new("PNG")).on_hover_text("Save this frame.").clicked() {
        actions.push(Action::Screenshot);
    }
    let record = if state.recorded.is_some() {
        Button::new("Stop").fill(RECORDING.gamma_multiply(0.6))
    } else {
        Button::new("Record")
    };
    if ui.add_sized([62.0, 20.0], record).clicked() {
        actions.push(Action::Record);
    }
    let mut choice = state.session.capture;
    ComboBox::from_id_salt("format").selected_text(choice.format.to_string()).width(56.0).show_ui(ui, |ui| {
        for &format in RecordingFormat::VARIANTS {
            ui.selectable_value(&mut choice.format, format, format.to_string());
        }
    });
    ComboBox::from_id_salt("scale").selected_text(format!("scale {}", choice.scale)).width(76.0).show_ui(ui, |ui| {
        for scale in SCALES {
            ui.selectable_value(&mut choice.scale, scale, format!("scale {scale}"));
        }
    });
    if choice != state.session.capture {
        actions.push(Action::Capture(choice));
    }
}

fn time_sliders(ui: &mut Ui, state: &PanelState, actions: &mut Vec<Action>) {
    let clock = &state.session.clock;
    ui.spacing_mut().slider_width = ui.available_width() - 100.0;
    let time = clock.time.as_secs_f64();
    let loop_seconds =
        state.plan.and_then(|plan| plan.loop_seconds.or(plan.input_seconds(plan.fps.unwrap_or(Time::DEFAULT_FPS))));
    // With no loop, the scrubber grows by minutes, and doesn't shrink under the pointer.
    let longest = ui.data_mut(|data| {
        let longest = data.get_temp_mut_or(egui::Id::unique("longest"), 60.0f64);
        *longest = longest.max((time / 60.0).ceil() * 60.0);
        *longest
    });
    let mut position = loop_seconds.map_or(time, |seconds| time % seconds);
    let scrubber = Slider::new(&mut position, 0.0..=loop_seconds.unwrap_or(longest));
    let scrubber = ui.add(scrubber.fixed_decimals(2).clamping(egui::SliderClamping::Edits).text("time"));
    if scrubber.changed() || scrubber.dragged() {
        actions.push(Action::Seek(position));
    }
    let mut speed = clock.speed;
    if ui.add(Slider::new(&mut speed, 0.05..=20.0).logarithmic(true).max_decimals(2).text("speed")).changed() {
        actions.push(Action::Speed(speed));
    }
}

/// The place of the cell that `pixel` shows, and its numbers.
fn stored_numbers(snapshot: &Snapshot, pixel: [u32; 2]) -> Option<String> {
    let cell = snapshot.cell_at(pixel)?;
    let numbers = snapshot.array.spell_cell(cell)?.join("; ");
    Some(format!("{}  {numbers:.120}", snapshot.array.of_type.extent.describe_cell(cell)))
}

fn hovered(ui: &mut Ui, state: &PanelState) {
    let clock = &state.session.clock;
    let frame = clock.frame.unwrap_or(0);
    if let Some(HoveredPixel { pixel: [x, y], colour: colour @ [r, g, b, a] }) = state.hovered {
        palette::swatch(ui, colour, 14.0);
        let text = state.snapshot.and_then(|snapshot| stored_numbers(snapshot, [x, y]));
        let text = text.unwrap_or_else(|| format!("{x},{y}  #{r:02x}{g:02x}{b:02x}  alpha {a}"));
        ui.add(Label::new(RichText::new(text).monospace()).wrap());
    } else if let Some(length) = state.plan.and_then(|plan| plan.loop_frames(plan.fps?)) {
        ui.weak(format!("frame {frame}, which is {} of {length} in the loop", frame % length + 1));
    } else {
        ui.weak(format!("frame {frame}"));
    }
}
