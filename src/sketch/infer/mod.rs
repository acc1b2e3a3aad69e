//! Inference: guessing the pragmas that a sketch lacks, from how its kernels use their arguments.
//!
//! A guess is a pragma that the user could have typed, and it is read like any other. Each step guesses only what no
//! pragma says, so a sketch that has been given its guesses sets off no more.

mod canvas;
mod contents;
mod launch;
mod layout;
mod names;
mod numbers;
pub mod review;
mod roles;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use super::{Revision, outline::Outline, settings::Settings, signature::Signature, source::PragmaLine};
use crate::{Diagnostic, Place, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guess {
    /// The words that follow `#pragma pixcl`.
    pub pragma: String,
    pub reason: String,
    /// The code that it is about.
    pub place: Place,
    pub topic: Topic,
    /// The pragma to try if this one is wrong, unless that is the same one with another value. Words in capitals are for the user to fill in.
    pub alternative: Option<String>,
}

/// What a guess decides.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Topic {
    /// Which kernel runs.
    Entry,
    /// That the only thing a kernel writes is its picture. No other picture can be had, so this doesn't warn.
    OnlyOutput,
    /// That a filter gets its whole picture. Nobody means it to get a corner, so this doesn't warn.
    WholePicture,
    /// Which of several outputs is the picture.
    Output,
    /// What picture an image or a buffer holds before a frame.
    Contents,
    /// What numbers a buffer holds that nothing writes.
    Table,
    Launch,
    /// How much `local` memory a pointer gets.
    LocalMemory,
    Canvas,
    /// That an argument gets one of the canvas's sides.
    Side,
    /// Any other argument's value.
    Value,
    /// How a buffer or an image holds a picture.
    Layout,
}

impl Guess {
    fn new(topic: Topic, place: &Place, reason: String, pragma: String) -> Self {
        Self { pragma, reason, place: place.clone(), topic, alternative: None }
    }

    fn or(self, alternative: String) -> Self {
        Self { alternative: Some(alternative), ..self }
    }

    /// The kernel that it is about, if it is a `pass` pragma.
    pub fn pass(&self) -> Option<&str> {
        self.pragma.strip_prefix("pass ")?.split(' ').next()
    }

    /// The warning that it calls for, if it can change the picture.
    pub fn warning(&self) -> Option<Diagnostic> {
        let Self { pragma, reason, .. } = self;
        let otherwise = self.alternative.as_ref().map(|it| format!("; if that is wrong, try `#pragma pixcl {it}`"));
        let message = format!("{reason}, so pixcl guesses `#pragma pixcl {pragma}`{}", otherwise.unwrap_or_default());
        (!matches!(self.topic, Topic::OnlyOutput | Topic::WholePicture)).then(|| self.place.warning(message))
    }
}

/// One step of inference, and the sketches that it is for.
#[derive(Clone, Copy)]
enum Step {
    Always(fn(&Outline) -> Vec<Guess>),
    /// A sketch that names `screen` was written for pixcl, and the manual's rules already decide this for it.
    Foreign(fn(&Outline) -> Vec<Guess>),
}

/// Each step sees what the earlier ones have guessed.
const STEPS: [Step; 18] = [
    Step::Foreign(launch::entry),
    Step::Foreign(contents::output),
    Step::Foreign(contents::input),
    Step::Always(contents::samples),
    Step::Foreign(contents::feedback),
    Step::Foreign(contents::list_lengths),
    Step::Foreign(launch::shapes),
    Step::Foreign(launch::local_memory),
    Step::Foreign(canvas::size),
    Step::Foreign(canvas::sample_sizes),
    Step::Always(canvas::filtered_pictures),
    Step::Always(numbers::values),
    Step::Foreign(launch::whole_groups),
    Step::Foreign(layout::samplers),
    Step::Always(layout::pictures),
    Step::Always(layout::arrays),
    Step::Foreign(layout::orders),
    Step::Always(contents::tables),
];

/// The settings of `revision` with all that they leave open guessed, and those guesses.
pub fn complete(revision: &Revision, signatures: &[Signature]) -> Result<(Settings, Vec<Guess>)> {
    let mut settings = revision.settings.clone();
    let mut guesses: Vec<Guess> = Vec::new();
    for step in STEPS {
        let outline = Outline::new(revision, &settings, signatures)?;
        let new = match step {
            Step::Foreign(_) if outline.is_native => continue,
            Step::Foreign(guess) | Step::Always(guess) => guess(&outline),
        };
        for guess in new {
            if guesses.iter().all(|earlier| earlier.pragma != guess.pragma) {
                settings.read(&PragmaLine::guessed(&guess.pragma, &guess.place))?;
                guesses.push(guess);
            }
        }
    }
    Ok((settings, guesses))
}

/// The word for the pragma about the resource with this index, and that resource's name.
fn resource_pragma(outline: &Outline, index: usize) -> String {
    let kind = if outline.first_use(index).is_image() { "image" } else { "buffer" };
    format!("{kind} {}", outline.resources[index].name)
}
