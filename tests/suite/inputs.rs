//! Clips and a camera, through the real ffmpeg. The camera is a generated one.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::{
    common::{live::*, *},
    reload::WINDOW,
};

/// It shows its input as it is.
pub const COPY: &str = "kernel void k(read_only image2d_t clip, write_only image2d_t screen) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(screen, p, read_imagef(clip, p));
}";

pub fn ffmpeg(sandbox: &Sandbox, line: &str) -> Vec<u8> {
    let ran = Ran::from(sandbox.tool("ffmpeg").args(["-v", "error", "-y"]).args(words(line)).output().unwrap());
    assert_eq!(ran.status, Some(0), "ffmpeg {line}\n{}", ran.err);
    ran.bytes
}

/// The input of `count` grey frames, in which frame n has the level 4n.
pub fn numbered(rate: &str, count: u32) -> String {
    format!("-f lavfi -i color=s=16x16:r={rate},format=rgb24,geq=r=4*N:g=4*N:b=4*N,trim=end_frame={count}")
}

/// The numbers of the frames that an export shows.
fn numbers(sandbox: &Sandbox, options: &str) -> Vec<u64> {
    let bytes = sandbox.ok(&format!("render a.cl {options} -o -")).bytes;
    bytes.chunks(4 * 16 * 16).map(|frame| (u64::from(frame[1]) + 2) / 4).collect()
}

pub fn stream(sandbox: &Sandbox, file: &str, kind: &str, entries: &str) -> String {
    let line = format!("-v error -select_streams {kind} -show_entries stream={entries} -of csv=p=0 {file}");
    Ran::from(sandbox.tool("ffprobe").args(words(&line)).output().unwrap()).out.trim().into()
}

pub fn every_kind_of_clip_is_exact(sandbox: &Sandbox) {
    sandbox.write("a.cl", COPY);
    for (name, options, [above, below]) in [
        ("a.mp4", "-pix_fmt yuv420p -g 12 -crf 5", [30000, 1001]),
        ("a.mkv", "-c:v ffv1", [30, 1]),
        ("a.ts", "-c:v libx264 -g 12 -crf 5", [25, 1]),
        ("a.avi", "-c:v libx264 -g 12 -crf 5", [24, 1]),
        ("a.gif", "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse", [20, 1]),
        ("a.apng", "", [15, 1]),
    ] {
        ffmpeg(sandbox, &format!("{} {options} {name}", numbered(&format!("{above}/{below}"), 62)));
        assert_eq!(numbers(sandbox, &format!("--input {name} --frames 130")), Vec::from_iter((0..130).map(|n| n % 62)));
        for (fps, start) in [(60, 0), (7, 9), (50, 12345)] {
            let expected: Vec<_> = (start..start + 40).map(|n| n * above / (below * fps) % 62).collect();
            let options = format!("--input {name} --fps {fps} --start {start} --frames 40");
            assert_eq!(numbers(sandbox, &options), expected, "{options}");
        }
    }
}

#[test]
fn an_export_shows_the_frame_for_its_time() {
    every_kind_of_clip_is_exact(&Sandbox::new());
}

#[test]
fn no_frame_is_lost_from_a_clip_that_was_remuxed_joined_or_rounded() {
    let sandbox = Sandbox::with(COPY);
    ffmpeg(&sandbox, &format!("{} -pix_fmt yuv420p -crf 5 a.mkv", numbered("30", 30)));
    ffmpeg(&sandbox, "-i a.mkv -c copy a.mp4");
    ffmpeg(&sandbox, "-i a.mkv -c copy a.ts");
    sandbox.write("twice.ts", sandbox.read("a.ts").repeat(2));
    ffmpeg(&sandbox, &format!("{} -vf split[a][b];[a]palettegen[p];[b][p]paletteuse a.gif", numbered("12", 30)));
    ffmpeg(&sandbox, "-i a.mp4 -c copy a.avi");
    for name in ["a.mp4", "a.ts", "twice.ts", "a.gif", "a.avi"] {
        assert_eq!(numbers(&sandbox, &format!("--input {name} --frames 70")), Vec::from_iter((0..70).map(|n| n % 30)));
    }
    ffmpeg(&sandbox, "-i a.gif -frames:v 24 -vf split[a][b];[a]palettegen[p];[b][p]paletteuse -final_delay 9 b.gif");
    assert_eq!(numbers(&sandbox, "--input b.gif --fps 12 --frames 24"), Vec::from_iter(0..24));
    ffmpeg(&sandbox, "-i a.mkv -c:v mpeg2video b.ts");
    sandbox.write("mixed.ts", [sandbox.read("a.ts"), sandbox.read("b.ts")].concat());
    sandbox.fails("render a.cl --input mixed.ts -o mixed.gif", 1, "cannot read mixed.ts");
    assert!(sandbox.ok("check a.cl --input twice.ts").out.contains("clip of 2.000 s"));
}

