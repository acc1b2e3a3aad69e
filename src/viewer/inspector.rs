//! Looking at the device's memory between frames: the buffers' margins, and the numbers that the panel shows.
//!
//! Both are read while no frame is in flight, so neither waits for a kernel.

use std::{
    thread::{self, JoinHandle},
    time::Instant,
};

use super::{app::App, pacing::TICK};
use crate::{
    Result, Size,
    run::{Inspection, Patience, Runner, Warmth},
    sketch::{
        array::{Array, Summary},
        number::Scalar,
    },
};

/// How many times its own length each kind of reading waits before the next. For the margins, that costs 1%.
const MARGIN_RESTS: u32 = 100;
const VALUE_RESTS: u32 = 10;

/// A resource's numbers as they were a moment ago.
pub struct Snapshot {
    pub name: String,
    pub array: Array,
    pub summary: Summary,
    /// The size of the picture that shows it.
    size: Size,
}

impl Snapshot {
    /// The cell that this `pixel` of its picture shows.
    pub fn cell_at(&self, [x, y]: [u32; 2]) -> Option<usize> {
        let position = y as usize * self.size.width as usize + x as usize;
        let extent = self.array.of_type.extent;
        (x < self.size.width && position < extent.cells()).then(|| extent.cell_at(position))
    }
}

/// A reading that is made again, now and then, for as long as there are new frames.
#[derive(Default)]
struct Reading {
    is_behind: bool,
    rests_until: Option<Instant>,
}

impl Reading {
    fn due(&self, now: Instant) -> Option<Instant> {
        self.is_behind.then(|| self.rests_until.unwrap_or(now))
    }

    fn is_due(&self, now: Instant) -> bool {
        self.due(now).is_some_and(|due| due <= now)
    }

    fn done(&mut self, began: Instant, rests: u32) {
        self.is_behind = false;
        self.rests_until = Some(began + (began.elapsed() * rests).max(TICK));
    }
}

#[derive(Default)]
pub struct Inspector {
    pub snapshot: Option<Snapshot>,
    /// The next snapshot, while it is being summed up.
    next: Option<JoinHandle<Snapshot>>,
    /// The index of the resource whose numbers are wanted.
    subject: Option<usize>,
    values: Reading,
    margins: Reading,
}

impl Inspector {
    /// Notes that `runner` has been given a frame.
    pub fn note_frame(&mut self, runner: &Runner) {
        self.values.is_behind = self.subject.is_some();
        self.margins.is_behind = runner.plan.writes_buffers();
    }

    /// Forgets the numbers, which are those of another program.
    pub fn forget(&mut self) {
        self.subject = None;
    }

    /// Whether new frames must wait until those in flight have ended.
    pub fn needs_idle(&self, now: Instant) -> bool {
        self.margins.is_due(now) || (self.next.is_none() && self.values.is_due(now))
    }

    pub fn wake_at(&self, now: Instant) -> Option<Instant> {
        let for_values = if self.next.is_some() { Some(now) } else { self.values.due(now) };
        for_values.into_iter().chain(self.margins.due(now)).min()
    }

    fn follow(&mut self, subject: Option<usize>) {
        if subject != self.subject {
            self.subject = subject;
            self.next = None;
            self.values = Reading { is_behind: subject.is_some(), rests_until: None };
        }
        if subject.is_none() {
            self.snapshot = None;
        }
    }

    fn read_values(&mut self, runner: &Runner) -> Result<()> {
        let began = Instant::now();
        if let Some(index) = self.subject
            && let Some(array) = runner.array(index)?
        {
            let name = runner.plan.resources[index].name.clone();
            let size = runner.shown_size();
            self.next = Some(thread::spawn(move || Snapshot { name, summary: array.summary(), array, size }));
        }
        self.values.done(began, VALUE_RESTS);
        Ok(())
    }
}

impl App {
    pub fn patience(&self) -> Patience {
        Patience { embedder: self.embedder.clone(), timeout: self.options.sketch.timeout, warmth: Warmth::First }
    }

    /// The inspected resource, or else the screen if the pointer is on it and its colours don't tell its numbers.
    fn subject(&self) -> Option<usize> {
        let runner = self.playback.runner.as_ref().filter(|_| self.session.has_panel)?;
        if let Some(Inspection { resource, .. }) = runner.inspection {
            return Some(resource);
        }
        self.window.hovered?;
        let screen = runner.plan.screen;
        (runner.plan.resources[screen].view().scalar != Scalar::UChar).then_some(screen)
    }

    /// Makes the readings that are due, if no frame is in flight. It fails if a pass has written outside a buffer.
    pub fn look_inside(&mut self) -> Result<()> {
        self.inspector.follow(self.subject());
        if let Some(summing) = self.inspector.next.take_if(|summing| summing.is_finished()) {
            self.inspector.snapshot = summing.join().ok();
            self.window.invalidate();
        }
        let now = Instant::now();
        let is_idle = !self.playback.is_busy();
        let patience = self.patience();
        let Some(runner) = &mut self.playback.runner else { return Ok(()) };
        let inspector = &mut self.inspector;
        let is_last_chance = self.is_closing && inspector.margins.is_behind;
        if is_last_chance || (is_idle && inspector.margins.is_due(now)) {
            let _watch = patience.watch();
            runner.check_bounds(&self.session.moment, &patience)?;
            inspector.margins.done(now, MARGIN_RESTS);
        }
        if is_idle && inspector.next.is_none() && inspector.values.is_due(now) {
            let _watch = patience.watch();
            inspector.read_values(runner)?;
        }
        Ok(())
    }
}
