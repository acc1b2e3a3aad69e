//! The table of macros, and their expansion by C's rules.

use std::{mem, rc::Rc};

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lex::{self, Certainty, Token};

/// Macros can expand to exponentially many tokens. Past this many, the rest are left unexpanded and undecided.
const MAX_TOKENS: usize = 4 << 20;
/// How deep invocations may be nested in each other's arguments.
const MAX_DEPTH: usize = 100;

struct Definition<'a> {
    /// An object-like macro has no list of parameters.
    parameters: Option<Vec<&'a str>>,
    /// Whether the last parameter takes all the remaining arguments.
    is_variadic: bool,
    body: Vec<Token<'a>>,
}

/// What the sketch's directives have made of a name.
#[derive(Clone, Default)]
struct Meaning<'a> {
    definition: Option<Rc<Definition<'a>>>,
    /// Whether it was defined or undefined under a condition that only the compiler can decide.
    is_undecided: bool,
}

pub struct Macros<'a> {
    /// Holds the text of the tokens that `#` and `##` make.
    arena: &'a Bump,
    table: FxHashMap<&'a str, Meaning<'a>>,
    /// Every change, with the meaning that it replaced.
    history: Vec<(&'a str, Meaning<'a>)>,
    /// The macros that are being expanded, which C doesn't expand again.
    active: FxHashSet<&'a str>,
    tokens_left: usize,
}

/// What an expansion has yet to read.
enum Pending<'a> {
    Token(Token<'a>),
    /// The expansion of the macro with this name ends here.
    End(&'a str),
}

/// The result of an expansion.
#[derive(Default)]
pub struct Expanded<'a> {
    pub tokens: Vec<Token<'a>>,
    /// The doubt about tokens that expanded to nothing. The next token takes it over.
    pub unclaimed: Certainty,
}

impl<'a> Expanded<'a> {
    fn push(&mut self, mut token: Token<'a>) {
        token.certainty = token.certainty.max(mem::take(&mut self.unclaimed));
        self.tokens.push(token);
    }
}

