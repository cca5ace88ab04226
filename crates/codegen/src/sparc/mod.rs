//! SPARC V9, with Linux's 64-bit calling convention and a register window for each function.
//!
//! `%g4` holds the context, and `%l7` keeps it during calls of C. `%g1`, `%o7` and `%f62`
//! are scratch. A single lies in the even half of its pair of float registers.

mod abi;
mod frame;
mod jumps;
mod steps;
mod symbols;

use seaway_ir::{Access, Kind, Op};
use seaway_isa::Operand::{self, Register};
use seaway_isa::sparc::{self as isa, rows};
use seaway_isa::table::Row;
use seaway_object::Format;
use seaway_opt::Machine;

use crate::backend::{Backend, Instructions, Registers};
use crate::buffer::{Buffer, Text};
use crate::plain::table::{Spelling, encode};
use crate::plain::{Reg, Step, Test, fits, floats, ints, set_of};
use jumps::Jump;

const ZERO: Reg = 0;
const SCRATCH: Reg = 1;
const CONTEXT: Reg = 4;
const ENVIRONMENT: Reg = 5;
const THREAD: Reg = 7;
/// The first of the registers that a caller and a callee know the arguments by.
const OUT: Reg = 8;
const IN: Reg = 24;
const STACK: Reg = 14;
const LINK: Reg = 15;
const FRAME: Reg = 30;
const FLOAT_SCRATCH: Reg = 62;

type Emitter<'a> = crate::emit::Emitter<'a, Sparc>;

pub(crate) struct Sparc(Registers);

impl Sparc {
    pub fn new() -> Self {
        let caller_saved =
            set_of(ints((OUT..OUT + 6).chain([ENVIRONMENT])), floats((0..32).step_by(2)));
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

    fn put_move(&mut self, from: Reg, to: Reg) {
        self.put_movable(rows::MOV, &[Register(from), Register(to)], to);
    }

    /// Writes `to = a op b`.
    fn put_operation(&mut self, row: &Row, a: Reg, b: Operand, to: Reg) {
        self.put_movable(row, &[Register(a), b, Register(to)], to);
    }
}

impl Instructions for Sparc {
    type Op = Step;
    type Test = Test;
    type Jump = Jump;
}

impl Backend for Sparc {
    const ALIGNMENTS: (u8, u8) = (2, 0);

    fn machine(&self) -> Machine {
        let can_address = |Access { shift, offset, .. }, has_index| {
            if has_index { (shift, offset) == (0, 0) } else { fits(offset.into(), 13) }
        };
        Machine {
            has: |op, kind| match op {
                Op::Div | Op::Rem | Op::TrailingZeros | Op::CountOnes => kind == Kind::I64,
                Op::Shl | Op::Shr | Op::Sar | Op::FAbs | Op::Select => true,
                _ => op.compares(),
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

    fn pad(&self, bytes: &mut Vec<u8>, count: usize) {
        let mut nop = Text { bytes: Vec::new(), listing: None };
        write(&mut nop, rows::NOP, &[], None);
        bytes.extend(nop.bytes.repeat(count / 4));
    }
}
