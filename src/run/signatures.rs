//! From what a driver reports about a kernel to its signature.

use crate::{
    cl::{AddressSpace, ArgumentInfo, KernelInfo},
    sketch::{
        number::{NumberType, Scalar},
        signature::{Argument, Element, Kind, Signature},
    },
};

/// PoCL puts `_cl_` before any name that is also a built-in function's, such as `step`.
fn own_name(reflected: &str) -> String {
    reflected.strip_prefix("_cl_").unwrap_or(reflected).into()
}

/// The signature of the kernel that the driver calls `symbol`. `element` tells what a type's name stands for.
pub fn signature(symbol: &str, info: &KernelInfo, element: impl Fn(&str) -> Option<Element>) -> Signature {
    let argument = |it: &ArgumentInfo| Argument { name: own_name(&it.name), kind: kind(it, element(&it.type_name)) };
    let args = info.arguments.iter().map(argument).collect();
    Signature { name: own_name(symbol), symbol: symbol.into(), args, group: info.group, is_guarded: false }
}

fn kind(argument: &ArgumentInfo, element: Option<Element>) -> Kind {
    let element = match (argument.type_name.as_str(), element) {
        ("image2d_t", _) => {
            return Kind::Image { readable: argument.is_readable_image, writable: argument.is_writable_image };
        }
        ("sampler_t", _) => return Kind::Sampler,
        ("void", _) => Element::Number(NumberType { scalar: Scalar::UChar, lanes: 1 }),
        (_, Some(element)) => element,
        (other, None) => return Kind::Other(other.into()),
    };
    match argument.space {
        AddressSpace::Global => Kind::Pointer { element, writable: !argument.is_const },
        AddressSpace::Constant => Kind::Pointer { element, writable: false },
        AddressSpace::Local => Kind::Local(element),
        AddressSpace::Private => Kind::Value(element),
    }
}
