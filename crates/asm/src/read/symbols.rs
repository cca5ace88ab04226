//! Directives that define and describe symbols.

use seaway_isa::syntax::{Cursor, Fault, Host, Result};
use seaway_object::{Binding, Section, elf};

use super::{Reader, each_item};
use crate::limits;
use crate::unit::{Definition, Fill, Identity, Original, Tail, Version, stronger_kind};

impl Reader<'_> {
    /// `.globl`, `.local` and `.weak`
    pub(super) fn bind(&mut self, binding: Binding, text: &mut Cursor) -> Result {
        each_item(text, |text| {
            let old = &mut self.unit.attributes(text.name()?).binding;
            // Compilers write `.weak` and `.globl` for one symbol, in either order.
            let stays = match *old {
                Some(Binding::Weak) => binding == Binding::Global || self.options.gnu,
                old => old == Some(Binding::Unique),
            };
            if !stays {
                *old = Some(binding);
            }
            Ok(())
        })
    }

    /// `.hidden`, `.protected` and `.internal`
    pub(super) fn restrict(&mut self, visibility: u8, text: &mut Cursor) -> Result {
        each_item(text, |text| {
            self.unit.attributes(text.name()?).visibility = visibility;
            Ok(())
        })
    }

    /// `.type NAME, @TYPE`
    pub(super) fn symbol_type(&mut self, text: &mut Cursor) -> Result {
        let attributes = self.unit.attributes(text.name()?);
        text.eat(b',');
        let unknown =
            text.expected("a type: `@function`, `@object`, `@tls_object`, `@notype` or the like");
        let _ = text.eat(b'@') || text.eat(b'%') || text.eat(b'#');
        let kind = match text.name().unwrap_or_default() {
            "function" | "STT_FUNC" => elf::STT_FUNC,
            "object" | "STT_OBJECT" | "common" | "STT_COMMON" => elf::STT_OBJECT,
            "tls_object" | "STT_TLS" => elf::STT_TLS,
            "notype" | "STT_NOTYPE" => elf::STT_NOTYPE,
            "gnu_indirect_function" | "STT_GNU_IFUNC" => elf::STT_GNU_IFUNC,
            "gnu_unique_object" => {
                attributes.binding = Some(Binding::Unique);
                elf::STT_OBJECT
            }
            _ => return Err(unknown),
        };
        // An ifunc is a function too, and a thread-local an object: to say so takes nothing away.
        let is_implied = matches!(
            (attributes.kind, kind),
            (elf::STT_GNU_IFUNC, elf::STT_FUNC) | (elf::STT_TLS, elf::STT_OBJECT)
        );
        let is_replaced = self.options.gnu && !is_implied;
        attributes.kind = if is_replaced { kind } else { stronger_kind(attributes.kind, kind) };
        Ok(())
    }

    /// `.size NAME, SIZE`
    pub(super) fn symbol_size(&mut self, text: &mut Cursor) -> Result {
        let name = text.name()?;
        text.expect(b',')?;
        let (at, size) = (text.offset(), text.expression(&mut self.unit)?);
        self.unit.set_size(name, size, at);
        Ok(())
    }

    /// `.comm NAME, SIZE[, ALIGNMENT]` and `.lcomm`
    pub(super) fn common(&mut self, directive: &str, text: &mut Cursor) -> Result {
        let local = directive == ".lcomm";
        let (at, name) = (text.offset(), text.name()?);
        text.expect(b',')?;
        let size = text.constant_in(&mut self.unit, 0, limits::RESERVED as i64)?;
        let stated = if text.eat(b',') { self.common_alignment(text)? } else { None };
        let attributes = self.unit.attributes(name);
        if !local && attributes.binding != Some(Binding::Local) {
            let natural = (size as u64).next_power_of_two().min(16);
            let align = stated.unwrap_or(natural);
            return self.unit.reserve(name, elf::SHN_COMMON, size as u64, align, at);
        }
        attributes.kind = elf::STT_OBJECT;
        self.unit.set_size(name, size.into(), at);
        // GNU as puts these after all that is written in `.bss` itself, but for SPARC's `.common`.
        let sections = &mut self.unit.sections;
        sections.push();
        let zeros = sections.find_or_add(Section::named(".bss"), Identity::default());
        sections.switch((zeros, (self.options.gnu && directive != ".common").into()));
        let align =
            stated.unwrap_or_else(|| if local { self.local_alignment(size, at) } else { 1 });
        let placed = self.unit.align(align, at).and_then(|()| self.unit.label(name, at));
        let placed =
            placed.and_then(|()| self.unit.extend(Tail::Repeat(size.into(), Fill::Nothing), at));
        self.unit.pop_section();
        placed
    }

    /// The alignment of an `.lcomm` that states none.
    fn local_alignment(&mut self, size: i64, at: usize) -> u64 {
        match size {
            _ if self.options.gnu => 1 << size.clamp(1, 8).ilog2(),
            // llvm-mc never aligns these. What can hold words, or is one halfword, must be.
            2 => 2,
            1.. if size % 4 == 0 => 1 << size.trailing_zeros().min(3),
            _ => {
                if size > 0 && size % 2 == 0 && self.unit.sections.here().offset % 2 == 1 {
                    self.unit.warn(
                        at,
                        "this lies at an odd address; give its alignment if it needs one",
                    );
                }
                1
            }
        }
    }

    /// Takes an alignment, of which 0 bytes means none.
    fn common_alignment(&mut self, text: &mut Cursor) -> Result<Option<u64>> {
        if self.dialect.common_exponents {
            let most = limits::ALIGNMENT.ilog2().into();
            return Ok(Some(1 << text.constant_in(&mut self.unit, 0, most)?));
        }
        let at = text.offset();
        match text.constant_in(&mut self.unit, 0, limits::ALIGNMENT as i64)? as u64 {
            0 => Ok(None),
            align if align.is_power_of_two() => Ok(Some(align)),
            align => Err(Fault::new(at, format!("{align} is not a power of two"))),
        }
    }

    /// `.set NAME, VALUE`, and `.equiv`, which sets a symbol only once.
    pub(super) fn set(&mut self, again: bool, text: &mut Cursor) -> Result {
        let (at, name) = (text.offset(), text.name()?);
        text.expect(b',')?;
        if !again && self.unit.is_defined(name) {
            return Err(Fault::new(at, format!("`{name}` is already defined")));
        }
        self.assign(name, at, text)
    }

    /// Takes the value of `NAME = VALUE`.
    pub(super) fn assign(&mut self, name: &str, at: usize, text: &mut Cursor) -> Result {
        let value = text.expression(&mut self.unit)?;
        text.expect_end()?;
        self.unit.assign(name, value, at)
    }

    /// `.weakref ALIAS, TARGET`
    pub(super) fn weak_reference(&mut self, text: &mut Cursor) -> Result {
        let (at, alias) = (text.offset(), self.unit.symbols.named(text.name()?));
        text.expect(b',')?;
        let target = self.unit.symbols.named(text.name()?);
        self.unit.define(alias, Definition::WeakReference(target), at)
    }

    /// `.symver NAME, NAME@VERSION`
    pub(super) fn version(&mut self, text: &mut Cursor) -> Result {
        let symbol = self.unit.symbols.named(text.name()?);
        text.expect(b',')?;
        let mut versioned = text.name()?.to_owned();
        while text.eat(b'@') {
            versioned.push('@');
        }
        if !versioned.contains('@') {
            return Err(text.expected("`@` and a version"));
        }
        versioned.push_str(text.word());
        let original = match text.eat(b',').then(|| text.word()) {
            None if versioned.contains("@@@") => Original::Removed,
            None => Original::Kept,
            Some("remove") => Original::Removed,
            Some("local") => Original::Local,
            Some("hidden") => Original::Hidden,
            Some(_) => return Err(text.expected("`local`, `hidden` or `remove`")),
        };
        self.unit.versions.push(Version { symbol, name: versioned, original });
        Ok(())
    }
}
