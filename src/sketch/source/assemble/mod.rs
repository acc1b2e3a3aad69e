//! The preprocessor's walk through a sketch: it joins the includes, gathers the pragmas and expands the code.

mod include;
#[cfg(test)]
mod tests;

use std::{
    collections::{HashMap, HashSet},
    mem,
    path::{Path, PathBuf},
    rc::Rc,
};

use bumpalo::Bump;

use super::{
    Origin, PragmaLine, Source, SourceFile,
    condition::{self, Conditional, Truth},
    lines::{self, LogicalLine},
};
use crate::{
    Diagnostic, Place,
    sketch::{
        Files,
        c::{
            lex::{self, Certainty, Position, Token},
            macros::{self, Expanded, Macros},
        },
        settings::Settings,
    },
};

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Each is `NAME` or `NAME=VALUE`.
    pub defines: &'a [String],
    /// Macros and their values, which no `#define` or `#undef` changes.
    pub pins: &'a [(String, String)],
    pub include_dirs: &'a [PathBuf],
}

pub struct Assembled<'a> {
    pub source: Source,
    pub pragmas: Vec<PragmaLine>,
    /// Where a new pragma belongs in the main file: after the last one, or else before the first code.
    pub next_pragma: Place,
    /// The code with its macros expanded. Of the branches of an undecided condition, it has the likely one.
    pub tokens: Vec<Token<'a>>,
    /// The macros as they stand at the end.
    pub macros: Macros<'a>,
}

/// Walks `text`, which is the content of `path`, and all that it includes. The tokens' text is kept in `arena`.
pub fn assemble<'a>(
    path: &Path,
    text: String,
    options: Options,
    files: &mut Files,
    arena: &'a Bump,
) -> Result<Assembled<'a>, Diagnostic> {
    let mut assembler = Assembler {
        source: Source::default(),
        pragmas: Vec::new(),
        next_pragma: None,
        macros: Macros::new(arena),
        unexpanded: Vec::new(),
        expanded: Expanded::default(),
        has_skipped_code: false,
        opened: HashMap::new(),
        identities: HashMap::new(),
        includes: 0,
        pinned: HashSet::new(),
        given: HashMap::new(),
        include_dirs: options.include_dirs,
        files,
        arena,
    };
    for definition in options.defines {
        let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
        assembler.define(name, value)?;
        assembler.given.insert(name.into(), value.into());
    }
    for (name, value) in options.pins {
        assembler.pin(name, value)?;
    }
    let main = assembler.add_unit(path, text)?;
    assembler.source.main = main.file;
    assembler.walk(&main, 0, Truth::True)?;
    assembler.expand_so_far();
    Ok(Assembled {
        next_pragma: assembler.next_pragma.unwrap_or_else(|| assembler.source.start()),
        source: assembler.source,
        pragmas: assembler.pragmas,
        tokens: assembler.expanded.tokens,
        macros: assembler.macros,
    })
}

struct Assembler<'a, 'call> {
    source: Source,
    pragmas: Vec<PragmaLine>,
    next_pragma: Option<Place>,
    macros: Macros<'a>,
    /// The code since the macros last changed. A macro's arguments may span many lines.
    unexpanded: Vec<Token<'a>>,
    expanded: Expanded<'a>,
    /// Whether code that the compiler may read has been left out since the last token.
    has_skipped_code: bool,
    opened: HashMap<PathBuf, Rc<Unit<'a>>>,
    /// A number for each file, by whatever path it is reached.
    identities: HashMap<PathBuf, usize>,
    includes: usize,
    /// The macros that no `#define` or `#undef` changes.
    pinned: HashSet<String>,
    /// The macros that were given with the sketch, which win over a `tune` pragma.
    given: HashMap<String, String>,
    include_dirs: &'call [PathBuf],
    files: &'call mut Files,
    arena: &'a Bump,
}

/// A file that is ready to be walked.
struct Unit<'a> {
    /// Its index among the source's files.
    file: usize,
    path: PathBuf,
    lines: Vec<LogicalLine<'a>>,
    /// The macro that stands for its `#pragma once`.
    once: &'a str,
}

