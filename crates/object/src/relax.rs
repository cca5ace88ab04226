//! Relaxation: settling sizes that depend on places, which depend on those sizes.
//!
//! The code generator's jumps and the assembler's `.uleb128 b - a` are the same problem. Each round
//! places every fragment, and only then lets each revise its size, so that no distance mixes the
//! places of two rounds.

/// Offsets stop growing here, so that absurd sizes meet a limit before they can overflow.
const FARTHEST: u64 = 1 << 62;

/// Code as a list of fragments, each some fixed bytes and then a tail whose size may change.
pub trait Fragments {
    /// How many there are.
    fn count(&self) -> usize;

    /// Whether a fragment lies at offset 0, whatever came before.
    fn starts_section(&self, _index: usize) -> bool {
        false
    }

    /// How many bytes come before a fragment's tail.
    fn fixed_size(&self, index: usize) -> u64;

    /// Puts a fragment's tail at an offset, and gives its size there.
    fn place(&mut self, index: usize, offset: u64) -> u64;

    /// Looks at this round's places, and says whether a fragment must be placed again.
    fn revise(&mut self, index: usize) -> bool;
}

/// Goes round until nothing changes. After `most_rounds` it gives a fragment that still does.
pub fn relax(fragments: &mut impl Fragments, most_rounds: usize) -> Result<(), usize> {
    let mut changed = None;
    for _ in 0..most_rounds {
        let mut end = 0;
        for index in 0..fragments.count() {
            let start = if fragments.starts_section(index) { 0 } else { end };
            let tail = start + fragments.fixed_size(index);
            end = tail.saturating_add(fragments.place(index, tail)).min(FARTHEST);
        }
        changed = None;
        for index in 0..fragments.count() {
            if fragments.revise(index) {
                changed = Some(index);
            }
        }
        if changed.is_none() {
            break;
        }
    }
    changed.map_or(Ok(()), Err)
}
