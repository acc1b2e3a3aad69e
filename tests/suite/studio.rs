//! The window loses no work, and shows what an export gives.

use crate::common::{live::*, *};

const LEVEL: &str = "// A level.\n#pragma pixcl param level 10 0..200 // mine\n";
const BRUSH: &str = "#include <pixcl.h>
#pragma pixcl pass brush
#pragma pixcl pass show
kernel void brush(global float *ink, float4 mouse, int width) {
    int2 p = px_pixel();
    if (mouse.z > 0 && distance(convert_float2(p), mouse.xy) < 4) ink[p.y * width + p.x] = 1;
}
kernel void show(global const float *ink, write_only image2d_t screen, int width, int height) {
    int2 p = px_pixel();
    write_imagef(screen, p, (float4)(ink[p.y * width + p.x], MARK / 255.0f, (height & 255) / 255.0f, 1));
}";

/// A sketch with `level` in its red, and in its green a count of frames that stops at 3.
fn with_state() -> String {
    LEVEL.to_owned() + &solid(", int level, global int *n", "level, n[y * 16 + x] = min(n[y * 16 + x] + 1, 3), 0")
}

fn text(desktop: &Desktop, name: &str) -> String {
    String::from_utf8(desktop.read(name)).unwrap()
}

impl Live<'_> {
    /// Drags the first parameter's slider to its right end. It is the lowest thing in the panel with a blue fill.
    pub fn drag_slider_to_end(&self) {
        let mut place = None;
        self.until("a slider", || {
            let shot = self.shot();
            let filled = shot.enumerate_pixels().filter(|(_, _, pixel)| pixel.0 == [0, 92, 128, 255]);
            place = filled.filter(|&(x, ..)| x + 220 > shot.width()).map(|(x, y, _)| (x, y)).find(|&(_, y)| y > 190);
            place.is_some()
        });
        let (x, y) = place.unwrap();
        self.x(&format!("mousemove --window % {x} {y} sleep 0.3 mousedown 1 sleep 0.2 mousemove --window % 779 {y}"));
    }
}

#[test]
fn a_save_writes_the_values_with_no_build_and_undo_goes_back_past_it() {
    let desktop = Desktop::with(with_state());
    let live = desktop.open_with_log("a.cl --window 780x480");
    live.shows([10, 3, 0]);
    live.drag_slider_to_end();
    live.shows([200, 3, 0]);
    live.x("mouseup 1");
    live.titled("unsaved");
    live.keys("space");
    live.titled("paused");
    live.after("nothing is compiled", || live.keys("ctrl+s"));
    live.says("reloaded");
    assert_eq!(text(&desktop, "a.cl"), with_state().replace("level 10", "level 200"));
    live.keys("ctrl+z");
    live.shows([10, 3, 0]);
    live.keys("ctrl+y");
    live.shows([200, 3, 0]);
    live.quit();
    assert!(!text(&desktop, "err.log").contains("#pragma pixcl param"));
}

#[test]
fn unsaved_values_outlast_a_kill_and_are_only_offered() {
    let desktop = Desktop::with(with_state());
    let mut live = desktop.open("a.cl --window 780x480");
    live.shows([10, 3, 0]);
    live.drag_slider_to_end();
    let kept = || {
        let files = desktop.state.path().join("pixcl/kept").read_dir().into_iter().flatten().flatten();
        files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect::<String>()
    };
    let expected = format!(
        "// pixcl kept values 1 for {}\n#pragma pixcl param level 200 0..200\n",
        desktop.path("a.cl").canonicalize().unwrap().display()
    );
    live.until("kept values", || kept() == expected);
    live.x("mouseup 1");
    let family = live.family();
    signal("KILL", live.worker().unwrap());
    live.ends(&family);
    live.says("\n#pragma pixcl param level 200 0..200\n");

    let live = desktop.open("./a.cl --window 780x480");
    live.says("a was left with unsaved values");
    live.shows([10, 3, 0]);
    live.quit();
    assert_eq!(kept(), expected);
}

