//! A pattern or a grammar with every name resolved: what the analyses rewrite and the lowering
//! reads.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use seaway_source::{Diagnostic, Location, Severity, Span};

use crate::analysis::{Next, Ranker};
use crate::class::Class;
use crate::resolve::{Library, Origin};
use crate::syntax::{Binary, Bounds, Greed, Key, Look, Shape};
use crate::unicode::{Case, Casing};

/// How the message about a rule that is declared nowhere begins.
pub(crate) const UNKNOWN_RULE: &str = "unknown rule";

/// Names a rule in its program.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RuleId(u32);
entity_impl!(RuleId, "rule");

/// What a program is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// To match the whole text.
    Parse,
    /// To find matches anywhere in the text.
    Search,
    /// To find where matches lie in a text of many lines, as if each line were a text.
    SearchLines,
}

/// A checked pattern or grammar, ready to be lowered.
#[derive(Clone)]
pub struct Program {
    pub(crate) goal: Goal,
    pub(crate) bounds: Bounds,
    /// The files that it was made from.
    pub(crate) library: Arc<Library>,
    pub(crate) rules: PrimaryMap<RuleId, Rule>,
    pub(crate) tags: Vec<Tag>,
    /// Whether no match starts between CR and LF.
    pub(crate) joins_crlf: bool,
    /// How to resolve it again for texts with clusters, unless it has been or reads code points.
    pub(crate) origin: Option<Arc<Origin>>,
    /// If it reads clusters as [points](crate::points), those that it names.
    pub(crate) clusters: Option<Arc<[String]>>,
    /// What is allowed, but may not mean what its writer thinks.
    pub warnings: Vec<Diagnostic>,
}

impl Program {
    /// The rule that a run starts with. Nothing calls it.
    pub(crate) const ROOT: RuleId = RuleId(0);

    /// Whether some rule in Perl's notation has groups, whose records must be [tidied](Role).
    pub fn has_flat_captures(&self) -> bool {
        let is_flat = |tag: &Tag| tag.role == Role::Flat && !tag.shape.0.is_empty();
        self.tags.iter().any(|tag| is_flat(tag) || tag.role == Role::Start)
    }

    /// The first call of a rule that is declared nowhere, as an error. A parse only warns of it.
    pub fn unknown_rule(&self) -> Option<Diagnostic> {
        let warning = self.warnings.iter().find(|it| it.message.starts_with(UNKNOWN_RULE))?;
        Some(Diagnostic { severity: Severity::Error, ..warning.clone() })
    }

    /// Whether a run can end with an error, so that no attempt may be skipped.
    pub(crate) fn may_die(&self) -> bool {
        self.parts().any(Expr::may_die)
    }

    /// Every expression of every rule.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Expr> {
        self.rules.values().flat_map(|rule| rule.body.descendants())
    }

    pub(crate) fn source_name(&self) -> &str {
        self.library.source(0).name()
    }

    /// Where a rule is declared.
    pub(crate) fn place(&self, rule: RuleId) -> Location {
        let (file, span) = self.rules[rule].place;
        self.library.locate(file, span)
    }
}

/// One instance of a declared rule: for one set of constant arguments, and one set of names
/// that its match is kept under.
#[derive(Clone, Default)]
pub struct Rule {
    pub name: String,
    /// The file and the span of its name.
    pub place: (usize, Span),
    pub line: u32,
    /// Whether it only picks among its candidates.
    pub is_proto: bool,
    /// The same for the instances that differ only in how their matches are kept.
    pub family: u32,
    /// The keys that its match is kept under, if it is kept.
    pub keys: Option<Vec<Key>>,
    pub body: Expr,
    /// How many variables it has whose values are known only at run time.
    pub cells: u32,
}

/// What the records of one kind mean.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tag {
    /// Where the match is kept in its parent's. Only the root has no keys.
    pub keys: Vec<Key>,
    /// The rule that made the match; for a proto, the candidate.
    pub rule: Option<String>,
    /// The captures that the match may have.
    pub shape: Shape,
    /// How its records are read.
    pub role: Role,
}

