//! Making a plan: choosing the passes, and binding each argument by its name.

use std::collections::HashSet;

use super::{Binding, Guess, Input, Items, Keep, Param, Pass, Plan, Shape, guess};
use crate::{
    Diagnostic, Error, Place, Result,
    sketch::{
        Revision,
        number::{Literal, Number, Scalar},
        scan::{Scan, Usage},
        settings::{ParamSpec, PassSpec, Said, value},
        signature::{Argument, Element, Kind, Signature},
        suggest,
    },
};

/// One argument of one pass.
pub(super) struct Use<'a> {
    pub pass: usize,
    pub kernel: &'a str,
    pub argument: &'a Argument,
    pub place: Place,
    /// What it is bound by: its own name, or the one that a `bind` gives it, less any `prev_`.
    pub name: &'a str,
    pub previous: bool,
    pub usage: Usage,
    /// Whether it is an image or a buffer that passes share.
    pub is_resource: bool,
}

impl<'a> Use<'a> {
    /// What it points to, if it is a pointer.
    pub fn element(&self) -> Option<&'a Element> {
        if let Kind::Pointer { element, .. } = &self.argument.kind { Some(element) } else { None }
    }

    pub fn writes(&self) -> bool {
        !self.previous
            && match self.argument.kind {
                Kind::Image { writable, .. } => writable,
                Kind::Pointer { writable, .. } => writable && self.usage.writes,
                _ => false,
            }
    }

    pub fn reads(&self) -> bool {
        self.previous || if let Kind::Image { readable, .. } = self.argument.kind { readable } else { self.usage.reads }
    }

    pub fn is_image(&self) -> bool {
        matches!(self.argument.kind, Kind::Image { .. })
    }

    pub fn error(&self, message: impl std::fmt::Display) -> Diagnostic {
        self.place.error(format!("`{}` {message}", self.argument.name))
    }
}

/// The work in progress.
pub(super) struct Binder<'a> {
    pub revision: &'a Revision,
    pub scan: Scan<'a>,
    pub plan: Plan,
}

impl Revision {
    /// Binds the kernels that the compiler found.
    pub fn plan(&self, signatures: &[Signature]) -> Result<Plan> {
        let settings = &self.settings;
        let plan = Plan {
            size: value(&settings.size).unwrap_or(Some(Plan::DEFAULT_SIZE)),
            size_place: settings.size.as_ref().map_or_else(|| self.source.start(), |said| said.place.clone()),
            passes: Vec::new(),
            resources: Vec::new(),
            screen: 0,
            resets_screen: true,
            params: Vec::new(),
            palette: self.palette.clone(),
            dither: value(&settings.dither).unwrap_or(1),
            loop_seconds: value(&settings.loop_seconds),
            alpha: settings.alpha,
            warnings: Vec::new(),
            guesses: Vec::new(),
        };
        let mut binder = Binder { revision: self, scan: self.scan(), plan };
        let passes = binder.passes(signatures)?;
        binder.check_names(signatures)?;
        let mut uses = binder.uses(&passes);
        binder.resources(&mut uses, &passes)?;
        for (index, (spec, signature)) in passes.iter().enumerate() {
            let own: Vec<_> = uses.iter().filter(|it| it.pass == index).collect();
            let pass = binder.pass(spec, signature, &own)?;
            binder.plan.passes.push(pass);
        }
        Ok(binder.plan)
    }
}

impl<'a> Binder<'a> {
    pub fn guess(&mut self, what: String, flag: String) {
        let guess = Guess { what, flag };
        if !self.plan.guesses.contains(&guess) {
            self.plan.guesses.push(guess);
        }
    }

    /// A guess that can give a wrong picture, and so is said whenever the sketch runs.
    pub fn risky_guess(&mut self, place: &Place, what: String, flag: String) {
        self.plan.warnings.push(place.warning(format!("{what}; to settle it: {flag}")));
        self.guess(what, flag);
    }

