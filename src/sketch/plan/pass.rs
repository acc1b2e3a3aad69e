//! Making a plan's passes: the shape of each launch, and what each argument is bound to.

use super::{
    Binding, Input, Items, Keep, Param, Pass, Shape,
    bind::{Binder, Use},
    guess,
};
use crate::{
    Diagnostic,
    sketch::{
        Sampling,
        number::{Literal, NumberType, Scalar},
        settings::{ParamSpec, PassSpec, value},
        signature::{Element, Kind, Signature},
    },
};

impl Binder<'_> {
    pub(super) fn pass(&mut self, spec: &PassSpec, signature: &Signature, uses: &[&Use]) -> Result<Pass, Diagnostic> {
        let name = signature.name.clone();
        let group = value(&spec.local).or(signature.group).or_else(|| {
            let is_alone = self.plan.is_foreign() && guess::counts_groups_as_items(&self.scan.reach(&name));
            is_alone
                .then(|| {
                    self.guess(
                        format!("`{name}` has one item in each group"),
                        format!("--pragma 'pass {name} local=N'"),
                    )
                })
                .map(|()| [1, 1])
        });
        let mut pass = Pass {
            symbol: signature.symbol.clone(),
            place: spec.local.as_ref().map_or_else(|| self.scan.place(&name, None), |said| said.place.clone()),
            once: spec.once,
            repeat: value(&spec.repeat).unwrap_or(1),
            items: value(&spec.items).map_or_else(|| self.items(&name, uses), Items::Fixed),
            group,
            bindings: Vec::new(),
            writes: uses.iter().filter(|it| it.writes()).filter_map(|it| self.resource_of(it)).collect(),
            keeps: Vec::new(),
            name,
        };
        for it in uses {
            let binding = match self.resource_of(it) {
                Some(index) => self.memory(it, index, uses)?,
                None => self.other(it, group)?,
            };
            pass.bindings.push((it.argument.clone(), binding));
        }
        for (_, binding) in &pass.bindings {
            // The screen that starts afresh is kept once a frame, not once a launch.
            if let &Binding::Previous(index) = binding
                && !(index == self.plan.screen && self.plan.resets_screen)
                && pass.keeps.iter().all(|&(kept, _)| kept != index)
            {
                pass.keeps.push((index, if self.overwrites(&pass, index, uses) { Keep::Swap } else { Keep::Copy }));
                self.plan.resources[index].has_previous = true;
            }
        }
        Ok(pass)
    }

    fn resource_of(&self, it: &Use) -> Option<usize> {
        self.plan.resources.iter().position(|resource| it.is_resource && resource.name == it.name)
    }

    fn items(&mut self, kernel: &str, uses: &[&Use]) -> Items {
        let code = self.scan.reach(kernel);
        let Some(line) = guess::line(&code) else {
            if !(self.plan.is_foreign() && guess::is_transposed(&code)) {
                return Items::Canvas;
            }
            self.guess(
                format!("`{kernel}` is launched with rows in its first dimension"),
                format!("--pragma 'pass {kernel} items={}' puts columns there", self.plan.size_alone()),
            );
            return Items::Transposed;
        };
        let count =
            |it: &&&Use| value(&self.revision.settings.resources.get(it.name)?.count).filter(|_| it.is_resource);
        let counted = uses.iter().filter(|it| it.writes()).chain(uses).find_map(|it| Some((it.name, count(&it)?)));
        let (items, each) = match (counted, line) {
            (Some((name, count)), _) => (Items::Fixed([count, 1]), format!("element of `{name}`")),
            (None, Items::Rows) => (line, "row".into()),
            (None, Items::Columns) => (line, "column".into()),
            (None, _) => (line, "pixel".into()),
        };
        self.guess(
            format!("`{kernel}` is launched in one dimension, an item for each {each}"),
            format!("--pragma 'pass {kernel} items=N'"),
        );
        items
    }

    fn memory(&mut self, it: &Use, index: usize, siblings: &[&Use]) -> Result<Binding, Diagnostic> {
        let is_written = siblings.iter().any(|other| other.name == it.name && other.is_writable());
        if it.is_image() && !it.previous && !it.writes() && is_written {
            return Err(it.error(format!("is read while the same pass writes it: read `prev_{}` instead", it.name)));
        }
        let is_last_frame = index == self.plan.screen && self.plan.resets_screen;
        self.plan.resources[index].has_previous |= it.previous && is_last_frame;
        Ok(if it.previous && (is_written || is_last_frame) {
            Binding::Previous(index)
        } else {
            Binding::Resource(index)
        })
    }

    /// Whether each launch of `pass` is known to replace all of resource `index` without reading it.
    fn overwrites(&self, pass: &Pass, index: usize, uses: &[&Use]) -> bool {
        let resource = &self.plan.resources[index];
        let mut own = uses.iter().filter(|it| it.name == resource.name && !it.previous);
        let (Some(writer), None) = (own.next(), own.next()) else { return false };
        // Two sizes tell a launch that follows the resource from one that happens to match it now.
        let covers = [crate::Size::new(3, 5), crate::Size::new(7, 11)].into_iter().all(|other| {
            let canvas = self.plan.size.unwrap_or(other);
            let [across, down] = pass.items.on(canvas);
            match (&resource.shape, &writer.argument.kind) {
                (Shape::Image { size, .. }, _) => Items::Canvas.on(size.unwrap_or(canvas)) == [across, down],
                (shape, Kind::Pointer { element, .. }) => shape.bytes(canvas) == across * down * element.bytes(),
                _ => false,
            }
        });
        let sizes = [Input::Width, Input::Height].map(|wanted| {
            let holds = |binding: &Binding| matches!(*binding, Binding::Input(input, number) if input == wanted && number.scalar.bytes() >= 4);
            let found = pass.bindings.iter().find(|(_, binding)| pass.items == Items::Canvas && holds(binding));
            found.map(|(argument, _)| argument.name.as_str())
        });
        let two_dimensions = pass.items.on(crate::Size::new(2, 2))[1] > 1;
        covers && writer.is_writable() && self.scan.overwrites(&pass.name, &writer.argument.name, two_dimensions, sizes)
    }

    /// Binds an argument that is not a resource.
    fn other(&mut self, it: &Use, group: Option<[usize; 2]>) -> Result<Binding, Diagnostic> {
        let settings = &self.revision.settings;
        const FLOAT4: Element = Element::Number(NumberType { scalar: Scalar::Float, lanes: 4 });
        if matches!(it.name, "palette" | "palette_size")
            && self.plan.palette.is_none()
            && !self.is_declared_param(it.name)
        {
            return Err(it.error("needs a palette: name one with `#pragma pixcl palette pico8` or --palette"));
        }
        match (&it.argument.kind, it.name) {
            (Kind::Pointer { element, .. }, "palette") if *element == FLOAT4 => Ok(Binding::Palette),
            (Kind::Pointer { .. }, "palette") => Err(it.error("must point to float4")),
            (Kind::Pointer { element, .. }, "keys") if element.bytes() == 1 => Ok(Binding::Keys),
            (Kind::Pointer { .. }, "keys") => Err(it.error("must point to uchar")),
            (Kind::Value(element) | Kind::Pointer { element, .. }, _) => self.number(it, element),
            (Kind::Sampler, name) => {
                Ok(Binding::Sampler(settings.samplers.get(name).and_then(value).unwrap_or_else(|| {
                    let normalized = self.plan.is_foreign() && guess::normalizes(&self.scan.reach(it.kernel));
                    let unit = if normalized { "0..1" } else { "pixels" };
                    self.guess(
                        format!("`{name}` is nearest, clamped and in {unit}"),
                        format!("--pragma 'sampler {name} [linear] [normalized]'"),
                    );
                    Sampling { normalized, ..<_>::default() }
                })))
            }
            (Kind::Local(_), name)
                if settings.resources.get(name).is_some_and(|spec| spec.values.is_some() || spec.file.is_some()) =>
            {
                Err(it.error("is local memory, which only the kernel can fill"))
            }
            (Kind::Local(element), name) => {
                let count = settings.resources.get(name).and_then(|spec| value(&spec.count)).unwrap_or_else(|| {
                    // The largest group that GPUs make, within the 32 KiB that every device has.
                    let count = group.map_or(1024.min(32768 / element.bytes()), |[across, down]| across * down);
                    self.guess(
                        format!("`{name}` has room for {count} elements"),
                        format!("--pragma 'buffer {name} count=N'"),
                    );
                    count
                });
                Ok(Binding::Local(count.max(1).saturating_mul(element.bytes())))
            }
            (kind, _) => Err(it.error(format!("is of type {kind}, which pixcl has nothing to bind to"))),
        }
    }

    fn number(&mut self, it: &Use, element: &Element) -> Result<Binding, Diagnostic> {
        let name = it.name;
        // `--set` can pin an input, such as the mouse in an export.
        match (Input::named(name).filter(|_| !self.is_declared_param(name)), element.number()) {
            (Some(input), Some(number)) if input.suits(number) => return Ok(Binding::Input(input, number)),
            (Some(_), _) => {
                return Err(it.error(format!("can't be of type {element}: give it a value with --set {name}=VALUE")));
            }
            (None, Some(number)) if !self.is_declared_param(name) => {
                if let Some(input) = guess::input(name, number) {
                    self.guess(
                        format!("`{name}` gets `{}`", input.name()),
                        format!("--set {name}=VALUE, or --pragma 'bind {name} SOURCE'"),
                    );
                    return Ok(Binding::Input(input, number));
                }
            }
            (None, _) => {}
        }
        if let Some(index) = self.plan.params.iter().position(|param| param.name == name) {
            let first = &self.plan.params[index].element;
            if first.lanes() != element.lanes() {
                return Err(it.error(format!("is {element} here, but {first} in an earlier pass")));
            }
            return Ok(Binding::Param(index, element.clone()));
        }
        let param = match self.revision.settings.params.get(name).and_then(Option::as_ref) {
            Some(said) => Param::new(name, element, &said.value).map_err(|message| said.place.error(message))?,
            None => {
                let default = match element.number() {
                    Some(number) => vec![guess::default(name, number.scalar, self.plan.size_alone())],
                    None => vec![guess::default("", Scalar::Float, self.plan.size_alone()); element.lanes()],
                };
                let spec = ParamSpec { default: Literal::Numbers(default), range: None, log: false };
                let param = Param::new(name, element, &spec).map_err(|message| it.error(message))?;
                if !self.is_declared_param(name) {
                    let what = format!("`{name}` has no default, so it gets {}", param.spell(&param.default));
                    self.risky_guess(
                        &it.place,
                        what,
                        format!("--set {name}=VALUE, a `param` pragma, or a `bind` to an input such as `width`"),
                    );
                }
                param
            }
        };
        self.plan.params.push(param);
        Ok(Binding::Param(self.plan.params.len() - 1, element.clone()))
    }
}
