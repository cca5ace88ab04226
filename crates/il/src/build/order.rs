//! The order in which a function's blocks are built.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::syntax::{BlockId, Function};

/// The blocks that can be reached, in reverse postorder, so that only cycles jump backward.
pub(super) fn reverse_postorder(function: &Function<'_>) -> Vec<BlockId> {
    let mut is_seen = SecondaryMap::<BlockId, bool>::with_capacity(function.blocks.len());
    let mut order = Vec::with_capacity(function.blocks.len());
    let mut stack = vec![(BlockId::new(0), false)];
    while let Some((block, is_finished)) = stack.pop() {
        if is_finished {
            order.push(block);
        } else if !std::mem::replace(&mut is_seen[block], true) {
            stack.push((block, true));
            stack.extend(function.blocks[block].successors().map(|next| (next, false)));
        }
    }
    order.reverse();
    order
}