/// What a record does in its tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    /// It is a match.
    #[default]
    Match,
    /// It is a match of Perl's notation. Of its children with one tag, only the last counts.
    Flat,
    /// It is no match, but moves the start of its parent's, as `\K` does.
    Start,
    /// It is part of a match that left recursion has grown. No finished tree has it.
    Growth(Growth),
}

/// The records of a left-recursive rule, before they are nested.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Growth {
    /// Its children are the matches of the rule, each longer than the one before.
    Chain,
    /// The same, and it begins where the chain around it does.
    LeadingChain,
    /// It stands for the match before this one in the chain, under its own keys.
    Hole,
    /// It is a match with the tag of this number, which begins where the chain does.
    Leading(u32),
}

/// A [`Tag`]'s place in its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TagId(pub u32);

#[derive(Clone, Debug)]
pub enum Expr {
    Text(String),
    Class(Class),
    /// The character before the position, which moves back over it.
    ClassBehind(Class),
    Anchor(Anchor),
    Sequence(Vec<Expr>),
    /// Tries its branches in order.
    Choice(Vec<Expr>),
    /// Tries its branches in the order that an automaton gives.
    Ranked(Arc<Ranker>, Vec<Expr>),
    Conjunction(Vec<Expr>),
    Repeat(Box<Repeat>),
    /// Once it has matched, it is not tried again.
    Atomic(Box<Expr>),
    /// An alternation that keeps to the first candidate that matches, but may backtrack into it.
    Commit(Box<Expr>),
    Candidate(Box<Expr>),
    Look(Look, Box<Expr>),
    /// Leaves a record, with those of its body inside.
    Scope(Scope, Box<Expr>),
    /// Leaves a record beside those of its body.
    Span(TagId, Box<Expr>),
    /// `<(` or `)>`: moves an edge of the innermost scope's match.
    Marker(Edge),
    /// A scope whose code reads some of its captures, or the text that it has matched.
    Inspected(Inspection, Box<Expr>),
    /// A capture under keys that the innermost inspected scope reads.
    Noted(Vec<Key>, Box<Expr>),
    Call(RuleId, Vec<Term>),
    /// Matches the text of a value.
    Interpolate(Term, Case),
    /// Fails if the value is zero.
    Assert(Term),
    Assign(u32, Term),
    /// Ends the run with a message.
    Die(String),
    /// What a failure's report and a trace call the body.
    Named(Name, Box<Expr>),
    /// Two ways to match the same: a quick one, and one whose failures read well.
    Shortcut(Box<[Expr; 2]>),

    // The rest guide longest-token matching, and are gone once alternations are ranked.
    /// An alternation that has not been ranked.
    Longest(Vec<Expr>),
    /// An alternation of which at most one branch can match, so that their order does not matter.
    Either(Vec<Expr>),
    /// The body is one literal, however it is matched.
    Literal(Box<Expr>),
    /// In a declarative prefix the first stands for the second.
    StandsFor(Box<[Expr; 2]>),
    /// Ends the declarative prefix.
    PrefixEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    Start,
    End,
    /// The end, or before an LF that ends the text.
    LastLineEnd,
    /// Where the search for this match began.
    SearchStart,
    /// Between two equal characters.
    Same,
    /// After this many characters.
    At(u32),
}

