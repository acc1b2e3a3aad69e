//! Kernels that write out of bounds, loop for ever or crash the compiler.

use crate::{
    common::{live::*, *},
    reload::WINDOW,
};

pub const WILD_WRITE: &str = "data[(1L << 40) + x] = 1;";
pub const OVERRUN: &str = "data[y * get_global_size(0) + x + 3] = 1;";
pub const ENDLESS: &str = "while (((volatile global int *)data)[x] == 0) {}";

/// A moving picture whose red is `red` and whose blue is the parameter, and that does `fault` when `condition` holds.
pub fn faulty(red: u8, condition: &str, fault: &str) -> String {
    let sketch = solid(", global int *data, uint frame, int4 mouse, int level", &format!("{red}, frame % 256, level"));
    format!(
        "#pragma pixcl param level 1\n{}",
        sketch.replace("write_imagef", &format!("if ({condition}) {{ {fault} }}\nwrite_imagef"))
    )
}

#[track_caller]
fn moves(live: &Live, red: u8) {
    live.until("the picture", || live.colour().is_some_and(|[r, _, b]| (r, b) == (red, 77)));
    let before = live.colour();
    live.until("it to move", || live.colour() != before);
}

#[test]
fn a_fault_at_the_trial_frame_costs_nothing() {
    let desktop = Desktop::new(Sandbox::with(faulty(1, "0", "")).layer("plain"));
    let live = desktop.open(&format!("a.cl --set level=77 --timeout 1 {WINDOW}"));
    moves(&live, 1);
    let viewer = live.worker();
    for (fault, message) in [
        (WILD_WRITE, "pass `k` (16x16 items, with no `local=`) crashed at its trial frame (SIGSEGV)"),
        (OVERRUN, "wrote out of bounds"),
        (ENDLESS, "did not finish within 1 s"),
        ("int CRASH_COMPILER;", "the compiler crashed"),
    ] {
        desktop.write("a.cl", faulty(2, "1", fault));
        live.says(message);
        live.until("the reason on screen", || live.has_error_strip());
        moves(&live, 1);
    }
    desktop.write("a.cl", faulty(3, "0", ""));
    moves(&live, 3);
    // A dead helper is replaced.
    live.kill_helpers();
    desktop.write("a.cl", faulty(4, "0", ""));
    moves(&live, 4);
    assert_eq!(live.worker(), viewer);
    live.quit();
}

#[test]
fn a_viewer_that_ends_during_a_gpus_trial_does_not_try_that_save_again() {
    let desktop = Desktop::new(Sandbox::with(faulty(1, "0", "")).layer("optimiser"));
    let live = desktop.open_with_log(&format!("a.cl --set level=77 --timeout 9999 {WINDOW}"));
    moves(&live, 1);
    live.after("reload: Try", || desktop.write("a.cl", faulty(2, "1", ENDLESS)));
    live.until("a trial that goes on", || live.has_warning());
    // The compiler's handler takes the first signal.
    let viewer = live.worker().unwrap();
    live.until("the viewer to end", || {
        signal("ABRT", viewer);
        live.worker() != Some(viewer)
    });
    live.says("reload: Hold");
    desktop.write("a.cl", faulty(3, "0", ""));
    moves(&live, 3);
    live.quit();
}

#[test]
fn a_newer_save_cancels_an_endless_trial() {
    let desktop = Desktop::with(faulty(1, "1", ENDLESS));
    let live = desktop.open(&format!("a.cl --set level=77 --timeout 9999 {WINDOW}"));
    live.until("a word on screen", || live.has_warning());
    desktop.write("a.cl", faulty(2, "0", ""));
    moves(&live, 2);
    live.quit();
}

#[test]
fn a_helper_that_is_killed_gets_one_more_try() {
    let desktop = Desktop::with(faulty(1, "1", ENDLESS));
    let live = desktop.open(&format!("a.cl --set level=77 --timeout 9999 {WINDOW}"));
    live.until("a trial that goes on", || live.has_warning());
    let first = live.helpers()[0];
    signal("KILL", first);
    live.until("another helper", || live.helpers().first().is_some_and(|&helper| helper != first));
    assert!(!live.log().contains("error"), "{}", live.log());
    signal("KILL", live.helpers()[0]);
    live.says("the build was killed");
    desktop.write("a.cl", faulty(2, "0", ""));
    moves(&live, 2);
    live.quit();
}

