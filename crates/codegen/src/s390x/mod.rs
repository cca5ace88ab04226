//! s390x from the z196 on, with Linux's calling convention. `r13` holds the context. `r0` and `r1`
//! are scratch, which also gives multiplication and division the pair that they need.

mod abi;
mod frame;
mod steps;

use regalloc2::PReg;
use seaway_ir::{Access, Graph, Node, Op, Symbol};
use seaway_isa::Operand::{self, Number, Register, Target};
use seaway_isa::s390x::{self as isa, rows};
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

const CONTEXT: Reg = 13;
const LINK: Reg = 14;
const STACK: Reg = 15;
/// The mask of all four condition codes.
const ALWAYS: u8 = 15;

type Emitter<'a> = crate::emit::Emitter<'a, SystemZ>;

pub(crate) struct SystemZ(Registers);

impl SystemZ {
    pub fn new() -> Self {
        let caller_saved = set_of(ints(2..6), floats(0..8));
        Self(Registers {
            allocatable: caller_saved | set_of(ints(6..13), floats(8..16)),
            caller_saved,
            call_target: ints([12])[0],
            context: Some(ints([CONTEXT])[0]),
            frame_pointer: None,
        })
    }
}

/// An instruction that names a label.
#[derive(Clone, Copy)]
pub(crate) enum Jump {
    /// If the condition code is in this mask.
    If(u8),
    /// Compares and branches in one instruction, as far as that reaches.
    Compare { mask: u8, is_unsigned: bool, a: Reg, b: Operand },
    /// Puts the label's address in a register.
    Address(Reg),
}

fn write(text: &mut Text, row: &Row, operands: &[Operand], spelling: Spelling<'_>) {
    let word = encode(&isa::TABLE, text, row, operands, spelling);
    isa::emit(row, word, &mut text.bytes);
}

/// The rows that compare with a register or a constant: alone, and with a branch.
fn comparisons(is_unsigned: bool, b: Operand) -> [&'static Row; 2] {
    match (is_unsigned, b) {
        (false, Register(_)) => [rows::CGR, rows::CGRJ],
        (true, Register(_)) => [rows::CLGR, rows::CLGRJ],
        (false, _) => [rows::CGFI, rows::CGIJ],
        (true, _) => [rows::CLGFI, rows::CLGIJ],
    }
}

impl Buffer<'_, SystemZ> {
    fn put(&mut self, row: &Row, operands: &[Operand]) {
        write(&mut self.text, row, operands, None);
    }

    /// Writes an instruction whose second operand is the distance to something outside.
    fn put_linked(&mut self, row: &Row, first: Operand, target: Reference) {
        let (suffix, kind) = match target {
            _ if row == rows::LGRL => ("@GOTENT", elf::R_390_GOTENT),
            Reference::Symbol(Symbol::Import(_)) => ("@PLT", elf::R_390_PLT32DBL),
            _ => ("", elf::R_390_PC32DBL),
        };
        let spelling =
            if self.text.listing.is_some() { self.name(target) + suffix } else { String::new() };
        write(&mut self.text, row, &[first, Target(0)], Some((1, &spelling)));
        self.relocate(4, kind, target, 2);
    }
}

impl Backend for SystemZ {
    plain::shared_methods!();
    type Jump = Jump;

    const FRAMES: FrameConventions = isa::FRAMES;
    const ALIGNMENTS: (u8, u8) = (3, 0);

    fn machine(&self) -> Machine {
        let can_address = |access: Access, has_index: bool| {
            fits(access.offset.into(), 20) && (access.shift == 0 || !has_index)
        };
        let has = |op, kind| {
            kind == seaway_ir::Kind::I64
                && matches!(op, Op::Div | Op::Rem | Op::MulHigh | Op::TrailingZeros)
        };
        Machine { has, is_big_endian: true, can_address, ..Machine::PLAIN }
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
        matches!(graph.op(literal), Op::Float(..))
    }

    fn jump(emitter: &mut Emitter<'_>, to: Label) {
        emitter.buffer.jump(Jump::If(ALWAYS), to);
    }

    fn jump_through(emitter: &mut Emitter<'_>, table: Label, registers: &[PReg]) {
        let ([index, base], code) = ([0, 1].map(|at| number(registers[at])), &mut emitter.buffer);
        code.jump(Jump::Address(base), table);
        code.put(rows::SLLG, &[Register(1), Register(index), Operand::offset(0, 2)]);
        code.put(rows::AGF, &[Register(base), Operand::indexed(base, 1, 0)]);
        code.put(rows::BR, &[Register(base)]);
    }

    fn call(emitter: &mut Emitter<'_>, target: CallTarget, _: CallDetails) {
        match target {
            CallTarget::Register(register) => {
                emitter.buffer.put(rows::BASR, &[Register(LINK), Register(number(register))])
            }
            CallTarget::Named(routine) => {
                emitter.buffer.put_linked(rows::BRASL, Register(LINK), routine)
            }
        }
    }

    fn trap(emitter: &mut Emitter<'_>, code: u32) {
        emitter.buffer.put_constant(2, code.into());
        emitter.buffer.put_linked(rows::BRCL, Number(ALWAYS.into()), Reference::Trap);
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
        match (jump, fits(distance, 17)) {
            (Jump::If(_), true) => 4,
            (Jump::Compare { b: Register(_), .. }, false) => 10,
            (Jump::Compare { .. }, false) => 12,
            _ => 6,
        }
    }

    fn write_jump(&self, text: &mut Text, jump: Jump, size: u8, distance: i64, label: &str) {
        match jump {
            Jump::If(mask) => write(
                text,
                if size == 4 { rows::BRC } else { rows::BRCL },
                &[Number(mask.into()), Target(distance)],
                Some((1, label)),
            ),
            Jump::Address(to) => {
                write(text, rows::LARL, &[Register(to), Target(distance)], Some((1, label)))
            }
            Jump::Compare { mask, is_unsigned, a, b } if size == 6 => {
                write(
                    text,
                    comparisons(is_unsigned, b)[1],
                    &[Register(a), b, Number((mask & 14).into()), Target(distance)],
                    Some((3, label)),
                );
            }
            Jump::Compare { mask, is_unsigned, a, b } => {
                write(text, comparisons(is_unsigned, b)[0], &[Register(a), b], None);
                self.write_jump(text, Jump::If(mask), 6, distance - i64::from(size - 6), label);
            }
        }
    }

    fn resolve(_: u32, field: &mut [u8], distance: i64) -> Option<()> {
        *field.first_chunk_mut()? = i32::try_from(distance / 2).ok()?.to_be_bytes();
        Some(())
    }

    fn pad(&self, bytes: &mut Vec<u8>, count: usize) {
        bytes.resize(bytes.len() + count, 0x07);
    }
}
