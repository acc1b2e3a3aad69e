//! Arrays as NumPy's `.npy` files.

use std::{fmt, io};

use npyz::{DType, Endianness, NpyHeader, TypeStr};
use serde::{Deserialize, Serialize};

use super::{ArrayType, Extent, Member};
use crate::{
    Size,
    sketch::{number::Scalar, signature::Element},
};

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
const MAX_HEADER: usize = 10_000;
/// The parser's time doubles with each level of brackets, and grows faster still with braces.
const MAX_NESTING: usize = 10;

/// What a file's header says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    shape: Vec<usize>,
    is_fortran: bool,
    /// The fields of each item. An item that is a plain number has one, with no name.
    fields: Vec<Field>,
    item_bytes: usize,
    /// Where the items begin in the file.
    start: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Field {
    name: String,
    offset: usize,
    /// NumPy's name for its type, such as `float32`.
    type_name: String,
    count: usize,
    is_big_endian: bool,
}

impl Scalar {
    /// NumPy's letter for its kind.
    fn numpy_kind(self) -> char {
        match self.limits() {
            None => 'f',
            Some((0, _)) => 'u',
            Some(_) => 'i',
        }
    }

    fn numpy_type(self) -> TypeStr {
        format!("<{}{}", self.numpy_kind(), self.bytes()).parse().expect("NumPy has each of OpenCL's scalars")
    }
}

fn type_name(of_type: &TypeStr) -> String {
    let bits = of_type.size_field().saturating_mul(8);
    match of_type.type_char().to_str() {
        "f" => format!("float{bits}"),
        "u" => format!("uint{bits}"),
        "i" => format!("int{bits}"),
        "c" => format!("complex{bits}"),
        "b" => "bool".into(),
        _ => of_type.to_string(),
    }
}

/// Adds the fields of `count` values of `dtype`, which start at `offset` and are called `name`.
fn list_fields(dtype: &DType, name: &str, mut offset: usize, count: usize, fields: &mut Vec<Field>) {
    match dtype {
        // A record's padding has no name.
        DType::Plain(of_type) if of_type.type_char().to_str() == "V" && (name.is_empty() || name.ends_with('.')) => {}
        DType::Plain(of_type) => {
            let is_big_endian = of_type.endianness() == Endianness::Big;
            fields.push(Field { name: name.into(), offset, type_name: type_name(of_type), count, is_big_endian });
        }
        DType::Array(length, inner) => list_fields(inner, name, offset, count.saturating_mul(*length as usize), fields),
        DType::Record(members) => {
            for member in members {
                let path = if name.is_empty() { member.name.clone() } else { format!("{name}.{}", member.name) };
                list_fields(&member.dtype, &path, offset, count, fields);
                offset = offset.saturating_add(member.dtype.num_bytes().unwrap_or_default());
            }
        }
    }
}

/// Refuses a header that is too long or too deep to be parsed quickly.
fn check_limits(file: &[u8]) -> Result<(), String> {
    let (length, rest) = match *file.get(MAGIC.len()..).unwrap_or_default() {
        [1, _, low, high, ref rest @ ..] => (u16::from_le_bytes([low, high]).into(), rest),
        [_, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]) as usize, rest),
        _ => return Ok(()),
    };
    if length > MAX_HEADER {
        return Err(format!("its header is past the limit of {MAX_HEADER} bytes"));
    }
    let mut depth = 0usize;
    let mut quote = None;
    for &byte in rest.iter().take(length) {
        match (quote, byte) {
            // An escape could hide the end of a string.
            (_, b'\\') => return Err("its header has a backslash, which no field of a struct has in its name".into()),
            (Some(open), _) if byte == open => quote = None,
            (Some(_), _) => {}
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'{') if depth > 0 => return Err("its header is damaged: it has a dictionary in another".into()),
            (None, b'{' | b'[' | b'(') => depth += 1,
            (None, b'}' | b']' | b')') => depth = depth.saturating_sub(1),
            (None, _) => {}
        }
        if depth > MAX_NESTING {
            return Err(format!("its header is past the limit of {MAX_NESTING} levels of brackets"));
        }
    }
    Ok(())
}

