//! AArch64, with the procedure call standard. `x28` holds the context; `x16` and `x17` are
//! scratch, and so is `v31` in a function with vectors.

mod abi;
mod frame;
mod jumps;
mod steps;
mod vectors;

use regalloc2::PReg;
use seaway_ir::{Access, Graph, Node, Op, Symbol, Width};
use seaway_isa::aarch64::{self as isa, Row};
use seaway_object::dwarf::{Cfi, FrameConventions};
use seaway_object::{Datum, Endian, Format, elf};
use seaway_opt::Machine;

use crate::backend::{Backend, Registers};
use crate::buffer::{Buffer, Label, Reference, Text};
use crate::code::{CallDetails, CallTarget};
use crate::plain::{self, Reg, floats, ints, number, set_of};
use crate::select::Selector;
use jumps::Jump;

const CONTEXT: Reg = 28;
const SCRATCH: Reg = 16;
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
        Self { registers: registers(floats(0..32)), with_vectors }
    }
}

fn write(text: &mut Text, row: &Row, operands: &[i64], name: &str) {
    let word =
        row.encode(operands).unwrap_or_else(|| unreachable!("{row:?} cannot take {operands:?}"));
    text.bytes.extend(word.to_le_bytes());
    text.list(|| row.text(operands, name));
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
        let (to, target) = (i64::from(to), Reference::Symbol(symbol));
        if let Symbol::Import(_) = symbol {
            self.put_linked(&isa::ADRP_GOT, &[to, 0], elf::R_AARCH64_ADR_GOT_PAGE, target);
            self.put_linked(&isa::LDR_GOT, &[to, to, 0], elf::R_AARCH64_LD64_GOT_LO12_NC, target);
        } else {
            self.put_linked(&isa::ADRP, &[to, 0], elf::R_AARCH64_ADR_PREL_PG_HI21, target);
            self.put_linked(&isa::ADD_LOW, &[to, to, 0], elf::R_AARCH64_ADD_ABS_LO12_NC, target);
        }
    }
}

impl Backend for AArch64 {
    plain::shared_methods!();
    type Jump = Jump;

    const FRAMES: FrameConventions = FrameConventions {
        code_align: 4,
        data_align: -8,
        return_register: 30,
        initial: &[Cfi::DefCfa(31, 0)],
    };
    const ALIGNMENTS: (u8, u8) = (4, 0);

    fn machine(&self) -> Machine {
        let can_address = |Access { scalar, shift, offset, .. }, has_index| match has_index {
            true => offset == 0 && (shift == 0 || shift == scalar.shift()),
            false => (-256..4096).contains(&offset),
        };
        Machine {
            has: |op, kind| {
                kind == seaway_ir::Kind::I64
                    && matches!(op, Op::Div | Op::Rem | Op::MulHigh | Op::TrailingZeros)
            },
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

    fn select(selector: &mut Selector<'_, Self>, node: Node) {
        plain::select(selector, node);
    }

    fn is_costly(graph: &Graph, literal: Node) -> bool {
        graph.op(literal) != Op::Context
    }

    fn jump(emitter: &mut Emitter<'_>, to: Label) {
        emitter.buffer.jump(Jump::Always, to);
    }

    fn jump_through(emitter: &mut Emitter<'_>, table: Label, registers: &[PReg]) {
        let [index, base, target] = [0, 1, 2].map(|at| number(registers[at]));
        emitter.buffer.jump(Jump::Address(base), table);
        put!(
            emitter.buffer,
            isa::LOADS[seaway_ir::Scalar::I32 as usize].shifted,
            target,
            base,
            index
        );
        put!(emitter.buffer, isa::ADD, target, target, base, 0, 0);
        put!(emitter.buffer, isa::BR, target);
    }

    fn call(emitter: &mut Emitter<'_>, target: CallTarget, _: CallDetails) {
        match target {
            CallTarget::Register(register) => put!(emitter.buffer, isa::BLR, number(register)),
            // Through the table of addresses, so that code in memory reaches any library.
            CallTarget::Named(Reference::Symbol(import @ Symbol::Import(_))) => {
                emitter.buffer.put_address(SCRATCH, import);
                put!(emitter.buffer, isa::BLR, SCRATCH);
            }
            CallTarget::Named(routine) => {
                emitter.buffer.put_linked(&isa::BL, &[0], elf::R_AARCH64_CALL26, routine)
            }
        }
    }

    fn trap(emitter: &mut Emitter<'_>, code: u32) {
        steps::put_constant(&mut emitter.buffer.text, 0, code.into());
        emitter.buffer.put_linked(&isa::B, &[0], elf::R_AARCH64_JUMP26, Reference::Trap);
    }

    fn prologue(emitter: &mut Emitter<'_>, overflow: Option<Label>) {
        emitter.emit_prologue(overflow);
    }

    fn epilogue(emitter: &mut Emitter<'_>) {
        emitter.emit_epilogue();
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
