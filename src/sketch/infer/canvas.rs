//! Guesses about the canvas: a size that is written into the code, or one that the sample picture must take.

use super::{Guess, Topic, launch::written_indexing, names, roles};
use crate::{
    Size,
    sketch::{
        facts::{clues::Role, indexing::Axis},
        outline::{Outline, ResourceOutline},
        settings::{Multiple, origin},
        source::Origin,
    },
};

pub fn size(outline: &Outline) -> Vec<Guess> {
    if outline.settings.size.is_some() {
        return Vec::new();
    }
    let last = outline.passes.len() - 1;
    let found = written_size(outline, last).or_else(|| size_for_sample(outline, last));
    let Some((size, reason)) = found.filter(|&(size, _)| size != outline.canvas()) else { return Vec::new() };
    vec![Guess::new(Topic::Canvas, &outline.passes[last].place, reason.into(), format!("size {size}"))]
}

/// The size that is written into the pass with this index, and how.
fn written_size(outline: &Outline, pass: usize) -> Option<(Size, &'static str)> {
    let by_macro = |is_side: fn(&str) -> bool| {
        let numbers = outline.revision.facts.macro_numbers.iter();
        numbers.filter(|(name, _)| is_side(name)).map(|&(_, number)| number).max()
    };
    let fixed = |side: Multiple| {
        let sides = outline.passes[pass].facts.clues.fixed_sides.iter();
        sides
            .filter(|&&(axis, _)| roles::length(outline, pass, axis) == Some(side))
            .map(|&(_, length)| length as u32)
            .next()
    };
    let (size, reason) = match (fixed_row(outline, pass), by_macro(names::is_width), by_macro(names::is_height)) {
        (Some((Multiple::WIDTH, width)), _, height) => {
            let by_area = fixed(Multiple::AREA).filter(|area| area % width == 0).map(|area| area / width);
            let height = fixed(Multiple::HEIGHT).or(by_area).or(height).unwrap_or(width);
            (Size::new(width, height), "a row's length is written into the code")
        }
        (Some((Multiple::HEIGHT, height)), width, _) => (
            Size::new(fixed(Multiple::WIDTH).or(width).unwrap_or(height), height),
            "a column's length is written into the code",
        ),
        (_, Some(width), Some(height)) if !takes_size(outline, pass) => {
            (Size::new(width, height), "macros give a width and a height")
        }
        _ => return None,
    };
    Some((size.checked().ok()?, reason))
}

/// The constant by which the pass with this index steps from one row of memory to the next, and the side that it is.
fn fixed_row(outline: &Outline, pass: usize) -> Option<(Multiple, u32)> {
    let fixed_sides = &outline.passes[pass].facts.clues.fixed_sides;
    let written = written_indexing(outline, pass).filter(|(_, is_image)| !is_image).map(|(indexing, _)| indexing);
    let in_index = written.and_then(|it| {
        let between = it.between.as_ref().filter(|between| between.atoms == it.along.atoms)?;
        Some((it.along.axis, between.factor / it.along.factor))
    });
    let (axis, length) = in_index.or(fixed_sides.iter().copied().find(|&(axis, _)| axis == Axis::Column))?;
    (length >= 2.0).then_some((roles::length(outline, pass, axis)?, length as u32))
}

/// Whether the pass with this index has a row's length as an argument, so that any macro is about something else.
fn takes_size(outline: &Outline, pass: usize) -> bool {
    outline.passes[pass].facts.clues.roles.iter().any(|(_, role)| matches!(role, Role::RowLength { .. }))
}

fn has_sample(resource: &ResourceOutline) -> bool {
    origin(&resource.spec.file) == Some(Origin::Guess)
}

/// A size near the sample's that the passes can run at, if the sample sets the canvas.
fn size_for_sample(outline: &Outline, pass: usize) -> Option<(Size, &'static str)> {
    const SIZES: [Size; 3] = [Size::new(480, 256), Size::new(512, 256), Size::new(512, 512)];
    outline.leading_picture().filter(|resource| has_sample(resource))?;
    if has_one_side(outline, pass) {
        return Some((Size::new(512, 512), "one number is both the width and the height"));
    }
    let is_divided = |canvas: &Size| {
        outline.passes.iter().enumerate().all(|(index, pass)| {
            let [across, down] = outline.items(index).on(*canvas);
            pass.group().is_none_or(|[x, y]| across % x == 0 && down % y == 0)
        })
    };
    let size = [outline.canvas()].into_iter().chain(SIZES).find(is_divided)?;
    Some((size, "the groups don't divide the sample picture"))
}

/// Whether the pass with this index measures both sides with the same argument.
fn has_one_side(outline: &Outline, pass: usize) -> bool {
    let found = &outline.passes[pass].facts.clues.roles;
    let lanes = |side| {
        let measures = move |role: &Role| match *role {
            Role::RowLength { along: axis, .. } | Role::Bound(axis) => roles::length(outline, pass, axis) == Some(side),
            _ => false,
        };
        let is_small =
            |lane| found.iter().any(|&(own, role)| own == lane && matches!(role, Role::Radius | Role::Margin));
        found.iter().filter(move |(lane, role)| measures(role) && !is_small(*lane)).map(|&(lane, _)| lane)
    };
    let mut heights = lanes(Multiple::HEIGHT).peekable();
    heights.peek().is_some() && heights.all(|height| lanes(Multiple::WIDTH).any(|width| width == height))
}

/// Resamples the sample to the canvas, since a filter expects its input to be as large as its output.
pub fn sample_sizes(outline: &Outline) -> Vec<Guess> {
    let canvas = outline.canvas();
    let mut guesses = Vec::new();
    for (index, resource) in outline.resources.iter().enumerate() {
        let argument = outline.first_use(index);
        let differs = resource.picture.as_ref().is_some_and(|picture| picture.size != canvas);
        if argument.is_image() && has_sample(resource) && differs && resource.spec.size.is_none() {
            let reason = format!("the sample in `{}` is not the size of the canvas", resource.name);
            guesses.push(Guess::new(
                Topic::Contents,
                &argument.place,
                reason,
                format!("image {} size={canvas}", resource.name),
            ));
        }
    }
    guesses
}

/// Resamples to the canvas each picture that is read pixel for pixel. An atlas or a table is read in other ways.
pub fn filtered_pictures(outline: &Outline) -> Vec<Guess> {
    let mut guesses = Vec::new();
    for (index, resource) in outline.resources.iter().enumerate() {
        let Some(picture) = resource.picture.as_ref().filter(|it| it.array().is_none()) else { continue };
        let mut uses = outline.uses_of(index);
        let is_filtered = uses.clone().any(|it| it.facts.clues.is_filtered) && !uses.any(|it| it.facts.is_measured);
        // A small picture on a canvas that the sketch has chosen is a sprite.
        let leads = outline.leading_picture().is_some_and(|leading| leading.name == resource.name);
        let should_fill = !picture.size.fits(outline.canvas()) || (leads && !outline.settings.has_own_size);
        let differs = outline.settings.size.is_some() && outline.size() != Some(picture.size);
        if is_filtered && should_fill && differs && resource.spec.size.is_none() {
            let reason = format!("`{}` is read pixel for pixel, and is not the size of the canvas", resource.name);
            let pragma = format!("image {} size=canvas", resource.name);
            guesses.push(Guess::new(Topic::WholePicture, &outline.first_use(index).place, reason, pragma));
        }
    }
    guesses
}
