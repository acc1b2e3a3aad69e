//! Building a sketch, as leniently as the compiler that it was written for.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Context, Device, Program, probe, reflect::RawKernel};
use crate::{
    Diagnostic, Error, Result, Severity,
    sketch::{
        Revision,
        number::NumberType,
        scan::Scan,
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
    text: String,
    options: String,
    /// The types that the probe asks about.
    probed: BTreeSet<String>,
}

impl Recipe {
    /// The sketch as it is written. Reading the types off the text nearly always saves a second build.
    fn plain(device: &Device, source: &Source, scan: &Scan) -> Self {
        // Drivers compile as OpenCL C 1.2 unless told otherwise, and that has no `read_write`.
        let version = device.version();
        let standard = version.split(' ').nth(1).filter(|&number| number >= "2" && scan.mentions("read_write"));
        let standard = standard.map(|number| format!(" -cl-std=CL{}.0", &number[..1])).unwrap_or_default();
        let probed = scan.argument_types().into_iter().filter(|name| probe::is_needed(name)).collect();
        Self { text: source.text.clone(), options: format!("-cl-kernel-arg-info{standard}"), probed }
    }

    fn compile(&self, context: &Context) -> Result<(Option<Program>, String)> {
        Program::compile(context, &(self.text.clone() + &probe::source(&self.probed)), &self.options)
    }

    /// Compiles, and changes the recipe if the sketch builds only as a more lenient compiler would read it.
    fn compile_leniently(
        &mut self,
        context: &Context,
        source: &Source,
        scan: &Scan,
    ) -> Result<(Program, Vec<Diagnostic>)> {
        let (mut program, mut log) = self.compile(context)?;
        // The mistake may be the probe's, in a name that the scan misread.
        if program.is_none() && !std::mem::take(&mut self.probed).is_empty() {
            (program, log) = self.compile(context)?;
        }
        let diagnostics = source.diagnose(&log, program.is_none());
        if let Some(program) = program {
            return Ok((program, diagnostics));
        }
        let mut warnings = Vec::new();
        if let Some(corrected) = scan.corrected() {
            (self.text, warnings) = corrected;
            (program, log) = self.compile(context)?;
        }
        // On a device with no doubles `1.0` is a float, and kernels that were written on one rely on that.
        if program.is_none() && log.contains("double") && !scan.mentions("double") {
            let place = source.diagnose(&log, true).first().map_or_else(|| source.start(), |first| first.place.clone());
            warnings.push(place.warning("a double is mixed with floats, so every constant is read as a float"));
            self.options += " -cl-single-precision-constant";
            program = self.compile(context)?.0;
        }
        if let Some(program) = program {
            return Ok((program, warnings));
        }
        let hint = hint(&context.device, source, scan, &log).map(|text| source.start().error(text));
        Err(Error::Sketch(hint.into_iter().chain(diagnostics).collect()))
    }
}

/// The one cause behind a failed build's many errors, where it is a usual one.
fn hint(device: &Device, source: &Source, scan: &Scan, log: &str) -> Option<String> {
    if ["mainImage", "vec2", "vec3", "vec4"].iter().any(|word| log.contains(&format!("'{word}'"))) {
        Some("this looks like GLSL, and a sketch is OpenCL C: write float3 for vec3, and (float3)(a, b, c)".into())
    } else if log.contains("'px_") && !source.text.contains("PIXCL_H") {
        Some("the px_ functions need #include <pixcl.h>".into())
    } else {
        (scan.mentions("double") && !device.has("cl_khr_fp64"))
            .then(|| format!("{} has no `double`: use float", device.name))
    }
}

/// Compiles `revision`. Its mistakes come back as [`Error::Sketch`].
pub fn build(context: &Context, revision: &Revision) -> Result<(Program, Reflection)> {
    let (source, scan) = (&revision.source, revision.scan());
    let mut recipe = Recipe::plain(&context.device, source, &scan);
    let (mut program, mut diagnostics) = recipe.compile_leniently(context, source, &scan)?;
    let names = program.kernel_names()?.into_iter().filter(|name| name != probe::NAME);
    let kernels: Vec<_> = names.map(|symbol| RawKernel::new(context, &program, symbol)).collect::<Result<_>>()?;
    let needed: BTreeSet<_> =
        kernels.iter().flat_map(RawKernel::type_names).filter(|name| probe::is_needed(name)).collect();
    if !needed.is_subset(&recipe.probed) {
        recipe.probed = needed;
        let (again, log) = recipe.compile(context)?;
        let unsized_type =
            || source.start().error(format!("cannot size the types of the kernels' arguments: {}", log.trim()));
        program = again.ok_or_else(unsized_type)?;
    }
    let elements = probe::run(context, &program, &scan, &recipe.probed)?;
    let element = |name: &str| elements.get(name).cloned().or_else(|| NumberType::named(name).map(Element::Number));
    diagnostics.retain(|diagnostic| diagnostic.severity != Severity::Error);
    let signatures = kernels.into_iter().map(|kernel| kernel.signature(&element)).collect();
    Ok((program, Reflection { signatures, warnings: diagnostics }))
}
