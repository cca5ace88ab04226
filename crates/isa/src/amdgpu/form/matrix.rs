//! Matrix multiplication: CDNA's MFMA and RDNA's WMMA, each also for a sparse matrix.

use super::{Form, vector};
use crate::amdgpu::draft::Draft;
use crate::amdgpu::gpu::Set;
use crate::amdgpu::operand::register::V0;
use crate::amdgpu::operand::{Accepts, Modifier, Size, Style, Value};
use crate::amdgpu::table::{Element, Notes, Role, Type};
use crate::amdgpu::words::{Field, Words, bit, bits};
use crate::syntax::Result;

/// The first word of `v_mfma_ld_scale_b32`, with which a scaled multiplication starts.
const LOAD_SCALE: u32 = 0xd3ac_0000;
const CBSZ: Field = bits(8, 10);
const ABID: Field = bits(11, 14);
const BLGP: Field = bits(61, 63);

/// Where a field of the multiplication itself lies.
fn own(form: &Form, field: Field) -> Field {
    Field { low: field.low + 32 * (form.size - 2), ..field }
}

pub fn mfma(blank: &Form) -> Form {
    let mut form = vector::start_packed(blank);
    let profile = blank.instruction.profile();
    let result = profile.results()[0].ty;
    let is_sparse = profile.has(Role::Index);
    if form.has(Notes::SCALED) {
        form.size = 4;
        form.base.0 = [LOAD_SCALE, 0, ABID.put(form.base.0[0], 1), 0, 0];
    }
    let sum = |field| match blank.set {
        Set::Gfx908 => Value::new(Accepts::ACCUMULATOR, result, field),
        _ => Value::data(result, own(&form, field), own(&form, bit(15))),
    };
    let (product, summand) = (sum(bits(0, 7)), sum(vector::long_source(2)));
    form.operand(product);
    let sizes: [fn(&Form, &Words) -> u64; 2] = [
        |form, words| factor_size(form, words, CBSZ),
        |form, words| factor_size(form, words, BLGP),
    ];
    for ((input, place), size) in profile.inputs().iter().zip(0..).zip(sizes) {
        let field = own(&form, vector::long_source(place));
        let size = if form.has(Notes::FORMATS) { Size::Depends(size) } else { Size::OfType };
        form.operand(Value { size, ..Value::data(input.ty, field, own(&form, bit(59 + place))) });
    }
    let constants = Accepts::INLINE.or(Accepts::STATE).when(form.set != Set::Gfx908);
    form.operand(if is_sparse {
        index()
    } else {
        Value { accepts: summand.accepts.or(constants), ..summand }
    });
    if form.has(Notes::SCALED) {
        scales(&mut form);
    }
    form.modifier(Modifier::number("cbsz", own(&form, CBSZ), Style::Decimal));
    form.modifier(Modifier::number("abid", ABID.when(!form.has(Notes::FORMATS)), Style::Decimal));
    if result.element == Element::F64 && form.set.is_cdna3() {
        form.modifier(Modifier::bits("neg", 61..64));
    } else if !is_sparse {
        form.modifier(Modifier::number("blgp", own(&form, BLGP), Style::Decimal));
    }
    if !is_sparse && !form.has(Notes::SCALED) {
        form.check = check_overlap;
    }
    form
}

/// Elements have eight bits, six or four.
fn factor_size(form: &Form, words: &Words, format: Field) -> u64 {
    match words.get(own(form, format)) {
        2 | 3 => 1 << 6,
        4 => 1 << 4,
        _ => 1 << 8,
    }
}

/// Adds the scale of each factor, and the two bits that choose its byte.
fn scales(form: &mut Form) {
    for place in 0..2 {
        form.operand(Value::vector(Type::I32, vector::long_source(place)));
    }
    form.modifier(Modifier::some_bits("op_sel", [bit(11), bit(12), Field::NONE]));
    form.modifier(Modifier::some_bits("op_sel_hi", [bit(59), bit(60), Field::NONE]).always_shown());
    form.ignore([vector::long_source(2)]);
}

/// The last source for a sparse matrix, which says where that has its elements.
fn index() -> Value {
    Value::vector(Type::I32, vector::long_source(2))
}

fn check_overlap(_: &Form, draft: &Draft) -> Result {
    let result = draft.written[0];
    let addend = draft.written[3];
    let distance = result.code.abs_diff(addend.code);
    let is_apart =
        addend.code < V0 || result.count <= 4 || distance == 0 || distance >= result.count.into();
    draft.require(is_apart, "the result and the last source must be the same registers, or apart")
}

pub fn wmma(blank: &Form) -> Form {
    let mut form = vector::start_packed(blank);
    let profile = blank.instruction.profile();
    let result = profile.results()[0].ty;
    let is_sparse = profile.has(Role::Index);
    let is_old = form.generation() == 11;
    let result = form.spread(result);
    form.operand(Value::vector(result, bits(0, 7)));
    for (input, place) in profile.inputs().iter().zip(0..2) {
        // On gfx11 each group of 16 lanes holds all of both factors.
        let ty = if is_old { input.ty } else { form.spread(input.ty) };
        form.operand(Value::vector(ty, vector::long_source(place)));
    }
    let summand = Value::new(Accepts::VECTOR.or(Accepts::INLINE), result, vector::long_source(2));
    form.operand(if is_sparse { index() } else { summand });
    for field in vector::OP_SEL_HI {
        form.base.mark(field);
    }
    let is_integer = !result.is_float();
    if is_old && result.bits() == 16 {
        form.modifier(Modifier::bits("op_sel", 11..14));
        form.modifier(Modifier::some_bits("op_sel_hi", vector::OP_SEL_HI));
    }
    // With 64 lanes a register has room for twice as many indices, unless a factor cannot shrink.
    let shrinks = !form.has_32_lanes && profile.inputs()[0].ty.registers() > 1;
    let width = u8::from(!form.has(Notes::NOKEY)) + u8::from(shrinks);
    form.modifier(Modifier::number(
        "index_key",
        Field { low: 11, width }.when(is_sparse),
        Style::Decimal,
    ));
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
