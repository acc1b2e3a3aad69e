//! Each format, read back by another decoder.

use crate::common::{live::*, *};

/// A square that moves over a still background. `MANY` gives the background more than 256 colours.
const MOVING: &str = "#pragma pixcl size 41x23\n#pragma pixcl loop 0.2
kernel void k(write_only image2d_t screen, float phase, int frame) {
    int x = get_global_id(0), y = get_global_id(1), left = round(phase * 30);
    float4 colour = (float4)(x / 8 * 40, y / 8 * 60, 90, y < 4 ? 255 : 0);
#ifdef MANY
    colour = (float4)(x * 6, y * 11, x * y % 200, y < 12 ? 255 : 0);
#endif
    if (x >= left && x < left + 9 && y > 13) colour = (float4)(250, 25 * (frame % 10), 20 * y % 256, 255);
    write_imagef(screen, (int2)(x, y), colour / 255.0f);
}";

fn raw(sandbox: &Sandbox, options: &str) -> Vec<u8> {
    sandbox.ok(&format!("render a.cl {options} -o -")).bytes
}

fn decoded(sandbox: &Sandbox, file: &str) -> Vec<u8> {
    let decoder: &[_] = if file.ends_with("webm") { &["-c:v", "libvpx-vp9"] } else { &[] };
    let mut ffmpeg = sandbox.tool("ffmpeg");
    ffmpeg
        .args(decoder)
        .args(["-v", "error", "-i", &format!("file:{file}")])
        .args(words("-vsync 0 -f rawvideo -pix_fmt rgba -"));
    ffmpeg.output().expect("ffmpeg is installed").stdout
}

/// With the colour of every clear pixel dropped.
fn visible(mut bytes: Vec<u8>) -> Vec<u8> {
    for pixel in bytes.chunks_mut(4).filter(|pixel| pixel[3] == 0) {
        pixel.fill(0);
    }
    bytes
}

fn gif_delays(sandbox: &Sandbox) -> Vec<u16> {
    let decoder = gif::Decoder::new(std::io::Cursor::new(sandbox.read("a.gif"))).unwrap();
    decoder.into_iter().map(|frame| frame.unwrap().delay).collect()
}

#[test]
fn lossless_formats_hold_the_same_frames() {
    let sandbox = Sandbox::with(MOVING);
    for options in ["--fps 50", "--fps 50 --pragma alpha --scale 3", "--fps 50 --palette pico8 --start 4"] {
        let expected = visible(raw(&sandbox, &format!("{options} --frames 10")));
        for file in ["a.gif", "a.apng"] {
            sandbox.ok(&format!("render a.cl {options} -o {file}"));
            assert!(visible(decoded(&sandbox, file)) == expected, "{file} {options}");
        }
        sandbox.ok(&format!("render a.cl {options} -o 'new é/f%03d.png'"));
        let first = if options.contains("start") { 4 } else { 0 };
        let frames =
            (first..first + 10).flat_map(|number| sandbox.image(&format!("new é/f{number:03}.png")).into_raw());
        assert!(visible(frames.collect()) == expected, "{options}");
    }
}

#[test]
fn scale_is_nearest_and_a_loop_closes_without_a_doubled_frame() {
    let sandbox = Sandbox::with(PATTERN);
    let small = pattern(5, 3);
    assert_eq!(
        sandbox.render("a.cl --size 5x3 --scale 3"),
        RgbaImage::from_fn(15, 9, |x, y| *small.get_pixel(x / 3, y / 3))
    );
    sandbox.write("a.cl", solid(", float phase", "phase * 100"));
    sandbox.ok("render a.cl --size 1x1 --pragma 'loop 0.13' --fps 30 -o a.apng");
    assert_eq!(decoded(&sandbox, "a.apng").chunks(4).map(|pixel| pixel[0]).collect::<Vec<_>>(), [0, 25, 50, 75]);
}

#[test]
fn a_sheet_has_each_frame_where_its_json_says() {
    let sandbox = Sandbox::with(MOVING);
    sandbox.ok("render a.cl --sheet --frames 7 --fps 30 -o 'my \"x\".png'");
    let json: serde_json::Value = serde_json::from_slice(&sandbox.read("my \"x\".json")).unwrap();
    let sheet = sandbox.image(json["meta"]["image"].as_str().unwrap());
    let frames = json["frames"].as_array().unwrap();
    let cut = |frame: &serde_json::Value| {
        let [x, y, w, h] = ["x", "y", "w", "h"].map(|key| frame["frame"][key].as_u64().unwrap() as u32);
        image::imageops::crop_imm(&sheet, x, y, w, h).to_image().into_raw()
    };
    assert!(frames.iter().flat_map(cut).collect::<Vec<_>>() == raw(&sandbox, "--frames 7 --fps 30"));
    assert_eq!(frames.iter().map(|frame| frame["duration"].as_u64().unwrap()).sum::<u64>(), 233);
    assert_eq!((json["meta"]["size"]["w"].as_u64(), sheet.width()), (Some(123), 123));
}

