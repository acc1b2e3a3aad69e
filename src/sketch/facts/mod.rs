//! What a sketch's expanded code says that no driver reflects.
//!
//! A fact is proven, or else it is [`Known::Unknown`], so plans may rest on facts. The [`clues`] are only likely, and only
//! guesses may rest on them.

mod call_graph;
pub mod clues;
pub mod dialect;
pub mod indexing;
pub mod sum;
#[cfg(test)]
mod tests;
mod trace;
mod value;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use bumpalo::Bump;
use call_graph::{CallGraph, Functions};
use clues::{ArgumentClues, KernelClues};
use dialect::Dialect;
use serde::{Deserialize, Serialize};
use sum::Sum;
use trace::{AccessKind, ArgumentTrace};
pub use value::Packing;

use super::{
    c::{
        lex::{Position, Token},
        macros::{self, Macros},
        parse,
        tree::{Function, TranslationUnit, Variable},
    },
    signature::Field,
};
use crate::pixels::Channel;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Facts {
    /// In the order of the source.
    pub kernels: Vec<KernelFacts>,
    /// The names of the types that kernels take or point to.
    pub argument_types: BTreeSet<String>,
    /// For each of those that pixcl can lay out, its size in bytes and its scalars.
    layouts: BTreeMap<String, (usize, Vec<Field>)>,
    /// The macros that stand for a whole number.
    pub macro_numbers: Vec<(String, u32)>,
    pub dialect: Dialect,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KernelFacts {
    pub name: String,
    pub position: Option<Position>,
    /// Whether another kernel calls it.
    pub is_called: bool,
    /// Whether it asks for its place in the first dimension only.
    pub is_linear: bool,
    /// The brace that opens its body, if it is proven to do the same in groups of any size.
    pub brace_for_guard: Option<Position>,
    pub arguments: Vec<ArgumentFacts>,
    pub clues: KernelClues,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ArgumentFacts {
    pub name: String,
    pub position: Option<Position>,
    pub is_read: Known,
    pub is_written: Known,
    /// Whether anything but its first element is reached.
    pub is_indexed: Known,
    /// Whether each item writes it at a place that follows from the item's own.
    pub is_written_by_item: bool,
    /// Whether each item of a one-dimensional launch reads an element that no other does, as from a list.
    pub is_read_by_item: bool,
    /// Whether the kernel asks for the image's size.
    pub is_measured: bool,
    pub image_calls: Vec<ImageCall>,
    /// The writes that every item is proven to make. There are none if the kernel may also read the argument.
    pub overwrites: Vec<Overwrite>,
    pub clues: ArgumentClues,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Known {
    Yes,
    No,
    #[default]
    Unknown,
}

/// The first call of one of OpenCL's functions that read or write an image.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageCall {
    pub name: String,
    pub position: Position,
}

impl ImageCall {
    /// `read` or `write`.
    pub fn verb(&self) -> &str {
        self.name.split('_').next().unwrap_or_default()
    }

    /// A call on halves suits the same formats as one on floats.
    pub fn channel(&self) -> Channel {
        match self.name.split_once("_image") {
            Some((_, "i")) => Channel::Signed,
            Some((_, "ui")) => Channel::Unsigned,
            _ => Channel::Float,
        }
    }
}

/// A write of a whole element, which every item makes that the guards let through.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Overwrite {
    pub element: OwnElement,
    pub guards: Vec<Guard>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum OwnElement {
    /// The pixel of an image at the item's two ids.
    Pixel,
    /// The element at the item's first id.
    Item,
    /// The element at the first id, plus the second id times this length.
    InRows(Sum),
}

/// A test that lets an item through if its id in `dimension` is below `limit`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Guard {
    pub dimension: usize,
    pub limit: Sum,
}

impl Guard {
    /// No more than this many are followed at one point of a kernel.
    const MOST: usize = 16;
}

/// What is known of a kernel or an argument that pixcl didn't find in the code, which is nothing.
static UNKNOWN_KERNEL: LazyLock<KernelFacts> = LazyLock::new(KernelFacts::default);
static UNKNOWN_ARGUMENT: LazyLock<ArgumentFacts> = LazyLock::new(ArgumentFacts::default);

impl Facts {
    /// Reads a sketch's expanded `tokens`. `macros` are as they stand at its end.
    pub fn new<'a>(tokens: &'a [Token<'a>], macros: &mut Macros<'a>, arena: &'a Bump) -> Self {
        let program = parse::program(tokens, arena);
        let functions: Functions = program.functions.iter().map(|function| (function.name.text, function)).collect();
        let mut facts = Self {
            macro_numbers: macro_numbers(macros, arena),
            dialect: Dialect::new(tokens, &program),
            ..Self::default()
        };
        let mut called = BTreeSet::new();
        let has_unread_groups = has_unread_groups(tokens, &program);
        for kernel in program.functions.iter().filter(|function| function.is_kernel) {
            let graph = CallGraph::new(kernel, &functions, tokens);
            called.extend(graph.called.iter().copied());
            let is_free = !graph.may_use_groups && !has_unread_groups;
            let brace_for_guard = is_free.then(|| tokens[kernel.tokens.start].position);
            facts.kernels.push(KernelFacts { brace_for_guard, ..KernelFacts::new(kernel, &functions, &graph) });
            facts.note_argument_types(kernel, tokens, &program);
        }
        for kernel in &mut facts.kernels {
            kernel.is_called = called.contains(kernel.name.as_str());
        }
        facts
    }

    fn note_argument_types(&mut self, kernel: &Function, tokens: &[Token], program: &TranslationUnit) {
        for (range, variable) in kernel.parameters.iter().zip(&kernel.variables) {
            let before_name = tokens[range.clone()].iter().take_while(|token| token.text != variable.name.text);
            let words = before_name.map(|token| token.text).filter(|word| *word != "*" && !parse::is_qualifier(word));
            let name = words.collect::<Vec<_>>().join(" ");
            let Some(named) = program.types.get(&name) else { continue };
            if let Some(layout) = named.bytes().zip(named.fields()) {
                self.layouts.insert(name.clone(), layout);
            }
            self.argument_types.insert(name);
        }
    }

    pub fn kernel(&self, name: &str) -> &KernelFacts {
        self.kernels.iter().find(|kernel| kernel.name == name).unwrap_or(&UNKNOWN_KERNEL)
    }

    /// The scalars of the type called `name`. There are none unless pixcl's layout has the compiler's size, `bytes`.
    pub fn fields(&self, name: &str, bytes: usize) -> Vec<Field> {
        match self.layouts.get(name) {
            Some((size, fields)) if *size == bytes => fields.clone(),
            _ => Vec::new(),
        }
    }
}

impl KernelFacts {
    fn new<'a>(kernel: &'a Function<'a>, functions: &Functions<'a>, graph: &CallGraph) -> Self {
        let trace = trace::trace(kernel, functions, graph.launch());
        let parameters = kernel.variables.iter().zip(&trace.arguments).enumerate();
        let arguments = parameters.map(|(index, (parameter, traced))| ArgumentFacts {
            clues: ArgumentClues::new(index, &trace),
            ..ArgumentFacts::proven(parameter, traced, trace.is_undecided)
        });
        Self {
            name: kernel.name.text.into(),
            position: Some(kernel.name.position),
            is_called: false,
            brace_for_guard: None,
            is_linear: trace.launch.is_linear,
            arguments: arguments.collect(),
            clues: KernelClues::new(&trace),
        }
    }

    pub fn argument(&self, name: &str) -> &ArgumentFacts {
        self.arguments.iter().find(|argument| argument.name == name).unwrap_or(&UNKNOWN_ARGUMENT)
    }
}