/// The state of the walk through one file.
struct Walk<'a, 'unit> {
    unit: &'unit Unit<'a>,
    /// How many includes deep the file is. The main file is at 0.
    depth: usize,
    /// Whether the compiler reads the `#include` that led here.
    is_included: Truth,
    conditionals: Vec<Conditional>,
    /// How many `#endif` lines the guards that stand for `#pragma once` need.
    open_guards: usize,
}

impl Walk<'_, '_> {
    /// Whether the compiler reads the present line.
    fn is_read(&self) -> Truth {
        self.conditionals.last().map_or(self.is_included, Conditional::is_read)
    }
}

impl<'a> Assembler<'a, '_> {
    fn add_unit(&mut self, path: &Path, text: String) -> Result<Rc<Unit<'a>>, Diagnostic> {
        let file = SourceFile::new(path.display().to_string(), text);
        let lines = lines::read(&file, self.arena)?;
        let next_identity = self.identities.len();
        let real_path = path.canonicalize().unwrap_or_else(|_| path.into());
        let identity = self.identities.entry(real_path).or_insert(next_identity);
        let once = self.arena.alloc_str(&format!("PIXCL_ONCE_{identity}"));
        let unit = Rc::new(Unit { file: self.source.files.len(), path: path.into(), lines, once });
        self.source.files.push(file);
        self.opened.insert(path.into(), unit.clone());
        Ok(unit)
    }

    /// Defines a macro that no file does.
    fn define(&mut self, name: &str, value: &str) -> Result<(), Diagnostic> {
        self.walk_made_up(format!("#define {name} {}", value.replace(['\n', '\r'], " ")))
    }

    fn walk_made_up(&mut self, directive: String) -> Result<(), Diagnostic> {
        let unit = self.add_unit(Path::new(&Place::command_line("").path), directive)?;
        self.walk(&unit, 1, Truth::True)
    }

    /// Gives a macro this value for the rest of the sketch, unless it is pinned already.
    fn pin(&mut self, name: &str, value: &str) -> Result<(), Diagnostic> {
        self.walk_made_up(format!("#undef {name}"))?;
        self.define(name, value)?;
        self.pinned.insert(name.into());
        Ok(())
    }

    /// Pins the macro of the newest pragma to its given value or else its first, if that is a `tune` pragma.
    fn follow_tune(&mut self) -> Result<(), Diagnostic> {
        let Some((name, first)) = self.pragmas.last().and_then(Settings::tuned_macro) else { return Ok(()) };
        let value = self.given.get(&name).cloned().unwrap_or(first);
        self.pin(&name, &value)
    }

    /// The user's place for an offset in the text of `line`.
    fn place(&self, unit: &Unit, line: &LogicalLine, offset: usize) -> Place {
        let (piece, offset) = line.locate(offset);
        self.source.files[unit.file].place(line.first + piece).at_byte(offset)
    }

    /// Gives `line` to the compiler as it is, and returns its tokens.
    fn emit(&mut self, unit: &Unit, line: &LogicalLine<'a>) -> Vec<Token<'a>> {
        let first_emitted = self.source.lines.len();
        for (index, piece) in line.pieces.iter().enumerate() {
            self.source.push_line(unit.file, line.first + index, piece);
        }
        let place = |token: Token<'a>| {
            let (piece, offset) = line.locate(token.position.offset as usize);
            Token { position: Position { line: (first_emitted + piece) as u32, offset: offset as u32 }, ..token }
        };
        lex::tokens(line.text).map(place).collect()
    }

    fn expand_so_far(&mut self) {
        self.macros.expand(&mem::take(&mut self.unexpanded), &mut self.expanded);
    }

    fn walk(&mut self, unit: &Unit<'a>, depth: usize, is_included: Truth) -> Result<(), Diagnostic> {
        let mut walk = Walk { unit, depth, is_included, conditionals: Vec::new(), open_guards: 0 };
        let mut is_after_pragma = false;
        for (index, line) in unit.lines.iter().enumerate() {
            // Blank lines are left out, so that the compiler's text is the same whatever comments the sketch has.
            if line.is_blank() {
                continue;
            }
            if depth == 0 && self.next_pragma.is_none() {
                self.next_pragma = Some(self.place(unit, line, line.offset_of(line.text.trim_start())));
            }
            let pragmas_before = self.pragmas.len();
            match line.directive() {
                None => self.code(&walk, line),
                Some(("if" | "ifdef" | "ifndef" | "elif" | "else" | "endif", _)) => {
                    self.conditional(&mut walk, index)?;
                }
                Some((name, rest)) => self.directive(&mut walk, line, name, rest)?,
            }
            is_after_pragma |= self.pragmas[pragmas_before..].iter().any(|pragma| pragma.is_ours);
            if depth == 0 && walk.conditionals.is_empty() && mem::take(&mut is_after_pragma) {
                self.next_pragma = Some(Place::new("", line.first + line.pieces.len() + 1, ""));
            }
        }
        if let Some(open) = walk.conditionals.last() {
            return Err(self.source.files[unit.file].place(open.line).error("this condition has no #endif"));
        }
        for _ in 0..walk.open_guards {
            self.source.push_line(unit.file, unit.lines.last().map_or(0, |line| line.first), "#endif");
        }
        Ok(())
    }

    fn code(&mut self, walk: &Walk, line: &LogicalLine<'a>) {
        let mut tokens = self.emit(walk.unit, line);
        match walk.is_read() {
            Truth::False => return,
            Truth::LikelyFalse => {
                self.has_skipped_code = true;
                return;
            }
            Truth::LikelyTrue => {
                for token in &mut tokens {
                    token.certainty = Certainty::Undecided;
                }
            }
            Truth::True => {}
        }
        if mem::take(&mut self.has_skipped_code) {
            tokens[0].certainty = tokens[0].certainty.max(Certainty::AfterUndecided);
        }
        self.unexpanded.extend(tokens);
    }

    /// Follows the conditional directive on the unit's line `index`.
    fn conditional(&mut self, walk: &mut Walk<'a, '_>, index: usize) -> Result<(), Diagnostic> {
        let line = &walk.unit.lines[index];
        let (name, _) = line.directive().unwrap_or_default();
        if name.starts_with("if") {
            let outer = walk.is_read();
            let truth = self.condition(walk.unit, index, outer != Truth::False);
            walk.conditionals.push(Conditional::open(line.first, outer, truth, &self.macros));
            return Ok(());
        }
        let Some(mut conditional) = walk.conditionals.pop() else {
            return Err(self.place(walk.unit, line, 0).error(format!("#{name} without #if")));
        };
        if !conditional.is_read().is_decided() {
            self.expand_so_far();
        }
        conditional.end_branch(&mut self.macros);
        let truth = self.condition(walk.unit, index, conditional.needs_condition());
        if name != "endif" {
            conditional.begin_branch(truth, &self.macros);
            walk.conditionals.push(conditional);
        }
        Ok(())
    }

    /// Gives the compiler the conditional directive on line `index`, and decides its condition if it `is_needed`.
    fn condition(&mut self, unit: &Unit<'a>, index: usize, is_needed: bool) -> Truth {
        let line = &unit.lines[index];
        let (name, rest) = line.directive().unwrap_or_default();
        let tokens: Vec<_> = lex::tokens(rest).collect();
        let tested = tokens.first().map_or("", |token| token.text);
        let truth = match name {
            _ if !is_needed => Truth::False,
            "ifdef" => condition::is_defined(tested, &self.macros).into(),
            "ifndef" => {
                let truth = Truth::from(condition::is_defined(tested, &self.macros)).not();
                // A header's guard may be named like one of the driver's macros.
                let is_new_guard = !self.macros.knows(tested) && defines_next(&unit.lines[index + 1..], tested);
                if is_new_guard && !truth.is_decided() { Truth::True } else { truth }
            }
            "if" | "elif" => {
                let has_include = |operand: &str| {
                    let paths =
                        include::candidates(operand, unit, self.include_dirs).map_or_else(Vec::new, |(_, paths)| paths);
                    paths.iter().any(|path| self.files.read_text(path).is_ok())
                };
                let decision = condition::decide(&tokens, &mut self.macros, has_include);
                if let Some(rewritten) = decision.rewritten {
                    self.source.push_line(unit.file, line.first, &format!("#{name} {rewritten}"));
                    return decision.truth;
                }
                decision.truth
            }
            _ => Truth::True,
        };
        self.emit(unit, line);
        truth
    }

    /// Follows any directive but a conditional. `rest` is the text after its `name`.
    fn directive(
        &mut self,
        walk: &mut Walk<'a, '_>,
        line: &LogicalLine<'a>,
        name: &str,
        rest: &'a str,
    ) -> Result<(), Diagnostic> {
        let is_dead = walk.is_read() == Truth::False;
        match name {
            // The compiler's messages must count the lines of the text that it is given.
            "line" => {}
            "" if rest.starts_with(|c: char| c.is_ascii_digit()) => {}
            "include" if is_dead => {
                let message = "#error the driver defines a macro that a condition above tests: use another name";
                self.source.push_line(walk.unit.file, line.first, message);
            }
            "include" => self.include(walk, line, rest.trim_start())?,
            "pragma" if !is_dead => self.pragma(walk, line, rest.trim_start())?,
            "define" | "undef" if lex::tokens(rest).next().is_some_and(|it| self.pinned.contains(it.text)) => {}
            "define" | "undef" if !is_dead => {
                self.expand_so_far();
                let tokens = self.emit(walk.unit, line);
                match tokens.get(2..).unwrap_or_default() {
                    [macro_name, ..] if name == "undef" => self.macros.undefine(macro_name.text),
                    definition => self.macros.define(definition),
                }
            }
            _ => {
                self.emit(walk.unit, line);
            }
        }
        Ok(())
    }

    /// Follows a `#pragma` whose words are `text`.
    fn pragma(&mut self, walk: &mut Walk<'a, '_>, line: &LogicalLine<'a>, text: &str) -> Result<(), Diagnostic> {
        let unit = walk.unit;
        let word = lex::tokens(text).next().map_or("", |token| token.text);
        if word == "once" {
            // A guard works even where only the compiler knows whether the file has been included.
            self.macros.define(&[macros::name_token(unit.once)]);
            self.source.push_line(unit.file, line.first, &format!("#ifndef {}", unit.once));
            self.source.push_line(unit.file, line.first, &format!("#define {}", unit.once));
            walk.open_guards += 1;
            return Ok(());
        }
        let is_ours = word.eq_ignore_ascii_case("pixcl");
        if !is_ours && word.len() < 8 && strsim::osa_distance(&word.to_lowercase(), "pixcl") == 1 {
            let place = self.place(unit, line, line.offset_of(text));
            return Err(place.error(format!("unknown pragma `{word}`; did you mean `pixcl`?")));
        }
        if is_ours && !walk.is_read().is_decided() {
            let place = self.place(unit, line, 0);
            return Err(place.error("this pragma is under a condition that only the compiler can decide"));
        }
        if !is_ours {
            self.emit(unit, line);
        }
        let text = if is_ours { &text[word.len()..] } else { text };
        let piece = |(index, &start): (usize, &usize)| (start, self.source.files[unit.file].place(line.first + index));
        self.pragmas.push(PragmaLine {
            text: text.into(),
            offset: line.offset_of(text),
            pieces: line.starts.iter().enumerate().map(piece).collect(),
            file: Some(unit.path.clone()),
            is_ours,
            origin: Origin::File,
        });
        self.follow_tune()
    }
}

/// Whether the first of `lines` that isn't blank defines `name`.
fn defines_next(lines: &[LogicalLine], name: &str) -> bool {
    let next = lines.iter().find(|line| !line.is_blank()).and_then(LogicalLine::directive);
    next.is_some_and(|(directive, rest)| directive == "define" && rest.split_whitespace().next() == Some(name))
}
