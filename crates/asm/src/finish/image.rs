//! Gives each section an address, fills every field, and joins the sections into a flat image.

use seaway_isa::syntax::Problem;
use seaway_isa::{DataReference, Machine, Takes};
use seaway_object::{Datum, Section, elf};

use super::{fields, symbols};
use crate::limits;
use crate::unit::{Evaluator, OpenField, Shape, Stage, Unit};

/// Sections as they lie in memory, one after another.
#[derive(Clone, Debug)]
pub struct Image {
    /// The bytes, without any zeros that end the image.
    pub bytes: Vec<u8>,
    /// The value of each symbol that is not private.
    pub symbols: Vec<(String, u64)>,
}

/// The image whose first byte lies at `base`. `outside` gives the addresses of undefined symbols.
pub fn link(
    unit: &mut Unit,
    machine: &dyn Machine,
    mut sections: Vec<Section>,
    base: u64,
    outside: &mut dyn FnMut(&str) -> Option<u64>,
) -> Option<Image> {
    let is_loaded = |section: &Section| section.flags & elf::SHF_ALLOC != 0 && section.size() > 0;
    let mut order: Vec<_> =
        (0..sections.len()).filter(|&index| is_loaded(&sections[index])).collect();
    order.sort_by_key(|&index| sections[index].kind == elf::SHT_NOBITS);
    let Some(addresses) = addresses(&sections, &order, base) else {
        unit.sources.error_anywhere("the image passes the limit of 1 GiB, or the end of memory");
        return None;
    };
    for stated in unit.relocations.iter().filter(|stated| stated.kind != 0) {
        unit.sources.error(stated.site, Problem::Rule("a relocation needs a linker"));
    }
    let mut evaluator = Evaluator::new(Stage::Placed(&addresses, outside));
    for field in std::mem::take(&mut unit.fields) {
        let (section, offset) = unit.sections.resolve(field.place);
        let place = addresses[section as usize].wrapping_add(offset);
        let filled = value_at(place, &field, unit, machine, &mut evaluator)
            .and_then(|value| fields::fill(unit, &field, &mut sections[section as usize], value));
        filled.unwrap_or_else(|problem| unit.sources.error(field.site, problem));
    }
    let mut bytes = Vec::new();
    for index in order {
        if !sections[index].bytes.is_empty() {
            bytes.resize((addresses[index] - base) as usize, 0);
            bytes.append(&mut sections[index].bytes);
        }
    }
    Some(Image { bytes, symbols: symbols::values(unit, &mut evaluator) })
}

/// The address of each section, if those that are loaded fit in this order.
fn addresses(sections: &[Section], order: &[usize], base: u64) -> Option<Vec<u64>> {
    let mut addresses = vec![base; sections.len()];
    let mut end = base;
    for &index in order {
        let section = &sections[index];
        // The first section starts at the base, whatever that is a multiple of.
        let start = if end == base { base } else { end.checked_next_multiple_of(section.align)? };
        addresses[index] = start;
        end = start.checked_add(section.size())?;
        if !section.bytes.is_empty() && end - base > limits::CONTENTS {
            return None;
        }
    }
    Some(addresses)
}

/// What goes into the field at this address.
fn value_at(
    place: u64,
    field: &OpenField,
    unit: &Unit,
    machine: &dyn Machine,
    evaluator: &mut Evaluator,
) -> Result<i64, Problem> {
    let value = evaluator.value(unit, field.value)?;
    let number = value.as_number().ok_or_else(|| unit.not_a_number(&value))?;
    let takes = match (field.shape, field.value.modifier) {
        (Shape::Instruction(fixup), _) => fixup.takes,
        (Shape::Datum { .. }, 0) => Takes::Address,
        (Shape::Datum { size, .. }, modifier) => {
            let datum = Datum { size, relative: false, aligned: true };
            let reference = DataReference { datum, modifier, private: false, section_flags: 0 };
            machine.data_relocation(reference).map_or(Takes::Slot, |(_, takes)| takes)
        }
    };
    let value = number.wrapping_sub(takes.origin(place)? as i64);
    // With addresses of 32 bits, a distance may go round the end of memory.
    let wraps = takes != Takes::Address
        && machine.format().address_size == 4
        && u32::try_from(number).is_ok();
    Ok(if wraps { (value as i32).into() } else { value })
}
