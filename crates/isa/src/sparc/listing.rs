//! What a listing shows beyond single instructions: the addresses that `sethi` starts.

use crate::{Decoded, Halves, Operand};

/// How many registers stay when the window moves.
const GLOBALS: usize = 8;

/// Follows an instruction. It gives the address that this completes, if a `sethi` began one.
pub fn follow(word: u32, halves: &mut Halves, decoded: &mut Decoded) -> Option<u64> {
    let (op, op3) = (word >> 30, word >> 19 & 63);
    let (rd, rs1) = ((word >> 25 & 31) as usize, (word >> 14 & 31) as usize);
    let offset = (word & 1 << 13 != 0).then_some(i64::from((word << 19) as i32 >> 19));
    let address = halves.registers[rs1].zip(offset).and_then(|(high, low)| match (op, op3) {
        // Memory, `add` and `jmpl`; then `or`.
        (3, _) | (2, 0x00 | 0x38) => Some(high.wrapping_add_signed(low)),
        (2, 0x02) => Some(high | low as u64),
        _ => None,
    });
    let is_store = op == 3 && matches!(op3 & !0x10, 4..=7 | 14);
    let is_float = op == 3 && op3 >= 0x20 && op3 & 0x3d != 0x3c || op == 2 && op3 & !1 == 0x34;
    match (op, word >> 22 & 7) {
        (0, 4) if rd != 0 => {
            let high = u64::from(word << 10);
            halves.registers[rd] = Some(high);
            if let Some((Operand::Number(_), range)) = decoded.operands.first() {
                decoded.text.replace_range(range.clone(), &format!("%hi({high:#x})"));
            }
        }
        // `save` and `restore`
        (2, _) if op3 & !1 == 0x3c => halves.registers[GLOBALS..].fill(None),
        (2 | 3, _) if !is_store && !is_float => halves.registers[rd] = None,
        _ => {}
    }
    // A call changes the globals and the outs, once its delay slot has run.
    if std::mem::replace(&mut halves.is_calling, op == 1 || (op, op3) == (2, 0x38)) {
        halves.registers[..16].fill(None);
    }
    address
}
