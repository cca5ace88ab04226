//! s390x from the z196 on, with Linux's calling convention. `r13` holds the context. `r0` and `r1`
//! are scratch, which also gives multiplication and division the pair that they need.

mod abi;
mod frame;
mod jumps;
mod steps;

use seaway_ir::{Access, Kind, Module, Op};
use seaway_isa::Operand::{self, Register, Target};
use seaway_isa::s390x as isa;
use seaway_isa::table::Row;
use seaway_object::Format;
use seaway_opt::Machine;

use crate::Error;
use crate::backend::{Backend, Instructions, Registers};
use crate::buffer::{Buffer, Reference, Text};
use crate::plain::table::{Spelling, encode};
use crate::plain::{Reg, Step, Test, fits, floats, ints, set_of};
use jumps::Jump;

const FRAME_POINTER: Reg = 11;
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
            frame_pointer: Some(ints([FRAME_POINTER])[0]),
        })
    }
}

fn write(text: &mut Text, row: &Row, operands: &[Operand], spelling: Spelling<'_>) {
    let word = encode(&isa::TABLE, text, row, operands, spelling);
    isa::emit(row, word, &mut text.bytes);
}

impl Buffer<'_, SystemZ> {
    fn put(&mut self, row: &Row, operands: &[Operand]) {
        write(&mut self.text, row, operands, None);
    }

    fn put_registers<const N: usize>(&mut self, row: &Row, registers: [Reg; N]) {
        self.put(row, &registers.map(Register));
    }

    /// Writes an instruction whose second operand is the distance to something outside.
    fn put_linked(&mut self, row: &Row, first: Operand, target: Reference, modifier: u8) {
        let (suffix, fixup) = isa::relative_operand(modifier)
            .unwrap_or_else(|| unreachable!("no distance has modifier {modifier}"));
        let spelling = self.spell(target, |name| match suffix {
            Some(suffix) => format!("{name}@{suffix}"),
            None => name,
        });
        write(&mut self.text, row, &[first, Target(0)], Some((1, &spelling)));
        self.relocate(4, fixup, target, 2);
    }
}

impl Instructions for SystemZ {
    type Op = Step;
    type Test = Test;
    type Jump = Jump;
}

impl Backend for SystemZ {
    const ALIGNMENTS: (u8, u8) = (3, 0);

    fn machine(&self) -> Machine {
        let can_address = |access: Access, has_index: bool| {
            fits(access.offset.into(), 20) && (access.shift == 0 || !has_index)
        };
        let has = |op, kind| match op {
            Op::LeadingZeros | Op::TrailingZeros | Op::CountOnes => kind == Kind::I64,
            _ => !matches!(op, Op::MulHigh | Op::FMin | Op::FMax),
        };
        Machine { has, is_big_endian: true, can_address, ..Machine::PLAIN }
    }

    fn format(&self) -> Format {
        isa::FORMAT
    }

    fn registers(&self) -> &Registers {
        &self.0
    }

    /// Instructions reach only even addresses by their distance.
    fn prepare(&self, module: &mut Module) -> Result<(), Error> {
        module.data.values_mut().for_each(|data| data.align = data.align.max(2));
        Ok(())
    }

    fn pad(&self, bytes: &mut Vec<u8>, count: usize) {
        bytes.resize(bytes.len() + count, 0x07);
    }
}
