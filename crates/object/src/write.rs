//! Lays an [`Object`] out as an ELF relocatable.

use std::collections::HashMap;

use object::Endianness;
use object::write::StringId;
use object::write::elf::{FileHeader, Rel, SectionHeader, SectionIndex, Sym, SymbolIndex, Writer};

use crate::{Binding, Endian, Error, Object, Place, Section, Symbol, Target, elf};

/// Contents are aligned in the file as they will be in memory, up to this many bytes.
const MAX_FILE_ALIGN: u64 = 64;

impl Object {
    /// The bytes of an ELF relocatable file.
    pub fn to_elf(&self) -> Result<Vec<u8>, Error> {
        self.write_elf(self.sections.iter().map(|section| section.bytes.clone()).collect())
    }

    /// The same in less memory: each section's bytes are freed as they are written.
    pub fn into_elf(mut self) -> Result<Vec<u8>, Error> {
        let take = |section: &mut Section| {
            section.zeros = section.size();
            std::mem::take(&mut section.bytes)
        };
        let contents = self.sections.iter_mut().map(take).collect();
        self.write_elf(contents)
    }

    /// Writes the file with these bytes for its sections.
    fn write_elf(&self, contents: Vec<Vec<u8>>) -> Result<Vec<u8>, Error> {
        let sections = self.sections.iter().map(|section| &section.name);
        let mut names = sections.chain(self.symbols.iter().map(|symbol| &symbol.name));
        if let Some(name) = names.find(|name| name.contains('\0')) {
            return Err(Error::ZeroInName(name.clone()));
        }
        let prefix = if self.format.explicit_addends { ".rela" } else { ".rel" };
        let table_name = |section: &Section| [prefix, &section.name].concat();
        let table_names: Vec<_> = self.sections.iter().map(table_name).collect();
        let endian = match self.format.endian {
            Endian::Little => Endianness::Little,
            Endian::Big => Endianness::Big,
        };
        let mut file = Vec::new();
        let mut writer = Writer::new(endian, self.format.address_size == 8, &mut file);
        let layout = Layout::reserve(self, &contents, &table_names, &mut writer);
        layout.write_contents(contents, &mut writer)?;
        layout.write_headers(&mut writer);
        Ok(file)
    }
}

/// The index and file offset of everything. The writer wants all reserved, then written in order.
struct Layout<'a> {
    object: &'a Object,
    groups: Vec<GroupSlot>,
    sections: Vec<SectionSlot>,
    /// The symbol table after its null entry.
    symbol_table: Vec<Sym>,
    local_count: u32,
    symbol_indices: Vec<SymbolIndex>,
    symbol_table_index: SectionIndex,
}

struct GroupSlot {
    name: StringId,
    index: SectionIndex,
    offset: usize,
    members: Vec<SectionIndex>,
}

struct SectionSlot {
    name: StringId,
    index: SectionIndex,
    offset: usize,
    symbol: SymbolIndex,
    relocations_name: Option<StringId>,
    relocations_offset: usize,
}

impl<'a> Layout<'a> {
    fn reserve(
        object: &'a Object,
        contents: &[Vec<u8>],
        table_names: &'a [String],
        writer: &mut Writer<'a>,
    ) -> Self {
        let mut layout = Self {
            object,
            groups: Vec::new(),
            sections: Vec::new(),
            symbol_table: Vec::new(),
            local_count: 0,
            symbol_indices: vec![SymbolIndex(0); object.symbols.len()],
            symbol_table_index: SectionIndex(0),
        };
        writer.reserve_file_header();
        layout.reserve_sections(contents, table_names, writer);
        layout.reserve_symbols(writer);
        layout.symbol_table_index = writer.reserve_symtab_section_index();
        writer.reserve_symtab();
        if writer.symtab_shndx_needed() {
            writer.reserve_symtab_shndx_section_index();
        }
        writer.reserve_symtab_shndx();
        writer.reserve_strtab_section_index();
        writer.reserve_strtab();
        for (slot, section) in layout.sections.iter_mut().zip(&object.sections) {
            let count = section.relocations.len();
            let explicit = object.format.explicit_addends;
            if count > 0 {
                slot.relocations_offset = writer.reserve_relocations(count, explicit);
            }
        }
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();
        layout
    }

