//! Memory by address: the flat, global and scratch segments.

use super::cache::{self, Access, Bits};
use super::{Form, Slot};
use crate::amdgpu::gpu::Set;
use crate::amdgpu::operand::{Accepts, Modifier, Number, Syntax, Value, register};
use crate::amdgpu::table::{Notes, Role, Type};
use crate::amdgpu::words::{Field, bit, bits};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Segment {
    Flat,
    Scratch,
    Global,
}

/// Which registers an address is the sum of.
#[derive(Clone, Copy)]
struct Addressing {
    vector: Option<Type>,
    scalar: Option<Type>,
}

/// Where what is read goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Register,
    Lds,
    Dropped,
}

struct Layout {
    result: Field,
    address: Field,
    data: Field,
    base: Field,
    /// Set if a scratch address has a vector register.
    has_vector: Field,
}

impl Layout {
    fn of(set: Set) -> Self {
        let first = Self {
            result: bits(56, 63),
            address: bits(32, 39),
            data: bits(40, 47),
            base: bits(48, 54),
            has_vector: bit(13).when(set.is_cdna3()),
        };
        match set.generation() {
            ..11 => first,
            11 => Self { has_vector: bit(55), ..first },
            _ => Self {
                result: bits(32, 39),
                address: bits(64, 71),
                data: bits(55, 62),
                base: bits(0, 6),
                has_vector: bit(49),
            },
        }
    }
}

pub fn forms(blank: &Form) -> Vec<Form> {
    let set = blank.set;
    let profile = blank.instruction.profile();
    let segment = match blank.instruction.name().as_bytes()[0] {
        b'f' => Segment::Flat,
        b's' => Segment::Scratch,
        _ => Segment::Global,
    };
    let (one, two) = (Some(Type::I32), Some(Type::I64));
    let addressings: &[_] = match segment {
        _ if profile.operands().count() == 0 => return vec![control(blank)],
        _ if blank.has(Notes::ADDTID) => &[(None, None), (None, two)],
        Segment::Flat => &[(two, None)],
        Segment::Global => &[(two, None), (one, two)],
        Segment::Scratch if Layout::of(set).has_vector.exists() => {
            &[(one, None), (None, None), (None, one), (one, one)]
        }
        Segment::Scratch if set >= Set::Gfx1030 => &[(one, None), (None, None), (None, one)],
        Segment::Scratch => &[(one, None), (None, one)],
    };
    let may_use_lds = segment != Segment::Flat && !set.is_cdna3() && set < Set::Gfx1100;
    let outcomes: &[_] = match Access::of(profile) {
        _ if profile.has(Role::Lds) => &[Outcome::Lds],
        Access::Load if blank.has(Notes::LDS) && may_use_lds => &[Outcome::Register, Outcome::Lds],
        Access::Load => &[Outcome::Register],
        Access::Store => &[Outcome::Dropped],
        Access::Atomic if blank.has(Notes::NORETURN) => &[Outcome::Dropped],
        Access::Atomic => &[Outcome::Register, Outcome::Dropped],
    };
    let each = outcomes.iter().flat_map(|&outcome| {
        let addressings = addressings.iter().map(|&(vector, scalar)| Addressing { vector, scalar });
        addressings.map(move |addressing| access(blank, segment, addressing, outcome))
    });
    each.collect()
}

fn start(blank: &Form, segment: Segment) -> Form {
    let (mut form, field) = match blank.generation() {
        ..11 => (blank.start(2, 0xdc00_0000, bits(18, 24)), bits(14, 15)),
        11 => (blank.start(2, 0xdc00_0000, bits(18, 24)), bits(16, 17)),
        _ => (blank.start(3, 0xec00_0000, bits(14, 21)), bits(24, 25)),
    };
    form.base.set(field, segment as u32);
    let no_base = match form.set.is_rdna() {
        true => register::null(form.set).into(),
        false => 0x7f * u32::from(segment != Segment::Flat),
    };
    form.base.set(Layout::of(form.set).base, no_base);
    match form.generation() {
        ..12 => form.ignore([bit(25).when(!form.set.is_cdna() && !form.has(Notes::NORETURN))]),
        _ => form.ignore([bits(8, 13), bits(22, 23), bits(40, 47), bit(63)]),
    }
    form
}