#[derive(Clone, Debug)]
pub struct Inspection {
    /// The captures that are read.
    pub keys: Vec<Key>,
    /// Whether each reads as its last match, and not as the last run of matches that adjoin.
    pub is_flat: bool,
    /// Whether they start as the rule's arguments, and not unset.
    pub is_inherited: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Edge {
    From,
    To,
}

#[derive(Clone, Debug)]
pub struct Repeat {
    pub body: Expr,
    pub separator: Option<Expr>,
    pub min: u32,
    pub max: Option<u32>,
    /// Bounds that only a run can tell. They replace the two above, which then allow any count.
    pub computed: Option<(Term, Option<Term>)>,
    pub greed: Greed,
    /// Where what comes after the loop can match, as far as is known.
    pub follow: Next,
    pub line: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Scope {
    pub tag: TagId,
    /// Whether the body holds `<(` or `)>`.
    pub has_markers: bool,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    /// Whether it is a rule, which a trace shows and a failure can be inside.
    pub is_rule: bool,
    pub reporting: Reporting,
}

/// What a failure's report says was expected, when a named part fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reporting {
    /// Whatever its body expected.
    Body,
    /// Its name, if it failed at its very start.
    NameAtStart,
    /// Only ever its name.
    Name,
}

/// A value that a run computes: an integer, a text, or a number of any size.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Text(String),
    Int(i64),
    Cell(u32),
    /// The text of a capture.
    Capture(Key),
    /// How many matches a list of captures has.
    Count(Key),
    /// The texts of a list of captures, with a space between each two.
    Joined(Key),
    SoFar,
    Convert(Conversion, Box<Term>),
    /// An operation on texts or integers. `And` and `Or` go no further than they must.
    Binary(Binary, Box<[Term; 2]>),
    /// A sum, a difference or a comparison of numbers.
    Arithmetic(Binary, Box<[Term; 2]>),
    /// The second if the first is not zero, and else the third.
    Choose(Box<[Term; 3]>),
}

/// What makes one value of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    /// The length of a text.
    Chars,
    /// Whether an integer is zero, or a text false: a capture that is not set, or an empty string.
    Not,
    /// A capture's text as a string.
    ToString,
    /// The number that a text spells.
    Read(Reading),
    /// An integer as a number.
    Widen,
    /// A number as an integer, which it must be.
    Narrow,
    /// Whether a text spells a number.
    IsNumber,
    /// The digits of an integer.
    Spell,
    Recase(Casing),
}

/// What a number that is read from a text is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reading {
    /// Any use. One with an exponent is floating in Raku, so it must be a small integer.
    Exact,
    /// Only to be compared, which any floating number of few digits does as its decimal value.
    Compared,
    /// Its integer part.
    Truncated,
}

impl Default for Expr {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Expr {
    /// Matches the empty string.
    pub const EMPTY: Self = Self::Sequence(Vec::new());
    /// Matches nothing.
    pub const FAIL: Self = Self::Choice(Vec::new());

    pub fn repeat(body: Self, min: u32, max: Option<u32>, greed: Greed) -> Self {
        let (separator, computed, follow, line) = (None, None, Next::ALL, 0);
        Self::Repeat(Box::new(Repeat { body, separator, min, max, computed, greed, follow, line }))
    }

    pub fn atomic(self) -> Self {
        Self::Atomic(Box::new(self))
    }

    /// Whether it reads or writes captures or variables, which no remembered result can stand for.
    pub fn has_state(&self) -> bool {
        match self {
            Self::Call(_, arguments) => {
                !arguments.iter().all(|term| matches!(term, Term::Int(_) | Term::Text(_)))
            }
            Self::Repeat(repeat) => repeat.computed.is_some(),
            _ => matches!(
                self,
                Self::Noted(..) | Self::Interpolate(..) | Self::Assert(_) | Self::Assign(..)
            ),
        }
    }

    /// Whether its own code reads a value.
    pub fn reads(&self, value: &Term) -> bool {
        self.terms().any(|term| term.has_part(&|part| part == value))
    }

    /// Whether it may end the run by itself.
    pub fn may_die(&self) -> bool {
        let can_die = |term: &Term| {
            matches!(term, Term::Convert(Conversion::Read(_), _) | Term::Binary(Binary::Modulo, _))
        };
        matches!(self, Self::Die(_)) || self.terms().any(|term| term.has_part(&can_die))
    }

    fn terms(&self) -> impl Iterator<Item = &Term> {
        let (many, last): (&[Term], _) = match self {
            Self::Call(_, arguments) => (arguments, None),
            Self::Interpolate(term, _) | Self::Assert(term) | Self::Assign(_, term) => {
                (&[], Some(term))
            }
            Self::Repeat(repeat) => match &repeat.computed {
                Some((min, max)) => (std::slice::from_ref(min), max.as_ref()),
                None => (&[], None),
            },
            _ => (&[], None),
        };
        many.iter().chain(last)
    }

