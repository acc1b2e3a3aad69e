//! Messages about a place in a user's file.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// The sketch can't run.
    Error,
    /// The sketch runs, perhaps not as meant.
    Warning,
    /// More about the diagnostic before this one.
    Note,
}

/// A place in a user's file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The path as the user gave it, or `<command line>`.
    pub path: String,
    /// The line's number, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// The text of that line, where there is one.
    pub text: String,
}

/// An error or a warning about a sketch. It prints as `path:line:column: error: text`, then the line and a caret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// Where the cause is.
    pub place: Place,
    /// What is wrong.
    pub message: String,
}

#[cfg(feature = "sketch")]
impl Place {
    const COMMAND_LINE: &str = "<command line>";

    pub(crate) fn new(path: &str, line: usize, text: &str) -> Self {
        Self { path: path.into(), line: line as u32, column: 1, text: text.into() }
    }

    pub(crate) fn command_line(text: &str) -> Self {
        Self::new(Self::COMMAND_LINE, 1, text)
    }

    pub(crate) fn is_command_line(&self) -> bool {
        self.path == Self::COMMAND_LINE
    }

    /// The same line, at the character that starts `offset` bytes in.
    pub(crate) fn at_byte(&self, offset: usize) -> Self {
        let before = self.text.char_indices().take_while(|&(at, _)| at < offset).count();
        Self { column: before as u32 + 1, ..self.clone() }
    }

    pub(crate) fn error(&self, message: impl ToString) -> Diagnostic {
        Diagnostic { severity: Severity::Error, place: self.clone(), message: message.to_string() }
    }

    pub(crate) fn warning(&self, message: impl ToString) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..self.error(message) }
    }
}

impl Diagnostic {
    pub(crate) fn headline(&self) -> String {
        let Place { path, line, column, .. } = &self.place;
        format!("{path}:{line}:{column}: {}: {}", self.severity, self.message)
    }

    /// The source line over a caret. A long line is cut to the part around the caret.
    pub(crate) fn excerpt(&self) -> Option<String> {
        const CONTEXT: usize = 100;
        let Place { line, column, text, .. } = &self.place;
        if text.trim().is_empty() {
            return None;
        }
        let before = column.saturating_sub(1) as usize;
        let cut = before.saturating_sub(CONTEXT);
        // Control characters would move the caret, or be obeyed by the terminal.
        let shown: String =
            text.chars().skip(cut).take(2 * CONTEXT).map(|c| if c.is_control() { ' ' } else { c }).collect();
        Some(format!("{line:>5} | {}\n      | {}^", shown.trim_end(), " ".repeat(before - cut)))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.headline())?;
        self.excerpt().map_or(Ok(()), |excerpt| write!(f, "\n{excerpt}"))
    }
}
