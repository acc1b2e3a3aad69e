//! What a resource first holds, as the bytes that a device wants.

use std::borrow::Cow;

use image::DynamicImage;

use super::{Resource, Shape, View};
use crate::{
    Result, Size,
    pixels::Format,
    sketch::{
        Layout, Order,
        number::{Number, Scalar},
        picture::resample,
    },
};

/// How any picture is laid into one resource.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fitting {
    pub size: Size,
    view: View,
    /// The most bytes that the resource has room for.
    length: usize,
}

impl Fitting {
    /// The bytes for `image`, which is 8-bit or 16-bit RGBA.
    pub fn apply(self, mut image: Cow<DynamicImage>) -> Cow<[u8]> {
        let Self { size, view, length } = self;
        if Size::new(image.width(), image.height()) != size {
            image = Cow::Owned(resample(&image, size));
        }
        if view.order == Order::Columns {
            image = Cow::Owned(image.rotate90().fliph());
        }
        let is_plain =
            (view.scalar, view.stride, view.layout, view.range) == (Scalar::UChar, 4, Layout::Rgba, (0.0, 255.0));
        let mut bytes = match image {
            Cow::Borrowed(DynamicImage::ImageRgba8(rgba)) if is_plain => {
                return Cow::Borrowed(&rgba.as_raw()[..length.min(rgba.len())]);
            }
            Cow::Owned(DynamicImage::ImageRgba8(rgba)) if is_plain => rgba.into_raw(),
            image => match &*image {
                DynamicImage::ImageRgba16(rgba) => encode(rgba.as_chunks().0, u16::MAX, view),
                other => encode(other.as_bytes().as_chunks().0, u8::MAX, view),
            },
        };
        bytes.truncate(length);
        bytes.into()
    }
}

impl Resource {
    /// `None` is all zeros. A buffer may be longer than what it is given.
    pub fn contents(&self, canvas: Size) -> Result<Option<Cow<'_, [u8]>>> {
        let picture = match &self.picture {
            _ if self.is_fed() => return Ok(None),
            None => return Ok(self.numbers(canvas).map(Cow::Owned)),
            Some(picture) => picture,
        };
        let takes_any_list = matches!(self.shape, Shape::Buffer { count: None, .. });
        let advice = if takes_any_list { ", or else a flat array of any length, as `ravel` gives" } else { "" };
        if let Some(bytes) = picture.array_bytes(&self.name, &self.array_type(canvas), advice) {
            return Ok(Some(bytes?.into()));
        }
        Ok(Some(self.fitting(canvas).apply(Cow::Borrowed(picture.pixels()?))))
    }

    pub fn fitting(&self, canvas: Size) -> Fitting {
        let mut view = self.view();
        if matches!(self.shape, Shape::Image { format: Format::Rgba8, .. }) {
            // It stores as bytes what kernels see as 0 to 1.
            view.range = (255.0 * view.range.0, 255.0 * view.range.1);
        }
        // A kernel finds its way round a buffer by the canvas's size.
        let size = if let Shape::Image { size: Some(size), .. } = self.shape { size } else { canvas };
        Fitting { size, view, length: self.shape.bytes(canvas) }
    }

    /// The bytes of a buffer's `values` and its `fill`, unless they are all zero.
    fn numbers(&self, canvas: Size) -> Option<Vec<u8>> {
        let Shape::Buffer { element, .. } = &self.shape else { return None };
        let Some(fill) = self.fill else {
            return (!self.values.is_empty()).then(|| element.encode(&self.values));
        };
        let mut values = self.values.clone();
        values.resize(values.len().next_multiple_of(element.lanes()), fill);
        let mut bytes = element.encode(&values);
        let remaining = (self.shape.bytes(canvas) - bytes.len()) / element.bytes();
        bytes.extend(element.encode(&vec![fill; element.lanes()]).repeat(remaining));
        Some(bytes)
    }

    /// How it holds a picture. An image's format comes down to the same terms as a buffer's layout.
    pub fn view(&self) -> View {
        let (scalar, white) = match self.shape {
            Shape::Buffer { view, .. } => return view,
            Shape::Image { format: Format::Rgba8, .. } => (Scalar::UChar, 1.0),
            Shape::Image { format: Format::Rgba8Ui, .. } => (Scalar::UChar, 255.0),
            Shape::Image { format: Format::Rgba16F, .. } => (Scalar::Half, 1.0),
            Shape::Image { format: Format::Rgba32F, .. } => (Scalar::Float, 1.0),
            Shape::Image { format: Format::Rgba32Ui, .. } => (Scalar::UInt, 255.0),
            Shape::Image { format: Format::Rgba32I, .. } => (Scalar::Int, 255.0),
        };
        let range = self.range.unwrap_or((0.0, white));
        View { scalar, stride: 4, layout: Layout::Rgba, order: Order::Rows, range, guessed: false }
    }
}

fn encode<T: Copy + Into<usize>>(pixels: &[[T; 4]], white: T, view: View) -> Vec<u8> {
    let width = view.scalar.bytes();
    let (low, high) = view.range;
    let mut levels = Vec::new();
    for level in 0..=white.into() {
        let value = low + (high - low) * level as f64 / white.into() as f64;
        view.scalar.encode(Number::Real(if view.scalar.is_float() { value } else { value.round() }), &mut levels);
    }
    let mut bytes = vec![0; pixels.len() * view.stride * width];
    for (out, pixel) in bytes.chunks_exact_mut(view.stride * width).zip(pixels) {
        let [r, g, b, a]: [usize; 4] = pixel.map(T::into);
        let channels = match view.layout {
            // The luma weights of sRGB, in 256ths.
            Layout::Gray => [(54 * r + 183 * g + 19 * b + 128) / 256; 4],
            Layout::Bgra => [b, g, r, a],
            Layout::Rgb | Layout::Rgba => [r, g, b, a],
        };
        for (slot, level) in out.chunks_exact_mut(width).zip(&channels[..view.layout.channels()]) {
            match slot {
                [byte] => *byte = levels[*level],
                _ => slot.copy_from_slice(&levels[level * width..][..width]),
            }
        }
    }
    bytes
}
