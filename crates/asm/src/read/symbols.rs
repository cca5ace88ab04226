//! Directives that define and describe symbols.

use seaway_isa::syntax::{Cursor, Fault, Host, Result};
use seaway_object::{Binding, Datum, elf};

use super::{Reader, each_item};
use crate::unit::{
    Definition, Original, StatedRelocation, Version, already_defined, stronger_kind,
};

/// The rest of a symbol's `st_other` is the architecture's.
const VISIBILITY_BITS: u8 = 3;

impl Reader<'_> {
    /// `.globl`, `.local` and `.weak`
    pub(super) fn bind(&mut self, binding: Binding, text: &mut Cursor) -> Result {
        each_item(text, |text| {
            // GNU as lets the list end in a comma.
            if self.options.gnu && text.at_end() {
                return Ok(());
            }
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
            let other = &mut self.unit.attributes(text.name()?).visibility;
            *other = *other & !VISIBILITY_BITS | visibility;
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

    /// `.set NAME, VALUE`, and `.equiv`, which sets a symbol only once.
    pub(super) fn set(&mut self, again: bool, text: &mut Cursor) -> Result {
        let (at, name) = (text.offset(), text.name()?);
        text.expect(b',')?;
        if !again && self.unit.is_defined(name) {
            return Err(already_defined(name, at));
        }
        self.assign(name, at, text)
    }

    /// `.eqv NAME, VALUE`
    pub(super) fn set_deferred(&mut self, text: &mut Cursor) -> Result {
        let (at, name) = (text.offset(), text.name()?);
        text.expect(b',')?;
        self.unit.defer(name, at, text)
    }

    /// `.reloc OFFSET, TYPE[, VALUE]`
    pub(super) fn relocation(&mut self, at: usize, text: &mut Cursor) -> Result {
        let offset = text.expression(&mut self.unit)?;
        text.expect(b',')?;
        let (name_at, name) = (text.offset(), text.name()?.to_ascii_uppercase());
        let kind = match name.strip_prefix("BFD_RELOC_") {
            Some("NONE") => Some(0),
            Some(bits @ ("8" | "16" | "32" | "64")) => {
                let datum =
                    Datum { size: bits.parse().unwrap_or(0) / 8, relative: false, aligned: true };
                (self.machine.format().data_relocation)(datum)
            }
            _ => (0..256).find(|&kind| self.machine.relocation_name(kind) == Some(&name)),
        };
        let kind = kind.ok_or_else(|| {
            Fault::new(name_at, format!("this target has no relocation `{name}`"))
        })?;
        let value = if text.eat(b',') { text.expression(&mut self.unit)? } else { 0.into() };
        let section = self.unit.sections.position().0;
        let site = self.unit.sources.site(at);
        self.unit.relocations.push(StatedRelocation { offset, section, kind, value, site });
        Ok(())
    }

    /// Takes the value of `NAME = VALUE`, or of `NAME == VALUE`, which is `.eqv`.
    pub(super) fn assign(&mut self, name: &str, at: usize, text: &mut Cursor) -> Result {
        if self.options.gnu && text.eat(b'=') {
            return self.unit.defer(name, at, text).and_then(|()| text.expect_end());
        }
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
