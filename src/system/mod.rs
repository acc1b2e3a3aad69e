//! All that the `pixcl` program does differently on Unix and on Windows.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub use native::{crash, own_program, same_name};
#[cfg(feature = "cli")]
pub use native::{exit, leave_interrupts_to_parent, redirect, take_input};

/// One of this process's standard streams.
#[cfg(feature = "cli")]
#[derive(Clone, Copy)]
pub enum Stream {
    Output = 1,
    Error = 2,
}

/// Writes out what drivers have printed through C's buffers, as rusticl's and Intel's `printf` does.
#[cfg(feature = "cli")]
pub fn flush_c_output() {
    // SAFETY: a null stream stands for all of them.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}
