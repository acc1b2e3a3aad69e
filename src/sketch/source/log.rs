//! A compiler's log, as diagnostics at the user's own places.

use super::Source;
use crate::{Diagnostic, Place, Severity, sketch::c::lex::Position};

const SEVERITIES: [(&str, Severity); 4] = [
    ("fatal error", Severity::Error),
    ("error", Severity::Error),
    ("warning", Severity::Warning),
    ("note", Severity::Note),
];

/// One message of a log.
#[derive(Debug, PartialEq)]
struct LogEntry<'a> {
    severity: Severity,
    /// The file, line and column.
    at: Option<(&'a str, u32, u32)>,
    message: &'a str,
}

fn severity(text: &str) -> Option<(Severity, &str)> {
    let text = text.trim_start();
    SEVERITIES.iter().find_map(|&(name, severity)| {
        let (start, rest) = text.split_at_checked(name.len())?;
        let message = rest.trim_start().strip_prefix(':')?.trim();
        start.eq_ignore_ascii_case(name).then_some((severity, message))
    })
}

/// Splits `file:line:column: rest`. PoCL puts `<Spelling=...>` before the last colon for code from a macro.
fn location(text: &str) -> Option<((&str, u32, u32), &str)> {
    text.match_indices(':').take(4).find_map(|(at, _)| {
        let (line, rest) = text[at + 1..].split_once(':')?;
        let (column, rest) = rest.split_at(rest.find([':', ' '])?);
        let rest = rest.strip_prefix(':').or_else(|| Some(rest.split_once(">:")?.1))?;
        Some(((&text[..at], line.parse().ok()?, column.parse().ok()?), rest.trim()))
    })
}

/// Reads `"file", line 3: error: text`, which AMD's older compiler writes.
fn quoted_entry(line: &str) -> Option<LogEntry<'_>> {
    let (file, rest) = line.strip_prefix('"')?.split_once("\", line ")?;
    let (number, rest) = rest.split_once(':')?;
    let (severity, message) = severity(rest.trim_start().trim_start_matches("catastrophic"))?;
    Some(LogEntry { severity, at: Some((file, number.parse().ok()?, 1)), message })
}

fn entry(line: &str) -> Option<LogEntry<'_>> {
    if line.starts_with('"') {
        return quoted_entry(line);
    }
    // AMD's linker: `ld.lld: error: text`.
    let line = line.trim_start_matches("ld.").trim_start_matches("lld:");
    // PoCL: `error: file:1:2: text`. NVIDIA's assembler: `ptxas fatal : text`.
    let assembler =
        line.strip_prefix("ptxas fatal").and_then(|rest| Some((Severity::Error, rest.split_once(':')?.1.trim())));
    if let Some((severity, rest)) = severity(line.trim_start_matches("ptxas")).or(assembler) {
        let (at, message) = location(rest).map_or((None, rest), |(at, message)| (Some(at), message));
        return Some(LogEntry { severity, at, message });
    }
    // Clang's own form: `file:1:2: error: text`.
    let (at, rest) = location(line)?;
    severity(rest).map(|(severity, message)| LogEntry { severity, at: Some(at), message })
}

impl Source {
    /// The user's place for a `line` and a `column` as tools count them, from 1.
    pub fn place_in_log(&self, line: u32, column: u32) -> Option<Place> {
        self.try_place(Position { line: line.saturating_sub(1), offset: column.saturating_sub(1) })
    }

    /// The place just after the last of the code.
    fn end(&self) -> Place {
        let column = self.text.lines().next_back().map_or(0, str::len) + 1;
        self.place_in_log(self.lines.len() as u32, column as u32).unwrap_or_else(|| self.start())
    }

    /// What `log` says about this source. If the build `failed`, there is at least one error.
    pub fn diagnose(&self, log: &str, failed: bool) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for LogEntry { severity, at, message } in log.lines().filter_map(entry) {
            // The user's headers are part of the text, so any other is the driver's.
            let place = match at {
                Some((file, ..)) if file.ends_with(".h") => None,
                // Something is left open, so the compiler has run on into the text that pixcl adds.
                Some((_, line, _)) if line as usize > self.lines.len() => {
                    if severity == Severity::Error && message.starts_with("expected") {
                        diagnostics.push(self.end().error(format!("the file ends too soon: {message}")));
                    }
                    continue;
                }
                Some((_, line, column)) => self.place_in_log(line, column),
                None => None,
            };
            // Apple's compiler says this of every function that isn't static.
            if (place.is_some() && !message.starts_with("no previous prototype")) || severity == Severity::Error {
                // PoCL renames the built-in functions.
                let message = message.replace("'_cl_", "'");
                let place = place.unwrap_or_else(|| self.start());
                diagnostics.push(Diagnostic { severity, place, message });
            }
        }
        diagnostics.dedup();
        // AMD ends a log with summaries, which say nothing that an error with a place hasn't.
        if diagnostics.iter().any(|it| it.severity == Severity::Error && it.place != self.start()) {
            diagnostics.retain(|it| it.severity != Severity::Error || it.place != self.start());
        }
        if failed && diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error) {
            let said = if log.trim().is_empty() { "the compiler gave no reason" } else { log.trim() };
            diagnostics.push(self.start().error(format!("the build failed: {said}")));
        }
        diagnostics
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_drivers_form_is_read() {
        for (line, file) in [
            ("error: /a b/temp.cl:3:7: bad: thing", "/a b/temp.cl"),
            ("error: /t.cl:3:7 <Spelling=/t.cl:1:2>: bad: thing", "/t.cl"),
            ("<kernel>:3:7: error: bad: thing", "<kernel>"),
            ("C:\\Temp\\x.cl:3:7: fatal error: bad: thing", "C:\\Temp\\x.cl"),
            ("1:3:7: error: bad: thing", "1"),
        ] {
            assert_eq!(
                entry(line),
                Some(LogEntry { severity: Severity::Error, at: Some((file, 3, 7)), message: "bad: thing" })
            );
        }
        assert_eq!(
            entry("ptxas fatal   : Unresolved extern function 'f'").unwrap().message,
            "Unresolved extern function 'f'"
        );
        assert_eq!(entry("    float error = a ? 1:2;"), None);
    }
}
