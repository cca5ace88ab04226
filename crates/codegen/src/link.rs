//! Gathers a module's routines and data into one relocatable object.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use seaway_ir::{Data, DataId, FunctionId, Module, Position, Storage, Symbol};
use seaway_isa::{Patch, Takes};
use seaway_object::dwarf::{
    Frame, FrameTable, LineFile, LineRow, LineSequence, LineTable, Subprogram, Unit,
};
use seaway_object::{
    Binding, Endian, Format, Object, Place, Relocation, SectionId, SymbolId, Target, elf,
};

use crate::backend::Backend;
use crate::buffer::{Constant, OpenField, Reference, Routine};
use crate::names::Names;
use crate::sections::{Datum, Home, needed_data};
use crate::{Error, Options, Output, pages};

/// `DW_LANG_C99`, under which debuggers show names as they are.
const LANGUAGE: u16 = 0xc;

/// The routines of a module, in the order in which they are laid out.
pub(crate) struct Routines {
    /// [`Reference::Enter`] names the entry routine, and its first label is [`Reference::Trap`].
    pub all: Vec<(Reference, Routine)>,
    pub names: Names,
}

pub(crate) fn link<B: Backend>(
    backend: &B,
    module: &Module,
    routines: &Routines,
    options: &Options,
) -> Result<Output, Error> {
    let mut linker = Linker {
        backend,
        object: Object::new(backend.format()),
        module,
        names: &routines.names,
        sections: FxHashMap::default(),
        symbols: FxHashMap::default(),
        placed: FxHashMap::default(),
    };
    if backend.has_standard_sections() {
        let text = linker.section(Home::TEXT);
        linker.object[text].align = 1 << B::ALIGNMENTS.0;
        linker.section(Home::CONSTANTS);
        linker.object.section_named(".note.GNU-stack");
    }
    let code: Vec<Placed<'_>> = routines
        .all
        .iter()
        .map(|(reference, routine)| linker.add_code(*reference, routine))
        .collect();
    let data = needed_data(module, routines);
    for &datum in &data {
        linker.add_datum(datum);
    }
    for placed in &code {
        linker.relocate_code(placed);
    }
    for datum in data {
        if let Datum::Data(id) = datum {
            linker.relocate_data(id)?;
        }
    }
    let mut functions = SecondaryMap::<FunctionId, Option<SymbolId>>::new();
    for id in module.functions.keys() {
        functions[id] = linker.symbols.get(&Reference::Symbol(Symbol::Function(id))).copied();
    }
    let mut object = linker.object;
    backend.finish(&mut object);
    if options.unwind_tables {
        let frame = |it: &Placed<'_>| {
            Frame::new(it.section, it.start, it.size(), it.routine.unwinding.clone())
        };
        object.add_frames(
            FrameTable::Runtime,
            &B::FRAMES,
            &code.iter().map(frame).collect::<Vec<_>>(),
        )?;
    }
    if let Some(directory) = &options.debug_directory {
        object.add_debug_unit(&debug_unit(module, &code, directory))?;
    }
    Ok(Output { object, functions, unchecked: Vec::new(), listing: None, module: None })
}

/// A routine in its section.
struct Placed<'a> {
    reference: Reference,
    routine: &'a Routine,
    section: SectionId,
    start: u64,
}

impl Placed<'_> {
    fn size(&self) -> u64 {
        self.routine.text.bytes.len() as u64
    }
}

fn debug_unit(module: &Module, code: &[Placed<'_>], directory: &str) -> Unit {
    let mut sequences = Vec::new();
    let mut subprograms = Vec::new();
    for placed @ &Placed { section, start, .. } in
        code.iter().filter(|it| !it.routine.lines.is_empty())
    {
        let row = |&(at, Position { file, line, column }): &(u32, Position)| {
            LineRow::new(start + u64::from(at), file.into(), line, column.into())
        };
        let rows = placed.routine.lines.iter().map(row).collect();
        sequences.push(LineSequence { section, rows, end: start + placed.size() });
        if let Reference::Symbol(Symbol::Function(id)) = placed.reference {
            let name = module.functions[id].name.clone();
            subprograms.push(Subprogram { name, section, start, size: placed.size() });
        }
    }

    let file =
        |name: &String| LineFile { directory: directory.to_owned(), name: name.clone(), md5: None };
    let files = module.files.iter().map(file).collect();
    Unit {
        producer: concat!("Seaway ", env!("CARGO_PKG_VERSION")).into(),
        language: LANGUAGE,
        lines: LineTable::of_sources(files, sequences),
        subprograms,
    }
}

struct Linker<'a, B> {
    backend: &'a B,
    object: Object,
    module: &'a Module,
    names: &'a Names,
    sections: FxHashMap<&'a str, SectionId>,
    symbols: FxHashMap<Reference, SymbolId>,
    placed: FxHashMap<Datum, (SectionId, u64)>,
}

