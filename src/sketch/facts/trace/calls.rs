//! Tracing calls: of the sketch's own functions, and of OpenCL's.

use super::{
    Access, AccessKind, Address, Tracer,
    arithmetic::{self, constant, lane_by_lane},
    memory::Location,
};
use crate::sketch::{
    c::{
        lex::Token,
        tree::{Expression, Function, Operator},
    },
    facts::{
        ImageCall, Overwrite, OwnElement,
        call_graph::Launch,
        sum::{Atom, Sum, Term},
        value::{self, Packing, Quantity, Value},
    },
    number::NumberType,
};

/// After this many steps, a function that gets only numbers is no longer traced again.
const STEPS_FOR_NUMBERS: usize = 20_000;
/// After this many, no function is traced. Calls can multiply exponentially.
const MOST_STEPS: usize = 1_000_000;
/// The tracer's recursion goes deeper than this by one function's nesting at most.
const MOST_DEPTH: usize = 128;

impl<'a> Tracer<'a, '_> {
    pub(super) fn call(&mut self, name: Token<'a>, arguments: &'a [Expression<'a>]) -> Value<'a> {
        let arguments: Vec<_> = arguments.iter().map(|argument| self.evaluate(argument)).collect();
        match self.functions.get(name.text) {
            Some(&function) => self.call_own(function, arguments),
            None => self.call_built_in(name, &arguments).unwrap_or_else(|| self.call_unknown(arguments)),
        }
    }

    fn call_own(&mut self, function: &'a Function<'a>, arguments: Vec<Value<'a>>) -> Value<'a> {
        let has_memory = arguments.iter().any(|argument| !matches!(argument, Value::Numbers(_)));
        let is_new = self.called.insert(function.name.text);
        let may_say_more = arguments.is_empty() || arguments.iter().any(Value::is_traceable);
        let is_worthwhile = has_memory || is_new || (may_say_more && self.steps < STEPS_FOR_NUMBERS);
        let is_possible =
            self.steps < MOST_STEPS && self.depth < MOST_DEPTH && arguments.len() == function.parameters.len();
        if is_worthwhile && is_possible { self.run(function, arguments) } else { self.call_unknown(arguments) }
    }

    /// A function that isn't followed may do anything with the memory that it is given.
    fn call_unknown(&mut self, arguments: Vec<Value<'a>>) -> Value<'a> {
        let operands: Vec<_> = arguments.into_iter().flat_map(|argument| self.numbers(argument)).collect();
        for operand in &operands {
            self.observe(operand);
        }
        Quantity::made_from(&operands).into()
    }

    /// Traces one of OpenCL's functions, if it is one whose effect the tracer knows.
    fn call_built_in(&mut self, name: Token<'a>, arguments: &[Value<'a>]) -> Option<Value<'a>> {
        match arguments {
            [Value::Handle(image), rest @ ..] => self.call_on_image(name, *image, rest),
            _ if arguments.iter().any(|argument| !matches!(argument, Value::Numbers(_))) => {
                self.call_on_memory(name.text, arguments)
            }
            _ => {
                let numbers: Vec<_> = arguments.iter().map(|argument| self.numbers(argument.clone())).collect();
                self.call_on_numbers(name.text, &numbers).map(Value::Numbers)
            }
        }
    }

    fn call_on_numbers(&mut self, name: &str, arguments: &[Vec<Quantity>]) -> Option<Vec<Quantity>> {
        let operate = |tracer: &mut Self, operator, left: &[Quantity], right: &[Quantity]| {
            lane_by_lane(left, right, |a, b| tracer.operate(operator, a, b))
        };
        Some(match (name, arguments) {
            (_, [dimension]) if name.starts_with("get_") => vec![work_item(name, &dimension[0], self.trace.launch)?],
            ("mul24", [a, b]) => operate(self, Operator::Multiply, a, b),
            ("native_divide" | "half_divide", [a, b]) => operate(self, Operator::Divide, a, b),
            ("mad" | "mad24" | "fma", [a, b, c]) => {
                let product = operate(self, Operator::Multiply, a, b);
                operate(self, Operator::Add, &product, c)
            }
            ("mix", [from, to, share]) => {
                let span = operate(self, Operator::Subtract, to, from);
                let step = operate(self, Operator::Multiply, &span, share);
                operate(self, Operator::Add, from, &step)
            }
            ("min" | "fmin", [a, b]) => lane_by_lane(a, b, |a, b| self.at_most(a, b)),
            ("clamp", [value, _, limit]) => lane_by_lane(value, limit, |value, limit| self.at_most(value, limit)),
            ("max" | "fmax", [a, b]) | ("select", [a, b, _]) => lane_by_lane(a, b, Quantity::or),
            ("abs" | "floor" | "round" | "rint" | "trunc", [value]) => {
                value.iter().cloned().map(Quantity::inexact).collect()
            }
            ("all" | "any", [lanes]) => {
                let combine =
                    |a: Quantity, b: Quantity| arithmetic::truth(&[&a, &b], arithmetic::both(name == "all", &a, &b));
                // On a scalar these look at its sign bit, which a true comparison doesn't set.
                vec![if lanes.len() > 1 {
                    lanes.iter().cloned().reduce(combine)?
                } else {
                    arithmetic::truth(&[], None)
                }]
            }
            ("as_int" | "as_uint", [bytes]) if bytes.len() == 4 => {
                vec![Quantity { packing: Packing::RedFirst, ..Quantity::made_from(bytes) }]
            }
            (_, [value]) => {
                let type_name = name.strip_prefix("convert_")?.split('_').next()?;
                value::convert(value, NumberType::named(type_name)?)
            }
            _ => return None,
        })
    }

    fn at_most(&mut self, value: &Quantity, limit: &Quantity) -> Quantity {
        let difference = limit.sum.minus(&value.sum);
        if difference.has_place() {
            self.note_comparison(difference, false);
        }
        Quantity { greatest: limit.sum.as_constant().or(value.sum.as_constant()), ..limit.or(value) }
    }

    fn call_on_memory(&mut self, name: &str, arguments: &[Value<'a>]) -> Option<Value<'a>> {
        let lanes = name.trim_start_matches(|c: char| !c.is_ascii_digit()).split('_').next()?.parse().unwrap_or(1.0);
        match arguments {
            [index, memory @ Value::Pointer(_)] if name.starts_with("vload") => {
                let location = self.run_of(lanes, index, memory);
                Some(value::blend(&self.load_numbers(location, AccessKind::Read)).into())
            }
            [value, index, memory @ Value::Pointer(_)] if name.starts_with("vstore") => {
                let location = self.run_of(lanes, index, memory);
                self.store(location, value.clone());
                Some(Value::unknown())
            }
            [Value::Pointer(pointer), operands @ ..]
                if name.starts_with("atom") && operands.iter().all(|operand| operand.argument().is_none()) =>
            {
                let location = Location::Memory(pointer.clone());
                self.load_numbers(location.clone(), AccessKind::ReadToChange);
                self.store(location, Value::unknown());
                Some(Quantity::atom(Atom::Loaded).into())
            }
            _ => None,
        }
    }

    fn load_numbers(&mut self, location: Location<'a>, kind: AccessKind) -> Vec<Quantity> {
        let loaded = self.load(location, kind);
        self.numbers(loaded)
    }

    /// The place of the run of `lanes` elements that has this `index` in `memory`.
    fn run_of(&mut self, lanes: f64, index: &Value<'a>, memory: &Value<'a>) -> Location<'a> {
        let first = self.binary(Operator::Multiply, index.clone(), constant(lanes).into());
        self.element(memory.clone(), first.inexact())
    }

    /// Traces a call whose first argument is the kernel's `image`.
    fn call_on_image(&mut self, name: Token<'a>, image: usize, rest: &[Value<'a>]) -> Option<Value<'a>> {
        let side = |dimension| Quantity::exact(Sum::atom(Atom::ImageSize { argument: image, dimension }));
        if name.text.starts_with("get_image_") {
            self.trace.arguments[image].is_measured = true;
        }
        let (kind, place) = match (name.text, rest) {
            ("get_image_width", []) => return Some(side(0).into()),
            ("get_image_height", []) => return Some(side(1).into()),
            ("get_image_dim", []) => return Some(Value::Numbers(vec![side(0), side(1)])),
            (call, []) if call.starts_with("get_image_") => return Some(Value::unknown()),
            (call, [.., Value::Numbers(place)]) if call.starts_with("read_image") => (AccessKind::Read, place),
            (call, [Value::Numbers(place), Value::Numbers(colour)]) if call.starts_with("write_image") => {
                let greatest = value::blend(&colour[..colour.len().min(3)]).greatest;
                (AccessKind::Write { greatest, packing: Packing::None }, place)
            }
            _ => return None,
        };
        let place = [0, 1].map(|dimension| value::lane(place, dimension));
        if let [Value::Handle(sampler), _] = rest {
            let is_fraction = |it: &Quantity| it.is_float && it.sum.terms().iter().any(is_divided_place);
            self.trace.arguments[*sampler].gets_fractions |= place.iter().all(is_fraction);
        }
        if matches!(rest, [Value::Numbers(_), _]) && kind == AccessKind::Read && place.iter().all(|it| it.is_exact) {
            self.trace.sampled_pixel.get_or_insert(name.position);
        }

        let traced = &mut self.trace.arguments[image];
        if traced.image_calls.iter().all(|call| call.name != name.text) {
            traced.image_calls.push(ImageCall { name: name.text.into(), position: name.position });
        }
        let is_own = (0..2).all(|at| place[at].is_exact && place[at].sum == Sum::atom(Atom::Id(at)));
        if let Some(guards) = self.guards.clone()
            && kind != AccessKind::Read
            && is_own
        {
            traced.overwrites.push(Overwrite { element: OwnElement::Pixel, guards });
        }
        let address = Address::Pixel(place.map(|coordinate| coordinate.sum));
        traced.accesses.push(Access { kind, address });
        let channel = Quantity { is_float: !name.text.ends_with('i'), ..Quantity::atom(Atom::Loaded) };
        Some(channel.into())
    }
}

fn is_divided_place(term: &Term) -> bool {
    term.dimension().is_some() && term.is_divided()
}

/// What a function such as `get_global_id` gives for this `dimension`.
fn work_item(name: &str, dimension: &Quantity, launch: Launch) -> Option<Quantity> {
    let index = dimension.sum.as_constant().filter(|index| [0.0, 1.0].contains(index))? as usize;
    let atom = match name {
        "get_global_id" => Atom::Id(index),
        "get_global_size" => Atom::LaunchSize(index),
        "get_local_id" => Atom::LocalId(index),
        "get_group_id" if launch.has_groups_for_items => return Some(Quantity::atom(Atom::Id(index))),
        "get_num_groups" if launch.has_groups_for_items => return Some(Quantity::atom(Atom::LaunchSize(index))),
        "get_group_id" => Atom::GroupId(index),
        _ => return None,
    };
    Some(Quantity { is_exact: dimension.is_exact, ..Quantity::atom(atom) })
}
