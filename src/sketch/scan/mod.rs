//! What a sketch's text says that no driver reflects: where things are declared, and how kernels use their arguments.
//!
//! This is no parser. Its usages only choose an argument's role, which `pixcl check` shows. State is kept by what the
//! compiler allows, or else by the proof in `coverage`.

mod coverage;
mod dialect;
mod structs;
mod usage;

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

pub use usage::Usage;

use super::source::{Role, Source, lex};
use crate::Place;

pub struct Scan<'a> {
    source: &'a Source,
    /// The tokens outside directives, and for each its line and offset.
    words: Vec<&'a str>,
    places: Vec<(usize, usize)>,
    /// For a bracket, the position of its partner.
    partners: Vec<usize>,
    /// The tokens of each macro, its parameters included.
    macros: HashMap<&'a str, Vec<&'a str>>,
    /// The same without its parameters: what a macro itself brings to the place where it is used.
    captures: HashMap<&'a str, Vec<&'a str>>,
    /// The lines with conditionals that only the compiler can decide.
    doubts: Vec<usize>,
    functions: HashMap<&'a str, Function>,
}

#[derive(Clone)]
struct Function {
    at: usize,
    is_kernel: bool,
    /// Whether another has its name: an overload, or one under a condition that only the compiler can decide.
    is_repeated: bool,
    params: Vec<Range<usize>>,
    body: Range<usize>,
}

const QUALIFIERS: [&str; 11] = [
    "global",
    "constant",
    "local",
    "private",
    "const",
    "restrict",
    "volatile",
    "read_only",
    "write_only",
    "read_write",
    "*",
];

impl<'a> Scan<'a> {
    pub fn new(source: &'a Source) -> Self {
        let (words, places, partners, macros, captures, doubts, functions) = <_>::default();
        let mut scan = Self { source, words, places, partners, macros, captures, doubts, functions };
        let mut definition = Vec::new();
        for (line, (text, role)) in source.lines().enumerate() {
            match role {
                Role::Code => lex::tokens(text).for_each(|(offset, word)| {
                    scan.words.push(word);
                    scan.places.push((line, offset));
                }),
                Role::Define => definition.extend(lex::tokens(text)),
                Role::Doubt => scan.doubts.push(line),
                Role::Other => {}
            }
            if !text.ends_with('\\') {
                scan.define(&std::mem::take(&mut definition));
            }
        }
        scan.pair_brackets();
        scan.find_functions();
        scan
    }

    /// Takes in the tokens of a `#define`, each with its offset.
    fn define(&mut self, definition: &[(usize, &'a str)]) {
        let [_, _, (start, name), rest @ ..] = definition else { return };
        let has_params = rest.first() == Some(&(start + name.len(), "("));
        let mut words = rest.iter().map(|&(_, word)| word);
        self.macros.entry(name).or_default().extend(words.clone());
        let params: HashSet<_> =
            if has_params { words.by_ref().take_while(|&word| word != ")").collect() } else { <_>::default() };
        self.captures
            .entry(name)
            .or_default()
            .extend(words.filter(|word| !(lex::is_name(word) && params.contains(word))));
    }

    /// Every token that macros can bring into `range`, however deep they are nested.
    fn hidden(&self, range: Range<usize>) -> HashSet<&'a str> {
        let (mut found, mut expanded, mut names) = (HashSet::new(), HashSet::new(), self.words[range].to_vec());
        while let Some(name) = names.pop() {
            if let Some(words) = self.captures.get(name).filter(|_| expanded.insert(name)) {
                names.extend(words.iter().filter(|word| found.insert(**word)));
            }
        }
        found
    }

    /// The tokens on either side of the variable or element that starts with `range`, past its members, its
    /// indices, and brackets that hold nothing else.
    fn around(&self, Range { mut start, mut end }: Range<usize>) -> [usize; 2] {
        loop {
            let is_call = lex::is_name(self.word(start.wrapping_sub(2)))
                && !["else", "do", "return"].contains(&self.words[start - 2]);
            match self.word(end) {
                "." | "->" => end += 2,
                "[" => end = self.partners[end].max(end) + 1,
                ")" if self.partners[end] + 1 == start && !is_call => (start, end) = (start - 1, end + 1),
                _ => return [start.wrapping_sub(1), end],
            }
        }
    }

    /// Whether what lies between these tokens may be changed: it is assigned, stepped, or has its address taken.
    fn is_changed(&self, [before, after]: [usize; 2]) -> bool {
        // After a value, `&` is an operator. A closing bracket may be a cast's.
        let earlier = self.word(before.wrapping_sub(1));
        let is_value = earlier.ends_with(|c: char| c.is_alphanumeric() || c == '_' || c == ']') && earlier != "return";
        lex::assigns(self.word(after))
            || matches!(self.word(before), "++" | "--")
            || (self.word(before) == "&" && !is_value)
    }

    fn pair_brackets(&mut self) {
        self.partners = (0..self.words.len()).collect();
        let mut open = Vec::new();
        for (at, &word) in self.words.iter().enumerate() {
            if matches!(word, "(" | "[" | "{") {
                open.push(at);
            } else if let Some(start) =
                open.pop_if(|&mut start| matches!((self.words[start], word), ("(", ")") | ("[", "]") | ("{", "}")))
            {
                self.partners.swap(start, at);
            }
        }
    }

    fn find_functions(&mut self) {
        let (mut start, mut header) = (0, None);
        for at in self.outline(0..self.words.len()).collect::<Vec<_>>() {
            match self.words[at] {
                "(" if at > 0 && self.partners[at] > at && !self.words[at - 1].starts_with("__attribute") => {
                    header = Some(at)
                }
                "{" | ";" => {
                    if let Some(open) = header.take().filter(|_| self.partners[at] > at) {
                        let is_kernel = self.words[start..open].iter().any(|word| lex::keyword(word) == "kernel");
                        let function = Function {
                            at: open - 1,
                            is_kernel,
                            is_repeated: self.functions.contains_key(self.words[open - 1]),
                            params: self.list(open),
                            body: at + 1..self.partners[at],
                        };
                        self.functions.insert(self.words[open - 1], function);
                    }
                    start = self.partners[at] + 1;
                }
                _ => {}
            }
        }
    }

    /// The positions in `range` that are outside all brackets, opening brackets included.
    fn outline(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let after = |&at: &usize| Some(self.partners.get(at)?.max(&at) + 1);
        std::iter::successors(Some(range.start), after).take_while(move |&at| at < range.end)
    }

    /// The parts of `range` between the `separators` that are outside all brackets.
    fn split(&self, range: Range<usize>, separators: &[&str]) -> Vec<Range<usize>> {
        let ends = self.outline(range.clone()).filter(|&at| separators.contains(&self.words[at])).chain([range.end]);
        ends.scan(range.start, |start, end| Some(std::mem::replace(start, end + 1)..end)).collect()
    }

    /// The items in the bracket that opens at `open`.
    fn list(&self, open: usize) -> Vec<Range<usize>> {
        self.split(open + 1..self.partners[open].max(open + 1), &[","])
    }

    /// Empty outside the text.
    fn word(&self, at: usize) -> &'a str {
        self.words.get(at).copied().unwrap_or_default()
    }

