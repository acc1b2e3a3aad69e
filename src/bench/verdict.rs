//! What a benchmark's figures come to, in plain words.

use super::{
    case::Case,
    report::{BenchReport, Measured},
};
use crate::{Route, SharedTexture, Size};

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
    let (gain, doubt) = one.gain_over(other);
    let figure = if one.noise_ms.is_some() { format!("{gain:.2} ± {doubt:.2}") } else { format!("{gain:.2}") };
    if one.ties_with(other) {
        format!("level with {} within the noise ({figure} times as fast)", other.label())
    } else {
        format!("{figure} times as fast as {}", other.label())
    }
}

pub fn verdict(report: &BenchReport) -> Vec<String> {
    let mut lines: Vec<_> = report.sizes().into_iter().flat_map(|size| verdict_at(report, size)).collect();
    for route in Route::ALL.into_iter().filter(|route| !route.copies()) {
        lines.extend(
            [1, SharedTexture::MAX_IN_FLIGHT].into_iter().filter_map(|in_flight| crossover(report, route, in_flight)),
        );
    }
    lines
}

fn verdict_at(report: &BenchReport, size: Size) -> Vec<String> {
    let of = |wanted| best(report, size, |case| case == wanted);
    let Some(fastest) = best(report, size, |case| matches!(case, Case::Route(_))) else { return Vec::new() };
    let time = fastest.frame_ms.mean;
    let is_rival = |other: &&Measured| other.case != fastest.case && matches!(other.known_case(), Some(Case::Route(_)));
    let level: Vec<_> =
        report.at(size).filter(is_rival).filter(|it| it.ties_with(fastest)).map(Measured::label).collect();
    let standing = match level[..] {
        [] => format!("the fastest route is {}", fastest.label()),
        _ => format!("{} is level with {} within the noise", fastest.label(), level.join(" and ")),
    };
    let mut lines = vec![format!("At {size} {standing}: {time:.3} ms a frame, {:.0} fps.", 1000.0 / time)];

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

/// Where `route` overtakes read-back, when both have this many frames `in_flight`. Both take a fixed time plus a time for
/// each pixel, so it is interpolated by area.
fn crossover(report: &BenchReport, route: Route, in_flight: usize) -> Option<String> {
    let of = |size, case| report.at(size).find(|it| it.known_case() == Some(case) && it.in_flight == in_flight);
    let mut leads = Vec::new();
    let mut ties = Vec::new();
    for size in report.sizes() {
        match (of(size, Case::Route(route)), of(size, READBACK)) {
            (Some(own), Some(other)) if own.ties_with(other) => ties.push(size.to_string()),
            (Some(own), Some(other)) => leads.push(Lead { size, time: other.frame_ms.mean - own.frame_ms.mean }),
            _ => {}
        }
    }
    let Some(&[small, large]) = leads.array_windows().find(|[a, b]| (a.time > 0.0) != (b.time > 0.0)) else {
        let comparison = if leads.first()?.time > 0.0 { "faster" } else { "slower" };
        let exception =
            if ties.is_empty() { String::new() } else { format!(" but {}, where they are level", ties.join(" and ")) };
        return Some(format!(
            "With {in_flight} in flight, {route} is {comparison} than readback at every size measured{exception}."
        ));
    };
    let share = small.time / (small.time - large.time);
    let area = small.size.area() as f64 + (large.size.area() - small.size.area()) as f64 * share;
    let scale = (area / large.size.area() as f64).sqrt();
    let [width, height] =
        [large.size.width, large.size.height].map(|side| (f64::from(side) * scale / 10.0).round() * 10.0);
    let [winner, loser] = if large.time > 0.0 { [route, Route::Readback] } else { [Route::Readback, route] };
    Some(format!("With {in_flight} in flight, {winner} overtakes {loser} at about {width}x{height}."))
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
        ];
        assert_eq!(verdict(&report), expected);

        let mut alike = report;
        for result in &mut alike.results {
            result.in_flight = 1;
        }
        assert_eq!(
            verdict(&alike).last().unwrap(),
            "With 1 in flight, gl-sharing overtakes readback at about 500x500."
        );
        for result in &mut alike.results {
            result.noise_ms = Some(2.0);
        }
        let noisy = verdict(&alike).join("\n");
        assert!(
            noisy.contains("readback is level with gl-sharing within the noise") && !noisy.contains("fastest"),
            "{noisy}"
        );
    }
}