#[test]
fn a_step_waits_for_its_own_picture() {
    let previous = solid(", read_only image2d_t prev_clip", "255 * read_imagef(prev_clip, (int2)(0)).x");
    let desktop = Desktop::with(format!("#pragma pixcl fps 0.25\n{previous}"));
    ffmpeg(&desktop, &format!("{} -c:v ffv1 a.mkv", numbered("2", 60)));
    desktop.write("script", "pause\nrestart\nstep\nstep\nstep\nscreenshot\nquit\n");
    let mut command = desktop.command("a.cl --input clip=a.mkv --stdin");
    assert!(command.stdin(fs::File::open(desktop.path("script")).unwrap()).output().unwrap().status.success());
    assert_eq!(desktop.image("a-001.png")[(0, 0)][0], 4 * 16);
}

#[test]
fn a_varying_rate_and_a_sequence_are_followed() {
    let sandbox = Sandbox::with(COPY);
    // Frame n begins at n * n / 10 seconds.
    ffmpeg(&sandbox, &format!("{} -vf setpts=N*N -vsync passthrough -c:v ffv1 a.mkv", numbered("10", 9)));
    for start in [0u64, 30, 47] {
        let expected: Vec<_> = (start..start + 17).map(u64::isqrt).collect();
        assert_eq!(numbers(&sandbox, &format!("--input a.mkv --fps 10 --start {start} --frames 17")), expected);
    }
    // A screen recording has no frames while nothing moves.
    for name in ["gap.mp4", "gap.avi"] {
        let gap = "-vf select=lt(n\\,10)+gte(n\\,50) -vsync vfr -c:v libx264 -crf 5";
        ffmpeg(&sandbox, &format!("{} {gap} {name}", numbered("30", 60)));
        let expected: Vec<_> = (0..70).map(|n| if (10..50).contains(&n) { 9 } else { n % 60 }).collect();
        assert_eq!(numbers(&sandbox, &format!("--input {name} --frames 70")), expected, "{name}");
    }
    fs::create_dir(sandbox.path("in")).unwrap();
    ffmpeg(&sandbox, &format!("{} -start_number 98 in/%02d.png", numbered("10", 5)));
    ffmpeg(&sandbox, &format!("{} a.apng", numbered("10", 5)));
    let sandbox = sandbox.env("PATH", "");
    assert_eq!(numbers(&sandbox, "--input in/%02d.png --fps 12 --start 3 --frames 4"), [3, 4, 0, 1]);
    assert_eq!(numbers(&sandbox, "--input a.apng --frames 3"), [0, 1, 2]);
    sandbox.ok("render a.cl --input in/%02d.png -o out/%d.png");
    assert_eq!(fs::read_dir(sandbox.path("out")).unwrap().count(), 5);
    sandbox.fails("render a.cl --input in/%02d.png -o in/%02d.png", 2, "would replace");
    sandbox.fails("render a.cl --input in/%02d.png --start 99 -o in/%02d.png", 2, "would replace");
    for mistake in ["in", "in/*.png"] {
        sandbox.fails(&format!("check a.cl --input {mistake}"), 1, "as in frames/%04d.png");
    }
    sandbox.fails("check a.cl --start 0:01", 2, "a frame's number");
    assert_eq!(numbers(&sandbox, "--input a.apng --fps 20/4 --frames 3"), [0, 2, 4]);
    pattern(3, 3).save(sandbox.path("in/100.png")).unwrap();
    sandbox.fails("render a.cl --input in/%02d.png -o b.gif", 1, "100.png: it is 3x3, but the first picture is 16x16");
    sandbox.fails("check a.cl --input a.mkv", 1, "if it is a video, this needs ffprobe: ");
}

