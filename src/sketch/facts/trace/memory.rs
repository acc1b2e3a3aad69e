//! Tracing variables and memory: the places that an expression can name, and loads and stores there.

use super::{Access, AccessKind, Address, Tracer, pointer_to_start};
use crate::sketch::{
    c::{tree::Expression, types::Type},
    facts::{
        Overwrite, OwnElement,
        sum::{Atom, Lane, Sum, Term},
        value::{self, Pointer, Quantity, Target, Value},
    },
    number::NumberType,
};

/// Something that can be assigned to.
#[derive(Clone)]
pub enum Location<'a> {
    Variable(usize),
    /// These lanes of a vector variable.
    Lanes(usize, Vec<usize>),
    /// Some part of a variable, such as a struct's member or an array's element.
    Part(usize),
    Memory(Pointer<'a>),
    /// A place that isn't followed. It holds roughly this value.
    Unfollowed(Value<'a>),
}

impl<'a> Tracer<'a, '_> {
    pub(super) fn declare(&mut self, index: usize, value: Value<'a>) {
        let variable = self.frame.function.variables[index];
        let value = match variable.of_type {
            Type::Array(&row, _) if variable.is_local => local_array(variable.of_type, row),
            _ if matches!(&value, Value::Numbers(lanes) if lanes.is_empty()) => value,
            _ => self.convert(value, variable.of_type),
        };
        self.frame.variables[index].1 = self.branch_depth;
        self.set(index, value);
    }

    fn set(&mut self, index: usize, mut value: Value<'a>) {
        let variable = self.frame.function.variables[index];
        if variable.is_addressed {
            self.escape(&value);
            value = value.inexact();
        }
        if let Value::Numbers(lanes) = &value {
            for lane in lanes {
                self.observe(lane);
            }
            if let [only] = &lanes[..]
                && only.sum == Sum::atom(Atom::Id(0))
            {
                self.trace.first_id_name.get_or_insert_with(|| variable.name.text.into());
            }
        }
        self.frame.variables[index].0 = value;
    }

    /// Records what a number that the kernel keeps says about its coordinates and its groups.
    pub(super) fn observe(&mut self, quantity: &Quantity) {
        let sum = &quantity.sum;
        if quantity.is_float && sum.has_place() && sum.atoms().any(|atom| atom.lane().is_some()) {
            self.trace.coordinates.push(sum.clone());
        }
        for (dimension, side) in self.trace.group_sides.iter_mut().enumerate() {
            if let Some(group) = sum.factor_of(Atom::GroupId(dimension))
                && let Some(item) = sum.factor_of(Atom::LocalId(dimension))
                && group / item >= 2.0
            {
                side.get_or_insert((group / item) as usize);
            }
        }
        for (dimension, side) in self.trace.tile_sides.iter_mut().enumerate() {
            if let Some(factor @ 2.0..) = sum.factor_of(Atom::GroupId(dimension)) {
                side.get_or_insert(factor as usize);
            }
        }
    }

    /// `value` after a conversion to `of_type`.
    pub(super) fn convert(&mut self, value: Value<'a>, of_type: Type<'a>) -> Value<'a> {
        match (value, of_type) {
            (Value::Pointer(pointer), Type::Pointer(&pointee)) if pointee == pointer.pointee => Value::Pointer(pointer),
            (Value::Pointer(pointer), Type::Pointer(&pointee)) => {
                Value::Pointer(Pointer { pointee, ..pointer }).inexact()
            }
            (handle @ Value::Handle(_), Type::Other) => handle,
            (value, Type::Number(number)) => Value::Numbers(value::convert(&self.numbers(value), number)),
            (value, _) => value::blend(&self.numbers(value)).inexact().into(),
        }
    }

    pub(super) fn locate(&mut self, expression: &'a Expression<'a>) -> Location<'a> {
        match expression {
            Expression::Variable(index) => Location::Variable(*index),
            Expression::Dereference(pointer) => {
                let pointer = self.evaluate(pointer);
                self.element(pointer, Quantity::exact(Sum::default()).into())
            }
            Expression::Index(parts) => {
                let [array, index] = &**parts;
                let whole = self.locate(array);
                let array = self.load(whole.clone(), AccessKind::Read);
                let index = self.evaluate(index);
                match (whole, &array) {
                    (Location::Variable(variable) | Location::Part(variable), Value::Numbers(_))
                        if index.argument().is_none() =>
                    {
                        Location::Part(variable)
                    }
                    // The lane of a vector in memory, which some compilers let a kernel index.
                    (Location::Memory(vector), Value::Numbers(_)) => {
                        Location::Memory(Pointer { pointee: Type::Other, is_inside_element: true, ..vector })
                    }
                    _ => self.element(array, index),
                }
            }
            Expression::Member(whole, name) => {
                let whole = self.locate(whole);
                self.member(whole, name)
            }
            other => Location::Unfollowed(self.evaluate(other)),
        }
    }

    /// The place of `array[index]`.
    pub(super) fn element(&mut self, array: Value<'a>, index: Value<'a>) -> Location<'a> {
        match (array, index) {
            (Value::Pointer(pointer), index) | (index, Value::Pointer(pointer)) => {
                let index = value::lane(&self.numbers(index), 0);
                Location::Memory(pointer.advanced(&index))
            }
            (array, index) => {
                let operands = [self.numbers(array), self.numbers(index)].concat();
                Location::Unfollowed(Quantity::made_from(&operands).into())
            }
        }
    }

    fn member(&mut self, whole: Location<'a>, name: &str) -> Location<'a> {
        match whole {
            Location::Variable(index) => match (self.frame.function.variables[index].of_type, swizzle(name)) {
                (Type::Number(_), Some(lanes)) => Location::Lanes(index, lanes),
                _ => Location::Part(index),
            },
            Location::Lanes(index, _) | Location::Part(index) => Location::Part(index),
            Location::Memory(pointer) => {
                let pointee = match pointer.pointee {
                    Type::Number(number) => Some(Type::Number(NumberType { lanes: 1, ..number })),
                    Type::Struct(definition) => {
                        definition.members.iter().find(|member| member.name == name).map(|member| member.of_type)
                    }
                    _ => None,
                };
                // A member that pixcl doesn't know may be an array, and so a way to write the buffer.
                if pointee.is_none() {
                    self.escape(&Value::Pointer(pointer.clone()));
                }
                Location::Memory(Pointer {
                    pointee: pointee.unwrap_or(Type::Other),
                    is_inside_element: true,
                    ..pointer
                })
            }
            Location::Unfollowed(whole) => {
                let lanes = self.numbers(whole);
                Location::Unfollowed(match swizzle(name) {
                    Some(chosen) => Value::Numbers(chosen.iter().map(|&index| value::lane(&lanes, index)).collect()),
                    None => Quantity::made_from(&lanes).into(),
                })
            }
        }
    }

    pub(super) fn load(&mut self, location: Location<'a>, kind: AccessKind) -> Value<'a> {
        match location {
            Location::Variable(index) => self.frame.variables[index].0.clone(),
            Location::Lanes(index, chosen) => {
                let lanes = self.numbers(self.frame.variables[index].0.clone());
                Value::Numbers(chosen.iter().map(|&index| value::lane(&lanes, index)).collect())
            }
            Location::Part(index) => {
                let lanes = self.numbers(self.frame.variables[index].0.clone());
                let Quantity { greatest, packing, .. } = value::blend(&lanes);
                Quantity { greatest, packing, ..Quantity::made_from(&lanes) }.into()
            }
            // An array isn't read. It stands for a pointer to its first element.
            Location::Memory(pointer @ Pointer { pointee: Type::Array(&pointee, _), .. }) => {
                Value::Pointer(Pointer { pointee, ..pointer })
            }
            Location::Memory(pointer) => {
                self.record(&pointer, kind);
                loaded(&pointer)
            }
            Location::Unfollowed(value) => value,
        }
    }

    pub(super) fn store(&mut self, location: Location<'a>, value: Value<'a>) {
        match location {
            Location::Variable(index) => self.assign(index, value),
            Location::Lanes(index, chosen) => {
                let Type::Number(number) = self.frame.function.variables[index].of_type else { return };
                let old = self.numbers(self.frame.variables[index].0.clone());
                let new = self.numbers(value);
                let lane = |lane| match chosen.iter().position(|&it| it == lane) {
                    Some(position) => value::lane(&new, position),
                    None => value::lane(&old, lane),
                };
                self.assign(index, Value::Numbers((0..number.lanes).map(lane).collect()));
            }
            Location::Part(index) => {
                let part = value::blend(&self.numbers(value));
                let whole = self.either(self.frame.variables[index].0.clone(), part.into());
                self.frame.variables[index].0 = whole;
            }
            Location::Memory(pointer) => {
                let stored = value::blend(&self.numbers(value));
                self.record(&pointer, AccessKind::Write { greatest: stored.greatest, packing: stored.packing });
                self.record_overwrite(&pointer);
            }
            Location::Unfollowed(_) => self.escape(&value),
        }
    }

    fn assign(&mut self, index: usize, value: Value<'a>) {
        let mut value = self.convert(value, self.frame.function.variables[index].of_type);
        let (old, declared_at) = self.frame.variables[index].clone();
        if declared_at < self.branch_depth {
            // Earlier statements of the loop will see the new pointer in the next round, and they have been traced.
            if !self.open_loops.is_empty() && old.argument() != value.argument() {
                self.escape(&value);
            }
            value = self.either(old, value);
        }
        self.set(index, value);
    }

    pub(super) fn record(&mut self, pointer: &Pointer, kind: AccessKind) {
        self.observe(&pointer.offset);
        let index = pointer.offset.sum.clone();
        match pointer.target {
            Target::LocalArray(length) => self.trace.local_indices.push((index, length)),
            Target::Argument(argument) => {
                let traced = &mut self.trace.arguments[argument];
                traced.is_indexed |= !pointer.offset.is_exact || index != Sum::default();
                traced.accesses.push(Access { kind, address: Address::Index(index) });
            }
        }
    }

    /// Records a store through `pointer` as an overwrite, if every item makes it to a whole element of its own.
    fn record_overwrite(&mut self, pointer: &Pointer) {
        let is_whole = !pointer.is_inside_element && pointer.pointee == pointer.element;
        if let Target::Argument(argument) = pointer.target
            && let Some(guards) = self.guards.clone()
            && let Some(element) = own_element(&pointer.offset.sum)
            && is_whole
            && pointer.offset.is_exact
        {
            self.trace.arguments[argument].overwrites.push(Overwrite { element, guards });
        }
    }
}

/// A pointer to the first `row` of a `local` array of type `array`.
fn local_array<'a>(array: Type<'a>, row: Type<'a>) -> Value<'a> {
    let element = std::iter::successors(Some(row), |inner| inner.element()).last().unwrap_or(row);
    let length = array.bytes().zip(element.bytes()).and_then(|(array, element)| array.checked_div(element));
    let start = pointer_to_start(Target::LocalArray(length.unwrap_or_default()), element);
    Value::Pointer(Pointer { pointee: row, ..start })
}

/// What a load through `pointer` gives. The first element of an argument may be a number that is passed by address.
fn loaded<'a>(pointer: &Pointer) -> Value<'a> {
    let Type::Number(number) = pointer.pointee else { return Quantity::atom(Atom::Loaded).into() };
    let is_first = pointer.offset.is_exact && pointer.offset.sum == Sum::default() && !pointer.is_inside_element;
    let lane = |lane| match pointer.target {
        Target::Argument(argument) if is_first => Quantity::exact(Sum::atom(Atom::Lane(Lane { argument, lane }))),
        _ => Quantity::atom(Atom::Loaded),
    };
    Value::Numbers(value::convert(&(0..number.lanes).map(lane).collect::<Vec<_>>(), number))
}

/// How `index` names an item's own element, if it has one of the two usual forms.
fn own_element(index: &Sum) -> Option<OwnElement> {
    match index.minus(&Sum::atom(Atom::Id(0))).terms() {
        [] => Some(OwnElement::Item),
        [Term { factor, atoms }] if atoms.first() == Some(&Atom::Id(1)) => {
            Some(OwnElement::InRows(Sum::of([Term { factor: *factor, atoms: atoms[1..].to_vec() }])))
        }
        _ => None,
    }
}

/// The lanes that a vector's member such as `xy` or `s01` names.
fn swizzle(name: &str) -> Option<Vec<usize>> {
    match name.strip_prefix(['s', 'S']) {
        Some(digits) if !digits.is_empty() => digits.chars().map(|digit| Some(digit.to_digit(16)? as usize)).collect(),
        _ => name.chars().map(|letter| "xyzw".find(letter)).collect(),
    }
}
