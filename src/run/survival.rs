//! What outlasts a reload or a resize. This only decides, and touches no device.

use crate::{
    Size,
    sketch::plan::{Pass, Plan, Resource, Shape},
};

/// How many resources are kept for passes that have been left out, in case they come back.
const MOST_SHELVED: usize = 8;

/// What a sketch that has been running has on the device.
#[derive(Default)]
pub struct Earlier {
    pub holdings: Vec<Holding>,
    /// The names of the `once` passes that have run, even if they have been left out since.
    pub spent: Vec<String>,
}

/// One resource that has memory.
#[derive(Clone)]
pub struct Holding {
    pub resource: Resource,
    pub canvas: Size,
    pub follows_window: bool,
    pub is_written: bool,
    /// Whether frames have built up what it holds, so that nothing could make it again.
    pub has_evolved: bool,
}

#[derive(Debug, PartialEq)]
pub struct Survival {
    /// What becomes of each resource of the new plan.
    pub fates: Vec<Fate>,
    /// For each resource of the new plan, whether frames build up what it holds, or have done.
    pub has_evolved: Vec<bool>,
    /// For each pass of the new plan, whether it is a `once` pass that needn't run again.
    pub spent: Vec<bool>,
    /// The holdings to keep though the new plan has no use for them.
    pub shelved: Vec<usize>,
}

/// Where a variant holds an index, it is that of a holding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    New,
    /// It takes over the holding's memory, and what that holds.
    Kept(usize),
    /// It takes over the holding's memory, but starts as it first did.
    Refilled(usize),
    /// It gets new memory, with as much of the holding as fits at the top left.
    Resized(usize),
}

impl Holding {
    /// Resource `index` of a `plan` that runs on this `canvas`.
    pub fn new(plan: &Plan, index: usize, canvas: Size, has_evolved: bool) -> Self {
        Self {
            resource: plan.resources[index].clone(),
            canvas,
            follows_window: plan.size.is_none(),
            is_written: plan.is_written(index),
            has_evolved,
        }
    }

    /// How this holding can serve as the `wanted` one, if it can. `index` is its own.
    fn serve(&self, index: usize, wanted: &Self) -> Option<Fate> {
        let old = &self.resource;
        let new = &wanted.resource;
        let starts_alike = old.picture == new.picture && old.values == new.values && old.fill == new.fill;
        let is_used_alike = old.is_mutable == new.is_mutable && self.is_written == wanted.is_written;
        if old.name != new.name || !starts_alike || !(is_used_alike || self.has_evolved) {
            return None;
        }
        if is_shaped_alike(old, self.canvas, new, wanted.canvas) {
            return Some(Fate::Kept(index));
        }
        let has_followed = self.follows_window && wanted.follows_window && old.shape == new.shape;
        (self.has_evolved && has_followed).then_some(Fate::Resized(index))
    }
}

pub fn decide(earlier: &Earlier, plan: &Plan, canvas: Size) -> Survival {
    let indices = 0..plan.resources.len();
    let offer = |index: usize| {
        if !plan.has_memory(index) {
            return Fate::New;
        }
        let wanted = Holding::new(plan, index, canvas, false);
        let holdings = earlier.holdings.iter().enumerate();
        let offers =
            holdings.filter_map(|(source, holding)| Some((holding.has_evolved, holding.serve(source, &wanted)?)));
        offers.min_by_key(|&(has_evolved, _)| !has_evolved).map_or(Fate::New, |(_, fate)| fate)
    };
    let offers: Vec<_> = indices.clone().map(offer).collect();
    let inherits_state = |index: usize| offers[index].source().is_some_and(|it| earlier.holdings[it].has_evolved);

    // A `once` pass runs again if it has something new to fill, or if no other pass owns what it fills. In the second
    // case an edit to it shows, and no state is lost.
    let is_spent = |pass: &Pass| {
        let mut state = pass.writes.iter().filter(|&&index| !plan.is_cleared(index));
        pass.once
            && earlier.spent.contains(&pass.name)
            && state.clone().all(|&index| offers[index] != Fate::New)
            && state.any(|&index| plan.is_written_each_frame(index) || inherits_state(index))
    };
    let spent: Vec<_> = plan.passes.iter().map(is_spent).collect();

    let fate = |index: usize| {
        // What only `once` passes write must start as it first did, if they are all about to write it again.
        let is_table = plan.is_written(index) && !plan.is_written_each_frame(index);
        let mut passes = plan.passes.iter().zip(&spent);
        let has_spent_writer = passes.any(|(pass, &is_spent)| is_spent && pass.writes.contains(&index));
        match offers[index] {
            Fate::Kept(source) if is_table && !has_spent_writer => Fate::Refilled(source),
            Fate::Resized(_) if is_table && !has_spent_writer => Fate::New,
            other => other,
        }
    };
    let fates: Vec<_> = indices.clone().map(fate).collect();
    let has_evolved = |index: usize| {
        plan.evolves(index) || (matches!(fates[index], Fate::Kept(_) | Fate::Resized(_)) && inherits_state(index))
    };
    let has_evolved = indices.map(has_evolved).collect();
    Survival { shelved: shelve(earlier, plan, &offers), fates, has_evolved, spent }
}

