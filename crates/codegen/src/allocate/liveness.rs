//! What is known before the walk: where values live and are used, and what they must survive.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use regalloc2::{RegClass, VReg};
use seaway_opt::{Block, Groups, Loop};

use super::Flow;
use super::places::{Place, Reg, Set};

/// What it adds to the distance of a use that a loop must be left for it.
pub(super) const FAR: u32 = 1 << 10;

#[derive(Clone)]
pub(super) struct Value {
    pub block: Block,
    pub class: RegClass,
    /// Stands for the values that should get one register: a phi with its inputs, and a result
    /// with the operand that it overwrites.
    pub family: u32,
    /// The value that its slot is named for. A phi shares with the inputs that it does not overlap.
    pub owner: u32,
    /// The instructions from the first at which it lives to the last.
    pub hull: (u32, u32),
    /// Its uses in blocks that are not cold.
    uses: Range<u32>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Family {
    /// Whether a member lives across a call, and across another instruction that names registers.
    pub crosses: [bool; 2],
    pub favourite: Option<Reg>,
}

/// What the blocks of a loop that are not cold need.
#[derive(Clone, Copy, Default)]
pub(super) struct Demand {
    /// For each class, the most values that live at once.
    pub pressure: [usize; 2],
    /// The registers that its instructions take for themselves.
    pub destroyed: Set,
}

pub(super) struct Liveness {
    pub values: Vec<Value>,
    pub families: Vec<Family>,
    pub demands: SecondaryMap<Loop, Demand>,
    /// For each operand by its number, whether its value is dead after the instruction.
    pub dies: Vec<bool>,
    /// The registers that calls take for themselves, and those that other instructions do.
    pub taken: [Set; 2],
    uses: Vec<u32>,
    live_in: Groups<VReg>,
}

impl Liveness {
    pub fn new(flow: &Flow<'_>, caller_saved: Set) -> Self {
        let value = |number| Value {
            block: Block::new(0),
            class: RegClass::Int,
            family: number,
            owner: number,
            hull: (0, 0),
            uses: 0..0,
        };
        let mut liveness = Self {
            values: (0..flow.value_count as u32).map(value).collect(),
            families: vec![Family::default(); flow.value_count],
            demands: SecondaryMap::new(),
            dies: vec![false; flow.operand_count],
            taken: [caller_saved, Set::EMPTY],
            uses: Vec::new(),
            live_in: Groups::default(),
        };
        let far_uses = liveness.find_definitions(flow);
        let live_in = liveness.find_live_blocks(flow, &far_uses);
        liveness.join_phis(flow);
        super::scan::scan(&mut liveness, flow, &live_in);
        Self { live_in, ..liveness }
    }

    pub fn live_in(&self, block: Block) -> &[VReg] {
        self.live_in.of(block.as_u32())
    }

    pub fn family(&mut self, value: VReg) -> &mut Family {
        &mut self.families[self.values[value.vreg()].family as usize]
    }

    /// The registers that a value would not keep for long.
    pub fn shunned(&self, value: VReg) -> Set {
        let crosses = self.families[self.values[value.vreg()].family as usize].crosses;
        let [by_calls, by_others] =
            [0, 1].map(|at| if crosses[at] { self.taken[at] } else { Set::EMPTY });
        by_calls | by_others
    }

    pub fn slot(&self, value: VReg) -> Place {
        Place::slot(self.values[value.vreg()].owner, value.class())
    }

    /// Each value's slot, with the instructions at which the value may need it.
    pub fn hulls(&self) -> impl Iterator<Item = (Place, (u32, u32))> {
        self.values.iter().map(|value| (Place::slot(value.owner, value.class), value.hull))
    }

    /// How many of a value's uses are among some instructions.
    pub fn use_count(&self, value: VReg, among: &Range<u32>) -> usize {
        let uses = self.uses_of(value);
        uses.partition_point(|&at| at < among.end) - uses.partition_point(|&at| at < among.start)
    }

    /// About how many instructions run before the next that uses a value.
    pub fn distance(&self, flow: &Flow<'_>, value: VReg, block: Block, now: u32) -> u32 {
        let uses = self.uses_of(value);
        let (past, future) = uses.split_at(uses.partition_point(|&at| at < now));
        let mut around = flow.cfg.blocks[block].in_loop;
        let mut penalty = 0;
        while let Some(info) = around.map(|id| flow.cfg.loops[id]) {
            let Range { start, end } = flow.span(info.header, info.last);
            if future.first().is_some_and(|&next| next < end) {
                break;
            }
            if self.values[value.vreg()].block < info.header
                && let Some(first) = past.get(past.partition_point(|&at| at < start))
            {
                return penalty + (end - now) + (first - start);
            }
            around = info.parent;
            penalty += FAR;
        }
        future.first().map_or(u32::MAX / 4, |next| penalty + next - now)
    }

