//! Frames, calls, and the routine that starts and ends a run.
//!
//! General registers are saved in the caller's frame. A function's own begins with such an area
//! for its callees, and ends with the float registers that it saves. If the stack pointer moves on
//! below that, `r11` points at where it was.

use regalloc2::{PReg, RegClass};
use seaway_ir::context;
use seaway_isa::Operand::{self, Number, Register};
use seaway_isa::s390x::{self as isa, modifier, rows};
use seaway_isa::table::Row;
use seaway_object::dwarf::{Cfi, FrameConventions};

use super::{ALWAYS, CONTEXT, Emitter, FRAME_POINTER, Jump, LINK, STACK, SystemZ};
use crate::backend::Frames;
use crate::buffer::{Buffer, Label, Reference};
use crate::code::{CallDetails, CallTarget};
use crate::plain::{
    Address, Comparison, MAX_UNPROBED_BYTES, Plain, Reg, Relation, Source, StackPlace, fits,
    number, probe, saved_registers,
};

const SAVE_AREA: i32 = 160;
const LOW: u8 = 4;

impl Frames for SystemZ {
    const FRAMES: FrameConventions = isa::FRAMES;
    const STACK_ALIGN: u32 = 8;

    fn prologue(emitter: &mut Emitter<'_>, overflow: Option<Label>) {
        let layout = emitter.layout();
        emitter.buffer.save_general(&layout);
        if layout.size > MAX_UNPROBED_BYTES as i32 && !emitter.has_context() {
            Self::point_at(emitter, 0, STACK, -layout.size);
            emitter.descend_to(0);
        } else if layout.size > 0 {
            Self::point_at(emitter, STACK, STACK, -layout.size);
        }
        let code = &mut emitter.buffer;
        code.save_floats(&layout);
        if emitter.frame.has_alloca {
            code.put_registers(rows::LGR, [FRAME_POINTER, STACK]);
            code.unwind(Cfi::DefCfaRegister(FRAME_POINTER.into()));
        }
        if let Some(overflow) = overflow {
            code.transfer(rows::CLG, STACK, Address::at(CONTEXT, context::STACK_LIMIT));
            code.jump(Jump::If(LOW), overflow);
        }
    }

    fn epilogue(emitter: &mut Emitter<'_>, successor: Option<CallTarget>) {
        let layout = emitter.layout();
        let code = &mut emitter.buffer;
        if let Some(CallTarget::Register(register)) = successor {
            code.put_registers(rows::LGR, [0, number(register)]);
        }
        code.unwind(Cfi::RememberState);
        if emitter.frame.has_alloca {
            code.put_registers(rows::LGR, [STACK, FRAME_POINTER]);
            code.unwind(Cfi::DefCfaRegister(STACK.into()));
        }
        code.close_frame(&layout);
        match successor {
            None => code.put_registers(rows::BR, [LINK]),
            Some(CallTarget::Named(routine)) => {
                code.put_transfer(rows::BRCL, Number(ALWAYS.into()), routine)
            }
            Some(CallTarget::Register(_)) => {
                code.put_registers(rows::LGR, [1, 0]);
                code.put_registers(rows::BR, [1]);
            }
        }
        code.unwind(Cfi::RestoreState);
    }

    /// It takes a word more, since the stack is aligned only to that.
    fn alloca(emitter: &mut Emitter<'_>, register: PReg) {
        let register = number(register);
        emitter.buffer.put_registers(rows::SGRK, [register, STACK, register]);
        Self::point_at(emitter, register, register, -8);
        emitter.descend_to(register);
        Self::point_at(
            emitter,
            register,
            STACK,
            SAVE_AREA + emitter.frame.argument_bytes as i32 + 8,
        );
        emitter.buffer.put(rows::NILL, &[Register(register), Number(0xfff0)]);
    }

    fn call(emitter: &mut Emitter<'_>, target: CallTarget, _: CallDetails) {
        let code = &mut emitter.buffer;
        match target {
            CallTarget::Register(register) => {
                code.put_registers(rows::BASR, [LINK, number(register)])
            }
            CallTarget::Named(routine) => code.put_transfer(rows::BRASL, Register(LINK), routine),
        }
    }

    fn trap(emitter: &mut Emitter<'_>, code: u32) {
        emitter.buffer.put_constant(2, code.into());
        emitter.buffer.put_transfer(rows::BRCL, Number(ALWAYS.into()), Reference::Trap);
    }

    /// No instruction starts with zeros.
    fn halt(emitter: &mut Emitter<'_>) {
        emitter.buffer.text.bytes.extend([0, 0]);
        emitter.buffer.text.list(|| ".2byte\t0");
    }

