//! What names suggest. They are asked last, when an argument's use has said nothing.

use crate::sketch::{number::NumberType, plan::BuiltIn};

/// The words of a name in `snake_case` or `camelCase`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut is_after_lower_case = false;
    for letter in name.chars() {
        if letter == '_' || (letter.is_uppercase() && is_after_lower_case) {
            words.push(String::new());
        }
        is_after_lower_case = letter.is_lowercase();
        words.last_mut().expect("there is a word").extend(letter.to_lowercase().filter(|&it| it != '_'));
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Whether `name` is one of `endings`, or ends in one that isn't a single letter: `imgWidth` ends in `width`.
fn ends_in(name: &str, endings: &[&str]) -> bool {
    let words = words(name);
    let tails: Vec<_> = (0..words.len()).map(|start| words[start..].concat()).collect();
    let is_ending =
        |(index, tail): (usize, &String)| endings.contains(&tail.as_str()) && (index == 0 || tail.len() > 1);
    tails.iter().enumerate().any(is_ending) || tails.first().is_some_and(|whole| whole.ends_with(endings[0]))
}

pub fn is_width(name: &str) -> bool {
    ends_in(name, &["width", "w", "cols", "columns", "sizex", "xsize", "resx", "xres", "dimx", "nx"])
}

pub fn is_height(name: &str) -> bool {
    ends_in(name, &["height", "h", "rows", "sizey", "ysize", "resy", "yres", "dimy", "ny"])
}

/// Whether a variable of this name holds a column.
pub fn is_column(name: &str) -> bool {
    let is_short_x = name.len() <= 4 && name.to_lowercase().ends_with('x') && !name.to_lowercase().ends_with("idx");
    is_short_x || words(name).iter().any(|word| ["x", "col", "column"].contains(&word.as_str()))
}

/// The number that an argument of this name and type most likely wants.
pub fn built_in(name: &str, number: NumberType) -> Option<BuiltIn> {
    // A float called `h` is more often a step or a hue, and an integer called `t` is no time.
    let is_float = number.scalar.is_float();
    let may_be_side = name.len() > 1 || !is_float;
    let candidates = [
        (BuiltIn::Width, may_be_side && is_width(name)),
        (BuiltIn::Height, may_be_side && is_height(name)),
        (BuiltIn::Resolution, ends_in(name, &["resolution", "res", "size", "dim", "dims", "dimensions"])),
        (BuiltIn::Dt, ends_in(name, &["deltatime", "timedelta"])),
        (BuiltIn::Time, is_float && ends_in(name, &["time", "t", "elapsed"])),
        (BuiltIn::Frame, ends_in(name, &["frame", "framenumber", "framecount", "frameindex"])),
        (BuiltIn::Mouse, ends_in(name, &["mouse"])),
    ];
    let fits = |&(built_in, is_named): &(BuiltIn, bool)| is_named && built_in.is_vector() == (number.lanes > 1);
    candidates.into_iter().find(fits).map(|(built_in, _)| built_in)
}

/// How clearly `name` is an output's. A smaller rank is clearer.
pub fn output_rank(name: &str) -> usize {
    rank(name, &["out", "dst", "dest", "result", "pixel", "framebuffer", "target", "image", "img"])
}

/// How clearly `name` is an input's. A smaller rank is clearer.
pub fn input_rank(name: &str) -> usize {
    rank(name, &["in", "src", "source", "image", "img"])
}

fn rank(name: &str, starts: &[&str]) -> usize {
    let words = words(name);
    starts.iter().position(|start| words.iter().any(|word| word.starts_with(start))).unwrap_or(starts.len())
}
