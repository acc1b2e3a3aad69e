//! The things to compare, and how `--vary` makes them.

use std::{collections::BTreeMap, str::FromStr};

use crate::{
    Result, Sketch, UsageError,
    sketch::{Files, plan::Plan},
};

#[derive(Clone, Debug)]
pub struct Candidate {
    pub name: String,
    pub sketch: Sketch,
    /// The group for every pass that can take any.
    pub every_group: Option<Group>,
    /// The group for a pass, by its index.
    pub groups: BTreeMap<usize, [usize; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    /// The driver's own choice, which is what a plain host gets.
    Driver,
    /// pixcl's choice, or the sketch's own.
    Auto,
    Fixed([usize; 2]),
}

impl FromStr for Group {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (across, down) = text.split_once(['x', 'X']).unwrap_or((text, "1"));
        match (text, across.parse(), down.parse()) {
            ("driver", ..) => Ok(Self::Driver),
            ("auto", ..) => Ok(Self::Auto),
            (_, Ok(across @ 1..=65536), Ok(down @ 1..=65536)) => Ok(Self::Fixed([across, down])),
            _ => Err(format!("`{text}` is not a group: write N, WxH, `auto` or `driver`")),
        }
    }
}

impl Candidate {
    pub fn new(name: impl Into<String>, sketch: Sketch) -> Self {
        Self { name: name.into(), sketch, every_group: None, groups: BTreeMap::new() }
    }

    /// Gives its groups to the passes of `plan`. They need no build of their own.
    pub fn set_groups(&self, plan: &mut Plan) {
        let canvas = plan.size_alone();
        for (index, pass) in plan.passes.iter_mut().enumerate() {
            match self.every_group {
                // A kernel that looks inside the group which it was given may well need that size.
                _ if !pass.is_guarded && pass.group.is_some() => {}
                Some(Group::Driver) => {
                    pass.group = None;
                    pass.is_guarded = false;
                }
                Some(Group::Fixed([across, down])) if pass.items.on(canvas)[1] == 1 => {
                    pass.group = Some([across * down, 1]);
                }
                Some(Group::Fixed(group)) => pass.group = Some(group),
                Some(Group::Auto) | None => {}
            }
            pass.group = self.groups.get(&index).copied().or(pass.group);
        }
    }
}

/// One `--vary KEY=a,b,c`.
#[derive(Clone, Debug)]
pub struct Variation {
    key: String,
    values: Vec<String>,
}

impl FromStr for Variation {
    type Err = String;

    /// Commas part the values, except inside brackets, which a vector needs.
    fn from_str(text: &str) -> Result<Self, String> {
        let (key, list) = text.split_once('=').ok_or("write KEY=a,b,c")?;
        let mut depth = 0;
        let is_parting = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ',' && depth == 0
        };
        let values: Vec<String> = list.split(is_parting).map(|value| value.trim().into()).collect();
        if key.trim() == "local" {
            for value in &values {
                value.parse::<Group>()?;
            }
        }
        Ok(Self { key: key.trim().into(), values })
    }
}

impl Variation {
    pub fn count(&self) -> usize {
        self.values.len()
    }

    /// One candidate like `base` for each value.
    pub fn apply(&self, base: &Candidate) -> Result<Vec<Candidate>> {
        let key = self.key.as_str();
        let mut is_argument = false;
        // A sketch that can't be read is listed with the reason later, like any other that fails.
        if let (false, Ok(revision)) =
            (["device", "local", "options"].contains(&key), base.sketch.load(&mut Files::default()))
        {
            is_argument = revision.has_number_called(key);
            if !is_argument && !revision.source.mentions(key) {
                let explanation = format!(
                    "it is not `device`, `local` or `options`, and {} has no such parameter or macro",
                    base.name
                );
                return Err(UsageError::BadVariation { key: key.into(), explanation }.into());
            }
        }
        let vary = |value: &String| {
            let mut candidate = Candidate { name: format!("{} {key}={value}", base.name), ..base.clone() };
            let sketch = base.sketch.clone();
            match key {
                "device" => candidate.sketch = sketch.device(value),
                "local" => candidate.every_group = value.parse().ok(),
                "options" if value.is_empty() || value == "none" => {}
                "options" => candidate.sketch = sketch.pragma(format!("options {value}")),
                _ if is_argument => candidate.sketch = sketch.set(key, value),
                _ => candidate.sketch = sketch.pin(key, value),
            }
            candidate
        };
        Ok(self.values.iter().map(vary).collect())
    }
}
