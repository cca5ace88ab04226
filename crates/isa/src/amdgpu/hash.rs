//! The hash of a mnemonic, which the build script shares.

/// Mixes a name eight bytes at a time. The last eight may overlap the others.
#[inline]
pub fn hash(name: &[u8]) -> usize {
    let mix =
        |hash: u64, word: u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let last = match name.last_chunk() {
        Some(&last) => u64::from_le_bytes(last),
        None => name.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    let words = name.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    (words.fold(mix(0, last), mix) >> 48) as usize
}
