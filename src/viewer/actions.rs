//! From window events to actions, and what each action does.

use std::time::{Duration, Instant};

use winit::{
    event::{MouseScrollDelta, WindowEvent},
    keyboard::{Key, NamedKey},
    window::Fullscreen,
};

use super::{
    app::{App, Wanted, test_route},
    input::Action,
    panel::View,
};
use crate::{
    Result, Route, Severity, Sketch,
    live::Request,
    sketch::{Files, plan::Binding},
};

impl App {
    pub fn event(&mut self, event: &WindowEvent) -> Result<()> {
        let is_tab =
            matches!(event, WindowEvent::KeyboardInput { event, .. } if event.logical_key == Key::Named(NamedKey::Tab));
        if self.session.has_panel && !is_tab && *event != WindowEvent::RedrawRequested {
            self.is_stale |= self.overlay.event(&self.window.window, event);
            // A slider misses a tap whose press and release reach it together.
            if matches!(event, WindowEvent::MouseInput { .. }) {
                self.run_overlay(Instant::now())?;
            }
        }
        let panel_has_keys = self.session.has_panel && !is_tab && self.overlay.has_keyboard();
        match *event {
            WindowEvent::RedrawRequested => self.redraw()?,
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.is_closing = true,
            WindowEvent::Resized(_) | WindowEvent::Moved(_) | WindowEvent::ScaleFactorChanged { .. } => {
                self.follow_window()
            }
            WindowEvent::Occluded(is_occluded) => (self.is_occluded, self.is_stale) = (is_occluded, true),
            WindowEvent::Focused(false) => self.input.release_all(),
            WindowEvent::ModifiersChanged(modifiers) => self.input.modifiers = modifiers.state(),
            WindowEvent::DroppedFile(ref path) => self.act(Action::Open(path.clone()))?,
            WindowEvent::KeyboardInput { ref event, is_synthetic, .. }
                if !(event.state.is_pressed() && (is_synthetic || panel_has_keys)) =>
            {
                let has_keys = self
                    .player
                    .runner
                    .as_ref()
                    .is_some_and(|runner| runner.plan.uses(|binding| *binding == Binding::Keys));
                self.input.key(event, has_keys).map_or(Ok(()), |action| self.act(action))?;
            }
            WindowEvent::CursorMoved { position, .. } => self.point_at(position.into()),
            WindowEvent::CursorLeft { .. } => self.input.pointer = None,
            WindowEvent::MouseInput { button, state, .. } if self.input.pointer.is_some() || !state.is_pressed() => {
                self.input.button(button, state.is_pressed());
            }
            WindowEvent::MouseWheel { delta, .. } => self.scroll(delta),
            _ => {}
        }
        Ok(())
    }

    fn point_at(&mut self, point: [f64; 2]) {
        let is_panels = self.session.has_panel && (point[0] >= self.area().width.into() || self.overlay.has_pointer());
        let before = std::mem::replace(&mut self.input.pointer, (!is_panels).then_some(point));
        let Some(placement) = self.placement().filter(|_| !is_panels) else { return };
        match before.filter(|_| self.input.is_panning && self.session.zoom.is_some()) {
            Some([x, y]) => {
                (self.session.zoom, self.is_stale) = (Some(placement.panned([point[0] - x, point[1] - y])), true)
            }
            None => self.input.pixel = placement.pixel_at(point).0,
        }
    }

    fn scroll(&mut self, delta: MouseScrollDelta) {
        // A touchpad sends many small steps.
        self.input.scrolled += match delta {
            MouseScrollDelta::LineDelta(_, lines) => lines.into(),
            MouseScrollDelta::PixelDelta(pixels) => pixels.y / 40.0,
        };
        if self.input.scrolled.abs() >= 1.0 {
            let closer = std::mem::take(&mut self.input.scrolled) > 0.0;
            if let Some((placement, point)) = self.placement().zip(self.input.pointer) {
                self.session.zoom = placement.zoomed(closer, point);
                self.refresh_overlay();
            }
        }
    }

    /// Lays out the panel and the strip, if it is time to, and does what the user did there.
    pub fn run_overlay(&mut self, now: Instant) -> Result<()> {
        if !self.overlay.is_due(self.session.has_panel, now) {
            return Ok(());
        }
        let view = View {
            name: self.name(),
            home: self.session.opened.as_ref().map(|_| self.options.sketch.name()),
            session: &self.session,
            plan: self.plan.as_deref(),
            runner: self.player.runner.as_ref(),
            interop: &self.player.interop,
            route: self.player.route,
            history: &self.history,
            warnings: &self.status.warnings,
            scale: self.placement().map(|placement| placement.scale()),
            hovered: self.hovered,
            is_recording: self.captures.period().is_some(),
        };
        self.overlay.run(&self.window, &view, now)?.into_iter().try_for_each(|action| self.act(action))
    }

