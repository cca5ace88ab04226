//! Fills each open field, or leaves it to a linker with a relocation.

use seaway_isa::syntax::{Problem, Product, fit_either};
use seaway_isa::{DataReference, Machine, Patch, Takes};
use seaway_object::{Binding, Datum, Object, Relocation, Section, SectionId, Target, elf};

use super::symbols::Table;
use crate::unit::{
    Anchor, Evaluator, Meaning, ONLY_ZEROS, OpenField, Shape, StatedRelocation, Unit, Value,
};

type Result<T = ()> = std::result::Result<T, Problem>;

/// Settles the fields of an object.
pub fn relocate(
    unit: &mut Unit,
    machine: &dyn Machine,
    evaluator: &mut Evaluator,
    table: &mut Table,
    object: &mut Object,
) {
    for field in std::mem::take(&mut unit.fields) {
        let value = evaluator.value(unit, field.value).map(|it| keep_weak(unit, &field, it));
        let settled =
            value.and_then(|value| Linker { unit, machine, table, object }.settle(&field, value));
        settled.unwrap_or_else(|problem| unit.sources.error(field.site, problem));
    }
    for stated in std::mem::take(&mut unit.relocations) {
        let added = Linker { unit, machine, table, object }.add_stated(&stated, evaluator);
        added.unwrap_or_else(|problem| unit.sources.error(stated.site, problem));
    }
}

/// The section and the offset of an address, if no linker can put another in its place.
pub fn place_in_file(unit: &Unit, value: Value, takes: Takes) -> Option<(u32, i64)> {
    let target = value.plus.filter(|_| value.minus.is_none())?;
    let is_fixed = unit.options.product == Product::Image || stays(unit, target, takes);
    let (section, offset) = target.spot.filter(|_| is_fixed)?;
    Some((section, offset.wrapping_add(value.number)))
}

/// A weak symbol that is set to a number only after its use is still the linker's to replace.
#[inline]
fn keep_weak(unit: &Unit, field: &OpenField, value: Value) -> Value {
    if value.plus.is_none()
        && unit.options.gnu
        && let Some(Meaning::Symbol(id)) = field.value.term.map(Meaning::of)
        && unit.symbols[id].attributes.binding == Some(Binding::Weak)
        && value.minus.is_none()
    {
        return Value { number: field.value.addend, ..Value::at(Some(id), None) };
    }
    value
}

/// Whether a target is sure to be the one in this file, whatever it is linked with.
#[inline]
fn stays(unit: &Unit, target: Anchor, takes: Takes) -> bool {
    let Some(symbol) = target.symbol.map(|id| &unit.symbols[id]) else { return true };
    let is_near = takes == Takes::NearDistance && symbol.attributes.binding != Some(Binding::Weak);
    (is_near || !symbol.is_exported()) && symbol.attributes.kind != elf::STT_GNU_IFUNC
}

#[inline]
pub fn fill(unit: &Unit, field: &OpenField, section: &mut Section, value: i64) -> Result {
    if section.kind == elf::SHT_NOBITS {
        return Err(ONLY_ZEROS);
    }
    let bytes = &mut section.bytes[unit.sections.resolve(field.place).1 as usize..];
    let mut patch = Patch { bytes, endian: unit.endian };
    match field.shape {
        Shape::Instruction(fixup) => (fixup.fill)(patch, value),
        Shape::Datum { size, .. } => {
            patch.set(0, size.into(), fit_either(value, 8 * u32::from(size))?)
        }
    }
}

struct Linker<'a, 's> {
    unit: &'a Unit<'s>,
    machine: &'a dyn Machine,
    table: &'a mut Table,
    object: &'a mut Object,
}

impl Linker<'_, '_> {
    fn add_stated(&mut self, stated: &StatedRelocation, evaluator: &mut Evaluator) -> Result {
        let place = evaluator.value(self.unit, stated.offset)?;
        let value = evaluator.value(self.unit, stated.value)?;
        let spot = place.plus.map_or(Some((stated.section, 0)), |anchor| anchor.spot);
        let (section, start) =
            spot.filter(|_| place.minus.is_none()).ok_or_else(|| self.unit.not_a_number(&place))?;
        let section = SectionId(section);
        let offset = start.wrapping_add(place.number) as u64;
        if offset > self.object[section].size() {
            return Err(Problem::Rule("this place lies outside its section"));
        }
        if value.minus.is_some() || stated.value.modifier != 0 {
            return Err(Problem::Rule("a relocation takes a symbol and a number"));
        }
        // The type may be one that needs the symbol itself.
        let is_named =
            value.plus.and_then(|it| it.symbol).is_some_and(|id| !self.unit.symbols[id].private);
        let (target, addend) =
            self.target(value, if is_named { Takes::Slot } else { Takes::Address })?;
        if addend != 0 && stated.kind != 0 && !self.object.format.explicit_addends {
            return Err(Problem::Rule("this target's relocations have no addends"));
        }
        self.object[section].relocations.push(Relocation {
            offset,
            kind: stated.kind,
            target,
            addend,
        });
        Ok(())
    }

