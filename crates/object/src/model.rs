//! An object in memory: what an assembler or a code generator makes, and a writer or a loader takes.

use std::ops::{Index, IndexMut};

use crate::{Datum, Error, Format, elf};

/// A relocatable object.
#[derive(Clone, Debug)]
pub struct Object {
    /// The architecture's flavour of ELF.
    pub format: Format,
    /// The sections, in the order of their ids.
    pub sections: Vec<Section>,
    /// The symbols, in the order of their ids. Sections have symbols without being listed here.
    pub symbols: Vec<Symbol>,
    /// The section groups, in the order of their ids.
    pub groups: Vec<Group>,
}

macro_rules! id {
    ($id:ident, $item:ident, $list:ident, $add:ident) => {
        #[doc = concat!("An index into [`Object::", stringify!($list), "`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl $id {
            /// The place in the object's list.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Object {
            #[doc = concat!("Appends to [`Object::", stringify!($list), "`].")]
            pub fn $add(&mut self, item: $item) -> $id {
                self.$list.push(item);
                $id(self.$list.len() as u32 - 1)
            }
        }

        impl Index<$id> for Object {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.index()]
            }
        }

        impl IndexMut<$id> for Object {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$list[id.index()]
            }
        }
    };
}

id!(SectionId, Section, sections, add_section);
id!(SymbolId, Symbol, symbols, add_symbol);
id!(GroupId, Group, groups, add_group);

impl Object {
    /// An object with nothing in it.
    pub fn new(format: Format) -> Self {
        Self { format, sections: Vec::new(), symbols: Vec::new(), groups: Vec::new() }
    }

    /// The first section of this name outside any group, made if there is none.
    pub fn section_named(&mut self, name: &str) -> SectionId {
        match self.sections.iter().position(|s| s.name == name && s.group.is_none()) {
            Some(index) => SectionId(index as u32),
            None => self.add_section(Section::named(name)),
        }
    }

    /// Appends to a section `size` bytes that will hold the address `target + addend`, or with
    /// `relative` the distance from themselves to that address.
    pub fn push_address(
        &mut self,
        section: SectionId,
        (target, addend): (Target, i64),
        size: u8,
        relative: bool,
    ) -> Result<(), Error> {
        let format = self.format;
        let section = &mut self[section];
        let offset = section.bytes.len() as u64;
        let datum = Datum { size, relative, aligned: offset.is_multiple_of(size.into()) };
        let kind = (format.data_relocation)(datum).ok_or(Error::NoRelocation(datum))?;
        let field = if format.explicit_addends { 0 } else { addend as u64 };
        format.endian.push(&mut section.bytes, field, size.into());
        section.relocations.push(Relocation { offset, kind, target, addend });
        Ok(())
    }
}

/// A named run of bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// Its name, which other sections may share.
    pub name: String,
    /// One of `elf::SHT_*`.
    pub kind: u32,
    /// A set of `elf::SHF_*`.
    pub flags: u32,
    /// Its alignment in bytes.
    pub align: u64,
    /// The size of each entry, in a section of entries of one size.
    pub entry_size: u64,
    /// Its contents; empty for `SHT_NOBITS`.
    pub bytes: Vec<u8>,
    /// Its size, for `SHT_NOBITS`.
    pub zeros: u64,
    /// What a linker or loader must fill in.
    pub relocations: Vec<Relocation>,
    /// The group that it belongs to.
    pub group: Option<GroupId>,
    /// The section that `sh_link` names.
    pub link: Option<SectionId>,
}

impl Section {
    /// An empty section with the type and flags that its name conventionally has.
    pub fn named(name: &str) -> Self {
        use elf::{SHF_ALLOC as A, SHF_EXECINSTR as X, SHF_TLS as T, SHF_WRITE as W};
        // Only some names have a family: `.text.hot` is code, and `.init.data` is not.
        let family = name.match_indices('.').nth(1).map_or(name, |(dot, _)| &name[..dot]);
        let (kind, flags) = match (family, name) {
            (".text", _) | (_, ".init" | ".fini") => (elf::SHT_PROGBITS, A | X),
            (".rodata", _) | (_, ".rodata1" | ".eh_frame") => (elf::SHT_PROGBITS, A),
            (".data", _) | (_, ".data1") => (elf::SHT_PROGBITS, A | W),
            (".bss", _) => (elf::SHT_NOBITS, A | W),
            (".tdata", _) => (elf::SHT_PROGBITS, A | W | T),
            (".tbss", _) => (elf::SHT_NOBITS, A | W | T),
            (".init_array", _) => (elf::SHT_INIT_ARRAY, A | W),
            (".fini_array", _) => (elf::SHT_FINI_ARRAY, A | W),
            (".preinit_array", _) => (elf::SHT_PREINIT_ARRAY, A | W),
            _ if name.starts_with(".note") && name != ".note.GNU-stack" => (elf::SHT_NOTE, 0),
            _ => (elf::SHT_PROGBITS, 0),
        };
        Self {
            name: name.to_owned(),
            kind,
            flags,
            align: 1,
            entry_size: 0,
            bytes: Vec::new(),
            zeros: 0,
            relocations: Vec::new(),
            group: None,
            link: None,
        }
    }

    /// Its size in memory.
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64 + self.zeros
    }

    /// Whether it holds instructions.
    pub fn is_code(&self) -> bool {
        self.flags & elf::SHF_EXECINSTR != 0
    }
}

/// A name for a place or a number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Its name.
    pub name: String,
    /// Who can see it.
    pub binding: Binding,
    /// One of `elf::STT_*`.
    pub kind: u8,
    /// One of `elf::STV_*`.
    pub visibility: u8,
    /// What `value` counts from.
    pub place: Place,
    /// An offset, a number, or the alignment of a common symbol.
    pub value: u64,
    /// The size of what it names.
    pub size: u64,
}

impl Symbol {
    /// A local symbol with no type and no size.
    pub fn new(name: impl Into<String>, place: Place, value: u64) -> Self {
        let binding = Binding::Local;
        let kind = elf::STT_NOTYPE;
        let visibility = elf::STV_DEFAULT;
        Self { name: name.into(), binding, kind, visibility, place, value, size: 0 }
    }

    /// A symbol that another object defines.
    pub fn undefined(name: impl Into<String>) -> Self {
        Self { binding: Binding::Global, ..Self::new(name, Place::Undefined, 0) }
    }
}

/// Who can see a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Only this object.
    Local = 0,
    /// Every object.
    Global = 1,
    /// Every object, unless one has a global symbol of that name.
    Weak = 2,
    /// Every object, with one definition for a whole process.
    Unique = 10,
}

/// Where a symbol is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In another object.
    Undefined,
    /// Nowhere: it is a number.
    Absolute,
    /// In zeros that the linker sets aside.
    Common,
    /// In a section of this object.
    Section(SectionId),
    /// At a section index whose meaning the architecture gives.
    Reserved(u16),
}

/// A field that is filled in once addresses are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// The field's offset in its section.
    pub offset: u64,
    /// The architecture's ELF relocation type.
    pub kind: u32,
    /// Whose address it takes.
    pub target: Target,
    /// What is added to that address. A format without explicit addends has it in the field too.
    pub addend: i64,
}

/// What a relocation takes the address of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// A symbol.
    Symbol(SymbolId),
    /// The start of a section.
    Section(SectionId),
    /// Address zero.
    Absolute,
}

/// Sections that a linker keeps or drops together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    /// The symbol that names the group. If it is local and undefined, it is put in the group.
    pub signature: SymbolId,
    /// Whether only the first group of this name is kept.
    pub comdat: bool,
}
