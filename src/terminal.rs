//! What the user of the `pixcl` program sees on standard error: messages, progress and the log.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use log::LevelFilter;

use crate::{
    Severity,
    embedder::Embedder,
    system::{self, Stream},
};

/// The embedder of a process that has no supervisor.
pub struct Terminal;

impl Embedder for Terminal {
    fn tell(&self, severity: Severity, text: &str) {
        paint(severity, text);
    }
}

/// Prints `text` with the name of its `severity` in colour.
pub fn paint(severity: Severity, text: &str) {
    let colour = match severity {
        Severity::Error => AnsiColor::Red,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Note => AnsiColor::Cyan,
    };
    let style = Style::new().bold().fg_color(Some(colour.into()));
    let label = format!("{severity}:");
    let painted = text.replacen(&label, &format!("{style}{label}{style:#}"), 1);
    // `anstream` would drop the colour by itself, but in several writes, between which another process may print.
    let has_colour = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
    let line = format!("{}\n", if has_colour { &painted } else { text });
    // A closed pipe is no reason to stop.
    let _ = anstream::stderr().write_all(line.as_bytes());
}

/// Sends pixcl's log to standard error, at the level that `PIXCL_LOG` names. Each line has this process's `role`.
pub fn start_log(role: String) {
    let level = std::env::var("PIXCL_LOG").ok().and_then(|name| name.parse().ok()).unwrap_or(LevelFilter::Warn);
    let mut logger = env_logger::Builder::new();
    logger.filter_module("pixcl", level);
    logger.format(move |line, record| {
        // The processes share no start, so their lines are ordered by the system's clock.
        let seconds = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() % 1000.0;
        writeln!(line, "[{seconds:07.3} {role} {}] {}", record.level(), record.args())
    });
    logger.init();
}

/// A bar that shows on a terminal only.
pub fn progress(steps: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {eta} left").expect("the template is valid");
    ProgressBar::new(steps).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Runs `build` with standard error shut off, because PoCL prints its own count of the errors there.
pub fn muted<T>(build: impl FnOnce() -> T) -> T {
    if log::log_enabled!(log::Level::Debug) {
        return build();
    }
    let sink = std::fs::File::create(if cfg!(windows) { "NUL" } else { "/dev/null" });
    let real = sink.ok().and_then(|sink| system::redirect(Stream::Error, &sink).ok());
    let result = build();
    let _ = io::stderr().flush();
    if let Some(real) = real {
        let _ = system::redirect(Stream::Error, &real);
    }
    result
}
