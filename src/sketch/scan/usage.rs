//! How a kernel uses one of its images or pointers.

use std::{collections::HashSet, ops::Range};

use super::Scan;
use crate::{Place, sketch::source::lex};

#[derive(Debug, Default)]
pub struct Usage {
    pub reads: bool,
    pub writes: bool,
    /// Whether it reaches past the first element.
    pub indexes: bool,
    /// The most elements that it takes at one place: 3 for `p[i]`, `p[i + 1]` and `p[i + 2]`.
    pub run: usize,
    /// The `read_image` and `write_image` calls on it, by their full names.
    pub calls: Vec<(String, Place)>,
}

impl Usage {
    /// For a use that can't be followed.
    fn escape(&mut self) {
        (self.reads, self.writes, self.indexes) = (true, true, true);
    }
}

impl<'a> Scan<'a> {
    pub fn usage(&self, kernel: &str, argument: &str) -> Usage {
        let mut usage = Usage::default();
        self.follow(kernel, argument, &mut usage, &mut HashSet::new());
        usage
    }

    fn follow(&self, name: &str, argument: &str, usage: &mut Usage, seen: &mut HashSet<(String, String)>) {
        let Some(function) = self.functions.get(name).filter(|_| seen.len() < 256) else { return usage.escape() };
        if !seen.insert((name.into(), argument.into())) {
            return;
        }
        let (mut aliases, mut steps) = (HashSet::from([argument]), 0);
        for at in function.body.clone() {
            let (word, before) = (self.words[at], self.words[at - 1]);
            if let Some(body) = self.captures.get(word).filter(|body| body.contains(&argument)) {
                self.through_macro(body, at, usage);
            }
            if !aliases.contains(word) || matches!(before, "." | "->") {
                continue;
            }
            if self.word(at + 1) == "[" {
                let end = self.partners[at + 1].max(at + 2);
                let index = self.words.get(at + 2..end).unwrap_or_default();
                usage.indexes |= index != ["0"];
                steps += usize::from(index.contains(&"++"));
                if let [.., "+", offset] | [offset] = index {
                    usage.run = usage.run.max(offset.parse().map_or(0, |offset: u8| usize::from(offset) + 1));
                }
                self.access(at..end + 1, usage);
            } else if self.word(at + 1) == "->" {
                self.access(at..at + 1, usage);
            } else if before == "*" {
                let stepped = usize::from(self.word(at + 1) == "++");
                usage.indexes |= stepped == 1;
                steps += stepped;
                self.access(at - 1..at + 1 + stepped, usage);
            } else if let Some(alias) = self.pointer_declared_from(at) {
                usage.indexes = true;
                aliases.insert(alias);
            } else {
                self.pass(at, function.body.start, usage, seen);
            }
        }
        if !self.hidden(function.body.clone()).is_disjoint(&aliases) {
            usage.escape();
        }
        usage.run = usage.run.max(steps);
    }

    /// Records a use of the element that starts with `range`.
    fn access(&self, range: Range<usize>, usage: &mut Usage) {
        // An element that a pointer is declared from is an array in a struct.
        if let [.., kind, "*", _, "="] = self.words[..range.start]
            && lex::is_name(kind)
            && !["else", "do"].contains(&kind)
        {
            usage.escape();
        }
        let around = self.around(range);
        usage.reads |= self.word(around[1]) != "=";
        usage.writes |= self.is_changed(around);
    }

    /// The `p` of a declaration `T *p = ...` whose value has the token at `at` in it.
    fn pointer_declared_from(&self, at: usize) -> Option<&'a str> {
        let start = if self.words[at - 1] == ")" { self.partners[at - 1] } else { at };
        match self.words[..start] {
            [.., "*", name, "="] if lex::is_name(name) => Some(name),
            _ => None,
        }
    }

    /// Records the use at `at`, which hands the image or the pointer itself to something else.
    fn pass(&self, at: usize, body: usize, usage: &mut Usage, seen: &mut HashSet<(String, String)>) {
        let mut around = (body..at).rev().take_while(|&open| self.words[open] != ";");
        let Some(open) = around.find(|&open| self.words[open] == "(" && self.partners[open] > at) else {
            return usage.escape();
        };
        let (callee, items) = (self.words[open - 1], self.list(open));
        let position = items.iter().position(|item| item.contains(&at)).unwrap_or_default();
        if callee.starts_with("read_image") || callee.starts_with("write_image") {
            self.image_call(callee, open - 1, usage);
        } else if let Some(lanes) = callee.strip_prefix("vstore").or(callee.strip_prefix("vload")) {
            *(if callee.starts_with("vstore") { &mut usage.writes } else { &mut usage.reads }) = true;
            (usage.run, usage.indexes) = (usage.run.max(lanes.parse().unwrap_or(0)), true);
        } else if let Some(name) =
            self.functions.get(callee).and_then(|callee| self.param_name(callee.params.get(position)?))
        {
            usage.indexes |= items[position].len() > 1;
            self.follow(callee, self.words[name], usage, seen);
        } else if let Some(body) = self.macros.get(callee) {
            self.through_macro(body, at, usage);
        } else if !callee.starts_with("get_image_") {
            usage.escape();
        }
    }

    fn through_macro(&self, body: &[&str], at: usize, usage: &mut Usage) {
        usage.escape();
        let calls: Vec<_> =
            body.iter().filter(|word| word.starts_with("read_image") || word.starts_with("write_image")).collect();
        if let [call] = calls[..] {
            self.image_call(call, at, usage);
        }
    }

    fn image_call(&self, call: &str, at: usize, usage: &mut Usage) {
        if usage.calls.iter().all(|(known, _)| known != call) {
            usage
                .calls
                .extend(self.source.place(self.places[at].0, self.places[at].1).map(|place| (call.into(), place)));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::sketch::{Files, Sketch};

    #[test]
    fn reads_and_writes_are_told_apart() {
        let macros =
            "#define CELL(i) a[i]\n#define ADD(i) CELL(i) += 1\n#define AT(i) row[i]\n#define TWICE(a) 2 * a\n";
        for (body, reads, writes) in [
            ("a[i] = 1;", false, true),
            ("(a[i]).x = 1;", false, true),
            ("v = 255 & a[i];", true, false),
            ("if (a[i]) ++v;", true, false),
            ("*(t + a[i]) = 1;", true, false),
            ("v = 0; *out = a[i];", true, false),
            ("v = TWICE(3);", false, false),
            ("atomic_add(&(a[i]), 1);", true, true),
            ("ADD(i);", true, true),
            ("global int *row = a + i; AT(0) = 1;", true, true),
            ("global int *v = a[i].v; v[0]++;", true, true),
        ] {
            let revision = Sketch::source(format!("{macros}kernel void k() {{ {body} }}")).load(&mut Files::default());
            let usage = revision.unwrap().scan().usage("k", "a");
            assert_eq!((usage.reads, usage.writes), (reads, writes), "{body}");
        }
    }
}
