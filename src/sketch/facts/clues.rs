//! What a kernel's use of its arguments suggests about them. None of it is proven.

use serde::{Deserialize, Serialize};

use super::{
    Packing,
    indexing::{Axis, Indexing},
    sum::{Atom, Lane, Sum, Term},
    trace::{Access, AccessKind, Address, SHORTEST_ROW, Trace},
};
use crate::sketch::c::lex::Position;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KernelClues {
    /// Each use that says what one of the numbers is for.
    pub roles: Vec<(Lane, Role)>,
    /// Each constant that is used as the length of an axis, from the most telling.
    pub fixed_sides: Vec<(Axis, f64)>,
    pub group: Option<[usize; 2]>,
    /// The name of the first variable that holds the id in the first dimension.
    pub first_id_name: Option<String>,
    /// The first read of an image at integer coordinates through a sampler that the code declares.
    pub sampled_pixel: Option<Position>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ArgumentClues {
    /// How it is written or, failing that, read as a picture.
    pub indexing: Option<Indexing>,
    /// If loops read it as a table, how many rounds each of them makes.
    pub table_rounds: Option<Vec<Sum>>,
    pub packing: Packing,
    /// The value that what is written to it goes up to.
    pub greatest: Option<f64>,
    /// For a sampler, whether it gets coordinates that have been divided by a size.
    pub gets_fractions: bool,
    /// For an image, whether each item reads it at or around its own pixel, as a filter does.
    pub is_filtered: bool,
}

/// What a number is used as. An earlier variant is stronger evidence than a later one.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Role {
    /// It multiplies the row. A row goes `along` this axis, and the number counts `per_pixel` for each of its pixels.
    RowLength { along: Axis, per_pixel: f64 },
    /// It multiplies the column.
    Channels,
    /// A loop goes from minus it to plus it.
    Radius,
    /// It is taken off a bound.
    Margin,
    /// An item's place is compared with it.
    Bound(Axis),
    /// An index made of both of an item's coordinates is compared with it.
    Area,
    /// An item's place is divided by it, to give a fraction.
    Divisor(Axis),
    /// It is the number of rounds of the loop with this index.
    Count(LoopKind, usize),
    /// The coordinate at the first pixel of this axis. Coordinates rise from there if the sign is positive.
    Start(Axis, f64),
    /// The coordinate at the last pixel.
    End(Axis),
    /// The distance in coordinates from one pixel to the next.
    Step,
    /// The distance in coordinates from the first pixel to the last.
    Span(Axis),
    /// It is added to an index, or to a coordinate that is centred already.
    Offset,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum LoopKind {
    /// It goes through the pixels around the item's own.
    Window,
    /// It may end early, as an iteration does that has reached its goal.
    OpenEnded,
    Other,
}

impl ArgumentClues {
    pub(super) fn new(argument: usize, trace: &Trace) -> Self {
        let traced = &trace.arguments[argument];
        let (writes, reads): (Vec<_>, Vec<_>) = traced.accesses.iter().partition(|access| access.is_write());
        let mut clues = Self {
            indexing: writes.iter().chain(&reads).find_map(|access| Indexing::new(&access.address, trace)),
            table_rounds: reads.iter().find_map(|access| table_rounds(access, trace)),
            packing: if trace.unpacks { Packing::Packed } else { Packing::None },
            greatest: None,
            gets_fractions: traced.gets_fractions,
            is_filtered: reads.iter().any(|access| is_near_own_pixel(&access.address)),
        };
        let mut greatests = Vec::new();
        for access in writes {
            if let AccessKind::Write { greatest, packing } = access.kind {
                clues.packing = clues.packing.max(packing);
                greatests.push(greatest);
            }
        }
        // A write of a value whose range isn't known could be anything, unless another is already as bright as a byte.
        let greatest = greatests.iter().flatten().copied().reduce(f64::max);
        clues.greatest = greatest.filter(|&greatest| greatest >= 255.0 || greatests.iter().all(Option::is_some));
        clues
    }
}

/// Whether `address` is the item's own pixel, its mirror image, or one of a window round it.
fn is_near_own_pixel(address: &Address) -> bool {
    const NEAR: f64 = 4.0;
    let Address::Pixel(coordinates) = address else { return false };
    coordinates.iter().enumerate().all(|(dimension, coordinate)| {
        let own = Atom::Id(dimension);
        let offset = coordinate.minus(&Sum::atom(own));
        let is_in_window = offset.atoms().any(|atom| matches!(atom, Atom::Counter(_))) && !offset.has_place();
        let is_mirrored = coordinate.factor_of(own) == Some(-1.0);
        is_in_window || is_mirrored || offset.as_constant().is_some_and(|distance| distance.abs() <= NEAR)
    })
}

/// The rounds of the loops that make the index of `access`, if nothing but loops and arguments make it.
fn table_rounds(access: &Access, trace: &Trace) -> Option<Vec<Sum>> {
    let Address::Index(index) = &access.address else { return None };
    let mut loops = Vec::new();
    for atom in index.atoms() {
        match atom {
            Atom::Counter(index) if !loops.contains(&index) => loops.push(index),
            Atom::Counter(_) | Atom::Lane(_) => {}
            _ => return None,
        }
    }
    if loops.is_empty() {
        return None;
    }
    loops.into_iter().map(|index| trace.loops[index].rounds.clone()).collect()
}

impl KernelClues {
    pub(super) fn new(trace: &Trace) -> Self {
        let mut clues = Self {
            group: group(trace),
            first_id_name: trace.first_id_name.clone(),
            sampled_pixel: trace.sampled_pixel,
            ..Self::default()
        };
        for access in trace.arguments.iter().flat_map(|argument| &argument.accesses) {
            if let Address::Index(index) = &access.address
                && let Some(indexing) = Indexing::new(&access.address, trace)
            {
                clues.read_index(index, &indexing);
            }
        }
        for length in &trace.row_lengths {
            clues.read_length(length, Axis::Column, Role::RowLength { along: Axis::Column, per_pixel: 1.0 });
        }
        for difference in &trace.comparisons {
            clues.read_comparison(difference);
        }
        for (dividend, divisor) in &trace.fractions {
            if let Some(axis) = only_axis(dividend) {
                clues.read_length(divisor, axis, Role::Divisor(axis));
            }
        }
        for index in 0..trace.loops.len() {
            clues.read_loop(index, trace);
        }
        for coordinate in &trace.coordinates {
            clues.read_coordinate(coordinate);
        }
        clues
    }

    fn add(&mut self, lane: Lane, role: Role) {
        if !self.roles.contains(&(lane, role)) {
            self.roles.push((lane, role));
        }
    }

    fn add_fixed_side(&mut self, axis: Axis, length: f64) {
        if length >= SHORTEST_ROW && !self.fixed_sides.contains(&(axis, length)) {
            self.fixed_sides.push((axis, length));
        }
    }

    /// Reads `length`, which is that of `axis`. An argument in it has this `role`.
    fn read_length(&mut self, length: &Sum, axis: Axis, role: Role) {
        if let Some(constant) = length.as_constant() {
            // A divisor that is a constant is as likely to be a scale.
            if role != Role::Divisor(axis) {
                self.add_fixed_side(axis, constant);
            }
        } else if let Some(lane) = length.terms().iter().find_map(Term::lone_lane) {
            self.add(lane, role);
        }
    }

    fn read_index(&mut self, index: &Sum, Indexing { along, between }: &Indexing) {
        if let Some(between) = between {
            for lane in along.lanes() {
                self.add(lane, Role::Channels);
            }
            let per_pixel = along.factor / between.factor;
            if let Some(lane) = between.lanes().find(|lane| along.lanes().all(|other| other != *lane)) {
                self.add(lane, Role::RowLength { along: along.axis, per_pixel });
            } else if between.atoms == along.atoms {
                self.add_fixed_side(along.axis, between.factor / along.factor);
            }
        }
        for term in index.terms() {
            let Some(lane) = term.lanes().next() else { continue };
            // With one id for a pixel, the pixel above it is a row's length before it.
            let is_neighbour =
                matches!(term.atoms[..], [Atom::Counter(_), _]) || (term.atoms.len() == 1 && term.factor < 0.0);
            if between.is_none() && is_neighbour && term.factor.abs() == along.factor {
                self.add(lane, Role::RowLength { along: Axis::Column, per_pixel: 1.0 });
            } else if term.atoms.len() == 1 {
                self.add(lane, Role::Offset);
            }
        }
    }

    /// Reads a comparison whose sides differ by `difference`.
    fn read_comparison(&mut self, difference: &Sum) {
        let Some(place) = difference.terms().iter().find(|term| term.dimension().is_some()) else { return };
        let axis = only_axis(difference);
        let others = || difference.terms().iter().filter(|term| term.dimension().is_none());
        let is_limit = |term: &Term| term.factor.signum() != place.factor.signum();
        let has_limit = others().any(|term| is_limit(term) && term.lanes().next().is_some());
        for term in others() {
            match (&term.atoms[..], axis) {
                (&[Atom::Lane(lane)], _) if !is_limit(term) && has_limit => self.add(lane, Role::Margin),
                (&[Atom::Lane(lane)], Some(axis)) if term.factor == -place.factor => self.add(lane, Role::Bound(axis)),
                (&[Atom::Lane(lane)], None) if is_limit(term) && is_index(difference) => self.add(lane, Role::Area),
                (&[Atom::Lane(first), Atom::Lane(second)], _) if is_limit(term) => self.read_area(first, second),
                ([], Some(axis)) if is_limit(term) && others().count() == 1 && place.atoms.len() == 1 => {
                    self.add_fixed_side(axis, -term.factor / place.factor);
                }
                _ => {}
            }
        }
    }

    /// Reads two numbers whose product bounds an id. The width is the one that is a row's length, or else the first.
    fn read_area(&mut self, first: Lane, second: Lane) {
        let is_second_width =
            self.roles.iter().any(|&(lane, role)| lane == second && matches!(role, Role::RowLength { .. }));
        let (width, height) = if is_second_width { (second, first) } else { (first, second) };
        self.add(width, Role::Divisor(Axis::Column));
        self.add(height, Role::Divisor(Axis::Row));
    }

    fn read_loop(&mut self, index: usize, trace: &Trace) {
        let Some(rounds) = &trace.loops[index].rounds else { return };
        let mut addresses =
            trace.arguments.iter().flat_map(|argument| &argument.accesses).flat_map(|it| it.address.sums());
        let kind = if addresses.any(|sum| sum.has_place() && sum.has(Atom::Counter(index))) {
            LoopKind::Window
        } else if trace.loops[index].can_end_early {
            LoopKind::OpenEnded
        } else {
            LoopKind::Other
        };
        if let (Some(constant), LoopKind::Window) = (rounds.as_constant(), kind) {
            self.add_fixed_side(Axis::Loop(index), constant);
        }
        for term in rounds.terms().iter().filter(|term| term.factor > 0.0) {
            if let Some(lane) = term.lone_lane() {
                self.add(lane, if term.factor == 2.0 { Role::Radius } else { Role::Count(kind, index) });
            }
        }
    }

    /// Reads a float that is made from an item's place and from arguments, such as `left + x * step`.
    fn read_coordinate(&mut self, coordinate: &Sum) {
        let Some(axis) = only_axis(coordinate) else { return };
        let (scaled, added): (Vec<_>, Vec<_>) = coordinate.terms().iter().partition(|term| term.dimension().is_some());
        let is_added = |lane| added.iter().any(|term| term.lone_lane() == Some(lane));
        match scaled[..] {
            // `start + x * (end - start) / width`
            [one, other] if one.factor == -other.factor => {
                let Some((one, other)) = one.lanes().next().zip(other.lanes().next()) else { return };
                let (start, end) = if is_added(one) { (one, other) } else { (other, one) };
                self.add(start, Role::Start(axis, 1.0));
                self.add(end, Role::End(axis));
            }
            [term] => {
                let scale = term.lanes().next();
                let is_fraction = term.is_divided() || term.factor.abs() < 1.0 / SHORTEST_ROW;
                if let Some(scale) = scale {
                    self.add(scale, if is_fraction { Role::Span(axis) } else { Role::Step });
                }
                let is_centring =
                    |other: &&Term| other.factor * term.factor < 0.0 && other.lanes().any(|it| Some(it) == scale);
                let is_from_corner = scale.is_some() && !added.iter().any(is_centring);
                for other in &added {
                    if let Some(lane) = other.lone_lane() {
                        let direction = (term.factor * other.factor).signum();
                        self.add(lane, if is_from_corner { Role::Start(axis, direction) } else { Role::Offset });
                    }
                }
            }
            _ => {}
        }
    }
}

/// The one axis whose place `sum` has.
fn only_axis(sum: &Sum) -> Option<Axis> {
    let mut axes = sum.atoms().filter_map(Axis::of_place);
    let first = axes.next()?;
    axes.all(|axis| axis == first).then_some(first)
}

/// Whether `sum` has a row times a length, and no coordinate times another.
fn is_index(sum: &Sum) -> bool {
    let places = |term: &Term| term.atoms.iter().filter(|atom| atom.dimension().is_some()).count();
    sum.terms().iter().all(|term| places(term) < 2)
        && sum.terms().iter().any(|term| places(term) == 1 && term.atoms.len() > 1)
}

/// The size of group that the kernel seems written for.
fn group(trace: &Trace) -> Option<[usize; 2]> {
    /// Every GPU runs groups of this many items.
    const MOST_ITEMS: usize = 256;
    if trace.launch.has_groups_for_items {
        return Some([1, 1]);
    }
    match trace.group_sides {
        [Some(across), Some(down)] => return Some([across, down]),
        [Some(across), None] if trace.launch.is_linear => return Some([across, 1]),
        _ => {}
    }
    if let [Some(across), Some(down)] = trace.tile_sides
        && across.saturating_mul(down) <= MOST_ITEMS
    {
        return Some([across, down]);
    }
    // A tile with a border around it is a little larger than its group.
    let side = |length: f64| 1usize << (length as usize).max(1).ilog2();
    let by_strides = |(index, length): &(Sum, usize)| {
        let length = *length as f64;
        let [first, second] = [0, 1].map(|dimension| index.factor_of(Atom::LocalId(dimension)).map(f64::abs));
        match (first?, second) {
            (first, None) if trace.launch.is_linear => Some([side(length / first), 1]),
            (_, None) => None,
            (first, Some(second)) if first < second => Some([side(second / first), side(length / second)]),
            (first, Some(second)) => Some([side(length / first), side(first / second)]),
        }
    };
    let by_length = |(index, length): &(Sum, usize)| {
        let length = *length as f64;
        let group = if trace.launch.is_linear { [side(length), 1] } else { [side(length.sqrt()); 2] };
        (index.has_place() || index.has(Atom::Varying)).then_some(group)
    };
    let arrays = &trace.local_indices;
    let mut group = arrays.iter().find_map(by_strides).or_else(|| arrays.iter().find_map(by_length))?;
    while group[0] * group[1] > MOST_ITEMS {
        group[usize::from(group[1] > group[0])] /= 2;
    }
    Some(group)
}
