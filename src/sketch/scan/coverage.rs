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
    /// Whether `kernel`, launched in two dimensions or else one with an item for each element, writes all of `argument`
    /// and reads none of it.
    /// `sizes` names its arguments that hold the launch's width and height.
    pub fn overwrites(&self, kernel: &str, argument: &str, two_dimensions: bool, sizes: [Option<&str>; 2]) -> bool {
        let Some(function) = self.functions.get(kernel) else { return false };
        let body = function.body.clone();
        let lines = self.places[body.start - 1].0..self.places[body.end].0;
        // Macros can do any of this out of sight.
        let is_unsafe = |word: &&str| lex::assigns(word) || ["return", "goto", "{", "##", "&", argument].contains(word);
        let is_written_to = |at: usize| match (self.words[at - 2], self.word(at + 1)) {
            (_, "[") => self.word(self.around(at..at + 1)[1]) == "=" && self.words[at - 1] != "*",
            (call, _) => {
                self.words[at - 1] == "(" && (call.starts_with("write_image") || call.starts_with("get_image_"))
            }
        };
        if function.is_repeated
            || self.doubts.iter().any(|line| lines.contains(line))
            || self.hidden(body.clone()).iter().any(is_unsafe)
            || !body.clone().filter(|&at| self.words[at] == argument).all(is_written_to)
        {
            return false;
        }
        let (changes, mut known) = (self.changes(&body), HashMap::new());
        for (name, value) in sizes.into_iter().zip(["W", "H"]) {
            known.extend(name.filter(|name| !changes.contains_key(name)).map(|name| (name, value.to_owned())));
        }
        for statement in self.split(body.clone(), &[";"]) {
            // A statement that follows a block starts after it.
            let blocks =
                self.outline(statement.clone()).filter(|&at| self.words[at] == "{" && self.words[at - 1] != "=");
            let start = blocks.last().map_or(statement.start, |open| self.partners[open] + 1);
            let text = self.normal(start..statement.end, &known);
            let bounds_check =
                start == statement.start && ["if(X>=W||Y>=H)return", "if(Y>=H||X>=W)return"].contains(&text.as_str());
            if !bounds_check && self.words[statement.clone()].iter().any(|word| matches!(*word, "return" | "goto")) {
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
                return true;
            }
            let types = self.words[start..statement.end].iter().take_while(|word| INDEX_TYPES.contains(word)).count();
            for declarator in self.split(start + types..statement.end, &[","]).into_iter().filter(|_| types > 0) {
                if let [name, "=", ..] = self.words[declarator.clone()]
                    && changes.get(name) == Some(&1)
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

    /// For each variable, how many places in `body` may set it, its declaration included.
    fn changes(&self, body: &Range<usize>) -> HashMap<&str, usize> {
        let mut changes = HashMap::new();
        for at in body.clone().filter(|&at| lex::is_name(self.words[at]) && !matches!(self.words[at - 1], "." | "->")) {
            if self.is_changed(self.around(at..at + 1)) {
                *changes.entry(self.words[at]).or_default() += 1;
            }
        }
        changes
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
            "#define BAIL return\n#define SET(v, e) v = e\n#define HALVE(v) SET(v, v / 2)\n#define CELL(i) a[i]\n\
             #define OLD(i) CELL(i)\n#define TWICE(a) 2 * a\nkernel void k() {{ int x = get_global_id(0), y = get_global_id(1); {body} }}"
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
            "a[y * w + x] = TWICE(y & x);",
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
            "(x) /= 2; a[y * w + x] = 1;",
            "HALVE(x); a[y * w + x] = 1;",
            "a[y * w + x] = OLD(0) + 1;",
            "*(t + a[0]) = 1; a[y * w + x] = 1;",
            "int *row = a; a[y * w + x] = row[0];",
            "if (x) a[0] = 1; } kernel void k() { int x = get_global_id(0), y = get_global_id(1); a[y * w + x] = 1;",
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
