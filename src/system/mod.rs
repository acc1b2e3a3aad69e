//! All that pixcl does differently on Linux, macOS and Windows.

pub mod advice;
#[cfg(feature = "sketch")]
pub mod capture;
#[cfg(feature = "window")]
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;
#[cfg(all(windows, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod opencl_dll;
pub mod survey;
#[cfg(feature = "sketch")]
pub mod tools;

#[cfg(feature = "window")]
pub use native::{crash, own_program, same_name};
#[cfg(feature = "cli")]
pub use native::{defer_to_parent, exit, on_interrupt, redirect, take_input};

/// Has each large block go back to the system when it is freed. glibc otherwise keeps the most that each thread has
/// ever held, so that a window's memory creeps up with every resize and every clip.
#[cfg(feature = "cli")]
pub fn return_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only sets a threshold for later allocations.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10)
    };
}

/// The least CPU time that can be measured well. Windows counts it in steps of up to 16 ms.
#[cfg(feature = "cli")]
pub const LEAST_CPU_MS: f64 = if cfg!(windows) { 160.0 } else { 0.0 };

/// Whether the event loop's timers stop while the user drags or resizes a window.
#[cfg(feature = "window")]
pub const DRAGGING_STOPS_TIMERS: bool = cfg!(windows);

/// A reading of an OpenCL device's clock, in nanoseconds.
#[cfg(not(target_os = "macos"))]
pub fn device_nanoseconds(reading: u64) -> u64 {
    reading
}

/// A reading of an OpenCL device's clock, in nanoseconds. Apple's are in the system's ticks, which are longer on its
/// own processors.
#[cfg(target_os = "macos")]
pub fn device_nanoseconds(reading: u64) -> u64 {
    unsafe extern "C" {
        safe fn mach_timebase_info(fraction: &mut [u32; 2]) -> i32;
    }
    let mut fraction = [1, 1];
    mach_timebase_info(&mut fraction);
    (u128::from(reading) * u128::from(fraction[0]) / u128::from(fraction[1])) as u64
}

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
