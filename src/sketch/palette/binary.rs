//! Binary palette files: Adobe's `.act`, `.aco` and `.ase`, and RIFF and raw `.pal`.

type Colours = Result<Vec<[u8; 4]>, String>;

/// The colours in `bytes`, if they are in one of the binary formats. `extension` is the file's, in lower case.
pub fn read(extension: &str, bytes: &[u8]) -> Option<Colours> {
    if let Some(rest) = bytes.strip_prefix(b"ASEF") {
        return Some(swatch_exchange(Reader(rest)));
    }
    if bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"PAL ") {
        return Some(riff(Reader(&bytes[12..])));
    }
    // The others have no signature.
    match extension {
        "act" => Some(colour_table(bytes)),
        "aco" => Some(swatches(Reader(bytes))),
        "pal" if bytes.len().is_multiple_of(3) => Some(Ok(raw(bytes))),
        _ => None,
    }
}

/// The part of a file that is still to be read.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8], String> {
        self.0.split_off(..length).ok_or_else(|| "is cut short".into())
    }

    fn array<const LENGTH: usize>(&mut self) -> Result<[u8; LENGTH], String> {
        Ok(self.take(LENGTH)?.try_into().expect("it has that length"))
    }

    /// Adobe's numbers have their high byte first.
    fn short(&mut self) -> Result<u16, String> {
        self.array().map(u16::from_be_bytes)
    }

    fn long(&mut self) -> Result<u32, String> {
        self.array().map(u32::from_be_bytes)
    }

    fn float(&mut self) -> Result<f32, String> {
        self.array().map(f32::from_be_bytes)
    }
}

fn opaque(bytes: &[u8]) -> Vec<[u8; 4]> {
    bytes.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, 255]).collect()
}

fn from_fractions(rgb: [f32; 3]) -> [u8; 4] {
    let [r, g, b] = rgb.map(|channel| (255.0 * channel).round() as u8);
    [r, g, b, 255]
}

fn not_for_screens(model: &str) -> String {
    format!("has {model} colours, which have no one value on a screen: save it with RGB colours")
}

/// A table of a fixed length is filled up with one colour, and its author meant that once at most.
fn without_padding(mut colours: Vec<[u8; 4]>) -> Vec<[u8; 4]> {
    while let [earlier @ .., last] = &colours[..]
        && colours.len() > 1
        && earlier.contains(last)
    {
        colours.pop();
    }
    colours
}

/// Three bytes for each colour.
fn raw(bytes: &[u8]) -> Vec<[u8; 4]> {
    const VGA_LENGTH: usize = 768;
    if bytes.len() != VGA_LENGTH {
        return opaque(bytes);
    }
    // The VGA had six bits a channel, and palettes from its games still do.
    let is_six_bit = bytes.iter().all(|&byte| byte < 64);
    let widened: Vec<_> = bytes.iter().map(|&byte| if is_six_bit { byte << 2 | byte >> 4 } else { byte }).collect();
    without_padding(opaque(&widened))
}

/// `.act` has 256 colours, and perhaps then the number in use and the index of a transparent one.
fn colour_table(bytes: &[u8]) -> Colours {
    let mut reader = Reader(bytes);
    let mut colours = opaque(reader.take(768)?);
    if reader.0.is_empty() {
        return Ok(without_padding(colours));
    }
    let count = reader.short()?;
    if count > 0 {
        colours.truncate(count.into());
    }
    if let Some(clear) = colours.get_mut(usize::from(reader.short()?)) {
        clear[3] = 0;
    }
    Ok(colours)
}

/// `.aco` has a colour model and four numbers for each colour. Version 2 adds a name.
fn swatches(mut reader: Reader) -> Colours {
    let version = reader.short()?;
    if !matches!(version, 1 | 2) {
        return Err("is not an Adobe swatch file".into());
    }
    let mut colours = Vec::new();
    for _ in 0..reader.short()? {
        let model = reader.short()?;
        let numbers = [reader.short()?, reader.short()?, reader.short()?];
        reader.short()?;
        if version == 2 {
            let name_length = reader.long()? as usize;
            reader.take(name_length.saturating_mul(2))?;
        }
        let fractions = numbers.map(|number| f32::from(number) / 65535.0);
        colours.push(from_fractions(match model {
            0 => fractions,
            1 => from_hsb(fractions),
            2 => return Err(not_for_screens("CMYK")),
            7 => return Err(not_for_screens("Lab")),
            // It is the share of black ink, in ten thousandths.
            8 => [1.0 - f32::from(numbers[0]) / 10_000.0; 3],
            _ => return Err(not_for_screens("spot")),
        }));
    }
    Ok(colours)
}

