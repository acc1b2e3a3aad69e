//! `#if` and its relatives: which lines the compiler will read.
//!
//! A condition on a driver's own macro is undecided. It still has a likely outcome, which the facts are read from.

use bumpalo::Bump;

use super::predefined;
use crate::sketch::c::{
    constant::Integer,
    lex::{Certainty, Token},
    macros::{self, Macros},
    parse,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Truth {
    True,
    LikelyTrue,
    LikelyFalse,
    False,
}

impl Truth {
    pub fn is_decided(self) -> bool {
        matches!(self, Self::True | Self::False)
    }

    pub fn not(self) -> Self {
        match self {
            Self::True => Self::False,
            Self::LikelyTrue => Self::LikelyFalse,
            Self::LikelyFalse => Self::LikelyTrue,
            Self::False => Self::True,
        }
    }

    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::False, _) | (_, Self::False) => Self::False,
            (Self::LikelyFalse, _) | (_, Self::LikelyFalse) => Self::LikelyFalse,
            (Self::True, Self::True) => Self::True,
            _ => Self::LikelyTrue,
        }
    }

    fn or(self, other: Self) -> Self {
        self.not().and(other.not()).not()
    }
}

impl From<Integer> for Truth {
    fn from(integer: Integer) -> Self {
        match (integer.is_true(), integer.is_certain) {
            (true, true) => Self::True,
            (true, false) => Self::LikelyTrue,
            (false, false) => Self::LikelyFalse,
            (false, true) => Self::False,
        }
    }
}

/// An `#if` that has had no `#endif` yet.
pub struct Conditional {
    /// The line of the `#if` in its file, from 0.
    pub line: usize,
    /// Whether the compiler reads the `#if` itself.
    outer: Truth,
    /// Whether it takes the present branch, if it reads the `#if`.
    branch: Truth,
    /// Whether it takes this branch or an earlier one.
    taken: Truth,
    /// Where the history of the macros stood when the present branch began.
    branch_start: usize,
}

impl Conditional {
    pub fn open(line: usize, outer: Truth, condition: Truth, macros: &Macros) -> Self {
        Self { line, outer, branch: condition, taken: condition, branch_start: macros.now() }
    }

    /// Whether the compiler reads the lines of the present branch.
    pub fn is_read(&self) -> Truth {
        self.outer.and(self.branch)
    }

    /// Whether the compiler has to look at the condition of an `#elif`.
    pub fn needs_condition(&self) -> bool {
        self.outer != Truth::False && self.taken != Truth::True
    }

    pub fn end_branch(&self, macros: &mut Macros) {
        if !self.branch.is_decided() {
            macros.leave_undecided_branch(self.branch_start, self.branch == Truth::LikelyTrue);
        }
    }

    pub fn begin_branch(&mut self, condition: Truth, macros: &Macros) {
        self.branch = self.taken.not().and(condition);
        self.taken = self.taken.or(condition);
        self.branch_start = macros.now();
    }
}

/// What `defined(name)` gives.
pub fn is_defined(name: &str, macros: &Macros) -> Integer {
    if !macros.knows(name) {
        return predefined::look_up(name).is_defined;
    }
    Integer { is_certain: !macros.is_undecided(name), ..Integer::certain(macros.is_defined(name).into()) }
}

pub struct Decision {
    pub truth: Truth,
    /// The condition to give the compiler in place of the written one, if that asks about files, which only pixcl reads.
    pub rewritten: Option<String>,
}

