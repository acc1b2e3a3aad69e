//! A resource's memory on the device.

use std::rc::Rc;

use ocl::core::Mem;

use crate::{
    Result, Size,
    cl::{Buffer, Context, Image},
    sketch::{
        Order,
        plan::{Resource, Shape},
    },
};

/// One copy of a resource.
pub enum Allocation {
    Image(Image),
    /// What follows the `used` bytes is a guard. It stays zero unless a kernel writes out of bounds, and it takes small
    /// overruns that would otherwise land on something else.
    Buffer {
        buffer: Buffer,
        used: usize,
    },
}

impl Allocation {
    fn new(context: &Context, queue: &ocl::Queue, resource: &Resource, canvas: Size) -> Result<Rc<Self>> {
        Ok(Rc::new(match &resource.shape {
            Shape::Image { format, size } => Self::Image(Image::new(context, size.unwrap_or(canvas), *format)?),
            Shape::Buffer { .. } => {
                let buffer = Buffer::new(context, footprint(resource, canvas))?;
                buffer.clear(queue, buffer.bytes)?;
                Self::Buffer { buffer, used: resource.shape.bytes(canvas) }
            }
        }))
    }

    pub fn mem(&self) -> &Mem {
        match self {
            Self::Image(image) => image.mem(),
            Self::Buffer { buffer, .. } => buffer.mem(),
        }
    }

    /// Its bytes, without a buffer's guard. Waits for the queue.
    pub fn read(&self, queue: &ocl::Queue) -> Result<Vec<u8>> {
        match self {
            Self::Image(image) => image.read_bytes(queue),
            Self::Buffer { buffer, used } => buffer.read(queue, 0..*used),
        }
    }

    fn clear(&self, queue: &ocl::Queue) -> Result<()> {
        match self {
            Self::Image(image) => image.clear(queue),
            Self::Buffer { buffer, used } => buffer.clear(queue, used.next_multiple_of(128)),
        }
    }

    fn copy_to(&self, queue: &ocl::Queue, other: &Self) -> Result<()> {
        match (self, other) {
            (Self::Image(from), Self::Image(to)) => from.copy_to(queue, to),
            (Self::Buffer { buffer: from, used }, Self::Buffer { buffer: to, .. }) => from.copy_to(queue, to, *used),
            _ => unreachable!("the copies of a resource have one shape"),
        }
    }
}

/// Copies the top left of `resource` from memory for the `old` canvas to memory for the `new`, as far as it fits.
fn copy_overlap(
    queue: &ocl::Queue,
    resource: &Resource,
    from: &Allocation,
    old: Size,
    to: &Allocation,
    new: Size,
) -> Result<()> {
    match (from, to) {
        (Allocation::Buffer { buffer: from, .. }, Allocation::Buffer { buffer: to, .. }) => {
            let view = resource.view();
            let lines = |canvas: Size| {
                let (length, count) = match view.order {
                    Order::Rows => (canvas.width, canvas.height),
                    Order::Columns => (canvas.height, canvas.width),
                };
                (length as usize * view.stride * view.scalar.bytes(), count as usize)
            };
            let (old_pitch, old_count) = lines(old);
            let (new_pitch, new_count) = lines(new);
            from.copy_lines_to(queue, old_pitch, to, new_pitch, old_count.min(new_count))
        }
        _ => from.copy_to(queue, to),
    }
}

/// The bytes that one copy of a resource takes, guard included.
pub fn footprint(resource: &Resource, canvas: Size) -> usize {
    /// The most that every device takes for a `constant` pointer. A guard must not take a table past it.
    const CONSTANT: usize = 1 << 16;
    let bytes = resource.shape.bytes(canvas);
    let guarded = bytes.saturating_add(bytes.clamp(4096, 1 << 18)) / 128 * 128;
    match resource.shape {
        Shape::Image { .. } => bytes,
        // A wrong guess at the layout is out by up to four times.
        Shape::Buffer { view, .. } if view.guessed => (4 * bytes).next_multiple_of(128),
        Shape::Buffer { .. } if !resource.is_mutable && bytes <= CONSTANT => guarded.min(CONSTANT),
        Shape::Buffer { .. } => guarded,
    }
}

/// Every copy of one resource. A clone shares them.
#[derive(Clone)]
pub struct ResourceMemory {
    pub current: Rc<Allocation>,
    /// What `prev_X` gets.
    pub previous: Option<Rc<Allocation>>,
    start: FirstContents,
    checkpoint: Option<Rc<Allocation>>,
}