    /// Saves all that C expects to be kept, since a trap skips the epilogues that would restore it.
    /// A trap comes with its code in `r2`.
    fn entry_routine(&self, code: &mut Buffer<'_, Self>, trap: Label) {
        let layout = Layout { size: SAVE_AREA + 64, first_saved: 6, floats: (8..16).collect() };
        let field = |offset| Address::at(CONTEXT, offset);
        code.save_general(&layout);
        code.put_sum(STACK, STACK, -layout.size);
        code.save_floats(&layout);
        for (from, to) in (2..).zip([CONTEXT, 1, 2, 3, 4]).chain([(STACK, FRAME_POINTER)]) {
            code.put_registers(rows::LGR, [to, from]);
        }
        code.unwind(Cfi::DefCfaRegister(FRAME_POINTER.into()));
        code.transfer(rows::LG, 5, Address::at(STACK, layout.size + SAVE_AREA));
        code.transfer(rows::STG, STACK, field(context::SAVED_STACK));
        code.transfer(rows::LG, STACK, field(context::STACK_TOP));
        code.put_sum(STACK, STACK, -SAVE_AREA);
        code.put_registers(rows::BASR, [LINK, 1]);

        let leave = code.label();
        code.bind(leave);
        code.transfer(rows::LG, STACK, field(context::SAVED_STACK));
        code.unwind(Cfi::DefCfaRegister(STACK.into()));
        code.close_frame(&layout);
        code.put_registers(rows::BR, [LINK]);

        code.bind_trap(trap);
        code.put_bits(3, 2, [60, 63]);
        code.transfer(rows::STG, 3, field(context::TRAP_KIND));
        code.put(rows::SRLG, &[Register(2), Register(2), Operand::offset(0, 4)]);
        code.jump(Jump::Compare(Comparison::new(2, Relation::Equal, Source::Immediate(0))), leave);
        code.transfer(rows::STG, 2, field(context::TRAP_LINE));
        code.jump(Jump::If(ALWAYS), leave);
    }
}

struct Layout {
    /// How far the stack pointer moves.
    size: i32,
    /// The general registers from this one on are saved.
    first_saved: Reg,
    floats: Vec<Reg>,
}

impl Layout {
    /// Each float register with its distance from the caller's stack pointer.
    fn float_slots(&self) -> impl Iterator<Item = (Reg, i32)> {
        self.floats.iter().copied().zip((1..).map(|slot| -8 * slot))
    }
}

impl Emitter<'_> {
    fn layout(&self) -> Layout {
        let frame = &self.frame;
        let floats: Vec<Reg> = saved_registers(frame, RegClass::Float).collect();
        let own = frame.bytes as i32 + 8 * floats.len() as i32;
        let first_saved = saved_registers(frame, RegClass::Int)
            .chain(frame.has_alloca.then_some(FRAME_POINTER))
            .chain(frame.has_calls.then_some(LINK))
            .fold(STACK, Reg::min);
        let has_room = own > 0 || frame.has_calls || frame.has_alloca;
        Layout { size: if has_room { SAVE_AREA + own } else { 0 }, first_saved, floats }
    }

    pub(super) fn locate(&self, place: StackPlace) -> Address {
        let base = if self.frame.has_alloca { FRAME_POINTER } else { STACK };
        match place {
            StackPlace::Outgoing(offset) => Address::at(STACK, SAVE_AREA + offset),
            StackPlace::Frame(offset) => Address::at(base, SAVE_AREA + offset),
            StackPlace::Incoming(offset) => {
                Address::at(base, self.layout().size + SAVE_AREA + offset)
            }
        }
    }

    /// Moves the stack pointer down to what a register holds.
    fn descend_to(&mut self, goal: Reg) {
        let touch = |emitter: &mut Emitter<'_>, base| {
            emitter.buffer.put(rows::CLI, &[Operand::offset(base, 0), Number(0)]);
        };
        probe(self, [STACK, goal, 1], touch);
        self.buffer.put_registers(rows::LGR, [STACK, goal]);
        touch(self, STACK);
    }
}

impl Buffer<'_, SystemZ> {
    fn save_general(&mut self, layout: &Layout) {
        if layout.first_saved < STACK {
            self.move_general(rows::STMG, layout.first_saved, 0);
            for saved in layout.first_saved..=STACK {
                self.unwind(Cfi::Offset(saved.into(), (8 * i32::from(saved) - SAVE_AREA).into()));
            }
        }
    }

    /// This comes right after the stack pointer has moved.
    fn save_floats(&mut self, layout: &Layout) {
        if layout.size > 0 {
            self.unwind(Cfi::DefCfaOffset((SAVE_AREA + layout.size).into()));
        }
        for (register, distance) in layout.float_slots() {
            self.transfer(rows::STDY, register, Address::at(STACK, layout.size + distance));
            // Unwind tables number the even registers first.
            let dwarf = 24 + u16::from(register - 8) / 2 + 4 * u16::from(register % 2);
            self.unwind(Cfi::Offset(dwarf, (distance - SAVE_AREA).into()));
        }
    }

    fn close_frame(&mut self, layout: &Layout) {
        for (register, distance) in layout.float_slots() {
            self.transfer(rows::LDY, register, Address::at(STACK, layout.size + distance));
        }
        // The saved registers include the stack pointer.
        let has_saved = layout.first_saved < STACK;
        let is_near = has_saved && fits((layout.size + SAVE_AREA).into(), 20);
        if layout.size > 0 && !is_near {
            self.put_sum(STACK, STACK, layout.size);
            self.unwind(Cfi::DefCfaOffset(SAVE_AREA.into()));
        }
        if has_saved {
            self.move_general(rows::LMG, layout.first_saved, if is_near { layout.size } else { 0 });
            self.unwind(Cfi::DefCfaOffset(SAVE_AREA.into()));
        }
    }

    /// Writes a call or a jump to another routine.
    fn put_transfer(&mut self, row: &Row, first: Operand, routine: Reference) {
        let modifier = if self.names.is_outside(routine) { modifier::PLT } else { modifier::NONE };
        self.put_linked(row, first, routine, modifier);
    }

    /// The stack pointer is so far below the caller's.
    fn move_general(&mut self, row: &Row, first: Reg, depth: i32) {
        let area = Operand::offset(STACK, depth + 8 * i32::from(first));
        self.put(row, &[Register(first), Register(STACK), area]);
    }
}