#[test]
fn a_gif_lasts_the_right_time_and_keeps_the_palettes_order() {
    let sandbox = Sandbox::with(MOVING);
    for (fps, frames, total, count) in
        [(30, 30, 100, 30), (7, 3, 43, 3), (60, 120, 200, 100), (144, 100, 69, 34), (1000, 1, 2, 1)]
    {
        sandbox.ok(&format!("render a.cl --palette gameboy --fps {fps} --frames {frames} -o a.gif"));
        let delays = gif_delays(&sandbox);
        assert_eq!(
            (delays.iter().sum::<u16>(), delays.len(), delays.iter().all(|&delay| delay >= 2)),
            (total, count, true),
            "{fps} fps"
        );
    }
    assert_eq!(sandbox.read("a.gif")[13..25], [0x0f, 0x38, 0x0f, 0x30, 0x62, 0x30, 0x8b, 0xac, 0x0f, 0x9b, 0xbc, 0x0f]);
}

#[test]
fn a_gif_is_exact_at_256_colours_that_change_every_frame() {
    let sandbox = Sandbox::with(solid(", int frame", "x * 16 + y, y < 8 ? frame : 0, frame == 2 ? x + y * 16 : 0"));
    assert_eq!(sandbox.ok("render a.cl --frames 5 -o a.gif").err, "");
    assert!(decoded(&sandbox, "a.gif") == raw(&sandbox, "--frames 5"));
}

#[test]
fn a_quantised_gif_says_so_and_still_areas_do_not_flicker() {
    let sandbox = Sandbox::with(MOVING);
    for options in ["-D MANY --fps 50 --frames 10", "-D MANY --fps 50 --frames 10 --pragma alpha"] {
        assert!(
            sandbox.ok(&format!("render a.cl {options} -o a.gif")).err.contains("10 frames had more than 256 colours")
        );
        let shown = visible(decoded(&sandbox, "a.gif"));
        let exact = visible(raw(&sandbox, options));
        assert!(shown.chunks(41 * 23 * 4).all(|frame| frame[..41 * 14 * 4] == shown[..41 * 14 * 4]), "{options}");
        let error = shown.iter().zip(&exact).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>() as usize;
        assert!(shown.len() == exact.len() && error < 6 * exact.len(), "{options}: {error}");
        assert!(shown.chunks(4).zip(exact.chunks(4)).all(|(a, b)| a[3] == b[3]), "{options} leaves trails");
    }
}

#[test]
fn video_has_the_right_colours_at_odd_sizes_under_any_name() {
    let sandbox = Sandbox::with(solid("", "200, 40, 90"));
    for file in ["-y; $(x) a:b.mp4", "pipe:1.webm"] {
        sandbox.ok(&format!("render a.cl --size 33x21 --frames 6 '--output={file}'"));
        let bytes = decoded(&sandbox, file);
        assert_eq!(bytes.len(), 6 * 34 * 22 * 4);
        assert!(
            bytes[4 * (34 * 8 + 8)..].iter().zip([200, 40, 90, 255]).all(|(a, b)| a.abs_diff(b) <= 3),
            "{file}: {:?}",
            &bytes[..4]
        );
        let probe =
            Ran::from(sandbox.tool("ffprobe").args(["-show_streams", &format!("file:{file}")]).output().unwrap()).out;
        assert!(probe.contains("pix_fmt=yuv420p\n") && probe.contains("color_space=bt709"), "{probe}");
    }
    sandbox.write("a.cl", MOVING);
    sandbox.ok("render a.cl --pragma alpha -o a.webm");
    let bytes = decoded(&sandbox, "a.webm");
    assert!(bytes[3] > 250 && bytes[4 * 42 * 9 + 3] < 5);
    sandbox.env("PATH", "/nowhere").fails("render a.cl -o b.mp4", 1, "apt install ffmpeg");
}

