//! Frames, and the routine that starts and ends a run.
//!
//! A frame is the return address, the saved registers, and then room that `rsp` points at. If
//! `rsp` moves on below that, `rbp` is saved first, and points at where it was.

use seaway_ir::context;
use seaway_isa::x86_64::{self as isa, Cond, Mem, Operand, Reg, Size};
use seaway_object::dwarf::Cfi;

use super::emit::{Jump, context_field};
use super::{CONTEXT, Emitter, X86};
use crate::backend::Location;
use crate::buffer::{Buffer, Label};
use crate::code::CallTarget;

/// The stack pointer moves at most so far without a touch, so that it cannot leap a guard.
const PAGE: i64 = 4096;

/// The number by which unwind tables know a register.
fn dwarf(reg: Reg) -> u16 {
    [0, 2, 1, 3, 7, 6, 4, 5].get(usize::from(reg.0)).copied().unwrap_or(reg.0.into())
}

impl Emitter<'_> {
    fn saved(&self) -> Vec<Reg> {
        let used = self.frame.saved.iter().map(|register| Reg(register.hw_enc() as u8));
        self.frame.has_alloca.then_some(Reg::RBP).into_iter().chain(used).collect()
    }

    pub(super) fn locate(&self, location: Location) -> Operand {
        match location {
            Location::Register(register) => Reg(register.hw_enc() as u8).into(),
            Location::Outgoing(offset) => Mem::at(Reg::RSP, offset as i32).into(),
            Location::Frame(offset) => self.in_frame(offset).into(),
            Location::Incoming(offset) => self.in_frame(self.frame_size() + offset).into(),
        }
    }

    pub(super) fn in_frame(&self, offset: u32) -> Mem {
        match self.frame.has_alloca {
            true => Mem::at(Reg::RBP, 16 - self.frame_size() as i32 + offset as i32),
            false => Mem::at(Reg::RSP, offset as i32),
        }
    }

    /// Moves `rsp` down to what a register holds, and on to where calls need it.
    fn descend_to(&mut self, goal: Reg) {
        if let Some(align) = self.code.stack_align {
            self.buffer.put(&isa::AND, Size::Quad, [goal.into(), Operand::Imm(-i64::from(align))]);
        }
        let rsp = Reg::RSP.into();
        let again = self.buffer.label();
        let done = self.buffer.label();
        self.buffer.bind(again);
        self.buffer.put(&isa::SUB, Size::Quad, [rsp, Operand::Imm(PAGE)]);
        self.buffer.put(&isa::CMP, Size::Quad, [rsp, goal.into()]);
        self.buffer.jump(Jump::If(Cond::BELOW_EQUAL), done);
        self.buffer.put(&isa::TEST, Size::Quad, [Mem::at(Reg::RSP, 0).into(), rsp]);
        self.buffer.jump(Jump::Always, again);
        self.buffer.bind(done);
        self.buffer.put(&isa::MOV, Size::Quad, [rsp, goal.into()]);
        self.buffer.put(&isa::TEST, Size::Quad, [Mem::at(Reg::RSP, 0).into(), rsp]);
    }

    pub(super) fn emit_alloca(&mut self, register: Reg) {
        self.buffer.put(&isa::NEG, Size::Quad, [register.into()]);
        self.buffer.put(&isa::ADD, Size::Quad, [register.into(), Reg::RSP.into()]);
        self.descend_to(register);
        let room = self.locate(Location::Outgoing(self.frame.argument_bytes));
        self.buffer.put(&isa::LEA, Size::Quad, [register.into(), room]);
    }

    /// The distance from `rsp` to the caller's, which must be a multiple of 16 for a call.
    pub(super) fn frame_size(&self) -> u32 {
        let pushed = 1 + self.frame.saved.len() as u32 + u32::from(self.frame.has_alloca);
        let size = 8 * pushed + self.frame.bytes;
        let is_aligned =
            self.frame.has_calls || self.frame.has_alloca || !self.code.slots.is_empty();
        if is_aligned { size.next_multiple_of(16) } else { size }
    }

    /// Tells unwinders how far `rsp` is from the caller's, unless they go by `rbp`.
    fn note_depth(&mut self, depth: i64) {
        if !self.frame.has_alloca {
            self.buffer.unwind(Cfi::DefCfaOffset(depth));
        }
    }

    pub(super) fn emit_prologue(&mut self, overflow: Option<Label>) {
        let mut depth = 8;
        for reg in self.saved() {
            depth += 8;
            self.buffer.put(&isa::PUSH, Size::Quad, [reg.into()]);
            if self.frame.has_alloca && depth == 16 {
                self.buffer.unwind(Cfi::DefCfaOffset(depth));
                self.buffer.put(&isa::MOV, Size::Quad, [reg.into(), Reg::RSP.into()]);
                self.buffer.unwind(Cfi::DefCfaRegister(dwarf(reg)));
            }
            self.note_depth(depth);
            self.buffer.unwind(Cfi::Offset(dwarf(reg), -depth));
        }
        let size = i64::from(self.frame_size());
        if size - depth >= PAGE && !self.has_context() || self.code.stack_align.is_some() {
            let goal = Reg(11);
            let bottom = Mem::at(Reg::RSP, (depth - size) as i32);
            self.buffer.put(&isa::LEA, Size::Quad, [goal.into(), bottom.into()]);
            if !self.frame.has_alloca {
                self.buffer.unwind(Cfi::DefCfa(dwarf(goal), size));
            }
            self.descend_to(goal);
            if !self.frame.has_alloca {
                self.buffer.unwind(Cfi::DefCfaRegister(dwarf(Reg::RSP)));
            }
        } else if size > depth {
            self.buffer.put(&isa::SUB, Size::Quad, [Reg::RSP.into(), Operand::Imm(size - depth)]);
            self.note_depth(size);
        }
        if let Some(overflow) = overflow {
            self.buffer.put(
                &isa::CMP,
                Size::Quad,
                [Reg::RSP.into(), context_field(context::STACK_LIMIT)],
            );
            self.buffer.jump(Jump::If(Cond::BELOW), overflow);
        }
    }

    pub(super) fn emit_epilogue(&mut self, successor: Option<CallTarget>) {
        self.leave_wide_vectors();
        let size = i64::from(self.frame_size());
        if size == 8 {
            return self.emit_exit(successor);
        }
        self.buffer.unwind(Cfi::RememberState);
        let saved = self.saved();
        let mut depth = 8 + 8 * saved.len() as i64;
        if self.frame.has_alloca {
            let pushed = self.in_frame((size - depth) as u32);
            self.buffer.put(&isa::LEA, Size::Quad, [Reg::RSP.into(), pushed.into()]);
            self.buffer.unwind(Cfi::DefCfa(dwarf(Reg::RSP), depth));
        } else if size > depth {
            self.buffer.put(&isa::ADD, Size::Quad, [Reg::RSP.into(), Operand::Imm(size - depth)]);
            self.buffer.unwind(Cfi::DefCfaOffset(depth));
        }
        for reg in saved.into_iter().rev() {
            depth -= 8;
            self.buffer.put(&isa::POP, Size::Quad, [reg.into()]);
            self.buffer.unwind(Cfi::DefCfaOffset(depth));
        }
        self.emit_exit(successor);
        self.buffer.unwind(Cfi::RestoreState);
    }
}

