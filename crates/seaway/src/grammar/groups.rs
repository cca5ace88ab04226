//! The captures of a match as a flat list.

use std::ops::{Index, Range};
use std::sync::Arc;

use seaway_grammar::GroupNames;

use super::Key;

/// Where the groups of one match lie. It is made once, by [`Regex::groups`](super::Regex::groups),
/// and filled for each match without allocating.
///
/// Group 0 is the whole match, and the others are numbered as in Perl. Of a pattern in Raku's
/// notation, group 1 is `$0`, and the captures that only have a name come last. Each group holds its
/// last match.
///
/// ```
/// use seaway::grammar::{Options, Regex};
///
/// let regex = Regex::with_options(r"(?<key>\w+)=(\d+)?", &Options::default().perl(true))?;
/// let (mut groups, mut matches) = (regex.groups(), regex.spans("a=1 b="));
/// assert!(matches.next_groups(&mut groups)?);
/// assert_eq!((groups.get("key"), groups.get(2)), (Some(0..1), Some(2..3)));
/// assert!(matches.next_groups(&mut groups)?);
/// assert_eq!((groups.get(0), groups.get(2)), (Some(4..6), None));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Groups {
    names: Arc<GroupNames>,
    slots: Vec<Option<Range<usize>>>,
    /// If a match has filled the slots, the group that ended last, or 0.
    last: Option<usize>,
}

impl Groups {
    pub(super) fn new(names: Arc<GroupNames>) -> Self {
        Self { slots: vec![None; names.count()], names, last: None }
    }

    /// The bytes that a group matched, if it took part. Of several with one name, it is the first
    /// that did.
    #[inline]
    pub fn get<'k>(&self, key: impl Into<Key<'k>>) -> Option<Range<usize>> {
        let slot = |group: usize| self.slots.get(group).filter(|_| self.last.is_some())?.clone();
        match key.into() {
            Key::Number(group) => slot(group),
            Key::Name(name) => self.names.named(name).find_map(slot),
        }
    }

    /// Each group in turn, from the whole match on.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<Range<usize>>> {
        self.slots.iter().map(|slot| slot.clone().filter(|_| self.last.is_some()))
    }

    /// The number of the first group with a name.
    pub fn number_of(&self, name: &str) -> Option<usize> {
        self.names.named(name).next()
    }

    /// Each name with the number of a group that has it, in order of name.
    pub fn names(&self) -> impl Iterator<Item = (&str, usize)> {
        self.names.names()
    }

    /// The group that ended last, apart from the whole match. In a lexer it names the token.
    #[inline]
    pub fn last(&self) -> Option<usize> {
        self.last.filter(|&group| group > 0)
    }

    /// The slots to fill for a pattern, which need not be the one that made the buffer.
    #[inline]
    pub(super) fn slots_for(&mut self, names: &Arc<GroupNames>) -> &mut [Option<Range<usize>>] {
        if !Arc::ptr_eq(&self.names, names) {
            *self = Self::new(names.clone());
        }
        &mut self.slots
    }

    pub(super) fn set_whole(&mut self, span: Range<usize>) {
        (self.slots[0], self.last) = (Some(span), Some(0));
    }

    /// Notes whether a search has filled the slots, with offsets that count from so far on.
    #[inline]
    pub(super) fn settle(&mut self, last: Option<usize>, origin: usize) {
        self.last = last;
        if last.is_some() && origin > 0 {
            for span in self.slots.iter_mut().flatten() {
                *span = span.start + origin..span.end + origin;
            }
        }
    }
}

/// The groups of a match, with the text or the bytes that they lie in. Indexing gives the text of a
/// group, which is empty if it took no part.
#[derive(Debug)]
pub struct Captures<'a, T: ?Sized = str> {
    pub(super) groups: &'a Groups,
    pub(super) text: &'a T,
}

impl<'a, T: Index<Range<usize>, Output = T> + ?Sized> Captures<'a, T> {
    /// The text that a group matched, if it took part.
    pub fn get<'k>(&self, key: impl Into<Key<'k>>) -> Option<&'a T> {
        self.groups.get(key).map(|span| &self.text[span])
    }

    /// Where the groups lie.
    pub fn groups(&self) -> &'a Groups {
        self.groups
    }
}

impl<'k, T: Index<Range<usize>, Output = T> + ?Sized, K: Into<Key<'k>>> Index<K>
    for Captures<'_, T>
{
    type Output = T;

    fn index(&self, key: K) -> &T {
        &self.text[self.groups.get(key).unwrap_or(0..0)]
    }
}
