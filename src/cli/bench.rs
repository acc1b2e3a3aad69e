//! `pixcl bench`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{
    args::BenchArgs,
    failure::{Failure, Outcome},
};
use crate::{
    Error, Result, Severity, Size, Sketch,
    bench::{self, compare::compare, report::BenchReport, verdict},
    embedder::{Embedder, SharedEmbedder},
    export::Staging,
    gl::offscreen,
    sketch::{Files, gallery},
};

const SIZES: [Size; 3] = [Size::new(320, 180), Size::new(1920, 1080), Size::new(3840, 2160)];

type Renderer = fn(&BenchReport) -> Result<Vec<u8>, Box<dyn std::error::Error>>;

/// A file that the results are to go into.
struct Output<'a> {
    path: &'a Path,
    staging: Staging,
    name: PathBuf,
    render: Renderer,
}

pub fn run(args: &BenchArgs, embedder: &SharedEmbedder) -> Outcome {
    // Whatever can be refused is, before any time is spent.
    let sketch = args.sketch.sketch(Sketch::file(gallery::path("plasma")));
    let mut files = Files::default();
    sketch.load(&mut files)?;
    let baseline = args.baseline.as_deref().map(BenchReport::read).transpose()?;
    let mut outputs = outputs(args, &files, &**embedder)?;
    let sizes = sizes(args)?;

    let options =
        bench::BenchOptions { sketch: &sketch, sizes: &sizes, frames: args.frames, route: args.route.route() };
    let mut report = offscreen::with_context(args.route.gl_api, |gl| bench::run(gl, &options, embedder))?;
    report.warnings.extend(verdict::noise_warning(&report));
    embedder.print(format!("{}{}\n", bench::table::table(&report), verdict::verdict(&report).join("\n")));
    for warning in &report.warnings {
        embedder.say(Severity::Warning, warning);
    }
    if !report.wrong.is_empty() {
        return Err(Failure::Result(format!("a wrong picture came from {}", report.wrong.join(", "))));
    }

    // A regression is a result, and is written like any other, though never over the baseline that shows it.
    let comparison = match &baseline {
        Some(baseline) => check(&report, baseline, &**embedder),
        None => Ok(()),
    };
    if comparison.is_err() {
        let real = |path: &Path| path.canonicalize().ok();
        outputs.retain(|output| real(output.path) != args.baseline.as_deref().and_then(real));
    }
    write(outputs, &report)?;
    comparison
}

fn sizes(args: &BenchArgs) -> Result<Vec<Size>> {
    let mut sizes = args.sizes.clone();
    if let Some(size) = &args.sketch.size {
        sizes.push(size.parse()?);
    }
    if sizes.is_empty() {
        sizes = SIZES.into();
    }
    sizes.sort_by_key(|size| (size.area(), size.width));
    sizes.dedup();
    Ok(sizes)
}

/// The files to write. None may replace one of the sketch's `files`, or another of them.
fn outputs<'a>(args: &'a BenchArgs, files: &Files, embedder: &dyn Embedder) -> Result<Vec<Output<'a>>> {
    let asked: [(_, Renderer); 3] = [
        (&args.json, |report| Ok(report.json().into())),
        (&args.csv, |report| Ok(bench::csv::csv(report)?)),
        (&args.plot, |report| Ok(bench::plot::svg(report)?.into())),
    ];
    let mut outputs: Vec<Output> = Vec::new();
    for (path, render) in asked {
        let Some(path) = path else { continue };
        let (staging, name) = Staging::beside(path, embedder)?;
        let mut in_use: Vec<_> = files.paths().chain(outputs.iter().map(|output| output.path)).collect();
        // Only the JSON can take the baseline's place.
        if args.json.as_ref() != Some(path) {
            in_use.extend(args.baseline.as_deref());
        }
        staging.spare(&in_use, [name.clone()].into_iter())?;
        outputs.push(Output { path, staging, name, render });
    }
    Ok(outputs)
}

/// Every output is made before the first is put in its place.
fn write(outputs: Vec<Output>, report: &BenchReport) -> Outcome {
    for Output { path, staging, name, render } in &outputs {
        let bytes =
            render(report).map_err(|error| Failure::Result(format!("cannot make {}: {error}", path.display())))?;
        fs::write(staging.path(name), bytes).map_err(Error::file("write", path))?;
    }
    for output in outputs {
        output.staging.commit()?;
    }
    Ok(())
}

fn check(report: &BenchReport, baseline: &BenchReport, embedder: &dyn Embedder) -> Outcome {
    let is_same_sketch = baseline.sketch.is_empty() || baseline.sketch == report.sketch;
    if baseline.machine != report.machine || !is_same_sketch {
        embedder.say(Severity::Warning, "the baseline is of another machine, driver or sketch");
    }
    if baseline.options != report.options {
        let list = |options: &[String]| if options.is_empty() { "none".into() } else { options.join(", ") };
        let text = format!(
            "the baseline lists other options ({}) than this run has ({})",
            list(&baseline.options),
            list(&report.options)
        );
        embedder.say(Severity::Warning, text);
    }
    let Some(comparisons) = compare(report, baseline) else {
        return Err(Failure::Usage("the baseline has no case and size in common with this run".into()));
    };
    let lines: Vec<_> = comparisons.iter().map(|comparison| comparison.text.as_str()).collect();
    embedder.print(format!("\nAgainst the baseline:\n  {}\n", lines.join("\n  ")));
    match comparisons.iter().filter(|comparison| comparison.is_regression).count() {
        0 => Ok(()),
        count => Err(Failure::Result(format!("{count} of {} cases show a regression beyond the noise", lines.len()))),
    }
}
