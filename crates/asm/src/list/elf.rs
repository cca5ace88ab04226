//! Reads an ELF object or executable for a listing.

use std::fmt::Write;

use object::read::elf::{
    FileHeader, ProgramHeader, Rel, Rela, SectionHeader, SectionTable, Sym, SymbolTable,
};
use object::{Endianness, SectionIndex, SymbolIndex, elf};
use seaway_isa::{ARCHITECTURES, Machine};
use seaway_object::{Endian, Format};
use seaway_source::Diagnostic;

use super::{Code, Label};
use crate::Target;

/// Why a file cannot be listed.
enum Refusal {
    Damaged(String),
    Other(Diagnostic),
}

impl From<object::Error> for Refusal {
    fn from(error: object::Error) -> Self {
        Self::Damaged(error.to_string().replacen("Invalid", "bad", 1))
    }
}

/// Lists the code of an ELF file. Its header names the CPU, unless `cpu` does. That may also
/// bring features after a colon, with or without a name before it.
pub fn list_elf(name: &str, bytes: &[u8], cpu: Option<&str>) -> Result<String, Diagnostic> {
    let listing = match bytes {
        [0x7f, b'E', b'L', b'F', elf::ELFCLASS32, ..] => {
            list::<elf::FileHeader32<Endianness>>(name, bytes, cpu)
        }
        [0x7f, b'E', b'L', b'F', ..] => list::<elf::FileHeader64<Endianness>>(name, bytes, cpu),
        _ => {
            let help =
                "for raw bytes give `--raw` and `--target`, and for lines of hexadecimal `--hex`";
            return Err(Diagnostic::error(format!("{name} is not an ELF file")).with_help(help));
        }
    };
    listing.map_err(|refusal| match refusal {
        Refusal::Damaged(what) => {
            Diagnostic::error(format!("{name} is cut short or damaged: {what}"))
        }
        Refusal::Other(diagnostic) => diagnostic,
    })
}

fn list<Elf: FileHeader<Endian = Endianness>>(
    name: &str,
    data: &[u8],
    cpu: Option<&str>,
) -> Result<String, Refusal> {
    let header = Elf::parse(data)?;
    let endian = header.endian()?;
    let order = if header.is_big_endian() { Endian::Big } else { Endian::Little };
    let address_size = if header.is_class_64() { 8 } else { 4 };
    let format = Format {
        flags: header.e_flags(endian),
        ..Format::new(header.e_machine(endian), address_size, order, |_| None)
    };
    let target = recognise(name, &format, cpu).map_err(Refusal::Other)?;
    let mut file = File {
        data,
        endian,
        sections: header.sections(endian, data)?,
        is_linked: header.e_type(endian) != elf::ET_REL,
        machine: target.disassembler(),
    };
    let mut out = format!("{name}: ELF{}, {}\n", 8 * address_size, target.architecture.names[0]);
    file.list_sections(&mut out)?;
    if file.sections.is_empty() {
        let segments = header.program_headers(endian, data)?.iter();
        for segment in segments
            .filter(|s| s.p_type(endian) == elf::PT_LOAD && s.p_flags(endian) & elf::PF_X != 0)
        {
            let bytes = segment
                .data(endian, data)
                .map_err(|()| Refusal::Damaged("a segment lies outside the file".into()))?;
            let address = segment.p_vaddr(endian).into();
            let _ = writeln!(out, "\nDisassembly of the segment at {address:#x}:");
            Code { is_image: false, bytes, address, labels: &[], relocations: &[], elsewhere: &[] }
                .list(&*file.machine, &mut out);
        }
    }
    Ok(out)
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
    sections: SectionTable<'a, Elf>,
    is_linked: bool,
    machine: Box<dyn Machine>,
}

