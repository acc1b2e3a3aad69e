//! What `palette` pragmas set: the palette, the dither and its strength.

use serde::{Deserialize, Serialize};

use super::Choice;

/// Each part is `None` where nothing sets it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mapping {
    pub palette: Option<Choice>,
    /// The side of the Bayer matrix, or 1 for no dither.
    pub dither: Option<u32>,
    pub strength: Option<f64>,
}

impl Mapping {
    pub fn dither(&self) -> u32 {
        self.dither.unwrap_or(1)
    }

    pub fn strength(&self) -> f64 {
        self.strength.unwrap_or(1.0)
    }
}

#[cfg(feature = "window")]
impl Mapping {
    /// The same with every part set, to its default where it was not.
    pub fn completed(&self) -> Self {
        Self {
            palette: self.palette.clone().or(Some(Choice::None)),
            dither: Some(self.dither()),
            strength: Some(self.strength()),
        }
    }

    /// This, with the parts that it leaves open taken from `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            palette: self.palette.or(other.palette),
            dither: self.dither.or(other.dither),
            strength: self.strength.or(other.strength),
        }
    }

    /// The parts that this sets to something else than `other` comes to.
    pub fn beyond(&self, other: &Self) -> Self {
        let other = other.completed();
        Self {
            palette: self.palette.clone().filter(|palette| Some(palette) != other.palette.as_ref()),
            dither: self.dither.filter(|&dither| Some(dither) != other.dither),
            strength: self.strength.filter(|&strength| Some(strength) != other.strength),
        }
    }

    /// The same, with a file's path as it holds in any folder.
    pub fn with_absolute_path(mut self) -> Self {
        if let Some(Choice::File(path)) = &mut self.palette
            && let Ok(absolute) = std::path::absolute(&path)
        {
            *path = absolute;
        }
        self
    }

    /// The words of the pragma that sets these parts, unless there are none.
    pub fn pragma(&self) -> Option<String> {
        let words = [
            self.palette.as_ref().map(Choice::spell),
            self.dither.map(|side| format!("dither={}", super::dither_name(side))),
            self.strength.map(|strength| format!("strength={strength}")),
        ];
        let words: Vec<_> = words.into_iter().flatten().collect();
        (!words.is_empty()).then(|| format!("palette {}", words.join(" ")))
    }
}
