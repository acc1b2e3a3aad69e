//! What the user can ask of the viewer, and what each action does.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use super::{
    app::{App, test_route},
    pacing::Wanted,
};
use crate::{
    Result, Route, Severity, Sketch,
    sketch::{Files, number::Literal},
};

/// Something that the user asks of the viewer, by a key or in the panel.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Pause,
    Step,
    Restart,
    Fullscreen,
    Screenshot,
    Record,
    NextRoute,
    Panel,
    Fit,
    Quit,
    Route(Route),
    /// It sets the parameter with this name. `None` goes back to the default.
    Set(String, Option<Literal>),
    Speed(f64),
    Seek(f64),
    Open(PathBuf),
    /// It goes back to the sketch that the viewer started with.
    Home,
    /// `None` is the sketch's own palette, or its own dither.
    Palette {
        name: Option<String>,
        dither: Option<String>,
    },
    /// It shows this resource in place of the screen.
    Inspect(Option<usize>),
}

impl App {
    pub fn act(&mut self, action: Action) -> Result<()> {
        let clock = &mut self.session.clock;
        match action {
            Action::Pause | Action::Step => {
                clock.is_paused = action == Action::Step || !clock.is_paused;
                // The frame that a pause ends on is computed with a checkpoint, so that it can be computed again.
                self.pacing.wanted = Some(Wanted::Next);
            }
            Action::Restart => self.restart()?,
            Action::Speed(speed) => clock.speed = speed,
            Action::Seek(seconds) => {
                clock.time = Duration::from_secs_f64(seconds);
                self.session.moment.time.seconds = seconds;
                self.follow_change();
            }
            Action::Set(name, value) => {
                self.session.tuning.set(name, value);
                self.follow_change();
            }
            Action::Inspect(resource) => self.inspect(resource),
            Action::Palette { name, dither } => {
                self.session.palette.name = name;
                self.session.palette.dither = dither;
                self.reopen();
            }
            Action::Open(path) => self.open(&path),
            Action::Home => {
                self.session.go_home();
                self.reopen();
            }
            Action::Route(route) => self.switch_route([route]),
            Action::NextRoute => {
                let current = self.playback.route;
                let from_current = Route::ALL.into_iter().cycle().skip_while(|&route| route != current);
                self.switch_route(from_current.skip(1).take(Route::ALL.len() - 1));
            }
            Action::Screenshot => self.screenshot()?,
            Action::Record => self.toggle_recording(),
            Action::Fullscreen => self.window.toggle_fullscreen(),
            Action::Panel => self.session.has_panel = !self.session.has_panel,
            Action::Fit => self.session.zoom = None,
            Action::Quit => self.is_closing = true,
        }
        self.refresh_overlay();
        self.share_session();
        Ok(())
    }

    /// Shows the effect of a new value or time, and gives a sketch that has faulted another trial.
    fn follow_change(&mut self) {
        self.apply_values();
        self.share_session();
        self.loader.note_change();
    }

    fn restart(&mut self) -> Result<()> {
        self.session.clock.restart();
        self.session.moment.time.seconds = 0.0;
        self.session.moment.time.frame = 0;
        self.pacing.wanted = Some(Wanted::Next);
        if let Some(runner) = &mut self.playback.runner {
            runner.restart()?;
        }
        self.follow_change();
        Ok(())
    }

    fn inspect(&mut self, resource: Option<usize>) {
        if let Some(runner) = &mut self.playback.runner {
            runner.inspected = resource;
        }
        self.apply_values();
    }

    fn open(&mut self, path: &Path) {
        // A stray drop must not cost the user the sketch that is open, and its values.
        let is_text = Sketch::file(path)
            .read(&mut Files::default())
            .is_ok_and(|(_, text)| !text.trim_end_matches('\0').contains('\0'));
        if is_text {
            self.session.visit(path);
            self.reopen();
        } else {
            self.status.notice(Severity::Warning, format!("{} is not a sketch", path.display()));
        }
    }

    /// Takes the first of `routes` that works.
    fn switch_route(&mut self, routes: impl IntoIterator<Item = Route>) {
        let mut reasons = Vec::new();
        for route in routes {
            if let Err(error) = test_route(&self.playback.interop, &self.session, &self.embedder, route) {
                reasons.push(error.to_string());
                continue;
            }
            self.playback.route = route;
            self.session.route = Some(route);
            self.history.times.clear();
            self.status.notice(Severity::Note, format!("using {route}"));
            return;
        }
        self.status.notice(Severity::Warning, reasons.join("; "));
    }

    fn screenshot(&mut self) -> Result<()> {
        let name = self.name();
        let alpha = self.playback.runner.as_ref().is_some_and(|runner| runner.plan.alpha);
        if let Some(frame) = self.playback.shown() {
            self.captures.screenshot(&name, frame.pixels()?, alpha);
        }
        Ok(())
    }

    fn toggle_recording(&mut self) {
        if self.captures.is_recording() {
            self.captures.stop();
        } else if let Some(runner) = &self.playback.runner {
            self.session.clock.is_paused = false;
            self.captures.record(&self.name(), &runner.plan, runner.canvas, self.session.clock.speed);
        }
    }
}