/// Decides the `condition` of an `#if`. `has_include` says whether an operand such as `"a.h"` names a file.
pub fn decide<'a>(
    condition: &[Token<'a>],
    macros: &mut Macros<'a>,
    mut has_include: impl FnMut(&str) -> bool,
) -> Decision {
    let expanded = macros.expand_condition(condition);
    let has_doubt = expanded.unclaimed != Certainty::Certain
        || expanded.tokens.iter().any(|token| token.certainty != Certainty::Certain);
    // The terms are for pixcl's own parser. The compiler's version keeps each `defined`.
    let mut terms = Vec::new();
    let mut for_compiler = Vec::new();
    let mut asks_about_files = false;
    let mut rest = &expanded.tokens[..];
    while let Some(first) = rest.first() {
        let texts: Vec<_> = rest.iter().take(4).map(|token| token.text).collect();
        let (term, length) = match texts[..] {
            ["defined", "(", name, ")"] => (defined_term(is_defined(name, macros)), 4),
            ["defined", name, ..] => (defined_term(is_defined(name, macros)), 2),
            ["__has_include", "(", ..] if let Some(close) = rest.iter().position(|token| token.text == ")") => {
                let answer = if has_include(&macros::spell(&rest[2..close])) { "1" } else { "0" };
                asks_about_files = true;
                terms.push(Token { text: answer, ..*first });
                for_compiler.push(answer);
                rest = &rest[close + 1..];
                continue;
            }
            _ => (first.text, 1),
        };
        terms.push(Token { text: term, ..*first });
        for_compiler.extend(&texts[..length]);
        rest = &rest[length..];
    }

    let name_value = |name: &str| match name {
        LIKELY_DEFINED => Some(Integer::likely(1)),
        LIKELY_UNDEFINED => Some(Integer::likely(0)),
        _ if macros.knows(name) => Some(Integer::certain(0)),
        _ => Some(predefined::look_up(name).value),
    };
    let arena = Bump::new();
    // The compiler reports a condition that makes no sense. Until then it is undecided.
    let value = parse::expression(&terms, &arena).and_then(|expression| expression.constant(&name_value));
    let mut value = value.unwrap_or(Integer::likely(0));
    value.is_certain &= !has_doubt;
    Decision { truth: value.into(), rewritten: asks_about_files.then(|| for_compiler.join(" ")) }
}

// These names stand for the undecided results of `defined`. No source can spell a name with a space in it.
const LIKELY_DEFINED: &str = "likely defined";
const LIKELY_UNDEFINED: &str = "likely undefined";

fn defined_term(is_defined: Integer) -> &'static str {
    match Truth::from(is_defined) {
        Truth::True => "1",
        Truth::LikelyTrue => LIKELY_DEFINED,
        Truth::LikelyFalse => LIKELY_UNDEFINED,
        Truth::False => "0",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sketch::c::lex;

    #[test]
    fn conditions_are_decided_or_left_to_the_compiler() {
        let arena = Bump::new();
        let mut macros = Macros::new(&arena);
        for definition in ["TWO (1 + 1)", "SELF SELF", "F(x) x", "AT_LEAST(a, b) ((a) >= (b))", "HAS defined(TWO)"] {
            macros.define(&lex::tokens(definition).collect::<Vec<_>>());
        }
        for (condition, truth) in [
            ("TWO * 3 == 0x6 && !defined NONE", Truth::True),
            ("SELF || NONE || 010 != 8u", Truth::False),
            ("defined(F) ? 1 << 2 > 3 : 0", Truth::True),
            ("AT_LEAST(F(TWO), 2) && HAS", Truth::True),
            ("-1 < 0u", Truth::False),
            ("defined NAN && defined(M_PI_F) && INT_MAX == 2147483647", Truth::True),
            ("defined _DEBUG || defined M_SIZE || int", Truth::False),
            ("__has_include(<there.h>) && !__has_include(\"gone.h\")", Truth::True),
            ("0 && __OPENCL_VERSION__ > 110", Truth::False),
            ("__OPENCL_VERSION__ > 110", Truth::LikelyTrue),
            ("defined(cl_khr_fp64)", Truth::LikelyTrue),
            ("defined(__NV_CL_C_VERSION)", Truth::LikelyFalse),
            ("1 / 0", Truth::LikelyFalse),
            ("(1", Truth::LikelyFalse),
        ] {
            let tokens: Vec<_> = lex::tokens(condition).collect();
            assert_eq!(decide(&tokens, &mut macros, |file| file == "<there.h>").truth, truth, "{condition}");
        }
    }
}
