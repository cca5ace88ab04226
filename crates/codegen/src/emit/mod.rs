//! Turns allocated instructions into bytes, with the frame around them and their stubs after them.

mod layout;

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, SecondaryMap};
use regalloc2::{PReg, RegClass};
use seaway_ir::{Case, Convention, Graph, Kind, Position, SlotId, TrapCode};
use seaway_opt::{Block, Cfg};

use crate::allocate::{Allocation, Transfer};
use crate::backend::{Backend, Instructions, Location};
use crate::buffer::{Buffer, Label};
use crate::code::{Action, Code};

/// A function that calls nothing needs no check of the stack for a frame of this size.
const UNCHECKED_LEAF_BYTES: u32 = 4096;
/// The end of a loop, its test, and the switch after that.
const MAX_NESTED_COPIES: u32 = 3;

/// What a function keeps on the stack.
#[derive(Default)]
pub(crate) struct Frame {
    /// The room for the arguments of calls, spilled values and then slots, a multiple of 16.
    pub bytes: u32,
    /// How much of that is for the arguments, a multiple of 16 too.
    pub argument_bytes: u32,
    /// The offset of each slot.
    pub slots: SecondaryMap<SlotId, u32>,
    /// Whether the stack pointer moves on below it.
    pub has_alloca: bool,
    /// The registers that the function must give back unchanged, and uses.
    pub saved: Vec<PReg>,
    pub has_calls: bool,
    /// The size of the widest value in a float register.
    pub float_bytes: u32,
}

impl Frame {
    pub const MAX_BYTES: u32 = 1 << 30;

    pub fn new<B: Backend>(backend: &B, code: &Code<B>, allocation: &Allocation) -> Self {
        // The small ones come first, where offsets are short.
        let mut by_size = code.slots.clone();
        by_size.sort_by_key(|(_, layout)| layout.size);
        let mut slots = SecondaryMap::new();
        let mut end = allocation.frame_bytes;
        for (slot, layout) in by_size {
            slots[slot] = end.next_multiple_of(layout.align);
            let size =
                layout.size.max(1).saturating_add(layout.align.saturating_sub(B::STACK_ALIGN));
            end = slots[slot].saturating_add(size).min(Self::MAX_BYTES + 1);
        }
        Self {
            bytes: end.next_multiple_of(16),
            argument_bytes: code.argument_bytes.unwrap_or(0).next_multiple_of(16),
            slots,
            has_alloca: code.has_alloca,
            saved: (allocation.used & backend.registers().caller_saved.invert())
                .into_iter()
                .collect(),
            has_calls: code.argument_bytes.is_some(),
            float_bytes: code.float_bytes,
        }
    }
}

/// The state of emission, and what a backend may ask of it.
pub(crate) struct Emitter<'a, B: Instructions> {
    pub backend: &'a B,
    pub buffer: Buffer<'a, B>,
    pub frame: Frame,
    /// The source line of the instruction that is being emitted.
    pub line: u32,
    cfg: &'a Cfg,
    pub code: &'a Code<B>,
    allocation: &'a Allocation,
    records_lines: bool,
    recorded: Position,
    /// The number of the instruction that is being emitted.
    current: u32,
    /// For each block, the first of the copies in it or after it.
    first_copies: Vec<usize>,
    /// Where a jump to each block really goes.
    targets: Vec<Block>,
    stubs: Vec<(Label, u32)>,
    shared_halt: Option<Label>,
    tables: BTreeMap<Block, (Label, Vec<Label>)>,
    /// How many copies of blocks are being written, one inside another.
    copies: u32,
}

/// What a block is made of.
enum Item {
    Instruction(u32),
    Copy(Transfer),
}

/// A function whose registers have been allocated.
pub(crate) struct Allocated<'a, B: Backend> {
    pub cfg: &'a Cfg,
    pub code: &'a Code<B>,
    pub allocation: &'a Allocation,
    pub frame: Frame,
}

/// Writes a function into a buffer that has a label for each block.
pub(crate) fn emit<'a, B: Backend>(
    backend: &'a B,
    allocated: Allocated<'a, B>,
    buffer: Buffer<'a, B>,
    records_lines: bool,
) -> Buffer<'a, B> {
    let Allocated { cfg, code, allocation, frame } = allocated;
    let mut passed = 0;
    let first_copies = code.blocks.iter().map(|block| {
        let rest = allocation.copies[passed..].iter();
        passed += rest.take_while(|copy| copy.before < block.instructions.start).count();
        passed
    });
    let mut emitter = Emitter {
        backend,
        buffer,
        frame,
        line: 0,
        cfg,
        code,
        allocation,
        records_lines,
        recorded: Position::default(),
        current: 0,
        first_copies: first_copies.collect(),
        targets: Vec::new(),
        stubs: Vec::with_capacity(code.instructions.len() / 8),
        shared_halt: None,
        tables: BTreeMap::new(),
        copies: 0,
    };
    emitter.emit_function();
    emitter.buffer
}

