//! Each feature through each interface, beside its floor. `scripts/bench` runs this.
//!
//! Words on the command line choose among the groups in `main`.

#[path = "../../tests/common/mod.rs"]
mod common;
mod exports;
mod floor;
mod window;

use std::{
    env,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use common::*;
use floor::Bare;
use pixcl::{Frames, Size, Sketch};

/// A plain kernel that `ocl` alone can run too. `SALT` makes a source that no cache has seen.
const PLAIN: &str = "kernel void k(write_only image2d_t screen) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    float a = native_sin(p.x * 0.013f), b = native_sin(p.y * 0.017f + a + SALT);
    write_imagef(screen, p, (float4)(0.5f + 0.5f * a, 0.5f + 0.5f * b, 0.5f + 0.5f * a * b, 1.0f));
}\n";
const ADVANCE: &str = "kernel void advance(global float4 *state) {
    float4 s = state[get_global_id(0)];
    state[get_global_id(0)] = (float4)(s.xy + s.zw, 0.99f * s.zw - 0.01f * s.yx + 0.001f);
}\n";

fn plain() -> String {
    PLAIN.replace("SALT", "0")
}

fn salt() -> String {
    format!("{}e-9f", std::time::UNIX_EPOCH.elapsed().unwrap().subsec_nanos())
}

fn row(name: &str, ours: Duration, floor: Duration, floor_name: &str) {
    let [ours, floor] = [ours, floor].map(|time| time.as_secs_f64() * 1000.0);
    println!("| {name} | {ours:.2} | {floor:.2} | {:.2} | {floor_name} |", ours / floor);
}

/// The least of `count` timings, which is the one least disturbed.
fn best(count: usize, run: impl FnMut() -> Duration) -> Duration {
    std::iter::repeat_with(run).take(count).min().unwrap()
}

