//! Compiled OpenCL programs and their kernels.

use std::{ffi::CString, ptr};

use ocl::{
    core::{self, ArgVal, Mem},
    ffi,
};

use super::{Context, Handle, NO_WAIT, call, check};
use crate::{FaultError, Result, UsageError};

pub struct Program {
    handle: Handle<core::Program>,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the program's helpers hand a binary over"))]
    options: String,
}

/// A compiled program, for another process that has the same device.
#[cfg(feature = "window")]
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Binary {
    bytes: serde_bytes::ByteBuf,
    /// NVIDIA's binary is assembly, and its cache has the machine code only under the same options.
    options: String,
}

/// Reads a string of any length with a `clGet...Info` call that is given a size, a place and a place for the size.
pub(super) fn read_text(
    name: &'static str,
    query: impl Fn(usize, *mut std::ffi::c_void, *mut usize) -> i32,
) -> Result<String> {
    let mut length = 0;
    check(name, query(0, ptr::null_mut(), &mut length))?;
    let mut bytes = vec![0u8; length.max(1)];
    check(name, query(bytes.len(), bytes.as_mut_ptr().cast(), ptr::null_mut()))?;
    Ok(String::from_utf8_lossy(&bytes).trim_end_matches('\0').into())
}

impl Program {
    /// Compiles `source`. The result is the program, unless the source has errors, and the compiler's log.
    pub fn compile(context: &Context, source: &str, options: &str) -> Result<(Option<Self>, String)> {
        let source = CString::new(source).map_err(|_| UsageError::NulByte)?;
        let program = call("clCreateProgramWithSource", || core::create_program_with_source(context.ocl(), &[source]))?;
        Self::build(program, context, options)
    }

    /// Compiles one of pixcl's own sources.
    pub fn own(context: &Context, source: &str) -> Result<Self> {
        let (program, log) = Self::compile(context, source, "")?;
        program.ok_or_else(|| FaultError::OwnKernels { device: context.device.name.clone(), log }.into())
    }

    /// Loads what [`Self::binary`] gave on the same device, perhaps in another process.
    #[cfg(feature = "window")]
    pub fn load(context: &Context, binary: &Binary) -> Result<Self> {
        let program = call("clCreateProgramWithBinary", || {
            core::create_program_with_binary(context.ocl(), &[context.device.id], &[&binary.bytes])
        })?;
        let (program, log) = Self::build(program, context, &binary.options)?;
        program.ok_or_else(|| FaultError::BinaryRefused { log }.into())
    }

    /// Builds with raw calls, because `ocl` drops warnings and takes a failure with an empty log for success.
    fn build(unbuilt: core::Program, context: &Context, options: &str) -> Result<(Option<Self>, String)> {
        let built = Self { handle: unbuilt.into(), options: options.into() };
        let program = built.handle.as_ptr();
        let device = context.device.id.as_raw();
        let options = CString::new(options).map_err(|_| UsageError::NulByte)?;
        let start = std::time::Instant::now();
        // SAFETY: one device and no callback are passed.
        let status = unsafe { ffi::clBuildProgram(program, 1, &device, options.as_ptr(), None, ptr::null_mut()) };
        log::debug!("clBuildProgram with options {options:?} gave {status} after {:.1?}", start.elapsed());
        // SAFETY: `read_text` passes a place of the size that it names.
        let log = read_text("clGetProgramBuildInfo", |size, text, length| unsafe {
            ffi::clGetProgramBuildInfo(program, device, ffi::CL_PROGRAM_BUILD_LOG, size, text, length)
        })
        .unwrap_or_default();
        // NVIDIA reports an undefined function, which only its assembler finds, as an invalid binary.
        const FAILED: [i32; 3] = [
            core::Status::CL_BUILD_PROGRAM_FAILURE as i32,
            core::Status::CL_INVALID_BINARY as i32,
            core::Status::CL_INVALID_BUILD_OPTIONS as i32,
        ];
        if FAILED.contains(&status) {
            return Ok((None, log));
        }
        check("clBuildProgram", status)?;
        Ok((Some(built), log))
    }

    #[cfg(feature = "cli")]
    pub fn binary(&self) -> Result<Binary> {
        match call("clGetProgramInfo", || core::get_program_info(&self.handle, core::ProgramInfo::Binaries))? {
            core::ProgramInfoResult::Binaries(mut binaries) if !binaries.is_empty() => {
                Ok(Binary { bytes: binaries.swap_remove(0).into(), options: self.options.clone() })
            }
            _ => Err(FaultError::Call { call: "clGetProgramInfo", reason: "it gave no binary".into() }.into()),
        }
    }

