//! How one candidate's pictures differ from another's, and where the difference begins.

use serde::Serialize;

use super::arena::{Arena, Attempt, Entrant};
use crate::{
    run::{Findings, Output, Study, Write},
    sketch::{array::Array, number::Scalar, plan::Plan},
};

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
    seen: Findings,
    /// They are found when first needed.
    writes: Option<Vec<Write>>,
}

impl Reference {
    pub fn new(arena: &mut Arena, entrant: Entrant) -> Attempt<Self> {
        let seen = arena.study(&entrant, Study::Pictures { is_simulation: entrant.plan.is_simulation() })?;
        Ok(Self { entrant, seen, writes: None })
    }

    /// The difference of the reference from itself.
    pub fn sameness(&self) -> Difference {
        self.between(&self.seen, &self.entrant.plan)
    }

    pub fn difference(&self, arena: &mut Arena, other: &Entrant) -> Attempt<Difference> {
        let seen = arena.study(other, Study::Pictures { is_simulation: self.entrant.plan.is_simulation() })?;
        if other.plan.size_alone() != self.entrant.plan.size_alone() {
            let compared = self.sameness().compared;
            return Ok(Difference { compared, differing: compared, visible: compared });
        }
        Ok(self.between(&seen, &other.plan))
    }

    /// A picture clips its values, pads a short list and shows one output, so stored numbers count where they differ more.
    fn between(&self, other: &Findings, other_plan: &Plan) -> Difference {
        let mut worst = self.in_pictures(other);
        let mut in_outputs = Vec::new();
        if self.has_screen_like(other_plan) {
            let in_screen = in_numbers(&self.seen.screen, &other.screen);
            if in_screen.compared > 0 {
                // The padding after a list is no evidence in its picture either.
                worst.compared = worst.compared.min(in_screen.compared.max(worst.differing));
            }
            in_outputs.push(in_screen);
        }
        for (own, others) in pair_up(&self.seen.other_outputs, &other.other_outputs) {
            in_outputs.push(in_numbers(&own.frames, &others.frames));
        }
        let severity = |it: &Difference| [it.visible, it.differing].map(|count| count as f64 / it.compared as f64);
        for difference in in_outputs {
            if difference.compared > 0 && severity(&difference) >= severity(&worst) {
                worst = difference;
            }
        }
        worst
    }

    /// Whether the numbers of the two screens can be compared. Bytes and floats hold one picture as different numbers.
    fn has_screen_like(&self, other: &Plan) -> bool {
        let own = &self.entrant.plan;
        let has_bytes = |plan: &Plan| plan.resources[plan.screen].view().scalar == Scalar::UChar;
        let screen_type = |plan: &Plan| plan.resources[plan.screen].array_type(plan.size_alone());
        screen_type(own) == screen_type(other) || !(has_bytes(own) || has_bytes(other))
    }

    fn in_pictures(&self, other: &Findings) -> Difference {
        let mut difference = Difference::default();
        for (own, others) in self.seen.pictures.iter().zip(&other.pictures) {
            difference.compared += own.len() / 4;
            let pairs = own.as_chunks::<4>().0.iter().zip(others.as_chunks::<4>().0);
            for (own, other) in pairs.filter(|(own, other)| own != other) {
                difference.differing += 1;
                difference.visible += usize::from(own.iter().zip(other).any(|(a, b)| a.abs_diff(*b) > INVISIBLE));
            }
        }
        difference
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

/// Outputs go together by their names, and those that are left by their order.
fn pair_up<'a>(own: &'a [Output], others: &'a [Output]) -> Vec<(&'a Output, &'a Output)> {
    let mut renamed = others.iter().filter(|other| own.iter().all(|it| it.name != other.name));
    let partner = |output: &'a Output| {
        let namesake = others.iter().find(|other| other.name == output.name);
        Some((output, namesake.or_else(|| renamed.next())?))
    };
    own.iter().filter_map(partner).collect()
}

fn in_numbers(own: &[Array], others: &[Array]) -> Difference {
    let mut difference = Difference::default();
    for (own, other) in own.iter().zip(others) {
        let shares = own.differences(other);
        difference.compared += own.used_cells().max(other.used_cells()).max(shares.len());
        difference.differing += shares.len();
        difference.visible += shares.iter().filter(|&&share| share * 255.0 > INVISIBLE.into()).count();
    }
    difference
}
