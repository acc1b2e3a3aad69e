//! The proof that lets `prev_X` be had by a swap of two memories, in place of a copy.

use super::{Binding, Pass, Plan, Shape};
use crate::{
    Size,
    sketch::{
        facts::{
            KernelFacts, Overwrite, OwnElement,
            sum::{Atom, Lane, Sum},
        },
        number::NumberType,
        outline::Outline,
    },
};

/// Whether each launch of `pass`, which has this `index`, is proven to replace all of `resource` without reading it.
pub fn is_replaced(outline: &Outline, plan: &Plan, index: usize, pass: &Pass, resource: usize) -> bool {
    let mut own = outline.uses_of(resource).filter(|it| it.pass == index && !it.is_previous);
    let (Some(writer), None) = (own.next(), own.next()) else { return false };
    // A product of the sides that is large enough at the extremes is so between them.
    let sides = [1, 7, Size::MAX_SIDE];
    let any_window = || sides.iter().flat_map(|&width| sides.map(|height| Size::new(width, height))).collect();
    let canvases: Vec<_> = plan.size.map_or_else(any_window, |size| vec![size]);
    let holds = |overwrite: &Overwrite| {
        canvases.iter().all(|&canvas| {
            let launch = SizedLaunch { plan, pass, facts: outline.passes[index].facts, canvas };
            launch.covers(overwrite, &plan.resources[resource].shape, writer.element().map_or(0, |it| it.bytes()))
        })
    };
    writer.is_writable() && writer.facts.overwrites.iter().any(holds)
}

/// A pass on a canvas of one size.
struct SizedLaunch<'a> {
    plan: &'a Plan,
    pass: &'a Pass,
    facts: &'a KernelFacts,
    canvas: Size,
}

impl SizedLaunch<'_> {
    /// Whether `overwrite`, made by every item with `element_bytes` at a time, reaches all of `shape`.
    fn covers(&self, overwrite: &Overwrite, shape: &Shape, element_bytes: usize) -> bool {
        let items @ [across, down] = self.pass.items.on(self.canvas);
        let lets_all_through = overwrite.guards.iter().all(|it| self.evaluate(&it.limit) >= Some(items[it.dimension]));
        let fills_buffer = shape.bytes(self.canvas) == across * down * element_bytes;
        lets_all_through
            && match (&overwrite.element, shape) {
                (OwnElement::Pixel, Shape::Image { .. }) => self.sides(shape) == Some(items),
                (OwnElement::Item, Shape::Buffer { .. }) => fills_buffer && down == 1,
                (OwnElement::InRows(row), Shape::Buffer { .. }) => fills_buffer && self.evaluate(row) == Some(across),
                _ => false,
            }
    }

    /// The value of `sum`, if it is one product of things that are fixed, and no integer wraps in computing it.
    fn evaluate(&self, sum: &Sum) -> Option<usize> {
        let value = sum.evaluate(|atom| self.value_of(atom).map(|value| value as f64))?;
        (sum.terms().len() == 1 && (0.0..=i32::MAX.into()).contains(&value)).then_some(value as usize)
    }

    fn value_of(&self, atom: Atom) -> Option<usize> {
        let is_wide = |number: NumberType| number.scalar.bytes() >= 4;
        match atom {
            Atom::LaunchSize(dimension) => Some(self.pass.items.on(self.canvas)[dimension]),
            Atom::ImageSize { argument, dimension } => match *self.binding(argument)? {
                Binding::Resource(index) | Binding::Previous(index) => {
                    Some(self.sides(&self.plan.resources[index].shape)?[dimension])
                }
                _ => None,
            },
            Atom::Lane(Lane { argument, lane }) => {
                let multiple = match *self.binding(argument)? {
                    Binding::BuiltIn(built_in, number) if is_wide(number) => built_in.as_multiple(lane)?,
                    Binding::Multiple(multiple, number) if is_wide(number) => multiple,
                    _ => return None,
                };
                Some(multiple.on(self.canvas) as usize)
            }
            _ => None,
        }
    }

    /// What the argument with this index among the facts gets.
    fn binding(&self, argument: usize) -> Option<&Binding> {
        let name = &self.facts.arguments[argument].name;
        self.pass.bindings.iter().find(|(own, _)| own.name == *name).map(|(_, binding)| binding)
    }

    fn sides(&self, shape: &Shape) -> Option<[usize; 2]> {
        let Shape::Image { size, .. } = shape else { return None };
        let Size { width, height } = size.unwrap_or(self.canvas);
        Some([width as usize, height as usize])
    }
}
