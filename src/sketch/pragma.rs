//! The words of one pragma, each with its place.

use std::{ops::Range, path::PathBuf, str::FromStr};

use super::{
    files,
    source::{Origin, PragmaLine},
    suggest,
};
use crate::{Diagnostic, Place};

pub type Parsed<T> = Result<T, Diagnostic>;

#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub place: Place,
    pub origin: Origin,
    /// Where it is spelt in its pragma's text, with its quotes and spaces.
    pub span: Range<usize>,
}

impl Word {
    pub fn with<T>(&self, read: impl FnOnce(&str) -> Result<T, String>) -> Parsed<T> {
        read(&self.text).map_err(|message| self.place.error(message))
    }

    pub fn parse<T: FromStr<Err: ToString>>(&self) -> Parsed<T> {
        self.with(|text| text.parse().map_err(|error: T::Err| error.to_string()))
    }

    pub fn one_of<T: Copy>(&self, what: &str, table: &[(&str, T)]) -> Parsed<T> {
        self.with(|text| suggest::look_up(what, text, table))
    }

    /// The variant of `T` that prints as this word.
    pub fn variant<T: strum::VariantArray + Copy + ToString>(&self, what: &str) -> Parsed<T> {
        let names: Vec<_> = T::VARIANTS.iter().map(T::to_string).collect();
        let table: Vec<_> = names.iter().map(String::as_str).zip(T::VARIANTS.iter().copied()).collect();
        self.one_of(what, &table)
    }

    /// A whole number from 1 to `limit`.
    pub fn count(&self, limit: u64) -> Parsed<u64> {
        self.with(|text| match text.parse::<u128>() {
            Ok(count) if count > limit.into() => Err(format!("{text} is past the limit of {limit}")),
            Ok(count @ 1..) => Ok(count as u64),
            Err(_) if text.starts_with(char::is_alphabetic) => {
                Err(format!("`{text}` is not a number: pragmas don't expand macros"))
            }
            _ => Err(format!("`{text}` is not a whole number from 1 to {limit}")),
        })
    }

    pub fn split(&self, separator: &str) -> Option<(Self, Self)> {
        let (left, right) = self.text.split_once(separator)?;
        let mut right = Self { text: right.into(), ..self.clone() };
        if self.origin != Origin::Guess {
            right.place.column += (left.chars().count() + separator.len()) as u32;
        }
        Some((Self { text: left.into(), ..self.clone() }, right))
    }
}

/// The words of a pragma that have not been read yet.
pub struct Words<'a> {
    line: &'a PragmaLine,
    rest: std::vec::IntoIter<Word>,
}

impl<'a> Words<'a> {
    const MAX_LENGTH: usize = 1 << 16;
    const MAX_WORDS: usize = 16;

    /// Splits at spaces, except inside double quotes and around the marks that join: `a, b`, `0 .. 1`, `k = v`, `4 x 3`.
    pub fn new(line: &'a PragmaLine) -> Parsed<Self> {
        let text = line.text.trim_end_matches(|c: char| c.is_whitespace() || c == ';');
        if text.len() > Self::MAX_LENGTH {
            return Err(line.place(0).error("this pragma is past the limit of 64 KiB"));
        }
        let mut words = Vec::<Word>::new();
        let mut quoted = false;
        let mut ended = true;
        let mut chars = text.char_indices().peekable();
        while let Some((at, c)) = chars.next() {
            if c.is_whitespace() && !quoted {
                ended = true;
                continue;
            }
            if std::mem::take(&mut ended) && !words.last().is_some_and(|last| joins(&last.text, &text[at..])) {
                words.push(Word { text: String::new(), place: line.place(at), origin: line.origin, span: at..at });
            }
            let count = words.len();
            let word = words.last_mut().expect("a word has begun");
            word.span.end = at + c.len_utf8();
            if count > Self::MAX_WORDS {
                return Err(word.place.error("this pragma has too many words"));
            } else if c == '"' && !(quoted && chars.next_if(|&(_, next)| next == '"').is_some()) {
                quoted = !quoted;
            } else {
                word.text.push(c);
            }
        }
        match words.last() {
            Some(last) if quoted => Err(last.place.error("this quote never ends")),
            _ => Ok(Self { line, rest: words.into_iter() }),
        }
    }

