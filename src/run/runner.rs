//! A program with its state on the device, computing one frame after another.

use std::{rc::Rc, sync::Arc};

use super::{
    Moment,
    convert::Converter,
    launch::{ArgumentSources, Launcher},
    limits,
    memory::ResourceMemory,
    survival::{self, Earlier, Fate},
};
use crate::{
    Result, Size,
    cl::{Context, Event, Image, Program, Queue},
    sketch::{
        number::Number,
        plan::{Pass, Plan, Values},
    },
};

pub struct Runner {
    pub plan: Arc<Plan>,
    pub canvas: Size,
    pub program: Arc<Program>,
    /// The resource to show in place of the screen.
    pub inspected: Option<usize>,
    params: Vec<Vec<Number>>,
    launchers: Vec<Launcher>,
    /// For each pass, whether it is a `once` pass that has run.
    spent: Vec<bool>,
    /// What `spent` was at the checkpoint, if there is one.
    checkpoint: Option<Vec<bool>>,
    /// The memory of each resource. The screen has none if it is written in place.
    memories: Vec<Option<ResourceMemory>>,
    converter: Rc<Converter>,
    queue: Rc<Queue>,
    pub context: Context,
}

impl Runner {
    /// Prepares `program` to run on a canvas of this size. It takes over the queue of an `earlier` runner, and the
    /// state that survives. If this fails, the earlier runner is as good as before.
    pub fn new(
        context: &Context,
        program: Arc<Program>,
        plan: Arc<Plan>,
        canvas: Size,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        limits::check(context, &plan, canvas)?;
        let queue = match earlier {
            Some(earlier) => earlier.queue.clone(),
            None => Rc::new(context.queue()?),
        };
        let survival = survival::decide(earlier.map(Self::as_earlier).as_ref(), &plan, canvas);
        let mut memories = Vec::new();
        for (index, (resource, &fate)) in plan.resources.iter().zip(&survival.fates).enumerate() {
            if index == plan.screen && plan.is_direct() {
                memories.push(None);
                continue;
            }
            let inherited = match (fate, earlier) {
                (Fate::Kept(source) | Fate::Refilled(source), Some(earlier)) => earlier.memories[source].clone(),
                _ => None,
            };
            let mut memory = match inherited {
                Some(memory) => memory,
                None => ResourceMemory::new(context, &queue, resource, canvas)?,
            };
            memory.fit_previous(context, &queue, resource, canvas)?;
            memories.push(Some(memory));
        }
        let mut runner = Self {
            launchers: plan.passes.iter().map(|pass| Launcher::new(context, &program, pass)).collect::<Result<_>>()?,
            converter: Converter::new(context, &queue, &plan, canvas, earlier.map(|earlier| &earlier.converter))?,
            params: plan.params.iter().map(|param| param.default.clone()).collect(),
            checkpoint: earlier.is_some_and(|earlier| earlier.checkpoint.is_some()).then(|| survival.spent.clone()),
            inspected: earlier
                .and_then(|earlier| plan.resource_named(&earlier.plan.resources[earlier.inspected?].name)),
            context: context.clone(),
            plan,
            canvas,
            program,
            spent: survival.spent,
            memories,
            queue,
        };
        // This changes memory that the earlier runner shares, so it waits until nothing else can fail.
        for (memory, fate) in runner.memories.iter_mut().zip(survival.fates) {
            if let (Some(memory), Fate::Refilled(_)) = (memory, fate) {
                memory.drop_checkpoint();
                memory.reset(&runner.queue)?;
            }
        }
        Ok(runner)
    }

