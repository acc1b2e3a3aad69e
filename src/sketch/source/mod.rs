//! A sketch and its includes as one text, with the way back from each of its lines to the user's.
//!
//! The compiler never opens a file itself. Drivers cache by the text that they are given, so an edited header would be
//! missed, and NVIDIA's ignores `#line`.

mod assemble;
mod condition;
mod guards;
mod lines;
mod log;
#[cfg(all(test, unix))]
mod oracle;
mod predefined;

use std::path::PathBuf;

pub use assemble::{Assembled, Options, assemble};
pub use guards::PADDING;
use serde::{Deserialize, Serialize};

use super::c::lex::Position;
use crate::Place;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Source {
    /// What the compiler gets. It has no comments, no blank lines, no includes and none of pixcl's pragmas.
    pub text: String,
    /// Where each line of the text comes from.
    lines: Vec<Line>,
    files: Vec<SourceFile>,
    /// The index of the file that the user named.
    main: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Line {
    file: usize,
    /// The line's number in that file, from 0.
    index: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SourceFile {
    path: String,
    text: String,
    /// Where each line starts.
    starts: Vec<usize>,
}

/// One pragma, from a file or given with the sketch.
#[derive(Debug)]
pub struct PragmaLine {
    /// What follows `#pragma pixcl`, with continued lines joined.
    pub text: String,
    /// How many bytes into the joined line `text` starts.
    offset: usize,
    /// The user's lines that were joined, each with the offset at which it starts.
    pieces: Vec<(usize, Place)>,
    /// The file that holds it. Paths in a pragma that has none are taken as typed.
    pub file: Option<PathBuf>,
    /// If it isn't pixcl's, `text` is all that follows `#pragma`.
    pub is_ours: bool,
    pub origin: Origin,
}

/// Who wrote a pragma. A later variant wins over an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Origin {
    Guess,
    File,
    CommandLine,
}

impl PragmaLine {
    /// A pragma that is given with the sketch and not in it. It may start with `#pragma pixcl`.
    pub fn given(text: &str) -> Self {
        let words = text.trim_start().trim_start_matches("#pragma pixcl ");
        let pieces = vec![(0, Place::command_line(text))];
        let offset = text.len() - words.len();
        Self { text: words.into(), offset, pieces, file: None, is_ours: true, origin: Origin::CommandLine }
    }

    /// A pragma that pixcl has guessed from the code at `place`.
    pub fn guessed(text: &str, place: &Place) -> Self {
        Self { pieces: vec![(0, place.clone())], origin: Origin::Guess, ..Self::given(text) }
    }

    /// The user's place for an offset in [`Self::text`].
    pub fn place(&self, offset: usize) -> Place {
        if self.origin == Origin::Guess {
            return self.pieces[0].1.clone();
        }
        let offset = self.offset + offset;
        let (start, line) = &self.pieces[self.pieces.partition_point(|&(start, _)| start <= offset) - 1];
        line.at_byte(offset - start)
    }
}

impl SourceFile {
    fn new(path: String, text: String) -> Self {
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { path, text, starts }
    }

    /// The start of the line with this number, from 0.
    fn place(&self, index: usize) -> Place {
        let text = self.starts.get(index).and_then(|&start| self.text[start..].lines().next());
        Place::new(&self.path, index + 1, text.unwrap_or_default())
    }

    fn place_of_byte(&self, offset: usize) -> Place {
        let index = self.starts.partition_point(|&start| start <= offset) - 1;
        self.place(index).at_byte(offset - self.starts[index])
    }
}

fn has_word(code: &str, word: &str) -> bool {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').any(|other| other == word)
}

impl Source {
    fn push_line(&mut self, file: usize, index: usize, text: &str) {
        self.text.extend([text.trim_end(), "\n"]);
        self.lines.push(Line { file, index });
    }

    /// The user's place for a position in [`Self::text`], unless that is past its end.
    fn try_place(&self, position: Position) -> Option<Place> {
        let line = self.lines.get(position.line as usize)?;
        Some(self.files[line.file].place(line.index).at_byte(position.offset as usize))
    }

    /// The user's place for a position in [`Self::text`]. With no position, it is the start of the sketch.
    pub fn place(&self, position: impl Into<Option<Position>>) -> Place {
        position.into().and_then(|position| self.try_place(position)).unwrap_or_else(|| self.start())
    }

    /// The place in `other`, which has the same text, of the code that is at `place` here.
    #[cfg(feature = "cli")]
    pub fn carry(&self, place: &Place, other: &Self) -> Place {
        let is_there = |line: &Line| self.files[line.file].path == place.path && line.index + 1 == place.line as usize;
        let position = self.lines.iter().position(is_there).map(|line| Position { line: line as u32, offset: 0 });
        Place { column: place.column, ..other.place(position) }
    }

    /// Whether the code has this word in it.
    pub fn mentions(&self, word: &str) -> bool {
        has_word(&self.text, word)
    }

    /// The same, leaving out `pixcl.h`.
    pub fn mentions_outside_header(&self, word: &str) -> bool {
        let mut lines = self.text.lines().zip(&self.lines);
        lines.any(|(code, line)| has_word(code, word) && !self.files[line.file].path.ends_with("<pixcl.h>"))
    }

    /// The first line of the main file, if that is a comment.
    pub fn summary(&self) -> String {
        let text = &self.files[self.main].text;
        if text.starts_with("//") { super::gallery::summary(text).into() } else { String::new() }
    }

    /// The place for a message about the sketch as a whole.
    pub fn start(&self) -> Place {
        Place::new(&self.files[self.main].path, 1, "")
    }
}
