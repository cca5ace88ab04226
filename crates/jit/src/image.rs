//! An object loaded into executable memory.

use std::collections::HashMap;

use memmap2::{Mmap, MmapMut};
use seaway_object::{Object, Place, Relocation, Target, elf};

use crate::{Error, Libraries};

/// Code and read-only data, with the addresses of its imports after them.
pub struct Image {
    memory: Mmap,
    functions: Vec<LoadedFunction>,
}

/// Where a function is in an [`Image`].
pub struct LoadedFunction {
    /// Its symbol.
    pub name: String,
    /// Its first byte.
    pub address: u64,
    /// How many bytes it has.
    pub size: u64,
}

impl Image {
    /// Loads an object for this machine that has no writable data.
    pub fn load(object: &Object, libraries: &Libraries) -> Result<Self, Error> {
        let mut size = 0_usize;
        let mut place = |bytes: usize| {
            let start = size.next_multiple_of(64);
            size = start + bytes;
            start
        };
        let offsets: Vec<usize> =
            object.sections.iter().map(|section| place(section.bytes.len())).collect();
        let imports = object
            .symbols
            .iter()
            .enumerate()
            .filter(|(_, symbol)| symbol.place == Place::Undefined);
        let table = place(8 * imports.clone().count());
        let mut memory = MmapMut::map_anon(size + 1)?;
        let base = memory.as_ptr().expose_provenance() as u64;

        let mut entries = HashMap::new();
        for (at, (index, import)) in (table..).step_by(8).zip(imports) {
            let address = libraries
                .find(&import.name)
                .ok_or_else(|| Error::Undefined(import.name.clone()))?;
            memory[at..at + 8].copy_from_slice(&address.to_ne_bytes());
            entries.insert(index, base + at as u64);
        }
        // Code reaches an import only through its entry, so that stands for it.
        let address_of = |index: usize| match object.symbols[index].place {
            Place::Section(section) => {
                base + offsets[section.index()] as u64 + object.symbols[index].value
            }
            _ => entries.get(&index).copied().unwrap_or(0),
        };
        for (section, &start) in object.sections.iter().zip(&offsets) {
            memory[start..start + section.bytes.len()].copy_from_slice(&section.bytes);
            for &Relocation { offset, kind, target, addend } in &section.relocations {
                let target = match target {
                    Target::Symbol(symbol) => address_of(symbol.index()),
                    Target::Section(section) => base + offsets[section.index()] as u64,
                    Target::Absolute => 0,
                };
                let at = start + offset as usize;
                let field = memory[at..].first_chunk_mut().ok_or(Error::Relocation(kind))?;
                let word = relocated(
                    kind,
                    u32::from_le_bytes(*field),
                    base + at as u64,
                    target.wrapping_add_signed(addend),
                );
                *field = word.ok_or(Error::Relocation(kind))?.to_le_bytes();
            }
        }

        let functions =
            object.symbols.iter().enumerate().filter(|(_, symbol)| symbol.kind == elf::STT_FUNC);
        let functions = functions
            .map(|(index, symbol)| LoadedFunction {
                name: symbol.name.clone(),
                address: address_of(index),
                size: symbol.size,
            })
            .collect();
        // Linux makes the instruction cache see pages when they first become executable.
        Ok(Self { memory: memory.make_exec()?, functions })
    }

    /// The address of the object's first section.
    pub fn start(&self) -> u64 {
        self.memory.as_ptr().addr() as u64
    }

    /// The functions.
    pub fn functions(&self) -> &[LoadedFunction] {
        &self.functions
    }
}

/// A word at `place` after a relocation has made it refer to `target`, if that is in its reach.
fn relocated(kind: u32, word: u32, place: u64, target: u64) -> Option<u32> {
    let distance = i32::try_from(target.wrapping_sub(place) as i64).ok()?;
    let pages = (target >> 12).wrapping_sub(place >> 12) as u32;
    let in_page = target as u32 & 0xfff;
    match kind {
        elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 | elf::R_X86_64_GOTPCREL => Some(distance as u32),
        elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26 => (distance.unsigned_abs() < 1 << 27)
            .then_some(word | (distance as u32 >> 2) & 0x3ff_ffff),
        elf::R_AARCH64_ADR_PREL_PG_HI21 | elf::R_AARCH64_ADR_GOT_PAGE => {
            Some(word | (pages & 3) << 29 | (pages >> 2 & 0x7_ffff) << 5)
        }
        elf::R_AARCH64_ADD_ABS_LO12_NC => Some(word | in_page << 10),
        elf::R_AARCH64_LD64_GOT_LO12_NC => Some(word | in_page >> 3 << 10),
        _ => None,
    }
}
