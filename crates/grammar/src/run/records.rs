//! Reads a tree from its [records](crate::state::record).

#![allow(unsafe_code, reason = "a large tree stays in the memory that its run allocated")]

use std::ops::Range;

use super::session::address_of;
use crate::state::record::{FROM, LEAF_WORDS, PARENT_WORDS, SIZE, TAG, TO};

/// The records of one tree.
pub struct Records(Storage);

enum Storage {
    Copied(Box<[u32]>),
    Adopted(*mut u32, usize),
}

// SAFETY: the memory has no other owner, and never changes.
unsafe impl Send for Records {}
// SAFETY: as above.
unsafe impl Sync for Records {}

impl Records {
    pub(super) fn copy(words: &[u32]) -> Self {
        Self(Storage::Copied(words.into()))
    }

    /// # Safety
    ///
    /// The words must be the start of memory from the C allocator that nothing else will use.
    pub(super) unsafe fn adopt(words: *mut u32, length: usize) -> Self {
        // SAFETY: the caller vouches for the memory.
        let shrunk = unsafe { libc::realloc(words.cast(), 4 * length) };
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

/// One match in a tree.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// Its words come first.
    words: &'a [u32],
    /// The low half of the text's address.
    origin: u32,
}

impl<'a> Record<'a> {
    pub(super) fn root(words: &'a [u32], text: &[u8]) -> Self {
        Self { words, origin: address_of(text) as u32 }
    }

    /// The place of its [`Tag`](crate::Tag) among the matcher's.
    #[inline]
    pub fn tag(self) -> usize {
        self.words[TAG as usize] as usize / 2
    }

    /// The bytes of the text that it spans.
    #[inline]
    pub fn range(self) -> Range<usize> {
        let [from, to] =
            [FROM, TO].map(|at| self.words[at as usize].wrapping_sub(self.origin) as usize);
        from..to
    }

    /// The matches directly inside, in the order that they ended.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let mut rest = self.words.get(PARENT_WORDS as usize..self.size()).unwrap_or_default();
        std::iter::from_fn(move || {
            let child = (!rest.is_empty()).then_some(Self { words: rest, ..self })?;
            rest = &rest[child.size()..];
            Some(child)
        })
    }

    #[inline]
    fn size(self) -> usize {
        match self.words[TAG as usize] % 2 {
            0 => LEAF_WORDS as usize,
            _ => self.words[SIZE as usize] as usize,
        }
    }
}
