//! Which data a module needs, and the section that each thing goes in. The object and the listing
//! both follow this.

use rustc_hash::FxHashSet;
use seaway_ir::{Data, DataId, Module, Section, Storage, Symbol};
use seaway_object::elf;

use crate::buffer::{Constant, Reference};
use crate::link::Routines;

/// Something that is not code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Datum {
    Constant(Constant),
    Data(DataId),
}

/// What code or the outside refers to, and what that refers to in turn.
pub(crate) fn needed_data(module: &Module, routines: &Routines) -> Vec<Datum> {
    let visible = module.data.iter().filter(|(_, data)| data.is_visible());
    let named = routines.all.iter().flat_map(|(_, routine)| {
        routine.fixups.iter().filter_map(|fixup| match fixup.target {
            Reference::Constant(at) => Some(Datum::Constant(routine.constants[at as usize])),
            Reference::Symbol(Symbol::Data(id)) => Some(Datum::Data(id)),
            _ => None,
        })
    });
    let mut seen = FxHashSet::default();
    let all = visible.map(|(id, _)| Datum::Data(id)).chain(named);
    let mut needed: Vec<Datum> = all.filter(|&datum| seen.insert(datum)).collect();
    let mut visited = 0;
    while let Some(&datum) = needed.get(visited) {
        visited += 1;
        let Datum::Data(id) = datum else { continue };
        for (_, symbol, _) in module.data[id].addresses() {
            if let Symbol::Data(inner) = symbol
                && seen.insert(Datum::Data(inner))
            {
                needed.push(Datum::Data(inner));
            }
        }
    }
    needed
}

/// A section's name, and its flags in the letters of GNU as unless its name implies them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Home<'a> {
    pub name: &'a str,
    pub flags: Option<&'a str>,
}

impl<'a> Home<'a> {
    pub const TEXT: Self = Self { name: ".text", flags: None };
    pub const CONSTANTS: Self = Self { name: ".rodata", flags: None };

    pub fn of_code(module: &'a Module, routine: Reference) -> Self {
        let Reference::Symbol(Symbol::Function(id)) = routine else { return Self::TEXT };
        module.functions[id]
            .section
            .as_ref()
            .map_or(Self::TEXT, |section| Self::asked(section, "ax"))
    }

    pub fn of_data(data: &'a Data) -> Self {
        let name = match (&data.section, data.storage, data.is_zeros()) {
            (Some(section), Storage::ThreadLocal, _) => return Self::asked(section, "awT"),
            (Some(section), ..) => return Self::asked(section, "aw"),
            (_, Storage::ReadOnly, _) if data.addresses().next().is_some() => ".data.rel.ro",
            (_, Storage::ReadOnly, _) => ".rodata",
            (_, Storage::ThreadLocal, true) => ".tbss",
            (_, Storage::ThreadLocal, false) => ".tdata",
            (.., true) => ".bss",
            (.., false) => ".data",
        };
        Self { name, flags: None }
    }

    /// A section that would not be loaded at all gets the flags that its contents need.
    fn asked(section: &'a Section, needed: &'static str) -> Self {
        let is_known = seaway_object::Section::named(&section.name).flags != 0;
        Self {
            name: &section.name,
            flags: section.flags.as_deref().or((!is_known).then_some(needed)),
        }
    }

    /// The flags as ELF has them.
    pub fn elf_flags(self) -> u32 {
        let flag = |letter| match letter {
            'a' => elf::SHF_ALLOC,
            'w' => elf::SHF_WRITE,
            'x' => elf::SHF_EXECINSTR,
            'T' => elf::SHF_TLS,
            'R' => 1 << 21,
            _ => 0,
        };
        self.flags.unwrap_or_default().chars().fold(0, |flags, letter| flags | flag(letter))
    }
}
