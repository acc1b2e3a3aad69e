//! What the loader and a helper say to each other.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    Diagnostic, Size,
    cl::Binary,
    run::{Findings, Moment, Reflection, Study},
    sketch::{
        Revision,
        plan::{Plan, Values},
    },
};

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// It is answered by [`Answer::Built`].
    Build { revision: Box<Revision>, device: usize, timeout: Duration },
    /// It runs one frame of the last build, and is answered by [`Answer::Passed`].
    Try(Box<Trial>),
}

/// A frame like the one that the viewer would compute next.
#[derive(Serialize, Deserialize)]
pub struct Trial {
    /// The pictures that the last trial's plan had too are empty in this one.
    pub plan: Plan,
    pub canvas: Size,
    pub moment: Moment,
    pub values: Values,
    pub timeout: Duration,
    /// Whether the viewer lacks the program.
    pub wants_binary: bool,
    /// What to find out after the frame. The answer is then [`Answer::Studied`].
    pub study: Option<Study>,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Built(Reflection),
    /// The trial is about to run the passes that this describes.
    Launching(String),
    Passed {
        binary: Option<Binary>,
        /// How long the frame took.
        took: Duration,
        warnings: Vec<Diagnostic>,
    },
    Studied(Findings),
    Mistakes(Vec<Diagnostic>),
    Failed(String),
}
