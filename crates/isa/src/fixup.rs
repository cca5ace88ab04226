//! Fields that are filled in later: by the assembler or the code generator once labels have places,
//! by the loader, or by a linker.

use seaway_object::Endian;

use crate::fault::{Problem, fit_either};

/// One kind of such a field.
#[derive(Debug)]
pub struct Fixup {
    /// The ELF relocation that leaves it to a linker, or 0 if there is none.
    pub relocation: u32,
    /// What value it takes.
    pub takes: Takes,
    /// Whether the target is the symbol's entry in the table of addresses, and not the symbol.
    pub names_entry: bool,
    /// Whether it shares its value with a field of another instruction.
    pub pair: Pair,
    /// Puts that value into bytes that start at the fixup's place and hold zeros in the field.
    pub fill: fn(Patch<'_>, i64) -> Result<(), Problem>,
}

/// A fixup's part in a value that takes two instructions, of which the second names the first.
#[derive(Clone, Copy, Debug)]
pub enum Pair {
    /// It has none.
    Neither,
    /// It names the target.
    Leads,
    /// It names the place of the one that leads. If that needs no linker, this other fixup takes
    /// the same distance.
    Follows(&'static Fixup),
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
    /// The distance from the start of the 4 KiB page of the fixup's place.
    PageDistance,
    /// Something that only a linker knows, such as the place of the symbol's GOT slot.
    Slot,
    /// A number, or else as `Slot`.
    NumberOrSlot,
    /// As `Slot`, for a thread-local symbol.
    ThreadLocal,
}

const NEEDS_LINKER: Problem = Problem::Rule("this value needs a linker");

impl Takes {
    /// The address that the value counts from, for a field at `place`.
    pub fn origin(self, place: u64) -> Result<u64, Problem> {
        match self {
            Self::Address => Ok(0),
            Self::Distance | Self::OwnDistance | Self::NearDistance | Self::LinkedDistance => {
                Ok(place)
            }
            Self::PageDistance => Ok(place & !0xfff),
            Self::Slot | Self::NumberOrSlot | Self::ThreadLocal => Err(NEEDS_LINKER),
        }
    }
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
        Self { relocation, takes, names_entry: false, pair: Pair::Neither, fill }
    }

    /// The same as a part of a pair.
    pub const fn paired(self, pair: Pair) -> Self {
        Self { pair, ..self }
    }

    /// The same for the symbol's entry in the table of addresses.
    pub const fn of_entry(self) -> Self {
        Self { names_entry: true, ..self }
    }

    /// Makes the field at the address `place` refer to the address `target`.
    pub fn apply(&self, patch: Patch<'_>, place: u64, target: u64) -> Result<(), Problem> {
        (self.fill)(patch, target.wrapping_sub(self.takes.origin(place)?) as i64)
    }

    /// A fixup that fills `SIZE` whole bytes.
    pub const fn datum<const SIZE: usize>(relocation: u32, takes: Takes) -> Self {
        Self::new(relocation, takes, |mut patch, value| {
            patch.set(0, SIZE, fit_either(value, 8 * SIZE as u32)?)
        })
    }

    /// A fixup that only a linker can fill.
    pub const fn linked(relocation: u32, takes: Takes) -> Self {
        Self::new(relocation, takes, |_, _| Err(NEEDS_LINKER))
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
