//! SPARC V9, with Linux's 64-bit calling convention and a register window for each function.
//!
//! `%g4` holds the context, and `%l7` keeps it during calls of C. `%g1`, `%g5`, `%o7` and `%f62`
//! are scratch. A single lies in the even half of its pair of float registers.

mod abi;
mod frame;
mod jumps;
mod steps;

use regalloc2::PReg;
use seaway_ir::{Access, Graph, Kind, Node, Op};
use seaway_isa::Operand::{self, Number, Register};
use seaway_isa::sparc::{self as isa, rows};
use seaway_isa::table::Row;
use seaway_object::dwarf::FrameConventions;
use seaway_object::{Format, elf};
use seaway_opt::Machine;

use crate::backend::{Backend, Registers};
use crate::buffer::{Buffer, Label, Reference, Text};
use crate::code::{CallDetails, CallTarget};
use crate::plain::table::{Spelling, encode};
use crate::plain::{self, Reg, fits, floats, ints, number, set_of};
use crate::select::Selector;
use jumps::Jump;

const ZERO: Reg = 0;
const SCRATCH: Reg = 1;
const CONTEXT: Reg = 4;
const SECOND_SCRATCH: Reg = 5;
/// The first of the registers that a caller and a callee know the arguments by.
const OUT: Reg = 8;
const IN: Reg = 24;
const STACK: Reg = 14;
const FRAME: Reg = 30;
const FLOAT_SCRATCH: Reg = 62;

type Emitter<'a> = crate::emit::Emitter<'a, Sparc>;

pub(crate) struct Sparc(Registers);

impl Sparc {
    pub fn new() -> Self {
        let caller_saved = set_of(ints(OUT..OUT + 6), floats((0..32).step_by(2)));
        let in_window = set_of(ints((16..23).chain(IN..IN + 6)), Vec::new());
        Self(Registers {
            allocatable: caller_saved | in_window,
            caller_saved,
            call_target: ints([16])[0],
            context: None,
            frame_pointer: None,
        })
    }
}

fn write(text: &mut Text, row: &Row, operands: &[Operand], spelling: Spelling<'_>) {
    let word = encode(&isa::TABLE, text, row, operands, spelling);
    isa::emit(word, &mut text.bytes);
}

impl Buffer<'_, Sparc> {
    /// Writes an instruction that must stay where it is.
    fn put(&mut self, row: &Row, operands: &[Operand]) {
        write(&mut self.text, row, operands, None);
    }

    /// Writes one that changes at most this register and memory, and so may fill a delay slot.
    fn put_movable(&mut self, row: &Row, operands: &[Operand], written: Reg) {
        let start = self.text.end();
        self.put(row, operands);
        self.offer(start, written);
    }

    /// Writes `to = a op b`.
    fn put_operation(&mut self, row: &Row, a: Reg, b: Operand, to: Reg) {
        self.put_movable(row, &[Register(a), b, Register(to)], to);
    }
}

impl Backend for Sparc {
    plain::shared_methods!();
    type Jump = Jump;

    const FRAMES: FrameConventions = isa::FRAMES;
    const ALIGNMENTS: (u8, u8) = (2, 0);
    const MAY_DELAY_FRAME: bool = false;

    fn machine(&self) -> Machine {
        let can_address = |Access { shift, offset, .. }, has_index| {
            if has_index { (shift, offset) == (0, 0) } else { fits(offset.into(), 13) }
        };
        Machine {
            has: |op, kind| {
                kind == Kind::I64 && matches!(op, Op::Div | Op::Rem | Op::TrailingZeros)
            },
            is_big_endian: true,
            has_unaligned_access: false,
            can_address,
            ..Machine::PLAIN
        }
    }

    fn format(&self) -> Format {
        isa::FORMAT
    }

    fn registers(&self) -> &Registers {
        &self.0
    }

    fn select(selector: &mut Selector<'_, Self>, node: Node) {
        plain::select(selector, node);
    }

    fn is_costly(graph: &Graph, literal: Node) -> bool {
        graph.op(literal) != Op::Context
            && !graph.as_int(literal).is_some_and(|value| fits(value, 13))
    }

    fn jump(emitter: &mut Emitter<'_>, to: Label) {
        emitter.buffer.jump(Jump::Always, to);
    }

    fn jump_through(emitter: &mut Emitter<'_>, table: Label, registers: &[PReg]) {
        let ([index, base, target], code) =
            ([0, 1, 2].map(|at| number(registers[at])), &mut emitter.buffer);
        code.jump(Jump::Address(base), table);
        code.put_operation(rows::SLLX, index, Number(2), target);
        code.put(rows::LDSW, &[Operand::indexed(base, target, 0), Register(target)]);
        code.put(rows::JMP, &[Operand::indexed(base, target, 0)]);
        code.put(rows::NOP, &[]);
    }

    fn call(emitter: &mut Emitter<'_>, target: CallTarget, floats: CallDetails) {
        emitter.emit_call(target, floats);
    }

    fn trap(emitter: &mut Emitter<'_>, code: u32) {
        emitter.buffer.put_constant(OUT, code.into());
        emitter.buffer.put_call(CallTarget::Named(Reference::Trap));
    }

    fn prologue(emitter: &mut Emitter<'_>, overflow: Option<Label>) {
        emitter.emit_prologue(overflow);
    }

    fn epilogue(emitter: &mut Emitter<'_>) {
        emitter.buffer.put(rows::RET, &[]);
        emitter.buffer.put(rows::RESTORE, &[]);
    }

    fn entry_routine(&self, buffer: &mut Buffer<'_, Self>, trap: Label) {
        frame::entry_routine(buffer, trap);
    }

    fn jump_size(jump: Jump, distance: i64) -> u8 {
        jump.size(distance)
    }

    fn write_jump(&self, text: &mut Text, jump: Jump, size: u8, distance: i64, label: &str) {
        jump.write(text, size, distance, label);
    }

    fn resolve(kind: u32, field: &mut [u8], distance: i64) -> Option<()> {
        let distance = i32::try_from(distance).ok()? as u32;
        let bits = match kind {
            elf::R_SPARC_WDISP30 => distance >> 2,
            elf::R_SPARC_PC22 => distance >> 10,
            _ => distance & 0x3ff,
        };
        let word = field.first_chunk_mut()?;
        *word = (u32::from_be_bytes(*word) | bits).to_be_bytes();
        Some(())
    }

    /// All is aligned to an instruction already.
    fn pad(&self, _: &mut Vec<u8>, _: usize) {}
}
