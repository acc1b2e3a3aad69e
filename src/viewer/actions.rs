//! What the user can ask of the viewer, and what each action does.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::{
    app::{App, test_route},
    capture::CaptureChoice,
    pacing::Wanted,
    session::Session,
    undo::UndoHistory,
};
use crate::{
    Result, Route, Severity, Sketch,
    run::{Inspection, Runner},
    sketch::{
        Change, Files,
        debug::{Debugging, Focus},
    },
};

/// Something that the user asks of the viewer, by a key or in the panel.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Pause,
    Step,
    StepBack,
    Restart,
    Fullscreen,
    Screenshot,
    Record,
    NextRoute,
    Panel,
    Fit,
    Quit,
    Route(Route),
    /// These make one step for [`Self::Undo`].
    Change(Vec<Change>),
    Undo,
    Redo,
    Save,
    /// It applies the values that were kept when the sketch was last open.
    Restore,
    /// It forgets those values.
    Discard,
    Capture(CaptureChoice),
    PanelWidth(f32),
    Speed(f64),
    Seek(f64),
    Open(PathBuf),
    /// It goes back to the set list, which may be just the sketch that the viewer started with.
    Home,
    NextSketch,
    PreviousSketch,
    /// It shows a resource in place of the picture.
    Inspect(Option<Inspection>),
    InspectNext,
    /// It pauses, and asks for the story of the pixel under the pointer. Anywhere else, it ends the story.
    Pick,
    Debug(Debugging),
    PauseAtNan(bool),
}

