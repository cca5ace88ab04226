//! Turns allocated instructions into bytes: the frame, the order of blocks, and their branches.
//!
//! Cold blocks go last, and blocks that only jump are skipped. A jump to a short block that ends
//! in a branch becomes a copy of that block, which moves a loop's test to its bottom.

use cranelift_entity::EntityRef;
use regalloc2::{Allocation, Edit, Function as _, InstOrEdit, Output, PReg, PRegSet, RegClass};
use seaway_ir::{Case, Function, Graph, Kind, Linkage, TrapKind};
use seaway_opt::{Block, Cfg};
use smallvec::SmallVec;

use crate::backend::{Backend, Location};
use crate::buffer::{Buffer, Label};
use crate::code::{Action, Code};

/// The most instructions that are copied to save a jump, in a loop and elsewhere.
const MAX_COPIED_IN_LOOP: usize = 10;
const MAX_COPIED: usize = 3;
/// A function that calls nothing needs no check of the stack for a frame of this size.
const UNCHECKED_LEAF_BYTES: u32 = 4096;

/// What a function keeps on the stack.
pub(crate) struct Frame {
    /// The room for the arguments of calls and then for spilled values, a multiple of 16.
    pub bytes: u32,
    /// The registers that the function must give back unchanged, and uses.
    pub saved: Vec<PReg>,
    pub has_calls: bool,
    /// The size of the widest value in a float register.
    pub float_bytes: u32,
    spills_at: u32,
}

impl Frame {
    pub fn new<B: Backend>(backend: &B, code: &Code<B>, allocation: &Output) -> Self {
        let moved = allocation.edits.iter().map(|&(_, Edit::Move { to, .. })| to);
        let places = allocation.allocs.iter().copied().chain(moved);
        let used: PRegSet = places.filter_map(Allocation::as_reg).collect();
        let spills_at = code.argument_bytes.unwrap_or(0).next_multiple_of(16);
        Self {
            bytes: (spills_at + 8 * allocation.num_spillslots as u32).next_multiple_of(16),
            saved: (used & backend.registers().caller_saved.invert()).into_iter().collect(),
            has_calls: code.argument_bytes.is_some(),
            float_bytes: code.float_bytes,
            spills_at,
        }
    }
}

/// The state of emission, and what a backend may ask of it.
pub(crate) struct Emitter<'a, B: Backend> {
    pub backend: &'a B,
    pub buffer: Buffer<'a, B>,
    pub frame: Frame,
    /// The source line of the instruction that is being emitted.
    pub line: u32,
    pub graph: &'a Graph,
    cfg: &'a Cfg,
    code: &'a Code<B>,
    allocation: &'a Output,
    records_lines: bool,
    recorded_line: u32,
    current: regalloc2::Inst,
    /// Where a jump to each block really goes.
    targets: Vec<Block>,
    stubs: Vec<(Label, regalloc2::Inst)>,
    tables: Vec<(Label, Vec<Label>)>,
}

/// A function whose registers have been allocated.
pub(crate) struct Allocated<'a, B: Backend> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub code: &'a Code<B>,
    pub allocation: &'a Output,
    pub frame: Frame,
}

/// Writes a function into a buffer that has a label for each block.
pub(crate) fn emit<'a, B: Backend>(
    backend: &'a B,
    allocated: Allocated<'a, B>,
    buffer: Buffer<'a, B>,
    records_lines: bool,
) -> Buffer<'a, B> {
    let Allocated { function, cfg, code, allocation, frame } = allocated;
    let mut emitter = Emitter {
        backend,
        buffer,
        frame,
        line: 0,
        graph: &function.graph,
        cfg,
        code,
        allocation,
        records_lines,
        recorded_line: 0,
        current: regalloc2::Inst(0),
        targets: Vec::new(),
        stubs: Vec::new(),
        tables: Vec::new(),
    };
    emitter.emit_function(function.linkage != Linkage::Export);
    emitter.buffer
}

/// The word that tells the trap routine what happened, and where.
pub(crate) fn trap_code(kind: TrapKind, line: u32) -> u32 {
    line.min(u32::MAX >> 5) << 4 | kind as u32
}