impl Header {
    /// Reads the header of `file`, and checks that the items are all there.
    pub fn parse(file: &[u8]) -> Result<Self, String> {
        check_limits(file)?;
        let mut rest = file;
        let header = NpyHeader::from_reader(&mut rest).map_err(|error| format!("its header is damaged: {error}"))?;
        let item_bytes = header.dtype().num_bytes().ok_or("it holds Python objects, not numbers")?;
        let shape: Vec<_> = header.shape().iter().map(|&side| side as usize).collect();
        if shape.iter().fold(item_bytes, |bytes, &side| bytes.saturating_mul(side)) > rest.len() {
            return Err("the file is cut short".into());
        }
        let mut fields = Vec::new();
        list_fields(&header.dtype(), "", 0, 1, &mut fields);
        let is_fortran = header.order() == npyz::Order::Fortran;
        Ok(Self { shape, is_fortran, fields, item_bytes, start: file.len() - rest.len() })
    }

    /// Its length, if it is a list for a buffer of `element`s and not a picture.
    pub fn list_length(&self, element: &Element) -> Option<usize> {
        match (&self.shape[..], element.number()) {
            (&[length], _) => Some(length),
            (&[length, lanes], Some(number)) if lanes == number.lanes && lanes > 1 => Some(length),
            _ => None,
        }
        .filter(|&length| length > 0)
    }

    /// The size of the picture that its first two axes make, if they make one.
    pub fn size(&self) -> Option<Size> {
        let &[rows, columns, ..] = &self.shape[..] else { return None };
        Size::new(columns.try_into().ok()?, rows.try_into().ok()?).checked().ok()
    }

    pub fn has_bytes(&self) -> bool {
        self.fields.iter().all(|field| field.type_name == "uint8")
    }

    /// Whether it has the numbers that `other` has. Axes of length 1 don't count.
    fn matches(&self, other: &Self) -> bool {
        let axes = |header: &Self| header.shape.iter().copied().filter(|&side| side != 1).collect::<Vec<_>>();
        let is_same = |(one, other): (&Field, &Field)| {
            one.name == other.name && one.type_name == other.type_name && one.count == other.count
        };
        axes(self) == axes(other)
            && self.fields.len() == other.fields.len()
            && self.fields.iter().zip(&other.fields).all(is_same)
    }

    /// The item of `file` that comes at this `position` when the last axis is counted fastest.
    fn item<'a>(&self, file: &'a [u8], position: usize) -> &'a [u8] {
        let mut index = position;
        if self.is_fortran {
            let mut rest = position;
            index = 0;
            for side in self.shape.iter().rev() {
                index = index * side + rest % side;
                rest /= side;
            }
        }
        &file[self.start + index * self.item_bytes..][..self.item_bytes]
    }

    /// The items of `file` as a device holds an array of the `wanted` type. The error is the type that it would need.
    pub fn convert(&self, file: &[u8], wanted: &ArrayType) -> Result<Vec<u8>, Self> {
        let needed = wanted.header();
        if !self.matches(&needed) {
            return Err(needed);
        }
        let items_in_cell = if wanted.is_record() { 1 } else { wanted.members[0].count };
        let mut bytes = vec![0; wanted.extent.cells() * wanted.cell_bytes];
        for position in 0..wanted.extent.cells() {
            let cell = &mut bytes[wanted.extent.cell_at(position) * wanted.cell_bytes..];
            for lane in 0..items_in_cell {
                let item = self.item(file, position * items_in_cell + lane);
                for (field, Member { offset, scalar, .. }) in self.fields.iter().zip(&wanted.members) {
                    let numbers = &mut cell[offset + lane * scalar.bytes()..][..field.count * scalar.bytes()];
                    numbers.copy_from_slice(&item[field.offset..][..numbers.len()]);
                    if field.is_big_endian {
                        for number in numbers.chunks_exact_mut(scalar.bytes()) {
                            number.reverse();
                        }
                    }
                }
            }
        }
        Ok(bytes)
    }
}

