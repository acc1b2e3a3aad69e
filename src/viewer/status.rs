//! What the viewer has to tell the user. Everything goes to the embedder too.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use crate::{Diagnostic, Error, Severity, embedder::SharedEmbedder};

pub struct Status {
    embedder: SharedEmbedder,
    /// Why the saved sketch isn't the one that is running.
    pub error: Option<Error>,
    /// Why the canvas can't follow the window to its present size.
    pub refusal: Option<Error>,
    pub warnings: Vec<Diagnostic>,
    /// The NaNs that the window has paused at.
    pub nans: Vec<Diagnostic>,
    /// The assertions that failed in the last frame.
    pub assertions: Vec<Diagnostic>,
    /// Since when a build or its trial has been under way.
    pub building: Option<Instant>,
    /// Since when the oldest frame in flight has been.
    pub computing: Option<Instant>,
    /// Until when the warnings show over the picture. The panel keeps them.
    warn_until: Option<Instant>,
    notice: Option<Notice>,
    /// The parameters whose new values wait for a restart.
    pub awaiting_restart: BTreeSet<String>,
}

struct Notice {
    severity: Severity,
    text: String,
    until: Instant,
    /// Whether it shows over the picture even if it is only a note.
    is_prominent: bool,
}

/// One message in the strip.
#[derive(Clone, PartialEq)]
pub struct Message {
    pub severity: Severity,
    pub headline: String,
    pub excerpt: Option<String>,
}

impl Message {
    pub fn plain(severity: Severity, text: impl std::fmt::Display) -> Self {
        Self { severity, headline: format!("{severity}: {text}"), excerpt: None }
    }
}

impl From<&Diagnostic> for Message {
    fn from(diagnostic: &Diagnostic) -> Self {
        Self { severity: diagnostic.severity, headline: diagnostic.headline(), excerpt: diagnostic.excerpt() }
    }
}

impl Status {
    const SHOWN_FOR: Duration = Duration::from_secs(5);
    const SLOW: Duration = Duration::from_secs(3);

    pub fn new(embedder: SharedEmbedder) -> Self {
        Self {
            embedder,
            error: None,
            refusal: None,
            warnings: Vec::new(),
            nans: Vec::new(),
            assertions: Vec::new(),
            building: None,
            computing: None,
            warn_until: None,
            notice: None,
            awaiting_restart: BTreeSet::new(),
        }
    }

    pub fn fail(&mut self, error: Error) {
        self.embedder.say_error(&error);
        self.error = Some(error);
        self.building = None;
    }

    pub fn succeed(&mut self, warnings: Vec<Diagnostic>) {
        self.embedder.say_diagnostics(&warnings);
        self.error = None;
        self.building = None;
        self.warn_until = (!warnings.is_empty()).then(|| Instant::now() + Self::SHOWN_FOR);
        self.warnings = warnings;
    }

    /// Shows the `failures` of the last frame. The terminal hears only of those at a new place.
    pub fn set_assertions(&mut self, failures: Vec<Diagnostic>) {
        for failure in failures.iter().filter(|new| self.assertions.iter().all(|old| old.place != new.place)) {
            self.embedder.say_diagnostics(std::slice::from_ref(failure));
        }
        self.assertions = failures;
    }

    /// Says something that passes. A note shows in the title, and anything worse over the picture.
    pub fn notice(&mut self, severity: Severity, text: String) {
        self.embedder.say(severity, &text);
        self.notice = Some(Notice {
            severity,
            text,
            until: Instant::now() + Self::SHOWN_FOR,
            is_prominent: severity != Severity::Note,
        });
    }

    /// Says something that the user is waiting to hear, over the picture.
    pub fn announce(&mut self, severity: Severity, text: String) {
        self.notice(severity, text);
        if let Some(notice) = &mut self.notice {
            notice.is_prominent = true;
        }
    }

    /// Forgets what has been shown for long enough.
    pub fn age(&mut self, now: Instant) {
        self.warn_until.take_if(|until| *until <= now);
        self.notice.take_if(|notice| notice.until <= now);
    }

    /// Whether what it shows may change with time alone.
    pub fn is_changing(&self) -> bool {
        self.warn_until.is_some() || self.notice.is_some() || self.building.is_some()
    }

    pub fn note(&self) -> Option<&str> {
        let notice = self.notice.as_ref()?;
        (notice.severity == Severity::Note).then_some(&notice.text)
    }

    /// What shows over the picture. Notes do where there is no title to show them in.
    pub fn strip(&self, now: Instant, has_no_title: bool) -> Vec<Message> {
        let mut messages = Vec::new();
        for (since, what) in [(self.building, "the new revision"), (self.computing, "this frame")] {
            let time = since.map_or(Duration::ZERO, |since| now.saturating_duration_since(since));
            if time >= Self::SLOW {
                let text = format!("{what} has run for {} s: if it is an endless loop, save a fix", time.as_secs());
                messages.push(Message::plain(Severity::Warning, text));
            }
        }
        if let Some(Notice { severity, text, is_prominent, .. }) = &self.notice
            && (has_no_title || *is_prominent)
        {
            messages.push(Message::plain(*severity, text));
        }
        match self.error.as_ref().or(self.refusal.as_ref()) {
            Some(Error::Sketch(diagnostics)) => messages.extend(diagnostics.iter().map(Message::from)),
            Some(other) => messages.push(Message::plain(Severity::Error, other)),
            None if self.warn_until.is_some() => messages.extend(self.warnings.iter().map(Message::from)),
            None => {}
        }
        messages.extend(self.assertions.iter().chain(&self.nans).map(Message::from));
        messages
    }
}
