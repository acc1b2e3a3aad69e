//! The window's side of moving inputs: it never waits for one, and it plays the sound.

use std::time::{Duration, Instant};

use super::{app::App, pacing::Wanted, playback::Playback};
use crate::{
    Result, Severity,
    media::sound::{Cue, Speaker},
};

/// The longest that a frame waits for its inputs.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub enum SoundOutput {
    #[default]
    Unused,
    Playing(Speaker),
    Failed,
}

impl App {
    /// Whether the next frame must wait for an input. The panel goes on meanwhile.
    ///
    /// A new program waits only for some picture. A step and a recording's frame wait for exactly their own, since
    /// what they compute stays in the state or in the file.
    pub fn awaits_inputs(&mut self) -> Result<bool> {
        let is_step = self.pacing.wanted == Some(Wanted::Next);
        let is_exact = is_step || (self.captures.is_recording() && !self.session.clock.is_paused);
        let mut clock = self.session.clock.clone();
        if is_exact && let Some(runner) = &self.playback.runner {
            clock.advance(clock.dt(self.cadence(&runner.plan), None));
        }
        let Playback { runner: Some(runner), is_starting, waiting_since, .. } = &mut self.playback else {
            return Ok(false);
        };
        if !is_exact && !*is_starting {
            return Ok(false);
        }
        let have_begun = runner.feeds.have_begun(&runner.plan, runner.canvas, clock.now(&runner.plan).seconds)?;
        let is_ready = have_begun && !(is_exact && runner.feeds.are_behind());
        if is_ready || waiting_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
            *is_starting = false;
            *waiting_since = None;
        }
        Ok(waiting_since.is_some())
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
