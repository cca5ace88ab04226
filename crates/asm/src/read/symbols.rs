//! Directives that define and describe symbols.

use seaway_isa::syntax::{Cursor, Fault, Host, Result};
use seaway_object::{Binding, Datum, Section, elf};

use super::{Reader, each_item};
use crate::limits;
use crate::unit::{
    Definition, Fill, Identity, Original, StatedRelocation, Tail, Version, stronger_kind,
};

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
        let stated = match text.eat(b',') {
            // Sun's assembler names a segment, and GNU as then takes the size for the alignment.
            true if text.peek() == b'"' => {
                text.string().map(|_| (!local).then_some(size.max(1) as u64))?
            }
            true => self.common_alignment(text)?,
            false => None,
        };
        let attributes = self.unit.attributes(name);
        if !local && attributes.binding != Some(Binding::Local) {
            let natural = (size as u64).next_power_of_two().min(16);
            let align = stated.unwrap_or(natural);
            let id = self.unit.symbols.named(name);
            let is_common = matches!(
                self.unit.symbols[id].definition,
                Definition::Reserved(elf::SHN_COMMON, _)
            );
            let reserved = self.unit.reserve(name, elf::SHN_COMMON, size as u64, align, at);
            return reserved
                .or_else(|fault| if is_common { self.unit.tolerate(fault) } else { Err(fault) });
        }
        attributes.kind = elf::STT_OBJECT;
        let align = match (stated, size) {
            (Some(align), _) => Some(align),
            _ if !local => Some(1),
            _ if self.options.gnu => Some(1 << size.clamp(1, 8).ilog2()),
            // llvm-mc never aligns these. What can hold words, or is one halfword, must be.
            (_, 2) => Some(2),
            (_, 1..) if size % 4 == 0 => Some(1 << size.trailing_zeros().min(3)),
            _ => None,
        };
        // GNU as puts these after all that is written in `.bss` itself, but for SPARC's `.common`.
        self.set_aside(name, size, align, self.options.gnu && directive != ".common", at)
    }

    /// `.tls_common NAME, SIZE[, ALIGNMENT]`
    pub(super) fn thread_common(&mut self, text: &mut Cursor) -> Result {
        self.unit.attributes({ *text }.name()?).kind = elf::STT_TLS;
        self.common(".comm", text)
    }

    /// `.reserve NAME, SIZE, "bss"[, ALIGNMENT]`, from Sun's assembler.
    pub(super) fn reserve(&mut self, text: &mut Cursor) -> Result {
        let (at, name) = (text.offset(), text.name()?);
        text.expect(b',')?;
        let size = text.constant_in(&mut self.unit, 0, limits::RESERVED as i64)?;
        text.expect(b',')?;
        let unknown = text.expected("\"bss\"");
        if !matches!(text.string()?.as_str(), "bss" | ".bss") {
            return Err(unknown);
        }
        let stated = if text.eat(b',') { self.common_alignment(text)? } else { None };
        self.set_aside(name, size, stated.or(Some(1)), true, at)
    }

    /// Puts a symbol and its zeros in `.bss`. Without an alignment it gets one for its size if
    /// anything uses it, and else lies where llvm-mc puts it.
    fn set_aside(
        &mut self,
        name: &str,
        size: i64,
        align: Option<u64>,
        is_last: bool,
        at: usize,
    ) -> Result {
        self.unit.set_size(name, size.into(), at);
        let sections = &mut self.unit.sections;
        sections.push();
        let zeros = sections.find_or_add(Section::named(".bss"), Identity::default());
        sections.switch((zeros, is_last.into()));
        if align.is_none() {
            self.unit.loose_commons.push((self.unit.symbols.named(name), sections.current));
            let to = 1 << size.clamp(2, 8).ilog2();
            let padding = Tail::Align { to, most: u64::MAX, fill: Fill::Nothing };
            sections.close(padding, self.unit.sources.site(at));
        }
        let placed =
            self.unit.align(align.unwrap_or(1), at).and_then(|()| self.unit.label(name, at));
        let placed =
            placed.and_then(|()| self.unit.extend(Tail::Repeat(size.into(), Fill::Nothing), at));
        self.unit.pop_section();
        placed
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
        let (section, site) = (self.unit.sections.position().0, self.unit.sources.site(at));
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
