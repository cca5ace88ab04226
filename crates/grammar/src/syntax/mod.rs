//! Text to syntax trees: patterns in both notations, the files that hold grammars, and the little code that
//! rules may hold. Adverbs are applied here; names are left to [`resolve`](crate::resolve).

mod assertion;
mod captures;
mod classes;
mod code;
mod constants;
mod cursor;
mod expression;
mod file;
mod habits;
mod header;
mod pattern;
pub mod perl;
mod quantifiers;
mod quotes;
mod search;
mod skip;

use std::fmt;

use seaway_source::{Diagnostic, Span};

pub use captures::Shape;
pub use classes::{List, fold};
pub use constants::Constant;
pub use file::{Declaration, Definition, File, Method, Package, parse_file};
pub use search::{Bounds, Dialect, parse_search};

use crate::class::Class;
use crate::unicode::Casing;

pub type Parsed<T> = Result<T, Diagnostic>;

/// A piece of a pattern, and where it was written.
#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Literal(String, Folding),
    /// `.`, a backslash class, or `<[a..z] - digit>`.
    Class(Vec<ClassTerm>, Folding),
    Anchor(Anchor),
    Sequence(Vec<Node>),
    /// `a | b`
    Longest(Vec<Node>),
    /// `a || b`
    Ordered(Vec<Node>),
    /// `a & b` and `a && b`
    Conjunction(Vec<Node>),
    Repeat(Box<Repeat>),
    /// What the ratchet holds: once it has matched, it is not tried again.
    Atomic(Box<Node>),
    /// A `||` under the ratchet, which as in Rakudo does not hold its last branch.
    Committed(Box<Node>),
    /// `~ close inner`, in the order written.
    Goal(Box<[Node; 2]>),
    /// `( ... )`
    Scope(Binding, Box<Node>),
    /// `$<x>=[ ... ]`: the captures inside belong to the scope around it.
    Span(Binding, Box<Node>),
    Call(Binding, Call),
    Look(Look, Box<Node>),
    /// `<(`
    From,
    /// `)>`
    To,
    /// A variable or a capture, matched as literal text.
    Interpolation(Value, Folding),
    /// `@name` or `<@name>`: one of the words of a list that is declared beside the grammar.
    Words(Words),
    /// `<?{ ... }>`
    Assertion(Value),
    /// `{ ... }`
    Block(Vec<Statement>),
    /// `:my $x = ...;`
    Declare(String, Option<Value>),
    /// A whole pattern or rule in Perl's notation.
    Perl(Box<perl::Pattern>),
    /// What only Raku itself can run, and why. It is refused if it can be reached.
    Raku(String),
    /// What cannot be compiled, with the message for when it can be reached.
    Unsupported(String),
}

#[derive(Clone, Debug)]
pub struct Words {
    pub name: String,
    pub folding: Folding,
    /// Whether the first word that matches wins, as it does after `||`, and not the longest.
    pub is_ordered: bool,
    /// Whether each is read as a pattern, and not as a literal.
    pub are_patterns: bool,
}

/// What `:i` and `:m` overlook.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Folding {
    pub case: bool,
    pub marks: bool,
}

/// One of the parts that a class adds up, from left to right.
#[derive(Clone, Debug)]
pub struct ClassTerm {
    pub is_subtracted: bool,
    pub members: Members,
}

