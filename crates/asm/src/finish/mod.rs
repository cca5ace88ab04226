//! From what was read to an object, a flat image, or the bytes of each statement.

mod debug;
mod fields;
mod layout;
mod listing;
mod pairs;
mod symbols;

use std::path::PathBuf;

use seaway_isa::Machine;
use seaway_object::{Binding, Object, Section, elf};
use seaway_source::Diagnostic;

use crate::unit::{Definition, Evaluator, Identity, Place, Stage, Unit};
use crate::{Options, limits};

/// A source that has been read.
pub struct Assembly<'a> {
    pub(crate) machine: Box<dyn Machine>,
    pub(crate) unit: Unit<'a>,
    pub(crate) options: &'a Options,
    /// Whether reading stopped at a limit, so that further errors would mislead.
    pub(crate) abandoned: bool,
}

/// The result of assembling a source without errors.
#[derive(Clone, Debug)]
pub struct Finished<T> {
    /// What was made.
    pub value: T,
    /// What was odd about the source.
    pub warnings: Vec<Diagnostic>,
    /// The files that `.include` and `.incbin` read, sorted.
    pub files_read: Vec<PathBuf>,
    /// The lines of `.print`.
    pub printed: String,
    /// For an object, the source beside its bytes, if that was asked for.
    pub listing: String,
}

/// Sections as they lie in memory, one after another.
#[derive(Clone, Debug)]
pub struct Image {
    /// The bytes, without any zeros that end the image.
    pub bytes: Vec<u8>,
    /// The value of each symbol that is not private.
    pub symbols: Vec<(String, u64)>,
}

type Outcome<T> = Result<Finished<T>, Vec<Diagnostic>>;

