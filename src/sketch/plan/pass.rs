//! Binding a plan's passes: what each argument gets.

use super::{Binding, Keep, Param, Pass, bind::Binder, swap};
use crate::{
    Diagnostic,
    sketch::{
        number::{Literal, NumberType, Scalar},
        outline::Use,
        settings::{ParamSpec, value},
        signature::{Element, Kind},
        source::Origin,
    },
};

impl Binder<'_> {
    pub(super) fn add_pass(&mut self, index: usize) -> Result<(), Diagnostic> {
        let outline = self.outline;
        let own = &outline.passes[index];
        let mut pass = Pass {
            name: own.signature.name.clone(),
            symbol: own.signature.symbol.clone(),
            place: own.spec.local.as_ref().map_or(&own.place, |said| &said.place).clone(),
            is_listed: outline.settings.passes.get(index).is_some_and(|it| it.origin != Origin::Guess),
            once: own.spec.once,
            repeat: value(&own.spec.repeat).unwrap_or(1),
            items: outline.items(index),
            group: own.group(),
            is_guarded: own.signature.is_guarded,
            bindings: Vec::new(),
            argument_places: outline.uses_in(index).map(|it| it.place.clone()).collect(),
            writes: outline.uses_in(index).filter(|it| it.may_write()).filter_map(|it| it.resource).collect(),
            keeps: Vec::new(),
        };
        if let Some(position) = own.facts.clues.sampled_pixel
            && outline.revision.facts.dialect.only_normalises
        {
            let message = "a normalised sampler can't take integer coordinates: use CLK_NORMALIZED_COORDS_FALSE";
            self.warn(&outline.revision.source.place(position), message);
        }
        for argument in outline.uses_in(index) {
            let binding = match argument.resource {
                Some(resource) => self.memory(argument, resource)?,
                None => self.other(argument)?,
            };
            pass.bindings.push((argument.argument.clone(), binding));
        }
        for resource in 0..self.plan.resources.len() {
            let is_kept = pass.bindings.iter().any(|(_, binding)| *binding == Binding::Previous(resource));
            if is_kept && !self.is_renewed(resource) {
                let is_replaced = swap::is_replaced(outline, &self.plan, index, &pass, resource);
                pass.keeps.push((resource, if is_replaced { Keep::Swap } else { Keep::Copy }));
            }
        }
        self.plan.passes.push(pass);
        Ok(())
    }

    /// Whether `resource` starts each frame afresh. Its `prev_X` is then kept once a frame, and not once a launch.
    fn is_renewed(&self, resource: usize) -> bool {
        self.plan.is_cleared(resource) || self.plan.resources[resource].is_fed()
    }

    fn memory(&mut self, argument: &Use, resource: usize) -> Result<Binding, Diagnostic> {
        let is_written = self.outline.uses_of(resource).any(|other| other.pass == argument.pass && other.is_writable());
        if argument.is_image() && !argument.is_previous && !argument.is_writable() && is_written {
            let name = argument.name;
            return Err(argument.error(format!("is read while the same pass writes it: read `prev_{name}` instead")));
        }
        if argument.is_previous && (is_written || self.is_renewed(resource)) {
            self.plan.resources[resource].has_previous = true;
            return Ok(Binding::Previous(resource));
        }
        Ok(Binding::Resource(resource))
    }

    /// Binds an argument that is not a resource.
    fn other(&mut self, argument: &Use) -> Result<Binding, Diagnostic> {
        const FLOAT4: Element = Element::Number(NumberType { scalar: Scalar::Float, lanes: 4 });
        let name = argument.name;
        if matches!(name, "palette" | "palette_size") && self.plan.palette.is_none() && !self.outline.is_declared(name)
        {
            return Err(argument.error("needs a palette: name one, as in `#pragma pixcl palette pico8`"));
        }
        match (&argument.argument.kind, name) {
            (Kind::Pointer { element, .. }, "palette") if *element == FLOAT4 => Ok(Binding::Palette),
            (Kind::Pointer { .. }, "palette") => Err(argument.error("must point to float4")),
            (Kind::Pointer { element, .. }, "keys") if element.bytes() == 1 => Ok(Binding::Keys),
            (Kind::Pointer { .. }, "keys") => Err(argument.error("must point to uchar")),
            (Kind::Value(element) | Kind::Pointer { element, .. }, _) => self.number(argument, element),
            (Kind::Sampler, _) => {
                Ok(Binding::Sampler(self.outline.settings.samplers.get(name).and_then(value).unwrap_or_default()))
            }
            (Kind::Local(element), _) => self.local(argument, element),
            (kind, _) => Err(argument.error(format!("is of type {kind}, which pixcl has nothing to bind to"))),
        }
    }

    fn local(&self, argument: &Use, element: &Element) -> Result<Binding, Diagnostic> {
        let spec = self.outline.settings.resources.get(argument.name);
        if spec.is_some_and(|spec| spec.has_contents()) {
            return Err(argument.error("is local memory, which only the kernel can fill"));
        }
        // With no group set, this is the largest that GPUs make, within the 32 KiB that every device has.
        let group = self.outline.passes[argument.pass].group();
        let items = group.map_or(1024.min(32768 / element.bytes()), |[across, down]| across * down);
        let count = spec.and_then(|spec| value(&spec.count)).unwrap_or(items);
        Ok(Binding::Local(count.max(1).saturating_mul(element.bytes())))
    }

    fn number(&mut self, argument: &Use, element: &Element) -> Result<Binding, Diagnostic> {
        let name = self.outline.number_name(argument);
        let misfit = || argument.error(format!("can't be of type {element}, since it is bound to `{name}`"));
        if let Some(built_in) = self.outline.built_in(argument) {
            let number = element.number().filter(|&number| built_in.suits(number)).ok_or_else(misfit)?;
            return Ok(Binding::BuiltIn(built_in, number));
        }
        if let Some(multiple) = argument.multiple() {
            return Ok(Binding::Multiple(multiple, element.number().ok_or_else(misfit)?));
        }
        if let Some(index) = self.plan.params.iter().position(|param| param.name == name) {
            let first = &self.plan.params[index].element;
            if first.lanes() != element.lanes() {
                return Err(argument.error(format!("is {element} here, but {first} in an earlier pass")));
            }
            return Ok(Binding::Param(index, element.clone()));
        }
        let param = self.param(name, argument, element)?;
        self.plan.params.push(param);
        Ok(Binding::Param(self.plan.params.len() - 1, element.clone()))
    }

    fn param(&self, name: &str, argument: &Use, element: &Element) -> Result<Param, Diagnostic> {
        if let Some(Some(said)) = self.outline.settings.params.get(name) {
            return Param::new(name, element, &said.value).map_err(|message| said.place.error(message));
        }
        // With no pragma, the value that was given is the default. One that doesn't fit is refused with the others.
        let with = |default: Literal| Param::new(name, element, &ParamSpec::from(default));
        let given = self.outline.revision.given_values.get(name).cloned().flatten();
        let zeros = || with(Literal::Numbers(vec![0.into(); element.lanes()]));
        given.and_then(|literal| with(literal).ok()).map_or_else(zeros, Ok).map_err(|message| argument.error(message))
    }
}
