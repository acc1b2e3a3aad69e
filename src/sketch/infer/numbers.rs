//! Guesses about the numbers that a kernel takes.

use super::{Guess, Topic, contents::short, names, roles};
use crate::sketch::{
    Items,
    facts::{
        clues::{LoopKind, Role},
        indexing::Axis,
        sum::Lane,
    },
    number::{Number, NumberType, Scalar},
    outline::{Outline, Use},
    plan::BuiltIn,
    settings::Multiple,
};

/// What one lane of an argument should get.
#[derive(Clone, Copy, PartialEq)]
enum LaneValue {
    Side(Multiple),
    Value(f64),
}

/// A value, and the use that shows it. That is the end of a sentence which starts with the argument's name.
type Reading = (LaneValue, &'static str);

/// Gives a value to each number that neither pixcl nor a pragma supplies.
pub fn values(outline: &Outline) -> Vec<Guess> {
    let mut guesses = Vec::new();
    let mut guessed = Vec::new();
    for argument in outline.uses.iter().filter(|it| it.resource.is_none() && it.element().is_some()) {
        let is_supplied = outline.built_in(argument).is_some() || argument.multiple().is_some();
        let is_table = argument.is_memory() && matches!(argument.name, "palette" | "keys");
        if is_supplied {
            guesses.extend(free_iteration(outline, argument));
        } else if !is_table && !outline.is_declared(outline.number_name(argument)) && !guessed.contains(&argument.name)
        {
            guessed.push(argument.name);
            guesses.push(guess(outline, argument));
        }
    }
    guesses
}

/// In another host's kernel, an `iteration` that ends a loop is a count, and not the number of a repeat.
fn free_iteration(outline: &Outline, argument: &Use) -> Vec<Guess> {
    let is_count = roles_of(outline, argument, 0).iter().any(|role| matches!(role, Role::Count(..)));
    let is_repeated = outline.passes[argument.pass].spec.repeat.is_some();
    let is_unbound = argument.argument.name == "iteration" && outline.settings.bound_to("iteration").is_none();
    if outline.is_native || !is_unbound || !is_count || is_repeated {
        return Vec::new();
    }
    let guess =
        |pragma: &str| Guess::new(Topic::Value, &argument.place, "`iteration` ends a loop".into(), pragma.into());
    vec![guess("bind iteration iteration_count"), guess("param iteration_count 256")]
}

fn guess(outline: &Outline, argument: &Use) -> Guess {
    let name = argument.name;
    let element = argument.element().expect("a number has a type");
    let Some(number) = element.number() else {
        let ones = vec!["1"; element.lanes()].join(",");
        let reason = format!("`{name}` has no default");
        return Guess::new(Topic::Value, &argument.place, reason, format!("param {name} {ones}"));
    };
    let readings: Vec<_> = (0..number.lanes).map(|lane| read(outline, argument, lane, number)).collect();
    let bind = |topic, reason: &str, source: String| {
        let guess = Guess::new(topic, &argument.place, format!("`{name}` {reason}"), format!("bind {name} {source}"));
        guess.or(format!("param {name} VALUE"))
    };
    // A sketch that was written for pixcl names what it wants, and so does an argument that has a `bind`.
    if !outline.is_native && name == argument.argument.name {
        match readings[..] {
            [Some((LaneValue::Side(side), reason))] => return bind(Topic::Side, reason, side.to_string()),
            [Some((LaneValue::Side(Multiple::WIDTH), reason)), Some((LaneValue::Side(Multiple::HEIGHT), _)), ..] => {
                return bind(Topic::Side, reason, BuiltIn::Resolution.to_string());
            }
            _ => {}
        }
        if let Some(built_in) = names::built_in(name, number)
            && !has_strong_role(outline, argument)
        {
            let topic = if built_in.as_multiple(0).is_some() { Topic::Side } else { Topic::Value };
            return bind(topic, &format!("is named like `{built_in}`"), built_in.to_string());
        }
    }

    let value = |reading: &Option<Reading>| match reading {
        Some((LaneValue::Side(side), _)) => side.on(outline.canvas()) as f64,
        Some((LaneValue::Value(value), _)) => *value,
        None => 1.0,
    };
    let values: Vec<_> = readings.iter().map(|reading| fit(value(reading), number.scalar).to_string()).collect();
    let first = readings.iter().flatten().next();
    let reason = format!("`{name}` {}", first.map_or("has no default", |(_, reason)| reason));
    let guess = Guess::new(Topic::Value, &argument.place, reason, format!("param {name} {}", values.join(",")));
    let source = match first {
        _ if name == "loudness" => return guess.or("audio FILE".into()),
        _ if number.lanes > 1 => return guess,
        Some((LaneValue::Side(side), _)) => side.to_string(),
        _ if !may_animate(outline, argument) => return guess,
        _ if number.scalar.is_float() => BuiltIn::Time.to_string(),
        _ => BuiltIn::Frame.to_string(),
    };
    guess.or(format!("bind {} {source}", argument.argument.name))
}

/// The nearest number to `value` that `scalar` can hold.
fn fit(value: f64, scalar: Scalar) -> Number {
    match scalar.limits() {
        Some((least, greatest)) => Number::Int((value.round() as i128).clamp(least, greatest)),
        None => Number::Real(short(value)),
    }
}

/// The roles of one lane of `argument`, from the strongest.
fn roles_of(outline: &Outline, argument: &Use, lane: usize) -> Vec<Role> {
    let facts = outline.passes[argument.pass].facts;
    let is_own = |own: Lane| own.lane == lane && facts.arguments[own.argument].name == argument.argument.name;
    let mut roles: Vec<_> = facts.clues.roles.iter().filter(|(own, _)| is_own(*own)).map(|&(_, role)| role).collect();
    roles.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    roles
}

/// Whether the use of `argument` says more than its name does.
fn has_strong_role(outline: &Outline, argument: &Use) -> bool {
    let is_strong = |role: &Role| match *role {
        Role::Channels | Role::Radius | Role::Margin => true,
        Role::Count(kind, index) => kind == LoopKind::Window && !is_outer_loop(outline, argument.pass, index),
        _ => false,
    };
    roles_of(outline, argument, 0).iter().any(is_strong)
}

fn is_outer_loop(outline: &Outline, pass: usize, index: usize) -> bool {
    roles::length(outline, pass, Axis::Loop(index)).is_some()
}

/// Whether nothing in the use of `argument` speaks against its being a clock, in a kernel that has no other.
fn may_animate(outline: &Outline, argument: &Use) -> bool {
    let is_clock = |it: &Use| matches!(outline.built_in(it), Some(BuiltIn::Time | BuiltIn::Frame | BuiltIn::Phase));
    roles_of(outline, argument, 0).iter().all(|role| *role == Role::Offset) && !outline.uses.iter().any(is_clock)
}

/// What the strongest role of one lane of `argument` means.
fn read(outline: &Outline, argument: &Use, lane: usize, number: NumberType) -> Option<Reading> {
    let is_float = number.scalar.is_float();
    // A size's name outweighs the weaker uses: in `x / height`, the height scales both axes alike.
    let named_side = names::built_in(argument.name, number).and_then(|it| it.as_multiple(lane));
    let is_named_side = named_side.is_some() && !outline.is_native;
    roles_of(outline, argument, lane).into_iter().find_map(|role| match role {
        Role::Divisor(_) if is_named_side => None,
        Role::Bound(_) | Role::Area if is_float && !is_named_side => None,
        _ => meaning(outline, argument.pass, role),
    })
}

fn meaning(outline: &Outline, pass: usize, role: Role) -> Option<Reading> {
    let length = |axis| roles::length(outline, pass, axis);
    // Coordinates go from -2 to 2 across the canvas, which frames the usual fractals.
    let canvas = outline.canvas();
    let step = 4.0 / f64::from(canvas.width);
    let half = |axis| if length(axis) == Some(Multiple::HEIGHT) { step * f64::from(canvas.height) / 2.0 } else { 2.0 };
    let value = |value, reason| Some((LaneValue::Value(value), reason));
    match role {
        Role::RowLength { along, per_pixel } => {
            let side = length(along).filter(|side| *side != Multiple::AREA).unwrap_or(Multiple::WIDTH);
            Some((LaneValue::Side(Multiple { factor: per_pixel.max(1.0) as u32, ..side }), "is used as a row's length"))
        }
        Role::Channels => value(4.0, "multiplies the column"),
        Role::Radius => value(1.0, "is the radius of a loop"),
        Role::Margin => value(1.0, "is taken off a bound"),
        Role::Bound(axis) => match (length(axis), outline.items(pass)) {
            (Some(side), _) => Some((LaneValue::Side(side), "bounds an id")),
            (None, Items::Fixed([count, _])) => value(count as f64, "bounds an id"),
            (None, _) => None,
        },
        Role::Area => Some((LaneValue::Side(Multiple::AREA), "bounds a pixel's index")),
        Role::Divisor(axis) => Some((LaneValue::Side(length(axis)?), "divides an id")),
        Role::Count(_, index) if is_outer_loop(outline, pass, index) => {
            Some((LaneValue::Side(length(Axis::Loop(index))?), "ends a loop over the pixels"))
        }
        Role::Count(LoopKind::Window, _) => value(3.0, "ends a loop over a pixel's neighbours"),
        Role::Count(LoopKind::OpenEnded, _) => value(256.0, "ends a loop that may stop early"),
        Role::Count(LoopKind::Other, _) => value(4.0, "ends a loop"),
        Role::Start(axis, sign) => value(-sign * half(axis), "is where a coordinate starts"),
        Role::End(axis) => value(half(axis), "is where a coordinate ends"),
        Role::Step => value(step, "is the step from one pixel to the next"),
        Role::Span(axis) => value(2.0 * half(axis), "is the span of a coordinate"),
        Role::Offset => value(0.0, "is an offset"),
    }
}
