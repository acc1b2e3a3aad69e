//! OpenCL C as a language: its tokens, macros, types and syntax. Nothing here knows about files or pragmas.
//!
//! The driver's compiler is the judge of a sketch. This reader only has to understand correct code, and to say so
//! where it can't.

pub mod constant;
pub mod lex;
pub mod macros;
pub mod parse;
pub mod tree;
pub mod types;
