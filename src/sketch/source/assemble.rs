//! Following includes as a C preprocessor would.

use std::{
    collections::HashMap,
    io::ErrorKind,
    path::{Path, PathBuf},
    rc::Rc,
};

use super::{
    Line, PragmaLine, Role, Source, SourceFile,
    condition::{Macro, Macros},
    lex,
};
use crate::{
    Diagnostic, Place,
    sketch::{Files, files},
};

const MAX_DEPTH: usize = 64;
const MAX_INCLUDES: usize = 10_000;

/// Joins `text`, the content of `path`, with all that it includes, after the `-D` definitions in `defines`.
pub fn assemble(
    path: &Path,
    text: String,
    defines: &[String],
    include_dirs: &[PathBuf],
    files: &mut Files,
) -> Result<(Source, Vec<PragmaLine>), Diagnostic> {
    let (source, pragmas, macros, opened, identities) = <_>::default();
    let mut assembler = Assembler { source, pragmas, macros, opened, identities, includes: 0, include_dirs, files };
    for definition in defines {
        let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
        let line = format!("#define {name} {}", value.replace(['\n', '\r'], " "));
        let unit = assembler.unit(Path::new(&Place::command_line("").path), line)?;
        assembler.walk(&unit, 0, Some(true))?;
    }
    let main = assembler.unit(path, text)?;
    assembler.source.main = main.file;
    assembler.walk(&main, 0, Some(true))?;
    Ok((assembler.source, assembler.pragmas))
}

struct Assembler<'a> {
    source: Source,
    pragmas: Vec<PragmaLine>,
    macros: Macros,
    opened: HashMap<PathBuf, Rc<Unit>>,
    /// A number for each file, by whatever path it is reached.
    identities: HashMap<PathBuf, usize>,
    includes: usize,
    include_dirs: &'a [PathBuf],
    files: &'a mut Files,
}

/// A file, ready to be walked.
struct Unit {
    file: usize,
    folder: PathBuf,
    code: String,
    /// The macro that stands for its `#pragma once`.
    once: String,
}

/// An open `#if`. Each truth is `None` where only the compiler knows it.
struct Branch {
    line: usize,
    outer: Option<bool>,
    this: Option<bool>,
    /// Whether this branch or an earlier one holds.
    taken: Option<bool>,
    since: usize,
}

fn and(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(false) || b == Some(false) { Some(false) } else { a.and(b) }
}

fn not(a: Option<bool>) -> Option<bool> {
    a.map(|a| !a)
}

/// The name of the directive on `line`, and the rest.
fn directive(line: &str) -> Option<(&str, &str)> {
    let after = line.trim_start().strip_prefix('#')?.trim_start();
    Some(after.split_at(after.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(after.len())))
}

