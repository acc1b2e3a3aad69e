//! Binding a plan's resources: the shape of each, and what it first holds.

use super::{Resource, Shape, View, bind::Binder};
use crate::{
    Diagnostic,
    pixels::{Channel, Format},
    sketch::{
        Layout, Picture,
        number::Scalar,
        outline::{Outline, ResourceOutline, Use},
        settings::{ResourceSpec, origin, value},
        signature::Element,
        source::Origin,
    },
};

impl Binder<'_> {
    pub(super) fn add_resources(&mut self) -> Result<(), Diagnostic> {
        let outline = self.outline;
        check_input(outline)?;
        for (index, ResourceOutline { name, spec, picture }) in outline.resources.iter().enumerate() {
            check_kind(outline, index)?;
            let shape = match outline.main_use(index) {
                Some((_, element)) => self.buffer(index, element)?,
                None => self.image(index),
            };
            if let Some(reader) = outline.uses_of(index).find(|it| it.is_previous)
                && !outline.uses_of(index).any(Use::may_write)
                && !spec.has_contents()
                && picture.is_none()
            {
                let remedy = format!("#pragma pixcl bind {} prev_NAME", reader.argument.name);
                self.warn(
                    &reader.place,
                    format!("nothing writes `{name}`, so it stays zero; to read another: `{remedy}`"),
                );
            }
            self.check_list(index);
            self.plan.resources.push(Resource {
                name: (*name).into(),
                place: spec.place.clone(),
                shape,
                picture: picture.clone(),
                sound_table: outline.sound_table(name),
                values: value(&spec.values).unwrap_or_default(),
                fill: value(&spec.fill).filter(|fill| fill.real() != 0.0),
                range: value(&spec.range),
                is_read: outline.uses_of(index).any(Use::may_read),
                is_written_by_item: outline.uses_of(index).any(|it| it.facts.is_written_by_item),
                is_mutable: outline.uses_of(index).any(Use::is_writable),
                has_previous: false,
            });
        }
        let screen = self.plan.screen;
        let is_drawn_each_frame =
            outline.uses_of(screen).any(|it| it.may_write() && !outline.passes[it.pass].spec.once);
        self.plan.resets_screen = is_drawn_each_frame && outline.resources[screen].spec.keep.is_none();
        Ok(())
    }

    /// Warns of a NumPy list that is read as a picture, and is too short for one.
    fn check_list(&mut self, index: usize) {
        let outline = self.outline;
        let ResourceOutline { name, spec, picture } = &outline.resources[index];
        let canvas = outline.canvas();
        let is_array = picture.as_ref().is_some_and(Picture::is_array);
        let Some(count) = value(&spec.count).filter(|&count| is_array && count < canvas.area()) else { return };
        let has_rows = |it: &&Use| it.facts.clues.indexing.as_ref().is_some_and(|it| it.between.is_some());
        if let Some(reader) = outline.uses_of(index).find(has_rows) {
            let fault = format!("`{name}` is a list of {count}, but is read as a picture of {canvas}");
            self.warn(&reader.place, format!("{fault}: give --size, or an array with rows and columns"));
        }
    }

    fn image(&mut self, index: usize) -> Shape {
        let outline = self.outline;
        let ResourceOutline { name, spec, picture } = &outline.resources[index];
        let uses = outline.uses_of(index);
        let is_only_shown = index == self.plan.screen && !uses.clone().any(Use::may_read);
        let is_only_read = picture.as_ref().is_some_and(|picture| !picture.deep) && !uses.clone().any(Use::may_write);
        // Eight bits would clip the values before a range could bring them in.
        let has_eight_bits = spec.range.is_none() && (is_only_shown || is_only_read);
        let calls = uses.flat_map(|it| &it.facts.image_calls);
        let format = value(&spec.format).unwrap_or(match calls.clone().next().map(|call| call.channel()) {
            Some(Channel::Unsigned) if has_eight_bits => Format::Rgba8Ui,
            Some(Channel::Unsigned) => Format::Rgba32Ui,
            Some(Channel::Signed) => Format::Rgba32I,
            _ if has_eight_bits => Format::Rgba8,
            _ => Format::Rgba32F,
        });
        for call in calls.filter(|call| call.channel() != format.channel()) {
            let right = format!("{}_image{}", call.verb(), format.channel());
            let message = format!("{} doesn't suit `{name}`, whose format is {format}: use {right}", call.name);
            self.warn(&outline.revision.source.place(call.position), message);
        }
        Shape::Image { format, size: value(&spec.size).unwrap_or(picture.as_ref().map(|picture| picture.size)) }
    }

    fn buffer(&mut self, index: usize, element: &Element) -> Result<Shape, Diagnostic> {
        let spec = &self.outline.resources[index].spec;
        let needed = spec.values.as_ref().map(|said| said.value.len().div_ceil(element.lanes()));
        let fields = (0..element.lanes()).map_while(|lane| element.field(lane));
        if let Some(said) = &spec.values {
            if value(&spec.count).is_some_and(|count| Some(count) < needed) {
                return Err(said.place.error("these are more values than the buffer's count"));
            }
            if element.field(0).is_none() {
                let rule = "each value fills 4 bytes, padding too: 2 as an int, 2.0 as a float";
                self.warn(&said.place, format!("pixcl can't read the fields of {element}, so {rule}"));
            }
            for (field, &value) in fields.clone().cycle().zip(&said.value) {
                field.scalar.admit(value).map_err(|message| said.place.error(message))?;
            }
        }
        if let Some(said) = &spec.fill {
            for field in fields {
                field.scalar.admit(said.value).map_err(|message| said.place.error(message))?;
            }
        }
        let view = view(element, spec)?;
        Ok(Shape::Buffer { element: element.clone(), count: value(&spec.count).or(needed), view })
    }
}

