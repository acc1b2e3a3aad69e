//! Macros and `#if` conditions, followed far enough to tell which includes and pragmas count.
//!
//! Some macros are the driver's own, so an answer can be "only the compiler knows", which is `None`.

use std::collections::HashMap;

use super::lex;

#[derive(Clone, Debug, PartialEq)]
pub enum Macro {
    Undefined,
    Object(String),
    Function,
    /// Defined or undefined under a condition that only the compiler can decide.
    Unknown,
}

#[derive(Default)]
pub struct Macros {
    table: HashMap<String, Macro>,
    /// Every change, with what it replaced.
    history: Vec<(String, Macro)>,
}

impl Macros {
    pub fn get(&self, name: &str) -> &Macro {
        const PREFIXES: [&str; 13] =
            ["_", "cl_", "cles_", "CL_", "CLK_", "M_", "FLT_", "DBL_", "HALF_", "FP_", "NV_", "POCL_", "MAXFLOAT"];
        const LIMITS: [&str; 8] = ["CHAR", "SCHAR", "UCHAR", "SHRT", "USHRT", "INT", "UINT", "LONG"];
        let predefined = || {
            PREFIXES.iter().any(|prefix| name.starts_with(prefix))
                || name.rsplit_once('_').is_some_and(|(stem, _)| LIMITS.contains(&stem))
        };
        self.table.get(name).unwrap_or_else(|| if predefined() { &Macro::Unknown } else { &Macro::Undefined })
    }

    pub fn is_untouched(&self, name: &str) -> bool {
        !self.table.contains_key(name)
    }

    pub fn set(&mut self, name: &str, meaning: Macro) {
        self.history.push((name.into(), self.get(name).clone()));
        self.table.insert(name.into(), meaning);
    }

    /// Takes in what follows `#define`.
    pub fn define(&mut self, definition: &str) {
        if let Some((at, name)) = lex::tokens(definition).next() {
            let body = &definition[at + name.len()..];
            self.set(name, if body.starts_with('(') { Macro::Function } else { Macro::Object(body.trim().into()) });
        }
    }

    pub fn is_defined(&self, name: &str) -> Option<bool> {
        match self.get(name) {
            Macro::Unknown => None,
            meaning => Some(*meaning != Macro::Undefined),
        }
    }

    /// A point in the history, for [`Self::doubt_since`].
    pub fn now(&self) -> usize {
        self.history.len()
    }

    /// Makes every macro that changed since `then` unknown, because the compiler may have skipped the change.
    pub fn doubt_since(&mut self, then: usize) {
        // An outer condition has no more to doubt in them.
        for (name, before) in self.history.drain(then..) {
            if self.table.get(&name) != Some(&before) {
                self.table.insert(name, Macro::Unknown);
            }
        }
    }

    pub fn evaluate(&self, condition: &str) -> Option<bool> {
        let mut parser = Parser { terms: Vec::new(), budget: 1000, has_unsigned: false };
        self.expand(condition, &mut Vec::new(), &mut parser)?;
        parser.terms.reverse();
        let value = parser.expression(0, 0)?;
        value.filter(|_| parser.terms.is_empty()).map(|value| value != 0)
    }

    fn expand<'a>(&'a self, text: &'a str, open: &mut Vec<&'a str>, out: &mut Parser<'a>) -> Option<()> {
        let mut tokens = lex::tokens(text).map(|(_, token)| token);
        while let Some(token) = tokens.next() {
            out.budget = out.budget.checked_sub(1).filter(|_| open.len() < 64)?;
            let term = match self.get(token) {
                _ if token == "defined" => {
                    let name = match tokens.next()? {
                        "(" => tokens.next().filter(|_| tokens.next() == Some(")"))?,
                        name => name,
                    };
                    Term::Value(self.is_defined(name).map(i64::from))
                }
                _ if token.starts_with(|c: char| c.is_ascii_digit()) => {
                    out.has_unsigned |= token.contains(['u', 'U']);
                    Term::Value(Some(integer(token)?))
                }
                _ if !lex::is_name(token) => Term::Operator(token),
                Macro::Object(body) if !open.contains(&token) => {
                    open.push(token);
                    self.expand(body, open, out)?;
                    open.pop();
                    continue;
                }
                Macro::Function => return None,
                Macro::Unknown => Term::Value(None),
                // OpenCL C compilers disagree on whether `true` is a macro.
                _ => Term::Value((token != "true").then_some(0)),
            };
            out.terms.push(term);
        }
        Some(())
    }
}

fn integer(token: &str) -> Option<i64> {
    let digits = token.trim_end_matches(['u', 'U', 'l', 'L']);
    match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => i64::from_str_radix(&digits[2..], 16),
        [b'0', ..] => i64::from_str_radix(digits, 8),
        _ => digits.parse(),
    }
    .ok()
}

