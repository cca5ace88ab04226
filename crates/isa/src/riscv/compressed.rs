//! What each compressed instruction stands for. One list serves both directions.

use std::sync::LazyLock;

use super::rows::*;
use super::{RiscVOperand, TABLE};
use crate::Operand;
use crate::table::{Kind, Row, Word};

/// An operand of a full instruction.
#[derive(Clone, Copy)]
enum Part {
    /// The compressed one's operand of this number.
    Any(usize),
    /// The same, if it is not zero. With zero the compressed one is a hint, or is reserved.
    Set(usize),
    /// The register `zero`.
    Zero,
}

use Part::*;

/// A compressed row, and a full one that it can stand for.
type Form = (&'static Row, &'static Row, &'static [Part]);

const SAME: &[Part] = &[Any(0), Any(1)];
const TWICE: &[Part] = &[Set(0), Set(0), Any(1)];
const TWICE_SET: &[Part] = &[Set(0), Set(0), Set(1)];
const COMMUTED: &[Part] = &[Set(0), Set(1), Set(0)];

/// Either way, the first that fits is taken.
static FORMS: &[Form] = &[
    (C_NOP, NOP, &[]),
    (C_LI, LI_IMM, &[Set(0), Any(1)]),
    (C_MV, MV, &[Set(0), Set(1)]),
    (C_ADDI, ADDI, TWICE_SET),
    (C_ADDI16SP, ADDI, TWICE_SET),
    (C_ADDI4SPN, ADDI, &[Any(0), Any(1), Any(2)]),
    (C_ADDIW, ADDIW, TWICE),
    (C_LI, ADDIW, &[Set(0), Zero, Any(1)]),
    (C_LUI, LUI, &[Set(0), Any(1)]),
    (C_SLLI, SLLI, TWICE_SET),
    (C_SRLI, SRLI, TWICE_SET),
    (C_SRAI, SRAI, TWICE_SET),
    (C_ANDI, ANDI, TWICE),
    (C_ADD, ADD, TWICE_SET),
    (C_ADD, ADD, COMMUTED),
    (C_MV, ADD, &[Set(0), Zero, Set(1)]),
    (C_MV, ADD, &[Set(0), Set(1), Zero]),
    (C_SUB, SUB, TWICE),
    (C_XOR, XOR, TWICE),
    (C_XOR, XOR, COMMUTED),
    (C_OR, OR, TWICE),
    (C_OR, OR, COMMUTED),
    (C_AND, AND, TWICE),
    (C_AND, AND, COMMUTED),
    (C_ADDW, ADDW, TWICE),
    (C_ADDW, ADDW, COMMUTED),
    (C_SUBW, SUBW, TWICE),
    (C_LDSP, LD, SAME),
    (C_LD, LD, SAME),
    (C_LWSP, LW, SAME),
    (C_LW, LW, SAME),
    (C_FLDSP, FLD, SAME),
    (C_FLD, FLD, SAME),
    (C_SDSP, SD, SAME),
    (C_SD, SD, SAME),
    (C_SWSP, SW, SAME),
    (C_SW, SW, SAME),
    (C_FSDSP, FSD, SAME),
    (C_FSD, FSD, SAME),
    (C_J, J, &[Any(0)]),
    (C_JR, JR_RS1, &[Any(0)]),
    (C_JALR, JALR_RS1, &[Any(0)]),
    (C_BEQZ, BEQZ, SAME),
    (C_BNEZ, BNEZ, SAME),
    (C_BEQZ, BEQ, &[Zero, Any(0), Any(1)]),
    (C_BNEZ, BNE, &[Zero, Any(0), Any(1)]),
    (C_EBREAK, EBREAK, &[]),
    (C_UNIMP, UNIMP, &[]),
];

/// The forms of each major opcode, with the bits that their full rows fix.
static BY_OPCODE: LazyLock<[Vec<(Word, &Form)>; 32]> = LazyLock::new(|| {
    std::array::from_fn(|opcode| {
        let forms = FORMS.iter().filter(|(_, full, _)| major_opcode(full.bits) == opcode);
        forms.map(|form| (TABLE.fixed_bits(form.1), form)).collect()
    })
});

fn major_opcode(word: Word) -> usize {
    word as usize >> 2 & 31
}

fn operands(row: &Row, word: Word) -> impl Iterator<Item = Operand> + use<> {
    TABLE.slots(row).map(move |slot| RiscVOperand::decode(slot, word))
}

fn is_zero(operand: Operand) -> bool {
    matches!(operand, Operand::Register(0) | Operand::Number(0))
}

/// The compressed instruction that does what a full one does, if these extensions have one.
pub fn compress(word: Word, extensions: u64) -> Option<(&'static Row, Word)> {
    let attempt = |&(fixed, &(short, full, parts)): &(Word, &Form)| {
        if (word ^ full.bits) & fixed != 0 || !short.is_in(extensions) {
            return None;
        }
        let mut own = [Operand::Register(0); 3];
        let mut count = 0;
        for (&part, operand) in parts.iter().zip(operands(full, word)) {
            match part {
                Zero if is_zero(operand) => {}
                Set(_) if is_zero(operand) => return None,
                Any(at) | Set(at) if at == count => {
                    own[at] = operand;
                    count += 1;
                }
                Any(at) | Set(at) if own[at] == operand => {}
                _ => return None,
            }
        }
        Some((short, TABLE.encode(short, &own[..count]).ok()?))
    };
    BY_OPCODE[major_opcode(word)].iter().find_map(attempt)
}

/// Whether GNU as looks for a compressed form of what was written as this row. It goes by the
/// spelling, where llvm-mc goes by the bits.
pub fn is_tried_by_gnu(row: &Row, word: Word) -> bool {
    let [has_rd, has_rs1, has_rs2] = [7, 15, 20].map(|shift| word >> shift & 31 != 0);
    match row.mnemonic() {
        "jal" => false,
        "jr" | "jalr" => row == JR_RS1 || row == JALR_RS1,
        "li" => has_rd,
        "mv" | "move" | "addiw" | "addw" | "sext.w" | "beq" | "bne" => has_rs1,
        "add" if row == ADD => has_rs2,
        "add" => has_rs1 && word >> 20 != 0,
        _ => true,
    }
}

/// The full instruction that a compressed one stands for, unless it is only a hint.
pub fn expand(row: &Row, word: Word) -> Option<Word> {
    let &(_, full, parts) = FORMS.iter().find(|(short, ..)| *short == row)?;
    let operand = |part: &Part| match *part {
        Any(at) => operands(row, word).nth(at),
        Set(at) => operands(row, word).nth(at).filter(|&it| !is_zero(it)),
        Zero => Some(Operand::Register(0)),
    };
    TABLE.encode(full, &parts.iter().map(operand).collect::<Option<Vec<_>>>()?).ok()
}