    /// The expressions directly inside.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        use Expr::*;
        let (many, last): (&[Self], _) = match self {
            Sequence(all)
            | Choice(all)
            | Ranked(_, all)
            | Conjunction(all)
            | Longest(all)
            | Either(all) => (all, None),
            Repeat(repeat) => (std::slice::from_ref(&repeat.body), repeat.separator.as_ref()),
            Atomic(body)
            | Commit(body)
            | Candidate(body)
            | Inspected(_, body)
            | Noted(_, body)
            | Look(_, body)
            | Scope(_, body)
            | Span(_, body)
            | Named(_, body)
            | Literal(body) => (&[], Some(&**body)),
            StandsFor(pair) | Shortcut(pair) => (&[], Some(&pair[1])),
            _ => (&[], None),
        };
        many.iter().chain(last)
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        use Expr::*;
        let (many, last): (&mut [Self], _) = match self {
            Sequence(all)
            | Choice(all)
            | Ranked(_, all)
            | Conjunction(all)
            | Longest(all)
            | Either(all) => (all, None),
            Repeat(repeat) => (std::slice::from_mut(&mut repeat.body), repeat.separator.as_mut()),
            Atomic(body)
            | Commit(body)
            | Candidate(body)
            | Inspected(_, body)
            | Noted(_, body)
            | Look(_, body)
            | Scope(_, body)
            | Span(_, body)
            | Named(_, body)
            | Literal(body) => (&mut [], Some(&mut **body)),
            StandsFor(pair) | Shortcut(pair) => (&mut [], Some(&mut pair[1])),
            _ => (&mut [], None),
        };
        many.iter_mut().chain(last)
    }

    /// This expression and all that are inside it.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|next| pending.extend(next.children())))
    }

    /// The line of the grammar's own file that it is on, if it knows one.
    pub fn line(&self) -> Option<u32> {
        match self {
            Self::Repeat(repeat) => Some(repeat.line),
            Self::Scope(scope, _) => Some(scope.line),
            _ => None,
        }
        .filter(|&line| line > 0)
    }

    /// Whether the work of matching it is not bounded by a small constant.
    pub fn is_long(&self) -> bool {
        let is_loop = |expr: &Self| matches!(expr, Self::Repeat(_));
        self.descendants().any(|part| match part {
            Self::Repeat(repeat) => !repeat.is_short() || repeat.body.descendants().any(is_loop),
            _ => matches!(part, Self::Call(..) | Self::Ranked(..) | Self::Interpolate(..)),
        })
    }

    /// The rule of each call inside.
    pub fn callees(&self) -> impl Iterator<Item = RuleId> {
        self.descendants().filter_map(|expr| match expr {
            Self::Call(rule, _) => Some(*rule),
            _ => None,
        })
    }
}

impl Term {
    fn has_part(&self, is_wanted: &impl Fn(&Self) -> bool) -> bool {
        is_wanted(self)
            || match self {
                Self::Choose(parts) => parts.iter().any(|part| part.has_part(is_wanted)),
                Self::Convert(_, operand) => operand.has_part(is_wanted),
                Self::Binary(_, operands) | Self::Arithmetic(_, operands) => {
                    operands.iter().any(|operand| operand.has_part(is_wanted))
                }
                _ => false,
            }
    }
}

impl Repeat {
    /// The body and the separator.
    pub fn parts(&self) -> impl Iterator<Item = &Expr> {
        [&self.body].into_iter().chain(&self.separator)
    }

    /// The class of a loop over single characters, which needs no state for each of them.
    pub fn class(&self) -> Option<Class> {
        match &self.body {
            _ if self.separator.is_some() || self.computed.is_some() => None,
            Expr::Class(class) => Some(class.clone()),
            Expr::Text(text) => text.parse().ok().map(|only| Class::of([only])),
            _ => None,
        }
    }

    /// Whether the loop's work is bounded by a small constant, apart from its body's.
    pub fn is_short(&self) -> bool {
        self.max.is_some_and(|max| max <= 32)
    }
}
