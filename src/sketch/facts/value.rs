//! What the tracer knows about a value in a kernel.

use std::rc::Rc;

use super::{
    Guard,
    sum::{Atom, Sum},
};
use crate::sketch::{
    c::types::Type,
    number::{NumberType, Scalar},
};

/// One number.
#[derive(Clone, Debug, Default)]
pub struct Quantity {
    /// What the number is, or roughly is. A clamped coordinate, for one, keeps the sum that it was clamped from.
    pub sum: Sum,
    /// Whether the sum is the value for every item. Proofs rest on exact quantities alone.
    pub is_exact: bool,
    pub is_float: bool,
    /// The value that the code suggests it goes up to.
    pub greatest: Option<f64>,
    pub packing: Packing,
    /// What it says as a condition, if it is an exact test of an item's place.
    pub bounds_test: Option<Rc<BoundsTest>>,
}

/// Whether a number holds a pixel's channels in its bytes. A later variant says more than an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Packing {
    #[default]
    None,
    /// It does, in the usual order: `0xaarrggbb`.
    Packed,
    /// It does, and red is its lowest byte.
    RedFirst,
}

/// A condition that has the same `outcome` for every item, provided that all its guards let every item through.
#[derive(Debug)]
pub struct BoundsTest {
    pub outcome: bool,
    pub guards: Vec<Guard>,
}

impl Quantity {
    pub fn exact(sum: Sum) -> Self {
        Self { is_exact: true, ..Self::roughly(sum) }
    }

    pub fn roughly(sum: Sum) -> Self {
        Self { greatest: sum.as_constant(), sum, ..Self::default() }
    }

    pub fn atom(atom: Atom) -> Self {
        Self::roughly(Sum::atom(atom))
    }

    /// The result of an operation that isn't followed. It only remembers what kind of thing its `operands` came from.
    pub fn made_from<'q>(operands: impl IntoIterator<Item = &'q Self>) -> Self {
        let mut origin = Atom::Other;
        let mut is_float = false;
        for operand in operands {
            is_float |= operand.is_float;
            if operand.sum.has(Atom::Loaded) {
                origin = Atom::Loaded;
            } else if origin == Atom::Other && (operand.sum.has_place() || operand.sum.has(Atom::Varying)) {
                origin = Atom::Varying;
            }
        }
        Self { is_float, ..Self::atom(origin) }
    }

    pub fn inexact(self) -> Self {
        Self { is_exact: false, bounds_test: None, ..self }
    }

    /// A quantity that may be this one or `other`. It keeps the sum that says more about an item's place.
    pub fn or(&self, other: &Self) -> Self {
        let weight = |it: &Self| (it.sum.has_place(), it.sum.as_constant().is_none(), it.sum.terms().len());
        let richer = if weight(self) > weight(other) { self } else { other };
        // A value that is only copied from memory is taken to have the range of those that are written there.
        let is_copy = |it: &Self| it.sum == Sum::atom(Atom::Loaded);
        let greatest = match (self.greatest, other.greatest) {
            (Some(a), Some(b)) => Some(a.max(b)),
            (known, None) if is_copy(other) => known,
            (None, known) if is_copy(self) => known,
            _ => None,
        };
        let is_float = self.is_float || other.is_float;
        Self { greatest, is_float, packing: self.packing.max(other.packing), ..Self::roughly(richer.sum.clone()) }
    }

    /// The quantity after a conversion to `scalar`. Only an integer of 32 bits or more holds every index.
    fn converted(mut self, scalar: Scalar) -> Self {
        self.is_exact &= !scalar.is_float() && scalar.bytes() >= 4;
        // A float that parameters have moved or scaled is no longer the item's own place.
        let is_transformed = self.is_float && self.sum.atoms().any(|atom| atom.lane().is_some());
        if is_transformed && !scalar.is_float() && self.sum.has_place() {
            self.sum = Sum::atom(Atom::Varying);
        }
        self.is_float = scalar.is_float();
        self
    }
}