fn view(element: &Element, spec: &ResourceSpec) -> Result<View, Diagnostic> {
    let by_type = element.number().map_or(Layout::Gray, |number| Layout::of_lanes(number.lanes));
    let layout = value(&spec.layout).unwrap_or(by_type);
    let mut view = View::new(element, layout, value(&spec.stride));
    if let Some(said) = &spec.stride
        && view.stride < layout.channels()
    {
        return Err(said.place.error(format!("this stride leaves no room for the channels of {layout}")));
    }
    view.order = value(&spec.order).unwrap_or_default();
    view.range = value(&spec.range).unwrap_or(view.range);
    view.guessed = origin(&spec.layout) == Some(Origin::Guess);
    Ok(view)
}

/// Refuses an `input` that names no resource, if it has found none.
fn check_input(outline: &Outline) -> Result<(), Diagnostic> {
    let (Some(said), None) = (&outline.settings.input, outline.input) else { return Ok(()) };
    let names: Vec<_> = outline.input_candidates().into_iter().map(|index| outline.resources[index].name).collect();
    if names.is_empty() && outline.revision.may_ignore_input {
        return Ok(());
    }
    Err(said.place.error(if names.is_empty() {
        "no argument is free to take an input: name one, as in NAME=FILE, or give a sound to --audio".into()
    } else {
        format!("`{}` could take the input: say which, as in NAME=FILE", names.join("` or `"))
    }))
}

/// Refuses a resource that is an image in one place and a buffer in another.
fn check_kind(outline: &Outline, index: usize) -> Result<(), Diagnostic> {
    let ResourceOutline { name, spec, .. } = &outline.resources[index];
    let first = outline.first_use(index);
    let kind = &first.argument.kind;
    let is_float = |it: &Use| it.element().and_then(Element::number).is_some_and(|it| it.scalar == Scalar::Float);
    if let (Some(_), Some(misfit)) = (outline.sound_table(name), outline.uses_of(index).find(|it| !is_float(it))) {
        return Err(misfit.error(format!("must point to float, since it gets the sound's {name}")));
    }
    if let Some(odd) = outline.uses_of(index).find(|it| it.is_image() != first.is_image()) {
        return Err(odd.error(format!("is {} here, but `{name}` is {kind} elsewhere", odd.argument.kind)));
    }
    if let Some(said) = spec.is_image.as_ref().filter(|said| said.value != first.is_image()) {
        let right = if said.value { "buffer" } else { "image" };
        return Err(said.place.error(format!("`{name}` is {kind}, so its pragma is `{right}`")));
    }
    Ok(())
}
