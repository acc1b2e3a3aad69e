//! What compilers treat differently: mistakes that some let pass, and mistakes that some explain badly.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{
    Diagnostic,
    sketch::{
        c::{
            lex::{self, Position, Token},
            tree::TranslationUnit,
        },
        source::Source,
    },
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Dialect {
    pub has_doubles: bool,
    pub has_read_write: bool,
    pub has_printf: bool,
    /// Whether the code declares samplers, and all of them take coordinates from 0 to 1.
    pub only_normalises: bool,
    corrections: BTreeSet<Correction>,
    /// The first few names in lower case that nothing declares.
    undeclared: Vec<(String, Position)>,
    /// The functions that are declared and called, but never defined.
    undefined: Vec<(String, Position)>,
    /// Where a sampler repeats coordinates that aren't normalised.
    bad_repeats: Vec<Position>,
}

/// One word that a strict compiler refuses.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Correction {
    position: Position,
    word: String,
    mistake: Mistake,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Mistake {
    SizeArgument,
    AccessOnPointer,
    ConstGlobal,
}

impl Mistake {
    fn replacement(self) -> &'static str {
        match self {
            Self::SizeArgument => "ulong",
            Self::AccessOnPointer => "",
            Self::ConstGlobal => "__constant",
        }
    }

    fn message(self) -> &'static str {
        match self {
            Self::SizeArgument => "a kernel can't take a size_t, so this is read as ulong",
            Self::AccessOnPointer => "only an image can have this qualifier, so it is left out",
            Self::ConstGlobal => "a variable outside a function must be `constant`, so it is read as that",
        }
    }
}

fn find<'t, 'a>(tokens: &'t [Token<'a>], keyword: &str) -> Option<&'t Token<'a>> {
    tokens.iter().find(|token| lex::keyword(token.text) == keyword)
}

fn named(token: &Token) -> (String, Position) {
    (token.text.into(), token.position)
}

impl Dialect {
    pub(super) fn new(tokens: &[Token], program: &TranslationUnit) -> Self {
        let is_defined = |name: &str| program.functions.iter().any(|function| function.name.text == name);
        let bodies = || program.functions.iter().flat_map(|function| &tokens[function.tokens.clone()]);
        let is_missing = |name: &&Token| !is_defined(name.text) && bodies().any(|token| token.text == name.text);
        let is_suspect =
            |name: &&Token| name.text.starts_with(char::is_lowercase) && !["true", "false"].contains(&name.text);
        Self {
            has_doubles: tokens.iter().any(|token| token.text.trim_end_matches(char::is_numeric) == "double"),
            has_read_write: find(tokens, "read_write").is_some(),
            has_printf: find(tokens, "printf").is_some(),
            only_normalises: only_normalises(tokens),
            corrections: corrections(tokens, program),
            undeclared: program.undeclared.iter().filter(is_suspect).take(3).map(named).collect(),
            undefined: program.prototypes.iter().take(1000).filter(is_missing).map(named).collect(),
            bad_repeats: tokens.split(|token| token.text == ";").filter_map(bad_repeat).collect(),
        }
    }

    /// What to say when the compiler has crashed. NVIDIA's does on some misspelt names in a vector's literal.
    pub fn explain_crash(&self, source: &Source, how: &str) -> Vec<Diagnostic> {
        if self.undeclared.is_empty() {
            let message = format!("the compiler crashed ({how}): if it does on every sketch, run `pixcl doctor`");
            return vec![source.start().error(message)];
        }
        let blame = |(name, position): &(String, Position)| {
            source
                .place(*position)
                .error(format!("the compiler crashed ({how}), perhaps because `{name}` is not declared"))
        };
        self.undeclared.iter().map(blame).collect()
    }

