//! Reading pragmas into settings.

use super::{Items, Layout, Located, Multiple, ParamSpec, PassSpec, ResourceSpec, Sampling, Setting, Settings, value};
use crate::{
    Size,
    sketch::{
        number::{Literal, Number},
        palette,
        pragma::{Parsed, Word, Words},
        source::{Origin, PragmaLine},
    },
};

const MAX_REPEAT: u64 = 100_000;
/// The most elements of a buffer and items of a pass, which is what an `int` can count.
const MAX_COUNT: u64 = i32::MAX as u64;
const MAX_STRIDE: u64 = 1024;

impl<T> Located<T> {
    fn at(value: T, word: &Word) -> Self {
        Self { value, place: word.place.clone(), origin: word.origin }
    }
}

/// Stores what `word` says. The command line wins over the file, but the file must agree with itself.
fn put<T: PartialEq>(setting: &mut Setting<T>, value: T, word: &Word) -> Parsed<()> {
    if let Some(earlier) = setting {
        if earlier.origin > word.origin {
            return Ok(());
        }
        if earlier.value != value && word.origin == Origin::File {
            let place = &earlier.place;
            return Err(word.place.error(format!("this contradicts the pragma at {}:{}", place.path, place.line)));
        }
    }
    *setting = Some(Located::at(value, word));
    Ok(())
}

/// A size, or `None` for the `name` of the thing whose size is followed.
fn size_or(name: &str, word: &Word) -> Parsed<Option<Size>> {
    if word.text.eq_ignore_ascii_case(name) {
        return Ok(None);
    }
    word.parse::<Size>()?.checked().map(Some).map_err(|error| word.place.error(error))
}

/// The names in a parameter's `choices=`.
fn choices(word: &Word) -> Parsed<Vec<String>> {
    let mut names = Vec::new();
    for text in word.text.split(',') {
        match text.parse() {
            Ok(Literal::Choice(name)) if !names.contains(&name) => names.push(name),
            _ => return Err(word.place.error(format!("`{text}` can't name a choice: each needs a word of its own"))),
        }
    }
    Ok(names)
}

/// `N` or `WxH`.
fn extent(word: &Word) -> Parsed<[usize; 2]> {
    let Some((across, down)) = word.split("x").or_else(|| word.split("X")) else {
        return Ok([word.count(MAX_COUNT)? as usize, 1]);
    };
    let across = across.count(MAX_COUNT)?;
    Ok([across as usize, down.count(MAX_COUNT / across)? as usize])
}

/// One of the launches that follow the canvas, or else an extent.
fn items(word: &Word) -> Parsed<Items> {
    if word.text.starts_with(char::is_lowercase) {
        word.one_of("launch", &Items::NAMES)
    } else {
        extent(word).map(Items::Fixed)
    }
}

fn range(word: &Word) -> Parsed<(f64, f64)> {
    let (low, high) = word.split("..").ok_or_else(|| word.place.error("expected a range, such as 0..1"))?;
    let low = low.parse::<Number>()?.real();
    let high = high.parse::<Number>()?.real();
    if low == high { Err(word.place.error("this range is empty")) } else { Ok((low, high)) }
}

type Reader = fn(&mut Settings, &mut Words) -> Parsed<()>;

impl Settings {
    const PRAGMAS: [(&str, Reader); 15] = [
        ("size", Self::read_size),
        ("param", Self::read_param),
        ("pass", Self::read_pass),
        ("image", |settings, words| settings.read_resource(words, true)),
        ("buffer", |settings, words| settings.read_resource(words, false)),
        ("input", Self::read_input),
        ("audio", Self::read_audio),
        ("sampler", Self::read_sampler),
        ("palette", Self::read_palette),
        ("loop", Self::read_loop),
        ("fps", Self::read_fps),
        ("alpha", Self::read_alpha),
        ("bind", Self::read_bind),
        ("options", Self::read_options),
        ("tune", Self::read_tune),
    ];

    pub fn read(&mut self, line: &PragmaLine) -> Parsed<()> {
        if !line.is_ours {
            return Self::pass_by(line);
        }
        let mut words = Words::new(line)?;
        words.next("a pragma, such as `size 320x180`")?.one_of("pragma", &Self::PRAGMAS)?(self, &mut words)?;
        if line.origin == Origin::File {
            self.own_mapping = self.mapping();
            self.has_own_size = value(&self.size).flatten().is_some();
        }
        words.options(&[]).map(drop)
    }

