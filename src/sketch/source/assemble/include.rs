//! Finding and following an `#include`.

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
    rc::Rc,
};

use super::{Assembler, Unit, Walk};
use crate::{
    Diagnostic, Place,
    sketch::{
        Files,
        c::{lex, macros},
        files,
        source::{
            condition::{self, Truth},
            lines::LogicalLine,
        },
    },
};

const MAX_DEPTH: usize = 64;
const MAX_INCLUDES: usize = 10_000;

impl<'a> Assembler<'a, '_> {
    pub(super) fn include(
        &mut self,
        walk: &Walk<'a, '_>,
        line: &LogicalLine<'a>,
        operand: &'a str,
    ) -> Result<(), Diagnostic> {
        let place = self.place(walk.unit, line, line.offset_of(operand));
        let mut expanded = operand.to_owned();
        if lex::is_name(operand) {
            let tokens: Vec<_> = lex::tokens(operand).collect();
            expanded = macros::spell(&self.macros.expand_condition(&tokens).tokens);
        }
        let Some((name, paths)) = candidates(&expanded, walk.unit, self.include_dirs) else {
            return Err(place.error("expected \"FILE\" or <FILE> after #include"));
        };
        self.includes += 1;
        if walk.depth == MAX_DEPTH {
            return Err(place.error(format!("`{name}` is included without end: give it a guard or #pragma once")));
        }
        if self.includes > MAX_INCLUDES || self.source.text.len() as u64 > Files::MAX_TEXT {
            let limit = format!("the limit of {MAX_INCLUDES} includes or 16 MiB");
            return Err(place.error(format!("`{name}` takes the sketch past {limit}")));
        }
        for path in paths {
            let Some(unit) = self.open(&path, &place)? else { continue };
            if Truth::from(condition::is_defined(unit.once, &self.macros)) == Truth::True {
                return Ok(());
            }
            return self.walk(&unit, walk.depth + 1, walk.is_read());
        }
        let message = format!("cannot find `{name}` here or in any folder of includes");
        if walk.is_read().is_decided() {
            return Err(place.error(message));
        }
        // It is an error only if the compiler gets here.
        self.source.push_line(walk.unit.file, line.first, &format!("#error {message}"));
        Ok(())
    }

    /// The file at `path`, which is included at `place`, unless there is none.
    fn open(&mut self, path: &Path, place: &Place) -> Result<Option<Rc<Unit<'a>>>, Diagnostic> {
        if let Some(unit) = self.opened.get(path) {
            return Ok(Some(unit.clone()));
        }
        match self.files.read_text(path) {
            Ok(text) => self.add_unit(path, text).map(Some),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            Err(error) => Err(place.error(format!("cannot read {}: {error}", path.display()))),
        }
    }
}

/// The name in an operand such as `"a.h"` or `<a.h>`, and the paths to look for it at, in order.
pub(super) fn candidates<'text>(
    operand: &'text str,
    from: &Unit,
    include_dirs: &[PathBuf],
) -> Option<(&'text str, Vec<PathBuf>)> {
    let (name, own_folder) = match operand.split_at_checked(1)? {
        ("\"", rest) => (rest.split_once('"')?.0, from.path.parent()),
        ("<", rest) => (rest.split_once('>')?.0, None),
        _ => return None,
    };
    let folders = own_folder.into_iter().chain(include_dirs.iter().map(PathBuf::as_path));
    let mut paths: Vec<_> = folders.map(|folder| files::resolve(folder, name)).collect();
    if name == "pixcl.h" {
        paths.push("<pixcl.h>".into());
    }
    Some((name, paths))
}
