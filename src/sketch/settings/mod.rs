//! What a sketch's pragmas say, taken together.

mod read;

use std::{collections::BTreeMap, fmt, path::PathBuf, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{
    number::{Literal, Number},
    palette,
    source::Origin,
};
use crate::{Place, Size, pixels::Format};

/// Something that a pragma said, and where.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Located<T> {
    pub value: T,
    pub place: Place,
    pub origin: Origin,
}

pub type Setting<T> = Option<Located<T>>;

pub fn value<T: Clone>(setting: &Setting<T>) -> Option<T> {
    setting.as_ref().map(|said| said.value.clone())
}

pub fn origin<T>(setting: &Setting<T>) -> Option<Origin> {
    setting.as_ref().map(|said| said.origin)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    /// `None` inside is `size window`.
    pub size: Setting<Option<Size>>,
    pub params: BTreeMap<String, Setting<ParamSpec>>,
    pub passes: Vec<Located<PassSpec>>,
    pub resources: BTreeMap<String, ResourceSpec>,
    /// `input FILE`, for the one resource that nothing writes.
    pub input: Setting<PathBuf>,
    pub audio: Setting<PathBuf>,
    pub samplers: BTreeMap<String, Setting<Sampling>>,
    pub palette: Setting<palette::Choice>,
    /// What the files say, whatever the command line does.
    pub own_mapping: palette::Mapping,
    /// Whether the files set a size other than `window`, whatever the command line does.
    pub has_own_size: bool,
    /// The side of the Bayer matrix, or 1 for no dither.
    pub dither: Setting<u32>,
    pub strength: Setting<f64>,
    pub fps: Setting<f64>,
    pub loop_seconds: Setting<f64>,
    pub alpha: bool,
    pub binds: BTreeMap<String, Setting<String>>,
    /// The values for the tuner to try for each macro. The first is in use.
    pub tunes: BTreeMap<String, Setting<Vec<String>>>,
    /// The options for the driver's compiler.
    pub options: Vec<Located<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ParamSpec {
    pub default: Literal,
    pub range: Option<(f64, f64)>,
    pub log: bool,
    /// The names of its values from 0 on, if they have names.
    pub choices: Vec<String>,
}

impl From<Literal> for ParamSpec {
    fn from(default: Literal) -> Self {
        Self { default, range: None, log: false, choices: Vec::new() }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PassSpec {
    pub kernel: String,
    pub once: bool,
    pub repeat: Setting<u32>,
    pub items: Setting<Items>,
    pub local: Setting<[usize; 2]>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ResourceSpec {
    /// The first mention.
    pub place: Place,
    pub is_image: Setting<bool>,
    pub file: Setting<PathBuf>,
    pub format: Setting<Format>,
    /// `None` inside is `size=canvas`.
    pub size: Setting<Option<Size>>,
    pub count: Setting<usize>,
    pub layout: Setting<Layout>,
    /// The number of elements from one pixel to the next.
    pub stride: Setting<usize>,
    pub order: Setting<Order>,
    pub range: Setting<(f64, f64)>,
    pub values: Setting<Vec<Number>>,
    /// The first value of every number that `values` doesn't reach.
    pub fill: Setting<Number>,
    /// Whether the screen keeps its pixels from one frame to the next.
    pub keep: Setting<()>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sampling {
    pub linear: bool,
    pub repeat: bool,
    pub normalized: bool,
}

/// How many work-items a launch has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Items {
    Canvas,
    /// The canvas, with its rows in the first dimension.
    Transposed,
    /// One for each pixel, in one dimension.
    Pixels,
    Rows,
    Columns,
    Fixed([usize; 2]),
}

impl Items {
    const NAMES: [(&str, Self); 5] = [
        ("canvas", Self::Canvas),
        ("transposed", Self::Transposed),
        ("pixels", Self::Pixels),
        ("rows", Self::Rows),
        ("columns", Self::Columns),
    ];

    pub fn on(self, canvas: Size) -> [usize; 2] {
        let [width, height] = [canvas.width as usize, canvas.height as usize];
        match self {
            Self::Canvas => [width, height],
            Self::Transposed => [height, width],
            Self::Pixels => [width * height, 1],
            Self::Rows => [height, 1],
            Self::Columns => [width, 1],
            Self::Fixed(items) => items,
        }
    }
}

/// A product of the canvas's sides and whole numbers, such as `width*4`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Multiple {
    pub has_width: bool,
    pub has_height: bool,
    pub factor: u32,
}

impl Multiple {
    pub const WIDTH: Self = Self { has_width: true, has_height: false, factor: 1 };
    pub const HEIGHT: Self = Self { has_width: false, has_height: true, factor: 1 };
    pub const AREA: Self = Self { has_width: true, has_height: true, factor: 1 };

    pub fn on(self, canvas: Size) -> u64 {
        let width = if self.has_width { canvas.width } else { 1 };
        let height = if self.has_height { canvas.height } else { 1 };
        u64::from(width) * u64::from(height) * u64::from(self.factor)
    }
}

impl FromStr for Multiple {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut product = Self { has_width: false, has_height: false, factor: 1 };
        for part in text.split('*') {
            match (part, part.parse()) {
                ("width", _) if !product.has_width => product.has_width = true,
                ("height", _) if !product.has_height => product.has_height = true,
                (_, Ok(factor)) if product.factor == 1 => product.factor = factor,
                _ => return Err(format!("`{text}` is not a product of `width`, `height` and a whole number")),
            }
        }
        Ok(product)
    }
}

impl fmt::Display for Multiple {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let factor = self.factor.to_string();
        let parts = [(self.has_width, "width"), (self.has_height, "height"), (self.factor != 1, &factor)];
        let present: Vec<_> = parts.into_iter().filter(|&(is_present, _)| is_present).map(|(_, part)| part).collect();
        f.write_str(&present.join("*"))
    }
}

/// The order of a pixel's channels in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Layout {
    Gray,
    Rgb,
    Rgba,
    Bgra,
}

