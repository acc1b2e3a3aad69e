//! Writing pragmas into a sketch's files, in place.

mod change;
mod document;
mod merge;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use bumpalo::Bump;
pub use change::Change;
use document::Document;

use super::{
    Files, MainFile, Sketch,
    palette::Mapping,
    plan::{BuiltIn, Plan},
    source::PragmaLine,
};
use crate::{Error, Result, UsageError};

impl Sketch {
    /// The main file, unless the sketch is in the gallery or in a program.
    pub(crate) fn own_file(&self) -> Option<&Path> {
        match &self.main {
            MainFile::Path(path) if path.is_file() => Some(path),
            _ => None,
        }
    }

    /// Its real path or, if it has no file, its name in angle brackets.
    pub(crate) fn identity(&self) -> String {
        let path = match &self.main {
            MainFile::Path(path) if path.is_file() => path.canonicalize().ok(),
            // An editor's save can take the file away for a moment.
            MainFile::Path(path) if path.extension() == Some("cl".as_ref()) => std::path::absolute(path).ok(),
            _ => None,
        };
        path.map_or_else(|| format!("<{}>", self.name()), |path| path.to_string_lossy().into())
    }

    /// The same options, with the file at `path`.
    pub(crate) fn moved_to(self, path: &Path) -> Self {
        Self { main: MainFile::Path(path.into()), ..self }
    }

    /// What the command line says of the palette.
    pub(crate) fn given_mapping(&self) -> Mapping {
        let mappings = self.pragmas.iter().filter_map(|pragma| match Change::read(pragma)? {
            Change::Palette(mapping) => Some(mapping),
            Change::Param(..) => None,
        });
        mappings.fold(Mapping::default(), |earlier, later| later.or(earlier))
    }

    /// Makes the sketch's files say what `pragmas` do, in that order, and gives the files that have changed.
    ///
    /// A pragma that the files have already is changed where it stands, word by word, and any other is added after the
    /// last. Every other byte stays as it is. Each file is replaced in one step, and a link stays a link.
    pub(crate) fn write_pragmas(&self, pragmas: &[PragmaLine]) -> Result<Vec<PathBuf>> {
        let mut files = Files::default();
        let arena = Bump::new();
        let assembled = self.assemble(&mut files, &arena)?;
        let main = self.own_file().ok_or(UsageError::NoFile)?;
        let changes = merge::changes(&assembled.pragmas, pragmas, main, &assembled.next_pragma)?;

        // Every file is read and checked before the first is written.
        let mut documents = BTreeMap::new();
        for change in changes {
            if !documents.contains_key(&change.file) {
                documents.insert(change.file.clone(), Document::open(&change.file)?);
            }
            documents.get_mut(&change.file).expect("it has been opened").apply(&change.edit);
        }
        if files.changed() {
            return Err(Error::file("write", main)(std::io::Error::other("it was changed meanwhile, so try again")));
        }
        for document in documents.values() {
            document.save()?;
        }
        Ok(documents.into_keys().collect())
    }

    /// The pragmas that would let the sketch's files alone give `plan`: its options, and then its guesses.
    pub(crate) fn pragmas_to_settle(&self, plan: &Plan) -> Vec<PragmaLine> {
        let mut pragmas: Vec<_> = self.pragmas.iter().map(|text| PragmaLine::given(text)).collect();
        // A choice of kernel has no effect on listed passes, and a guess adds no listing to one that is there.
        if let ([pass], Some(_)) = (&plan.passes[..], &self.kernel) {
            pragmas.push(PragmaLine::guessed(&format!("pass {}", pass.name), &pass.place));
        }
        // A value that pins one of pixcl's own numbers has no pragma.
        for (name, value) in self.values.iter().filter(|(name, _)| !BuiltIn::is_reserved(name)) {
            pragmas.push(PragmaLine::given(&format!("param {name} {value}")));
        }
        pragmas.extend(plan.guesses.iter().map(|guess| PragmaLine::guessed(&guess.pragma, &guess.place)));
        pragmas
    }
}
