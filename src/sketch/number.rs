//! OpenCL's number types, values as users write them, and the bytes that a kernel gets.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum Scalar {
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Float,
    Double,
    Half,
}

impl Scalar {
    pub fn bytes(self) -> usize {
        match self {
            Self::Char | Self::UChar => 1,
            Self::Short | Self::UShort | Self::Half => 2,
            Self::Int | Self::UInt | Self::Float => 4,
            Self::Long | Self::ULong | Self::Double => 8,
        }
    }

    /// The least and greatest value, for an integer type.
    pub fn limits(self) -> Option<(i128, i128)> {
        let values = 1i128 << (8 * self.bytes());
        match self {
            Self::Float | Self::Double | Self::Half => None,
            Self::UChar | Self::UShort | Self::UInt | Self::ULong => Some((0, values - 1)),
            _ => Some((-values / 2, values / 2 - 1)),
        }
    }

    pub fn is_float(self) -> bool {
        self.limits().is_none()
    }

    /// Appends `value` as this type. Integers wrap and fractions are cut, as in a C cast.
    pub fn encode(self, value: Number, bytes: &mut Vec<u8>) {
        match (self, value) {
            (Self::Float, _) => bytes.extend((value.real() as f32).to_le_bytes()),
            (Self::Double, _) => bytes.extend(value.real().to_le_bytes()),
            (Self::Half, _) => bytes.extend(half::f16::from_f64(value.real()).to_le_bytes()),
            (_, Number::Int(whole)) => bytes.extend(&whole.to_le_bytes()[..self.bytes()]),
            (_, Number::Real(real)) => self.encode(Number::Int(real as i128), bytes),
        }
    }

    /// The value in `bytes`, which are as many as this type has.
    pub fn decode(self, bytes: &[u8]) -> Number {
        match (self, self.limits()) {
            (Self::Float, _) => Number::Real(bytemuck::pod_read_unaligned::<f32>(bytes).into()),
            (Self::Half, _) => Number::Real(half::f16::from_bits(bytemuck::pod_read_unaligned(bytes)).into()),
            (_, None) => Number::Real(bytemuck::pod_read_unaligned(bytes)),
            (_, Some((least, greatest))) => {
                let unsigned = bytes.iter().rev().fold(0, |high, &byte| high << 8 | i128::from(byte));
                Number::Int(if unsigned > greatest { unsigned + 2 * least } else { unsigned })
            }
        }
    }

    /// Whether any of the values in `bytes` is a NaN.
    pub fn has_nan(self, bytes: &[u8]) -> bool {
        match self {
            Self::Float => bytes.as_chunks().0.iter().any(|&it| f32::from_le_bytes(it).is_nan()),
            Self::Double => bytes.as_chunks().0.iter().any(|&it| f64::from_le_bytes(it).is_nan()),
            Self::Half => bytes.as_chunks().0.iter().any(|&it| half::f16::from_le_bytes(it).is_nan()),
            _ => false,
        }
    }

    /// The values in `bytes`, with commas between them.
    #[cfg(feature = "window")]
    pub fn spell(self, bytes: &[u8]) -> String {
        let spell = |bytes| match self.decode(bytes) {
            Number::Int(whole) => whole.to_string(),
            Number::Real(real) => self.spell_real(real),
        };
        bytes.chunks_exact(self.bytes()).map(spell).collect::<Vec<_>>().join(", ")
    }

    /// `value` with as few digits as tell it from its neighbours in this type.
    #[cfg(feature = "window")]
    pub fn spell_real(self, value: f64) -> String {
        // Unlike `Display`, `Debug` has an exponent for the very large and the very small.
        let text =
            if matches!(self, Self::Float | Self::Half) { format!("{:?}", value as f32) } else { format!("{value:?}") };
        text.trim_end_matches(".0").into()
    }

    /// `value`, if this type can hold it.
    pub fn admit(self, value: Number) -> Result<Number, String> {
        let Some((least, greatest)) = self.limits() else { return Ok(Number::Real(value.real())) };
        let whole = match value {
            Number::Int(whole) => whole,
            Number::Real(real) if real.fract() == 0.0 => real as i128,
            Number::Real(_) => return Err(format!("{value} is not a whole number, which {self} needs")),
        };
        if !(least..=greatest).contains(&whole) {
            return Err(format!("{value} is outside {least}..{greatest}, the range of {self}"));
        }
        Ok(Number::Int(whole))
    }
}

/// A scalar or vector type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NumberType {
    pub scalar: Scalar,
    pub lanes: usize,
}

impl NumberType {
    pub const LANES: [usize; 6] = [1, 2, 3, 4, 8, 16];

    /// The type with this name, as a source or a driver spells it.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.replace("unsigned ", "u").replace("signed ", "");
        let name = if name == "unsigned" { "uint" } else { name.trim_end_matches(" int") };
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let lanes = if stem == name { 1 } else { name[stem.len()..].parse().ok().filter(|&lanes| lanes > 1)? };
        let scalar = stem.parse().ok()?;
        Self::LANES.contains(&lanes).then_some(Self { scalar, lanes })
    }

    /// A 3-vector takes the room of a 4-vector.
    pub fn bytes(self) -> usize {
        self.scalar.bytes() * self.lanes.next_power_of_two()
    }

    /// Appends one value of this type. Lanes that `values` doesn't reach are zero.
    pub fn encode(self, values: &[Number], bytes: &mut Vec<u8>) {
        let end = bytes.len() + self.bytes();
        for &value in values.iter().take(self.lanes) {
            self.scalar.encode(value, bytes);
        }
        bytes.resize(end, 0);
    }
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.scalar)?;
        if self.lanes > 1 { write!(f, "{}", self.lanes) } else { Ok(()) }
    }
}