    /// An error for each function with no body that a failed build's `log` names. Linkers give no place for those.
    pub fn undefined_functions(&self, source: &Source, log: &str) -> Vec<Diagnostic> {
        let is_in_log = |name: &str| lex::tokens(&log.replace(['\'', '"'], " ")).any(|token| token.text == name);
        let missing = self.undefined.iter().filter(|(name, _)| is_in_log(name));
        missing
            .map(|(name, at)| source.place(*at).error(format!("`{name}` is declared here, but never defined")))
            .collect()
    }

    /// Warnings about code that every compiler accepts, and whose result OpenCL leaves undefined.
    pub fn warnings(&self, source: &Source) -> Vec<Diagnostic> {
        let message = "a sampler can repeat only normalised coordinates: add CLK_NORMALIZED_COORDS_TRUE and divide \
            the coordinates by the image's size, or use CLK_ADDRESS_CLAMP_TO_EDGE";
        self.bad_repeats.iter().map(|&position| source.place(position).warning(message)).collect()
    }

    /// The source as a strict compiler wants it, with a warning for each kind of change, if anything needs changing.
    pub fn corrected(&self, source: &Source) -> Option<(String, Vec<Diagnostic>)> {
        let mut lines: Vec<_> = source.text.lines().map(String::from).collect();
        let mut made = Vec::new();
        for Correction { position, word, mistake } in self.corrections.iter().rev() {
            let span = position.offset as usize..position.offset as usize + word.len();
            // A word that a macro pastes together, or that is split over two lines, isn't there to replace.
            if let Some(line) = lines.get_mut(position.line as usize)
                && line.get(span.clone()) == Some(word)
            {
                line.replace_range(span, mistake.replacement());
                made.push((*mistake, *position));
            }
        }
        made.sort_unstable();
        made.dedup_by_key(|(mistake, _)| *mistake);
        let warnings = made.iter().map(|&(mistake, position)| source.place(position).warning(mistake.message()));
        (!made.is_empty()).then(|| (lines.join("\n") + "\n", warnings.collect()))
    }
}

fn corrections(tokens: &[Token], program: &TranslationUnit) -> BTreeSet<Correction> {
    let mut found = Vec::new();
    let kernels = program.functions.iter().filter(|function| function.is_kernel);
    for parameter in kernels.flat_map(|kernel| &kernel.parameters) {
        let words = &tokens[parameter.clone()];
        let is_image = words.iter().any(|token| token.text.starts_with("image") && token.text.ends_with("_t"));
        for token in words {
            match lex::keyword(token.text) {
                "size_t" => found.push((token, Mistake::SizeArgument)),
                "read_only" | "write_only" | "read_write" if !is_image => found.push((token, Mistake::AccessOnPointer)),
                _ => {}
            }
        }
    }
    for global in &program.globals {
        let words = &tokens[global.clone()];
        if let (Some(token), None) = (find(words, "const"), find(words, "constant")) {
            found.push((token, Mistake::ConstGlobal));
        }
    }
    let correction =
        |(token, mistake): (&Token, _)| Correction { position: token.position, word: token.text.into(), mistake };
    found.into_iter().map(correction).collect()
}

fn only_normalises(tokens: &[Token]) -> bool {
    let is_sampler = |statement: &&[Token]| {
        statement.iter().any(|it| it.text.starts_with("CLK_FILTER_") || it.text.starts_with("CLK_ADDRESS_"))
    };
    let mut samplers = tokens.split(|token| token.text == ";").filter(is_sampler).peekable();
    samplers.peek().is_some() && samplers.all(|statement| find(statement, "CLK_NORMALIZED_COORDS_TRUE").is_some())
}

/// Where `statement` makes a sampler repeat without normalising its coordinates, if it does.
fn bad_repeat(statement: &[Token]) -> Option<Position> {
    let repeat = find(statement, "CLK_ADDRESS_REPEAT").or_else(|| find(statement, "CLK_ADDRESS_MIRRORED_REPEAT"))?;
    find(statement, "CLK_NORMALIZED_COORDS_TRUE").is_none().then_some(repeat.position)
}
