//! How often each block runs for one call of its function, guessed from the code alone.
//!
//! Branches are weighed by the heuristics of Ball and Larus, "Branch Prediction for Free" (1993).
//! Every loop is taken to run the same number of times. Deriving that from its exits would make an
//! interpreter's loop, which has hundreds, seem hardly to repeat.

use std::ops::Index;

use cranelift_entity::{EntityRef, SecondaryMap};
use seaway_ir::{Graph, Op};
use smallvec::SmallVec;

use super::{Block, Cfg, Loop};

const ITERATIONS: f32 = 8.0;
/// What multiplies the weight of an arm that is cold, leaves a loop, or is what programs test for
/// as a special case: a certain value, a negative one, or an early return.
const COLD: f32 = 1.0 / 1024.0;
const EXIT: f32 = 1.0 / (ITERATIONS - 1.0);
const SPECIAL: f32 = 0.6;
/// However deep branches and loops go, frequencies stay within these.
const LEAST: f32 = 1e-12;
const MOST: f32 = 1e12;

/// The frequency of each block. That of the entry is one.
pub struct Frequencies(Vec<f32>);

impl Index<Block> for Frequencies {
    type Output = f32;

    fn index(&self, block: Block) -> &f32 {
        &self.0[block.index()]
    }
}

/// What flows into a loop, and out of it. The latter is scaled to match the former.
#[derive(Clone, Copy, Default)]
struct Balance {
    entering: f32,
    leaving: f32,
}

impl Frequencies {
    /// One pass over the blocks, in which all of a loop comes before its exits.
    pub fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let mut all = vec![0.0; cfg.blocks.len()];
        let mut balances = SecondaryMap::<Loop, Balance>::new();
        balances.resize(cfg.loops.len());
        let mut exits: Vec<(Block, f32)> = Vec::new();
        all[0] = 1.0;
        for (block, info) in &cfg.blocks {
            let mut frequency = all[block.index()];
            if let Some(id) = cfg.loop_headed_by(block) {
                balances[id].entering = frequency;
                frequency *= ITERATIONS;
            }
            frequency = f32::clamp(frequency, LEAST, MOST);
            all[block.index()] = frequency;

            let weights = weights(graph, cfg, block);
            let unit = frequency / weights.iter().sum::<f32>();
            for (&next, weight) in info.successors.iter().zip(weights) {
                match info.in_loop {
                    Some(id) if !cfg.loops[id].contains(next) => {
                        balances[id].leaving += unit * weight;
                        exits.push((next, unit * weight));
                    }
                    _ if next > block => all[next.index()] += unit * weight,
                    _ => {}
                }
            }

            let around = std::iter::successors(info.in_loop, |&id| cfg.loops[id].parent);
            for id in around.take_while(|&id| cfg.loops[id].last == block) {
                let Balance { entering, leaving } = balances[id];
                let is_own = |&&(exit, _): &&(Block, f32)| {
                    cfg.loops[id].contains(cfg.blocks[exit].predecessors[0])
                };
                let own =
                    exits.split_off(exits.len() - exits.iter().rev().take_while(is_own).count());
                for (exit, flow) in own {
                    let flow = flow / leaving.max(f32::MIN_POSITIVE) * entering;
                    match cfg.loops[id].parent {
                        Some(outer) if !cfg.loops[outer].contains(exit) => {
                            balances[outer].leaving += flow;
                            exits.push((exit, flow));
                        }
                        _ => all[exit.index()] += flow,
                    }
                }
            }
        }
        Self(all)
    }
}

/// How likely each successor of a block is, beside the others.
fn weights(graph: &Graph, cfg: &Cfg, block: Block) -> SmallVec<[f32; 2]> {
    let successors = &cfg.blocks[block].successors;
    if successors.len() < 2 {
        return SmallVec::from_elem(1.0, successors.len());
    }
    let special = special_arm(graph, cfg, block);
    let weight = |(arm, &next): (usize, &Block)| {
        if cfg.blocks[next].is_cold && !cfg.blocks[block].is_cold {
            COLD
        } else if cfg.is_loop_exit(next) {
            EXIT
        } else if special == Some(arm) || graph.op(cfg.tail(next)) == Op::Return {
            SPECIAL
        } else {
            1.0
        }
    };
    match successors[..] {
        [then, otherwise] => SmallVec::from_buf([weight((0, &then)), weight((1, &otherwise))]),
        _ => successors.iter().enumerate().map(weight).collect(),
    }
}

fn special_arm(graph: &Graph, cfg: &Cfg, block: Block) -> Option<usize> {
    let (Op::If(_), &[_, condition]) = (graph.op(cfg.tail(block)), graph.inputs(cfg.tail(block)))
    else {
        return None;
    };
    let is_zero = |at| graph.as_int(graph.input(condition, at)) == Some(0);
    match graph.op(condition) {
        Op::Eq | Op::FEq => Some(0),
        Op::Ne | Op::FNe => Some(1),
        Op::Lt | Op::Le if is_zero(1) => Some(0),
        Op::Lt | Op::Le if is_zero(0) => Some(1),
        _ => None,
    }
}
