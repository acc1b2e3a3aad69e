//! Building a sketch, and learning its kernels' arguments from the device's compiler.

use std::{collections::BTreeSet, fmt::Write, ptr};

use ocl::ffi;
use serde::{Deserialize, Serialize};

use super::{Arg, Buffer, Context, Kernel, Program, check, program::read_text};
use crate::{
    Diagnostic, Error, Result, Severity,
    sketch::{
        Revision,
        number::{Number, Scalar},
        signature::{Argument, Element, Kind, Signature},
    },
};

const PROBE: &str = "pixcl_probe";

/// What a build tells, apart from the program itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reflection {
    pub signatures: Vec<Signature>,
    pub warnings: Vec<Diagnostic>,
}

/// Compiles `revision`. Its mistakes come back as [`Error::Sketch`].
pub fn build(context: &Context, revision: &Revision) -> Result<(Program, Reflection)> {
    let (source, scan) = (&revision.source, revision.scan());
    // Drivers compile as OpenCL C 1.2 unless told otherwise, and that has no `read_write`.
    let version = context.device.version();
    let standard = version.split(' ').nth(1).filter(|&number| number >= "2" && scan.mentions("read_write"));
    let mut options = format!(
        "-cl-kernel-arg-info{}",
        standard.map(|number| format!(" -cl-std=CL{}.0", &number[..1])).unwrap_or_default()
    );
    let compile = |text: &str, options: &str, types: &BTreeSet<String>| {
        Program::compile(context, &(text.to_owned() + &probe(types)), options)
    };

    // Drivers reflect a typedef or a struct by its name alone, so a probe kernel asks what each is. The names are
    // read off the text first, which nearly always saves a second build.
    let mut probed: BTreeSet<_> = scan.argument_types().into_iter().filter(|name| needs_probe(name)).collect();
    let (mut text, (mut program, mut log)) = (source.text.clone(), compile(&source.text, &options, &probed)?);
    if program.is_none() && !probed.is_empty() {
        probed.clear();
        (program, log) = compile(&text, &options, &probed)?;
    }
    let mut diagnostics = source.diagnose(&log, program.is_none());
    if let Some((corrected, warnings)) = program.is_none().then(|| scan.corrected()).flatten()
        && let (built @ Some(_), _) = compile(&corrected, &options, &probed)?
    {
        (program, text, diagnostics) = (built, corrected, warnings);
    }
    // On a device with no doubles `1.0` is a float, and kernels that were written on one rely on that.
    if program.is_none() && log.contains("double") && !scan.mentions("double") {
        options += " -cl-single-precision-constant";
        if let (built @ Some(_), _) = compile(&text, &options, &probed)? {
            let place = diagnostics.first().map_or_else(|| source.start(), |first| first.place.clone());
            (program, diagnostics) =
                (built, vec![place.warning("a double is mixed with floats, so every constant is read as a float")]);
        }
    }
    let Some(mut program) = program else {
        if ["mainImage", "vec2", "vec3", "vec4"].iter().any(|word| log.contains(&format!("'{word}'"))) {
            diagnostics.insert(
                0,
                source.start().error(
                    "this looks like GLSL, and a sketch is OpenCL C: write float3 for vec3, and (float3)(a, b, c)",
                ),
            );
        } else if log.contains("'px_") && !source.text.contains("PIXCL_H") {
            diagnostics.insert(0, source.start().error("the px_ functions need #include <pixcl.h>"));
        }
        if scan.mentions("double") && !context.device.has("cl_khr_fp64") {
            diagnostics.insert(0, source.start().error(format!("{} has no `double`: use float", context.device.name)));
        }
        return Err(Error::Sketch(diagnostics));
    };
    let names = program.kernel_names()?.into_iter().filter(|name| name != PROBE);
    let kernels: Vec<_> = names.map(|symbol| RawKernel::new(context, &program, symbol)).collect::<Result<_>>()?;
    let args = kernels.iter().flat_map(|kernel| &kernel.args);
    let needed: BTreeSet<_> = args.map(|arg| arg.type_name.clone()).filter(|name| needs_probe(name)).collect();
    if !needed.is_subset(&probed) {
        let (again, log) = compile(&text, &options, &needed)?;
        let unsized_type =
            || source.start().error(format!("cannot size the types of the kernels' arguments: {}", log.trim()));
        (program, probed) = (again.ok_or_else(unsized_type)?, needed);
    }
    let elements = run_probe(context, &program, &probed)?;
    let element = |name: &str| match probed.iter().position(|probed| probed == name) {
        Some(index) => Some(elements[index].clone()),
        None => Number::named(name).map(Element::Number),
    };
    diagnostics.retain(|diagnostic| diagnostic.severity != Severity::Error);
    let signatures = kernels.into_iter().map(|kernel| kernel.signature(&element)).collect();
    Ok((program, Reflection { signatures, warnings: diagnostics }))
}

