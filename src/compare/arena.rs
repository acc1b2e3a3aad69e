//! Where candidates run. Each build has a helper process, so one that crashes or hangs takes no other with it.

use std::{sync::Arc, time::Instant};

use super::Candidate;
use crate::{
    Diagnostic, Error, FaultError, Result,
    cl::Device,
    live::{Answer, Heard, Helpers, Trial},
    run::{Findings, Moment, Reflection, Study},
    sketch::{
        Files, Revision,
        plan::{Plan, Values},
    },
};

#[derive(Default)]
pub struct Arena {
    builds: Vec<Build>,
    /// What has not answered by then has failed.
    pub deadline: Option<Instant>,
}

/// One program on one device. Candidates that differ only in their values or groups share it.
struct Build {
    revision: Arc<Revision>,
    device: usize,
    helpers: Helpers,
    /// It is `None` until the helper has answered.
    outcome: Option<Result<Reflection, String>>,
}

/// A candidate that has been built and planned.
#[derive(Clone)]
pub struct Entrant {
    pub candidate: Candidate,
    pub plan: Plan,
    pub device: Device,
    pub revision: Arc<Revision>,
    /// What the compiler and pixcl say of it, with the guesses.
    pub warnings: Vec<Diagnostic>,
    values: Values,
}

/// Why a candidate can't be compared, as a sentence for the user.
pub type Attempt<T> = Result<T, String>;

fn reason(error: &Error) -> String {
    match error {
        Error::Sketch(diagnostics) => {
            let first = diagnostics.iter().find(|it| it.severity == crate::Severity::Error).or(diagnostics.first());
            first.map(Diagnostic::headline).unwrap_or_default()
        }
        other => other.to_string(),
    }
}

impl Arena {
    /// Builds and plans `candidates`. Their compilers run side by side.
    pub fn enter(&mut self, candidates: Vec<Candidate>) -> Vec<Attempt<Entrant>> {
        let mut begin = |candidate: &Candidate| -> Result<(Arc<Revision>, Device)> {
            let revision = Arc::new(candidate.sketch.load(&mut Files::default())?);
            let device = Device::choose(candidate.sketch.device.as_deref(), |_| false)?;
            self.find_or_start(candidate, &revision, &device)?;
            Ok((revision, device))
        };
        let begun: Vec<_> =
            candidates.iter().map(|candidate| begin(candidate).map_err(|error| reason(&error))).collect();
        let mut finish = |(candidate, begun): (Candidate, Attempt<(Arc<Revision>, Device)>)| {
            let (revision, device) = begun?;
            let index = self.ready(&candidate, &revision, &device)?;
            let reflection = self.builds[index].outcome.clone().expect("it is ready")?;
            let mut plan = revision.plan(&reflection.signatures).map_err(|error| reason(&error))?;
            let values = plan.values(&candidate.sketch.values).map_err(|error| reason(&error))?;
            candidate.set_groups(&mut plan);
            let warnings = [reflection.warnings, plan.warnings()].concat();
            Ok(Entrant { candidate, plan, device, revision, warnings, values })
        };
        candidates.into_iter().zip(begun).map(&mut finish).collect()
    }

    pub fn enter_one(&mut self, candidate: Candidate) -> Attempt<Entrant> {
        self.enter(vec![candidate]).pop().expect("each candidate has an outcome")
    }

    /// Ends the helpers that none of `entrants` needs.
    pub fn keep_only(&mut self, entrants: &[&Entrant]) {
        self.builds.retain(|build| entrants.iter().any(|entrant| build.serves(&entrant.revision, &entrant.device)));
    }

    /// The index of the build for `revision` on `device`, which is begun if there is none.
    fn find_or_start(&mut self, candidate: &Candidate, revision: &Arc<Revision>, device: &Device) -> Result<usize> {
        if let Some(index) = self.builds.iter().position(|build| build.serves(revision, device)) {
            return Ok(index);
        }
        let mut helpers = Helpers::start()?;
        helpers.build(revision, device.index, candidate.sketch.timeout)?;
        self.builds.push(Build { revision: revision.clone(), device: device.index, helpers, outcome: None });
        Ok(self.builds.len() - 1)
    }

    /// [`Self::find_or_start`], once the build is over.
    fn ready(&mut self, candidate: &Candidate, revision: &Arc<Revision>, device: &Device) -> Attempt<usize> {
        let index = self.find_or_start(candidate, revision, device).map_err(|error| reason(&error))?;
        let build = &mut self.builds[index];
        if build.outcome.is_none() {
            self.builds[index].outcome = Some(match build.hear(self.deadline) {
                Ok(Answer::Built(reflection)) => Ok(reflection),
                Ok(_) => unreachable!("a build is answered by its reflection"),
                // That is no fault of the build, which may be wanted again under a later deadline.
                Err(error @ Error::Fault(FaultError::OutOfTime)) => {
                    self.builds.remove(index);
                    return Err(reason(&error));
                }
                Err(error) => Err(reason(&error)),
            });
        }
        Ok(index)
    }

    pub fn study(&mut self, entrant: &Entrant, study: Study) -> Attempt<Findings> {
        let index = self.ready(&entrant.candidate, &entrant.revision, &entrant.device)?;
        let build = &mut self.builds[index];
        build.outcome.clone().expect("it is ready")?;
        build.helpers.try_frame(Trial {
            // The guesses would only have the first frame computed twice.
            plan: entrant.plan.without_guesses(),
            canvas: entrant.plan.size_alone(),
            moment: Moment { seed: entrant.candidate.sketch.seed, ..Moment::default() },
            values: entrant.values.clone(),
            timeout: entrant.candidate.sketch.timeout,
            wants_binary: false,
            study: Some(study),
        });
        match build.hear(self.deadline) {
            Ok(Answer::Studied(findings)) => Ok(findings),
            Ok(_) => unreachable!("a study is answered by its findings"),
            Err(error) => {
                // The helper may be damaged, so any other candidate of this build gets a new one.
                self.builds.remove(index);
                Err(reason(&error))
            }
        }
    }
}

impl Build {
    fn serves(&self, revision: &Revision, device: &Device) -> bool {
        self.device == device.index && self.revision.compiles_like(revision)
    }

    /// The helper's answer to its job, unless that has failed.
    fn hear(&mut self, deadline: Option<Instant>) -> Result<Answer> {
        let answers = self.helpers.answers();
        let expiry = deadline.map_or_else(crossbeam_channel::never, crossbeam_channel::at);
        loop {
            let answer = crossbeam_channel::select_biased! {
                recv(answers) -> answer => answer.ok(),
                recv(expiry) -> _ => return Err(FaultError::OutOfTime.into()),
            };
            match self.helpers.hear(answer) {
                Heard::Progress => {}
                Heard::Answer(answer) => return Ok(answer),
                Heard::Refused(error) | Heard::Broke(error) => return Err(error),
                Heard::Killed => return Err(FaultError::BuildKilled.into()),
            }
        }
    }
}
