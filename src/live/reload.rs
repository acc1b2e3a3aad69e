//! What a save leads to, as a state machine. It only decides, and the loader carries out its effects.
//!
//! ```text
//! Settled --save--> Building --planned--> Trying --passed--> Settled
//!                                            `----failed---> Stopped --change--> Building
//! ```

use crate::{Error, FaultError};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reload {
    /// The last save has been handed over, or has a mistake that only another save can mend.
    Settled,
    Building {
        purpose: Purpose,
        attempt: Attempt,
    },
    /// `is_outdated` says that the user has changed something since the trial began.
    Trying {
        attempt: Attempt,
        is_outdated: bool,
    },
    /// The last save builds, but has faulted. Another value or a restart may be all that it needs.
    Stopped,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Run,
    /// It is the revision that ended the last viewer. Its parameters are shown, but it doesn't run unasked.
    Hold,
}

/// A helper that is killed from outside, as for lack of memory, gets one more try.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Attempt {
    First,
    Second,
}

/// `Program` is whatever a trial that passes gives.
#[derive(Debug)]
pub enum ReloadEvent<Program> {
    /// A new revision has been read.
    Saved(Purpose),
    /// The files have changed, and can't be read as a sketch.
    Unreadable(Error),
    /// The user has changed a value or the time.
    Changed,
    /// The revision has been built and planned.
    Planned,
    Passed(Program),
    /// The compiler or the planner has found a mistake, or the trial has failed.
    Refused(Error),
    /// The helper has crashed or has given up, and can't be used again.
    Broke(Error),
    Killed,
}

#[derive(Debug, strum::IntoStaticStr)]
pub enum Effect<Program> {
    /// A helper can't be interrupted, so it is ended.
    EndHelper,
    Build,
    Try,
    HandOver(Program),
    Hold,
    Show(Error),
}

impl Reload {
    pub fn is_busy(self) -> bool {
        matches!(self, Self::Building { .. } | Self::Trying { .. })
    }

