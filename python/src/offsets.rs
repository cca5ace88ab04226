//! Between offsets in UTF-8, which the library uses, and those that index a `str`.

use std::sync::{Mutex, MutexGuard, PoisonError};

const WORD: usize = size_of::<u64>();
/// How many bytes lie between two counts that are kept.
const STRIDE: usize = 64;
/// A text of at most this many bytes needs no index: it is counted from its start each time.
pub const SHORT: usize = 4 * STRIDE;

/// How many characters start before each stride of one text, as far as that has been asked for.
pub type Index = Mutex<Vec<usize>>;

/// How many characters come before a byte.
pub fn characters_before(text: &[u8], index: Option<&Index>, offset: usize) -> usize {
    let Some(index) = index else { return count(&text[..offset]) };
    let stride = offset / STRIDE;
    let counts = extended(index, text, |counts| counts.len() > stride);
    counts[stride] + count(&text[stride * STRIDE..offset])
}

/// The byte at which a character starts, or the text ends.
pub fn start_of(text: &[u8], index: Option<&Index>, character: usize) -> usize {
    let (start, before) = index.map_or((0, 0), |index| {
        let counts = extended(index, text, |counts| counts.last() > Some(&character));
        let stride = counts.partition_point(|&count| count <= character) - 1;
        (stride * STRIDE, counts[stride])
    });
    let (mut start, mut left) = (start, character - before);
    while let Some(starts) = text[start..].first_chunk().map(count_in_word).filter(|&n| n <= left) {
        (start, left) = (start + WORD, left - starts);
    }
    (start..text.len()).filter(|&at| is_start(text[at])).nth(left).unwrap_or(text.len())
}

/// An index, with counts added until they are enough or the text ends.
fn extended<'a>(
    index: &'a Index,
    text: &[u8],
    is_enough: impl Fn(&[usize]) -> bool,
) -> MutexGuard<'a, Vec<usize>> {
    let mut counts = index.lock().unwrap_or_else(PoisonError::into_inner);
    if counts.is_empty() {
        counts.push(0);
    }
    let mut strides = text.as_chunks::<STRIDE>().0[counts.len() - 1..].iter();
    while !is_enough(&counts)
        && let Some(stride) = strides.next()
    {
        let total = counts[counts.len() - 1] + count(stride);
        counts.push(total);
    }
    counts
}

/// How many characters start in some bytes.
#[inline]
fn count(bytes: &[u8]) -> usize {
    let (words, rest) = bytes.as_chunks();
    let in_words: usize = words.iter().map(count_in_word).sum();
    in_words + rest.iter().filter(|&&byte| is_start(byte)).count()
}

/// The product adds up the low bit of each byte, in the top one.
#[inline]
fn count_in_word(bytes: &[u8; WORD]) -> usize {
    const LOW_BITS: u64 = u64::MAX / 0xff;
    let word = u64::from_ne_bytes(*bytes);
    (((!word >> 7 | word >> 6) & LOW_BITS).wrapping_mul(LOW_BITS) >> 56) as usize
}

#[inline]
fn is_start(byte: u8) -> bool {
    byte & 0xc0 != 0x80
}