/// How a resource gets back what it first held.
#[derive(Clone)]
enum FirstContents {
    Zeros,
    /// It holds a picture or values that no pass can change.
    Unchanging,
    Copy(Rc<Allocation>),
}

impl ResourceMemory {
    pub fn new(context: &Context, queue: &ocl::Queue, resource: &Resource, canvas: Size) -> Result<Self> {
        let current = Allocation::new(context, queue, resource, canvas)?;
        let contents = resource.contents(canvas)?;
        match (&*current, &contents) {
            (Allocation::Image(image), Some(bytes)) => image.write(queue, bytes)?,
            (Allocation::Buffer { buffer, .. }, Some(bytes)) => buffer.write(queue, bytes)?,
            (Allocation::Image(image), None) => image.clear(queue)?,
            (Allocation::Buffer { .. }, None) => {}
        }
        let start = match contents {
            None => FirstContents::Zeros,
            Some(_) if !resource.is_mutable => FirstContents::Unchanging,
            Some(_) => {
                let copy = Allocation::new(context, queue, resource, canvas)?;
                current.copy_to(queue, &copy)?;
                FirstContents::Copy(copy)
            }
        };
        Ok(Self { current, previous: None, start, checkpoint: None })
    }

    /// Memory for `resource` on a `new` canvas, with as much of this as fits. This is for the `old` one.
    pub fn resized(
        &self,
        context: &Context,
        queue: &ocl::Queue,
        resource: &Resource,
        old: Size,
        new: Size,
    ) -> Result<Self> {
        // Its pass may be left out for now, but it must be able to start afresh when that is back.
        let resource = &Resource { is_mutable: true, ..resource.clone() };
        let mut resized = Self::new(context, queue, resource, new)?;
        if let Some(saved) = &self.checkpoint {
            let copy = Allocation::new(context, queue, resource, new)?;
            resized.current.copy_to(queue, &copy)?;
            copy_overlap(queue, resource, saved, old, &copy, new)?;
            resized.checkpoint = Some(copy);
        }
        copy_overlap(queue, resource, &self.current, old, &resized.current, new)?;
        Ok(resized)
    }

    /// Makes or frees the memory for `prev_X`.
    pub fn fit_previous(
        &mut self,
        context: &Context,
        queue: &ocl::Queue,
        resource: &Resource,
        canvas: Size,
    ) -> Result<()> {
        if !resource.has_previous {
            self.previous = None;
        } else if self.previous.is_none() {
            self.previous = Some(Allocation::new(context, queue, resource, canvas)?);
        }
        Ok(())
    }

    /// Goes back to what it first held.
    pub fn reset(&self, queue: &ocl::Queue) -> Result<()> {
        match &self.start {
            FirstContents::Zeros => self.current.clear(queue),
            FirstContents::Unchanging => Ok(()),
            FirstContents::Copy(copy) => copy.copy_to(queue, &self.current),
        }
    }

    /// Makes the current memory the previous one, and leaves the current one with old content.
    pub fn swap(&mut self) {
        if let Some(previous) = &mut self.previous {
            std::mem::swap(&mut self.current, previous);
        }
    }

    pub fn copy_to_previous(&self, queue: &ocl::Queue) -> Result<()> {
        match &self.previous {
            Some(previous) => self.current.copy_to(queue, previous),
            None => Ok(()),
        }
    }

    #[cfg(feature = "window")]
    pub fn checkpoint(
        &mut self,
        context: &Context,
        queue: &ocl::Queue,
        resource: &Resource,
        canvas: Size,
    ) -> Result<()> {
        let saved = match self.checkpoint.take() {
            Some(saved) => saved,
            None => Allocation::new(context, queue, resource, canvas)?,
        };
        self.current.copy_to(queue, self.checkpoint.insert(saved))
    }

    /// Goes back to the checkpoint, if there is one, and uses it up.
    #[cfg(feature = "window")]
    pub fn rewind(&mut self, queue: &ocl::Queue) -> Result<()> {
        match self.checkpoint.take() {
            Some(saved) => saved.copy_to(queue, &self.current),
            None => Ok(()),
        }
    }

    pub fn drop_checkpoint(&mut self) {
        self.checkpoint = None;
    }

    /// Whether a kernel has written to a buffer's guard. Waits for the queue.
    pub fn is_overrun(&self, queue: &ocl::Queue) -> Result<bool> {
        for allocation in [&self.current].into_iter().chain(&self.previous) {
            if let Allocation::Buffer { buffer, used } = &**allocation
                && buffer.read(queue, *used..buffer.bytes)?.iter().any(|&byte| byte != 0)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
