//! Each format beside its encoder alone, and GIF beside ffmpeg's.

use std::{
    fs::File,
    time::{Duration, Instant},
};

use crate::{best, common::*, row, time};

fn shell(sandbox: &Sandbox, script: &str) -> Duration {
    time(sandbox.tool("sh").args(["-c", script]).arg(program()))
}

fn has_ffmpeg(sandbox: &Sandbox) -> bool {
    sandbox
        .tool("ffmpeg")
        .arg("-version")
        .output()
        .inspect_err(|_| println!("| no ffmpeg, so its rows are left out |"))
        .is_ok()
}

pub fn formats() {
    let (sandbox, frames, (width, height)) = (Sandbox::new(), 120, (500u16, 282u16));
    let render = format!("render dusk --size {width}x{height} --fps 50 --frames {frames}");
    sandbox.write("frames.raw", sandbox.ok(&format!("{render} -o -")).bytes);
    let compute = best(2, || time(&mut sandbox.command(&format!("{render} -o -"))));
    let bytes = sandbox.read("frames.raw");
    let timed = |encode: &dyn Fn(&[u8])| {
        let start = Instant::now();
        bytes.chunks(bytes.len() / frames).for_each(encode);
        start.elapsed()
    };
    let png = timed(&|frame| {
        let mut encoder = png::Encoder::new(std::io::sink(), width.into(), height.into());
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_deflate_compression(png::DeflateCompression::Level(3));
        encoder.set_filter(png::Filter::Up);
        encoder.write_header().unwrap().write_image_data(frame).unwrap();
    });
    let lzw = timed(&|frame| {
        gif::Frame::from_indexed_pixels(width, height, frame.iter().step_by(4).copied().collect::<Vec<_>>(), None)
            .make_lzw_pre_encoded();
    });
    let mut formats = vec![("a.gif", lzw), ("a.apng", png), ("%03d.png", png), ("sheet.png --sheet", png)];
    let videos =
        [("a.mp4", "libx264 -crf 16 -tune animation"), ("a.webm", "libvpx-vp9 -crf 20 -b:v 0 -cpu-used 4 -row-mt 1")];
    for (file, codec) in videos.into_iter().take(if has_ffmpeg(&sandbox) { 2 } else { 0 }) {
        let input = format!("-f rawvideo -pix_fmt rgba -s {width}x{height} -r 50 -i frames.raw");
        formats.push((file, shell(&sandbox, &format!("ffmpeg -y {input} -pix_fmt yuv420p -c:v {codec} {file}"))));
    }
    for (file, encode) in formats {
        let ours = best(2, || time(&mut sandbox.command(&format!("{render} -o {file}"))));
        row(
            &format!("render {frames} frames to `{file}`"),
            ours,
            compute + encode,
            "raw frames, then the encoder alone",
        );
    }
}

pub fn gif() {
    let sandbox = Sandbox::new();
    if !has_ffmpeg(&sandbox) {
        return;
    }
    // Few colours of its own, a palette, and more colours than a GIF can hold.
    for (size, frames) in [("320x180", 600), ("1280x720", 150)] {
        for sketch in ["dusk", "plasma --palette pico8", "fractal --palette none"] {
            let render = format!("render {sketch} --size {size} --fps 50 --frames {frames}");
            let compute = time(&mut sandbox.command(&format!("{render} -o -")));
            let ours = time(&mut sandbox.command(&format!("{render} -o ours.gif")));
            let ffmpeg = format!(
                "ffmpeg -y -f rawvideo -pix_fmt rgba -s {size} -r 50 -i - -vf 'split[a][b];[a]palettegen[p];[b][p]paletteuse' theirs.gif"
            );
            let theirs = shell(&sandbox, &format!("\"$0\" {render} -o - | {ffmpeg}"));
            let [small, large] = ["ours.gif", "theirs.gif"]
                .map(|file| File::open(sandbox.path(file)).unwrap().metadata().unwrap().len() >> 10);
            row(
                &format!("GIF of `{sketch}`, {size}: {small} KiB"),
                ours,
                theirs,
                &format!("piped through ffmpeg: {large} KiB; the frames alone take {compute:.2?}"),
            );
        }
    }
}
