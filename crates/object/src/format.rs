//! What an object file must know about its architecture.

use std::fmt;

/// The order of a number's bytes in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endian {
    /// The least significant byte comes first.
    Little,
    /// The most significant byte comes first.
    Big,
}

impl Endian {
    /// Appends the low `size` bytes of `value`, at most eight.
    #[inline]
    pub fn push(self, bytes: &mut Vec<u8>, value: u64, size: usize) {
        // Eight bytes and a cut are quicker than a copy of unknown length.
        let end = bytes.len() + size;
        bytes.extend_from_slice(&match self {
            Self::Little => value.to_le_bytes(),
            Self::Big => value.unbounded_shl(64 - 8 * size as u32).to_be_bytes(),
        });
        bytes.truncate(end);
    }

    /// The number that these bytes hold; there are at most eight.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> u64 {
        let shift_in = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        match self {
            Self::Little => bytes.iter().rev().fold(0, shift_in),
            Self::Big => bytes.iter().fold(0, shift_in),
        }
    }

    /// Fills at most eight bytes with the low bytes of `value`.
    #[inline]
    pub fn write(self, bytes: &mut [u8], value: u64) {
        match self {
            Self::Little => bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]),
            Self::Big => bytes.copy_from_slice(&value.to_be_bytes()[8 - bytes.len()..]),
        }
    }
}

/// A piece of data that holds an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Datum {
    /// Its size in bytes.
    pub size: u8,
    /// Whether the address is counted from the datum's own.
    pub relative: bool,
    /// Whether its offset is a multiple of its size.
    pub aligned: bool,
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.relative { "distance" } else { "address" };
        write!(f, "a {}-bit {kind}", 8 * u32::from(self.size))
    }
}

/// An architecture's flavour of ELF.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// `e_machine`.
    pub machine: u16,
    /// The size of an address: 4 for ELF32, 8 for ELF64.
    pub address_size: u8,
    /// The byte order.
    pub endian: Endian,
    /// `e_flags`.
    pub flags: u32,
    /// `EI_OSABI`.
    pub os_abi: u8,
    /// `EI_ABIVERSION`.
    pub abi_version: u8,
    /// Whether relocations carry their addends (RELA), or the relocated fields do (REL).
    pub explicit_addends: bool,
    /// The relocation type that fills a datum, if there is one.
    pub data_relocation: fn(Datum) -> Option<u32>,
}

impl Format {
    /// A System V format with explicit addends and no flags.
    pub const fn new(
        machine: u16,
        address_size: u8,
        endian: Endian,
        data_relocation: fn(Datum) -> Option<u32>,
    ) -> Self {
        Self {
            machine,
            address_size,
            endian,
            flags: 0,
            os_abi: 0,
            abi_version: 0,
            explicit_addends: true,
            data_relocation,
        }
    }
}
