//! Real memory: blocks that the interpreter owns, and reads and writes through any address.

#![allow(unsafe_code, reason = "a graph reads and writes raw memory")]

use std::sync::atomic::AtomicU64;

use seaway_ir::Layout;

/// Zeroed memory that code may write through its address.
pub(crate) struct Allocation {
    _words: Box<[AtomicU64]>,
    address: u64,
    size: u32,
}

impl Allocation {
    pub fn new(Layout { size, align }: Layout) -> Self {
        let count = (size as usize + align as usize).div_ceil(8);
        // SAFETY: zeros are integers.
        let words = unsafe { Box::<[AtomicU64]>::new_zeroed_slice(count).assume_init() };
        let address = (words.as_ptr().expose_provenance() as u64).next_multiple_of(align.into());
        Self { _words: words, address, size }
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn size(&self) -> u32 {
        self.size
    }

    /// Writes as many bytes as fit.
    pub fn fill(&mut self, bytes: &[u8]) {
        // SAFETY: so many bytes lie within it, and nothing else is using it.
        unsafe {
            pointer(self.address).copy_from(bytes.as_ptr(), bytes.len().min(self.size as usize))
        }
    }
}

pub(crate) fn pointer(address: u64) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(address as usize)
}

/// # Safety
///
/// The address must be valid for reading so many bytes: one, two, four or eight.
#[inline]
pub(crate) unsafe fn read(address: u64, bytes: u32) -> u64 {
    let at = pointer(address);
    // SAFETY: each arm reads just so many bytes.
    unsafe {
        match bytes {
            1 => at.read().into(),
            2 => at.cast::<u16>().read_unaligned().into(),
            4 => at.cast::<u32>().read_unaligned().into(),
            _ => at.cast::<u64>().read_unaligned(),
        }
    }
}

/// # Safety
///
/// The address must be valid for writing so many bytes: one, two, four or eight.
#[inline]
pub(crate) unsafe fn write(address: u64, bytes: u32, bits: u64) {
    let at = pointer(address);
    // SAFETY: each arm writes just so many bytes.
    unsafe {
        match bytes {
            1 => at.write(bits as u8),
            2 => at.cast::<u16>().write_unaligned(bits as u16),
            4 => at.cast::<u32>().write_unaligned(bits as u32),
            _ => at.cast::<u64>().write_unaligned(bits),
        }
    }
}

/// # Safety
///
/// The addresses must be valid for so many bytes.
pub(crate) unsafe fn copy(to: u64, from: u64, bytes: u32) {
    // SAFETY: the caller vouches for both.
    unsafe { pointer(to).copy_from(pointer(from), bytes as usize) }
}
