//! What the viewer has to tell the user. Everything goes to the terminal too.

use std::time::{Duration, Instant};

use crate::{Diagnostic, Error, Severity, terminal};

#[derive(Default)]
pub struct Status {
    /// Why the saved sketch isn't the one that is running.
    pub error: Option<Error>,
    /// Why the canvas can't follow the window to its present size.
    pub refusal: Option<Error>,
    pub warnings: Vec<Diagnostic>,
    /// Since when a build or its trial has been under way.
    pub building: Option<Instant>,
    /// Since when the oldest frame in flight has been.
    pub computing: Option<Instant>,
    /// Until when the warnings show over the picture. The panel keeps them.
    warn_until: Option<Instant>,
    notice: Option<(Severity, String, Instant)>,
}

/// One message in the strip.
#[derive(Clone, PartialEq)]
pub struct Line {
    pub severity: Severity,
    pub headline: String,
    pub excerpt: Option<String>,
}

impl Line {
    fn plain(severity: Severity, text: impl std::fmt::Display) -> Self {
        Self { severity, headline: format!("{severity}: {text}"), excerpt: None }
    }
}

impl From<&Diagnostic> for Line {
    fn from(diagnostic: &Diagnostic) -> Self {
        Self { severity: diagnostic.severity, headline: diagnostic.headline(), excerpt: diagnostic.excerpt() }
    }
}

impl Status {
    const SHOWN_FOR: Duration = Duration::from_secs(5);
    const SLOW: Duration = Duration::from_secs(3);

    pub fn fail(&mut self, error: Error) {
        terminal::error(&error);
        (self.error, self.building) = (Some(error), None);
    }

    pub fn succeed(&mut self, warnings: Vec<Diagnostic>, now: Instant) {
        terminal::diagnostics(&warnings);
        (self.error, self.warn_until) = (None, (!warnings.is_empty()).then(|| now + Self::SHOWN_FOR));
        self.warnings = warnings;
    }

    /// Says something that passes. A note shows in the title, and anything worse over the picture.
    pub fn notice(&mut self, severity: Severity, text: String, now: Instant) {
        terminal::say(severity, &text);
        self.notice = Some((severity, text, now + Self::SHOWN_FOR));
    }

    /// Forgets what has been shown for long enough.
    pub fn age(&mut self, now: Instant) {
        self.warn_until.take_if(|until| *until <= now);
        self.notice.take_if(|(.., until)| *until <= now);
    }

    /// Whether what it shows may change with time alone.
    pub fn is_changing(&self) -> bool {
        self.warn_until.is_some() || self.notice.is_some() || self.building.is_some()
    }

    pub fn note(&self) -> Option<&str> {
        self.notice.as_ref().filter(|(severity, ..)| *severity == Severity::Note).map(|(_, text, _)| text.as_str())
    }

    /// What shows over the picture. Notes do where there is no title to show them in.
    pub fn strip(&self, now: Instant, has_no_title: bool) -> Vec<Line> {
        let slow = |since: Option<Instant>, what: &str| {
            let seconds =
                since.map(|since| now.saturating_duration_since(since)).filter(|&time| time >= Self::SLOW)?.as_secs();
            Some(Line::plain(
                Severity::Warning,
                format!("{what} has run for {seconds} s: if it is an endless loop, save a fix"),
            ))
        };
        let mut lines: Vec<_> =
            slow(self.building, "the new revision").into_iter().chain(slow(self.computing, "this frame")).collect();
        lines.extend(
            self.notice
                .iter()
                .filter(|_| has_no_title || self.note().is_none())
                .map(|(severity, text, _)| Line::plain(*severity, text)),
        );
        match self.error.as_ref().or(self.refusal.as_ref()) {
            Some(Error::Sketch(diagnostics)) => lines.extend(diagnostics.iter().map(Line::from)),
            Some(other) => lines.push(Line::plain(Severity::Error, other)),
            None => lines.extend(self.warnings.iter().filter(|_| self.warn_until.is_some()).map(Line::from)),
        }
        lines
    }
}