    fn uses_of(&self, value: VReg) -> &[u32] {
        let uses = &self.values[value.vreg()].uses;
        &self.uses[uses.start as usize..uses.end as usize]
    }

    /// Also makes room for each value's uses. Gives the values that are used outside the blocks
    /// that define them, by their numbers, with each block that does so.
    fn find_definitions(&mut self, flow: &Flow<'_>) -> Vec<(u32, Block)> {
        let mut far_uses = Vec::with_capacity(flow.instructions.len());
        for (block, info) in &flow.cfg.blocks {
            let code = flow.block(block);
            let values = &mut self.values[..];
            let define = |values: &mut [Value], value: VReg, hull| {
                let known = &mut values[value.vreg()];
                known.block = block;
                known.class = value.class();
                known.hull = hull;
            };
            let mut note_use = |values: &mut [Value], value: VReg, at: u32| {
                let known = &mut values[value.vreg()];
                if known.block != block {
                    far_uses.push((value.vreg() as u32, block));
                }
                known.hull.1 = known.hull.1.max(at);
                known.uses.end += u32::from(!code.is_cold);
            };
            // A phi is written at the ends of the blocks before it.
            if !code.params.is_empty() {
                let ends = info.predecessors.iter().map(|&from| flow.span(from, from).end - 1);
                let start = code.instructions.start;
                let hull =
                    ends.fold((start, start), |(first, last), end| (end.min(first), end.max(last)));
                code.params.iter().for_each(|&phi| define(values, phi, hull));
            }
            let (inputs, results) = flow.operands_among(code.instructions.clone());
            results.iter().for_each(|result| define(values, result.value, (result.at, result.at)));
            inputs.iter().for_each(|input| note_use(values, input.value, input.at));
            code.arguments
                .iter()
                .for_each(|&value| note_use(values, value, code.instructions.end - 1));
        }
        let mut count = 0;
        for value in &mut self.values {
            count += value.uses.end;
            value.uses = count..count;
        }
        self.uses = vec![0; count as usize];
        far_uses
    }

    /// Records a use in a block that is not cold. They come from the last to the first.
    #[inline]
    pub fn add_use(&mut self, value: VReg, at: u32) {
        let uses = &mut self.values[value.vreg()].uses;
        uses.start -= 1;
        self.uses[uses.start as usize] = at;
    }

    /// Follows the paths from each use back to the definition. Gives what lives into each block.
    fn find_live_blocks(&mut self, flow: &Flow<'_>, far_uses: &[(u32, Block)]) -> Groups<VReg> {
        let mut found = Vec::with_capacity(2 * far_uses.len());
        let mut pending = Vec::with_capacity(16);
        let mut last_found = vec![u32::MAX; flow.blocks.len()];
        let by_value = Groups::new(self.values.len(), far_uses.iter().map(|&far| (far.0, far)));
        for &(number, block) in by_value.among(0..self.values.len() as u32) {
            let value = &mut self.values[number as usize];
            let mut next = Some(block);
            while let Some(block) = next {
                if block != value.block
                    && std::mem::replace(&mut last_found[block.index()], number) != number
                {
                    found.push((block.as_u32(), VReg::new(number as usize, value.class)));
                    for &from in &flow.cfg.blocks[block].predecessors {
                        value.hull.1 = value.hull.1.max(flow.span(from, from).end - 1);
                        pending.push(from);
                    }
                }
                next = pending.pop();
            }
        }
        Groups::new(flow.blocks.len(), found.iter().copied())
    }

    /// Puts each phi in one family with its inputs, by union and find.
    fn join_phis(&mut self, flow: &Flow<'_>) {
        let root = |values: &mut [Value], mut at: usize| {
            while values[at].family as usize != at {
                values[at].family = values[values[at].family as usize].family;
                at = values[at].family as usize;
            }
            at
        };
        let blocks = flow.blocks.iter().zip(flow.cfg.blocks.values());
        for (code, info) in blocks.filter(|(code, _)| !code.arguments.is_empty()) {
            for (phi, input) in flow.block(info.successors[0]).params.iter().zip(&code.arguments) {
                let [a, b] = [phi, input].map(|value| root(&mut self.values, value.vreg()));
                self.values[a.max(b)].family = a.min(b) as u32;
            }
        }
        // A root has the least number in its tree.
        for at in 0..self.values.len() {
            let family = self.values[self.values[at].family as usize].family;
            self.values[at].family = family;
            self.values[at].owner = family;
        }
    }
}
