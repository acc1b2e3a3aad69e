//! Merging new pragmas into a sketch's own, word by word.

use std::{
    ops::Range,
    path::{self, Path, PathBuf},
};

use super::document::Edit;
use crate::{
    Place,
    sketch::{
        gallery, palette,
        pragma::{Parsed, Words},
        quoted,
        source::{Origin, PragmaLine},
    },
};

pub struct FileEdit {
    pub file: PathBuf,
    pub edit: Edit,
}

/// One pragma, as the things that it sets.
struct Pragma<'a> {
    kind: String,
    /// The argument or the kernel that it is about. It is empty if the pragma is about the whole sketch.
    name: String,
    slots: Vec<Slot>,
    /// The line that it stands on, unless it is new.
    line: Option<&'a PragmaLine>,
}

/// One thing that a pragma sets.
#[derive(Clone)]
struct Slot {
    /// The name of an option or a flag, or else the word's position.
    key: String,
    /// What it is set to, with no quotes or spaces.
    value: String,
    state: State,
    /// Where it is spelt in its line, unless it is new.
    span: Option<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unchanged,
    /// It is new, or has a new value.
    Changed,
    Removed,
}

/// The changes that make files whose pragmas are `own` say what the `new` ones do. New lines go into the `main` file,
/// at `next_pragma`.
pub fn changes(own: &[PragmaLine], new: &[PragmaLine], main: &Path, next_pragma: &Place) -> Parsed<Vec<FileEdit>> {
    let mut pragmas: Vec<_> = own.iter().filter(|line| line.is_ours).map(Pragma::read).collect::<Parsed<_>>()?;
    for line in new {
        merge(&mut pragmas, Pragma::read(line)?, line, main)?;
    }
    let mut changes = Vec::new();
    for pragma in &pragmas {
        match pragma.line {
            Some(line) => {
                let file = line.file.as_deref().unwrap_or(main);
                changes.extend(pragma.edits(line).into_iter().map(|edit| FileEdit { file: file.into(), edit }));
            }
            None => {
                let edit = Edit::InsertLine { before: next_pragma.clone(), text: pragma.spell() };
                changes.push(FileEdit { file: main.into(), edit });
            }
        }
    }
    Ok(changes)
}

/// Makes `pragmas` say what `new` does, which was read from `line`.
fn merge<'a>(pragmas: &mut Vec<Pragma<'a>>, new: Pragma, line: &PragmaLine, main: &Path) -> Parsed<()> {
    let mut related: Vec<_> = (0..pragmas.len()).filter(|&index| pragmas[index].is_about_same(&new)).collect();
    // As when they are read, the command line amends the file's first listing of a pass, and a guess fills in all.
    if new.kind == "pass" && line.origin == Origin::CommandLine {
        related.retain(|&index| pragmas[index].line.is_some());
        related.truncate(1);
    }
    let mut fresh = Pragma { kind: new.kind.clone(), name: new.name.clone(), slots: Vec::new(), line: None };
    for slot in &new.slots {
        let is_set = related.iter().any(|&index| pragmas[index].slot(&slot.key).is_some());
        let mut needs_place = !is_set;
        for &index in &related {
            let pragma = &mut pragmas[index];
            let file = pragma.line.and_then(|own| own.file.as_deref()).unwrap_or(main);
            let slot = new.respell(slot, line, file)?;
            if pragma.slot(&slot.key).is_some() {
                if line.origin != Origin::Guess {
                    pragma.set(slot);
                }
            } else if pragma.kind == new.kind && (needs_place || new.kind == "pass" || new.is_positional()) {
                pragma.set(slot);
                needs_place = false;
            }
        }
        if needs_place {
            fresh.slots.push(new.respell(slot, line, main)?);
        }
    }
    if new.replaces_all() {
        for &index in &related {
            for slot in pragmas[index].slots.iter_mut().filter(|slot| new.slot(&slot.key).is_none()) {
                slot.state = State::Removed;
            }
        }
    }
    if related.is_empty() || !fresh.slots.is_empty() {
        pragmas.push(fresh);
    }
    Ok(())
}

impl<'a> Pragma<'a> {
    fn read(line: &'a PragmaLine) -> Parsed<Self> {
        let mut words = Words::new(line)?;
        let kind = words.next("a pragma")?.text.to_lowercase();
        let mut pragma = Self { kind, name: String::new(), slots: Vec::new(), line: Some(line) };
        if ["param", "pass", "image", "buffer", "sampler", "bind", "tune"].contains(&pragma.kind.as_str()) {
            pragma.name = words.next("a name")?.text;
        }
        for (position, word) in words.take_rest().into_iter().enumerate() {
            let (key, value) = match (pragma.kind.as_str(), word.split("=")) {
                ("input", _) => match words.split_input(&word) {
                    Some((name, file)) => {
                        pragma.name = name.text;
                        ("file".into(), file.text)
                    }
                    None => ("file".into(), word.text),
                },
                ("audio", _) => ("file".into(), word.text),
                _ if pragma.is_positional() => (position.to_string(), word.text),
                (_, Some((key, value)))
                    if pragma.kind != "palette" || ["dither", "strength"].contains(&key.text.as_str()) =>
                {
                    (key.text.to_lowercase(), value.text)
                }
                ("palette", _) => ("palette".into(), word.text),
                _ => (word.text.to_lowercase(), String::new()),
            };
            pragma.slots.push(Slot { key, value, state: State::Unchanged, span: Some(word.span) });
        }
        Ok(pragma)
    }

