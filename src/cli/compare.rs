//! `pixcl compare` and `pixcl tune`.

use std::{fs, path::Path};

use super::{
    args::{CompareArgs, TuneArgs},
    failure::{Failure, Outcome},
};
use crate::{
    Error, Severity, Sketch,
    compare::{self, Arena, Candidate, Tolerance},
    embedder::SharedEmbedder,
    export::Staging,
    sketch::{Files, source::PragmaLine},
    terminal,
};

/// Each may need a process of its own, with its own memory on the device.
const MOST_CANDIDATES: usize = 48;

fn candidates(args: &CompareArgs) -> Outcome<Vec<Candidate>> {
    let count =
        args.vary.iter().fold(1 + args.others.len(), |count, variation| count.saturating_mul(variation.count()));
    if count > MOST_CANDIDATES {
        return Err(Failure::Usage(format!("{count} candidates are past the limit of {MOST_CANDIDATES}")));
    }
    let sketch = args.sketch.sketch(Sketch::default());
    let paths = args.sketch.file.iter().chain(&args.others);
    let mut candidates: Vec<_> =
        paths.map(|path| Candidate::new(path.display().to_string(), sketch.clone().moved_to(path))).collect();
    for variation in &args.vary {
        let varied: crate::Result<Vec<_>> = candidates.iter().map(|candidate| variation.apply(candidate)).collect();
        candidates = varied?.concat();
    }
    Ok(candidates)
}

pub fn compare(args: &CompareArgs, embedder: &SharedEmbedder) -> Outcome {
    let candidates = candidates(args)?;
    let output = args.json.as_deref().map(|path| Staging::beside(path, &**embedder)).transpose()?;
    if let Some((staging, name)) = &output {
        let mut files = Files::default();
        for candidate in &candidates {
            let _ = candidate.sketch.load(&mut files);
        }
        staging.spare(&files.every_file().collect::<Vec<&Path>>(), [name.clone()].into_iter())?;
    }
    let comparison = compare::compare(&mut Arena::default(), candidates, &terminal::progress(1));
    embedder.say_diagnostics(&comparison.warnings);
    embedder.print(comparison.table());
    if let Some((staging, name)) = output {
        fs::write(staging.path(&name), comparison.json()).map_err(Error::file("write", &staging.target(&name)))?;
        staging.commit()?;
    }
    if comparison.candidates.iter().all(|candidate| candidate.error.is_some()) {
        return Err(Failure::Result("no candidate ran".into()));
    }
    Ok(())
}

pub fn tune(args: &TuneArgs, embedder: &SharedEmbedder) -> Outcome {
    let sketch = args.sketch.sketch(Sketch::default());
    let fingerprint = || {
        let mut files = Files::default();
        sketch.load(&mut files).map(|_| files.fingerprint())
    };
    let at_start = fingerprint()?;
    if args.write && sketch.own_file().is_none() {
        return Err(crate::UsageError::NoFile.into());
    }
    let tolerance = if args.exact { Tolerance::Exact } else { Tolerance::Slight };
    let tuned = compare::tune(&sketch, tolerance, args.seconds, &terminal::progress(1)).map_err(Failure::Result)?;
    embedder.say_diagnostics(&tuned.warnings);
    if fingerprint().ok() != Some(at_start) {
        return Err(Failure::Result(
            "the sketch was changed during the search, so the result is void: tune again".into(),
        ));
    }
    if !sketch.values.is_empty() && !tuned.pragmas.is_empty() {
        let advice = "the pictures were compared only with the values of --set: at the file's own, they may differ";
        embedder.say(Severity::Warning, advice);
    }
    // What is printed can be pasted into the sketch.
    let remarks = tuned.remarks.iter().map(|remark| format!("// {remark}\n"));
    let pragmas = tuned.pragmas.iter().map(|pragma| format!("#pragma pixcl {pragma}\n"));
    embedder.print(remarks.chain(pragmas).collect());
    if args.write {
        let pragmas: Vec<_> = tuned.pragmas.iter().map(|pragma| PragmaLine::given(pragma)).collect();
        for path in sketch.write_pragmas(&pragmas)? {
            embedder.say(Severity::Note, format!("wrote the pragmas into {}", path.display()));
        }
    }
    Ok(())
}
