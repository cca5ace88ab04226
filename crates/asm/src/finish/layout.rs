//! Gives each fragment its offset, and joins each section's fragments.

use seaway_isa::Takes;
use seaway_isa::syntax::{BranchForms, Expr, Problem};
use seaway_object::dwarf::{push_sleb128, push_uleb128};
use seaway_object::{Fragments, Section, elf, relax};

use super::fields::place_in_file;
use crate::limits;
use crate::unit::{
    Evaluator, Fill, Fragment, ONLY_ZEROS, OpenField, Place, Shape, Stage, Tail, Unit, Value,
    distance_on, padding, repeated,
};

/// After this many rounds every branch gets its longest form, so that the work stays linear.
const MAX_BRANCH_ROUNDS: usize = limits::CHAIN_OF_SIZES / 2;

/// The sections with their contents, unless some size is in error.
pub fn lay_out(unit: &mut Unit) -> Option<Vec<Section>> {
    align_used_commons(unit);
    unit.sections.align_after_negative_subsections();
    let orders: Vec<Vec<u32>> = unit
        .sections
        .list
        .iter()
        .map(|section| section.chains.values().flatten().copied().collect())
        .collect();
    let evaluator = Evaluator::new(Stage::LaidOut);
    let mut layout = Layout { order: orders.concat(), unit, evaluator, round: 0 };
    if let Err(index) = relax(&mut layout, limits::CHAIN_OF_SIZES + 1) {
        let site = layout.fragment(index).tail.as_ref().map(|tail| tail.1).unwrap_or_default();
        let message = format!(
            "this size does not settle: it depends on itself, or on a chain of more than {}",
            limits::CHAIN_OF_SIZES
        );
        unit.sources.error(site, Problem::new(message));
        return None;
    }
    let errors = unit.sources.errors;
    let sections =
        orders.iter().enumerate().map(|(index, order)| join(unit, index, order)).collect();
    (unit.sources.errors == errors).then_some(sections)
}

/// Keeps the padding before each `.lcomm` without an alignment only if something uses that.
fn align_used_commons(unit: &mut Unit) {
    for &(id, fragment) in &unit.loose_commons {
        let fragment = &mut unit.sections.fragments[fragment as usize];
        let Some((Tail::Align { to, .. }, _)) = fragment.tail.as_deref_mut() else { continue };
        if !unit.symbols[id].referenced && !unit.symbols[id].is_exported() {
            *to = 1;
        }
        let header = &mut unit.sections.list[fragment.section as usize].header;
        header.align = header.align.max(*to);
    }
}

/// The fragments of all sections, in their final order.
struct Layout<'u, 'a> {
    unit: &'u mut Unit<'a>,
    order: Vec<u32>,
    /// It remembers values at the places of one round.
    evaluator: Evaluator<'static>,
    round: usize,
}

impl Layout<'_, '_> {
    fn fragment(&self, index: usize) -> &Fragment {
        &self.unit.sections.fragments[self.order[index] as usize]
    }

    /// Gives the branch that ends a fragment a longer form if it needs one, and says whether it did.
    /// It never shrinks, which is why the rounds end.
    fn lengthen(&mut self, index: usize, target: Expr, forms: &BranchForms) -> bool {
        let target = self.evaluator.value(self.unit, target).ok();
        // GNU as counts on a global target to stay where it is, though a linker fills the field.
        let takes = if self.unit.options.gnu { Takes::NearDistance } else { Takes::Distance };
        let target = target.and_then(|target| place_in_file(self.unit, target, takes));
        let fragment = &mut self.unit.sections.fragments[index];
        let from = fragment.start as i64 + fragment.bytes.len() as i64;
        let distance = target
            .filter(|&(section, _)| section == fragment.section && self.round < MAX_BRANCH_ROUNDS)
            .map(|(_, to)| to.wrapping_sub(from));
        let form = forms.iter().find(|form| {
            let reach = -1 << (form.reach - 1)..1 << (form.reach - 1);
            distance.is_some_and(|it| reach.contains(&it.wrapping_sub(form.field.into())))
        });
        let size = form.unwrap_or(&forms[3]).size.into();
        let has_grown = size > fragment.tail_size;
        fragment.tail_size = fragment.tail_size.max(size);
        has_grown
    }
}

impl Fragments for Layout<'_, '_> {
    fn count(&self) -> usize {
        self.order.len()
    }

    fn starts_section(&self, index: usize) -> bool {
        index == 0 || self.fragment(index - 1).section != self.fragment(index).section
    }

    fn fixed_size(&self, index: usize) -> u64 {
        let fragment = self.fragment(index);
        u64::from(fragment.zeros) + fragment.bytes.len() as u64
    }

    fn place(&mut self, index: usize, offset: u64) -> u64 {
        if index == 0 {
            self.evaluator = Evaluator::new(Stage::LaidOut);
            self.round += 1;
        }
        let start = offset - self.fixed_size(index);
        let fragment = &mut self.unit.sections.fragments[self.order[index] as usize];
        fragment.start = start;
        if let Some((tail, _)) = fragment.tail.as_deref() {
            let size = size_of(tail, fragment.tail_value, offset, fragment.tail_size);
            fragment.tail_size = size.unwrap_or(0);
        }
        fragment.tail_size
    }