impl Layout {
    const NAMES: [(&str, Self); 5] =
        [("gray", Self::Gray), ("rgb", Self::Rgb), ("rgba", Self::Rgba), ("bgra", Self::Bgra), ("grey", Self::Gray)];

    /// The layout of a vector with this many lanes.
    pub fn of_lanes(lanes: usize) -> Self {
        match lanes {
            0..=2 => Self::Gray,
            3 => Self::Rgb,
            _ => Self::Rgba,
        }
    }

    pub fn channels(self) -> usize {
        match self {
            Self::Gray => 1,
            Self::Rgb => 3,
            Self::Rgba | Self::Bgra => 4,
        }
    }
}

/// Whether a buffer holds a picture one row after another, or one column after another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Order {
    #[default]
    Rows,
    Columns,
}

impl Settings {
    /// The file of each picture that a pragma names, starting with the input that names no resource.
    pub fn picture_files(&self) -> impl Iterator<Item = &Located<PathBuf>> {
        self.input.iter().chain(self.resources.values().filter_map(|spec| spec.file.as_ref()))
    }

    /// What a `bind` pragma gives the argument called `name`.
    pub fn bound_to(&self, name: &str) -> Option<&Located<String>> {
        self.binds.get(name)?.as_ref()
    }

    pub fn mapping(&self) -> palette::Mapping {
        palette::Mapping { palette: value(&self.palette), dither: value(&self.dither), strength: value(&self.strength) }
    }
}

impl ResourceSpec {
    /// Whether it says what the resource first holds.
    pub fn has_contents(&self) -> bool {
        self.file.is_some() || self.values.is_some() || self.fill.is_some()
    }

    /// Takes in what pragmas say of the same resource under another of its names.
    pub fn merge(&mut self, other: &Self) {
        fn take<T: Clone>(own: &mut Setting<T>, other: &Setting<T>) {
            if origin(other) > origin(own) {
                own.clone_from(other);
            }
        }
        let Self { place: _, is_image, file, format, size, count, layout, stride, order, range, values, fill, keep } =
            other;
        take(&mut self.is_image, is_image);
        take(&mut self.file, file);
        take(&mut self.format, format);
        take(&mut self.size, size);
        take(&mut self.count, count);
        take(&mut self.layout, layout);
        take(&mut self.stride, stride);
        take(&mut self.order, order);
        take(&mut self.range, range);
        take(&mut self.values, values);
        take(&mut self.fill, fill);
        take(&mut self.keep, keep);
    }
}