#[derive(Clone, Copy, PartialEq)]
enum Term<'a> {
    Value(Option<i64>),
    Operator(&'a str),
}

struct Parser<'a> {
    /// Last first.
    terms: Vec<Term<'a>>,
    /// Macros can expand to exponentially many tokens.
    budget: usize,
    /// If so, a negative value may stand for a huge one.
    has_unsigned: bool,
}

impl Parser<'_> {
    /// The outer `None` is a syntax error, which the compiler will report; the inner one is an unknown value.
    fn expression(&mut self, tightness: usize, depth: usize) -> Option<Option<i64>> {
        const LEVELS: [&[&str]; 11] = [
            &["?"],
            &["||"],
            &["&&"],
            &["|"],
            &["^"],
            &["&"],
            &["==", "!="],
            &["<", ">", "<=", ">="],
            &["<<", ">>"],
            &["+", "-"],
            &["*", "/", "%"],
        ];
        let depth = Some(depth + 1).filter(|&depth| depth < 100)?;
        let mut left = match self.terms.pop()? {
            Term::Value(value) => value,
            Term::Operator("(") => {
                self.expression(0, depth).filter(|_| self.terms.pop() == Some(Term::Operator(")")))?
            }
            Term::Operator("!") => self.expression(LEVELS.len(), depth)?.map(|value| (value == 0).into()),
            Term::Operator("~") => self.expression(LEVELS.len(), depth)?.map(|value| !value),
            Term::Operator("-") => self.expression(LEVELS.len(), depth)?.map(i64::wrapping_neg),
            Term::Operator("+") => self.expression(LEVELS.len(), depth)?,
            Term::Operator(_) => return None,
        };
        while let Some(&Term::Operator(operator)) = self.terms.last()
            && let Some(level) = LEVELS.iter().position(|level| level.contains(&operator))
            && level >= tightness
        {
            self.terms.pop();
            left = if operator == "?" {
                let yes = self.expression(0, depth).filter(|_| self.terms.pop() == Some(Term::Operator(":")))?;
                let no = self.expression(0, depth)?;
                left.and_then(|choice| if choice != 0 { yes } else { no })
            } else {
                let sides = [left, self.expression(level + 1, depth)?];
                let [left, right] = sides.map(|side| side.filter(|&value| value >= 0 || !self.has_unsigned));
                apply(operator, left, right)
            };
        }
        Some(left)
    }
}

fn apply(operator: &str, left: Option<i64>, right: Option<i64>) -> Option<i64> {
    let either = |truth: bool| [left, right].iter().any(|side| side.is_some_and(|value| (value != 0) == truth));
    match operator {
        "&&" if either(false) => return Some(0),
        "||" if either(true) => return Some(1),
        _ => {}
    }
    let (a, b) = (left?, right?);
    match operator {
        "&&" => Some(1),
        "||" => Some(0),
        "|" => Some(a | b),
        "^" => Some(a ^ b),
        "&" => Some(a & b),
        "==" => Some((a == b).into()),
        "!=" => Some((a != b).into()),
        "<" => Some((a < b).into()),
        ">" => Some((a > b).into()),
        "<=" => Some((a <= b).into()),
        ">=" => Some((a >= b).into()),
        "<<" => a.checked_shl(b.try_into().ok()?),
        ">>" => a.checked_shr(b.try_into().ok()?),
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" => a.checked_div(b),
        _ => a.checked_rem(b),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn conditions_are_true_false_or_the_compilers() {
        let mut macros = Macros::default();
        ["TWO (1 + 1)", "SELF SELF", "F(x) x"].iter().for_each(|definition| macros.define(definition));
        for (condition, answer) in [
            ("TWO * 3 == 0x6 && !defined NONE", Some(true)),
            ("SELF || NONE || 010 != 8u", Some(false)),
            ("defined(F) ? 1 << 2 > 3 : 0", Some(true)),
            ("0 && __OPENCL_VERSION__ > 110", Some(false)),
            ("defined(cl_khr_fp64)", None),
            ("F(1)", None),
            ("-1 < 0u", None),
            ("3 - 1 > 0u", Some(true)),
            ("1 / 0", None),
            ("(1", None),
        ] {
            assert_eq!(macros.evaluate(condition), answer, "{condition}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn precedence_is_cs(a in 0..50i64, b in 1..50i64, c in 1..50i64) {
            let condition = format!("({a} - {b} - {c} * -{a} % {b} | {c}) == {}", (a - b - c * -a % b) | c);
            prop_assert_eq!(Macros::default().evaluate(&condition), Some(true));
        }
    }
}
