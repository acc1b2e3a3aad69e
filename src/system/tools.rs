//! Running another program, such as ffmpeg, under pixcl's control.

use std::process::{ChildStdout, Command};

/// Keeps Ctrl-C from reaching it. That is for pixcl, which then ends it in good order.
pub fn spare_from_interrupts(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        command,
        windows_sys::Win32::System::Threading::CREATE_NO_WINDOW,
    );
}

/// Has it killed when the thread that starts it ends. Only Linux can: elsewhere it ends at its next use of a pipe.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn end_with_this_thread(command: &mut Command) {
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call, which is safe between a fork and an exec.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        })
    };
}

/// Lets `pipe` hold more, so that a frame crosses it with fewer switches between the processes.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn widen_pipe(pipe: &ChildStdout) {
    #[cfg(target_os = "linux")]
    // SAFETY: the descriptor is open. If the system refuses, the pipe stays as it is.
    unsafe {
        libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(pipe), libc::F_SETPIPE_SZ, 1 << 20)
    };
}
