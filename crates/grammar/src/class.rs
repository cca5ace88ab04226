//! Sets of characters.

use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use seaway_ir::ByteSet;

use crate::unicode::clusters::stands_alone;

/// A set of code points, cheap to clone. The pair CR LF may be one more member.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class(Arc<Members>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Members {
    first_bytes: ByteSet,
    takes_crlf: bool,
    /// In order, with a gap between any two.
    ranges: Vec<(char, char)>,
    clustering: Option<Clustering>,
}

/// The members of a class of [points](crate::points), by their sorts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clustering {
    /// The clusters of one code point.
    pub singles: Class,
    /// The first code points of longer ones.
    pub bases: Class,
    /// The numbers of those that the program names.
    pub named: Class,
}

impl Class {
    pub fn from_ranges(ranges: impl IntoIterator<Item = (char, char)>) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().collect();
        ranges.sort();
        ranges.dedup_by(|next, kept| {
            let touches = successor(kept.1).is_none_or(|after| next.0 <= after);
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        let first_bytes = first_bytes(&ranges);
        Self(Arc::new(Members { first_bytes, takes_crlf: false, ranges, clustering: None }))
    }

    pub fn of(members: impl IntoIterator<Item = char>) -> Self {
        Self::from_ranges(members.into_iter().map(|member| (member, member)))
    }

    /// The class of one character.
    pub fn only(member: char) -> Self {
        static ASCII: LazyLock<Vec<Class>> =
            LazyLock::new(|| ('\0'..='\x7f').map(|member| Class::of([member])).collect());
        ASCII.get(member as usize).cloned().unwrap_or_else(|| Self::of([member]))
    }

    pub fn empty() -> Self {
        Self::of([])
    }

    pub fn any() -> Self {
        Self::from_ranges([('\0', char::MAX)])
    }

    pub fn ranges(&self) -> impl DoubleEndedIterator<Item = (char, char)> + ExactSizeIterator {
        self.0.ranges.iter().copied()
    }

    pub fn contains(&self, member: char) -> bool {
        self.overlaps(member, member)
    }

    /// Whether the two have a member in common.
    pub fn meets(&self, other: &Self) -> bool {
        self.ranges().any(|(lo, hi)| other.overlaps(lo, hi))
    }

    /// Whether it has all the members of another.
    pub fn includes(&self, other: &Self) -> bool {
        other.ranges().all(|(lo, hi)| {
            let at = self.0.ranges.partition_point(|range| range.1 < lo);
            self.0.ranges.get(at).is_some_and(|range| range.0 <= lo && hi <= range.1)
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.ranges.is_empty()
    }

    /// The only member, if there is just one and it matches just its own bytes.
    pub fn single(&self) -> Option<char> {
        match self.0.ranges[..] {
            [(lo, hi)] if lo == hi && !self.reads_clusters() => Some(lo),
            _ => None,
        }
    }

    /// The only member of a class that reads clusters, if just one byte spells it.
    pub fn letter(&self) -> Option<char> {
        let [(lo, hi)] = self.0.ranges[..] else { return None };
        let is_one_byte = lo.is_ascii() && !self.first_bytes().contains(0x80);
        (lo == hi && is_one_byte && self.reads_clusters()).then_some(lo)
    }

    /// The class as one that reads a whole cluster, which can start with these bytes.
    pub fn reading_clusters(self, clustering: Clustering, first_bytes: ByteSet) -> Self {
        let clustering = Some(clustering);
        Self(Arc::new(Members { clustering, first_bytes, ..Arc::unwrap_or_clone(self.0) }))
    }

    pub fn clustering(&self) -> Option<&Clustering> {
        self.0.clustering.as_ref()
    }

    pub fn reads_clusters(&self) -> bool {
        self.0.clustering.is_some()
    }

    /// The members, if there are at most so many and each matches just its own bytes.
    pub fn spelled_out(&self, most: usize) -> Option<Vec<char>> {
        let members: Vec<char> =
            self.ranges().flat_map(|(lo, hi)| lo..=hi).take(most + 1).collect();
        let is_plain = !self.contains('\r') && !self.contains(char::REPLACEMENT_CHARACTER);
        (members.len() <= most && is_plain && !self.reads_clusters()).then_some(members)
    }

    pub fn union(&self, other: &Self) -> Self {
        Self::from_ranges(self.ranges().chain(other.ranges()))
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.complement().union(other).complement()
    }

    pub fn complement(&self) -> Self {
        let starts = [Some('\0')].into_iter().chain(self.ranges().map(|(_, hi)| successor(hi)));
        let ends = self.ranges().map(|(lo, _)| predecessor(lo)).chain([Some(char::MAX)]);
        Self::from_ranges(starts.zip(ends).filter_map(|(lo, hi)| lo.zip(hi)))
    }

    /// The class as Raku reads it: if it holds both CR and LF, it takes the pair as one.
    pub fn joining_crlf(self) -> Self {
        if !(self.contains('\r') && self.contains('\n')) {
            return self;
        }
        Self(Arc::new(Members { takes_crlf: true, ..Arc::unwrap_or_clone(self.0) }))
    }

    /// Whether all that it takes is ASCII, and nothing after that matters.
    pub fn is_ascii(&self) -> bool {
        self.0.ranges.last().is_none_or(|(_, hi)| hi.is_ascii()) && !self.reads_clusters()
    }

    /// Whether CR LF is one member.
    pub fn takes_crlf(&self) -> bool {
        self.0.takes_crlf
    }

    /// The bytes that are members by themselves, whatever follows them.
    pub fn ascii_bytes(&self) -> ByteSet {
        if self.reads_clusters() {
            let is_sure =
                |&byte: &u8| stands_alone(byte.into()) && self.first_bytes().contains(byte);
            return (0..0x80).filter(is_sure).collect();
        }
        let [low, high, ..] = self.first_bytes().0;
        ByteSet([low, high, 0, 0])
    }

    /// The bytes that a member can start with. Malformed text counts as U+FFFD.
    pub fn first_bytes(&self) -> ByteSet {
        self.0.first_bytes
    }

    fn overlaps(&self, lo: char, hi: char) -> bool {
        let at = self.0.ranges.partition_point(|range| range.1 < lo);
        self.0.ranges.get(at).is_some_and(|range| range.0 <= hi)
    }
}

fn successor(character: char) -> Option<char> {
    (character..=char::MAX).nth(1)
}

fn predecessor(character: char) -> Option<char> {
    ('\0'..character).next_back()
}

fn first_bytes(ranges: &[(char, char)]) -> ByteSet {
    let lead = |member: char| member.encode_utf8(&mut [0; 4]).as_bytes()[0];
    let leads = |&(lo, hi): &(char, char)| match (lo..=hi).contains(&char::REPLACEMENT_CHARACTER) {
        true => lead(lo).min(0x80)..=u8::MAX,
        false => lead(lo)..=lead(hi),
    };
    ranges.iter().flat_map(leads).collect()
}

impl Hash for Class {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Large classes differ early, and comparing settles the rest.
        self.0.ranges.len().hash(state);
        self.ranges().take(8).for_each(|range| range.hash(state));
    }
}

/// Writes the class in Raku's notation, for a failure's list of what was expected.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 12;
        if let Some(clustering) = self.clustering() {
            return clustering.singles.fmt(f);
        } else if let Some(name) = crate::unicode::name_of(self) {
            return f.write_str(name);
        }
        let is_negated = self.contains(char::MAX);
        let listed = if is_negated { self.complement() } else { self.clone() };
        let member = |f: &mut fmt::Formatter<'_>, member: char| match member {
            '\n' | '\r' | '\t' | '\\' => write!(f, "{}", member.escape_default()),
            ']' | '-' => write!(f, "\\{member}"),
            _ if member.is_alphanumeric() || member.is_ascii_graphic() => f.write_char(member),
            _ => write!(f, "\\x[{:X}]", u32::from(member)),
        };
        f.write_str(if is_negated { "<-[" } else { "<[" })?;
        for (lo, hi) in listed.ranges().take(SHOWN) {
            member(f, lo)?;
            if lo != hi {
                f.write_str(if u32::from(hi) - u32::from(lo) > 1 { ".." } else { "" })?;
                member(f, hi)?;
            }
        }
        f.write_str(if listed.ranges().count() > SHOWN { "…]>" } else { "]>" })
    }
}
