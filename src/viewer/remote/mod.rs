//! Control from outside. Commands are obeyed in order, through the same actions as the panel's.

mod command;
mod inbox;

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

pub use command::Command;
pub use inbox::{Inbox, Request};

use super::{actions::Action, app::App, pacing::Wanted};
use crate::{Result, Severity, sketch::Change};

/// So many requests are dealt with between two turns of the event loop.
const MOST_AT_ONCE: usize = 32;
/// The longest that a command waits for the picture to catch up with those before it.
const PATIENCE: Duration = Duration::from_secs(20);
/// After so many different complaints about OSC, no more are made.
const MOST_COMPLAINTS: usize = 12;

pub struct Remote {
    inbox: Inbox,
    /// The request whose turn it is, and since when.
    next: Option<(Request, Instant)>,
    last_obeyed: Instant,
    complaints: BTreeSet<String>,
}

impl Remote {
    pub fn new(inbox: Inbox) -> Self {
        Self { inbox, next: None, last_obeyed: Instant::now(), complaints: BTreeSet::new() }
    }

    pub fn is_waiting(&self) -> bool {
        self.next.is_some()
    }

    fn take_next(&mut self) {
        self.next = self.inbox.take().map(|request| (request, Instant::now()));
    }
}

impl App {
    pub fn obey_remote(&mut self) -> Result<()> {
        if self.remote.next.is_none() {
            self.remote.take_next();
        }
        for _ in 0..MOST_AT_ONCE {
            let Some((request, since)) = self.remote.next.clone().filter(|_| !self.is_closing) else { break };
            let complaint = match self.interpret(&request) {
                Ok(Some(command)) if !self.is_ready_for(&command) && since.elapsed() < PATIENCE => break,
                Ok(Some(command)) => self.obey(command, &request)?,
                Ok(None) => None,
                Err(complaint) => Some(complaint),
            };
            if let Some(complaint) = complaint {
                self.complain(&request, &complaint);
            }
            if let (Request::Line(_), Some(supervisor)) = (&request, self.embedder.supervisor()) {
                supervisor.ask_for_line();
            }
            self.remote.take_next();
        }
        Ok(())
    }

    fn interpret(&self, request: &Request) -> Result<Option<Command>, String> {
        match request {
            Request::Line(line) => Command::of_line(line),
            Request::Message { address, values } => {
                let is_parameter = self.plan.as_ref().is_some_and(|plan| plan.param_named(address).is_some());
                Command::of_message(address, values, is_parameter)
            }
            Request::Complaint(complaint) => Err((*complaint).into()),
        }
    }

    /// A script can't see the window, so a command waits until those before it have taken effect.
    fn is_ready_for(&self, command: &Command) -> bool {
        let playback = &self.playback;
        let is_open = playback.runner.is_some() && playback.visit == self.session.visit;
        let is_stepping = self.pacing.wanted == Some(Wanted::Next);
        match command {
            Command::Next | Command::Previous | Command::Quit => true,
            _ if !is_open => self.status.error.is_some(),
            _ if self.is_hidden() => true,
            Command::Step => !is_stepping && self.session.clock.frame.is_some(),
            Command::Screenshot => {
                let is_shown = !playback.is_busy() || playback.shown_since > Some(self.remote.last_obeyed);
                is_shown && self.pacing.wanted.is_none() && !playback.is_draft && !self.captures.is_encoding()
            }
            _ => !is_stepping,
        }
    }

    /// Does what `command` says, or else gives the reason why it can't.
    fn obey(&mut self, command: Command, request: &Request) -> Result<Option<String>> {
        let is_paused = self.session.clock.is_paused;
        let action = match command {
            Command::Set { name, value } => match self.change(name, &value, request) {
                Ok(change) => Action::Change(vec![change]),
                Err(complaint) => return Ok(Some(complaint)),
            },
            Command::Pause if is_paused => return Ok(None),
            Command::Play if !is_paused => return Ok(None),
            Command::Pause | Command::Play => Action::Pause,
            Command::Step => Action::Step,
            Command::Restart => Action::Restart,
            Command::Next => Action::NextSketch,
            Command::Previous => Action::PreviousSketch,
            Command::Screenshot => Action::Screenshot,
            Command::Quit => Action::Quit,
        };
        self.remote.last_obeyed = Instant::now();
        self.act(action).map(|()| None)
    }

    fn change(&self, name: String, value: &str, request: &Request) -> Result<Change, String> {
        let plan = self
            .plan
            .as_ref()
            .ok_or_else(|| format!("cannot set `{name}`, because {} has not been built", self.name()))?;
        let mut literal = plan.read_value(&name, value);
        // A fader sends fractions, whatever it controls.
        if let (Err(_), Request::Message { .. }, Ok(number)) = (&literal, request, value.parse::<f64>()) {
            literal = plan.read_value(&name, &number.round().to_string());
        }
        literal.map_err(|reason| format!("cannot set `{name}`: {reason}")).map(|literal| Change::Param(name, literal))
    }

    fn complain(&mut self, request: &Request, complaint: &str) {
        // The text may quote a stranger's packet, which must not steer the terminal.
        let text: String = complaint.chars().take(300).map(|it| if it.is_control() { '?' } else { it }).collect();
        let said = &mut self.remote.complaints;
        if matches!(request, Request::Line(_)) || (said.len() < MOST_COMPLAINTS && said.insert(text.clone())) {
            self.status.notice(Severity::Warning, text);
            self.refresh_overlay();
        }
    }
}
