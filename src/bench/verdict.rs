//! What a benchmark's figures come to, in plain words.

use super::report::{Measured, Report};
use crate::Size;

const ZERO_COPY: [&str; 2] = ["external", "gl-sharing"];
/// A standard error above this share of the mean makes a run noisy.
const NOISY: f64 = 0.05;

/// The quickest result at `size` among `cases`.
fn best<'a>(report: &'a Report, size: Size, cases: &[&str]) -> Option<&'a Measured> {
    report
        .at(size)
        .filter(|it| cases.contains(&it.case.as_str()))
        .min_by(|a, b| a.frame_ms.mean.total_cmp(&b.frame_ms.mean))
}

/// How the speed of `one` stands to that of `other`, give or take two standard errors.
fn ratio(one: &Measured, other: &Measured) -> String {
    let ratio = other.frame_ms.mean / one.frame_ms.mean;
    let doubt =
        one.noise_ms.map_or(String::new(), |_| format!(" ± {:.2}", 2.0 * ratio * one.noise().hypot(other.noise())));
    format!("{ratio:.2}{doubt} times as fast as {}", other.label())
}

pub fn verdict(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for size in report.sizes() {
        let find = |cases: &[&str]| best(report, size, cases);
        let Some(fastest) = find(&["external", "gl-sharing", "readback"]) else { continue };
        let time = fastest.frame_ms.mean;
        lines.push(format!(
            "At {size} the fastest route is {}: {time:.3} ms a frame, {:.0} fps.",
            fastest.label(),
            1000.0 / time
        ));
        let (interop, readback) = (find(&ZERO_COPY), find(&["readback"]));
        if let (Some(kernel), Some(draw)) = (find(&["kernel-only"]), find(&["draw-only"])) {
            let floor = kernel.frame_ms.mean + draw.frame_ms.mean;
            let (name, time) = interop.map_or(("Read-back", time), |interop| ("Interop", interop.frame_ms.mean));
            let (above, side) = if time >= floor { (time - floor, "above") } else { (floor - time, "below") };
            lines.push(format!(
                "  {name} is {above:.3} ms {side} the floor of kernel plus draw, {floor:.3} ms ({:.2} times).",
                time / floor
            ));
        }
        for (name, one, others) in [
            ("Interop", interop, [find(&["textbook"]), readback]),
            ("Read-back", readback, [find(&["naive-readback"]), None]),
        ] {
            let ratios: Vec<_> = others.into_iter().filter_map(|other| Some(ratio(one?, other?))).collect();
            lines.extend((!ratios.is_empty()).then(|| format!("  {name} is {}.", ratios.join(", and "))));
        }
    }
    lines.extend(ZERO_COPY.iter().filter_map(|route| crossover(report, route)));
    lines
}

/// Where `route` overtakes read-back. Both take a fixed time plus a time for each pixel, so it is interpolated by area.
fn crossover(report: &Report, route: &str) -> Option<String> {
    let lead = |size| {
        Some((size, best(report, size, &["readback"])?.frame_ms.mean - best(report, size, &[route])?.frame_ms.mean))
    };
    let leads: Vec<_> = report.sizes().into_iter().filter_map(lead).collect();
    let Some(&[(small, before), (large, after)]) = leads.array_windows().find(|[a, b]| (a.1 > 0.0) != (b.1 > 0.0))
    else {
        return Some(format!(
            "{route} is {} than readback at every size measured.",
            if leads.first()?.1 > 0.0 { "faster" } else { "slower" }
        ));
    };
    let area = small.area() as f64 + (large.area() - small.area()) as f64 * before / (before - after);
    let scale = (area / large.area() as f64).sqrt();
    let [width, height] = [large.width, large.height].map(|side| (f64::from(side) * scale / 10.0).round() * 10.0);
    let (winner, loser) = if after > 0.0 { (route, "readback") } else { ("readback", route) };
    Some(format!("{winner} overtakes {loser} at about {width}x{height}."))
}

pub fn noise_warning(report: &Report) -> Option<String> {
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
        let report = Report::parse(include_str!("../../tests/data/bench-schema-1.json")).unwrap();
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