    /// Leaves a pragma to the compiler, unless it lacks only its `pixcl`.
    fn pass_by(line: &PragmaLine) -> Parsed<()> {
        let mut words = line.text.split_whitespace();
        match (words.next(), words.next()) {
            // Other compilers have a `loop`, but follow it with no number.
            (Some("loop"), Some(next)) if !next.starts_with(|c: char| c.is_ascii_digit()) => Ok(()),
            (Some(word), _) if Self::PRAGMAS.iter().any(|&(name, _)| name == word) => {
                Err(line.place(0).error(format!("unknown pragma `{word}`; did you mean `pixcl {word}`?")))
            }
            _ => Ok(()),
        }
    }

    fn read_size(&mut self, words: &mut Words) -> Parsed<()> {
        let word = words.next("WIDTHxHEIGHT or `window`")?;
        put(&mut self.size, size_or("window", &word)?, &word)
    }

    fn read_param(&mut self, words: &mut Words) -> Parsed<()> {
        let name = words.next("the parameter's name")?;
        let mut spec = ParamSpec::from(words.next("the parameter's default")?.parse::<Literal>()?);
        spec.range = words.next_with("..").as_ref().map(range).transpose()?.map(|(a, b)| (a.min(b), a.max(b)));
        for (option, word) in words.options(&["log", "choices="])? {
            match option {
                "log" if spec.range.is_some_and(|(low, _)| low > 0.0) => spec.log = true,
                "log" => return Err(word.place.error("`log` needs a range above zero")),
                _ if spec.range.is_some() => return Err(word.place.error("choices take the place of a range")),
                _ => spec.choices = choices(&word)?,
            }
        }
        put(self.params.entry(name.text.clone()).or_default(), spec, &name)
    }

    fn read_pass(&mut self, words: &mut Words) -> Parsed<()> {
        let name = words.next("the kernel's name")?;
        let options = words.options(&["once", "repeat=", "items=", "local="])?;
        let mut listings: Vec<_> = (0..self.passes.len()).collect();
        listings.retain(|&index| self.passes[index].value.kernel == name.text);
        // A file lists a kernel each time that it names it. The command line amends the file's first listing, and a
        // guess fills in what any listing leaves open.
        match name.origin {
            Origin::File => listings.clear(),
            Origin::CommandLine => {
                listings.retain(|&index| self.passes[index].origin == Origin::File);
                listings.truncate(1);
            }
            Origin::Guess => {}
        }
        if listings.is_empty() {
            listings.push(self.passes.len());
            self.passes.push(Located::at(PassSpec { kernel: name.text.clone(), ..PassSpec::default() }, &name));
        }
        for index in listings {
            let pass = &mut self.passes[index].value;
            for (option, word) in &options {
                match *option {
                    "once" => pass.once = true,
                    "repeat=" => put(&mut pass.repeat, word.count(MAX_REPEAT)? as u32, word)?,
                    "items=" => put(&mut pass.items, items(word)?, word)?,
                    _ => put(&mut pass.local, extent(word)?, word)?,
                }
            }
        }
        Ok(())
    }

    fn resource(&mut self, name: &Word) -> &mut ResourceSpec {
        let new = || ResourceSpec { place: name.place.clone(), ..ResourceSpec::default() };
        self.resources.entry(name.text.clone()).or_insert_with(new)
    }

    fn read_resource(&mut self, words: &mut Words, is_image: bool) -> Parsed<()> {
        let name = words.next("a name")?;
        let spec = self.resource(&name);
        put(&mut spec.is_image, is_image, &name)?;
        let known: &[_] = if is_image {
            &["format=", "size=", "file=", "range=", "keep"]
        } else {
            &["count=", "layout=", "stride=", "order=", "range=", "values=", "fill=", "file=", "keep"]
        };
        for (option, word) in words.options(known)? {
            match option {
                "format=" => put(&mut spec.format, word.variant("format")?, &word),
                "size=" => put(&mut spec.size, size_or("canvas", &word)?, &word),
                "file=" => put(&mut spec.file, words.path(&word.text), &word),
                "count=" => put(&mut spec.count, word.count(MAX_COUNT)? as usize, &word),
                "layout=" => put(&mut spec.layout, word.one_of("layout", &Layout::NAMES)?, &word),
                "stride=" => put(&mut spec.stride, word.count(MAX_STRIDE)? as usize, &word),
                "order=" => put(&mut spec.order, word.variant("order")?, &word),
                "fill=" => put(&mut spec.fill, word.parse()?, &word),
                "keep" => put(&mut spec.keep, (), &word),
                "range=" => put(&mut spec.range, range(&word)?, &word),
                _ => put(&mut spec.values, word.with(|text| text.split(',').map(str::parse).collect())?, &word),
            }?;
        }
        Ok(())
    }

