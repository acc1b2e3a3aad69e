//! Computing a frame one pass at a time, so that a crash, a stray write or a NaN is known to be that pass's.

use std::{ops::RangeInclusive, time::Duration};

use super::{Moment, Runner, Warmth, runner::Screen, time_limit};
use crate::{
    Diagnostic, Error, Result,
    cl::{self, Event, Image},
    embedder::{Activity, SharedEmbedder, Task, Watch},
    pixels::Format,
    sketch::plan::Pass,
};

/// How many frames are computed in the hope that a stray write happens again.
const ATTEMPTS: usize = 4;

/// A screen of eight bits with more pixels than this is not searched, since its floats would take over 256 MiB.
const LARGEST_WIDE_SCREEN: usize = 1 << 24;

/// How long the device is waited for, and who is told meanwhile.
#[derive(Clone)]
pub struct Patience {
    pub embedder: SharedEmbedder,
    pub timeout: Duration,
    pub warmth: Warmth,
}

/// What is looked for after each pass.
#[derive(Clone, Copy, PartialEq)]
pub enum Scrutiny {
    Bounds,
    BoundsAndNans,
}

/// A pass has left a NaN in a resource.
pub struct NanReport {
    pub resource: usize,
    pub warning: Diagnostic,
}

impl Patience {
    pub fn watch(&self) -> Watch {
        Watch::new(&self.embedder, Task::Frame(self.timeout))
    }

    pub fn wait(&self, event: &Event) -> Result<()> {
        match event.wait_within(time_limit(self.timeout, self.warmth)) {
            Err(Error::Timeout(_)) => Err(Error::Timeout(self.timeout)),
            other => other,
        }
    }
}

impl Runner {
    /// Hands the queued commands to the device, and gives their end.
    pub fn flush(&self) -> Result<Event> {
        let queue = self.queue();
        let end = Event::marker(&queue)?;
        cl::flush(&queue)?;
        Ok(end)
    }

    /// Computes one frame into `target`, and waits for it. It reports the first NaN that each resource gets.
    pub fn examine_frame(
        &mut self,
        moment: &Moment,
        target: &Image,
        scrutiny: Scrutiny,
        patience: &Patience,
    ) -> Result<Vec<NanReport>> {
        let plan = self.plan.clone();
        let needs_floats = scrutiny == Scrutiny::BoundsAndNans && self.canvas.area() <= LARGEST_WIDE_SCREEN;
        let screen = if needs_floats { Screen::Wide } else { self.usual_screen() };
        let mut reports = Vec::new();
        self.with_screen(screen, target, |runner| {
            runner.begin_frame(moment, target)?;
            for (index, pass) in plan.passes.iter().enumerate() {
                if runner.is_spent(index) {
                    continue;
                }
                let _watch = patience.watch();
                patience.embedder.set_activity(Activity::Running(pass.describe_launch(runner.canvas)));
                runner.run_pass(index, moment, target)?;
                patience.wait(&runner.flush()?)?;
                if let Some((resource, bytes)) = runner.find_stray_write(|it| pass.writes.contains(&it))? {
                    return Err(plan.explain_overrun(resource, &[pass], bytes, runner.canvas).into());
                }
                if scrutiny == Scrutiny::BoundsAndNans {
                    runner.report_nans(pass, moment, &mut reports)?;
                }
            }
            patience.embedder.set_activity(Activity::Running(plan.describe_launches(runner.canvas)));
            Ok(())
        })?;
        let _watch = patience.watch();
        patience.wait(&self.flush()?)?;
        Ok(reports)
    }

    /// About how many bytes a search for NaNs reads in one frame. The screen counts as floats.
    pub(super) fn search_bytes(&self) -> usize {
        let written = self.plan.passes.iter().flat_map(|pass| &pass.writes).filter(|&&index| index != self.plan.screen);
        let bytes: usize = written.map(|&index| self.plan.resources[index].shape.bytes(self.canvas)).sum();
        bytes + Format::Rgba32F.pixel_bytes() * self.canvas.area()
    }

    fn report_nans(&self, pass: &Pass, moment: &Moment, reports: &mut Vec<NanReport>) -> Result<()> {
        for &resource in &pass.writes {
            let is_known = reports.iter().any(|report| report.resource == resource);
            if is_known || !self.array_type(resource).has_floats() {
                continue;
            }
            let Some(array) = self.array(resource)? else { continue };
            let Some(nans) = array.nans() else { continue };
            let extent = array.of_type.extent;
            let warning = pass.place_of(resource).warning(format!(
                "after pass `{}` of frame {}, `{}` has NaN in {} of its {extent}, first at {}",
                pass.name,
                moment.time.frame,
                self.plan.resources[resource].name,
                nans.count,
                extent.describe_cell(nans.first),
            ));
            reports.push(NanReport { resource, warning });
        }
        Ok(())
    }

    /// Fails if a pass has written outside a buffer. Waits for the queue.
    ///
    /// If several passes write that buffer, more frames are computed from `moment` to find out which of them did it.
    pub fn check_bounds(&mut self, moment: &Moment, patience: &Patience) -> Result<()> {
        let plan = self.plan.clone();
        let Some((resource, bytes)) = self.find_stray_write(|it| plan.is_written(it))? else { return Ok(()) };
        // The first frame is checked pass by pass, so a `once` pass is no suspect if there is another.
        let is_suspect =
            |pass: &&Pass| pass.writes.contains(&resource) && !(pass.once && plan.is_written_each_frame(resource));
        let suspects: Vec<_> = plan.passes.iter().filter(is_suspect).collect();
        if suspects.len() > 1 {
            self.mend_margins()?;
            let scratch = Image::new(&self.context, self.canvas, Format::Rgba8)?;
            for _ in 0..ATTEMPTS {
                self.examine_frame(moment, &scratch, Scrutiny::Bounds, patience)?;
            }
        }
        Err(plan.explain_overrun(resource, &suspects, bytes, self.canvas).into())
    }

    /// The first resource that `is_wanted` and that has been written outside, and the bytes that were.
    fn find_stray_write(&self, is_wanted: impl Fn(usize) -> bool) -> Result<Option<(usize, RangeInclusive<i64>)>> {
        for (resource, memory) in self.memories().filter(|&(resource, _)| is_wanted(resource)) {
            for buffer in memory.buffers() {
                if let Some(bytes) = buffer.stray_bytes(&self.queue())? {
                    return Ok(Some((resource, bytes)));
                }
            }
        }
        Ok(None)
    }

    pub(super) fn mend_margins(&self) -> Result<()> {
        for buffer in self.memories().flat_map(|(_, memory)| memory.buffers()) {
            buffer.mend_margins(&self.queue())?;
        }
        Ok(())
    }
}
