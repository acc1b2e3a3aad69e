//! What only a GPU can show. `scripts/test-gpu` runs these, one at a time, on the display in use.

use crate::{
    bad_input, bench,
    common::{live::*, *},
    debugging, docs, faults, foreign, gallery, inputs, library, palettes, reload, sketches, soak, sound, state,
    texture, window,
};

/// A desktop, and the routes that work on its GPU.
fn gpu() -> (Desktop, Vec<&'static str>) {
    let desktop = Desktop::new(Sandbox::new());
    let report = desktop.ok("doctor").out;
    let routes: Vec<_> = ["external", "gl-sharing", "readback"]
        .into_iter()
        .filter(|route| report.contains(&format!("{route:11} works")))
        .collect();
    assert!(report.contains("   GPU, ") && routes.len() > 1, "no route without a copy works here:\n{report}");
    (desktop, routes)
}

#[test]
#[ignore = "needs a GPU"]
fn every_route_shows_exact_pixels() {
    let (desktop, routes) = gpu();
    for route in routes {
        window::raises_no_gl_error(route);
        window::exact_pixels(&desktop, &format!("--route {route}"));
        window::exact_pixels(&desktop, &format!("--route {route} --vsync off"));
        let live = desktop.open(&format!("--route {route} --window 963x541 --no-panel"));
        live.titled("fps");
        live.keys("space r");
        live.shows_scaled(&desktop.render(""), 3, (963, 541));
        live.quit();
    }
}

#[test]
#[ignore = "needs a GPU"]
fn every_route_carries_state_palettes_and_buffers() {
    let (desktop, routes) = gpu();
    for sketch in ["life", "march", "swarm"] {
        desktop.ok(&format!("bench {sketch} --sizes 333x177 --frames 12 --json a.json"));
        let report = bench::report(&desktop, "a.json");
        let verified = report["results"].as_array().unwrap().iter().filter(|result| result["verified"] == true);
        assert_eq!(
            verified.filter(|result| routes.contains(&result["case"].as_str().unwrap())).count(),
            2 * routes.len(),
            "{sketch}"
        );
    }
}

#[test]
#[ignore = "needs a GPU"]
fn sketches_give_what_they_give_on_a_cpu() {
    let (desktop, _) = gpu();
    desktop.write("a.cl", sketches::counter());
    assert_eq!(desktop.colour("a.cl --start 4"), [4, 15, 15]);
    sketches::header_integers(&desktop);
    state::hidden_uses(&desktop);
    palettes::large_canvas(&desktop);
    palettes::grey_ramp(&desktop);
    sketches::struct_values(&desktop);
    foreign::outputs(&desktop);
    gallery::life(&desktop);
    gallery::blur(&desktop);
    gallery::all_run(&desktop);
}

#[test]
#[ignore = "needs a GPU"]
fn diagnostics_have_the_users_places() {
    bad_input::diagnostics(&gpu().0);
}

#[test]
#[ignore = "needs a GPU"]
fn saves_and_mistakes_show() {
    reload::every_way_of_saving(&gpu().0);
    reload::mistakes(&gpu().0);
}

#[test]
#[ignore = "needs a GPU"]
fn a_slow_kernel_times_out_at_its_trial() {
    let (desktop, _) = gpu();
    // Bounded, at some seconds on any GPU, since a desktop may be waiting for the same device.
    let slow = "for (int i = 0; i < 40000000; i++) ((volatile global int *)data)[0]++;";
    desktop.write("a.cl", faults::faulty(1, "0", ""));
    let live = desktop.open(&format!("a.cl --timeout 0.2 {}", reload::WINDOW));
    live.titled("fps");
    desktop.write("a.cl", faults::faulty(2, "x + y == 0", slow));
    live.says("did not finish within 0.2 s");
    desktop.write("a.cl", faults::faulty(3, "0", ""));
    live.until("the fix", || live.colour().is_some_and(|colour| colour[0] == 3));
    live.quit();
}

#[test]
#[ignore = "needs a GPU"]
fn misuses_of_the_texture_do_no_harm() {
    texture::misuses();
}

#[test]
#[ignore = "needs a GPU"]
fn no_item_runs_outside_a_padded_launch() {
    crate::groups::no_item_runs_outside(&gpu().0);
}

#[test]
#[ignore = "needs a GPU"]
fn state_outlasts_a_resize() {
    crate::studio::painting_lasts(&gpu().0);
}

#[test]
#[ignore = "needs a GPU"]
fn kernels_can_be_seen_into() {
    debugging::stray_writes_are_named(&gpu().0);
    debugging::a_story_is_told(&gpu().0);
    debugging::nans_are_found(&gpu().0);
    debugging::the_window_looks_inside(&gpu().0);
    debugging::arrays_make_the_round_trip(&gpu().0, "long", "int64");
}

#[test]
#[ignore = "needs a GPU"]
fn the_debugging_page_finds_its_bugs() {
    docs::the_debugging_page_finds_its_bugs(&gpu().0);
}

#[test]
#[ignore = "needs a GPU"]
fn clips_and_sound_arrive() {
    inputs::every_kind_of_clip_is_exact(&gpu().0);
    inputs::the_window_keeps_a_clip_in_step(&gpu().0);
    sound::a_tone_is_analysed(&gpu().0);
}

#[test]
#[ignore = "needs a GPU"]
fn the_examples_run() {
    let (desktop, routes) = gpu();
    library::examples(&desktop, &routes);
}

#[test]
#[ignore = "needs a GPU"]
fn three_hundred_reloads_and_resizes_leave_nothing_behind() {
    let (desktop, routes) = gpu();
    for (route, count) in routes.iter().zip([300, 30, 30]) {
        let [early, late] = reload::churn(&desktop, count, &format!("--route {route}"));
        println!("{route}, after 10: {early:?}\n{route}, after {count}: {late:?}");
        early.assert_flat(late);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn soak() {
    soak::soak(&gpu().0, false);
}
