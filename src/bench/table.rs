//! A benchmark's figures for the terminal.

use comfy_table::{CellAlignment, Table, presets};

use super::report::{Machine, Report};
use crate::interop::Stages;

pub fn table(report: &Report) -> String {
    let Machine { gl, cl, driver, gl_api } = &report.machine;
    let mut text =
        format!("{} on {cl} (driver {driver}) and {gl} ({gl_api}). Times are in milliseconds.\n", report.sketch);
    for size in report.sizes() {
        let mut table = Table::new();
        let figures = ["in flight", "mean", "p50", "p95", "p99", "max", "latency", "cpu"];
        let size_name = size.to_string();
        table
            .load_style(presets::NOTHING)
            .set_header([size_name.as_str()].into_iter().chain(figures).chain(Stages::NAMES));
        for result in report.at(size) {
            let frame = result.frame_ms;
            let times = [frame.mean, frame.p50, frame.p95, frame.p99, frame.max, result.latency_ms.mean, result.cpu_ms]
                .map(Some);
            let times = times.into_iter().chain(Stages::NAMES.map(|name| result.stages_ms.get(name).copied()));
            let cells = times.map(|time| time.map_or("-".into(), |time| format!("{time:.3}")));
            table.add_row([result.case.clone(), result.in_flight.to_string()].into_iter().chain(cells));
        }
        table
            .column_iter_mut()
            .skip(1)
            .for_each(|column| column.set_padding((0, 1)).set_cell_alignment(CellAlignment::Right));
        text += &format!("\n{}\n", table.trim_fmt());
    }
    report
        .skipped
        .iter()
        .fold(text + "\n", |text, skipped| text + &format!("Skipped {}: {}\n", skipped.case, skipped.reason))
}
