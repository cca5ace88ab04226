//! The bits of an instruction, and fields in them.

/// A run of bits inside one word. Bits are counted from the lowest of the first word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Field {
    pub low: u8,
    pub width: u8,
}

/// The bits from `low` to `high`, both included.
pub const fn bits(low: u8, high: u8) -> Field {
    Field { low, width: high - low + 1 }
}

pub const fn bit(place: u8) -> Field {
    bits(place, place)
}

impl Field {
    /// A field that an encoding lacks. It reads as zero, and writing to it does nothing.
    pub const NONE: Self = Self { low: 0, width: 0 };

    pub fn exists(self) -> bool {
        self.width != 0
    }

    /// The field, if the encoding has it.
    pub fn when(self, exists: bool) -> Self {
        if exists { self } else { Self::NONE }
    }

    /// The largest value that it holds.
    #[inline]
    pub const fn max(self) -> u32 {
        ((1u64 << self.width) - 1) as u32
    }

    #[inline]
    pub fn get(self, word: u32) -> u32 {
        word >> (self.low % 32) & self.max()
    }

    /// A word with the low bits of `value` in this field.
    #[inline]
    pub fn put(self, word: u32, value: u32) -> u32 {
        let shift = self.low % 32;
        word & !(self.max() << shift) | (value & self.max()) << shift
    }
}

/// The longest instruction, an image's with scattered addresses, has five words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Words(pub [u32; 5]);

impl Words {
    #[inline]
    pub fn get(&self, field: Field) -> u32 {
        field.get(self.0[usize::from(field.low / 32)])
    }

    #[inline]
    pub fn has(&self, field: Field) -> bool {
        self.get(field) != 0
    }

    #[inline]
    pub fn set(&mut self, field: Field, value: u32) {
        let word = &mut self.0[usize::from(field.low / 32)];
        *word = field.put(*word, value);
    }

    /// Sets all the bits of a field.
    #[inline]
    pub fn mark(&mut self, field: Field) {
        self.set(field, u32::MAX);
    }
}
