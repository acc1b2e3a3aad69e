//! What a benchmark's figures come to, in plain words.

use super::{
    case::Case,
    report::{BenchReport, Measured},
};
use crate::{Route, Size};

/// A standard error above this share of the mean makes a run noisy.
const NOISY: f64 = 0.05;
const READBACK: Case = Case::Route(Route::Readback);

/// The quickest result at `size` among the cases that are `wanted`.
fn best(report: &BenchReport, size: Size, wanted: impl Fn(Case) -> bool) -> Option<&Measured> {
    let results = report.at(size).filter(|result| result.known_case().is_some_and(&wanted));
    results.min_by(|a, b| a.frame_ms.mean.total_cmp(&b.frame_ms.mean))
}

/// How the speed of `one` stands to that of `other`, give or take two standard errors.
fn ratio(one: &Measured, other: &Measured) -> String {
    let ratio = other.frame_ms.mean / one.frame_ms.mean;
    let doubt = match one.noise_ms {
        Some(_) => format!(" ± {:.2}", 2.0 * ratio * one.noise().hypot(other.noise())),
        None => String::new(),
    };
    format!("{ratio:.2}{doubt} times as fast as {}", other.label())
}

pub fn verdict(report: &BenchReport) -> Vec<String> {
    let mut lines: Vec<_> = report.sizes().into_iter().flat_map(|size| verdict_at(report, size)).collect();
    lines.extend(Route::ALL.into_iter().filter(|route| !route.copies()).filter_map(|route| crossover(report, route)));
    lines
}

fn verdict_at(report: &BenchReport, size: Size) -> Vec<String> {
    let of = |wanted| best(report, size, |case| case == wanted);
    let Some(fastest) = best(report, size, |case| matches!(case, Case::Route(_))) else { return Vec::new() };
    let time = fastest.frame_ms.mean;
    let mut lines = vec![format!(
        "At {size} the fastest route is {}: {time:.3} ms a frame, {:.0} fps.",
        fastest.label(),
        1000.0 / time
    )];

    let interop = best(report, size, |case| matches!(case, Case::Route(route) if !route.copies()));
    if let (Some(kernel), Some(draw)) = (of(Case::KernelOnly), of(Case::DrawOnly)) {
        let floor = kernel.frame_ms.mean + draw.frame_ms.mean;
        let name = if interop.is_some() { "Interop" } else { "Read-back" };
        let time = interop.unwrap_or(fastest).frame_ms.mean;
        let side = if time >= floor { "above" } else { "below" };
        let gap = (time - floor).abs();
        lines.push(format!(
            "  {name} is {gap:.3} ms {side} the floor of kernel plus draw, {floor:.3} ms ({:.2} times).",
            time / floor
        ));
    }
    for (name, one, others) in
        [("Interop", interop, &[Case::Textbook, READBACK][..]), ("Read-back", of(READBACK), &[Case::NaiveReadback])]
    {
        let ratios: Vec<_> = others.iter().filter_map(|&other| Some(ratio(one?, of(other)?))).collect();
        if !ratios.is_empty() {
            lines.push(format!("  {name} is {}.", ratios.join(", and ")));
        }
    }
    lines
}

/// By how many milliseconds a route is ahead of read-back at one size.
#[derive(Clone, Copy)]
struct Lead {
    size: Size,
    time: f64,
}

/// Where `route` overtakes read-back. Both take a fixed time plus a time for each pixel, so it is interpolated by area.
fn crossover(report: &BenchReport, route: Route) -> Option<String> {
    let mean = |size, wanted| Some(best(report, size, |case| case == wanted)?.frame_ms.mean);
    let lead = |size| Some(Lead { size, time: mean(size, READBACK)? - mean(size, Case::Route(route))? });
    let leads: Vec<_> = report.sizes().into_iter().filter_map(lead).collect();
    let Some(&[small, large]) = leads.array_windows().find(|[a, b]| (a.time > 0.0) != (b.time > 0.0)) else {
        let comparison = if leads.first()?.time > 0.0 { "faster" } else { "slower" };
        return Some(format!("{route} is {comparison} than readback at every size measured."));
    };
    let share = small.time / (small.time - large.time);
    let area = small.size.area() as f64 + (large.size.area() - small.size.area()) as f64 * share;
    let scale = (area / large.size.area() as f64).sqrt();
    let [width, height] =
        [large.size.width, large.size.height].map(|side| (f64::from(side) * scale / 10.0).round() * 10.0);
    let [winner, loser] = if large.time > 0.0 { [route, Route::Readback] } else { [Route::Readback, route] };
    Some(format!("{winner} overtakes {loser} at about {width}x{height}."))
}

pub fn noise_warning(report: &BenchReport) -> Option<String> {
    let worst =
        report.results.iter().max_by(|a, b| a.noise().total_cmp(&b.noise())).filter(|worst| worst.noise() > NOISY)?;
    Some(format!(
        "this run is noisy: {} at {} is uncertain by {:.0}%; close other programs",
        worst.label(),
        worst.size(),
        200.0 * worst.noise()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_verdict_follows_the_figures() {
        let report = BenchReport::parse(include_str!("../../tests/data/bench-schema-1.json")).unwrap();
        let expected = [
            "At 100x100 the fastest route is readback (3 in flight): 1.000 ms a frame, 1000 fps.",
            "  Interop is 1.500 ms above the floor of kernel plus draw, 0.500 ms (4.00 times).",
            "  Interop is 0.50 ± 0.05 times as fast as readback (3 in flight).",
            "At 700x700 the fastest route is gl-sharing: 3.000 ms a frame, 333 fps.",
            "  Interop is 1.33 times as fast as readback (3 in flight).",
            "gl-sharing overtakes readback at about 500x500.",
        ];
        assert_eq!(verdict(&report), expected);
    }
}
