//! Tracing expressions and their operators.

use std::rc::Rc;

use super::{AccessKind, Tracer, memory::Location};
use crate::sketch::{
    c::tree::{Expression, Operator, Unary},
    facts::{
        Guard,
        sum::{Atom, Sum},
        value::{self, BoundsTest, Packing, Quantity, Value},
    },
};

/// A constant divisor below this picks a channel or an entry of a table. A larger one is a row's length.
pub const SHORTEST_ROW: f64 = 32.0;

/// Applies `operation` to each pair of lanes. A lone quantity is paired with every lane of a vector.
pub fn lane_by_lane(
    left: &[Quantity],
    right: &[Quantity],
    mut operation: impl FnMut(&Quantity, &Quantity) -> Quantity,
) -> Vec<Quantity> {
    (0..left.len().max(right.len())).map(|at| operation(&value::lane(left, at), &value::lane(right, at))).collect()
}

impl<'a> Tracer<'a, '_> {
    pub(super) fn evaluate(&mut self, expression: &'a Expression<'a>) -> Value<'a> {
        self.steps += 1;
        self.depth += 1;
        let value = match expression {
            Expression::Integer(integer) => constant(integer.value as f64).into(),
            Expression::Real(real) => Quantity { is_float: true, ..Quantity::roughly(Sum::constant(*real)) }.into(),
            Expression::Name("true") => constant(1.0).into(),
            Expression::Name("false") => constant(0.0).into(),
            Expression::Name(_) => Value::unknown(),
            Expression::Variable(_) | Expression::Dereference(_) | Expression::Index(_) | Expression::Member(..) => {
                let location = self.locate(expression);
                self.load(location, AccessKind::Read)
            }
            Expression::AddressOf(operand) => match self.locate(operand) {
                Location::Memory(pointer) => Value::Pointer(pointer),
                _ => Value::unknown(),
            },
            Expression::Unary(operator, operand) => self.unary(*operator, operand),
            Expression::StepAfter(operator, target) => self.change(target, *operator, constant(1.0).into()).0,
            Expression::Assign(operator, parts) => self.assignment(*operator, parts),
            Expression::Chain(first, rest) => self.chain(first, rest),
            Expression::Choice(parts) => {
                let [condition, yes, no] = &**parts;
                self.evaluate(condition);
                let [yes, no] = [yes, no].map(|part| self.perhaps(|tracer| tracer.evaluate(part)));
                self.either(yes, no)
            }
            Expression::Cast(of_type, operand) => {
                let value = self.evaluate(operand);
                self.convert(value, *of_type)
            }
            Expression::List(items) => Value::Numbers(self.list(items)),
            Expression::Call(name, arguments) => self.call(*name, arguments),
        };
        self.depth -= 1;
        value
    }

    fn list(&mut self, items: &'a [Expression<'a>]) -> Vec<Quantity> {
        const MOST_LANES: usize = 16;
        let mut lanes = Vec::new();
        for item in items {
            let item = self.evaluate(item);
            lanes.extend(self.numbers(item));
        }
        for lane in &lanes {
            self.observe(lane);
        }
        match lanes.len() {
            // In braces, a lone item fills the first lane only.
            0 | 1 => vec![value::blend(&lanes).inexact()],
            2..=MOST_LANES => lanes,
            _ => vec![Quantity::made_from(&lanes)],
        }
    }

    fn unary(&mut self, operator: Unary, operand: &'a Expression<'a>) -> Value<'a> {
        let Value::Numbers(lanes) = self.evaluate(operand) else { return truth(&[], None).into() };
        let apply = |lane: &Quantity| match operator {
            Unary::Minus => self.operate(Operator::Subtract, &constant(0.0), lane),
            Unary::Complement => Quantity { packing: lane.packing, ..Quantity::made_from([lane]) },
            Unary::Not => {
                let test = lane.bounds_test.as_ref();
                truth(&[lane], test.map(|test| BoundsTest { outcome: !test.outcome, guards: test.guards.clone() }))
            }
        };
        Value::Numbers(lanes.iter().map(apply).collect())
    }

    fn assignment(&mut self, operator: Option<Operator>, [target, value]: &'a [Expression<'a>; 2]) -> Value<'a> {
        let value = self.evaluate(value);
        // The result has the target's type, which may be narrower.
        match operator {
            Some(operator) => self.change(target, operator, value).1.inexact(),
            None => {
                let location = self.locate(target);
                self.store(location, value.clone());
                value.inexact()
            }
        }
    }

    /// Carries out `target operator= operand`, and gives the target's old and new values.
    fn change(&mut self, target: &'a Expression<'a>, operator: Operator, operand: Value<'a>) -> (Value<'a>, Value<'a>) {
        let location = self.locate(target);
        let old = self.load(location.clone(), AccessKind::ReadToChange);
        let new = self.binary(operator, old.clone(), operand);
        self.store(location, new.clone());
        (old, new)
    }

    fn chain(&mut self, first: &'a Expression<'a>, rest: &'a [(Operator, Expression<'a>)]) -> Value<'a> {
        let mut left = self.evaluate(first);
        for (operator, right) in rest {
            let right = match operator {
                Operator::And | Operator::Or => self.perhaps(|tracer| tracer.evaluate(right)),
                _ => self.evaluate(right),
            };
            let shifts_blue = *operator == Operator::ShiftLeft && is_constant(&right, 16.0) && self.is_blue(first);
            left = self.binary(*operator, left, right);
            if shifts_blue && let Value::Numbers(lanes) = &mut left {
                lanes[0].packing = Packing::RedFirst;
            }
        }
        left
    }

    /// Whether `channel` is computed from a vector's third lane, or from something that is named as blue.
    fn is_blue(&self, channel: &Expression) -> bool {
        let is_named = |name: &str| ["b", "blue", "z", "s2"].contains(&name.to_lowercase().as_str());
        match channel {
            Expression::Variable(index) => is_named(self.frame.function.variables[*index].name.text),
            Expression::Member(_, name) => is_named(name),
            Expression::Cast(_, operand) => self.is_blue(operand),
            Expression::Chain(first, rest) => self.is_blue(first) || rest.iter().any(|(_, it)| self.is_blue(it)),
            Expression::Call(_, arguments) => arguments.iter().any(|argument| self.is_blue(argument)),
            _ => false,
        }
    }

    pub(super) fn binary(&mut self, operator: Operator, left: Value<'a>, right: Value<'a>) -> Value<'a> {
        match (operator, left, right) {
            (Operator::Comma, _, right) => right,
            (_, Value::Numbers(left), Value::Numbers(right)) if !left.is_empty() && !right.is_empty() => {
                Value::Numbers(lane_by_lane(&left, &right, |a, b| self.operate(operator, a, b)))
            }
            (Operator::Add, Value::Pointer(pointer), Value::Numbers(count))
            | (Operator::Add, Value::Numbers(count), Value::Pointer(pointer)) => {
                Value::Pointer(pointer.advanced(&value::lane(&count, 0)))
            }
            (Operator::Subtract, Value::Pointer(pointer), Value::Numbers(count)) => {
                let count = self.operate(Operator::Subtract, &constant(0.0), &value::lane(&count, 0));
                Value::Pointer(pointer.advanced(&count))
            }
            // Comparing pointers, or subtracting them, gives no way to reach their memory.
            _ => Value::unknown(),
        }
    }

    pub(super) fn operate(&mut self, operator: Operator, left: &Quantity, right: &Quantity) -> Quantity {
        let packing = left.packing.max(right.packing);
        let by = right.sum.as_constant();
        match operator {
            Operator::Add => Quantity { packing, ..polynomial(left.sum.plus(&right.sum), left, right) },
            Operator::Subtract => {
                let difference = polynomial(left.sum.minus(&right.sum), left, right);
                Quantity { greatest: difference.greatest.or(left.sum.as_constant()), ..difference }
            }
            Operator::Multiply => product(left, right),
            Operator::ShiftLeft if let Some(bits @ 0.0..=30.0) = by => {
                let shifted = product(left, &Quantity { is_exact: right.is_exact, ..constant(bits.exp2()) });
                let is_channel = [8.0, 16.0, 24.0].contains(&bits);
                Quantity { packing: if is_channel { Packing::Packed } else { shifted.packing }, ..shifted }
            }
            Operator::ShiftRight if let Some(bits @ 0.0..=30.0) = by => {
                self.trace.unpacks |= [8.0, 16.0, 24.0].contains(&bits) && left.sum == Sum::atom(Atom::Loaded);
                self.quotient(left, &constant(bits.exp2()))
            }
            Operator::Divide => self.quotient(left, right),
            Operator::Remainder => self.remainder(left, right),
            Operator::BitAnd
                if let Some(mask @ 1.0..=65535.0) = by
                    && (mask as u32 + 1).is_power_of_two() =>
            {
                self.remainder(left, &constant(mask + 1.0))
            }
            Operator::BitOr | Operator::BitAnd | Operator::BitXor if left.bounds_test.is_none() => {
                let greatest = left.greatest.zip(right.greatest).map(|(a, b)| a.max(b));
                Quantity { packing, greatest, ..Quantity::made_from([left, right]) }
            }
            Operator::And | Operator::BitAnd => truth(&[left, right], both(true, left, right)),
            Operator::Or | Operator::BitOr => truth(&[left, right], both(false, left, right)),
            Operator::Less | Operator::AtMost | Operator::Greater | Operator::AtLeast => {
                self.compare(operator, left, right)
            }
            Operator::Equal | Operator::Unequal => {
                self.note_comparison(left.sum.minus(&right.sum), false);
                truth(&[left, right], None)
            }
            Operator::Comma | Operator::BitXor | Operator::ShiftLeft | Operator::ShiftRight => {
                Quantity::made_from([left, right])
            }
        }
    }

    /// Whether dividing `dividend` by `divisor` splits a one-dimensional id into a row and a column.
    fn splits_id(&self, dividend: &Quantity, divisor: &Quantity) -> bool {
        let is_id = [Atom::Id(0), Atom::LocalId(0)].iter().any(|&id| dividend.sum.factor_of(id).is_some());
        let is_row = divisor.sum.as_constant().is_none_or(|length| length >= SHORTEST_ROW);
        self.trace.launch.is_linear && is_id && is_row && !dividend.is_float && !divisor.is_float
    }

    fn quotient(&mut self, dividend: &Quantity, divisor: &Quantity) -> Quantity {
        if self.splits_id(dividend, divisor) {
            self.trace.row_lengths.push(divisor.sum.clone());
            return Quantity::atom(Atom::Row);
        }
        let reciprocal = match divisor.sum.as_constant() {
            Some(0.0) => return Quantity::made_from([dividend]),
            Some(constant) => Sum::constant(1.0 / constant),
            None if divisor.sum.has_place() => return Quantity::made_from([dividend, divisor]),
            None => Sum::atom(Atom::Reciprocal),
        };
        let mut quotient = polynomial(dividend.sum.times(&reciprocal), dividend, divisor).inexact();
        if quotient.is_float && dividend.sum.has_place() {
            self.trace.fractions.push((dividend.sum.clone(), divisor.sum.clone()));
        }
        if !quotient.is_float {
            quotient.sum = rounded_down(quotient.sum);
        }
        quotient.greatest = dividend.greatest.zip(reciprocal.as_constant()).map(|(greatest, by)| greatest * by);
        quotient
    }

    fn remainder(&mut self, dividend: &Quantity, divisor: &Quantity) -> Quantity {
        if self.splits_id(dividend, divisor) {
            self.trace.row_lengths.push(divisor.sum.clone());
            return Quantity::atom(Atom::Column);
        }
        let constant = divisor.sum.as_constant();
        // A place that is taken modulo a side wraps round the picture, and is still roughly that place.
        if dividend.sum.has_place() && constant.is_none_or(|side| side >= SHORTEST_ROW) {
            let place = Sum::of(dividend.sum.terms().iter().filter(|term| term.lone_lane().is_none()).cloned());
            self.note_comparison(place.minus(&divisor.sum), false);
            return Quantity::roughly(place);
        }
        let greatest = constant.map(|divisor| divisor - 1.0);
        if dividend.sum.has_place() || constant.is_none() {
            // It goes through its values as a loop's counter does.
            self.trace.loops.push(super::LoopTrace { rounds: Some(divisor.sum.clone()), can_end_early: false });
            return Quantity { greatest, ..Quantity::atom(Atom::Counter(self.trace.loops.len() - 1)) };
        }
        Quantity { greatest, ..Quantity::made_from([dividend]) }
    }

    fn compare(&mut self, operator: Operator, left: &Quantity, right: &Quantity) -> Quantity {
        let is_inclusive = matches!(operator, Operator::AtMost | Operator::AtLeast);
        let (low, high) =
            if matches!(operator, Operator::Less | Operator::AtMost) { (left, right) } else { (right, left) };
        self.note_comparison(high.sum.minus(&low.sum), is_inclusive);
        // `id < limit` holds for every item that a guard lets through, and `limit <= id` for none.
        let (id, limit) = if is_inclusive { (high, low) } else { (low, high) };
        let dimension = (0..2).find(|&dimension| id.sum == Sum::atom(Atom::Id(dimension)));
        let guard = dimension.map(|dimension| Guard { dimension, limit: limit.sum.clone() });
        let test = guard.map(|guard| BoundsTest { outcome: !is_inclusive, guards: vec![guard] });
        truth(&[left, right], if id.is_exact && limit.is_exact { test } else { None })
    }

    /// Records the `difference` between the sides of a comparison, as a loop's length or else as a bound.
    pub(super) fn note_comparison(&mut self, difference: Sum, is_inclusive: bool) {
        if difference.has_place() {
            self.trace.comparisons.push(difference);
            return;
        }
        let Some(index) = self.tested_loop.or(self.breakable) else { return };
        let counter = Atom::Counter(index);
        let Some(factor) = difference.factor_of(counter) else { return };
        let mut rounds = difference.minus(&Sum::atom(counter).scaled(factor));
        if rounds.terms().last().is_some_and(|term| term.factor < 0.0) {
            rounds = rounds.scaled(-1.0);
        }
        let last_round = Sum::constant(if is_inclusive { 1.0 } else { 0.0 });
        self.trace.loops[index].rounds.get_or_insert(rounds.plus(&last_round));
    }
}

