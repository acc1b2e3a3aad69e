//! A resource's numbers in host memory, with their true type and shape.

pub mod npy;
#[cfg(feature = "window")]
mod summary;

use std::fmt;

use serde::{Deserialize, Serialize};
#[cfg(feature = "window")]
pub use summary::Summary;

use super::{
    Order,
    number::{NumberType, Scalar},
    plan::{Resource, Shape},
    signature::Element,
};
use crate::Size;

/// An array has cells, which are pixels or the entries of a list, and each cell has the same members.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArrayType {
    pub extent: Extent,
    /// The fields of a struct, or else one member with no name that has every channel.
    pub members: Vec<Member>,
    pub cell_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Extent {
    Grid(Size, Order),
    List(usize),
}

/// Numbers of one type that lie side by side in a cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub offset: usize,
    pub scalar: Scalar,
    pub count: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Array {
    pub of_type: ArrayType,
    /// As the device has them.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

/// The cells that hold a NaN.
pub struct Nans {
    pub count: usize,
    pub first: usize,
}

impl Member {
    fn channels(scalar: Scalar, count: usize) -> Self {
        Self { name: String::new(), offset: 0, scalar, count }
    }

    /// Its bytes in `cell`.
    fn within<'a>(&self, cell: &'a [u8]) -> &'a [u8] {
        &cell[self.offset..][..self.count * self.scalar.bytes()]
    }
}

impl Element {
    fn members(&self) -> Vec<Member> {
        match self {
            &Self::Number(NumberType { scalar, lanes }) => vec![Member::channels(scalar, lanes)],
            Self::Struct { bytes, fields, .. } if fields.is_empty() => vec![Member::channels(Scalar::UChar, *bytes)],
            Self::Struct { fields, .. } => fields
                .chunk_by(|one, next| one.name == next.name)
                .map(|run| Member {
                    name: run[0].name.clone(),
                    offset: run[0].offset,
                    scalar: run[0].scalar,
                    count: run.len(),
                })
                .collect(),
        }
    }
}

impl Resource {
    pub fn array_type(&self, canvas: Size) -> ArrayType {
        let view = self.view();
        let (element, count) = match &self.shape {
            Shape::Image { format, size } => {
                return ArrayType {
                    extent: Extent::Grid(size.unwrap_or(canvas), Order::Rows),
                    members: vec![Member::channels(view.scalar, 4)],
                    cell_bytes: format.pixel_bytes(),
                };
            }
            Shape::Buffer { element, count, .. } => (element, count),
        };
        let pixel_bytes = view.stride * view.scalar.bytes();
        let grid = Extent::Grid(canvas, view.order);
        let (extent, members, cell_bytes) = match (count, element.number()) {
            (None, _) if pixel_bytes == element.bytes() => (grid, element.members(), pixel_bytes),
            (None, Some(NumberType { scalar, .. })) if pixel_bytes.is_multiple_of(element.bytes()) => {
                (grid, vec![Member::channels(scalar, pixel_bytes / scalar.bytes())], pixel_bytes)
            }
            _ => (Extent::List(self.shape.bytes(canvas) / element.bytes()), element.members(), element.bytes()),
        };
        ArrayType { extent, members, cell_bytes }
    }
}

impl Extent {
    pub fn cells(self) -> usize {
        match self {
            Self::Grid(size, _) => size.area(),
            Self::List(length) => length,
        }
    }

    /// Where in memory the cell is that comes at this `position` when they are counted along the rows.
    pub fn cell_at(self, position: usize) -> usize {
        match self {
            Self::Grid(Size { width, height }, Order::Columns) => {
                position % width as usize * height as usize + position / width as usize
            }
            _ => position,
        }
    }

    /// The size of a picture that has a pixel for each cell. A list is folded into a square.
    #[cfg(feature = "window")]
    pub fn picture_size(self) -> Size {
        match self {
            Self::Grid(size, _) => size,
            Self::List(length) => {
                let width = ((length as f64).sqrt().ceil() as u32).min(Size::MAX_SIDE);
                Size::new(width, (length.div_ceil(width as usize) as u32).min(Size::MAX_SIDE))
            }
        }
    }

    /// The place of a `cell`, as the user knows it.
    pub fn describe_cell(self, cell: usize) -> String {
        match self {
            Self::Grid(Size { width, .. }, Order::Rows) => {
                format!("{},{}", cell % width as usize, cell / width as usize)
            }
            Self::Grid(Size { height, .. }, Order::Columns) => {
                format!("{},{}", cell / height as usize, cell % height as usize)
            }
            Self::List(_) => format!("index {cell}"),
        }
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.cells(), if let Self::Grid(..) = self { "pixels" } else { "elements" })
    }
}

impl ArrayType {
    pub fn is_record(&self) -> bool {
        self.members.iter().any(|member| !member.name.is_empty())
    }

    pub fn has_floats(&self) -> bool {
        self.members.iter().any(|member| member.scalar.is_float())
    }
}

impl Array {
    fn cells(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.chunks_exact(self.of_type.cell_bytes)
    }

    pub fn nans(&self) -> Option<Nans> {
        let has_nan = |cell: &[u8]| self.of_type.members.iter().any(|it| it.scalar.has_nan(it.within(cell)));
        let first = self.cells().position(has_nan)?;
        Some(Nans { count: self.cells().skip(first).filter(|cell| has_nan(cell)).count(), first })
    }

    /// The numbers that each member has in the `cell` with this index, if there is one.
    #[cfg(feature = "window")]
    pub fn spell_cell(&self, cell: usize) -> Option<Vec<String>> {
        let cell = self.cells().nth(cell)?;
        Some(self.of_type.members.iter().map(|member| member.scalar.spell(member.within(cell))).collect())
    }
}
