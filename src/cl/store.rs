//! A resource's memory on the device.

use std::rc::Rc;

use ocl::core::Mem;

use super::{Buffer, Context, Image};
use crate::{
    Result, Size,
    sketch::plan::{Resource, Shape},
};

/// An image, or a buffer and the number of its bytes that a kernel may use.
///
/// The rest of a buffer is a guard: it stays zero unless a kernel writes out of bounds, and until then it takes
/// small overruns that would otherwise land on something else.
pub enum Memory {
    Image(Image),
    Buffer(Buffer, usize),
}

impl Memory {
    fn new(context: &Context, queue: &ocl::Queue, resource: &Resource, canvas: Size) -> Result<Rc<Self>> {
        Ok(Rc::new(match &resource.shape {
            Shape::Image { format, size } => Self::Image(Image::new(context, size.unwrap_or(canvas), *format)?),
            shape @ Shape::Buffer { .. } => {
                let buffer = Buffer::new(context, footprint(resource, canvas))?;
                buffer.clear(queue, buffer.bytes)?;
                Self::Buffer(buffer, shape.bytes(canvas))
            }
        }))
    }

    pub fn mem(&self) -> &Mem {
        match self {
            Self::Image(image) => image.mem(),
            Self::Buffer(buffer, _) => buffer.mem(),
        }
    }

    /// Its bytes, without a buffer's guard. Waits for the queue.
    pub fn read(&self, queue: &ocl::Queue) -> Result<Vec<u8>> {
        match self {
            Self::Image(image) => image.read_bytes(queue),
            Self::Buffer(buffer, used) => buffer.read(queue, 0..*used),
        }
    }

    fn clear(&self, queue: &ocl::Queue) -> Result<()> {
        match self {
            Self::Image(image) => image.clear(queue),
            Self::Buffer(buffer, used) => buffer.clear(queue, used.next_multiple_of(128)),
        }
    }

    fn copy_to(&self, queue: &ocl::Queue, other: &Self) -> Result<()> {
        match (self, other) {
            (Self::Image(from), Self::Image(to)) => from.copy_to(queue, to),
            (Self::Buffer(from, used), Self::Buffer(to, _)) => from.copy_to(queue, to, *used),
            _ => unreachable!("a store's memories have one shape"),
        }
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

#[derive(Clone)]
pub struct Store {
    pub current: Rc<Memory>,
    /// What `prev_X` gets.
    pub previous: Option<Rc<Memory>>,
    /// A copy of its picture or values, if it has any and passes may change it.
    first: Option<Rc<Memory>>,
    /// Whether it was given a picture or values.
    is_filled: bool,
    checkpoint: Option<Rc<Memory>>,
}

impl Store {
    pub fn new(context: &Context, queue: &ocl::Queue, resource: &Resource, canvas: Size) -> Result<Self> {
        let memory = || Memory::new(context, queue, resource, canvas);
        let (current, contents) = (memory()?, resource.contents(canvas)?);
        match (&*current, &contents) {
            (Memory::Image(image), Some(bytes)) => image.write(queue, bytes)?,
            (Memory::Buffer(buffer, _), Some(bytes)) => buffer.write(queue, bytes)?,
            (Memory::Image(image), None) => image.clear(queue)?,
            (Memory::Buffer(..), None) => {}
        }
        let is_filled = contents.is_some();
        let first = (is_filled && resource.is_mutable).then(memory).transpose()?;
        first.iter().try_for_each(|first| current.copy_to(queue, first))?;
        Ok(Self { current, previous: None, first, is_filled, checkpoint: None })
    }

    /// Makes or frees the memory for `prev_X`.
    pub fn fit_previous(
        &mut self,
        context: &Context,
        queue: &ocl::Queue,
        resource: &Resource,
        canvas: Size,
    ) -> Result<()> {
        if resource.has_previous != self.previous.is_some() {
            self.previous = resource.has_previous.then(|| Memory::new(context, queue, resource, canvas)).transpose()?;
        }
        Ok(())
    }

    /// Goes back to what it first held.
    pub fn reset(&self, queue: &ocl::Queue) -> Result<()> {
        match &self.first {
            Some(first) => first.copy_to(queue, &self.current),
            None if self.is_filled => Ok(()),
            None => self.current.clear(queue),
        }
    }

    /// Makes the current memory the previous one, and leaves the current one with old content.
    pub fn swap(&mut self) {
        if let Some(previous) = &mut self.previous {
            std::mem::swap(&mut self.current, previous);
        }
    }

    pub fn copy_to_previous(&self, queue: &ocl::Queue) -> Result<()> {
        self.previous.iter().try_for_each(|previous| self.current.copy_to(queue, previous))
    }

    pub fn checkpoint(
        &mut self,
        context: &Context,
        queue: &ocl::Queue,
        resource: &Resource,
        canvas: Size,
    ) -> Result<()> {
        let saved = self.checkpoint.take().map_or_else(|| Memory::new(context, queue, resource, canvas), Ok)?;
        self.current.copy_to(queue, self.checkpoint.insert(saved))
    }

    /// Goes back to the checkpoint, if there is one, and uses it up.
    pub fn rewind(&mut self, queue: &ocl::Queue) -> Result<()> {
        self.checkpoint.take().map_or(Ok(()), |saved| saved.copy_to(queue, &self.current))
    }

    pub fn drop_checkpoint(&mut self) {
        self.checkpoint = None;
    }

    /// Whether a kernel has written to a buffer's guard. Waits for the queue.
    pub fn is_overrun(&self, queue: &ocl::Queue) -> Result<bool> {
        for memory in [&self.current].into_iter().chain(&self.previous) {
            if let Memory::Buffer(buffer, used) = &**memory
                && buffer.read(queue, *used..buffer.bytes)?.iter().any(|&byte| byte != 0)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
