//! Immediates, whose bits RISC-V scatters so that each lies in the same place in most formats.

use crate::syntax::{Problem, fit_range};
use crate::table::Encoded;

/// Which bits of a number a field holds, and in what order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Immediate {
    /// The lowest bit and the width of each run, from the top of the field.
    runs: [(u8, u8); 8],
    count: u8,
    /// The bits of the number that it holds are `low..high`. Those below are zeros.
    low: u8,
    high: u8,
    is_signed: bool,
}

/// An immediate without a sign, from its bits as the manual draws them: `5:3|2|6`.
pub const fn unsigned(drawing: &str) -> Immediate {
    let mut it = Immediate { runs: [(0, 0); 8], count: 0, low: 0, high: 0, is_signed: false };
    let mut rest = drawing.as_bytes();
    while !rest.is_empty() {
        let top = take_number(&mut rest);
        let bottom = if let [b':', ..] = rest { take_number(&mut rest) } else { top };
        it.runs[it.count as usize] = (bottom, top + 1 - bottom);
        it.low = if it.count == 0 || bottom < it.low { bottom } else { it.low };
        it.high = if top >= it.high { top + 1 } else { it.high };
        it.count += 1;
    }
    it
}

/// The same with a sign.
pub const fn signed(drawing: &str) -> Immediate {
    Immediate { is_signed: true, ..unsigned(drawing) }
}

/// Takes a number, and the mark before it if there is one.
const fn take_number(text: &mut &[u8]) -> u8 {
    if let [b':' | b'|', rest @ ..] = *text {
        *text = rest;
    }
    let mut number = 0;
    while let [digit @ b'0'..=b'9', rest @ ..] = *text {
        number = 10 * number + (*digit - b'0');
        *text = rest;
    }
    number
}

impl Immediate {
    /// How many bits the number may have, with its sign and its low zeros.
    pub fn width(self) -> u8 {
        self.high
    }

    /// The field that holds a number.
    #[inline]
    pub fn scatter(self, value: i64) -> Encoded<u64> {
        let end = 1 << (self.high - u8::from(self.is_signed));
        let unit = 1 << self.low;
        fit_range(value, if self.is_signed { -end } else { 0 }, end - unit)?;
        if value & (unit - 1) != 0 {
            return Err(Problem::Rule(match unit {
                2 => "this must be even",
                4 => "this must be a multiple of 4",
                8 => "this must be a multiple of 8",
                _ => "this must be a multiple of 16",
            }));
        }
        let append = |field: u64, &(bit, width): &(u8, u8)| {
            field << width | (value >> bit) as u64 & ((1 << width) - 1)
        };
        Ok(self.runs[..self.count.into()].iter().fold(0, append))
    }

    /// The number that a field holds.
    #[inline]
    pub fn gather(self, mut field: u64) -> i64 {
        let mut value = 0;
        for &(bit, width) in self.runs[..self.count.into()].iter().rev() {
            value |= (field & ((1 << width) - 1)) << bit;
            field >>= width;
        }
        if self.is_signed { sign_extended(value as i64, self.high.into()) } else { value as i64 }
    }
}

/// The signed number in the low bits of another.
pub fn sign_extended(value: i64, bits: u32) -> i64 {
    value << (64 - bits) >> (64 - bits)
}

/// The part of a number that an `addi`, a load or a store adds.
pub fn low_part(value: i64) -> i64 {
    sign_extended(value, 12)
}

/// The operand of the `lui` or `auipc` that goes with it.
pub fn high_part(value: i64) -> i64 {
    value.wrapping_add(0x800) >> 12 & 0xf_ffff
}
