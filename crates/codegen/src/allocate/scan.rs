//! The backward pass of [`Liveness`]: uses, deaths, pressure, crossings, and shared slots.

use regalloc2::VReg;
use seaway_opt::{Block, Groups};

use super::flow::{Flow, Need, Operand, named};
use super::liveness::{Demand, Liveness};

pub(super) fn scan(liveness: &mut Liveness, flow: &Flow<'_>, live_in: &Groups<VReg>) {
    let count = flow.value_count;
    let mut scan = Scan {
        liveness,
        flow,
        live_since: vec![None; count],
        last_reads: vec![u32::MAX; count],
        live_sharers: vec![0; count],
        is_in_phi: vec![false; count],
        loners: Vec::new(),
        live_count: [0; 2],
        passed: [0; 2],
        demand: Demand::default(),
    };
    for value in flow.blocks.iter().flat_map(|code| code.params.iter().chain(&code.arguments)) {
        scan.is_in_phi[value.vreg()] = true;
    }
    flow.cfg.order().rev().for_each(|block| scan.block(block, live_in));

    // Each gets a number beyond those of the values, since its own may name a family.
    for (owner, value) in (count as u32..).zip(scan.loners) {
        liveness.values[value.vreg()].owner = owner;
    }
    for (inner, info) in flow.cfg.loops.iter().rev() {
        let demand = liveness.demands[inner];
        info.parent.into_iter().for_each(|outer| liveness.demands[outer].include(demand));
    }
    for family in liveness.families.iter_mut().filter(|family| family.crosses[0]) {
        family.favourite = None;
    }
}

impl Demand {
    fn include(&mut self, other: Self) {
        self.pressure = [0, 1].map(|class| self.pressure[class].max(other.pressure[class]));
        self.destroyed |= other.destroyed;
    }
}

struct Scan<'a> {
    liveness: &'a mut Liveness,
    flow: &'a Flow<'a>,
    /// For each value that lives here, what `passed` was when the scan met it.
    live_since: Vec<Option<[u32; 2]>>,
    /// The instruction at which each value was last found to die. It may read the value twice.
    last_reads: Vec<u32>,
    /// For each slot, how many of its values live here.
    live_sharers: Vec<u32>,
    is_in_phi: Vec<bool>,
    /// Values that are made while another of their slot lives.
    loners: Vec<VReg>,
    live_count: [usize; 2],
    /// How many calls the scan has passed, and how many other instructions that name registers.
    passed: [u32; 2],
    demand: Demand,
}

impl Scan<'_> {
    fn block(&mut self, block: Block, live_in: &Groups<VReg>) {
        let info = &self.flow.cfg.blocks[block];
        let code = self.flow.block(block);
        self.demand = Demand::default();
        // What lives into the block after this one is still marked.
        let after = block.as_u32() + 1;
        if info.successors.iter().all(|next| next.as_u32() != after)
            && (after as usize) < self.flow.blocks.len()
        {
            live_in.of(after).iter().for_each(|&value| self.end(value));
        }
        for next in info.successors.iter().filter(|next| next.as_u32() != after) {
            live_in.of(next.as_u32()).iter().for_each(|&value| self.enliven(value));
        }
        code.arguments
            .iter()
            .for_each(|&value| self.read(value, code.instructions.end - 1, info.is_cold));
        code.instructions.clone().rev().for_each(|at| self.instruction(at, info.is_cold));
        code.params.iter().for_each(|&phi| self.define(phi));
        if let (Some(id), false) = (info.in_loop, info.is_cold) {
            self.liveness.demands[id].include(self.demand);
        }
    }

    fn instruction(&mut self, at: u32, is_cold: bool) {
        let (inputs, results) = self.flow.operands_of(at);
        for result in results {
            self.liveness.dies[result.number as usize] = !self.is_live(result.value);
            self.define(result.value);
            let tied = result
                .tied_input()
                .and_then(|number| inputs.iter().find(|input| input.number == number));
            tied.into_iter().for_each(|input| self.adopt(input, result));
        }
        if self.flow.instructions[at as usize].names_registers && !is_cold {
            self.note_named_registers(at);
        }
        for input in inputs {
            let last_read = &mut self.last_reads[input.value.vreg()];
            if self.live_since[input.value.vreg()].is_none() {
                *last_read = at;
            }
            self.liveness.dies[input.number as usize] = *last_read == at;
            self.read(input.value, at, is_cold);
        }
        self.demand.pressure =
            [0, 1].map(|class| self.demand.pressure[class].max(self.live_count[class]));
    }

    fn is_live(&self, value: VReg) -> bool {
        self.live_since[value.vreg()].is_some()
    }

    fn note_named_registers(&mut self, at: u32) {
        let (inputs, results) = self.flow.operands_of(at);
        for input in inputs {
            if let Need::Named(register) = input.need {
                self.liveness.family(input.value).favourite = Some(register);
            }
        }
        if self.flow.instructions[at as usize].is_call {
            self.passed[0] += 1;
            self.demand.destroyed |= self.liveness.taken[0];
        // Nothing lives across the instructions that take the parameters and give the results.
        } else if self.live_count != [0; 2] {
            self.passed[1] += 1;
            self.liveness.taken[1] |= named(inputs) | named(results);
            self.demand.destroyed |= named(inputs) | named(results);
        }
    }

    /// An operand that is overwritten should be made where the result is wanted.
    fn adopt(&mut self, input: &Operand, result: &Operand) {
        if !self.is_live(input.value) && !self.is_in_phi[input.value.vreg()] {
            self.liveness.values[input.value.vreg()].family =
                self.liveness.values[result.value.vreg()].family;
        }
    }

    #[inline]
    fn read(&mut self, value: VReg, at: u32, is_cold: bool) {
        self.enliven(value);
        if !is_cold {
            self.liveness.add_use(value, at);
        }
    }

    #[inline]
    fn enliven(&mut self, value: VReg) {
        if self.live_since[value.vreg()].is_none() {
            self.live_since[value.vreg()] = Some(self.passed);
            self.live_sharers[self.liveness.values[value.vreg()].owner as usize] += 1;
            self.live_count[value.class() as usize] += 1;
        }
    }

    #[inline(always)]
    fn end(&mut self, value: VReg) {
        if let Some(since) = self.live_since[value.vreg()].take() {
            self.live_sharers[self.liveness.values[value.vreg()].owner as usize] -= 1;
            self.live_count[value.class() as usize] -= 1;
            if since != self.passed {
                let crosses = &mut self.liveness.family(value).crosses;
                (0..2).for_each(|sort| crosses[sort] |= since[sort] != self.passed[sort]);
            }
        }
    }

    /// Of two values that overlap, one lives where the other is made.
    #[inline(always)]
    fn define(&mut self, value: VReg) {
        self.end(value);
        if self.live_sharers[self.liveness.values[value.vreg()].owner as usize] > 0
            || !self.flow.shares_slots
        {
            self.loners.push(value);
        }
    }
}
