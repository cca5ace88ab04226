//! The stack on which generated code runs, so that its depth does not depend on the host's thread.

use std::ops::Range;

use memmap2::{MmapOptions, MmapRaw};

use crate::Error;
use crate::system::{Protection, protect};

/// Memory for a stack. Pages cost nothing until they are touched.
///
/// Generated code checks its depth, but the C and Rust functions that it calls count on a fault
/// below the stack's end. So a guard lies there.
pub struct Stack {
    _memory: MmapRaw,
    addresses: Range<u64>,
}

impl Stack {
    /// Maps a stack of this size, above a guard that is a whole number of pages.
    pub fn new(bytes: usize, guard_bytes: usize) -> Result<Self, Error> {
        let memory = MmapRaw::from(MmapOptions::new().len(guard_bytes + bytes).stack().map_anon()?);
        // SAFETY: the guard is a part of the new mapping, to which nothing refers.
        unsafe { protect(memory.as_mut_ptr(), guard_bytes, Protection::None) }?;
        let start = (memory.as_mut_ptr().expose_provenance() + guard_bytes) as u64;
        Ok(Self { _memory: memory, addresses: start..start + bytes as u64 })
    }

    /// Its addresses, without the guard's.
    pub fn addresses(&mut self) -> Range<u64> {
        self.addresses.clone()
    }
}
