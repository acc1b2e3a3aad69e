//! Each format beside its encoder alone, and GIF beside ffmpeg's.

use std::{collections::HashMap, time::Duration};

use crate::{common::*, timing::*};

fn shell(sandbox: &Sandbox, script: &str) -> Duration {
    time(sandbox.tool("sh").args(["-c", script]).arg(program()))
}

pub fn has_ffmpeg(sandbox: &Sandbox) -> bool {
    sandbox
        .tool("ffmpeg")
        .arg("-version")
        .output()
        .inspect_err(|_| eprintln!("no ffmpeg, so a row is left out"))
        .is_ok()
}

/// The frames of a sketch with a palette, as the encoders take them.
struct Clip {
    size: (u16, u16),
    rgb: Vec<Vec<u8>>,
    indexed: Vec<Vec<u8>>,
}

impl Clip {
    fn new(raw: &[u8], size: (u16, u16)) -> Self {
        let frames = raw.as_chunks::<4>().0.chunks(usize::from(size.0) * usize::from(size.1));
        let mut indices = HashMap::new();
        let mut index = |pixel: &[u8; 4]| {
            let next = indices.len() as u8;
            *indices.entry(*pixel).or_insert(next)
        };
        let indexed = frames.clone().map(|frame| frame.iter().map(&mut index).collect()).collect();
        Self {
            size,
            rgb: frames.map(|frame| frame.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect()).collect(),
            indexed,
        }
    }

    fn png(&self) {
        for frame in &self.rgb {
            let mut encoder = png::Encoder::new(std::io::sink(), self.size.0.into(), self.size.1.into());
            encoder.set_color(png::ColorType::Rgb);
            encoder.set_deflate_compression(png::DeflateCompression::Level(3));
            encoder.set_filter(png::Filter::Up);
            encoder.write_header().unwrap().write_image_data(frame).unwrap();
        }
    }

    fn lzw(&self) {
        for frame in &self.indexed {
            gif::Frame { buffer: frame.into(), ..gif::Frame::default() }.make_lzw_pre_encoded();
        }
    }
}

/// The floor is the same frames as raw bytes, and then the encoder alone.
pub fn formats() {
    let sandbox = Sandbox::new();
    let videos =
        [("a.mp4", "libx264 -crf 16 -tune animation"), ("a.webm", "libvpx-vp9 -crf 20 -b:v 0 -cpu-used 4 -row-mt 1")];
    let files = ["a.gif", "a.apng", "%03d.png", "sheet.png --sheet"].map(|file| (file, ""));
    let files: Vec<_> = files.into_iter().chain(videos.into_iter().filter(|_| has_ffmpeg(&sandbox))).collect();
    let names: Vec<_> = files.iter().map(|(file, _)| format!("`{file}`")).collect();
    header(&["Frames"].into_iter().chain(names.iter().map(String::as_str)).collect::<Vec<_>>());
    for (frames, (width, height)) in [(200, (334, 188)), (24, (2222, 1250))] {
        let render = format!("render plasma --palette db32 --size {width}x{height} --fps 50 --frames {frames} -o");
        let raw = sandbox.ok(&format!("{render} -")).bytes;
        sandbox.write("frames.raw", &raw);
        let clip = Clip::new(&raw, (width, height));
        let input = format!("-f rawvideo -pix_fmt rgba -s {width}x{height} -r 50 -i frames.raw");
        let cells = files.iter().map(|&(file, codec)| {
            let mut encode = || match (file, codec) {
                ("a.gif", _) => timed(|| clip.lzw()),
                (_, "") => timed(|| clip.png()),
                _ => shell(&sandbox, &format!("ffmpeg -y {input} -pix_fmt yuv420p -c:v {codec} {file}")),
            };
            let to = |file: &str| time(&mut sandbox.command(&format!("{render} {file}")));
            let [ours, compute, encode] = best(2, [&mut || to(file), &mut || to("-"), &mut encode]);
            cell([ours, compute + encode])
        });
        println!("| {frames} of {width}x{height} | {} |", cells.collect::<Vec<_>>().join(" | "));
    }
}

/// Beside the same frames piped through ffmpeg's `palettegen` and `paletteuse`.
pub fn gif() {
    let sandbox = Sandbox::new();
    if !has_ffmpeg(&sandbox) {
        return;
    }
    header(&["GIF of", "ms", "The frames alone, ms", "Times as fast as ffmpeg", "Size against ffmpeg's"]);
    // Few colours of its own, a palette, and more colours than a GIF can hold.
    for (size, frames) in [("320x180", 600), ("1280x720", 150)] {
        for sketch in ["dusk", "plasma --palette pico8", "fractal --palette none"] {
            let render = format!("render {sketch} --size {size} --fps 50 --frames {frames} -o");
            let ffmpeg = format!(
                "ffmpeg -y -f rawvideo -pix_fmt rgba -s {size} -r 50 -i - -vf 'split[a][b];[a]palettegen[p];[b][p]paletteuse' theirs.gif"
            );
            sandbox.ok(&format!("{render} - --frames 1"));
            let to = |file: &str| time(&mut sandbox.command(&format!("{render} {file}")));
            let ours = to("ours.gif");
            let theirs = shell(&sandbox, &format!("\"$0\" {render} - | {ffmpeg}"));
            let size_ratio = sandbox.read("ours.gif").len() as f64 / sandbox.read("theirs.gif").len() as f64;
            let [ours_ms, alone] = [ours, to("-")].map(milliseconds);
            let speed = theirs.div_duration_f64(ours);
            println!("| `{sketch}`, {size} | {ours_ms} | {alone} | {speed:.1} | {size_ratio:.2} |");
        }
    }
}
