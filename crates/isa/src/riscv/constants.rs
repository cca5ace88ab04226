//! Building any number in a register, for `li` and for the code generator.
//!
//! Any number can be built twelve bits at a time. Each other way here suits numbers of some shape,
//! and is taken if it is shorter. They are tried in llvm-mc's order, so that the bytes agree.

use super::TABLE;
use super::extensions::{ZBA, ZBB, ZBS, has};
use super::immediate::{high_part, low_part, sign_extended};
use super::rows::*;
use crate::Operand::{self, Number, Register};
use crate::table::Row;

/// Instructions, each with its number. The first starts from zero, and each other changes the
/// result of the one before.
#[derive(Clone, Debug, Default)]
pub struct Recipe(Vec<(&'static Row, i64)>);

const UPPER_HALF: i64 = -1 << 32;

fn fits(value: i64, bits: u32) -> bool {
    sign_extended(value, bits) == value
}

impl Recipe {
    /// The shortest that is known with these extensions.
    pub fn new(value: i64, extensions: u64) -> Self {
        let plain = |value| Self::in_steps(value, extensions);
        let mut best = plain(value);
        if best.count() > 1 && value & 0xfff != 0 && value & 1 == 0 {
            let zeros = value.trailing_zeros();
            let shifted = plain(value >> zeros).then(SLLI, zeros.into());
            // Both of its instructions can then be compressed.
            if shifted.count() < best.count() || fits(value >> zeros, 6) {
                best = shifted;
            }
        }
        if best.count() <= 2 {
            return best;
        }
        if value & 0xfff != 0 && value & 0x1800 == 0x1000 {
            let excess = (value & 0xfff) - 0x800;
            best.consider(plain(value.wrapping_sub(excess)).then(ADDI, excess));
        }
        if value > 0 {
            best.consider(Self::shifted_down(value, extensions));
        } else {
            best.consider(Self::shifted_down(!value, extensions).then(XORI, -1));
        }
        if has(extensions, ZBS) {
            for (start, row) in [(value & 0x7fff_ffff, BSETI), (value | -1 << 31, BCLRI)] {
                let first = if start == 0 { Self::default() } else { plain(start) };
                let bits = (31..64).filter(|bit| (value ^ start) >> bit & 1 != 0);
                best.consider(bits.fold(first, |recipe, bit| recipe.then(row, bit)));
                if let [(one, 1), (shift, count), ..] = best.0[..]
                    && (one, shift) == (ADDI, SLLI)
                {
                    best.0.splice(..2, [(BSETI, count)]);
                }
            }
        }
        if has(extensions, ZBA) {
            let product = |value: i64| {
                let mut factors = [(3, SH1ADD), (5, SH2ADD), (9, SH3ADD)].into_iter();
                let (factor, row) =
                    factors.find(|(it, _)| value % it == 0 && fits(value / it, 32))?;
                Some(plain(value / factor).then(row, 0))
            };
            let low = low_part(value);
            let sum = || Some(product(value.wrapping_sub(low))?.then(ADDI, low));
            product(value).or_else(sum).into_iter().for_each(|recipe| best.consider(recipe));
        }
        let has_ones_on_top = |value: i64| (-2048..0).contains(&value) && value & 1 == 0;
        if has(extensions, ZBB)
            && let Some(count) = (1..64).find(|&count| has_ones_on_top(value.rotate_left(count)))
        {
            best.consider(plain(value.rotate_left(count)).then(RORI, count.into()));
        }
        best
    }

    /// That of GNU as, which knows no short cuts.
    pub(super) fn of_gnu(value: i64) -> Self {
        let low = low_part(value);
        let high = value.wrapping_sub(low);
        let (recipe, add) = if !fits(value, 32) {
            let zeros = high.trailing_zeros();
            (Self::of_gnu(high >> zeros).then(SLLI, zeros.into()), ADDI)
        } else if high != 0 {
            (Self::default().then(LUI, high_part(value)), ADDIW)
        } else {
            return Self::default().then(ADDIW, low);
        };
        if low == 0 { recipe } else { recipe.then(add, low) }
    }

    /// Builds the bits above the low twelve, shifts them up, and adds those.
    fn in_steps(value: i64, extensions: u64) -> Self {
        let start = Self::default();
        let low = low_part(value);
        if has(extensions, ZBS) && value.count_ones() == 1 && (!fits(value, 32) || value == 0x800) {
            return start.then(BSETI, value.trailing_zeros().into());
        }
        if value == low {
            return start.then(ADDI, low);
        }
        let mut high = value.wrapping_sub(low);
        let (recipe, add) = if fits(value, 32) || fits(high, 32) {
            let wraps = !fits(high, 32);
            (start.then(LUI, high_part(value)), if wraps { ADDIW } else { ADDI })
        } else {
            let is_unsigned = |value: i64| has(extensions, ZBA) && value >> 31 == 1;
            let mut zeros = high.trailing_zeros();
            high >>= zeros;
            // A `lui` brings twelve zeros of its own.
            if zeros > 12 && !fits(high, 12) && (fits(high << 12, 32) || is_unsigned(high << 12)) {
                zeros -= 12;
                high <<= 12;
            }
            let (high, shift) =
                if is_unsigned(high) { (high | UPPER_HALF, SLLI_UW) } else { (high, SLLI) };
            (Self::in_steps(high, extensions).then(shift, zeros.into()), ADDI)
        };
        if low == 0 { recipe } else { recipe.then(add, low) }
    }

    /// Builds a positive number at the top of the register, where anything may follow it.
    fn shifted_down(value: i64, extensions: u64) -> Self {
        let zeros = value.leading_zeros();
        let lowered = |raised| Self::in_steps(raised, extensions).then(SRLI, zeros.into());
        let mut best = lowered(value << zeros | !(-1 << zeros));
        best.consider(lowered(value << zeros));
        if zeros == 32 && has(extensions, ZBA) {
            best.consider(Self::in_steps(value | UPPER_HALF, extensions).then(ZEXT_W, 0));
        }
        best
    }

    fn then(mut self, row: &'static Row, number: i64) -> Self {
        self.0.push((row, number));
        self
    }

    fn consider(&mut self, other: Self) {
        if other.count() < self.count() {
            *self = other;
        }
    }

    /// How many instructions it has.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Gives `write` each row with the operands that build the number in a register.
    pub fn build(&self, register: u8, mut write: impl FnMut(&'static Row, &[Operand])) {
        let to = Register(register);
        for (index, &(row, number)) in self.0.iter().enumerate() {
            let from = if index == 0 { Register(0) } else { to };
            let last = if [SH1ADD, SH2ADD, SH3ADD].contains(&row) { to } else { Number(number) };
            match TABLE.slots(row).count() {
                _ if (row, index) == (ADDI, 0) => write(LI_IMM, &[to, last]),
                2 => write(row, &[to, if row == LUI { last } else { from }]),
                _ => write(row, &[to, from, last]),
            }
        }
    }
}
