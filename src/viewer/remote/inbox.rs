//! The requests that wait for the window. Other threads add to them, and however many come, they stay few.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

const MOST_WAITING: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// A line of standard input. The next is sent only when this one has been dealt with.
    Line(String),
    /// An OSC message, without the `/` that its address starts with.
    Message { address: String, values: Vec<String> },
    /// What was wrong with a packet.
    Complaint(&'static str),
}

#[derive(Clone, Default)]
pub struct Inbox(Arc<Mutex<VecDeque<Request>>>);

impl Request {
    /// The address of a message that may set a parameter, so that a newer one outdates it.
    fn setting(&self) -> Option<&str> {
        match self {
            Self::Message { address, values } if !values.is_empty() => {
                address.parse::<super::Command>().is_err().then_some(address)
            }
            _ => None,
        }
    }
}

impl Inbox {
    fn waiting(&self) -> MutexGuard<'_, VecDeque<Request>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds `request`, and says whether it is the only one.
    pub fn add(&self, request: Request) -> bool {
        let mut waiting = self.waiting();
        let mut settings = waiting.iter_mut().rev().take_while(|earlier| earlier.setting().is_some());
        if let Some(outdated) = settings.find(|earlier| earlier.setting() == request.setting()) {
            *outdated = request;
            return false;
        }
        let flood = Request::Complaint("OSC messages come faster than they can be obeyed, so some are dropped");
        let is_full = waiting.len() >= MOST_WAITING && !matches!(request, Request::Line(_));
        let request = if is_full { flood } else { request };
        if !matches!(request, Request::Complaint(_)) || !waiting.contains(&request) {
            waiting.push_back(request);
            return waiting.len() == 1;
        }
        false
    }

    pub fn take(&self) -> Option<Request> {
        self.waiting().pop_front()
    }
}
