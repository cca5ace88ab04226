//! What a listing shows beyond single instructions: the addresses that `auipc` and `lui` start.

use super::immediate::sign_extended;
use super::rows;
use crate::Halves;
use crate::table::{Row, Word};

/// Follows an instruction in its full form. It gives the address that this completes, if an
/// earlier one began one.
pub fn follow(word: Word, at: u64, halves: &mut Halves) -> Option<u64> {
    let is_like = |rows: &[&Row]| rows.iter().any(|row| (word ^ row.bits) & 0x7f == 0);
    let rd = word as usize >> 7 & 31;
    let immediate = sign_extended(word as i64 >> 20, 12);
    let is_store = is_like(&[rows::SB, rows::FSW]);
    let is_sum = word & 0x707f == rows::ADDI.bits;
    let low = match is_store {
        true => Some(immediate & !31 | rd as i64),
        false => (is_sum || is_like(&[rows::LB, rows::FLW, rows::RET])).then_some(immediate),
    };
    let address = halves.registers[word as usize >> 15 & 31].zip(low);
    let high = sign_extended(word as i64 & !0xfff, 32) as u64;
    if is_like(&[rows::J, rows::RET]) {
        halves.registers.fill(None);
    } else if is_like(&[rows::LUI, rows::AUIPC]) && rd != 0 {
        halves.registers[rd] = Some(high.wrapping_add(if is_like(&[rows::LUI]) { 0 } else { at }));
    } else if !is_store && !is_like(&[rows::BEQ]) {
        halves.registers[rd] = None;
    }
    address.map(|(high, low)| high.wrapping_add_signed(low))
}
