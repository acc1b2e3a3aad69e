//! A width and a height in pixels.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Error, UsageError};

/// A width and a height in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Size {
    /// Pixels across.
    pub width: u32,
    /// Pixels down.
    pub height: u32,
}

impl Size {
    /// The longest side of a canvas, an image or an export. A device may allow less.
    pub const MAX_SIDE: u32 = 16384;

    /// A size of `width` by `height`.
    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }

    /// The number of pixels.
    pub const fn area(self) -> usize {
        self.width as usize * self.height as usize
    }

    /// Whether this is at least one pixel and no larger than `limit` on either side.
    pub(crate) fn fits(self, limit: Self) -> bool {
        (1..=limit.width).contains(&self.width) && (1..=limit.height).contains(&self.height)
    }

    /// This size, if each side is from 1 to [`Self::MAX_SIDE`].
    #[cfg(feature = "sketch")]
    pub(crate) fn checked(self) -> Result<Self, Error> {
        if self.fits(Self::new(Self::MAX_SIDE, Self::MAX_SIDE)) {
            return Ok(self);
        }
        Err(crate::LimitError::Side(self).into())
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// Reads `320x180`.
impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let sides = text.split_once(['x', 'X', '×']).map(|(w, h)| (w.trim().parse(), h.trim().parse()));
        match sides {
            Some((Ok(width @ 1..), Ok(height @ 1..))) => Ok(Self { width, height }),
            _ => Err(UsageError::NotASize(text.into()).into()),
        }
    }
}
