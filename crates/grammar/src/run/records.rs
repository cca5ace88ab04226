//! Owns and writes the [records](seaway_tree::record) of a tree.

#![allow(unsafe_code, reason = "a large tree stays in the memory that its run allocated")]

use std::ops::Range;

use rustc_hash::FxHashSet;
use seaway_tree::record::{HALF, IS_LONG, TAG};
use seaway_tree::{Record, address_of};

use crate::program::{Role, Tag};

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
    pub(crate) fn tidied(root: Record, text: &[u8], tags: &[Tag]) -> Self {
        let mut tree = TreeWriter::of(text);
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
        Record::root(self.words(), text)
    }

    /// The words of its records.
    pub fn words(&self) -> &[u64] {
        match self.0 {
            Storage::Copied(ref words) => words,
            // SAFETY: the memory is this value's until it is dropped.
            Storage::Adopted(words, length) => unsafe { std::slice::from_raw_parts(words, length) },
        }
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
    /// A writer of a tree of matches in a text.
    pub fn of(text: &[u8]) -> Self {
        Self { words: Vec::new(), open: Vec::new(), origin: address_of(text) as u32 }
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
