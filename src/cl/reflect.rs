//! A kernel's arguments, as the driver reports them.

use std::ptr;

use ocl::ffi;

use super::{Context, Kernel, Program, check, program::read_text};
use crate::{
    Result,
    sketch::{
        number::{NumberType, Scalar},
        signature::{Argument, Element, Kind, Signature},
    },
};

pub struct RawKernel {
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
    pub fn new(context: &Context, program: &Program, symbol: String) -> Result<Self> {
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

    pub fn type_names(&self) -> impl Iterator<Item = String> {
        self.args.iter().map(|arg| arg.type_name.clone())
    }

    pub fn signature(self, element: &impl Fn(&str) -> Option<Element>) -> Signature {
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
        let bytes = || Element::Number(NumberType { scalar: Scalar::UChar, lanes: 1 });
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
