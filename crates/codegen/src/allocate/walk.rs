//! The state of the walk: which value each register holds, and how registers change hands.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use regalloc2::{PReg, VReg};
use seaway_opt::{Block, Loop};

use super::Flow;
use super::liveness::Liveness;
use super::places::{Move, Place, REGISTERS, Reg, Set};
use super::shuffle::Shuffler;
use crate::backend::Registers;

/// A value in a register. One that lives and is in no register is in its slot.
#[derive(Clone, Copy)]
pub(super) struct Held {
    pub value: VReg,
    pub register: Reg,
    /// Whether its slot has it too.
    pub is_saved: bool,
}

/// Where a value is kept.
#[derive(Clone, Copy, Default)]
pub(super) struct Residence {
    /// The register that it is in, or was in last.
    pub register: Option<Reg>,
    /// A loop's header before which it has been stored.
    pub saved_at: Option<Block>,
    /// The last block that it was found to live at the start of.
    pub lives_at: Option<Block>,
}

pub(super) struct Walk<'a> {
    pub flow: &'a Flow<'a>,
    pub liveness: Liveness,
    pub all: Set,
    pub caller_saved: Set,
    /// The registers whose use costs nothing, since they need no saving or are saved anyway.
    pub cheap: Set,

    pub block: Block,
    pub now: u32,
    pub occupied: Set,
    /// Those of the occupied registers whose values are in their slots too.
    pub saved: Set,
    pub holders: [VReg; REGISTERS],
    pub residences: Vec<Residence>,
    /// For each loop, the registers that its header has filled. Other values keep out of them.
    pub reserved: SecondaryMap<Loop, Set>,

    /// What the registers hold at the start of each join, and at the end of each block.
    pub entries: Vec<Range<usize>>,
    pub exits: Vec<Range<usize>>,
    /// The list that those are parts of.
    pub held: Vec<Held>,
    /// The register of each operand.
    pub operands: Vec<PReg>,
    pub moves: Vec<Move>,
    pub shuffler: Shuffler,
}

impl<'a> Walk<'a> {
    pub fn new(flow: &'a Flow<'a>, liveness: Liveness, registers: &Registers) -> Self {
        let mut operands = vec![PReg::invalid(); flow.operand_count];
        flow.fixed.iter().for_each(|&(number, register)| operands[number as usize] = register);
        let all = Set::of(registers.allocatable);
        let caller_saved = Set::of(registers.caller_saved);
        Self {
            flow,
            liveness,
            all,
            caller_saved,
            cheap: all & caller_saved,
            block: Block::new(0),
            now: 0,
            occupied: Set::EMPTY,
            saved: Set::EMPTY,
            holders: [VReg::invalid(); REGISTERS],
            residences: vec![Residence::default(); flow.value_count],
            reserved: SecondaryMap::new(),
            entries: vec![0..0; flow.blocks.len()],
            exits: vec![0..0; flow.blocks.len()],
            held: Vec::with_capacity(16 * flow.blocks.len()),
            operands,
            moves: Vec::with_capacity(flow.instructions.len() / 2),
            shuffler: Shuffler::default(),
        }
    }

    pub fn visit(&mut self, block: Block) {
        let instructions = self.flow.span(block, block);
        self.block = block;
        self.now = instructions.start;
        self.enter_block();
        for now in instructions {
            self.now = now;
            self.allocate_instruction();
        }
        self.exits[block.index()] = self.snapshot();
    }

    pub fn snapshot(&mut self) -> Range<usize> {
        let start = self.held.len();
        for register in self.occupied.iter() {
            let value = self.holder(register);
            let is_saved = self.saved.has(register);
            self.held.push(Held { value, register, is_saved });
        }
        start..self.held.len()
    }

    /// Puts the registers back as a snapshot has them.
    pub fn restore(&mut self, snapshot: Range<usize>) {
        self.occupied = Set::EMPTY;
        snapshot.for_each(|at| self.hold(self.held[at]));
    }

    /// Lets [`lives_at`](Self::lives_at) answer for a block.
    pub fn mark_live_in(&mut self, block: Block) {
        for value in self.liveness.live_in(block) {
            self.residences[value.vreg()].lives_at = Some(block);
        }
    }

    pub fn lives_at(&self, value: VReg, block: Block) -> bool {
        self.residences[value.vreg()].lives_at == Some(block)
    }

    pub fn holder(&self, register: Reg) -> VReg {
        self.holders[usize::from(register)]
    }

