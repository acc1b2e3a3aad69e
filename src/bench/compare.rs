//! A run beside an earlier one.

use super::report::Report;
use crate::{Error, Result};

/// Two runs differ by more than the rounds within one do, so this much is allowed on top of three standard errors.
const ALLOWANCE: f64 = 0.10;

/// A line for each case that both runs have, and whether it is a regression.
pub fn compare(now: &Report, baseline: &Report) -> Result<Vec<(String, bool)>> {
    let lines: Vec<_> = (now.results.iter())
        .filter_map(|new| {
            let old = baseline.at(new.size()).find(|old| (&old.case, old.in_flight) == (&new.case, new.in_flight))?;
            let (before, after) = (old.frame_ms.mean, new.frame_ms.mean);
            let noise = old.noise_ms.unwrap_or(0.0).hypot(new.noise_ms.unwrap_or(0.0));
            let is_regression = after > before * (1.0 + ALLOWANCE) + 3.0 * noise;
            let (change, flag) = (100.0 * (after / before - 1.0), if is_regression { ", a regression" } else { "" });
            Some((
                format!("{} at {}: {before:.3} to {after:.3} ms ({change:+.0}%){flag}", new.label(), new.size()),
                is_regression,
            ))
        })
        .collect();
    if lines.is_empty() {
        return Err(Error::Usage("the baseline has no case and size in common with this run".into()));
    }
    let lost = now.skipped.iter().filter(|skipped| baseline.results.iter().any(|old| old.case == skipped.case));
    Ok(lines
        .into_iter()
        .chain(lost.map(|skipped| (format!("{} ran before and doesn't now, a regression", skipped.case), true)))
        .collect())
}
