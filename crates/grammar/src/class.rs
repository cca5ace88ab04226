//! Sets of code points.

use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};
use seaway_ir::ByteSet;

/// A set of code points, cheap to clone. One that holds both CR and LF takes the pair as one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class(Arc<Members>);

#[derive(Debug, PartialEq, Eq)]
struct Members {
    set: ClassUnicode,
    first_bytes: ByteSet,
}

impl Class {
    pub fn from_ranges(ranges: impl IntoIterator<Item = (char, char)>) -> Self {
        ClassUnicode::new(ranges.into_iter().map(|(lo, hi)| ClassUnicodeRange::new(lo, hi))).into()
    }

    pub fn of(members: impl IntoIterator<Item = char>) -> Self {
        Self::from_ranges(members.into_iter().map(|member| (member, member)))
    }

    pub fn empty() -> Self {
        Self::of([])
    }

    pub fn any() -> Self {
        Self::from_ranges([('\0', char::MAX)])
    }

    pub fn ranges(&self) -> impl DoubleEndedIterator<Item = (char, char)> {
        self.0.set.ranges().iter().map(|range| (range.start(), range.end()))
    }

    pub fn contains(&self, member: char) -> bool {
        let ranges = self.0.set.ranges();
        let at = ranges.partition_point(|range| range.end() < member);
        ranges.get(at).is_some_and(|range| range.start() <= member)
    }

    /// The only member, if there is just one.
    pub fn single(&self) -> Option<char> {
        match self.0.set.ranges() {
            [range] if range.start() == range.end() => Some(range.start()),
            _ => None,
        }
    }

    pub fn union(&self, other: &Self) -> Self {
        self.changed(|set| set.union(&other.0.set))
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.changed(|set| set.difference(&other.0.set))
    }

    pub fn complement(&self) -> Self {
        self.changed(ClassUnicode::negate)
    }

    /// The class with the other cases of its letters.
    pub fn ignoring_case(&self) -> Self {
        self.changed(ClassUnicode::case_fold_simple)
    }

    pub fn is_ascii(&self) -> bool {
        self.0.set.is_ascii()
    }

    /// Whether CR LF is one member.
    pub fn takes_crlf(&self) -> bool {
        self.contains('\r') && self.contains('\n')
    }

    /// The members that are one byte long.
    pub fn ascii_bytes(&self) -> ByteSet {
        let [low, high, ..] = self.first_bytes().0;
        ByteSet([low, high, 0, 0])
    }

    /// The bytes that a member can start with. Malformed text counts as U+FFFD.
    pub fn first_bytes(&self) -> ByteSet {
        self.0.first_bytes
    }

    fn changed(&self, change: impl FnOnce(&mut ClassUnicode)) -> Self {
        let mut set = self.0.set.clone();
        change(&mut set);
        set.into()
    }
}

impl From<ClassUnicode> for Class {
    fn from(set: ClassUnicode) -> Self {
        let lead = |member: char| member.encode_utf8(&mut [0; 4]).as_bytes()[0];
        let leads = |range: &ClassUnicodeRange| match range.start() {
            start if (start..=range.end()).contains(&char::REPLACEMENT_CHARACTER) => {
                lead(start).min(0x80)..=u8::MAX
            }
            start => lead(start)..=lead(range.end()),
        };
        let first_bytes = set.ranges().iter().flat_map(leads).collect();
        Self(Arc::new(Members { set, first_bytes }))
    }
}

impl Hash for Class {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Large classes differ early, and comparing settles the rest.
        self.0.set.ranges().len().hash(state);
        self.ranges().take(8).for_each(|range| range.hash(state));
    }
}

/// Writes the class in Raku's notation, for a failure's list of what was expected.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 12;
        if let Some(name) = crate::unicode::name_of(self) {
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
