//! Proof that a kernel overwrites every element of an image or a buffer, which lets `prev_X` swap instead of copy.
//!
//! The proof is narrow: a statement that every work-item reaches writes the item's own element. Failing to find one
//! costs a copy, and never a wrong picture.

use std::{collections::HashMap, ops::Range};

use super::Scan;
use crate::sketch::source::lex;

/// The types that hold an index without changing it.
const INDEX_TYPES: [&str; 8] = ["int", "uint", "size_t", "long", "ulong", "unsigned", "int2", "const"];

impl Scan<'_> {
    /// Whether `kernel`, launched in two dimensions or else one with an item for each element, writes all of `argument`.
    /// `sizes` names its arguments that hold the launch's width and height.
    pub fn overwrites(&self, kernel: &str, argument: &str, two_dimensions: bool, sizes: [Option<&str>; 2]) -> bool {
        let Some(function) = self.functions.get(kernel) else { return false };
        let body = function.body.clone();
        let lines = self.places[body.start - 1].0..self.places[body.end].0;
        if self.doubts.iter().any(|line| lines.contains(line)) {
            return false;
        }
        let mut known = HashMap::new();
        for (name, value) in sizes.into_iter().zip(["W", "H"]) {
            known.extend(name.filter(|name| self.changes(&body, name) == 0).map(|name| (name, value.to_owned())));
        }
        for statement in self.split(body.clone(), &[";"]) {
            // A statement that follows a block starts after it.
            let blocks =
                self.outline(statement.clone()).filter(|&at| self.words[at] == "{" && self.words[at - 1] != "=");
            let start = blocks.last().map_or(statement.start, |open| self.partners[open] + 1);
            let text = self.normal(start..statement.end, &known);
            let bounds_check =
                start == statement.start && ["if(X>=W||Y>=H)return", "if(Y>=H||X>=W)return"].contains(&text.as_str());
            if !bounds_check && self.words[statement.clone()].iter().any(|word| self.may_leave(word, 0)) {
                return false;
            }
            let own_element = match two_dimensions {
                false => vec![format!("{argument}[X]=")],
                true => (["Y*W+X", "X+Y*W", "W*Y+X", "X+W*Y"].iter())
                    .flat_map(|index| [format!("{argument}[{index}]="), format!("{argument}[({index})]=")])
                    .chain(["f", "i", "ui"].map(|suffix| format!("write_image{suffix}({argument},P,")))
                    .collect(),
            };
            if own_element.iter().any(|write| text.strip_prefix(write).is_some_and(|rest| !rest.starts_with('='))) {
                return self.changes(&body, argument) == 0;
            }
            let types = self.words[start..statement.end].iter().take_while(|word| INDEX_TYPES.contains(word)).count();
            for declarator in self.split(start + types..statement.end, &[","]).into_iter().filter(|_| types > 0) {
                if let [name, "=", ..] = self.words[declarator.clone()]
                    && self.changes(&body, name) == 1
                {
                    let value = self.normal(declarator.start + 2..declarator.end, &known);
                    // Only short values can be an index, and substitution can double the length at every step.
                    if value.len() < 16 {
                        known.insert(name, if value.len() == 1 { value } else { format!("({value})") });
                    }
                }
            }
        }
        false
    }

    fn may_leave(&self, word: &str, depth: usize) -> bool {
        matches!(word, "return" | "goto")
            || self
                .macros
                .get(word)
                .is_some_and(|body| depth == 3 || body.iter().any(|inner| self.may_leave(inner, depth + 1)))
    }

    /// How many places in `body` may set the variable `name`, its declaration included.
    fn changes(&self, body: &Range<usize>, name: &str) -> usize {
        let changes_at = |&at: &usize| {
            let after = self.word(if self.word(at + 1) == "." { at + 3 } else { at + 1 });
            let assigns = after.ends_with('=') && !matches!(after, "==" | "!=" | "<=" | ">=");
            let addressed = self.words[at - 1] == "&" && matches!(self.words[at - 2], "(" | "," | "=" | ")");
            assigns || addressed || [after, self.words[at - 1]].iter().any(|word| matches!(*word, "++" | "--"))
        };
        // A macro that assigns may be given the variable, or name it.
        let in_macros = body.clone().filter_map(|at| self.macros.get(self.words[at]));
        let macro_changes =
            in_macros.filter(|words| words.iter().any(|word| word.ends_with('=') || matches!(*word, "++" | "--")));
        body.clone().filter(|&at| self.words[at] == name && self.words[at - 1] != ".").filter(changes_at).count()
            + 2 * macro_changes.count()
    }

    /// The code in `range` without spaces, with `X`, `Y`, `P`, `W` and `H` for the item's place and the launch's size.
    fn normal(&self, range: Range<usize>, known: &HashMap<&str, String>) -> String {
        let spell = |at: usize| match (self.words[at], known.get(self.words[at])) {
            (_, Some(value)) if self.words[at - 1] != "." => value.clone(),
            // The user's own one-letter names must not pass for the symbols.
            (word @ ("X" | "Y" | "P" | "W" | "H"), _) => format!("{word}'"),
            (word, _) if lex::is_name(word) && lex::is_name(self.word(at + 1)) => format!("{word} "),
            (word, _) => word.into(),
        };
        const SYMBOLS: [(&str, &str); 11] = [
            ("px_pixel()", "P"),
            ("get_global_id(0)", "X"),
            ("get_global_id(1)", "Y"),
            ("get_global_size(0)", "W"),
            ("get_global_size(1)", "H"),
            ("(int)", ""),
            ("(int2)(X,Y)", "P"),
            ("(int2){X,Y}", "P"),
            ("{X,Y}", "P"),
            ("P.x", "X"),
            ("P.y", "Y"),
        ];
        SYMBOLS.iter().fold(range.map(spell).collect(), |text: String, (long, short)| text.replace(long, short))
    }
}

