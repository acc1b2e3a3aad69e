//! The steady rate that suits a video whose frames come as they like.

/// What ffmpeg takes a stream to have if nothing says otherwise.
pub const USUAL: f64 = 25.0;
/// How many seconds late a frame's stamp can be, and still count as on time.
const MOST_JITTER: f64 = 0.003;
/// No rate is raised past this to catch more pictures.
const FASTEST_RAISED: f64 = 120.0;

/// The rate for pictures that begin at these `starts`, which are in order and count from 0, in a clip of this `length`.
///
/// A rate that the header has `stated` is the most exact, but may be that of the fields, or a mean over a screen
/// recording's long pauses.
pub fn choose(starts: &[f64], length: f64, stated: &[f64]) -> f64 {
    let Some(spacing) = spacing(starts) else { return stated.first().copied().unwrap_or(USUAL) };
    let fits = |rate: &&f64| (1.0 / **rate - spacing).abs() <= (0.15 * spacing).max(0.0011);
    let measured = rounded(1.0 / spacing);
    // One gap, as at a join, is enough to make ffmpeg state 29.83 for 30.
    let is_likely = |rate: &&f64| is_standard(**rate) || !is_standard(measured);
    let base = stated.iter().filter(fits).find(is_likely).copied().unwrap_or(measured);
    if 100 * missed(starts, length, base) <= starts.len() {
        return base;
    }
    // A multiple keeps the steady stretches steady.
    let multiples = (1..).map(|times| base * f64::from(times)).take_while(|&rate| rate <= FASTEST_RAISED);
    multiples.min_by_key(|&rate| missed(starts, length, rate)).unwrap_or(base)
}

/// The mean time from one picture to the next in the fastest stretches, if there are several pictures.
pub fn spacing(starts: &[f64]) -> Option<f64> {
    let mut gaps: Vec<_> = starts.array_windows().map(|[one, next]| next - one).filter(|&gap| gap > 0.0).collect();
    gaps.sort_by(f64::total_cmp);
    let short = *gaps.get(gaps.len() / 10)?;
    // Rounding and jitter spread the gaps of one stretch to both sides.
    gaps.retain(|gap| (0.75..1.4).contains(&(gap / short)));
    Some(gaps.iter().sum::<f64>() / gaps.len() as f64)
}

/// Whether `rate` is whole, or is a thousandth less than that as television's are.
fn is_standard(rate: f64) -> bool {
    [rate, rate * 1.001].iter().any(|rate| (rate - rate.round()).abs() < 0.001)
}

/// A `measured` rate as people would name it.
fn rounded(measured: f64) -> f64 {
    let is_whole = (measured.round() - measured).abs() < 0.01 * measured;
    let rate = if is_whole { measured.round() } else { (100.0 * measured).round() / 100.0 };
    rate.clamp(0.01, 240.0)
}

/// How many pictures no frame at this `rate` shows. One that is too brief for any raised rate doesn't count.
fn missed(starts: &[f64], length: f64, rate: f64) -> usize {
    let first_frame = |start: f64| (without_jitter(start, rate) * rate - 1e-3).ceil();
    let is_missed =
        |&&[own, next]: &&[f64; 2]| next - own >= 1.0 / FASTEST_RAISED && first_frame(own) == first_frame(next);
    let is_last_missed = starts.last().is_some_and(|&last| first_frame(last) >= (length * rate).round());
    starts.array_windows().filter(is_missed).count() + usize::from(is_last_missed)
}

/// The time of a frame that is stamped with these `seconds`. Stamps are rounded, and a camera's are a little unsteady.
/// One that is just after a beat of the `rate` is moved onto it, or an export at that rate would miss the frame.
pub fn without_jitter(seconds: f64, rate: f64) -> f64 {
    let beat = (seconds * rate).floor() / rate;
    if seconds - beat < MOST_JITTER.min(0.125 / rate) { beat } else { seconds }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stretches of so many pictures at a rate, stamped in whole milliseconds.
    fn stamps(stretches: &[(u32, f64)]) -> Vec<f64> {
        let mut starts = Vec::new();
        let mut time = 0.0f64;
        for &(count, rate) in stretches {
            for _ in 0..count {
                starts.push((time * 1000.0).round() / 1000.0);
                time += 1.0 / rate;
            }
        }
        starts
    }

    #[test]
    fn the_rate_is_the_slowest_that_keeps_the_pictures() {
        let ntsc = 30000.0 / 1001.0;
        let unsteady = (0..90).map(|n| f64::from(n) / 30.0 + f64::from(n * 7 % 9 - 4) / 1000.0).collect();
        for (starts, stated, rate) in [
            (stamps(&[(300, ntsc)]), ntsc, ntsc),
            (stamps(&[(100, 25.0)]), 50.0, 25.0),
            (stamps(&[(900, 30.02)]), 30.0, 30.0),
            (stamps(&[(500, 30.0), (100, 60.0)]), 30.0, 60.0),
            (stamps(&[(100, 10.0), (5, 30.0)]), 10.0, 30.0),
            (stamps(&[(20, 30.0), (1, 1000.0), (20, 30.0)]), 30.0, 30.0),
            (stamps(&[(30, 30.0), (1, 23.0), (60, 30.0)]), 179.0 / 6.0, 60.0),
            (stamps(&[(100, 12.5)]), 12.5, 12.5),
            (unsteady, 30.0, 60.0),
            (vec![0.0, 1.0, 2.0], 25.0, 13.0),
            (vec![0.0], 12.0, 12.0),
        ] {
            let length = starts[starts.len() - 1] + 1.0 / stated;
            assert_eq!(choose(&starts, length, &[stated]), rate, "{} pictures", starts.len());
        }
    }
}
