//! Writing an instruction through the table that its architecture's assembler reads.

use seaway_isa::Operand;
use seaway_isa::table::{Kind, Row, Table, Word};

use super::Source;
use crate::buffer::Text;

/// The text to list in place of the operand of this number, such as a label.
pub(crate) type Spelling<'a> = Option<(usize, &'a str)>;

/// Lists an instruction, and gives its row and its bits. The row is the mnemonic's first that
/// takes the operands. Where that is not enough, a second word names one of the row's operands.
pub(crate) fn encode<K: Kind>(
    table: &Table<K>,
    text: &mut Text,
    name: &str,
    operands: &[Operand],
    spelling: Spelling<'_>,
) -> (&'static Row, Word) {
    let (mnemonic, slot) = name.split_once(' ').unwrap_or((name, ""));
    let mut rows = table
        .forms(mnemonic)
        .iter()
        .filter(|row| slot.is_empty() || table.slots(row).any(|found| found.name == slot));
    let found = rows.find_map(|row| Some((row, table.encode(row, operands).ok()?)));
    let (row, word) = found.unwrap_or_else(|| unreachable!("`{name}` cannot take {operands:?}"));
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
    (row, word)
}

/// A second operand as a table takes it.
pub(crate) fn operand(source: Source) -> Operand {
    match source {
        Source::Immediate(value) => Operand::Number(value),
        Source::Register(register) | Source::Shifted(register, ..) => Operand::Register(register),
    }
}