#[cfg(test)]
mod tests {
    use crate::sketch::{Files, Sketch};

    fn overwrites(body: &str) -> bool {
        let source = format!(
            "#define BAIL return\nkernel void k() {{ int x = get_global_id(0), y = get_global_id(1); {body} }}"
        );
        Sketch::source(source).load(&mut Files::default()).unwrap().scan().overwrites(
            "k",
            "a",
            true,
            [Some("w"), Some("h")],
        )
    }

    #[test]
    fn a_write_that_every_item_makes_at_its_own_place_is_proof() {
        for body in [
            "a[y * w + x] = 1;",
            "const int i = x + y * get_global_size(0); for (int j = 0; j < 3; j++) { f(j); } a[i] = 1;",
            "if (x >= w || y >= h) return; int2 p = (int2)(x, y); write_imageui(a, p, 0);",
            "int2 p = {x, y}; a[p.y * w + p.x] = 1;",
        ] {
            assert!(overwrites(body), "{body}");
        }
    }

    #[test]
    fn nothing_else_is() {
        for body in [
            "if (x > 3) a[y * w + x] = 1;",
            "if (x > 3) { f(); } else a[y * w + x] = 1;",
            "if (x == 0) return; a[y * w + x] = 1;",
            "if (x == 0) { BAIL; } a[y * w + x] = 1;",
            "x /= 2; a[y * w + x] = 1;",
            "f(&y); a[y * w + x] = 1;",
            "a[y * w + x].r = 1;",
            "a[y * w + x] += 1;",
            "a[y * h + x] = 1;",
            "int i = w + x; a[y * i] = 1;",
            "uchar i = y * w + x; a[i] = 1;",
            "a += 1; a[y * w + x] = 1;",
            "int2 p = (int2)(x, y); p.x = 0; write_imagef(a, p, 0);",
            "\n#ifdef __X\na[y * w + x] = 1;\n#endif\n",
        ] {
            assert!(!overwrites(body), "{body}");
        }
    }
}
