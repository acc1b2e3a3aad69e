//! `pixcl render` and `pixcl check`: the commands that need OpenCL alone.

use std::{fs::File, io::ErrorKind};

use super::args::{CheckArgs, RenderArgs};
use crate::{
    Error, Frames, Result, Severity, Size, Sketch,
    export::{self, Clip, Gif, Kind, Raw, Staging},
    live::child::{self, Activity, Report},
    sketch::Files,
    terminal,
};

fn open(sketch: &Sketch, fps: f64, files: &mut Files) -> Result<Frames> {
    child::report(&Report::Doing(Activity::Compiling));
    let mut frames = terminal::muted(|| Frames::load(sketch, fps, files))?;
    child::report(&Report::Doing(Activity::Other));
    frames.announce_launches(|launches| child::report(&Report::Doing(Activity::Running(launches))));
    terminal::diagnostics(&frames.take_warnings());
    Ok(frames)
}

pub fn check(args: &CheckArgs) -> Result<()> {
    let sketch = args.sketch.sketch(Sketch::default());
    let mut frames = open(&sketch, 60.0, &mut Files::default())?;
    child::print(frames.plan().describe(&frames.plan().values(&sketch.values)?));
    frames.next().transpose()?;
    terminal::diagnostics(&frames.take_warnings());
    if args.write {
        let changed = sketch.write_pragmas(&sketch.pragmas_to_settle(frames.plan()))?;
        for path in &changed {
            terminal::say(Severity::Note, format!("wrote the pragmas into {}", path.display()));
        }
        if changed.is_empty() {
            terminal::say(Severity::Note, "the file says it all already, so it is unchanged");
        }
    } else {
        advise_on_guesses(&frames);
    }
    Ok(())
}

fn advise_on_guesses(frames: &Frames) {
    if frames.plan().guesses.iter().any(|guess| guess.warning().is_some()) {
        let advice = "--pragma 'TEXT' tries a pragma, and `pixcl check FILE --write` puts the guesses into the file";
        terminal::say(Severity::Note, advice);
    }
}

/// `stream` is standard output, where the frames are to go there.
pub fn render(args: &RenderArgs, stream: Option<File>) -> Result<()> {
    let kind = Kind::of(&args.output, args.sheet)?;
    let staging = stream.is_none().then(|| Staging::beside(&args.output)).transpose()?;
    let fps = args.fps.unwrap_or(if kind == Kind::Gif { Gif::MAX_FPS } else { 60.0 });
    let mut files = Files::default();
    let mut frames = open(&args.sketch.sketch(Sketch::default()), fps, &mut files)?;

    let count =
        args.frames.or(matches!(kind, Kind::Png | Kind::Raw).then_some(1)).or(frames.loop_len()).unwrap_or_else(|| {
            terminal::say(Severity::Note, "the sketch has no `loop`, so this is one second: --frames sets the length");
            fps.ceil() as u64
        });
    let Size { width, height } = frames.size();
    let clip = Clip {
        size: Size::new(width * args.scale, height * args.scale).checked()?,
        start: args.start,
        frames: Some(count),
        ..Clip::of(frames.plan(), frames.size(), fps)
    };
    let encoder = match (&staging, stream) {
        (Some((staging, name)), _) => {
            staging.spare(files.paths(), |other| kind.writes(name, &clip, other))?;
            kind.encoder(staging, name, &clip)?
        }
        (None, stream) => Box::new(Raw(stream.expect("there is a stream where there is no staging"))),
    };

    let bar = terminal::progress(args.start + count).with_message("rendering");
    // Steps of a hundredth keep the bar moving, and cost nothing where there is no state to compute.
    for step in (0..args.start).step_by(args.start as usize / 100 + 1) {
        let skipped = (args.start / 100 + 1).min(args.start - step);
        frames.pass_over(skipped)?;
        bar.inc(skipped);
    }
    frames.read_ahead(count);
    let encoded = export::encode(frames.by_ref().take(count as usize).inspect(|_| bar.inc(1)), args.scale, encoder);
    drop(bar);
    terminal::diagnostics(&frames.take_warnings());
    advise_on_guesses(&frames);
    match encoded {
        // The reader has seen enough.
        Err(Error::Io { source, .. }) if kind == Kind::Raw && source.kind() == ErrorKind::BrokenPipe => {}
        other => other?.into_iter().for_each(|note| terminal::say(Severity::Note, note)),
    }
    staging.map_or(Ok(()), |(staging, _)| staging.commit())
}
