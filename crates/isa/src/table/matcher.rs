//! Finds the row that a statement's operands fit, by walking its mnemonic's tree.

use super::{Field, Kind, Piece, Row, Slot, Table, Word, add_operand};
use crate::Fixup;
use crate::syntax::{Cursor, Expr, Fault, Host, Result};

/// What an operand's parser works with.
pub struct Reader<'a, 't> {
    /// The statement.
    pub text: &'a mut Cursor<'t>,
    /// Its symbols.
    pub host: &'a mut dyn Host,
    /// The CPU's features, and any other switches that the architecture keeps among them.
    pub features: u64,
    /// The fields that operands have left open so far. The vector is kept between statements.
    pending: &'a mut Vec<Pending>,
}

/// A fixup that waits for its instruction to match.
#[derive(Clone, Copy, Debug)]
pub struct Pending {
    bit: u8,
    relative: bool,
    fixup: &'static Fixup,
    value: Expr,
    at: usize,
}

/// A row, and its bits with the operands.
pub type Matched = (&'static Row, Word);

impl<'a, 't> Reader<'a, 't> {
    /// A reader at the start of a statement's operands.
    #[inline]
    pub fn new(
        text: &'a mut Cursor<'t>,
        host: &'a mut dyn Host,
        features: u64,
        pending: &'a mut Vec<Pending>,
    ) -> Self {
        pending.clear();
        Self { text, host, features, pending }
    }

    /// Goes back to the start of the operands, to try another row.
    pub fn restart(&mut self, offset: usize) {
        self.text.rewind(offset);
        self.pending.clear();
    }

    /// Takes an expression.
    #[inline]
    pub fn expression(&mut self) -> Result<Expr> {
        self.text.expression(self.host)
    }

    /// Takes an expression whose value must be known here.
    #[inline]
    pub fn constant(&mut self) -> Result<i64> {
        self.text.constant(self.host)
    }

    /// Leaves a field to a fixup at the start of the instruction.
    pub fn fix(&mut self, fixup: &'static Fixup, value: Expr, at: usize) {
        self.pending.push(Pending { bit: u8::MAX, relative: false, fixup, value, at });
    }

    /// Leaves a field of a big-endian instruction to a fixup at the field's first byte. If it is
    /// `relative`, its distance still counts from the start of the instruction.
    pub fn fix_field(
        &mut self,
        field: Field,
        relative: bool,
        fixup: &'static Fixup,
        value: Expr,
        at: usize,
    ) {
        self.pending.push(Pending { bit: field.top_bit(), relative, fixup, value, at });
    }

    /// Takes back the last field that was left open: its fixup, its value and where that stands.
    #[inline]
    pub fn take_open(&mut self) -> Option<(&'static Fixup, Expr, usize)> {
        self.pending.pop().map(|Pending { fixup, value, at, .. }| (fixup, value, at))
    }

    /// Lets `change` see the value of each open field, and where that stands.
    #[inline]
    pub fn revise_open(&mut self, mut change: impl FnMut(&mut Expr, usize, &mut dyn Host)) {
        self.pending.iter_mut().for_each(|open| change(&mut open.value, open.at, self.host));
    }

    /// Hands the fixups to the host, before an instruction of this size is appended.
    #[inline]
    pub fn commit(&mut self, size: u8) {
        for &Pending { bit, relative, fixup, value, at } in self.pending.iter() {
            let offset = (size - 1).saturating_sub(bit / 8);
            let value = if relative { value.plus(offset.into()) } else { value };
            self.host.fix(offset.into(), fixup, value, at);
        }
        self.pending.clear();
    }
}

/// Why one path through a tree failed.
pub(super) enum Miss {
    Operand(Fault),
    /// A word was expected at this offset.
    Word(usize, &'static str),
    /// The operands fit this row, which the CPU lacks.
    Feature(&'static Row),
}

impl<K: Kind> Table<K> {
    /// Reads the operands of the mnemonic that starts at `start`.
    #[inline]
    pub fn parse(&self, mnemonic: &str, start: usize, reader: &mut Reader) -> Result<Matched> {
        match self.find(mnemonic) {
            Some(first) => self.parse_from(first, start, reader),
            None => Err(self.unknown(mnemonic, &[]).at(start)),
        }
    }

    /// Reads the operands of the mnemonic whose first row has this index.
    #[inline]
    pub fn parse_from(&self, first: usize, start: usize, reader: &mut Reader) -> Result<Matched> {
        let tree = self.rows[first].tree.into();
        let operands = reader.text.offset();
        if let Some(matched) = self.walk(first, tree, 0, reader, &mut |_| ()) {
            return Ok(matched);
        }
        // Good statements are not slowed by an account of the paths that failed.
        let mut misses = Vec::new();
        reader.text.rewind(operands);
        self.walk(first, tree, 0, reader, &mut |miss| misses.push(miss));
        Err(self.explain(first, start, misses, reader))
    }

    fn walk(
        &self,
        first: usize,
        mut node: usize,
        mut word: Word,
        reader: &mut Reader,
        note: &mut impl FnMut(Miss),
    ) -> Option<Matched> {
        loop {
            let branch = self.branches[node];
            let start = reader.text.offset();
            let open = reader.pending.len();
            let taken = match branch.piece {
                _ if branch.symbol != 0 && !take_symbol(branch.symbol, reader, note) => None,
                Piece::Slot(index) => {
                    take_operand(&self.slots[usize::from(index)], word, reader, note)
                }
                Piece::End(offset) => {
                    let row = &self.rows[first + usize::from(offset)];
                    match reader.text.expect_end() {
                        Ok(()) if row.is_in(reader.features) => {
                            return Some((row, row.bits | word));
                        }
                        Ok(()) => note(Miss::Feature(row)),
                        Err(fault) => note(Miss::Operand(fault)),
                    }
                    None
                }
                literal => self.take_literal(literal, reader, note).then_some(word),
            };
            if branch.other == 0 {
                (word, node) = (taken?, node + 1);
                continue;
            }
            if let Some(matched) =
                taken.and_then(|word| self.walk(first, node + 1, word, reader, note))
            {
                return Some(matched);
            }
            reader.text.rewind(start);
            reader.pending.truncate(open);
            node += usize::from(branch.other);
        }
    }

    /// Takes a symbol or a word. Out of line, it spares the walk an indirect jump.
    #[inline(never)]
    fn take_literal(&self, piece: Piece, reader: &mut Reader, note: &mut impl FnMut(Miss)) -> bool {
        match piece {
            Piece::Symbol(symbol) => take_symbol(symbol, reader, note),
            Piece::Word(index) => {
                let expected = self.words[usize::from(index)];
                let found = reader.text.eat_word(expected);
                if !found {
                    note(Miss::Word(reader.text.offset(), expected));
                }
                found
            }
            _ => true,
        }
    }
}

#[inline(always)]
fn take_symbol(symbol: u8, reader: &mut Reader, note: &mut impl FnMut(Miss)) -> bool {
    reader.text.expect(symbol).map_err(|fault| note(Miss::Operand(fault))).is_ok()
}

/// Takes an operand, and adds its bits to those so far.
#[inline(always)]
fn take_operand<K: Kind>(
    slot: &Slot<K>,
    word: Word,
    reader: &mut Reader,
    note: &mut impl FnMut(Miss),
) -> Option<Word> {
    if !slot.tied
        && let Some(number) = K::plain_register(slot, reader.text)
    {
        return Some(word | slot.fields[0].put(number.into()));
    }
    let at = reader.text.offset();
    let add = |operand| add_operand(word, slot, operand).map_err(|problem| problem.at(at));
    K::parse(slot, reader).and_then(add).map_err(|fault| note(Miss::Operand(fault))).ok()
}
