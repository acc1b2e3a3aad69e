//! Guesses about how images and buffers hold pictures, and how samplers read them.

use super::{Guess, Topic, resource_pragma, roles};
use crate::pixels::Channel;
use crate::sketch::{
    Items, Layout,
    facts::{Packing, indexing::Axis},
    number::{NumberType, Scalar},
    outline::{Outline, Use},
    plan::View,
    settings::value,
    signature::{Element, Kind},
};

pub fn samplers(outline: &Outline) -> Vec<Guess> {
    let is_open = |it: &&Use| it.argument.kind == Kind::Sampler && !outline.settings.samplers.contains_key(it.name);
    let guess = |it: &Use| {
        let reason = format!("`{}` gets coordinates that are divided by a size", it.name);
        Guess::new(Topic::Value, &it.place, reason, format!("sampler {} normalized", it.name))
            .or(format!("sampler {}", it.name))
    };
    outline.uses.iter().filter(is_open).filter(|it| it.facts.clues.gets_fractions).map(guess).collect()
}

/// Says how each resource that is shown, or that is filled from a picture, holds its pixels.
pub fn pictures(outline: &Outline) -> Vec<Guess> {
    let pictures = (0..outline.resources.len()).filter(|&index| outline.is_picture(index));
    let guess = |index| match outline.main_use(index) {
        Some((argument, element)) => buffer(outline, index, argument, element),
        None => image(outline, index),
    };
    pictures.filter_map(guess).collect()
}

/// An image of integers shows 255 as white, and cells that are 0 or 1 would all be black.
fn image(outline: &Outline, index: usize) -> Option<Guess> {
    let argument = outline.first_use(index);
    let holds_integers = argument.facts.image_calls.first().is_some_and(|call| call.channel() != Channel::Float);
    let is_open = !outline.is_native && holds_integers && outline.resources[index].spec.range.is_none();
    if !is_open || greatest(outline, index)? != 1.0 {
        return None;
    }
    let start = resource_pragma(outline, index);
    let reason = format!("`{}` holds cells that are 0 or 1", outline.resources[index].name);
    Some(
        Guess::new(Topic::Layout, &argument.place, reason, format!("{start} range=0..1"))
            .or(format!("{start} range=0..255")),
    )
}

/// Says how each buffer that is filled from a NumPy array holds its rows, so that it agrees with the picture.
pub fn arrays(outline: &Outline) -> Vec<Guess> {
    let mut guesses = Vec::new();
    for (index, resource) in outline.resources.iter().enumerate() {
        let spec = &resource.spec;
        let is_grid = resource.picture.is_some() && !outline.is_picture(index) && spec.count.is_none();
        let Some((argument, element)) = outline.main_use(index).filter(|_| is_grid) else { continue };
        let is_open = spec.layout.is_none() && spec.stride.is_none();
        let is_scalar = element.number().is_some_and(|number| number.lanes == 1);
        if let Some(run) = run_length(outline, argument).filter(|_| is_open && is_scalar) {
            let reason = format!("`{}` has {run} elements of {element} for each pixel", resource.name);
            let pragma = format!("buffer {} stride={run}", resource.name);
            guesses.push(Guess::new(Topic::Layout, &argument.place, reason, pragma));
        }
    }
    guesses
}

/// Says which buffers hold their picture or their array column by column.
pub fn orders(outline: &Outline) -> Vec<Guess> {
    let is_grid = |it: &&Use| {
        let Some(index) = it.resource.filter(|_| !it.is_image()) else { return false };
        let resource = &outline.resources[index];
        Some(index) == outline.screen || (resource.picture.is_some() && resource.spec.count.is_none())
    };
    let short_stride = |it: &Use| {
        let indexing = it.facts.clues.indexing.as_ref().filter(|it| it.between.is_some())?;
        (outline.items(it.pass) == Items::Canvas).then_some(indexing.along.axis)
    };
    let grids = outline.uses.iter().filter(is_grid);
    let in_columns = grids.clone().filter(|it| short_stride(it) == Some(Axis::Second));
    // A kernel that has rows on one side and columns on the other transposes, which a guess would hide.
    let has_rows = grids.clone().any(|it| short_stride(it) == Some(Axis::First));
    if has_rows || in_columns.clone().all(|it| it.resource != outline.screen) {
        return Vec::new();
    }
    let guess = |argument: &Use| {
        let resource = &outline.resources[argument.resource?];
        let name = resource.name;
        let reason = format!("`{name}` is indexed column by column");
        let guess = Guess::new(Topic::Layout, &argument.place, reason, format!("buffer {name} order=columns"));
        resource.spec.order.is_none().then(|| guess.or(format!("buffer {name} order=rows")))
    };
    in_columns.filter_map(guess).collect()
}

