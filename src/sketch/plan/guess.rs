//! Every guess that pixcl makes about a kernel written for another host. `pixcl check` shows those that it used.

use super::{Input, Items, View};
use crate::{
    Size,
    sketch::{
        Layout,
        number::{Number, NumberType, Scalar},
        scan::Reach,
        signature::Element,
    },
};

/// Names are compared in lower case, without underscores, and with or without one of these in front.
const PREFIXES: &[&str] = &[
    "", "i", "u", "n", "m", "p", "g", "img", "image", "screen", "canvas", "window", "frame", "tex", "texture", "out",
    "output", "dst", "in", "input", "src", "render", "grid", "num", "world", "board", "field", "map", "view",
    "picture",
];

const INPUTS: [(Input, &[&str]); 7] = [
    (
        Input::Width,
        &["width", "w", "ww", "wx", "sizex", "xsize", "resx", "xres", "cols", "columns", "dimx", "xdim", "nx"],
    ),
    (Input::Height, &["height", "h", "hh", "wy", "sizey", "ysize", "resy", "yres", "rows", "dimy", "ydim", "ny"]),
    (Input::Resolution, &["resolution", "res", "size", "dim", "dims", "dimensions"]),
    (Input::Time, &["time", "t", "elapsed", "globaltime"]),
    (Input::Dt, &["dt", "timedelta", "deltatime"]),
    (Input::Frame, &["frame", "framenumber", "framecount", "frameindex"]),
    (Input::Mouse, &["mouse"]),
];

const OUTPUTS: [&str; 9] = ["out", "dst", "dest", "result", "pixel", "framebuffer", "target", "image", "img"];
const SOURCES: [&str; 5] = ["in", "src", "source", "image", "img"];

/// Defaults for parameters, by how a word of their name starts. The first that fits wins, and anything else gets 1.
const DEFAULTS: [(&[&str], f64); 8] = [
    (&["iter", "maxiter", "niter", "limit"], 256.0),
    (&["cos"], 0.866),
    (&["sin", "threshold", "persistence"], 0.5),
    (&["channel", "octave"], 4.0),
    (&["radius", "sigma", "filter", "kernel", "mask", "bailout", "samples"], 3.0),
    (&["min", "xmin", "ymin", "left", "lower", "start", "x0", "y0"], -2.0),
    (&["max", "xmax", "ymax", "right", "upper", "end", "x1", "y1"], 2.0),
    (&["center", "centre", "cx", "cy", "offset", "origin", "pos", "angle", "theta", "seed"], 0.0),
];
/// Floats that are the distance from one pixel to the next. They span the same -2..2.
const STEPS: [&str; 7] = ["step", "unit", "pixel", "delta", "dx", "dy", "inc"];

/// The words of a name in `snake_case` or `camelCase`, in lower case.
fn words(name: &str) -> Vec<String> {
    let spaced: String =
        name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase())).collect();
    spaced.split('_').map(String::from).chain([plain(name)]).collect()
}

fn plain(name: &str) -> String {
    name.to_lowercase().replace('_', "")
}

/// The input that an argument of this name and type most likely wants.
pub fn input(name: &str, number: NumberType) -> Option<Input> {
    let name = plain(name);
    // A short name takes no short prefix: `it` is not the time.
    let stems: Vec<_> = (PREFIXES.iter())
        .filter_map(|prefix| name.strip_prefix(prefix).filter(|stem| prefix.len() != 1 || stem.len() > 1))
        .collect();
    let fits = |&&(input, names): &&(Input, &[&str])| {
        names.iter().any(|name| stems.contains(name))
            && (number.lanes > 1) == matches!(input, Input::Resolution | Input::Mouse)
            // A float called `h` is more often a step or a hue.
            && !(name.len() == 1 && number.scalar.is_float() != (input == Input::Time))
    };
    INPUTS.iter().find(fits).map(|&(input, _)| input)
}