#[test]
fn pixel_art_stays_crisp_at_a_whole_factor() {
    let sandbox = Sandbox::with(COPY);
    pattern(5, 4).save(sandbox.path("small.png")).unwrap();
    let large = sandbox.render("a.cl --input small.png --size 15x12");
    assert!(large.enumerate_pixels().all(|(x, y, pixel)| *pixel == pattern(5, 4)[(x / 3, y / 3)]));
    large.save(sandbox.path("large.png")).unwrap();
    assert_eq!(sandbox.render("a.cl --input large.png --size 5x4"), pattern(5, 4));
}

#[test]
fn a_buffer_and_the_frame_before_are_filled() {
    let sandbox = Sandbox::with(solid(
        ", global const float *clip, global const float *prev_clip",
        "255 * (clip[0] - prev_clip[0])",
    ));
    ffmpeg(&sandbox, &format!("{} -c:v ffv1 a.mkv", numbered("10", 9)));
    assert_eq!(numbers(&sandbox, "--input a.mkv --fps 5 --start 2 --frames 2"), [2, 2]);
    let ran = sandbox.ok("compare a.cl --input a.mkv --vary local=auto,4x4 --json a.json");
    assert_eq!(crate::bench::report(&sandbox, "a.json")["candidates"][1]["differing_pixels"], 0, "{}", ran.out);
    sandbox.write("a.cl", "kernel void k(global uchar4 *screen, int width) { screen[get_global_id(1) * width + get_global_id(0)] += (uchar)8; }");
    assert_eq!(numbers(&sandbox, "--input screen=a.mkv --fps 20 --frames 4"), [2, 2, 3, 3]);
}

#[test]
fn rotation_range_and_matrix_are_honoured() {
    let sandbox = Sandbox::with(COPY);
    let picture = "-f lavfi -i color=0xc83c1e:s=32x16:d=0.2,format=rgb24,pad=64:16";
    for (matrix, tag, range) in [("bt709", "bt709", "tv"), ("bt601", "smpte170m", "pc"), ("bt709", "bt709", "pc")] {
        let filter = format!("scale=out_color_matrix={matrix}:out_range={range},format=yuv420p");
        ffmpeg(&sandbox, &format!("{picture} -vf {filter} -colorspace {tag} -color_range {range} -crf 1 a.mp4"));
        let colour = sandbox.colour("a.cl --input a.mp4");
        assert!(
            colour.iter().zip([200, 60, 30]).all(|(got, wanted)| got.abs_diff(wanted) <= 2),
            "{filter}: {colour:?}"
        );
    }
    // The matrix in the track's header turns it a quarter clockwise.
    let mut file = sandbox.read("a.mp4");
    let matrix = file.windows(4).position(|name| name == b"tkhd").unwrap() + 44;
    file.splice(matrix..matrix + 20, [0, 1, 0, -1, 0].into_iter().flat_map(|it: i32| (it << 16).to_be_bytes()));
    sandbox.write("turned.mp4", file);
    let turned = sandbox.render("a.cl --input turned.mp4");
    assert!(turned.dimensions() == (16, 64) && turned[(8, 8)][0] > 190 && turned[(8, 56)][0] < 9);
}

#[test]
fn a_video_keeps_the_length_the_rate_and_the_sound_of_its_clip() {
    let sandbox = Sandbox::with(COPY);
    // The tone starts after one second.
    ffmpeg(&sandbox, &format!("{} -f lavfi -i sine=d=1,adelay=1000 -pix_fmt yuv420p in.mp4", numbered("24", 48)));
    sandbox.ok("render a.cl --input in.mp4 -o out.mp4");
    assert_eq!(stream(&sandbox, "out.mp4", "v", "r_frame_rate,nb_frames"), "24/1,48");
    for (options, name, onset) in [("", "out.mp4", 1.0), ("--start 60 --frames 24", "out.webm", 0.5)] {
        sandbox.ok(&format!("render a.cl --input in.mp4 {options} -o {name}"));
        let samples = ffmpeg(&sandbox, &format!("-i {name} -ac 1 -ar 8000 -f s8 -"));
        let first_loud = samples.iter().position(|&sample| (sample as i8).abs() > 6).unwrap() as f64 / 8000.0;
        assert!((first_loud - onset).abs() < 0.01, "{name}: {first_loud}");
    }
}

