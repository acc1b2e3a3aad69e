//! What outlasts a reload or a resize. This only decides, and touches no device.

use crate::{
    Size,
    sketch::plan::{Pass, Plan, Resource, Shape},
};

/// A plan that has been running.
pub struct Earlier<'a> {
    pub plan: &'a Plan,
    pub canvas: Size,
    /// For each of its passes, whether it is a `once` pass that has run.
    pub spent: &'a [bool],
}

#[derive(Debug, PartialEq)]
pub struct Survival {
    /// What becomes of each resource of the new plan.
    pub fates: Vec<Fate>,
    /// For each pass of the new plan, whether it is a `once` pass that needn't run again.
    pub spent: Vec<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    New,
    /// It takes over the earlier resource with this index, and what that holds.
    Kept(usize),
    /// It takes over the memory of the earlier resource with this index, but starts as it first did.
    Refilled(usize),
}

pub fn decide(earlier: Option<&Earlier>, plan: &Plan, canvas: Size) -> Survival {
    let Some(earlier) = earlier else {
        return Survival { fates: vec![Fate::New; plan.resources.len()], spent: vec![false; plan.passes.len()] };
    };
    let sources: Vec<_> = (0..plan.resources.len()).map(|index| earlier.source_for(plan, index, canvas)).collect();

    // A `once` pass runs again if it has something new to fill, or if no other pass owns what it fills. In the second
    // case an edit to it shows, and no state is lost.
    let is_spent = |pass: &Pass| {
        let mut state = pass.writes.iter().filter(|&&index| !plan.is_cleared(index));
        pass.once
            && earlier.has_spent(&pass.name)
            && state.clone().all(|&index| sources[index].is_some())
            && state.any(|&index| plan.is_written_each_frame(index))
    };
    let spent: Vec<_> = plan.passes.iter().map(is_spent).collect();

    let fate = |index: usize| {
        let Some(source) = sources[index] else { return Fate::New };
        // What only `once` passes write must start as it first did, if they are all about to write it again.
        let is_table = plan.is_written(index) && !plan.is_written_each_frame(index);
        let mut passes = plan.passes.iter().zip(&spent);
        let has_spent_writer = passes.any(|(pass, &is_spent)| is_spent && pass.writes.contains(&index));
        if is_table && !has_spent_writer { Fate::Refilled(source) } else { Fate::Kept(source) }
    };
    Survival { fates: (0..plan.resources.len()).map(fate).collect(), spent }
}

impl Earlier<'_> {
    fn has_spent(&self, name: &str) -> bool {
        self.plan.passes.iter().zip(self.spent).any(|(pass, &is_spent)| is_spent && pass.name == name)
    }

    /// The earlier resource that can serve as the one with this `index` in `plan`.
    fn source_for(&self, plan: &Plan, index: usize, canvas: Size) -> Option<usize> {
        let new = &plan.resources[index];
        let source = self.plan.resources.iter().position(|old| old.name == new.name)?;
        let old = &self.plan.resources[source];
        let starts_alike = old.picture == new.picture && old.values == new.values && old.fill == new.fill;
        let is_used_alike = old.is_mutable == new.is_mutable && self.plan.is_written(source) == plan.is_written(index);
        let has_memory = !(source == self.plan.screen && self.plan.is_direct());
        (has_memory && starts_alike && is_used_alike && self.is_shaped_alike(old, new, canvas)).then_some(source)
    }

    fn is_shaped_alike(&self, old: &Resource, new: &Resource, canvas: Size) -> bool {
        match (&old.shape, &new.shape) {
            (Shape::Image { format, size }, Shape::Image { format: new_format, size: new_size }) => {
                format == new_format && size.unwrap_or(self.canvas) == new_size.unwrap_or(canvas)
            }
            (Shape::Buffer { element, count, view }, Shape::Buffer { element: new_element, view: new_view, .. }) => {
                let is_same_canvas = self.canvas == canvas;
                element == new_element
                    && (count.is_some() || is_same_canvas)
                    && (old.picture.is_none() || (view == new_view && is_same_canvas))
                    && old.shape.bytes(self.canvas) == new.shape.bytes(canvas)
                    // A buffer whose layout is a guess has a larger guard.
                    && view.guessed == new_view.guessed
            }
            _ => false,
        }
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

    /// The fate of `cells`, and whether `sow` is spent, when a sketch that has run is saved with other pragmas.
    fn after(old: &str, new: &str) -> (Fate, bool) {
        let plan = |pragmas| plan_of(&Sketch::source(source(pragmas, CODE))).unwrap();
        let old = plan(old);
        let new = plan(new);
        let spent: Vec<_> = old.passes.iter().map(|pass| pass.once).collect();
        let survival =
            decide(Some(&Earlier { plan: &old, canvas: old.size_alone(), spent: &spent }), &new, new.size_alone());
        (survival.fates[0], survival.spent[0])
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