/// The one of `names` that is most clearly named as an output or, if `output` is false, as an input.
pub fn by_name<'a>(names: &[&'a str], output: bool) -> Option<&'a str> {
    let words: &[_] = if output { &OUTPUTS } else { &SOURCES };
    let named = |word: &&str| {
        let mut found =
            names.iter().filter(|name| plain(name).starts_with(word) || (word.len() > 2 && plain(name).contains(word)));
        found.next().filter(|_| found.next().is_none()).copied()
    };
    words.iter().find_map(named)
}

/// A default for a parameter that has none. Zero would leave most kernels blank.
pub fn default(name: &str, scalar: Scalar, canvas: Size) -> Number {
    let (words, name) = (words(name), plain(name));
    let has = |starts: &[&str]| starts.iter().any(|start| words.iter().any(|word| word.starts_with(start)));
    let is_count = ["n", "size", "count", "length", "len", "total"].contains(&&*name) || name.ends_with("pixels");
    let step = (scalar.is_float() && has(&STEPS)).then(|| 4.0 / f64::from(canvas.width));
    let guess = step.or(DEFAULTS.iter().find(|(starts, _)| has(starts)).map(|&(_, value)| value)).unwrap_or(1.0);
    match scalar.limits() {
        None => Number::Real(guess),
        Some((least, greatest)) => {
            Number::Int(if is_count { canvas.area() as i128 } else { guess.ceil() as i128 }.clamp(least, greatest))
        }
    }
}

/// The launch of a kernel that asks for its place in one dimension only.
pub fn line(code: &Reach) -> Option<Items> {
    let asks = code.find("get_global_id|get_group_id|get_local_id (").count();
    if asks == 0 || code.find("get_global_id|get_group_id|get_local_id ( 0 )").count() < asks {
        return None;
    }
    let loops_from = |names: &str| code.has(&format!("{names} = get_global_id")) && code.has("for") && !code.has("%");
    Some(if loops_from("y|row") {
        Items::Rows
    } else if loops_from("x|col|column") {
        Items::Columns
    } else {
        Items::Pixels
    })
}

/// How a buffer of `element` holds pixels, when `code` takes up to `run` elements at a place.
pub fn layout(element: &Element, code: &Reach, run: usize) -> Layout {
    let times = |factor: &str| code.has(&format!("* {factor}")) || code.has(&format!("{factor} *"));
    let loops = |count: &str| times(count) && code.has(&format!("< {count} ;"));
    let Some(NumberType { scalar, lanes: 1 }) = element.number() else {
        return match element.number().map_or(element.bytes(), |number| number.lanes) {
            2 => Layout::Gray,
            3 | 12 => Layout::Rgb,
            _ => Layout::Rgba,
        };
    };
    let is_packed = matches!(scalar, Scalar::Int | Scalar::UInt)
        && (code.has("<<|>> 8|16|24")
            || code.has("as_uint|as_int|as_uchar4")
            || code.has("65536|0x10000")
            || code
                .0
                .iter()
                .any(|word| word.starts_with("0x") && matches!(word.trim_end_matches(['u', 'U']).len(), 8 | 10)));
    match run {
        4.. => Layout::Rgba,
        3 if (times("4") || code.has("<< 2")) && !times("3") => Layout::Rgba,
        3 => Layout::Rgb,
        _ if is_packed => packed_order(code),
        _ if loops("4") || code.has("* channels") || code.has("channels *") => Layout::Rgba,
        _ if loops("3") => Layout::Rgb,
        _ => Layout::Gray,
    }
}

/// `0xaarrggbb`, which is blue first in memory, unless blue is what the code shifts by 16.
fn packed_order(code: &Reach) -> Layout {
    let is_blue = |word: &&str| ["b", "blue", "z", "s2"].contains(&word.to_lowercase().as_str());
    let shifts_blue = code
        .find("<< 16")
        .any(|at| code.0[..at].iter().rev().take_while(|word| !["|", "+", "="].contains(word)).any(is_blue));
    if shifts_blue || (code.has("as_uint|as_int|as_uchar4") && !code.has("<< 16")) {
        Layout::Rgba
    } else {
        Layout::Bgra
    }
}

