//! Code that writes and reads the [records](seaway_tree::record) of a tree.

use seaway_tree::record::{BYTES, Bits, HALF, INSIDE, IS_LONG, LENGTH, TAG};

use super::code::{Operand, Value, Var};
use crate::program::TagId;
use crate::state::{self, RECORDS};

const LOW_HALF: i64 = (1 << HALF) - 1;

/// Takes a word from the top of the records, and gives its address.
pub fn claim(top: Var<'_>) -> Value<'_> {
    let at = top.get();
    at.code().check(state::FULL, at, RECORDS.limit());
    top.set(at + BYTES);
    at
}

/// Fills in the record that was claimed at `head`, whose descendants reach up to `top`.
pub fn finish<'c>(head: Value<'c>, top: Var<'c>, tag: TagId, edges: [Value<'c>; 2]) {
    write(head, top - head - BYTES, top, tag, edges, false);
}

/// Adds a record with no descendants. It `is_small` if it is sure to span few bytes.
pub fn leaf<'c>(top: Var<'c>, tag: TagId, edges: [Value<'c>; 2], is_small: bool) {
    write(claim(top), edges[0].code().get(0), top, tag, edges, is_small);
}

fn write<'c>(
    head: Value<'c>,
    inside: Value<'c>,
    top: Var<'c>,
    tag: TagId,
    [from, to]: [Value<'c>; 2],
    is_small: bool,
) {
    let (code, tag) = (head.code(), i64::from(tag.0));
    let (length, [long, done]) = (to - from, code.labels());
    if tag <= TAG.max {
        if !is_small {
            // One comparison serves for both.
            const { assert!((INSIDE.max + 1) * BYTES / 4 == LENGTH.max + 1) };
            code.rarely_goto_if((length | inside >> 2).above(LENGTH.max), long);
        }
        let counts = (length << LENGTH.shift) | (inside * ((1 << INSIDE.shift) / BYTES));
        head.set_word(0, (from << HALF | counts) + (tag << TAG.shift));
        code.goto(done);
    }
    code.bind(long);
    head.set_word(0, first_word(inside, tag));
    claim(top).set_word(0, second_word([from, to]));
    code.bind(done);
}

/// The first word of a long record whose descendants take so many bytes.
pub fn first_word(inside: Value<'_>, tag: impl Operand) -> Value<'_> {
    (inside * ((1 << HALF) / BYTES)) | inside.code().get(tag) << TAG.shift | IS_LONG
}

pub fn second_word([from, to]: [Value<'_>; 2]) -> Value<'_> {
    from << HALF | to & LOW_HALF
}

/// A record that is read, by its address.
#[derive(Clone, Copy)]
pub struct Record<'c>(pub Value<'c>);

impl<'c> Record<'c> {
    pub fn tag(self) -> Value<'c> {
        self.is_long().select((self.0.word(0) & LOW_HALF) >> TAG.shift, self.bits(TAG))
    }

    /// Where it starts and ends, in bytes from an address.
    pub fn edges(self, origin: Value<'c>) -> [Value<'c>; 2] {
        let word = self.is_long().select(self.children_end(), self.0).word(0);
        let end = self.is_long().select(word, (word >> HALF) + self.bits(LENGTH));
        [word >> HALF, end].map(|edge| (edge - origin) & LOW_HALF)
    }

    pub fn first_child(self) -> Value<'c> {
        self.0 + BYTES
    }

    pub fn children_end(self) -> Value<'c> {
        let inside = self.is_long().select(self.0.word(0) >> HALF & LOW_HALF, self.bits(INSIDE));
        self.first_child() + inside * BYTES
    }

    pub fn next_sibling(self) -> Value<'c> {
        self.children_end() + self.is_long() * BYTES
    }

    fn is_long(self) -> Value<'c> {
        self.0.word(0) & IS_LONG
    }

    fn bits(self, bits: Bits) -> Value<'c> {
        self.0.word(0) >> bits.shift & bits.max
    }
}