    #[inline]
    fn settle(&mut self, field: &OpenField, mut value: Value) -> Result {
        let (section, offset) = self.unit.sections.resolve(field.place);
        let offset_here =
            |anchor: Anchor| anchor.spot.filter(|spot| spot.0 == section).map(|spot| spot.1);
        let (kind, takes) = match field.shape {
            Shape::Instruction(fixup) if value.minus.is_none() => (fixup.relocation, fixup.takes),
            Shape::Instruction(_) => return Err(self.unit.not_a_number(&value)),
            Shape::Datum { .. } if value.as_number().is_some() && field.value.modifier == 0 => {
                (0, Takes::Address)
            }
            Shape::Datum { size, is_packed } => {
                if value.minus.is_some()
                    && field.value.modifier == 0
                    && let Some(kinds) = self.machine.difference_relocations(size)
                {
                    return self.difference(field, value, kinds);
                }
                // `a - b` is a distance from the datum, if `b` lies in the datum's section.
                let from = value
                    .minus
                    .map(|minus| offset_here(minus).ok_or_else(|| self.unit.not_a_number(&value)));
                let from = from.transpose()?;
                value.number =
                    value.number.wrapping_add(from.map_or(0, |from| offset as i64 - from));
                let datum = Datum {
                    size,
                    relative: from.is_some(),
                    aligned: !is_packed && offset.is_multiple_of(size.into()),
                };
                self.data_relocation(datum, field.value.modifier, value.plus)?
            }
        };
        let known = match (takes, value.plus) {
            (Takes::Address | Takes::NumberOrSlot, None) => Some(value.number),
            (Takes::OwnDistance, Some(Anchor { spot: None, .. })) => {
                return Err(self.unit.not_a_number(&value));
            }
            (Takes::Distance | Takes::OwnDistance | Takes::NearDistance, Some(target))
                if kind == 0 || stays(self.unit, target, takes) =>
            {
                offset_here(target)
                    .map(|to| to.wrapping_add(value.number).wrapping_sub(offset as i64))
            }
            _ => None,
        };
        let section = SectionId(section);
        if let Some(mut known) = known {
            // As for a number that is known at once, GNU as is content with the low bytes.
            if let Shape::Datum { size: size @ ..8, .. } = field.shape
                && self.unit.options.gnu
                && known >> (8 * size) == -1
            {
                known &= (1 << (8 * size)) - 1;
            }
            return fill(self.unit, field, &mut self.object[section], known);
        }
        if kind == 0 {
            return Err(match value.plus {
                Some(Anchor { spot: None, .. }) => self.unit.not_a_number(&value),
                _ if takes == Takes::Address => self.unit.not_a_number(&value),
                _ => Problem::Rule("the target must be a label in the same section"),
            });
        }
        let (target, addend) = self.target(value, takes)?;
        if !self.object.format.explicit_addends {
            fill(self.unit, field, &mut self.object[section], addend)?;
        } else if self.object[section].kind == elf::SHT_NOBITS {
            return Err(ONLY_ZEROS);
        } else if self.object.format.address_size == 4 {
            fit_either(addend, 32)?;
        }
        self.object[section].relocations.push(Relocation { offset, kind, target, addend });
        Ok(())
    }

    fn data_relocation(
        &self,
        datum: Datum,
        modifier: u8,
        target: Option<Anchor>,
    ) -> Result<(u32, Takes)> {
        let private =
            target.and_then(|target| target.symbol).is_none_or(|id| self.unit.symbols[id].private);
        let section_flags = target
            .and_then(|target| target.spot)
            .map_or(0, |spot| self.object[SectionId(spot.0)].flags);
        let found =
            self.machine.data_relocation(DataReference { datum, modifier, private, section_flags });
        found.ok_or_else(|| {
            let marked = if modifier == 0 { "" } else { " with this modifier" };
            Problem::new(format!("this target has no relocation for {datum}{marked}"))
        })
    }

    /// Leaves `a - b` to a linker, as one relocation that adds and one that subtracts.
    fn difference(&mut self, field: &OpenField, value: Value, kinds: [u32; 2]) -> Result {
        let (section, offset) = self.unit.sections.resolve(field.place);
        fill(self.unit, field, &mut self.object[SectionId(section)], 0)?;
        let subtracted = Value { plus: value.minus, minus: None, number: 0 };
        for (kind, part) in kinds.into_iter().zip([value, subtracted]) {
            let (target, addend) = self.target(part, Takes::Address)?;
            let relocation = Relocation { offset, kind, target, addend };
            self.object[SectionId(section)].relocations.push(relocation);
        }
        Ok(())
    }

    /// What a relocation names, and its addend. A local place is named by its section, unless
    /// the linker must know which symbol was meant.
    fn target(&mut self, value: Value, takes: Takes) -> Result<(Target, i64)> {
        let Some(anchor) = value.plus else { return Ok((Target::Absolute, value.number)) };
        if let Some((section, offset)) = anchor.spot {
            let flags = self.object[SectionId(section)].flags;
            let needs_symbol =
                matches!(takes, Takes::Slot | Takes::NumberOrSlot | Takes::ThreadLocal)
                    || flags & elf::SHF_TLS != 0
                    || flags & elf::SHF_MERGE != 0 && value.number != 0
                    || !stays(self.unit, anchor, Takes::Distance);
            if !needs_symbol || anchor.symbol.is_none() {
                return Ok((
                    Target::Section(SectionId(section)),
                    offset.wrapping_add(value.number),
                ));
            }
        }
        let symbol = self.table.refer(self.unit, anchor, self.object)?;
        if takes == Takes::ThreadLocal {
            self.object[symbol].kind = elf::STT_TLS;
        }
        Ok((Target::Symbol(symbol), value.number))
    }
}