    fn act(&mut self, action: Action) -> Result<()> {
        let clock = &mut self.session.clock;
        match action {
            // The frame that a pause ends on is computed with a checkpoint, so that it can be computed again.
            Action::Pause => (clock.is_paused, self.wanted) = (!clock.is_paused, Some(Wanted::Next)),
            Action::Step => (clock.is_paused, self.wanted) = (true, Some(Wanted::Next)),
            Action::Restart => {
                clock.restart();
                (self.session.inputs.time, self.session.inputs.frame, self.wanted) = (0.0, 0, Some(Wanted::Next));
                self.player.runner.iter_mut().try_for_each(|runner| runner.restart())?;
                self.retry();
            }
            Action::Speed(speed) => clock.speed = speed,
            Action::Seek(seconds) => {
                (clock.time, self.session.inputs.time) = (Duration::from_secs_f64(seconds), seconds);
                self.apply_values();
                self.retry();
            }
            Action::Set(name, value) => {
                let values = &mut self.session.tuning.values;
                values.remove(&name);
                values.extend(value.map(|value| (name, value)));
                self.apply_values();
                self.retry();
            }
            Action::Inspect(resource) => {
                self.player.runner.iter_mut().for_each(|runner| runner.inspected = resource);
                self.apply_values();
            }
            Action::Palette(name, dither) => {
                (self.session.look.palette, self.session.look.dither) = (name, dither);
                self.reopen();
            }
            // A stray drop must not cost the user the sketch that is open, and its values.
            Action::Open(path)
                if !Sketch::file(&path).read(&mut Files::default()).is_ok_and(|(_, text)| !text.contains('\0')) =>
            {
                self.status.notice(Severity::Warning, format!("{} is not a sketch", path.display()), Instant::now());
            }
            Action::Open(path) => {
                let left = (std::mem::take(&mut self.session.tuning), std::mem::take(&mut self.session.look));
                self.session.home.get_or_insert(left);
                self.open(Some(path.into()));
            }
            Action::Home => {
                (self.session.tuning, self.session.look) = self.session.home.take().unwrap_or_default();
                self.open(None);
            }
            Action::Route(route) => self.switch_route([route]),
            Action::NextRoute => {
                self.switch_route([1, 2].map(|step| Route::ALL[(self.player.route as usize + step) % Route::ALL.len()]))
            }
            Action::Screenshot => self.screenshot()?,
            Action::Record if self.captures.period().is_some() => self.captures.stop(),
            Action::Record => {
                if let Some(runner) = &self.player.runner {
                    clock.is_paused = false;
                    self.captures.record(&self.name(), &runner.plan, runner.canvas, self.session.clock.speed);
                }
            }
            Action::Fullscreen => {
                let window = &self.window.window;
                window.set_fullscreen(window.fullscreen().is_none().then_some(Fullscreen::Borderless(None)));
            }
            Action::Panel => self.session.has_panel ^= true,
            Action::Fit => self.session.zoom = None,
            Action::Quit => self.is_closing = true,
        }
        self.refresh_overlay();
        self.share();
        Ok(())
    }

    fn open(&mut self, path: Option<std::ffi::OsString>) {
        (self.session.opened, self.session.zoom, self.is_another) = (path, None, true);
        self.reopen();
    }

    pub fn reopen(&mut self) {
        self.share();
        self.loader.send(Request::Open { sketch: self.session.sketch(&self.options.sketch), stopped: None });
    }

    /// Gives a sketch that faulted another trial, now that something has changed.
    pub fn retry(&mut self) {
        self.is_trial_outdated = self.status.building.is_some();
        if self.is_faulted && self.status.building.is_none() {
            self.status.building = Some(Instant::now());
            self.reopen();
        }
    }

    /// Takes the first of `routes` that works.
    fn switch_route<const N: usize>(&mut self, routes: [Route; N]) {
        let mut reasons = Vec::new();
        for route in routes {
            match test_route(&self.player.interop, &mut self.session, route) {
                Ok(()) => {
                    (self.player.route, self.session.route) = (route, Some(route));
                    self.history.stages.clear();
                    return self.status.notice(Severity::Note, format!("using {route}"), Instant::now());
                }
                Err(error) => reasons.push(error.to_string()),
            }
        }
        self.status.notice(Severity::Warning, reasons.join("; "), Instant::now());
    }

    fn screenshot(&mut self) -> Result<()> {
        let alpha = self.player.runner.as_ref().is_some_and(|runner| runner.plan.alpha);
        if let Some(pixels) = self.player.shown().map(|frame| frame.pixels()).transpose()? {
            self.captures.screenshot(&self.name(), pixels, alpha);
        }
        Ok(())
    }
}