#[test]
fn a_gallery_sketch_is_saved_as_a_copy_and_esc_only_closes_a_menu() {
    let desktop = Desktop::new(Sandbox::new());
    desktop.write("starter.cl", "mine");
    let live = desktop.open("starter --window 780x480 --set spacing=9 --palette cga");
    live.titled("fps");
    live.click(520, 18);
    live.keys("Escape");
    live.keys("ctrl+s");
    live.says("saved a copy as starter-2.cl");
    live.titled("starter-2 - ");
    let copy = text(&desktop, "starter-2.cl");
    assert!(copy.contains("param spacing 9.0 4..80") && copy.contains("palette cga dither=bayer4"), "{copy}");
    assert_eq!(text(&desktop, "starter.cl"), "mine");
    live.quit();
}

#[test]
fn a_painting_and_a_recording_outlast_a_resize_and_a_pass_left_out() {
    painting_lasts(&Desktop::new(Sandbox::new()));
}

pub fn painting_lasts(desktop: &Desktop) {
    let save = |desktop: &Desktop, mark: &str, left_out: &str| {
        let source = BRUSH.replace("MARK", mark).replacen(left_out, &format!("//{left_out}"), 1);
        desktop.write("a.cl", source);
    };
    save(desktop, "1", "\n");
    let live = desktop.open("a.cl --size window --window 100x90 --no-panel");
    live.shows([0, 1, 90]);
    live.keys("g");
    live.click(8, 8);
    live.shows([255, 1, 90]);
    live.x("windowsize % 131 77");
    live.shows([255, 1, 77]);
    save(desktop, "2", "#pragma pixcl pass brush");
    live.shows([255, 2, 77]);
    live.x("windowsize % 90 120");
    live.shows([255, 2, 120]);
    save(desktop, "3", "\n");
    live.shows([255, 3, 120]);
    live.titled("recording");
    live.keys("g");
    live.says("saved a-001.gif");

    // A click while paused acts where it was made.
    live.keys("space");
    live.titled("paused");
    live.click(30, 8);
    live.point(60, 8);
    live.keys("space");
    live.until("ink", || live.shot().get_pixel(30, 8)[0] == 255);
    assert_eq!(live.shot().get_pixel(60, 8)[0], 0);
    live.quit();
}

#[test]
fn a_once_pass_follows_its_value_or_asks_for_a_restart() {
    let desktop = Desktop::with(
        format!("{LEVEL}#pragma pixcl pass k once\n") + &solid(", int level, int frame", "level, frame, 0"),
    );
    let live = desktop.open("a.cl --window 780x480");
    live.shows([10, 0, 0]);
    live.drag_slider_to_end();
    live.shows([200, 0, 0]);
    live.x("mouseup 1");

    let sow = "#pragma pixcl pass sow once\n#pragma pixcl pass k
        kernel void sow(global int *n, int level) { n[get_global_id(0)] = level; }\n";
    desktop.write("a.cl", LEVEL.to_owned() + sow + &solid(", global int *n", "n[y * 16 + x] |= 2, 1, 0"));
    live.shows([202, 1, 0]);
    live.keys("ctrl+z");
    live.says("used `level` to start the state, so it needs a restart");
    live.keys("r");
    live.shows([10, 1, 0]);
    live.quit();
}

#[test]
fn steps_go_by_the_sketchs_frames_in_both_directions() {
    let start = "#pragma pixcl fps 4\n#pragma pixcl loop 2\n";
    let desktop = Desktop::with(
        start.to_owned() + &solid(", float time, float phase, int frame", "time * 40, phase * 80, frame"),
    );
    let live = desktop.open("a.cl --window 160x160 --no-panel");
    live.titled("fps");
    live.keys("space r");
    live.shows([0, 0, 0]);
    for (key, frame) in [("Right", 1), ("Right", 2), ("Left", 1), ("Left", 0), ("Left", 7)] {
        live.keys(key);
        live.shows([10 * frame, 10 * frame, frame]);
    }
    live.quit();
}

#[test]
fn clear_pixels_show_a_chequerboard() {
    let desktop = Desktop::with("#pragma pixcl alpha\nkernel void k(write_only image2d_t screen) {}");
    let live = desktop.open("a.cl --size 16x16 --window 160x160 --no-panel");
    live.until("two greys", || {
        let shot = live.shot();
        let mut greys = [4, 12].map(|x| shot.get_pixel_checked(x, 4).map(|pixel| pixel[0]));
        greys.sort_unstable();
        greys == [Some(102), Some(153)]
    });
}
