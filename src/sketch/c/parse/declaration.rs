//! Declarations: types, variables and functions.

use std::{mem, ops::Range};

use super::{Declared, Parser};
use crate::sketch::{
    c::{
        constant::Integer,
        lex::{self, Token},
        tree::{Expression, Function, Statement, Variable},
        types::{Attributes, Member, Struct, Type},
    },
    number::{NumberType, Scalar},
};

/// The words that may stand beside a type without changing which it is, less any underscores round them.
const QUALIFIERS: &[&str] = &[
    "global",
    "constant",
    "local",
    "private",
    "generic",
    "const",
    "restrict",
    "volatile",
    "read_only",
    "write_only",
    "read_write",
    "static",
    "inline",
    "extern",
    "register",
    "kernel",
    "typedef",
];

/// The words that C builds its whole-number types from.
const INTEGER_WORDS: [&str; 6] = ["unsigned", "signed", "char", "short", "int", "long"];

pub fn is_qualifier(word: &str) -> bool {
    QUALIFIERS.contains(&lex::keyword(word).trim_end_matches("__"))
}

fn is_attribute(word: &str) -> bool {
    matches!(word, "__attribute__" | "__attribute")
}

/// What comes before the names in a declaration.
pub struct Specifiers<'a> {
    pub of_type: Type<'a>,
    qualifiers: Vec<&'a str>,
    attributes: Attributes,
}

impl Specifiers<'_> {
    fn has(&self, qualifier: &str) -> bool {
        self.qualifiers.contains(&qualifier)
    }
}

/// A name, with the type that the stars and brackets round it make.
pub struct Declarator<'a> {
    name: Option<Token<'a>>,
    pub of_type: Type<'a>,
    attributes: Attributes,
}

impl<'a> Parser<'a> {
    /// Reads one declaration outside any function, or skips it.
    pub(super) fn top_level(&mut self) {
        let start = self.next;
        self.skip_statement();
        self.is_undecided = self.has_doubt(start..self.next);
        let end = mem::replace(&mut self.next, start);
        self.variables.clear();
        self.changes.clear();
        if self.function().is_some() {
            return;
        }
        self.next = start;
        if self.declaration(true).is_none() {
            self.next = end;
        }
    }

    /// Reads a function's definition or its prototype.
    fn function(&mut self) -> Option<()> {
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(specifiers.of_type)?;
        let name = declarator.name?;
        self.expect("(")?;
        self.scoped(|parser| {
            let parameters = parser.parameters()?;
            parser.attributes(&mut Attributes::default());
            if parser.accept(";") {
                parser.program.prototypes.push(name);
                return Some(());
            }
            let start = parser.next;
            let body = parser.block()?;
            parser.program.functions.push(Function {
                name,
                is_kernel: specifiers.has("kernel"),
                parameters,
                result: declarator.of_type,
                variables: mem::take(&mut parser.variables),
                body,
                tokens: start..parser.next,
                is_undecided: parser.is_undecided,
            });
            Some(())
        })
    }

    /// Declares a function's parameters, and gives the tokens of each.
    fn parameters(&mut self) -> Option<Vec<Range<usize>>> {
        let mut parameters = Vec::new();
        if self.peek() == "void" && self.peek_at(1) == ")" {
            self.next += 1;
        }
        while !self.accept(")") {
            let start = self.next;
            let specifiers = self.specifiers()?;
            let Declarator { name, of_type, .. } = self.declarator(specifiers.of_type)?;
            let of_type = if let Type::Array(element, _) = of_type { Type::Pointer(element) } else { of_type };
            self.declare_variable(name.unwrap_or_default(), of_type, &specifiers);
            parameters.push(start..self.next);
            self.accept(",");
        }
        Some(parameters)
    }

    fn declare_variable(&mut self, name: Token<'a>, of_type: Type<'a>, specifiers: &Specifiers) -> usize {
        let index = self.variables.len();
        self.variables.push(Variable { name, of_type, is_local: specifiers.has("local"), is_addressed: false });
        self.declare(name.text, Declared::Variable(index));
        index
    }