/// The word that tells the trap routine what happened, and where.
pub(crate) fn trap_code(code: TrapCode, line: u32) -> u32 {
    line.min(u32::MAX >> 5) << 4 | u32::from(code.0)
}

impl<'a, B: Backend> Emitter<'a, B> {
    /// A label at which [`emit_stub`](crate::backend::Encoding::emit_stub) will be asked for the current instruction's stub.
    pub fn stub(&mut self) -> Label {
        let label = self.buffer.label();
        self.stubs.push((label, self.current));
        label
    }

    /// A label at which the function [halts](crate::backend::Frames::halt), for all its checks.
    pub fn shared_halt(&mut self) -> Label {
        *self.shared_halt.get_or_insert_with(|| self.buffer.label())
    }

    pub fn has_context(&self) -> bool {
        self.code.signature.convention == Convention::Context
    }

    fn emit_function(&mut self) {
        let first_line = self.code.position.line;
        self.set_position(self.code.position);
        let may_overflow = self.frame.has_calls || self.frame.bytes > UNCHECKED_LEAF_BYTES;
        let overflow = (self.has_context() && may_overflow).then(|| self.buffer.label());
        self.find_targets();
        let mut order = self.order();
        match self.early_return() {
            Some(arm) => {
                let rest = self.emit_early_return(arm);
                B::prologue(self, overflow);
                order.remove(0);
                self.go_to(rest, order.first().copied());
            }
            None => B::prologue(self, overflow),
        }

        let loop_tops = self.loop_tops();
        for (at, &block) in order.iter().enumerate() {
            if loop_tops[block.index()] && B::ALIGNMENTS.1 > 0 {
                self.buffer.align_loop(label(block));
            }
            self.buffer.bind(label(block));
            self.emit_block(block, order.get(at + 1).copied());
        }

        for (label, inst) in std::mem::take(&mut self.stubs) {
            self.buffer.bind(label);
            let instruction = &self.code.instructions[inst as usize];
            // A breakpoint on the line belongs in its main code, so the stub is not recorded.
            self.line = instruction.position.line;
            self.buffer.origin(instruction.node);
            if let Action::Machine(op) = &instruction.action {
                B::emit_stub(self, op, self.registers(inst));
            }
        }
        if let Some(label) = self.shared_halt {
            self.buffer.bind(label);
            self.buffer.origin(Graph::START);
            self.set_position(self.code.position);
            B::halt(self);
        }
        if let Some(label) = overflow {
            self.buffer.bind(label);
            self.buffer.origin(Graph::START);
            B::trap(self, trap_code(TrapCode::STACK_OVERFLOW, first_line));
        }
        for (table, entries) in std::mem::take(&mut self.tables).into_values() {
            self.buffer.align(2);
            self.buffer.bind(table);
            entries.into_iter().for_each(|entry| self.buffer.distance(entry, table));
        }
    }

    /// Writes the first block and the way out from one of its arms, both without a frame. Gives
    /// the block at which the rest of the function goes on.
    fn emit_early_return(&mut self, arm: usize) -> Block {
        let frame = std::mem::take(&mut self.frame);
        self.frame.float_bytes = frame.float_bytes;
        let rest = self.buffer.label();
        let successors = &self.cfg.blocks[Cfg::ENTRY].successors;
        for block in [Cfg::ENTRY].into_iter().chain(self.straight_from(successors[arm])) {
            for item in self.contents(block) {
                let Item::Instruction(inst) = item else {
                    self.emit_item(item, block, None);
                    continue;
                };
                match &self.code.instructions[inst as usize].action {
                    Action::Branch(test) => {
                        self.begin(inst);
                        B::branch(self, test, self.registers(inst), arm == 1, rest);
                    }
                    Action::Jump => {}
                    _ => self.emit_instruction(inst, block, None),
                }
            }
        }
        self.frame = frame;
        self.buffer.bind(rest);
        self.target(successors[1 - arm])
    }

