//! What a kernel's clues mean under a launch: which side of the canvas each axis is, and what each number holds.

use super::launch::written_indexing;
use crate::sketch::{
    Items,
    facts::{
        indexing::Axis,
        sum::{Atom, Lane, Sum},
    },
    outline::Outline,
    settings::{Multiple, value},
};

/// The length of `axis` in the pass with this index, if it follows the canvas.
pub fn length(outline: &Outline, pass: usize, axis: Axis) -> Option<Multiple> {
    let items = outline.items(pass);
    match (items, axis) {
        (_, Axis::Column) | (Items::Canvas | Items::Columns, Axis::First) | (Items::Transposed, Axis::Second) => {
            Some(Multiple::WIDTH)
        }
        (_, Axis::Row) | (Items::Canvas, Axis::Second) | (Items::Transposed | Items::Rows, Axis::First) => {
            Some(Multiple::HEIGHT)
        }
        (Items::Pixels, Axis::First) => Some(Multiple::AREA),
        (Items::Fixed([_, (2..)]), Axis::First) => Some(Multiple::WIDTH),
        (Items::Fixed([_, (2..)]), Axis::Second) => Some(Multiple::HEIGHT),
        (_, Axis::Loop(_)) => {
            let (written, _) = written_indexing(outline, pass)?;
            if written.along.axis == axis {
                Some(Multiple::WIDTH)
            } else {
                (written.between.as_ref()?.axis == axis).then_some(Multiple::HEIGHT)
            }
        }
        _ => None,
    }
}

/// The value of `sum` in the first frame of the pass with this index, if the settings so far decide it.
pub fn evaluate(outline: &Outline, pass: usize, sum: &Sum) -> Option<f64> {
    sum.evaluate(|atom| value_of(outline, pass, atom))
}

pub fn value_of(outline: &Outline, pass: usize, atom: Atom) -> Option<f64> {
    let Atom::Lane(Lane { argument, lane }) = atom else { return None };
    let name = &outline.passes[pass].facts.arguments[argument].name;
    let argument = outline.uses_in(pass).find(|it| it.argument.name == *name)?;
    if let Some(multiple) = outline.built_in(argument).and_then(|it| it.as_multiple(lane)).or(argument.multiple()) {
        return Some(multiple.on(outline.canvas()) as f64);
    }
    let given = outline.revision.given_values.get(argument.name).cloned().flatten();
    let literal = given.or_else(|| Some(value(outline.settings.params.get(argument.name)?)?.default))?;
    Some(literal.fit(argument.element()?.number()?).ok()?.get(lane)?.real())
}
