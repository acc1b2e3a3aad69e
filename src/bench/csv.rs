//! A benchmark's figures as CSV: a row for each result.

use super::report::Report;
use crate::{interop::Stages, stats::Summary};

/// A name from a user or a driver. A spreadsheet would run one that starts like a formula.
fn text(name: &str) -> String {
    if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{name}") } else { name.into() }
}

pub fn csv(report: &Report) -> Result<Vec<u8>, csv::Error> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let summaries = ["frame", "latency"]
        .into_iter()
        .flat_map(|of| ["mean", "p50", "p95", "p99", "max"].map(|figure| format!("{of}_{figure}_ms")));
    let plain = ["case", "width", "height", "in_flight", "frames", "verified", "cpu_ms"].map(String::from);
    let names = ["sketch", "cl", "gl"].map(String::from);
    writer.write_record(
        plain.into_iter().chain(summaries).chain(Stages::NAMES.map(|name| format!("{name}_ms"))).chain(names),
    )?;
    for it in &report.results {
        let plain: [&dyn ToString; 7] =
            [&it.case, &it.width, &it.height, &it.in_flight, &it.frames, &it.verified, &it.cpu_ms];
        let summaries = [it.frame_ms, it.latency_ms]
            .into_iter()
            .flat_map(|Summary { mean, p50, p95, p99, max }| [mean, p50, p95, p99, max].map(Some));
        let times = summaries
            .chain(Stages::NAMES.map(|name| it.stages_ms.get(name).copied()))
            .map(|time| time.map(|time| time.to_string()).unwrap_or_default());
        let names = [&report.sketch, &report.machine.cl, &report.machine.gl].map(|name| text(name));
        writer.write_record(plain.map(ToString::to_string).into_iter().chain(times).chain(names))?;
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}
