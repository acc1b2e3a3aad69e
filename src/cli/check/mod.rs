//! `pixcl check`.

pub mod deep;
pub mod oclgrind;

use std::time::Duration;

use super::{
    args::CheckArgs,
    failure::{Failure, Outcome},
};
use crate::{
    Error, FaultError, Frames, Result, Severity, Sketch, cl,
    embedder::{Embedder, SharedEmbedder},
    live::console,
    run::NanSearch,
    sketch::{Files, debug::Focus, plan::Plan},
    system, terminal,
};

/// Builds `sketch`, and tells the user of its warnings.
pub fn open(sketch: &Sketch, files: &mut Files, embedder: &SharedEmbedder) -> Result<Frames> {
    let mut frames = terminal::muted(|| Frames::load(sketch, files, embedder.clone()))?;
    embedder.say_diagnostics(&frames.take_warnings());
    Ok(frames)
}

pub fn run(args: &CheckArgs, embedder: &SharedEmbedder) -> Outcome {
    let sketch = args.sketch.sketch(Sketch::default());
    let mut debugged = sketch.clone();
    debugged.debugging.asserts = true;
    let mut frames = open(&debugged, &mut Files::default(), embedder)?;
    match args.at {
        None => embedder.print(frames.plan().describe(&frames.plan().values(&sketch.values)?)),
        Some(pixel) => {
            debugged.debugging.focus = Some(focus_on(pixel, &frames)?);
            frames = terminal::muted(|| Frames::load(&debugged, &mut Files::default(), embedder.clone()))?;
        }
    }
    let first = if frames.plan().is_stateless() { args.start } else { 0 };
    if args.deep {
        let faults = deep::run(&sketch, frames.plan(), args.start - first + 1, embedder)?;
        if !faults.is_empty() {
            return Err(Error::Sketch(faults).into());
        }
        embedder.say(Severity::Note, "Oclgrind found no access out of bounds, no race and no divergent barrier");
    }
    frames.pass_over(first)?;
    frames.search_for_nans(NanSearch::Always);
    let outcome = if frames.plan().debugging.is_on() {
        hear_frames(&mut frames, first..=args.start, &**embedder)
    } else {
        frames.nth((args.start - first) as usize).transpose().map(drop)
    };
    embedder.say_diagnostics(&frames.take_warnings());
    outcome?;
    if !args.write {
        advise_on_guesses(frames.plan(), &**embedder);
        return Ok(());
    }
    let changed = sketch.write_pragmas(&sketch.pragmas_to_settle(frames.plan()))?;
    for path in &changed {
        embedder.say(Severity::Note, format!("wrote the pragmas into {}", path.display()));
    }
    if args.sketch.has_options_without_pragma() {
        embedder.say(Severity::Warning, "-D, -I and --seed have no pragma, so give them again for the same picture");
    }
    if changed.is_empty() {
        embedder.say(Severity::Note, "the file says it all already, so it is unchanged");
    }
    Ok(())
}

fn focus_on(pixel @ [x, y]: [u32; 2], frames: &Frames) -> Outcome<Focus> {
    let canvas = frames.size();
    let focus = Focus::on(pixel, canvas, frames.plan());
    // An item of a list is asked for as N,0.
    let is_in_row = x < canvas.width || y == 0;
    let has_it = |items: [usize; 2]| focus.item_among(items).is_some() && (is_in_row || items[1] > 1);
    if frames.plan().passes.iter().any(|pass| has_it(pass.items.on(canvas))) {
        Ok(focus)
    } else {
        let launches = frames.plan().describe_launches(canvas);
        Err(Failure::Usage(format!("no pass has an item for {x},{y}: the sketch runs {launches}")))
    }
}

/// Computes the frames with these `numbers` until an assertion fails, and tells what the last of them has said.
fn hear_frames(frames: &mut Frames, numbers: std::ops::RangeInclusive<u64>, embedder: &dyn Embedder) -> Result<()> {
    const PATIENCE: Duration = Duration::from_secs(20);
    let (sender, transcripts) = crossbeam_channel::unbounded();
    console::listen(move |transcript| drop(sender.send(transcript)))?;
    frames.runner_mut().mark_speech()?;
    let mut story = Vec::new();
    let mut failures = Vec::new();
    for number in numbers {
        frames.next().transpose()?;
        cl::finish(&frames.runner().queue())?;
        system::flush_c_output();
        let transcript = transcripts.recv_timeout(PATIENCE).map_err(|_| FaultError::Mute)?;
        let plan = frames.plan();
        if failures.is_empty() {
            failures = transcript.failed_assertions(plan, frames.size(), number);
        }
        if plan.debugging.focus.is_some() {
            story = transcript.story(plan, frames.size());
            continue;
        }
        for line in transcript.first_lines(plan, usize::MAX) {
            embedder.tell(Severity::Note, &line);
        }
        if !failures.is_empty() {
            break;
        }
    }
    embedder.print(story.into_iter().map(|line| line + "\n").collect());
    if failures.is_empty() { Ok(()) } else { Err(Error::Sketch(failures)) }
}

pub fn advise_on_guesses(plan: &Plan, embedder: &dyn Embedder) {
    if plan.guesses.iter().any(|guess| guess.warning().is_some()) {
        let advice = "--pragma 'TEXT' tries a pragma, and `pixcl check FILE --write` puts the guesses into the file";
        embedder.say(Severity::Note, advice);
    }
}