/// How to read `element`s as pixels in `layout`. Four channels in an `int` are packed unless the kernel writes a `run`.
pub fn view(element: &Element, layout: Layout, run: usize) -> View {
    let (scalar, stride) = match *element {
        Element::Number(NumberType { scalar: Scalar::Int | Scalar::UInt, lanes: 1 })
            if layout.channels() == 4 && run < 3 =>
        {
            (Scalar::UChar, 4)
        }
        Element::Number(NumberType { scalar, lanes }) => (scalar, lanes.next_power_of_two().max(layout.channels())),
        Element::Struct { bytes, .. } if bytes <= 4 || bytes % 4 != 0 => (Scalar::UChar, bytes.max(layout.channels())),
        Element::Struct { bytes, .. } => (Scalar::Float, (bytes / 4).max(layout.channels())),
    };
    let white = match scalar {
        _ if scalar.is_float() => 1.0,
        Scalar::UShort if stride > 1 => 65535.0,
        _ => 255.0,
    };
    let scalar = if scalar == Scalar::Char { Scalar::UChar } else { scalar };
    View { scalar, stride, layout, range: (0.0, white), guessed: false }
}

/// Whether `code` keeps its float colours from 0 to 255.
pub fn floats_are_bytes(code: &Reach) -> bool {
    let full = "255|255.|255.f|255.0|255.0f";
    code.has(full) && !code.has(&format!("/ {full}"))
}

/// The canvas of a kernel that has its size in macros, given the macros that are numbers.
pub fn canvas<'a>(numbers: impl Iterator<Item = (&'a str, u32)> + Clone) -> Option<Size> {
    let side = |wanted| {
        let int = NumberType { scalar: Scalar::Int, lanes: 1 };
        numbers.clone().filter(|(name, _)| input(name, int) == Some(wanted)).map(|(_, number)| number).max()
    };
    Size::new(side(Input::Width)?, side(Input::Height)?).checked().ok()
}

/// Whether `code` takes its row from the first dimension and its column from the second.
pub fn is_transposed(code: &Reach) -> bool {
    let variable = |dimension: u8| {
        let at = code.find(&format!("= get_global_id ( {dimension} )")).next()?;
        code.0.get(at.checked_sub(1)?).copied()
    };
    let (Some(first), Some(second)) = (variable(0), variable(1)) else { return false };
    let is_named = |name, names: [&str; 2]| words(name).iter().any(|word| names.contains(&word.as_str()));
    let is_width = |name| input(name, NumberType { scalar: Scalar::Int, lanes: 1 }) == Some(Input::Width);
    let counts_rows = |name| {
        code.find("*").any(|at| matches!(code.0[at.max(1) - 1..], [a, _, b, ..] if (a == name && is_width(b)) || (b == name && is_width(a))))
    };
    (is_named(first, ["row", "y"]) && is_named(second, ["col", "x"])) || (counts_rows(first) && !counts_rows(second))
}

/// Whether `code` shares out its work by the number of groups, and never looks inside one.
pub fn counts_groups_as_items(code: &Reach) -> bool {
    code.has("get_num_groups") && !code.has("get_local_id|get_local_size")
}

/// Whether `code` divides by a width, as it would to sample from 0 to 1.
pub fn normalizes(code: &Reach) -> bool {
    code.find("/").any(|at| {
        code.0[at..].iter().take(5).take_while(|word| **word != ";").any(|word| word.to_lowercase().contains("width"))
    })
}

/// Whether `code` counts neighbours as Life does, so that its cells are 0 or 1.
pub fn is_automaton(code: &Reach) -> bool {
    code.has("== 3") && code.has("==|< 2")
}

/// Values for a table of weights that the host would have filled: enough for any window, and a mean over 3x3.
pub fn weights(name: &str, element: &Element) -> Option<Vec<Number>> {
    let is_weights =
        ["filter", "mask", "kernel", "weight", "coef", "gauss"].iter().any(|word| plain(name).contains(word));
    element
        .number()
        .filter(|number| is_weights && number.scalar.is_float())
        .map(|number| vec![Number::Real(1.0 / 9.0); 1024 * number.lanes])
}