    /// Whether control gets to a block from here without a jump.
    fn goes_on(&self, to: Block, next: Option<Block>) -> bool {
        Some(to) == next || self.copies > 0 && self.is_dispatch(to)
    }

    fn go_to(&mut self, to: Block, next: Option<Block>) {
        if Some(to) == next {
            return;
        }
        if self.copies < MAX_NESTED_COPIES && self.is_copied(to) {
            self.copies += 1;
            self.emit_block(to, next);
            self.copies -= 1;
        } else {
            B::jump(self, label(to));
        }
    }

    fn emit_block(&mut self, block: Block, next: Option<Block>) {
        self.contents(block).for_each(|item| self.emit_item(item, block, next));
    }

    fn emit_item(&mut self, item: Item, block: Block, next: Option<Block>) {
        match item {
            Item::Instruction(inst) => self.emit_instruction(inst, block, next),
            Item::Copy(Transfer { from, to, .. }) => {
                self.buffer.origin("move");
                let class = from.register().or(to.register()).map(PReg::class);
                let float = if self.frame.float_bytes > 8 { Kind::Vector } else { Kind::F64 };
                B::copy(
                    self,
                    to,
                    from,
                    if class == Some(RegClass::Int) { Kind::I64 } else { float },
                );
            }
        }
    }

    #[inline]
    fn begin(&mut self, inst: u32) {
        let instruction = &self.code.instructions[inst as usize];
        self.current = inst;
        if self.backend.hop().is_some() {
            self.buffer.allow_island();
        }
        if !matches!(instruction.action, Action::Jump) {
            self.set_position(instruction.position);
        }
        self.buffer.origin(instruction.node);
    }

    fn emit_instruction(&mut self, inst: u32, block: Block, next: Option<Block>) {
        let instruction = &self.code.instructions[inst as usize];
        let successors = &self.cfg.blocks[block].successors;
        let registers = self.registers(inst);
        self.begin(inst);
        match instruction.action {
            Action::Machine(ref op) => B::emit(self, op, registers),
            Action::Branch(ref test) => {
                let [then, otherwise] = [0, 1].map(|arm| self.target(successors[arm]));
                // The conditional jump takes a loop's back edge, and never the way straight on.
                let is_negated = self.goes_on(then, next)
                    || (!self.goes_on(otherwise, next) && otherwise < then);
                let (taken, other) = if is_negated { (otherwise, then) } else { (then, otherwise) };
                B::branch(self, test, registers, !is_negated, label(taken));
                if self.is_dispatch(other) && self.copies > 0 {
                    self.go_to(other, next);
                } else if Some(other) != next {
                    B::jump(self, label(other));
                }
            }
            Action::Jump => match self.target(successors[0]) {
                to if self.cfg.blocks[block].is_cold && Some(to) != next => {
                    B::jump(self, label(to))
                }
                to => self.go_to(to, next),
            },
            Action::Table(cases) => {
                let cases = &self.code.cases[cases];
                let arms =
                    (0..=cases.last().map_or(0, |case| case.hi)).map(|at| Case::find(cases, at));
                let entries =
                    arms.map(|arm| label(self.target(successors[arm as usize]))).collect();
                let (table, _) =
                    *self.tables.entry(block).or_insert_with(|| (self.buffer.label(), entries));
                B::jump_through(self, table, registers);
            }
            Action::Params => {}
            Action::LoadParam(offset, kind) => {
                B::copy(self, Location::Register(registers[0]), Location::Incoming(offset), kind);
            }
            Action::ParamAddress(offset) => {
                B::stack_address(self, registers[0], Location::Incoming(offset))
            }
            Action::Alloca => B::alloca(self, registers[0]),
            Action::StoreArgument(to, kind) => {
                B::copy(self, to, Location::Register(registers[0]), kind);
            }
            Action::Call(target, floats) => B::call(self, target, floats),
            Action::TailCall(target) => B::epilogue(self, Some(target)),
            Action::Return => B::epilogue(self, None),
            Action::Trap(code) if self.has_context() => B::trap(self, trap_code(code, self.line)),
            Action::Trap(_) => B::halt(self),
        }
    }

    fn set_position(&mut self, position: Position) {
        self.line = position.line;
        if self.records_lines
            && position.line != 0
            && std::mem::replace(&mut self.recorded, position) != position
        {
            self.buffer.line(position);
        }
    }

    fn registers(&self, inst: u32) -> &'a [PReg] {
        self.code.instructions[inst as usize].share(&self.allocation.registers)
    }
}

fn label(block: Block) -> Label {
    Label::new(block.index())
}
