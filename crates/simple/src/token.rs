//! Tokens, and the names and literals that they stand for.

use cranelift_entity::{PrimaryMap, entity_impl};
use seaway_source::Span;

use crate::types::{Shape, Width};

/// An interned name. The runtime's names are never equal to a program's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Name(u32);
entity_impl!(Name, "name");

/// What a token is. `++` and `--` are two tokens each, since their meaning depends on the place.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub(crate) enum Kind {
    Name(Name),
    Int(i64),
    Float(f64),
    /// An index into [`Tokens::strings`].
    String(u32),
    Primitive(Shape),
    Keyword(Keyword),
    /// An opening bracket, with the index of the token that closes it, or else of the end.
    Open(Bracket, u32),
    Close(Bracket),
    Binary(Operator),
    /// The operator followed by `=`.
    Update(Operator),
    AndAnd,
    OrOr,
    Assign,
    Bang,
    Tilde,
    Question,
    Colon,
    Semicolon,
    Comma,
    Dot,
    Hash,
    Arrow,
    /// Text that is no token, with an index into [`Tokens::faults`]. Only the end follows it.
    Invalid(u32),
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bracket {
    Round,
    Square,
    Curly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keyword {
    Break,
    Continue,
    Else,
    For,
    If,
    New,
    Null,
    Return,
    Struct,
    While,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    And,
    Or,
    Xor,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    ShiftLeft,
    ShiftRight,
    ShiftRightZeros,
    Plus,
    Minus,
    Times,
    Divide,
    Remainder,
}

impl Operator {
    /// Higher binds tighter. Each level groups to the left.
    pub fn precedence(self) -> u8 {
        use Operator::*;
        match self {
            And | Or | Xor => 1,
            Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => 2,
            ShiftLeft | ShiftRight | ShiftRightZeros => 3,
            Plus | Minus => 4,
            Times | Divide | Remainder => 5,
        }
    }

    pub fn text(self) -> &'static str {
        [
            "&", "|", "^", "==", "!=", "<", "<=", ">", ">=", "<<", ">>", ">>>", "+", "-", "*", "/",
            "%",
        ][self as usize]
    }
}

/// The reserved words. `var` and `val` are names.
pub(crate) const RESERVED: [(&str, Kind); 26] = [
    ("break", Kind::Keyword(Keyword::Break)),
    ("continue", Kind::Keyword(Keyword::Continue)),
    ("else", Kind::Keyword(Keyword::Else)),
    ("for", Kind::Keyword(Keyword::For)),
    ("if", Kind::Keyword(Keyword::If)),
    ("new", Kind::Keyword(Keyword::New)),
    ("null", Kind::Keyword(Keyword::Null)),
    ("return", Kind::Keyword(Keyword::Return)),
    ("struct", Kind::Keyword(Keyword::Struct)),
    ("while", Kind::Keyword(Keyword::While)),
    ("false", Kind::Int(0)),
    ("true", Kind::Int(1)),
    ("int", Kind::Primitive(Shape::Int(Width::I64))),
    ("i64", Kind::Primitive(Shape::Int(Width::I64))),
    ("i32", Kind::Primitive(Shape::Int(Width::I32))),
    ("i16", Kind::Primitive(Shape::Int(Width::I16))),
    ("i8", Kind::Primitive(Shape::Int(Width::I8))),
    ("u32", Kind::Primitive(Shape::Int(Width::U32))),
    ("u16", Kind::Primitive(Shape::Int(Width::U16))),
    ("u8", Kind::Primitive(Shape::Int(Width::U8))),
    ("byte", Kind::Primitive(Shape::Int(Width::U8))),
    ("bool", Kind::Primitive(Shape::Int(Width::U1))),
    ("u1", Kind::Primitive(Shape::Int(Width::U1))),
    ("flt", Kind::Primitive(Shape::Double)),
    ("f64", Kind::Primitive(Shape::Double)),
    ("f32", Kind::Primitive(Shape::Single)),
];

#[derive(Clone, Copy)]
pub(crate) struct Token {
    pub kind: Kind,
    pub span: Span,
    /// Zero in the runtime, whose lines mean nothing to a user.
    pub line: u32,
}

/// The tokens of the program and then those of the runtime, each ended by [`Kind::End`].
#[derive(Default)]
pub(crate) struct Tokens<'a> {
    pub list: Vec<Token>,
    pub names: PrimaryMap<Name, &'a str>,
    pub faults: Vec<&'static str>,
    pub strings: Vec<Vec<u8>>,
}
