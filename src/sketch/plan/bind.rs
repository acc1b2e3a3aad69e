//! Binding: making a plan from signatures, pragmas and proven facts. It guesses nothing.

use strum::VariantNames;

use super::{BuiltIn, Plan};
use crate::{
    Diagnostic, Place, Result,
    media::sound::Sound,
    sketch::{
        Revision, infer,
        outline::{Outline, SCREEN},
        settings::value,
        signature::{Kind, Signature},
        source::Origin,
        suggest,
    },
};

/// A plan in the making.
pub(super) struct Binder<'a> {
    pub outline: &'a Outline<'a>,
    pub plan: Plan,
}

impl Revision {
    /// Plans the kernels that the compiler found. What the pragmas leave open is guessed first.
    pub fn plan(&self, signatures: &[Signature]) -> Result<Plan> {
        let (settings, guesses) = infer::complete(self, signatures)?;
        Ok(Plan { guesses, ..bind(&Outline::new(self, &settings, signatures)?)? })
    }
}

fn bind(outline: &Outline) -> Result<Plan> {
    let Outline { revision, settings, .. } = outline;
    check_names(outline)?;
    let plan = Plan {
        size: outline.size(),
        size_place: settings.size.as_ref().map_or_else(|| revision.source.start(), |said| said.place.clone()),
        passes: Vec::new(),
        resources: Vec::new(),
        screen: screen(outline)?,
        resets_screen: true,
        params: Vec::new(),
        palette: revision.palette.clone(),
        mapping: settings.mapping(),
        own_mapping: settings.own_mapping.clone(),
        fps: value(&settings.fps),
        summary: revision.source.summary(),
        loop_seconds: value(&settings.loop_seconds),
        alpha: settings.alpha,
        sound: revision.sound.clone(),
        has_printf: revision.facts.dialect.has_printf,
        debugging: revision.debugging,
        compiled: revision.debugging.is_on().then(|| revision.compiled(&revision.source.text, false).0),
        warnings: revision.facts.dialect.warnings(&revision.source),
        guesses: Vec::new(),
    };
    let mut binder = Binder { outline, plan };
    if let Some(listing) = settings.passes.first().filter(|it| it.origin != Origin::Guess && revision.kernel.is_some())
    {
        binder.warn(&listing.place, "the choice of a kernel has no effect, because the passes are listed");
    }
    binder.add_resources()?;
    if let (Some(clip), Some(Sound::File(recording))) = (binder.plan.clip().cloned(), &mut binder.plan.sound) {
        recording.follow(&clip);
    }
    for index in 0..outline.passes.len() {
        binder.add_pass(index)?;
    }
    Ok(binder.plan)
}

impl Binder<'_> {
    pub fn warn(&mut self, place: &Place, message: impl ToString) {
        self.plan.warnings.push(place.warning(message));
    }
}

fn screen(outline: &Outline) -> Result<usize, Diagnostic> {
    if let Some(index) = outline.screen {
        return Ok(index);
    }
    if let Some(misfit) = outline.uses.iter().find(|it| it.name == SCREEN && !it.is_previous) {
        return Err(misfit.error("must be an image or a global pointer"));
    }
    let last = outline.passes.last().expect("an outline has a pass");
    let remedy = "give it a `screen`, or run another kernel with `#pragma pixcl pass KERNEL`";
    Err(last.place.error(format!("`{}` writes no image or buffer to show: {remedy}", last.signature.name)))
}

/// Refuses a pragma about something that no kernel has. A kernel that isn't run counts, since it can be chosen.
fn check_names(outline: &Outline) -> Result<(), Diagnostic> {
    let settings = outline.settings;
    let arguments: Vec<_> = outline.signatures.iter().flat_map(|signature| &signature.args).collect();
    let own_names: Vec<_> = arguments.iter().map(|argument| argument.name.as_str()).collect();
    let bound_names = |is_wanted: fn(&Kind) -> bool| {
        let wanted = arguments.iter().filter(|argument| is_wanted(&argument.kind));
        wanted.map(|argument| outline.source_of(argument).0).collect::<Vec<_>>()
    };

    let declared = settings.params.keys().chain(outline.revision.given_values.keys()).map(String::as_str);
    let numbers: Vec<_> = BuiltIn::VARIANTS.iter().chain(&own_names).copied().chain(declared).collect();
    for (name, said) in &settings.binds {
        let Some(said) = said else { continue };
        check_name("argument", name, &said.place, &own_names)?;
        let is_value = arguments.iter().any(|it| it.name == *name && matches!(it.kind, Kind::Value(_)));
        if is_value && !said.value.contains('*') {
            check_name("input or parameter", &said.value, &said.place, &numbers)?;
        }
    }

    let number_arguments = bound_names(|kind| matches!(kind, Kind::Value(_) | Kind::Pointer { .. }));
    for (name, said) in &settings.params {
        let Some(said) = said else { continue };
        if BuiltIn::is_reserved(name) {
            let message = format!("pixcl supplies `{name}`, so it can't be a parameter: `bind {name} OTHER` frees it");
            return Err(said.place.error(message));
        }
        check_name("number argument", name, &said.place, &number_arguments)?;
    }

    let samplers = bound_names(|kind| *kind == Kind::Sampler);
    for (name, said) in &settings.samplers {
        let Some(said) = said else { continue };
        check_name("sampler argument", name, &said.place, &samplers)?;
    }

    let mut memories = bound_names(|kind| matches!(kind, Kind::Image { .. } | Kind::Pointer { .. } | Kind::Local(_)));
    memories.extend(settings.binds.keys().map(String::as_str));
    for (name, spec) in settings.resources.iter().filter(|(name, _)| *name != SCREEN) {
        check_name("image or buffer argument", name, &spec.place, &memories)?;
    }
    Ok(())
}

fn check_name(what: &str, name: &str, place: &Place, known: &[&str]) -> Result<(), Diagnostic> {
    if known.contains(&name) {
        return Ok(());
    }
    let distinct: std::collections::BTreeSet<_> = known.iter().copied().collect();
    Err(place.error(suggest::unknown(what, name, distinct)))
}
