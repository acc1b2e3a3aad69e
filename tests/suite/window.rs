//! The window, with real input events.

use std::{thread::sleep, time::Duration};

use crate::{
    common::{live::*, *},
    sketches::counter,
};

/// The exact picture at odd sizes, and after each resize of a canvas that follows the window.
pub fn exact_pixels(desktop: &Desktop, options: &str) {
    desktop.write("a.cl", PATTERN);
    let live = desktop.open(&format!("a.cl --size 37x23 --window 201x150 --no-panel {options}"));
    live.shows_scaled(&pattern(37, 23), 5, (201, 150));
    live.x("windowsize % 75 333");
    live.shows_scaled(&pattern(37, 23), 2, (75, 333));
    live.quit();

    let live = desktop.open(&format!("a.cl --size window --window 201x150 --no-panel {options}"));
    for (width, height) in [(201, 150), (333, 77), (1, 1), (64, 301)] {
        live.x(&format!("windowsize % {width} {height}"));
        live.shows_scaled(&pattern(width, height), 1, (width, height));
    }
    live.quit();
}

pub fn raises_no_gl_error(route: &str) {
    let said =
        Desktop::new(Sandbox::new().env("PIXCL_GL_DEBUG", "1")).ok(&format!("starter --frames 20 --route {route}")).err;
    assert!(said.contains("debug output is on") && !said.contains("OpenGL error"), "{said}");
}

#[test]
fn pixels_are_exact_under_glx() {
    exact_pixels(&Desktop::new(Sandbox::new()), "--gl-api glx");
}

#[test]
fn pixels_are_exact_under_egl_uncapped_at_a_fractional_scale() {
    exact_pixels(&Desktop::new(Sandbox::new().env("WINIT_X11_SCALE_FACTOR", "1.25")), "--gl-api egl --vsync off");
}

#[test]
fn pixels_are_exact_on_plain_opengl_3_3_and_raise_no_gl_error() {
    let plain =
        Sandbox::new().env("MESA_GL_VERSION_OVERRIDE", "3.3").env("MESA_EXTENSION_OVERRIDE", "-GL_ARB_buffer_storage");
    exact_pixels(&Desktop::new(plain), "");
    raises_no_gl_error("readback");
}

#[test]
fn a_small_window_shows_all_of_the_canvas() {
    let desktop = Desktop::with(solid("", "x < 200 ? 50 : 250, y < 100 ? 50 : 250, 9"));
    let live = desktop.open("a.cl --size 400x200 --window 100x100 --no-panel");
    let quarters = RgbaImage::from_fn(100, 50, |x, y| {
        [if x < 50 { 50 } else { 250 }, if y < 25 { 50 } else { 250 }, 9, 255].into()
    });
    live.shows_scaled(&quarters, 1, (100, 100));
}

#[test]
fn the_mouse_and_the_keys_reach_the_kernel() {
    let colour = "mouse.x, mouse.y, mouse.z + 2 * mouse.w + 4 * keys[KEY_LEFT] + 8 * keys['Q'] + 16 * keys[KEY_SPACE]";
    let desktop =
        Desktop::with("#include <pixcl.h>\n".to_owned() + &solid(", float4 mouse, constant uchar *keys", colour));
    let live = desktop.open("a.cl --window 167x165 --no-panel");
    live.shows([0, 0, 0]);
    live.titled("fps");
    for (x, y, pixel) in [(52, 71, [4, 6]), (53, 72, [5, 7]), (166, 1, [15, 0])] {
        live.point(x, y);
        live.shows([pixel[0], pixel[1], 0]);
    }
    live.x("windowfocus --sync % mousedown 3 keydown Left keydown q keydown space");
    live.shows([15, 0, 30]);
    live.x("mouseup 3 keyup Left keyup q keyup space mousedown 1");
    live.shows([15, 0, 1]);
    live.x("mouseup 1 key ctrl+space");
    live.titled("paused");
    live.quit();
}

#[test]
fn pause_step_restart_and_screenshot() {
    let desktop = Desktop::with(counter());
    let live = desktop.open("a.cl --window 160x160 --no-panel");
    live.titled("a - readback - ");
    live.titled("fps");
    live.keys("space r");
    live.shows([4, 3, 3]);
    live.keys("period");
    live.shows([4, 6, 6]);
    // Paused, a resize and a reload compute the same frame again, and the state stands still.
    live.x("windowsize % 176 176");
    desktop.write("a.cl", counter().replace("-as_int", "100 - as_int"));
    live.shows([104, 6, 6]);
    live.keys("period");
    live.shows([104, 9, 9]);

    desktop.write("a-001.png", "mine");
    live.keys("s n");
    live.says("saved a-002.png");
    live.says("gl-sharing is not available");
    assert_eq!(
        (desktop.image("a-002.png"), desktop.read("a-001.png")),
        (desktop.render("a.cl --start 2"), b"mine".into())
    );
    live.quit();
}

#[test]
fn a_recording_is_one_whole_loop() {
    let desktop = Desktop::with(
        "#pragma pixcl loop 0.4\n".to_owned() + &solid(", float phase", "fmod(round(phase * 200), 200), 0, 0"),
    );
    let live = desktop.open("a.cl --window 160x160 --no-panel");
    live.titled("fps");
    live.keys("g");
    live.says("saved a-001.gif");
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let frames: Vec<_> =
        options.read_info(&desktop.read("a-001.gif")[..]).unwrap().into_iter().map(Result::unwrap).collect();
    assert_eq!(frames.len(), 20);
    assert!((0..20).all(|at| frames[at].delay == 2
        && (u32::from(frames[at].buffer[0]) + 10) % 200 == u32::from(frames[(at + 1) % 20].buffer[0])));

    // With no loop it goes on until the key is pressed again, or the window closes, even by Ctrl-C.
    desktop.write("a.cl", solid(", int frame", "frame % 256"));
    live.says("reloaded");
    live.keys("g");
    live.titled("recording");
    let family = live.family();
    let mut live = live;
    for &process in &family {
        signal("INT", process);
    }
    assert_eq!(live.ends(&family), Some(130));
    assert!(desktop.read("a-002.gif").ends_with(b";"));
}

