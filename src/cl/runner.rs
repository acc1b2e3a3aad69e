//! A program with its state on the device, computing one frame after another.

use std::{rc::Rc, sync::Arc};

use super::{
    Context, Event, Image, Inputs, Program, Queue,
    launch::{Launcher, Scene},
    show::Show,
    store::{self, Store},
};
use crate::{
    Error, Result, Size,
    sketch::{
        number::Number,
        plan::{Binding, Pass, Plan, Resource, Shape, Values},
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
    /// `spent` at the checkpoint, if there is one.
    checkpoint: Option<Vec<bool>>,
    /// For each resource. The screen has none if it is written in place.
    stores: Vec<Option<Store>>,
    show: Rc<Show>,
    queue: Rc<Queue>,
    pub context: Context,
}

impl Runner {
    /// Prepares `program` to run on a canvas of this size. It takes over the queue of an `earlier` runner, and its
    /// resources where their shape is the same. If this fails, the earlier runner is as good as before.
    pub fn new(
        context: &Context,
        program: Arc<Program>,
        plan: Arc<Plan>,
        canvas: Size,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        check_limits(context, &plan, canvas)?;
        let queue = earlier.map_or_else(|| context.queue().map(Rc::new), |earlier| Ok(earlier.queue.clone()))?;
        let (mut stores, mut fresh) = (Vec::new(), Vec::new());
        for (index, resource) in plan.resources.iter().enumerate() {
            let kept = earlier.and_then(|earlier| earlier.store_like(resource, canvas, plan.is_written(index, false)));
            fresh.push(kept.is_none());
            stores.push(if index == plan.screen && plan.is_direct() {
                None
            } else {
                let mut store = kept.map_or_else(|| Store::new(context, &queue, resource, canvas), Ok)?;
                store.fit_previous(context, &queue, resource, canvas)?;
                Some(store)
            });
        }
        // A `once` pass runs again if it has something new to fill, or if no other pass owns what it fills: then
        // an edit to it shows, and no state is lost.
        let spent_before = |name: &str| {
            earlier.is_some_and(|it| {
                it.plan
                    .passes
                    .iter()
                    .zip(it.checkpoint.as_ref().unwrap_or(&it.spent))
                    .any(|(pass, &spent)| spent && pass.name == name)
            })
        };
        let spent: Vec<_> = (plan.passes.iter())
            .map(|pass| {
                let state = || pass.writes.iter().filter(|&&index| !(index == plan.screen && plan.resets_screen));
                pass.once
                    && spent_before(&pass.name)
                    && state().all(|&index| !fresh[index])
                    && state().any(|&index| plan.is_written(index, true))
            })
            .collect();
        let mut runner = Self {
            launchers: plan.passes.iter().map(|pass| Launcher::new(context, &program, pass)).collect::<Result<_>>()?,
            show: Show::new(context, &queue, &plan, canvas, earlier.map(|earlier| &earlier.show))?,
            params: plan.params.iter().map(|param| param.default.clone()).collect(),
            checkpoint: earlier.and_then(|earlier| earlier.checkpoint.as_ref()).map(|_| spent.clone()),
            inspected: earlier
                .and_then(|earlier| earlier.inspected.map(|index| &earlier.plan.resources[index].name))
                .and_then(|name| plan.resources.iter().position(|resource| resource.name == *name)),
            context: context.clone(),
            plan,
            canvas,
            program,
            spent,
            stores,
            queue,
        };
        // What only `once` passes write is about to be written again, and must start as it first did.
        let Self { plan, spent, stores, queue, .. } = &mut runner;
        for (index, store) in stores.iter_mut().enumerate().filter(|&(index, _)| !fresh[index]) {
            let is_table = plan.is_written(index, false) && !plan.is_written(index, true);
            let is_refilled =
                plan.passes.iter().zip(&*spent).all(|(pass, &spent)| !spent || !pass.writes.contains(&index));
            if let Some(store) = store.as_mut().filter(|_| is_table && is_refilled) {
                store.drop_checkpoint();
                store.reset(queue)?;
            }
        }
        Ok(runner)
    }

    fn store_like(&self, resource: &Resource, canvas: Size, is_written: bool) -> Option<Store> {
        let index = self.plan.resources.iter().position(|own| own.name == resource.name)?;
        let own = &self.plan.resources[index];
        let same_shape = match (&own.shape, &resource.shape) {
            (Shape::Image { format: a, size: x }, Shape::Image { format: b, size: y }) => {
                a == b && x.unwrap_or(self.canvas) == y.unwrap_or(canvas)
            }
            (Shape::Buffer { element: a, count, view: x }, Shape::Buffer { element: b, view: y, .. }) => {
                a == b
                    && (count.is_some() || self.canvas == canvas)
                    && (own.picture.is_none() || (x, self.canvas) == (y, canvas))
                    && own.shape.bytes(self.canvas) == resource.shape.bytes(canvas)
                    && x.guessed == y.guessed
            }
            _ => false,
        };
        let same_start = own.picture == resource.picture
            && own.values == resource.values
            && own.fill == resource.fill
            && own.is_mutable == resource.is_mutable
            && self.plan.is_written(index, false) == is_written;
        self.stores[index].clone().filter(|_| same_shape && same_start)
    }

    /// The same program and values, with a queue and state of its own.
    pub fn fresh_copy(&self) -> Result<Self> {
        self.fresh_copy_for(self.plan.clone())
    }

    /// [`Self::fresh_copy`] with another plan, which has the same parameters.
    pub fn fresh_copy_for(&self, plan: Arc<Plan>) -> Result<Self> {
        let copy = Self::new(&self.context, self.program.clone(), plan, self.canvas, None)?;
        Ok(Self { params: self.params.clone(), ..copy })
    }

    pub fn queue(&self) -> Rc<Queue> {
        self.queue.clone()
    }

    pub fn set_values(&mut self, values: &Values) {
        self.params = self.plan.params.iter().map(|param| param.value(values)).collect();
    }

    /// Clears the state, and lets the `once` passes run again.
    pub fn restart(&mut self) -> Result<()> {
        self.spent.fill(false);
        self.drop_checkpoint();
        self.stores.iter().flatten().try_for_each(|store| store.reset(&self.queue))
    }

    /// Remembers the state, so that the next frame can be computed again after a [`Self::rewind`].
    pub fn checkpoint(&mut self) -> Result<()> {
        self.checkpoint = Some(self.spent.clone());
        for (index, (store, resource)) in self.stores.iter_mut().zip(&self.plan.resources).enumerate() {
            if let Some(store) = store.as_mut().filter(|_| self.plan.is_state(index)) {
                store.checkpoint(&self.context, &self.queue, resource, self.canvas)?;
            }
        }
        Ok(())
    }

    /// Goes back to the checkpoint, if there is one, and uses it up.
    pub fn rewind(&mut self) -> Result<()> {
        if let Some(spent) = self.checkpoint.take() {
            self.spent = spent;
        }
        self.stores.iter_mut().flatten().try_for_each(|store| store.rewind(&self.queue))
    }

    pub fn drop_checkpoint(&mut self) {
        if self.checkpoint.take().is_some() {
            self.stores.iter_mut().flatten().for_each(Store::drop_checkpoint);
        }
    }

    /// Enqueues one frame into `target`, adding a marker to `marks` after each pass.
    pub fn frame(&mut self, inputs: &Inputs, target: &Image, marks: Option<&mut Vec<Event>>) -> Result<()> {
        self.clear_screen(target)?;
        self.frame_uncleared(inputs, target, marks)
    }

    /// [`Self::frame`] over whatever the screen holds, as the vendors' samples do it.
    pub fn frame_uncleared(
        &mut self,
        inputs: &Inputs,
        target: &Image,
        mut marks: Option<&mut Vec<Event>>,
    ) -> Result<()> {
        for pass in 0..self.plan.passes.len() {
            self.run_pass(pass, inputs, target)?;
            if let Some(marks) = &mut marks {
                marks.push(Event::marker(&self.queue)?);
            }
        }
        self.show(target)
    }

    /// The first step of a frame.
    pub fn clear_screen(&mut self, target: &Image) -> Result<()> {
        match &mut self.stores[self.plan.screen] {
            None => target.clear(&self.queue),
            Some(store) if self.plan.resets_screen => {
                store.swap();
                store.reset(&self.queue)
            }
            Some(_) => Ok(()),
        }
    }

    /// Enqueues the pass with this index, unless it runs once and has done so.
    pub fn run_pass(&mut self, index: usize, inputs: &Inputs, target: &Image) -> Result<()> {
        let pass = &self.plan.passes[index];
        if std::mem::replace(&mut self.spent[index], pass.once) {
            return Ok(());
        }
        let scene = Scene {
            queue: &self.queue,
            inputs,
            canvas: self.canvas,
            params: &self.params,
            palette: (&self.show.palette, self.plan.palette.as_ref().map_or(0, |palette| palette.colours.len())),
            target: target.mem(),
        };
        self.launchers[index].run(pass, &scene, &mut self.stores)
    }

    /// The last step of a frame.
    pub fn show(&self, target: &Image) -> Result<()> {
        let shown = self.inspected.unwrap_or(self.plan.screen);
        let Some(store) = &self.stores[shown] else { return Ok(()) };
        let source = (&*store.current, &self.plan.resources[shown]);
        self.show.draw(&self.context, &self.queue, source, shown == self.plan.screen, target)
    }

    /// The bytes of the resource with this index, unless it is written straight into the target. Waits for the queue.
    pub fn read(&self, index: usize) -> Result<Option<Vec<u8>>> {
        self.stores[index].as_ref().map(|store| store.current.read(&self.queue)).transpose()
    }

    /// Fails if one of `passes` has written past the end of a buffer. Waits for the queue.
    pub fn check_bounds(&self, passes: &[Pass]) -> Result<()> {
        for (index, store) in self.stores.iter().enumerate() {
            let writers: Vec<_> = passes.iter().filter(|pass| pass.writes.contains(&index)).collect();
            if let Some(store) = store.as_ref().filter(|_| !writers.is_empty())
                && store.is_overrun(&self.queue)?
            {
                return Err(self.plan.explain_overrun(index, &writers, self.canvas).into());
            }
        }
        Ok(())
    }
}

/// Refuses what the device can't hold or launch before anything is allocated: some drivers only fail later.
fn check_limits(context: &Context, plan: &Plan, canvas: Size) -> Result<()> {
    let device = &context.device;
    Image::check_size(context, canvas).map_err(|error| plan.size_place.error(error))?;
    let (mut total, mebibytes) = (4 * canvas.area() as u64, |bytes: u64| bytes >> 20);
    for resource @ Resource { name, place, shape, has_previous, .. } in &plan.resources {
        if let Shape::Image { size: Some(size), .. } = shape {
            Image::check_size(context, *size).map_err(|error| place.error(error))?;
        }
        let bytes = store::footprint(resource, canvas) as u64;
        total = total.saturating_add(bytes.saturating_mul(1 + u64::from(*has_previous)));
        for (needed, limit, what) in
            [(bytes, device.max_allocation(), "in one piece"), (total, device.memory(), "in all")]
        {
            if needed > limit {
                let (needed, limit) = (mebibytes(needed), mebibytes(limit));
                return Err(place
                    .error(format!("`{name}` needs {needed} MiB {what}, and {} has {limit}", device.name))
                    .into());
            }
        }
    }
    for pass in &plan.passes {
        let [across, down] = pass.items.on(canvas);
        let local: u64 = pass
            .bindings
            .iter()
            .map(|(_, binding)| if let Binding::Local(bytes) = *binding { bytes as u64 } else { 0 })
            .sum();
        let problem = match pass.group {
            _ if local > device.local_memory() => {
                format!("needs {local} bytes of local memory, and the device has {}", device.local_memory())
            }
            Some([x, y]) if (x * y) as u64 > device.max_group() => {
                format!("has groups of {x}x{y}, and the device's limit is {}", device.max_group())
            }
            Some([x, y]) if across % x != 0 || down % y != 0 => format!(
                "has {across}x{down} items, which groups of {x}x{y} don't divide: change `size`, `items` or `local`"
            ),
            _ => continue,
        };
        return Err(Error::from(pass.place.error(format!("`{}` {problem}", pass.name))));
    }
    Ok(())
}