    /// The position of the name that the parameter in `range` declares.
    fn param_name(&self, range: &Range<usize>) -> Option<usize> {
        self.outline(range.clone())
            .filter(|&at| lex::is_name(self.words[at]) && !self.words[at].starts_with("__attribute"))
            .last()
    }

    /// Where `kernel` is declared, or else its argument called `argument`, as nearly as can be told.
    pub fn place(&self, kernel: &str, argument: Option<&str>) -> Place {
        let at = self.functions.get(kernel).map(|function| {
            let mut names = function.params.iter().filter_map(|param| self.param_name(param));
            names.find(|&at| Some(self.words[at]) == argument).unwrap_or(function.at)
        });
        let place = at.and_then(|at| self.source.place(self.places[at].0, self.places[at].1));
        place.unwrap_or_else(|| self.source.start())
    }

    /// A key that sorts kernels as the source has them.
    pub fn position(&self, kernel: &str) -> usize {
        self.functions.get(kernel).map_or(usize::MAX, |function| function.at)
    }

    /// The names of the types that kernels take or point to.
    pub fn argument_types(&self) -> Vec<String> {
        let params = self.functions.values().filter(|function| function.is_kernel).flat_map(|kernel| &kernel.params);
        let type_of = |param: &Range<usize>| {
            let words = self.words[param.start..self.param_name(param)?].iter().copied();
            let words: Vec<_> = words.filter(|word| !QUALIFIERS.contains(&lex::keyword(word))).collect();
            // A driver reflects what a macro stands for, which this can't tell.
            words.iter().all(|word| lex::is_name(word) && !self.macros.contains_key(word)).then(|| words.join(" "))
        };
        params.filter_map(type_of).filter(|name| !name.is_empty()).collect()
    }

    /// The macros that stand for a whole number.
    pub fn numbers(&self) -> impl Iterator<Item = (&'a str, u32)> + Clone {
        self.macros.iter().filter_map(|(&name, body)| match body[..] {
            [number] | ["(", number, ")"] => Some((name, number.parse().ok()?)),
            _ => None,
        })
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.words.iter().any(|other| lex::keyword(other) == word)
    }

    /// The code that `kernel` can reach: its body, and those of the functions and macros that it uses.
    pub fn reach(&self, kernel: &str) -> Reach<'a> {
        let (mut words, mut seen, mut names) = (Vec::new(), HashSet::from([kernel]), vec![kernel]);
        while let Some(name) = names.pop() {
            let body = self.functions.get(name).map(|function| &self.words[function.body.clone()]);
            for &word in body.into_iter().chain(self.macros.get(name).map(Vec::as_slice)).flatten() {
                words.push(word);
                if lex::is_name(word) && seen.insert(word) {
                    names.push(word);
                }
            }
        }
        Reach(words)
    }
}

/// The tokens of the code that a kernel can reach.
pub struct Reach<'a>(pub Vec<&'a str>);

impl Reach<'_> {
    /// The positions of `pattern`, whose tokens are separated by spaces and may have alternatives between bars.
    pub fn find(&self, pattern: &str) -> impl Iterator<Item = usize> {
        let pattern: Vec<_> = pattern.split(' ').collect();
        let same = |(word, choices): (&&str, &&str)| {
            let word = if lex::is_name(word) { word } else { word.trim_end_matches(['u', 'U']) };
            choices.split('|').any(|choice| choice == word)
        };
        let windows = self.0.windows(pattern.len()).enumerate();
        windows.filter(move |(_, words)| words.iter().zip(&pattern).all(same)).map(|(at, _)| at)
    }

    pub fn has(&self, pattern: &str) -> bool {
        self.find(pattern).next().is_some()
    }
}
