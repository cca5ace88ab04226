//! Finds an ELF file's debug sections, and what its relocations add to them.

use gimli::RunTimeEndian;
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{Endianness, SectionIndex, elf};
use rustc_hash::FxHashMap;
use seaway_object::Endian;
use seaway_source::Diagnostic;

use super::{File, is_code};
use crate::list::Refusal;
use crate::list::lines::{Additions, DebugSections, Lines};

impl<Elf: FileHeader<Endian = Endianness>> File<'_, Elf> {
    /// Where each section starts for the line tables. In an object all code starts at 0, and so
    /// is told apart by laying it end to end.
    pub(super) fn starts(&self) -> Vec<u64> {
        let mut end = 0u64;
        let start = |section: &Elf::SectionHeader| {
            if self.is_linked || !is_code::<Elf>(section, self.endian) {
                return section.sh_addr(self.endian).into();
            }
            let next = end.wrapping_add(section.sh_size(self.endian).into()).wrapping_add(1);
            std::mem::replace(&mut end, next)
        };
        self.sections.iter().map(start).collect()
    }

    pub(super) fn lines(&self, starts: &[u64]) -> Result<Lines, Refusal> {
        let mut debug = DebugSections::default();
        for section in self.sections.iter() {
            let name = self.name(section)?;
            if !name.starts_with(".debug_") {
                continue;
            }
            if section.sh_flags(self.endian).into() & u64::from(elf::SHF_COMPRESSED) != 0 {
                let error = Diagnostic::error(format!("the section {name} is compressed"));
                let help = "`objcopy --decompress-debug-sections` makes its lines readable";
                return Err(Refusal::Other(error.with_help(help)));
            }
            debug.entry(name).or_insert((self.bytes(section)?, Additions::default()));
        }
        let is_debug = |section: &_| {
            !self.is_linked && self.name(section).is_ok_and(|name| name.starts_with(".debug_"))
        };
        let mut additions = FxHashMap::<usize, Additions>::default();
        self.each_relocation(is_debug, |patched, entry, symbols| {
            let Ok(symbol) = symbols.symbol(entry.symbol) else { return Ok(()) };
            let home = symbols.symbol_section(self.endian, symbol, entry.symbol)?;
            let start = home.and_then(|home| starts.get(home.0)).copied().unwrap_or(0);
            let value = start.wrapping_add(symbol.st_value(self.endian).into());
            additions
                .entry(patched.0)
                .or_default()
                .0
                .insert(entry.offset, value.wrapping_add_signed(entry.addend));
            Ok(())
        })?;
        for (index, additions) in additions {
            let section = self.sections.section(SectionIndex(index))?;
            let bytes = self.bytes(section)?;
            if let Some((own, known)) = debug.get_mut(&self.name(section)?)
                && std::ptr::eq(*own, bytes)
            {
                *known = additions;
            }
        }
        let endian =
            if self.order == Endian::Big { RunTimeEndian::Big } else { RunTimeEndian::Little };
        Lines::read(&debug, endian, size_of::<Elf::Word>() as u8)
            .map_err(|error| Refusal::Damaged(format!("its line table: {error}")))
    }
}
