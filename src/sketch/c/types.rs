//! C's types, and where a struct keeps its numbers.

use crate::sketch::{
    number::{NumberType, Scalar},
    signature::Field,
};

/// The most scalars that a struct may have for pixcl to list them.
const MAX_FIELDS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type<'a> {
    Number(NumberType),
    Pointer(&'a Type<'a>),
    /// The length is missing where it isn't a constant that pixcl can work out.
    Array(&'a Type<'a>, Option<usize>),
    Struct(&'a Struct<'a>),
    /// A struct that was named before it was defined.
    Tag(&'a str),
    /// An image, a sampler, `void`, or a type that pixcl doesn't know.
    Other,
}

#[derive(Debug)]
pub struct Struct<'a> {
    pub members: &'a [Member<'a>],
    /// A union or a packed struct has none.
    layout: Option<Extent>,
}

/// Two structs are the same type only if they come from the same definition.
impl PartialEq for Struct<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    pub name: &'a str,
    pub of_type: Type<'a>,
    pub attributes: Attributes,
}

/// What `__attribute__` says about the layout of a type or a member.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    /// The alignment that `aligned(N)` asks for, or 0.
    pub align: usize,
    /// Whether there is an attribute whose effect pixcl doesn't know, such as `packed`.
    pub has_unknown: bool,
}

#[derive(Clone, Copy, Debug)]
struct Extent {
    bytes: usize,
    align: usize,
    /// How many structs deep it goes.
    depth: usize,
}

impl<'a> Struct<'a> {
    const MAX_DEPTH: usize = 32;

    pub fn new(members: &'a [Member<'a>], attributes: Attributes) -> Self {
        Self { members, layout: Self::lay_out(members, attributes, |_, _| {}) }
    }

    /// Places the members by C's rules, and tells `visit` the offset of each.
    fn lay_out(members: &[Member<'a>], own: Attributes, mut visit: impl FnMut(&Member<'a>, usize)) -> Option<Extent> {
        let mut whole = Extent { bytes: 0, align: own.align.max(1), depth: 1 };
        for member in members {
            let layout = member.of_type.layout()?;
            if member.attributes.has_unknown {
                return None;
            }
            let align = layout.align.max(member.attributes.align);
            let offset = whole.bytes.checked_next_multiple_of(align)?;
            visit(member, offset);
            whole.bytes = offset.checked_add(layout.bytes)?;
            whole.align = whole.align.max(align);
            whole.depth = whole.depth.max(layout.depth + 1);
        }
        whole.bytes = whole.bytes.checked_next_multiple_of(whole.align)?;
        (!own.has_unknown && whole.bytes > 0 && whole.depth <= Self::MAX_DEPTH).then_some(whole)
    }
}

impl<'a> Type<'a> {
    pub const fn scalar(scalar: Scalar) -> Self {
        Self::Number(NumberType { scalar, lanes: 1 })
    }

    /// The type that OpenCL C itself has under this name.
    pub fn built_in(name: &str) -> Option<Self> {
        let is_handle = name.ends_with("_t") && ["image", "sampler", "event"].iter().any(|it| name.starts_with(it));
        match name {
            "size_t" | "uintptr_t" => Some(Self::scalar(Scalar::ULong)),
            "ptrdiff_t" | "intptr_t" => Some(Self::scalar(Scalar::Long)),
            "bool" => Some(Self::scalar(Scalar::UChar)),
            "void" => Some(Self::Other),
            _ if is_handle => Some(Self::Other),
            _ => NumberType::named(name).map(Self::Number),
        }
    }

    /// What a pointer points to, or what an array holds.
    pub fn element(self) -> Option<Self> {
        match self {
            Self::Pointer(element) | Self::Array(element, _) => Some(*element),
            _ => None,
        }
    }

    pub fn bytes(self) -> Option<usize> {
        self.layout().map(|layout| layout.bytes)
    }

    fn layout(self) -> Option<Extent> {
        match self {
            Self::Number(number) => Some(Extent { bytes: number.bytes(), align: number.bytes(), depth: 0 }),
            Self::Array(element, length) => {
                let layout = element.layout()?;
                Some(Extent { bytes: layout.bytes.checked_mul(length?)?, ..layout })
            }
            Self::Struct(definition) => definition.layout,
            Self::Pointer(_) | Self::Tag(_) | Self::Other => None,
        }
    }

    /// Every scalar in the type, in order. There is no list if the layout isn't known, or if it would be too long.
    pub fn fields(self) -> Option<Vec<Field>> {
        let mut fields = Vec::new();
        self.layout()?;
        self.list_fields("", 0, &mut fields);
        (fields.len() <= MAX_FIELDS).then_some(fields)
    }

    /// Whether it is a scalar, or an array of them in any number of dimensions. Those make one field.
    fn is_scalars(self) -> bool {
        match self {
            Self::Array(element, _) => element.is_scalars(),
            _ => matches!(self, Self::Number(NumberType { lanes: 1, .. })),
        }
    }

    fn list_fields(self, name: &str, offset: usize, fields: &mut Vec<Field>) {
        if fields.len() > MAX_FIELDS {
            return;
        }
        match self {
            Self::Number(NumberType { scalar, lanes }) => {
                let field = |lane| Field { name: name.into(), offset: offset + lane * scalar.bytes(), scalar };
                fields.extend((0..lanes).map(field));
            }
            Self::Array(element, length) => {
                let step = element.bytes().unwrap_or_default();
                for index in 0..length.unwrap_or_default().min(MAX_FIELDS + 1) {
                    let path = if element.is_scalars() { name.into() } else { format!("{name}[{index}]") };
                    element.list_fields(&path, offset + index * step, fields);
                }
            }
            Self::Struct(definition) => {
                let visit = |member: &Member, within: usize| {
                    let path = format!("{name}.{}", member.name);
                    member.of_type.list_fields(path.trim_matches('.'), offset + within, fields);
                };
                Struct::lay_out(definition.members, Attributes::default(), visit);
            }
            Self::Pointer(_) | Self::Tag(_) | Self::Other => {}
        }
    }
}
