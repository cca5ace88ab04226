//! Lists the sections or the segments of an ELF object or executable.

mod debug;
mod labels;
mod relocations;

use std::fmt::Write;
use std::ops::RangeInclusive;

use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable};
use object::{Endianness, elf};
use seaway_isa::{ARCHITECTURES, Machine};
use seaway_object::{Endian, Format};
use seaway_source::Diagnostic;

use super::code::{Code, Label, Page};
use super::lines::Lines;
use super::{Found, Refusal, Selection, Wanted, printable};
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
        let labels = self.labels()?;
        let relocations = self.relocations()?;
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
            let name = self.name(section)?;
            let bytes = self.bytes(section)?;
            let address = section.sh_addr(self.endian).into();
            let labels = &labels[index.0];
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

    /// Shows data that the architecture knows the shape of.
    fn describe_data(&self, label: &Label, address: u64, section: &[u8], out: &mut String) {
        if let Some(bytes) = label.bytes(address, section)
            && let Some(text) = self.machine.describe_data(&label.name, bytes)
        {
            let _ =
                writeln!(out, "\n{:016x} <{}>:\n{}", label.address, label.name, text.trim_end());
        }
    }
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
