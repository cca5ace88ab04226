//! `.comm` and its kin, which set zeros aside under a name.

use seaway_isa::syntax::{Cursor, Fault, Host, Result};
use seaway_object::{Binding, Section, elf};

use super::Reader;
use crate::limits;
use crate::unit::{Definition, Fill, Tail};

impl Reader<'_> {
    /// `.comm NAME, SIZE[, ALIGNMENT]` and `.lcomm`
    pub(super) fn common(&mut self, directive: &str, text: &mut Cursor) -> Result {
        let local = directive == ".lcomm";
        let at = text.offset();
        let (name, size) = self.name_and_size(text)?;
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
        let at = text.offset();
        let (name, size) = self.name_and_size(text)?;
        text.expect(b',')?;
        let unknown = text.expected("\"bss\"");
        if !matches!(text.string()?.as_str(), "bss" | ".bss") {
            return Err(unknown);
        }
        let stated = if text.eat(b',') { self.common_alignment(text)? } else { None };
        self.set_aside(name, size, stated.or(Some(1)), true, at)
    }

    /// Takes `NAME, SIZE`, in which GNU as can do without the comma.
    fn name_and_size<'t>(&mut self, text: &mut Cursor<'t>) -> Result<(&'t str, i64)> {
        let name = text.name()?;
        if !self.options.gnu || text.peek() == b',' {
            text.expect(b',')?;
        }
        Ok((name, text.constant_in(&mut self.unit, 0, limits::RESERVED as i64)?))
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
        sections.enter(Section::named(".bss"), is_last.into());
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
}
