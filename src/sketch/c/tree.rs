//! The syntax tree of a sketch. Local names are already resolved to variables.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{constant::Integer, lex::Token, types::Type};

/// All that the sketch declares outside its functions' bodies.
#[derive(Default)]
pub struct TranslationUnit<'a> {
    /// The functions that have a body, in the order of the source.
    pub functions: Vec<Function<'a>>,
    /// The names of the functions that are declared without a body.
    pub prototypes: Vec<Token<'a>>,
    /// The tokens of each declaration of variables outside a function, up to its first `=`.
    pub globals: Vec<Range<usize>>,
    /// The types that have a name: each `typedef`, and each `struct TAG`.
    pub types: FxHashMap<String, Type<'a>>,
    /// The names that are used as values and that the sketch doesn't declare. Some are the compiler's own.
    pub undeclared: Vec<Token<'a>>,
}

pub struct Function<'a> {
    pub name: Token<'a>,
    pub is_kernel: bool,
    /// The tokens of each parameter. The parameters are the first of the `variables`.
    pub parameters: Vec<Range<usize>>,
    pub result: Type<'a>,
    pub variables: Vec<Variable<'a>>,
    pub body: Statement<'a>,
    /// The tokens of the body.
    pub tokens: Range<usize>,
    /// Whether the compiler may run it otherwise than the tree says. That is so if it depends on an undecided
    /// condition, if it has a `goto`, or if another function has the same name.
    pub is_undecided: bool,
}

#[derive(Clone, Copy)]
pub struct Variable<'a> {
    pub name: Token<'a>,
    pub of_type: Type<'a>,
    /// Whether it is in `local` memory.
    pub is_local: bool,
    /// Whether its address is taken, so that it can change without being named.
    pub is_addressed: bool,
}

pub enum Statement<'a> {
    Expression(Expression<'a>),
    /// Declares the variable with this index, perhaps with a first value.
    Declare(usize, Option<Expression<'a>>),
    Block(Vec<Statement<'a>>),
    /// An `if` and each `else if`, and then the `else`.
    If(Vec<(Expression<'a>, Statement<'a>)>, Box<Statement<'a>>),
    Loop(Box<Loop<'a>>),
    Switch(Expression<'a>, Box<Statement<'a>>),
    Return(Option<Expression<'a>>),
    Break,
    /// Code that the parser didn't understand. It may do anything.
    Unread,
}

impl Statement<'_> {
    pub const NOTHING: Self = Self::Block(Vec::new());
}

pub struct Loop<'a> {
    pub condition: Option<Expression<'a>>,
    pub body: Statement<'a>,
    pub step: Option<Expression<'a>>,
    /// The variables that the loop changes, each with how.
    pub changed: Vec<(usize, Change)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// By `++`, `--`, `+=` or `-=`, or as in `n = n + 1`.
    Stepped,
    Replaced,
}

pub enum Expression<'a> {
    Integer(Integer),
    Real(f64),
    /// A name that is neither a local variable nor a known constant, or a string.
    Name(&'a str),
    Variable(usize),
    Unary(Unary, Box<Self>),
    Dereference(Box<Self>),
    AddressOf(Box<Self>),
    /// `target++` or `target--`, which gives the value from before the step. The prefix forms are assignments.
    StepAfter(Operator, Box<Self>),
    /// Binary operations that are carried out from left to right. A long sum stays one flat list.
    Chain(Box<Self>, Vec<(Operator, Self)>),
    /// The operator of a compound assignment, the target and the value.
    Assign(Option<Operator>, Box<[Self; 2]>),
    /// `condition ? yes : no`.
    Choice(Box<[Self; 3]>),
    /// A cast, or a vector's literal if the operand is a list.
    Cast(Type<'a>, Box<Self>),
    /// The items between braces, or in the brackets of a vector's literal.
    List(Vec<Self>),
    Call(Token<'a>, Vec<Self>),
    /// `array[index]`.
    Index(Box<[Self; 2]>),
    Member(Box<Self>, &'a str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    Minus,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString)]
pub enum Operator {
    #[strum(serialize = ",")]
    Comma,
    #[strum(serialize = "||")]
    Or,
    #[strum(serialize = "&&")]
    And,
    #[strum(serialize = "|")]
    BitOr,
    #[strum(serialize = "^")]
    BitXor,
    #[strum(serialize = "&")]
    BitAnd,
    #[strum(serialize = "==")]
    Equal,
    #[strum(serialize = "!=")]
    Unequal,
    #[strum(serialize = "<")]
    Less,
    #[strum(serialize = ">")]
    Greater,
    #[strum(serialize = "<=")]
    AtMost,
    #[strum(serialize = ">=")]
    AtLeast,
    #[strum(serialize = "<<")]
    ShiftLeft,
    #[strum(serialize = ">>")]
    ShiftRight,
    #[strum(serialize = "+")]
    Add,
    #[strum(serialize = "-")]
    Subtract,
    #[strum(serialize = "*")]
    Multiply,
    #[strum(serialize = "/")]
    Divide,
    #[strum(serialize = "%")]
    Remainder,
}

impl Operator {
    /// How tightly it binds. The comma binds more loosely than an assignment, and the rest more tightly.
    pub fn precedence(self) -> u8 {
        match self {
            Self::Comma => 0,
            Self::Or => 1,
            Self::And => 2,
            Self::BitOr => 3,
            Self::BitXor => 4,
            Self::BitAnd => 5,
            Self::Equal | Self::Unequal => 6,
            Self::Less | Self::Greater | Self::AtMost | Self::AtLeast => 7,
            Self::ShiftLeft | Self::ShiftRight => 8,
            Self::Add | Self::Subtract => 9,
            Self::Multiply | Self::Divide | Self::Remainder => 10,
        }
    }
}