#[test]
fn it_stands_still_when_minimised_and_goes_full_screen() {
    let desktop = Desktop::with(solid(", uint frame", "frame >> 8, frame & 255, 9"));
    let _manager = desktop.manage();
    let live = desktop.open("a.cl --window 160x160 --no-panel");
    live.titled("fps");
    let frame = || live.colour().map_or(0, |[high, low, _]| u32::from(high) << 8 | u32::from(low));
    live.x("windowminimize --sync %");
    // Asleep, it gains no CPU time at all.
    live.until("sleep", || {
        let before = ticks(&live.family());
        sleep(Duration::from_millis(700));
        ticks(&live.family()) == before
    });
    live.x("windowactivate --sync %");
    let woken = frame();
    live.until("frames", || frame() > woken + 5);
    live.keys("f");
    live.until("full screen", || live.shot().dimensions() == (1400, 900));
    live.keys("f");
    live.until("a window again", || live.shot().dimensions() == (160, 160));
    live.quit();
}

#[test]
fn the_panel_is_beside_the_canvas_and_keeps_its_own_input() {
    let desktop = Desktop::with(
        "// A level.\n#pragma pixcl param level 10 0..200\n".to_owned()
            + &solid(", int level, int4 mouse", "level, mouse.x, mouse.z"),
    );
    let live = desktop.open("a.cl --window 780x480");
    live.shows([10, 0, 0]);
    let canvas_fills =
        |width: u32| live.shot().get_pixel_checked(width - 1, 479).is_some_and(|pixel| pixel.0 == [10, 0, 0, 255]);
    assert!(canvas_fills(480) && !canvas_fills(482));
    live.drag_slider_to_end();
    live.shows([200, 0, 0]);
    live.x("mousemove --window % 300 166");
    live.shows([0, 0, 0]);
    live.x("mousemove --window % 779 166 sleep 0.2 mouseup 1");
    live.shows([200, 0, 0]);

    // The value outlasts a reload, but not an edit of its default.
    let source = String::from_utf8(desktop.read("a.cl")).unwrap().replace("mouse.z", "mouse.z + 7");
    desktop.write("a.cl", &source);
    live.shows([200, 0, 7]);
    desktop.write("a.cl", source.replace("level 10", "level 33"));
    live.shows([33, 0, 7]);
    live.keys("Tab");
    live.shows_scaled(&RgbaImage::from_pixel(16, 16, [33, 0, 7, 255].into()), 30, (780, 480));
    live.quit();
}

#[test]
fn the_wheel_zooms_at_whole_scales_and_the_middle_button_pans() {
    let desktop = Desktop::with(PATTERN);
    let live = desktop.open("a.cl --size 40x40 --window 120x120 --no-panel");
    let part = |at| image::imageops::crop_imm(&pattern(40, 40), at, at, 30, 30).to_image();
    live.shows_scaled(&pattern(40, 40), 3, (120, 120));
    live.x("mousemove --window % 60 60 click 4");
    live.until("a zoom", || live.shot().get_pixel(0, 0) != pattern(40, 40).get_pixel(0, 0));
    live.keys("0");
    live.x("mousemove --window % 60 60 mousedown 4");
    live.shows_scaled(&part(5), 4, (120, 120));
    live.x("mousedown 2 mousemove --window % 68 68 mouseup 2");
    live.shows_scaled(&part(3), 4, (120, 120));
}

#[test]
fn frames_ends_with_a_summary_and_bad_options_end_the_window() {
    let desktop = Desktop::with("oops");
    let ran = desktop.ok("--frames 5");
    assert!(ran.out.starts_with("5 frames on readback: ") && ran.out.lines().count() == 1, "{}", ran.out);
    assert!(ran.err.contains("using readback"), "{}", ran.err);
    desktop.fails("--route gl-sharing", 1, "gl-sharing is not available");
    desktop.fails("--set nope=1", 2, "there is no parameter `nope`");
    desktop.fails("a.cl --frames 5", 1, "a.cl:1:1: error");
}

#[test]
fn pixels_are_exact_under_wayland() {
    let sandbox = Sandbox::with(PATTERN);
    let folder = sandbox.path("");
    let sandbox = sandbox.env("XDG_RUNTIME_DIR", folder).env("WAYLAND_DISPLAY", "wayland-test");
    let options = "--backend=headless-backend.so --use-pixman --debug --width=370 --height=230 --socket=wayland-test --log=weston.log";
    let _weston = Running(sandbox.tool("weston").args(words(options)).spawn().expect("weston is installed"));
    eventually(|| "a compositor".into(), || sandbox.path("wayland-test").exists());
    let mut counted = Running(sandbox.command("a.cl --frames 10").spawn().unwrap());
    eventually(|| "ten frames".into(), || counted.0.try_wait().unwrap().is_some_and(|status| status.success()));
    let _viewer = Running(
        sandbox
            .command("a.cl --size 37x23 --fullscreen --no-panel")
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap(),
    );
    let expected = image::imageops::resize(&pattern(37, 23), 370, 230, image::imageops::Nearest);
    eventually(
        || "the picture".into(),
        || {
            sandbox.tool("timeout").args(["2", "weston-screenshooter"]).output().unwrap();
            sandbox.files().iter().filter(|name| name.ends_with(".png")).any(|name| sandbox.image(name) == expected)
        },
    );
}