fn needs_probe(type_name: &str) -> bool {
    let is_opaque = type_name.starts_with("image") && type_name.ends_with("_t")
        || matches!(type_name, "sampler_t" | "queue_t" | "void");
    !is_opaque && Number::named(type_name).is_none()
}

/// The types that the probe can tell. `half` is left out, because most compilers allow it behind pointers only.
fn numbers() -> impl Iterator<Item = Number> {
    let scalars = Scalar::ALL.into_iter().filter(|&scalar| scalar != Scalar::Half);
    scalars.flat_map(|scalar| Number::LANES.map(|lanes| Number { scalar, lanes }))
}

/// A kernel that writes, for each of `types`, its size and which of [`numbers`] it is, from 1.
fn probe(types: &BTreeSet<String>) -> String {
    if types.is_empty() {
        return String::new();
    }
    let mut text = format!("__kernel void {PROBE}(__global unsigned int *pixcl_out) {{\n");
    for (index, name) in types.iter().enumerate() {
        let _ = writeln!(text, "pixcl_out[{}] = sizeof({name}); pixcl_out[{}] = 0", 2 * index, 2 * index + 1);
        for (code, number) in (1..).zip(numbers()) {
            let term = format!("+ {code} * __builtin_types_compatible_p({name}, {number})\n");
            text += &if number.scalar == Scalar::Double { format!("#ifdef cl_khr_fp64\n{term}#endif\n") } else { term };
        }
        text += ";\n";
    }
    text + "}\n"
}

fn run_probe(context: &Context, program: &Program, types: &BTreeSet<String>) -> Result<Vec<Element>> {
    if types.is_empty() {
        return Ok(Vec::new());
    }
    let (queue, out) = (context.queue()?, Buffer::new(context, 8 * types.len())?);
    program.kernel(PROBE)?.run(&queue, crate::Size::new(1, 1), &[Arg::Mem(out.mem())])?;
    let answers: Vec<[u32; 2]> = bytemuck::pod_collect_to_vec(&out.read_from(&queue, 0)?);
    let element = |(name, [bytes, code]): (&String, [u32; 2])| match (code as usize)
        .checked_sub(1)
        .and_then(|at| numbers().nth(at))
    {
        Some(number) => Element::Number(number),
        None => Element::Struct { name: name.clone(), bytes: (bytes as usize).max(1) },
    };
    Ok(types.iter().zip(answers).map(element).collect())
}

struct RawKernel {
    symbol: String,
    args: Vec<RawArg>,
    group: [usize; 3],
}

struct RawArg {
    name: String,
    /// Without the star of a pointer.
    type_name: String,
    address: u64,
    access: u64,
    qualifiers: u64,
}

/// PoCL puts this before any name that is also a built-in function's, such as `step`.
fn own_name(reflected: &str) -> String {
    reflected.strip_prefix("_cl_").unwrap_or(reflected).into()
}

