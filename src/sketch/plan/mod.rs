//! The plan: what runs, in what order, and what each argument gets.

mod bind;
mod contents;
mod describe;
mod guess;
mod param;
mod pass;
mod resource;

pub use param::{Control, Param, Tuning, Values};

use super::{
    Layout, Picture, Sampling,
    number::{Number, NumberType, Scalar},
    palette::Palette,
    signature::{Argument, Element},
};
use crate::{Diagnostic, Place, Size, pixels::Format};

#[derive(Clone, Debug)]
pub struct Plan {
    /// `None` follows the window.
    pub size: Option<Size>,
    /// Where the size was set.
    pub size_place: Place,
    pub passes: Vec<Pass>,
    pub resources: Vec<Resource>,
    /// The resource that is shown.
    pub screen: usize,
    /// Whether each frame starts by putting the screen back to what it first held.
    pub resets_screen: bool,
    pub params: Vec<Param>,
    pub palette: Option<Palette>,
    /// The palette that the files name, whatever the command line does.
    pub own_palette: super::palette::Own,
    /// The pragma for the palette and the dither, if they are not the files' own.
    pub palette_pragma: Option<String>,
    /// The side of the Bayer matrix, or 1 for no dither.
    pub dither: u32,
    pub loop_seconds: Option<f64>,
    pub alpha: bool,
    pub warnings: Vec<Diagnostic>,
    pub guesses: Vec<Guess>,
}

/// Something that the sketch doesn't say, and the option that would say it.
#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    pub what: String,
    pub flag: String,
}

#[derive(Clone, Debug)]
pub struct Pass {
    pub name: String,
    pub symbol: String,
    pub place: Place,
    pub once: bool,
    pub repeat: u32,
    pub items: Items,
    pub group: Option<[usize; 2]>,
    pub bindings: Vec<(Argument, Binding)>,
    /// The resources that it may change.
    pub writes: Vec<usize>,
    /// The resources to keep as `prev_X` before each launch.
    pub keeps: Vec<(usize, Keep)>,
}

/// How many work-items a launch has.
#[derive(Clone, Copy, Debug, PartialEq)]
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keep {
    /// The launch overwrites all of it, so its old memory can simply become `prev_X`.
    Swap,
    Copy,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Binding {
    Input(Input, NumberType),
    Param(usize, Element),
    Resource(usize),
    Previous(usize),
    Palette,
    Keys,
    Sampler(Sampling),
    /// This many bytes.
    Local(usize),
}

/// A number that pixcl supplies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    Time,
    Dt,
    Frame,
    Phase,
    Width,
    Height,
    Resolution,
    Mouse,
    Seed,
    Iteration,
    PaletteSize,
}

impl Input {
    const NAMES: [(&str, Self); 11] = [
        ("time", Self::Time),
        ("dt", Self::Dt),
        ("frame", Self::Frame),
        ("phase", Self::Phase),
        ("width", Self::Width),
        ("height", Self::Height),
        ("resolution", Self::Resolution),
        ("mouse", Self::Mouse),
        ("seed", Self::Seed),
        ("iteration", Self::Iteration),
        ("palette_size", Self::PaletteSize),
    ];

    fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|&&(known, _)| known == name).map(|&(_, input)| input)
    }

    fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    fn suits(self, number: NumberType) -> bool {
        number.lanes > 1 || !matches!(self, Self::Resolution | Self::Mouse)
    }
}

/// An image or a buffer that passes share and that lasts between frames.
#[derive(Clone, Debug)]
pub struct Resource {
    pub name: String,
    pub place: Place,
    pub shape: Shape,
    /// What it first holds, in place of zeros.
    pub picture: Option<Picture>,
    pub values: Vec<Number>,
    /// For an image, the values that are black and white, unless they are its format's own.
    pub range: Option<(f64, f64)>,
    /// Whether any pass reads it, as itself or as `prev_X`.
    pub is_read: bool,
    /// Whether the compiler would let any pass write it. Which passes do is only the scan's guess, so this is what
    /// the keeping of state goes by.
    pub is_mutable: bool,
    /// Whether it needs a second copy for `prev_X`.
    pub has_previous: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// With no size, the canvas's.
    Image { format: Format, size: Option<Size> },
    /// With no count, enough for the canvas.
    Buffer { element: Element, count: Option<usize>, view: View },
}

/// How a buffer holds a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub scalar: Scalar,
    /// Scalars from one pixel to the next.
    pub stride: usize,
    pub layout: Layout,
    /// The values that are black and white.
    pub range: (f64, f64),
    /// Whether the layout is a guess, so that the kernel may write more than it says.
    pub guessed: bool,
}

impl Plan {
    pub const DEFAULT_SIZE: Size = Size::new(512, 512);

    /// The canvas when there is no window to follow.
    pub fn size_alone(&self) -> Size {
        self.size.unwrap_or(Self::DEFAULT_SIZE)
    }

    /// Whether the kernels can write the shared texture itself, with no image of their own in between.
    pub fn is_direct(&self) -> bool {
        let screen = &self.resources[self.screen];
        let plain = screen.shape == Shape::Image { format: Format::Rgba8, size: None };
        plain
            && self.resets_screen
            && !screen.is_read
            && screen.picture.is_none()
            && screen.range.is_none()
            && self.palette.is_none()
    }

    /// Whether a frame is the same whatever frames came before it.
    pub fn is_stateless(&self) -> bool {
        self.passes.iter().all(|pass| !pass.once) && (0..self.resources.len()).all(|index| !self.is_state(index))
    }

    /// Whether resource `index` can carry anything from one frame to the next.
    pub fn is_state(&self, index: usize) -> bool {
        let resource = &self.resources[index];
        resource.is_mutable && (resource.has_previous || !(index == self.screen && self.resets_screen))
    }

    /// Whether the kernel seems written for another host, which is when pixcl guesses most.
    pub fn is_foreign(&self) -> bool {
        self.resources[self.screen].name != "screen"
    }

    pub fn uses(&self, wanted: impl Fn(&Binding) -> bool) -> bool {
        self.passes.iter().flat_map(|pass| &pass.bindings).any(|(_, binding)| wanted(binding))
    }

    /// Whether passes that run every frame, or else any passes, may change resource `index`.
    pub fn is_written(&self, index: usize, every_frame: bool) -> bool {
        self.passes.iter().any(|pass| pass.writes.contains(&index) && !(every_frame && pass.once))
    }

    /// The number of frames in one loop at `fps`.
    pub fn loop_frames(&self, fps: f64) -> Option<u64> {
        self.loop_seconds.map(|seconds| (seconds * fps).round().max(1.0) as u64)
    }
}

impl Items {
    pub fn on(self, canvas: Size) -> [usize; 2] {
        let (width, height) = (canvas.width as usize, canvas.height as usize);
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

impl Shape {
    pub fn bytes(&self, canvas: Size) -> usize {
        match self {
            Self::Image { format, size } => size.unwrap_or(canvas).area() * format.pixel_bytes(),
            Self::Buffer { element, count: Some(count), .. } => count.saturating_mul(element.bytes()),
            Self::Buffer { element, view, .. } => {
                (canvas.area() * view.stride * view.scalar.bytes()).next_multiple_of(element.bytes())
            }
        }
    }
}
