//! What a frame is computed from, apart from parameters and state.

use serde::{Deserialize, Serialize};

use crate::sketch::plan::Plan;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Moment {
    pub time: Time,
    /// The pixel under the pointer, and the left and right buttons.
    pub mouse: [u32; 4],
    pub prev_mouse: [u32; 4],
    /// The codes of the keys that are down.
    pub keys: Vec<u8>,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Time {
    pub seconds: f64,
    /// The seconds since the last frame.
    pub dt: f64,
    pub frame: u64,
    pub phase: f64,
}

impl Time {
    pub const DEFAULT_FPS: f64 = 60.0;

    /// The time of this `frame` at a steady rate. Its phase counts whole frames, so that a loop closes at any rate.
    pub fn of_frame(frame: u64, fps: f64, plan: &Plan) -> Self {
        let seconds = frame as f64 / fps;
        let phase = match plan.loop_frames(fps) {
            Some(frames) => (frame % frames) as f64 / frames as f64,
            None => seconds.fract(),
        };
        Self { seconds, dt: 1.0 / fps, frame, phase }
    }
}
