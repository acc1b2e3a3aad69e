//! A benchmark's figures as CSV: a row for each result.

use strum::VariantArray;

use super::report::{BenchReport, Measured};
use crate::{interop::Stage, stats::Summary};

/// A name from a user or a driver. A spreadsheet would run one that starts like a formula.
fn text(name: &str) -> String {
    if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{name}") } else { name.into() }
}

/// Each column's heading, with its cell for `result`.
fn cells(report: &BenchReport, result: &Measured) -> Vec<(String, String)> {
    let mut cells = Vec::new();
    let mut add = |heading: &str, cell: &dyn ToString| cells.push((heading.into(), cell.to_string()));
    add("case", &result.case);
    add("width", &result.width);
    add("height", &result.height);
    add("in_flight", &result.in_flight);
    add("frames", &result.frames);
    add("verified", &result.verified);
    add("cpu_ms", &result.cpu_ms.map(|time| time.to_string()).unwrap_or_default());
    for (subject, Summary { mean, p50, p95, p99, max }) in [("frame", result.frame_ms), ("latency", result.latency_ms)]
    {
        for (figure, time) in [("mean", mean), ("p50", p50), ("p95", p95), ("p99", p99), ("max", max)] {
            add(&format!("{subject}_{figure}_ms"), &time);
        }
    }
    for &stage in Stage::VARIANTS {
        add(&format!("{stage}_ms"), &result.stage(stage).map(|time| time.to_string()).unwrap_or_default());
    }
    add("sketch", &text(&report.sketch));
    add("cl", &text(&report.machine.cl));
    add("gl", &text(&report.machine.gl));
    cells
}

pub fn csv(report: &BenchReport) -> Result<Vec<u8>, csv::Error> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for (index, result) in report.results.iter().enumerate() {
        let (headings, row): (Vec<_>, Vec<_>) = cells(report, result).into_iter().unzip();
        if index == 0 {
            writer.write_record(headings)?;
        }
        writer.write_record(row)?;
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}
