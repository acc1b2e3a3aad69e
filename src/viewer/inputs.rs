//! The window's side of moving inputs: it never waits for one, and it plays the sound.

use std::time::{Duration, Instant};

use super::{app::App, pacing::Wanted};
use crate::{
    Result, Severity,
    media::sound::{Cue, Speaker},
};

/// The longest that a new program waits for the first picture of each input.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub enum SoundOutput {
    #[default]
    Unused,
    Playing(Speaker),
    Failed,
}

impl App {
    /// Whether frames must wait, since they would show an input as black.
    pub fn awaits_inputs(&mut self) -> Result<bool> {
        let (Some(runner), Some(since)) = (&mut self.playback.runner, self.playback.starting_since) else {
            return Ok(false);
        };
        let seconds = self.session.clock.now(&runner.plan).seconds;
        if runner.feeds.have_begun(&runner.plan, runner.canvas, seconds)? || since.elapsed() > PATIENCE {
            self.playback.starting_since = None;
        }
        Ok(self.playback.starting_since.is_some())
    }

    /// Reports the inputs that have failed, and has a frame that stays on screen computed again until they catch up.
    pub fn follow_inputs(&mut self) {
        let Some(runner) = &mut self.playback.runner else { return };
        if runner.feeds.are_behind() && runner.has_checkpoint() {
            self.pacing.wanted.get_or_insert(Wanted::Again);
        }
        for failure in std::mem::take(&mut runner.feeds.failures) {
            self.status.notice(Severity::Error, failure.to_string());
            self.refresh_overlay();
        }
    }

    /// Tells the speaker what the clock shows. `last_frame` is when that was, unless the clock stands still.
    pub fn cue_sound(&mut self, last_frame: Option<Instant>) {
        let track = self.playback.runner.as_ref().and_then(|runner| runner.feeds.track());
        if let (SoundOutput::Unused, Some(track)) = (&self.sound_output, track) {
            self.sound_output = SoundOutput::Playing(Speaker::start(track.rate));
        }
        let SoundOutput::Playing(speaker) = &self.sound_output else { return };
        let seconds = self.session.moment.time.seconds;
        let speed = self.session.clock.speed;
        let cue = track.zip(last_frame).map(|(track, at)| Cue { track: track.clone(), seconds, at, speed });
        if let Err(reason) = speaker.follow(cue) {
            self.sound_output = SoundOutput::Failed;
            self.status.notice(Severity::Warning, format!("the sound can't be played, so it is only shown: {reason}"));
            self.refresh_overlay();
        }
    }
}
