//! The powers of ten with which the runtime finds a float's shortest decimal.

use seaway_ir::Data;

/// The exponents that doubles need.
pub(super) const LEAST: i64 = -292;
const GREATEST: i64 = 324;
/// The words of a number that holds any of them exactly, or its reciprocal to 128 bits.
const WORDS: usize = 20;

/// The first 128 bits of each, rounded up, with the high word first.
pub(crate) fn powers_of_ten() -> Data {
    let mut powers = Vec::new();
    let mut number = [0_u64; WORDS];
    number[WORDS - 1] = 1;
    for _ in LEAST..0 {
        let mut rest = 0;
        for word in number.iter_mut().rev() {
            let both = rest << 64 | u128::from(*word);
            *word = (both / 10) as u64;
            rest = both % 10;
        }
        powers.push(first_bits(&number).0 + 1);
    }
    powers.reverse();
    number = [0; WORDS];
    number[2] = 1;
    for _ in 0..=GREATEST {
        let (bits, is_exact) = first_bits(&number);
        powers.push(bits + u128::from(!is_exact));
        let mut carry = 0;
        for word in &mut number {
            let product = u128::from(*word) * 10 + carry;
            *word = product as u64;
            carry = product >> 64;
        }
    }
    Data::table(powers.iter().flat_map(|&it| [(it >> 64) as i64, it as i64]).collect(), Vec::new())
}

/// The highest 128 bits of a number of at least three words, and whether the others are all zero.
fn first_bits(number: &[u64; WORDS]) -> (u128, bool) {
    let top = number.iter().rposition(|&word| word != 0).unwrap_or(2);
    let shift = number[top].leading_zeros();
    let high = u128::from(number[top]) << 64 | u128::from(number[top - 1]);
    let low = u128::from(number[top - 2]) << shift;
    (high << shift | low >> 64, low as u64 == 0 && number[..top - 2].iter().all(|&word| word == 0))
}
