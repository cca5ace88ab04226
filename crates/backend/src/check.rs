//! What can be checked only of a whole function: that each block ends, and that each value has been
//! made wherever it is used. Blocks that nothing leads to are left out.

use cranelift_entity::{EntityRef, SecondaryMap};
use seaway_ir::{Tree, reverse_postorder};
use smallvec::SmallVec;

use crate::body::{BlockId, Body, StepId};

/// What is wrong, with the step if there is one to blame.
pub(crate) type Fault = (Option<StepId>, String);

/// Gives the blocks that can run, in reverse postorder.
pub(crate) fn check(body: &Body) -> Result<Vec<BlockId>, Fault> {
    let order =
        reverse_postorder(body.blocks.len(), |block| body.successors_of(block).iter().copied());
    if let Some(&open) = order.iter().find(|&&block| !body.blocks[block].has_ended) {
        return Err((body.blocks[open].last.expand(), format!("{open:?} has no end")));
    }
    let mut numbers = SecondaryMap::<BlockId, Option<u32>>::new();
    numbers.resize(body.blocks.len());
    for (number, &block) in (0..).zip(&order) {
        numbers[block] = Some(number);
    }
    let mut predecessors = Vec::from_iter(order.iter().map(|_| SmallVec::<[u32; 4]>::new()));
    for (number, &block) in (0..).zip(&order) {
        for next in body.successors_of(block).iter().filter_map(|&next| numbers[next]) {
            predecessors[next as usize].push(number);
        }
    }
    let dominators =
        Tree::dominators(order.len(), |block| predecessors[block as usize].iter().copied());
    for (number, &block) in (0..).zip(&order) {
        let is_missing = |&&value: &&StepId| {
            let home = body.steps[value].block.expand().filter(|&home| home != block);
            home.is_some_and(|home| {
                numbers[home].is_none_or(|home| !dominators.is_ancestor(home, number))
            })
        };
        for step in body.steps_of(block) {
            if let Some(value) = body.operands_of(&body.steps[step]).iter().find(is_missing) {
                let made = value.index() + 1;
                let reason = format!(
                    "some path comes here without the value of step {made}; use a variable"
                );
                return Err((Some(step), reason));
            }
        }
    }
    Ok(order)
}
