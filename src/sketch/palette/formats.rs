//! Palettes in text and in pictures, as Lospec, Aseprite, GIMP and Paint.NET save them.

use super::{FORMATS, MAX_COLOURS};
use crate::{Diagnostic, Place, sketch::number::hex_colour};

/// Reads GIMP's `.gpl`, JASC's `.pal`, Paint.NET's `.txt` or a `.hex` list. `name` is the file's.
pub fn text(name: &str, text: &str) -> Result<Vec<[u8; 4]>, Diagnostic> {
    let error = |(index, line): (usize, &str), message: &str| Place::new(name, index + 1, line).error(message);
    let mut lines = text.lines().map(str::trim).enumerate().filter(|(_, line)| !line.is_empty()).peekable();
    let mut header = |word: &str| lines.next_if(|(_, line)| line.eq_ignore_ascii_case(word)).is_some();
    let gimp = header("GIMP Palette");
    let jasc = header("JASC-PAL");
    let mut promised = None;
    if jasc {
        let line = lines.nth(1).unwrap_or_default();
        promised = Some((line, line.1.parse::<usize>().map_err(|_| error(line, "expected the number of colours"))?));
    }
    let is_paint_net =
        name.to_lowercase().ends_with(".txt") || text.trim_start().to_lowercase().starts_with(";paint.net");
    let mut colours = Vec::new();
    let mut channels = 3;
    for line in lines {
        let lower = line.1.to_lowercase();
        if gimp && let Some(kind) = lower.strip_prefix("channels:") {
            channels = if kind.trim() == "rgba" { 4 } else { 3 };
            continue;
        }
        let skipped: &[_] = if gimp { &["#", "name:", "columns:"] } else { &[";", "//", "# "] };
        if skipped.iter().any(|start| lower.starts_with(start)) {
            continue;
        }
        let colour = if gimp || jasc {
            let count = if jasc { lower.split_whitespace().count().clamp(3, 4) } else { channels };
            decimal(&lower, count).ok_or_else(|| error(line, &format!("expected {count} numbers from 0 to 255")))
        } else {
            // A first line that is no colour is more likely another kind of file than a slip.
            let hint = if colours.is_empty() { format!("; {FORMATS}") } else { String::new() };
            hexadecimal(&lower, is_paint_net)
                .ok_or_else(|| error(line, &format!("expected a colour in hexadecimal, such as ff8800{hint}")))
        };
        colours.push(colour?);
        if colours.len() > MAX_COLOURS {
            return Ok(colours);
        }
    }
    match promised {
        Some((line, count)) if colours.len() != count => {
            Err(error(line, &format!("{} colours follow, not {count}", colours.len())))
        }
        _ => Ok(colours),
    }
}

/// Eight bare digits are `aarrggbb` for Paint.NET. After a `#`, and for any other program, they are `rrggbbaa`.
fn hexadecimal(line: &str, is_paint_net: bool) -> Option<[u8; 4]> {
    let word = line.split(';').next()?.trim_end();
    let mut colour = hex_colour(word.trim_start_matches('#'))?;
    if is_paint_net && word.len() == 8 {
        colour.rotate_left(1);
    }
    Some(colour)
}

/// The first `count` words of `line`, as channels.
fn decimal(line: &str, count: usize) -> Option<[u8; 4]> {
    let mut colour = [255; 4];
    let mut words = line.split_whitespace();
    for channel in &mut colour[..count] {
        *channel = words.next()?.parse().ok()?;
    }
    Some(colour)
}

/// A row of square swatches, or else each colour of the picture in the order in which it first appears.
pub fn strip(image: &image::RgbaImage) -> Vec<[u8; 4]> {
    let (width, side) = image.dimensions();
    let swatch = |x: u32| image.get_pixel(x - x % side, 0).0;
    if width % side == 0
        && width / side <= MAX_COLOURS as u32
        && image.enumerate_pixels().all(|(x, _, pixel)| pixel.0 == swatch(x))
    {
        return (0..width).step_by(side as usize).map(swatch).collect();
    }
    let mut seen = rustc_hash::FxHashSet::default();
    image.pixels().map(|pixel| pixel.0).filter(|&colour| seen.insert(colour)).take(MAX_COLOURS + 1).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_format_gives_the_same_colours(colours in prop::collection::vec(any::<[u8; 3]>(), 1..20)) {
            let rows = |row: fn([u8; 3]) -> String| colours.iter().map(|&colour| row(colour) + "\n").collect::<String>();
            let expected: Vec<_> = colours.iter().map(|&[r, g, b]| [r, g, b, 255]).collect();
            for (name, content) in [
                ("a.hex", rows(|[r, g, b]| format!("{r:02x}{g:02x}{b:02x}"))),
                ("a.hex", rows(|[r, g, b]| format!("\n #{r:02X}{g:02X}{b:02X} "))),
                ("a.txt", ";paint.net Palette File\n".to_owned() + &rows(|[r, g, b]| format!("FF{r:02x}{g:02x}{b:02x}"))),
                ("a.txt", rows(|[r, g, b]| format!("#{r:02x}{g:02x}{b:02x}ff"))),
                ("a.gpl", "GIMP Palette\nName: x\nColumns: 4\n#\n".to_owned() + &rows(|[r, g, b]| format!("{r:3} {g:3} {b:3}\t123456"))),
                ("a.gpl", "GIMP Palette\nChannels: RGBA\n".to_owned() + &rows(|[r, g, b]| format!("{r} {g} {b} 255 Untitled"))),
                ("a.pal", format!("JASC-PAL\n0100\n{}\n", colours.len()) + &rows(|[r, g, b]| format!("{r} {g} {b}"))),
            ] {
                prop_assert_eq!(text(name, &content).unwrap(), &expected[..]);
            }
            let scaled = image::RgbaImage::from_fn(8 * colours.len() as u32, 8, |x, _| expected[x as usize / 8].into());
            prop_assert_eq!(strip(&scaled), expected);
        }
    }

    #[test]
    fn a_bad_line_is_named() {
        let error = |name, content| text(name, content).unwrap_err().headline();
        assert!(error("a.hex", "000000\n\n12345g").starts_with("a.hex:3:1: error: expected a colour"));
        assert!(error("a.gpl", "GIMP Palette\n1 2 256").starts_with("a.gpl:2:1: error: expected 3 numbers"));
        assert_eq!(error("a.pal", "JASC-PAL\n0100\n2\n1 2 3"), "a.pal:3:1: error: 1 colours follow, not 2");
    }
}
