//! How common each byte is in prose, code and logs, roughly. It guides only how a search goes.

use super::Next;

/// In thousandths, from `a` to `z`.
const LETTERS: [u8; 26] = [
    48, 10, 22, 24, 75, 14, 13, 24, 45, 2, 5, 26, 16, 44, 45, 16, 1, 42, 42, 58, 18, 7, 10, 3, 10,
    1,
];

/// The share of a text's bytes that are in a set.
pub fn frequency(set: Next) -> f32 {
    (set.members().map(thousandths).sum::<f32>() / 1000.0).min(1.0)
}

/// A text of about a thousand bytes that has these frequencies, in no order.
pub fn sample() -> Vec<u8> {
    let mut text: Vec<u8> = (0..0x80)
        .flat_map(|byte| std::iter::repeat_n(byte, thousandths(byte).round() as usize))
        .collect();
    fastrand::Rng::with_seed(0).shuffle(&mut text);
    text
}

fn thousandths(byte: u8) -> f32 {
    match byte {
        b'a'..=b'z' => f32::from(LETTERS[usize::from(byte - b'a')]),
        b'A'..=b'Z' => 0.3 + f32::from(LETTERS[usize::from(byte - b'A')]) / 20.0,
        b' ' => 140.0,
        b'\n' => 20.0,
        b'0'..=b'9' | b'.' | b',' | b'_' | b'"' | b'(' | b')' | b'/' | b'-' | b':' => 6.0,
        b'\t' | b'\r' | b'=' | b';' => 4.0,
        b'!'..=b'~' => 1.0,
        // Text in another script is full of its few leading bytes.
        0xc2..=0xef => 0.3,
        0x80..=0xbf => 0.2,
        _ => 0.01,
    }
}