    pub fn next(&mut self, what: &str) -> Parsed<Word> {
        let end = || self.line.place(self.line.text.trim_end().len());
        self.rest.next().ok_or_else(|| end().error(format!("expected {what}")))
    }

    pub fn is_at(&self, start: &str) -> bool {
        self.rest.as_slice().first().is_some_and(|word| word.text.starts_with(start))
    }

    /// The next word, if it holds `mark`.
    pub fn next_with(&mut self, mark: &str) -> Option<Word> {
        self.rest.as_slice().first()?.text.contains(mark).then(|| self.rest.next())?
    }

    /// The remaining words, each of which must be one of `known`: a flag, or a key that ends in `=` and its value.
    pub fn options(&mut self, known: &[&'static str]) -> Parsed<Vec<(&'static str, Word)>> {
        let table: Vec<_> = known.iter().map(|&option| (option.trim_end_matches('='), option)).collect();
        let option = |word: Word| {
            if known.is_empty() {
                return Err(word.place.error(format!("unexpected `{}`", word.text)));
            }
            let (key, value) = word.split("=").map_or((word.clone(), None), |(key, value)| (key, Some(value)));
            if value.is_none() && key.text.contains(['.', '/']) {
                return Err(key
                    .place
                    .error(format!("unexpected `{}`: a path with spaces goes in double quotes", key.text)));
            }
            let option = key.one_of("option", &table)?;
            match (option.ends_with('='), value) {
                (true, Some(value)) => Ok((option, value)),
                (false, None) => Ok((option, key)),
                (true, None) => Err(key.place.error(format!("`{}` needs a value: {option}VALUE", key.text))),
                (false, Some(value)) => Err(value.place.error(format!("`{option}` takes no value"))),
            }
        };
        self.rest.by_ref().map(option).collect()
    }

    pub fn path(&self, written: &str) -> PathBuf {
        match self.line.file.as_ref().and_then(|file| file.parent()) {
            Some(folder) => files::resolve(folder, written),
            None => written.into(),
        }
    }

    pub fn take_rest(&mut self) -> Vec<Word> {
        self.rest.by_ref().collect()
    }

    /// The name and the file in the `[NAME=]FILE` of an `input`. A file's own name may hold an equals sign.
    pub fn split_input(&self, word: &Word) -> Option<(Word, Word)> {
        let (name, file) = word.split("=")?;
        let is_name = name.text.chars().all(|c| c.is_alphanumeric() || c == '_');
        (is_name && !self.path(&word.text).exists()).then_some((name, file))
    }
}

/// Whether a space between `before` and `after` is inside one value.
fn joins(before: &str, after: &str) -> bool {
    let digit = |c: char| c.is_ascii_digit();
    let times = ['x', 'X', '×'];
    let marks = [",", "=", "..", "*"];
    let is_size =
        |text: &str| text.rsplit('=').next().is_some_and(|value| !value.is_empty() && value.chars().all(digit));
    marks.iter().any(|mark| {
        before.ends_with(mark) || (after.starts_with(mark) && !after.starts_with("../") && !after.starts_with("..\\"))
    }) || (is_size(before) && after.starts_with(times))
        || (before.strip_suffix(times).is_some_and(is_size) && after.starts_with(digit))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn words(text: &str) -> Vec<String> {
        let line = PragmaLine::given(text);
        Words::new(&line).unwrap().rest.map(|word| word.text).collect()
    }

    #[test]
    fn spacing_makes_no_difference() {
        assert_eq!(words(" param  c\t0.3, 0.5 0 .. 1 ;"), ["param", "c", "0.3,0.5", "0..1"]);
        assert_eq!(words("image x size = 320 x 180 file=\"a b.png\""), ["image", "x", "size=320x180", "file=a b.png"]);
        assert_eq!(words("palette ../a.hex"), ["palette", "../a.hex"]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn quoted_text_stays_one_word(text in "[ a\"';=,.\\\\é]{0,12}") {
            prop_assert_eq!(words(&format!("input {} b", crate::sketch::quoted(&format!("{text}z")))), ["input", &format!("{text}z"), "b"]);
        }
    }
}
