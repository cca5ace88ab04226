//! Fields that are filled in later: by the assembler once labels have places, or by a linker.

use seaway_object::Endian;

use crate::syntax::{Problem, fit_either};

/// One kind of such a field.
#[derive(Debug)]
pub struct Fixup {
    /// The ELF relocation that leaves it to a linker, or 0 if there is none.
    pub relocation: u32,
    /// What value it takes.
    pub takes: Takes,
    /// Puts that value into bytes that start at the fixup's place and hold zeros in the field.
    pub fill: fn(Patch<'_>, i64) -> Result<(), Problem>,
}

/// What a fixup's field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// A number or an address.
    Address,
    /// The distance in bytes from the fixup's place. It is filled at once if the target is in the
    /// same section, and local.
    Distance,
    /// As `Distance`, but the target must be defined in the same file.
    OwnDistance,
    /// As `Distance`, but also filled at once for a global target, unless that is weak.
    NearDistance,
    /// A distance that an object always leaves to the linker, which may route it through a stub.
    LinkedDistance,
    /// Something that only a linker knows, such as the place of the symbol's GOT slot.
    Slot,
    /// A number, or else as `Slot`.
    NumberOrSlot,
    /// As `Slot`, for a thread-local symbol.
    ThreadLocal,
}

/// The bytes of a section from a fixup's place on.
#[derive(Debug)]
pub struct Patch<'a> {
    /// The bytes.
    pub bytes: &'a mut [u8],
    /// Their order.
    pub endian: Endian,
}

impl Patch<'_> {
    /// Sets bits in the number of `size` bytes that starts `offset` bytes on.
    #[inline]
    pub fn set(&mut self, offset: usize, size: usize, bits: u64) -> Result<(), Problem> {
        let bytes = &mut self.bytes[offset..offset + size];
        self.endian.write(bytes, self.endian.read(bytes) | bits);
        Ok(())
    }
}

impl Fixup {
    /// A fixup from its parts.
    pub const fn new(
        relocation: u32,
        takes: Takes,
        fill: fn(Patch<'_>, i64) -> Result<(), Problem>,
    ) -> Self {
        Self { relocation, takes, fill }
    }

    /// A fixup that fills `SIZE` whole bytes.
    pub const fn datum<const SIZE: usize>(relocation: u32, takes: Takes) -> Self {
        Self::new(relocation, takes, |mut patch, value| {
            patch.set(0, SIZE, fit_either(value, 8 * SIZE as u32)?)
        })
    }

    /// A fixup that only a linker can fill.
    pub const fn linked(relocation: u32, takes: Takes) -> Self {
        Self::new(relocation, takes, |_, _| Err(Problem::Rule("this value needs a linker")))
    }
}

/// Gives the name of a relocation type, from a list of constants in `elf`.
#[macro_export]
macro_rules! relocation_name {
    ($kind:expr; $($name:ident)*) => {
        match $kind {
            $($name => Some(stringify!($name)),)*
            _ => None,
        }
    };
}