impl<B: Backend> Emitter<'_, B> {
    /// A label at which [`Backend::emit_stub`] will be asked for the current instruction's stub.
    pub fn stub(&mut self) -> Label {
        let label = self.buffer.label();
        self.stubs.push((label, self.current));
        label
    }

    fn emit_function(&mut self, has_context: bool) {
        let first_line = self.graph.line(Graph::START);
        self.set_line(first_line);
        let may_overflow = self.frame.has_calls || self.frame.bytes > UNCHECKED_LEAF_BYTES;
        let overflow = (has_context && may_overflow).then(|| self.buffer.label());
        B::prologue(self, overflow);

        let cfg = self.cfg;
        self.find_targets();
        let mut order: Vec<Block> = cfg.order().filter(|&b| self.target(b) == b).collect();
        order.sort_by_key(|&block| cfg.blocks[block].is_cold);
        let loop_tops = self.loop_tops();
        for (at, &block) in order.iter().enumerate() {
            if loop_tops[block.index()] && B::ALIGNMENTS.1 > 0 {
                self.buffer.align(B::ALIGNMENTS.1);
            }
            self.buffer.bind(label(block));
            self.emit_block(block, order.get(at + 1).copied());
        }

        for (label, inst) in std::mem::take(&mut self.stubs) {
            self.buffer.bind(label);
            let instruction = &self.code.instructions[inst.index()];
            // A breakpoint on the line belongs in its main code, so the stub is not recorded.
            self.line = self.graph.line(instruction.node);
            self.buffer.origin(instruction.node);
            if let Action::Machine(op) = &instruction.action {
                B::emit_stub(self, op, &self.registers(inst));
            }
        }
        if let Some(label) = overflow {
            self.buffer.bind(label);
            self.buffer.origin(Graph::START);
            B::trap(self, trap_code(TrapKind::Stack, first_line));
        }
        for (table, entries) in std::mem::take(&mut self.tables) {
            self.buffer.align(2);
            self.buffer.bind(table);
            entries.into_iter().for_each(|entry| self.buffer.distance(entry, table));
        }
    }

    fn contents(&self, block: Block) -> regalloc2::OutputIter<'_> {
        self.allocation.block_insts_and_edits(self.code, regalloc2::Block(block.as_u32()))
    }

    fn find_targets(&mut self) {
        self.targets = self.cfg.order().collect();
        for (block, info) in self.cfg.blocks.iter().skip(1).rev() {
            // A block that is jumped back to stays, so that no cycle vanishes.
            let is_cycle_head = info.predecessors.iter().any(|&from| from >= block);
            if let (&[next], false) = (&info.successors[..], is_cycle_head)
                && self.contents(block).nth(1).is_none()
            {
                self.targets[block.index()] = self.target(next);
            }
        }
    }

    fn target(&self, block: Block) -> Block {
        self.targets[block.index()]
    }

    /// Whether a jump to the block is replaced by a copy of it.
    fn is_copied(&self, block: Block) -> bool {
        let limit =
            if self.cfg.loop_headed_by(block).is_some() { MAX_COPIED_IN_LOOP } else { MAX_COPIED };
        let last = self.code.block_insns(regalloc2::Block(block.as_u32())).last();
        let ends_well = match self.code.instructions[last.index()].action {
            Action::Branch(_) => self.cfg.depth(block) > 0,
            Action::Return => self.frame.saved.len() <= MAX_COPIED,
            _ => false,
        };
        ends_well && self.contents(block).nth(limit).is_none()
    }

    /// Marks the blocks that inner loops branch back to.
    fn loop_tops(&self) -> Vec<bool> {
        let mut is_top = vec![false; self.cfg.blocks.len()];
        for info in self.cfg.loops.values().filter(|info| info.is_innermost) {
            let header = &self.cfg.blocks[info.header];
            let is_rotated = self.is_copied(info.header)
                && header
                    .predecessors
                    .iter()
                    .any(|&from| from > info.header && self.target(from) == from);
            let mut kept = info.blocks().filter(|&block| self.target(block) == block);
            let top = kept.nth(is_rotated.into()).unwrap_or(info.header);
            is_top[top.index()] = !header.is_cold;
        }
        is_top
    }

    fn emit_block(&mut self, block: Block, next: Option<Block>) {
        let (code, allocation) = (self.code, self.allocation);
        for item in allocation.block_insts_and_edits(code, regalloc2::Block(block.as_u32())) {
            match item {
                InstOrEdit::Inst(inst) => self.emit_instruction(inst, block, next),
                InstOrEdit::Edit(&Edit::Move { from, to }) => {
                    self.buffer.origin("move");
                    let is_int =
                        from.as_reg().or(to.as_reg()).map(PReg::class) == Some(RegClass::Int);
                    let float = if self.frame.float_bytes > 8 { Kind::Vector } else { Kind::Float };
                    B::copy(
                        self,
                        self.location(to),
                        self.location(from),
                        if is_int { Kind::Int } else { float },
                    );
                }
            }
        }
    }

    fn emit_instruction(&mut self, inst: regalloc2::Inst, block: Block, next: Option<Block>) {
        let instruction = &self.code.instructions[inst.index()];
        let successors = &self.cfg.blocks[block].successors;
        let registers = self.registers(inst);
        self.current = inst;
        if self.backend.hop().is_some() {
            self.buffer.allow_island();
        }
        if !matches!(instruction.action, Action::Jump) {
            self.set_line(self.graph.line(instruction.node));
        }
        self.buffer.origin(instruction.node);
        match instruction.action {
            Action::Machine(ref op) => B::emit(self, op, &registers),
            Action::Branch(ref test) => {
                let [then, otherwise] = [0, 1].map(|arm| self.target(successors[arm]));
                // The conditional jump takes a loop's back edge, and never the way straight on.
                let is_negated =
                    Some(then) == next || (Some(otherwise) != next && otherwise < then);
                let (taken, other) = if is_negated { (otherwise, then) } else { (then, otherwise) };
                B::branch(self, test, &registers, !is_negated, label(taken));
                if Some(other) != next {
                    B::jump(self, label(other));
                }
            }
            Action::Jump => match self.target(successors[0]) {
                to if Some(to) == next => {}
                to if self.is_copied(to) && !self.cfg.blocks[block].is_cold => {
                    self.emit_block(to, next)
                }
                to => B::jump(self, label(to)),
            },
            Action::Table(cases) => {
                let cases = &self.graph.cases[cases];
                let arms =
                    (0..=cases.last().map_or(0, |case| case.hi)).map(|at| Case::find(cases, at));
                let entries =
                    arms.map(|arm| label(self.target(successors[arm as usize]))).collect();
                let table = self.buffer.label();
                self.tables.push((table, entries));
                B::jump_through(self, table, &registers);
            }
            Action::Params => {}
            Action::LoadParam(offset, kind) => {
                B::copy(self, Location::Register(registers[0]), Location::Incoming(offset), kind);
            }
            Action::StoreArgument(offset, kind) => {
                B::copy(self, Location::Frame(offset), Location::Register(registers[0]), kind);
            }
            Action::Call { target, floats, .. } => B::call(self, target, floats),
            Action::Return => B::epilogue(self),
            Action::Trap(kind) => B::trap(self, trap_code(kind, self.line)),
        }
    }

    fn set_line(&mut self, line: u32) {
        self.line = line;
        if self.records_lines
            && line != 0
            && std::mem::replace(&mut self.recorded_line, line) != line
        {
            self.buffer.line(line);
        }
    }

    fn registers(&self, inst: regalloc2::Inst) -> SmallVec<[PReg; 16]> {
        self.allocation.inst_allocs(inst).iter().filter_map(|place| place.as_reg()).collect()
    }

    fn location(&self, allocation: Allocation) -> Location {
        match allocation.as_reg() {
            Some(register) => Location::Register(register),
            None => Location::Frame(self.frame.spills_at + 8 * allocation.index() as u32),
        }
    }
}

fn label(block: Block) -> Label {
    Label::new(block.index())
}
