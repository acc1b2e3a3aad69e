//! Every way of saving, and every kind of mistake in what is saved.

use std::{fs, io::Write, os::unix::fs::symlink};

use crate::common::{live::*, *};

pub const WINDOW: &str = "--window 400x400 --no-panel";

fn red(level: u8) -> String {
    solid("", &format!("{level}, 0, 0"))
}

pub fn every_way_of_saving(desktop: &Desktop) {
    desktop.write("a.cl", red(1));
    let live = desktop.open_with_log(&format!("a.cl {WINDOW}"));
    let file = desktop.path("a.cl");
    live.shows([1, 0, 0]);

    let in_place = |name: &str, text: &str| {
        fs::OpenOptions::new().write(true).open(desktop.path(name)).unwrap().write_all(text.as_bytes()).unwrap();
    };
    in_place("a.cl", &red(2));
    live.shows([2, 0, 0]);

    let mut truncated = live.after("have changed", || fs::File::create(&file).unwrap());
    truncated.write_all(red(3).as_bytes()).unwrap();
    live.shows([3, 0, 0]);

    desktop.write(".a.cl.tmp", red(4));
    fs::rename(desktop.path(".a.cl.tmp"), &file).unwrap();
    live.shows([4, 0, 0]);

    fs::remove_file(&file).unwrap();
    live.says("cannot read a.cl");
    desktop.write("a.cl", red(5));
    live.shows([5, 0, 0]);

    desktop.write("else/where/b.cl", red(6));
    symlink("else/where/b.cl", desktop.path("link")).unwrap();
    fs::rename(desktop.path("link"), &file).unwrap();
    live.shows([6, 0, 0]);
    desktop.write("else/where/b.cl", red(7));
    live.shows([7, 0, 0]);

    for level in 10..40 {
        // Some of these saves come before the last has been noticed, and some during its build or its trial.
        let save = || desktop.write("a.cl", red(level));
        match level % 4 {
            0 => live.after("reload: Build", save),
            1 => live.after("reload: Try", save),
            _ => save(),
        }
    }
    live.shows([39, 0, 0]);

    desktop.write("a.cl", "#include \"new/deep/h.h\"\n".to_owned() + &solid("", "H, 0, 0"));
    live.says("cannot find `new/deep/h.h`");
    for level in [40, 41, 40] {
        desktop.write("new/deep/h.h", format!("#define H {level}"));
        live.shows([level, 0, 0]);
    }
    fs::remove_dir_all(desktop.path("new")).unwrap();
    desktop.write("new/deep/h.h", "#define H 42");
    live.shows([42, 0, 0]);

    let reloads = live.log().matches("reloaded").count();
    live.after("have not changed", || in_place("new/deep/h.h", "#define H 42"));
    in_place("new/deep/h.h", "#define H 43");
    live.shows([43, 0, 0]);
    assert_eq!(live.log().matches("reloaded").count(), reloads + 1, "a save that changed nothing was built");
    live.quit();
}

#[test]
fn every_way_of_saving_shows() {
    every_way_of_saving(&Desktop::new(Sandbox::new()));
}

pub fn mistakes(desktop: &Desktop) {
    desktop.write("a.cl", "kernel void");
    let live = desktop.open(&format!("a.cl {WINDOW}"));
    live.until("the error at launch", || live.has_error_strip());
    desktop.write("a.cl", solid(", uint frame", "200, frame % 256, 0"));
    live.until("the fix", || live.colour().is_some_and(|[red, ..]| red == 200) && !live.has_error_strip());

    for (mistake, message) in [
        (
            "\nint f(void) { return oops; }\n".to_owned() + &red(1),
            "a.cl:2:22: error: use of undeclared identifier 'oops'",
        ),
        // This crashes NVIDIA's compiler, and has its place all the same.
        (solid("", "oops"), "a.cl:4:54: error: "),
        (" ".repeat(17 << 20), "past the limit of 16 MiB"),
        ("#pragma pixcl lop 2\n".to_owned() + &red(1), "did you mean `loop`?"),
        (
            "#pragma pixcl buffer b count=2000000000\n".to_owned() + &solid(", global float16 *b", "b[x].x++"),
            "`b` needs",
        ),
    ] {
        desktop.write("a.cl", mistake);
        live.says(message);
        live.until("the strip", || live.has_error_strip());
        let before = live.colour().unwrap();
        live.until("the old picture, moving and undimmed", || {
            live.colour().is_some_and(|now| now[0] == 200 && now != before)
        });
    }
    live.quit();
}

#[test]
fn a_mistake_is_shown_and_the_last_good_program_goes_on() {
    mistakes(&Desktop::new(Sandbox::new()));
}

#[test]
fn time_and_pause_outlast_a_change_of_everything_else() {
    let desktop = Desktop::with(solid(", float time, int frame", "time * 60, frame, 1"));
    let live = desktop.open(&format!("a.cl {WINDOW}"));
    live.titled("fps");
    live.keys("space r");
    live.shows([0, 0, 1]);
    live.keys("period");
    live.shows([1, 1, 1]);
    let other = solid(", uchar frame, global int *extra, double time", "time * 600, frame, width")
        .replace("16x16", "20x20")
        .replace("void k(", "void other(int width, ");
    desktop.write("a.cl", other);
    live.shows([10, 1, 20]);
    live.titled("paused");
}