fn time(command: &mut Command) -> Duration {
    let start = Instant::now();
    let output = command.stdout(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    start.elapsed()
}

fn start_up() {
    let sandbox = Sandbox::new();
    let functions = |count: usize| {
        (0..count)
            .map(|n| format!("float f{n}(float x) {{\n    // one of many\n    return x * {n}.0f + 1.0f;\n}}\n"))
            .collect::<String>()
    };
    for (name, command, lines, is_new) in [
        ("check, cached", "check a.cl", 0, false),
        ("render a PNG, cached", "render a.cl -o a.png", 0, false),
        ("check, new source", "check a.cl", 0, true),
        ("check, 2,000 new lines", "check a.cl", 2_000, true),
        ("check, 20,000 new lines", "check a.cl", 20_000, true),
    ] {
        let run = |mut command: Command| {
            best(3, || {
                sandbox.write(
                    "a.cl",
                    functions(lines / 4) + &PLAIN.replace("SALT", &if is_new { salt() } else { "0".into() }),
                );
                time(&mut command)
            })
        };
        let mut bare = sandbox.tool(env::current_exe().unwrap());
        bare.env(floor::ROLE, "a.cl");
        row(
            name,
            run(sandbox.command(&format!("{command} --size 320x180"))),
            run(bare),
            "a process that builds and launches",
        );
    }
}

/// A frame's time through `render`, less the start-up, and through the library.
fn frame_times(source: &str, size: (u32, u32), options: &[&str], floor: Duration) -> [Duration; 2] {
    let count = (0.6 / floor.as_secs_f64()).clamp(3.0, 5000.0) as u32;
    let sandbox = Sandbox::with(source);
    let pragmas: String = options.iter().map(|pragma| format!(" --pragma '{pragma}'")).collect();
    let render = |frames| {
        best(2, || {
            time(
                &mut sandbox
                    .command(&format!("render a.cl --size {}x{} --frames {frames} -o -{pragmas}", size.0, size.1)),
            )
        })
    };
    let sketch = options
        .iter()
        .fold(Sketch::source(source).size(Size::new(size.0, size.1)), |sketch, &pragma| sketch.pragma(pragma));
    let mut frames = Frames::new(&sketch, 60.0).unwrap();
    frames.next().unwrap().unwrap();
    let library = best(2, || {
        let start = Instant::now();
        frames.read_ahead(count.into());
        frames.by_ref().take(count as usize).for_each(|frame| drop(frame.unwrap()));
        start.elapsed()
    });
    [render(count + 1).saturating_sub(render(1)) / count, library / count]
}

fn frames() {
    let folder = Sandbox::new();
    folder.write(
        "256.hex",
        (0..256u32).map(|n| format!("{:06x}\n", n.wrapping_mul(0x9e37_79b1) >> 8)).collect::<String>(),
    );
    let palette = format!("palette \"{}\" dither=bayer8", folder.path("256.hex").display());
    let state = |items: usize, passes: usize, repeat: usize| {
        let pass = format!("#pragma pixcl pass advance repeat={repeat}\n");
        format!(
            "#pragma pixcl buffer state count={items}\n{}#pragma pixcl pass k\n{ADVANCE}{}",
            pass.repeat(passes),
            plain()
        )
    };
    for (name, source, size, options, launches, items) in [
        ("plain, 333x187", plain(), (333, 187), &[][..], 1, None),
        ("plain, 3333x1875", plain(), (3333, 1875), &[], 1, None),
        ("256-colour dither, 3840x2160", plain(), (3840, 2160), &[palette.as_str()], 1, None),
        ("50 passes", state(50_000, 50, 1), (333, 187), &[], 50, Some(50_000)),
        ("repeat=1000", state(5_000, 1, 1000), (333, 187), &[], 1000, Some(5_000)),
        ("1 million particles", state(1_000_000, 1, 1), (333, 187), &[], 1, Some(1_000_000)),
        ("10 million particles", state(10_000_000, 1, 1), (333, 187), &[], 1, Some(10_000_000)),
    ] {
        let bare = Bare::new(&source, size);
        let count = (0.3 / bare.frames_after(2, launches, items).as_secs_f64()).clamp(2.0, 2000.0) as u32;
        let floor = best(2, || bare.frames_after(count, launches, items));
        for (through, ours) in ["render", "library"].into_iter().zip(frame_times(&source, size, options, floor)) {
            row(&format!("frame, {name}, {through}"), ours, floor, "the kernels and a read");
        }
    }
}

fn input() {
    let sandbox = Sandbox::with(solid(", read_only image2d_t photo", "read_imagef(photo, (int2)(x, y)).xyz * 255"));
    sandbox.write("b.cl", plain());
    let empty = best(3, || time(&mut sandbox.command("check b.cl")));
    for (width, height) in [(2430, 1366), (7680, 4320)] {
        image::DynamicImage::from(pattern(width, height)).into_rgb8().save(sandbox.path("in.jpg")).unwrap();
        let decode = best(2, || {
            let start = Instant::now();
            std::hint::black_box(image::open(sandbox.path("in.jpg")).unwrap().into_rgba8());
            start.elapsed()
        });
        let ours = best(3, || time(&mut sandbox.command("check a.cl --input in.jpg")));
        row(&format!("check, a {width}x{height} JPEG"), ours, decode + empty, "decoding, and a check with no input");
    }
}

fn main() {
    if let Some(source) = env::var_os(floor::ROLE) {
        return floor::start_up(source.as_ref());
    }
    let groups: [(&str, fn()); 6] = [
        ("start-up", start_up),
        ("frames", frames),
        ("input", input),
        ("exports", exports::formats),
        ("gif", exports::gif),
        ("window", window::all),
    ];
    let chosen: Vec<_> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    println!("| Job | pixcl, ms | Floor, ms | Ratio | The floor |\n|---|--:|--:|--:|---|");
    groups
        .iter()
        .filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|word| word == name))
        .for_each(|(_, group)| group());
}
