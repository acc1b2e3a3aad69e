//! How one candidate's pictures differ from another's, and where the difference begins.

use serde::Serialize;
use serde_bytes::ByteBuf;

use super::arena::{Arena, Attempt, Entrant};
use crate::run::{Study, Write};

/// A channel that differs by more than this, of 255, differs visibly.
const INVISIBLE: u8 = 4;

/// Counts of pixels over all the frames that were looked at.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Difference {
    pub compared: usize,
    pub differing: usize,
    pub visible: usize,
}

/// The first write that differs.
#[derive(Clone, Debug, Serialize)]
pub struct Origin {
    pub frame: u64,
    pub pass: String,
    pub resource: String,
}

/// The candidate that the others are held against.
pub struct Reference {
    pub entrant: Entrant,
    pictures: Vec<ByteBuf>,
    /// They are found when first needed.
    writes: Option<Vec<Write>>,
}

impl Reference {
    pub fn new(arena: &mut Arena, entrant: Entrant) -> Attempt<Self> {
        let pictures = arena.study(&entrant, Study::Pictures { is_simulation: entrant.plan.is_simulation() })?.pictures;
        Ok(Self { entrant, pictures, writes: None })
    }

    /// The difference of the reference from itself.
    pub fn sameness(&self) -> Difference {
        Difference { compared: self.pictures.iter().map(|picture| picture.len() / 4).sum(), ..Difference::default() }
    }

    pub fn difference(&self, arena: &mut Arena, other: &Entrant) -> Attempt<Difference> {
        let pictures =
            arena.study(other, Study::Pictures { is_simulation: self.entrant.plan.is_simulation() })?.pictures;
        let mut difference = self.sameness();
        if other.plan.size_alone() != self.entrant.plan.size_alone() {
            return Ok(Difference { differing: difference.compared, visible: difference.compared, ..difference });
        }
        for (own, others) in self.pictures.iter().zip(&pictures) {
            let pairs = own.as_chunks::<4>().0.iter().zip(others.as_chunks::<4>().0);
            for (own, other) in pairs.filter(|(own, other)| own != other) {
                difference.differing += 1;
                difference.visible += usize::from(own.iter().zip(other).any(|(a, b)| a.abs_diff(*b) > INVISIBLE));
            }
        }
        Ok(difference)
    }

    /// The first write of `other` that differs from the reference's. There is none if only the palette differs.
    pub fn origin(&mut self, arena: &mut Arena, other: &Entrant) -> Attempt<Option<Origin>> {
        let study = Study::Writes { is_simulation: self.entrant.plan.is_simulation() };
        let own = match self.writes.take() {
            Some(writes) => writes,
            None => arena.study(&self.entrant, study)?.writes,
        };
        let own = self.writes.insert(own);
        // Two files may name their passes differently, and a resource that only one has can't be said to differ.
        let differs = |write: &Write| {
            let mut alike = own.iter().filter(|it| it.frame == write.frame && it.resource == write.resource).peekable();
            alike.peek().is_some() && alike.all(|it| it.hash != write.hash)
        };
        let first = arena.study(other, study)?.writes.into_iter().find(differs);
        Ok(first.map(|Write { frame, pass, resource, .. }| Origin { frame, pass, resource }))
    }
}
