//! Assembles instructions, and the pseudo-instructions that stand for several.

use seaway_object::elf::{R_RISCV_BRANCH, R_RISCV_JAL, R_RISCV_RVC_BRANCH, R_RISCV_RVC_JUMP};

use super::extensions::{FOLDED, GNU, has};
use super::operand::{Class, register};
use super::{
    Recipe, RiscVOperand, TABLE, branches, compress, compressed, emit, fixups, rows, value,
};
use crate::Operand::{self, Number, Register};
use crate::syntax::{Cursor, Expr, Problem, Product, Result};
use crate::table::{Reader, Row, Word};
use crate::{Fixup, Pair};

/// A statement that is being assembled.
pub struct Statement<'r, 'a, 't> {
    pub reader: &'r mut Reader<'a, 't>,
    pub start: usize,
    /// Whether instructions stay as they are written, neither compressed nor lengthened.
    pub is_exact: bool,
    /// How many labels have been made for an `auipc`.
    pub labels: &'r mut u64,
}

/// Extensions that two shifts stand in for where there is no instruction: the count, and the second.
const SHIFTED: [(&Row, i64, &Row); 4] = [
    (rows::SEXT_B, 56, rows::SRAI),
    (rows::SEXT_H, 48, rows::SRAI),
    (rows::ZEXT_H, 48, rows::SRLI),
    (rows::ZEXT_W, 32, rows::SRLI),
];