/// Adds the cache policy, and gives the bit that makes an atomic operation return.
fn policy(form: &mut Form) -> Field {
    let places = match form.generation() {
        ..11 => Bits { glc: 16, slc: 17, dlc: 12, scc: 25 },
        _ => Bits { glc: 14, slc: 15, dlc: 13, scc: 0 },
    };
    let returns = if form.set < Set::Gfx1200 { bit(places.glc) } else { cache::RETURNS_ON_GFX12 };
    cache::vector(form, places, Access::of(form.instruction.profile()));
    returns
}

/// An instruction that acts on a cache.
fn control(blank: &Form) -> Form {
    let mut form = start(blank, Segment::Global);
    policy(&mut form);
    form.ignore([bits(32, 47), bits(55, 63), bits(64, 95)]);
    form
}

fn offset(set: Set, segment: Segment) -> Modifier {
    let field = match set.generation() {
        10 => bits(0, 11),
        ..12 => bits(0, 12),
        _ => bits(72, 95),
    };
    let range = match set.generation() {
        ..9 => Number::range(0, 0),
        ..12 if segment == Segment::Flat => Number::unsigned(field.width - 1),
        _ => Number::signed(field.width),
    };
    Modifier::new("offset", field, Syntax::Number(range))
}

fn access(blank: &Form, segment: Segment, addressing: Addressing, outcome: Outcome) -> Form {
    let mut form = start(blank, segment);
    let layout = Layout::of(blank.set);
    let set = form.set;
    let profile = form.instruction.profile();
    let accumulator = bit(55).when(set.is_cdna());
    if outcome == Outcome::Register {
        let ty = profile.results()[0].ty;
        let ty = if form.has(Notes::SPREAD) { form.spread(ty) } else { ty };
        form.operand(Value::data(ty, layout.result, accumulator));
    }
    match addressing.vector {
        Some(ty) => form.operand(Value::vector(ty, layout.address)),
        None if form.has(Notes::ADDTID) => {}
        None => form.operand(Slot::Off),
    }
    for input in profile.inputs() {
        form.operand(Value::data(input.ty, layout.data, accumulator));
    }
    match addressing.scalar {
        Some(ty) => {
            let is_loose = segment == Segment::Scratch || outcome == Outcome::Lds;
            let accepts =
                if is_loose { Accepts::SCALAR.but(Accepts::EXEC_HI) } else { Accepts::PLAIN };
            form.operand(Value::new(accepts, ty, layout.base));
        }
        None if segment == Segment::Flat => {}
        None => form.operand(Slot::Off),
    }
    if segment == Segment::Scratch {
        form.base.set(layout.has_vector, addressing.vector.is_some().into());
        if set.generation() == 10 && addressing.vector.or(addressing.scalar).is_none() {
            form.base.mark(layout.base);
        }
    }
    form.modifier(offset(set, segment));
    let returns = policy(&mut form);
    if outcome == Outcome::Lds && !profile.has(Role::Lds) {
        form.flag("lds", bit(13));
        form.demand(bit(13), Some(1), "without a register for the result, this needs `lds`");
    }
    // On gfx12 LLVM lets the hint ask for a value that has no register, and `v0` gets it.
    if Access::of(profile) == Access::Atomic && (outcome, set) != (Outcome::Dropped, Set::Gfx1200) {
        let message = match (outcome, set) {
            (Outcome::Dropped, _) => "this cache policy returns a value, which needs a register",
            _ if set.is_cdna3() => "returning a value needs `sc0`",
            (_, Set::Gfx1200) => "returning a value needs `th:TH_ATOMIC_RETURN`",
            _ => "returning a value needs `glc`",
        };
        form.demand(returns, Some((outcome == Outcome::Register).into()), message);
    }
    form.ignore([layout.result, layout.address, layout.data]);
    form
}