pub fn constant(value: f64) -> Quantity {
    let sum = Sum::constant(value);
    Quantity { is_exact: sum.is_small(), ..Quantity::roughly(sum) }
}

/// What a division of integers makes of `quotient`. A number that is halved is taken to be odd, as a window's side is.
fn rounded_down(quotient: Sum) -> Sum {
    match (quotient.as_constant(), quotient.terms()) {
        (Some(constant), _) => Sum::constant(constant.trunc()),
        (None, [half]) if half.factor.abs() == 0.5 && half.lone_lane().is_some() => {
            quotient.minus(&Sum::constant(half.factor))
        }
        _ => quotient,
    }
}

fn is_constant(value: &Value, wanted: f64) -> bool {
    matches!(value, Value::Numbers(lanes) if value::blend(lanes).sum.as_constant() == Some(wanted))
}

/// The result of an operation on `left` and `right` that gives `sum`, unless that is too large to follow.
fn polynomial(sum: Sum, left: &Quantity, right: &Quantity) -> Quantity {
    // Two values that aren't followed share an atom, so their difference must not pass for zero.
    let is_unfollowed = |atom| matches!(atom, Atom::Varying | Atom::Loaded | Atom::Other);
    let has_cancelled = sum.as_constant().is_some() && left.sum.atoms().chain(right.sum.atoms()).any(is_unfollowed);
    if !sum.is_small() || has_cancelled {
        return Quantity::made_from([left, right]);
    }
    let is_float = left.is_float || right.is_float;
    Quantity { is_exact: left.is_exact && right.is_exact, is_float, ..Quantity::roughly(sum) }
}

