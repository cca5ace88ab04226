//! Between offsets in UTF-8, which the library uses, and those that index a Python object.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// How many bytes lie between two counts that are kept.
const STRIDE: usize = 64;
/// A text of at most this many bytes is counted from its start each time.
const SHORT: usize = 4 * STRIDE;

/// How one text's offsets are converted. Each method is given that text.
#[derive(Clone)]
pub enum Offsets {
    /// It is ASCII, or it is indexed by bytes.
    Same,
    Counted,
    /// The number of characters that start before each stride, as far as it has been asked for.
    Indexed(Arc<Mutex<Vec<usize>>>),
}

impl Offsets {
    /// For a text of so many bytes and characters.
    #[inline]
    pub fn new(bytes: usize, characters: usize) -> Self {
        match bytes {
            _ if bytes == characters => Self::Same,
            ..=SHORT => Self::Counted,
            _ => Self::Indexed(Arc::default()),
        }
    }

    /// How many characters come before a byte.
    #[inline]
    pub fn of_byte(&self, text: &[u8], offset: usize) -> usize {
        match self {
            Self::Same => offset,
            Self::Counted => count(&text[..offset]),
            Self::Indexed(index) => {
                let stride = offset / STRIDE;
                let counts = extended(index, text, |counts| counts.len() > stride);
                counts[stride] + count(&text[stride * STRIDE..offset])
            }
        }
    }

    /// The byte at which a character starts, or the text ends.
    #[inline]
    pub fn to_byte(&self, text: &[u8], character: usize) -> usize {
        let (start, before) = match self {
            Self::Same => return character,
            Self::Counted => (0, 0),
            Self::Indexed(index) => {
                let counts = extended(index, text, |counts| counts.last() > Some(&character));
                let stride = counts.partition_point(|&count| count <= character) - 1;
                (stride * STRIDE, counts[stride])
            }
        };
        let mut starts = (start..text.len()).filter(|&at| is_start(text[at]));
        starts.nth(character - before).unwrap_or(text.len())
    }
}

/// An index, with counts added until they are enough or the text ends.
fn extended<'a>(
    index: &'a Mutex<Vec<usize>>,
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

/// How many characters start in some bytes. Sums that fit a byte become vector code.
#[inline]
fn count(bytes: &[u8]) -> usize {
    let starts = |chunk: &[u8]| chunk.iter().map(|&byte| u8::from(is_start(byte))).sum::<u8>();
    bytes.chunks(STRIDE).map(|chunk| usize::from(starts(chunk))).sum()
}

#[inline]
fn is_start(byte: u8) -> bool {
    byte & 0xc0 != 0x80
}
