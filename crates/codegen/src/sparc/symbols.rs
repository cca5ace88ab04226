//! The addresses of things outside a function. No instruction is relative to its own address, so
//! each sequence starts by reading the program counter.

use seaway_ir::Symbol;
use seaway_isa::Operand::{self, Number, Register};
use seaway_isa::sparc::{Modifier, modifier, rows};
use seaway_isa::table::Row;

use super::jumps::read_program_counter;
use super::{SCRATCH, Sparc, THREAD, write};
use crate::buffer::{Buffer, Reference};
use crate::plain::Reg;

/// What stands for a symbol in an operand: a [`modifier`] and an addend.
type Part = (u8, i64);

/// How to load a symbol's entry of the offset table: the two parts of its offset, the instruction
/// that joins them, and the mark of the load. A linker may rewrite all three.
struct Entry {
    parts: [Part; 2],
    join: &'static Row,
    load: Part,
}

const ADDRESS: Entry = Entry {
    parts: [(modifier::GDOP_HIX22, 0), (modifier::GDOP_LOX10, 0)],
    join: rows::XOR,
    load: (modifier::GDOP, 0),
};

const THREAD_OFFSET: Entry = Entry {
    parts: [(modifier::TIE_HI22, 0), (modifier::TIE_LO10, 0)],
    join: rows::ADD,
    load: (modifier::TIE_LDX, 0),
};

impl Buffer<'_, Sparc> {
    pub(super) fn put_address(&mut self, to: Reg, symbol: Symbol) {
        if self.names.is_global(symbol) {
            return self.load_entry(to, symbol, &ADDRESS);
        }
        self.put_distance(Reference::Symbol(symbol), to);
        self.put_operation(rows::ADD, to, Register(SCRATCH), to);
    }

    pub(super) fn put_thread_address(&mut self, to: Reg, symbol: Symbol) {
        self.load_entry(to, symbol, &THREAD_OFFSET);
        self.put_operation(rows::ADD, THREAD, Register(to), to);
    }

    /// Puts an address of this code in `%g1`, and the distance from there to a target in `to`.
    pub(super) fn put_distance(&mut self, target: Reference, to: Reg) {
        read_program_counter(&mut self.text, SCRATCH);
        let parts = [(modifier::PC22, 4), (modifier::PC10, 8)];
        self.put_parts(to, target, parts, rows::OR);
        self.put_operation(rows::SRA, to, Number(0), to);
    }

    fn load_entry(&mut self, to: Reg, symbol: Symbol, entry: &Entry) {
        let target = Reference::Symbol(symbol);
        self.put_distance(Reference::OffsetTable, to);
        self.put_operation(rows::ADD, to, Register(SCRATCH), to);
        self.put_parts(SCRATCH, target, entry.parts, entry.join);
        let operands = [Operand::indexed(to, SCRATCH, 0), Register(to), Number(0)];
        self.put_linked(rows::LDX_MARK, &operands, 2, target, entry.load);
    }

    fn put_parts(&mut self, to: Reg, target: Reference, [high, low]: [Part; 2], join: &Row) {
        self.put_linked(rows::SETHI, &[Number(0), Register(to)], 0, target, high);
        self.put_linked(join, &[Register(to), Number(0), Register(to)], 1, target, low);
    }

    /// Writes an instruction whose operand of the number `open` is left to the linker.
    fn put_linked(
        &mut self,
        row: &Row,
        operands: &[Operand],
        open: usize,
        target: Reference,
        (modifier, addend): Part,
    ) {
        let Modifier { name, fixup, .. } = Modifier::get(modifier);
        let spelling = self.spell(target, |symbol| match addend {
            0 => format!("{name}({symbol})"),
            _ => format!("{name}({symbol}+{addend})"),
        });
        write(&mut self.text, row, operands, Some((open, &spelling)));
        self.relocate(4, fixup, target, addend);
    }
}
