//! A frame of each kind of sketch, through each interface.
//!
//! The floor of `render` and the library is the kernels and a read. That of the window and `bench` is the kernels, and
//! the same interface's frame of a kernel that does nothing.

use std::time::Duration;

use pixcl::{Frames, Size, Sketch};

use crate::{
    common::live::Desktop,
    floor::Bare,
    sources::{EMPTY, State, plain},
    timing::*,
};

/// About how long each timing lasts, in seconds.
const SPAN: f64 = 0.5;

fn count(frame: Duration, most: u32) -> u32 {
    ((SPAN / frame.as_secs_f64()) as u32).clamp(6, most)
}

fn window(desktop: &Desktop, file: &str, size: Size, frames: u32) -> Duration {
    let options = format!("--size {size} --window 333x187 --no-panel --vsync off --frames {frames}");
    figure(&desktop.ok(&format!("{file} {options}")).out, "mean ")
}

/// On the fastest route.
fn bench(desktop: &Desktop, file: &str, size: Size, frames: u32) -> Duration {
    desktop.ok(&format!("bench {file} --sizes {size} --frames {frames} --json a.json"));
    let report: serde_json::Value = serde_json::from_slice(&desktop.read("a.json")).unwrap();
    let routes = report["results"].as_array().unwrap().iter().filter(|result| result["in_flight"] == 3);
    routes.map(|result| Duration::from_secs_f64(result["frame_ms"]["mean"].as_f64().unwrap() / 1000.0)).min().unwrap()
}

fn measure(desktop: &Desktop, source: &str, size: Size, state: Option<State>) -> [String; 4] {
    desktop.write("a.cl", source);
    let bare = std::cell::RefCell::new(Bare::new(source, (size.width, size.height), state));
    let floor = |frames, is_read| bare.borrow_mut().frames(frames, is_read);
    floor(1, true);
    let frames = count(floor(3, true), 20_000);
    let render = |frames: u32| time(&mut desktop.command(&format!("render a.cl --size {size} --frames {frames} -o -")));
    let mut library = Frames::new(&Sketch::file(desktop.path("a.cl")).size(size), 60.0).unwrap();
    let mut library = || {
        library.read_ahead(frames.into());
        timed(|| {
            for frame in library.by_ref().take(frames as usize) {
                frame.unwrap();
            }
        }) / frames
    };
    // The difference between two runs leaves the start-up out.
    let [long, short, library, read, kernels] = best(
        3,
        [&mut || render(2 * frames + 4), &mut || render(4), &mut library, &mut || floor(frames, true), &mut || {
            floor(frames, false)
        }],
    );
    let shown = |rounds, most, through: fn(&Desktop, &str, Size, u32) -> Duration| {
        let frames = count(read, most);
        let [ours, empty] = best(
            rounds,
            [&mut || through(desktop, "a.cl", size, frames), &mut || through(desktop, "empty.cl", size, frames)],
        );
        [ours, kernels + empty]
    };
    [[long.saturating_sub(short) / (2 * frames), read], [library, read], shown(2, 300, window), shown(1, 90, bench)]
        .map(cell)
}

pub fn all() {
    header(&["A frame of", "`render`", "The library", "The window", "`bench`"]);
    let desktop = Desktop::with("");
    desktop.write("empty.cl", EMPTY);
    desktop.write(
        "256.hex",
        (0..256u32).map(|n| format!("{:06x}\n", n.wrapping_mul(0x9e37_79b1) >> 8)).collect::<String>(),
    );
    let small = Size::new(333, 187);
    let state = |items, passes, repeat| Some(State { items, passes, repeat });
    for (job, pragma, size, state) in [
        ("333x187", "", small, None),
        ("3333x1875", "", Size::new(3333, 1875), None),
        (
            "A 256-colour dither at 3840x2160",
            "#pragma pixcl palette 256.hex dither=bayer8\n",
            Size::new(3840, 2160),
            None,
        ),
        ("50 passes", "", small, state(50_000, 50, 1)),
        ("`repeat=1000`", "", small, state(5_000, 1, 1000)),
        ("1 million particles", "", small, state(1_000_000, 1, 1)),
        ("10 million particles", "", small, state(10_000_000, 1, 1)),
    ] {
        let source = pragma.to_owned() + &state.map_or_else(plain, State::source);
        println!("| {job} | {} |", measure(&desktop, &source, size, state).join(" | "));
    }
}
