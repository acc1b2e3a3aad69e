//! Tracing control flow: which points every item reaches, and how long loops run.

use std::mem;

use super::{LoopTrace, Tracer};
use crate::sketch::{
    c::tree::{Change, Expression, Loop, Operator, Statement},
    facts::{
        Guard,
        sum::{Atom, Sum},
        value::{Quantity, Value},
    },
};

impl<'a> Tracer<'a, '_> {
    pub(super) fn execute(&mut self, statement: &'a Statement<'a>) {
        self.depth += 1;
        match statement {
            Statement::Expression(expression) => {
                self.evaluate(expression);
            }
            Statement::Declare(index, value) => {
                let value = value.as_ref().map_or(Value::UNSET, |value| self.evaluate(value));
                self.declare(*index, value);
            }
            Statement::Block(statements) => {
                for statement in statements {
                    self.execute(statement);
                }
            }
            Statement::If(branches, otherwise) => self.conditional(branches, otherwise),
            Statement::Loop(repeated) => self.repeat(repeated),
            Statement::Switch(subject, body) => {
                self.evaluate(subject);
                let outer = self.breakable.take();
                self.perhaps(|tracer| tracer.execute(body));
                self.breakable = outer;
            }
            Statement::Return(value) => {
                let value = value.as_ref().map_or(Value::UNSET, |value| self.evaluate(value));
                self.frame.results.push(value);
                self.guards = None;
            }
            Statement::Break => {
                if let Some(index) = self.breakable {
                    self.trace.loops[index].can_end_early = true;
                }
            }
            Statement::Unread => {
                for argument in &mut self.trace.arguments {
                    argument.has_escaped = true;
                }
                self.trace.is_undecided = true;
            }
        }
        self.depth -= 1;
    }

    /// Traces code that some items may not run.
    pub(super) fn perhaps<T>(&mut self, trace: impl FnOnce(&mut Self) -> T) -> T {
        let guards = self.guards.take();
        let returns = self.frame.results.len();
        self.branch_depth += 1;
        let result = trace(self);
        self.branch_depth -= 1;
        if self.frame.results.len() == returns {
            self.guards = guards;
        }
        result
    }

    fn conditional(&mut self, branches: &'a [(Expression<'a>, Statement<'a>)], otherwise: &'a Statement<'a>) {
        let before = self.guards.clone();
        let returns = self.frame.results.len();
        // The guards at the end of the branch that every item takes, if there is one.
        let mut after_common_branch = None;
        let mut remaining = before.clone();
        for (index, (condition, branch)) in branches.iter().enumerate() {
            let condition =
                if index == 0 { self.evaluate(condition) } else { self.perhaps(|tracer| tracer.evaluate(condition)) };
            let entering = guards_for(true, &condition, &remaining);
            remaining = guards_for(false, &condition, &remaining);
            after_common_branch = self.branch(entering, branch).or(after_common_branch);
        }
        after_common_branch = self.branch(remaining, otherwise).or(after_common_branch);
        self.guards = if self.frame.results.len() == returns { before } else { after_common_branch };
    }

    /// Traces a branch that every item enters if `guards` let it, and gives the guards at its end.
    fn branch(&mut self, guards: Option<Vec<Guard>>, branch: &'a Statement<'a>) -> Option<Vec<Guard>> {
        self.guards = guards;
        self.branch_depth += 1;
        self.execute(branch);
        self.branch_depth -= 1;
        self.guards.take()
    }

    fn repeat(&mut self, repeated: &'a Loop<'a>) {
        let index = self.trace.loops.len();
        let has_two_conditions = matches!(&repeated.condition, Some(Expression::Chain(_, rest))
            if rest.iter().any(|(operator, _)| *operator == Operator::And));
        self.trace.loops.push(LoopTrace { rounds: None, can_end_early: has_two_conditions });
        self.steps += repeated.changed.len();
        for &(variable, change) in &repeated.changed {
            let value = &mut self.frame.variables[variable].0;
            *value = in_any_round(mem::replace(value, Value::UNSET), change, index);
        }

        let outer = self.breakable.replace(index);
        let returns = self.frame.results.len();
        self.open_loops.push(index);
        self.perhaps(|tracer| {
            if let Some(condition) = &repeated.condition {
                let outer = tracer.tested_loop.replace(index);
                tracer.evaluate(condition);
                tracer.tested_loop = outer;
            }
            tracer.execute(&repeated.body);
            if let Some(step) = &repeated.step {
                tracer.evaluate(step);
            }
        });
        self.open_loops.pop();
        self.breakable = outer;
        self.trace.loops[index].can_end_early |= self.frame.results.len() > returns;
        if self.trace.loops[index].can_end_early {
            self.keep_counts_of_rounds(repeated, index);
        }
    }

    /// After a loop that each item may leave at another round, its counters vary from item to item.
    fn keep_counts_of_rounds(&mut self, repeated: &Loop, index: usize) {
        let greatest = self.trace.loops[index].rounds.as_ref().and_then(Sum::as_constant);
        for &(variable, _) in &repeated.changed {
            if let Value::Numbers(lanes) = &mut self.frame.variables[variable].0
                && let [count] = &mut lanes[..]
                && count.sum.has(Atom::Counter(index))
            {
                // A float is seldom stepped by 1.
                let greatest = if count.is_float { None } else { greatest };
                *count = Quantity { greatest, is_float: count.is_float, ..Quantity::atom(Atom::Varying) };
            }
        }
    }
}

/// The guards under which every item finds that `condition` has this `outcome`, given the guards `so_far`.
fn guards_for(outcome: bool, condition: &Value, so_far: &Option<Vec<Guard>>) -> Option<Vec<Guard>> {
    let Value::Numbers(lanes) = condition else { return None };
    let [Quantity { bounds_test: Some(test), .. }] = &lanes[..] else { return None };
    let so_far = so_far.as_ref()?;
    (test.outcome == outcome && so_far.len() < Guard::MOST).then(|| [&so_far[..], &test.guards].concat())
}

/// What a variable that held `value` before the loop with this index may hold at the start of any round.
fn in_any_round(value: Value, change: Change, index: usize) -> Value {
    let counter = Sum::atom(Atom::Counter(index));
    let advance = |quantity: Quantity| {
        if change == Change::Stepped {
            Quantity { is_float: quantity.is_float, ..Quantity::roughly(quantity.sum.plus(&counter)) }
        } else {
            Quantity { packing: quantity.packing, ..Quantity::made_from([&quantity]) }
        }
    };
    match value {
        Value::Numbers(lanes) => Value::Numbers(lanes.into_iter().map(advance).collect()),
        Value::Pointer(pointer) => Value::Pointer(pointer.advanced(&Quantity::roughly(counter))).inexact(),
        Value::Handle(_) => value,
    }
}
