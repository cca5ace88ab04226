//! A pattern's captures as a flat list of groups, as Perl has them.
//!
//! Group 0 is the whole match. Then come the outermost positional captures, and then those that
//! only have a name. Each holds its last match.

use std::ops::Range;

use crate::program::{Role, Tag};
use crate::run::Record;
use crate::syntax::Key;

/// The numbers and names of a pattern's groups.
#[derive(Debug, Default)]
pub struct GroupNames {
    count: usize,
    /// In order of name. Several groups may have one.
    names: Vec<(String, usize)>,
    /// For each tag, the group that its records set, and any more that its other names stand for.
    slots: Vec<(usize, Vec<usize>)>,
}

/// The slots of a tag that moves the start of the match, and of one that is no group's.
const MOVES_START: usize = 0;
const UNUSED: usize = usize::MAX;

impl GroupNames {
    pub(super) fn of(tags: &[Tag]) -> Self {
        let is_root = |tag: &&Tag| tag.keys.is_empty() && tag.role != Role::Start;
        let keys = || tags.iter().filter(is_root).flat_map(|root| &root.shape.0).map(|key| &key.0);
        let position = |key: &Key| match *key {
            Key::Number(number) => Some(number as usize + 1),
            Key::Name(_) => None,
        };
        let mut count = 1 + keys().filter_map(position).max().unwrap_or(0);
        let mut names = Vec::new();
        let mut slots = Vec::new();
        let mut unnumbered = rustc_hash::FxHashMap::default();
        let outermost: rustc_hash::FxHashSet<&Key> = keys().collect();
        for tag in tags {
            let number = tag.keys.iter().find_map(position);
            let mut groups = Vec::from_iter(number.filter(|&number| number < count));
            for key in tag.keys.iter().filter(|key| outermost.contains(key)) {
                let Key::Name(name) = key else { continue };
                let group = number.unwrap_or_else(|| {
                    *unnumbered.entry(name).or_insert_with(|| {
                        count += 1;
                        count - 1
                    })
                });
                names.push((name.clone(), group));
                groups.push(group);
            }
            groups.dedup();
            let other = if tag.role == Role::Start { MOVES_START } else { UNUSED };
            slots.push((groups.pop().unwrap_or(other), groups));
        }
        names.sort();
        names.dedup();
        Self { count, names, slots }
    }

    /// How many groups there are, with the whole match.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The groups that have a name.
    pub fn named(&self, name: &str) -> impl Iterator<Item = usize> {
        let from = &self.names[self.names.partition_point(|known| known.0.as_str() < name)..];
        from.iter().take_while(move |known| known.0 == name).map(|known| known.1)
    }

    /// Each name with a group that has it, in order of name.
    pub fn names(&self) -> impl Iterator<Item = (&str, usize)> {
        self.names.iter().map(|(name, group)| (name.as_str(), *group))
    }

    /// Writes the first few groups of a match, and gives the one of them that ended last, or 0.
    #[inline]
    pub(super) fn read(&self, root: Record, groups: &mut [Option<Range<usize>>]) -> usize {
        groups.fill(None);
        let mut whole = root.range();
        let mut last = 0;
        for child in root.children() {
            let ((slot, others), span) = (&self.slots[child.tag()], child.range());
            for &other in others {
                if let Some(group) = groups.get_mut(other) {
                    *group = Some(span.clone());
                }
            }
            match groups.get_mut(*slot) {
                _ if *slot == MOVES_START => whole.start = span.start.min(whole.end),
                Some(group) => (*group, last) = (Some(span), *slot),
                None => {}
            }
        }
        groups[0] = Some(whole);
        last
    }
}
