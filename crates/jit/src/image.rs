//! An object loaded into executable memory.

use std::collections::HashMap;

use memmap2::{MmapMut, MmapRaw};
use seaway_object::{Object, Place, Relocation, SymbolId, Target, elf};

use crate::{Error, Libraries};

/// No machine that can run an image has larger pages.
const PAGE: usize = 1 << 16;

/// Code, read-only data and a table of addresses, and on later pages the writable data.
pub struct Image {
    _memory: MmapRaw,
    /// Of each symbol.
    addresses: Vec<u64>,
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
    /// Loads an object for this machine that has no thread-local data.
    pub fn load(object: &Object, libraries: &Libraries) -> Result<Self, Error> {
        let layout = Layout::new(object);
        let mut memory = MmapMut::map_anon(layout.size + 1)?;
        let base = memory.as_mut_ptr().expose_provenance() as u64;
        let mut addresses = Vec::with_capacity(object.symbols.len());
        for (index, symbol) in object.symbols.iter().enumerate() {
            let address = match symbol.place {
                Place::Section(section) => {
                    base + layout.sections[section.index()] as u64 + symbol.value
                }
                Place::Common => base + layout.commons[&index] as u64,
                _ => libraries
                    .find(&symbol.name)
                    .ok_or_else(|| Error::Undefined(symbol.name.clone()))?,
            };
            memory[layout.table + 8 * index..][..8].copy_from_slice(&address.to_ne_bytes());
            addresses.push(address);
        }
        for (section, &start) in object.sections.iter().zip(&layout.sections) {
            memory[start..][..section.bytes.len()].copy_from_slice(&section.bytes);
            for &Relocation { offset, kind, target, addend } in &section.relocations {
                let target = match target {
                    Target::Symbol(symbol) if names_an_entry(kind) => {
                        base + (layout.table + 8 * symbol.index()) as u64
                    }
                    Target::Symbol(symbol) => addresses[symbol.index()],
                    Target::Section(section) => base + layout.sections[section.index()] as u64,
                    Target::Absolute => 0,
                };
                let at = start + offset as usize;
                relocate(
                    kind,
                    &mut memory[at..],
                    base + at as u64,
                    target.wrapping_add_signed(addend),
                )
                .ok_or(Error::Relocation(kind))?;
            }
        }
        let memory = MmapRaw::from(memory);
        let protection = libc::PROT_READ | libc::PROT_EXEC;
        // SAFETY: this is the start of the new mapping, to which no reference is left. Linux makes
        // the instruction cache see pages when they first become executable.
        if unsafe { libc::mprotect(memory.as_mut_ptr().cast(), layout.read_only, protection) } != 0
        {
            return Err(std::io::Error::last_os_error().into());
        }
        let functions =
            object.symbols.iter().zip(&addresses).filter(|(it, _)| it.kind == elf::STT_FUNC);
        let functions = functions
            .map(|(symbol, &address)| LoadedFunction {
                name: symbol.name.clone(),
                address,
                size: symbol.size,
            })
            .collect();
        Ok(Self { _memory: memory, addresses, functions })
    }

    /// The address of one of the object's symbols.
    pub fn address(&self, symbol: SymbolId) -> u64 {
        self.addresses[symbol.index()]
    }

    /// The functions.
    pub fn functions(&self) -> &[LoadedFunction] {
        &self.functions
    }
}

/// The offset of each part of an image.
struct Layout {
    sections: Vec<usize>,
    /// By the numbers of their symbols.
    commons: HashMap<usize, usize>,
    /// It has the address of each symbol.
    table: usize,
    read_only: usize,
    size: usize,
}

impl Layout {
    fn new(object: &Object) -> Self {
        let sections = vec![0; object.sections.len()];
        let mut layout =
            Self { sections, commons: HashMap::new(), table: 0, read_only: 0, size: 0 };
        for is_writable in [false, true] {
            for (index, section) in object.sections.iter().enumerate() {
                if (section.flags & elf::SHF_WRITE != 0) == is_writable {
                    layout.sections[index] = layout.place(section.size(), section.align.max(64));
                }
            }
            if !is_writable {
                layout.table = layout.place(8 * object.symbols.len() as u64, 8);
                layout.read_only = layout.size;
                layout.size = layout.size.next_multiple_of(PAGE);
            }
        }
        for (index, symbol) in
            object.symbols.iter().enumerate().filter(|(_, it)| it.place == Place::Common)
        {
            let start = layout.place(symbol.size, symbol.value);
            layout.commons.insert(index, start);
        }
        layout
    }

    fn place(&mut self, size: u64, align: u64) -> usize {
        let start = self.size.next_multiple_of(align as usize);
        self.size = start + size as usize;
        start
    }
}

/// Whether a relocation refers to its symbol's entry in the table.
fn names_an_entry(kind: u32) -> bool {
    matches!(kind, elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX)
        || matches!(kind, elf::R_AARCH64_ADR_GOT_PAGE | elf::R_AARCH64_LD64_GOT_LO12_NC)
}

fn relocate(kind: u32, field: &mut [u8], place: u64, target: u64) -> Option<()> {
    if matches!(kind, elf::R_X86_64_64 | elf::R_AARCH64_ABS64) {
        *field.first_chunk_mut()? = target.to_le_bytes();
    } else {
        let word = field.first_chunk_mut()?;
        *word = relocated(kind, u32::from_le_bytes(*word), place, target)?.to_le_bytes();
    }
    Some(())
}

/// A word at `place` after a relocation has made it refer to `target`, if that is in its reach.
fn relocated(kind: u32, word: u32, place: u64, target: u64) -> Option<u32> {
    let distance = i32::try_from(target.wrapping_sub(place) as i64).ok()?;
    let pages = (target >> 12).wrapping_sub(place >> 12) as u32;
    let in_page = target as u32 & 0xfff;
    match kind {
        elf::R_X86_64_PC32
        | elf::R_X86_64_PLT32
        | elf::R_X86_64_GOTPCRELX
        | elf::R_X86_64_REX_GOTPCRELX => Some(distance as u32),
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
