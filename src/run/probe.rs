//! Drivers reflect a typedef or a struct by its name alone, so a kernel in the same build asks what each is.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
};

use strum::VariantArray;

use crate::{
    Result,
    cl::{Arg, Buffer, Context, Program},
    sketch::{
        facts::Facts,
        number::{NumberType, Scalar},
        signature::Element,
    },
};

pub const NAME: &str = "pixcl_probe";

pub fn is_needed(type_name: &str) -> bool {
    let is_opaque = type_name.starts_with("image") && type_name.ends_with("_t")
        || matches!(type_name, "sampler_t" | "queue_t" | "void");
    !is_opaque && NumberType::named(type_name).is_none()
}

/// The types that the probe can tell. `half` is left out, because most compilers allow it behind pointers only.
fn numbers() -> impl Iterator<Item = NumberType> {
    let scalars = Scalar::VARIANTS.iter().copied().filter(|&scalar| scalar != Scalar::Half);
    scalars.flat_map(|scalar| NumberType::LANES.map(|lanes| NumberType { scalar, lanes }))
}

/// A kernel that writes, for each of `types`, its size and which of [`numbers`] it is, from 1.
pub fn source(types: &BTreeSet<String>, has_double: bool) -> String {
    if types.is_empty() {
        return String::new();
    }
    let mut text = format!("__kernel void {NAME}(__global unsigned int *pixcl_out) {{\n");
    for (index, name) in types.iter().enumerate() {
        let _ = writeln!(text, "pixcl_out[{}] = sizeof({name}); pixcl_out[{}] = 0", 2 * index, 2 * index + 1);
        for (code, number) in (1..).zip(numbers()) {
            if has_double || number.scalar != Scalar::Double {
                let _ = writeln!(text, "+ {code} * __builtin_types_compatible_p({name}, {number})");
            }
        }
        text += ";\n";
    }
    text + "}\n"
}

pub fn run(
    context: &Context,
    program: &Program,
    facts: &Facts,
    types: &BTreeSet<String>,
) -> Result<BTreeMap<String, Element>> {
    if types.is_empty() {
        return Ok(BTreeMap::new());
    }
    let queue = context.queue()?;
    let out = Buffer::new(context, 8 * types.len())?;
    program.kernel(NAME)?.run(&queue, crate::Size::new(1, 1), &[Arg::Mem(out.mem())])?;
    let answers: Vec<[u32; 2]> = bytemuck::pod_collect_to_vec(&out.read(&queue, 0..out.bytes)?);
    let element = |(name, [bytes, code]): (&String, [u32; 2])| {
        let number = (code as usize).checked_sub(1).and_then(|at| numbers().nth(at));
        let bytes = (bytes as usize).max(1);
        let other = || Element::Struct { name: name.clone(), bytes, fields: facts.fields(name, bytes) };
        (name.clone(), number.map_or_else(other, Element::Number))
    };
    Ok(types.iter().zip(answers).map(element).collect())
}
