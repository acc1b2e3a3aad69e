//! Each job at its usual size and at ten times that. Neither time nor memory should grow by more than ten.

use std::time::Duration;

use crate::{
    common::{Sandbox, program, words},
    exports::has_ffmpeg,
    inputs::{write_clip, write_sound},
    sources::{State, filter, plain, unseen, write_photo},
    timing::*,
};

/// The time, and the peak memory in MiB of the largest process.
fn cost(sandbox: &Sandbox, line: &str) -> (Duration, f64) {
    let time = time(sandbox.tool("time").args(words("-f %M -o peak.txt")).arg(program()).args(words(line)));
    (time, String::from_utf8_lossy(&sandbox.read("peak.txt")).trim().parse::<f64>().unwrap() / 1024.0)
}

pub fn all() {
    header(&["Job", "Time, ms", "At ten times", "Memory, MiB", "At ten times"]);
    let sandbox = Sandbox::new();
    // `prepare` is given 1 or 10, and gives the arguments. The second of two runs finds what it can in the caches.
    let grow = |job: &str, prepare: &dyn Fn(usize) -> String| {
        let [(time, memory), (long, large)] =
            [1, 10].map(|factor| [(); 2].map(|()| cost(&sandbox, &prepare(factor)))[1]);
        let slower = long.div_duration_f64(time);
        let larger = large / memory;
        println!("| {job} | {} | {slower:.1} | {memory:.0} | {larger:.1} |", milliseconds(time));
    };
    let render = |source: String, options: &str| {
        sandbox.write("a.cl", source);
        format!("render a.cl {options} -o -")
    };
    let state = |items, passes, repeat| render(State { items, passes, repeat }.source(), "--frames 20");
    grow("5,000 lines", &|factor| render(unseen(5_000 * factor), ""));
    grow("1280x720 pixels", &|factor| render(plain(), &format!("--frames 20 --size 1280x{}", 720 * factor)));
    grow("50 passes", &|factor| state(50_000, 50 * factor, 1));
    grow("`repeat=1000`", &|factor| state(5_000, 1, 1000 * factor));
    grow("1 million particles", &|factor| state(1_000_000 * factor, 1, 1));
    let source = filter();
    grow("A 2430x1366 JPEG", &|factor| {
        write_photo(&sandbox, "in.jpg", 2430, 1366 * factor as u32);
        render(source.clone(), "--input in.jpg")
    });
    if has_ffmpeg(&sandbox) {
        grow("A clip of 60 frames", &|factor| {
            write_clip(&sandbox, "in.mp4", "1280x720", 60 * factor);
            format!("render comic --input in.mp4 --frames {} -o -", 60 * factor)
        });
        grow("A minute of sound", &|factor| {
            write_sound(&sandbox, "in.flac", 60 * factor);
            format!("render equaliser --size 64x36 --audio in.flac --fps 10 --frames {} -o -", 600 * factor)
        });
    }
    grow("A dump of a million particles", &|factor| state(1_000_000 * factor, 1, 1) + " --dump state=a.npy");
    let videos = ["a.mp4", "a.webm"].into_iter().filter(|_| has_ffmpeg(&sandbox));
    for file in ["a.gif", "a.apng", "%04d.png", "sheet.png --sheet"].into_iter().chain(videos) {
        grow(&format!("60 frames to `{file}`"), &|factor| {
            format!("render plasma --size 320x180 --fps 50 --frames {} -o {file}", 60 * factor)
        });
    }
}
