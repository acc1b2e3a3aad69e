//! A sketch and its includes as one text, with the way back from each of its lines to the user's.
//!
//! The compiler never opens a file itself: drivers cache by the text they are given, so an edited header would be
//! missed, and NVIDIA's ignores `#line`.

mod assemble;
mod condition;
pub mod lex;
mod log;

use std::path::PathBuf;

pub use assemble::assemble;
use serde::{Deserialize, Serialize};

use crate::Place;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Source {
    /// What the compiler gets: no comments, no includes and none of pixcl's pragmas.
    pub text: String,
    lines: Vec<Line>,
    files: Vec<SourceFile>,
    /// The file that the user named.
    main: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Line {
    file: usize,
    /// From 0.
    index: usize,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Role {
    /// Code that the compiler does or may see.
    Code,
    /// Part of a `#define` that it does or may see.
    Define,
    /// A conditional that only the compiler can decide.
    Doubt,
    Other,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SourceFile {
    path: String,
    text: String,
    /// Where each line starts.
    starts: Vec<usize>,
}

/// What follows `#pragma pixcl`, or `--pragma`.
#[derive(Debug)]
pub struct PragmaLine {
    pub text: String,
    /// The line, and how many bytes into it `text` starts.
    pub place: Place,
    pub offset: usize,
    /// What its paths are relative to. `None` on the command line, where they are taken as typed.
    pub folder: Option<PathBuf>,
    /// If not, it is all that follows a `#pragma` with no `pixcl`.
    pub is_ours: bool,
}

impl SourceFile {
    fn new(path: String, text: String) -> Self {
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { path, text, starts }
    }

    fn place(&self, index: usize) -> Place {
        Place::new(&self.path, index + 1, self.text[self.starts[index]..].lines().next().unwrap_or_default())
    }
}

impl Source {
    /// The user's place for a line of [`Self::text`], from 0, and an offset in it.
    pub fn place(&self, line: usize, offset: usize) -> Option<Place> {
        self.lines.get(line).map(|line| self.files[line.file].place(line.index).at_byte(offset))
    }

    /// The place for a message about the sketch as a whole.
    pub fn start(&self) -> Place {
        Place::new(&self.files[self.main].path, 1, "")
    }

    /// The lines of [`Self::text`], each with its role.
    pub fn lines(&self) -> impl Iterator<Item = (&str, Role)> {
        self.text.lines().zip(&self.lines).map(|(text, line)| (text, line.role))
    }
}
