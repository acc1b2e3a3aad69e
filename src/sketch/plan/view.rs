//! How memory holds a picture.

use serde::{Deserialize, Serialize};

use crate::sketch::{
    Layout, Order,
    number::{NumberType, Scalar},
    signature::Element,
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub scalar: Scalar,
    /// The number of scalars from one pixel to the next.
    pub stride: usize,
    pub layout: Layout,
    pub order: Order,
    /// The values that are black and white.
    pub range: (f64, f64),
    /// Whether the layout is a guess, so that the kernel may write more than it says.
    pub guessed: bool,
}

impl View {
    /// Reads `element`s as pixels in `layout`, with `stride` elements for each pixel or else as few as hold one.
    pub fn new(element: &Element, layout: Layout, stride: Option<usize>) -> Self {
        let is_packed = layout.channels() == 4 && stride.is_none_or(|stride| stride == 1);
        let (scalar, scalars_in_element) = match *element {
            Element::Number(NumberType { scalar: Scalar::Int | Scalar::UInt, lanes: 1 }) if is_packed => {
                (Scalar::UChar, 4)
            }
            // A kernel that keeps pixels in `char` means its bytes.
            Element::Number(NumberType { scalar: Scalar::Char, lanes }) => (Scalar::UChar, lanes.next_power_of_two()),
            Element::Number(NumberType { scalar, lanes }) => (scalar, lanes.next_power_of_two()),
            Element::Struct { bytes, .. } if bytes <= 4 || bytes % 4 != 0 => (Scalar::UChar, bytes),
            Element::Struct { bytes, .. } => (Scalar::Float, bytes / 4),
        };
        let stride = stride.map_or(scalars_in_element.max(layout.channels()), |stride| stride * scalars_in_element);
        let white = match scalar {
            _ if scalar.is_float() => 1.0,
            Scalar::UShort if stride > 1 => 65535.0,
            _ => 255.0,
        };
        Self { scalar, stride, layout, order: Order::Rows, range: (0.0, white), guessed: false }
    }
}
