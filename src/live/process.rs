//! A child process that answers requests, and that ends when its owner lets go of it.

use std::{
    ffi::OsStr,
    process::{Child, Stdio},
    thread,
};

use crossbeam_channel::Receiver;
use serde::{Serialize, de::DeserializeOwned};

use super::wire;
use crate::{Error, Result};

pub struct Process<Answer> {
    /// It is `None` only while it is being dropped.
    child: Option<Child>,
    /// It disconnects when the process ends.
    pub answers: Receiver<Answer>,
}

impl<Answer: DeserializeOwned + Send + 'static> Process<Answer> {
    /// Starts this program in `role`. What drivers and kernels print there is dropped, unless the log would show it.
    pub fn start(role: &str, environment: &[(&str, &OsStr)]) -> Result<Self> {
        let failed = || Error::io("start a helper process");
        let mut command = wire::command(role).map_err(failed())?;
        command.envs(environment.iter().copied());
        command.stderr(if log::log_enabled!(log::Level::Debug) { Stdio::inherit() } else { Stdio::null() });
        let mut child = command.spawn().map_err(failed())?;
        let mut pipe = child.stdout.take().expect("it is piped");
        let (sender, answers) = crossbeam_channel::unbounded();
        thread::spawn(move || {
            while let Some(answer) = wire::receive(&mut pipe)
                && sender.send(answer).is_ok()
            {}
        });
        Ok(Self { child: Some(child), answers })
    }

    /// If the process has ended, [`Self::answers`] says so.
    pub fn send(&mut self, request: &impl Serialize) {
        if let Some(pipe) = self.child.as_mut().and_then(|child| child.stdin.as_mut()) {
            let _ = wire::send(pipe, request);
        }
    }

    pub fn is_alive(&mut self) -> bool {
        self.child.as_mut().is_some_and(|child| matches!(child.try_wait(), Ok(None)))
    }

    /// How it crashed, if it did. Call this once [`Self::answers`] has disconnected.
    pub fn crash(&mut self) -> Option<String> {
        crate::system::crash(self.child.as_mut()?.wait().ok()?)
    }
}

impl<Answer> Drop for Process<Answer> {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill();
            // A GPU driver can take long to let a process go.
            thread::spawn(move || child.wait());
        }
    }
}
