//! The changes that the panel can make to a sketch, and the pragmas that say the same.

use serde::{Deserialize, Serialize};

use crate::sketch::{
    number::Literal,
    palette::Mapping,
    plan::{BuiltIn, Param, Plan, Values},
    settings::{Settings, value},
    source::PragmaLine,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    /// The parameter with this name gets this value.
    Param(String, Literal),
    /// The parts that this sets.
    Palette(Mapping),
}

impl Change {
    /// What `pragma` changes, if it is a `param` or a `palette`.
    pub fn read(pragma: &str) -> Option<Self> {
        let mut settings = Settings::default();
        settings.read(&PragmaLine::given(pragma)).ok()?;
        if let Some((name, spec)) = settings.params.first_key_value() {
            return Some(Self::Param(name.clone(), value(spec)?.default));
        }
        let mapping = settings.mapping();
        (mapping != Mapping::default()).then_some(Self::Palette(mapping))
    }

    /// The parameter that it is about. For the palette there is none.
    pub fn subject(&self) -> Option<&str> {
        match self {
            Self::Param(name, _) => Some(name),
            Self::Palette(_) => None,
        }
    }
}

impl Plan {
    /// The parameters that a pragma can set. A value that pins one of pixcl's own numbers has no pragma.
    pub fn settable_params(&self) -> impl Iterator<Item = &Param> {
        self.params.iter().filter(|param| !BuiltIn::is_reserved(&param.name))
    }

    /// The parts of the palette that are not as the sketch's files have them.
    pub fn unsaved_mapping(&self) -> Mapping {
        self.mapping.beyond(&self.own_mapping)
    }

    /// The change that takes `change` back, when the parameters have these `values`.
    pub fn reverse(&self, change: &Change, values: &Values) -> Option<Change> {
        match change {
            Change::Param(name, _) => Some(Change::Param(name.clone(), self.param_named(name)?.literal(values))),
            Change::Palette(_) => Some(Change::Palette(self.mapping.completed())),
        }
    }

    /// Whether `change` would alter anything, when the parameters have these `values`.
    pub fn is_altered_by(&self, change: &Change, values: &Values) -> bool {
        match change {
            Change::Param(name, literal) => {
                let changed = Values::from([(name.clone(), literal.clone())]);
                self.param_named(name).is_some_and(|param| param.literal(&changed) != param.literal(values))
            }
            Change::Palette(mapping) => {
                mapping.beyond(&self.mapping.clone().with_absolute_path()) != Mapping::default()
            }
        }
    }
}
