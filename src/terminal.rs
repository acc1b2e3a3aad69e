//! What the user sees on standard error: errors, diagnostics and progress.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use filedescriptor::{FileDescriptor, StdioDescriptor};

use crate::{Diagnostic, Error, Severity};

fn paint(severity: Severity, text: &str) {
    let colour = [AnsiColor::Red, AnsiColor::Yellow, AnsiColor::Cyan][severity as usize];
    let (style, label) = (Style::new().bold().fg_color(Some(colour.into())), format!("{severity}:"));
    // `anstream` drops the colour under NO_COLOR and off a terminal. A closed pipe is no reason to stop.
    let _ = writeln!(anstream::stderr(), "{}", text.replacen(&label, &format!("{style}{label}{style:#}"), 1));
}

pub fn say(severity: Severity, message: impl std::fmt::Display) {
    paint(severity, &format!("{severity}: {message}"));
}

pub fn diagnostics(diagnostics: &[Diagnostic]) {
    diagnostics.iter().for_each(|diagnostic| paint(diagnostic.severity, &diagnostic.to_string()));
}

/// Prints `error`, and gives the exit status for it.
pub fn error(error: &Error) -> u8 {
    match error {
        Error::Sketch(list) => diagnostics(list),
        other => say(Severity::Error, other),
    }
    if error.is_usage() { 2 } else { 1 }
}

/// A bar that shows on a terminal only.
#[cfg(feature = "cli")]
pub fn progress(steps: u64) -> indicatif::ProgressBar {
    use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
    let style =
        ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {eta} left").expect("the template is valid");
    ProgressBar::new(steps).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Runs `build` with standard error shut off, because PoCL prints its own count of the errors there.
pub fn muted<T>(build: impl FnOnce() -> T) -> T {
    let sink = std::fs::File::create(if cfg!(windows) { "NUL" } else { "/dev/null" });
    let real = sink.ok().and_then(|sink| FileDescriptor::redirect_stdio(&sink, StdioDescriptor::Stderr).ok());
    let result = build();
    let _ = io::stderr().flush();
    real.iter().for_each(|real| drop(FileDescriptor::redirect_stdio(real, StdioDescriptor::Stderr)));
    result
}
