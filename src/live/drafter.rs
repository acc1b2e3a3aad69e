//! Drafts: a build without optimisation, made beside the real one, that shows a save sooner.

use std::{sync::Arc, time::Duration};

use crossbeam_channel::Receiver;

use super::{
    helpers::{Heard, Helpers},
    protocol::{Answer, Trial},
};
use crate::sketch::Revision;

/// A slower draft would stutter, and its last frame would hold up the real build.
const SLOWEST_DRAFT: Duration = Duration::from_millis(50);
/// A draft runs 30 to 45 times slower, so it is not even tried after a real trial that took longer than this.
const SLOWEST_REAL: Duration = Duration::from_millis(20);
/// How many saves go without a draft after one that was too slow.
const REST: u32 = 3;

pub struct Drafter {
    /// On a CPU a draft compiles only a sixth faster, and takes a core from the real build.
    is_enabled: bool,
    helpers: Helpers,
    is_busy: bool,
    /// How long the last real build's trial frame took.
    real_frame: Option<Duration>,
    saves_to_skip: u32,
}

impl Drafter {
    pub fn new(is_enabled: bool) -> Self {
        Self { is_enabled, helpers: Helpers::default(), is_busy: false, real_frame: None, saves_to_skip: 0 }
    }

    fn may_pay(&self) -> bool {
        self.is_enabled && self.real_frame.is_some_and(|took| took <= SLOWEST_REAL)
    }

    pub fn lacks_helper(&self) -> bool {
        self.may_pay() && !self.helpers.is_ready()
    }

    /// Call this while nothing is being built, since opening a driver holds up other processes.
    pub fn start_helper(&mut self) {
        self.helpers.start_spare();
    }

    pub fn answers(&self) -> Receiver<Answer> {
        self.helpers.answers()
    }

    pub fn note_real_frame(&mut self, took: Duration) {
        self.real_frame = Some(took);
    }

    /// Begins a draft of `revision`, if that is likely to pay.
    pub fn begin(&mut self, revision: &Revision, device: usize, timeout: Duration) {
        self.stop();
        if self.saves_to_skip > 0 {
            self.saves_to_skip -= 1;
        } else if self.may_pay()
            && self.helpers.is_ready()
            && let Some(draft) = revision.as_draft()
        {
            self.is_busy = self.helpers.build(&Arc::new(draft), device, timeout).is_ok();
        }
    }

    pub fn try_frame(&mut self, trial: Trial) {
        self.is_busy = true;
        self.helpers.try_frame(trial);
    }

    /// Gives up the draft that is under way, if there is one.
    pub fn stop(&mut self) {
        if std::mem::take(&mut self.is_busy) {
            self.helpers.end_active();
        }
    }

    /// The helper's `answer`, if the draft is worth going on with. It `is_ahead` until the real build has compiled.
    pub fn hear(&mut self, answer: Option<Answer>, is_ahead: bool) -> Option<Answer> {
        let heard = self.helpers.hear(answer);
        self.is_busy = matches!(heard, Heard::Progress);
        match heard {
            Heard::Progress => None,
            Heard::Answer(Answer::Passed { took, .. }) if took > SLOWEST_DRAFT => {
                log::debug!("the draft's frame took {took:.1?}, which is too long to show");
                self.saves_to_skip = REST;
                None
            }
            Heard::Answer(answer) => is_ahead.then_some(answer),
            Heard::Refused(_) | Heard::Broke(_) | Heard::Killed => {
                self.helpers.end_active();
                None
            }
        }
    }
}
