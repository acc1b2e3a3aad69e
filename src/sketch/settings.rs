//! What a sketch's pragmas say, taken together.

use std::{collections::BTreeMap, fmt, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    number::{Literal, Number},
    palette,
    pragma::{Parsed, Word, Words},
    source::PragmaLine,
};
use crate::{Place, Size, pixels::Format};

pub const MAX_REPEAT: u64 = 100_000;
/// Of a buffer's elements and of a pass's items: what an `int` can count.
pub const MAX_COUNT: u64 = i32::MAX as u64;

/// Something that a pragma said, and where.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Located<T> {
    pub value: T,
    pub place: Place,
}

pub type Setting<T> = Option<Located<T>>;

pub fn value<T: Clone>(setting: &Setting<T>) -> Option<T> {
    setting.as_ref().map(|said| said.value.clone())
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    /// `None` inside is `size window`.
    pub size: Setting<Option<Size>>,
    pub params: BTreeMap<String, Setting<ParamSpec>>,
    pub passes: Vec<Located<PassSpec>>,
    pub resources: BTreeMap<String, ResourceSpec>,
    /// `input FILE`, for the one resource that nothing writes.
    pub input: Setting<PathBuf>,
    pub samplers: BTreeMap<String, Setting<Sampling>>,
    pub palette: Setting<palette::Choice>,
    /// What the files say, whatever the command line does.
    pub own_palette: palette::Own,
    /// The side of the Bayer matrix, or 1 for no dither.
    pub dither: Setting<u32>,
    pub loop_seconds: Setting<f64>,
    pub alpha: bool,
    pub binds: BTreeMap<String, Setting<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ParamSpec {
    pub default: Literal,
    pub range: Option<(f64, f64)>,
    pub log: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PassSpec {
    pub kernel: String,
    pub once: bool,
    pub repeat: Setting<u32>,
    pub items: Setting<[usize; 2]>,
    pub local: Setting<[usize; 2]>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ResourceSpec {
    /// The first mention.
    pub place: Place,
    pub is_image: Setting<bool>,
    pub file: Setting<PathBuf>,
    pub format: Setting<Format>,
    pub size: Setting<Size>,
    pub count: Setting<usize>,
    pub layout: Setting<Layout>,
    pub range: Setting<(f64, f64)>,
    pub values: Setting<Vec<Number>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sampling {
    pub linear: bool,
    pub repeat: bool,
    pub normalized: bool,
}

/// The order of a pixel's channels in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Layout {
    Gray,
    Rgb,
    Rgba,
    Bgra,
}

impl Layout {
    const NAMES: [(&str, Self); 5] =
        [("gray", Self::Gray), ("rgb", Self::Rgb), ("rgba", Self::Rgba), ("bgra", Self::Bgra), ("grey", Self::Gray)];

    pub fn channels(self) -> usize {
        [1, 3, 4, 4][self as usize]
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize].0)
    }
}

/// Stores what `word` says. The command line wins over the file, but the file must agree with itself.
fn put<T: PartialEq>(setting: &mut Setting<T>, value: T, word: &Word) -> Parsed<()> {
    if let Some(Located { value: earlier, place }) = setting
        && *earlier != value
        && !word.place.is_command_line()
    {
        return Err(word.place.error(format!("this contradicts the pragma at {}:{}", place.path, place.line)));
    }
    *setting = Some(Located { value, place: word.place.clone() });
    Ok(())
}

fn size(word: &Word) -> Parsed<Size> {
    word.parse::<Size>()?.checked().map_err(|error| word.place.error(error))
}

/// `N` or `WxH`.
fn extent(word: &Word) -> Parsed<[usize; 2]> {
    let Some((across, down)) = word.split("x").or_else(|| word.split("X")) else {
        return Ok([word.count(MAX_COUNT)? as usize, 1]);
    };
    let across = across.count(MAX_COUNT)?;
    Ok([across as usize, down.count(MAX_COUNT / across)? as usize])
}

fn range(word: &Word) -> Parsed<(f64, f64)> {
    let (low, high) = word.split("..").ok_or_else(|| word.place.error("expected a range, such as 0..1"))?;
    let (low, high) = (low.parse::<Number>()?.real(), high.parse::<Number>()?.real());
    if low == high { Err(word.place.error("this range is empty")) } else { Ok((low, high)) }
}

type Reader = fn(&mut Settings, &mut Words) -> Parsed<()>;

impl Settings {
    const PRAGMAS: [(&str, Reader); 11] = [
        ("size", Self::read_size),
        ("param", Self::read_param),
        ("pass", Self::read_pass),
        ("image", |settings, words| settings.read_resource(words, true)),
        ("buffer", |settings, words| settings.read_resource(words, false)),
        ("input", Self::read_input),
        ("sampler", Self::read_sampler),
        ("palette", Self::read_palette),
        ("loop", Self::read_loop),
        ("alpha", Self::read_alpha),
        ("bind", Self::read_bind),
    ];

    pub fn read(&mut self, line: &PragmaLine) -> Parsed<()> {
        if !line.is_ours {
            return Self::pass_by(line);
        }
        let mut words = Words::new(line)?;
        words.next("a pragma, such as `size 320x180`")?.one_of("pragma", &Self::PRAGMAS)?(self, &mut words)?;
        if !line.place.is_command_line() {
            self.own_palette = (value(&self.palette), value(&self.dither));
        }
        words.options(&[]).map(drop)
    }

    /// Leaves a pragma to the compiler, unless it lacks only its `pixcl`.
    fn pass_by(line: &PragmaLine) -> Parsed<()> {
        let mut words = line.text.split_whitespace();
        match (words.next(), words.next()) {
            // Other compilers have a `loop`, but follow it with no number.
            (Some("loop"), Some(next)) if !next.starts_with(|c: char| c.is_ascii_digit()) => Ok(()),
            (Some(word), _) if Self::PRAGMAS.iter().any(|&(name, _)| name == word) => Err(line
                .place
                .clone()
                .at_byte(line.offset)
                .error(format!("unknown pragma `{word}`; did you mean `pixcl {word}`?"))),
            _ => Ok(()),
        }
    }

    fn read_size(&mut self, words: &mut Words) -> Parsed<()> {
        let word = words.next("WIDTHxHEIGHT or `window`")?;
        put(&mut self.size, if word.text.eq_ignore_ascii_case("window") { None } else { Some(size(&word)?) }, &word)
    }

    fn read_param(&mut self, words: &mut Words) -> Parsed<()> {
        let name = words.next("the parameter's name")?;
        let default = words.next("the parameter's default")?.parse()?;
        let range = words.next_with("..").as_ref().map(range).transpose()?.map(|(a, b)| (a.min(b), a.max(b)));
        let log = words.options(&["log"])?.pop();
        if let Some((_, word)) = log.as_ref().filter(|_| range.is_none_or(|(low, _)| low <= 0.0)) {
            return Err(word.place.error("`log` needs a range above zero"));
        }
        put(self.params.entry(name.text.clone()).or_default(), ParamSpec { default, range, log: log.is_some() }, &name)
    }

    fn read_pass(&mut self, words: &mut Words) -> Parsed<()> {
        let Word { text: kernel, place } = words.next("the kernel's name")?;
        let listed = self.passes.iter().position(|pass| pass.value.kernel == kernel && !pass.place.is_command_line());
        let at = listed.filter(|_| place.is_command_line()).unwrap_or_else(|| {
            self.passes.push(Located { value: PassSpec { kernel, ..<_>::default() }, place });
            self.passes.len() - 1
        });
        let pass = &mut self.passes[at].value;
        for (option, word) in words.options(&["once", "repeat=", "items=", "local="])? {
            match option {
                "once" => pass.once = true,
                "repeat=" => put(&mut pass.repeat, word.count(MAX_REPEAT)? as u32, &word)?,
                "items=" => put(&mut pass.items, extent(&word)?, &word)?,
                _ => put(&mut pass.local, extent(&word)?, &word)?,
            }
        }
        Ok(())
    }

    fn resource(&mut self, name: &Word) -> &mut ResourceSpec {
        let new = || ResourceSpec { place: name.place.clone(), ..<_>::default() };
        self.resources.entry(name.text.clone()).or_insert_with(new)
    }

    fn read_resource(&mut self, words: &mut Words, is_image: bool) -> Parsed<()> {
        let name = words.next("a name")?;
        let spec = self.resource(&name);
        put(&mut spec.is_image, is_image, &name)?;
        let known: &[_] = if is_image {
            &["format=", "size=", "file=", "range="]
        } else {
            &["count=", "layout=", "range=", "values=", "file="]
        };
        for (option, word) in words.options(known)? {
            match option {
                "format=" => put(&mut spec.format, word.one_of("format", &Format::NAMES)?, &word),
                "size=" => put(&mut spec.size, size(&word)?, &word),
                "file=" => put(&mut spec.file, words.path(&word.text), &word),
                "count=" => put(&mut spec.count, word.count(MAX_COUNT)? as usize, &word),
                "layout=" => put(&mut spec.layout, word.one_of("layout", &Layout::NAMES)?, &word),
                "range=" => put(&mut spec.range, range(&word)?, &word),
                _ => put(&mut spec.values, word.with(|text| text.split(',').map(str::parse).collect())?, &word),
            }?;
        }
        Ok(())
    }

    fn read_input(&mut self, words: &mut Words) -> Parsed<()> {
        let word = words.next("[NAME=]FILE")?;
        let named = word.split("=").filter(|(name, _)| name.text.chars().all(|c| c.is_alphanumeric() || c == '_'));
        match named.filter(|_| !words.path(&word.text).exists()) {
            Some((name, file)) => put(&mut self.resource(&name).file, words.path(&file.text), &file),
            None => put(&mut self.input, words.path(&word.text), &word),
        }
    }

    fn read_sampler(&mut self, words: &mut Words) -> Parsed<()> {
        let name = words.next("the sampler's name")?;
        let options = words.options(&["linear", "repeat", "normalized"])?;
        let has = |flag| options.iter().any(|&(option, _)| option == flag);
        // OpenCL can repeat normalised coordinates only.
        let sampling =
            Sampling { linear: has("linear"), repeat: has("repeat"), normalized: has("normalized") || has("repeat") };
        put(self.samplers.entry(name.text.clone()).or_default(), sampling, &name)
    }

    fn read_palette(&mut self, words: &mut Words) -> Parsed<()> {
        if !words.is_at("dither=") {
            let word = words.next("a palette's name or file")?;
            put(&mut self.palette, word.with(|text| palette::Choice::new(text, words.path(text)))?, &word)?;
        }
        for (_, word) in words.options(&["dither="])? {
            put(&mut self.dither, word.one_of("dither", &palette::DITHERS)?, &word)?;
        }
        Ok(())
    }

    /// The line that would give a sketch this palette and dither, unless its files do so already.
    pub fn palette_pragma(&self) -> Option<String> {
        let (choice, side) =
            Some((value(&self.palette), value(&self.dither))).filter(|now| *now != self.own_palette)?;
        let dither = side.map(|side| format!(" dither={}", palette::dither_name(side))).unwrap_or_default();
        Some(format!("#pragma pixcl palette {}{dither}", choice?.spell()))
    }

    fn read_loop(&mut self, words: &mut Words) -> Parsed<()> {
        let word = words.next("the loop's length in seconds")?;
        let seconds = word.with(|text| text.trim_end_matches('s').parse::<Number>())?.real();
        if !(0.001..=86_400.0).contains(&seconds) {
            return Err(word.place.error("a loop lasts from 0.001 to 86400 seconds"));
        }
        put(&mut self.loop_seconds, seconds, &word)
    }

    fn read_alpha(&mut self, _: &mut Words) -> Parsed<()> {
        self.alpha = true;
        Ok(())
    }

    fn read_bind(&mut self, words: &mut Words) -> Parsed<()> {
        let (argument, source) =
            (words.next("an argument's name")?, words.next("what to bind it to, such as `width`")?);
        put(self.binds.entry(argument.text.clone()).or_default(), source.text, &argument)
    }
}
