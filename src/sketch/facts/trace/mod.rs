//! The tracer: it runs a kernel once on symbols in place of numbers, and records what the kernel does with them.
//!
//! Each branch and each loop's body is run once. A value that may differ from its symbols is marked as inexact, and a
//! pointer that goes where the tracer can't follow is marked as escaped. So what is exact and hasn't escaped is proven.

mod arithmetic;
mod calls;
mod memory;
mod statements;

pub use arithmetic::SHORTEST_ROW;
use rustc_hash::FxHashSet;

use super::{
    Guard, ImageCall, Overwrite,
    call_graph::{Functions, Launch},
    sum::{Atom, Lane, Sum},
    value::{Packing, Pointer, Quantity, Target, Value},
};
use crate::sketch::c::{
    lex::Position,
    tree::{Function, Variable},
    types::Type,
};

/// What a kernel was seen to do.
#[derive(Default)]
pub struct Trace {
    pub launch: Launch,
    pub arguments: Vec<ArgumentTrace>,
    /// Whether the compiler may run other code than was traced.
    pub is_undecided: bool,
    /// The difference between the sides of each comparison.
    pub comparisons: Vec<Sum>,
    /// Each number by which a one-dimensional id is split into a row and a column.
    pub row_lengths: Vec<Sum>,
    /// The dividend and the divisor of each division of floats that has an item's place in its dividend.
    pub fractions: Vec<(Sum, Sum)>,
    /// The floats that are made from an item's place and from arguments.
    pub coordinates: Vec<Sum>,
    pub loops: Vec<LoopTrace>,
    /// Each index into a `local` array, with the array's length.
    pub local_indices: Vec<(Sum, usize)>,
    /// For each dimension, the constant that multiplies the group's id where the local id is added.
    pub group_sides: [Option<usize>; 2],
    /// The same, whether or not the local id is added there. It is how far one group's tile is from the next.
    pub tile_sides: [Option<usize>; 2],
    /// The name of the first variable that holds the id in the first dimension.
    pub first_id_name: Option<String>,
    /// The first read of an image at integer coordinates through a sampler that the code declares.
    pub sampled_pixel: Option<Position>,
    /// Whether it shifts channels out of a number that it has loaded.
    pub unpacks: bool,
}

#[derive(Default)]
pub struct ArgumentTrace {
    pub accesses: Vec<Access>,
    /// Whether it goes where the tracer can't follow, so that anything may be done to it.
    pub has_escaped: bool,
    /// Whether anything but its first element may be reached.
    pub is_indexed: bool,
    pub image_calls: Vec<ImageCall>,
    pub overwrites: Vec<Overwrite>,
    pub is_measured: bool,
    /// For a sampler, whether it is used with coordinates that have been divided by a size.
    pub gets_fractions: bool,
}

pub struct Access {
    pub kind: AccessKind,
    pub address: Address,
}

impl Access {
    pub fn is_write(&self) -> bool {
        matches!(self.kind, AccessKind::Write { .. })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum AccessKind {
    Read,
    /// A read for a change in place, as in `+=`.
    ReadToChange,
    Write {
        greatest: Option<f64>,
        packing: Packing,
    },
}

pub enum Address {
    Index(Sum),
    Pixel([Sum; 2]),
}

impl Address {
    pub fn sums(&self) -> &[Sum] {
        match self {
            Self::Index(index) => std::slice::from_ref(index),
            Self::Pixel(coordinates) => coordinates,
        }
    }

    /// Whether it is an element of its own for each id in the first dimension.
    pub fn is_in_list(&self) -> bool {
        matches!(self, Self::Index(index) if index.factor_of(Atom::Id(0)).is_some_and(|factor| factor >= 1.0))
    }
}

#[derive(Default)]
pub struct LoopTrace {
    /// How many rounds its condition allows.
    pub rounds: Option<Sum>,
    pub can_end_early: bool,
}

/// Traces `kernel`, which may call `functions`.
pub fn trace<'a>(kernel: &'a Function<'a>, functions: &Functions<'a>, launch: Launch) -> Trace {
    let mut tracer = Tracer {
        functions,
        trace: Trace { launch, ..Trace::default() },
        frame: CallFrame::new(kernel),
        guards: Some(Vec::new()),
        branch_depth: 0,
        open_loops: Vec::new(),
        breakable: None,
        tested_loop: None,
        called: FxHashSet::default(),
        steps: 0,
        depth: 0,
    };
    let parameters = kernel.variables[..kernel.parameters.len()].iter().enumerate();
    let arguments: Vec<_> = parameters.map(|(index, parameter)| argument_value(index, parameter)).collect();
    tracer.trace.arguments.resize_with(arguments.len(), ArgumentTrace::default);
    tracer.run(kernel, arguments);
    tracer.trace
}

/// The symbol for the kernel's argument with this index.
fn argument_value<'a>(argument: usize, parameter: &Variable<'a>) -> Value<'a> {
    match parameter.of_type {
        Type::Number(number) => {
            let lane = |lane| Quantity::exact(Sum::atom(Atom::Lane(Lane { argument, lane })));
            Value::Numbers((0..number.lanes).map(lane).collect())
        }
        Type::Pointer(&element) => Value::Pointer(pointer_to_start(Target::Argument(argument), element)),
        Type::Other => Value::Handle(argument),
        Type::Array(..) | Type::Struct(_) | Type::Tag(_) => Value::unknown(),
    }
}

