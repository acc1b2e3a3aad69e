//! `pixcl render`.

use std::{fs::File, io::ErrorKind, iter, path::Path};

use indicatif::ProgressBar;

use super::{
    args::RenderArgs,
    check,
    dump::Dump,
    failure::{Failure, Outcome},
};
use crate::{
    Error, Frames, Result, Severity, Size, Sketch,
    embedder::{Embedder, SharedEmbedder},
    export::{self, Clip, Encoder, FileFormat, Gif, Raw, Staging},
    run::{NanSearch, Time},
    sketch::{Files, plan::Plan},
    terminal,
};

/// `stream` is standard output, where the frames are to go there.
pub fn run(args: &RenderArgs, stream: Option<File>, embedder: &SharedEmbedder) -> Outcome {
    let sketch = args.sketch.sketch(Sketch::default());
    let mut files = Files::default();
    args.fps.map(Frames::check_rate).transpose()?;
    let mut file = None;
    match (&args.output, &stream) {
        (_, Some(_)) if args.sheet => return Err(sheet_needs_png()),
        (Some(path), None) => file = Some((file_format(path, args)?, Staging::beside(path, &**embedder)?)),
        _ => {}
    }
    let format = file.as_ref().map(|(format, _)| format);
    let frames = check::open(&sketch, &mut files, embedder)?;
    let fps = rate(args, frames.plan(), format);
    let mut frames = frames.at_rate(fps);
    frames.search_for_nans(NanSearch::Sampled);
    let count = match (args.frames, frames.loop_len()) {
        (Some(count), _) => count,
        _ if format.is_none_or(|format| *format == FileFormat::Png) => 1,
        (None, Some(count)) => count,
        (None, None) => {
            embedder.say(Severity::Note, "the sketch has no `loop`, so this is one second: --frames sets the length");
            fps.ceil() as u64
        }
    };
    let clip = clip(args, &frames, fps, count)?;
    let inputs: Vec<_> = files.every_file().collect();
    let dumps = Dump::prepare(&args.dump, frames.plan(), &inputs, &**embedder)?;
    let encoder: Option<Box<dyn Encoder>> = match (&file, stream) {
        (Some((format, (staging, name))), _) => {
            // The name itself is among them, since a sequence must not add to the one that it is made from.
            staging.spare(&inputs, iter::once(name.clone()).chain(format.names(name, &clip)))?;
            Some(format.encoder(staging, name, &clip)?)
        }
        (None, Some(stream)) => Some(Box::new(Raw(stream))),
        (None, None) => None,
    };
    match encode(args, &mut frames, &clip, encoder, &**embedder) {
        // The reader of the raw frames has seen enough.
        Err(Error::Io { source, .. })
            if source.kind() == ErrorKind::BrokenPipe && file.is_none() && dumps.is_empty() => {}
        other => other?,
    }
    for dump in dumps {
        dump.write(&frames)?;
    }
    let Some((format, (staging, name))) = file else { return Ok(()) };
    if let Some(note) = format.leftovers(&staging, &name, &clip) {
        embedder.say(Severity::Warning, note);
    }
    Ok(staging.commit()?)
}

/// The frames a second for an export in `format`, or else of raw frames.
fn rate(args: &RenderArgs, plan: &Plan, format: Option<&FileFormat>) -> f64 {
    let clip_rate = plan.clip().and_then(|clip| clip.rate).filter(|_| plan.loop_seconds.is_none());
    let loop_seconds = plan.loop_seconds.or_else(|| plan.input_seconds(clip_rate?));
    match (args.fps, args.frames, loop_seconds) {
        (Some(fps), ..) => fps,
        (None, Some(count), Some(seconds)) if args.sheet => count as f64 / seconds,
        _ if format == Some(&FileFormat::Gif) => {
            plan.fps.unwrap_or(clip_rate.unwrap_or(Gif::MAX_FPS).min(Gif::MAX_FPS))
        }
        _ => plan.fps.or(clip_rate).unwrap_or(Time::DEFAULT_FPS),
    }
}

fn sheet_needs_png() -> Failure {
    Failure::Usage("--sheet writes one PNG: name the output NAME.png".into())
}

fn file_format(path: &Path, args: &RenderArgs) -> Outcome<FileFormat> {
    match FileFormat::of(path) {
        Some(FileFormat::Png) if args.sheet => Ok(FileFormat::Sheet { columns: args.columns }),
        _ if args.sheet => Err(sheet_needs_png()),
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
    Ok(Clip {
        start: args.start,
        frames: Some(count),
        sound: frames.plan().soundtrack().cloned(),
        ..Clip::of(frames.plan(), size, fps)
    })
}

fn encode(
    args: &RenderArgs,
    frames: &mut Frames,
    clip: &Clip,
    encoder: Option<Box<dyn Encoder>>,
    embedder: &dyn Embedder,
) -> Result<()> {
    let count = clip.frames.unwrap_or(1);
    let bar = terminal::progress(clip.start + count).with_message("rendering");
    let seen = if encoder.is_some() { count } else { 1 };
    let encoded = skip(frames, clip.start + count - seen, &bar).and_then(|()| {
        frames.read_ahead(seen);
        match encoder {
            Some(encoder) => export::encode(frames.take(seen as usize).inspect(|_| bar.inc(1)), args.scale, encoder),
            None => frames.next().transpose().map(|_| None),
        }
    });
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