fn product(left: &Quantity, right: &Quantity) -> Quantity {
    let mut product = polynomial(left.sum.times(&right.sum), left, right);
    for (scale, scaled) in [(left, right), (right, left)] {
        match scale.sum.as_constant() {
            // What is multiplied by white is taken to go from 0 to 1.
            Some(white @ 255.0..=256.0) => product.greatest = Some(scaled.greatest.unwrap_or(1.0) * white),
            Some(65536.0 | 65793.0) => product.packing = Packing::Packed,
            _ => {}
        }
    }
    product
}

/// The 0 or 1 that a condition on `operands` gives.
pub fn truth(operands: &[&Quantity], test: Option<BoundsTest>) -> Quantity {
    let origin = Quantity::made_from(operands.iter().copied());
    Quantity { greatest: Some(1.0), is_float: false, bounds_test: test.map(Rc::new), ..origin }
}

/// The test that has this `outcome` because both `left` and `right` do.
pub fn both(outcome: bool, left: &Quantity, right: &Quantity) -> Option<BoundsTest> {
    let (left, right) = left.bounds_test.as_ref().zip(right.bounds_test.as_ref())?;
    let guards = [&left.guards[..], &right.guards].concat();
    (left.outcome == outcome && right.outcome == outcome && guards.len() <= Guard::MOST)
        .then_some(BoundsTest { outcome, guards })
}
