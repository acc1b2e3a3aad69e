//! Expressions.

use super::{Declared, Parser};
use crate::sketch::{
    c::{
        constant::Integer,
        lex::{self, Token},
        tree::{Change, Expression, Operator, Unary},
        types::Type,
    },
    number::NumberType,
};

impl<'a> Parser<'a> {
    /// Reads a whole expression, with any commas in it.
    pub(super) fn expression(&mut self) -> Option<Expression<'a>> {
        let first = self.assignment()?;
        let mut rest = Vec::new();
        while self.accept(",") {
            rest.push((Operator::Comma, self.assignment()?));
        }
        Some(chain(first, rest))
    }

    /// Reads an expression up to the next comma.
    pub(super) fn assignment(&mut self) -> Option<Expression<'a>> {
        self.nested(|parser| {
            let left = parser.binary(Operator::Or.precedence())?;
            if parser.accept("?") {
                let yes = parser.expression()?;
                parser.expect(":")?;
                return Some(Expression::Choice(Box::new([left, yes, parser.assignment()?])));
            }
            // The comparisons that end in `=` have been read by now.
            let Some(operator) = parser.peek().strip_suffix('=') else { return Some(left) };
            parser.next += 1;
            let value = parser.assignment()?;
            Some(parser.assign(operator.parse().ok(), left, value))
        })
    }

    fn assign(&mut self, operator: Option<Operator>, target: Expression<'a>, value: Expression<'a>) -> Expression<'a> {
        let is_step = match (operator, &target, &value) {
            (None, Expression::Variable(own), Expression::Chain(first, rest)) => {
                matches!(**first, Expression::Variable(it) if it == *own) && rest[0].0 == Operator::Add
            }
            _ => matches!(operator, Some(Operator::Add | Operator::Subtract)),
        };
        self.note_change(&target, if is_step { Change::Stepped } else { Change::Replaced });
        Expression::Assign(operator, Box::new([target, value]))
    }

    fn note_change(&mut self, target: &Expression, change: Change) {
        if let Some(variable) = variable_of(target) {
            self.changes.push((variable, change));
        }
    }

    /// Reads operands that are joined by operators of at least this precedence.
    fn binary(&mut self, least_precedence: u8) -> Option<Expression<'a>> {
        let first = self.unary()?;
        let mut rest = Vec::new();
        while let Ok(operator) = self.peek().parse::<Operator>()
            && operator.precedence() >= least_precedence
        {
            self.next += 1;
            rest.push((operator, self.nested(|parser| parser.binary(operator.precedence() + 1))?));
        }
        Some(chain(first, rest))
    }

    fn unary(&mut self) -> Option<Expression<'a>> {
        let word = self.peek();
        if word == "(" && self.is_type_at(1) {
            return self.nested(Self::cast);
        }
        if word == "sizeof" {
            return self.nested(Self::size);
        }
        if !matches!(word, "+" | "-" | "!" | "~" | "*" | "&" | "++" | "--") {
            return self.nested(|parser| parser.primary().and_then(|operand| parser.suffixes(operand)));
        }
        self.next += 1;
        let operand = self.nested(Self::unary)?;
        Some(match word {
            "+" => operand,
            "-" => Expression::Unary(Unary::Minus, Box::new(operand)),
            "!" => Expression::Unary(Unary::Not, Box::new(operand)),
            "~" => Expression::Unary(Unary::Complement, Box::new(operand)),
            "*" => Expression::Dereference(Box::new(operand)),
            "&" => {
                if let Some(variable) = variable_of(&operand) {
                    self.variables[variable].is_addressed = true;
                }
                Expression::AddressOf(Box::new(operand))
            }
            _ => self.assign(Some(step_operator(word)), operand, Expression::Integer(Integer::certain(1))),
        })
    }

    fn bracketed_type(&mut self) -> Option<Type<'a>> {
        self.expect("(")?;
        let base = self.specifiers()?.of_type;
        let of_type = self.declarator(base)?.of_type;
        self.expect(")")?;
        Some(of_type)
    }

    fn cast(&mut self) -> Option<Expression<'a>> {
        let of_type = self.bracketed_type()?;
        let is_vector = matches!(of_type, Type::Number(NumberType { lanes: 2.., .. }));
        if is_vector && self.peek() == "(" && !self.is_type_at(1) {
            self.next += 1;
            let lanes = Expression::List(self.list(")")?);
            return self.suffixes(Expression::Cast(of_type, Box::new(lanes)));
        }
        Some(Expression::Cast(of_type, Box::new(self.unary()?)))
    }

    /// Reads `sizeof`, whose operand is never evaluated.
    fn size(&mut self) -> Option<Expression<'a>> {
        self.next += 1;
        let mut bytes = None;
        if self.peek() == "(" && self.is_type_at(1) {
            bytes = self.bracketed_type()?.bytes();
        } else {
            self.unary()?;
        }
        Some(bytes.map_or(Expression::Name("sizeof"), |bytes| Expression::Integer(Integer::certain(bytes as i64))))
    }

    /// Reads the items of a list, and the `end` that closes it.
    fn list(&mut self, end: &str) -> Option<Vec<Expression<'a>>> {
        let mut items = Vec::new();
        while !self.accept(end) {
            // A designator, as in `{ .x = 1 }`, only says where the value goes.
            if self.peek() == "." && self.peek_at(2) == "=" {
                self.next += 3;
            }
            items.push(self.assignment()?);
            if self.peek() != end {
                self.expect(",")?;
            }
        }
        Some(items)
    }

    fn primary(&mut self) -> Option<Expression<'a>> {
        let token = self.take()?;
        match token.text {
            "(" => {
                let inner = self.expression()?;
                self.expect(")")?;
                Some(inner)
            }
            "{" => self.list("}").map(Expression::List),
            word if lex::is_name(word) => self.name(token),
            word if word.starts_with('"') => {
                while self.peek().starts_with('"') {
                    self.next += 1;
                }
                Some(Expression::Name(word))
            }
            word => Integer::parse(word).map(Expression::Integer).or_else(|| real(word)),
        }
    }

    fn name(&mut self, name: Token<'a>) -> Option<Expression<'a>> {
        if self.accept("(") {
            return Some(Expression::Call(name, self.list(")")?));
        }
        Some(match self.names.get(name.text) {
            Some(&Declared::Variable(index)) => Expression::Variable(index),
            Some(&Declared::Integer(integer)) => Expression::Integer(integer),
            Some(&Declared::Real(real)) => Expression::Real(real),
            Some(Declared::Type(_) | Declared::Global) => Expression::Name(name.text),
            None => {
                self.program.undeclared.push(name);
                Expression::Name(name.text)
            }
        })
    }

    /// Reads the indices, members and steps that follow `operand`. The caller restores the depth.
    fn suffixes(&mut self, mut operand: Expression<'a>) -> Option<Expression<'a>> {
        while let word @ ("[" | "." | "->" | "++" | "--") = self.peek() {
            self.descend()?;
            self.next += 1;
            operand = match word {
                "[" => {
                    let index = self.expression()?;
                    self.expect("]")?;
                    Expression::Index(Box::new([operand, index]))
                }
                "." => Expression::Member(Box::new(operand), self.take_name()?.text),
                "->" => {
                    let target = Expression::Dereference(Box::new(operand));
                    Expression::Member(Box::new(target), self.take_name()?.text)
                }
                _ => {
                    self.note_change(&operand, Change::Stepped);
                    Expression::StepAfter(step_operator(word), Box::new(operand))
                }
            };
            // Indexing a vector reaches its lanes without naming them, as taking its address does.
            if let Expression::Index(parts) = &operand
                && let Some(variable) = variable_of(&parts[0])
                && matches!(self.variables[variable].of_type, Type::Number(_))
            {
                self.variables[variable].is_addressed = true;
            }
        }
        Some(operand)
    }
}

fn chain<'a>(first: Expression<'a>, rest: Vec<(Operator, Expression<'a>)>) -> Expression<'a> {
    if rest.is_empty() { first } else { Expression::Chain(Box::new(first), rest) }
}

fn step_operator(word: &str) -> Operator {
    if word == "++" { Operator::Add } else { Operator::Subtract }
}

/// The variable that `target` is, or is a member of.
fn variable_of(target: &Expression) -> Option<usize> {
    match target {
        Expression::Variable(index) => Some(*index),
        Expression::Member(whole, _) => variable_of(whole),
        _ => None,
    }
}

/// Reads a floating-point literal. The value of a hexadecimal one isn't followed.
fn real(literal: &str) -> Option<Expression<'_>> {
    if !literal.starts_with(|c: char| c.is_ascii_digit() || c == '.') || literal == "." {
        return None;
    }
    let value = literal.trim_end_matches(['f', 'F', 'h', 'H', 'l', 'L']).parse();
    Some(value.map_or(Expression::Name(literal), Expression::Real))
}
