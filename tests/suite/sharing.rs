//! The `gl-sharing` protocol, against the test layer. This shows what pixcl calls, and nothing about a GPU.

use crate::{
    common::{live::*, *},
    window::exact_pixels,
};

fn desktop(mode: &str) -> Desktop {
    Desktop::new(Sandbox::with(PATTERN).layer(mode))
}

#[test]
fn frames_arrive_with_each_kind_of_synchronisation() {
    for (mode, options) in [
        ("intel", ""),
        ("intel", "--vsync off"),
        ("no-binary", ""),
        ("plain", "--gl-api glx"),
        ("plain", "--gl-api egl --vsync off"),
        ("implicit", "--vsync off"),
        ("stub", ""),
    ] {
        exact_pixels(&desktop(mode), &format!("--route gl-sharing {options}"));
    }
}

#[test]
fn auto_falls_back_and_a_named_route_fails() {
    for (mode, reason) in [
        ("refuse", "(-1000)"),
        ("nothing", "test pixels arrive wrong"),
        ("never", "did not complete"),
        ("unknown", "an error code of the driver's own"),
        ("crash", "crashed (SIGSEGV)"),
    ] {
        let desktop = desktop(mode);
        let ran = desktop.ok("a.cl --frames 3");
        assert!(
            ran.out.contains("on readback") && ran.err.contains(reason) && !ran.err.contains("panicked"),
            "{mode}: {}",
            ran.err
        );
        desktop.fails("a.cl --route gl-sharing", 1, reason);
    }
    assert!(desktop("crash").ok("doctor").out.contains("gl-sharing  not available: the driver crashes (SIGSEGV)"));
}

#[test]
fn a_switch_of_route_keeps_the_picture_and_the_state() {
    let desktop = desktop("plain");
    desktop.write("a.cl", crate::sketches::counter());
    let live = desktop.open("a.cl --window 160x160 --no-panel");
    live.titled("gl-sharing");
    live.titled("fps");
    live.keys("space r");
    for (route, count) in [("readback", 3), ("gl-sharing", 6)] {
        live.keys("n");
        live.titled(&format!("a - {route}"));
        live.shows([4, count, count]);
        live.keys("period");
        live.shows([4, count + 3, count + 3]);
    }
    live.quit();
}

#[test]
fn a_lost_device_and_a_stuck_teardown_are_survived() {
    let lost = desktop("lost");
    lost.fails("a.cl --frames 99", 1, "(-9999)");
    let live = lost.open("a.cl --window 400x400 --no-panel");
    live.until("the reason on screen", || live.has_error_strip());
    live.quit();
    assert!(desktop("stuck").ok("a.cl --frames 3").err.contains("stuck in teardown"));
}

#[test]
fn only_one_thread_starts_the_driver() {
    let ran = desktop("slow").ok("a.cl --frames 1");
    assert!(!ran.err.contains("layer:"), "{}", ran.err);
}

#[test]
fn other_vendors_habits_change_no_picture() {
    let expected = Sandbox::new().render("fire --start 3 --palette pico8");
    for mode in ["radeonsi", "apple"] {
        assert!(Sandbox::new().layer(mode).render("fire --start 3 --palette pico8") == expected, "{mode}");
    }
    let said = Sandbox::with(solid("", "oops")).layer("amd").fails("check a.cl", 1, "a.cl:4:").err;
    assert_eq!(said.matches("error:").count(), 1, "{said}");
}

#[test]
fn with_no_gpu_the_window_starts_with_one_line() {
    let said = Desktop::with(PATTERN).ok("a.cl --frames 1").err;
    assert!(said.starts_with("note: using readback, the route for kernels that run on the CPU"), "{said}");
    assert_eq!(said.lines().count(), 1, "{said}");
}