#[test]
fn palettes_and_pictures_are_watched_too() {
    let desktop = Desktop::with(solid(", read_only image2d_t photo", "read_imagef(photo, (int2)(0)).xyz * 255"));
    let photo = |grey: u8| image::GrayImage::from_pixel(1, 1, [grey].into()).save(desktop.path("p.png")).unwrap();
    photo(10);
    desktop.write("p.hex", "110000\nff9999");
    let live = desktop.open(&format!("a.cl --input p.png --palette p.hex {WINDOW}"));
    live.shows([0x11, 0, 0]);
    photo(220);
    live.shows([0xff, 0x99, 0x99]);
    desktop.write("p.hex", "110000\n99ff99");
    live.shows([0x99, 0xff, 0x99]);

    // A helper keeps an unchanged picture through a build that fails, and a new helper is sent it again.
    let source = String::from_utf8(desktop.read("a.cl")).unwrap();
    photo(20);
    desktop.write("a.cl", source.clone() + "oops");
    live.says("oops");
    desktop.write("a.cl", source);
    live.shows([0x11, 0, 0]);
    live.kill_helpers();
    desktop.write("p.hex", "001100\n99ff99");
    live.shows([0, 0x11, 0]);
}

/// Reloads and resizes `count` times each, and gives what the viewer held early on and at the end.
pub fn churn(desktop: &Desktop, count: u32, options: &str) -> [Footprint; 2] {
    let source = |turn: u32| solid(", global int *state", &format!("{}, {}, (state[x] = 0)", turn % 256, turn / 256));
    desktop.write("a.cl", source(0));
    let live = desktop.open(&format!("a.cl --size window {WINDOW} {options}"));
    let mut early = Footprint::default();
    for turn in 1..=count {
        desktop.write("a.cl", source(turn));
        live.x(&format!("windowsize % {} {}", 200 + turn * 7 % 101, 150 + turn * 13 % 97));
        live.shows([turn as u8, (turn / 256) as u8, 0]);
        if turn == 10 {
            early = live.footprint();
        }
    }
    live.has_a_spare();
    let late = live.footprint();
    live.quit();
    [early, late]
}

#[test]
fn reloads_and_resizes_leave_nothing_behind() {
    let count = std::env::var("PIXCL_RELOADS").map_or(50, |count| count.parse().unwrap());
    let [early, late] = churn(&Desktop::new(Sandbox::new()), count, "");
    println!("after 10: {early:?}\nafter {count}: {late:?}");
    early.assert_flat(late);
}

#[test]
fn an_edited_once_pass_fills_its_table_afresh_even_when_paused() {
    let source = |add: u8| {
        let fill = format!(
            "kernel void fill(global int *table) {{ table[get_global_id(1) * 16 + get_global_id(0)] += {add}; }}"
        );
        format!(
            "#pragma pixcl pass fill once\n#pragma pixcl pass k\n{fill}\n{}",
            solid(", global const int *table", "table[x]")
        )
    };
    let desktop = Desktop::with(source(10));
    let live = desktop.open(&format!("a.cl {WINDOW}"));
    live.shows([10; 3]);
    live.keys("space");
    live.titled("paused");
    desktop.write("a.cl", source(7));
    live.shows([7; 3]);
}

#[test]
fn the_log_tells_the_story_of_a_start_and_a_save() {
    let desktop = Desktop::with(red(1));
    let live = desktop.open_with_log(&format!("a.cl {WINDOW}"));
    live.shows([1, 0, 0]);
    desktop.write("a.cl", "#pragma pixcl loop 2\n".to_owned() + &solid("", "oops"));
    // The last of these is what PoCL prints in the helper.
    for text in
        ["chose device 0", "self-test of readback", "options \"-cl-kernel-arg-info\"", "reload: HandOver", "generated"]
    {
        live.says(text);
    }
    live.quit();
}

#[test]
fn a_draft_shows_first_and_is_never_captured() {
    let sketch = |level: u8| {
        let blue = "#ifdef DRAFT\n#define BLUE 99\n#else\n#define BLUE 0\n#endif\n";
        blue.to_owned() + &solid("", &format!("{level}, 0, BLUE"))
    };
    let desktop = Desktop::new(Sandbox::with(sketch(1)).layer("optimiser"));
    let live = desktop.open_with_log(&format!("a.cl {WINDOW}"));
    live.shows([1, 0, 0]);

    // PoCL ends a build in the first frame, which is too slow for a draft unless its cache has the program.
    let show_draft = |level: u8| {
        live.until("a draft", || {
            let _ = fs::remove_file(desktop.path("hold"));
            desktop.write("a.cl", sketch(1));
            live.shows([1, 0, 0]);
            std::thread::sleep(std::time::Duration::from_millis(1200));
            desktop.write("hold", "");
            desktop.write("a.cl", sketch(level));
            std::thread::sleep(std::time::Duration::from_millis(800));
            live.colour() == Some([level, 0, 99])
        });
    };
    desktop.ok("check a.cl");
    for level in [1, 2] {
        desktop.write("warm.cl", sketch(level));
        desktop.ok("check warm.cl");
        desktop.ok("check warm.cl --pragma 'options -cl-opt-disable'");
    }
    show_draft(2);
    let reloads = live.log().matches("note: reloaded").count();
    live.keys("s");
    fs::remove_file(desktop.path("hold")).unwrap();
    live.says("saved a-001.png");
    assert_eq!(desktop.image("a-001.png").get_pixel(0, 0).0, [2, 0, 0, 255]);
    assert_eq!(live.log().matches("note: reloaded").count(), reloads);

    show_draft(2);
    desktop.write("fail", "");
    fs::remove_file(desktop.path("hold")).unwrap();
    live.says("the build failed");
    live.until("the last real build", || live.shot().get_pixel(200, 100).0[..3] == [1, 0, 0]);
    live.quit();
}
