//! GNU's way to write BPF: `mov %r0, 1`. Its mnemonics are the names of the table's rows, and its
//! operands are those of a row, in their order, without the words between them.

use std::borrow::Cow;

use super::{BpfOperand, TABLE, rows};
use crate::Operand;
use crate::syntax::{Cursor, Result};
use crate::table::{Kind, Matched, Reader, Row, Slot};

/// Set among the features while such an instruction is read.
pub const OPERANDS: u64 = 2;

/// Mnemonics that the table has under other names.
const RENAMED: [(&str, &str); 2] = [("xadddw", "aadd"), ("xaddw", "aadd32")];

/// Mnemonics whose last operand is a size, with the start of their rows' names.
const SIZED: [(&str, &str); 5] =
    [("endle", "le"), ("endbe", "be"), ("bswap", "bswap"), ("movs", "movs"), ("mov32s", "mov32s")];

/// The rows of a mnemonic, whose operands `text` stands on. There are none if it is not GNU's.
pub fn forms(word: &str, text: Cursor) -> &'static [Row] {
    let other = |list: &[(&str, &'static str)]| {
        list.iter().find(|(gnu, _)| gnu.eq_ignore_ascii_case(word)).map(|&(_, own)| own)
    };
    let name: Cow<str> = match (other(&RENAMED), other(&SIZED)) {
        (Some(name), _) => name.into(),
        (_, Some(start)) => {
            let size = { text }.skip_statement().rsplit(',').next().unwrap_or_default();
            [start, size.trim()].concat().into()
        }
        _ if word == "call" && text.peek() == b'%' => "callx".into(),
        // These are written alike in both ways.
        _ if matches!(word, "call" | "callx" | "exit" | "ld_pseudo" | "may_goto") => return &[],
        _ => word.into(),
    };
    TABLE.forms(&name)
}

/// Reads the operands of one of these rows.
pub fn parse(word: &str, forms: &'static [Row], reader: &mut Reader) -> Result<Matched> {
    let start = reader.text.offset();
    let mut farthest = reader.text.expected("operands");
    for row in forms {
        reader.restart(start);
        match operands(word, row, reader) {
            Ok(matched) => return Ok(matched),
            Err(fault) if fault.at >= farthest.at => farthest = fault,
            Err(_) => {}
        }
    }
    Err(farthest)
}

fn operands(word: &str, row: &'static Row, reader: &mut Reader) -> Result<Matched> {
    let slots: Vec<_> = TABLE.slots(row).collect();
    let mut bits = row.bits;
    let mut is_first = true;
    for (index, slot) in slots.iter().enumerate() {
        // A register that the row names twice is written once, at its last place.
        if slots[index + 1..].iter().any(|later| later.fields == slot.fields) {
            continue;
        }
        if !std::mem::take(&mut is_first) {
            reader.text.expect(b',')?;
        }
        if slot.kind == BpfOperand::Constant && reader.text.eat_word("%map_fd") {
            bits |= map_descriptor(reader)?;
        }
        let at = reader.text.offset();
        bits |=
            BpfOperand::encode(slot, operand(slot, reader)?).map_err(|problem| problem.at(at))?;
    }
    // The size that chose the row, or the offset that old assemblers want in `ldindw %r1, 0`.
    let is_sized = SIZED.iter().any(|(gnu, _)| gnu.eq_ignore_ascii_case(word));
    if (is_sized || row.mnemonic().starts_with("ldind")) && reader.text.eat(b',') {
        let most = if is_sized { 64 } else { i32::MAX.into() };
        let number = reader.text.constant_in(reader.host, 0, most)?;
        bits |= if is_sized { 0 } else { number as u128 };
    }
    reader.text.expect_end().map(|()| (row, bits))
}

/// The bits that make a constant the descriptor of a map.
fn map_descriptor(reader: &Reader) -> Result<u128> {
    let operands = [Operand::Register(0), Operand::Number(1), Operand::Number(0)];
    TABLE.encode(rows::LD_PSEUDO, &operands).map_err(|problem| problem.at(reader.text.offset()))
}

fn operand(slot: &Slot<BpfOperand>, reader: &mut Reader) -> Result<Operand> {
    if slot.kind != BpfOperand::Memory {
        return BpfOperand::parse(slot, reader);
    }
    reader.text.expect(b'[')?;
    let address = BpfOperand::parse(slot, reader)?;
    reader.text.expect(b']').map(|()| address)
}

/// Takes `%r0` to `%r10`, or one of their other names.
pub fn register(text: &mut Cursor) -> Result<u8> {
    if let [b'%', b'r', ..] = text.rest()
        && let Some((number @ ..=10, length)) = text.peek_index(2)
    {
        text.advance(length);
        return Ok(number);
    }
    let named =
        [("%fp", 10), ("%ctx", 6), ("%a", 0)].into_iter().find(|(name, _)| text.eat_word(name));
    named.map(|(_, number)| number).ok_or_else(|| text.expected("a register, `%r0` to `%r10`"))
}
