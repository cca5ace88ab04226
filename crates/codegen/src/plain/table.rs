//! Writing an instruction through the table that its architecture's assembler reads.

use seaway_isa::Operand;
use seaway_isa::table::{Kind, Row, Table, Word};

use super::Source;
use crate::buffer::Text;

/// The text to list in place of the operand of this number, such as a label.
pub(crate) type Spelling<'a> = Option<(usize, &'a str)>;

/// Lists an instruction, and gives its bits.
pub(crate) fn encode<K: Kind>(
    table: &Table<K>,
    text: &mut Text,
    row: &Row,
    operands: &[Operand],
    spelling: Spelling<'_>,
) -> Word {
    let word = table.encode(row, operands).unwrap_or_else(|problem| {
        unreachable!("`{}` cannot take {operands:?}: {problem:?}", row.mnemonic())
    });
    text.list(|| {
        let mut line = String::new();
        table.print_with(row, operands, &mut line, |index, line| {
            spelling
                .filter(|&(wanted, _)| wanted == index)
                .map(|(_, text)| line.push_str(text))
                .is_some()
        });
        if K::MNEMONICS { line.replacen(' ', "\t", 1) } else { line }
    });
    word
}

/// A second operand as a table takes it.
pub(crate) fn operand(source: Source) -> Operand {
    match source {
        Source::Immediate(value) => Operand::Number(value),
        Source::Register(register) | Source::Shifted(register, ..) => Operand::Register(register),
    }
}