impl<'a, B: Backend> Linker<'a, B> {
    fn section(&mut self, home: Home<'a>) -> SectionId {
        let add = || self.object.add_section(seaway_object::Section::named(home.name));
        let id = *self.sections.entry(home.name).or_insert_with(add);
        self.object[id].flags |= home.elf_flags();
        id
    }

    fn define(&mut self, reference: Reference, kind: u8, place: Place, value: u64, size: u64) {
        let binding =
            if self.names.is_outside(reference) { Binding::Global } else { Binding::Local };
        let symbol = seaway_object::Symbol::new(self.names.symbol(reference), place, value);
        let id = self.object.add_symbol(seaway_object::Symbol { binding, kind, size, ..symbol });
        self.symbols.insert(reference, id);
    }

    fn add_code<'r>(&mut self, reference: Reference, routine: &'r Routine) -> Placed<'r> {
        let section = self.section(Home::of_code(self.module, reference));
        let text = &mut self.object[section];
        text.align = text.align.max(1 << routine.alignment);
        let padding = text.bytes.len().wrapping_neg() % (1 << routine.alignment);
        self.backend.pad(&mut text.bytes, padding);
        if routine.stays_in_page {
            text.align = text.align.max(pages::PAGE as u64);
            let padding = pages::padding(text.bytes.len(), routine.text.bytes.len());
            self.backend.pad(&mut text.bytes, padding);
        }
        let placed = Placed { reference, routine, section, start: text.bytes.len() as u64 };
        text.bytes.extend_from_slice(&routine.text.bytes);
        self.define(reference, elf::STT_FUNC, Place::Section(section), placed.start, placed.size());
        if reference == Reference::Enter {
            let start = placed.start + u64::from(routine.labels[0]);
            self.define(Reference::Trap, elf::STT_FUNC, Place::Section(section), start, 0);
        }
        placed
    }

    fn add_datum(&mut self, datum: Datum) {
        let id = match datum {
            Datum::Data(id) => id,
            Datum::Constant(Constant { bytes, size }) => {
                let (section, start) = self.align(Home::CONSTANTS, size.into());
                self.object[section].bytes.extend_from_slice(&bytes[..size.into()]);
                self.placed.insert(datum, (section, start));
                return;
            }
        };
        let data = &self.module.data[id];
        let reference = Reference::Symbol(Symbol::Data(id));
        if data.storage == Storage::Common {
            return self.define(
                reference,
                elf::STT_OBJECT,
                Place::Common,
                data.align.into(),
                data.size(),
            );
        }
        if data.is_mergeable {
            return self.add_mergeable(reference, data);
        }
        let (section, start) = self.align(Home::of_data(data), data.align.into());
        let is_big_endian = self.object.format.endian == Endian::Big;
        match &mut self.object[section] {
            zeros if zeros.kind == elf::SHT_NOBITS => zeros.zeros += data.size(),
            section => {
                data.items.iter().for_each(|item| item.write(&mut section.bytes, is_big_endian))
            }
        }
        self.placed.insert(datum, (section, start));
        let kind =
            if data.storage == Storage::ThreadLocal { elf::STT_TLS } else { elf::STT_OBJECT };
        if data.is_exported
            || kind == elf::STT_TLS
            || !self.names.symbol(reference).starts_with(".L")
        {
            self.define(reference, kind, Place::Section(section), start, data.size());
        }
    }

    /// It is the one entry of a section. An offset from that section might lie outside the entry,
    /// so relocations name its symbol.
    fn add_mergeable(&mut self, reference: Reference, data: &Data) {
        let mut section = seaway_object::Section::named(".rodata.table");
        section.bytes = data.image(self.object.format.endian == Endian::Big);
        section.align = data.align.into();
        section.entry_size = data.size().next_multiple_of(section.align);
        section.bytes.resize(section.entry_size as usize, 0);
        section.flags |= elf::SHF_MERGE;
        let place = Place::Section(self.object.add_section(section));
        self.define(reference, elf::STT_OBJECT, place, 0, data.size());
    }

    /// Pads a section, and gives it with its size.
    fn align(&mut self, home: Home<'a>, align: u64) -> (SectionId, u64) {
        let id = self.section(home);
        let section = &mut self.object[id];
        let start = section.size().next_multiple_of(align);
        section.align = section.align.max(align);
        match section.kind {
            elf::SHT_NOBITS => section.zeros = start,
            _ => section.bytes.resize(start as usize, 0),
        }
        (id, start)
    }

    fn relocate_code(&mut self, &Placed { routine, section, start, .. }: &Placed<'_>) {
        let Format { endian, explicit_addends, .. } = self.object.format;
        for &OpenField { offset, fixup, target, addend } in &routine.fixups {
            let offset = start + u64::from(offset);
            let is_distance = fixup.takes == Takes::Distance && !fixup.names_entry;
            if let Some(to) = self.local_offset(target, section).filter(|_| is_distance) {
                let bytes = &mut self.object[section].bytes[offset as usize..];
                // What is out of reach is left to the linker, which has stubs for that.
                if fixup
                    .apply(Patch { bytes, endian }, offset, to.wrapping_add_signed(addend))
                    .is_ok()
                {
                    continue;
                }
            }
            let (target, at) = match target {
                Reference::Constant(at) => {
                    self.in_section(Datum::Constant(routine.constants[at as usize]))
                }
                other => self.resolve(other, fixup.takes == Takes::ThreadLocal),
            };
            let addend = at + addend;
            let section = &mut self.object[section];
            if !explicit_addends {
                let patch = Patch { bytes: &mut section.bytes[offset as usize..], endian };
                (fixup.fill)(patch, addend)
                    .unwrap_or_else(|_| unreachable!("it holds any address"));
            }
            section.relocations.push(Relocation { offset, kind: fixup.relocation, target, addend });
        }
    }

    fn relocate_data(&mut self, id: DataId) -> Result<(), Error> {
        for (offset, symbol, addend) in self.module.data[id].addresses() {
            let (section, start) = self.placed[&Datum::Data(id)];
            let offset = start + offset;
            let is_aligned = self.module.data[id].align >= 8 && offset.is_multiple_of(8);
            let datum = seaway_object::Datum { size: 8, relative: false, aligned: is_aligned };
            let kind = (self.object.format.data_relocation)(datum);
            let kind = kind.ok_or(seaway_object::Error::NoRelocation(datum))?;
            let (target, at) = self.resolve(Reference::Symbol(symbol), false);
            let addend = at.wrapping_add(addend);
            self.object[section].relocations.push(Relocation { offset, kind, target, addend });
        }
        Ok(())
    }

    /// Where a routine is in a section, if no other object can stand in for it.
    fn local_offset(&self, reference: Reference, section: SectionId) -> Option<u64> {
        let symbol = &self.object[*self.symbols.get(&reference)?];
        (symbol.binding == Binding::Local && symbol.place == Place::Section(section))
            .then_some(symbol.value)
    }

    fn in_section(&self, datum: Datum) -> (Target, i64) {
        let (section, offset) = self.placed[&datum];
        (Target::Section(section), offset as i64)
    }

    /// What a relocation takes the address of, and the offset from there.
    fn resolve(&mut self, reference: Reference, is_thread_local: bool) -> (Target, i64) {
        if let Reference::Symbol(symbol @ Symbol::Data(id)) = reference
            && !(self.names.is_global(symbol)
                || is_thread_local
                || self.module.data[id].is_mergeable)
        {
            return self.in_section(Datum::Data(id));
        }
        let import = || {
            let kind = if is_thread_local { elf::STT_TLS } else { elf::STT_NOTYPE };
            let symbol = seaway_object::Symbol::undefined(self.names.symbol(reference));
            self.object.add_symbol(seaway_object::Symbol { kind, ..symbol })
        };
        (Target::Symbol(*self.symbols.entry(reference).or_insert_with(import)), 0)
    }
}