#[derive(Clone, Debug)]
pub enum Members {
    Listed(List),
    Property(Class),
    Rule(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    Start,
    End,
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
    Pass,
    Fail,
}

#[derive(Clone, Debug)]
pub struct Repeat {
    pub atom: Node,
    pub count: Count,
    pub separator: Option<Node>,
    /// Whether the separator was written `%%`.
    pub allows_trailing: bool,
    pub greed: Option<Greed>,
}

#[derive(Clone, Debug)]
pub enum Count {
    /// `?`, the one quantifier that makes no lists.
    Optional,
    Range(u32, Option<u32>),
    /// `** { ... }`
    Computed(Value, Option<Value>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Greed {
    Greedy,
    Frugal,
    Possessive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Look {
    pub is_behind: bool,
    pub is_negated: bool,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// The rule's name, or `None` for `<~~>`.
    pub name: Option<String>,
    pub arguments: Vec<Value>,
    /// Whether a lexical rule hides the grammar's own, as it does unless the call has a dot.
    pub is_lexical: bool,
}

impl Call {
    /// `<.name>`
    pub fn method(name: &str) -> Self {
        Self { name: Some(name.to_owned()), arguments: Vec::new(), is_lexical: false }
    }
}

/// Where a capture is kept in its scope's match.
#[derive(Clone, Debug, Default)]
pub struct Binding {
    pub keys: Vec<Key>,
    /// Whether it was written `@<x>=`.
    pub is_list: bool,
}

/// The name or the number of a capture.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    /// A positional capture.
    Number(u32),
    /// A named capture.
    Name(String),
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

/// An expression in embedded code.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Text(String),
    /// A small integer.
    Int(i64),
    Bool(bool),
    /// Any other number, as it is written.
    Number(String),
    Infinity,
    /// A name with its sigil, if it has one.
    Variable(String),
    Capture(Key),
    /// `$/`: the text that the scope has matched so far.
    SoFar,
    Unary(Unary, Box<Value>),
    Binary(Binary, Box<[Value; 2]>),
    /// `test ?? yes !! no`
    Choose(Box<[Value; 3]>),
    /// A named argument.
    Pair(String, Box<Value>),
    /// An expression that Seaway cannot evaluate.
    Raku,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Chars,
    Elems,
    /// `@$x`
    List,
    ToText,
    /// `+x`
    ToNumber,
    /// `.Int`
    Truncate,
    Not,
    Defined,
    /// Whether it is a number, or a text that spells one.
    IsNumber,
    Recase(Casing),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Concatenate,
    SameText,
    Add,
    Subtract,
    Multiply,
    Modulo,
    Equal,
    Less,
    And,
    Or,
}

/// A statement of a block that may bear on the match. The others are dropped.
#[derive(Clone, Debug)]
pub enum Statement {
    Assign(String, Value),
    Die(String),
    /// `self.name(...)`
    Method(Call),
    If(Value, Box<Statement>),
}

impl Node {
    /// The nodes directly inside, in the order written.
    pub fn children(&self) -> Vec<&Node> {
        use Kind::*;
        match &self.kind {
            Sequence(all) | Longest(all) | Ordered(all) | Conjunction(all) => all.iter().collect(),
            Goal(parts) => parts.iter().collect(),
            Repeat(repeat) => std::iter::once(&repeat.atom).chain(&repeat.separator).collect(),
            Atomic(body) | Committed(body) | Scope(_, body) | Span(_, body) | Look(_, body) => {
                vec![body]
            }
            _ => Vec::new(),
        }
    }

    /// The expressions of code that the node itself holds.
    pub fn values(&self) -> Vec<&Value> {
        match &self.kind {
            Kind::Interpolation(value, _) | Kind::Assertion(value) => vec![value],
            Kind::Declare(_, value) => value.iter().collect(),
            Kind::Call(_, call) => call.arguments.iter().collect(),
            Kind::Block(statements) => statements.iter().flat_map(Statement::values).collect(),
            Kind::Repeat(repeat) => match &repeat.count {
                Count::Computed(min, max) => std::iter::once(min).chain(max).collect(),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }
}

impl Binding {
    fn named(name: &str) -> Self {
        Self { keys: vec![Key::Name(name.to_owned())], is_list: false }
    }
}

impl Statement {
    /// The variable that it may assign, and the value.
    pub fn assignment(&self) -> Option<(&str, &Value)> {
        match self {
            Self::Assign(name, value) => Some((name, value)),
            Self::If(_, action) => action.assignment(),
            Self::Die(_) | Self::Method(_) => None,
        }
    }

    fn values(&self) -> Vec<&Value> {
        match self {
            Self::Assign(_, value) => vec![value],
            Self::If(condition, action) => [vec![condition], action.values()].concat(),
            Self::Method(call) => call.arguments.iter().collect(),
            Self::Die(_) => Vec::new(),
        }
    }
}

impl Value {
    /// This value and all that are inside it.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            pending.pop().inspect(|value| match value {
                Self::Unary(_, operand) | Self::Pair(_, operand) => pending.push(operand),
                Self::Choose(parts) => pending.extend(parts.iter()),
                Self::Binary(_, operands) => pending.extend(operands.iter()),
                _ => {}
            })
        })
    }

    fn choose(test: Self, yes: Self, no: Self) -> Self {
        Self::Choose(Box::new([test, yes, no]))
    }

    fn unary(operator: Unary, operand: Self) -> Self {
        Self::Unary(operator, Box::new(operand))
    }

    fn binary(operator: Binary, left: Self, right: Self) -> Self {
        Self::Binary(operator, Box::new([left, right]))
    }
}
