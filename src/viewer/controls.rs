//! The keyboard and the mouse: what they ask of the viewer, and what they give the kernel.

use winit::{
    event::{KeyEvent, MouseButton},
    keyboard::{Key, ModifiersState, NamedKey},
    platform::modifier_supplement::KeyEventExtModifierSupplement,
};

use super::actions::Action;
use crate::run::Moment;

/// The keys as the panel lists them.
pub const KEY_LIST: [(&str, &str); 18] = [
    ("Space", "pause"),
    (". or Right", "step"),
    (", or Left", "step back"),
    ("Ctrl+S", "save the values"),
    ("Ctrl+Z, Ctrl+Y", "undo, redo"),
    ("R", "restart"),
    ("F or F11", "full screen"),
    ("S or F12", "screenshot"),
    ("G", "record"),
    ("N", "next route"),
    ("I", "next resource"),
    ("P or Ctrl+click", "a pixel's story"),
    ("Page Down, Page Up", "next, previous sketch"),
    ("Tab", "panel"),
    ("Wheel", "zoom"),
    ("Middle drag", "pan"),
    ("0", "fit"),
    ("Q or Esc", "quit"),
];

/// Keys and buttons. One that goes down and up between two frames still counts for a frame.
#[derive(Default)]
struct Presses {
    down: Vec<u8>,
    tapped: Vec<u8>,
}

impl Presses {
    fn set(&mut self, code: u8, is_down: bool) {
        self.down.retain(|&other| other != code);
        if is_down {
            self.down.push(code);
            if !self.tapped.contains(&code) {
                self.tapped.push(code);
            }
        }
    }

    fn take(&mut self) -> Vec<u8> {
        [std::mem::take(&mut self.tapped), self.down.clone()].concat()
    }
}

#[derive(Default)]
pub struct Controls {
    pub modifiers: ModifiersState,
    /// The pointer's place in the window, while it is over the picture's side of it.
    pub pointer: Option<[f64; 2]>,
    /// The canvas pixel that the pointer was last on or nearest to.
    pub pixel: [u32; 2],
    pub is_panning: bool,
    /// Turns of the wheel that haven't yet made a step of zoom.
    pub scrolled: f64,
    keys: Presses,
    buttons: Presses,
    /// The pixel on which a button last went down.
    pressed_on: [u32; 2],
}

impl Controls {
    /// If `sketch_has_keys`, the keys that it can read are its own, and the viewer's take Ctrl.
    pub fn key(&mut self, event: &KeyEvent, sketch_has_keys: bool) -> Option<Action> {
        let key = event.key_without_modifiers();
        let is_down = event.state.is_pressed();
        let has_control = self.modifiers.control_key() || self.modifiers.super_key();
        let is_sketches = !is_down || (sketch_has_keys && !has_control);
        if is_sketches && let Some(code) = code(&key) {
            self.keys.set(code, is_down);
            return None;
        }
        // On some layouts a digit or a full stop needs Shift.
        let action = self.command(event).or_else(|| action(&event.logical_key)).or_else(|| action(&key))?;
        let repeats = matches!(action, Action::Step | Action::StepBack | Action::Undo | Action::Redo);
        (is_down && (!event.repeat || repeats) && !self.modifiers.alt_key()).then_some(action)
    }

    /// The action of a key that every editor has, with Ctrl.
    pub fn command(&self, event: &KeyEvent) -> Option<Action> {
        if !self.modifiers.control_key() && !self.modifiers.super_key() {
            return None;
        }
        match event.key_without_modifiers().as_ref() {
            Key::Character("s") => Some(Action::Save),
            Key::Character("z") if self.modifiers.shift_key() => Some(Action::Redo),
            Key::Character("z") => Some(Action::Undo),
            Key::Character("y") => Some(Action::Redo),
            _ => None,
        }
    }

    pub fn button(&mut self, button: MouseButton, is_down: bool) {
        if is_down && button != MouseButton::Middle {
            // One frame has one place, so an earlier click of the other button would land here.
            self.buttons.tapped.clear();
            self.pressed_on = self.pixel;
        }
        match button {
            MouseButton::Left => self.buttons.set(0, is_down),
            MouseButton::Right => self.buttons.set(1, is_down),
            MouseButton::Middle => self.is_panning = is_down,
            _ => {}
        }
    }

    /// Call this when the window loses the focus, and with it the releases.
    pub fn release_all(&mut self) {
        self.keys = Presses::default();
        self.buttons = Presses::default();
        self.is_panning = false;
    }

    /// Fills in the next frame's mouse and keys. A click since the last frame acts where it was made.
    pub fn give(&mut self, moment: &mut Moment, is_first: bool) {
        let [x, y] = if self.buttons.tapped.is_empty() { self.pixel } else { self.pressed_on };
        let buttons = self.buttons.take();
        let mouse = [x, y, buttons.contains(&0).into(), buttons.contains(&1).into()];
        moment.prev_mouse = if is_first { mouse } else { moment.mouse };
        moment.mouse = mouse;
        moment.keys = self.keys.take();
    }
}

fn action(key: &Key) -> Option<Action> {
    Some(match key.as_ref() {
        Key::Named(NamedKey::Space) => Action::Pause,
        Key::Character(".") | Key::Named(NamedKey::ArrowRight) => Action::Step,
        Key::Character(",") | Key::Named(NamedKey::ArrowLeft) => Action::StepBack,
        Key::Character("r") => Action::Restart,
        Key::Character("f") | Key::Named(NamedKey::F11) => Action::Fullscreen,
        Key::Character("s") | Key::Named(NamedKey::F12) => Action::Screenshot,
        Key::Character("g") => Action::Record,
        Key::Character("n") => Action::NextRoute,
        Key::Character("i") => Action::InspectNext,
        Key::Character("p") => Action::Pick,
        Key::Named(NamedKey::PageDown) => Action::NextSketch,
        Key::Named(NamedKey::PageUp) => Action::PreviousSketch,
        Key::Character("0") => Action::Fit,
        Key::Named(NamedKey::Tab) => Action::Panel,
        Key::Character("q") | Key::Named(NamedKey::Escape) => Action::Quit,
        _ => return None,
    })
}

/// The key's place in `keys`, as `pixcl.h` names them.
fn code(key: &Key) -> Option<u8> {
    Some(match key.as_ref() {
        Key::Character(text) => text.bytes().next().filter(u8::is_ascii_alphanumeric)?.to_ascii_uppercase(),
        Key::Named(NamedKey::Backspace) => 8,
        Key::Named(NamedKey::Enter) => 13,
        Key::Named(NamedKey::Shift) => 16,
        Key::Named(NamedKey::Alt) => 18,
        Key::Named(NamedKey::Space) => 32,
        Key::Named(NamedKey::ArrowLeft) => 37,
        Key::Named(NamedKey::ArrowUp) => 38,
        Key::Named(NamedKey::ArrowRight) => 39,
        Key::Named(NamedKey::ArrowDown) => 40,
        _ => return None,
    })
}
