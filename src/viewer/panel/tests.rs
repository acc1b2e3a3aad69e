//! The panel's controls, found by their names and worked with no window.

use std::collections::BTreeSet;

use egui::accesskit::Role;
use egui_kittest::{
    Harness,
    kittest::{NodeT, Queryable},
};

use super::{PanelState, RunningSketch};
use crate::{
    Route, RouteError, Sketch,
    sketch::{
        Change, gallery,
        plan::tests::{plan_of, source},
    },
    viewer::{
        actions::Action,
        capture::{CaptureChoice, RecordingFormat},
        history::History,
        session::Session,
    },
};

const PRAGMAS: &str =
    "param tint #102030; param level 5 0..200; param wrap false; param sky calm choices=calm,storm; palette db16";
const KERNEL: &str = "kernel void k(global float4 *screen, global int *heat, float3 tint, int level, int wrap, int sky) { heat[1] = 1; }";

/// A panel, whose state is the actions that it has given.
type Panel = Harness<'static, Vec<Action>>;

fn panel(session: Session) -> Panel {
    let plan = plan_of(&Sketch::source(source(PRAGMAS, KERNEL))).unwrap();
    let history = History::new(false);
    let show = move |ui: &mut egui::Ui, actions: &mut Vec<Action>| {
        let state = PanelState {
            name: "art".into(),
            home: Some("first".into()),
            session: &session,
            plan: Some(&plan),
            running: Some(RunningSketch {
                plan: &plan,
                canvas: plan.size_alone(),
                scale: 1.0,
                inspection: None,
                shown: plan.size_alone(),
                groups: vec![Some([16, 8])],
            }),
            device: "a device",
            route: Route::Readback,
            failed_routes: vec![(Route::External, RouteError::NotOnThisSystem)],
            history: &history,
            warnings: &[],
            hovered: None,
            snapshot: None,
            speech: Some(&[]),
            recorded: None,
            last_capture: None,
            unsaved: 2,
            offered: &session.work.offered,
            awaiting_restart: &BTreeSet::new(),
            can_undo: true,
            can_redo: false,
            width: super::WIDTH,
        };
        actions.extend(super::show(ui, &state));
    };
    Harness::builder().with_accessibility_check(false).with_size([900.0, 1200.0]).build_ui_state(show, Vec::new())
}

/// The actions that the events so far give.
fn actions(panel: &mut Panel) -> Vec<Action> {
    panel.run();
    std::mem::take(panel.state_mut())
}

fn click(panel: &mut Panel, label: &str) -> Vec<Action> {
    panel.get_by_label(label).click();
    actions(panel)
}

fn choose(panel: &mut Panel, menu: &str, label: &str) -> Vec<Action> {
    panel.get_by_value(menu).click();
    panel.run();
    click(panel, label)
}

fn change(pragma: &str) -> Action {
    Action::Change(vec![Change::read(pragma).unwrap()])
}

fn set(name: &str, value: &str) -> Action {
    change(&format!("param {name} {value}"))
}

#[test]
fn each_button_gives_its_action() {
    let mut panel = panel(Session::default());
    assert_eq!(click(&mut panel, "Pause"), [Action::Pause]);
    assert!(panel.query_by_label("groups of 16x8, 5.0 MiB").is_some());
    assert_eq!(click(&mut panel, "Restart"), [Action::Restart]);
    assert_eq!(click(&mut panel, "gl-sharing"), [Action::Route(Route::GlSharing)]);
    assert_eq!(click(&mut panel, "external"), []);
    assert_eq!(
        click(&mut panel, "heat: 262144 x int"),
        [Action::Inspect(Some(crate::run::Inspection { resource: 1, range: None }))]
    );
}

#[test]
fn the_menus_choose_a_palette_a_dither_and_a_sketch() {
    let mut panel = panel(Session::default());
    assert_eq!(choose(&mut panel, "db16", "gameboy"), [change("palette gameboy")]);
    assert_eq!(choose(&mut panel, "dither: none", "bayer4"), [change("palette dither=bayer4")]);
    let video = CaptureChoice { scale: 1, format: RecordingFormat::Mp4 };
    assert_eq!(choose(&mut panel, "GIF", "MP4"), [Action::Capture(video)]);
    let city = format!("city\n{}", gallery::summary(gallery::source("city").unwrap()));
    assert_eq!(choose(&mut panel, "art", &city), [Action::Open(gallery::path("city"))]);
    assert_eq!(choose(&mut panel, "art", "Back to first"), [Action::Home]);
}

#[test]
fn each_kind_of_parameter_has_a_control() {
    let mut session = Session::default();
    session.work.tuning.set("wrap".into(), "true".parse().ok());
    let mut panel = panel(session);
    panel.get_all_by_role(Role::CheckBox).next().unwrap().click();
    assert_eq!(actions(&mut panel), [set("wrap", "false")]);

    let mut sliders = panel.get_all_by_role(Role::Slider);
    sliders.find(|slider| slider.accesskit_node().numeric_value() == Some(5.0)).unwrap().click();
    drop(sliders);
    assert_eq!(actions(&mut panel).last(), Some(&set("level", "100")));

    panel.get_by_role(Role::TextInput).focus();
    panel.run();
    panel.key_press_modifiers(egui::Modifiers::COMMAND, egui::Key::A);
    panel.get_by_role(Role::TextInput).type_text("603010");
    assert_eq!(actions(&mut panel), [set("tint", "#603010")]);
    assert_eq!(click(&mut panel, "Reset"), [set("wrap", "false")]);
    assert_eq!(choose(&mut panel, "calm", "storm"), [set("sky", "storm")]);
}

#[test]
fn the_colour_picker_offers_the_palette() {
    let mut panel = panel(Session::default());
    click(&mut panel, "#102030");
    panel.get_all_by_label("#d04648").min_by_key(|swatch| swatch.rect().top() as i32).unwrap().click();
    assert_eq!(actions(&mut panel), [set("tint", "#d04648")]);
}

#[test]
fn values_can_be_saved_undone_and_restored() {
    let mut session = Session::default();
    session.work.offered = vec!["#pragma pixcl param level 7".into()];
    let mut panel = panel(session);
    assert!(panel.query_by_label("2 unsaved changes").is_some() && panel.query_by_label("level 7").is_some());
    for (label, action) in [("Save", Action::Save), ("Undo", Action::Undo), ("Restore", Action::Restore)] {
        assert_eq!(click(&mut panel, label), [action]);
    }
    assert_eq!(click(&mut panel, "Redo"), []);
}
