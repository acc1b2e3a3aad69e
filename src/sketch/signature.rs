//! A kernel's arguments, as the device's compiler saw them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::number::{Num, Number, Scalar};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// The name in the source.
    pub name: String,
    /// The name that the driver knows it by.
    pub symbol: String,
    pub args: Vec<Argument>,
    /// From `reqd_work_group_size`.
    pub group: Option<[usize; 2]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Value(Element),
    /// To `global` or `constant` memory.
    Pointer {
        element: Element,
        writable: bool,
    },
    Local(Element),
    Image {
        readable: bool,
        writable: bool,
    },
    Sampler,
    /// A type that pixcl has nothing to give, such as `image3d_t`.
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Element {
    Number(Number),
    Struct { name: String, bytes: usize },
}

impl Element {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Number(number) => number.bytes(),
            Self::Struct { bytes, .. } => *bytes,
        }
    }

    pub fn number(&self) -> Option<Number> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Struct { .. } => None,
        }
    }

    /// How many written numbers make one element. A struct is taken as 4-byte fields.
    pub fn lanes(&self) -> usize {
        self.number().map_or(self.bytes().div_ceil(4), |number| number.lanes)
    }

    /// Elements from `values`. In a struct, `1` is an `int` field and `1.0` a `float`.
    pub fn encode(&self, values: &[Num]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for element in values.chunks(self.lanes()) {
            let end = bytes.len() + self.bytes();
            match self {
                Self::Number(number) => number.encode(element, &mut bytes),
                Self::Struct { .. } => element.iter().for_each(|&field| {
                    if matches!(field, Num::Int(_)) { Scalar::Int } else { Scalar::Float }.encode(field, &mut bytes);
                }),
            }
            bytes.resize(end, 0);
        }
        bytes
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Struct { name, .. } => name.fmt(f),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Value(element) => element.fmt(f),
            Self::Pointer { element, writable } => write!(f, "{}{element}*", if *writable { "" } else { "const " }),
            Self::Local(element) => write!(f, "local {element}*"),
            Self::Image { writable: false, .. } => f.write_str("read_only image"),
            Self::Image { readable: false, .. } => f.write_str("write_only image"),
            Self::Image { .. } => f.write_str("read_write image"),
            Self::Sampler => f.write_str("sampler_t"),
            Self::Other(name) => name.fmt(f),
        }
    }
}
