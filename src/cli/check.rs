//! `pixcl check`.

use super::{args::CheckArgs, failure::Outcome};
use crate::{
    Frames, Result, Severity, Sketch,
    embedder::{Embedder, SharedEmbedder},
    sketch::{Files, plan::Plan},
    terminal,
};

/// Builds `sketch`, and tells the user of its warnings.
pub fn open(sketch: &Sketch, files: &mut Files, embedder: &SharedEmbedder) -> Result<Frames> {
    let mut frames = terminal::muted(|| Frames::load(sketch, files, embedder.clone()))?;
    embedder.say_diagnostics(&frames.take_warnings());
    Ok(frames)
}

pub fn run(args: &CheckArgs, embedder: &SharedEmbedder) -> Outcome {
    let sketch = args.sketch.sketch(Sketch::default());
    let mut frames = open(&sketch, &mut Files::default(), embedder)?;
    embedder.print(frames.plan().describe(&frames.plan().values(&sketch.values)?));
    frames.next().transpose()?;
    embedder.say_diagnostics(&frames.take_warnings());
    if !args.write {
        advise_on_guesses(frames.plan(), &**embedder);
        return Ok(());
    }
    let changed = sketch.write_pragmas(&sketch.pragmas_to_settle(frames.plan()))?;
    for path in &changed {
        embedder.say(Severity::Note, format!("wrote the pragmas into {}", path.display()));
    }
    if changed.is_empty() {
        embedder.say(Severity::Note, "the file says it all already, so it is unchanged");
    }
    Ok(())
}

pub fn advise_on_guesses(plan: &Plan, embedder: &dyn Embedder) {
    if plan.guesses.iter().any(|guess| guess.warning().is_some()) {
        let advice = "--pragma 'TEXT' tries a pragma, and `pixcl check FILE --write` puts the guesses into the file";
        embedder.say(Severity::Note, advice);
    }
}
