//! A sketch as its files stood at one moment.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::PathBuf,
};

use bumpalo::Bump;
use serde::{Deserialize, Serialize};

use super::{
    Files, MainFile, Picture, Sketch,
    debug::Debugging,
    facts::Facts,
    files, gallery,
    number::Literal,
    palette::Palette,
    plan::Plan,
    settings::{Located, Settings},
    source::{self, Assembled, Options, PragmaLine, Source},
};
use crate::{
    Diagnostic, Error, Place, Result, Size,
    media::{self, sound::Sound},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Revision {
    pub source: Source,
    pub facts: Facts,
    pub debugging: Debugging,
    pub(super) settings: Settings,
    pub(super) kernel: Option<String>,
    /// The values given with the sketch. Their names are parameters, whatever else they look like.
    /// A value that can't be read is `None` here, and is refused when the values are checked against the plan.
    pub(super) given_values: BTreeMap<String, Option<Literal>>,
    pub(super) palette: Option<Palette>,
    pub(super) pictures: BTreeMap<PathBuf, Picture>,
    pub(super) sound: Option<Sound>,
    /// Whether an `input` that no argument can take is passed over.
    pub(super) may_ignore_input: bool,
}

/// A file that a sketch names and that can't be read is a mistake in that line of the sketch.
fn blame_line(place: &Place, error: Error) -> Error {
    match error {
        Error::Io { .. } if !place.is_command_line() => place.error(error).into(),
        other => other,
    }
}

/// The name of the device of this `kind` that `file` stands for, if it does. A sketch's own files can't open one.
fn device<'a>(file: &'a Located<PathBuf>, kind: &str) -> Result<Option<&'a str>> {
    let as_device = |path: &'a std::ffi::OsStr| media::device_name(path.to_str()?, kind);
    if file.origin == source::Origin::CommandLine {
        return Ok(as_device(file.value.as_os_str()));
    }
    if file.value.file_name().and_then(as_device).is_some() && !file.value.exists() {
        return Err(file.place.error("only the command line can open a camera or a microphone").into());
    }
    Ok(None)
}

fn open_sound(file: &Located<PathBuf>, files: &mut Files) -> Result<Sound> {
    if let Some(name) = device(file, "mic")? {
        return Ok(Sound::Microphone(name.into()));
    }
    let recording = files.open_recording(&file.value).map_err(Error::file("read", &file.value));
    recording.map(Sound::File).map_err(|error| blame_line(&file.place, error))
}

impl Sketch {
    /// Reads the sketch and all that it uses. Every path looked at goes into `files`, whether or not the load succeeds.
    pub(crate) fn load(&self, files: &mut Files) -> Result<Revision> {
        let arena = Bump::new();
        let Assembled { source, mut pragmas, tokens, mut macros, .. } = self.assemble(files, &arena)?;
        pragmas.extend(self.pragmas.iter().map(|text| PragmaLine::given(text)));
        let mut settings = Settings::default();
        let mistakes: Vec<_> = pragmas.iter().filter_map(|line| settings.read(line).err()).take(20).collect();
        if !mistakes.is_empty() {
            return Err(Error::Sketch(mistakes));
        }
        let palette = match &settings.palette {
            Some(Located { value, place, .. }) => value.load(place, files).map_err(|error| blame_line(place, error))?,
            None => None,
        };
        let mut pictures = BTreeMap::new();
        for file @ Located { value: path, place, .. } in settings.picture_files() {
            let picture = match device(file, "camera")? {
                Some(name) => Picture::open_camera(name, place),
                None => Picture::open(path, place, files),
            };
            pictures.insert(path.clone(), picture.map_err(|error| blame_line(place, error))?);
        }
        let sound = settings.audio.as_ref().map(|file| open_sound(file, files)).transpose()?;
        let asserts = self.debugging.asserts && source.mentions_outside_header("px_assert");
        Ok(Revision {
            debugging: Debugging { asserts, ..self.debugging },
            source,
            facts: Facts::new(arena.alloc_slice_copy(&tokens), &mut macros, &arena),
            settings,
            kernel: self.kernel.clone(),
            given_values: self.values.iter().map(|(name, text)| (name.clone(), text.parse().ok())).collect(),
            palette,
            pictures,
            sound,
            may_ignore_input: self.is_in_set_list,
        })
    }

