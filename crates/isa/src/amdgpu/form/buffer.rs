//! Buffers, untyped and typed: MUBUF and MTBUF, which gfx12 joins as VBUFFER.

use super::cache::{self, Access, Bits};
use super::{Form, Slot};
use crate::amdgpu::gpu::Set;
use crate::amdgpu::operand::{Accepts, Modifier, Number, Size, Syntax, Value, format};
use crate::amdgpu::table::{Element, Format, Notes, Role, Type};
use crate::amdgpu::words::{Field, Words, bit, bits};

struct Layout {
    data: Field,
    address: Field,
    resource: Field,
    soffset: Field,
    offset: Field,
    offen: Field,
    idxen: Field,
    addr64: Field,
    tfe: Field,
    lds: Field,
    format: Field,
}

impl Layout {
    fn of(set: Set) -> Self {
        let first = Self {
            data: bits(40, 47),
            address: bits(32, 39),
            resource: bits(48, 52),
            soffset: bits(56, 63),
            offset: bits(0, 11),
            offen: bit(12),
            idxen: bit(13),
            addr64: bit(15).when(set < Set::Gfx803),
            tfe: bit(55).when(!set.is_cdna()),
            lds: bit(16),
            format: bits(19, 25),
        };
        match set.generation() {
            ..11 => first,
            11 => Self { tfe: bit(53), offen: bit(54), idxen: bit(55), lds: Field::NONE, ..first },
            _ => Self {
                data: bits(32, 39),
                address: bits(64, 71),
                resource: bits(43, 47),
                soffset: bits(0, 6),
                offset: bits(72, 94),
                offen: bit(62),
                idxen: bit(63),
                tfe: bit(22),
                lds: Field::NONE,
                format: bits(55, 61),
                ..first
            },
        }
    }
}

pub fn forms(blank: &Form) -> Vec<Form> {
    let profile = blank.instruction.profile();
    match profile.operands().next().map(|operand| operand.role) {
        None => vec![control(blank)],
        Some(Role::Lds) => vec![access(blank, true)],
        _ if blank.has(Notes::LDS) && blank.generation() < 11 => {
            vec![access(blank, false), access(blank, true)]
        }
        _ => vec![access(blank, false)],
    }
}

fn start(blank: &Form) -> Form {
    let is_typed = blank.instruction.format == Format::Mtbuf;
    match (blank.generation(), is_typed) {
        (12.., false) => blank.start(3, 0xc400_0000, bits(14, 20)),
        (12.., true) => blank.start(3, 0xc420_0000, bits(14, 20)),
        (10.., false) => blank.start(2, 0xe000_0000, bits(18, 25)),
        (_, false) => blank.start(2, 0xe000_0000, bits(18, 24)),
        (8 | 9 | 11, true) => blank.start(2, 0xe800_0000, bits(15, 18)),
        (_, true) => {
            let mut form = blank.start(2, 0xe800_0000, bits(16, 18));
            form.base.set(bit(53), u32::from(blank.instruction.opcode >> 3));
            form
        }
    }
}

fn policy(form: &mut Form) {
    let generation = form.generation();
    let is_typed = form.instruction.format == Format::Mtbuf;
    let places = match generation {
        8 | 9 if !is_typed => Bits { glc: 14, slc: 17, dlc: 15, scc: 15 },
        ..11 => Bits { glc: 14, slc: 54, dlc: 15, scc: 53 },
        _ => Bits { glc: 14, slc: 12, dlc: 13, scc: 0 },
    };
    cache::vector(form, places, Access::of(form.instruction.profile()));
}

/// An instruction that acts on a cache.
fn control(blank: &Form) -> Form {
    let mut form = start(blank);
    if form.has(Notes::POLICY) {
        policy(&mut form);
    }
    form.ignore([bits(0, 11), bits(32, 52), bits(56, 63)]);
    form
}

fn access(blank: &Form, through_lds: bool) -> Form {
    let mut form = start(blank);
    let layout = Layout::of(blank.set);
    let set = form.set;
    let profile = form.instruction.profile();
    let is_typed = form.instruction.format == Format::Mtbuf;
    let access = Access::of(profile);
    let has_address = !profile.has(Role::Lds);
    if !through_lds {
        let data = Value::data(Type::I32, layout.data, bit(55).when(set.is_cdna()));
        form.operand(Value { size: Size::Depends(data_size), ..data });
    }
    if has_address {
        form.operand(Value {
            size: Size::Depends(address_size),
            ..Value::vector(Type::I32, layout.address)
        });
    }
    form.operand(Value {
        shift: 2,
        ..Value::new(Accepts::PLAIN, Type::new(Element::I32, 4), layout.resource)
    });
    if is_typed {
        form.operand(Slot::EarlyFormat(layout.format));
        form.modifier(Modifier::new("format", layout.format, Syntax::Packed(&format::FORMAT)));
    }
    form.base.set(layout.format.when(is_typed || set >= Set::Gfx1200), format::DEFAULT);
    let constants = Accepts::INLINE.when(set < Set::Gfx1200);
    form.operand(Value::new(Accepts::SCALAR.or(constants), Type::I32, layout.soffset));
    if has_address {
        form.flag("idxen", layout.idxen);
        form.flag("offen", layout.offen);
        form.flag("addr64", layout.addr64);
    }
    form.modifier(Modifier::new(
        "offset",
        layout.offset,
        Syntax::Number(Number::unsigned(layout.offset.width)),
    ));
    if !has_address {
        form.flag("lds", layout.lds);
    }
    policy(&mut form);
    if form.has(Notes::NORETURN) {
        form.demand(
            bit(14),
            Some(0),
            "this GPU cannot return the value, so `glc` must be left out",
        );
    }
    if through_lds {
        form.flag("lds", layout.lds.when(has_address));
        form.demand(layout.lds, Some(1), "without a register for the data, this needs `lds`");
        form.ignore([layout.data, layout.address]);
    } else if access == Access::Load && !is_typed {
        form.flag("tfe", layout.tfe);
    }
    form.ignore(match (set.generation(), is_typed) {
        (8 | 9, false) => [bit(15).when(!set.is_cdna()), bit(25), bits(53, 54), Field::NONE],
        (8 | 9, true) => [bit(53).when(!set.is_cdna()), Field::NONE, Field::NONE, Field::NONE],
        (10, false) => [bit(17), bit(53), Field::NONE, Field::NONE],
        (11, false) => [bits(15, 17), Field::NONE, Field::NONE, Field::NONE],
        (12, _) => [bits(8, 13), bits(23, 25), bits(40, 42), layout.format],
        _ => [Field::NONE; 4],
    });
    form
}

fn address_size(form: &Form, words: &Words) -> u64 {
    let Layout { offen, idxen, addr64, .. } = Layout::of(form.set);
    match (words.get(offen) + words.get(idxen), words.has(addr64)) {
        (count, false) => 1 << count,
        (0, true) => 1 << 2,
        (_, true) => 0,
    }
}

/// An atomic operation's result takes the place of its input. `tfe` adds a status.
fn data_size(form: &Form, words: &Words) -> u64 {
    let ty = form.instruction.profile().operands().last().map_or(Type::I32, |data| data.ty);
    let count = if form.set == Set::Gfx803 { ty.count.max(ty.registers()) } else { ty.registers() };
    1 << (u32::from(count) + words.get(Layout::of(form.set).tfe))
}
