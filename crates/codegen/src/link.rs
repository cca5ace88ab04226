//! Gathers a module's routines and data into one relocatable object.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use seaway_ir::{FunctionId, Linkage, Module, Symbol};
use seaway_object::dwarf::{
    Frame, FrameTable, LineFile, LineRow, LineSequence, LineTable, Subprogram, Unit,
};
use seaway_object::{Binding, Endian, Object, Place, Relocation, SectionId, SymbolId, Target, elf};

use crate::backend::Backend;
use crate::buffer::{Constant, Reference, Routine};
use crate::names::Names;
use crate::{Error, Options, Output};

/// `DW_LANG_C99`, under which debuggers show names as they are.
const LANGUAGE: u16 = 0xc;

/// The routines of a module, in the order in which they are laid out.
pub(crate) struct Routines {
    /// [`Reference::Enter`] names the entry routine, and its first label is [`Reference::Trap`].
    pub all: Vec<(Reference, Routine)>,
    pub names: Names,
}

pub(crate) fn is_exported(module: &Module, reference: Reference) -> bool {
    matches!(reference, Reference::Symbol(Symbol::Function(id)) if module.functions[id].linkage == Linkage::Export)
}

pub(crate) fn link<B: Backend>(
    backend: &B,
    module: &Module,
    routines: &Routines,
    options: &Options,
) -> Result<Output, Error> {
    let mut object = Object::new(backend.format());
    let (text, data) = (object.section_named(".text"), object.section_named(".rodata"));
    object.section_named(".note.GNU-stack");
    let alignments = routines.all.iter().map(|(_, routine)| routine.alignment);
    object[text].align = 1 << alignments.fold(B::ALIGNMENTS.0, u8::max);
    object[data].align = 32;
    let (symbols, placed) = Default::default();
    let mut linker = Linker { object, module, names: &routines.names, data, symbols, placed };

    let mut starts = Vec::new();
    let mut functions = SecondaryMap::<FunctionId, Option<u64>>::new();
    for (reference, routine) in &routines.all {
        let bytes = &mut linker.object[text].bytes;
        backend.pad(bytes, bytes.len().wrapping_neg() % (1 << routine.alignment));
        let start = bytes.len() as u64;
        bytes.extend_from_slice(&routine.text.bytes);
        linker.define(*reference, text, start, routine.text.bytes.len() as u64);
        match *reference {
            Reference::Symbol(Symbol::Function(id)) => functions[id] = Some(start),
            _ => linker.define(Reference::Trap, text, start + u64::from(routine.labels[0]), 0),
        }
        starts.push(start);
    }
    for ((_, routine), start) in routines.all.iter().zip(&starts) {
        for fixup in &routine.fixups {
            let offset = start + u64::from(fixup.offset);
            let distance =
                linker.local_offset(fixup.target).map(|to| to + fixup.addend - offset as i64);
            let field = &mut linker.object[text].bytes[offset as usize..];
            if distance.and_then(|distance| B::resolve(fixup.kind, field, distance)).is_some() {
                continue;
            }
            let (target, at) = linker.resolve(fixup.target, routine);
            let addend = at + fixup.addend;
            backend.put_addend(&mut linker.object[text].bytes[offset as usize..], addend);
            linker.object[text].relocations.push(Relocation {
                offset,
                kind: fixup.kind,
                target,
                addend,
            });
        }
    }

    let mut object = linker.object;
    let placed = || routines.all.iter().zip(starts.iter().copied());
    if options.unwind_tables {
        let frames = placed().map(|((_, routine), start)| {
            Frame::new(text, start, routine.text.bytes.len() as u64, routine.unwinding.clone())
        });
        object.add_frames(FrameTable::Runtime, &B::FRAMES, &frames.collect::<Vec<_>>())?;
    }
    if let Some(directory) = &options.debug_directory {
        let (mut sequences, mut subprograms) = (Vec::new(), Vec::new());
        for ((reference, routine), start) in placed().filter(|((_, r), _)| !r.lines.is_empty()) {
            let row = |&(at, line): &(u32, u32)| LineRow::new(start + u64::from(at), 1, line, 0);
            let (rows, size) =
                (routine.lines.iter().map(row).collect(), routine.text.bytes.len() as u64);
            sequences.push(LineSequence { section: text, rows, end: start + size });
            if let Reference::Symbol(Symbol::Function(id)) = *reference {
                let name = module.functions[id].name.clone();
                subprograms.push(Subprogram { name, section: text, start, size });
            }
        }
        let file =
            LineFile { directory: directory.clone(), name: module.source_name.clone(), md5: None };
        object.add_debug_unit(&Unit {
            producer: concat!("Seaway ", env!("CARGO_PKG_VERSION")).into(),
            language: LANGUAGE,
            lines: LineTable { version: 4, files: vec![file; 2], sequences },
            subprograms,
        })?;
    }
    Ok(Output { object, functions, listing: None, module: None })
}

/// Read-only bytes that code refers to.
#[derive(PartialEq, Eq, Hash)]
enum Datum {
    Constant(Constant),
    Data(seaway_ir::DataId),
}

struct Linker<'a> {
    object: Object,
    module: &'a Module,
    names: &'a Names,
    data: SectionId,
    symbols: FxHashMap<Reference, SymbolId>,
    placed: FxHashMap<Datum, i64>,
}

impl Linker<'_> {
    fn define(&mut self, reference: Reference, section: SectionId, start: u64, size: u64) {
        let binding =
            if is_exported(self.module, reference) { Binding::Global } else { Binding::Local };
        let symbol =
            seaway_object::Symbol::new(self.names.of(reference), Place::Section(section), start);
        let symbol = seaway_object::Symbol { binding, kind: elf::STT_FUNC, size, ..symbol };
        self.symbols.insert(reference, self.object.add_symbol(symbol));
    }

    /// Where a routine is that no other object can stand in for.
    fn local_offset(&self, reference: Reference) -> Option<i64> {
        let symbol = &self.object.symbols[self.symbols.get(&reference)?.index()];
        (symbol.binding == Binding::Local && symbol.place != Place::Undefined)
            .then_some(symbol.value as i64)
    }

    /// What a relocation takes the address of, and the offset from there.
    fn resolve(&mut self, reference: Reference, routine: &Routine) -> (Target, i64) {
        let datum = match reference {
            Reference::Constant(at) => Datum::Constant(routine.constants[at as usize]),
            Reference::Symbol(Symbol::Data(id)) => Datum::Data(id),
            _ => {
                let import = || {
                    self.object
                        .add_symbol(seaway_object::Symbol::undefined(self.names.of(reference)))
                };
                return (Target::Symbol(*self.symbols.entry(reference).or_insert_with(import)), 0);
            }
        };
        let is_big_endian = self.object.format.endian == Endian::Big;
        let offset = self.placed.entry(datum).or_insert_with_key(|datum| {
            let (image, align) = match datum {
                Datum::Constant(Constant { bytes, size }) => {
                    (bytes[..usize::from(*size)].to_vec(), *size)
                }
                Datum::Data(id) => (self.module.data[*id].image(is_big_endian), 16),
            };
            let bytes = &mut self.object[self.data].bytes;
            let start = bytes.len().next_multiple_of(align.into());
            bytes.resize(start, 0);
            bytes.extend(image);
            start as i64
        });
        (Target::Section(self.data), *offset)
    }
}
