//! Building a sketch, as leniently as the compiler that it was written for.

use std::{collections::BTreeSet, hash::BuildHasher};

use serde::{Deserialize, Serialize};

use super::{probe, signatures::signature};
use crate::{
    Diagnostic, Error, Result, Severity,
    cl::{Context, Device, Program},
    sketch::{
        Revision, debug,
        number::NumberType,
        signature::{Element, Signature},
        source::Source,
    },
};

/// What a build tells, apart from the program itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reflection {
    pub signatures: Vec<Signature>,
    pub warnings: Vec<Diagnostic>,
}

/// One way to compile a sketch.
struct Recipe {
    source: Source,
    /// The names of the kernels that have a guard in that source.
    guarded: BTreeSet<String>,
    options: String,
    has_double: bool,
    /// The types that the probe asks about.
    probed: BTreeSet<String>,
}

impl Recipe {
    /// The sketch as it is written. Reading the types off the text nearly always saves a second build.
    fn plain(device: &Device, revision: &Revision) -> Self {
        let mut options = vec!["-cl-kernel-arg-info".to_owned()];
        options.extend(revision.build_options().map(|(option, _)| option.into()));
        // Drivers compile as OpenCL C 1.2 unless told otherwise, and that has no `read_write`.
        let needs_standard =
            revision.facts.dialect.has_read_write && !options.iter().any(|it| it.starts_with("-cl-std"));
        if let Some(number) = device.version().split(' ').nth(1).filter(|&number| number >= "2" && needs_standard) {
            options.push(format!("-cl-std=CL{}.0", &number[..1]));
        }
        let probed = revision.facts.argument_types.iter().filter(|name| probe::is_needed(name)).cloned().collect();
        let has_double = device.has("cl_khr_fp64");
        let (source, guarded) = revision.compiled(&revision.source.text, has_double);
        Self { source, guarded, options: options.join(" "), has_double, probed }
    }

    fn compile(&self, context: &Context) -> Result<(Option<Program>, String)> {
        // PoCL caches a build's log by the preprocessed text, so a text with other spacing would get the wrong places.
        let mark = format!("typedef int pixcl_text_{:x};\n", rustc_hash::FxBuildHasher.hash_one(&self.source.text));
        Program::compile(
            context,
            &[self.source.text.as_str(), &probe::source(&self.probed, self.has_double), &mark].concat(),
            &self.options,
        )
    }

    /// Compiles, and changes the recipe if the sketch builds only as a more lenient compiler would read it.
    fn compile_leniently(&mut self, context: &Context, revision: &Revision) -> Result<(Program, Vec<Diagnostic>)> {
        let source = &revision.source;
        let dialect = &revision.facts.dialect;
        let (mut program, mut log) = self.compile(context)?;
        // The mistake may be the probe's, in a name that pixcl has misread.
        if program.is_none() && !self.probed.is_empty() {
            self.probed.clear();
            (program, log) = self.compile(context)?;
        }
        if let Some(program) = program {
            return Ok((program, self.source.diagnose(&log, false)));
        }
        check_options(context, revision)?;
        let mistakes = explain(&context.device, revision, &self.source, &log);
        let mut warnings = Vec::new();
        if let Some((text, corrections)) = dialect.corrected(source) {
            (self.source, self.guarded) = revision.compiled(&text, self.has_double);
            warnings = corrections;
            (program, log) = self.compile(context)?;
        }
        // On a device with no doubles `1.0` is a float, and kernels that were written on one rely on that.
        if program.is_none() && log.contains("double") && !dialect.has_doubles {
            let place =
                self.source.diagnose(&log, true).first().map_or_else(|| source.start(), |first| first.place.clone());
            warnings.push(place.warning("a double is mixed with floats, so every constant is read as a float"));
            self.options += " -cl-single-precision-constant";
            program = self.compile(context)?.0;
        }
        program.map(|program| (program, warnings)).ok_or(Error::Sketch(mistakes))
    }
}

/// Finds the option that the driver refuses, if one is why a build has failed. No driver says which in the same way.
fn check_options(context: &Context, revision: &Revision) -> Result<()> {
    let mut so_far = String::new();
    for (option, place) in revision.build_options() {
        so_far = format!("{so_far} {option}");
        if Program::compile(context, "kernel void k(global int *p) { *p = 0; }", so_far.trim())?.0.is_none() {
            return Err(place.error(format!("the driver of {} refuses `{option}`", context.device.name)).into());
        }
    }
    Ok(())
}

/// The errors for a failed build's `log`, after the one cause behind them if it is a usual one.
fn explain(device: &Device, revision: &Revision, compiled: &Source, log: &str) -> Vec<Diagnostic> {
    let source = &revision.source;
    let mut mistakes = compiled.diagnose(log, true);
    // A linker's message has no place.
    let undefined = revision.facts.dialect.undefined_functions(source, log);
    if !undefined.is_empty() && mistakes.iter().all(|it| it.severity != Severity::Error || it.place == source.start()) {
        return undefined;
    }
    let hint = if ["mainImage", "vec2", "vec3", "vec4"].iter().any(|word| log.contains(&format!("'{word}'"))) {
        "this looks like GLSL, and a sketch is OpenCL C: write float3 for vec3, and (float3)(a, b, c)".into()
    } else if log.contains("'px_") && !source.text.contains("PIXCL_H") {
        "the px_ functions need #include <pixcl.h>".into()
    } else if log.contains("address space") && !revision.build_options().any(|(it, _)| it.starts_with("-cl-std")) {
        "if a pointer is meant to be generic, as in OpenCL C 2.0, add `#pragma pixcl options -cl-std=CL2.0`".into()
    } else if revision.facts.dialect.has_doubles && !device.has("cl_khr_fp64") {
        format!("{} has no `double`: use float", device.name)
    } else {
        return mistakes;
    };
    mistakes.insert(0, source.start().error(hint));
    mistakes
}

/// Compiles `revision`. Its mistakes come back as [`Error::Sketch`].
pub fn build(context: &Context, revision: &Revision) -> Result<(Program, Reflection)> {
    let source = &revision.source;
    let mut recipe = Recipe::plain(&context.device, revision);
    let (mut program, mut diagnostics) = recipe.compile_leniently(context, revision)?;
    let mut kernels = Vec::new();
    for symbol in program.kernel_names()?.into_iter().filter(|name| name != probe::NAME && name != debug::MARK_KERNEL) {
        kernels.push((program.kernel(&symbol)?.info(context)?, symbol));
    }
    let type_names = kernels.iter().flat_map(|(info, _)| &info.arguments).map(|argument| argument.type_name.clone());
    let needed: BTreeSet<_> = type_names.filter(|name| probe::is_needed(name)).collect();
    if !needed.is_subset(&recipe.probed) {
        recipe.probed = needed;
        let (again, log) = recipe.compile(context)?;
        let unsized_type =
            || source.start().error(format!("cannot size the types of the kernels' arguments: {}", log.trim()));
        program = again.ok_or_else(unsized_type)?;
    }
    let elements = probe::run(context, &program, &revision.facts, &recipe.probed)?;
    let element = |name: &str| elements.get(name).cloned().or_else(|| NumberType::named(name).map(Element::Number));
    diagnostics.retain(|diagnostic| diagnostic.severity != Severity::Error);
    let mut signatures: Vec<_> = kernels.iter().map(|(info, symbol)| signature(symbol, info, element)).collect();
    for signature in &mut signatures {
        signature.is_guarded = recipe.guarded.contains(&signature.name);
    }
    Ok((program, Reflection { signatures, warnings: diagnostics }))
}
