//! Directives that define and describe symbols.

use seaway_isa::syntax::{Cursor, Fault, Host, Result};
use seaway_object::{Binding, Section, elf};

use super::{Reader, each_item};
use crate::limits;
use crate::unit::{Definition, Fill, Tail};

impl Reader<'_> {
    /// `.globl`, `.local` and `.weak`
    pub(super) fn bind(&mut self, binding: Binding, text: &mut Cursor) -> Result {
        each_item(text, |text| {
            let old = &mut self.unit.attributes(text.name()?).binding;
            // Compilers write `.weak` and `.globl` for one symbol, in either order.
            if !matches!(
                (*old, binding),
                (Some(Binding::Weak), Binding::Global) | (Some(Binding::Unique), _)
            ) {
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
        attributes.kind = match text.name().unwrap_or_default() {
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
    pub(super) fn common(&mut self, local: bool, text: &mut Cursor) -> Result {
        let (at, name) = (text.offset(), text.name()?);
        text.expect(b',')?;
        let size = text.constant_in(&mut self.unit, 0, limits::RESERVED as i64)?;
        let (mut align, is_aligned) = (1, text.eat(b','));
        if is_aligned && self.dialect.common_exponents {
            align <<= text.constant_in(&mut self.unit, 0, limits::ALIGNMENT.ilog2().into())?;
        } else if is_aligned {
            let at = text.offset();
            align = text.constant_in(&mut self.unit, 0, limits::ALIGNMENT as i64)?.max(1) as u64;
            if !align.is_power_of_two() {
                return Err(Fault::new(at, format!("{align} is not a power of two")));
            }
        }
        let attributes = self.unit.attributes(name);
        if !local && attributes.binding != Some(Binding::Local) {
            return self.unit.reserve(name, elf::SHN_COMMON, size as u64, align, at);
        }
        attributes.kind = elf::STT_OBJECT;
        self.unit.set_size(name, size.into(), at);
        self.unit.push_section(Section::named(".bss"));
        let placed = self.unit.align(align, at).and_then(|()| self.unit.label(name, at));
        let placed =
            placed.and_then(|()| self.unit.extend(Tail::Repeat(size.into(), Fill::Nothing), at));
        self.unit.pop_section();
        placed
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
        if text.eat(b',') {
            match text.word() {
                "remove" => self.unit.symbols[symbol].private = true,
                "local" => self.unit.symbols[symbol].attributes.binding = Some(Binding::Local),
                "hidden" => self.unit.symbols[symbol].attributes.visibility = elf::STV_HIDDEN,
                _ => return Err(text.expected("`local`, `hidden` or `remove`")),
            }
        }
        self.unit.versions.push((symbol, versioned));
        Ok(())
    }
}
