//! A parser for expanded OpenCL C. What it doesn't understand is marked as unread, and it goes on after that.

mod declaration;
mod expression;
mod statement;

use std::ops::Range;

use bumpalo::Bump;
pub use declaration::is_qualifier;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    constant::Integer,
    lex::{self, Certainty, Token},
    tree::{Change, Expression, TranslationUnit, Variable},
    types::Type,
};

/// How deep brackets, blocks and types may be nested. Deeper code is left unread, so that no stack overflows.
const MAX_DEPTH: usize = 160;

/// Parses a whole sketch. The types that it makes are kept in `arena`.
pub fn program<'a>(tokens: &'a [Token<'a>], arena: &'a Bump) -> TranslationUnit<'a> {
    let mut parser = Parser::new(tokens, arena);
    while parser.next < tokens.len() {
        parser.top_level();
    }
    let mut program = parser.program;
    let mut counts = FxHashMap::<&str, usize>::default();
    for function in &program.functions {
        *counts.entry(function.name.text).or_default() += 1;
    }
    for function in &mut program.functions {
        function.is_undecided |= counts[function.name.text] > 1;
    }
    program
}

/// Parses `tokens` as one expression, in which no name is declared.
pub fn expression<'a>(tokens: &'a [Token<'a>], arena: &'a Bump) -> Option<Expression<'a>> {
    let mut parser = Parser::new(tokens, arena);
    parser.knows_built_in_types = false;
    let expression = parser.expression()?;
    (parser.next == tokens.len()).then_some(expression)
}

/// What a name stands for.
#[derive(Clone, Copy)]
enum Declared<'a> {
    Variable(usize),
    Type(Type<'a>),
    Integer(Integer),
    Real(f64),
    /// A variable outside any function, whose value pixcl doesn't follow.
    Global,
}

/// Each method that gives an `Option` gives `None` for code that it doesn't understand.
struct Parser<'a> {
    tokens: &'a [Token<'a>],
    /// The index of the next token to read.
    next: usize,
    depth: usize,
    arena: &'a Bump,
    /// In an `#if`, a name such as `int` is no type.
    knows_built_in_types: bool,
    names: FxHashMap<&'a str, Declared<'a>>,
    /// Each name that an open scope has declared, with the meaning that it hides.
    hidden: Vec<(&'a str, Option<Declared<'a>>)>,
    /// The names and tags whose declarations depend on an undecided condition.
    undecided_names: FxHashSet<&'a str>,
    /// Whether the declaration that is being read does.
    is_undecided: bool,
    /// The variables of the function that is being read.
    variables: Vec<Variable<'a>>,
    /// Each assignment to one of them so far.
    changes: Vec<(usize, Change)>,
    program: TranslationUnit<'a>,
}

impl<'a> Parser<'a> {
    fn new(tokens: &'a [Token<'a>], arena: &'a Bump) -> Self {
        Self {
            tokens,
            next: 0,
            depth: 0,
            arena,
            knows_built_in_types: true,
            names: FxHashMap::default(),
            hidden: Vec::new(),
            undecided_names: FxHashSet::default(),
            is_undecided: false,
            variables: Vec::new(),
            changes: Vec::new(),
            program: TranslationUnit::default(),
        }
    }

    /// The text of the token `ahead` places after the next. It is empty past the end.
    fn peek_at(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.next + ahead).map_or("", |token| token.text)
    }

    fn peek(&self) -> &'a str {
        self.peek_at(0)
    }

    fn take(&mut self) -> Option<Token<'a>> {
        let token = *self.tokens.get(self.next)?;
        self.next += 1;
        Some(token)
    }

    fn take_name(&mut self) -> Option<Token<'a>> {
        if lex::is_name(self.peek()) { self.take() } else { None }
    }

    /// Takes the next token if it is `text`, and says whether it was.
    fn accept(&mut self, text: &str) -> bool {
        let is_next = self.peek() == text;
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, text: &str) -> Option<()> {
        self.accept(text).then_some(())
    }

    /// Runs `read` one level deeper.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let depth = self.depth;
        self.descend()?;
        let result = read(self);
        self.depth = depth;
        result
    }

    fn descend(&mut self) -> Option<()> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        Some(())
    }

    /// Runs `read` in a scope of its own.
    fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.hidden.len();
        let result = read(self);
        for (name, meaning) in self.hidden.drain(start..).rev() {
            match meaning {
                Some(meaning) => self.names.insert(name, meaning),
                None => self.names.remove(name),
            };
        }
        result
    }

    fn declare(&mut self, name: &'a str, meaning: Declared<'a>) {
        let hidden = self.names.insert(name, meaning);
        self.hidden.push((name, hidden));
        if self.is_undecided && !matches!(meaning, Declared::Variable(_)) {
            self.undecided_names.insert(name);
        }
    }

    /// Moves past the next token or, if it opens a bracket, past the token that closes it.
    fn skip(&mut self) {
        let mut open_brackets = 0usize;
        while let Some(token) = self.take() {
            match token.text {
                "(" | "[" | "{" => open_brackets += 1,
                ")" | "]" | "}" => open_brackets = open_brackets.saturating_sub(1),
                _ => {}
            }
            if open_brackets == 0 {
                return;
            }
        }
    }

    /// Moves past one statement or declaration without reading it.
    fn skip_statement(&mut self) {
        loop {
            let is_last = matches!(self.peek(), ";" | "{" | "");
            self.skip();
            if is_last || self.peek() == "}" {
                return;
            }
        }
    }

    /// Whether the compiler may read these tokens otherwise than pixcl does.
    fn has_doubt(&self, range: Range<usize>) -> bool {
        self.tokens[range].iter().enumerate().any(|(index, token)| match token.certainty {
            Certainty::Undecided => true,
            Certainty::AfterUndecided if index > 0 => true,
            _ => !self.undecided_names.is_empty() && self.undecided_names.contains(token.text),
        })
    }
}
