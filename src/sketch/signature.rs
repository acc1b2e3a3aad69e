//! A kernel's arguments, as the device's compiler saw them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::number::{Number, NumberType, Scalar};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// The name in the source.
    pub name: String,
    /// The name that the driver knows it by.
    pub symbol: String,
    pub args: Vec<Argument>,
    /// From `reqd_work_group_size`.
    pub group: Option<[usize; 2]>,
    /// Whether it has a guard, so that its launch can be padded to whole groups.
    pub is_guarded: bool,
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
    Number(NumberType),
    /// With no `fields`, its declaration couldn't be read, and it is taken as numbers of 4 bytes.
    Struct {
        name: String,
        bytes: usize,
        fields: Vec<Field>,
    },
}

/// One scalar in a struct, however deep.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    /// The way to its member, such as `body.pos`. The scalars of a vector or of a plain array share it.
    pub name: String,
    pub offset: usize,
    pub scalar: Scalar,
}

impl Field {
    fn unnamed(offset: usize, scalar: Scalar) -> Self {
        Self { name: String::new(), offset, scalar }
    }
}

/// A struct whose members are only renamed is the same, so its buffer keeps its state.
impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        self.offset == other.offset && self.scalar == other.scalar
    }
}

impl Element {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Number(number) => number.bytes(),
            Self::Struct { bytes, .. } => *bytes,
        }
    }

    pub fn number(&self) -> Option<NumberType> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Struct { .. } => None,
        }
    }

    /// How many written numbers make one element.
    pub fn lanes(&self) -> usize {
        match self {
            Self::Number(number) => number.lanes,
            Self::Struct { bytes, fields, .. } if fields.is_empty() => bytes.div_ceil(4),
            Self::Struct { fields, .. } => fields.len(),
        }
    }

    /// Where the written number at `lane` goes, if that is known.
    pub fn field(&self, lane: usize) -> Option<Field> {
        match self {
            &Self::Number(NumberType { scalar, .. }) => Some(Field::unnamed(lane * scalar.bytes(), scalar)),
            Self::Struct { fields, .. } => fields.get(lane).cloned(),
        }
    }

    /// Elements from `values`. Where the field isn't known, `1` is an `int` and `1.0` a `float`.
    pub fn encode(&self, values: &[Number]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for element in values.chunks(self.lanes()) {
            let start = bytes.len();
            for (lane, &value) in element.iter().enumerate() {
                let scalar = if matches!(value, Number::Int(_)) { Scalar::Int } else { Scalar::Float };
                let field = self.field(lane).unwrap_or(Field::unnamed(4 * lane, scalar));
                bytes.resize(start + field.offset, 0);
                field.scalar.encode(value, &mut bytes);
            }
            bytes.resize(start + self.bytes(), 0);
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

impl Kind {
    /// Whether the compiler lets a kernel write it.
    pub fn is_writable(&self) -> bool {
        matches!(self, Self::Image { writable: true, .. } | Self::Pointer { writable: true, .. })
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
