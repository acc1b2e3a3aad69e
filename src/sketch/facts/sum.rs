//! Polynomials over the things that a kernel's indices are made of.

use serde::{Deserialize, Serialize};

/// A quantity that has no simpler parts. Where an atom holds a lone number, that is a dimension of the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Atom {
    Id(usize),
    LocalId(usize),
    GroupId(usize),
    /// The remainder of a one-dimensional id by a row's length.
    Column,
    /// The quotient of a one-dimensional id by a row's length.
    Row,
    /// The number of rounds that the loop with this index has made.
    Counter(usize),
    /// Something that depends on the item in a way that isn't followed.
    Varying,
    /// Something that was read from an image or a buffer.
    Loaded,
    /// Anything else that isn't followed.
    Other,
    LaunchSize(usize),
    /// The width or the height of the image that the argument with this index gets.
    ImageSize {
        argument: usize,
        dimension: usize,
    },
    Lane(Lane),
    /// One divided by something that isn't a constant.
    Reciprocal,
}

/// One number of one of a kernel's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Lane {
    pub argument: usize,
    pub lane: usize,
}

impl Atom {
    /// The dimension that this gives an item's place in.
    pub fn dimension(self) -> Option<usize> {
        match self {
            Self::Id(dimension) | Self::LocalId(dimension) => Some(dimension),
            Self::Column => Some(0),
            Self::Row => Some(1),
            _ => None,
        }
    }

    pub fn lane(self) -> Option<Lane> {
        if let Self::Lane(lane) = self { Some(lane) } else { None }
    }
}

/// A constant times a product of atoms, which are sorted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Term {
    pub factor: f64,
    pub atoms: Vec<Atom>,
}

impl Term {
    pub fn lanes(&self) -> impl Iterator<Item = Lane> {
        self.atoms.iter().filter_map(|atom| atom.lane())
    }

    pub fn dimension(&self) -> Option<usize> {
        self.atoms.iter().find_map(|atom| atom.dimension())
    }

    pub fn is_divided(&self) -> bool {
        self.atoms.contains(&Atom::Reciprocal)
    }

    /// The argument that this term is a plain multiple of.
    pub fn lone_lane(&self) -> Option<Lane> {
        if let [atom] = self.atoms[..] { atom.lane() } else { None }
    }
}

/// A sum of terms. They are sorted, no two have the same atoms and none is zero, so equal sums compare equal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sum {
    terms: Vec<Term>,
}

impl Sum {
    pub fn constant(value: f64) -> Self {
        Self::of([Term { factor: value, atoms: Vec::new() }])
    }

    pub fn atom(atom: Atom) -> Self {
        Self::of([Term { factor: 1.0, atoms: vec![atom] }])
    }

    pub fn of(terms: impl IntoIterator<Item = Term>) -> Self {
        let mut terms: Vec<_> = terms.into_iter().collect();
        terms.sort_by(|a, b| a.atoms.cmp(&b.atoms));
        terms.dedup_by(|later, earlier| {
            let is_like = later.atoms == earlier.atoms;
            if is_like {
                earlier.factor += later.factor;
            }
            is_like
        });
        terms.retain(|term| term.factor != 0.0);
        Self { terms }
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.terms.iter().flat_map(|term| term.atoms.iter().copied())
    }

    pub fn has(&self, wanted: Atom) -> bool {
        self.atoms().any(|atom| atom == wanted)
    }

    /// Whether it has an item's place in it.
    pub fn has_place(&self) -> bool {
        self.atoms().any(|atom| atom.dimension().is_some())
    }

    pub fn as_constant(&self) -> Option<f64> {
        match &self.terms[..] {
            [] => Some(0.0),
            [term] if term.atoms.is_empty() => Some(term.factor),
            _ => None,
        }
    }

    /// The factor of the term that is `atom` alone.
    pub fn factor_of(&self, atom: Atom) -> Option<f64> {
        self.terms.iter().find(|term| term.atoms == [atom]).map(|term| term.factor)
    }

    pub fn plus(&self, other: &Self) -> Self {
        Self::of(self.terms.iter().chain(&other.terms).cloned())
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&other.scaled(-1.0))
    }

    pub fn scaled(&self, factor: f64) -> Self {
        self.times(&Self::constant(factor))
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut products = Vec::new();
        for left in &self.terms {
            for right in &other.terms {
                let mut atoms = [&left.atoms[..], &right.atoms].concat();
                atoms.sort_unstable();
                products.push(Term { factor: left.factor * right.factor, atoms });
            }
        }
        Self::of(products)
    }

    /// Whether it is simple enough to be an index or a coordinate. Larger sums aren't worth following.
    pub fn is_small(&self) -> bool {
        let is_small = |term: &Term| term.atoms.len() <= 4 && term.factor.abs() <= f64::from(i32::MAX);
        self.terms.len() <= 12 && self.terms.iter().all(is_small)
    }

    /// Its value, if `value_of` knows each of its atoms.
    pub fn evaluate(&self, value_of: impl Fn(Atom) -> Option<f64>) -> Option<f64> {
        let product =
            |term: &Term| term.atoms.iter().try_fold(term.factor, |so_far, &atom| Some(so_far * value_of(atom)?));
        self.terms.iter().map(product).sum()
    }
}
