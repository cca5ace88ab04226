//! What only graphics shaders use: interpolation, parameter loads and exports.

use super::{Form, Slot, Variant, vector};
use crate::amdgpu::gpu::Set;
use crate::amdgpu::operand::{Accepts, Modifier, Style, Value, shader};
use crate::amdgpu::table::{Notes, Role, Type};
use crate::amdgpu::words::{Field, bit, bits};

/// VINTRP, which gfx8 to gfx10 also have in a VOP3 form.
pub fn interpolation(blank: &Form) -> Vec<Form> {
    let is_moved = matches!(blank.generation(), 8 | 9);
    let mut short = blank.start(1, if is_moved { 0xd400_0000 } else { 0xc800_0000 }, bits(16, 17));
    short.operand(Value::vector(Type::I32, bits(18, 25)));
    short.operand(match blank.instruction.profile().has(Role::Parameter) {
        true => Slot::Packed(bits(0, 7), &shader::PARAMETER),
        false => Value::vector(Type::I32, bits(0, 7)).into(),
    });
    short.operand(Slot::Packed(bits(8, 15), &shader::ATTRIBUTE));
    if blank.set < Set::Gfx803 {
        return vec![short];
    }
    let long = long_interpolation(blank, if is_moved { 0x270 } else { 0x200 });
    [short, long].map(|form| Form { shows_suffix: true, ..form }).into()
}

/// The attribute stands where the first source would, though it is written after the second.
pub fn long_interpolation(blank: &Form, opcode_base: u16) -> Form {
    let mut form = vector::start_long(blank, opcode_base);
    let profile = blank.instruction.profile();
    form.operand(Value::vector(Type::I32, bits(0, 7)));
    let mut places = 1..;
    for input in profile.inputs() {
        form.operand(match input.role {
            Role::Attribute => Slot::Packed(bits(32, 39), &shader::LONG_ATTRIBUTE),
            Role::Parameter => Slot::Packed(vector::long_source(1), &shader::PARAMETER),
            _ => {
                let place = places.next().unwrap_or_default();
                let value = Value::vector(Type::I32, vector::long_source(place));
                Value { neg: bit(61 + place), abs: bit(8 + place), ..value }.into()
            }
        });
    }
    form.ignore([vector::long_source(2)]);
    form.flag("high", bit(40).when(opcode_base == 0));
    form.flag("clamp", bit(15));
    vector::omod(&mut form, bits(59, 60).when(!blank.has(Notes::NOOMOD)));
    if form.has(Notes::OPSEL) {
        form.modifier(Modifier::some_bits("op_sel", [bit(11), Field::NONE, bit(13), bit(14)]));
    }
    form
}

/// VINTERP, with which gfx11 interpolates between parameters that are already in registers.
pub fn register_interpolation(blank: &Form) -> Vec<Form> {
    let profile = blank.instruction.profile();
    let has_halves = profile.operands().any(|operand| operand.ty.is_half());
    let form = |names_halves: bool| {
        let mut form = Form { variant: Variant::E64, ..blank.start(2, 0xcd00_0000, bits(16, 20)) };
        let high = |ty: Type, place| bit(place).when(names_halves && ty.is_half());
        form.operand(Value {
            high: high(profile.results()[0].ty, 14),
            ..Value::vector(Type::I32, bits(0, 7))
        });
        for (input, place) in profile.inputs().iter().zip(0..) {
            let value = Value::vector(input.ty, vector::long_source(place));
            form.operand(Value { neg: bit(61 + place), high: high(input.ty, 11 + place), ..value });
        }
        form.flag("clamp", bit(15));
        if has_halves {
            form.modifier(Modifier::bits("op_sel", 11..15));
        }
        form.modifier(Modifier::number("wait_exp", bits(8, 10), Style::Decimal).always_shown());
        form.ignore([
            bits(11, 14).when(!names_halves),
            bits(21, 22).when(blank.set >= Set::Gfx1200),
            bit(23),
            bits(59, 60),
        ]);
        form
    };
    (has_halves && blank.set.names_halves())
        .then(|| form(true))
        .into_iter()
        .chain([form(false)])
        .collect()
}

/// LDSDIR
pub fn parameter_load(blank: &Form) -> Form {
    let mut form = blank.start(1, 0xce00_0000, bits(20, 21));
    form.operand(Value::vector(Type::I32, bits(0, 7)));
    if form.instruction.profile().has(Role::Attribute) {
        form.operand(Slot::Packed(bits(8, 15), &shader::ATTRIBUTE));
    }
    let waits: &[_] = match form.generation() {
        11 => &[("wait_vdst", bits(16, 19))],
        _ => &[("wait_va_vdst", bits(16, 19)), ("wait_vm_vsrc", bit(23))],
    };
    for &(name, field) in waits {
        form.modifier(Modifier::number(name, field, Style::Decimal).always_shown());
    }
    form.ignore([bits(8, 15)]);
    form
}

/// EXP. With `compr` it has two registers of two halves, and names each twice.
pub fn export(blank: &Form) -> Vec<Form> {
    let is_old = blank.generation() < 11;
    let form = |is_compressed: bool| {
        let prefix = if matches!(blank.generation(), 8 | 9) { 0xc400_0000 } else { 0xf800_0000 };
        let mut form = blank.start(2, prefix, Field::NONE);
        form.operand(Slot::Packed(bits(4, 9), &shader::TARGET));
        for place in 0..4 {
            let low = 32 + 8 * (place >> u8::from(is_compressed));
            let value = Value::new(Accepts::VECTOR, Type::I32, bits(low, low + 7));
            form.operand(match (is_compressed, place % 2) {
                (false, _) => Slot::Value(Value { present: bit(place), ..value }),
                (true, 0) => Slot::Value(Value { present: bits(place, place + 1), ..value }),
                (true, _) => Slot::Echo(Value { present: bits(place - 1, place), ..value }),
            });
        }
        form.flag("done", bit(11));
        if is_compressed {
            form.flag("compr", bit(10));
            form.demand(bit(10), Some(1), "too many modifiers");
        }
        form.flag("vm", bit(12).when(is_old));
        form.flag("row_en", bit(13).when(!is_old));
        form.ignore([bit(10).when(!is_old), bits(12, 25), bits(32, 63)]);
        form
    };
    [form(false)].into_iter().chain(is_old.then(|| form(true))).collect()
}
