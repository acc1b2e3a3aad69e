//! Writing the panel's values and palette into the sketch's pragmas.

use std::{
    fs::File,
    io::{ErrorKind, Write},
    path::PathBuf,
};

use super::app::App;
use crate::{
    Error, Result, Severity, Sketch,
    sketch::{
        Files,
        plan::{Param, Plan, Values},
        source::PragmaLine,
    },
};

/// The pragmas that make the files of `sketch`, whose plan is `plan`, give what these `values` do.
fn pragmas_to_save(sketch: &Sketch, plan: &Plan, values: &Values) -> Vec<PragmaLine> {
    // A parameter with no pragma takes a given value for its default, so it never looks changed.
    let is_given = |param: &Param| sketch.values.iter().any(|(name, _)| *name == param.name);
    let params = plan.settable_params().filter(|param| param.is_changed(values) || is_given(param));
    let pragmas = params.map(|param| param.setting(values)).chain(plan.unsaved_mapping().pragma());
    pragmas.map(|words| PragmaLine::given(&words)).collect()
}

/// Writes the text of `sketch` into the working directory, under a name that is free, and gives that.
fn write_copy(sketch: &Sketch) -> Result<PathBuf> {
    let (_, text) = sketch.read(&mut Files::default())?;
    for number in 1u32.. {
        let suffix = if number == 1 { String::new() } else { format!("-{number}") };
        let path = PathBuf::from(format!("{}{suffix}.cl", sketch.name()));
        match File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
            Ok(()) => return Ok(path),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(Error::file("write", &path)(error)),
        }
    }
    unreachable!("no folder holds four billion files")
}

impl App {
    pub fn save(&mut self) {
        self.undo.end_gesture();
        match self.write_values() {
            Ok(text) => self.status.announce(Severity::Note, text),
            Err(error) => self.status.notice(Severity::Error, format!("nothing was saved: {error}")),
        }
    }

    /// Gives what to tell the user. The watcher then sees the new pragmas, and nothing needs compiling for those.
    fn write_values(&mut self) -> Result<String> {
        let Some(plan) = self.plan.clone() else { return Ok("there are no values to save yet".into()) };
        let sketch = self.sketch();
        let pragmas = pragmas_to_save(&sketch, &plan, &self.session.work.tuning.values);
        if sketch.own_file().is_some() {
            let changed = sketch.write_pragmas(&pragmas)?;
            self.forget_unsaved();
            let names: Vec<_> = changed.iter().map(|path| path.display().to_string()).collect();
            return Ok(match names[..] {
                [] => "the sketch has these values already".into(),
                _ => format!("saved the values in {}", names.join(" and ")),
            });
        }
        let copy = write_copy(&sketch)?;
        sketch.moved_to(&copy).write_pragmas(&pragmas)?;
        self.forget_unsaved();
        self.session.work.copy = Some(copy.clone().into());
        self.reopen();
        Ok(format!("saved a copy as {}, which is now open", copy.display()))
    }
}
