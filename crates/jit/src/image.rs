//! An object loaded into executable memory.

use std::collections::HashMap;

use memmap2::{MmapMut, MmapRaw};
use seaway_isa::{Fixup, Patch, aarch64, x86_64};
use seaway_object::{Binding, Object, Place, Relocation, Symbol, SymbolId, Target, elf};

use crate::system::{Protection, protect};
use crate::{Error, Libraries};

/// No machine that can run an image has larger pages.
const PAGE: usize = 1 << 16;

/// Code, read-only data and a table of addresses, and on later pages the writable data.
pub struct Image {
    _memory: MmapRaw,
    /// Of each symbol.
    addresses: Vec<u64>,
    functions: Vec<LoadedFunction>,
    exports: Vec<(String, u64)>,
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
                let fixup = fixup(object, kind).ok_or(Error::Relocation(kind))?;
                let target = match target {
                    Target::Symbol(symbol) if fixup.names_entry => {
                        base + (layout.table + 8 * symbol.index()) as u64
                    }
                    Target::Symbol(symbol) => addresses[symbol.index()],
                    Target::Section(section) => base + layout.sections[section.index()] as u64,
                    Target::Absolute => 0,
                };
                let at = start + offset as usize;
                let patch = Patch { bytes: &mut memory[at..], endian: object.format.endian };
                let applied =
                    fixup.apply(patch, base + at as u64, target.wrapping_add_signed(addend));
                applied.map_err(|_| Error::Relocation(kind))?;
            }
        }
        let memory = MmapRaw::from(memory);
        // SAFETY: this is the start of the new mapping, to which no reference is left. Linux makes
        // the instruction cache see pages when they first become executable.
        unsafe { protect(memory.as_mut_ptr(), layout.read_only, Protection::ReadAndExecute) }?;
        let functions =
            object.symbols.iter().zip(&addresses).filter(|(it, _)| it.kind == elf::STT_FUNC);
        let functions = functions
            .map(|(symbol, &address)| LoadedFunction {
                name: symbol.name.clone(),
                address,
                size: symbol.size,
            })
            .collect();
        let is_export = |it: &Symbol| it.binding != Binding::Local && it.place != Place::Undefined;
        let exports = object.symbols.iter().zip(&addresses).filter(|(it, _)| is_export(it));
        let exports = exports.map(|(symbol, &address)| (symbol.name.clone(), address)).collect();
        Ok(Self { _memory: memory, addresses, functions, exports })
    }

    /// The address of one of the object's symbols.
    pub fn address(&self, symbol: SymbolId) -> u64 {
        self.addresses[symbol.index()]
    }

    /// The name and the address of each global symbol that the object defines.
    pub fn exports(&self) -> &[(String, u64)] {
        &self.exports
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

/// The fixup that a relocation stands for.
fn fixup(object: &Object, kind: u32) -> Option<&'static Fixup> {
    let known = match object.format.machine {
        elf::EM_AARCH64 => aarch64::fixups::LOADABLE,
        _ => x86_64::fixups::LOADABLE,
    };
    known.iter().copied().find(|fixup| fixup.relocation == kind)
}
