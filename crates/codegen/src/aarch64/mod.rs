//! AArch64, with the procedure call standard. `x28` holds the context and `x29` points at a frame
//! record. `x16`, `x17` and `v31` are scratch.

mod abi;
mod frame;
mod jumps;
mod steps;
mod vectors;

use seaway_ir::{Access, Kind, Op, Symbol, Width};
use seaway_isa::aarch64::{self as isa, Row};
use seaway_object::{Datum, Endian, Format, elf};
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
    fn put_linked(&mut self, row: &Row, operands: &[i64], kind: u32, target: Reference) {
        write(&mut self.text, row, operands, self.names.of(target));
        self.relocate(4, kind, target, 0);
    }

    fn put_address(&mut self, to: Reg, symbol: Symbol) {
        let to = i64::from(to);
        let target = Reference::Symbol(symbol);
        if self.names.is_global(symbol) {
            self.put_linked(&isa::ADRP_GOT, &[to, 0], elf::R_AARCH64_ADR_GOT_PAGE, target);
            self.put_linked(&isa::LDR_GOT, &[to, to, 0], elf::R_AARCH64_LD64_GOT_LO12_NC, target);
        } else {
            self.put_linked(&isa::ADRP, &[to, 0], elf::R_AARCH64_ADR_PREL_PG_HI21, target);
            self.put_linked(&isa::ADD_LOW, &[to, to, 0], elf::R_AARCH64_ADD_ABS_LO12_NC, target);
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
        Format::new(elf::EM_AARCH64, 8, Endian::Little, |Datum { size, relative, .. }| {
            match (size, relative) {
                (4, false) => Some(elf::R_AARCH64_ABS32),
                (4, true) => Some(elf::R_AARCH64_PREL32),
                (8, false) => Some(elf::R_AARCH64_ABS64),
                _ => None,
            }
        })
    }

    fn registers(&self) -> &Registers {
        &self.registers
    }

    fn registers_with_vectors(&self) -> &Registers {
        &self.with_vectors
    }

    fn is_thread_local(kind: u32) -> bool {
        matches!(
            kind,
            elf::R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21 | elf::R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC
        )
    }

    fn resolve(kind: u32, field: &mut [u8], distance: i64) -> Option<()> {
        let word = field
            .first_chunk_mut()
            .filter(|_| matches!(kind, elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26))?;
        *word = (u32::from_le_bytes(*word) | isa::B.encode(&[distance])?).to_le_bytes();
        Some(())
    }

    fn pad(&self, bytes: &mut Vec<u8>, count: usize) {
        bytes.extend(isa::NOP.encode(&[]).unwrap_or(0).to_le_bytes().repeat(count / 4));
    }
}
