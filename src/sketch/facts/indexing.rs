//! Reading an index as a column and a row: what moves along a row, and what moves from one row to the next.

use serde::{Deserialize, Serialize};

use super::{
    sum::{Atom, Lane, Sum, Term},
    trace::{Address, SHORTEST_ROW, Trace},
};

/// Something that goes across the picture or down it. Which of the two it does may depend on the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Axis {
    /// The item's id in the first dimension.
    First,
    Second,
    /// The remainder of a one-dimensional id by a row's length.
    Column,
    Row,
    /// The counter of the loop with this index.
    Loop(usize),
    /// A coordinate that is computed in a way that pixcl doesn't follow.
    Computed,
}

/// How an access finds its pixel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Indexing {
    /// What picks the pixel within a row of the memory.
    pub along: Stride,
    /// What picks the row, if anything does.
    pub between: Option<Stride>,
}

/// How many elements an index moves by when `axis` moves by one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stride {
    pub axis: Axis,
    pub factor: f64,
    /// What multiplies the factor.
    pub atoms: Vec<Atom>,
}

impl Axis {
    /// The axis that `atom` is, if it is an item's place.
    pub fn of_place(atom: Atom) -> Option<Self> {
        match atom {
            Atom::Id(0) | Atom::LocalId(0) => Some(Self::First),
            Atom::Id(_) | Atom::LocalId(_) => Some(Self::Second),
            Atom::Column => Some(Self::Column),
            Atom::Row => Some(Self::Row),
            _ => None,
        }
    }

    pub fn is_place(self) -> bool {
        !matches!(self, Self::Loop(_) | Self::Computed)
    }
}

impl Stride {
    /// The stride that `term` is, if `axis_of` knows one of its atoms.
    fn new(term: &Term, axis_of: impl Fn(Atom) -> Option<Axis>) -> Option<Self> {
        let (index, axis) = term.atoms.iter().enumerate().find_map(|(index, &atom)| Some((index, axis_of(atom)?)))?;
        let mut atoms = term.atoms.clone();
        atoms.remove(index);
        Some(Self { axis, factor: term.factor.abs(), atoms })
    }

    pub fn lanes(&self) -> impl Iterator<Item = Lane> {
        self.atoms.iter().filter_map(|atom| atom.lane())
    }

    /// Whether it is long enough to lead to the next row, where `along` leads to the next pixel.
    fn spans_row(&self, along: &Self) -> bool {
        self.atoms.len() > along.atoms.len() || self.factor >= SHORTEST_ROW * along.factor
    }
}

impl Indexing {
    pub(super) fn new(address: &Address, trace: &Trace) -> Option<Self> {
        match address {
            Address::Index(index) => Self::of_index(index, trace),
            Address::Pixel([x, y]) => {
                let [along, between] = [x, y].map(|coordinate| strides(coordinate, trace).into_iter().next());
                Some(Self { along: along?, between })
            }
        }
    }

    fn of_index(index: &Sum, trace: &Trace) -> Option<Self> {
        let strides = strides(index, trace);
        let along = strides.first()?.clone();
        let is_row = |stride: &&Stride| match (along.axis.is_place(), stride.axis.is_place()) {
            (true, true) => stride.axis != along.axis,
            _ => stride.spans_row(&along),
        };
        let between = strides[1..].iter().find(is_row).cloned();
        // A loop that goes through the elements of a table has no rows, and picks no pixel.
        (along.axis.is_place() || between.is_some()).then_some(Self { along, between })
    }
}

/// The strides in `index`, from the shortest. Loops and computed values count only where places leave an axis open.
fn strides(index: &Sum, trace: &Trace) -> Vec<Stride> {
    let mut places: Vec<_> = index.atoms().filter_map(Axis::of_place).collect();
    places.sort_unstable();
    places.dedup();
    let is_long = |index: usize| {
        let rounds = trace.loops[index].rounds.as_ref();
        rounds.and_then(Sum::as_constant).is_none_or(|rounds| rounds >= SHORTEST_ROW)
    };
    let other_axis = |atom| match atom {
        _ if places.len() > 1 => None,
        Atom::Counter(index) if trace.launch.is_linear && is_long(index) => Some(Axis::Loop(index)),
        Atom::Varying => Some(Axis::Computed),
        _ => None,
    };
    let stride = |term| Stride::new(term, Axis::of_place).or_else(|| Stride::new(term, other_axis));
    let mut strides: Vec<_> = index.terms().iter().filter_map(stride).collect();
    strides.sort_by(|a, b| {
        a.atoms.len().cmp(&b.atoms.len()).then(a.factor.total_cmp(&b.factor)).then(a.axis.cmp(&b.axis))
    });
    strides
}
