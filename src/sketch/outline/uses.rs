//! One argument of one pass: the name that it is bound by, and what the pass may do with it.

use std::fmt::Display;

use super::Outline;
use crate::{
    Diagnostic, Place,
    sketch::{
        facts::{ArgumentFacts, Known},
        number::{NumberType, Scalar},
        plan::{BuiltIn, SoundTable},
        settings::Multiple,
        signature::{Argument, Element, Kind},
    },
};

pub const SCREEN: &str = "screen";

pub struct Use<'a> {
    pub pass: usize,
    pub argument: &'a Argument,
    pub facts: &'a ArgumentFacts,
    pub place: Place,
    /// What it is bound by: its own name or the one that a `bind` gives it, less any `prev_`.
    pub name: &'a str,
    pub is_previous: bool,
    /// The index of the resource that it gets, if it is an image or a buffer that passes share.
    pub resource: Option<usize>,
}

impl<'a> Use<'a> {
    /// The type of its value, or of what it points to in `global` or `constant` memory.
    pub fn element(&self) -> Option<&'a Element> {
        match &self.argument.kind {
            Kind::Value(element) | Kind::Pointer { element, .. } => Some(element),
            _ => None,
        }
    }

    /// The product of the canvas's sides that a `bind` gives it.
    pub fn multiple(&self) -> Option<Multiple> {
        if self.name.contains('*') { self.name.parse().ok() } else { None }
    }

    pub fn is_image(&self) -> bool {
        matches!(self.argument.kind, Kind::Image { .. })
    }

    pub fn is_memory(&self) -> bool {
        matches!(self.argument.kind, Kind::Image { .. } | Kind::Pointer { .. })
    }

    /// Whether the compiler lets the pass write it.
    pub fn is_writable(&self) -> bool {
        self.argument.kind.is_writable()
    }

    /// Whether the pass can write it, and isn't proven not to.
    pub fn may_write(&self) -> bool {
        !self.is_previous && self.is_writable() && (self.is_image() || self.facts.is_written != Known::No)
    }

    /// Whether the pass is seen to write it.
    pub fn does_write(&self) -> bool {
        self.may_write() && (self.is_image() || self.facts.is_written == Known::Yes)
    }

    pub fn may_read(&self) -> bool {
        match self.argument.kind {
            _ if self.is_previous => true,
            Kind::Image { readable, .. } => readable,
            _ => self.facts.is_read != Known::No,
        }
    }

    pub fn error(&self, message: impl Display) -> Diagnostic {
        self.place.error(format!("`{}` {message}", self.argument.name))
    }
}

impl<'a> Outline<'a> {
    /// The name that `argument` is bound by, and whether that had a `prev_` before it.
    pub fn source_of(&self, argument: &'a Argument) -> (&'a str, bool) {
        let name = self.settings.bound_to(&argument.name).map_or(&argument.name, |said| &said.value);
        if !matches!(argument.kind, Kind::Image { .. } | Kind::Pointer { .. }) {
            return (name, false);
        }
        let stem = name.strip_prefix("prev_").unwrap_or(name);
        let is_screen = self.settings.bound_to(stem).is_some_and(|said| said.value == SCREEN);
        (if is_screen { SCREEN } else { stem }, stem != name)
    }

    /// Whether a pragma or a value that was given with the sketch makes `name` a parameter.
    pub fn is_declared(&self, name: &str) -> bool {
        self.settings.params.contains_key(name) || self.revision.given_values.contains_key(name)
    }

    /// The number that pixcl supplies to `argument`, if any. A given value can pin one, such as an export's mouse.
    pub fn built_in(&self, argument: &Use) -> Option<BuiltIn> {
        let suits =
            |built_in: &BuiltIn| argument.element().and_then(Element::number).is_some_and(|it| built_in.suits(it));
        if argument.name == "loudness" {
            // A `param` of this name gives the value for when there is no sound.
            let is_heard = self.revision.sound.is_some() && !self.revision.given_values.contains_key("loudness");
            return is_heard.then_some(BuiltIn::Loudness);
        }
        let built_in = argument.name.parse().ok().or(BuiltIn::of_shadertoy(argument.name).filter(suits));
        if self.is_declared(self.number_name(argument)) { None } else { built_in }
    }

    /// The name that `argument`, which takes a number, is bound by. A pinned mouse was in the same place a frame ago.
    pub fn number_name<'name>(&self, argument: &Use<'name>) -> &'name str {
        let follows_pin = argument.name == "prev_mouse" && !self.is_declared("prev_mouse") && self.is_declared("mouse");
        if follows_pin { "mouse" } else { argument.name }
    }

    /// The part of the sound's analysis that the resource called `name` holds, if it holds one.
    pub fn sound_table(&self, name: &str) -> Option<SoundTable> {
        name.parse().ok().filter(|_| self.revision.sound.is_some())
    }

    /// Whether the arguments that are bound by `name` get a resource. A pointer that nothing writes may instead get
    /// one of pixcl's tables, or a number that is passed by address.
    pub(super) fn is_resource(&self, name: &str) -> bool {
        const FLOAT4: Element = Element::Number(NumberType { scalar: Scalar::Float, lanes: 4 });
        let uses: Vec<_> = self.uses.iter().filter(|it| it.name == name && it.is_memory()).collect();
        let any = |holds: fn(&Use) -> bool| uses.iter().any(|it| holds(it));
        if self.sound_table(name).is_some() {
            return true;
        }
        if self.settings.resources.contains_key(name) || any(|it| it.is_image() || it.is_previous || it.does_write()) {
            return true;
        }
        // In a kernel that was written for another host, a `palette` of another type is a table of its own.
        let is_table = match name {
            "palette" => self.is_native || any(|it| it.element() == Some(&FLOAT4)),
            "keys" => self.is_native || any(|it| it.element().is_some_and(|element| element.bytes() == 1)),
            _ => false,
        };
        if is_table || self.is_declared(name) || any(|it| it.multiple().is_some()) {
            return false;
        }
        if any(|it| it.may_write() || it.facts.is_indexed == Known::Yes) {
            return true;
        }
        let is_lone_number = any(|it| it.facts.is_read == Known::Yes) && !any(|it| it.facts.is_indexed != Known::No);
        !is_lone_number && uses.iter().all(|it| self.built_in(it).is_none())
    }
}