    fn reserve_sections(
        &mut self,
        contents: &[Vec<u8>],
        table_names: &'a [String],
        writer: &mut Writer<'a>,
    ) {
        writer.reserve_null_section_index();
        // A group must come before its members.
        for _ in &self.object.groups {
            let index = writer.reserve_section_index();
            let name = writer.add_section_name(b".group");
            self.groups.push(GroupSlot { name, index, offset: 0, members: Vec::new() });
        }
        for ((section, table_name), bytes) in
            self.object.sections.iter().zip(table_names).zip(contents)
        {
            let index = writer.reserve_section_index();
            let table = (!section.relocations.is_empty()).then(|| writer.reserve_section_index());
            if let Some(group) = section.group {
                self.groups[group.index()].members.extend([Some(index), table].iter().flatten());
            }
            self.sections.push(SectionSlot {
                name: writer.add_section_name(section.name.as_bytes()),
                index,
                offset: writer.reserve(bytes.len(), file_align(section)),
                symbol: SymbolIndex(0),
                relocations_name: table.map(|_| writer.add_section_name(table_name.as_bytes())),
                relocations_offset: 0,
            });
        }
        for group in &mut self.groups {
            group.offset = writer.reserve_comdat(group.members.len());
        }
    }

    /// Orders the symbols as ELF asks: files, sections, other locals, and then the rest.
    fn reserve_symbols(&mut self, writer: &mut Writer<'a>) {
        writer.reserve_null_symbol_index();
        let is_file = |symbol: &Symbol| symbol.kind == elf::STT_FILE;
        let is_local = |symbol: &Symbol| symbol.binding == Binding::Local;
        self.reserve_symbols_where(writer, |symbol| is_local(symbol) && is_file(symbol));
        for relocation in self.object.sections.iter().flat_map(|section| &section.relocations) {
            let Target::Section(id) = relocation.target else { continue };
            if self.sections[id.index()].symbol.0 == 0 {
                let place = Place::Section(id);
                let symbol = Symbol { kind: elf::STT_SECTION, ..Symbol::new("", place, 0) };
                self.sections[id.index()].symbol = self.reserve_symbol(writer, &symbol, None, None);
            }
        }
        self.reserve_symbols_where(writer, |symbol| is_local(symbol) && !is_file(symbol));
        self.local_count = writer.symbol_count();
        self.reserve_symbols_where(writer, |symbol| !is_local(symbol));
    }

    fn reserve_symbols_where(&mut self, writer: &mut Writer<'a>, wanted: impl Fn(&Symbol) -> bool) {
        let groups = self.object.groups.iter().zip(&self.groups);
        let homes: HashMap<_, _> = groups
            .filter(|(group, _)| self.object[group.signature].binding == Binding::Local)
            .map(|(group, slot)| (group.signature.index(), slot.index))
            .collect();
        for (index, symbol) in self.object.symbols.iter().enumerate().filter(|(_, s)| wanted(s)) {
            let name = (!symbol.name.is_empty()).then(|| writer.add_string(symbol.name.as_bytes()));
            let group = homes.get(&index).filter(|_| symbol.place == Place::Undefined).copied();
            self.symbol_indices[index] = self.reserve_symbol(writer, symbol, name, group);
        }
    }

    fn reserve_symbol(
        &mut self,
        writer: &mut Writer<'a>,
        symbol: &Symbol,
        name: Option<StringId>,
        group: Option<SectionIndex>,
    ) -> SymbolIndex {
        let (section, st_shndx) = match symbol.place {
            Place::Undefined => (group, elf::SHN_UNDEF),
            Place::Absolute => (None, elf::SHN_ABS),
            Place::Common => (None, elf::SHN_COMMON),
            Place::Reserved(index) => (None, index),
            Place::Section(id) => (Some(self.sections[id.index()].index), 0),
        };
        self.symbol_table.push(Sym {
            name,
            section,
            st_info: (symbol.binding as u8) << 4 | symbol.kind,
            st_other: symbol.visibility,
            st_shndx,
            st_value: symbol.value,
            st_size: symbol.size,
        });
        writer.reserve_symbol_index(section)
    }

