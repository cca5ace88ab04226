//! Perl's notation, as PCRE2 reads it with UTF and UCP. Flags are applied here; what a reference
//! names is left to [`resolve`](crate::resolve), since its group may come later.

mod classes;
mod escapes;
mod groups;

use rustc_hash::FxHashMap;
use seaway_source::Span;

pub use classes::{cluster, word};

use super::cursor::Cursor;
use super::{Greed, Key, Look, Parsed};
use crate::class::Class;
use crate::unicode::Case;
use escapes::Escape;

/// The highest count in `{n,m}`, and the highest number of a group.
const MAX_COUNT: u32 = 65_535;

#[derive(Clone, Debug)]
pub struct Pattern {
    pub root: Node,
    /// For each group from the first, the keys that it is kept under: its place, and its name.
    pub groups: Vec<Vec<Key>>,
    /// The groups of each name, in order.
    pub names: FxHashMap<String, Vec<u32>>,
    /// Whether it spells out a capital letter.
    pub has_capital: bool,
}

impl Pattern {
    /// The pattern that matches a text.
    pub fn literal(text: &str, ignore_case: bool) -> Self {
        let root = Node::Text(text.to_owned(), Flags::new(ignore_case, false).case());
        Self { root, groups: Vec::new(), names: FxHashMap::default(), has_capital: false }
    }
}

#[derive(Clone, Debug)]
pub enum Node {
    Text(String, Case),
    Class(Class),
    Anchor(Anchor),
    Sequence(Vec<Node>),
    Alternation(Vec<Node>),
    Repeat(Box<Repeat>),
    Group(u32, Box<Node>),
    Atomic(Box<Node>),
    Look(Look, Box<Node>, Span),
    Backreference(Reference, Case),
    Call(Reference),
    /// The branches for when the condition holds, and for when it does not.
    Conditional(Condition, Box<[Node; 2]>),
    /// `\K`
    Keep,
    /// `\R`
    Newline,
    /// `\X`
    Cluster,
}

#[derive(Clone, Debug)]
pub enum Anchor {
    Start,
    End,
    /// The end, or before a newline that ends the text.
    LastLineEnd,
    LineStart,
    LineEnd,
    /// `\G`
    SearchStart,
    /// `\b`, for these word characters.
    Boundary(Class),
    /// `\B`
    NoBoundary(Class),
}

#[derive(Clone, Debug)]
pub struct Repeat {
    pub body: Node,
    pub min: u32,
    pub max: Option<u32>,
    pub greed: Greed,
}

/// A group, as a backreference, a call or a condition names it. The whole pattern is number 0.
#[derive(Clone, Debug)]
pub struct Reference {
    pub key: Key,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Condition {
    IsSet(Reference),
    /// The innermost call is of this group, or of any.
    IsInCall(Option<Reference>),
    Look(Look, Box<Node>, Span),
    /// `(DEFINE)`
    Never,
}

#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub ignore_case: bool,
    pub multi_line: bool,
    dot_all: bool,
    extended: bool,
    /// `xx`: spaces mean nothing in classes either.
    more_extended: bool,
    no_auto_capture: bool,
    ungreedy: bool,
    duplicate_names: bool,
    ascii: bool,
}

impl Flags {
    pub fn new(ignore_case: bool, multi_line: bool) -> Self {
        Self { ignore_case, multi_line, ..Self::default() }
    }

    fn case(self) -> Case {
        match (self.ignore_case, self.ascii) {
            (false, _) => Case::Exact,
            (true, true) => Case::Ascii,
            (true, false) => Case::Unicode,
        }
    }
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    flags: Flags,
    /// Whether the cursor is between `\Q` and `\E`.
    is_quoting: bool,
    /// The number of the last group that was opened.
    last_group: u32,
    /// How many lookarounds are open.
    looks: u32,
    pattern: Pattern,
}

/// Parses all that a cursor has left.
pub fn parse(cursor: Cursor, flags: Flags) -> Parsed<Pattern> {
    let pattern = Pattern::literal("", false);
    let mut parser = Parser { cursor, flags, is_quoting: false, last_group: 0, looks: 0, pattern };
    while ["(*UTF)", "(*UTF8)", "(*UCP)"].iter().any(|setting| parser.cursor.eat(setting)) {}
    let root = Node::either(parser.branches(false)?);
    if parser.cursor.peek().is_some() {
        let error = parser.cursor.error_here("this `)` closes nothing");
        return Err(error.with_help("to match it, write `\\)`"));
    }
    Ok(Pattern { root, ..parser.pattern })
}

