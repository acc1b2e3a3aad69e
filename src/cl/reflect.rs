//! A kernel's arguments, as the driver reports them.

use std::ptr;

use ocl::ffi;

use super::{Context, Kernel, check, program::read_text};
use crate::Result;

pub struct KernelInfo {
    pub arguments: Vec<ArgumentInfo>,
    /// The size that `reqd_work_group_size` gives its groups.
    pub group: Option<[usize; 2]>,
}

pub struct ArgumentInfo {
    pub name: String,
    /// The type's name, without the star of a pointer.
    pub type_name: String,
    pub space: AddressSpace,
    pub is_const: bool,
    pub is_readable_image: bool,
    pub is_writable_image: bool,
}

#[derive(Clone, Copy)]
pub enum AddressSpace {
    Global,
    Constant,
    Local,
    Private,
}

impl Kernel {
    pub fn info(&self, context: &Context) -> Result<KernelInfo> {
        let kernel = self.0.as_ptr();
        let mut count = 0u32;
        // SAFETY: the query's result is one `cl_uint`.
        check("clGetKernelInfo", unsafe {
            ffi::clGetKernelInfo(kernel, ffi::CL_KERNEL_NUM_ARGS, 4, (&raw mut count).cast(), ptr::null_mut())
        })?;
        let [across, down, _] = self.group_info(context, ffi::CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?;
        let arguments = (0..count).map(|index| self.argument_info(index)).collect::<Result<_>>()?;
        Ok(KernelInfo { arguments, group: (across != 0).then_some([across, down]) })
    }

    /// The most items that the device can run it with in one group.
    pub fn largest_group(&self, context: &Context) -> Result<usize> {
        self.group_info(context, ffi::CL_KERNEL_WORK_GROUP_SIZE).map(|[count]| count)
    }

    /// The answer to a `query` whose result is `N` sizes.
    fn group_info<const N: usize>(&self, context: &Context, query: u32) -> Result<[usize; N]> {
        let mut sizes = [0; N];
        let device = context.device.id.as_raw();
        // SAFETY: the driver is told how much room there is.
        check("clGetKernelWorkGroupInfo", unsafe {
            let place = sizes.as_mut_ptr().cast();
            ffi::clGetKernelWorkGroupInfo(self.0.as_ptr(), device, query, size_of_val(&sizes), place, ptr::null_mut())
        })?;
        Ok(sizes)
    }

    fn argument_info(&self, index: u32) -> Result<ArgumentInfo> {
        // SAFETY: every caller passes a place of the size that it names.
        let ask = |query, size, place, length| unsafe {
            ffi::clGetKernelArgInfo(self.0.as_ptr(), index, query, size, place, length)
        };
        let text = |query| read_text("clGetKernelArgInfo", |size, place, length| ask(query, size, place, length));
        let number = |query| -> Result<u64> {
            let mut bytes = [0u8; 8];
            check("clGetKernelArgInfo", ask(query, 8, bytes.as_mut_ptr().cast(), ptr::null_mut()))?;
            Ok(u64::from_le_bytes(bytes))
        };
        let access = number(ffi::CL_KERNEL_ARG_ACCESS_QUALIFIER)? as u32;
        Ok(ArgumentInfo {
            name: text(ffi::CL_KERNEL_ARG_NAME)?,
            type_name: text(ffi::CL_KERNEL_ARG_TYPE_NAME)?.trim_end_matches(['*', ' ']).into(),
            space: match number(ffi::CL_KERNEL_ARG_ADDRESS_QUALIFIER)? as u32 {
                ffi::CL_KERNEL_ARG_ADDRESS_GLOBAL => AddressSpace::Global,
                ffi::CL_KERNEL_ARG_ADDRESS_CONSTANT => AddressSpace::Constant,
                ffi::CL_KERNEL_ARG_ADDRESS_LOCAL => AddressSpace::Local,
                _ => AddressSpace::Private,
            },
            is_const: number(ffi::CL_KERNEL_ARG_TYPE_QUALIFIER)? & ffi::CL_KERNEL_ARG_TYPE_CONST != 0,
            is_readable_image: access != ffi::CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            is_writable_image: matches!(
                access,
                ffi::CL_KERNEL_ARG_ACCESS_WRITE_ONLY | ffi::CL_KERNEL_ARG_ACCESS_READ_WRITE
            ),
        })
    }
}