    fn read_input(&mut self, words: &mut Words) -> Parsed<()> {
        let word = words.next("[NAME=]FILE")?;
        match words.split_input(&word) {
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
        if !words.is_at("dither=") && !words.is_at("strength=") {
            let word = words.next("a palette's name or file")?;
            put(&mut self.palette, word.with(|text| palette::Choice::new(text, words.path(text)))?, &word)?;
        }
        for (option, word) in words.options(&["dither=", "strength="])? {
            if option == "dither=" {
                put(&mut self.dither, word.one_of("dither", &palette::DITHERS)?, &word)?;
                continue;
            }
            let strength = word.parse::<Number>().ok().map(Number::real).filter(|it| (0.0..=1.0).contains(it));
            let strength = strength.ok_or_else(|| word.place.error("a dither's strength is one number from 0 to 1"))?;
            put(&mut self.strength, strength, &word)?;
        }
        Ok(())
    }

    fn read_fps(&mut self, words: &mut Words) -> Parsed<()> {
        let word = words.next("the number of frames a second")?;
        let fps = word.parse::<Number>()?.real();
        if !(0.01..=1000.0).contains(&fps) {
            return Err(word.place.error("there can be from 0.01 to 1000 frames a second"));
        }
        put(&mut self.fps, fps, &word)
    }

    fn read_audio(&mut self, words: &mut Words) -> Parsed<()> {
        let word = words.next("a sound file")?;
        put(&mut self.audio, words.path(&word.text), &word)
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
        let argument = words.next("an argument's name")?;
        let source = words.next("what to bind it to, such as `width`")?;
        if source.text.contains('*') {
            source.parse::<Multiple>()?;
        }
        put(self.binds.entry(argument.text.clone()).or_default(), source.text, &argument)
    }

    /// The macro that `line` defines and its value, if it is a sound `tune` pragma.
    pub fn tuned_macro(line: &PragmaLine) -> Option<(String, String)> {
        if !line.is_ours || !line.text.split_whitespace().next()?.eq_ignore_ascii_case("tune") {
            return None;
        }
        let mut settings = Self::default();
        settings.read(line).ok()?;
        let (name, values) = settings.tunes.pop_first()?;
        Some((name, values?.value.swap_remove(0)))
    }

    fn read_tune(&mut self, words: &mut Words) -> Parsed<()> {
        let name = words.next("a macro's name")?;
        if name.origin != Origin::File {
            return Err(name.place.error("`tune` belongs in a file: -D gives a macro a value"));
        }
        if !name.text.starts_with(|c: char| !c.is_ascii_digit())
            || !name.text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        {
            return Err(name.place.error(format!("`{}` is not a macro's name", name.text)));
        }
        let list = words.next("the values to try, such as 4,8,16")?;
        let values: Vec<_> = list.text.split(',').map(String::from).collect();
        if values.iter().any(String::is_empty) {
            return Err(list.place.error("a value is missing between these commas"));
        }
        put(self.tunes.entry(name.text.clone()).or_default(), values, &name)
    }

    fn read_options(&mut self, words: &mut Words) -> Parsed<()> {
        let first = words.next("an option for the compiler, such as -cl-fast-relaxed-math")?;
        for word in [first].into_iter().chain(words.take_rest()) {
            if !word.text.starts_with('-') || !word.text.chars().all(|c| c.is_ascii_graphic()) {
                return Err(word.place.error("expected an option for the compiler, such as -cl-fast-relaxed-math"));
            }
            // The compiler would then read other code than pixcl does.
            if ["-D", "-U", "-I", "-include"].iter().any(|start| word.text.starts_with(start)) {
                return Err(word.place.error("macros and includes can't be options: write #define or #include"));
            }
            self.options.push(Located::at(word.text.clone(), &word));
        }
        Ok(())
    }
}