impl Parser<'_> {
    /// The branches up to a `)` or the end. If numbers are reset, each starts from the same.
    fn branches(&mut self, resets_numbers: bool) -> Parsed<Vec<Node>> {
        let (first, mut highest) = (self.last_group, self.last_group);
        let mut branches = vec![self.sequence()?];
        while self.cursor.eat("|") {
            if resets_numbers {
                highest = highest.max(std::mem::replace(&mut self.last_group, first));
            }
            branches.push(self.sequence()?);
        }
        self.last_group = self.last_group.max(highest);
        Ok(branches)
    }

    fn sequence(&mut self) -> Parsed<Node> {
        let mut items = Vec::new();
        loop {
            self.skip_ignored()?;
            let atom = match self.cursor.peek() {
                None => break,
                Some('|' | ')') if !self.is_quoting => break,
                Some(_) => self.atom()?,
            };
            let case = self.flags.case();
            self.skip_ignored()?;
            let is_repeatable = !matches!(atom, Escape::Assertion(_));
            let counts = if is_repeatable { self.quantifier()? } else { None };
            let node = match (atom, items.last_mut()) {
                (Escape::Character(next), Some(Node::Text(text, known)))
                    if counts.is_none() && *known == case =>
                {
                    text.push(next);
                    continue;
                }
                (Escape::Character(only), _) => Node::Text(only.into(), case),
                (Escape::Class(class), _) => Node::Class(class),
                (Escape::Atom(node) | Escape::Assertion(node), _) => node,
            };
            items.push(match counts {
                Some((min, max, greed)) => {
                    Node::Repeat(Box::new(Repeat { body: node, min, max, greed }))
                }
                None => node,
            });
        }
        Ok(if items.len() == 1 { items.remove(0) } else { Node::Sequence(items) })
    }

    fn atom(&mut self) -> Parsed<Escape> {
        let start = self.cursor.at;
        if !self.is_quoting && self.counts()?.is_some() {
            let written = self.cursor.since(start);
            let error =
                self.cursor.error_from(start, format!("`{written}` follows nothing to repeat"));
            return Err(error.with_help(format!("to match it, write `\\{written}`")));
        }
        let anchor = |anchor| Escape::Assertion(Node::Anchor(anchor));
        Ok(match self.cursor.bump().unwrap_or_default() {
            quoted if self.is_quoting => self.spelled(quoted),
            '(' => self.group(start)?,
            '[' => self.class(start)?,
            '\\' => self.escape(start)?,
            '.' if self.flags.dot_all => Escape::Class(Class::any()),
            '.' => Escape::Class(classes::not_newline()),
            '^' if self.flags.multi_line => anchor(Anchor::LineStart),
            '^' => anchor(Anchor::Start),
            '$' if self.flags.multi_line => anchor(Anchor::LineEnd),
            '$' => anchor(Anchor::LastLineEnd),
            other => self.spelled(other),
        })
    }

    fn spelled(&mut self, character: char) -> Escape {
        self.pattern.has_capital |= character.is_uppercase();
        Escape::Character(character)
    }

    fn quantifier(&mut self) -> Parsed<Option<(u32, Option<u32>, Greed)>> {
        if self.is_quoting {
            return Ok(None);
        }
        let Some((min, max)) = self.counts()? else { return Ok(None) };
        self.skip_ignored()?;
        let greed = if !self.is_quoting && self.cursor.eat("+") {
            Greed::Possessive
        } else if (!self.is_quoting && self.cursor.eat("?")) == self.flags.ungreedy {
            Greed::Greedy
        } else {
            Greed::Frugal
        };
        Ok(Some((min, max, greed)))
    }

    /// Takes `*`, `+`, `?` or `{n,m}`. Any other `{` is a plain character.
    fn counts(&mut self) -> Parsed<Option<(u32, Option<u32>)>> {
        let start = self.cursor.at;
        let counts = self.cursor.attempt(|cursor| match cursor.bump()? {
            '*' => Some((0, None)),
            '+' => Some((1, None)),
            '?' => Some((0, Some(1))),
            '{' => {
                let min = number(cursor)?;
                let max = if cursor.eat(",") { number(cursor) } else { Some(min) };
                cursor.eat("}").then_some((min, max))
            }
            _ => None,
        });
        match counts {
            Some((min, max)) if max.unwrap_or(min).max(min) > MAX_COUNT => {
                Err(self.cursor.error_from(start, format!("a count is at most {MAX_COUNT}")))
            }
            Some((min, Some(max))) if max < min => {
                Err(self.cursor.error_from(start, "this range of counts is empty"))
            }
            _ => Ok(counts),
        }
    }

    /// Skips comments, the ends of a quotation, and under `x` white space.
    fn skip_ignored(&mut self) -> Parsed<()> {
        loop {
            self.skip_quoting_marks();
            let start = self.cursor.at;
            match self.cursor.peek() {
                _ if self.is_quoting => return Ok(()),
                Some('(') if self.cursor.eat("(?#") => {
                    self.cursor.eat_while(|next| next != ')');
                    self.cursor.close(")", start)?;
                }
                Some('#') if self.flags.extended => _ = self.cursor.line(),
                Some(
                    '\t'..='\r'
                    | ' '
                    | '\u{85}'
                    | '\u{200e}'
                    | '\u{200f}'
                    | '\u{2028}'
                    | '\u{2029}',
                ) if self.flags.extended => {
                    self.cursor.bump();
                }
                _ => return Ok(()),
            }
        }
    }

    fn skip_quoting_marks(&mut self) {
        while self.cursor.sees("\\E") || !self.is_quoting && self.cursor.sees("\\Q") {
            self.is_quoting = self.cursor.sees("\\Q");
            self.cursor.at += 2;
        }
    }
}

/// A decimal number. One that is too large stops at the largest.
fn number(cursor: &mut Cursor) -> Option<u32> {
    let digits = cursor.eat_while(|next| next.is_ascii_digit());
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(u32::MAX))
}

impl Node {
    const EMPTY: Self = Self::Sequence(Vec::new());

    /// The nodes directly inside, in the order written.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = &Self> {
        let (first, rest): (Option<&Self>, &[Self]) = match self {
            Self::Sequence(all) | Self::Alternation(all) => (None, all),
            Self::Repeat(repeat) => (Some(&repeat.body), &[]),
            Self::Group(_, body) | Self::Atomic(body) | Self::Look(_, body, _) => (Some(body), &[]),
            Self::Conditional(Condition::Look(_, body, _), branches) => (Some(body), &**branches),
            Self::Conditional(_, branches) => (None, &**branches),
            _ => (None, &[]),
        };
        first.into_iter().chain(rest)
    }

    /// This node and all that are inside it, in the order written.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            pending.pop().inspect(|next| pending.extend(next.children().rev()))
        })
    }

    fn either(mut branches: Vec<Self>) -> Self {
        if branches.len() == 1 { branches.remove(0) } else { Self::Alternation(branches) }
    }
}
