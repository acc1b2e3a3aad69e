//! Windows.

use std::{
    ffi::OsStr,
    io,
    process::{Command, ExitStatus},
};
#[cfg(feature = "cli")]
use std::{
    fs::File,
    os::windows::io::{AsHandle, IntoRawHandle},
    sync::OnceLock,
};

use windows_sys::Win32::Foundation::{STATUS_ACCESS_VIOLATION, STATUS_CONTROL_C_EXIT, STATUS_STACK_OVERFLOW};
#[cfg(feature = "cli")]
use windows_sys::Win32::System::{
    Console::{
        CTRL_CLOSE_EVENT, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetConsoleCtrlHandler, SetStdHandle,
    },
    Diagnostics::Debug::{
        EXCEPTION_EXECUTE_HANDLER, EXCEPTION_POINTERS, SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
        SetUnhandledExceptionFilter,
    },
    Threading::{GetCurrentProcess, TerminateProcess},
};

#[cfg(feature = "cli")]
use super::Stream;

/// This program again.
pub fn own_program(_name: &str) -> io::Result<Command> {
    Ok(Command::new(std::env::current_exe()?))
}

/// How a process crashed, if it did. Being told to stop is no crash.
pub fn crash(status: ExitStatus) -> Option<String> {
    match status.code()? {
        STATUS_CONTROL_C_EXIT => None,
        STATUS_ACCESS_VIOLATION => Some(format!("an access violation, {STATUS_ACCESS_VIOLATION:#X}")),
        STATUS_STACK_OVERFLOW => Some(format!("a stack overflow, {STATUS_STACK_OVERFLOW:#X}")),
        code @ ..0 => Some(format!("exception {code:#X}")),
        3 => Some("abort".into()),
        101 => Some("a panic".into()),
        _ => None,
    }
}

/// Whether two names in one folder may be the same file's.
pub fn same_name(one: &OsStr, other: &OsStr) -> bool {
    one.to_string_lossy().to_lowercase() == other.to_string_lossy().to_lowercase()
}

/// Makes C's `descriptor` and the standard handle called `id` stand for `target`. Drivers use the one and Rust the other.
#[cfg(feature = "cli")]
fn replace(descriptor: i32, id: u32, target: &impl AsHandle) -> io::Result<()> {
    let handle = target.as_handle().try_clone_to_owned()?.into_raw_handle();
    // SAFETY: the C runtime takes over the new handle, and the standard handle is set to the copy that it keeps.
    let has_worked = unsafe {
        let opened = libc::open_osfhandle(handle as isize, libc::O_BINARY | libc::O_NOINHERIT);
        opened != -1
            && libc::dup2(opened, descriptor) != -1
            && libc::close(opened) != -1
            && SetStdHandle(id, libc::get_osfhandle(descriptor) as _) != 0
    };
    if has_worked { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Makes `stream` write to `target`, and gives what it wrote to before.
#[cfg(feature = "cli")]
pub fn redirect(stream: Stream, target: &impl AsHandle) -> io::Result<File> {
    super::flush_c_output();
    let (before, id) = match stream {
        Stream::Output => (io::stdout().as_handle().try_clone_to_owned()?, STD_OUTPUT_HANDLE),
        Stream::Error => (io::stderr().as_handle().try_clone_to_owned()?, STD_ERROR_HANDLE),
    };
    replace(stream as i32, id, target)?;
    Ok(before.into())
}

/// Standard input, for a thread to block on. A driver's C runtime asks about the standard handle as it loads, and
/// would wait behind that read, so the handle becomes `NUL`'s.
#[cfg(feature = "cli")]
pub fn take_input() -> io::Result<File> {
    let input = io::stdin().as_handle().try_clone_to_owned()?;
    replace(0, STD_INPUT_HANDLE, &File::open("NUL")?)?;
    Ok(input.into())
}

/// Has `handler` called, on another thread, when the user or the system asks this process to end.
#[cfg(feature = "cli")]
pub fn on_interrupt(handler: impl Fn() + Send + Sync + 'static) -> io::Result<()> {
    static HANDLER: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();
    extern "system" fn hear(event: u32) -> i32 {
        if let Some(handler) = HANDLER.get() {
            handler();
        }
        // When the console closes, the process is ended as soon as this returns, and a recording must be saved first.
        if event >= CTRL_CLOSE_EVENT {
            std::thread::sleep(std::time::Duration::MAX);
        }
        1
    }
    HANDLER.get_or_init(|| Box::new(handler));
    // SAFETY: the function has the signature of a handler, and may run on any thread.
    if unsafe { SetConsoleCtrlHandler(Some(hear), 1) } == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Leaves it to the parent to answer Ctrl-C, which reaches every process of the console, and to report a crash, for
/// which Windows would otherwise open a dialog and wait.
#[cfg(feature = "cli")]
pub fn defer_to_parent() -> io::Result<()> {
    /// This answer ends the process with the exception's code.
    extern "system" fn end_at_once(_: *const EXCEPTION_POINTERS) -> i32 {
        EXCEPTION_EXECUTE_HANDLER
    }
    // SAFETY: these only set flags of the process, and a filter that has the right signature.
    unsafe {
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
        SetUnhandledExceptionFilter(Some(end_at_once));
    }
    // SAFETY: with no handler, this only sets a flag of the process.
    if unsafe { SetConsoleCtrlHandler(None, 1) } == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Ends the process without running the drivers' detach code, which waits for a stuck kernel.
#[cfg(feature = "cli")]
pub fn exit(status: u8) -> ! {
    // SAFETY: the handle is this process's own.
    unsafe { TerminateProcess(GetCurrentProcess(), status.into()) };
    std::process::abort()
}
