//! The stack on which generated code runs, so that its depth does not depend on the host's thread.

use std::ops::Range;

use memmap2::{MmapMut, MmapOptions};

use crate::Error;

/// Memory for a stack. Pages cost nothing until they are touched.
pub struct Stack(MmapMut);

impl Stack {
    /// Maps a stack of this size.
    pub fn new(bytes: usize) -> Result<Self, Error> {
        Ok(Self(MmapOptions::new().len(bytes).stack().map_anon()?))
    }

    /// Its addresses.
    pub fn addresses(&mut self) -> Range<u64> {
        let start = self.0.as_mut_ptr().expose_provenance() as u64;
        start..start + self.0.len() as u64
    }
}
