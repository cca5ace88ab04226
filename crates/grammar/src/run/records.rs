//! Reads a tree from its [records](crate::state::record).

#![allow(unsafe_code, reason = "a large tree stays in the memory that its run allocated")]

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::session::address_of;
use crate::program::{Role, Tag};
use crate::state::record::{Bits, HALF, INSIDE, IS_LONG, LENGTH, TAG};

/// The records of one tree.
pub struct Records(Storage);

enum Storage {
    Copied(Box<[u64]>),
    Adopted(*mut u64, usize),
}

// SAFETY: the memory has no other owner, and never changes.
unsafe impl Send for Records {}
// SAFETY: as above.
unsafe impl Sync for Records {}

impl Records {
    pub(super) fn copy(words: &[u64]) -> Self {
        Self(Storage::Copied(words.into()))
    }

    /// A copy of a tree in which each [`Role`] has had its effect.
    pub(crate) fn tidied(root: Record, tags: &[Tag]) -> Self {
        let mut tree = TreeWriter::new(root.origin);
        let mut pending = vec![Some(root)];
        while let Some(next) = pending.pop() {
            let Some(record) = next else {
                tree.close();
                continue;
            };
            let mut range = record.range();
            let mut children: Vec<Record> = record.children().collect();
            children.reverse();
            if tags[record.tag()].role == Role::Flat {
                let mut seen = FxHashSet::default();
                children.retain(|child| seen.insert(child.tag()));
                for start in children.extract_if(.., |child| tags[child.tag()].role == Role::Start)
                {
                    range.start = start.range().start.min(range.end);
                }
            }
            tree.open(record.tag(), range);
            pending.push(None);
            pending.extend(children.into_iter().map(Some));
        }
        tree.finish()
    }

    /// # Safety
    ///
    /// The words must be the start of memory from the C allocator that nothing else will use.
    pub(super) unsafe fn adopt(words: *mut u64, length: usize) -> Self {
        // SAFETY: the caller vouches for the memory.
        let shrunk = unsafe { libc::realloc(words.cast(), size_of::<u64>() * length) };
        Self(Storage::Adopted(if shrunk.is_null() { words } else { shrunk.cast() }, length))
    }

    /// The whole match, given the text that was matched.
    pub fn root(&self, text: &[u8]) -> Record<'_> {
        let words = match self.0 {
            Storage::Copied(ref words) => words,
            // SAFETY: the memory is this value's until it is dropped.
            Storage::Adopted(words, length) => unsafe { std::slice::from_raw_parts(words, length) },
        };
        Record::root(words, text)
    }
}

impl Drop for Records {
    fn drop(&mut self) {
        if let Storage::Adopted(words, _) = self.0 {
            // SAFETY: the memory came from the C allocator, and is not used again.
            unsafe { libc::free(words.cast()) };
        }
    }
}

/// Writes a tree in long records, from its root down.
pub struct TreeWriter {
    words: Vec<u64>,
    /// Where each open record is, and its second word.
    open: Vec<(usize, u64)>,
    origin: u32,
}

impl TreeWriter {
    fn new(origin: u32) -> Self {
        Self { words: Vec::new(), open: Vec::new(), origin }
    }

    /// A writer of a tree of matches in a text.
    pub fn of(text: &[u8]) -> Self {
        Self::new(address_of(text) as u32)
    }

    pub fn open(&mut self, tag: usize, range: Range<usize>) {
        let address = |offset: usize| u64::from(self.origin.wrapping_add(offset as u32));
        self.open.push((self.words.len(), address(range.start) << HALF | address(range.end)));
        self.words.push((tag as u64) << TAG.shift | IS_LONG as u64);
    }

    pub fn close(&mut self) {
        if let Some((head, edges)) = self.open.pop() {
            self.words[head] |= ((self.words.len() - head - 1) as u64) << HALF;
            self.words.push(edges);
        }
    }

    pub fn finish(self) -> Records {
        Records(Storage::Copied(self.words.into()))
    }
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
    pub(crate) fn root(words: &'a [u64], text: &[u8]) -> Self {
        Self { words, origin: address_of(text) as u32 }
    }

    /// The place of its [`Tag`](crate::Tag) among the matcher's.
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
            rest = &rest[1 + child.inside() + usize::from(child.is_long())..];
            Some(child)
        })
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
