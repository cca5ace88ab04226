//! What follows an atom: its quantifier, its separator and white space.
//!
//! The ratchet and significant white space are applied as Rakudo applies them, which decides
//! where a `rule` can backtrack.

use super::cursor::Cursor;
use super::pattern::{Parser, sees_adverb};
use super::{Binding, Call, Count, Greed, Kind, Node, Parsed, Repeat};

/// How deeply `%%` may nest in separators. Each level doubles the code of those inside it.
const MAX_TRAILING_SEPARATORS: u32 = 8;

impl Parser<'_> {
    /// An atom with its quantifier, and with the white space after it if that is `significant`.
    pub fn quantified_atom(&mut self, is_significant: bool) -> Parsed<Node> {
        self.cursor.descend()?;
        let mut node = crate::with_stack(|| self.atom())?;
        self.refuse_perl_count(&node)?;
        let mut ahead = self.cursor;
        let is_spaced = ahead.skip_space()?;
        let mut greed = None;
        if matches!(ahead.peek(), Some('*' | '+' | '?')) {
            if !is_quantifiable(&node) {
                return Err(ahead.error_here("this quantifier follows what matches no text"));
            }
            self.cursor = ahead;
            node = self.repeat(self.spaced(node, is_spaced))?;
        } else if let Some(modifier) = ahead.attempt(backtracking_modifier) {
            self.cursor = ahead;
            node = self.spaced(node, is_spaced);
            greed = Some(modifier);
        }
        let is_spaced = is_significant && self.cursor.skip_space()?;
        let mut ahead = self.cursor;
        ahead.skip_space()?;
        if ahead.eat("%") {
            let Kind::Repeat(repeat) = &mut node.kind else {
                return Err(ahead.error_from(ahead.at - 1, "`%` needs a quantifier before it"));
            };
            repeat.allows_trailing = ahead.eat("%");
            ahead.skip_space()?;
            self.cursor = ahead;
            repeat.separator = Some(self.separator(repeat.allows_trailing)?);
        }
        self.cursor.ascend();
        let node = self.spaced(node, is_spaced);
        let is_ratcheted = greed.map_or(self.adverbs.ratchet, |greed| greed == Greed::Possessive);
        Ok(if is_ratcheted { ratcheted(node) } else { node })
    }

    fn separator(&mut self, may_trail: bool) -> Parsed<Node> {
        self.trailing_separators += u32::from(may_trail);
        if self.trailing_separators > MAX_TRAILING_SEPARATORS {
            let message =
                format!("`%%` nests more than {MAX_TRAILING_SEPARATORS} deep in separators");
            return Err(self.cursor.error_here(message));
        }
        let separator = self.quantified_atom(true)?;
        self.trailing_separators -= u32::from(may_trail);
        Ok(separator)
    }

    /// The atom, and then `<.ws>` if significant white space follows it.
    fn spaced(&self, atom: Node, is_spaced: bool) -> Node {
        if !(is_spaced && self.adverbs.sigspace) {
            return atom;
        }
        let call = Call::method("ws");
        let span = atom.span;
        let space = Node { kind: Kind::Call(Binding::default(), call), span };
        Node { kind: Kind::Sequence(vec![atom, space]), span }
    }

    fn repeat(&mut self, atom: Node) -> Parsed<Node> {
        let start = atom.span.start as usize;
        let (count, greed);
        if self.cursor.eat("**") {
            self.cursor.skip_space()?;
            greed = quantifier_modifier(&mut self.cursor);
            self.cursor.skip_space()?;
            count = self.count()?;
        } else {
            count = match self.cursor.bump() {
                Some('*') => Count::Range(0, None),
                Some('+') => Count::Range(1, None),
                _ => Count::Optional,
            };
            greed = quantifier_modifier(&mut self.cursor);
        }
        let repeat = Repeat { atom, count, separator: None, allows_trailing: false, greed };
        Ok(self.node(start, Kind::Repeat(Box::new(repeat))))
    }

    fn count(&mut self) -> Parsed<Count> {
        let cursor = &mut self.cursor;
        if cursor.sees("{") {
            return cursor.block_range().map(|(min, max)| Count::Computed(min, max));
        }
        let start = cursor.at;
        let number = |cursor: &mut Cursor| {
            cursor.integer().ok_or_else(|| cursor.error_here("expected a count, such as `2..5`"))
        };
        let (min, max) = if cursor.eat("^") {
            (0, Some(number(cursor)? - 1))
        } else {
            let first = number(cursor)?;
            let min =
                first.saturating_add(cursor.sees("^..").then(|| cursor.bump()).is_some().into());
            match cursor.eat("..").then(|| i64::from(cursor.eat("^"))) {
                None => (min, Some(min)),
                Some(_) if cursor.eat("*") => (min, None),
                Some(excluded) => (min, Some(number(cursor)? - excluded)),
            }
        };
        if max.is_some_and(|max| max < min) {
            return Err(cursor.error_from(start, "this range of counts is empty"));
        }
        let too_large = |_| cursor.error_from(start, format!("a count is at most {}", u32::MAX));
        let narrow = |count| u32::try_from(count).map_err(too_large);
        Ok(Count::Range(narrow(min)?, max.map(narrow).transpose()?))
    }
}

/// The `:`, `:!` or `:?` after an atom.
fn backtracking_modifier(cursor: &mut Cursor) -> Option<Greed> {
    (cursor.sees(":") && !sees_adverb(*cursor)).then(|| quantifier_modifier(cursor))?
}

fn quantifier_modifier(cursor: &mut Cursor) -> Option<Greed> {
    let has_colon = !cursor.sees("::") && cursor.eat(":");
    if cursor.eat("?") {
        Some(Greed::Frugal)
    } else if cursor.eat("!") {
        Some(Greed::Greedy)
    } else {
        has_colon.then_some(Greed::Possessive)
    }
}

fn is_quantifiable(atom: &Node) -> bool {
    !matches!(atom.kind, Kind::Anchor(_) | Kind::Block(_) | Kind::Assertion(_))
}

pub fn atomic(node: Node) -> Node {
    Node { span: node.span, kind: Kind::Atomic(Box::new(node)) }
}

/// The ratchet holds only the atom itself: not one with white space or `%%` after it.
fn ratcheted(mut node: Node) -> Node {
    match &mut node.kind {
        Kind::Repeat(repeat) if !repeat.allows_trailing => {
            repeat.greed.get_or_insert(Greed::Possessive);
            node
        }
        Kind::Ordered(branches) if branches.last().is_some_and(may_give_back) => {
            Node { span: node.span, kind: Kind::Committed(Box::new(node)) }
        }
        Kind::Longest(_) | Kind::Ordered(_) | Kind::Scope(..) | Kind::Call(..) => atomic(node),
        _ => node,
    }
}

/// Whether backtracking can enter a pattern again.
fn may_give_back(node: &Node) -> bool {
    match &node.kind {
        Kind::Atomic(_) | Kind::Look(..) => false,
        Kind::Repeat(repeat) => repeat.greed != Some(Greed::Possessive),
        Kind::Longest(_) | Kind::Ordered(_) | Kind::Committed(_) | Kind::Call(..) => true,
        _ => node.children().into_iter().any(may_give_back),
    }
}