fn buffer(outline: &Outline, index: usize, argument: &Use, element: &Element) -> Option<Guess> {
    let spec = &outline.resources[index].spec;
    let is_vector = element.number().is_some_and(|number| number.lanes > 1);
    let run = if element.number().is_some() { run_length(outline, argument) } else { None };
    let layout = value(&spec.layout).unwrap_or_else(|| layout(outline, argument, element, run));
    let mut options = Vec::new();
    if spec.layout.is_none() && !is_vector {
        options.push(format!("layout={layout}"));
    }

    let mut view = View::new(element, layout, value(&spec.stride));
    let by_default = view.stride * view.scalar.bytes();
    if let Some(run) = run.filter(|&run| spec.stride.is_none() && !is_vector && run * element.bytes() > by_default) {
        options.push(format!("stride={run}"));
        view = View::new(element, layout, Some(run));
    }
    if spec.range.is_none()
        && !outline.is_native
        && let Some(white) = white(outline, index, &view)
    {
        options.push(format!("range=0..{white}"));
    }
    if options.is_empty() {
        return None;
    }
    let start = resource_pragma(outline, index);
    let pixel = run.map_or("one element".into(), |run| format!("{run} elements"));
    let reason =
        format!("`{}` holds a picture, with {pixel} of {element} for each pixel", outline.resources[index].name);
    Some(Guess::new(Topic::Layout, &argument.place, reason, format!("{start} {}", options.join(" "))))
}

/// The number of elements that `argument` has for each pixel, if that is more than one.
fn run_length(outline: &Outline, argument: &Use) -> Option<usize> {
    let along = &argument.facts.clues.indexing.as_ref()?.along;
    let mut length = along.factor;
    for &atom in &along.atoms {
        length *= roles::value_of(outline, argument.pass, atom)?;
    }
    (2.0..=4.0).contains(&length).then_some(length as usize)
}

fn layout(outline: &Outline, argument: &Use, element: &Element, run: Option<usize>) -> Layout {
    let scalar = match *element {
        Element::Number(NumberType { scalar, lanes: 1 }) => scalar,
        Element::Number(NumberType { lanes, .. }) => return Layout::of_lanes(lanes),
        Element::Struct { bytes: 2, .. } => return Layout::Gray,
        Element::Struct { bytes: 3 | 12, .. } => return Layout::Rgb,
        Element::Struct { .. } => return Layout::Rgba,
    };
    if let Some(run) = run {
        return Layout::of_lanes(run);
    }
    // An input is packed as the output is, since a filter seldom shows the order in which it unpacks.
    let clues = [argument].into_iter().chain(shown_like(outline, element)).map(|it| &it.facts.clues);
    let is_large = clues.clone().any(|clues| clues.greatest.is_some_and(|greatest| greatest >= 65536.0));
    match clues.map(|clues| clues.packing).max() {
        _ if !matches!(scalar, Scalar::Int | Scalar::UInt) => Layout::Gray,
        Some(Packing::RedFirst) => Layout::Rgba,
        Some(Packing::Packed) => Layout::Bgra,
        _ if is_large => Layout::Bgra,
        _ => Layout::Gray,
    }
}

/// The argument that is the screen, if that is a buffer of `element`.
fn shown_like<'a>(outline: &'a Outline, element: &Element) -> Option<&'a Use<'a>> {
    let (shown, own) = outline.main_use(outline.screen?)?;
    (own == element).then_some(shown)
}

/// The greatest value that the passes write to the resource with this index. An input goes as high as its output.
fn greatest(outline: &Outline, index: usize) -> Option<f64> {
    let own = outline.first_use(index);
    let screen = outline.screen?;
    let source = if own.element() == outline.first_use(screen).element() { screen } else { index };
    outline.uses_of(source).filter(|it| it.may_write()).filter_map(|it| it.facts.clues.greatest).reduce(f64::max)
}

/// The value that is white in the resource with this index, where that isn't the one that `view` has.
fn white(outline: &Outline, index: usize, view: &View) -> Option<f64> {
    let greatest = greatest(outline, index)?;
    match view.scalar.limits() {
        None => (255.0..=256.0).contains(&greatest).then_some(255.0),
        Some(_) if view.layout != Layout::Gray => None,
        // Bytes are levels of grey unless they are cells. Wider integers may be counts.
        Some((_, 255)) => (greatest == 1.0).then_some(greatest),
        Some(_) => (greatest >= 1.0 && !(128.0..=256.0).contains(&greatest)).then_some(greatest),
    }
}