    #[inline]
    pub fn register_of(&self, value: VReg) -> Option<Reg> {
        let last = self.residences[value.vreg()].register;
        last.filter(|&register| self.occupied.has(register) && self.holder(register) == value)
    }

    pub fn place_of(&self, value: VReg) -> Place {
        self.register_of(value).map_or_else(|| self.liveness.slot(value), Place::register)
    }

    #[inline]
    pub fn hold(&mut self, Held { value, register, is_saved }: Held) {
        let only = Set::only(register);
        self.occupied |= only;
        self.cheap |= only;
        self.saved = if is_saved { self.saved | only } else { self.saved - only };
        self.holders[usize::from(register)] = value;
        self.residences[value.vreg()].register = Some(register);
    }

    pub fn copy(&mut self, from: Place, to: Place) {
        self.moves.push(Move { before: self.now, from, to });
    }

    /// Moves what a register holds to a free one.
    pub fn relocate(&mut self, from: Reg, to: Reg) {
        self.copy(Place::register(from), Place::register(to));
        self.hold(Held { value: self.holder(from), register: to, is_saved: self.saved.has(from) });
        self.occupied -= Set::only(from);
    }

    /// The best free register for a value among some.
    pub fn choose(&mut self, value: VReg, among: Set) -> Option<Reg> {
        let free = among.of_class(value.class()) - self.occupied;
        let known = [self.residences[value.vreg()].register, self.liveness.family(value).favourite];
        if let Some(register) = known.into_iter().flatten().find(|&register| free.has(register)) {
            return Some(register);
        }
        let info = &self.flow.cfg.blocks[self.block];
        let lasting = free - self.liveness.shunned(value);
        let unclaimed = lasting - info.in_loop.map_or(Set::EMPTY, |id| self.reserved[id]);
        let affordable = if info.is_cold { self.cheap } else { self.all };
        let choices = [
            unclaimed & self.caller_saved,
            unclaimed & self.cheap,
            unclaimed & affordable,
            lasting & affordable,
            free & self.cheap,
            free,
        ];
        choices.into_iter().find_map(Set::first)
    }

    /// A register for a value among some, which is taken from another value if need be.
    pub fn acquire(&mut self, value: VReg, among: Set) -> Reg {
        self.choose(value, among).unwrap_or_else(|| {
            let register = self.least_needed(among.of_class(value.class()));
            let register =
                register.unwrap_or_else(|| unreachable!("no instruction needs all registers"));
            self.save(register);
            self.occupied -= Set::only(register);
            register
        })
    }

    pub fn distance(&self, value: VReg) -> u32 {
        self.liveness.distance(self.flow, value, self.block, self.now)
    }

    /// A value that is saved already costs half as much to be without.
    pub fn least_needed(&self, among: Set) -> Option<Reg> {
        among.iter().max_by_key(|&register| {
            self.distance(self.holder(register)) << u32::from(self.saved.has(register))
        })
    }

    /// Sees to it that a register's value is in its slot too.
    pub fn save(&mut self, register: Reg) {
        let value = self.holder(register);
        if !self.saved.has(register) && !self.save_before_loops(value, self.block) {
            self.copy(Place::register(register), self.liveness.slot(value));
        }
        self.saved |= Set::only(register);
    }

    pub fn is_saved_before(&self, value: VReg, block: Block) -> bool {
        let header = self.residences[value.vreg()].saved_at;
        header.is_some_and(|header| self.flow.cfg.dominates(header, block))
    }

    /// Has a value stored once, on the way into the loops around a block that do not change it.
    /// Says whether it is then in its slot in that block.
    pub fn save_before_loops(&mut self, value: VReg, block: Block) -> bool {
        if self.is_saved_before(value, block) {
            return true;
        }
        let cfg = self.flow.cfg;
        let home = self.liveness.values[value.vreg()].block;
        let innermost = cfg.blocks[block].in_loop.filter(|_| !cfg.blocks[block].is_cold);
        let loops = std::iter::successors(innermost, |&id| cfg.loops[id].parent);
        let headers = loops.map(|id| cfg.loops[id].header);
        let Some(header) = headers.take_while(|&header| home < header).last() else { return false };
        let entry = &mut self.held[self.entries[header.index()].clone()];
        entry.iter_mut().for_each(|held| held.is_saved |= held.value == value);
        self.residences[value.vreg()].saved_at = Some(header);
        true
    }
}
