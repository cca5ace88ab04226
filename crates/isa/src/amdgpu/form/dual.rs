//! VOPD: two vector instructions in one, written `X :: Y`.

use super::{Form, Slot, Variant, bus};
use crate::amdgpu::draft::{Draft, Written};
use crate::amdgpu::operand::register::V0;
use crate::amdgpu::operand::{Accepts, Value};
use crate::amdgpu::table::{Notes, Operand, Role, Type};
use crate::amdgpu::words::{Field, bit, bits};
use crate::syntax::{Problem, Result};

/// An instruction as the second half, and as the first if its opcode fits there.
pub fn forms(blank: &Form) -> Vec<Form> {
    let [x, y] = [
        (Variant::DualX, [bits(22, 25), bits(56, 63), bits(0, 8), bits(9, 16)]),
        (Variant::DualY, [bits(17, 21), bits(49, 55), bits(32, 40), bits(41, 48)]),
    ];
    let half = |(variant, [opcode, result, src0, src1]): (_, [Field; 4]), other: [Field; 4]| {
        let mut form = Form { variant, ..blank.start(2, 0xc800_0000, opcode) };
        let is_second = variant == Variant::DualY;
        let result = Value::vector(Type::I32, result);
        form.operand(Value {
            shift: is_second.into(),
            opposite: bit(56).when(is_second),
            ..result
        });
        let mut sources = [(Accepts::ANY, src0), (Accepts::VECTOR, src1)].into_iter();
        for &Operand { role, ty } in blank.instruction.profile().inputs() {
            form.operand(match (role != Role::Literal).then(|| sources.next()).flatten() {
                None => Slot::Literal(ty),
                Some((accepts, field)) => {
                    Value { is_source: true, ..Value::new(accepts, ty, field) }.into()
                }
            });
        }
        form.ignore(other);
        form
    };
    let fits_first = u32::from(blank.instruction.opcode) <= x.1[0].max();
    fits_first.then(|| half(x, y.1)).into_iter().chain([half(y, x.1)]).collect()
}

/// The halves of `X :: Y` cannot use one bank of vector registers for the same purpose.
pub fn check(x: &Form, y: &Form, draft: &Draft) -> Result {
    let (first, second) = draft.written.split_at(x.slots.len());
    let operand = |form: &Form, written: &[Written], place: usize| {
        let accumulated = written.first().filter(|_| form.has(Notes::ACCUMULATES));
        written.get(place).or(accumulated).copied().filter(|operand| operand.code >= V0)
    };
    // gfx12 takes the second of two moves through the port of the last source.
    let are_moves = x.generation() >= 12 && first.len() == 2 && second.len() == 2;
    for (place, banks, rule) in [
        (0, 2, "one result must be an even register, and the other an odd one"),
        (1, 4, "the first sources must differ in their remainders by four"),
        (2, 4, "the second sources must differ in their remainders by four"),
        (3, 2, "one addend must be an even register, and the other an odd one"),
    ] {
        if let (Some(a), Some(b)) = (operand(x, first, place), operand(y, second, place))
            && a.code % banks == b.code % banks
            && !(are_moves && place == 1)
        {
            return Err(Problem::Rule(rule).at(b.at));
        }
    }
    bus::check_together(&[x, y], draft)
}