impl RawKernel {
    fn new(context: &Context, program: &Program, symbol: String) -> Result<Self> {
        let kernel = program.kernel(&symbol)?;
        let (mut count, mut group) = (0u32, [0usize; 3]);
        // SAFETY: each result has the type that its query specifies.
        unsafe {
            let (raw, device, none) = (kernel.0.as_ptr(), context.device.id.as_raw(), ptr::null_mut());
            check(
                "clGetKernelInfo",
                ffi::clGetKernelInfo(raw, ffi::CL_KERNEL_NUM_ARGS, 4, (&raw mut count).cast(), none),
            )?;
            let (query, size) = (ffi::CL_KERNEL_COMPILE_WORK_GROUP_SIZE, size_of_val(&group));
            check(
                "clGetKernelWorkGroupInfo",
                ffi::clGetKernelWorkGroupInfo(raw, device, query, size, group.as_mut_ptr().cast(), none),
            )?;
        }
        Ok(Self { symbol, args: (0..count).map(|index| RawArg::new(&kernel, index)).collect::<Result<_>>()?, group })
    }

    fn signature(self, element: &impl Fn(&str) -> Option<Element>) -> Signature {
        let argument = |arg: RawArg| Argument { kind: arg.kind(element(&arg.type_name)), name: own_name(&arg.name) };
        let group = (self.group[0] != 0).then_some([self.group[0], self.group[1]]);
        Signature {
            name: own_name(&self.symbol),
            args: self.args.into_iter().map(argument).collect(),
            symbol: self.symbol,
            group,
        }
    }
}

impl RawArg {
    fn new(kernel: &Kernel, index: u32) -> Result<Self> {
        // SAFETY: every caller passes a place of the size that it names.
        let ask = |query, size, place, length| unsafe {
            ffi::clGetKernelArgInfo(kernel.0.as_ptr(), index, query, size, place, length)
        };
        let text = |query| read_text("clGetKernelArgInfo", |size, place, length| ask(query, size, place, length));
        let number = |query| {
            let mut bytes = [0u8; 8];
            check("clGetKernelArgInfo", ask(query, 8, bytes.as_mut_ptr().cast(), ptr::null_mut()))
                .map(|()| u64::from_le_bytes(bytes))
        };
        Ok(Self {
            name: text(ffi::CL_KERNEL_ARG_NAME)?,
            type_name: text(ffi::CL_KERNEL_ARG_TYPE_NAME)?.trim_end_matches(['*', ' ']).into(),
            address: number(ffi::CL_KERNEL_ARG_ADDRESS_QUALIFIER)?,
            access: number(ffi::CL_KERNEL_ARG_ACCESS_QUALIFIER)?,
            qualifiers: number(ffi::CL_KERNEL_ARG_TYPE_QUALIFIER)?,
        })
    }

    fn kind(&self, element: Option<Element>) -> Kind {
        let access = self.access as u32;
        let bytes = || Element::Number(Number { scalar: Scalar::UChar, lanes: 1 });
        match (self.type_name.as_str(), element.or_else(|| (self.type_name == "void").then(bytes))) {
            ("image2d_t", _) => Kind::Image {
                readable: access != ffi::CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                writable: matches!(access, ffi::CL_KERNEL_ARG_ACCESS_WRITE_ONLY | ffi::CL_KERNEL_ARG_ACCESS_READ_WRITE),
            },
            ("sampler_t", _) => Kind::Sampler,
            (other, None) => Kind::Other(other.into()),
            (_, Some(element)) => match self.address as u32 {
                ffi::CL_KERNEL_ARG_ADDRESS_GLOBAL => {
                    Kind::Pointer { element, writable: self.qualifiers & ffi::CL_KERNEL_ARG_TYPE_CONST == 0 }
                }
                ffi::CL_KERNEL_ARG_ADDRESS_CONSTANT => Kind::Pointer { element, writable: false },
                ffi::CL_KERNEL_ARG_ADDRESS_LOCAL => Kind::Local(element),
                _ => Kind::Value(element),
            },
        }
    }
}
