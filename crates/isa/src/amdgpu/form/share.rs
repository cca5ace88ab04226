//! The data share, local and global: DS.

use super::Form;
use crate::amdgpu::gpu::Set;
use crate::amdgpu::operand::register::V0;
use crate::amdgpu::operand::{Modifier, Style, Syntax, Value, swizzle};
use crate::amdgpu::table::{Notes, Role};
use crate::amdgpu::words::{bit, bits};

pub fn form(blank: &Form) -> Form {
    let (opcode, gds) = match blank.generation() {
        8 | 9 => (bits(17, 24), bit(16)),
        _ => (bits(18, 25), bit(17)),
    };
    let mut form = blank.start(2, 0xd800_0000, opcode);
    let profile = form.instruction.profile();
    let set = form.set;
    let accumulator = bit(25).when(set.is_cdna());
    for result in profile.results() {
        form.operand(Value::data(result.ty, bits(56, 63), accumulator));
    }
    // The global wave syncs keep their one datum where the others have an address.
    let is_sync = form.has(Notes::GDS) && profile.results().is_empty();
    let mut data = [bits(40, 47), bits(48, 55)].into_iter();
    for input in profile.inputs() {
        form.operand(match input.role {
            Role::Address => Value::data(input.ty, bits(32, 39), accumulator.when(is_sync)),
            _ => Value::data(input.ty, data.next().unwrap_or_default(), accumulator),
        });
    }
    if form.has(Notes::PAIR) {
        form.modifier(Modifier::number("offset0", bits(0, 7), Style::Decimal));
        form.modifier(Modifier::number("offset1", bits(8, 15), Style::Decimal));
    } else if form.has(Notes::SWIZZLE) {
        form.modifier(Modifier::new("offset", bits(0, 15), Syntax::Packed(&swizzle::SWIZZLE)));
    } else if profile.operands().count() > 0 || is_sync {
        form.modifier(Modifier::number("offset", bits(0, 15), Style::Decimal));
    }
    let has_gds = !set.is_cdna() && set < Set::Gfx1200 && !form.has(Notes::NOGDS);
    if has_gds || form.has(Notes::GDS) {
        form.flag("gds", gds);
    } else if !form.has(Notes::NOGDS) {
        form.modifier(Modifier::new("nogds", gds, Syntax::Flag(0)));
    }
    if form.has(Notes::GDS) {
        form.demand(gds, Some(1), "this instruction needs `gds`");
    }
    if is_sync && set.is_cdna() {
        form.check = |_, draft| {
            let is_even = draft.written.iter().all(|datum| datum.code >= V0 && datum.code % 2 == 0);
            draft.require(is_even, "the register must be an even one")
        };
    }
    form.ignore([bit(16).when(!matches!(set.generation(), 8 | 9))]);
    form
}
