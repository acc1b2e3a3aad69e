//! `pixcl bench`.

use std::fs;

use super::args::BenchArgs;
use crate::{
    Error, Result, Severity, Size, Sketch,
    bench::{self, compare::compare, report::Report, verdict},
    export::Staging,
    gl::offscreen,
    live::child,
    sketch::{Files, gallery},
    terminal,
};

const SIZES: [Size; 3] = [Size::new(320, 180), Size::new(1920, 1080), Size::new(3840, 2160)];

type Format = fn(&Report) -> Result<Vec<u8>, Box<dyn std::error::Error>>;

pub fn run(args: &BenchArgs) -> Result<()> {
    // Whatever can be refused is, before any time is spent.
    let sketch = args.sketch.sketch(Sketch::file(gallery::path("plasma")));
    let mut files = Files::default();
    sketch.load(&mut files)?;
    let baseline = args.baseline.as_deref().map(Report::read).transpose()?;
    let formats: [(_, Format); 3] = [
        (&args.json, |report| Ok(report.json().into())),
        (&args.csv, |report| Ok(bench::csv::csv(report)?)),
        (&args.plot, |report| Ok(bench::plot::svg(report)?.into())),
    ];
    let outputs = formats.into_iter().filter_map(|(path, format)| Some((path.as_ref()?, format)));
    let mut outputs: Vec<_> =
        outputs.map(|(path, format)| Ok((path, Staging::beside(path)?, format))).collect::<Result<_>>()?;
    for (at, (path, (staging, name), _)) in outputs.iter().enumerate() {
        // Only the JSON can take the baseline's place.
        let baseline = args.baseline.as_deref().filter(|_| args.json.as_ref() != Some(path));
        let earlier = outputs[..at].iter().map(|(path, ..)| path.as_path());
        staging.spare(files.paths().chain(baseline).chain(earlier), |other| other == name)?;
    }
    let asked = args.sketch.size.iter().map(|size| size.parse()).chain(args.sizes.iter().copied().map(Ok));
    let mut sizes =
        asked.collect::<Result<Vec<_>>>().map(|sizes| if sizes.is_empty() { SIZES.into() } else { sizes })?;
    sizes.sort_by_key(|size| (size.area(), size.width));
    sizes.dedup();

    let options = bench::Options { sketch: &sketch, sizes: &sizes, frames: args.frames, route: args.route.route() };
    let mut report = offscreen::with_context(args.route.gl_api, |gl| bench::run(gl, &options))?;
    report.warnings.extend(verdict::noise_warning(&report));
    child::print(format!("{}{}\n", bench::table::table(&report), verdict::verdict(&report).join("\n")));
    report.warnings.iter().for_each(|warning| terminal::say(Severity::Warning, warning));
    if !report.wrong.is_empty() {
        return Err(Error::Fault(format!("a wrong picture came from {}", report.wrong.join(", "))));
    }
    // A regression is a result, and is written like any other, though never over the baseline that shows it.
    let compared = baseline.map_or(Ok(()), |baseline| check(&report, &baseline));
    let real = |path: &std::path::Path| path.canonicalize().ok();
    outputs.retain(|(path, ..)| compared.is_ok() || real(path) != args.baseline.as_deref().and_then(real));
    for (path, (staging, name), format) in &outputs {
        let bytes =
            format(&report).map_err(|error| Error::Export(format!("cannot make {}: {error}", path.display())))?;
        fs::write(staging.path(name), bytes).map_err(Error::file("write", path))?;
    }
    outputs.into_iter().try_for_each(|(_, (staging, _), _)| staging.commit()).and(compared)
}

fn check(report: &Report, baseline: &Report) -> Result<()> {
    if baseline.machine != report.machine || ![&report.sketch, ""].contains(&baseline.sketch.as_str()) {
        terminal::say(Severity::Warning, "the baseline is of another machine, driver or sketch");
    }
    let lines = compare(report, baseline)?;
    child::print(
        lines.iter().fold("\nAgainst the baseline:\n".into(), |text: String, (line, _)| text + "  " + line + "\n"),
    );
    match lines.iter().filter(|(_, is_regression)| *is_regression).count() {
        0 => Ok(()),
        count => Err(Error::Limit(format!("{count} of {} cases show a regression beyond the noise", lines.len()))),
    }
}
