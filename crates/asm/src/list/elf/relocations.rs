//! Reads an ELF file's relocations, and puts them in words.

use std::fmt::Write;

use object::read::elf::{FileHeader, Rel, Rela, SectionHeader, Sym, SymbolTable};
use object::{Endianness, SectionIndex, SymbolIndex, elf};
use rustc_hash::FxHashMap;

use super::{File, is_code};
use crate::list::code::Note;
use crate::list::{Refusal, btf, printable};

impl<'a, Elf: FileHeader<Endian = Endianness>> File<'a, Elf> {
    /// The relocations of each section of code, in order and in words.
    pub(super) fn relocations(&self) -> Result<Vec<Vec<Note>>, Refusal> {
        let mut all = vec![Vec::new(); self.sections.len()];
        let is_wanted = |section: &Elf::SectionHeader| is_code::<Elf>(section, self.endian);
        self.each_relocation(is_wanted, |patched, entry, symbols| {
            let target = self.target_name(entry, symbols)?;
            let text = match self.machine.relocation_name(entry.kind) {
                Some(name) => [name, "  ", &target].concat(),
                None => format!("relocation {}  {target}", entry.kind),
            };
            all[patched.0].push((entry.offset, text));
            Ok(())
        })?;
        let named = |name: &[u8]| self.sections.section_by_name(self.endian, name);
        if let Some(((_, types), (_, extension))) = named(b".BTF").zip(named(b".BTF.ext")) {
            let names = self.sections.enumerate().map(|(index, it)| Ok((self.name(it)?, index)));
            let indices = names.collect::<Result<FxHashMap<_, _>, Refusal>>()?;
            for (name, note) in
                btf::relocations(self.bytes(types)?, self.bytes(extension)?, self.order)
            {
                if let Some(index) = indices.get(&name) {
                    all[index.0].push(note);
                }
            }
        }
        all.iter_mut().for_each(|list| list.sort_by_key(|note: &Note| note.0));
        Ok(all)
    }

    /// Visits the relocations of the sections that are wanted.
    pub(super) fn each_relocation(
        &self,
        is_wanted: impl Fn(&Elf::SectionHeader) -> bool,
        mut visit: impl FnMut(SectionIndex, Entry, &SymbolTable<'a, Elf>) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let mut symbols = SymbolTable::default();
        for table in self.sections.iter() {
            let patched = table.info_link(self.endian);
            if matches!(table.sh_type(self.endian), elf::SHT_REL | elf::SHT_RELA)
                && patched.0 != 0
                && is_wanted(self.sections.section(patched)?)
            {
                self.each_entry(table, &mut symbols, |entry, symbols| {
                    visit(patched, entry, symbols)
                })?;
            }
        }
        Ok(())
    }

    /// Visits one table of relocations. `symbols` is kept from table to table.
    pub(super) fn each_entry(
        &self,
        table: &Elf::SectionHeader,
        symbols: &mut SymbolTable<'a, Elf>,
        mut visit: impl FnMut(Entry, &SymbolTable<'a, Elf>) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let endian = self.endian;
        let link = table.link(self.endian);
        if symbols.section() != link && link.0 != 0 {
            *symbols = self.sections.symbol_table_by_index(endian, self.data, link)?;
        }
        let explicit =
            table.rela(endian, self.data)?.into_iter().flat_map(|table| table.0).map(|it| {
                let addend = it.r_addend(endian).into();
                (it.r_offset(endian), it.r_type(endian, false), it.r_sym(endian, false), addend)
            });
        let implicit = table.rel(endian, self.data)?.into_iter().flat_map(|table| table.0);
        let implicit =
            implicit.map(|it| (it.r_offset(endian), it.r_type(endian), it.r_sym(endian), 0));
        explicit.chain(implicit).try_for_each(|(offset, kind, symbol, addend)| {
            let symbol = SymbolIndex(symbol as usize);
            visit(Entry { offset: offset.into(), kind, symbol, addend }, symbols)
        })
    }

    /// A relocation's symbol and its addend.
    pub(super) fn target_name(
        &self,
        entry: Entry,
        symbols: &SymbolTable<'a, Elf>,
    ) -> Result<String, Refusal> {
        let mut text = self.symbol_name(symbols, entry.symbol)?;
        if entry.addend != 0 {
            let sign = if entry.addend < 0 { '-' } else { '+' };
            let _ = write!(text, "{sign}{:#x}", entry.addend.unsigned_abs());
        }
        Ok(text)
    }

    fn symbol_name(
        &self,
        symbols: &SymbolTable<'a, Elf>,
        index: SymbolIndex,
    ) -> Result<String, Refusal> {
        if index.0 == 0 {
            return Ok("*ABS*".to_owned());
        }
        let symbol = symbols.symbol(index)?;
        let section: Option<SectionIndex> = symbols.symbol_section(self.endian, symbol, index)?;
        Ok(printable(match section.filter(|_| symbol.st_type() == elf::STT_SECTION) {
            Some(section) => {
                self.sections.section_name(self.endian, self.sections.section(section)?)?
            }
            None => symbols.symbol_name(self.endian, symbol)?,
        }))
    }
}

/// A relocation.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub offset: u64,
    kind: u32,
    pub symbol: SymbolIndex,
    pub addend: i64,
}
