//! C's lexical rules: comments, literals and tokens.

use serde::{Deserialize, Serialize};

/// A place in the text that the compiler gets. Both numbers count from 0, and the offset is in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub offset: u32,
}

/// Whether the compiler is sure to see a token as pixcl does. A condition on a driver's own macro leaves that open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    #[default]
    Certain,
    /// The compiler may see more code just before this token.
    AfterUndecided,
    /// The compiler may see something else in this token's place.
    Undecided,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Token<'a> {
    pub text: &'a str,
    /// Where the token is spelt, which may be in a macro's definition.
    pub position: Position,
    pub follows_space: bool,
    /// Whether the token named a macro inside that macro's own expansion. C never expands such a token.
    pub is_frozen: bool,
    pub certainty: Certainty,
}

/// The length of the string or character literal that starts `text`, if one closes on this line.
fn literal_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *text.get(at)? {
            b'\\' => at += 2,
            b'\n' => return None,
            byte if byte == text[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

/// `text` with every byte of every comment as a space, so that places stay as they were.
///
/// A directive goes on after a comment that spans lines, so those lines get a backslash. `text` holds no NUL.
/// The error is the offset of a comment that never closes.
pub fn blank_comments(text: &str) -> Result<String, usize> {
    let source = text.as_bytes();
    let mut blanked = source.to_vec();
    let mut at = 0;
    while let Some(skip) = source[at..].iter().position(|byte| matches!(byte, b'/' | b'"' | b'\'')) {
        at += skip;
        let rest = &text[at..];
        let comment = if rest.starts_with("//") {
            rest.match_indices('\n').map(|(end, _)| end).find(|&end| !rest[..end].ends_with('\\')).unwrap_or(rest.len())
        } else if let Some(inside) = rest.strip_prefix("/*") {
            inside.find("*/").ok_or(at)? + 4
        } else {
            at += if source[at] == b'/' { 1 } else { literal_length(&source[at..]).unwrap_or(1) };
            continue;
        };
        // For now, NUL stands for the end of a line inside a comment.
        for byte in &mut blanked[at..at + comment] {
            *byte = if *byte == b'\n' { 0 } else { b' ' };
        }
        at += comment;
    }
    let blanked = String::from_utf8(blanked).expect("whole characters were replaced");
    let mut code = String::with_capacity(text.len());
    let mut is_directive = false;
    for line in blanked.split_inclusive(['\n', '\0']) {
        is_directive |= line.trim_start().starts_with('#');
        match line.strip_suffix('\0') {
            Some(start) => code.extend([start, if is_directive { "\\\n" } else { "\n" }]),
            None => {
                code += line;
                is_directive &= line.trim_end().ends_with('\\');
            }
        }
    }
    Ok(code)
}

/// `word` without the two underscores that OpenCL's keywords may start with.
pub fn keyword(word: &str) -> &str {
    word.strip_prefix("__").unwrap_or(word)
}

pub fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// The length of the number that starts `text`. A sign after an exponent's letter is part of the number.
fn number_length(text: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = text.get(length) {
        let is_sign = matches!(byte, b'+' | b'-') && matches!(text[length - 1], b'e' | b'E' | b'p' | b'P');
        if !(byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_') || is_sign) {
            break;
        }
        length += 1;
    }
    length
}

/// The tokens of one line that has no comments. Their positions are on line 0.
pub fn tokens(line: &str) -> impl Iterator<Item = Token<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = line[end..].trim_start();
        let first = rest.chars().next()?;
        let length = match rest.as_bytes() {
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number_length(rest.as_bytes()),
            [b'"' | b'\'', ..] => literal_length(rest.as_bytes()).unwrap_or(1),
            [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] | [b'.', b'.', b'.', ..] => 3,
            [a @ (b'<' | b'>' | b'&' | b'|' | b'+' | b'-' | b'#'), b, ..] if a == b => 2,
            [b'-', b'>', ..] => 2,
            [a, b'=', ..] if b"<>=!+-*/%&|^".contains(a) => 2,
            _ if is_name(rest) => rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let start = line.len() - rest.len();
        let follows_space = start > end || start == 0;
        end = start + length;
        let position = Position { line: 0, offset: start as u32 };
        Some(Token { text: &rest[..length], position, follows_space, ..Token::default() })
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn comments_go_and_literals_stay() {
        let blanked = blank_comments("a /* é\n */ \"//\\\"\" '\"' // b \\\nc\ndon't // d").unwrap();
        assert_eq!(blanked, "a      \n    \"//\\\"\" '\"'       \n \ndon't     ");
        assert_eq!(blank_comments("ab /*/"), Err(3));
    }

    #[test]
    fn a_directive_goes_on_past_a_comment_that_spans_lines() {
        let blanked = blank_comments("#define A \\\n/*\\\n\n*/ 1\n/*\n*/ b").unwrap();
        assert_eq!(blanked, "#define A \\\n   \\\n\\\n   1\n  \n   b");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn places_survive(text in "[a1é/*\"'\\\\\n <=.]{0,40}") {
            let newlines = |text: &str| text.match_indices('\n').map(|(at, _)| at).collect::<Vec<_>>();
            if let Ok(blanked) = blank_comments(&text) {
                prop_assert_eq!((blanked.len(), newlines(&blanked)), (text.len(), newlines(&text)));
            }
            for token in tokens(&text) {
                prop_assert!(!token.text.is_empty() && text[token.position.offset as usize..].starts_with(token.text));
            }
        }
    }
}
