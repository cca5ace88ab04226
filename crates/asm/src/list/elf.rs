//! Reads an ELF object or executable for a listing.

use std::fmt::Write;
use std::ops::RangeInclusive;

use gimli::RunTimeEndian;
use object::read::elf::{
    FileHeader, ProgramHeader, Rel, Rela, SectionHeader, SectionTable, Sym, SymbolTable,
};
use object::{Endianness, SectionIndex, SymbolIndex, elf};
use rustc_hash::FxHashMap;
use seaway_isa::{ARCHITECTURES, Machine};
use seaway_object::{Endian, Format};
use seaway_source::Diagnostic;

use super::code::{Code, Label, Note, Page};
use super::lines::{Additions, DebugSections, Lines};
use super::{Found, Refusal, Selection, Wanted, btf, printable, stubs};
use crate::Target;

/// Lists the code of an ELF file.
pub fn list<'s>(
    name: &str,
    bytes: &[u8],
    selection: &'s Selection,
    found: &mut Found<'s>,
    page: &mut Page,
) -> Result<(), Diagnostic> {
    let list = match bytes {
        [0x7f, b'E', b'L', b'F', elf::ELFCLASS32, ..] => list_as::<elf::FileHeader32<Endianness>>,
        [0x7f, b'E', b'L', b'F', ..] => list_as::<elf::FileHeader64<Endianness>>,
        _ => {
            let help =
                "for raw bytes give `--raw` and `--target`, and for lines of hexadecimal `--hex`";
            return Err(Diagnostic::error(format!("{name} is not an ELF file")).with_help(help));
        }
    };
    list(name, bytes, selection, found, page).map_err(|refusal| refusal.about(name))
}

fn list_as<'s, Elf: FileHeader<Endian = Endianness>>(
    name: &str,
    data: &[u8],
    selection: &'s Selection,
    found: &mut Found<'s>,
    page: &mut Page,
) -> Result<(), Refusal> {
    let header = Elf::parse(data)?;
    let endian = header.endian()?;
    let order = if header.is_big_endian() { Endian::Big } else { Endian::Little };
    let address_size = if header.is_class_64() { 8 } else { 4 };
    let format = Format {
        flags: header.e_flags(endian),
        ..Format::new(header.e_machine(endian), address_size, order, |_| None)
    };
    let target = recognise(name, &format, selection.cpu.as_deref()).map_err(Refusal::Other)?;
    let mut file = File {
        data,
        endian,
        order,
        sections: header.sections(endian, data)?,
        is_linked: header.e_type(endian) != elf::ET_REL,
        machine: target.disassembler(),
    };
    let mut heading =
        Some(format!("{name}: ELF{}, {}", 8 * address_size, target.architecture.names[0]));
    // The members of an archive that lack a symbol are passed over in silence.
    if let Some(heading) = heading.take_if(|_| selection.symbols.is_empty()) {
        page.start_file(&heading);
    }
    file.list_sections(selection, heading, found, page)?;
    if let Some(range) = selection.addresses().filter(|_| file.sections.is_empty()) {
        let segments = header.program_headers(endian, data)?.iter();
        for segment in segments
            .filter(|s| s.p_type(endian) == elf::PT_LOAD && s.p_flags(endian) & elf::PF_X != 0)
        {
            let bytes = segment
                .data(endian, data)
                .map_err(|()| Refusal::Damaged("a segment lies outside the file".into()))?;
            let address = segment.p_vaddr(endian).into();
            let _ = writeln!(page.text, "\nDisassembly of the segment at {address:#x}:");
            Code { bytes, address, ..Code::default() }.list(range.clone(), &*file.machine, page);
        }
    }
    Ok(())
}

fn recognise(name: &str, format: &Format, cpu: Option<&str>) -> Result<Target, Diagnostic> {
    let found =
        ARCHITECTURES.iter().find_map(|known| Some((known.names[0], (known.recognise)(format)?)));
    let unknown = || {
        Diagnostic::error(format!(
            "{name} is for ELF machine {}, which has no disassembler here",
            format.machine
        ))
    };
    let (architecture, own_cpu) = found.ok_or_else(unknown)?;
    let id = cpu.unwrap_or_default();
    if !id.is_empty() && !id.starts_with(':') {
        return Target::find(architecture, cpu);
    }
    let target = Target::find(architecture, Some(own_cpu)).map_err(|_| {
        let flags = format.flags;
        Diagnostic::error(format!(
            "{name} is for {own_cpu} (e_flags {flags:#x}), which has no disassembler here"
        ))
        .with_help("`--cpu` reads it as the code of another")
    })?;
    target.with_features(id)
}

struct File<'a, Elf: FileHeader> {
    data: &'a [u8],
    endian: Endianness,
    order: Endian,
    sections: SectionTable<'a, Elf>,
    is_linked: bool,
    machine: Box<dyn Machine>,
}

