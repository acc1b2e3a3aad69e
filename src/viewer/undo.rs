//! Undo and redo for what is changed in the panel. Each step holds the changes that take it back.

use crate::sketch::Change;

const MOST_STEPS: usize = 1000;

#[derive(Default)]
pub struct UndoHistory {
    undos: Vec<Vec<Change>>,
    redos: Vec<Vec<Change>>,
    /// Whether the newest step is of a gesture that may still go on, such as a drag.
    is_in_gesture: bool,
}

impl UndoHistory {
    /// Notes that the user has changed something, which `reverse` takes back.
    pub fn record(&mut self, reverse: Vec<Change>) {
        let is_about_same =
            |step: &Vec<Change>| step.iter().map(Change::subject).eq(reverse.iter().map(Change::subject));
        if !(self.is_in_gesture && self.undos.last().is_some_and(is_about_same)) {
            self.put(true, reverse);
        }
        self.redos.clear();
        self.is_in_gesture = true;
    }

    pub fn end_gesture(&mut self) {
        self.is_in_gesture = false;
    }

    fn steps(&mut self, is_undo: bool) -> &mut Vec<Vec<Change>> {
        if is_undo { &mut self.undos } else { &mut self.redos }
    }

    /// The newest step to undo, or else to redo.
    pub fn take(&mut self, is_undo: bool) -> Option<Vec<Change>> {
        self.end_gesture();
        self.steps(is_undo).pop()
    }

    /// Adds a step to undo, or else to redo.
    pub fn put(&mut self, is_undo: bool, step: Vec<Change>) {
        let steps = self.steps(is_undo);
        if steps.len() == MOST_STEPS {
            steps.remove(0);
        }
        if !step.is_empty() {
            steps.push(step);
        }
    }

    pub fn can_undo(&self) -> bool {
        !self.undos.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redos.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drag_is_one_step() {
        let step = |pragma: &str| vec![Change::read(pragma).unwrap()];
        let mut history = UndoHistory::default();
        history.record(step("param a 1"));
        history.record(step("param a 2"));
        history.end_gesture();
        history.record(step("param a 3"));
        history.record(step("palette cga"));
        let taken: Vec<_> = std::iter::from_fn(|| history.take(true)).collect();
        assert_eq!(taken, ["palette cga", "param a 3", "param a 1"].map(step));
    }
}