    fn passes(&mut self, signatures: &'a [Signature]) -> Result<Vec<(PassSpec, &'a Signature)>> {
        let Revision { settings, kernel, source, .. } = self.revision;
        let first = signatures.iter().min_by_key(|signature| self.scan.position(&signature.name)).ok_or_else(|| {
            source
                .start()
                .error("there is no kernel here: write one, such as `kernel void art(write_only image2d_t screen)`")
        })?;
        let find = |name: &str| {
            let names = signatures.iter().map(|signature| signature.name.as_str());
            signatures
                .iter()
                .find(|signature| signature.name == name)
                .ok_or_else(|| suggest::unknown("kernel", name, names))
        };
        let chosen =
            kernel.as_deref().map(find).transpose().map_err(|message| Error::Usage(format!("--kernel: {message}")))?;
        if let Some(pass) = settings.passes.first() {
            self.plan
                .warnings
                .extend(chosen.map(|_| pass.place.warning("--kernel has no effect, because the passes are listed")));
            let listed = |Said { value, place }: &Said<PassSpec>| {
                Ok((value.clone(), find(&value.kernel).map_err(|message| place.error(message))?))
            };
            return settings.passes.iter().map(listed).collect();
        }
        if chosen.is_none() && signatures.len() > 1 {
            self.guess(
                format!("`{}` runs, as the first of {} kernels", first.name, signatures.len()),
                "--kernel NAME".into(),
            );
        }
        Ok(vec![(PassSpec::default(), chosen.unwrap_or(first))])
    }