fn from_hsb([hue, saturation, brightness]: [f32; 3]) -> [f32; 3] {
    [0.0, 2.0, 1.0].map(|third: f32| {
        let pure = ((6.0 * (hue + third / 3.0).fract() - 3.0).abs() - 1.0).clamp(0.0, 1.0);
        brightness * (1.0 - saturation * (1.0 - pure))
    })
}

/// `.ase` has blocks, of which those of kind 1 are colours and the others mark groups.
fn swatch_exchange(mut reader: Reader) -> Colours {
    let _version = reader.long()?;
    let mut colours = Vec::new();
    for _ in 0..reader.long()? {
        let kind = reader.short()?;
        let length = reader.long()? as usize;
        let mut block = Reader(reader.take(length)?);
        if kind != 1 {
            continue;
        }
        let name_length = usize::from(block.short()?);
        block.take(2 * name_length)?;
        colours.push(from_fractions(match &block.array()? {
            b"RGB " => [block.float()?, block.float()?, block.float()?],
            b"Gray" | b"GRAY" => [block.float()?; 3],
            b"CMYK" => return Err(not_for_screens("CMYK")),
            _ => return Err(not_for_screens("Lab")),
        }));
    }
    Ok(colours)
}

/// A RIFF palette's `data` chunk has a version, a count, and then red, green, blue and a byte of flags for each colour.
fn riff(mut reader: Reader) -> Colours {
    loop {
        let name = reader.array()?;
        let length = u32::from_le_bytes(reader.array()?) as usize;
        if &name == b"data" {
            let _version = reader.take(2)?;
            let count = usize::from(u16::from_le_bytes(reader.array()?));
            return Ok(reader.take(4 * count)?.as_chunks().0.iter().map(|&[r, g, b, _]| [r, g, b, 255]).collect());
        }
        reader.take(length.next_multiple_of(2))?;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The same colours in each format, with its extension.
    fn files(colours: &[[u8; 3]]) -> Vec<(&'static str, Vec<u8>)> {
        let count = colours.len() as u16;
        let each = |entry: fn([u8; 3]) -> Vec<u8>| colours.iter().copied().flat_map(entry).collect::<Vec<_>>();
        let mut table = colours.concat();
        table.resize(768, 0);
        let exchanged = each(|rgb| {
            let floats = rgb.map(|byte| (f32::from(byte) / 255.0).to_be_bytes()).concat();
            [b"\0\x01\0\0\0\x18\0\x02\0a\0\0RGB ", &floats[..], b"\0\x02"].concat()
        });
        let group = b"\xc0\x01\0\0\0\x04\0\x01\0\0";
        vec![
            ("act", [&table[..], &count.to_be_bytes(), b"\xff\xff"].concat()),
            (
                "aco",
                [b"\0\x01", &count.to_be_bytes()[..], &each(|[r, g, b]| vec![0, 0, r, r, g, g, b, b, 0, 0])].concat(),
            ),
            ("ase", [b"ASEF\0\x01\0\0\0\0", &(count + 1).to_be_bytes()[..], group, &exchanged].concat()),
            (
                "pal",
                [b"RIFF\0\0\0\0PAL data\0\0\0\0\0\x03", &count.to_le_bytes()[..], &each(|[r, g, b]| vec![r, g, b, 0])]
                    .concat(),
            ),
            ("pal", colours.concat()),
        ]
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_format_gives_the_same_colours(colours in prop::collection::vec(any::<[u8; 3]>(), 1..20), cut: usize) {
            for (extension, bytes) in files(&colours) {
                prop_assert_eq!(read(extension, &bytes), Some(Ok(opaque(&colours.concat()))));
                let shorter = read(extension, &bytes[..cut % bytes.len()]);
                prop_assert!(shorter.is_none_or(|read| read.map_or(true, |it| it.len() <= 256)));
            }
        }
    }

    #[test]
    fn padding_six_bits_and_other_models_are_understood() {
        let mut vga = vec![0, 0, 0, 63, 21, 42];
        vga.resize(768, 0);
        assert_eq!(read("pal", &vga), Some(Ok(vec![[0, 0, 0, 255], [255, 85, 170, 255]])));
        let swatch = |model: u8| read("aco", &[0, 1, 0, 1, 0, model, 0x55, 0x55, 255, 255, 255, 255, 0, 0]).unwrap();
        assert_eq!(swatch(1), Ok(vec![[0, 255, 0, 255]]));
        assert!(swatch(2).unwrap_err().contains("CMYK"));
    }
}
