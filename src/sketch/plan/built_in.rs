//! The numbers that pixcl supplies to the arguments that are named for them.

use serde::{Deserialize, Serialize};

use crate::sketch::{number::NumberType, settings::Multiple};

#[derive(
    Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString, strum::VariantNames, Serialize, Deserialize,
)]
#[strum(serialize_all = "snake_case")]
pub enum BuiltIn {
    Time,
    Dt,
    Frame,
    Phase,
    Width,
    Height,
    Resolution,
    Mouse,
    PrevMouse,
    Seed,
    Iteration,
    PaletteSize,
    Loudness,
}

impl BuiltIn {
    /// Whether no `param` pragma may have this name. Stored sketches may have parameters with the newer names.
    pub fn is_reserved(name: &str) -> bool {
        name.parse().is_ok_and(|built_in: Self| !matches!(built_in, Self::PrevMouse | Self::Loudness))
    }

    /// The number that Shadertoy supplies under this name.
    pub fn of_shadertoy(name: &str) -> Option<Self> {
        match name {
            "iTime" => Some(Self::Time),
            "iTimeDelta" => Some(Self::Dt),
            "iFrame" => Some(Self::Frame),
            "iResolution" => Some(Self::Resolution),
            "iMouse" => Some(Self::Mouse),
            _ => None,
        }
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Resolution | Self::Mouse | Self::PrevMouse)
    }

    pub fn suits(self, number: NumberType) -> bool {
        number.lanes > 1 || !self.is_vector()
    }

    /// The side of the canvas that this `lane` of it holds, if it holds one.
    pub fn as_multiple(self, lane: usize) -> Option<Multiple> {
        match (self, lane) {
            (Self::Width, 0..4) | (Self::Resolution, 0) => Some(Multiple::WIDTH),
            (Self::Height, 0..4) | (Self::Resolution, 1) => Some(Multiple::HEIGHT),
            _ => None,
        }
    }
}
