//! Matrix multiplication: CDNA's MFMA and RDNA's WMMA, each also for a sparse matrix.

use super::{Form, vector};
use crate::amdgpu::draft::Draft;
use crate::amdgpu::gpu::Set;
use crate::amdgpu::operand::register::V0;
use crate::amdgpu::operand::{Accepts, Modifier, Style, Value};
use crate::amdgpu::table::{Element, Notes, Role, Type};
use crate::amdgpu::words::{Field, bit, bits};
use crate::syntax::Result;

pub fn mfma(blank: &Form) -> Form {
    let (mut form, profile) = (vector::start_packed(blank), blank.instruction.profile());
    let (result, is_sparse) = (profile.results()[0].ty, profile.has(Role::Index));
    form.operand(Value::data(result, bits(0, 7), bit(15)));
    for (input, place) in profile.inputs().iter().zip(0..2) {
        form.operand(Value::data(input.ty, vector::long_source(place), bit(59 + place)));
    }
    form.operand(addend(result, is_sparse, bit(15)));
    form.modifier(Modifier::number("cbsz", bits(8, 10), Style::Decimal));
    form.modifier(Modifier::number("abid", bits(11, 14), Style::Decimal));
    if result.element == Element::F64 && form.set == Set::Gfx942 {
        form.modifier(Modifier::bits("neg", 61..64));
    } else if !is_sparse {
        form.modifier(Modifier::number("blgp", bits(61, 63), Style::Decimal));
    }
    if !is_sparse {
        form.check = check_overlap;
    }
    form
}

/// The last source: what the product is added to, or where a sparse matrix has its elements.
fn addend(ty: Type, is_sparse: bool, accumulator: Field) -> Value {
    if is_sparse {
        return Value::vector(Type::I32, vector::long_source(2));
    }
    let registers = Value::data(ty, vector::long_source(2), accumulator);
    Value {
        accepts: registers
            .accepts
            .or(Accepts::INLINE)
            .or(Accepts::STATE.when(accumulator.exists())),
        ..registers
    }
}

fn check_overlap(_: &Form, draft: &Draft) -> Result {
    let (result, addend) = (draft.written[0], draft.written[3]);
    let distance = result.code.abs_diff(addend.code);
    let is_apart =
        addend.code < V0 || result.count <= 4 || distance == 0 || distance >= result.count.into();
    draft.require(is_apart, "the result and the last source must be the same registers, or apart")
}

pub fn wmma(blank: &Form) -> Form {
    let (mut form, profile) = (vector::start_packed(blank), blank.instruction.profile());
    let (result, is_sparse) = (profile.results()[0].ty, profile.has(Role::Index));
    form.operand(Value::vector(result, bits(0, 7)));
    for (input, place) in profile.inputs().iter().zip(0..2) {
        form.operand(Value::vector(input.ty, vector::long_source(place)));
    }
    form.operand(addend(result, is_sparse, Field::NONE));
    for field in vector::OP_SEL_HI {
        form.base.mark(field);
    }
    let (is_old, is_integer) = (form.set == Set::Gfx1100, !result.is_float());
    if is_old && result.bits() == 16 {
        form.modifier(Modifier::bits("op_sel", 11..14));
        form.modifier(Modifier::some_bits("op_sel_hi", vector::OP_SEL_HI));
    }
    let has_keys = is_sparse && !form.has(Notes::NOKEY);
    form.modifier(Modifier::number("index_key", bit(11).when(has_keys), Style::Decimal));
    // For integers, `neg_lo` says which factors are signed.
    let factors_are_floats = profile.inputs()[0].ty.is_float();
    let has_addend = !is_sparse && !is_integer;
    let signs = |low: u8, of_factors: bool| {
        [
            bit(low).when(of_factors || is_old),
            bit(low + 1).when(of_factors || is_old),
            bit(low + 2).when(has_addend || is_old),
        ]
    };
    form.modifier(Modifier::some_bits("neg_lo", signs(61, factors_are_floats || is_integer)));
    form.modifier(Modifier::some_bits("neg_hi", signs(8, factors_are_floats)));
    form.flag("clamp", bit(15).when(is_integer));
    form
}