    pub fn step<Program>(self, event: ReloadEvent<Program>) -> (Self, Vec<Effect<Program>>) {
        use Effect::{Build, EndHelper, HandOver, Hold, Show, Try};
        let building = |purpose, attempt| Self::Building { purpose, attempt };
        let afresh = building(Purpose::Run, Attempt::First);
        match (self, event) {
            (_, ReloadEvent::Saved(purpose)) if self.is_busy() => {
                (building(purpose, Attempt::First), vec![EndHelper, Build])
            }
            (_, ReloadEvent::Saved(purpose)) => (building(purpose, Attempt::First), vec![Build]),
            (_, ReloadEvent::Unreadable(error)) if self.is_busy() => (Self::Settled, vec![EndHelper, Show(error)]),
            (_, ReloadEvent::Unreadable(error)) => (Self::Settled, vec![Show(error)]),

            // The trial that follows a build takes the newest values.
            (Self::Building { attempt, .. }, ReloadEvent::Changed) => (building(Purpose::Run, attempt), vec![]),
            (Self::Building { purpose: Purpose::Hold, .. }, ReloadEvent::Planned) => (Self::Stopped, vec![Hold]),
            (Self::Building { attempt, .. }, ReloadEvent::Planned) => {
                (Self::Trying { attempt, is_outdated: false }, vec![Try])
            }
            (Self::Building { .. }, ReloadEvent::Refused(error)) => (Self::Settled, vec![Show(error)]),
            (Self::Building { .. }, ReloadEvent::Broke(error)) => (Self::Settled, vec![EndHelper, Show(error)]),
            (Self::Building { purpose, attempt: Attempt::First }, ReloadEvent::Killed) => {
                (building(purpose, Attempt::Second), vec![EndHelper, Build])
            }
            (Self::Building { .. }, ReloadEvent::Killed) => {
                self.step(ReloadEvent::Broke(FaultError::BuildKilled.into()))
            }

            (Self::Trying { attempt, .. }, ReloadEvent::Changed) => {
                (Self::Trying { attempt, is_outdated: true }, vec![])
            }
            (Self::Trying { .. }, ReloadEvent::Passed(program)) => (Self::Settled, vec![HandOver(program)]),
            // A kernel that went wrong may have damaged the helper, and NVIDIA's OpenCL doesn't recover.
            (Self::Trying { is_outdated: false, .. }, ReloadEvent::Refused(error) | ReloadEvent::Broke(error)) => {
                (Self::Stopped, vec![EndHelper, Show(error)])
            }
            (Self::Trying { is_outdated: true, .. }, ReloadEvent::Refused(error) | ReloadEvent::Broke(error)) => {
                (afresh, vec![EndHelper, Show(error), Build])
            }
            (Self::Trying { attempt: Attempt::First, .. }, ReloadEvent::Killed) => {
                (building(Purpose::Run, Attempt::Second), vec![EndHelper, Build])
            }
            (Self::Trying { .. }, ReloadEvent::Killed) => self.step(ReloadEvent::Broke(FaultError::BuildKilled.into())),

            (Self::Stopped, ReloadEvent::Changed) => (afresh, vec![Build]),
            (Self::Settled | Self::Stopped, ReloadEvent::Broke(_) | ReloadEvent::Killed) => (self, vec![EndHelper]),
            (Self::Settled, ReloadEvent::Changed) => (self, vec![]),
            // No helper has been asked for these.
            (_, ReloadEvent::Planned | ReloadEvent::Passed(_) | ReloadEvent::Refused(_)) => (self, vec![]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(word: &str) -> ReloadEvent<()> {
        let error = Error::from(FaultError::Relayed("oops".into()));
        match word {
            "save" => ReloadEvent::Saved(Purpose::Run),
            "resume" => ReloadEvent::Saved(Purpose::Hold),
            "unreadable" => ReloadEvent::Unreadable(error),
            "slider" => ReloadEvent::Changed,
            "planned" => ReloadEvent::Planned,
            "passed" => ReloadEvent::Passed(()),
            "refused" => ReloadEvent::Refused(error),
            "broke" => ReloadEvent::Broke(error),
            "killed" => ReloadEvent::Killed,
            other => panic!("{other} is no event"),
        }
    }

    #[test]
    fn each_run_of_events_has_its_effects() {
        for (events, expected, end) in [
            ("save planned passed slider", "Build Try HandOver", Reload::Settled),
            ("save refused slider", "Build Show", Reload::Settled),
            ("save planned save planned passed", "Build Try EndHelper Build Try HandOver", Reload::Settled),
            ("save planned unreadable", "Build Try EndHelper Show", Reload::Settled),
            ("save slider planned broke", "Build Try EndHelper Show", Reload::Stopped),
            (
                "save planned slider broke planned broke",
                "Build Try EndHelper Show Build Try EndHelper Show",
                Reload::Stopped,
            ),
            (
                "save planned slider passed save planned broke",
                "Build Try HandOver Build Try EndHelper Show",
                Reload::Stopped,
            ),
            (
                "save planned refused slider planned passed",
                "Build Try EndHelper Show Build Try HandOver",
                Reload::Settled,
            ),
            ("save killed planned passed", "Build EndHelper Build Try HandOver", Reload::Settled),
            ("save planned killed planned killed", "Build Try EndHelper Build Try EndHelper Show", Reload::Stopped),
            ("save killed killed", "Build EndHelper Build EndHelper Show", Reload::Settled),
            ("killed", "EndHelper", Reload::Settled),
            ("resume planned", "Build Hold", Reload::Stopped),
            ("resume slider planned passed", "Build Try HandOver", Reload::Settled),
        ] {
            let mut state = Reload::Settled;
            let mut names: Vec<&str> = Vec::new();
            for word in events.split(' ') {
                let (next, effects) = state.step(event(word));
                state = next;
                names.extend(effects.iter().map(<&str>::from));
            }
            assert_eq!((names.join(" ").as_str(), state), (expected, end), "{events}");
        }
    }
}
