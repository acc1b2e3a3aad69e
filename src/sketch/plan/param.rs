//! Parameters: the numbers that the user controls.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Plan;
use crate::{
    Result, UsageError,
    sketch::{
        number::{Literal, Number, Scalar},
        settings::ParamSpec,
        signature::Element,
        suggest,
    },
};

/// The values that the user has set, by name.
pub type Values = BTreeMap<String, Literal>;

/// The user's values, as they last from one revision to the next.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tuning {
    pub values: Values,
    /// Each parameter's default when it was last seen.
    defaults: Option<BTreeMap<String, Vec<Number>>>,
}

impl Tuning {
    /// Whether it has followed no plan yet.
    pub fn is_new(&self) -> bool {
        self.defaults.is_none()
    }

    /// Sets the parameter called `name`. With `None`, it has its default again.
    pub fn set(&mut self, name: String, value: Option<Literal>) {
        match value {
            Some(value) => self.values.insert(name, value),
            None => self.values.remove(&name),
        };
    }

    /// Forgets the value of each parameter whose default has been edited, so that the edit shows.
    pub fn follow(&mut self, plan: &Plan) {
        let defaults = self.defaults.get_or_insert_default();
        for Param { name, default, .. } in &plan.params {
            if defaults.insert(name.clone(), default.clone()).is_some_and(|before| before != *default) {
                self.values.remove(name);
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Param {
    pub name: String,
    pub element: Element,
    pub default: Vec<Number>,
    /// The range that its pragma gives, if that gives one.
    range: Option<(f64, f64)>,
    pub log: bool,
    pub control: Control,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Control {
    Sliders,
    Colour,
    Switch,
    /// The names of the values from 0 on.
    Choices(Vec<String>),
}

impl Param {
    pub(super) fn new(name: &str, element: &Element, spec: &ParamSpec) -> Result<Self, String> {
        let control = match spec.default {
            _ if !spec.choices.is_empty() && element.number().is_none_or(|number| number.lanes > 1) => {
                return Err(format!("choices are for a single number, and not for {element}"));
            }
            _ if !spec.choices.is_empty() => Control::Choices(spec.choices.clone()),
            Literal::Numbers(_) | Literal::Choice(_) => Control::Sliders,
            Literal::Colour(_) => Control::Colour,
            Literal::Switch(_) => Control::Switch,
        };
        let name = name.into();
        let element = element.clone();
        let mut param = Self { name, element, default: Vec::new(), range: spec.range, log: spec.log, control };
        param.default = param.fit(&spec.default)?;
        Ok(param)
    }

    fn fit(&self, literal: &Literal) -> Result<Vec<Number>, String> {
        if let Control::Choices(names) = &self.control {
            return choose(names, literal).map(|index| vec![Number::Int(index as i128)]);
        }
        match (&self.element, literal) {
            (&Element::Number(number), _) => literal.fit(number),
            (element, Literal::Numbers(values)) if values.len() <= element.lanes() => {
                let admit = |(lane, &value)| element.field(lane).map_or(Ok(value), |field| field.scalar.admit(value));
                values.iter().enumerate().map(admit).collect()
            }
            (element, _) => {
                Err(format!("{element} takes up to {} numbers, one for each scalar in it", element.lanes()))
            }
        }
    }

    /// What the user set or, failing that, the default.
    pub fn value(&self, values: &Values) -> Vec<Number> {
        values.get(&self.name).and_then(|literal| self.fit(literal).ok()).unwrap_or_else(|| self.default.clone())
    }

    /// The ends of its sliders.
    pub fn range(&self) -> (f64, f64) {
        let (least, greatest) = (self.element.number().and_then(|number| number.scalar.limits()))
            .map_or((f64::MIN, f64::MAX), |(least, greatest)| (least as f64, greatest as f64));
        let (low, high) = self.range.unwrap_or_else(|| {
            let reach = self.default.iter().map(|value| value.real().abs()).fold(0.0, f64::max);
            let reach = if self.is_float() && reach > 0.0 {
                4.0 * reach
            } else {
                (4.0 * reach).max(if self.is_float() { 1.0 } else { 10.0 })
            };
            (if self.default.iter().all(|value| value.real() > 0.0) { 0.0 } else { -reach }, reach)
        });
        (low.clamp(least, greatest), high.clamp(least, greatest))
    }

    fn is_float(&self) -> bool {
        self.element.number().is_none_or(|number| number.scalar.is_float())
    }

    /// A colour parameter's `value` as bytes.
    pub fn colour(&self, value: &[Number]) -> [u8; 4] {
        let scale = if self.is_float() { 255.0 } else { 1.0 };
        match *value {
            [Number::Int(packed)] => ((packed as u32) << 8 | 0xff).to_be_bytes(),
            _ => [0, 1, 2, 3].map(|lane| value.get(lane).map_or(255, |lane| (lane.real() * scale).round() as u8)),
        }
    }

    /// `value` as it would be written.
    pub fn spell(&self, value: &[Number]) -> String {
        let is_single = self.element.number().is_some_and(|number| number.scalar == Scalar::Float);
        match (&self.control, self.colour(value)) {
            (Control::Choices(names), _) => names[value[0].real() as usize].clone(),
            (Control::Switch, _) => (value[0].real() != 0.0).to_string(),
            (Control::Colour, [r, g, b, 255]) => format!("#{r:02x}{g:02x}{b:02x}"),
            (Control::Colour, rgba) => format!("#{:08x}", u32::from_be_bytes(rgba)),
            (Control::Sliders, _) => {
                let spell =
                    |lane: &Number| if is_single { format!("{:?}", lane.real() as f32) } else { lane.to_string() };
                value.iter().map(spell).collect::<Vec<_>>().join(",")
            }
        }
    }

    /// Its present value as it would be written, and then read.
    pub fn literal(&self, values: &Values) -> Literal {
        let value = self.value(values);
        self.spell(&value).parse().unwrap_or(Literal::Numbers(value))
    }

    /// Whether its present value is written differently from its default.
    pub fn is_changed(&self, values: &Values) -> bool {
        self.spell(&self.value(values)) != self.spell(&self.default)
    }

    /// The words of a pragma that makes its present value the default, and leaves its control as it is.
    pub fn setting(&self, values: &Values) -> String {
        format!("param {} {}", self.name, self.spell(&self.value(values)))
    }

    /// The whole line that declares it with its present value.
    pub fn pragma(&self, values: &Values) -> String {
        let control = match (&self.control, self.range) {
            (Control::Choices(names), _) => format!(" choices={}", names.join(",")),
            (_, Some((low, high))) => format!(" {low}..{high}{}", if self.log { " log" } else { "" }),
            (_, None) => String::new(),
        };
        format!("#pragma pixcl {}{control}", self.setting(values))
    }
}

/// The index of the choice that `literal` names or numbers.
fn choose(names: &[String], literal: &Literal) -> Result<usize, String> {
    let is_chosen = |(index, name): (usize, &String)| match literal {
        Literal::Choice(word) => word.eq_ignore_ascii_case(name),
        Literal::Numbers(numbers) => matches!(numbers[..], [number] if number.real() == index as f64),
        Literal::Colour(_) | Literal::Switch(_) => false,
    };
    names.iter().enumerate().position(is_chosen).ok_or_else(|| format!("the choices are {}", names.join(", ")))
}

impl Plan {
    /// Checks the values that were given with the sketch, as names and texts.
    pub fn values(&self, given: &[(String, String)]) -> Result<Values> {
        let mut values = Values::new();
        for (name, text) in given {
            let refuse = |explanation| UsageError::BadValue { name: name.clone(), value: text.clone(), explanation };
            values.insert(name.clone(), self.read_value(name, text).map_err(refuse)?);
        }
        Ok(values)
    }

    pub fn param_named(&self, name: &str) -> Option<&Param> {
        self.params.iter().find(|param| param.name == name)
    }

    pub fn read_value(&self, name: &str, text: &str) -> Result<Literal, String> {
        let Some(param) = self.param_named(name) else {
            return Err(suggest::unknown("parameter", name, self.params.iter().map(|param| param.name.as_str())));
        };
        let literal = text.parse()?;
        param.fit(&literal)?;
        Ok(literal)
    }
}
