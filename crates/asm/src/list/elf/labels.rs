//! Makes labels of an ELF file's symbols and stubs.

use object::read::elf::{FileHeader, SectionHeader, Sym, SymbolTable};
use object::{Endianness, elf};
use rustc_hash::FxHashMap;

use super::File;
use crate::list::code::Label;
use crate::list::{Refusal, printable, stubs};

impl<Elf: FileHeader<Endian = Endianness>> File<'_, Elf> {
    /// The labels of each section, in order.
    pub(super) fn labels(&self) -> Result<Vec<Vec<Label>>, Refusal> {
        let mut table = self.sections.symbols(self.endian, self.data, elf::SHT_SYMTAB)?;
        if table.is_empty() {
            table = self.sections.symbols(self.endian, self.data, elf::SHT_DYNSYM)?;
        }
        let mut labels = vec![Vec::new(); self.sections.len()];
        for (index, symbol) in table.enumerate() {
            let name = printable(table.symbol_name(self.endian, symbol)?);
            let Some(section) = table.symbol_section(self.endian, symbol, index)? else { continue };
            let missing = || {
                Refusal::Damaged(format!("the symbol {name} lies in a section that is not there"))
            };
            let list = labels.get_mut(section.0).ok_or_else(missing)?;
            // Assemblers make these for themselves, or to tell code from data.
            let is_internal = name.starts_with(".L") && name.contains(' ')
                || matches!(name.as_str(), "$x" | "$d")
                || name.starts_with("$xrv");
            if !name.is_empty()
                && !is_internal
                && !matches!(symbol.st_type(), elf::STT_SECTION | elf::STT_FILE | elf::STT_TLS)
            {
                list.push(Label {
                    address: symbol.st_value(self.endian).into(),
                    name,
                    size: symbol.st_size(self.endian).into(),
                    is_data: symbol.st_type() == elf::STT_OBJECT,
                });
            }
        }
        if self.is_linked {
            self.add_stubs(&mut labels)?;
        }
        labels.iter_mut().for_each(|list| list.sort_by_key(|label| label.address));
        Ok(labels)
    }

    fn add_stubs(&self, labels: &mut [Vec<Label>]) -> Result<(), Refusal> {
        let mut slots = FxHashMap::default();
        for table in self.sections.iter() {
            if matches!(&*self.name(table)?, ".rela.plt" | ".rel.plt" | ".rela.iplt") {
                self.each_entry(table, &mut SymbolTable::default(), |entry, symbols| {
                    slots.insert(entry.offset, self.target_name(entry, symbols)?);
                    Ok(())
                })?;
            }
        }
        for (section, labels) in self.sections.iter().zip(labels) {
            if matches!(&*self.name(section)?, ".plt" | ".iplt") {
                let address = section.sh_addr(self.endian).into();
                labels.extend(stubs::labels(self.bytes(section)?, address, &slots, &*self.machine));
            }
        }
        Ok(())
    }
}
