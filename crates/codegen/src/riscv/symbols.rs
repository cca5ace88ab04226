//! Things outside a function. Each is reached by an `auipc` and the instruction after it.

use seaway_ir::Symbol;
use seaway_isa::Fixup;
use seaway_isa::Operand::{self, Number, Register};
use seaway_isa::riscv::{self as isa, fixups, rows};
use seaway_isa::table::Row;
use seaway_object::{Object, Relocation, SectionId, elf};

use super::{LINK, RiscV, SCRATCH, THREAD, write};
use crate::buffer::{Buffer, Reference, Text};
use crate::plain::Reg;

impl Buffer<'_, RiscV> {
    pub(super) fn put_address(&mut self, to: Reg, symbol: Symbol) {
        let target = Reference::Symbol(symbol);
        if !self.names.is_global(symbol) {
            return self.put_pair(
                rows::LLA,
                &[Register(to), Number(0)],
                &fixups::PCREL_BOTH,
                target,
            );
        }
        // GNU as has `lga` only from 2.41 on.
        self.text.list(|| ".option\tpush\n\t.option\tpic");
        self.put_pair(rows::LA_GOT_SYMBOL, &[Register(to), Number(0)], &fixups::GOT_HI, target);
        self.text.list(|| ".option\tpop");
    }

    pub(super) fn put_thread_address(&mut self, to: Reg, symbol: Symbol) {
        let operands = [Register(to), Number(0)];
        self.put_pair(rows::LA_TLS_IE, &operands, &fixups::TLS_GOT_HI, Reference::Symbol(symbol));
        self.put_registers(rows::ADD, [to, to, THREAD]);
    }

    /// Calls a routine if the link register is to be set, and else jumps to it.
    pub(super) fn put_transfer(&mut self, link: Reg, routine: Reference) {
        match link {
            LINK => self.put_pair(rows::CALL, &[Number(0)], &fixups::CALL, routine),
            _ => self.put_pair(rows::JUMP, &[Number(0), Register(SCRATCH)], &fixups::CALL, routine),
        }
    }

    /// Writes a pseudo-instruction. The one number among its operands stands for the target.
    pub(super) fn put_pair(
        &mut self,
        row: &Row,
        operands: &[Operand],
        fixup: &'static Fixup,
        target: Reference,
    ) {
        let name = self.spell(target, |name| name);
        write_pair(&mut self.text, row, operands, &name);
        self.relocate(8, fixup, target, 0);
    }
}

/// The same with a distance of zero.
pub(super) fn write_pair(text: &mut Text, row: &Row, operands: &[Operand], name: &str) {
    let open = operands.iter().position(|operand| matches!(operand, Number(_)));
    let first = isa::TABLE.encode(row, operands).map_or(0, isa::auipc_before);
    isa::emit(rows::AUIPC, first, &mut text.bytes);
    write(text, row, operands, open.map(|index| (index, name)));
}

/// Gives the second instruction of each pair the relocation that a linker wants for it, which names
/// a label at the first.
pub(super) fn relocate_low_parts(object: &mut Object) {
    use elf::{R_RISCV_GOT_HI20, R_RISCV_PCREL_HI20, R_RISCV_PCREL_LO12_I, R_RISCV_TLS_GOT_HI20};
    for section in (0..object.sections.len() as u32).map(SectionId) {
        for high in std::mem::take(&mut object[section].relocations) {
            object[section].relocations.push(high);
            if matches!(high.kind, R_RISCV_PCREL_HI20 | R_RISCV_GOT_HI20 | R_RISCV_TLS_GOT_HI20) {
                let target = fixups::unnamed_label(object, section, high.offset);
                let low = Relocation {
                    offset: high.offset + 4,
                    kind: R_RISCV_PCREL_LO12_I,
                    target,
                    addend: 0,
                };
                object[section].relocations.push(low);
            }
        }
    }
}