impl Assembly<'_> {
    /// A relocatable object.
    pub fn into_object(mut self) -> Outcome<Object> {
        let object = self.object();
        let listed = object.as_ref().filter(|_| self.options.lists_source);
        let listing = listed.map(|object| listing::list(&self.unit, object)).unwrap_or_default();
        self.conclude(object).map(|finished| Finished { listing, ..finished })
    }

    /// The bytes of each instruction statement. Fields that a linker would fill hold zeros.
    pub fn into_statements(mut self) -> Outcome<Vec<Vec<u8>>> {
        let statements = self.object().map(|object| {
            let bytes_of = |places: &[Place; 2]| {
                let [(section, start), (_, end)] = places.map(|it| self.unit.sections.resolve(it));
                let bytes = object.sections[section as usize].bytes.iter().skip(start as usize);
                bytes.take(end.saturating_sub(start) as usize).copied().collect()
            };
            self.unit.statements.iter().map(bytes_of).collect()
        });
        self.conclude(statements)
    }

    /// A flat image whose first byte lies at `base`. `outside` gives the addresses of symbols
    /// that the source does not define.
    pub fn into_image(
        mut self,
        base: u64,
        outside: &mut dyn FnMut(&str) -> Option<u64>,
    ) -> Outcome<Image> {
        let image = self.sections().and_then(|sections| self.image(sections, base, outside));
        self.conclude(image)
    }

    fn conclude<T>(mut self, value: Option<T>) -> Outcome<T> {
        let diagnostics = self.unit.sources.take_diagnostics();
        match value.filter(|_| self.unit.sources.errors == 0) {
            Some(value) => {
                let files_read = self.unit.sources.files_read.into_iter().collect();
                let printed = self.unit.sources.printed;
                Ok(Finished {
                    value,
                    warnings: diagnostics,
                    files_read,
                    printed,
                    listing: String::new(),
                })
            }
            None => Err(diagnostics),
        }
    }

    /// Lays the sections out, and takes their contents.
    fn sections(&mut self) -> Option<Vec<Section>> {
        if self.abandoned {
            return None;
        }
        let unit = &mut self.unit;
        if let Some(executable) = self.options.executable_stack {
            let note =
                unit.sections.find_or_add(Section::named(".note.GNU-stack"), Identity::default());
            unit.sections.list[note as usize].header.flags =
                if executable { elf::SHF_EXECINSTR } else { 0 };
        }
        // The name of a section stands for its start.
        for section in &unit.sections.list {
            if let Some(id) = unit.symbols.find(&section.header.name)
                && let symbol = &mut unit.symbols[id]
                && symbol.definition == Definition::Undefined
                && !symbol.is_exported()
                && let Some(&fragment) = section.chains.values().flatten().next()
            {
                symbol.definition = Definition::Label(Place { fragment, offset: 0 });
                symbol.private = true;
            }
        }
        layout::lay_out(unit).inspect(|_| pairs::join(unit))
    }

    fn object(&mut self) -> Option<Object> {
        let mut object =
            Object { sections: self.sections()?, ..Object::new(self.machine.format()) };
        let mut evaluator = Evaluator::new(Stage::LaidOut);
        let mut table = symbols::Table::new(&mut self.unit, &mut evaluator, &mut object);
        fields::relocate(&mut self.unit, &*self.machine, &mut evaluator, &mut table, &mut object);
        table.add_groups(&self.unit, &mut object);
        let described = debug::add_frames(&mut self.unit, &*self.machine, &mut table, &mut object)
            .and_then(|()| debug::add_lines(&mut self.unit, self.options, &mut object));
        if let Err(error) = described {
            self.unit.sources.error_anywhere(error.to_string());
        }
        table.add_versions(&self.unit, &mut evaluator, &mut object);
        let is_gnu = |symbol: &seaway_object::Symbol| {
            symbol.kind == elf::STT_GNU_IFUNC || symbol.binding == Binding::Unique
        };
        // A linker heeds the flag `R` only in an object that is marked as GNU's.
        let is_retained = |section: &Section| section.flags & elf::SHF_GNU_RETAIN != 0;
        let needs_gnu =
            object.symbols.iter().any(is_gnu) || object.sections.iter().any(is_retained);
        if object.format.os_abi == elf::ELFOSABI_NONE && needs_gnu {
            object.format.os_abi = elf::ELFOSABI_GNU;
        }
        self.machine.finish(&mut object);
        Some(object)
    }

    fn image(
        &mut self,
        mut sections: Vec<Section>,
        base: u64,
        outside: &mut dyn FnMut(&str) -> Option<u64>,
    ) -> Option<Image> {
        let is_loaded =
            |section: &Section| section.flags & elf::SHF_ALLOC != 0 && section.size() > 0;
        let mut order: Vec<_> =
            (0..sections.len()).filter(|&index| is_loaded(&sections[index])).collect();
        order.sort_by_key(|&index| sections[index].kind == elf::SHT_NOBITS);
        let (mut addresses, mut end) = (vec![base; sections.len()], base);
        for &index in &order {
            // The first section starts at the base, whatever that is a multiple of.
            let start = if end == base {
                Some(base)
            } else {
                end.checked_next_multiple_of(sections[index].align)
            };
            let size = sections[index].bytes.len() as u64;
            let fits =
                |start: &u64| size == 0 || (start - base).saturating_add(size) <= limits::CONTENTS;
            let Some(after) =
                start.filter(fits).and_then(|start| start.checked_add(sections[index].size()))
            else {
                self.unit
                    .sources
                    .error_anywhere("the image passes the limit of 1 GiB, or the end of memory");
                return None;
            };
            (addresses[index], end) = (after - sections[index].size(), after);
        }
        let mut evaluator = Evaluator::new(Stage::Placed(&addresses, outside));
        fields::resolve(&mut self.unit, &*self.machine, &mut evaluator, &addresses, &mut sections);
        let mut bytes = Vec::new();
        for index in order {
            if !sections[index].bytes.is_empty() {
                bytes.resize((addresses[index] - base) as usize, 0);
                bytes.append(&mut sections[index].bytes);
            }
        }
        Some(Image { bytes, symbols: symbols::values(&mut self.unit, &mut evaluator) })
    }
}