#[test]
fn a_name_is_only_ever_a_local_file_and_a_broken_clip_costs_nothing() {
    let sandbox = Sandbox::with(COPY);
    ffmpeg(&sandbox, &format!("{} -movflags faststart -g 1 whole.mp4", numbered("10", 60)));
    let whole = sandbox.read("whole.mp4");
    for name in ["-i", "concat:whole.mp4|x", "pipe:0", "a%d;.mp4"] {
        sandbox.write(name, &whole);
        assert_eq!(numbers(&sandbox, &format!("--input={name} --start 7")), [7]);
    }
    ffmpeg(&sandbox, "-i whole.mp4 whole.gif");
    ffmpeg(&sandbox, "-i whole.mp4 whole.mkv");
    ffmpeg(&sandbox, "-i whole.mp4 -s 128x128 -vf noise=alls=50 whole.avi");
    ffmpeg(&sandbox, "-f lavfi -i testsrc2=s=64x64:r=4:d=40 -f lavfi -i sine=d=40 -c:a flac long.mkv");
    ffmpeg(&sandbox, "-i long.mkv -t 9 -c:v libx264 -c:a aac long.flv");
    ffmpeg(&sandbox, "-i long.mkv -t 9 -c:v mjpeg -c:a pcm_s16le loud.avi");
    sandbox.ok("check a.cl --input long.flv");
    sandbox.ok("check a.cl --input loud.avi");
    let mut holed = sandbox.read("long.mkv");
    let middle = holed.len() / 2;
    holed[middle..middle + 4000].fill(0);
    ffmpeg(&sandbox, "-i whole.avi -c:v libx264 -bsf:v noise=1500 scratched.avi");
    sandbox.write("out.gif", "mine");
    let cut = |name: &str| {
        let bytes = sandbox.read(name);
        bytes[..bytes.len() * 4 / 5].to_vec()
    };
    for (name, content, message) in [
        ("list.mp4", b"ffconcat version 1.0\nfile whole.mp4\n".to_vec(), "is no video"),
        (
            "list.m3u8",
            b"#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\nwhole.mp4\n#EXT-X-ENDLIST\n".to_vec(),
            "is no video",
        ),
        ("cut.mp4", cut("whole.mp4"), "cut short"),
        ("cut.mkv", cut("whole.mkv"), "cut short"),
        ("cut-sound.avi", cut("loud.avi"), "cut short"),
        ("cut.flv", cut("long.flv"), "cut short"),
        ("cut.avi", cut("whole.avi"), "cut short"),
        ("scratched.avi", sandbox.read("scratched.avi"), "cannot read scratched.avi"),
        ("holed.mkv", holed, "cannot read holed.mkv"),
        ("cut.gif", cut("whole.gif"), "cut short"),
    ] {
        sandbox.write(name, content);
        let said = sandbox.fails(&format!("render a.cl --input {name} -o out.gif"), 1, message).err;
        assert!(said.lines().count() == 1 && sandbox.read("out.gif") == b"mine", "{said}");
    }
    for pragma in ["input camera", "audio mic:hw"] {
        sandbox.write("b.cl", format!("#pragma pixcl {pragma}\n{COPY}"));
        sandbox.fails("check b.cl", 1, "only the command line can open a camera or a microphone");
    }
    sandbox.write("b.cl", format!("#pragma pixcl input /dev/zero\n{COPY}"));
    sandbox.fails("check b.cl", 1, "it is a pipe, a device");
}

/// The ffmpeg processes below the viewer.
fn decoders(live: &Live) -> Vec<u32> {
    let is_ffmpeg =
        |process: &u32| fs::read_to_string(format!("/proc/{process}/comm")).is_ok_and(|it| it == "ffmpeg\n");
    live.family().into_iter().filter(is_ffmpeg).collect()
}

