//! A program with its state on the device, computing one frame after another.

use std::{rc::Rc, sync::Arc};

use super::{
    Moment, Time,
    convert::Converter,
    launch::{ArgumentSources, Launcher},
    limits,
    state::State,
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
    state: State,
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
        let launchers =
            plan.passes.iter().map(|pass| Launcher::new(context, &program, pass, canvas)).collect::<Result<_>>()?;
        let converter = Converter::new(context, &queue, &plan, canvas, earlier.map(|earlier| &earlier.converter))?;
        let inspected = earlier.and_then(|it| plan.resource_named(&it.plan.resources[it.inspected?].name));
        let state = match earlier {
            Some(earlier) => earlier.state.hand_down(context, &queue, &earlier.plan, &plan, canvas)?,
            None => State::default().hand_down(context, &queue, &plan, &plan, canvas)?,
        };
        Ok(Self {
            params: plan.params.iter().map(|param| param.default.clone()).collect(),
            context: context.clone(),
            plan,
            canvas,
            program,
            inspected,
            launchers,
            state,
            converter,
            queue,
        })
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
        match &mut self.state.memories[self.plan.screen] {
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
        if self.state.is_spent[index] {
            return Ok(());
        }
        self.state.is_spent[index] = pass.once;
        // When it runs again after an edit, it must give what it gives in an export.
        let first =
            pass.once.then(|| Moment { time: Time { dt: moment.time.dt, ..Time::default() }, ..moment.clone() });
        let sources = ArgumentSources {
            queue: &self.queue,
            moment: first.as_ref().unwrap_or(moment),
            canvas: self.canvas,
            params: &self.params,
            palette: &self.converter.palette,
            palette_size: self.plan.palette.as_ref().map_or(0, |palette| palette.colours.len()),
            target: target.mem(),
        };
        self.launchers[index].run(pass, &sources, &mut self.state.memories)
    }

    /// The last step of a frame: it puts the picture into `target`, unless the passes have written it there.
    pub fn convert(&self, target: &Image) -> Result<()> {
        let shown = self.inspected.unwrap_or(self.plan.screen);
        let Some(memory) = &self.state.memories[shown] else { return Ok(()) };
        let resource = &self.plan.resources[shown];
        self.converter.convert(&self.queue, &memory.current, resource, shown == self.plan.screen, target)
    }

    /// The bytes of the resource with this index, unless it is written straight into the target. Waits for the queue.
    pub fn read(&self, index: usize) -> Result<Option<Vec<u8>>> {
        self.state.memories[index].as_ref().map(|memory| memory.current.read(&self.queue)).transpose()
    }

    /// Fails if one of `passes` has written past the end of a buffer. Waits for the queue.
    pub fn check_bounds(&self, passes: &[Pass]) -> Result<()> {
        for (index, memory) in self.state.memories.iter().enumerate() {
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
    /// Acquires the next image of `texture`, enqueues a frame for each of `moments` into it, and releases it.
    pub fn frames_into(&mut self, moments: &[Moment], texture: &mut crate::SharedTexture) -> Result<()> {
        let Some((shown, unseen)) = moments.split_last() else { return Ok(()) };
        let queue = self.queue();
        let mut acquired = texture.acquire(&queue)?;
        let (target, marks) = acquired.target_and_marks();
        for moment in unseen {
            self.frame(moment, target, None)?;
        }
        self.frame(shown, target, marks)?;
        acquired.release()
    }

    /// Clears the state, and lets the `once` passes run again.
    pub fn restart(&mut self) -> Result<()> {
        self.state.restart(&self.queue, &self.plan)
    }

    /// Lets those `once` passes run again whose work no other pass has built on.
    pub fn renew_tables(&mut self) -> Result<()> {
        self.state = self.state.hand_down(&self.context, &self.queue, &self.plan, &self.plan, self.canvas)?;
        Ok(())
    }

    /// The group of each pass. With `None`, the driver chooses.
    pub fn groups(&self) -> impl Iterator<Item = Option<[usize; 2]>> {
        self.launchers.iter().map(|launcher| launcher.group)
    }

    /// Forgets the launches so far, and says whether to keep those from now on for [`Self::launch_times`].
    pub fn keep_launches(&mut self, should_keep: bool) {
        for launcher in &mut self.launchers {
            launcher.launches = should_keep.then(Vec::new);
        }
    }

    /// How long the device took over the kept launches of each pass, which must have ended.
    pub fn launch_times(&self) -> impl Iterator<Item = std::time::Duration> {
        self.launchers.iter().map(|launcher| launcher.launches.iter().flatten().filter_map(Event::duration).sum())
    }

    /// Whether the pass with this index runs once, and has done so.
    pub fn is_spent(&self, index: usize) -> bool {
        self.state.is_spent[index]
    }

    /// Remembers the state, so that the next frame can be computed again after a [`Self::rewind`].
    pub fn checkpoint(&mut self) -> Result<()> {
        self.state.checkpoint(&self.context, &self.queue, &self.plan)
    }

    pub fn has_checkpoint(&self) -> bool {
        self.state.has_checkpoint()
    }

    /// Goes back to the checkpoint, if there is one, and uses it up.
    pub fn rewind(&mut self) -> Result<()> {
        self.state.rewind(&self.queue)
    }

    pub fn drop_checkpoint(&mut self) {
        self.state.drop_checkpoint();
    }
}
