//! A resource's memory on the device.

use std::{rc::Rc, sync::Arc};

use ocl::core::Mem;

use super::guard::{Access, Extents, GuardedBuffer};
use crate::{
    Result, Size,
    cl::{Context, Image, Upload},
    sketch::{
        Order,
        plan::{Resource, Shape},
    },
};

/// One copy of a resource.
pub enum Allocation {
    Image(Image),
    Buffer(Box<GuardedBuffer>),
}

impl Allocation {
    fn new(context: &Context, queue: &ocl::Queue, resource: &Resource, canvas: Size) -> Result<Rc<Self>> {
        Ok(Rc::new(match &resource.shape {
            Shape::Image { format, size } => Self::Image(Image::new(context, size.unwrap_or(canvas), *format)?),
            Shape::Buffer { .. } => Self::Buffer(GuardedBuffer::new(context, queue, extents(resource, canvas))?.into()),
        }))
    }

    pub fn mem(&self) -> &Mem {
        match self {
            Self::Image(image) => image.mem(),
            Self::Buffer(buffer) => buffer.inner.mem(),
        }
    }

    /// Its bytes, without a buffer's margins. Waits for the queue.
    pub fn read(&self, queue: &ocl::Queue) -> Result<Vec<u8>> {
        match self {
            Self::Image(image) => image.read_bytes(queue),
            Self::Buffer(buffer) => buffer.inner.read(queue, 0..buffer.used()),
        }
    }

    fn write(&self, queue: &ocl::Queue, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Image(image) => image.write(queue, bytes),
            Self::Buffer(buffer) => buffer.inner.write(queue, bytes),
        }
    }

    pub fn upload(&self, queue: &ocl::Queue, bytes: Arc<Vec<u8>>) -> Result<Upload> {
        match self {
            Self::Image(image) => Upload::to_image(queue, image, bytes),
            Self::Buffer(buffer) => Upload::to_buffer(queue, &buffer.inner, bytes),
        }
    }

    fn clear(&self, queue: &ocl::Queue) -> Result<()> {
        match self {
            Self::Image(image) => image.clear(queue),
            Self::Buffer(buffer) => buffer.clear(queue),
        }
    }

    fn copy_to(&self, queue: &ocl::Queue, other: &Self) -> Result<()> {
        match (self, other) {
            (Self::Image(from), Self::Image(to)) => from.copy_to(queue, to),
            (Self::Buffer(from), Self::Buffer(to)) => from.inner.copy_to(queue, &to.inner, from.used()),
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
        (Allocation::Buffer(from), Allocation::Buffer(to)) => {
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
            from.inner.copy_lines_to(queue, old_pitch, &to.inner, new_pitch, old_count.min(new_count))
        }
        _ => from.copy_to(queue, to),
    }
}

fn extents(buffer: &Resource, canvas: Size) -> Extents {
    let access = match buffer.is_mutable {
        is_mutable if buffer.view().guessed => Access::GuessedLayout { is_mutable },
        true => Access::Write,
        false => Access::Read,
    };
    Extents::new(buffer.shape.bytes(canvas), access)
}

/// The bytes that one copy of a resource takes, margins included.
pub fn footprint(resource: &Resource, canvas: Size) -> usize {
    match resource.shape {
        Shape::Image { .. } => resource.shape.bytes(canvas),
        Shape::Buffer { .. } => extents(resource, canvas).total(),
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
            (_, Some(bytes)) => current.write(queue, bytes)?,
            (Allocation::Image(image), None) => image.clear(queue)?,
            (Allocation::Buffer(_), None) => {}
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

    /// The copies that kernels get, if it is a buffer.
    pub fn buffers(&self) -> impl Iterator<Item = &GuardedBuffer> {
        [&self.current].into_iter().chain(&self.previous).filter_map(|allocation| match &**allocation {
            Allocation::Buffer(buffer) => Some(&**buffer),
            Allocation::Image(_) => None,
        })
    }
}
