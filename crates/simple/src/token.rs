//! Tokens, and the names and literals that they stand for.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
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
    /// An index into [`Tokens::numbers`].
    Int(u32),
    Float(u32),
    /// An index into [`Tokens::strings`].
    String(u32),
    /// An index into [`PRIMITIVES`].
    Primitive(u8),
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

impl Bracket {
    pub fn of(byte: u8) -> Self {
        match byte {
            b'(' | b')' => Self::Round,
            b'[' | b']' => Self::Square,
            _ => Self::Curly,
        }
    }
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

/// `var` and `val` are names.
pub(crate) const KEYWORDS: [(&str, Kind); 12] = [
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
];

/// The names of the types of numbers, which are reserved too.
pub(crate) const PRIMITIVES: [(&str, Shape); 14] = [
    ("int", Shape::Int(Width::I64)),
    ("i64", Shape::Int(Width::I64)),
    ("i32", Shape::Int(Width::I32)),
    ("i16", Shape::Int(Width::I16)),
    ("i8", Shape::Int(Width::I8)),
    ("u32", Shape::Int(Width::U32)),
    ("u16", Shape::Int(Width::U16)),
    ("u8", Shape::Int(Width::U8)),
    ("byte", Shape::Int(Width::U8)),
    ("bool", Shape::Int(Width::U1)),
    ("u1", Shape::Int(Width::U1)),
    ("flt", Shape::Double),
    ("f64", Shape::Double),
    ("f32", Shape::Single),
];

#[derive(Clone, Copy)]
pub(crate) struct Token {
    pub kind: Kind,
    pub span: Span,
    /// Zero in the runtime, whose lines mean nothing to a user.
    pub line: u32,
}

/// Where a `->` is among the tokens, and the bracket around it.
#[derive(Clone, Copy)]
pub(crate) struct Arrow {
    pub at: usize,
    pub open: Option<usize>,
}

/// What functions may do with a name, as far as their text shows.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mention {
    #[default]
    None,
    Read,
    Changed,
}

/// The tokens of each file and then those of the runtime, each ended by [`Kind::End`].
pub(crate) struct Tokens<'a> {
    pub list: Vec<Token>,
    pub names: PrimaryMap<Name, &'a str>,
    pub faults: Vec<&'static str>,
    /// The bits of the integers and floats. The first two are those of `false` and `true`.
    pub numbers: Vec<u64>,
    pub strings: Vec<Vec<u8>>,
    /// A stretch of text with no `->` has no function in it.
    pub arrows: Vec<Arrow>,
    /// How often each name stands before a `=`.
    pub assignments: SecondaryMap<Name, u32>,
    pub mentions: SecondaryMap<Name, Mention>,
}

impl Tokens<'_> {
    /// Notes the names that stand after an arrow, up to the end of its bracket.
    pub fn find_mentions(&mut self) {
        let kind = |at: usize| self.list.get(at).map(|token| token.kind);
        let is_step = |at: usize| {
            matches!(kind(at), Some(Kind::Binary(Operator::Plus | Operator::Minus)))
                && kind(at) == kind(at + 1)
        };
        let mut done = 0;
        for &Arrow { at, open } in &self.arrows {
            let Some(Kind::Open(_, end)) = open.and_then(kind) else { continue };
            for at in at.max(done)..end as usize {
                let Kind::Name(name) = self.list[at].kind else { continue };
                // `++b.count` changes its last name.
                let is_changed = matches!(kind(at + 1), Some(Kind::Assign | Kind::Update(_)))
                    || is_step(at + 1)
                    || is_step(at - 2)
                    || kind(at - 1) == Some(Kind::Dot) && is_step(at.saturating_sub(4));
                let mention = if is_changed { Mention::Changed } else { Mention::Read };
                self.mentions[name] = self.mentions[name].max(mention);
            }
            done = done.max(end as usize);
        }
    }
}

impl Default for Tokens<'_> {
    fn default() -> Self {
        Self {
            list: Vec::new(),
            names: PrimaryMap::new(),
            faults: Vec::new(),
            numbers: vec![0, 1],
            strings: Vec::new(),
            arrows: Vec::new(),
            assignments: SecondaryMap::new(),
            mentions: SecondaryMap::new(),
        }
    }
}
