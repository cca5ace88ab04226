//! From what was read to an object, a flat image, or the bytes of each statement.

mod fields;
mod frames;
mod image;
mod layout;
mod lines;
mod listing;
mod pairs;
mod symbols;

use std::path::PathBuf;

use seaway_isa::Machine;
use seaway_object::{Binding, Object, Section, SectionId, Symbol, elf};
use seaway_source::Diagnostic;

pub use self::image::Image;
use crate::unit::{Definition, Evaluator, Identity, Place, Stage, Unit};

/// A source that has been read.
pub struct Assembly<'a> {
    pub(crate) machine: Box<dyn Machine>,
    pub(crate) unit: Unit<'a>,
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

type Outcome<T> = Result<Finished<T>, Vec<Diagnostic>>;

impl Assembly<'_> {
    /// A relocatable object.
    pub fn into_object(mut self) -> Outcome<Object> {
        let object = self.object();
        let listed = object.as_ref().filter(|_| self.unit.options.lists_source);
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
        let image = self.sections().and_then(|sections| {
            image::link(&mut self.unit, &*self.machine, sections, base, outside)
        });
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
        if let Some(executable) = unit.options.executable_stack {
            let note =
                unit.sections.find_or_add(Section::named(".note.GNU-stack"), Identity::default());
            unit.sections.list[note as usize].header.flags =
                if executable { elf::SHF_EXECINSTR } else { 0 };
        }
        define_section_names(unit);
        layout::lay_out(unit).inspect(|_| pairs::join(unit))
    }

    fn object(&mut self) -> Option<Object> {
        let mut object =
            Object { sections: self.sections()?, ..Object::new(self.machine.format()) };
        frames::place_labels(&mut self.unit, &*self.machine, &object);
        let mut evaluator = Evaluator::new(Stage::LaidOut);
        let mut table = symbols::Table::new(&mut self.unit, &mut evaluator, &mut object);
        fields::relocate(&mut self.unit, &*self.machine, &mut evaluator, &mut table, &mut object);
        table.add_groups(&self.unit, &mut object);
        for &(entries, strings) in self.unit.stabs.keys() {
            object[SectionId(entries)].link = Some(SectionId(strings));
        }
        let described = frames::add(&mut self.unit, &*self.machine, &mut table, &mut object)
            .and_then(|()| lines::add(&mut self.unit, &mut object));
        if let Err(error) = described {
            self.unit.sources.error_anywhere(error.to_string());
        }
        table.add_versions(&self.unit, &mut evaluator, &mut object);
        if object.format.os_abi == elf::ELFOSABI_NONE && needs_gnu_abi(&object) {
            object.format.os_abi = elf::ELFOSABI_GNU;
        }
        self.machine.finish(&mut object);
        Some(object)
    }
}

/// Lets the name of a section stand for its start.
fn define_section_names(unit: &mut Unit) {
    // These are there from the start.
    for name in [".data", ".bss"] {
        if unit.symbols.find(name).is_some() {
            unit.sections.find_or_add(Section::named(name), Identity::default());
        }
    }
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
}

/// Whether it has what a linker heeds only in an object that is marked as GNU's.
fn needs_gnu_abi(object: &Object) -> bool {
    let is_gnu =
        |symbol: &Symbol| symbol.kind == elf::STT_GNU_IFUNC || symbol.binding == Binding::Unique;
    let is_retained = |section: &Section| section.flags & elf::SHF_GNU_RETAIN != 0;
    object.symbols.iter().any(is_gnu) || object.sections.iter().any(is_retained)
}