    /// Reads a declaration up to its semicolon, and gives the statements that set its local variables.
    pub(super) fn declaration(&mut self, is_global: bool) -> Option<Statement<'a>> {
        let start = self.next;
        let specifiers = self.specifiers()?;
        let mut statements = Vec::new();
        while !self.accept(";") {
            let declarator = self.declarator(specifiers.of_type)?;
            let name = declarator.name?;
            if specifiers.has("typedef") {
                self.declare_type(name.text, &declarator);
            } else if is_global {
                if self.peek() == "=" {
                    self.program.globals.push(start..self.next);
                }
                let meaning = self.global_value(declarator.of_type).unwrap_or(Declared::Global);
                self.declare(name.text, meaning);
            } else {
                let index = self.declare_variable(name, declarator.of_type, &specifiers);
                let value = if self.accept("=") { Some(self.assignment()?) } else { None };
                statements.push(Statement::Declare(index, value));
            }
            if self.peek() != ";" {
                self.expect(",")?;
            }
        }
        Some(Statement::Block(statements))
    }

    fn declare_type(&mut self, name: &'a str, declarator: &Declarator<'a>) {
        // An attribute can change a type altogether, as `ext_vector_type` does.
        let of_type = match declarator.of_type {
            Type::Number(_) if declarator.attributes.has_unknown => Type::Other,
            of_type => of_type,
        };
        self.declare(name, Declared::Type(of_type));
        self.program.types.entry(name.into()).or_insert(of_type);
    }

    /// Moves past a global variable's first value, and gives that value if it is one plain number.
    fn global_value(&mut self, of_type: Type) -> Option<Declared<'a>> {
        self.expect("=")?;
        let start = self.next;
        let value = if let Type::Number(NumberType { lanes: 1, .. }) = of_type { self.assignment() } else { None };
        self.next = start;
        while !matches!(self.peek(), "," | ";" | "") {
            self.skip();
        }
        let Type::Number(NumberType { scalar, .. }) = of_type else { return None };
        match value? {
            Expression::Real(real) if scalar.is_float() => Some(Declared::Real(real)),
            value => {
                let integer = value.constant(&|_| None)?;
                match scalar.limits() {
                    None => Some(Declared::Real(integer.value as f64)),
                    Some((least, greatest)) => {
                        (least..=greatest).contains(&integer.value.into()).then_some(Declared::Integer(integer))
                    }
                }
            }
        }
    }

    /// Whether a type's name starts `ahead` places after the next token.
    pub(super) fn is_type_at(&self, ahead: usize) -> bool {
        let word = self.peek_at(ahead);
        match self.names.get(word) {
            Some(meaning) => matches!(meaning, Declared::Type(_)),
            None if !self.knows_built_in_types || !lex::is_name(word) => false,
            None => {
                is_qualifier(word)
                    || is_attribute(word)
                    || matches!(word, "struct" | "union" | "enum" | "signed")
                    || Type::built_in(word).is_some()
            }
        }
    }

    pub(super) fn specifiers(&mut self) -> Option<Specifiers<'a>> {
        let mut qualifiers = Vec::new();
        let mut attributes = Attributes::default();
        let mut integer_words = Vec::new();
        let mut named = None;
        loop {
            self.attributes(&mut attributes);
            let word = self.peek();
            let needs_type = named.is_none() && integer_words.is_empty();
            if is_qualifier(word) && !self.names.contains_key(word) {
                qualifiers.push(word.trim_matches('_'));
            } else if INTEGER_WORDS.contains(&word) {
                integer_words.push(word);
            } else if needs_type && matches!(word, "struct" | "union") {
                named = Some(self.nested(Self::structure)?);
                continue;
            } else if needs_type && word == "enum" {
                named = Some(self.enumeration()?);
                continue;
            } else if needs_type && lex::is_name(word) {
                named = Some(self.named_type(word));
            } else {
                break;
            }
            self.next += 1;
        }
        let of_type = if integer_words.is_empty() { named? } else { integer_type(&integer_words) };
        Some(Specifiers { of_type, qualifiers, attributes })
    }

    fn named_type(&self, name: &str) -> Type<'a> {
        match self.names.get(name) {
            Some(Declared::Type(Type::Tag(tag))) => self.tagged(tag),
            Some(Declared::Type(of_type)) => *of_type,
            _ => Type::built_in(name).unwrap_or(Type::Other),
        }
    }

    fn tagged(&self, tag: &'a str) -> Type<'a> {
        self.program.types.get(&format!("struct {tag}")).copied().unwrap_or(Type::Tag(tag))
    }

    /// Reads a struct or a union, from its keyword on.
    fn structure(&mut self) -> Option<Type<'a>> {
        let is_union = self.take()?.text == "union";
        let mut attributes = Attributes { align: 0, has_unknown: is_union };
        self.attributes(&mut attributes);
        let tag = self.take_name().map(|token| token.text);
        if !self.accept("{") {
            return Some(self.tagged(tag?));
        }
        let mut members = Vec::new();
        while !self.accept("}") {
            let specifiers = self.specifiers()?;
            loop {
                let Declarator { name, of_type, mut attributes } = self.declarator(specifiers.of_type)?;
                attributes.align = attributes.align.max(specifiers.attributes.align);
                attributes.has_unknown |= specifiers.attributes.has_unknown;
                members.push(Member { name: name.unwrap_or_default().text, of_type, attributes });
                if !self.accept(",") {
                    break;
                }
            }
            self.expect(";")?;
        }
        self.attributes(&mut attributes);
        let of_type = Type::Struct(self.arena.alloc(Struct::new(self.arena.alloc_slice_copy(&members), attributes)));
        if let Some(tag) = tag {
            self.program.types.insert(format!("struct {tag}"), of_type);
            if self.is_undecided {
                self.undecided_names.insert(tag);
            }
        }
        Some(of_type)
    }

    /// Reads an enum, from its keyword on, and declares its constants.
    fn enumeration(&mut self) -> Option<Type<'a>> {
        self.next += 1;
        self.take_name();
        if self.accept("{") {
            let mut value = Some(Integer::certain(0));
            while !self.accept("}") {
                let name = self.take_name()?;
                if self.accept("=") {
                    value = self.assignment()?.constant(&|_| None);
                }
                self.declare(name.text, value.map_or(Declared::Global, Declared::Integer));
                value = value.map(|last| Integer { value: last.value.wrapping_add(1), ..last });
                self.accept(",");
            }
        }
        Some(Type::scalar(Scalar::Int))
    }

    /// Reads the stars, the name and the lengths that follow the specifiers. The name may be missing.
    pub(super) fn declarator(&mut self, base: Type<'a>) -> Option<Declarator<'a>> {
        let mut attributes = Attributes::default();
        let mut of_type = self.stars(base, &mut attributes)?;
        // In `float (*rows)[4]`, the star in the brackets applies after the lengths.
        let is_bracketed = self.peek() == "(" && self.peek_at(1) == "*";
        if is_bracketed {
            self.next += 2;
        }
        let name = self.take_name();
        if is_bracketed {
            self.expect(")")?;
        }
        let mut lengths = Vec::new();
        while self.accept("[") {
            let length = if self.peek() == "]" { None } else { self.assignment()?.constant(&|_| None) };
            lengths.push(length.and_then(|length| usize::try_from(length.value).ok()));
            self.expect("]")?;
        }
        for length in lengths.into_iter().rev() {
            of_type = Type::Array(self.inner_type(of_type)?, length);
        }
        if is_bracketed {
            of_type = Type::Pointer(self.inner_type(of_type)?);
        }
        self.attributes(&mut attributes);
        Some(Declarator { name, of_type, attributes })
    }

    fn stars(&mut self, mut of_type: Type<'a>, attributes: &mut Attributes) -> Option<Type<'a>> {
        while self.accept("*") {
            of_type = Type::Pointer(self.inner_type(of_type)?);
            self.attributes(attributes);
            while is_qualifier(self.peek()) {
                self.next += 1;
            }
        }
        Some(of_type)
    }

    /// Stores the type that a pointer or an array is made from, unless that would nest types too deeply.
    fn inner_type(&self, of_type: Type<'a>) -> Option<&'a Type<'a>> {
        const MAX_LAYERS: usize = 8;
        let layers = std::iter::successors(Some(of_type), |inner| inner.element()).count();
        (layers < MAX_LAYERS).then(|| &*self.arena.alloc(of_type))
    }

    /// Reads any `__attribute__((...))` that comes next into `attributes`.
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) {
        while is_attribute(self.peek()) {
            self.next += 1;
            let start = self.next;
            match self.alignment() {
                Some(align) => attributes.align = attributes.align.max(align),
                None => attributes.has_unknown = true,
            }
            self.next = start;
            self.skip();
        }
    }

    /// Reads `((aligned(N)))`.
    fn alignment(&mut self) -> Option<usize> {
        for word in ["(", "(", "aligned", "("] {
            self.expect(word)?;
        }
        let align = self.assignment()?.constant(&|_| None)?;
        self.expect(")")?;
        self.expect(")")?;
        usize::try_from(align.value).ok()
    }
}

/// The type that words such as `unsigned short int` name.
fn integer_type<'a>(words: &[&str]) -> Type<'a> {
    let size = ["char", "short", "long"].into_iter().find(|size| words.contains(size)).unwrap_or("int");
    let sign = if words.contains(&"unsigned") { "u" } else { "" };
    Type::built_in(&format!("{sign}{size}")).unwrap_or(Type::Other)
}
