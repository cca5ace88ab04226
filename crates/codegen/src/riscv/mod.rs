//! RISC-V: RV64GC with Linux's convention, LP64D, and with Zba, Zbb and Zbs on a CPU that has them.
//!
//! `s11` holds the context, and `t6` and `t0` are scratch. Each instruction is compressed if it can
//! be, as an assembler would do with its text.

mod abi;
mod arithmetic;
mod frame;
mod jumps;
mod steps;
mod symbols;

use seaway_ir::{Access, Kind, Module, Op};
use seaway_isa::Operand::{self, Number, Register};
use seaway_isa::riscv::extensions::{self, ZBB};
use seaway_isa::riscv::{self as isa, Attributes, rows};
use seaway_isa::table::Row;
use seaway_object::{Format, Object, elf};
use seaway_opt::Machine;

use crate::Error;
use crate::backend::{Backend, Instructions, Registers};
use crate::buffer::{Buffer, Text};
use crate::plain::table::{Spelling, encode};
use crate::plain::{Reg, Step, Test, fits, floats, ints, set_of};
use jumps::Jump;

const ZERO: Reg = 0;
const LINK: Reg = 1;
const STACK: Reg = isa::STACK_POINTER;
const THREAD: Reg = 4;
const SECOND_SCRATCH: Reg = 5;
const FRAME_POINTER: Reg = 8;
const FIRST_ARGUMENT: Reg = 10;
const CONTEXT: Reg = 27;
const ENVIRONMENT: Reg = 30;
const SCRATCH: Reg = 31;
/// The registers that a callee must keep have the same numbers in both classes.
const PRESERVED: [Reg; 12] = [8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27];
/// The extensions that compressed instructions are taken from, which every CPU here has.
const COMPRESSION: u64 = 1 << extensions::ZCA | 1 << extensions::ZCD;

type Emitter<'a> = crate::emit::Emitter<'a, RiscV>;

pub(crate) struct RiscV {
    registers: Registers,
    extensions: u64,
}

impl RiscV {
    pub fn new(has_bit_manipulation: bool) -> Self {
        let others = || (0..32).filter(|register| !PRESERVED.contains(register));
        let caller_saved =
            set_of(ints(others().filter(|it| (6..SCRATCH).contains(it))), floats(others()));
        let preserved =
            set_of(ints(PRESERVED.into_iter().filter(|&it| it != CONTEXT)), floats(PRESERVED));
        let registers = Registers {
            allocatable: caller_saved | preserved,
            caller_saved,
            call_target: ints([6])[0],
            context: Some(ints([CONTEXT])[0]),
            frame_pointer: Some(ints([FRAME_POINTER])[0]),
        };
        let cpu = if has_bit_manipulation { "rv64gcb" } else { "rv64gc" };
        Self { registers, extensions: extensions::of_cpu(cpu).unwrap_or(0) }
    }

    fn has(&self, extension: u8) -> bool {
        extensions::has(self.extensions, extension)
    }
}

/// Writes an instruction in its full size.
fn write(text: &mut Text, row: &Row, operands: &[Operand], spelling: Spelling<'_>) {
    let word = encode(&isa::TABLE, text, row, operands, spelling);
    isa::emit(row, word, &mut text.bytes);
}

impl Buffer<'_, RiscV> {
    fn put(&mut self, row: &Row, operands: &[Operand]) {
        let word = encode(&isa::TABLE, &mut self.text, row, operands, None);
        let (row, word) = isa::compress(word, COMPRESSION).unwrap_or((row, word));
        isa::emit(row, word, &mut self.text.bytes);
    }

    fn put_registers<const N: usize>(&mut self, row: &Row, registers: [Reg; N]) {
        self.put(row, &registers.map(Register));
    }

    fn put_immediate(&mut self, row: &Row, to: Reg, from: Reg, value: i64) {
        self.put(row, &[Register(to), Register(from), Number(value)]);
    }

    fn put_move(&mut self, to: Reg, from: Reg) {
        self.put_registers(rows::MV, [to, from]);
    }
}

impl Instructions for RiscV {
    type Op = Step;
    type Test = Test;
    type Jump = Jump;
}

/// What RV64GC does. It compares only whole registers, its minimum and maximum of floats tell zeros
/// apart by their signs, and it rounds floats only to integers.
fn is_in_base(op: Op, kind: Kind) -> bool {
    use Op::*;
    let is_lacking = matches!(op, FMin | FMax | Floor | Ceil | FTrunc | Nearest);
    !(is_lacking || is_in_zbb(op) || op.compares() && kind == Kind::I32)
}

fn is_in_zbb(op: Op) -> bool {
    matches!(op, Op::Rotate | Op::LeadingZeros | Op::TrailingZeros | Op::CountOnes | Op::ByteSwap)
}

impl Backend for RiscV {
    const ALIGNMENTS: (u8, u8) = (2, 0);

    fn machine(&self) -> Machine {
        let with_zbb: fn(Op, Kind) -> bool = |op, kind| is_in_zbb(op) || is_in_base(op, kind);
        Machine {
            has: if self.has(ZBB) { with_zbb } else { is_in_base },
            has_select: false,
            is_big_endian: false,
            // Linux makes such an access work, but perhaps by a trap.
            has_unaligned_access: false,
            can_address: |Access { offset, .. }, has_index| !has_index && fits(offset.into(), 12),
            ..Machine::PLAIN
        }
    }

    fn format(&self) -> Format {
        Format { flags: elf::EF_RISCV_RVC | elf::EF_RISCV_FLOAT_ABI_DOUBLE, ..isa::FORMAT }
    }

    fn registers(&self) -> &Registers {
        &self.registers
    }

    fn prepare(&self, module: &mut Module) -> Result<(), Error> {
        abi::recognise_variadic_calls(module);
        Ok(())
    }

    fn preamble(&self) -> String {
        format!("\t.attribute\tarch, \"{}\"\n", extensions::canonical(self.extensions))
    }

    fn finish(&self, object: &mut Object) {
        symbols::relocate_low_parts(object);
        Attributes::of(self.extensions).add_to(object);
    }

    fn pad(&self, bytes: &mut Vec<u8>, count: usize) {
        let start = bytes.len();
        bytes.resize(start + count, 0);
        isa::pad(&mut bytes[start..]);
    }
}
