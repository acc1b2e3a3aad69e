//! OpenCL's functions on Windows, each as a jump to the one in `OpenCL.dll`.
//!
//! Importing them would need an SDK to link, and Windows would refuse to start the program where no driver has
//! installed the DLL. `ocl` calls them by name, so they are defined here under the names that the linker looks for.

use std::{
    arch::naked_asm,
    ffi::c_void,
    sync::atomic::{AtomicBool, AtomicPtr, Ordering},
};

use libloading::Library;

static IS_LOADED: AtomicBool = AtomicBool::new(false);

pub fn is_loaded() -> bool {
    IS_LOADED.load(Ordering::Relaxed)
}

/// It stands in for a function that is missing, and answers as a loader with no driver does.
extern "system" fn no_platform() -> i32 {
    ocl::ffi::CL_PLATFORM_NOT_FOUND_KHR
}

macro_rules! forward {
    ($($name:ident)*) => {
        $(
            #[expect(non_snake_case, reason = "it has the name of its function")]
            mod $name {
                use super::*;

                /// MSVC's code calls through this.
                #[unsafe(export_name = concat!("__imp_", stringify!($name)))]
                pub static ADDRESS: AtomicPtr<c_void> = AtomicPtr::new(no_platform as *mut c_void);

                /// GNU's code calls this. A jump leaves the arguments as they are, whatever their types.
                #[unsafe(naked)]
                #[unsafe(export_name = stringify!($name))]
                pub unsafe extern "system" fn jump() {
                    #[cfg(target_arch = "x86_64")]
                    naked_asm!("jmp qword ptr [rip + {0}]", sym ADDRESS);
                    #[cfg(target_arch = "aarch64")]
                    naked_asm!("adrp x16, {0}", "ldr x16, [x16, :lo12:{0}]", "br x16", sym ADDRESS);
                }
            }
        )*

        /// Naming each jump here keeps the linker from dropping it before it has seen who calls it.
        #[used]
        static FUNCTIONS: &[(&str, &AtomicPtr<c_void>, unsafe extern "system" fn())] =
            &[$((stringify!($name), &$name::ADDRESS, $name::jump)),*];
    };
}

include!(concat!(env!("OUT_DIR"), "/opencl_functions.rs"));

/// The C runtime calls this before `main`, so a program that uses `ocl` before it uses pixcl works too.
#[used]
#[unsafe(link_section = ".CRT$XCU")]
static LOAD_AT_START: extern "C" fn() = load;

extern "C" fn load() {
    // SAFETY: this is what Windows itself would load for an import, at the same point.
    let Ok(library) = (unsafe { Library::new("OpenCL.dll") }) else { return };
    for (name, address, _) in FUNCTIONS {
        // SAFETY: the symbol is taken as a bare address, and the library is never unloaded.
        if let Ok(symbol) = unsafe { library.get::<*mut c_void>(name.as_bytes()) } {
            address.store(*symbol, Ordering::Relaxed);
        }
    }
    std::mem::forget(library);
    IS_LOADED.store(true, Ordering::Relaxed);
}
