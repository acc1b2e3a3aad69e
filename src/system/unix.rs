//! Linux and macOS.

use std::{
    ffi::OsStr,
    io,
    os::unix::process::{CommandExt, ExitStatusExt},
    process::{Command, ExitStatus},
};
#[cfg(feature = "cli")]
use std::{
    fs::File,
    os::fd::{AsFd, AsRawFd},
};

use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM},
    low_level::signal_name,
};

#[cfg(feature = "cli")]
use super::Stream;

/// This program again. A list of processes shows it under `name`.
pub fn own_program(name: &str) -> io::Result<Command> {
    // Unlike the program's path, this still works after an upgrade has replaced the file.
    let path = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = Command::new(path);
    command.arg0(name);
    Ok(command)
}

/// How a process crashed, if it did. Being told to stop is no crash.
pub fn crash(status: ExitStatus) -> Option<String> {
    match (status.signal(), status.code()) {
        (Some(SIGHUP | SIGINT | SIGQUIT | SIGKILL | SIGTERM), _) => None,
        (Some(signal), _) => Some(signal_name(signal).map_or(format!("signal {signal}"), String::from)),
        (None, Some(101)) => Some("a panic".into()),
        (None, _) => None,
    }
}

/// Whether two names in one folder may be the same file's. A Mac's disks ignore letter case.
pub fn same_name(one: &OsStr, other: &OsStr) -> bool {
    one == other
        || (cfg!(target_os = "macos") && one.to_string_lossy().to_lowercase() == other.to_string_lossy().to_lowercase())
}

/// Makes `stream` write to `target`, and gives what it wrote to before.
#[cfg(feature = "cli")]
pub fn redirect(stream: Stream, target: &impl AsFd) -> io::Result<File> {
    super::flush_c_output();
    let before = match stream {
        Stream::Output => io::stdout().as_fd().try_clone_to_owned()?,
        Stream::Error => io::stderr().as_fd().try_clone_to_owned()?,
    };
    // SAFETY: both descriptors are open, and the standard one stays so.
    match unsafe { libc::dup2(target.as_fd().as_raw_fd(), stream as i32) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(before.into()),
    }
}

/// Standard input, for a thread to block on.
#[cfg(feature = "cli")]
pub fn take_input() -> io::Result<File> {
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// Has `handler` called, on another thread, when the user or the system asks this process to end.
#[cfg(feature = "cli")]
pub fn on_interrupt(handler: impl Fn() + Send + Sync + 'static) -> io::Result<()> {
    ctrlc::set_handler(handler).map_err(io::Error::other)
}

/// Ctrl-C reaches every process of the terminal, and it is the parent that decides what becomes of this one.
#[cfg(feature = "cli")]
pub fn defer_to_parent() -> io::Result<()> {
    signal_hook::flag::register(SIGINT, std::sync::Arc::default()).map(drop)
}

/// Ends the process without running exit handlers, in which a driver with a stuck kernel would hang.
#[cfg(feature = "cli")]
pub fn exit(status: u8) -> ! {
    signal_hook::low_level::exit(status.into())
}
