//! Clips, sound and arrays, each beside the same job done by ffmpeg or by a plain write.

use std::time::Duration;

use crate::{common::*, exports::has_ffmpeg, timing::*};

const COPY: &str = "kernel void k(read_only image2d_t clip, write_only image2d_t screen) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(screen, p, read_imagef(clip, p));
}";

pub fn ffmpeg(sandbox: &Sandbox, line: &str) -> Duration {
    time(sandbox.tool("ffmpeg").args(["-v", "error", "-y"]).args(words(line)))
}

/// Writes a clip with motion and some noise, as a camera's has.
pub fn write_clip(sandbox: &Sandbox, name: &str, size: &str, frames: usize) {
    let source = format!("-f lavfi -i testsrc2=s={size}:r=30,noise=alls=6:allf=t -frames:v {frames}");
    ffmpeg(sandbox, &format!("{source} -preset veryfast -pix_fmt yuv420p {name}"));
}

pub fn write_sound(sandbox: &Sandbox, name: &str, seconds: usize) {
    ffmpeg(sandbox, &format!("-f lavfi -i anoisesrc=d={seconds}:c=pink:r=44100 -ac 2 {name}"));
}

pub fn all() {
    let sandbox = Sandbox::with(COPY);
    if !has_ffmpeg(&sandbox) {
        return;
    }
    header(&COLUMNS);
    let pixcl = |line: &str| time(&mut sandbox.command(line));
    let mut slowest = Duration::ZERO;
    for (size, frames) in [("3840x2160", 60), ("1913x1069", 150), ("1920x1080", 300)] {
        let even = size.replace("1913x1069", "1914x1070");
        write_clip(&sandbox, "in.mp4", &even, frames);
        let render = format!("render a.cl --input in.mp4 --size {size} --frames {frames}");
        let flags = "-sws_flags area+accurate_rnd+full_chroma_int";
        let mut decode = || ffmpeg(&sandbox, &format!("-i in.mp4 {flags} -s {size} -pix_fmt rgba -f rawvideo -"));
        let mut kernels = || pixcl(&format!("render a.cl --size {size} --frames {frames} -o -"));
        let [ours, decode, kernels] = best(1, [&mut || pixcl(&format!("{render} -o -")), &mut decode, &mut kernels]);
        slowest = decode.max(kernels);
        row(
            &format!("{frames} frames of {size}, as raw bytes"),
            "The slower of decoding and the kernels",
            [ours, slowest],
        );
    }

    ffmpeg(&sandbox, "-i in.mp4 in.y4m");
    let mut encode = || slowest.max(ffmpeg(&sandbox, "-i in.y4m -c:v libx264 -crf 16 -tune animation theirs.mp4"));
    let times = best(1, [&mut || pixcl("render a.cl --input in.mp4 -o ours.mp4"), &mut encode]);
    row("The 1920x1080 clip as an MP4", "The slowest of those and encoding", times);

    sandbox.ok("render a.cl --input in.mp4 --size 640x360 --palette db32 -o sample.png");
    ffmpeg(&sandbox, "-i sample.png -vf palettegen=max_colors=32:reserve_transparent=0 palette.png");
    for size in ["320x180", "1920x1080"] {
        let ours =
            format!("render a.cl --input in.mp4 --size {size} --pragma 'palette palette.png dither=bayer8' -o a.gif");
        let filter = format!("scale={}:flags=area[small];[small][1]paletteuse=dither=bayer", size.replace('x', ":"));
        let theirs = format!("-i in.mp4 -i palette.png -lavfi {filter} b.gif");
        let times = best(1, [&mut || pixcl(&ours), &mut || ffmpeg(&sandbox, &theirs)]);
        row(&format!("The same as a dithered GIF of {size}"), "ffmpeg's `scale` and `paletteuse`", times);
    }

    write_sound(&sandbox, "in.flac", 600);
    let render = "render equaliser --size 64x36 --fps 10 --frames 6000 -o -";
    let mut apart = || pixcl(render) + ffmpeg(&sandbox, "-i in.flac -f s16le -");
    let times = best(2, [&mut || pixcl(&format!("{render} --audio in.flac")), &mut apart]);
    row("Ten minutes of sound, at 10 fps", "The frames with no sound, and decoding", times);

    let render = "render coral --size 1000x1000 -o -";
    let dump = format!("{render} --dump screen=a.npy");
    row("A dump of a million pixels", "The frame alone", best(3, [&mut || pixcl(&dump), &mut || pixcl(render)]));
}
