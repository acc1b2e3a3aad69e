//! Making a plan's resources: which is the screen, which the input, and the shape of each.

use std::path::Path;

use super::{
    Resource, Shape, View,
    bind::{Binder, Use},
    guess,
};
use crate::{
    Diagnostic, Result,
    pixels::Format,
    sketch::{
        Files, Layout, Picture, gallery,
        settings::{PassSpec, ResourceSpec, value},
        signature::{Element, Signature},
    },
};

/// The distinct names of the resources among `uses`, in order.
fn names<'a, 'b: 'a>(uses: impl IntoIterator<Item = &'a Use<'b>>) -> Vec<&'b str> {
    let mut names = Vec::new();
    for it in uses {
        if it.is_resource && !names.contains(&it.name) {
            names.push(it.name);
        }
    }
    names
}

impl<'a> Binder<'a> {
    pub(super) fn resources(&mut self, uses: &mut [Use<'a>], passes: &[(PassSpec, &Signature)]) -> Result<()> {
        let screen = self.screen(uses, passes.len() - 1, &passes[passes.len() - 1].1.name)?;
        let of_screen = || uses.iter().filter(|it| it.is_resource && it.name == screen);
        let is_state = screen != "screen" && of_screen().any(Use::reads);
        let is_filtered = of_screen().all(|it| !it.previous);
        let is_drawn_once = of_screen().all(|it| !it.writes() || passes[it.pass].0.once);
        uses.iter_mut().filter(|it| it.is_resource && it.name == "screen").for_each(|it| it.name = screen);

        let input = self.input(uses, screen)?;
        let shown = uses.iter().find(|it| it.is_resource && it.name == screen).expect("the screen is one of them");
        for name in names(&*uses) {
            let own: Vec<_> = uses.iter().filter(|it| it.is_resource && it.name == name).collect();
            let resource = self.resource(&own, input == Some(name), shown)?;
            if name == screen {
                self.plan.screen = self.plan.resources.len();
                // A filter that works in place starts from its picture each frame.
                self.plan.resets_screen = !is_drawn_once && (!is_state || (is_filtered && resource.picture.is_some()));
            }
            self.plan.resources.push(resource);
        }
        let is_input = |resource: &&Resource| Some(resource.name.as_str()) == input;
        let pictures = self.plan.resources.iter().filter(is_input).chain(&self.plan.resources);
        let size = |it: &Resource| {
            it.picture
                .as_ref()
                .map(|picture| if let Shape::Image { size: Some(size), .. } = it.shape { size } else { picture.size })
        };
        if let (None, Some(size)) = (&self.revision.settings.size, pictures.filter_map(size).next()) {
            self.plan.size = Some(size);
        }
        if let (None, Some(size), false) =
            (&self.revision.settings.size, guess::canvas(self.scan.numbers()), screen == "screen")
        {
            self.plan.size = Some(size);
            self.guess(format!("the canvas is {size}, as the macros have it"), "--size WxH".into());
        }
        Ok(())
    }

    fn screen(&mut self, uses: &[Use<'a>], last: usize, kernel: &str) -> Result<&'a str, Diagnostic> {
        if let Some(named) = uses.iter().find(|it| it.name == "screen" && !it.previous) {
            return if named.is_resource {
                Ok("screen")
            } else {
                Err(named.error("must be an image or a global pointer"))
            };
        }
        let written = || uses.iter().filter(|it| it.pass == last && it.writes());
        let images = names(written().filter(|it| it.is_image()));
        let candidates = if images.is_empty() { names(written()) } else { images };
        let (place, flag) = (self.scan.place(kernel, None), "--pragma 'bind NAME screen'");
        let name = match candidates[..] {
            [] => {
                return Err(place.error(format!(
                    "`{kernel}` writes no image or buffer to show: give it a `screen`, or run another with --kernel"
                )));
            }
            [only] => only,
            _ => guess::by_name(&candidates, true).ok_or_else(|| {
                place.error(format!(
                    "`{kernel}` writes `{}`: say which is the picture with {flag}",
                    candidates.join("` and `")
                ))
            })?,
        };
        self.guess(format!("`{name}` is the picture"), flag.into());
        Ok(name)
    }

    /// The resource that an `--input` with no name is for.
    fn input(&mut self, uses: &[Use<'a>], screen: &'a str) -> Result<Option<&'a str>, Diagnostic> {
        let Some(said) = &self.revision.settings.input else { return Ok(None) };
        let is_table =
            |name: &str| self.revision.settings.resources.get(name).is_some_and(|spec| spec.values.is_some());
        let unwritten = || {
            uses.iter()
                .filter(|it| !is_table(it.name) && !uses.iter().any(|other| other.name == it.name && other.writes()))
        };
        let with_file = names(uses.iter().filter(|it| self.revision.pictures.contains_key(it.name)));
        let in_place = names(uses.iter().filter(|it| it.name == screen && it.reads()));
        let tiers = [names(unwritten().filter(|it| it.is_image())), with_file, names(unwritten()), in_place];
        let candidates = tiers.into_iter().find(|names| !names.is_empty()).unwrap_or_default();
        let name = match candidates[..] {
            [] => {
                return Err(said.place.error("no argument is free to take an input: name one with --input NAME=FILE"));
            }
            [only] => only,
            _ => guess::by_name(&candidates, false).ok_or_else(|| {
                said.place.error(format!(
                    "`{}` could take the input: say which with --input NAME=FILE",
                    candidates.join("` or `")
                ))
            })?,
        };
        self.guess(format!("`{name}` is the input"), "--input NAME=FILE".into());
        Ok(Some(name))
    }

    fn resource(&mut self, uses: &[&Use], is_input: bool, screen: &Use) -> Result<Resource> {
        let (first, specs) = (uses[0], &self.revision.settings.resources);
        let (name, is_screen, is_foreign) = (first.name, first.name == screen.name, screen.name != "screen");
        // Whether a buffer looks like a filter's picture, should nothing else fill it.
        let may_be_input =
            is_foreign && (first.element() == screen.element() || guess::by_name(&[name], false).is_some());
        let unsaid = ResourceSpec { place: first.place.clone(), ..<_>::default() };
        // A pragma may know it by the name that it is bound by, or by an argument's own.
        let aliases = [name]
            .into_iter()
            .chain(is_screen.then_some("screen"))
            .chain(uses.iter().map(|it| it.argument.name.as_str()));
        let (alias, spec) =
            aliases.filter_map(|alias| Some((alias, specs.get(alias)?))).next().unwrap_or((name, &unsaid));
        if let Some(odd) = uses.iter().find(|it| it.is_image() != first.is_image()) {
            return Err(odd
                .error(format!("is {} here, but `{name}` is {} elsewhere", odd.argument.kind, first.argument.kind))
                .into());
        }
        if let Some(said) = spec.is_image.as_ref().filter(|said| said.value != first.is_image()) {
            let right = if said.value { "buffer" } else { "image" };
            return Err(said
                .place
                .error(format!("`{name}` is {}, so its pragma is `{right}`", first.argument.kind))
                .into());
        }

        let mut picture = self.revision.pictures.get(if is_input { "" } else { alias }).cloned();
        let mut weights = None;
        if picture.is_none() && spec.values.is_none() && !uses.iter().any(|it| it.writes()) && first.reads() {
            weights = first.element().and_then(|element| guess::weights(name, element));
            if weights.is_some() {
                self.risky_guess(
                    &first.place,
                    format!("`{name}` gets the weights of a 3x3 box blur"),
                    format!("--pragma 'buffer {name} values=A,B,...'"),
                );
            } else if !first.previous && (first.is_image() || (spec.count.is_none() && may_be_input)) {
                picture = Some(Picture::open(Path::new(gallery::SAMPLE), &first.place, &mut Files::default())?);
                self.risky_guess(
                    &first.place,
                    format!("`{name}` gets the sample picture"),
                    format!("--input {name}=FILE"),
                );
            } else {
                let source = if first.previous { "prev_NAME" } else { "SOURCE" };
                let values =
                    if first.is_image() { String::new() } else { format!(", --pragma 'buffer {name} values=A,B,...'") };
                let flag = format!("--input {name}=FILE{values} or --pragma 'bind {} {source}'", first.argument.name);
                self.risky_guess(&first.place, format!("nothing writes `{name}`, so it stays zero"), flag);
            }
        }
        let is_read = uses.iter().any(|it| it.reads());
        let shape = if first.is_image() {
            self.image(uses, spec, picture.as_ref(), is_screen && !is_read)
        } else {
            self.buffer(uses, spec, is_screen, picture.is_some())?
        };
        let is_integers = matches!(shape, Shape::Image { format, .. } if format.call_suffix() != "f");
        let range = value(&spec.range).or_else(|| {
            let is_cells = is_integers && is_foreign && guess::is_automaton(&self.scan.reach(first.kernel));
            is_cells
                .then(|| {
                    self.guess(format!("`{name}` goes from 0 to 1"), format!("--pragma 'image {name} range=0..255'"))
                })
                .map(|()| (0.0, 1.0))
        });
        let (place, values) = (spec.place.clone(), value(&spec.values).or(weights).unwrap_or_default());
        let is_mutable = uses.iter().any(|it| it.is_writable());
        Ok(Resource {
            name: name.into(),
            place,
            shape,
            picture,
            values,
            range,
            is_read,
            is_mutable,
            has_previous: false,
        })
    }

    fn image(&mut self, uses: &[&Use], spec: &ResourceSpec, picture: Option<&Picture>, only_shown: bool) -> Shape {
        if let (None, Some(picture), Some(Some(canvas))) = (&spec.size, picture, value(&self.revision.settings.size))
            && !picture.size.fits(canvas)
            && !self.scan.reach(uses[0].kernel).has("get_image_dim|get_image_width")
        {
            let (name, size) = (uses[0].name, picture.size);
            let text = format!(
                "`{name}` is {size}, larger than the canvas; to shrink it: --pragma 'image {name} size={canvas}'"
            );
            self.plan.warnings.push(uses[0].place.warning(text));
        }
        let calls = || uses.iter().flat_map(|it| &it.usage.calls);
        let suffix = |call: &str| call.split_once("_image").map_or("f", |(_, suffix)| suffix).replace('h', "f");
        // Eight bits would clip the values before a range could bring them in.
        let eight_bits = spec.range.is_none()
            && (only_shown || picture.is_some_and(|picture| !picture.deep && uses.iter().all(|it| !it.writes())));
        let format = value(&spec.format).unwrap_or(match calls().next().map(|(call, _)| suffix(call)).as_deref() {
            Some("ui") if eight_bits => Format::Rgba8Ui,
            Some("ui") => Format::Rgba32Ui,
            Some("i") => Format::Rgba32I,
            _ if eight_bits => Format::Rgba8,
            _ => Format::Rgba32F,
        });
        for (call, place) in calls().filter(|(call, _)| suffix(call) != format.call_suffix()) {
            let (name, right) =
                (uses[0].name, format!("{}_image{}", call.split('_').next().unwrap_or_default(), format.call_suffix()));
            self.plan.warnings.push(
                place.warning(format!("{call} doesn't suit `{name}`, whose format is {}: use {right}", format.name())),
            );
        }
        Shape::Image { format, size: value(&spec.size).or(picture.map(|picture| picture.size)) }
    }

    fn buffer(
        &mut self,
        uses: &[&Use],
        spec: &ResourceSpec,
        is_screen: bool,
        is_picture: bool,
    ) -> Result<Shape, Diagnostic> {
        let pointers = uses.iter().filter_map(|&it| Some((it, it.element()?)));
        // Passes may see it as different types, and it must be large enough for each.
        let (main, element) =
            pointers.rev().max_by_key(|(it, element)| (element.bytes(), it.writes())).expect("a buffer has a use");
        let needed = spec.values.as_ref().map(|said| said.value.len().div_ceil(element.lanes()));
        if let Some(said) = &spec.values {
            if value(&spec.count).is_some_and(|count| Some(count) < needed) {
                return Err(said.place.error("these are more values than the buffer's count"));
            }
            if element.field(0).is_none() {
                let text = format!(
                    "pixcl can't read the fields of {element}, so each value fills 4 bytes, padding too: 2 as an int, 2.0 as a float"
                );
                self.plan.warnings.push(said.place.warning(text));
            }
            for (field, &value) in (0..element.lanes()).map_while(|lane| element.field(lane)).cycle().zip(&said.value) {
                field.scalar.admit(value).map_err(|message| said.place.error(message))?;
            }
        }
        let view = self.view(main, element, spec, is_screen || is_picture);
        Ok(Shape::Buffer { element: element.clone(), count: value(&spec.count).or(needed), view })
    }

    /// Only a buffer that holds a picture gets a guessed layout. Any other has one element for each pixel.
    fn view(&mut self, main: &Use, element: &Element, spec: &ResourceSpec, is_picture: bool) -> View {
        let (name, run, code) = (main.name, main.usage.run, self.scan.reach(main.kernel));
        let is_vector = element.number().is_some_and(|number| number.lanes > 1);
        let layout = value(&spec.layout)
            .unwrap_or_else(|| if is_picture || is_vector { guess::layout(element, &code, run) } else { Layout::Gray });
        let mut view = guess::view(element, layout, run);
        view.guessed = is_picture && spec.layout.is_none() && !is_vector;
        let is_bytes = is_picture && name != "screen" && view.scalar.is_float() && guess::floats_are_bytes(&code);
        let is_cells = view.guessed && name != "screen" && layout == Layout::Gray && guess::is_automaton(&code);
        view.range = value(&spec.range).unwrap_or(if is_cells {
            (0.0, 1.0)
        } else if is_bytes {
            (0.0, 255.0)
        } else {
            view.range
        });
        if view.guessed || (is_bytes && spec.range.is_none()) {
            let (low, high) = view.range;
            let what = format!("`{name}` is taken to hold {layout} pixels, from {low} to {high}");
            self.risky_guess(
                &main.place,
                what,
                format!("--pragma 'buffer {name} layout={layout} range={low}..{high}'"),
            );
        }
        view
    }
}