    pub(super) fn assemble<'a>(&self, files: &mut Files, arena: &'a Bump) -> Result<Assembled<'a>> {
        let (path, text) = self.read(files)?;
        let options = Options { defines: &self.defines, pins: &self.pins, include_dirs: &self.include_dirs };
        Ok(source::assemble(&path, text, options, files, arena)?)
    }

    /// The main file's path and text.
    pub(crate) fn read(&self, files: &mut Files) -> Result<(PathBuf, String)> {
        let path = match &self.main {
            MainFile::Text(text) => return Ok(("<source>".into(), files::text(text.as_bytes()))),
            MainFile::Path(path) => path,
        };
        let name = path.to_string_lossy();
        let is_bare = !name.contains(['.', '/', '\\']) && !path.is_file();
        match (files.read_text(path), gallery::source(&name)) {
            (Ok(text), _) => Ok((path.clone(), text)),
            (Err(_), Ok(text)) if is_bare => Ok((gallery::path(&name), text.into())),
            (Err(error), Err(hint)) if is_bare && error.kind() == io::ErrorKind::NotFound => {
                let hint = if path.with_extension("cl").is_file() {
                    format!("; did you mean `{name}.cl`?")
                } else {
                    format!(", and {hint}")
                };
                Err(Error::file("read", path)(io::Error::new(error.kind(), format!("no such file{hint}"))))
            }
            (Err(error), _) => Err(Error::file("read", path)(error)),
        }
    }
}

impl Revision {
    /// The options for the driver's compiler, each with its place.
    pub fn build_options(&self) -> impl Iterator<Item = (&str, &Place)> {
        self.settings.options.iter().map(|option| (option.value.as_str(), &option.place))
    }

    /// What the compiler gets for `text`, which has the lines of its source, and the kernels that have a guard there.
    /// The lines of the result are the same whether or not the device `has_double`.
    pub fn compiled(&self, text: &str, has_double: bool) -> (Source, BTreeSet<String>) {
        let kernels = &self.facts.kernels;
        let braces: Vec<_> = kernels.iter().filter_map(|kernel| kernel.brace_for_guard).collect();
        let prelude = self.debugging.prelude(self.facts.dialect.has_printf, has_double);
        let (source, placed) = self.source.guarded(&prelude, text, &braces);
        let guarded = kernels.iter().filter(|kernel| kernel.brace_for_guard.is_some_and(|it| placed.contains(&it)));
        (source, guarded.map(|kernel| kernel.name.clone()).collect())
    }

    /// Each macro that a `tune` pragma names, with the values to try.
    pub fn tunable_macros(&self) -> Vec<(String, Vec<String>)> {
        self.settings
            .tunes
            .iter()
            .filter_map(|(name, values)| Some((name.clone(), values.as_ref()?.value.clone())))
            .collect()
    }

    /// Whether a kernel's argument or a `param` pragma has this name.
    pub fn has_number_called(&self, name: &str) -> bool {
        let mut arguments = self.facts.kernels.iter().flat_map(|kernel| &kernel.arguments);
        self.settings.params.contains_key(name) || arguments.any(|argument| argument.name == name)
    }

    /// What to say when the compiler has crashed on this revision, in the way that `how` names.
    pub fn explain_crash(&self, how: &str) -> Vec<Diagnostic> {
        self.facts.dialect.explain_crash(&self.source, how)
    }

    /// The canvas, as far as it is known before the build.
    pub fn likely_size(&self) -> Option<Size> {
        match (&self.settings.size, self.settings.picture_files().next()) {
            (Some(size), _) => size.value,
            (None, Some(file)) => Some(self.pictures[&file.value].size),
            (None, None) => Some(Plan::DEFAULT_SIZE),
        }
    }

    /// Takes over the pictures of `earlier`, decoded or not, where they are the same.
    pub fn adopt_pictures(&mut self, earlier: &Self) {
        for picture in self.pictures.values_mut() {
            picture.adopt(earlier.pictures.values());
        }
    }

    /// The same without its pictures, which is all that a compiler needs.
    pub fn without_pictures(&self) -> Self {
        Self { pictures: BTreeMap::new(), ..self.clone() }
    }

    /// The same, for a quick build without optimisation. With that option already, there is nothing to gain.
    #[cfg(feature = "window")]
    pub fn as_draft(&self) -> Option<Self> {
        const OPTION: &str = "-cl-opt-disable";
        if self.build_options().any(|(option, _)| option == OPTION) {
            return None;
        }
        let mut draft = self.without_pictures();
        let origin = source::Origin::CommandLine;
        draft.settings.options.push(Located { value: OPTION.into(), place: self.source.start(), origin });
        Some(draft)
    }

    /// Whether a program that was built for `other` serves for this revision too.
    pub fn compiles_like(&self, other: &Self) -> bool {
        let options = self.build_options().map(|(option, _)| option);
        self.source.text == other.source.text
            && self.debugging == other.debugging
            && options.eq(other.build_options().map(|(option, _)| option))
    }

    /// Decodes the pictures now, so that they are ready when the build is.
    pub fn decode_pictures(&self) -> Result<()> {
        for picture in self.pictures.values() {
            picture.prepare()?;
        }
        Ok(())
    }
}
