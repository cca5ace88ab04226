//! A module's data: its contents, for either byte order, and where it goes.

use crate::{Scalar, Symbol};

/// Memory that exists for as long as the module does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Data {
    /// Its symbol, which may be empty unless it is exported.
    pub name: String,
    /// Whether other modules can name it.
    pub is_exported: bool,
    /// Whether a linker may keep one copy of it and of equal data in other objects.
    pub is_mergeable: bool,
    /// What sort of memory it is.
    pub storage: Storage,
    /// The section that it must be in.
    pub section: Option<Section>,
    /// A power of two.
    pub align: u32,
    /// The contents, with no padding between.
    pub items: Vec<Item>,
}

/// The sorts of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// Nothing writes it.
    ReadOnly,
    /// Anything may.
    Writable,
    /// Each thread has a writable copy.
    ThreadLocal,
    /// Zeros that the linker merges with other definitions of the name.
    Common,
}

impl Storage {
    /// Each sort, with its name in the text form.
    pub const NAMES: [(Self, &str); 4] = [
        (Self::ReadOnly, "constant"),
        (Self::Writable, "writable"),
        (Self::ThreadLocal, "thread"),
        (Self::Common, "common"),
    ];
}

/// A section that a front end asks for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Section {
    /// Its name.
    pub name: String,
    /// Its flags, in the letters of GNU as. Without them it has those that its name implies.
    pub flags: Option<String>,
}

/// A part of some [`Data`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// Bytes.
    Bytes(Vec<u8>),
    /// Numbers of one size, in the target's byte order.
    Numbers(Scalar, Vec<i64>),
    /// So many zero bytes.
    Zeros(u64),
    /// The eight bytes of an address, with an offset from it.
    Address(Symbol, i64),
}

impl Item {
    /// The size in bytes.
    pub fn size(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::Numbers(scalar, numbers) => u64::from(scalar.bytes()) * numbers.len() as u64,
            Self::Zeros(count) => *count,
            Self::Address(..) => 8,
        }
    }

    /// Appends its bytes. Those of an address are zeros.
    pub fn write(&self, image: &mut Vec<u8>, is_big_endian: bool) {
        match self {
            Self::Bytes(bytes) => image.extend_from_slice(bytes),
            Self::Numbers(scalar, numbers) => {
                let size = scalar.bytes() as usize;
                for number in numbers {
                    match is_big_endian {
                        true => image.extend_from_slice(&number.to_be_bytes()[8 - size..]),
                        false => image.extend_from_slice(&number.to_le_bytes()[..size]),
                    }
                }
            }
            _ => image.resize(image.len() + self.size() as usize, 0),
        }
    }
}

impl Data {
    /// Read-only memory without a name, aligned to 16: 64-bit words, and then bytes.
    pub fn table(words: Vec<i64>, bytes: Vec<u8>) -> Self {
        let mut items = vec![Item::Numbers(Scalar::I64, words), Item::Bytes(bytes)];
        items.retain(|item| item.size() > 0);
        Self {
            name: String::new(),
            is_exported: false,
            is_mergeable: false,
            storage: Storage::ReadOnly,
            section: None,
            align: 16,
            items,
        }
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        self.items.iter().map(Item::size).sum()
    }

    /// Whether it needs no room in a file.
    pub fn is_zeros(&self) -> bool {
        self.items.iter().all(|item| matches!(item, Item::Zeros(_)))
    }

    /// Whether something outside the module may find it, so that it is kept even if unused.
    pub fn is_visible(&self) -> bool {
        self.is_exported || self.section.is_some()
    }

    /// The bytes as a machine of this byte order holds them, with zeros for the addresses.
    pub fn image(&self, is_big_endian: bool) -> Vec<u8> {
        let mut image = Vec::new();
        for item in &self.items {
            item.write(&mut image, is_big_endian);
        }
        image
    }

    /// Each address in it: where it is, its symbol, and the offset from that.
    pub fn addresses(&self) -> impl Iterator<Item = (u64, Symbol, i64)> {
        let mut end = 0;
        self.items.iter().filter_map(move |item| {
            end += item.size();
            let &Item::Address(symbol, offset) = item else { return None };
            Some((end - 8, symbol, offset))
        })
    }
}
