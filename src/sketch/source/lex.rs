//! Just enough of C's lexical rules: comments, literals and tokens.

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
    let (source, mut blanked, mut at) = (text.as_bytes(), text.as_bytes().to_vec(), 0);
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
        blanked[at..at + comment].iter_mut().for_each(|byte| *byte = if *byte == b'\n' { 0 } else { b' ' });
        at += comment;
    }
    let blanked = String::from_utf8(blanked).expect("whole characters were replaced");
    let (mut code, mut is_directive) = (String::with_capacity(text.len()), false);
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

/// `token` without the underscores that a keyword may have.
pub fn keyword(token: &str) -> &str {
    token.trim_matches('_')
}

/// Whether `token` changes the variable beside it.
pub fn assigns(token: &str) -> bool {
    matches!(token, "=" | "++" | "--" | "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" | ">>=")
}

pub fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// The tokens of text that has no comments, each with its offset.
pub fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let rest = text[at..].trim_start_matches(|c: char| c.is_whitespace() || c == '\\');
        let first = rest.chars().next()?;
        let run = |part: fn(char) -> bool| rest.find(|c| !part(c)).unwrap_or(rest.len());
        let length = match rest.as_bytes() {
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => run(|c| c.is_ascii_alphanumeric() || c == '.'),
            [b'"' | b'\'', ..] => literal_length(rest.as_bytes()).unwrap_or(1),
            [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => 3,
            [a @ (b'<' | b'>' | b'&' | b'|' | b'+' | b'-' | b'#'), b, ..] if a == b => 2,
            [b'-', b'>', ..] => 2,
            [a, b'=', ..] if b"<>=!+-*/%&|^".contains(a) => 2,
            _ if is_name(rest) => run(|c| c.is_alphanumeric() || c == '_'),
            _ => first.len_utf8(),
        };
        let start = text.len() - rest.len();
        at = start + length;
        Some((start, &rest[..length]))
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
            for (at, token) in tokens(&text) {
                prop_assert!(!token.is_empty() && text[at..].starts_with(token));
            }
        }
    }
}
