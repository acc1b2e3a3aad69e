//! From the window's events and the panel to actions.

use std::time::Instant;

use winit::{
    event::{ElementState, KeyEvent, MouseButton, MouseScrollDelta, WindowEvent},
    keyboard::{Key, NamedKey},
};

use super::{
    actions::Action,
    app::App,
    panel::{PanelState, RunningSketch},
};
use crate::{Result, Route, sketch::plan::Binding};

impl App {
    pub fn event(&mut self, event: &WindowEvent) -> Result<()> {
        // Tab hides the panel, so the panel must not take it to move the focus.
        let is_tab =
            matches!(event, WindowEvent::KeyboardInput { event, .. } if event.logical_key == Key::Named(NamedKey::Tab));
        let is_for_panel = self.session.has_panel && !is_tab && *event != WindowEvent::RedrawRequested;
        if is_for_panel {
            self.give_to_panel(event)?;
        }
        match event {
            WindowEvent::RedrawRequested => self.redraw()?,
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.is_closing = true,
            WindowEvent::Resized(_) | WindowEvent::Moved(_) | WindowEvent::ScaleFactorChanged { .. } => {
                self.window.follow_system(&mut self.session);
                self.share_session();
            }
            WindowEvent::Occluded(is_occluded) => {
                self.window.is_occluded = *is_occluded;
                self.window.is_stale = true;
            }
            WindowEvent::Focused(false) => self.controls.release_all(),
            WindowEvent::ModifiersChanged(modifiers) => self.controls.modifiers = modifiers.state(),
            WindowEvent::DroppedFile(path) => self.act(Action::Open(path.clone()))?,
            WindowEvent::KeyboardInput { event, is_synthetic, .. } => {
                let is_taken = *is_synthetic || (is_for_panel && self.window.overlay.has_keyboard());
                let is_save = !is_synthetic && self.controls.command(event) == Some(Action::Save);
                // A release always counts, or its key would stay down.
                if !is_taken || is_save || !event.state.is_pressed() {
                    self.key(event)?;
                }
            }
            WindowEvent::CursorMoved { position, .. } => self.point_at((*position).into()),
            WindowEvent::CursorLeft { .. } => self.controls.pointer = None,
            WindowEvent::MouseInput { button: MouseButton::Left, state: ElementState::Pressed, .. }
                if self.controls.pointer.is_some() && self.controls.modifiers.control_key() =>
            {
                self.act(Action::Pick)?;
            }
            WindowEvent::MouseInput { button, state, .. } if self.controls.pointer.is_some() || !state.is_pressed() => {
                self.controls.button(*button, state.is_pressed());
            }
            WindowEvent::MouseWheel { delta, .. } => self.scroll(*delta),
            _ => {}
        }
        Ok(())
    }

    fn give_to_panel(&mut self, event: &WindowEvent) -> Result<()> {
        self.window.is_stale |= self.window.overlay.event(&self.window.native.window, event);
        // A slider misses a tap whose press and release reach it together.
        if let WindowEvent::MouseInput { state, .. } = event {
            if state.is_pressed() {
                self.undo.end_gesture();
            }
            self.run_overlay(Instant::now())?;
        }
        Ok(())
    }

    fn key(&mut self, event: &KeyEvent) -> Result<()> {
        let runner = self.playback.runner.as_ref();
        let sketch_has_keys = runner.is_some_and(|runner| runner.plan.uses(|binding| *binding == Binding::Keys));
        match self.controls.key(event, sketch_has_keys) {
            Some(action) => self.act(action),
            None => Ok(()),
        }
    }

    fn point_at(&mut self, point: [f64; 2]) {
        let before = self.controls.pointer.take();
        if self.session.has_panel && (point[0] >= self.area().width.into() || self.window.overlay.has_pointer()) {
            return;
        }
        self.controls.pointer = Some(point);
        let Some(placement) = self.placement() else { return };
        match before {
            Some([x, y]) if self.controls.is_panning && self.session.zoom.is_some() => {
                self.session.zoom = Some(placement.panned([point[0] - x, point[1] - y]));
                self.window.is_stale = true;
            }
            _ => self.controls.pixel = placement.pixel_at(point).0,
        }
    }

    fn scroll(&mut self, delta: MouseScrollDelta) {
        // A touchpad sends many small steps.
        self.controls.scrolled += match delta {
            MouseScrollDelta::LineDelta(_, lines) => lines.into(),
            MouseScrollDelta::PixelDelta(pixels) => pixels.y / 40.0,
        };
        if self.controls.scrolled.abs() < 1.0 {
            return;
        }
        let is_closer = self.controls.scrolled > 0.0;
        self.controls.scrolled = 0.0;
        if let Some(placement) = self.placement()
            && let Some(point) = self.controls.pointer
        {
            self.session.zoom = placement.zoomed(is_closer, point);
            self.refresh_overlay();
        }
    }

    /// Lays out the panel and the strip, if it is time to, and does what the user did there.
    pub fn run_overlay(&mut self, now: Instant) -> Result<()> {
        if !self.window.overlay.is_due(self.session.has_panel, now) {
            return Ok(());
        }
        let interop = &self.playback.interop;
        let running = self.playback.runner.as_ref().zip(self.placement()).map(|(runner, placement)| RunningSketch {
            plan: &runner.plan,
            canvas: runner.canvas,
            shown: runner.shown_size(),
            scale: placement.scale(),
            inspection: runner.inspection,
            groups: runner.groups().collect(),
        });
        let state = PanelState {
            name: self.name(),
            home: self.session.opened.is_some().then(|| self.session.listed_sketch(&self.options.sketch).name()),
            session: &self.session,
            plan: self.plan.as_deref(),
            running,
            device: &interop.cl().device.name,
            route: self.playback.route,
            failed_routes: Route::ALL
                .into_iter()
                .filter_map(|route| Some((route, interop.known_failure(route)?)))
                .collect(),
            history: &self.history,
            warnings: &self.status.warnings,
            hovered: self.window.hovered,
            snapshot: self.inspector.snapshot.as_ref(),
            speech: self.embedder.supervisor().map(|_| &self.speech.lines[..]),
            recorded: self.captures.recorded(),
            last_capture: self.captures.last_saved.as_deref(),
            unsaved: self.unsaved().len(),
            offered: &self.session.work.offered,
            awaiting_restart: &self.status.awaiting_restart,
            can_undo: self.undo.can_undo(),
            can_redo: self.undo.can_redo(),
            width: self.window.panel_width(&self.session),
        };
        for action in self.window.overlay.run(&self.window.native, &state, now)? {
            self.act(action)?;
        }
        Ok(())
    }
}