/// One number. Integers are kept apart, because a double can't hold every `ulong`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Number {
    Int(i128),
    Real(f64),
}

impl Number {
    pub fn real(self) -> f64 {
        match self {
            Self::Int(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }
}

impl From<i32> for Number {
    fn from(whole: i32) -> Self {
        Self::Int(whole.into())
    }
}

/// Reads a number as C writes it, suffix and all.
impl FromStr for Number {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_ascii_lowercase().replace('−', "-");
        let digits = lower.trim_end_matches(['u', 'l']);
        let number = match digits.strip_prefix("0x") {
            Some(hex) => i128::from_str_radix(hex, 16).ok().map(Self::Int),
            None => digits.parse().ok().map(Self::Int).or_else(|| {
                lower
                    .strip_suffix('f')
                    .unwrap_or(&lower)
                    .parse()
                    .ok()
                    .filter(|real: &f64| real.is_finite())
                    .map(Self::Real)
            }),
        };
        number.ok_or_else(|| format!("`{text}` is not a number"))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(whole) => write!(f, "{whole}"),
            Self::Real(real) => write!(f, "{real:?}"),
        }
    }
}

/// A value as written in a pragma or after `--set`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Literal {
    Numbers(Vec<Number>),
    Colour([u8; 4]),
    Switch(bool),
    /// A word, which only a parameter with a choice of that name takes.
    Choice(String),
}

impl FromStr for Literal {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if let Some(digits) = text.strip_prefix('#') {
            let long =
                if digits.len() == 3 { digits.chars().flat_map(|c| [c, c]).collect() } else { digits.to_owned() };
            return hex_colour(&long)
                .map(Self::Colour)
                .ok_or_else(|| format!("`{text}` is not a colour: write #rrggbb"));
        }
        match text.to_ascii_lowercase().parse() {
            Ok(on) => Ok(Self::Switch(on)),
            Err(_) if is_word(text) => Ok(Self::Choice(text.into())),
            Err(_) => {
                text.trim_matches(['(', ')']).split(',').map(str::parse).collect::<Result<_, _>>().map(Self::Numbers)
            }
        }
    }
}

fn is_word(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

/// `rrggbb` or `rrggbbaa`.
pub fn hex_colour(digits: &str) -> Option<[u8; 4]> {
    if digits.starts_with('+') {
        return None;
    }
    let value = u32::from_str_radix(digits, 16).ok()?;
    match digits.len() {
        6 => Some((value << 8 | 0xff).to_be_bytes()),
        8 => Some(value.to_be_bytes()),
        _ => None,
    }
}

impl Literal {
    /// The lanes of a value of type `number`. One number fills them all.
    pub fn fit(&self, number: NumberType) -> Result<Vec<Number>, String> {
        let lanes = match *self {
            Self::Choice(ref word) => return Err(format!("`{word}` is not a number, a #rrggbb colour, true or false")),
            Self::Switch(on) => vec![Number::Int(on.into())],
            Self::Numbers(ref values) => values.clone(),
            Self::Colour(rgba) if matches!(number.lanes, 3 | 4) => (rgba[..number.lanes].iter())
                .map(|&byte| {
                    if number.scalar.is_float() {
                        Number::Real(f64::from(byte) / 255.0)
                    } else {
                        Number::Int(byte.into())
                    }
                })
                .collect(),
            Self::Colour([r, g, b, _]) if number.lanes == 1 && matches!(number.scalar, Scalar::Int | Scalar::UInt) => {
                vec![Number::Int(u32::from_be_bytes([0, r, g, b]).into())]
            }
            Self::Colour(_) => return Err(format!("a colour needs a 3-vector, a 4-vector or a uint, not {number}")),
        };
        if lanes.len() != 1 && lanes.len() != number.lanes {
            let hint = if number.lanes == 1 { " (the decimal mark is a point)" } else { "" };
            return Err(format!("{} numbers don't fit {number}{hint}", lanes.len()));
        }
        lanes.iter().cycle().take(number.lanes).map(|&value| number.scalar.admit(value)).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn bytes(text: &str, type_name: &str) -> Result<Vec<u8>, String> {
        let number = NumberType::named(type_name).unwrap();
        let mut bytes = Vec::new();
        number.encode(&text.parse::<Literal>()?.fit(number)?, &mut bytes);
        Ok(bytes)
    }

    #[test]
    fn values_become_the_declared_type() {
        assert_eq!(bytes("1.5f", "float").unwrap(), 1.5f32.to_le_bytes());
        assert_eq!(bytes("-2", "short2").unwrap(), [0xfe, 0xff, 0xfe, 0xff]);
        assert_eq!(bytes("#ff8001", "uchar3").unwrap(), [255, 128, 1, 0]);
        assert_eq!(bytes("#f80", "unsigned int").unwrap(), 0xff8800u32.to_le_bytes());
        assert_eq!(bytes("True", "half").unwrap(), [0, 0x3c]);
        assert_eq!(bytes("18446744073709551615", "ulong").unwrap(), [255; 8]);
    }

    #[test]
    fn values_that_would_change_are_refused() {
        assert!(bytes("256", "uchar").unwrap_err().contains("outside 0..255"));
        assert!(bytes("1.5", "int").unwrap_err().contains("whole number"));
        assert!(bytes("1,5", "float").unwrap_err().contains("decimal mark"));
        assert!(bytes("nan", "float").unwrap_err().contains("not a number"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn printed_numbers_read_back(whole: i64, real in -1e30..1e30f64) {
            for number in [Number::Int(whole.into()), Number::Real(real)] {
                prop_assert_eq!(number.to_string().parse(), Ok(number));
            }
        }
    }
}