    #[cfg(feature = "sketch")]
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        // SAFETY: `read_text` passes a place of the size that it names.
        let names = read_text("clGetProgramInfo", |size, text, length| unsafe {
            ffi::clGetProgramInfo(self.handle.as_ptr(), ffi::CL_PROGRAM_KERNEL_NAMES, size, text, length)
        })?;
        Ok(names.split(';').filter(|name| !name.is_empty()).map(String::from).collect())
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        Ok(Kernel(call("clCreateKernel", || core::create_kernel(&self.handle, name))?.into()))
    }
}

pub struct Kernel(pub(super) Handle<core::Kernel>);

#[cfg(feature = "sketch")]
pub struct Sampler(Handle<core::Sampler>);

#[cfg(feature = "sketch")]
impl Sampler {
    pub fn new(context: &Context, is_normalized: bool, repeats: bool, is_linear: bool) -> Result<Self> {
        let edge = if repeats { core::AddressingMode::Repeat } else { core::AddressingMode::ClampToEdge };
        let filter = if is_linear { core::FilterMode::Linear } else { core::FilterMode::Nearest };
        Ok(Self(call("clCreateSampler", || core::create_sampler(context.ocl(), is_normalized, edge, filter))?.into()))
    }
}

/// A kernel argument.
#[derive(Clone, Copy)]
pub enum Arg<'a> {
    Mem(&'a Mem),
    Bytes(&'a [u8]),
    #[cfg(feature = "sketch")]
    Sampler(&'a Sampler),
    /// This many bytes of local memory.
    #[cfg(feature = "sketch")]
    Local(usize),
}

impl Kernel {
    pub fn set(&self, index: usize, arg: Arg) -> Result<()> {
        let value = match arg {
            Arg::Mem(mem) => ArgVal::mem(mem),
            #[cfg(feature = "sketch")]
            Arg::Sampler(sampler) => ArgVal::sampler(&sampler.0),
            // SAFETY: the driver copies the bytes before the call returns.
            Arg::Bytes(bytes) => unsafe { ArgVal::from_raw(bytes.len(), bytes.as_ptr().cast(), false) },
            #[cfg(feature = "sketch")]
            Arg::Local(bytes) => ArgVal::local::<u8>(&bytes),
        };
        call("clSetKernelArg", || core::set_kernel_arg(&self.0, index as u32, value))
    }

    /// Launches over `items`, in one dimension if its height is 1. Where `group` doesn't divide them, they are padded
    /// to whole groups, and the amount of padding is the launch's offset.
    pub fn launch(&self, queue: &ocl::Queue, items: [usize; 2], group: Option<[usize; 2]>) -> Result<()> {
        call("clEnqueueNDRangeKernel", || self.enqueue(queue, items, group, None))
    }

    /// [`Self::launch`], which gives an event to time it by.
    #[cfg(feature = "sketch")]
    pub fn launch_timed(
        &self,
        queue: &ocl::Queue,
        items: [usize; 2],
        group: Option<[usize; 2]>,
    ) -> Result<super::Event> {
        super::Event::of("clEnqueueNDRangeKernel", |event| self.enqueue(queue, items, group, Some(event)))
    }

    fn enqueue(
        &self,
        queue: &ocl::Queue,
        items: [usize; 2],
        group: Option<[usize; 2]>,
        event: Option<&mut core::Event>,
    ) -> core::Result<()> {
        let padded = [0, 1].map(|axis| items[axis].next_multiple_of(group.map_or(1, |group| group[axis])));
        let offset = (padded != items).then(|| [padded[0] - items[0], padded[1] - items[1], 0]);
        let dimensions = if padded[1] == 1 { 1 } else { 2 };
        let in_three = |[x, y]: [usize; 2]| [x, y, 1];
        let group = group.map(in_three);
        // SAFETY: no host memory is involved. What a kernel does to its arguments is its author's affair, which is
        // why the program runs sketches in a child process.
        unsafe { core::enqueue_kernel(queue, &self.0, dimensions, offset, &in_three(padded), group, NO_WAIT, event) }
    }

    pub fn set_all(&self, args: &[Arg]) -> Result<()> {
        for (index, &arg) in args.iter().enumerate() {
            self.set(index, arg)?;
        }
        Ok(())
    }

    /// Sets every argument, and launches one item for each pixel of `size`, in groups that the driver chooses.
    pub fn run(&self, queue: &ocl::Queue, size: crate::Size, args: &[Arg]) -> Result<()> {
        self.set_all(args)?;
        self.launch(queue, [size.width as usize, size.height as usize], None)
    }
}
