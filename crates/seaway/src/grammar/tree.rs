//! A match with its captures, as a view of the records that a run left.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use seaway_grammar::{Matcher, Record, Records, Tag};
use seaway_tree::Places;

/// A whole match. It borrows the text, and holds the captures.
pub struct Tree<'t> {
    text: &'t str,
    /// The length of the byte-order mark that matching skipped.
    mark: usize,
    records: Records,
    tags: Arc<[Tag]>,
    pub(super) places: Arc<Places>,
}

impl<'t> Tree<'t> {
    pub(super) fn new(
        text: &'t str,
        mark: usize,
        records: Records,
        matcher: &Matcher,
        places: Arc<Places>,
    ) -> Self {
        Self { text, mark, records, tags: matcher.tags().clone(), places }
    }

    /// The match of the pattern, or of the start rule.
    pub fn root(&self) -> Match<'_, 't> {
        Match { tree: self, record: self.records.root(self.body().as_bytes()) }
    }

    /// The text that its records count from.
    pub(super) fn body(&self) -> &'t str {
        &self.text[self.mark..]
    }
}

/// The name or the number of a capture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key<'a> {
    /// A positional capture, such as `$0`.
    Number(usize),
    /// A named capture, such as `$<name>`.
    Name(&'a str),
}

impl From<usize> for Key<'_> {
    fn from(number: usize) -> Self {
        Self::Number(number)
    }
}

impl<'a> From<&'a str> for Key<'a> {
    fn from(name: &'a str) -> Self {
        Self::Name(name)
    }
}

impl fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

pub(super) fn key_of(key: &seaway_grammar::Key) -> Key<'_> {
    match key {
        seaway_grammar::Key::Number(number) => Key::Number(*number as usize),
        seaway_grammar::Key::Name(name) => Key::Name(name),
    }
}

/// One match in a [`Tree`]. It displays as an outline of itself and its captures.
#[derive(Clone, Copy)]
pub struct Match<'a, 't> {
    pub(super) tree: &'a Tree<'t>,
    pub(super) record: Record<'a>,
}

impl<'a, 't> Match<'a, 't> {
    /// The text that it matched.
    pub fn as_str(self) -> &'t str {
        &self.tree.text[self.range()]
    }

    /// The bytes of the text that it matched.
    pub fn range(self) -> Range<usize> {
        let (Range { start, end }, skipped) = (self.record.range(), self.tree.mark);
        start + skipped..end + skipped
    }

    /// The line where it starts, counted from 1.
    pub fn line(self) -> u32 {
        self.place().line
    }

    /// The column where it starts, in code points and counted from 1.
    pub fn column(self) -> u32 {
        self.place().column
    }

    fn place(self) -> seaway_tree::Place {
        self.tree.places.at(self.tree.body(), self.record.range().start)
    }

    /// The rule that made it. For a proto that is the candidate, such as `value:sym<null>`.
    pub fn rule(self) -> Option<&'a str> {
        self.tag().rule.as_deref()
    }

    /// What its parent keeps it under. `<key=name>` gives two keys, and the root has none.
    pub fn keys(self) -> impl Iterator<Item = Key<'a>> {
        self.tag().keys.iter().map(key_of)
    }

    /// The keys that its captures may have, and whether each holds a list of them.
    pub fn shape(self) -> impl Iterator<Item = (Key<'a>, bool)> {
        self.tag().shape.0.iter().map(|(key, is_list)| (key_of(key), *is_list))
    }

    /// Its captures, in the order that they ended.
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        self.record.children().map(move |record| Self { record, ..self })
    }

    /// Its captures of one name or number.
    pub fn all<'k>(self, key: impl Into<Key<'k>>) -> impl Iterator<Item = Self> + Clone {
        let key = key.into();
        self.children().filter(move |child| child.keys().any(|own| own == key))
    }

    /// Its first capture of one name or number.
    pub fn get<'k>(self, key: impl Into<Key<'k>>) -> Option<Self> {
        self.all(key).next()
    }

    /// Builds a value from the leaves up, as Raku's actions do. The action is called for each
    /// match, with the values that it has made for that match's [`children`](Self::children).
    /// The depth of the tree does not strain the stack.
    pub fn fold<T>(self, mut action: impl FnMut(Self, Vec<T>) -> T) -> T {
        let Ok(value) =
            self.try_fold(|node, made| Ok::<_, std::convert::Infallible>(action(node, made)));
        value
    }

    /// Like [`fold`](Self::fold), stopping at the first error.
    pub fn try_fold<T, E>(
        self,
        mut action: impl FnMut(Self, Vec<T>) -> Result<T, E>,
    ) -> Result<T, E> {
        let (mut current, mut ancestors) = ((self, self.children(), Vec::new()), Vec::new());
        loop {
            if let Some(child) = current.1.next() {
                ancestors
                    .push(std::mem::replace(&mut current, (child, child.children(), Vec::new())));
                continue;
            }
            let value = action(current.0, current.2)?;
            let Some(parent) = ancestors.pop() else { return Ok(value) };
            current = parent;
            current.2.push(value);
        }
    }

    pub(super) fn tag(self) -> &'a Tag {
        &self.tree.tags[self.record.tag()]
    }
}

impl fmt::Debug for Match<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Match").field("rule", &self.rule()).field("range", &self.range()).finish()
    }
}

impl fmt::Debug for Tree<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tree").field(&self.root()).finish()
    }
}
