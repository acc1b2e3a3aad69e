//! The plan: what runs, in what order, and what each argument gets.

mod bind;
mod built_in;
mod contents;
mod describe;
mod param;
mod pass;
mod resource;
mod swap;
#[cfg(test)]
pub mod tests;
mod view;

pub use built_in::BuiltIn;
pub use contents::Fitting;
pub use param::{Control, Param, Tuning, Values};
pub use view::View;

use serde::{Deserialize, Serialize};

use super::{
    Items, Picture, Sampling,
    debug::Debugging,
    infer::{Guess, Topic},
    number::{Number, NumberType},
    palette::{Mapping, Palette},
    settings::Multiple,
    signature::{Argument, Element},
    source::Source,
};
use crate::{
    Diagnostic, Place, Size,
    media::{
        Clip,
        sound::{Recording, Sound},
    },
    pixels::Format,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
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
    pub mapping: Mapping,
    /// What the files say of the palette, whatever the command line does.
    pub own_mapping: Mapping,
    /// The first line of the sketch, if that is a comment.
    pub summary: String,
    pub fps: Option<f64>,
    pub loop_seconds: Option<f64>,
    pub alpha: bool,
    pub sound: Option<Sound>,
    /// Whether a kernel may print, so that a frame can't be computed twice unnoticed.
    pub has_printf: bool,
    pub debugging: Debugging,
    /// What the compiler got, if the kernels are being debugged. They speak of its lines.
    pub compiled: Option<Source>,
    /// What is amiss in the sketch, apart from what it leaves to be guessed.
    warnings: Vec<Diagnostic>,
    /// The pragmas that pixcl supplied because the sketch has none for the job.
    pub guesses: Vec<Guess>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pass {
    pub name: String,
    pub symbol: String,
    pub place: Place,
    /// Whether a pragma of the user's lists it.
    pub is_listed: bool,
    pub once: bool,
    pub repeat: u32,
    pub items: Items,
    pub group: Option<[usize; 2]>,
    /// Whether its launch can be padded to whole groups.
    pub is_guarded: bool,
    pub bindings: Vec<(Argument, Binding)>,
    /// Where each of those arguments is declared.
    pub argument_places: Vec<Place>,
    /// The resources that it may change.
    pub writes: Vec<usize>,
    /// The resources to keep as `prev_X` before each launch.
    pub keeps: Vec<(usize, Keep)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Keep {
    /// The launch overwrites all of it, so its old memory can simply become `prev_X`.
    Swap,
    Copy,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Binding {
    BuiltIn(BuiltIn, NumberType),
    Multiple(Multiple, NumberType),
    Param(usize, Element),
    Resource(usize),
    Previous(usize),
    Palette,
    Keys,
    Sampler(Sampling),
    /// This many bytes.
    Local(usize),
}

/// An image or a buffer that passes share and that lasts between frames.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Resource {
    pub name: String,
    pub place: Place,
    pub shape: Shape,
    /// What it first holds, in place of zeros.
    pub picture: Option<Picture>,
    pub sound_table: Option<SoundTable>,
    pub values: Vec<Number>,
    /// The first value of every number that `values` doesn't reach, in place of zero.
    pub fill: Option<Number>,
    /// For an image, the values that are black and white, unless they are its format's own.
    pub range: Option<(f64, f64)>,
    /// Whether any pass reads it, as itself or as `prev_X`.
    pub is_read: bool,
    /// Whether the items of a pass write it at their own places, as they do to fill it.
    pub is_written_by_item: bool,
    /// Whether the compiler would let any pass write it. The keeping of state goes by this.
    pub is_mutable: bool,
    /// Whether it needs a second copy for `prev_X`.
    pub has_previous: bool,
}

/// A part of the sound's analysis that a buffer of the same name holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum SoundTable {
    Spectrum,
    Waveform,
}

impl Resource {
    /// Whether a clip, a camera or the sound fills it before each frame.
    pub fn is_fed(&self) -> bool {
        self.sound_table.is_some() || self.picture.as_ref().is_some_and(Picture::moves)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    /// With no size, the canvas's.
    Image { format: Format, size: Option<Size> },
    /// With no count, enough for the canvas.
    Buffer { element: Element, count: Option<usize>, view: View },
}

impl Plan {
    pub const DEFAULT_SIZE: Size = Size::new(512, 512);

    /// What is amiss in the sketch, and then each guess that can change its picture.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        self.warnings.iter().cloned().chain(self.guesses.iter().filter_map(Guess::warning)).collect()
    }

    /// Whether a strange picture would most likely be the fault of a guess.
    pub fn rests_on_guesses(&self) -> bool {
        self.guesses.iter().any(|guess| guess.topic != Topic::WholePicture) && self.warnings.is_empty()
    }

    pub fn without_guesses(&self) -> Self {
        Self { guesses: Vec::new(), ..self.clone() }
    }

    /// The canvas when there is no window to follow.
    pub fn size_alone(&self) -> Size {
        self.size.unwrap_or(Self::DEFAULT_SIZE)
    }

    /// The size of the picture on this `canvas`, or else of the resource with the `inspected` index.
    #[cfg(feature = "window")]
    pub fn shown_size(&self, inspected: Option<usize>, canvas: Size) -> Size {
        inspected.map_or(canvas, |index| self.resources[index].array_type(canvas).extent.picture_size())
    }

    /// Whether the kernels can write the shared texture itself, with no image of their own in between.
    pub fn is_direct(&self) -> bool {
        let screen = &self.resources[self.screen];
        let fills_canvas = matches!(screen.shape, Shape::Image { size: None, .. });
        self.has_narrow_screen() && fills_canvas && screen.range.is_none() && self.palette.is_none()
    }

    /// Whether the screen has eight bits and is only drawn on, so that one of floats can stand in for it.
    pub fn has_narrow_screen(&self) -> bool {
        let screen = &self.resources[self.screen];
        let is_plain = matches!(screen.shape, Shape::Image { format: Format::Rgba8, .. });
        is_plain && self.resets_screen && !screen.is_read && screen.picture.is_none()
    }

    /// Whether its kernels may print anything.
    pub fn may_speak(&self) -> bool {
        self.has_printf || self.debugging.is_on()
    }

    /// Whether resource `index` has memory of its own. The screen has none if it is written in place.
    pub fn has_memory(&self, index: usize) -> bool {
        index != self.screen || !self.is_direct()
    }

    /// Whether a frame is the same whatever frames came before it.
    pub fn is_stateless(&self) -> bool {
        self.passes.iter().all(|pass| !pass.once) && (0..self.resources.len()).all(|index| !self.is_state(index))
    }

    /// Whether resource `index` can carry anything from one frame to the next.
    pub fn is_state(&self, index: usize) -> bool {
        let resource = &self.resources[index];
        if resource.is_fed() {
            return resource.has_previous;
        }
        resource.is_mutable && (resource.has_previous || !self.is_cleared(index))
    }

    /// Whether each frame leaves resource `index` changed for the next.
    pub fn evolves(&self, index: usize) -> bool {
        self.is_state(index) && (self.is_written_each_frame(index) || self.resources[index].is_fed())
    }

    /// Whether a frame may depend on the frames before it. A table that `once` passes fill doesn't count.
    pub fn is_simulation(&self) -> bool {
        (0..self.resources.len()).any(|index| self.evolves(index))
    }

    pub fn uses(&self, wanted: impl Fn(&Binding) -> bool) -> bool {
        self.passes.iter().flat_map(|pass| &pass.bindings).any(|(_, binding)| wanted(binding))
    }

    /// Whether any pass may change resource `index`.
    pub fn is_written(&self, index: usize) -> bool {
        self.passes.iter().any(|pass| pass.writes.contains(&index))
    }

    pub fn writes_buffers(&self) -> bool {
        let mut written = self.passes.iter().flat_map(|pass| &pass.writes);
        written.any(|&index| matches!(self.resources[index].shape, Shape::Buffer { .. }))
    }

    /// Whether a pass that runs in every frame may change resource `index`.
    pub fn is_written_each_frame(&self, index: usize) -> bool {
        self.passes.iter().any(|pass| !pass.once && pass.writes.contains(&index))
    }

    /// Whether resource `index` starts each frame as it first did.
    pub fn is_cleared(&self, index: usize) -> bool {
        index == self.screen && self.resets_screen
    }

    /// The resources beside the screen that hold results. A sketch that calls an argument `screen` has none. In another
    /// host's kernel, they are those that a pass writes and that no other pass reads.
    #[cfg(feature = "window")]
    pub fn other_outputs(&self) -> Vec<usize> {
        if self
            .passes
            .iter()
            .flat_map(|pass| &pass.bindings)
            .any(|(argument, _)| argument.name == super::outline::SCREEN)
        {
            return Vec::new();
        }
        let is_handed_on = |index: usize| {
            let mut others = self.passes.iter().filter(|pass| !pass.writes.contains(&index));
            others.any(|pass| pass.bindings.iter().any(|(_, binding)| *binding == Binding::Resource(index)))
        };
        (0..self.resources.len())
            .filter(|&index| index != self.screen && self.is_written(index) && !is_handed_on(index))
            .collect()
    }

    /// The bytes of the images and buffers that `pass` gets.
    pub fn memory_of(&self, pass: &Pass, canvas: Size) -> usize {
        let bytes = |(_, binding): &(Argument, Binding)| match *binding {
            Binding::Resource(index) | Binding::Previous(index) => self.resources[index].shape.bytes(canvas),
            _ => 0,
        };
        pass.bindings.iter().map(bytes).sum()
    }

    pub fn resource_named(&self, name: &str) -> Option<usize> {
        self.resources.iter().position(|resource| resource.name == name)
    }

    pub fn pictures_mut(&mut self) -> impl Iterator<Item = &mut Picture> {
        self.resources.iter_mut().filter_map(|resource| resource.picture.as_mut())
    }

    /// The first of its inputs that is a clip.
    pub fn clip(&self) -> Option<&Clip> {
        self.resources.iter().find_map(|resource| resource.picture.as_ref()?.clip())
    }

    /// Whether a camera or a microphone makes each run differ from the last.
    pub fn has_live_input(&self) -> bool {
        let mut pictures = self.resources.iter().filter_map(|resource| resource.picture.as_ref());
        matches!(self.sound, Some(Sound::Microphone(_))) || pictures.any(|it| it.moves() && it.clip().is_none())
    }

    /// The sound that an exported video carries: the `audio` file, or else the clip's own.
    pub fn soundtrack(&self) -> Option<&Recording> {
        match &self.sound {
            Some(Sound::File(recording)) => Some(recording),
            _ => self.clip()?.sound.as_ref(),
        }
    }

    /// The seconds after which its clip starts again or, with no clip, its sound. `fps` is the rate of the frames.
    pub fn input_seconds(&self, fps: f64) -> Option<f64> {
        self.clip().map(|clip| clip.seconds(fps)).or_else(|| Some(self.soundtrack()?.seconds))
    }

    /// The number of frames in one loop at `fps`.
    pub fn loop_frames(&self, fps: f64) -> Option<u64> {
        self.loop_seconds.map(|seconds| (seconds * fps).round().max(1.0) as u64)
    }
}

impl Pass {
    /// The argument that it writes the resource with this index through.
    pub fn place_of(&self, resource: usize) -> &Place {
        let writes_it = |(argument, binding): &(Argument, Binding)| {
            *binding == Binding::Resource(resource) && argument.kind.is_writable()
        };
        self.bindings.iter().position(writes_it).map_or(&self.place, |index| &self.argument_places[index])
    }
}

impl Shape {
    /// The word for its pragma.
    pub fn pragma(&self) -> &'static str {
        match self {
            Self::Image { .. } => "image",
            Self::Buffer { .. } => "buffer",
        }
    }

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