pub fn the_window_keeps_a_clip_in_step(desktop: &Desktop) {
    let sketch = |blue: u8| {
        format!(
            "#pragma pixcl fps 10\n{}",
            solid(
                ", read_only image2d_t clip, uint frame",
                &format!("255 * read_imagef(clip, (int2)(0)).x, frame % 60 * 4, {blue}")
            )
        )
    };
    desktop.write("a.cl", sketch(1));
    ffmpeg(desktop, &format!("{} -s 640x480 -sws_flags neighbor -c:v ffv1 -pix_fmt bgr0 a.mkv", numbered("10", 60)));
    let live = desktop.open(&format!("a.cl --input a.mkv {WINDOW}"));
    live.until("the clip to move", || live.colour().is_some_and(|[clip, frame, _]| clip == frame && clip > 8));
    live.keys("space r");
    live.shows([0, 0, 1]);
    for (key, level) in [("period", 4), ("period", 8), ("comma", 4)] {
        live.keys(key);
        live.shows([level, level, 1]);
    }
    let before = decoders(&live);
    desktop.write("a.cl", sketch(2));
    live.shows([4, 4, 2]);
    assert!(before.len() == 1 && decoders(&live) == before);

    signal("KILL", before[0]);
    live.keys("space");
    live.says("error: cannot read a.mkv: ffmpeg failed");
    live.keys("r");
    live.until("a new decoder", || !decoders(&live).is_empty());
    assert_eq!(live.log().matches("error").count(), 1);
    let mut live = live;
    let family = live.family();
    signal("KILL", live.process.0.id());
    live.ends(&family);
}

#[test]
fn a_clip_follows_the_clock_and_outlasts_a_reload() {
    the_window_keeps_a_clip_in_step(&Desktop::new(Sandbox::new()));
}

#[test]
fn a_camera_shows_its_newest_frame_and_its_loss_costs_nothing() {
    // This ffmpeg has a generated picture in place of any camera. Its red is the time in fifths of a second.
    let sandbox = Sandbox::with(COPY);
    let camera = "-re -f lavfi -i color=s=32x32:r=30,format=rgb24,geq=r=N/6:g=9:b=9";
    sandbox.write(
        "bin/ffmpeg",
        format!(
            "#!/bin/bash\nall=\"$*\"\nexec /usr/bin/ffmpeg ${{all/-f v4l2 -i \\/dev\\/video3/{}}}",
            camera.replace('/', "\\/")
        ),
    );
    fs::set_permissions(sandbox.path("bin/ffmpeg"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let desktop = Desktop::new(sandbox.env("PATH", path));
    let frames = desktop.ok("render a.cl --input camera:3 --fps 1 --frames 3 -o -").bytes;
    assert!(frames.len() == 3 * 32 * 32 * 4 && frames[2 * 32 * 32 * 4] >= frames[0] + 5);
    desktop.write("none", "");
    desktop.fails("check a.cl --input camera:none", 1, "cannot open the camera: ffmpeg failed");

    let live = desktop.open(&format!("a.cl --input camera:3 {WINDOW}"));
    live.until("the camera", || live.colour().is_some_and(|[red, green, _]| red > 2 && green == 9));
    let camera = decoders(&live);
    live.after("reloaded", || desktop.write("a.cl", COPY.replace("(clip, p)", "(clip, p).xyzw")));
    assert!(camera.len() == 1 && decoders(&live) == camera);
    signal("KILL", camera[0]);
    live.says("cannot read the camera");
    live.titled("fps");
    live.quit();
}

#[test]
fn a_gif_of_a_fast_clip_has_the_picture_for_each_time() {
    let sandbox = Sandbox::with(COPY);
    ffmpeg(&sandbox, &format!("{} -c:v png a.mov", numbered("60", 12)));
    sandbox.ok("render a.cl --input a.mov -o a.gif");
    assert_eq!(numbers(&sandbox, "--input a.gif --frames 7"), [0, 1, 2, 3, 4, 6, 7]);
}
