//! The hash of a mnemonic, which the build script shares.

/// The hash of up to sixteen bytes, read as a little-endian number.
#[inline]
pub fn hash(name: u128) -> usize {
    let folded = name as u64 ^ ((name >> 64) as u64).rotate_left(29);
    (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 47) as usize
}