#[derive(Clone, Debug)]
pub enum Value<'a> {
    /// A number, or the lanes of a vector. One inexact quantity also stands for a struct, an array, or a vector whose
    /// lanes aren't told apart. A variable that has no value yet has no quantity.
    Numbers(Vec<Quantity>),
    Pointer(Pointer<'a>),
    /// The image or the sampler that the kernel's argument with this index gets.
    Handle(usize),
}

#[derive(Clone, Debug)]
pub struct Pointer<'a> {
    pub target: Target,
    /// The type of the target's elements, as it was declared.
    pub element: Type<'a>,
    /// How many of those elements from the target's start it points.
    pub offset: Quantity,
    /// The type that it points to now.
    pub pointee: Type<'a>,
    /// Whether it points to a part of an element, such as a struct's member.
    pub is_inside_element: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Argument(usize),
    /// An array in `local` memory with this many elements in all.
    LocalArray(usize),
}

impl Pointer<'_> {
    /// The pointer that is `count` of its pointees further on.
    pub fn advanced(mut self, count: &Quantity) -> Self {
        if self.is_inside_element {
            return self;
        }
        let sizes = self.pointee.bytes().zip(self.element.bytes());
        let step = sizes.map_or(1.0, |(pointee, element)| pointee as f64 / element as f64);
        let sum = self.offset.sum.plus(&count.sum.scaled(step));
        self.offset.is_exact &= count.is_exact && self.pointee == self.element && sum.is_small();
        self.offset.sum = if sum.is_small() { sum } else { Quantity::made_from([&self.offset, count]).sum };
        self
    }
}

impl<'a> Value<'a> {
    pub const UNSET: Self = Self::Numbers(Vec::new());

    pub fn unknown() -> Self {
        Quantity::atom(Atom::Other).into()
    }

    /// The argument that it gives access to.
    pub fn argument(&self) -> Option<usize> {
        match *self {
            Self::Pointer(Pointer { target: Target::Argument(argument), .. }) | Self::Handle(argument) => {
                Some(argument)
            }
            _ => None,
        }
    }

    pub fn inexact(self) -> Self {
        match self {
            Self::Numbers(lanes) => Self::Numbers(lanes.into_iter().map(Quantity::inexact).collect()),
            Self::Pointer(pointer) => Self::Pointer(Pointer { offset: pointer.offset.inexact(), ..pointer }),
            Self::Handle(_) => self,
        }
    }

    /// Whether it has anything in it that a function could turn into an index, a bound or a coordinate.
    pub fn is_traceable(&self) -> bool {
        let Self::Numbers(lanes) = self else { return true };
        let is_followed = |atom| !matches!(atom, Atom::Varying | Atom::Loaded | Atom::Other);
        lanes.iter().any(|lane| lane.sum.atoms().any(is_followed))
    }
}

impl From<Quantity> for Value<'_> {
    fn from(quantity: Quantity) -> Self {
        Self::Numbers(vec![quantity])
    }
}

/// The lane with this index. A lone quantity stands for every lane.
pub fn lane(lanes: &[Quantity], index: usize) -> Quantity {
    match lanes {
        [only] => only.clone(),
        _ => lanes.get(index).cloned().unwrap_or_else(|| Quantity::made_from(lanes)),
    }
}

/// One quantity that stands for all the `lanes`.
pub fn blend(lanes: &[Quantity]) -> Quantity {
    let blended = lanes.iter().cloned().reduce(|so_far, next| so_far.or(&next));
    blended.unwrap_or_else(|| Quantity::atom(Atom::Other))
}

/// The `lanes` after a conversion to the type `number`.
pub fn convert(lanes: &[Quantity], number: NumberType) -> Vec<Quantity> {
    let fits = lanes.len() == 1 || lanes.len() == number.lanes;
    let converted = |index| if fits { lane(lanes, index) } else { blend(lanes).inexact() }.converted(number.scalar);
    (0..number.lanes).map(converted).collect()
}
