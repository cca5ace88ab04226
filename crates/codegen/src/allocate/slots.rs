//! Gives the slots that are used their places in the frame.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use regalloc2::RegClass;

use super::places::{Move, Place, index, physical};
use super::walk::Walk;
use super::{Allocation, Transfer};
use crate::backend::Location;

/// Puts the moves in order, with the slots from an offset of the frame on.
pub(super) fn finish(mut walk: Walk<'_>, spills_at: u32) -> Allocation {
    let (words, word_count) = pack(&walk);
    let offset = |word: usize| spills_at + 8 * word as u32;
    let locate = |place: Place| match place.as_register() {
        Some(register) => Location::Register(physical(register)),
        None => Location::Frame(offset(words[place.number()])),
    };
    let located =
        |&Move { before, from, to }| Transfer { before, from: locate(from), to: locate(to) };
    walk.moves.sort_by_key(|copy| copy.before);
    let copies = walk.moves.iter().map(located).collect();
    // A register that is not the allocator's, such as the context's, is only read.
    let fixed = walk.flow.fixed.iter().map(|&(_, register)| register);
    let fixed = fixed.filter(|&register| walk.all.has(index(register)));
    let used = walk.cheap.iter().map(physical).chain(fixed);
    Allocation {
        used: used.collect(),
        registers: walk.operands,
        copies,
        frame_bytes: offset(word_count),
    }
}

/// The first word of each slot, and how many words there are. Slots that are needed at different
/// times share their words.
fn pack(walk: &Walk<'_>) -> (Vec<usize>, usize) {
    let used = || {
        walk.moves
            .iter()
            .flat_map(|copy| [copy.from, copy.to])
            .filter(|place| place.as_register().is_none())
    };
    let Some(last) = used().map(Place::number).max() else { return (Vec::new(), 0) };
    let mut hulls: Vec<Option<(u32, u32)>> = vec![None; last + 1];
    for (slot, (first, last)) in walk.liveness.hulls().filter(|(slot, _)| slot.number() <= last) {
        let hull = hulls[slot.number()].get_or_insert((first, last));
        *hull = (hull.0.min(first), hull.1.max(last));
    }
    let mut slots: Vec<_> = used()
        .map(|slot| (hulls[slot.number()].unwrap_or((0, u32::MAX)), slot.number(), slot.class()))
        .collect();
    slots.sort_unstable();
    slots.dedup();

    let mut words = vec![0; last + 1];
    let mut word_count = 0_usize;
    // For each class, the words by the last instruction that needs them.
    let mut taken = [(); 2].map(|()| BinaryHeap::<Reverse<(u32, usize)>>::new());
    for ((first, last), number, class) in slots {
        let size = if class == RegClass::Int { 1 } else { walk.flow.float_words };
        let taken = &mut taken[class as usize];
        words[number] = match taken.peek() {
            Some(&Reverse((end, word))) if end < first && walk.flow.shares_slots => {
                taken.pop();
                word
            }
            _ => {
                word_count = word_count.next_multiple_of(size) + size;
                word_count - size
            }
        };
        taken.push(Reverse((last, words[number])));
    }
    (words, word_count)
}
