//! A benchmark's figures for the terminal.

use comfy_table::{CellAlignment, Table, presets};
use strum::VariantArray;

use super::report::{BenchReport, Machine, Measured};
use crate::{Size, interop::Stage};

pub fn table(report: &BenchReport) -> String {
    let Machine { gl, cl, driver, gl_api } = &report.machine;
    let mut text =
        format!("{} on {cl} (driver {driver}) and {gl} ({gl_api}). Times are in milliseconds.\n", report.sketch);
    for size in report.sizes() {
        text += &format!("\n{}\n", table_at(report, size).trim_fmt());
        if let Some(result) = report.at(size).find(|result| result.passes.len() > 1) {
            let passes: Vec<_> =
                result.passes.iter().map(|pass| format!("{} {:.3}", pass.name, pass.kernel_ms)).collect();
            text += &format!(" Passes on {}: {}\n", result.label(), passes.join(", "));
        }
    }
    text += "\n";
    for skipped in &report.skipped {
        text += &format!("Skipped {}: {}\n", skipped.case, skipped.reason);
    }
    text
}

fn table_at(report: &BenchReport, size: Size) -> Table {
    let mut headings = vec![size.to_string()];
    headings.extend(["in flight", "mean", "p50", "p95", "p99", "max", "latency", "cpu"].map(String::from));
    headings.extend(Stage::VARIANTS.iter().map(Stage::to_string));
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(headings);
    table.add_rows(report.at(size).map(row));
    for column in table.column_iter_mut().skip(1) {
        column.set_padding((0, 1)).set_cell_alignment(CellAlignment::Right);
    }
    table
}

fn row(result: &Measured) -> Vec<String> {
    let frame = result.frame_ms;
    let cell = |time: Option<f64>| time.map_or("-".into(), |time| format!("{time:.3}"));
    let mut cells = vec![result.case.clone(), result.in_flight.to_string()];
    let times = [frame.mean, frame.p50, frame.p95, frame.p99, frame.max, result.latency_ms.mean];
    cells.extend(times.map(Some).map(cell));
    cells.push(cell(result.cpu_ms));
    cells.extend(Stage::VARIANTS.iter().map(|&stage| cell(result.stage(stage))));
    cells
}
