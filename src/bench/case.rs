//! The things that the benchmark times.

use crate::Route;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Case {
    Route(Route),
    /// The vendors' samples: glFinish, acquire, kernel, release, clFinish, draw.
    Textbook,
    /// A blocking read to the heap, glTexSubImage2D, draw.
    NaiveReadback,
    KernelOnly,
    DrawOnly,
}

impl Case {
    pub fn all() -> impl Iterator<Item = Self> {
        let others = [Self::Textbook, Self::NaiveReadback, Self::KernelOnly, Self::DrawOnly];
        Route::ALL.map(Self::Route).into_iter().chain(others)
    }

    /// The case that has this name in reports.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|case| case.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Route(route) => route.name(),
            Self::Textbook => "textbook",
            Self::NaiveReadback => "naive-readback",
            Self::KernelOnly => "kernel-only",
            Self::DrawOnly => "draw-only",
        }
    }

    pub fn is_floor(self) -> bool {
        matches!(self, Self::KernelOnly | Self::DrawOnly)
    }
}