    fn is_positional(&self) -> bool {
        ["size", "param", "loop", "fps", "bind", "tune"].contains(&self.kind.as_str())
    }

    /// Whether it takes away what it doesn't repeat. A `param` with a default alone keeps its range.
    fn replaces_all(&self) -> bool {
        self.kind == "sampler" || (self.kind == "param" && self.slots.len() > 1)
    }

    fn is_about_same(&self, other: &Pragma) -> bool {
        let is_resource = |it: &Pragma| ["image", "buffer", "input"].contains(&it.kind.as_str());
        self.name == other.name && (self.kind == other.kind || (is_resource(self) && is_resource(other)))
    }

    fn slot(&self, key: &str) -> Option<&Slot> {
        self.slots.iter().find(|slot| slot.key == key)
    }

    /// `slot`, which this pragma has on `line`, as it must be spelt in `file`. A path is made relative to that file.
    fn respell(&self, slot: &Slot, line: &PragmaLine, file: &Path) -> Parsed<Slot> {
        let span = slot.span.clone().unwrap_or_default();
        let is_palette_file =
            || matches!(palette::Choice::new(&slot.value, slot.value.clone().into()), Ok(palette::Choice::File(_)));
        let is_path = slot.key == "file" || (slot.key == "palette" && is_palette_file());
        if is_path && ["camera", "mic"].iter().any(|kind| crate::media::device_name(&slot.value, kind).is_some()) {
            return Err(line.place(span.start).error("only the command line can name a camera or a microphone"));
        }
        let value = if is_path { relative_path(&slot.value, file) } else { slot.value.clone() };
        if value.contains(char::is_control) {
            return Err(line.place(span.start).error("a pragma can't hold a line break or another control character"));
        }
        Ok(Slot { key: slot.key.clone(), value, state: State::Changed, span: None })
    }

    fn set(&mut self, new: Slot) {
        match self.slots.iter_mut().find(|slot| slot.key == new.key) {
            Some(slot) if slot.value == new.value && slot.state != State::Removed => {}
            Some(slot) => *slot = Slot { span: slot.span.clone(), ..new },
            // A palette's name goes before its dither.
            None if new.key == "palette" => self.slots.insert(0, new),
            None => self.slots.push(new),
        }
    }

    /// The word for `slot`, if that is new or changed.
    fn spell_slot(&self, slot: &Slot) -> Option<String> {
        let value = spell_value(&slot.value);
        (slot.state == State::Changed).then(|| match self.kind.as_str() {
            _ if value.is_empty() => slot.key.clone(),
            "input" if !self.name.is_empty() => format!("{}={value}", self.name),
            _ if self.kind == "input" || self.kind == "audio" || self.is_positional() || slot.key == "palette" => value,
            _ => format!("{}={value}", slot.key),
        })
    }

    /// The whole line of a new pragma.
    fn spell(&self) -> String {
        let name = (self.kind != "input" && !self.name.is_empty()).then(|| self.name.clone());
        let slots = self.slots.iter().filter_map(|slot| self.spell_slot(slot));
        let words: Vec<_> = ["#pragma pixcl".into(), self.kind.clone()].into_iter().chain(name).chain(slots).collect();
        words.join(" ")
    }

    /// The edits to `line` that give it this pragma's new and changed slots.
    fn edits(&self, line: &PragmaLine) -> Vec<Edit> {
        let end = line.text.trim_end_matches(|c: char| c.is_whitespace() || c == ';').len();
        let mut edits = Vec::new();
        for (index, slot) in self.slots.iter().enumerate() {
            let next = self.slots[index..].iter().find_map(|later| later.span.as_ref());
            let (span, text) = match (self.spell_slot(slot), &slot.span, next) {
                (Some(word), Some(span), _) => (span.clone(), word),
                (Some(word), None, Some(next)) => (next.start..next.start, format!("{word} ")),
                (Some(word), None, None) => (end..end, format!(" {word}")),
                (None, Some(span), _) if slot.state == State::Removed => (with_space(span, line), String::new()),
                (None, ..) => continue,
            };
            edits.push(Edit::Replace { span: line.place(span.start)..line.place(span.end), text });
        }
        edits
    }
}

/// `span` with the space before it in `line`, unless that stands for the end of a comment.
fn with_space(span: &Range<usize>, line: &PragmaLine) -> Range<usize> {
    let Some(before) = line.text[..span.start].strip_suffix(' ').map(str::len) else { return span.clone() };
    let place = line.place(before);
    if place.text.chars().nth(place.column as usize - 1) == Some(' ') { before..span.end } else { span.clone() }
}

/// `value` as one word, in quotes unless it is plain.
fn spell_value(value: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-+.,#<>/*()".contains(c);
    let has_comment = value.contains("//") || value.contains("/*");
    if value.chars().all(is_plain) && !has_comment { value.into() } else { quoted(value) }
}

/// `typed`, a path from the working directory, as one from the folder of `file`.
fn relative_path(typed: &str, file: &Path) -> String {
    if gallery::built_in(Path::new(typed)).is_some() || Path::new(typed).is_absolute() {
        return typed.into();
    }
    // A `..` after a linked folder leads out of its target, so only real folders give a path that holds.
    let real_folder = |path: &Path| path::absolute(path).ok()?.parent()?.canonicalize().ok();
    let folders = real_folder(Path::new(typed)).zip(real_folder(file));
    let relative =
        folders.and_then(|(to, from)| Some(pathdiff::diff_paths(to, from)?.join(Path::new(typed).file_name()?)));
    relative.map_or(typed.into(), |path| path.to_string_lossy().replace(path::MAIN_SEPARATOR, "/"))
}