    fn write_contents(&self, contents: Vec<Vec<u8>>, writer: &mut Writer<'a>) -> Result<(), Error> {
        let Object { format, sections, groups, .. } = self.object;
        writer.write_file_header(&FileHeader {
            os_abi: format.os_abi,
            abi_version: format.abi_version,
            e_type: elf::ET_REL,
            e_machine: format.machine,
            e_entry: 0,
            e_flags: format.flags,
        })?;
        for (section, bytes) in sections.iter().zip(contents) {
            writer.write_align(file_align(section));
            write_and_free(bytes, writer);
        }
        for (group, slot) in groups.iter().zip(&self.groups) {
            // The word of flags has the form of an entry.
            writer.write_align(4);
            writer.write_comdat_entry(SectionIndex(if group.comdat { elf::GRP_COMDAT } else { 0 }));
            slot.members.iter().for_each(|&member| writer.write_comdat_entry(member));
        }
        writer.write_null_symbol();
        self.symbol_table.iter().for_each(|symbol| writer.write_symbol(symbol));
        writer.write_symtab_shndx();
        writer.write_strtab();
        for section in sections.iter().filter(|section| !section.relocations.is_empty()) {
            self.write_relocations(writer, section);
        }
        writer.write_shstrtab();
        Ok(())
    }

    fn write_relocations(&self, writer: &mut Writer<'a>, section: &Section) {
        writer.write_align_relocation();
        for relocation in &section.relocations {
            let r_sym = match relocation.target {
                Target::Symbol(id) => self.symbol_indices[id.index()].0,
                Target::Section(id) => self.sections[id.index()].symbol.0,
                Target::Absolute => 0,
            };
            let (r_offset, r_type, r_addend) =
                (relocation.offset, relocation.kind, relocation.addend);
            let entry = Rel { r_offset, r_sym, r_type, r_addend };
            writer.write_relocation(self.object.format.explicit_addends, &entry);
        }
    }

    fn write_headers(&self, writer: &mut Writer<'a>) {
        writer.write_null_section_header();
        for (group, slot) in self.object.groups.iter().zip(&self.groups) {
            writer.write_comdat_section_header(
                slot.name,
                self.symbol_table_index,
                self.symbol_indices[group.signature.index()],
                slot.offset,
                slot.members.len(),
            );
        }
        for (section, slot) in self.object.sections.iter().zip(&self.sections) {
            self.write_section_headers(writer, section, slot);
        }
        writer.write_symtab_section_header(self.local_count);
        writer.write_symtab_shndx_section_header();
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }

    /// Writes the header of a section, and that of its relocations.
    fn write_section_headers(&self, writer: &mut Writer, section: &Section, slot: &SectionSlot) {
        let grouped = if section.group.is_some() { elf::SHF_GROUP } else { 0 };
        writer.write_section_header(&SectionHeader {
            name: Some(slot.name),
            sh_type: section.kind,
            sh_flags: (section.flags | grouped).into(),
            sh_addr: 0,
            sh_offset: slot.offset as u64,
            sh_size: section.size(),
            sh_link: section.link.map_or(0, |id| self.sections[id.index()].index.0),
            sh_info: 0,
            sh_addralign: section.align,
            sh_entsize: section.entry_size,
        });
        if slot.relocations_name.is_some() {
            let format = &self.object.format;
            let word = u64::from(format.address_size);
            let (sh_type, words) =
                if format.explicit_addends { (elf::SHT_RELA, 3) } else { (elf::SHT_REL, 2) };
            writer.write_section_header(&SectionHeader {
                name: slot.relocations_name,
                sh_type,
                sh_flags: (elf::SHF_INFO_LINK | grouped).into(),
                sh_addr: 0,
                sh_offset: slot.relocations_offset as u64,
                sh_size: section.relocations.len() as u64 * words * word,
                sh_link: self.symbol_table_index.0,
                sh_info: slot.index.0,
                sh_addralign: word,
                sh_entsize: words * word,
            });
        }
    }
}

/// Writes bytes and frees them part by part, so that a large section is never in memory twice.
fn write_and_free(mut bytes: Vec<u8>, writer: &mut Writer) {
    const PART: usize = 1 << 18;
    // Only a vector's end can be freed, so its start is put there.
    bytes.reverse();
    while !bytes.is_empty() {
        let rest = bytes.len().saturating_sub(PART);
        bytes[rest..].reverse();
        writer.write(&bytes[rest..]);
        bytes.truncate(rest);
        bytes.shrink_to_fit();
    }
}

fn file_align(section: &Section) -> usize {
    section.align.clamp(1, MAX_FILE_ALIGN) as usize
}
