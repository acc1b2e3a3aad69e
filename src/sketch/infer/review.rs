//! Checking guesses against what the first frame did.

use std::ops::RangeInclusive;

use super::{Guess, Topic};
use crate::{
    Diagnostic, Size,
    sketch::plan::{Pass, Plan, Shape},
};

/// Something about a frame that a kernel's author would hardly have meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symptom {
    /// The passes left this share of the picture unwritten.
    Unwritten(f64),
    /// The picture's values go from the first number to the second, which is far from the range that is shown.
    Range(f64, f64),
    /// The picture is one colour or nearly.
    Flat,
}

impl Symptom {
    /// The kinds of guess that can cause it, from the likeliest.
    fn suspects(self) -> &'static [Topic] {
        use Topic::*;
        match self {
            Self::Unwritten(1.0) => &[Value, Table, Side, Contents, Output, Entry, Launch],
            Self::Unwritten(_) => &[Launch, Side, Canvas, Layout, Value, Output, Entry],
            Self::Range(..) => &[],
            Self::Flat => &[Output, Value, Table, Contents, Entry, Side, Layout, Launch, Canvas],
        }
    }
}

impl Plan {
    /// The first guess about the first of `topics` that has one.
    fn suspect(&self, topics: &[Topic]) -> Option<&Guess> {
        topics.iter().find_map(|&topic| self.guesses.iter().find(|guess| guess.topic == topic))
    }

    /// The warning for `symptom`, which starts with the guess to doubt and ends with the pragma to try.
    pub fn diagnose(&self, symptom: Symptom) -> Diagnostic {
        let screen = &self.resources[self.screen];
        let name = &screen.name;
        let pragma = format!("{} {name}", screen.shape.pragma());
        let (finding, remedy) = match symptom {
            Symptom::Unwritten(share) => {
                (format!("{:.0}% of `{name}` was not written", 100.0 * share), "size WxH".into())
            }
            Symptom::Range(least, greatest) => {
                let (black, white) = screen.view().range;
                let [least, greatest] = [least, greatest].map(three_digits);
                let finding = format!("`{name}` is shown from {black} to {white}, but holds {least} to {greatest}");
                (finding, format!("{pragma} range={least}..{greatest}"))
            }
            Symptom::Flat => (format!("all of `{name}` is one colour or nearly"), format!("{pragma} range=A..B")),
        };
        match self.suspect(symptom.suspects()) {
            Some(guess) => guess.place.warning(guess.doubt(&finding)),
            None => screen.place.warning(format!("{finding}: try `#pragma pixcl {remedy}`")),
        }
    }

    /// The error for a write outside the buffer with this index, by one of `writers`, to these `bytes` from its start.
    pub fn explain_overrun(
        &self,
        index: usize,
        writers: &[&Pass],
        bytes: RangeInclusive<i64>,
        canvas: Size,
    ) -> Diagnostic {
        let buffer = &self.resources[index];
        let Shape::Buffer { element, count, .. } = &buffer.shape else { unreachable!("only a buffer has margins") };
        let [first, last] = [bytes.start(), bytes.end()].map(|byte| byte.div_euclid(element.bytes() as i64));
        let indices = if first == last { format!("index {first}") } else { format!("index {first} to {last}") };
        let launches: Vec<_> = writers.iter().map(|pass| pass.describe_launch(canvas)).collect();
        let name = &buffer.name;
        let finding = format!(
            "{} wrote out of bounds, at {indices} of `{name}`, which is {}",
            launches.join(" or "),
            buffer.describe(canvas)
        );
        let suspects = [Topic::Launch, Topic::Layout, Topic::Side, Topic::Canvas, Topic::Value, Topic::Entry];
        // How a buffer holds a picture has no bearing on a length that its own pragma gives.
        let suspects: Vec<_> =
            suspects.into_iter().filter(|&topic| topic != Topic::Layout || count.is_none()).collect();
        writers[0].place_of(index).error(match self.suspect(&suspects) {
            _ if first < 0 => finding,
            Some(guess) => guess.doubt(&finding),
            None if count.is_some() => finding,
            None => format!("{finding}; if it should be larger than the canvas: `#pragma pixcl buffer {name} count=N`"),
        })
    }
}

/// `value` rounded to three significant digits, unless it is whole.
fn three_digits(value: f64) -> f64 {
    if value.fract() == 0.0 { value } else { format!("{value:.2e}").parse().unwrap_or(value) }
}

impl Guess {
    /// A sentence that doubts this guess because of `finding`.
    fn doubt(&self, finding: &str) -> String {
        let Self { pragma, alternative, .. } = self;
        let remedy = match alternative {
            Some(alternative) => format!("`#pragma pixcl {alternative}`"),
            None => format!("`#pragma pixcl {pragma}` with another value"),
        };
        format!("the guess `{pragma}` may be wrong: {finding}; try {remedy}")
    }
}
