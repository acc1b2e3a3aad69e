//! Whole-number constant expressions, as `#if`, an array's length and an enum have them.

use super::tree::{Expression, Operator, Unary};

/// A whole number as the preprocessor computes with it: 64 bits, with or without a sign.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Integer {
    pub value: i64,
    pub is_unsigned: bool,
    /// Whether every compiler gets this value. If not, it is the likely one.
    pub is_certain: bool,
}

impl Integer {
    pub const fn certain(value: i64) -> Self {
        Self { value, is_unsigned: false, is_certain: true }
    }

    pub const fn likely(value: i64) -> Self {
        Self { value, is_unsigned: false, is_certain: false }
    }

    /// Reads a literal such as `12`, `0xffu`, `017` or `'a'`.
    pub fn parse(literal: &str) -> Option<Self> {
        let digits = literal.trim_end_matches(['u', 'U', 'l', 'L']);
        let value = match digits.as_bytes() {
            &[b'\'', character, b'\''] => character.into(),
            [b'\'', ..] => return Some(Self::likely(0)),
            [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16).ok()?,
            [b'0', b'b' | b'B', ..] => u64::from_str_radix(&digits[2..], 2).ok()?,
            [b'0', ..] => u64::from_str_radix(digits, 8).ok()?,
            _ => digits.parse().ok()?,
        };
        let is_unsigned = literal[digits.len()..].contains(['u', 'U']) || i64::try_from(value).is_err();
        Some(Self { value: value as i64, is_unsigned, is_certain: true })
    }

    pub fn is_true(self) -> bool {
        self.value != 0
    }
}

impl Expression<'_> {
    /// The value, if the expression is constant. `name_value` gives the value of any name in it.
    pub fn constant(&self, name_value: &impl Fn(&str) -> Option<Integer>) -> Option<Integer> {
        match self {
            Self::Integer(integer) => Some(*integer),
            Self::Name(name) => name_value(name),
            Self::Unary(operator, operand) => {
                let operand = operand.constant(name_value)?;
                Some(match operator {
                    Unary::Minus => Integer { value: operand.value.wrapping_neg(), ..operand },
                    Unary::Complement => Integer { value: !operand.value, ..operand },
                    Unary::Not => Integer { value: (!operand.is_true()).into(), is_unsigned: false, ..operand },
                })
            }
            Self::Chain(first, rest) => {
                let mut left = first.constant(name_value)?;
                for (operator, right) in rest {
                    left = apply(*operator, left, right.constant(name_value)?);
                }
                Some(left)
            }
            Self::Choice(parts) => {
                let [condition, yes, no] = parts.each_ref().map(|part| part.constant(name_value));
                let chosen = if condition?.is_true() { yes? } else { no? };
                Some(Integer {
                    value: chosen.value,
                    is_unsigned: yes?.is_unsigned || no?.is_unsigned,
                    is_certain: condition?.is_certain && chosen.is_certain,
                })
            }
            _ => None,
        }
    }
}

/// An operation that C leaves undefined, such as a division by zero, gives an uncertain zero.
pub fn apply(operator: Operator, left: Integer, right: Integer) -> Integer {
    let is_unsigned = left.is_unsigned || right.is_unsigned;
    let widen = |side: Integer| if is_unsigned { i128::from(side.value as u64) } else { side.value.into() };
    let [a, b] = [left, right].map(widen);
    let is_certain = left.is_certain && right.is_certain;
    let number = |value: Option<i128>| Integer {
        value: value.unwrap_or_default() as i64,
        is_unsigned,
        is_certain: is_certain && value.is_some(),
    };
    let truth = |holds: bool| Integer { value: holds.into(), is_unsigned: false, is_certain };
    let is_surely = |wanted: bool| [left, right].iter().any(|side| side.is_certain && side.is_true() == wanted);
    match operator {
        Operator::Comma => right,
        Operator::Or if is_surely(true) => Integer::certain(1),
        Operator::And if is_surely(false) => Integer::certain(0),
        Operator::Or => truth(left.is_true() || right.is_true()),
        Operator::And => truth(left.is_true() && right.is_true()),
        Operator::Equal => truth(a == b),
        Operator::Unequal => truth(a != b),
        Operator::Less => truth(a < b),
        Operator::Greater => truth(a > b),
        Operator::AtMost => truth(a <= b),
        Operator::AtLeast => truth(a >= b),
        Operator::BitOr => number(Some(a | b)),
        Operator::BitXor => number(Some(a ^ b)),
        Operator::BitAnd => number(Some(a & b)),
        Operator::Add => number(Some(a + b)),
        Operator::Subtract => number(Some(a - b)),
        Operator::Multiply => number(Some(a.wrapping_mul(b))),
        Operator::Divide => number(a.checked_div(b)),
        Operator::Remainder => number(a.checked_rem(b)),
        Operator::ShiftLeft | Operator::ShiftRight => {
            let bits = right.value.clamp(0, 63) as u32;
            let value = match operator {
                Operator::ShiftLeft => left.value << bits,
                _ if left.is_unsigned => (left.value as u64 >> bits) as i64,
                _ => left.value >> bits,
            };
            Integer { value, is_unsigned: left.is_unsigned, is_certain: is_certain && right.value == i64::from(bits) }
        }
    }
}
