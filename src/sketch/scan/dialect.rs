//! Mistakes that compilers treat differently: those that some let pass, and those that crash one.

use std::collections::HashMap;

use super::Scan;
use crate::{
    Diagnostic,
    sketch::{number::NumberType, source::lex},
};

impl Scan<'_> {
    /// What can be said when the compiler has crashed. NVIDIA's does on some misspelt names in a vector literal, so
    /// this points at values in brackets whose name is found nowhere else.
    pub fn explain_crash(&self, how: &str) -> Vec<Diagnostic> {
        let mut counts = HashMap::new();
        self.words.iter().for_each(|&word| *counts.entry(word).or_insert(0) += 1);
        let is_suspect = |&at: &usize| {
            let word = self.words[at];
            word.starts_with(char::is_lowercase)
                && matches!(self.word(at.wrapping_sub(1)), "(" | "," | "+" | "-" | "*" | "/")
                && matches!(self.word(at + 1), ")" | "," | "+" | "-" | "*" | "/" | ".")
                && NumberType::named(word).is_none()
                && !["true", "false"].contains(&word)
                && !self.macros.contains_key(word)
                && counts[word] == 1
        };
        let mut suspects: Vec<_> =
            self.functions.values().flat_map(|function| function.body.clone()).filter(is_suspect).collect();
        suspects.sort_unstable();
        let named = suspects.into_iter().take(3).filter_map(|at| {
            let message = format!("the compiler crashed ({how}), perhaps because `{}` is not declared", self.words[at]);
            Some(self.source.place(self.places[at].0, self.places[at].1)?.error(message))
        });
        Some(named.collect::<Vec<_>>()).filter(|named| !named.is_empty()).unwrap_or_else(|| {
            vec![
                self.source
                    .start()
                    .error(format!("the compiler crashed ({how}): if it does on every sketch, run `pixcl doctor`")),
            ]
        })
    }

    /// The source as a strict compiler wants it, and a warning for each change. `None` if there is nothing to change.
    pub fn corrected(&self) -> Option<(String, Vec<Diagnostic>)> {
        let mut edits = Vec::new();
        let params = self.functions.values().filter(|function| function.is_kernel).flat_map(|kernel| &kernel.params);
        for param in params {
            let is_image =
                self.words[param.clone()].iter().any(|word| word.starts_with("image") && word.ends_with("_t"));
            for at in param.clone() {
                match lex::keyword(self.words[at]) {
                    "size_t" => edits.push((at, "ulong", "a kernel can't take a size_t, so this is read as ulong")),
                    "read_only" | "write_only" | "read_write" if !is_image => {
                        edits.push((at, "", "only an image can have this qualifier, so it is left out"));
                    }
                    _ => {}
                }
            }
        }
        // Initialised variables outside any function.
        let mut declaration = Vec::new();
        for at in self.outline(0..self.words.len()) {
            match self.words[at] {
                "=" if !declaration.iter().any(|&word| lex::keyword(self.word(word)) == "constant") => {
                    let keyword = declaration.drain(..).find(|&word| self.word(word) == "const");
                    edits.extend(keyword.map(|at| {
                        (at, "__constant", "a variable outside a function must be `constant`, so it is read as that")
                    }));
                }
                ";" | "{" => declaration.clear(),
                _ => declaration.push(at),
            }
        }
        edits.sort_unstable();
        let mut lines: Vec<_> = self.source.text.lines().map(String::from).collect();
        for &(at, replacement, _) in edits.iter().rev() {
            let (line, offset) = self.places[at];
            lines[line].replace_range(offset..offset + self.words[at].len(), replacement);
        }
        edits.dedup_by_key(|(.., why)| *why);
        let warnings = edits
            .iter()
            .filter_map(|&(at, _, why)| Some(self.source.place(self.places[at].0, self.places[at].1)?.warning(why)));
        (!edits.is_empty()).then(|| (lines.join("\n") + "\n", warnings.collect()))
    }
}
