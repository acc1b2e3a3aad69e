//! The built-in sketches.

use crate::common::*;

pub fn names(sandbox: &Sandbox) -> Vec<String> {
    let listing = sandbox.ok("gallery").out;
    listing.lines().skip(1).map_while(|line| line.split_whitespace().next().map(String::from)).collect()
}

pub fn all_run(sandbox: &Sandbox) {
    let names = names(sandbox);
    assert!(names.len() >= 12);
    for name in names {
        assert_eq!(sandbox.ok(&format!("check {name}")).err, "", "{name}");
        sandbox.ok(&format!("new copy/{name}.cl --from {name}"));
        let picture = sandbox.render(&format!("{name} --start 5"));
        assert!(picture.pixels().any(|pixel| pixel != picture.get_pixel(0, 0)), "{name} is blank");
        assert!(picture == sandbox.render(&format!("copy/{name}.cl --start 5")), "{name} differs from run to run");
    }
}

#[test]
fn each_runs_without_a_warning_and_gives_the_same_twice() {
    all_run(&Sandbox::new());
}

#[test]
fn each_is_clean_under_oclgrind() {
    let sandbox = Sandbox::new();
    for name in names(&sandbox) {
        let mut command = sandbox.tool("oclgrind");
        let fit = if name == "blur" { "--pragma 'image photo size=13x9'" } else { "" };
        command
            .args(["--log", "oclgrind.log"])
            .arg(program())
            .args(words(&format!("render {name} --size 13x9 {fit} --frames 2 -o a.png")));
        let ran = Ran::from(command.output().expect("oclgrind is installed"));
        assert_eq!(
            (ran.status, ran.err + &String::from_utf8_lossy(&sandbox.read("oclgrind.log"))),
            (Some(0), String::new()),
            "{name}"
        );
    }
}

pub fn life(sandbox: &Sandbox) {
    let width = 37;
    let height = 23;
    let bytes = sandbox.ok(&format!("render life --size {width}x{height} --seed 5 --frames 40 -o -")).bytes;
    let boards: Vec<Vec<_>> =
        bytes.chunks(4 * width * height).map(|frame| frame.chunks(4).map(|pixel| pixel[1] >= 200).collect()).collect();
    assert!(boards[39].contains(&true));
    for [before, after] in boards.array_windows() {
        let next = |at: usize| {
            let around = (0..9)
                .filter(|k| {
                    before[(at / width + height + k / 3 - 1) % height * width + (at + width + k % 3 - 1) % width]
                })
                .count();
            around == 3 || (around == 4 && before[at])
        };
        assert_eq!((0..width * height).map(next).collect::<Vec<_>>(), *after);
    }
}

pub fn blur(sandbox: &Sandbox) {
    let photo = pattern(41, 29);
    let sigma = 1.7f64;
    let radius = 6i32;
    photo.save(sandbox.path("photo.png")).unwrap();
    let blurred = sandbox.render(&format!("blur --input photo.png --set sigma={sigma}"));
    assert_eq!(blurred.dimensions(), photo.dimensions());
    let offsets = (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| (dx, dy)));
    let taps: Vec<_> =
        offsets.map(|(dx, dy)| (dx, dy, (-f64::from(dx * dx + dy * dy) / (2.0 * sigma * sigma)).exp())).collect();
    for (x, y, pixel) in blurred.enumerate_pixels() {
        for channel in 0..3 {
            let at = |dx: i32, dy: i32| {
                f64::from(
                    photo.get_pixel((x as i32 + dx).clamp(0, 40) as u32, (y as i32 + dy).clamp(0, 28) as u32)[channel],
                )
            };
            let exact = taps.iter().map(|&(dx, dy, weight)| weight * at(dx, dy)).sum::<f64>()
                / taps.iter().map(|tap| tap.2).sum::<f64>();
            // Half a step of rounding, and OpenCL lets a device be 0.1 further out.
            assert!((exact - f64::from(pixel[channel])).abs() <= 0.6, "{x},{y}: {exact} and {pixel:?}");
        }
    }
}

#[test]
fn life_and_the_blur_match_their_references() {
    life(&Sandbox::new());
    blur(&Sandbox::new());
}
