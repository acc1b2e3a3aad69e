//! A program with its state on the device, computing one frame after another.

use std::{rc::Rc, sync::Arc};

use super::{
    Moment, Time,
    convert::{Converter, Look},
    feeds::Feeds,
    launch::{ArgumentSources, Launcher},
    limits,
    memory::{Allocation, ResourceMemory},
    state::State,
};
use crate::{
    Result, Size,
    cl::{Arg, Context, Event, Image, Kernel, Program, Queue},
    pixels::Format,
    sketch::{
        array::{Array, ArrayType},
        debug,
        number::Number,
        plan::{Plan, Resource, Shape, Values},
    },
};

/// A resource that is shown in place of the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inspection {
    pub resource: usize,
    /// The values that are black and white, unless they are the resource's own.
    pub range: Option<(f64, f64)>,
}

/// What the passes get for a screen that has eight bits.
#[derive(Clone, Copy, PartialEq)]
pub enum Screen {
    Own,
    /// An image of floats, which keeps the values that eight bits would lose.
    Wide,
}

pub struct Runner {
    pub plan: Arc<Plan>,
    pub canvas: Size,
    pub program: Arc<Program>,
    pub inspection: Option<Inspection>,
    pub feeds: Feeds,
    /// The stand-in for [`Screen::Wide`], once it has been needed.
    wide_screen: Option<ResourceMemory>,
    /// The kernel that shows where each pass's printing begins, if somebody is listening.
    marker: Option<Kernel>,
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
        let inspection = earlier.and_then(|earlier| earlier.inspection_under(&plan));
        let state = match earlier {
            Some(earlier) => earlier.state.hand_down(context, &queue, &earlier.plan, &plan, canvas)?,
            None => State::default().hand_down(context, &queue, &plan, &plan, canvas)?,
        };
        let runner = Self {
            params: plan.params.iter().map(|param| param.default.clone()).collect(),
            feeds: Feeds::new(&plan, canvas, earlier.map(|earlier| &earlier.feeds)),
            context: context.clone(),
            plan,
            canvas,
            program,
            inspection,
            wide_screen: None,
            marker: None,
            launchers,
            state,
            converter,
            queue,
        };
        if earlier.is_some() {
            // What the earlier program did must not be blamed on this one.
            runner.mend_margins()?;
        }
        Ok(runner)
    }

    /// The inspection that would go on under another `plan`.
    pub fn inspection_under(&self, plan: &Plan) -> Option<Inspection> {
        let inspection = self.inspection?;
        Some(Inspection {
            resource: plan.resource_named(&self.plan.resources[inspection.resource].name)?,
            ..inspection
        })
    }

    /// The same program and values under `plan`, which has the same parameters, with a queue and state of its own.
    pub fn fresh_copy(&self, plan: Arc<Plan>) -> Result<Self> {
        let copy = Self::new(&self.context, self.program.clone(), plan, self.canvas, None)?;
        let mut feeds = Feeds::new(&copy.plan, self.canvas, Some(&self.feeds));
        feeds.fps = self.feeds.fps;
        Ok(Self { params: self.params.clone(), feeds, ..copy })
    }

    pub fn queue(&self) -> Rc<Queue> {
        self.queue.clone()
    }

    pub fn set_values(&mut self, values: &Values) {
        self.params = self.plan.params.iter().map(|param| param.value(values)).collect();
    }

    /// Enqueues one frame into `target`, adding a marker to `marks` after each pass.
    pub fn frame(&mut self, moment: &Moment, target: &Image, marks: Option<&mut Vec<Event>>) -> Result<()> {
        self.with_screen(self.usual_screen(), target, |runner| {
            runner.begin_frame(moment, target)?;
            runner.run_passes(moment, target, marks)
        })
    }

    /// [`Self::frame`] over whatever the screen holds, as the vendors' samples do it.
    #[cfg(feature = "cli")]
    pub fn frame_uncleared(&mut self, moment: &Moment, target: &Image) -> Result<()> {
        self.feed(moment)?;
        self.with_screen(Screen::Own, target, |runner| runner.run_passes(moment, target, None))
    }

    fn run_passes(&mut self, moment: &Moment, target: &Image, mut marks: Option<&mut Vec<Event>>) -> Result<()> {
        for pass in 0..self.plan.passes.len() {
            self.run_pass(pass, moment, target)?;
            if let Some(marks) = &mut marks {
                marks.push(Event::marker(&self.queue)?);
            }
        }
        Ok(())
    }

    /// While a resource is inspected, the target has that resource's size and can't be the screen.
    pub(super) fn usual_screen(&self) -> Screen {
        if self.inspection.is_some() { Screen::Wide } else { Screen::Own }
    }

    /// Has `draw` run a frame's passes on this kind of `screen`, and puts what is to be shown into `target`.
    pub(super) fn with_screen(
        &mut self,
        screen: Screen,
        target: &Image,
        draw: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if screen == Screen::Own || !self.plan.has_narrow_screen() {
            draw(self)?;
            self.mark(debug::END_OF_FRAME)?;
            return self.convert(target);
        }
        let index = self.plan.screen;
        let resource = widened(&self.plan.resources[index]);
        let wide = match &self.wide_screen {
            Some(wide) => wide.clone(),
            None => self
                .wide_screen
                .insert(ResourceMemory::new(&self.context, &self.queue, &resource, self.canvas)?)
                .clone(),
        };
        let own = self.state.memories[index].replace(wide.clone());
        let drawn = draw(self);
        self.state.memories[index] = own;
        drawn?;
        self.mark(debug::END_OF_FRAME)?;
        if self.inspection.is_none() {
            let narrow = match self.state.memories[index].as_ref().map(|memory| &*memory.current) {
                Some(Allocation::Image(image)) => image,
                _ => target,
            };
            self.converter.convert(&self.queue, &wide.current, &resource, Look::Copy, self.canvas, narrow)?;
        }
        self.convert(target)
    }

    fn mark(&self, pass: i32) -> Result<()> {
        match &self.marker {
            Some(kernel) => kernel.run(&self.queue, Size::new(1, 1), &[Arg::Bytes(&pass.to_ne_bytes())]),
            None => Ok(()),
        }
    }

    fn feed(&mut self, moment: &Moment) -> Result<()> {
        self.feeds.fill(&self.queue, &self.plan, self.canvas, &mut self.state.memories, moment.time.seconds)
    }

    /// The first step of a frame: it fills the moving inputs, and clears the screen.
    pub fn begin_frame(&mut self, moment: &Moment, target: &Image) -> Result<()> {
        self.feed(moment)?;
        match &mut self.state.memories[self.plan.screen] {
            None => target.clear(&self.queue),
            Some(memory) if self.plan.resets_screen && !self.plan.resources[self.plan.screen].is_fed() => {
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
        self.mark(index as i32)?;
        self.state.is_spent[index] = pass.once;
        // When it runs again after an edit, it must give what it gives in an export.
        let first =
            pass.once.then(|| Moment { time: Time { dt: moment.time.dt, ..Time::default() }, ..moment.clone() });
        let sources = ArgumentSources {
            context: &self.context,
            queue: &self.queue,
            moment: first.as_ref().unwrap_or(moment),
            canvas: self.canvas,
            params: &self.params,
            loudness: self.feeds.loudness,
            palette: &self.converter.palette,
            palette_size: self.plan.palette.as_ref().map_or(0, |palette| palette.colours.len()),
            target: target.mem(),
        };
        self.launchers[index].run(pass, &sources, &mut self.state.memories)
    }

    /// The last step of a frame: it puts the picture into `target`, unless the passes have written it there.
    pub fn convert(&self, target: &Image) -> Result<()> {
        let (index, look) = match self.inspection {
            Some(Inspection { resource, range }) => (resource, Look::Values(range)),
            None => (self.plan.screen, Look::Picture),
        };
        let Some(memory) = self.memory(index) else { return Ok(()) };
        self.converter.convert(&self.queue, &memory.current, &self.plan.resources[index], look, self.canvas, target)
    }

    /// The memory that the last frame left the resource with this index in, unless that was the target.
    fn memory(&self, index: usize) -> Option<&ResourceMemory> {
        let stand_in = self.wide_screen.as_ref().filter(|_| index == self.plan.screen && self.inspection.is_some());
        stand_in.or(self.state.memories[index].as_ref())
    }

    /// Each resource that has memory, with its index.
    pub(super) fn memories(&self) -> impl Iterator<Item = (usize, &ResourceMemory)> {
        self.state.memories.iter().enumerate().filter_map(|(index, memory)| Some((index, memory.as_ref()?)))
    }

    pub fn array_type(&self, index: usize) -> ArrayType {
        let resource = &self.plan.resources[index];
        match self.memory(index).map(|memory| &*memory.current) {
            Some(Allocation::Image(image)) if image.format == Format::Rgba32F => {
                widened(resource).array_type(self.canvas)
            }
            _ => resource.array_type(self.canvas),
        }
    }

    /// The numbers in the resource with this index, unless it is written straight into the target. Waits for the queue.
    pub fn array(&self, index: usize) -> Result<Option<Array>> {
        let Some(memory) = self.memory(index) else { return Ok(None) };
        Ok(Some(Array { of_type: self.array_type(index), bytes: memory.current.read(&self.queue)? }))
    }

    /// Whether the pass with this index runs once, and has done so.
    pub fn is_spent(&self, index: usize) -> bool {
        self.state.is_spent[index]
    }
}

/// `image`, with floats for its channels.
fn widened(image: &Resource) -> Resource {
    let mut wide = image.clone();
    if let Shape::Image { format, .. } = &mut wide.shape {
        *format = Format::Rgba32F;
    }
    wide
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

    /// The size of the target that frames need: the canvas's, or that of the inspected resource.
    pub fn shown_size(&self) -> Size {
        self.plan.shown_size(self.inspection.map(|it| it.resource), self.canvas)
    }

    /// Clears the state, and lets the `once` passes run again.
    pub fn restart(&mut self) -> Result<()> {
        self.feeds.forget_given();
        self.feeds.forget_failed();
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

    /// Has what the kernels print marked with its pass and its frame from now on, for a listener to sort.
    pub fn mark_speech(&mut self) -> Result<()> {
        if self.plan.may_speak() {
            self.marker = Some(self.program.kernel(debug::MARK_KERNEL)?);
        }
        Ok(())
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