impl<'a, Elf: FileHeader<Endian = Endianness>> File<'a, Elf> {
    fn list_sections<'s>(
        &mut self,
        selection: &'s Selection,
        mut heading: Option<String>,
        found: &mut Found<'s>,
        page: &mut Page,
    ) -> Result<(), Refusal> {
        let (labels, relocations) = (self.labels()?, self.relocations()?);
        let mut everywhere: Vec<_> =
            labels.iter().flatten().filter(|_| self.is_linked).cloned().collect();
        everywhere.sort_by_key(|label| label.address);
        for (section, labels) in self.sections.iter().zip(&labels) {
            let address = section.sh_addr(self.endian).into();
            let bytes = section.data(self.endian, self.data).unwrap_or_default();
            for label in labels {
                self.machine.preview_data(&label.name, label.bytes(address, bytes).unwrap_or(&[]));
            }
        }
        let starts = self.starts();
        let mut lines = if selection.lines { self.lines(&starts)? } else { Lines::default() };
        for (index, section) in self.sections.enumerate() {
            let (name, bytes) = (self.name(section)?, self.bytes(section)?);
            let (address, labels) = (section.sh_addr(self.endian).into(), &labels[index.0]);
            let named = selection.sections.iter().find(|wanted| **wanted == name);
            found.extend(named.map(|name| (Wanted::Section, name.as_str())));
            if named.is_none() && !selection.sections.is_empty() {
                continue;
            }
            if named.is_none() && !is_code::<Elf>(section, self.endian) {
                let is_whole =
                    selection.symbols.is_empty() && selection.addresses() == Some(0..=u64::MAX);
                for label in labels.iter().filter(|_| is_whole) {
                    self.describe_data(label, address, bytes, &mut page.text);
                }
                continue;
            }
            let ranges = ranges(selection, address, bytes.len() as u64, labels, found);
            if ranges.is_empty() {
                continue;
            }
            heading.take().inspect(|heading| page.start_file(heading));
            let _ = writeln!(page.text, "\nDisassembly of section {name}:");
            let sources =
                lines.notes(starts[index.0], bytes.len() as u64, address, selection.source);
            let code = Code {
                bytes,
                address,
                labels,
                relocations: &relocations[index.0],
                sources: &sources,
                elsewhere: if self.is_linked { &everywhere } else { labels },
                is_linked: self.is_linked,
                is_image: false,
            };
            ranges.into_iter().for_each(|range| code.list(range, &*self.machine, page));
        }
        Ok(())
    }

    fn name(&self, section: &Elf::SectionHeader) -> Result<String, Refusal> {
        Ok(printable(self.sections.section_name(self.endian, section)?))
    }

    fn bytes(&self, section: &Elf::SectionHeader) -> Result<&'a [u8], Refusal> {
        section.data(self.endian, self.data).or_else(|_| {
            Err(Refusal::Damaged(format!(
                "the section {} lies outside the file",
                self.name(section)?
            )))
        })
    }

    /// Where each section starts for the line tables. In an object all code starts at 0, and so
    /// is told apart by laying it end to end.
    fn starts(&self) -> Vec<u64> {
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

    fn lines(&self, starts: &[u64]) -> Result<Lines, Refusal> {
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
            let entry =
                debug.get_mut(&self.name(section)?).filter(|entry| std::ptr::eq(entry.0, bytes));
            entry.into_iter().zip([additions]).for_each(|(entry, additions)| entry.1 = additions);
        }
        let endian =
            if self.order == Endian::Big { RunTimeEndian::Big } else { RunTimeEndian::Little };
        Lines::read(&debug, endian, size_of::<Elf::Word>() as u8)
            .map_err(|error| Refusal::Damaged(format!("its line table: {error}")))
    }

    /// Shows data that the architecture knows the shape of.
    fn describe_data(&self, label: &Label, address: u64, section: &[u8], out: &mut String) {
        if let Some(bytes) = label.bytes(address, section)
            && let Some(text) = self.machine.describe_data(&label.name, bytes)
        {
            let _ =
                writeln!(out, "\n{:016x} <{}>:\n{}", label.address, label.name, text.trim_end());
        }
    }

    /// The labels of each section, in order.
    fn labels(&self) -> Result<Vec<Vec<Label>>, Refusal> {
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

    /// The relocations of each section of code, in order and in words.
    fn relocations(&self) -> Result<Vec<Vec<Note>>, Refusal> {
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
    fn each_relocation(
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
    fn each_entry(
        &self,
        table: &Elf::SectionHeader,
        symbols: &mut SymbolTable<'a, Elf>,
        mut visit: impl FnMut(Entry, &SymbolTable<'a, Elf>) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let (endian, link) = (self.endian, table.link(self.endian));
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
    fn target_name(&self, entry: Entry, symbols: &SymbolTable<'a, Elf>) -> Result<String, Refusal> {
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
struct Entry {
    offset: u64,
    kind: u32,
    symbol: SymbolIndex,
    addend: i64,
}

/// The parts of a section that are selected.
fn ranges<'s>(
    selection: &'s Selection,
    address: u64,
    size: u64,
    labels: &[Label],
    found: &mut Found<'s>,
) -> Vec<RangeInclusive<u64>> {
    let end = address.saturating_add(size);
    let mut parts = Vec::from_iter(selection.symbols.is_empty().then_some(address..end));
    for label in labels {
        let Some(name) = selection.symbols.iter().find(|name| **name == label.name) else {
            continue;
        };
        found.insert((Wanted::Symbol, name));
        let next = labels.get(labels.partition_point(|other| other.address <= label.address));
        parts.push(match label.size {
            0 => label.address..next.map_or(end, |next| next.address),
            size => label.address..label.address.saturating_add(size),
        });
    }
    parts.dedup();
    let clipped = |part: std::ops::Range<u64>| {
        let last = part.end.min(selection.stop.unwrap_or(u64::MAX)).checked_sub(1)?;
        Some(part.start.max(selection.start)..=last).filter(|range| !range.is_empty())
    };
    parts.into_iter().filter_map(clipped).collect()
}

fn is_code<Elf: FileHeader<Endian = Endianness>>(
    section: &Elf::SectionHeader,
    endian: Endianness,
) -> bool {
    section.sh_flags(endian).into() & u64::from(elf::SHF_EXECINSTR) != 0
}