impl<'a, Elf: FileHeader<Endian = Endianness>> File<'a, Elf> {
    fn list_sections(&mut self, out: &mut String) -> Result<(), Refusal> {
        let (labels, relocations) = (self.labels()?, self.relocations()?);
        for (section, labels) in self.sections.iter().zip(&labels) {
            let address = section.sh_addr(self.endian).into();
            let bytes = section.data(self.endian, self.data).unwrap_or_default();
            for label in labels {
                self.machine.preview_data(&label.name, label.bytes(address, bytes).unwrap_or(&[]));
            }
        }
        let mut everywhere: Vec<_> =
            labels.iter().flatten().filter(|_| self.is_linked).cloned().collect();
        everywhere.sort_by_key(|label| label.address);
        for (index, section) in self.sections.enumerate() {
            let name = printable(self.sections.section_name(self.endian, section)?);
            let outside = |_| Refusal::Damaged(format!("the section {name} lies outside the file"));
            let bytes = section.data(self.endian, self.data).map_err(outside)?;
            let (address, labels) = (section.sh_addr(self.endian).into(), &labels[index.0]);
            if !is_code::<Elf>(section, self.endian) {
                labels.iter().for_each(|label| self.describe_data(label, address, bytes, out));
            } else if !bytes.is_empty() {
                let _ = writeln!(out, "\nDisassembly of section {name}:");
                let elsewhere = if self.is_linked { &everywhere } else { labels };
                Code {
                    is_image: false,
                    bytes,
                    address,
                    labels,
                    relocations: &relocations[index.0],
                    elsewhere,
                }
                .list(&*self.machine, out);
            }
        }
        Ok(())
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
            if !name.is_empty()
                && !matches!(symbol.st_type(), elf::STT_SECTION | elf::STT_FILE | elf::STT_TLS)
            {
                let data = if symbol.st_type() == elf::STT_OBJECT {
                    symbol.st_size(self.endian).into()
                } else {
                    0
                };
                list.push(Label { address: symbol.st_value(self.endian).into(), name, data });
            }
        }
        labels.iter_mut().for_each(|list| list.sort_by_key(|label| label.address));
        Ok(labels)
    }

    /// The relocations of each section of code, in order and in words.
    fn relocations(&self) -> Result<Vec<Vec<(u64, String)>>, Refusal> {
        let (endian, mut all) = (self.endian, vec![Vec::new(); self.sections.len()]);
        let mut symbols = SymbolTable::default();
        for section in self.sections.iter() {
            let (entries, link): (Vec<_>, _) =
                if let Some((entries, link)) = section.rela(endian, self.data)? {
                    let fields = |r: &Elf::Rela| {
                        (
                            r.r_offset(endian).into(),
                            r.r_type(endian, false),
                            r.r_sym(endian, false),
                            r.r_addend(endian).into(),
                        )
                    };
                    (entries.iter().map(fields).collect(), link)
                } else if let Some((entries, link)) = section.rel(endian, self.data)? {
                    (
                        entries
                            .iter()
                            .map(|r| {
                                (r.r_offset(endian).into(), r.r_type(endian), r.r_sym(endian), 0i64)
                            })
                            .collect(),
                        link,
                    )
                } else {
                    continue;
                };
            let patched = section.info_link(endian);
            if patched.0 == 0 || !is_code::<Elf>(self.sections.section(patched)?, endian) {
                continue;
            }
            if symbols.section() != link {
                symbols = self.sections.symbol_table_by_index(endian, self.data, link)?;
            }
            for (offset, kind, symbol, addend) in entries {
                let mut text = self
                    .machine
                    .relocation_name(kind)
                    .map_or_else(|| format!("relocation {kind}"), str::to_owned);
                let _ =
                    write!(text, "  {}", self.symbol_name(&symbols, SymbolIndex(symbol as usize))?);
                if addend != 0 {
                    let _ = write!(
                        text,
                        "{}{:#x}",
                        if addend < 0 { '-' } else { '+' },
                        addend.unsigned_abs()
                    );
                }
                all[patched.0].push((offset, text));
            }
        }
        all.iter_mut().for_each(|list| list.sort_by_key(|&(offset, _): &(u64, String)| offset));
        Ok(all)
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

impl Label {
    /// The data that it names, in a section that lies at `address`.
    fn bytes<'a>(&self, address: u64, section: &'a [u8]) -> Option<&'a [u8]> {
        section.get(self.address.wrapping_sub(address) as usize..)?.get(..self.data as usize)
    }
}

fn is_code<Elf: FileHeader<Endian = Endianness>>(
    section: &Elf::SectionHeader,
    endian: Endianness,
) -> bool {
    section.sh_flags(endian).into() & u64::from(elf::SHF_EXECINSTR) != 0
}

/// A name from a file, in which no control character can start a line or steer a terminal.
fn printable(name: &[u8]) -> String {
    String::from_utf8_lossy(name).replace(char::is_control, "\u{fffd}")
}