    /// The name that `argument` is bound by.
    fn source_name(&self, argument: &'a Argument) -> &'a str {
        self.revision
            .settings
            .binds
            .get(&argument.name)
            .and_then(Option::as_ref)
            .map_or(&argument.name, |said| &said.value)
    }

    /// Refuses a pragma about something that no kernel has. A kernel that isn't run counts, for `--kernel`'s sake.
    fn check_names(&self, signatures: &'a [Signature]) -> Result<(), Diagnostic> {
        let settings = &self.revision.settings;
        let arguments = || signatures.iter().flat_map(|signature| &signature.args);
        let check = |what: &str, name: &str, place: &Place, known: Vec<&str>| match known.contains(&name) {
            true => Ok(()),
            false => Err(place.error(suggest::unknown(what, name, known))),
        };
        let named = |wanted: fn(&Kind) -> bool| {
            let names =
                arguments().filter(|argument| wanted(&argument.kind)).map(|argument| self.source_name(argument));
            let mut names: Vec<_> = names.map(|name| name.strip_prefix("prev_").unwrap_or(name)).collect();
            names.sort_unstable();
            names.dedup();
            names
        };
        for (name, said) in settings.binds.iter().filter_map(|(name, said)| Some((name, said.as_ref()?))) {
            check("argument", name, &said.place, arguments().map(|argument| argument.name.as_str()).collect())?;
            if arguments().any(|argument| argument.name == *name && matches!(argument.kind, Kind::Value(_))) {
                let others = arguments()
                    .map(|argument| &argument.name)
                    .chain(settings.params.keys())
                    .chain(&self.revision.set_names)
                    .map(String::as_str);
                check(
                    "input or parameter",
                    &said.value,
                    &said.place,
                    Input::NAMES.iter().map(|&(name, _)| name).chain(others).collect(),
                )?;
            }
        }
        for (name, said) in settings.params.iter().filter_map(|(name, said)| Some((name, said.as_ref()?))) {
            if Input::named(name).is_some() {
                return Err(said.place.error(format!(
                    "pixcl supplies `{name}`, so it can't be a parameter: `bind {name} OTHER` frees it"
                )));
            }
            check(
                "number argument",
                name,
                &said.place,
                named(|kind| matches!(kind, Kind::Value(_) | Kind::Pointer { .. })),
            )?;
        }
        for (name, said) in settings.samplers.iter().filter_map(|(name, said)| Some((name, said.as_ref()?))) {
            check("sampler argument", name, &said.place, named(|kind| *kind == Kind::Sampler))?;
        }
        for (name, spec) in settings.resources.iter().filter(|(name, _)| *name != "screen") {
            let mut memory = named(|kind| matches!(kind, Kind::Image { .. } | Kind::Pointer { .. } | Kind::Local(_)));
            memory.extend(settings.binds.keys().map(String::as_str));
            check("image or buffer argument", name, &spec.place, memory)?;
        }
        Ok(())
    }

    fn is_declared_param(&self, name: &str) -> bool {
        let Revision { settings, set_names, .. } = self.revision;
        settings.params.contains_key(name) || set_names.iter().any(|set| set == name)
    }

    fn uses(&self, passes: &[(PassSpec, &'a Signature)]) -> Vec<Use<'a>> {
        let mut uses = Vec::new();
        for (pass, (_, Signature { name: kernel, args, .. })) in passes.iter().enumerate() {
            for argument in args {
                let is_resource = matches!(argument.kind, Kind::Image { .. } | Kind::Pointer { .. });
                let name = self.source_name(argument);
                let earlier = name.strip_prefix("prev_").filter(|_| is_resource);
                let usage = if is_resource { self.scan.usage(kernel, &argument.name) } else { Usage::default() };
                let (place, name) = (self.scan.place(kernel, Some(&argument.name)), earlier.unwrap_or(name));
                uses.push(Use { pass, kernel, argument, place, name, previous: earlier.is_some(), usage, is_resource });
            }
        }
        // A pointer that nothing writes may be one of pixcl's tables, or a number passed by address.
        let state: HashSet<_> = uses.iter().filter(|it| it.writes() || it.previous).map(|it| it.name).collect();
        for it in uses.iter_mut().filter(|it| !it.is_image() && it.is_resource) {
            let by_address = Input::named(it.name).is_some()
                || self.is_declared_param(it.name)
                || (it.usage.reads && !it.usage.indexes);
            let is_free = !state.contains(it.name) && !self.revision.settings.resources.contains_key(it.name);
            it.is_resource = !(is_free && (by_address || matches!(it.name, "palette" | "keys")));
        }
        uses
    }

    fn pass(&mut self, spec: &PassSpec, signature: &Signature, uses: &[&Use]) -> Result<Pass, Diagnostic> {
        let name = signature.name.clone();
        let group = value(&spec.local).or(signature.group);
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
        let Some(line) = guess::line(&self.scan.reach(kernel)) else { return Items::Canvas };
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
        let is_written = siblings.iter().any(|other| other.name == it.name && other.writes());
        if it.is_image() && !it.previous && !it.writes() && is_written {
            return Err(it.error(format!("is read while the same pass writes it: read `prev_{}` instead", it.name)));
        }
        let is_last_frame = index == self.plan.screen && self.plan.resets_screen;
        self.plan.resources[index].has_previous |= it.previous && is_last_frame;
        let may_scribble = !it.is_image() && it.usage.writes;
        Ok(if it.previous && (is_written || is_last_frame || may_scribble) {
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
        covers && !writer.reads() && self.scan.overwrites(&pass.name, &writer.argument.name, two_dimensions, sizes)
    }

    /// Binds an argument that is not a resource.
    fn other(&mut self, it: &Use, group: Option<[usize; 2]>) -> Result<Binding, Diagnostic> {
        let settings = &self.revision.settings;
        const FLOAT4: Element = Element::Number(Number { scalar: Scalar::Float, lanes: 4 });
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
                Ok(Binding::Sampler(settings.samplers.get(name).and_then(value).unwrap_or_default()))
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
                        format!("--set {name}=VALUE, or `#pragma pixcl param {name} VALUE`"),
                    );
                }
                param
            }
        };
        self.plan.params.push(param);
        Ok(Binding::Param(self.plan.params.len() - 1, element.clone()))
    }
}
