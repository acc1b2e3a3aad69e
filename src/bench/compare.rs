//! A run beside an earlier one.

use super::report::{BenchReport, Measured};

/// Two runs differ by more than the rounds within one do, so this much is allowed on top of three standard errors.
const ALLOWANCE: f64 = 0.10;

pub struct Comparison {
    pub text: String,
    pub is_regression: bool,
}

/// Compares each case of the `baseline` that was tried `now`. There is no comparison if none of them has run again.
pub fn compare(now: &BenchReport, baseline: &BenchReport) -> Option<Vec<Comparison>> {
    let mut comparisons = Vec::new();
    for new in &now.results {
        if let Some(old) = baseline.at(new.size()).find(|old| old.is_same_case(new)) {
            comparisons.push(compare_times(old, new));
        }
    }
    if comparisons.is_empty() {
        return None;
    }
    for skipped in &now.skipped {
        if baseline.results.iter().any(|old| old.case == skipped.case) {
            let text = format!("{} ran before and doesn't now, a regression", skipped.case);
            comparisons.push(Comparison { text, is_regression: true });
        }
    }
    Some(comparisons)
}

fn compare_times(old: &Measured, new: &Measured) -> Comparison {
    let before = old.frame_ms.mean;
    let after = new.frame_ms.mean;
    let noise = old.noise_ms.unwrap_or(0.0).hypot(new.noise_ms.unwrap_or(0.0));
    let is_regression = after > before * (1.0 + ALLOWANCE) + 3.0 * noise;
    let change = 100.0 * (after / before - 1.0);
    let flag = if is_regression { ", a regression" } else { "" };
    let text = format!("{} at {}: {before:.3} to {after:.3} ms ({change:+.0}%){flag}", new.label(), new.size());
    Comparison { text, is_regression }
}
