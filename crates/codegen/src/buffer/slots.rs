//! For a machine with delay slots: taking back the last instruction, to write it after a jump.

use super::{Buffer, Text};
use crate::backend::Backend;

/// How many bytes a [`Text`] has, and how long its listing is.
type Position = (usize, usize);

/// An instruction that may be moved.
pub(super) struct Offer {
    start: Position,
    end: Position,
    /// A label or a line after it pins it.
    item_count: usize,
    /// The register that it changes.
    written: u8,
}

impl Text {
    pub fn end(&self) -> Position {
        (self.bytes.len(), self.listing.as_ref().map_or(0, String::len))
    }

    pub fn append(&mut self, other: &Self) {
        self.bytes.extend(&other.bytes);
        self.listing.iter_mut().zip(&other.listing).for_each(|(ours, theirs)| *ours += theirs);
    }
}

impl<B: Backend> Buffer<'_, B> {
    /// Says that the instruction which has been written since `start` may be moved.
    pub fn offer(&mut self, start: Position, written: u8) {
        self.offer =
            Some(Offer { start, end: self.text.end(), item_count: self.items.len(), written });
    }

    /// Takes out the last instruction, if it was offered and may change its register later.
    pub fn take_offered(&mut self, may_wait: impl FnOnce(u8) -> bool) -> Option<Text> {
        let Offer { start, end, item_count, written } = self.offer.take()?;
        let is_last = end.0 == self.text.bytes.len() && item_count == self.items.len();
        (is_last && may_wait(written)).then(|| Text {
            bytes: self.text.bytes.split_off(start.0),
            listing: self.text.listing.as_mut().map(|all| all.drain(start.1..end.1).collect()),
        })
    }
}
