//! What an array's numbers come to: their ranges, their spread, and those that are not finite.

use super::{Array, ArrayType, Member};
use crate::sketch::number::Number;

#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// One for each channel, or for each field of a struct.
    pub columns: Vec<Column>,
    /// The least and greatest finite value of the columns that a picture shows, if they have any.
    pub shown: Option<(f64, f64)>,
    /// How many of those values fall in each equal part of that range.
    pub histogram: [usize; Self::BINS],
    pub nans: usize,
    pub infinities: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    /// The least and greatest finite value, if there is any.
    pub range: Option<(f64, f64)>,
}

fn join(one: Option<(f64, f64)>, other: Option<(f64, f64)>) -> Option<(f64, f64)> {
    match (one, other) {
        (Some(one), Some(other)) => Some((one.0.min(other.0), one.1.max(other.1))),
        _ => one.or(other),
    }
}

/// How far apart two numbers are, unless they are the same.
fn distance(one: Number, other: Number) -> Option<f64> {
    if let (Number::Int(one), Number::Int(other)) = (one, other) {
        return (one != other).then(|| one.abs_diff(other) as f64);
    }
    let [one, other] = [one, other].map(Number::real);
    (one != other && !(one.is_nan() && other.is_nan())).then(|| (one - other).abs())
}

impl Summary {
    pub const BINS: usize = 48;
}

impl Array {
    fn columns(&self) -> Vec<Member> {
        let members = &self.of_type.members;
        let [Member { scalar, count: count @ 2..=4, .. }] = members[..] else { return members.clone() };
        if self.of_type.is_record() {
            return members.clone();
        }
        let channel =
            |(lane, name): (usize, char)| Member { name: name.into(), offset: lane * scalar.bytes(), scalar, count: 1 };
        "xyzw".chars().take(count).enumerate().map(channel).collect()
    }

    /// The numbers of `column`, counted along the rows.
    fn numbers<'a>(&'a self, column: &'a Member) -> impl Iterator<Item = Number> + 'a {
        let ArrayType { extent, cell_bytes, .. } = self.of_type;
        let cells = (0..extent.cells()).map(move |position| &self.bytes[extent.cell_at(position) * cell_bytes..]);
        let numbers = cells.flat_map(|cell| column.within(cell).chunks_exact(column.scalar.bytes()));
        numbers.map(|bytes| column.scalar.decode(bytes))
    }

    fn values<'a>(&'a self, column: &'a Member) -> impl Iterator<Item = f64> + 'a {
        self.numbers(column).map(Number::real)
    }

    /// The number of cells up to the last that is not all zeros. A buffer with no count is often far longer than that.
    pub fn used_cells(&self) -> usize {
        self.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last / self.of_type.cell_bytes + 1)
    }

    /// For each cell that differs from that of `other`, by how much it does. That is its largest difference as a share of
    /// the range that the same column has in this array. Every cell differs if the two have different shapes.
    pub fn differences(&self, other: &Self) -> Vec<f64> {
        if self.of_type == other.of_type && self.bytes == other.bytes {
            return Vec::new();
        }
        let cells = self.of_type.extent.cells();
        let columns = self.columns();
        let other_columns = other.columns();
        let counts = |columns: &[Member]| columns.iter().map(|column| column.count).collect::<Vec<_>>();
        if cells != other.of_type.extent.cells() || counts(&columns) != counts(&other_columns) {
            return vec![f64::INFINITY; cells];
        }
        let mut shares = vec![None::<f64>; cells];
        for (column, other_column) in columns.iter().zip(&other_columns) {
            let finite = self.values(column).filter(|value| value.is_finite());
            let (least, greatest) = finite.fold(None, |range, it| join(range, Some((it, it)))).unwrap_or_default();
            let range = if least < greatest { greatest - least } else { greatest.abs() };
            for (index, (own, others)) in self.numbers(column).zip(other.numbers(other_column)).enumerate() {
                if let Some(distance) = distance(own, others) {
                    // A NaN on one side alone counts as infinitely far off.
                    let share = (distance / range).min(f64::INFINITY);
                    let largest = shares[index / column.count].get_or_insert(share);
                    *largest = share.max(*largest);
                }
            }
        }
        shares.into_iter().flatten().collect()
    }

    pub fn summary(&self) -> Summary {
        let mut summary =
            Summary { columns: Vec::new(), shown: None, histogram: [0; Summary::BINS], nans: 0, infinities: 0 };
        let columns = self.columns();
        for column in &columns {
            let mut range = None;
            for value in self.values(column) {
                summary.nans += usize::from(value.is_nan());
                summary.infinities += usize::from(value.is_infinite());
                range = join(range, value.is_finite().then_some((value, value)));
            }
            summary.columns.push(Column { name: column.name.clone(), range });
        }

        // A picture has a struct's first field, and leaves out a fourth channel.
        let shown_count = if self.of_type.is_record() { 1 } else { 3 };
        summary.shown = summary.columns.iter().take(shown_count).map(|column| column.range).fold(None, join);
        let Some((least, greatest)) = summary.shown else { return summary };
        for column in columns.iter().take(shown_count) {
            for value in self.values(column).filter(|value| value.is_finite()) {
                let bin = (value - least) / (greatest - least) * Summary::BINS as f64;
                summary.histogram[(bin as usize).min(Summary::BINS - 1)] += 1;
            }
        }
        summary
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sketch::{array::Extent, number::Scalar};

    #[test]
    fn what_is_not_finite_is_counted_and_left_out_of_the_range() {
        let values = [-2.0, 5.0, 0.0, 1.0, f32::NAN, f32::INFINITY, 1250.5, 9000.0];
        let members = vec![Member::channels(Scalar::Float, 4)];
        let of_type = ArrayType { extent: Extent::List(2), members, cell_bytes: 16 };
        let array = Array { of_type, bytes: bytemuck::cast_slice(&values).into() };
        let summary = array.summary();
        assert_eq!((summary.shown, summary.nans, summary.infinities), (Some((-2.0, 1250.5)), 1, 1));
        assert_eq!(summary.columns[3].range, Some((1.0, 9000.0)));
        assert_eq!((summary.histogram[0], summary.histogram[Summary::BINS - 1]), (3, 1));
        assert_eq!(array.spell_cell(1).unwrap(), ["NaN, inf, 1250.5, 9000"]);
        assert_eq!(array.nans().map(|nans| (nans.count, nans.first)), Some((1, 1)));
    }
}