/// Saves all that C expects to be kept, since a trap skips the epilogues that would restore it.
/// A trap comes with its code in `eax`.
pub(super) fn entry_routine(code: &mut Buffer<'_, X86>, trap: Label) {
    let saved = [Reg::RBP, Reg::RBX, Reg(12), Reg(13), Reg(14), CONTEXT];
    let [rax, rcx, rsp] = [Reg::RAX, Reg::RCX, Reg::RSP].map(Operand::Reg);
    let mut depth = 8;
    for reg in saved {
        depth += 8;
        code.put(&isa::PUSH, Size::Quad, [reg.into()]);
        code.unwind(Cfi::DefCfaOffset(depth));
        code.unwind(Cfi::Offset(dwarf(reg), -depth));
    }
    code.put(&isa::MOV, Size::Quad, [Reg::RBP.into(), rsp]);
    code.unwind(Cfi::DefCfaRegister(dwarf(Reg::RBP)));
    let incoming = [Reg::RDI, Reg::RSI, Reg::RDX, Reg::RCX, Reg(8), Reg(9)];
    for (to, from) in [CONTEXT, Reg::RAX].into_iter().chain(incoming).zip(incoming) {
        code.put(&isa::MOV, Size::Quad, [to.into(), from.into()]);
    }
    code.put(&isa::MOV, Size::Quad, [context_field(context::SAVED_STACK), rsp]);
    code.put(&isa::MOV, Size::Quad, [rsp, context_field(context::STACK_TOP)]);
    code.put(&isa::CALL, Size::Quad, [rax]);

    let leave = code.label();
    code.bind(leave);
    code.put(&isa::MOV, Size::Quad, [rsp, context_field(context::SAVED_STACK)]);
    code.unwind(Cfi::DefCfaRegister(dwarf(Reg::RSP)));
    for reg in saved.into_iter().rev() {
        depth -= 8;
        code.put(&isa::POP, Size::Quad, [reg.into()]);
        code.unwind(Cfi::DefCfaOffset(depth));
    }
    code.put(&isa::RET, Size::Quad, []);

    code.bind_trap(trap);
    code.put(&isa::MOV, Size::Long, [rcx, rax]);
    code.put(&isa::AND, Size::Long, [rcx, Operand::Imm(15)]);
    code.put(&isa::MOV, Size::Quad, [context_field(context::TRAP_KIND), rcx]);
    code.put(&isa::SHR, Size::Long, [rax, Operand::Imm(4)]);
    code.jump(Jump::If(Cond::EQUAL), leave);
    code.put(&isa::MOV, Size::Quad, [context_field(context::TRAP_LINE), rax]);
    code.jump(Jump::Always, leave);
}