fn pointer_to_start(target: Target, element: Type) -> Pointer {
    Pointer { target, element, offset: Quantity::exact(Sum::default()), pointee: element, is_inside_element: false }
}

struct Tracer<'a, 'call> {
    functions: &'call Functions<'a>,
    trace: Trace,
    frame: CallFrame<'a>,
    /// Every item gets to this point if these guards let it through. With `None`, some items may not.
    guards: Option<Vec<Guard>>,
    /// How many branches and loops this point is in.
    branch_depth: usize,
    open_loops: Vec<usize>,
    /// The loop that a `break` here would end.
    breakable: Option<usize>,
    /// The loop whose condition is being evaluated.
    tested_loop: Option<usize>,
    /// The functions that have been traced at least once.
    called: FxHashSet<&'a str>,
    /// How many expressions have been evaluated.
    steps: usize,
    /// How deep the tracer's own recursion is.
    depth: usize,
}

/// The state of one call of a function.
struct CallFrame<'a> {
    function: &'a Function<'a>,
    /// The value of each variable, and the branch depth at which it was declared.
    variables: Vec<(Value<'a>, usize)>,
    /// The value of each `return` so far.
    results: Vec<Value<'a>>,
}

impl<'a> CallFrame<'a> {
    fn new(function: &'a Function<'a>) -> Self {
        Self { function, variables: vec![(Value::UNSET, 0); function.variables.len()], results: Vec::new() }
    }
}

impl<'a> Tracer<'a, '_> {
    /// Traces one call of `function`, and gives its result.
    fn run(&mut self, function: &'a Function<'a>, arguments: Vec<Value<'a>>) -> Value<'a> {
        self.trace.is_undecided |= function.is_undecided;
        self.steps += function.variables.len();
        let caller = std::mem::replace(&mut self.frame, CallFrame::new(function));
        let guards = self.guards.clone();
        for (index, argument) in arguments.into_iter().enumerate() {
            self.declare(index, argument);
        }
        self.execute(&function.body);
        self.guards = guards;
        let results = std::mem::replace(&mut self.frame, caller).results;
        let result = results.into_iter().reduce(|so_far, next| self.either(so_far, next));
        self.convert(result.unwrap_or_else(Value::unknown), function.result)
    }

    /// Gives up on following `value`.
    fn escape(&mut self, value: &Value) {
        if let Some(argument) = value.argument() {
            self.trace.arguments[argument].has_escaped = true;
        }
    }

    /// `value` as numbers. A pointer that is used as a number can't be followed.
    fn numbers(&mut self, value: Value) -> Vec<Quantity> {
        self.escape(&value);
        match value {
            Value::Numbers(lanes) if !lanes.is_empty() => lanes,
            _ => vec![Quantity::atom(Atom::Other)],
        }
    }

    /// A value that may be `first` or `second`.
    fn either(&mut self, first: Value<'a>, second: Value<'a>) -> Value<'a> {
        match (first, second) {
            (Value::Numbers(first), second) if first.is_empty() => second.inexact(),
            (Value::Numbers(first), Value::Numbers(second)) => {
                Value::Numbers(arithmetic::lane_by_lane(&first, &second, |a, b| a.or(b)))
            }
            (Value::Pointer(first), Value::Pointer(second)) if first.target == second.target => {
                let is_inside_element = first.is_inside_element || second.is_inside_element;
                Value::Pointer(Pointer { offset: first.offset.or(&second.offset), is_inside_element, ..second })
            }
            // The number is a null pointer, or points to memory that isn't followed.
            (Value::Numbers(_), other) | (other, Value::Numbers(_)) => other.inexact(),
            (first, second) => {
                if first.argument() != second.argument() {
                    self.escape(&first);
                    self.escape(&second);
                }
                second.inexact()
            }
        }
    }
}
