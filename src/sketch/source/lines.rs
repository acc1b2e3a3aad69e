//! A file's text made ready to walk: no comments, no host's wrapping, and lines joined where they are continued.

use bumpalo::Bump;

use super::SourceFile;
use crate::{Diagnostic, Place, sketch::c::lex};

/// One line as the preprocessor sees it, which is several of the file's where they end in a backslash.
pub struct LogicalLine<'a> {
    /// The number of its first line in the file, from 0.
    pub first: usize,
    /// The file's lines, with their backslashes.
    pub pieces: Vec<&'a str>,
    /// The pieces joined.
    pub text: &'a str,
    /// Where in `text` each piece starts.
    pub starts: Vec<usize>,
}

impl<'a> LogicalLine<'a> {
    /// The name of the directive that this line is, and the text after that name.
    pub fn directive(&self) -> Option<(&'a str, &'a str)> {
        let after = self.text.trim_start().strip_prefix('#')?.trim_start();
        Some(after.split_at(after.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(after.len())))
    }

    /// The piece that holds this offset in `text`, and the offset within that piece.
    pub fn locate(&self, offset: usize) -> (usize, usize) {
        let piece = self.starts.partition_point(|&start| start <= offset) - 1;
        (piece, offset - self.starts[piece])
    }

    /// Where `tail`, which is an end of `text`, starts.
    pub fn offset_of(&self, tail: &str) -> usize {
        self.text.len() - tail.len()
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }
}

/// The lines of `file`. Every token in them stands at the same place as in the file.
pub fn read<'a>(file: &SourceFile, arena: &'a Bump) -> Result<Vec<LogicalLine<'a>>, Diagnostic> {
    // A host that embeds a kernel as a C string may save its final NUL too.
    let text = file.text.trim_end_matches(|c: char| c == '\0' || c.is_whitespace());
    if let Some(offset) = text.find('\0') {
        let place = Place { text: String::new(), ..file.place_of_byte(offset) };
        return Err(place.error(
            "this is not text, or is UTF-16 with no byte-order mark; a picture or a clip goes to a sketch's --input",
        ));
    }
    let mut code =
        lex::blank_comments(text).map_err(|offset| file.place_of_byte(offset).error("this comment never ends"))?;
    blank_raw_string(&mut code);
    // Code copied from a web page has these, and they can't be seen.
    for invisible in ['\u{a0}', '\u{200b}', '\u{feff}'] {
        code = code.replace(invisible, &" ".repeat(invisible.len_utf8()));
    }
    Ok(join(arena.alloc_str(&code), arena))
}

/// Blanks the `R"(` and `)"` with which a C++ host includes a whole file as a string.
fn blank_raw_string(code: &mut String) {
    let starts_line =
        |at: usize| code[..at].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n');
    let Some((start, _)) = code.match_indices("R\"").find(|&(at, _)| starts_line(at)) else { return };
    let Some((delimiter, _)) = code[start + 2..].split_once('(') else { return };
    let opening = start..start + delimiter.len() + 3;
    let closing = format!("){delimiter}\"");
    let Some(end) = code.rfind(&closing).filter(|&end| end >= opening.end && !delimiter.contains('\n')) else { return };
    for range in [opening, end..end + closing.len()] {
        code.replace_range(range.clone(), &" ".repeat(range.len()));
    }
}

fn join<'a>(code: &'a str, arena: &'a Bump) -> Vec<LogicalLine<'a>> {
    let mut lines = Vec::new();
    let mut physical = code.lines().enumerate();
    while let Some((first, mut piece)) = physical.next() {
        let mut line = LogicalLine { first, pieces: vec![piece], text: piece, starts: vec![0] };
        let mut joined = String::new();
        while let Some(continued) = piece.trim_end().strip_suffix('\\') {
            joined += continued;
            // A backslash at the end of a file joins nothing, and must not join the next file's first line.
            piece = physical.next().map_or("", |(_, next)| next);
            line.pieces.push(piece);
            line.starts.push(joined.len());
        }
        if line.pieces.len() > 1 {
            line.text = arena.alloc_str(&(joined + piece));
        }
        lines.push(line);
    }
    lines
}
