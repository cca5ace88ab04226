//! AArch64, with the procedure call standard. `x28` holds the context and `x29` points at a frame
//! record. `x16`, `x17` and `v31` are scratch.

mod abi;
mod frame;
mod jumps;
mod steps;
mod vectors;

use seaway_ir::{Access, Kind, Op, Symbol, Width};
use seaway_isa::Fixup;
use seaway_isa::aarch64::{self as isa, Row, fixups};
use seaway_object::Format;
use seaway_opt::Machine;

use crate::backend::{Backend, Instructions, Registers};
use crate::buffer::{Buffer, Reference, Text};
use crate::plain::{Reg, Step, Test, floats, ints, set_of};
use jumps::Jump;

const CONTEXT: Reg = 28;
const SCRATCH: Reg = 16;
const SECOND_SCRATCH: Reg = 17;
const VECTOR_SCRATCH: Reg = 31;
const LINK: Reg = 30;
/// The stack pointer or the zero register, as the instruction has it.
const STACK: Reg = 31;
const ZERO: Reg = 31;

type Emitter<'a> = crate::emit::Emitter<'a, AArch64>;

pub(crate) struct AArch64 {
    registers: Registers,
    with_vectors: Registers,
}

impl AArch64 {
    pub fn new() -> Self {
        let caller_saved = set_of(ints(0..16), floats((0..8).chain(16..32)));
        let registers = |floats_to_use| Registers {
            allocatable: set_of(ints((0..16).chain(19..28)), floats_to_use),
            caller_saved,
            call_target: ints([15])[0],
            context: Some(ints([CONTEXT])[0]),
            frame_pointer: None,
        };
        // A call keeps only the low halves of `v8` to `v15`.
        let with_vectors = registers(floats((0..8).chain(16..VECTOR_SCRATCH)));
        Self { registers: registers(floats(0..VECTOR_SCRATCH)), with_vectors }
    }
}

fn write(text: &mut Text, row: &Row, operands: &[i64], name: &str) {
    let word =
        row.encode(operands).unwrap_or_else(|| unreachable!("{row:?} cannot take {operands:?}"));
    text.bytes.extend(word.to_le_bytes());
    text.list(|| row.text(operands, name));
}

/// A row's form for values of a kind.
fn sized(row: Row, kind: Kind) -> Row {
    match kind {
        Kind::I32 => row.on_words(),
        Kind::F32 => row.on_singles(),
        _ => row,
    }
}

/// Writes an instruction whose operands are registers and numbers.
macro_rules! put {
    ($buffer:expr, $row:expr $(, $operand:expr)*) => {
        $crate::aarch64::write(&mut $buffer.text, &$row, &[$(i64::from($operand)),*], "")
    };
}
use put;

impl Buffer<'_, AArch64> {
    /// Writes an instruction whose last operand a linker fills in.
    fn put_linked(
        &mut self,
        row: &Row,
        operands: &[i64],
        fixup: &'static Fixup,
        target: Reference,
    ) {
        write(&mut self.text, row, operands, self.names.of(target));
        self.relocate(4, fixup, target, 0);
    }

    fn put_address(&mut self, to: Reg, symbol: Symbol) {
        let to = i64::from(to);
        let target = Reference::Symbol(symbol);
        if self.names.is_global(symbol) {
            self.put_linked(&isa::ADRP_GOT, &[to, 0], &fixups::GOT_PAGE, target);
            self.put_linked(&isa::LDR_GOT, &[to, to, 0], &fixups::GOT_LO12, target);
        } else {
            self.put_linked(&isa::ADRP, &[to, 0], &fixups::PAGE, target);
            self.put_linked(&isa::ADD_LOW, &[to, to, 0], &fixups::LO12, target);
        }
    }
}

impl Instructions for AArch64 {
    type Op = Step;
    type Test = Test;
    type Jump = Jump;
}

impl Backend for AArch64 {
    const ALIGNMENTS: (u8, u8) = (4, 0);

    fn machine(&self) -> Machine {
        let can_address = |Access { scalar, shift, offset, .. }, has_index| match has_index {
            true => offset == 0 && (shift == 0 || shift == scalar.shift()),
            false => (-256..4096).contains(&offset),
        };
        Machine {
            // Its own minimum and maximum tell zeros apart by their signs.
            has: |op, _| !matches!(op, Op::FMin | Op::FMax),
            is_big_endian: false,
            can_address,
            vectors: Some(Width::V128),
            has_lanes: vectors::has_lanes,
            ..Machine::PLAIN
        }
    }

    fn format(&self) -> Format {
        fixups::FORMAT
    }

    fn registers(&self) -> &Registers {
        &self.registers
    }

    fn registers_with_vectors(&self) -> &Registers {
        &self.with_vectors
    }

    fn pad(&self, bytes: &mut Vec<u8>, count: usize) {
        bytes.extend(isa::NOP.encode(&[]).unwrap_or(0).to_le_bytes().repeat(count / 4));
    }
}