/// As NumPy would say it: `float32 of shape (180, 320, 4)`.
impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let spell = |Field { name, type_name, count, .. }: &Field| match count {
            1 => format!("{name}: {type_name}"),
            _ => format!("{name}: {count} x {type_name}"),
        };
        match &self.fields[..] {
            [only] if only.name.is_empty() => f.write_str(&only.type_name)?,
            fields => write!(f, "{{{}}}", fields.iter().map(spell).collect::<Vec<_>>().join(", "))?,
        }
        let sides: Vec<_> = self.shape.iter().map(usize::to_string).collect();
        write!(f, " of shape ({}{})", sides.join(", "), if sides.len() == 1 { "," } else { "" })
    }
}

impl ArrayType {
    fn numpy_shape(&self) -> Vec<usize> {
        let mut shape = match self.extent {
            Extent::Grid(Size { width, height }, _) => vec![height as usize, width as usize],
            Extent::List(length) => vec![length],
        };
        if !self.is_record() && self.members[0].count > 1 {
            shape.push(self.members[0].count);
        }
        shape
    }

    /// A struct keeps its padding, so that each item has the bytes that the device has.
    fn dtype(&self) -> DType {
        if !self.is_record() {
            return DType::Plain(self.members[0].scalar.numpy_type());
        }
        let padding = |bytes: usize| {
            let dtype = DType::Plain(format!("|V{bytes}").parse().expect("any length is valid"));
            (bytes > 0).then_some(npyz::Field { name: String::new(), dtype })
        };
        let mut fields = Vec::new();
        let mut end = 0;
        for Member { name, offset, scalar, count } in &self.members {
            let plain = DType::Plain(scalar.numpy_type());
            let dtype = if *count == 1 { plain } else { DType::Array(*count as u64, plain.into()) };
            fields.extend(padding(offset - end));
            fields.push(npyz::Field { name: name.clone(), dtype });
            end = offset + count * scalar.bytes();
        }
        fields.extend(padding(self.cell_bytes - end));
        DType::Record(fields)
    }

    fn header(&self) -> Header {
        let dtype = self.dtype();
        let mut fields = Vec::new();
        list_fields(&dtype, "", 0, 1, &mut fields);
        let item_bytes = dtype.num_bytes().unwrap_or_default();
        Header { shape: self.numpy_shape(), is_fortran: false, fields, item_bytes, start: 0 }
    }
}

impl super::Array {
    #[cfg_attr(not(any(feature = "cli", test)), expect(dead_code, reason = "only the program dumps an array"))]
    pub fn write_npy(&self, file: impl io::Write) -> io::Result<()> {
        use npyz::WriterBuilder;
        let ArrayType { extent, members, cell_bytes } = &self.of_type;
        let shape: Vec<_> = self.of_type.numpy_shape().into_iter().map(|side| side as u64).collect();
        let options = npyz::WriteOptions::new_header_only().dtype(self.of_type.dtype()).shape(&shape);
        let mut file = options.writer(file).write_header_only()?;
        let is_record = self.of_type.is_record();
        for position in 0..extent.cells() {
            let cell = &self.bytes[extent.cell_at(position) * cell_bytes..][..*cell_bytes];
            file.write_all(if is_record { cell } else { members[0].within(cell) })?;
        }
        file.flush()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use strum::VariantArray;

    use super::*;
    use crate::sketch::{Order, array::Array};

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_array_comes_back_as_it_was_written(
            scalar in proptest::sample::select(Scalar::VARIANTS),
            (width, height, count) in (1..6u32, 1..6u32, 1..5usize),
            order in proptest::sample::select(Order::VARIANTS),
            name in "(pos)?",
        ) {
            let cell_bytes = count * scalar.bytes();
            let members = vec![Member { name, offset: 0, scalar, count }];
            let of_type = ArrayType { extent: Extent::Grid(Size::new(width, height), order), members, cell_bytes };
            let bytes: Vec<_> = (0..of_type.extent.cells() * cell_bytes).map(|at| at as u8).collect();
            let array = Array { of_type, bytes };
            let mut file = Vec::new();
            array.write_npy(&mut file).unwrap();
            prop_assert_eq!(Header::parse(&file).unwrap().convert(&file, &array.of_type), Ok(array.bytes));
            prop_assert!(Header::parse(&file[..file.len() - 1]).is_err());
        }
    }
}
