//! A sketch as its files stood at one moment.

use std::{collections::BTreeMap, io, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    Files, Origin, Picture, Sketch, files, gallery,
    palette::Palette,
    plan::Plan,
    scan::Scan,
    settings::Settings,
    source::{self, PragmaLine, Source},
};
use crate::{Error, Place, Result, Size};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Revision {
    pub source: Source,
    pub(super) settings: Settings,
    pub(super) kernel: Option<String>,
    /// The names given to `--set`, which are parameters whatever else they look like.
    pub(super) set_names: Vec<String>,
    pub(super) palette: Option<Palette>,
    /// By resource. The input that names none is under the empty name.
    pub(super) pictures: BTreeMap<String, Picture>,
}

impl Sketch {
    /// Reads the sketch and all that it uses. Every path looked at goes into `files`, whether or not the load succeeds.
    pub(crate) fn load(&self, files: &mut Files) -> Result<Revision> {
        let (path, text) = self.read(files)?;
        let (source, mut pragmas) = source::assemble(&path, text, &self.defines, &self.include_dirs, files)?;
        pragmas.extend(self.pragmas.iter().map(|text| {
            let rest = text.trim_start().trim_start_matches("#pragma pixcl ");
            PragmaLine {
                text: rest.into(),
                place: Place::command_line(text),
                offset: text.len() - rest.len(),
                folder: None,
                is_ours: true,
            }
        }));
        let mut settings = Settings::default();
        let mistakes: Vec<_> = pragmas.iter().filter_map(|line| settings.read(line).err()).take(20).collect();
        if !mistakes.is_empty() {
            return Err(Error::Sketch(mistakes));
        }
        // A file that a sketch names and that can't be read is a mistake in that line of the sketch.
        let at = |place: &Place, error| match error {
            Error::Io { .. } if !place.is_command_line() => place.error(error).into(),
            other => other,
        };
        let palette = match &settings.palette {
            Some(said) => said.value.load(&said.place, files).map_err(|error| at(&said.place, error))?,
            None => None,
        };
        let named = settings.resources.iter().map(|(name, spec)| (name.as_str(), &spec.file));
        let mut pictures = BTreeMap::new();
        for (name, file) in named.chain([("", &settings.input)]) {
            if let Some(said) = file {
                let picture = Picture::open(&said.value, &said.place, files).map_err(|error| at(&said.place, error))?;
                pictures.insert(name.into(), picture);
            }
        }
        let set_names = self.values.iter().map(|(name, _)| name.clone()).collect();
        Ok(Revision { source, settings, kernel: self.kernel.clone(), set_names, palette, pictures })
    }

    /// The main file's path and text.
    pub(crate) fn read(&self, files: &mut Files) -> Result<(PathBuf, String)> {
        let path = match &self.origin {
            Origin::Text(text) => return Ok(("<source>".into(), files::text(text.as_bytes()))),
            Origin::Path(path) => path,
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
    /// What the text says of the kernels, beyond what a driver reflects.
    pub fn scan(&self) -> Scan<'_> {
        Scan::new(&self.source)
    }

    /// The canvas, as far as it is known before the build.
    pub fn likely_size(&self) -> Option<Size> {
        let picture = || self.pictures.values().next().map_or(Plan::DEFAULT_SIZE, |picture| picture.size);
        self.settings.size.as_ref().map_or_else(|| Some(picture()), |said| said.value)
    }

    /// Takes over the pictures of `earlier`, decoded or not, where they are the same.
    pub fn adopt_pictures(&mut self, earlier: &Self) {
        for picture in self.pictures.values_mut() {
            earlier.pictures.values().for_each(|other| picture.adopt(other));
        }
    }

    /// Empties the pictures that `earlier` has too, for a process that will adopt them from its own copy of that.
    pub fn leave_out_pictures(&mut self, earlier: &Self) {
        let known =
            self.pictures.values_mut().filter(|picture| earlier.pictures.values().any(|other| other == *picture));
        known.for_each(Picture::empty);
    }

    /// Decodes the pictures now, so that they are ready when the build is.
    pub fn decode_pictures(&self) -> Result<()> {
        self.pictures.values().try_for_each(|picture| picture.pixels().map(drop))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_palette_is_copied_as_a_pragma_unless_it_is_the_files_own() {
        let pragma = |given: &str| {
            let sketch = Sketch::source("#pragma pixcl palette cga dither=bayer2").pragma(given);
            sketch.load(&mut Files::default()).unwrap().settings.palette_pragma().unwrap_or_default()
        };
        assert_eq!(pragma("palette cga"), "");
        assert_eq!(pragma("palette C64"), "#pragma pixcl palette c64 dither=bayer2");
        assert_eq!(pragma("palette dither=none"), "#pragma pixcl palette cga dither=none");
    }
}
