//! From the start of a process to its first frame.

#[path = "../../examples/common/mod.rs"]
#[allow(dead_code)]
mod glutin_window;

use std::{env, fs, process::Command, time::Instant};

use pixcl::{Frames, Size, Sketch, glow, glow::HasContext};

use crate::{
    common::{Ran, Sandbox, live::Desktop},
    floor::Bare,
    sources::{filter, plain, unseen, write_photo},
    timing::*,
};

/// Makes this program one of the processes that are timed.
pub const ROLE: &str = "PIXCL_BENCH_ROLE";
const SIZE: Size = Size::new(320, 180);
const BARE: &str = "A process that builds and launches";

/// Gets the first frame of `a.cl`.
pub fn serve(role: &str) {
    let bare = || {
        let mut bare = Bare::new(&fs::read_to_string("a.cl").unwrap(), (SIZE.width, SIZE.height), None);
        bare.frames(1, true);
        bare
    };
    match role {
        "library" => drop(Frames::new(&Sketch::file("a.cl").size(SIZE), 60.0).unwrap().next().unwrap().unwrap()),
        "bare" => drop(bare()),
        _ => {
            let start = Instant::now();
            let mut window = glutin_window::Window::open(SIZE).unwrap();
            let bare = bare();
            let gl = &window.gl;
            let [width, height] = [SIZE.width as i32, SIZE.height as i32];
            // SAFETY: the context is current, and the pixels are a whole picture.
            unsafe {
                let texture = gl.create_texture().unwrap();
                let pixels = glow::PixelUnpackData::Slice(Some(&bare.pixels));
                gl.bind_texture(glow::TEXTURE_2D, Some(texture));
                gl.tex_image_2d(
                    glow::TEXTURE_2D,
                    0,
                    glow::RGBA8 as i32,
                    width,
                    height,
                    0,
                    glow::RGBA,
                    glow::UNSIGNED_BYTE,
                    pixels,
                );
                window.draw(texture, SIZE);
            }
            window.show().unwrap();
            println!("first frame after {} ms", start.elapsed().as_millis());
        }
    }
}

fn process(sandbox: &Sandbox, role: &str) -> Command {
    let mut command = sandbox.tool(env::current_exe().unwrap());
    command.env(ROLE, role);
    command
}

pub fn all() {
    header(&COLUMNS);
    let desktop = Desktop::with("");
    let pixcl = |line: &str| desktop.command(&format!("{line} a.cl --size {SIZE}"));
    for (job, mut ours, new_lines) in [
        ("`check`, cached", pixcl("check"), None),
        ("`render` a PNG, cached", pixcl("render -o a.png"), None),
        ("The library's first frame, cached", process(&desktop, "library"), None),
        ("`check`, new source", pixcl("check"), Some(0)),
        ("`check`, 20,000 new lines", pixcl("check"), Some(20_000)),
    ] {
        let run = |command: &mut Command| {
            desktop.write("a.cl", new_lines.map_or_else(plain, unseen));
            time(command)
        };
        row(job, BARE, best(4, [&mut || run(&mut ours), &mut || run(&mut process(&desktop, "bare"))]));
    }

    desktop.write("a.cl", plain());
    let first_frame = |mut command: Command| figure(&Ran::from(command.output().unwrap()).out, "after ");
    for (job, options) in [("The window's first frame", ""), ("The same on `readback`", "--route readback")] {
        let mut ours = || first_frame(pixcl(&format!("--frames 1 --window 620x540 {options}")));
        row(
            job,
            "A bare glutin window that shows one frame",
            best(4, [&mut ours, &mut || first_frame(process(&desktop, "window"))]),
        );
    }

    desktop.write("b.cl", filter());
    for (width, height) in [(2430, 1366), (7680, 4320)] {
        write_photo(&desktop, "in.jpg", width, height);
        let [ours, decode, empty] = best(
            4,
            [
                &mut || time(&mut desktop.command("check b.cl --input in.jpg")),
                &mut || timed(|| drop(std::hint::black_box(image::open(desktop.path("in.jpg")).unwrap().into_rgba8()))),
                &mut || time(&mut pixcl("check")),
            ],
        );
        row(&format!("`check`, a {width}x{height} JPEG"), "Decoding, and a `check`", [ours, decode + empty]);
    }
}