impl Assembler<'_> {
    fn unit(&mut self, path: &Path, text: String) -> Result<Rc<Unit>, Diagnostic> {
        let file = SourceFile::new(path.display().to_string(), text);
        let at = |offset: usize| {
            let index = file.starts.partition_point(|&start| start <= offset) - 1;
            file.place(index).at_byte(offset - file.starts[index])
        };
        if let Some(offset) = file.text.find('\0') {
            let place = Place { text: String::new(), ..at(offset) };
            return Err(
                place.error("this is not text, or is UTF-16 with no byte-order mark; a picture goes after --input")
            );
        }
        let code = lex::blank_comments(&file.text).map_err(|offset| at(offset).error("this comment never ends"))?;
        // Code copied from a web page has these, and they can't be seen.
        let code = ['\u{a0}', '\u{200b}', '\u{feff}']
            .iter()
            .fold(code, |code, &blank| code.replace(blank, &" ".repeat(blank.len_utf8())));
        let known = self.identities.len();
        let identity = *self.identities.entry(path.canonicalize().unwrap_or_else(|_| path.into())).or_insert(known);
        let folder = path.parent().unwrap_or(path).into();
        let unit =
            Rc::new(Unit { file: self.source.files.len(), folder, code, once: format!("PIXCL_ONCE_{identity}") });
        self.source.files.push(file);
        self.opened.insert(path.into(), unit.clone());
        Ok(unit)
    }

    fn emit(&mut self, unit: &Unit, index: usize, role: Role, text: &str) {
        self.source.text.extend([text.trim_end(), "\n"]);
        self.source.lines.push(Line { file: unit.file, index, role });
    }

    fn place(&self, unit: &Unit, index: usize) -> Place {
        self.source.files[unit.file].place(index)
    }

    fn walk(&mut self, unit: &Unit, depth: usize, base: Option<bool>) -> Result<(), Diagnostic> {
        let lines: Vec<_> = unit.code.lines().collect();
        let (mut branches, mut guards, mut next) = (Vec::<Branch>::new(), 0, 0);
        while next < lines.len() {
            let first = next;
            next += lines[first..]
                .iter()
                .position(|line| !line.trim_end().ends_with('\\'))
                .map_or(lines.len() - first, |at| at + 1);
            let live = branches.last().map_or(base, |branch| and(branch.outer, branch.this));
            let joined: String;
            let mut role = if live == Some(false) { Role::Other } else { Role::Code };
            if directive(lines[first]).is_some() {
                joined =
                    lines[first..next].iter().map(|line| line.trim_end().strip_suffix('\\').unwrap_or(line)).collect();
                let (name, rest) = directive(&joined).unwrap_or_default();
                let word = lex::tokens(rest).next().map_or("", |(_, word)| word);
                role = Role::Other;
                match name {
                    "if" | "ifdef" | "ifndef" | "elif" | "else" | "endif" => {
                        // A guard's name may look like one of the driver's macros.
                        let after =
                            lines[next..].iter().find(|line| !line.trim().is_empty()).and_then(|line| directive(line));
                        let guard = self.macros.is_untouched(word)
                            && after.is_some_and(|(name, rest)| {
                                name == "define" && rest.split_whitespace().next() == Some(word)
                            });
                        let truth = match name {
                            "ifdef" => self.macros.is_defined(word),
                            "ifndef" if guard => Some(true),
                            "ifndef" => not(self.macros.is_defined(word)),
                            "if" | "elif" => self.macros.evaluate(rest),
                            _ => Some(true),
                        };
                        role = if truth.is_none() { Role::Doubt } else { Role::Other };
                        (self.branch(&mut branches, name, truth, live, first))
                            .ok_or_else(|| self.place(unit, first).error(format!("#{name} without #if")))?;
                    }
                    _ if live == Some(false) => {}
                    "define" => {
                        self.macros.define(rest);
                        role = Role::Define;
                    }
                    "undef" => self.macros.set(word, Macro::Undefined),
                    "include" => {
                        let place = self.place(unit, first).at_byte(joined.len() - rest.trim_start().len());
                        self.include(unit, &place, rest.trim(), depth, live)?;
                        continue;
                    }
                    "pragma" if word == "once" => {
                        // As a guard, so that it also works where only the compiler knows what was included.
                        self.macros.define(&unit.once);
                        self.emit(unit, first, Role::Other, &format!("#ifndef {}", unit.once));
                        self.emit(unit, first, Role::Other, &format!("#define {}", unit.once));
                        guards += 1;
                        continue;
                    }
                    "pragma" if strsim::osa_distance(&word.to_lowercase(), "pixcl") <= 1 => {
                        let text = &rest.trim_start()[word.len()..];
                        let (place, offset) = (self.place(unit, first), joined.len() - text.len());
                        if !word.eq_ignore_ascii_case("pixcl") {
                            let place = place.at_byte(offset - word.len());
                            return Err(place.error(format!("unknown pragma `{word}`; did you mean `pixcl`?")));
                        } else if live.is_none() {
                            return Err(
                                place.error("this pragma is under a condition that only the compiler can decide")
                            );
                        }
                        self.pragmas.push(PragmaLine {
                            text: text.into(),
                            place,
                            offset,
                            folder: Some(unit.folder.clone()),
                            is_ours: true,
                        });
                        continue;
                    }
                    "pragma" => {
                        let text = rest.trim_start();
                        let (place, offset) = (self.place(unit, first), joined.len() - text.len());
                        self.pragmas.push(PragmaLine {
                            text: text.into(),
                            place,
                            offset,
                            folder: None,
                            is_ours: false,
                        });
                    }
                    _ => {}
                }
            }
            (first..next).for_each(|index| self.emit(unit, index, role, lines[index]));
        }
        if let Some(open) = branches.last() {
            return Err(self.place(unit, open.line).error("this condition has no #endif"));
        }
        // A last line that ends in a backslash must not run into the next file.
        let last = lines.len().saturating_sub(1);
        self.emit(unit, last, Role::Other, "");
        (0..guards).for_each(|_| self.emit(unit, last, Role::Other, "#endif"));
        Ok(())
    }

    /// Follows one conditional directive. `None` means that no `#if` is open for it.
    fn branch(
        &mut self,
        open: &mut Vec<Branch>,
        name: &str,
        truth: Option<bool>,
        live: Option<bool>,
        line: usize,
    ) -> Option<()> {
        if name.starts_with("if") {
            open.push(Branch { line, outer: live, this: truth, taken: truth, since: self.macros.now() });
            return Some(());
        }
        let ended = open.pop()?;
        if ended.this.is_none() {
            self.macros.doubt_since(ended.since);
        }
        if name != "endif" {
            let (this, taken) = (and(not(ended.taken), truth), not(and(not(ended.taken), not(truth))));
            open.push(Branch { this, taken, since: self.macros.now(), ..ended });
        }
        Some(())
    }

    fn include(
        &mut self,
        from: &Unit,
        place: &Place,
        operand: &str,
        depth: usize,
        live: Option<bool>,
    ) -> Result<(), Diagnostic> {
        let operand = match self.macros.get(operand) {
            Macro::Object(body) => body.clone(),
            _ => operand.into(),
        };
        let (name, beside) = match operand.split_at_checked(1) {
            Some(("\"", rest)) => rest.split_once('"').map(|(name, _)| (name, Some(&from.folder))),
            Some(("<", rest)) => rest.split_once('>').map(|(name, _)| (name, None)),
            _ => None,
        }
        .ok_or_else(|| place.error("expected \"FILE\" or <FILE> after #include"))?;

        self.includes += 1;
        if depth == MAX_DEPTH {
            return Err(place.error(format!("`{name}` is included without end: give it a guard or #pragma once")));
        } else if self.includes > MAX_INCLUDES || self.source.text.len() as u64 > Files::MAX_TEXT {
            return Err(
                place.error(format!("`{name}` takes the sketch past the limit of {MAX_INCLUDES} includes or 16 MiB"))
            );
        }
        let paths = beside.into_iter().chain(self.include_dirs).map(|folder| files::resolve(folder, name));
        let built_in = (name == "pixcl.h").then(|| "<pixcl.h>".into());
        for path in paths.chain(built_in) {
            let unit = match self.opened.get(&path) {
                Some(unit) => unit.clone(),
                None => match self.files.read_text(&path) {
                    Ok(text) => self.unit(&path, text)?,
                    Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => continue,
                    Err(error) => return Err(place.error(format!("cannot read {}: {error}", path.display()))),
                },
            };
            let done = self.macros.is_defined(&unit.once) == Some(true);
            return if done { Ok(()) } else { self.walk(&unit, depth + 1, live) };
        }
        let message = format!("cannot find `{name}`: name its folder with -I");
        if live.is_some() {
            return Err(place.error(message));
        }
        // It is an error only if the compiler gets here.
        self.emit(from, place.line as usize - 1, Role::Other, &format!("#error {message}"));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// The code lines and pragmas of `main.cl` among `files`.
    fn run(files: &[(&str, &str)]) -> Result<Vec<String>, String> {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        let main = folder.path().join("main.cl");
        let (source, pragmas) = assemble(&main, files[0].1.into(), &["TWO=2".into()], &[], &mut Files::default())
            .map_err(|error| error.headline().replace(&format!("{}/", folder.path().display()), ""))?;
        let code =
            source.lines().filter(|&(text, role)| role == Role::Code && !text.is_empty()).map(|(text, _)| text.into());
        Ok(code.chain(pragmas.iter().map(|pragma| pragma.text.trim().into())).collect())
    }

    #[test]
    fn guards_and_once_stop_cycles() {
        let files = [
            ("main.cl", "#include \"a.h\"\n#include \"./b.h\"\n# include \"a.h\"\nmain"),
            ("a.h", "#ifndef __A_H__\n#define __A_H__\n#include \"b.h\"\n#pragma pixcl alpha\na\n#endif"),
            ("b.h", "#pragma once\n#include \"a.h\"\nb"),
        ];
        assert_eq!(run(&files).unwrap(), ["b", "a", "main", "alpha"]);
    }

    #[test]
    fn nothing_is_taken_from_comments_or_dead_branches() {
        let main = "// #include \"no.h\"\n/*\n#pragma pixcl no\n*/\n#if 0\n#include \"no.h\"\n#elif TWO == 2\n\
            #pragma pixcl \\\nyes // why\n#else\n#pragma pixcl no\n#endif\n#ifdef cl_khr_fp64\n#include \"no.h\"\n#endif";
        assert_eq!(run(&[("main.cl", main)]).unwrap(), ["yes"]);
    }

    #[test]
    fn mistakes_have_their_place() {
        let error = |main| run(&[("main.cl", main), ("a.h", "\n #include \"a.h\""), ("b.h", "#if 1")]).unwrap_err();
        assert!(error("#include \"a.h\"").starts_with("a.h:2:11: error: `a.h` is included without end"));
        assert!(error("#include \"b.h\"").starts_with("b.h:1:1: error: this condition has no #endif"));
        assert!(error("\n#include <c.h>").starts_with("main.cl:2:10: error: cannot find `c.h`"));
        assert!(error("#pragma pixel alpha").starts_with("main.cl:1:9: error: unknown pragma `pixel`"));
        assert!(error("#ifdef __X\n#pragma pixcl alpha\n#endif").contains("only the compiler can decide"));
    }
}