impl ArgumentFacts {
    /// What `traced` proves. If the trace `is_undecided`, the compiler may do more than it shows.
    fn proven(parameter: &Variable, traced: &ArgumentTrace, is_undecided: bool) -> Self {
        let is_followed = !traced.has_escaped && !is_undecided;
        let known = |was_seen| match (was_seen, is_followed) {
            (true, _) => Known::Yes,
            (false, true) => Known::No,
            (false, false) => Known::Unknown,
        };
        let writes = || traced.accesses.iter().filter(|access| access.is_write());
        let mut reads = traced.accesses.iter().filter(|access| access.kind == AccessKind::Read);
        let is_read = known(traced.accesses.iter().any(|access| !access.is_write()));
        Self {
            name: parameter.name.text.into(),
            position: Some(parameter.name.position),
            is_read,
            is_written: known(writes().next().is_some()),
            is_indexed: known(traced.is_indexed),
            is_written_by_item: writes().any(|access| access.address.sums().iter().any(Sum::has_place)),
            is_read_by_item: reads.any(|access| access.address.is_in_list()),
            is_measured: traced.is_measured,
            image_calls: traced.image_calls.clone(),
            overwrites: if is_followed && is_read == Known::No { traced.overwrites.clone() } else { Vec::new() },
            clues: ArgumentClues::default(),
        }
    }
}

/// Whether code that the parser has left unread, and that any kernel may call, has to do with groups.
fn has_unread_groups(tokens: &[Token], program: &TranslationUnit) -> bool {
    let mut is_read = vec![false; tokens.len()];
    for function in &program.functions {
        for range in function.parameters.iter().chain([&function.tokens]) {
            is_read[range.clone()].fill(true);
        }
    }
    // An attribute that sets a kernel's group stands outside it, and the compiler tells of that.
    let is_unread = |(token, is_read): (&Token, bool)| {
        !is_read && !token.text.contains("work_group_size") && call_graph::is_about_groups(token)
    };
    tokens.iter().zip(is_read).any(is_unread)
}

fn macro_numbers<'a>(macros: &mut Macros<'a>, arena: &'a Bump) -> Vec<(String, u32)> {
    let mut numbers = Vec::new();
    for name in macros.object_names() {
        let tokens = arena.alloc_slice_copy(&macros.expand_condition(&[macros::name_token(name)]).tokens);
        let value = parse::expression(tokens, arena).and_then(|expression| expression.constant(&|_| None));
        if let Some(number) = value.and_then(|integer| u32::try_from(integer.value).ok()) {
            numbers.push((name.into(), number));
        }
    }
    numbers
}
