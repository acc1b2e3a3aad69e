//! A buffer with a margin at each end. A near miss reads the margin and not the heap, and a stray write shows there.

use std::ops::{Range, RangeInclusive};

use crate::{
    Result,
    cl::{Buffer, Context},
};

/// Every byte of a margin that a kernel could write. It is nearly 0 as a float or a colour, but a written zero differs.
const PATTERN: u8 = 0x0b;
/// Every device can begin a sub-buffer at a multiple of this.
const ALIGNMENT: usize = 4096;
/// A margin is as long as its buffer, up to one row of the widest canvas in `float4`.
const LONGEST_MARGIN: usize = 1 << 18;
/// How much of a margin is looked at. One that is longer only makes room for a wrong guess.
const LONGEST_CHECK: usize = 1 << 20;
/// The most that every device takes for a `constant` pointer. A margin must not take a table past it.
const CONSTANT: usize = 1 << 16;

/// The bytes of a buffer and of its margins.
#[derive(Clone, Copy)]
pub struct Extents {
    before: usize,
    used: usize,
    after: usize,
    filler: u8,
}

/// What kernels may do to a buffer.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// Its layout is a guess, and a wrong one is out by up to four times.
    GuessedLayout {
        is_mutable: bool,
    },
}

impl Extents {
    pub fn new(used: usize, access: Access) -> Self {
        let margin = used.clamp(ALIGNMENT, LONGEST_MARGIN).next_multiple_of(ALIGNMENT);
        let after = match access {
            Access::GuessedLayout { .. } => used.saturating_mul(3).max(margin),
            Access::Read if used <= CONSTANT => margin.min(CONSTANT - used),
            _ => margin,
        };
        let is_mutable = matches!(access, Access::Write | Access::GuessedLayout { is_mutable: true });
        Self { before: margin, used, after, filler: if is_mutable { PATTERN } else { 0 } }
    }

    pub fn total(self) -> usize {
        self.used.saturating_add(self.after).saturating_add(self.before)
    }

    fn margins(self) -> [Range<usize>; 2] {
        [0..self.before, self.before + self.used..self.total()]
    }
}

pub struct GuardedBuffer {
    /// What kernels get. It begins after the first margin.
    pub inner: Buffer,
    whole: Buffer,
    extents: Extents,
}

impl GuardedBuffer {
    /// It holds zeros.
    pub fn new(context: &Context, queue: &ocl::Queue, mut extents: Extents) -> Result<Self> {
        // Oclgrind checks each access against the true ends of a buffer, which margins would move.
        if context.device.is_from("Oclgrind") {
            extents = Extents { before: 0, after: 0, ..extents };
        }
        let whole = Buffer::new(context, extents.total())?;
        let buffer = Self { inner: whole.tail(extents.before)?, whole, extents };
        buffer.clear(queue)?;
        buffer.mend_margins(queue)?;
        Ok(buffer)
    }

    /// Its length in bytes, without the margins.
    pub fn used(&self) -> usize {
        self.extents.used
    }

    pub fn clear(&self, queue: &ocl::Queue) -> Result<()> {
        self.inner.fill(queue, 0, 0..self.used())
    }

    pub fn mend_margins(&self, queue: &ocl::Queue) -> Result<()> {
        for margin in self.extents.margins() {
            self.whole.fill(queue, self.extents.filler, margin)?;
        }
        Ok(())
    }

    /// The first and last byte of a margin that kernels have written, counted from the buffer's start.
    /// Waits for the queue.
    pub fn stray_bytes(&self, queue: &ocl::Queue) -> Result<Option<RangeInclusive<i64>>> {
        let Extents { before, filler, .. } = self.extents;
        for Range { start, end } in self.extents.margins().into_iter().filter(|margin| !margin.is_empty()) {
            let bytes = self.whole.read(queue, start..end.min(start + LONGEST_CHECK))?;
            // Comparing whole slices is far quicker than a search.
            if bytes == vec![filler; bytes.len()] {
                continue;
            }
            let offset = |at: Option<usize>| (start + at.unwrap_or(0)) as i64 - before as i64;
            let is_stray = |&byte: &u8| byte != filler;
            return Ok(Some(offset(bytes.iter().position(is_stray))..=offset(bytes.iter().rposition(is_stray))));
        }
        Ok(None)
    }
}
