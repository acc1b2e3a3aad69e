//! A text file as the bytes that it was saved with, changed by line and column.

use std::{
    fs,
    io::{self, Write},
    ops::Range,
    path::{Path, PathBuf},
};

use crate::{Error, Place, Result};

pub enum Edit {
    /// Puts `text` in place of what stands from one place up to the other.
    Replace { span: Range<Place>, text: String },
    /// Puts a line of `text` before this place.
    InsertLine { before: Place, text: String },
}

#[derive(Clone, Copy, PartialEq)]
enum TextEncoding {
    Utf8,
    Utf16 { is_big_endian: bool },
}

pub struct Document {
    path: PathBuf,
    bytes: Vec<u8>,
    encoding: TextEncoding,
    /// For each line, the offset of each of its characters and then that of its end.
    lines: Vec<Vec<usize>>,
    /// The file's first line ending.
    line_ending: String,
    /// The bytes to replace, and what with.
    splices: Vec<(Range<usize>, String)>,
}

impl Document {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).map_err(Error::file("read", path))?;
        if fs::metadata(path).map_err(Error::file("read", path))?.permissions().readonly() {
            return Err(Error::file("write", path)(io::Error::other("it is read-only")));
        }
        let encoding = match bytes[..] {
            [0xff, 0xfe, ..] => TextEncoding::Utf16 { is_big_endian: false },
            [0xfe, 0xff, ..] => TextEncoding::Utf16 { is_big_endian: true },
            _ => TextEncoding::Utf8,
        };
        let mut lines = vec![Vec::new()];
        let mut line_ending = None;
        let mut characters = encoding.characters(&bytes).into_iter().peekable();
        characters.next_if(|&(_, first)| first == '\u{feff}');
        while let Some((offset, character)) = characters.next() {
            lines.last_mut().expect("there is a line").push(offset);
            if matches!(character, '\r' | '\n') {
                let second = characters.next_if(|&(_, next)| character == '\r' && next == '\n');
                line_ending.get_or_insert_with(|| if second.is_some() { "\r\n".into() } else { character.to_string() });
                lines.push(Vec::new());
            }
        }
        lines.last_mut().expect("there is a line").push(bytes.len());
        let line_ending = line_ending.unwrap_or_else(|| "\n".into());
        Ok(Self { path: path.into(), bytes, encoding, lines, line_ending, splices: Vec::new() })
    }

    fn offset(&self, place: &Place) -> Option<usize> {
        self.lines.get(place.line as usize - 1)?.get(place.column as usize - 1).copied()
    }

    /// Places always refer to the file as it was opened.
    pub fn apply(&mut self, edit: &Edit) {
        let end = self.bytes.len();
        let ending = &self.line_ending;
        let splice = match edit {
            Edit::Replace { span, text } => {
                (self.offset(&span.start).unwrap_or(end)..self.offset(&span.end).unwrap_or(end), text.clone())
            }
            Edit::InsertLine { before, text } => match self.offset(before) {
                Some(offset) => (offset..offset, format!("{text}{ending}")),
                // The last line has no ending.
                None => (end..end, format!("{ending}{text}")),
            },
        };
        self.splices.push(splice);
    }

    fn edited(&self) -> Vec<u8> {
        let mut splices: Vec<_> = self.splices.iter().collect();
        splices.sort_by_key(|(range, _)| range.start);
        let mut bytes = Vec::new();
        let mut copied = 0;
        for (range, text) in splices {
            bytes.extend(&self.bytes[copied..range.start.max(copied)]);
            bytes.extend(self.encoding.encode(text));
            copied = range.end.max(copied);
        }
        bytes.extend(&self.bytes[copied..]);
        bytes
    }

    /// Replaces the file in one step, so that a crash or a full disk leaves it as it was.
    pub fn save(&self) -> Result<()> {
        let replace = || {
            let target = self.path.canonicalize()?;
            let mut file =
                tempfile::Builder::new().prefix(".pixcl-").tempfile_in(target.parent().unwrap_or(&target))?;
            file.write_all(&self.edited())?;
            file.as_file().set_permissions(fs::metadata(&target)?.permissions())?;
            file.as_file().sync_all()?;
            file.persist(&target)?;
            Ok(())
        };
        replace().map_err(Error::file("write", &self.path))
    }
}

impl TextEncoding {
    /// The characters that pixcl reads in `bytes`, each with its offset.
    fn characters(self, bytes: &[u8]) -> Vec<(usize, char)> {
        let mut characters = Vec::new();
        let mut offset = 0;
        let mut add = |character, length| {
            characters.push((offset, character));
            offset += length;
        };
        match self {
            Self::Utf8 => {
                for chunk in bytes.utf8_chunks() {
                    for character in chunk.valid().chars() {
                        add(character, character.len_utf8());
                    }
                    if !chunk.invalid().is_empty() {
                        add(char::REPLACEMENT_CHARACTER, chunk.invalid().len());
                    }
                }
            }
            Self::Utf16 { is_big_endian } => {
                let unit = if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
                for decoded in char::decode_utf16(bytes.as_chunks().0.iter().copied().map(unit)) {
                    let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
                    add(character, 2 * character.len_utf16());
                }
            }
        }
        characters
    }

    fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 => text.into(),
            Self::Utf16 { is_big_endian: true } => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Utf16 { is_big_endian: false } => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }
}