impl Statement<'_, '_, '_> {
    /// Assembles what follows a mnemonic.
    #[inline]
    pub fn instruction(&mut self, mnemonic: &str) -> Result {
        let first =
            TABLE.find(mnemonic).ok_or_else(|| TABLE.unknown(mnemonic, &[]).at(self.start))?;
        let is_named = |row: &Row| row.name == TABLE.rows[first].name;
        if [rows::LI_IMM, rows::LLA, rows::LA_SYMBOL].into_iter().any(is_named) {
            let operands = *self.reader.text;
            if self.load_constant(is_named(rows::LI_IMM)).is_ok() {
                return Ok(());
            }
            *self.reader.text = operands;
        }
        if !TABLE.rows[first].is_in(self.reader.features)
            && let Some(&(_, count, second)) = SHIFTED.iter().find(|(row, ..)| is_named(row))
        {
            return self.two_shifts(count, second);
        }
        let (row, word) = TABLE.parse_from(first, self.start, self.reader)?;
        match self.reader.take_open() {
            None => self.put(row, word),
            Some((fixup, value, at)) => return self.put_open(row, word, fixup, value, at),
        }
        Ok(())
    }

    /// Assembles what follows `.insn`, just as it is written.
    pub fn by_format(&mut self) -> Result {
        let reader = &mut *self.reader;
        let mut ahead: Cursor = *reader.text;
        if let Some(first) = TABLE.find(&format!(".{}", ahead.word())) {
            *reader.text = ahead;
            let (row, word) = TABLE.parse_from(first, self.start, reader)?;
            reader.commit(row.size);
            emit(row, word, reader.host.bytes());
            return Ok(());
        }
        let first = value::constant_or("a format such as `r`, or an instruction's bits", reader)?;
        let stated = reader.text.eat(b',').then_some(first);
        let bits = if stated.is_some() { reader.constant()? } else { first };
        let size = super::size_of(bits as u8);
        let fits = |size: usize| size == 8 || bits >> (8 * size) == 0;
        let size = size.filter(|&size| fits(size) && stated.is_none_or(|it| it == size as i64));
        let wrong =
            Problem::Rule("the low bits of an instruction must give its length, of 2 to 8 bytes");
        reader.host.bytes().extend(&bits.to_le_bytes()[..size.ok_or(wrong.at(self.start))?]);
        Ok(())
    }

    /// Whether what was written as this row may be compressed.
    fn may_compress(&self, row: &Row, word: Word) -> bool {
        let features = self.reader.features;
        !has(features, GNU) || !has(features, FOLDED) && compressed::is_tried_by_gnu(row, word)
    }

    #[inline]
    fn put(&mut self, row: &Row, word: Word) {
        let can_change = row.size == 4 && !self.is_exact;
        let short = if can_change { compress(word, self.reader.features) } else { None };
        let short = short.filter(|_| self.may_compress(row, word));
        let (row, word) = short.unwrap_or((row, word));
        emit(row, word, self.reader.host.bytes());
    }

    /// Appends an instruction whose operands are known to fit.
    fn put_row(&mut self, row: &Row, operands: &[Operand]) {
        TABLE.encode(row, operands).into_iter().for_each(|word| self.put(row, word));
    }

    fn put_open(
        &mut self,
        row: &Row,
        word: Word,
        fixup: &'static Fixup,
        value: Expr,
        at: usize,
    ) -> Result {
        if TABLE.slots(row).any(|slot| matches!(slot.kind, RiscVOperand::Symbol(_))) {
            return self.put_pair(row, word, fixup, value, at);
        }
        let extensions = if self.may_compress(row, word) { self.reader.features } else { 0 };
        let host = &mut *self.reader.host;
        // The distance to a fixed address is not known while sizes are chosen.
        let can_change =
            !self.is_exact && (value.term.is_some() || host.product() != Product::Image);
        let full = match fixup.relocation {
            R_RISCV_BRANCH | R_RISCV_JAL => Some(word),
            R_RISCV_RVC_BRANCH | R_RISCV_RVC_JUMP => compressed::expand(row, word),
            _ => None,
        };
        if let Some(full) = full.filter(|_| can_change) {
            return host.branch(branches::forms(full, extensions), value, at);
        }
        host.fix(0, fixup, value, at);
        emit(row, word, host.bytes());
        Ok(())
    }

    /// Appends an `auipc`, and the instruction that adds the rest to it.
    fn put_pair(
        &mut self,
        row: &Row,
        word: Word,
        fixup: &'static Fixup,
        value: Expr,
        at: usize,
    ) -> Result {
        const STORES: Word = 1 << 5;
        let host = &mut *self.reader.host;
        if let Pair::Leads = fixup.pair {
            // With a space, the name is none that a compiler has used.
            let name = format!(".Lpcrel_hi {}", self.labels);
            *self.labels += 1;
            host.label(&name, at)?;
            let low = if word & STORES == 0 { &fixups::PCREL_LO_I } else { &fixups::PCREL_LO_S };
            let label = host.symbol(&name);
            host.fix(4, low, label, at);
        }
        host.fix(0, fixup, value, at);
        emit(rows::AUIPC, super::auipc_before(word), host.bytes());
        emit(row, word, host.bytes());
        Ok(())
    }

    fn destination(&mut self) -> Result<u8> {
        let to = register(Class::Integer, self.reader.text)?;
        self.reader.text.expect(b',').map(|()| to)
    }

    /// Takes the operands of `li`, or those of `la` or `lla` if they end in a number.
    fn load_constant(&mut self, is_li: bool) -> Result {
        let to = self.destination()?;
        let number = value::constant(self.reader)?;
        self.reader.text.expect_end()?;
        let features = self.reader.features;
        let recipe = match number {
            _ if !has(features, GNU) => Recipe::new(number, features),
            -2048..2048 if is_li => Recipe::new(number, 0),
            _ => Recipe::of_gnu(number),
        };
        recipe.build(to, |row, operands| self.put_row(row, operands));
        Ok(())
    }

    fn two_shifts(&mut self, count: i64, second: &Row) -> Result {
        let to = Register(self.destination()?);
        let from = Register(register(Class::Integer, self.reader.text)?);
        self.reader.text.expect_end()?;
        self.put_row(rows::SLLI, &[to, from, Number(count)]);
        self.put_row(second, &[to, to, Number(count)]);
        Ok(())
    }
}