impl App {
    pub fn act(&mut self, action: Action) -> Result<()> {
        let clock = &mut self.session.clock;
        match action {
            Action::Pause | Action::Step => {
                clock.is_paused = action == Action::Step || !clock.is_paused;
                // The frame that a pause ends on is computed with a checkpoint, so that it can be computed again.
                let has_checkpoint = self.playback.runner.as_ref().is_some_and(Runner::has_checkpoint);
                if action == Action::Step || !clock.is_paused || !has_checkpoint {
                    self.pacing.wanted = Some(Wanted::Next);
                }
            }
            Action::StepBack => self.step_back()?,
            Action::Restart => self.restart()?,
            Action::Speed(speed) => {
                clock.speed = speed;
                self.pacing.frame_due = Instant::now();
            }
            Action::Seek(seconds) => self.seek(seconds)?,
            Action::Change(changes) => {
                let reverse = self.apply(changes)?;
                self.undo.record(reverse);
            }
            Action::Undo | Action::Redo => self.undo_or_redo(action == Action::Undo)?,
            Action::Save => self.save(),
            Action::Restore => self.restore()?,
            Action::Discard => self.discard(),
            Action::Capture(choice) => self.session.capture = choice,
            Action::PanelWidth(width) => self.session.panel_width = Some(width),
            Action::Inspect(inspection) => self.inspect(inspection)?,
            Action::InspectNext => self.inspect_next()?,
            Action::Pick => self.pick()?,
            Action::Debug(debugging) => self.debug(debugging),
            Action::PauseAtNan(is_on) => self.session.pauses_at_nan = is_on,
            Action::Open(path) => self.open(&path),
            Action::Home => self.leave(Session::go_home),
            Action::NextSketch | Action::PreviousSketch if self.options.others.is_empty() => {
                self.status.notice(Severity::Note, "there is no set list: give several sketches, or a folder".into());
            }
            Action::NextSketch => self.leave(|session| session.move_by(1)),
            Action::PreviousSketch => self.leave(|session| session.move_by(-1)),
            Action::Route(route) => self.switch_route([route]),
            Action::NextRoute => {
                let current = self.playback.route;
                let from_current = Route::ALL.into_iter().cycle().skip_while(|&route| route != current);
                self.switch_route(from_current.skip(1).take(Route::ALL.len() - 1));
            }
            Action::Screenshot | Action::Record if self.playback.is_draft => self.deferred.push(action),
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
    fn follow_change(&mut self) -> Result<()> {
        self.share_session();
        self.loader.note_change();
        self.apply_values()
    }

    /// Makes `changes`, and gives those that take them back.
    fn apply(&mut self, changes: Vec<Change>) -> Result<Vec<Change>> {
        let Some(plan) = self.plan.clone() else { return Ok(Vec::new()) };
        let mut reverse = Vec::new();
        for change in changes {
            let work = &mut self.session.work;
            reverse.extend(plan.reverse(&change, &work.tuning.values));
            match change {
                Change::Param(name, value) => work.tuning.set(name, Some(value)),
                Change::Palette(mapping) => {
                    work.mapping = mapping.or(work.mapping.clone());
                    self.reopen();
                }
            }
        }
        self.keeper.is_behind = true;
        self.follow_change()?;
        Ok(reverse)
    }

    fn undo_or_redo(&mut self, is_undo: bool) -> Result<()> {
        let Some(changes) = self.undo.take(is_undo) else { return Ok(()) };
        let reverse = self.apply(changes)?;
        self.undo.put(!is_undo, reverse);
        Ok(())
    }

    fn seek(&mut self, seconds: f64) -> Result<()> {
        let Some(plan) = &self.plan else { return Ok(()) };
        self.session.clock.seek(Duration::from_secs_f64(seconds), plan);
        self.session.moment.time = self.session.clock.now(plan);
        self.follow_change()
    }

    fn step_back(&mut self) -> Result<()> {
        let Some(plan) = self.playback.runner.as_ref().map(|runner| runner.plan.clone()) else { return Ok(()) };
        if plan.is_simulation() {
            self.status.announce(Severity::Note, "this sketch has state, so it can't step back: R restarts it".into());
            return Ok(());
        }
        self.session.clock.is_paused = true;
        self.session.clock.step_back(&plan);
        self.follow_change()
    }

    fn restart(&mut self) -> Result<()> {
        self.session.clock.restart();
        self.session.moment.time.seconds = 0.0;
        self.session.moment.time.frame = 0;
        self.status.awaiting_restart.clear();
        self.pacing.wanted = Some(Wanted::Next);
        if let Some(runner) = &mut self.playback.runner {
            runner.restart()?;
        }
        self.follow_change()
    }

    fn inspect(&mut self, inspection: Option<Inspection>) -> Result<()> {
        if let Some(runner) = &mut self.playback.runner {
            let size = runner.shown_size();
            runner.inspection = inspection;
            self.session.zoom.take_if(|_| runner.shown_size() != size);
        }
        self.apply_values()
    }

    /// Goes from the picture through each resource, and back to the picture.
    fn inspect_next(&mut self) -> Result<()> {
        let Some(runner) = &self.playback.runner else { return Ok(()) };
        let resource = runner.inspection.map_or(0, |inspection| inspection.resource + 1);
        let name = runner.plan.resources.get(resource).map(|resource| format!("`{}`", resource.name));
        self.status.notice(Severity::Note, format!("showing {}", name.as_deref().unwrap_or("the picture")));
        self.inspect(name.map(|_| Inspection { resource, range: None }))
    }

    fn pick(&mut self) -> Result<()> {
        let (Some(size), Some(_)) = (self.playback.canvas(), self.embedder.supervisor()) else { return Ok(()) };
        let Some(runner) = &self.playback.runner else { return Ok(()) };
        let focus = self.pointed_pixel().map(|pixel| Focus::on(pixel, size, &runner.plan));
        if focus.is_some() && !self.session.clock.is_paused {
            self.act(Action::Pause)?;
        }
        self.debug(Debugging { focus, ..self.session.work.debugging });
        Ok(())
    }

    /// Leaves the sketch that is open for the one that `go` takes the session to.
    fn leave(&mut self, go: impl FnOnce(&mut Session)) {
        self.keep_unsaved();
        self.left_name = self.shown_name();
        go(&mut self.session);
        self.plan = None;
        self.status.error = None;
        self.undo = UndoHistory::default();
        self.reopen();
    }

    fn open(&mut self, path: &Path) {
        // A stray drop must not cost the user the sketch that is open, and its values.
        let is_text = Sketch::file(path)
            .read(&mut Files::default())
            .is_ok_and(|(_, text)| !text.trim_end_matches('\0').contains('\0'));
        if is_text {
            self.leave(|session| session.visit(path));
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
        let name = self.shown_name();
        let plan = self.playback.runner.as_ref().map(|runner| runner.plan.clone());
        if let (Some(plan), Some(frame)) = (plan, self.playback.shown()) {
            self.captures.screenshot(&name, frame.pixels()?, &plan, self.session.capture);
        }
        Ok(())
    }

    fn toggle_recording(&mut self) {
        if self.captures.is_recording() {
            self.captures.stop();
        } else if let Some(runner) = &self.playback.runner {
            self.session.clock.is_paused = false;
            self.playback.next.take_if(|next| next.is_draft);
            let name = self.shown_name();
            self.captures.record(&name, &runner.plan, runner.canvas, &self.session.clock, self.session.capture);
        }
    }
}
