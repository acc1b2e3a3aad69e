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
    /// `None` only while it is being dropped.
    child: Option<Child>,
    /// Disconnects when the process ends.
    pub answers: Receiver<Answer>,
}

impl<Answer: DeserializeOwned + Send + 'static> Process<Answer> {
    /// Starts this program in `role`. What drivers and kernels print there is dropped.
    pub fn start(role: &str, environment: &[(&str, &OsStr)]) -> Result<Self> {
        let spawn = |mut command: std::process::Command| {
            command.envs(environment.iter().copied()).stderr(Stdio::null()).spawn()
        };
        let mut child = wire::command(role).and_then(spawn).map_err(Error::io("start a helper process"))?;
        let (mut pipe, (sender, answers)) = (child.stdout.take().expect("it is piped"), crossbeam_channel::unbounded());
        thread::spawn(move || {
            std::iter::from_fn(|| wire::receive(&mut pipe)).try_for_each(|answer| sender.send(answer))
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
        wire::crash(self.child.as_mut()?.wait().ok()?)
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
