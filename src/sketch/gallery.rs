//! The files inside the binary. Each goes by its name in angle brackets, such as `<pixcl.h>`.

use std::path::{Path, PathBuf};

macro_rules! sketches {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../kernels/", $name, ".cl")))),*] };
}

/// Names and sources. The first is the default sketch.
pub const SKETCHES: &[(&str, &str)] = sketches![
    "dusk",
    "city",
    "planet",
    "fire",
    "life",
    "sand",
    "coral",
    "swarm",
    "fractal",
    "march",
    "tracer",
    "blur",
    "comic",
    "equaliser",
    "bricks",
    "plasma",
    "starter"
];

pub const HEADER: &str = include_str!("../../kernels/pixcl.h");

/// What a sketch that wants an input gets when it is given none.
pub const SAMPLE: &str = "<sample.png>";

pub fn source(name: &str) -> Result<&'static str, String> {
    super::suggest::look_up("gallery sketch", name.trim_end_matches(".cl"), SKETCHES)
}

pub fn path(name: &str) -> PathBuf {
    format!("<{}.cl>", name.trim_end_matches(".cl")).into()
}

/// The first line of a sketch's opening comment.
pub fn summary(source: &str) -> &str {
    source.lines().next().unwrap_or_default().trim_start_matches(['/', ' '])
}

pub(super) fn built_in(path: &Path) -> Option<&'static [u8]> {
    match path.to_str()? {
        "<pixcl.h>" => Some(HEADER.as_bytes()),
        SAMPLE => Some(include_bytes!("../../kernels/sample.png")),
        other => source(other.strip_prefix('<')?.strip_suffix(".cl>")?).ok().map(str::as_bytes),
    }
}