/// The holdings whose state `plan` neither takes over nor replaces with its own.
fn shelve(earlier: &Earlier, plan: &Plan, offers: &[Fate]) -> Vec<usize> {
    let is_left_out = |&source: &usize| {
        let holding = &earlier.holdings[source];
        let is_replaced = plan.resource_named(&holding.resource.name).is_some_and(|index| plan.evolves(index));
        holding.has_evolved && !is_replaced && offers.iter().all(|fate| fate.source() != Some(source))
    };
    (0..earlier.holdings.len()).filter(is_left_out).take(MOST_SHELVED).collect()
}

impl Fate {
    fn source(self) -> Option<usize> {
        match self {
            Self::New => None,
            Self::Kept(source) | Self::Refilled(source) | Self::Resized(source) => Some(source),
        }
    }
}

fn is_shaped_alike(old: &Resource, old_canvas: Size, new: &Resource, canvas: Size) -> bool {
    match (&old.shape, &new.shape) {
        (Shape::Image { format, size }, Shape::Image { format: new_format, size: new_size }) => {
            format == new_format && size.unwrap_or(old_canvas) == new_size.unwrap_or(canvas)
        }
        (Shape::Buffer { element, count, view }, Shape::Buffer { element: new_element, view: new_view, .. }) => {
            let is_same_canvas = old_canvas == canvas;
            element == new_element
                && (count.is_some() || is_same_canvas)
                && (old.picture.is_none() || (view == new_view && is_same_canvas))
                && old.shape.bytes(old_canvas) == new.shape.bytes(canvas)
                // A buffer whose layout is a guess has a larger guard.
                && view.guessed == new_view.guessed
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::{Fate::*, *};
    use crate::{
        Sketch,
        sketch::plan::tests::{plan_of, source},
    };

    const CODE: &str = "kernel void sow(global int *cells) { cells[get_global_id(1)] = 1; }
        kernel void grow(global int *cells) { cells[get_global_id(1)]++; }
        kernel void draw(global const int *cells, write_only image2d_t screen) { f(cells[1]); }";

    /// What happens when a sketch that has run is saved with other pragmas, and its window has grown.
    fn survival(old: &str, new: &str) -> Survival {
        let plan = |pragmas| plan_of(&Sketch::source(source(pragmas, CODE))).unwrap();
        let old = plan(old);
        let new = plan(new);
        let earlier = Earlier {
            holdings: vec![Holding::new(&old, 0, old.size_alone(), old.evolves(0))],
            spent: old.passes.iter().filter(|pass| pass.once).map(|pass| pass.name.clone()).collect(),
        };
        decide(&earlier, &new, new.size.unwrap_or(Size::new(600, 600)))
    }

    /// The fate of `cells`, and whether `sow` is spent.
    fn after(old: &str, new: &str) -> (Fate, bool) {
        let survival = survival(old, new);
        (survival.fates[0], survival.spent[0])
    }

    #[test]
    fn state_outlasts_a_resize_and_the_pass_that_writes_it() {
        let growing = "pass sow once; pass grow; pass draw";
        let following = format!("{growing}; size window");
        assert_eq!(after(&following, &following), (Resized(0), true));
        assert_eq!(after(growing, &format!("{growing}; size 8x8")), (New, false));
        assert_eq!(after(growing, "pass sow once; pass draw"), (Kept(0), true));
        assert_eq!(after(growing, "pass draw; buffer cells"), (Kept(0), false));
        assert_eq!(survival(growing, "pass draw; buffer cells count=3").shelved, [0]);
        assert_eq!(survival(growing, "pass grow; pass draw; buffer cells count=3").shelved, [0; 0]);
    }

    #[test]
    fn state_lasts_while_its_shape_does() {
        let growing = "pass sow once; pass grow; pass draw";
        let table = "pass sow once; pass draw";
        let with = |more: &str| format!("{growing}; {more}");
        assert_eq!(after(growing, &with("loop 2")), (Kept(0), true));
        assert_eq!(after(&with("buffer cells count=9"), &with("buffer cells count=9; size 8x8")), (Kept(0), true));
        assert_eq!(after(growing, &with("buffer cells count=9")), (New, false));
        assert_eq!(after(growing, &with("buffer cells fill=2")), (New, false));
        assert_eq!(after("pass grow; pass draw", growing), (Kept(0), false));
        assert_eq!(after(table, table), (Refilled(0), false));
    }
}
