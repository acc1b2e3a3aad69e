//! All that a running sketch has on the device, and how one revision takes it over from the last.

use super::{
    memory::ResourceMemory,
    survival::{self, Earlier, Fate, Holding},
};
use crate::{Result, Size, cl::Context, sketch::plan::Plan};

#[derive(Clone, Default)]
pub struct State {
    /// The memory of each resource of the plan, if it has any.
    pub memories: Vec<Option<ResourceMemory>>,
    /// What each of those resources is.
    holdings: Vec<Holding>,
    /// The state of passes that have been left out.
    shelf: Vec<(Holding, ResourceMemory)>,
    /// The names of the `once` passes that have run, even if they have been left out since.
    spent: Vec<String>,
    /// For each pass of the plan, whether it is a `once` pass that has run.
    pub is_spent: Vec<bool>,
    /// What `is_spent` was at the checkpoint, if there is one.
    checkpoint: Option<Vec<bool>>,
}

impl State {
    /// The state for `plan` on this `canvas`, with what survives of this one, which is that of the plan `before`.
    /// If this fails, the earlier state is as good as it was.
    pub fn hand_down(
        &self,
        context: &Context,
        queue: &ocl::Queue,
        before: &Plan,
        plan: &Plan,
        canvas: Size,
    ) -> Result<Self> {
        let in_use = self.holdings.iter().zip(&self.memories).filter_map(|(holding, it)| Some((holding, it.as_ref()?)));
        let shelved = self.shelf.iter().map(|(holding, memory)| (holding, memory));
        let (holdings, sources): (Vec<_>, Vec<_>) =
            in_use.chain(shelved).map(|(holding, memory)| (holding.clone(), memory)).unzip();
        let earlier = Earlier { holdings, spent: self.spent_names(before) };
        let survival = survival::decide(&earlier, plan, canvas);

        let mut memories = Vec::new();
        for (index, (resource, &fate)) in plan.resources.iter().zip(&survival.fates).enumerate() {
            if !plan.has_memory(index) {
                memories.push(None);
                continue;
            }
            let mut memory = match fate {
                Fate::Kept(source) | Fate::Refilled(source) => sources[source].clone(),
                Fate::New => ResourceMemory::new(context, queue, resource, canvas)?,
                Fate::Resized(source) => {
                    sources[source].resized(context, queue, resource, earlier.holdings[source].canvas, canvas)?
                }
            };
            memory.fit_previous(context, queue, resource, canvas)?;
            memories.push(Some(memory));
        }
        // This changes memory that the earlier state shares, so it waits until nothing else can fail.
        for (memory, fate) in memories.iter_mut().zip(&survival.fates) {
            if let (Some(memory), Fate::Refilled(_)) = (memory, fate) {
                memory.drop_checkpoint();
                memory.reset(queue)?;
            }
        }

        let shelve = |&source: &usize| {
            let mut memory = sources[source].clone();
            memory.drop_checkpoint();
            (earlier.holdings[source].clone(), memory)
        };
        let holding = |(index, &has_evolved)| Holding::new(plan, index, canvas, has_evolved);
        let is_left_out = |name: &&String| plan.passes.iter().all(|pass| pass.name != **name);
        Ok(Self {
            memories,
            holdings: survival.has_evolved.iter().enumerate().map(holding).collect(),
            shelf: survival.shelved.iter().map(shelve).collect(),
            spent: earlier.spent.iter().filter(is_left_out).cloned().collect(),
            checkpoint: self.checkpoint.is_some().then(|| survival.spent.clone()),
            is_spent: survival.spent,
        })
    }

    /// The `once` passes that have run, as of the checkpoint if there is one. `plan` is this state's own.
    fn spent_names(&self, plan: &Plan) -> Vec<String> {
        let passes = plan.passes.iter().zip(self.checkpoint.as_ref().unwrap_or(&self.is_spent));
        let names = passes.filter(|&(_, &is_spent)| is_spent).map(|(pass, _)| pass.name.clone());
        names.chain(self.spent.iter().cloned()).collect()
    }
}

#[cfg(feature = "window")]
impl State {
    /// Clears the state, and lets the `once` passes run again.
    pub fn restart(&mut self, queue: &ocl::Queue, plan: &Plan) -> Result<()> {
        self.is_spent.fill(false);
        self.spent.clear();
        self.shelf.clear();
        self.drop_checkpoint();
        for (index, holding) in self.holdings.iter_mut().enumerate() {
            holding.has_evolved = plan.evolves(index);
        }
        for memory in self.memories.iter().flatten() {
            memory.reset(queue)?;
        }
        Ok(())
    }

    /// Remembers the state, so that the next frame can be computed again after a [`Self::rewind`].
    pub fn checkpoint(&mut self, context: &Context, queue: &ocl::Queue, plan: &Plan) -> Result<()> {
        self.checkpoint = Some(self.is_spent.clone());
        for (index, (memory, holding)) in self.memories.iter_mut().zip(&self.holdings).enumerate() {
            match memory {
                Some(memory) if plan.is_state(index) => {
                    memory.checkpoint(context, queue, &holding.resource, holding.canvas)?;
                }
                Some(memory) => memory.drop_checkpoint(),
                None => {}
            }
        }
        Ok(())
    }

    pub fn has_checkpoint(&self) -> bool {
        self.checkpoint.is_some()
    }

    /// Goes back to the checkpoint, if there is one, and uses it up.
    pub fn rewind(&mut self, queue: &ocl::Queue) -> Result<()> {
        if let Some(is_spent) = self.checkpoint.take() {
            self.is_spent = is_spent;
        }
        for memory in self.memories.iter_mut().flatten() {
            memory.rewind(queue)?;
        }
        Ok(())
    }

    pub fn drop_checkpoint(&mut self) {
        self.checkpoint = None;
        for memory in self.memories.iter_mut().flatten() {
            memory.drop_checkpoint();
        }
    }
}