    fn as_earlier(&self) -> Earlier<'_> {
        Earlier { plan: &self.plan, canvas: self.canvas, spent: self.checkpoint.as_ref().unwrap_or(&self.spent) }
    }

    /// The same program and values under `plan`, which has the same parameters, with a queue and state of its own.
    pub fn fresh_copy(&self, plan: Arc<Plan>) -> Result<Self> {
        let copy = Self::new(&self.context, self.program.clone(), plan, self.canvas, None)?;
        Ok(Self { params: self.params.clone(), ..copy })
    }

    pub fn queue(&self) -> Rc<Queue> {
        self.queue.clone()
    }

    pub fn set_values(&mut self, values: &Values) {
        self.params = self.plan.params.iter().map(|param| param.value(values)).collect();
    }

    /// Enqueues one frame into `target`, adding a marker to `marks` after each pass.
    pub fn frame(&mut self, moment: &Moment, target: &Image, marks: Option<&mut Vec<Event>>) -> Result<()> {
        self.clear_screen(target)?;
        self.frame_uncleared(moment, target, marks)
    }

    /// [`Self::frame`] over whatever the screen holds, as the vendors' samples do it.
    pub fn frame_uncleared(
        &mut self,
        moment: &Moment,
        target: &Image,
        mut marks: Option<&mut Vec<Event>>,
    ) -> Result<()> {
        for pass in 0..self.plan.passes.len() {
            self.run_pass(pass, moment, target)?;
            if let Some(marks) = &mut marks {
                marks.push(Event::marker(&self.queue)?);
            }
        }
        self.convert(target)
    }

    /// The first step of a frame.
    pub fn clear_screen(&mut self, target: &Image) -> Result<()> {
        match &mut self.memories[self.plan.screen] {
            None => target.clear(&self.queue),
            Some(memory) if self.plan.resets_screen => {
                memory.swap();
                memory.reset(&self.queue)
            }
            Some(_) => Ok(()),
        }
    }

    /// Enqueues the pass with this index, unless it runs once and has done so.
    pub fn run_pass(&mut self, index: usize, moment: &Moment, target: &Image) -> Result<()> {
        let pass = &self.plan.passes[index];
        if self.spent[index] {
            return Ok(());
        }
        self.spent[index] = pass.once;
        let sources = ArgumentSources {
            queue: &self.queue,
            moment,
            canvas: self.canvas,
            params: &self.params,
            palette: &self.converter.palette,
            palette_size: self.plan.palette.as_ref().map_or(0, |palette| palette.colours.len()),
            target: target.mem(),
        };
        self.launchers[index].run(pass, &sources, &mut self.memories)
    }

    /// The last step of a frame: it puts the picture into `target`, unless the passes have written it there.
    pub fn convert(&self, target: &Image) -> Result<()> {
        let shown = self.inspected.unwrap_or(self.plan.screen);
        let Some(memory) = &self.memories[shown] else { return Ok(()) };
        let resource = &self.plan.resources[shown];
        self.converter.convert(&self.queue, &memory.current, resource, shown == self.plan.screen, target)
    }

    /// The bytes of the resource with this index, unless it is written straight into the target. Waits for the queue.
    pub fn read(&self, index: usize) -> Result<Option<Vec<u8>>> {
        self.memories[index].as_ref().map(|memory| memory.current.read(&self.queue)).transpose()
    }

    /// Fails if one of `passes` has written past the end of a buffer. Waits for the queue.
    pub fn check_bounds(&self, passes: &[Pass]) -> Result<()> {
        for (index, memory) in self.memories.iter().enumerate() {
            let writers: Vec<_> = passes.iter().filter(|pass| pass.writes.contains(&index)).collect();
            if let Some(memory) = memory
                && !writers.is_empty()
                && memory.is_overrun(&self.queue)?
            {
                return Err(self.plan.explain_overrun(index, &writers, self.canvas).into());
            }
        }
        Ok(())
    }
}

#[cfg(feature = "window")]
impl Runner {
    /// Acquires the next image of `texture`, enqueues a frame into it, and releases it.
    pub fn frame_into(&mut self, moment: &Moment, texture: &mut crate::SharedTexture) -> Result<()> {
        let queue = self.queue();
        let mut acquired = texture.acquire(&queue)?;
        let (target, marks) = acquired.target_and_marks();
        self.frame(moment, target, marks)?;
        acquired.release()
    }

    /// Clears the state, and lets the `once` passes run again.
    pub fn restart(&mut self) -> Result<()> {
        self.spent.fill(false);
        self.drop_checkpoint();
        for memory in self.memories.iter().flatten() {
            memory.reset(&self.queue)?;
        }
        Ok(())
    }

    /// Remembers the state, so that the next frame can be computed again after a [`Self::rewind`].
    pub fn checkpoint(&mut self) -> Result<()> {
        self.checkpoint = Some(self.spent.clone());
        for (index, memory) in self.memories.iter_mut().enumerate() {
            if let Some(memory) = memory
                && self.plan.is_state(index)
            {
                memory.checkpoint(&self.context, &self.queue, &self.plan.resources[index], self.canvas)?;
            }
        }
        Ok(())
    }

    /// Goes back to the checkpoint, if there is one, and uses it up.
    pub fn rewind(&mut self) -> Result<()> {
        if let Some(spent) = self.checkpoint.take() {
            self.spent = spent;
        }
        for memory in self.memories.iter_mut().flatten() {
            memory.rewind(&self.queue)?;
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
