//! How common each byte is. It guides only how a search goes.

use super::Next;

/// In thousandths, from `a` to `z`.
const LETTERS: [u8; 26] = [
    48, 10, 22, 24, 75, 14, 13, 24, 45, 2, 5, 26, 16, 44, 45, 16, 1, 42, 42, 58, 18, 7, 10, 3, 10,
    1,
];
/// How many bytes of a text are counted, and how many the guess for all texts counts as.
const MAX_COUNTED: usize = 1 << 14;
const GUESSED: f32 = 1000.0;
/// However long the sample, the rest of the text may differ: the guess keeps this share.
const MIN_GUESSED_SHARE: f32 = 0.3;

/// The share of a text that each byte has.
#[derive(Clone, Debug)]
pub struct Frequencies([f32; 256]);

impl Frequencies {
    /// Those of the start of a text. The shorter it is, the more they are those of prose and code.
    pub fn of(text: &[u8]) -> Self {
        let sample = &text[..text.len().min(MAX_COUNTED)];
        let guessed = GUESSED.max(MIN_GUESSED_SHARE * sample.len() as f32);
        let mut counts = std::array::from_fn(|byte| thousandths(byte as u8) * guessed / 1000.0);
        for &byte in sample {
            counts[usize::from(byte)] += 1.0;
        }
        Self(counts.map(|count: f32| count / (sample.len() as f32 + guessed)))
    }

    pub fn of_byte(&self, byte: u8) -> f32 {
        self.0[usize::from(byte)]
    }

    pub fn of_set(&self, set: Next) -> f32 {
        set.members().map(|byte| self.of_byte(byte)).sum::<f32>().min(1.0)
    }

    /// Whether characters of two bytes, and of three, are common enough to be read inline.
    pub fn common_widths(&self) -> [bool; 2] {
        [0xc2..=0xdf, 0xe0..=0xef].map(|leads| self.of_set(Next::bytes(leads)) > 0.02)
    }
}

/// Roughly, in prose, code and logs.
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