    fn revise(&mut self, index: usize) -> bool {
        let index = self.order[index] as usize;
        if let Some(&(Tail::Branch(target, forms), _)) =
            self.unit.sections.fragments[index].tail.as_deref()
        {
            return self.lengthen(index, target, &forms);
        }
        let value = wanted(self.unit, index, &mut self.evaluator).ok();
        let fragment = &mut self.unit.sections.fragments[index];
        let old = std::mem::replace(&mut fragment.tail_value, value);
        old != value && !matches!(fragment.tail.as_deref(), None | Some((Tail::Align { .. }, _)))
    }
}

/// The value of the expression in a fragment's tail, or 0 if it has none.
fn wanted(unit: &Unit, index: usize, evaluator: &mut Evaluator) -> Result<i64, Problem> {
    let fragment = &unit.sections.fragments[index];
    match fragment.tail.as_deref() {
        Some(&(Tail::Repeat(value, _) | Tail::Leb128 { value, .. }, _)) => {
            evaluator.number(unit, value)
        }
        Some(&(Tail::Origin(to, _), _)) => match evaluator.value(unit, to)? {
            Value { plus: Some(anchor), minus: None, number } => match anchor.spot {
                Some((section, offset)) if section == fragment.section => {
                    Ok(offset.wrapping_add(number))
                }
                _ => Err(Problem::Rule("the place must be in the current section")),
            },
            _ => evaluator.number(unit, to),
        },
        _ => Ok(0),
    }
}

/// The size of a tail at an offset, given its expression's value and its size so far.
fn size_of(tail: &Tail, value: Option<i64>, offset: u64, old: u64) -> Result<u64, Problem> {
    match (*tail, value) {
        (Tail::Align { to, most, .. }, _) => Ok(padding(offset, to, most)),
        (Tail::Repeat(_, fill), Some(count)) => repeated(count, fill),
        (Tail::Origin(..), Some(to)) => distance_on(offset, to),
        // It never shrinks, or two of them could take turns for ever.
        (Tail::Leb128 { signed, .. }, value) => {
            let value = value.unwrap_or(0);
            let bits = if signed {
                65 - (value ^ value >> 63).leading_zeros()
            } else {
                64 - value.leading_zeros()
            };
            Ok(old.max(bits.div_ceil(7).max(1).into()))
        }
        (Tail::Branch(_, forms), _) => Ok(old.max(forms[0].size.into())),
        (_, None) => Ok(0),
    }
}

fn join(unit: &mut Unit, section: usize, order: &[u32]) -> Section {
    let mut joined = unit.sections.list[section].header.clone();
    let mut evaluator = Evaluator::new(Stage::LaidOut);
    for &index in order {
        let fragment = &mut unit.sections.fragments[index as usize];
        let bytes = std::mem::take(&mut fragment.bytes);
        let size = fragment.tail_size;
        let offset = fragment.start + u64::from(fragment.zeros) + bytes.len() as u64;
        if joined.kind == elf::SHT_NOBITS {
            joined.zeros = offset + size;
        } else if joined.bytes.is_empty() {
            joined.bytes = bytes;
        } else {
            joined.bytes.extend_from_slice(&bytes);
        }
        let Some(&(tail, site)) = fragment.tail.as_deref() else { continue };
        if let Tail::Branch(value, forms) = tail
            && let Some(form) = forms.iter().find(|form| u64::from(form.size) == size)
        {
            let offset = (offset - fragment.start) as u32 + u32::from(form.field);
            let place = Place { fragment: index, offset };
            unit.fields.push(OpenField {
                place,
                shape: Shape::Instruction(form.fixup),
                value,
                site,
            });
            unit.endian.push(&mut joined.bytes, form.bits, form.size.into());
        }
        let written = wanted(unit, index as usize, &mut evaluator).and_then(|value| {
            size_of(&tail, Some(value), offset, size)?;
            write_tail(unit, &mut joined, tail, value, size)
        });
        written.unwrap_or_else(|problem| unit.sources.error(site, problem));
    }
    joined
}

fn write_tail(
    unit: &mut Unit,
    section: &mut Section,
    tail: Tail,
    value: i64,
    size: u64,
) -> Result<(), Problem> {
    let has_contents = section.kind != elf::SHT_NOBITS;
    let in_code = section.is_code();
    let bytes = &mut section.bytes;
    match tail {
        Tail::Align { fill, .. } | Tail::Repeat(_, fill) | Tail::Origin(_, fill) => match fill {
            _ if has_contents => {
                unit.claim(size).map(|()| unit.push_fill(bytes, size as usize, fill, in_code))
            }
            Fill::Nothing | Fill::Number(0, _) => Ok(()),
            Fill::Number(..) => Err(ONLY_ZEROS),
        },
        Tail::Leb128 { .. } | Tail::Branch(..) if !has_contents => Err(ONLY_ZEROS),
        Tail::Branch(..) => Ok(()),
        Tail::Leb128 { signed, .. } => {
            let end = bytes.len() + size as usize;
            if signed {
                push_sleb128(bytes, value)
            } else {
                push_uleb128(bytes, value as u64)
            }
            while let length = bytes.len()
                && length < end
            {
                bytes[length - 1] |= 0x80;
                bytes.push(if signed && value < 0 { 0x7f } else { 0 });
            }
            Ok(())
        }
    }
}