impl<'a> Macros<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        Self {
            arena,
            table: FxHashMap::default(),
            history: Vec::new(),
            active: FxHashSet::default(),
            tokens_left: MAX_TOKENS,
        }
    }

    /// Takes in the tokens that follow `#define`. A malformed definition is left for the compiler to report.
    pub fn define(&mut self, tokens: &[Token<'a>]) {
        let Some((name, rest)) = tokens.split_first() else { return };
        let mut definition = Definition { parameters: None, is_variadic: false, body: rest.to_vec() };
        if rest.first().is_some_and(|open| open.text == "(" && !open.follows_space) {
            let Some(close) = rest.iter().position(|token| token.text == ")") else { return };
            let mut parameters: Vec<_> = rest[1..close].iter().map(|token| token.text).collect();
            definition.is_variadic = parameters.pop_if(|last| *last == "...").is_some();
            if definition.is_variadic && parameters.last().is_none_or(|&last| last == ",") {
                parameters.push("__VA_ARGS__");
            }
            parameters.retain(|&word| word != ",");
            definition.parameters = Some(parameters);
            definition.body = rest[close + 1..].to_vec();
        }
        // Only newer compilers have `__VA_OPT__`.
        let is_undecided = definition.body.iter().any(|token| token.text == "__VA_OPT__");
        self.set(name.text, Meaning { definition: Some(Rc::new(definition)), is_undecided });
    }

    pub fn undefine(&mut self, name: &'a str) {
        self.set(name, Meaning::default());
    }

    fn set(&mut self, name: &'a str, meaning: Meaning<'a>) {
        let replaced = self.table.insert(name, meaning);
        self.history.push((name, replaced.unwrap_or_default()));
    }

    /// Whether a `#define` or an `#undef` has named it.
    pub fn knows(&self, name: &str) -> bool {
        self.table.contains_key(name)
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.table.get(name).is_some_and(|meaning| meaning.definition.is_some())
    }

    pub fn is_undecided(&self, name: &str) -> bool {
        self.table.get(name).is_some_and(|meaning| meaning.is_undecided)
    }

    /// The names of the macros that take no arguments.
    pub fn object_names(&self) -> Vec<&'a str> {
        let is_object = |meaning: &Meaning| meaning.definition.as_ref().is_some_and(|it| it.parameters.is_none());
        self.table.iter().filter(|(_, meaning)| is_object(meaning)).map(|(&name, _)| name).collect()
    }

    /// A point in the history, for [`Self::leave_undecided_branch`].
    pub fn now(&self) -> usize {
        self.history.len()
    }

    /// Marks as undecided every macro that changed since `start`, because the compiler may skip that branch.
    /// The changes are undone unless the compiler `is_likely` to take it.
    pub fn leave_undecided_branch(&mut self, start: usize, is_likely: bool) {
        for (name, replaced) in self.history[start..].iter().rev() {
            let meaning = self.table.entry(name).or_default();
            if !is_likely {
                meaning.definition = replaced.definition.clone();
            }
            meaning.is_undecided = true;
        }
    }

    /// Expands `tokens`, and appends the result to `output`.
    pub fn expand(&mut self, tokens: &[Token<'a>], output: &mut Expanded<'a>) {
        self.expand_at(0, tokens, output, false);
    }

    /// Expands the condition of an `#if`, in which the operand of `defined` is left as it is.
    pub fn expand_condition(&mut self, tokens: &[Token<'a>]) -> Expanded<'a> {
        let mut output = Expanded::default();
        self.expand_at(0, tokens, &mut output, true);
        output
    }

    fn expand_at(&mut self, depth: usize, tokens: &[Token<'a>], output: &mut Expanded<'a>, is_condition: bool) {
        let mut pending: Vec<_> = tokens.iter().rev().copied().map(Pending::Token).collect();
        while let Some(mut token) = self.next(&mut pending) {
            let is_tested = is_condition
                && matches!(
                    output.tokens[..],
                    [.., Token { text: "defined", .. }] | [.., Token { text: "defined", .. }, Token { text: "(", .. }]
                );
            let meaning = if token.is_frozen || is_tested { None } else { self.table.get(token.text).cloned() };
            let Meaning { definition, is_undecided } = meaning.unwrap_or_default();
            let is_too_large = definition.is_some() && (self.tokens_left == 0 || depth == MAX_DEPTH);
            if is_undecided || is_too_large {
                token.certainty = Certainty::Undecided;
            }
            let replacement = match definition {
                Some(definition) if !is_too_large => self.invoke(depth, &mut token, &definition, &mut pending),
                _ => None,
            };
            let Some(replacement) = replacement else {
                output.push(token);
                continue;
            };
            output.unclaimed = output.unclaimed.max(token.certainty);
            self.tokens_left = self.tokens_left.saturating_sub(replacement.len() + 1);
            self.active.insert(token.text);
            pending.push(Pending::End(token.text));
            pending.extend(replacement.into_iter().rev().map(Pending::Token));
        }
    }

    fn next(&mut self, pending: &mut Vec<Pending<'a>>) -> Option<Token<'a>> {
        loop {
            match pending.pop()? {
                Pending::End(name) => {
                    self.active.remove(name);
                }
                Pending::Token(mut token) => {
                    token.is_frozen |= self.active.contains(token.text);
                    return Some(token);
                }
            }
        }
    }

    /// What replaces the macro `name`. A function-like macro is replaced only if its arguments follow.
    fn invoke(
        &mut self,
        depth: usize,
        name: &mut Token<'a>,
        definition: &Definition<'a>,
        pending: &mut Vec<Pending<'a>>,
    ) -> Option<Vec<Token<'a>>> {
        let mut arguments = Vec::new();
        if let Some(parameters) = &definition.parameters {
            let open = self.next(pending)?;
            if open.text != "(" {
                pending.push(Pending::Token(open));
                return None;
            }
            let most = if definition.is_variadic { parameters.len() } else { usize::MAX };
            arguments = self.read_arguments(name, most, pending)?;
            arguments.resize(parameters.len(), Vec::new());
        }
        let mut replacement = self.substitute(depth, definition, &arguments);
        if let Some(first) = replacement.first_mut() {
            first.follows_space = name.follows_space;
        }
        Some(replacement)
    }

    /// Reads up to the closing bracket, and splits what it read into at most `most` arguments.
    /// Any doubt about those tokens is passed on to the macro's `name`.
    fn read_arguments(
        &mut self,
        name: &mut Token<'a>,
        most: usize,
        pending: &mut Vec<Pending<'a>>,
    ) -> Option<Vec<Vec<Token<'a>>>> {
        let mut arguments = Vec::new();
        let mut argument = Vec::new();
        let mut open_brackets = 0;
        while let Some(token) = self.next(pending) {
            self.tokens_left = self.tokens_left.saturating_sub(1);
            if token.certainty != Certainty::Certain {
                name.certainty = Certainty::Undecided;
            }
            match token.text {
                ")" if open_brackets == 0 => {
                    arguments.push(argument);
                    return Some(arguments);
                }
                "," if open_brackets == 0 && arguments.len() + 1 < most => {
                    arguments.push(mem::take(&mut argument));
                    continue;
                }
                "(" => open_brackets += 1,
                ")" => open_brackets -= 1,
                _ => {}
            }
            argument.push(token);
        }
        name.certainty = Certainty::Undecided;
        None
    }

    /// The macro's body with its `arguments` put in, and with `#` and `##` carried out.
    fn substitute(
        &mut self,
        depth: usize,
        definition: &Definition<'a>,
        arguments: &[Vec<Token<'a>>],
    ) -> Vec<Token<'a>> {
        let parameters = definition.parameters.as_deref().unwrap_or_default();
        let index_of = |token: &Token| parameters.iter().position(|&parameter| parameter == token.text);
        let mut result: Vec<Token> = Vec::new();
        let mut is_pasting = false;
        let mut body = definition.body.iter().peekable();
        while let Some(token) = body.next() {
            if token.text == "##" {
                is_pasting = true;
                continue;
            }
            let quoted = if token.text == "#" { body.peek().and_then(|next| index_of(next)) } else { None };
            let mut piece = match (quoted, index_of(token)) {
                (Some(index), _) => {
                    body.next();
                    vec![Token { text: self.quote(&arguments[index]), ..*token }]
                }
                (None, Some(index)) if is_pasting || body.peek().is_some_and(|next| next.text == "##") => {
                    arguments[index].clone()
                }
                (None, Some(index)) => self.expand_argument(depth, &arguments[index]),
                (None, None) => vec![*token],
            };
            if let Some(first) = piece.first_mut() {
                first.follows_space = token.follows_space;
            }
            // In GNU C, `, ## __VA_ARGS__` pastes nothing, and drops the comma if there are no arguments.
            let is_rest = definition.is_variadic && parameters.last() == Some(&token.text);
            if is_pasting && is_rest && result.last().is_some_and(|last| last.text == ",") {
                is_pasting = false;
                if piece.is_empty() {
                    result.pop();
                }
            }
            // An empty token stands for an empty argument until the pasting is done.
            if piece.is_empty() {
                piece.push(Token { text: "", ..*token });
            }
            if mem::take(&mut is_pasting)
                && let Some(left) = result.pop()
            {
                piece[0] = self.paste(left, piece[0]);
            }
            result.extend(piece);
        }
        result.retain(|token| !token.text.is_empty());
        result
    }

    fn expand_argument(&mut self, depth: usize, argument: &[Token<'a>]) -> Vec<Token<'a>> {
        if self.tokens_left == 0 {
            return vec![Token { text: "?", certainty: Certainty::Undecided, ..Token::default() }];
        }
        let mut expanded = Expanded::default();
        self.expand_at(depth + 1, argument, &mut expanded, false);
        self.tokens_left = self.tokens_left.saturating_sub(expanded.tokens.len());
        // An undecided macro that expanded to nothing leaves a token that no parser reads, so the doubt isn't lost.
        if expanded.unclaimed != Certainty::Certain {
            match expanded.tokens.last_mut() {
                Some(last) => last.certainty = Certainty::Undecided,
                None => expanded.push(Token { text: "?", ..Token::default() }),
            }
        }
        expanded.tokens
    }

    fn paste(&mut self, left: Token<'a>, right: Token<'a>) -> Token<'a> {
        match (left.text, right.text) {
            (_, "") => left,
            ("", _) => Token { follows_space: left.follows_space, ..right },
            _ => Token { text: self.keep(&[left.text, right.text].concat()), is_frozen: false, ..left },
        }
    }

    /// The string literal that `#` makes of `tokens`.
    fn quote(&mut self, tokens: &[Token]) -> &'a str {
        self.keep(&format!("\"{}\"", spell(tokens).replace('\\', "\\\\").replace('"', "\\\"")))
    }

    /// Stores the text of a new token. Its length counts against the limit, since pasting can double it at each step.
    fn keep(&mut self, text: &str) -> &'a str {
        self.tokens_left = self.tokens_left.saturating_sub(text.len());
        if self.tokens_left == 0 { "?" } else { self.arena.alloc_str(text) }
    }
}

/// `tokens` as text, with one space wherever the source had any.
pub fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.follows_space && !text.is_empty() {
            text.push(' ');
        }
        text += token.text;
    }
    text
}

/// A macro's name as a token, to expand it with.
pub fn name_token(name: &str) -> Token<'_> {
    lex::tokens(name).next().unwrap_or_default()
}
