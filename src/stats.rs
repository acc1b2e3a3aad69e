//! Summaries of timings.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Figures in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub mean: f64,
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
}

pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

pub fn mean(samples: &[f64]) -> Option<f64> {
    (!samples.is_empty()).then(|| samples.iter().sum::<f64>() / samples.len() as f64)
}

/// The standard error of the mean, which takes at least two samples.
pub fn standard_error(samples: &[f64]) -> Option<f64> {
    if samples.len() < 2 {
        return None;
    }
    let mean = mean(samples)?;
    let count = samples.len() as f64;
    Some((samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f64>() / (count - 1.0) / count).sqrt())
}

impl Summary {
    /// Percentiles are by nearest rank, so each is a time that was measured.
    pub fn of(samples: &[f64]) -> Self {
        let Some(mean) = mean(samples) else { return Self::default() };
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        let rank = |percent: usize| sorted[(sorted.len() * percent).div_ceil(100) - 1];
        Self { mean, p50: rank(50), p95: rank(95), p99: rank(99), max: rank(100) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_samples() {
        let samples: Vec<_> = (1..=200).rev().map(f64::from).collect();
        assert_eq!(Summary::of(&samples), Summary { mean: 100.5, p50: 100.0, p95: 190.0, p99: 198.0, max: 200.0 });
        assert_eq!((standard_error(&[1.0, 3.0]), standard_error(&[1.0])), (Some(1.0), None));
    }
}
