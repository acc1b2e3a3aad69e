//! Taking times, and printing them beside their floors.

use std::{
    process::{Command, Stdio},
    time::{Duration, Instant},
};

pub fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// From the start of a process to its exit.
pub fn time(command: &mut Command) -> Duration {
    timed(|| {
        let output = command.stdout(Stdio::null()).output().unwrap();
        assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    })
}

/// The least time of each of `runs`. They take turns, so that a busy spell of the machine falls on all alike.
pub fn best<const N: usize>(rounds: usize, mut runs: [&mut dyn FnMut() -> Duration; N]) -> [Duration; N] {
    (0..rounds).fold([Duration::MAX; N], |least, _| std::array::from_fn(|at| least[at].min(runs[at]())))
}

/// The milliseconds that follow `label` in the summary that a window's `--frames` prints.
pub fn figure(summary: &str, label: &str) -> Duration {
    let after = summary.split_once(label).unwrap().1;
    Duration::from_secs_f64(after.split([' ', ';', ',']).next().unwrap().parse::<f64>().unwrap() / 1000.0)
}

/// Milliseconds to three digits.
pub fn milliseconds(time: Duration) -> String {
    let value = time.as_secs_f64() * 1000.0;
    format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 3.0) as usize)
}

/// Milliseconds, and in brackets the ratio to the floor.
pub fn cell([ours, floor]: [Duration; 2]) -> String {
    format!("{} ({:.2})", milliseconds(ours), ours.div_duration_f64(floor))
}

pub fn header(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub const COLUMNS: [&str; 3] = ["Job", "Floor", "ms (ratio)"];

pub fn row(job: &str, floor: &str, times: [Duration; 2]) {
    println!("| {job} | {floor} | {} |", cell(times));
}
