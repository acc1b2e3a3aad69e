//! What the kernels say in the window: their `printf` lines, one pixel's story and their failed assertions.

use std::time::{Duration, Instant};

use super::app::App;
use crate::{
    Result, Severity, cl,
    embedder::Listener,
    sketch::debug::{Debugging, Transcript},
};

/// How many of a frame's lines are shown.
const MOST_LINES: usize = 12;
/// A frame that has more is shown only this often.
const FLOOD_PAUSE: Duration = Duration::from_secs(2);

pub struct Speech {
    /// It is handed to the supervisor's side when a sketch first may speak.
    listener: Option<Listener>,
    /// The last frame's story, or else its first lines.
    pub lines: Vec<String>,
    /// The story that was last told on the terminal.
    told: Vec<String>,
    last_flood: Option<Instant>,
}

impl Speech {
    pub fn new(listener: Listener) -> Self {
        Self { listener: Some(listener), lines: Vec::new(), told: Vec::new(), last_flood: None }
    }
}

impl App {
    /// Has a new runner's frames marked and heard. A user's program keeps its standard output to itself.
    pub fn listen_to_kernels(&mut self) -> Result<()> {
        let (Some(runner), Some(supervisor)) = (&mut self.playback.runner, self.embedder.supervisor()) else {
            return Ok(());
        };
        if !runner.plan.debugging.is_on() {
            self.speech.lines.clear();
            self.status.assertions.clear();
        }
        if let Some(listener) = self.speech.listener.take_if(|_| runner.plan.may_speak()) {
            supervisor.listen_to_kernels(listener)?;
        }
        runner.mark_speech()
    }

    /// Makes the driver hand over what the frames so far have printed.
    pub fn flush_speech(&self) -> Result<()> {
        let Some(runner) = self.playback.runner.as_ref().filter(|runner| runner.plan.may_speak()) else {
            return Ok(());
        };
        if !self.playback.is_busy() {
            cl::finish(&runner.queue())?;
        }
        if let Some(supervisor) = self.embedder.supervisor() {
            supervisor.flush_kernel_output();
        }
        Ok(())
    }

    pub fn hear(&mut self, transcript: &Transcript) {
        let Some(runner) = &self.playback.runner else { return };
        let plan = runner.plan.clone();
        let failures = transcript.failed_assertions(&plan, runner.canvas, self.session.moment.time.frame);
        let lines = match plan.debugging.focus {
            Some(_) => transcript.story(&plan, runner.canvas),
            None => transcript.first_lines(&plan, MOST_LINES),
        };
        if self.is_worth_printing(transcript, plan.debugging, &lines) {
            self.embedder.tell(Severity::Note, &lines.join("\n"));
        }
        self.speech.lines = lines;
        self.status.set_assertions(failures);
        if self.session.clock.is_paused {
            self.refresh_overlay();
        }
    }

    fn is_worth_printing(&mut self, transcript: &Transcript, debugging: Debugging, lines: &[String]) -> bool {
        let speech = &mut self.speech;
        if debugging.focus.is_some() {
            return self.session.clock.is_paused && std::mem::replace(&mut speech.told, lines.into()) != lines;
        }
        if transcript.line_count() <= MOST_LINES {
            return !lines.is_empty();
        }
        speech.last_flood.take_if(|then| then.elapsed() >= FLOOD_PAUSE);
        let is_first = speech.last_flood.is_none();
        speech.last_flood.get_or_insert_with(Instant::now);
        is_first
    }

    /// Has the sketch built again, with what the user now wants to hear from it.
    pub fn debug(&mut self, debugging: Debugging) {
        self.session.work.debugging = debugging;
        self.speech.told.clear();
        self.reopen();
    }
}