#[test]
fn a_later_fault_brings_the_window_back_as_it_was() {
    for (fault, message) in [(WILD_WRITE, "crashed (SIGSEGV) in pass `k`"), (ENDLESS, "did not finish within 1 s")] {
        let desktop = Desktop::with(faulty(1, "mouse.z", fault));
        let live = desktop.open(&format!("a.cl --set level=77 --timeout 1 {WINDOW}"));
        moves(&live, 1);
        live.x("windowmove % 123 45 windowsize % 416 416");
        let geometry = || live.x("getwindowgeometry %").lines().skip(1).collect::<String>();
        let before = geometry();
        live.click(50, 50);
        live.says(message);
        live.until("the reason on screen", || live.has_error_strip());
        assert_eq!(geometry(), before);
        let revived = live.worker();
        desktop.write("a.cl", faulty(2, "0", ""));
        moves(&live, 2);
        assert_eq!((live.worker(), live.log().matches("was stopped").count()), (revived, 1));
        live.quit();
    }
}

#[test]
fn a_crash_saves_the_recording_so_far() {
    let desktop = Desktop::with(faulty(1, "mouse.z", WILD_WRITE));
    let live = desktop.open(&format!("a.cl --set level=77 {WINDOW}"));
    moves(&live, 1);
    live.keys("g");
    let count =
        |bytes: &[u8]| gif::Decoder::new(bytes).map_or(0, |frames| frames.into_iter().map_while(Result::ok).count());
    let written = || desktop.files().iter().find_map(|name| std::fs::read(desktop.path(name).join("a.gif")).ok());
    live.until("frames to be written", || written().is_some_and(|bytes| count(&bytes) >= 5));
    live.click(50, 50);
    live.says("saved a-001.gif, as far as it had been recorded");
    let saved = desktop.read("a-001.gif");
    assert!(count(&saved) >= 5 && saved.ends_with(b";"));
    live.says("was stopped");
    assert_eq!(written(), None);
    live.quit();
}

#[test]
fn a_save_gets_past_a_frame_that_hangs() {
    let desktop = Desktop::with(faulty(1, "mouse.z", ENDLESS));
    let live = desktop.open(&format!("a.cl --set level=77 --timeout 9999 {WINDOW}"));
    moves(&live, 1);
    live.click(50, 50);
    live.until("the hang", || live.has_warning());
    desktop.write("a.cl", faulty(2, "0", ""));
    moves(&live, 2);
    live.quit();
}

#[test]
fn commands_print_the_cause_and_exit_with_1() {
    let sandbox = Sandbox::new();
    for (fault, seconds, message) in [
        (WILD_WRITE, 30.0, "crashed (SIGSEGV)"),
        (OVERRUN, 30.0, "wrote out of bounds"),
        (ENDLESS, 0.3, "within 0.3 s"),
    ] {
        sandbox.write("a.cl", faulty(1, "1", fault));
        for command in ["check", "render -o a.png", "bench --sizes 16x16 --json a.json"] {
            sandbox.fails(&format!("{command} a.cl --timeout {seconds}"), 1, message);
        }
    }
    assert_eq!(sandbox.files(), ["a.cl"]);
    let passes = "#pragma pixcl pass calm\n#pragma pixcl pass k local=4x2\nkernel void calm(global int *data) {}\n";
    sandbox.write("a.cl", passes.to_owned() + &faulty(1, "1", WILD_WRITE));
    for command in ["check", "render -o -"] {
        sandbox.fails(&format!("{command} a.cl"), 1, "crashed (SIGSEGV) in pass `k` (16x16 items, in groups of 4x2):");
    }
    sandbox.write("a.cl", solid(", int CRASH_COMPILER", "x, y, oops"));
    sandbox.layer("plain").fails(
        "check a.cl",
        1,
        "a.cl:4:60: error: the compiler crashed (SIGSEGV), perhaps because `oops` is not declared",
    );
}

#[test]
fn no_process_is_left_however_it_ends() {
    let desktop = Desktop::with("");
    for way in ["INT", "TERM", "KILL", "Escape", "viewer"] {
        desktop.write("a.cl", faulty(1, "mouse.z", ENDLESS));
        let mut live = desktop.open(&format!("a.cl --set level=77 --timeout 9999 {WINDOW}"));
        moves(&live, 1);
        live.has_a_spare();
        live.click(50, 50);
        live.until("the viewer's kernel to hang", || live.has_warning());
        let before = ticks(&live.helpers());
        desktop.write("a.cl", faulty(2, "1", ENDLESS));
        // That is several times the CPU time of the build.
        live.until("a helper's kernel to hang", || ticks(&live.helpers()) > before + 200);
        let family = live.family();
        match way {
            "Escape" => live.keys(way),
            "viewer" => signal("KILL", family[1]),
            _ => signal(way, family[0]),
        }
        assert_eq!(live.ends(&family) == Some(0), way == "Escape", "{way}");
    }
}
