//! `pixcl render`.

use std::{fs::File, io::ErrorKind, path::Path};

use indicatif::ProgressBar;

use super::{
    args::RenderArgs,
    check,
    failure::{Failure, Outcome},
};
use crate::{
    Error, Frames, Result, Severity, Size, Sketch,
    embedder::{Embedder, SharedEmbedder},
    export::{self, Clip, Encoder, FileFormat, Gif, Raw, Staging},
    sketch::Files,
    terminal,
};

/// `stream` is standard output, where the frames are to go there.
pub fn run(args: &RenderArgs, stream: Option<File>, embedder: &SharedEmbedder) -> Outcome {
    let sketch = args.sketch.sketch(Sketch::default());
    let mut files = Files::default();
    if let Some(stream) = stream {
        if args.sheet {
            return Err(sheet_needs_png());
        }
        let fps = args.fps.unwrap_or(60.0);
        let mut frames = check::open(&sketch, fps, &mut files, embedder)?;
        let clip = clip(args, &frames, fps, args.frames.unwrap_or(1))?;
        return match encode(args, &mut frames, &clip, Box::new(Raw(stream)), &**embedder) {
            // The reader has seen enough.
            Err(Error::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe => Ok(()),
            other => Ok(other?),
        };
    }

    let format = file_format(&args.output, args.sheet)?;
    let (staging, name) = Staging::beside(&args.output, &**embedder)?;
    let fps = args.fps.unwrap_or(if format == FileFormat::Gif { Gif::MAX_FPS } else { 60.0 });
    let mut frames = check::open(&sketch, fps, &mut files, embedder)?;
    let count = match (args.frames, frames.loop_len()) {
        (Some(count), _) => count,
        _ if format == FileFormat::Png => 1,
        (None, Some(count)) => count,
        (None, None) => {
            embedder.say(Severity::Note, "the sketch has no `loop`, so this is one second: --frames sets the length");
            fps.ceil() as u64
        }
    };
    let clip = clip(args, &frames, fps, count)?;
    staging.spare(files.paths(), |other| format.writes(&name, &clip, other))?;
    let encoder = format.encoder(&staging, &name, &clip)?;
    encode(args, &mut frames, &clip, encoder, &**embedder)?;
    Ok(staging.commit()?)
}

fn sheet_needs_png() -> Failure {
    Failure::Usage("--sheet writes one PNG: name the output NAME.png".into())
}

fn file_format(path: &Path, is_sheet: bool) -> Outcome<FileFormat> {
    match FileFormat::of(path) {
        Some(FileFormat::Png) if is_sheet => Ok(FileFormat::Sheet),
        _ if is_sheet => Err(sheet_needs_png()),
        Some(format) => Ok(format),
        None => {
            let known = "end it in .png, %04d.png, .apng, .gif, .mp4 or .webm, or use - for raw frames";
            Err(Failure::Usage(format!("{} names no format: {known}", path.display())))
        }
    }
}

fn clip(args: &RenderArgs, frames: &Frames, fps: f64, count: u64) -> Result<Clip> {
    let Size { width, height } = frames.size();
    let size = Size::new(width * args.scale, height * args.scale).checked()?;
    Ok(Clip { start: args.start, frames: Some(count), ..Clip::of(frames.plan(), size, fps) })
}

fn encode(
    args: &RenderArgs,
    frames: &mut Frames,
    clip: &Clip,
    encoder: Box<dyn Encoder>,
    embedder: &dyn Embedder,
) -> Result<()> {
    let count = clip.frames.unwrap_or(1);
    let bar = terminal::progress(clip.start + count).with_message("rendering");
    skip(frames, clip.start, &bar)?;
    frames.read_ahead(count);
    let encoded = export::encode(frames.take(count as usize).inspect(|_| bar.inc(1)), args.scale, encoder);
    drop(bar);
    embedder.say_diagnostics(&frames.take_warnings());
    check::advise_on_guesses(frames.plan(), embedder);
    if let Some(note) = encoded? {
        embedder.say(Severity::Note, note);
    }
    Ok(())
}

/// Steps of a hundredth keep the bar moving, and cost nothing where there is no state to compute.
fn skip(frames: &mut Frames, count: u64, bar: &ProgressBar) -> Result<()> {
    let mut left = count;
    while left > 0 {
        let step = left.min(count / 100 + 1);
        frames.pass_over(step)?;
        bar.inc(step);
        left -= step;
    }
    Ok(())
}
