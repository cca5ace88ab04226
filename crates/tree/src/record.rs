//! The words of a tree.
//!
//! A tree is a sequence of records, each followed by those of its children. Nearly every record
//! is *short*: one word. The others are *long*, and have a second word after their children.
//!
//! | word | high half | low half, from its top |
//! | --- | --- | --- |
//! | short | start | length, words of descendants, tag, 0 |
//! | long, first | words up to the second | tag, 1 |
//! | long, second | start | end |
//!
//! A start or an end is the low half of an address.

use std::ops::Range;

/// The size of a word.
pub const BYTES: i64 = 8;
/// The bits in half a word.
pub const HALF: i64 = 32;
/// The bit that marks a long record.
pub const IS_LONG: i64 = 1;

/// Some bits of a short record.
#[derive(Clone, Copy)]
pub struct Bits {
    /// The place of the lowest.
    pub shift: i64,
    /// The most that they hold.
    pub max: i64,
}

/// The number of the match's kind.
pub const TAG: Bits = Bits { shift: 1, max: (1 << 10) - 1 };
/// How many words its descendants take.
pub const INSIDE: Bits = Bits { shift: 11, max: (1 << 10) - 1 };
/// How many bytes of text it spans.
pub const LENGTH: Bits = Bits { shift: 21, max: (1 << 11) - 1 };

/// Where generated code takes a text to lie.
#[inline]
pub fn address_of(text: &[u8]) -> u64 {
    // Generated code takes the smallest numbers for signals, and an empty slice may lie there.
    static NOTHING: [u8; 1] = [0];
    if text.is_empty() { &NOTHING[..] } else { text }.as_ptr().expose_provenance() as u64
}

/// One match in a tree.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// Its words come first.
    words: &'a [u64],
    /// The low half of the text's address.
    origin: u32,
}

impl<'a> Record<'a> {
    /// The first match of some words, given the text that was matched.
    #[inline]
    pub fn root(words: &'a [u64], text: &[u8]) -> Self {
        Self { words, origin: address_of(text) as u32 }
    }

    /// The number of its kind in its program.
    #[inline]
    pub fn tag(self) -> usize {
        if self.is_long() { (self.words[0] as u32 >> TAG.shift) as usize } else { self.bits(TAG) }
    }

    /// The bytes of the text that it spans.
    #[inline]
    pub fn range(self) -> Range<usize> {
        let offset = |address: u64| (address as u32).wrapping_sub(self.origin) as usize;
        if self.is_long() {
            let edges = self.words[1 + self.inside()];
            return offset(edges >> HALF)..offset(edges);
        }
        let start = offset(self.words[0] >> HALF);
        start..start + self.bits(LENGTH)
    }

    /// The matches directly inside, in the order that they ended.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let mut rest = &self.words[1..=self.inside()];
        std::iter::from_fn(move || {
            let child = (!rest.is_empty()).then_some(Self { words: rest, ..self })?;
            rest = &rest[child.size()..];
            Some(child)
        })
    }

    /// How many words it takes with its descendants. Only the first need be there.
    #[inline]
    pub fn size(self) -> usize {
        1 + self.inside() + usize::from(self.is_long())
    }

    /// How many words its descendants take.
    #[inline]
    fn inside(self) -> usize {
        if self.is_long() { (self.words[0] >> HALF) as usize } else { self.bits(INSIDE) }
    }

    #[inline]
    fn is_long(self) -> bool {
        self.words[0] as i64 & IS_LONG != 0
    }

    #[inline]
    fn bits(self, bits: Bits) -> usize {
        (self.words[0] as i64 >> bits.shift & bits.max) as usize
    }
}
