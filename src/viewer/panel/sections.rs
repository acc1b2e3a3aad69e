//! The panel from top to bottom.

use egui::{CollapsingHeader, ComboBox, RichText, Slider, Ui};

use super::{View, palette, params, strip, timing};
use crate::{
    cl::Runner,
    sketch::gallery,
    viewer::input::{Action, KEY_LIST},
};

fn section(ui: &mut Ui, title: &str, is_open: bool, contents: impl FnOnce(&mut Ui)) {
    ui.separator();
    CollapsingHeader::new(RichText::new(title).strong()).default_open(is_open).show_unindented(ui, contents);
}

pub fn all(ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        ComboBox::from_id_salt("gallery")
            .selected_text(RichText::new(&view.name).strong())
            .width(150.0)
            .height(400.0)
            .truncate()
            .show_ui(ui, |ui| {
                if let Some(home) = &view.home {
                    actions.extend(
                        ui.selectable_label(false, format!("Back to {home}")).clicked().then_some(Action::Home),
                    );
                    ui.separator();
                }
                for (name, source) in gallery::SKETCHES {
                    let chosen = ui.selectable_label(false, *name).on_hover_text(gallery::summary(source)).clicked();
                    actions.extend(chosen.then(|| Action::Open(gallery::path(name))));
                }
            })
            .response
            .on_hover_text("The gallery. To open a file, drop it on the window.");
        if let Some((runner, scale)) = view.runner.zip(view.scale) {
            let fit = ui.small_button(format!("{} × {}", runner.canvas, (scale * 100.0).round() / 100.0));
            actions.extend(
                fit.on_hover_text("The wheel zooms and the middle button pans. Click to fit.")
                    .clicked()
                    .then_some(Action::Fit),
            );
        }
    });
    transport(ui, view, actions);
    hovered(ui, view);
    if let Some(plan) = view.plan.filter(|plan| !plan.params.is_empty()) {
        section(ui, "Parameters", true, |ui| params::show(ui, plan, view.session, actions));
    }
    section(ui, "Frame time", true, |ui| timing::show(ui, view, actions));
    if let Some(runner) = view.runner {
        section(ui, "Palette", true, |ui| palette::show(ui, &runner.plan, &view.session.look, actions));
        section(ui, "Passes and resources", runner.plan.resources.len() > 1, |ui| resources(ui, view, runner, actions));
    }
    if !view.warnings.is_empty() {
        section(ui, "Warnings", true, |ui| {
            view.warnings.iter().take(20).for_each(|warning| strip::label(ui, &warning.into()))
        });
    }
    section(ui, "Keys", false, |ui| {
        egui::Grid::new("keys").show(ui, |ui| {
            for (key, meaning) in KEY_LIST {
                ui.monospace(key);
                ui.label(meaning);
                ui.end_row();
            }
        });
        ui.weak("In a sketch that reads `keys`, hold Ctrl with a letter, a digit or Space.");
    });
}

fn transport(ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
    let clock = &view.session.clock;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        for (label, action) in [
            (if clock.is_paused { "Play" } else { "Pause" }, Action::Pause),
            ("Step", Action::Step),
            ("Restart", Action::Restart),
            ("PNG", Action::Screenshot),
            (if view.is_recording { "Stop" } else { "GIF" }, Action::Record),
        ] {
            actions.extend(ui.add_sized([50.0, 20.0], egui::Button::new(label)).clicked().then_some(action));
        }
    });
    ui.spacing_mut().slider_width = 160.0;
    let (time, loop_seconds) = (clock.time.as_secs_f64(), view.plan.and_then(|plan| plan.loop_seconds));
    // With no loop, the scrubber grows by minutes, and doesn't shrink under the pointer.
    let id = egui::Id::unique("longest");
    let longest = ui.data_mut(|data| {
        let longest = data.get_temp_mut_or(id, 0.0f64);
        *longest = if time > *longest { (time / 60.0).ceil() * 60.0 } else { longest.max(60.0) };
        *longest
    });
    let (mut position, mut speed) = (loop_seconds.map_or(time, |seconds| time % seconds), clock.speed);
    let scrubber = ui.add(
        Slider::new(&mut position, 0.0..=loop_seconds.unwrap_or(longest))
            .fixed_decimals(2)
            .clamping(egui::SliderClamping::Edits)
            .text("time"),
    );
    actions.extend((scrubber.changed() || scrubber.dragged()).then_some(Action::Seek(position)));
    let slider = Slider::new(&mut speed, 0.05..=20.0).logarithmic(true).max_decimals(2).text("speed");
    actions.extend(ui.add(slider).changed().then_some(Action::Speed(speed)));
}

fn hovered(ui: &mut Ui, view: &View) {
    ui.horizontal(|ui| match view.hovered {
        Some(([x, y], rgba @ [r, g, b, a])) => {
            palette::swatch(ui, rgba, 14.0);
            ui.monospace(format!("{x},{y}  #{r:02x}{g:02x}{b:02x}  alpha {a}"));
        }
        None => drop(ui.weak(format!("frame {}", view.session.clock.frame.unwrap_or(0)))),
    });
}

fn resources(ui: &mut Ui, view: &View, runner: &Runner, actions: &mut Vec<Action>) {
    egui::Grid::new("passes").show(ui, |ui| {
        for (index, pass) in runner.plan.passes.iter().enumerate() {
            ui.monospace(&pass.name);
            let time = view
                .history
                .mean(|stages| *stages.passes.get(index)?)
                .map_or("n/a".into(), |time| format!("{time:.3} ms"));
            ui.label(if pass.once { "once".into() } else { time });
            ui.weak(if pass.repeat > 1 { format!("{} times", pass.repeat) } else { String::new() });
            ui.end_row();
        }
    });
    for (index, resource) in runner.plan.resources.iter().enumerate() {
        let choice = (index != runner.plan.screen).then_some(index);
        let radio =
            ui.radio(runner.inspected == choice, format!("{}: {}", resource.name, resource.describe(runner.canvas)));
        actions.extend(
            radio.on_hover_text("Show this in place of the screen").clicked().then_some(Action::Inspect(choice)),
        );
    }
}
