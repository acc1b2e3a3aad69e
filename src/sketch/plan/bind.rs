//! Making a plan: choosing the passes, and finding what each argument's name stands for.

use std::collections::HashSet;

use super::{Guess, Input, Plan};
use crate::{
    Diagnostic, Error, Place, Result,
    sketch::{
        Revision,
        scan::{Scan, Usage},
        settings::{Located, PassSpec, value},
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

    /// What the compiler allows.
    pub fn is_writable(&self) -> bool {
        matches!(self.argument.kind, Kind::Image { writable: true, .. } | Kind::Pointer { writable: true, .. })
    }

    /// What the text suggests.
    pub fn writes(&self) -> bool {
        !self.previous && self.is_writable() && (self.is_image() || self.usage.writes)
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
            own_palette: settings.own_palette.clone(),
            palette_pragma: settings.palette_pragma(),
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
            let listed = |Located { value, place }: &Located<PassSpec>| {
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

    pub fn is_declared_param(&self, name: &str) -> bool {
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
}