#[test]
fn an_output_never_replaces_what_the_command_uses() {
    let sandbox = Sandbox::with(solid("", "9"));
    sandbox.ok("render a.cl -o 07.png");
    std::os::unix::fs::symlink("07.png", sandbox.path("link.png")).unwrap();
    sandbox.write("b.json", include_str!("../data/bench-schema-1.json"));
    let contents = || sandbox.files().iter().map(|name| sandbox.read(name)).collect::<Vec<_>>();
    let before = contents();
    for (line, file) in [
        ("render blur --input 07.png -o ./07.png", "07.png"),
        ("render a.cl --palette 07.png -o link.png", "07.png"),
        ("render blur --input link.png --start 7 --frames 1 -o %02d.png", "link.png"),
        ("render a.cl --sheet -o b.png", "b.json"),
        ("bench a.cl --json a.cl", "a.cl"),
        ("bench a.cl --json out --plot ./out", "out"),
        ("bench a.cl --baseline b.json --csv b.json", "b.json"),
    ] {
        assert!(sandbox.fails(line, 2, "would replace").err.contains(&format!("{file}, which")), "{line}");
        assert!(contents() == before, "{line}");
    }
    for options in ["--frames 7 -o %02d.png", "--start 7 --frames 1 -o %d.png", "--sheet -o c.png", "--sheet -o c.png"]
    {
        sandbox.ok(&format!("render a.cl --palette 07.png {options}"));
    }
}

#[test]
fn a_percent_sign_in_a_word_starts_no_sequence() {
    let sandbox = Sandbox::with(solid("", "9"));
    for name in ["50%discount.png", "my%20dog.png", "b%02dx.png", "c%d_.png"] {
        sandbox.ok(&format!("render a.cl --frames 1 -o {name}"));
    }
    assert_eq!(sandbox.files(), ["50%discount.png", "a.cl", "b00x.png", "c0_.png", "my%20dog.png"]);
}

#[test]
fn a_failure_leaves_the_old_output_and_nothing_else() {
    let crash = "if (frame == 3) data[(1L << 40) + x] = 1;\nwrite_imagef";
    let sandbox =
        Sandbox::with(solid(", global int *data, int frame", "x * 16, y * 16, frame").replace("write_imagef", crash));
    let outputs = ["a.apng", "a.gif", "a.mp4", "a.png"];
    for file in outputs {
        sandbox.write(file, "old");
        sandbox.fails(&format!("render a.cl --frames 9 -o {file}"), 1, "crashed (SIGSEGV)");
    }
    sandbox.fails("render a.cl --frames 9 -o new/%d.png", 1, "crashed");

    // A limit on the size of files stands in for a full disk. The first run has the driver write its cache.
    sandbox.ok("render plasma -o -");
    for file in outputs {
        let script = format!(
            "trap '' XFSZ; ulimit -f 4000; exec \"$0\" render plasma --frames 99999 --fps 3.3 --scale 2 -o {file}"
        );
        let ran = Ran::from(sandbox.tool("sh").args(["-c", &script]).arg(program()).output().unwrap());
        assert!(
            ran.status == Some(1) && (ran.err.contains("too large") || ran.err.contains("ffmpeg failed")),
            "{file}: {}",
            ran.err
        );
    }

    for name in ["INT", "TERM", "KILL"] {
        let mut render = Running(sandbox.command("render plasma --frames 9999999 -o a.gif").spawn().unwrap());
        eventually(|| "a partial file".into(), || sandbox.path(&sandbox.files()[0]).join("a.gif").exists());
        signal(name, render.0.id());
        assert!(!render.0.wait().unwrap().success());
        eventually(|| format!("{:?}", sandbox.files()), || sandbox.files().len() == 5);
    }
    assert!(outputs.iter().all(|file| sandbox.read(file) == b"old"));
}

#[test]
fn a_file_that_cannot_be_replaced_costs_no_work() {
    let sandbox = Sandbox::with(PATTERN);
    sandbox.write("a1.png/in the way", "");
    sandbox.fails("render a.cl --size 5x4 --frames 3 -o a%d.png", 1, "a1-001.png");
    for name in ["a0.png", "a1-001.png", "a2.png"] {
        assert_eq!(sandbox.image(name), pattern(5, 4));
    }
}

#[test]
fn the_rest_of_an_older_sequence_is_kept_and_named() {
    let sandbox = Sandbox::with(solid("", "9"));
    assert_eq!(sandbox.ok("render a.cl --frames 3 -o %d.png").err, "");
    assert_eq!(sandbox.ok("render a.cl --frames 3 -o %d.png").err, "");
    assert!(sandbox.ok("render a.cl --frames 2 -o %d.png").err.contains("2.png and any after it were there before"));
    assert!(sandbox.path("2.png").exists());
}

#[test]
fn an_edited_sheet_is_not_replaced() {
    let sandbox = Sandbox::with(solid("", "9"));
    let render = "render a.cl --sheet --frames 4 -o a.png";
    sandbox.ok(render);
    let written = String::from_utf8(sandbox.read("a.json")).unwrap();
    sandbox.write("a.json", written.replace('\n', "\r\n"));
    sandbox.ok(render);
    assert!(sandbox.ok("render a.cl -o a.png").err.contains("a.json describes a sheet"));
    let edited = written.replace("forward", "pingpong");
    sandbox.write("a.json", &edited);
    sandbox.fails(render, 2, "has been edited");
    assert_eq!(sandbox.read("a.json"), edited.as_bytes());
}
