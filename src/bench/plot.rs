//! A benchmark as SVG: frame time against size, and each case's stages.

use std::error::Error;

use plotters::{coord::Shift, prelude::*};

use strum::VariantArray;

use super::{
    case::Case,
    report::{BenchReport, Measured},
};
use crate::{Route, Size, interop::Stage};

type Drawn = Result<(), Box<dyn Error>>;
type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

const FONT: &str = "sans-serif";

fn case_colour(case: Case) -> RGBColor {
    match case {
        Case::Route(Route::External) => RGBColor(0, 114, 178),
        Case::Route(Route::GlSharing) => RGBColor(0, 158, 115),
        Case::Route(Route::Readback) => RGBColor(230, 159, 0),
        Case::Textbook => RGBColor(204, 121, 167),
        Case::NaiveReadback => RGBColor(213, 94, 0),
        Case::KernelOnly => RGBColor(170, 170, 170),
        Case::DrawOnly => RGBColor(80, 80, 80),
    }
}

/// The height of the plot of frame times.
const TOP: u32 = 440;

pub fn svg(report: &BenchReport) -> Result<String, Box<dyn Error>> {
    let mut svg = String::new();
    let sizes = report.sizes();
    let rows = sizes.iter().map(|&size| report.at(size).count() as u32).max().unwrap_or(1);
    let height = TOP + 30 + (20 * rows + 64) * sizes.len() as u32;
    draw(&SVGBackend::with_string(&mut svg, (960, height)).into_drawing_area(), report, &sizes)?;
    Ok(svg)
}

fn draw(root: &Area, report: &BenchReport, sizes: &[Size]) -> Drawn {
    root.fill(&WHITE)?;
    let (upper, lower) = root.split_vertically(TOP);
    // Control characters are not allowed in XML, even escaped.
    let title: String =
        format!("{} on {}", report.sketch, report.machine.cl).chars().filter(|c| !c.is_control()).collect();
    frame_times(&upper.titled(&title, (FONT, 22))?, report, sizes)?;
    let (key, lower) = lower.split_vertically(30);
    for (index, &stage) in Stage::VARIANTS.iter().enumerate() {
        let x = 200 + 100 * index as i32;
        key.draw(&Rectangle::new([(x, 10), (x + 12, 22)], stage_colour(stage).filled()))?;
        key.draw(&Text::new(stage.to_string(), (x + 18, 11), (FONT, 15)))?;
    }
    for (area, &size) in lower.split_evenly((sizes.len(), 1)).iter().zip(sizes) {
        stages(area, &report.at(size).collect::<Vec<_>>(), size)?;
    }
    Ok(root.present()?)
}

fn stage_colour(stage: Stage) -> RGBColor {
    let [r, g, b] = stage.colour();
    RGBColor(r, g, b)
}

fn frame_times(area: &Area, report: &BenchReport, sizes: &[Size]) -> Drawn {
    let span = |values: Vec<f64>| {
        values.iter().copied().fold(f64::MAX, f64::min) / 1.5..values.iter().copied().fold(0.0, f64::max) * 1.5
    };
    let areas: Vec<_> = sizes.iter().map(|size| size.area() as f64).collect();
    let times = span(report.results.iter().map(|result| result.frame_ms.mean).collect());
    let (plot, legend) = area.split_horizontally(740);
    let mut chart = (ChartBuilder::on(&plot).margin(12).x_label_area_size(30).y_label_area_size(64))
        .build_cartesian_2d(span(areas.clone()).log_scale(), times.clone().log_scale())?;
    (chart
        .configure_mesh()
        .disable_x_mesh()
        .x_label_formatter(&|_| String::new())
        .set_tick_mark_size(LabelAreaPosition::Bottom, 0)
        .light_line_style(WHITE)
        .label_style((FONT, 14)))
    .y_desc("mean frame time, ms")
    .y_label_formatter(&|time| format!("{}", *time as f32))
    .draw()?;
    for size in sizes {
        let (x, y) = chart.backend_coord(&(size.area() as f64, times.start));
        let (left, top) = plot.get_base_pixel();
        plot.draw(&Text::new(size.to_string(), (x - left - 30, y - top + 8), (FONT, 14)))?;
    }
    for (row, first) in report.at(sizes[0]).enumerate() {
        let same = |result: &&Measured| result.is_same_case(first);
        let points: Vec<_> = sizes
            .iter()
            .filter_map(|&size| Some((size.area() as f64, report.at(size).find(same)?.frame_ms.mean)))
            .collect();
        let colour = first.known_case().map_or(BLACK, case_colour);
        let style = colour.stroke_width(if first.in_flight > 1 { 4 } else { 1 });
        let y = 30 + 24 * row as i32;
        chart.draw_series(LineSeries::new(points.clone(), style))?;
        chart.draw_series(points.into_iter().map(|point| Circle::new(point, 3, colour.filled())))?;
        legend.draw(&PathElement::new([(0, y), (24, y)], style))?;
        legend.draw(&Text::new(first.label(), (32, y - 5), (FONT, 15)))?;
    }
    Ok(())
}

/// A bar of stages for each case, and a tick at its frame time, which is shorter where frames overlap.
fn stages(area: &Area, results: &[&Measured], size: Size) -> Drawn {
    let longest = results.iter().map(|it| it.stages_ms.values().sum::<f64>().max(it.frame_ms.mean)).fold(0.0, f64::max);
    let mut chart = (ChartBuilder::on(area)
        .caption(format!("Stages at {size}, in ms. The tick is the frame time."), (FONT, 16)))
    .margin(6)
    .margin_left(200)
    .margin_right(30)
    .x_label_area_size(24)
    .build_cartesian_2d(0.0..longest * 1.02, 0.0..results.len() as f64)?;
    chart.configure_mesh().disable_y_mesh().light_line_style(WHITE).label_style((FONT, 13)).draw()?;
    for (row, result) in results.iter().rev().enumerate() {
        let low = row as f64;
        let mut left = 0.0;
        for &stage in Stage::VARIANTS {
            let right = left + result.stage(stage).unwrap_or(0.0);
            chart.draw_series([Rectangle::new(
                [(left, low + 0.15), (right, low + 0.85)],
                stage_colour(stage).filled(),
            )])?;
            left = right;
        }
        chart.draw_series([PathElement::new(
            [low, low + 1.0].map(|y| (result.frame_ms.mean, y)),
            BLACK.stroke_width(2),
        )])?;
        let y = chart.backend_coord(&(0.0, low + 0.5)).1 - area.get_base_pixel().1;
        area.draw(&Text::new(result.label(), (20, y - 5), (FONT, 14)))?;
    }
    Ok(())
}
