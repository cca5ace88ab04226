//! Frames, and the routine that starts and ends a run.
//!
//! General registers are saved in the caller's frame. A function's own begins with such an area
//! for its callees, and ends with the float registers that it saves.

use regalloc2::RegClass;
use seaway_ir::context;
use seaway_isa::Operand::{self, Number, Register};
use seaway_isa::s390x::rows;
use seaway_isa::table::Row;
use seaway_object::dwarf::Cfi;

use super::{ALWAYS, CONTEXT, Emitter, Jump, LINK, STACK, SystemZ};
use crate::buffer::{Buffer, Label};
use crate::plain::{Address, Reg, saved_registers};

pub(super) const SAVE_AREA: i32 = 160;
const EQUAL: u8 = 8;
const LOW: u8 = 4;

pub(super) struct Layout {
    /// How far the stack pointer moves.
    pub size: i32,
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

impl Buffer<'_, SystemZ> {
    fn open_frame(&mut self, layout: &Layout) {
        if layout.first_saved < STACK {
            self.move_general(rows::STMG, layout.first_saved);
            (layout.first_saved..=STACK).for_each(|saved| {
                self.unwind(Cfi::Offset(saved.into(), (8 * i32::from(saved) - SAVE_AREA).into()))
            });
        }
        if layout.size > 0 {
            self.put(rows::AGFI, &[Register(STACK), Number((-layout.size).into())]);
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
        self.unwind(Cfi::RememberState);
        layout.float_slots().for_each(|(register, distance)| {
            self.transfer(rows::LDY, register, Address::at(STACK, layout.size + distance))
        });
        if layout.size > 0 {
            self.put(rows::AGFI, &[Register(STACK), Number(layout.size.into())]);
            self.unwind(Cfi::DefCfaOffset(SAVE_AREA.into()));
        }
        if layout.first_saved < STACK {
            self.move_general(rows::LMG, layout.first_saved);
        }
        self.put(rows::BR, &[Register(LINK)]);
        self.unwind(Cfi::RestoreState);
    }

    fn move_general(&mut self, row: &Row, first: Reg) {
        self.put(
            row,
            &[Register(first), Register(STACK), Operand::offset(STACK, 8 * i32::from(first))],
        );
    }
}

impl Emitter<'_> {
    pub(super) fn layout(&self) -> Layout {
        let frame = &self.frame;
        let of_class = |class| saved_registers(frame, class);
        let floats: Vec<Reg> = of_class(RegClass::Float).collect();
        let own = frame.bytes as i32 + 8 * floats.len() as i32;
        let first_saved =
            of_class(RegClass::Int).min().unwrap_or(if frame.has_calls { LINK } else { STACK });
        Layout {
            size: if own > 0 || frame.has_calls { SAVE_AREA + own } else { 0 },
            first_saved,
            floats,
        }
    }

    pub(super) fn emit_prologue(&mut self, overflow: Option<Label>) {
        self.buffer.open_frame(&self.layout());
        if let Some(overflow) = overflow {
            self.buffer.transfer(rows::CLG, STACK, Address::at(CONTEXT, context::STACK_LIMIT));
            self.buffer.jump(Jump::If(LOW), overflow);
        }
    }

    pub(super) fn emit_epilogue(&mut self) {
        self.buffer.close_frame(&self.layout());
    }
}

/// Saves all that C expects to be kept, since a trap skips the epilogues that would restore it.
/// A trap comes with its code in `r2`.
pub(super) fn entry_routine(code: &mut Buffer<'_, SystemZ>, trap: Label) {
    let layout = Layout { size: SAVE_AREA + 64, first_saved: 6, floats: (8..16).collect() };
    let field = |offset| Address::at(CONTEXT, offset);
    code.open_frame(&layout);
    for (from, to) in (2..).zip([CONTEXT, 1, 2, 3, 4]).chain([(STACK, 11)]) {
        code.put(rows::LGR, &[Register(to), Register(from)]);
    }
    code.unwind(Cfi::DefCfaRegister(11));
    code.transfer(rows::LG, 5, Address::at(STACK, layout.size + SAVE_AREA));
    code.transfer(rows::STG, STACK, field(context::SAVED_STACK));
    code.transfer(rows::LG, STACK, field(context::STACK_TOP));
    code.put(rows::AGHI, &[Register(STACK), Number((-SAVE_AREA).into())]);
    code.put(rows::BASR, &[Register(LINK), Register(1)]);

    let leave = code.label();
    code.bind(leave);
    code.transfer(rows::LG, STACK, field(context::SAVED_STACK));
    code.unwind(Cfi::DefCfaRegister(STACK.into()));
    code.close_frame(&layout);

    code.bind_trap(trap);
    code.put(rows::RISBG_I5, &[Register(3), Register(2), Number(60), Number(63 + 128), Number(0)]);
    code.transfer(rows::STG, 3, field(context::TRAP_KIND));
    code.put(rows::SRLG, &[Register(2), Register(2), Operand::offset(0, 4)]);
    code.jump(Jump::Compare { mask: EQUAL, is_unsigned: false, a: 2, b: Number(0) }, leave);
    code.transfer(rows::STG, 2, field(context::TRAP_LINE));
    code.jump(Jump::If(ALWAYS), leave);
}
