//! Scalar arithmetic, control and memory: SOP1, SOP2, SOPC, SOPK, SOPP and SMEM.

use super::cache::{self, Access};
use super::{Form, Slot};
use crate::amdgpu::gpu::Set;
use crate::amdgpu::operand::{Accepts, Modifier, Number, Style, Syntax, Value, message, wait};
use crate::amdgpu::table::{Element, Format, Operand, Role, Type};
use crate::amdgpu::words::{Field, bit, bits};

const SDST: Field = bits(16, 22);
const SSRC0: Field = bits(0, 7);
const SSRC1: Field = bits(8, 15);
const SIMM16: Field = bits(0, 15);

pub fn arithmetic(blank: &Form) -> Form {
    let format = blank.instruction.format;
    let profile = blank.instruction.profile();
    let (prefix, opcode, sources): (_, _, &[_]) = match format {
        Format::Sop2 => (0x8000_0000, bits(23, 29), &[SSRC0, SSRC1]),
        Format::Sopk => (0xb000_0000, bits(23, 27), &[SDST]),
        Format::Sop1 => (0xbe80_0000, bits(8, 15), &[SSRC0]),
        Format::Sopc => (0xbf00_0000, bits(16, 22), &[SSRC0, SSRC1]),
        _ => (0xbf80_0000, bits(16, 22), &[]),
    };
    let mut form = blank.start(1, prefix, opcode);
    for result in profile.results() {
        form.operand(Value::new(registers(result.ty), result.ty, SDST));
    }
    let mut sources = sources.iter().copied();
    for &Operand { role, ty } in profile.inputs() {
        let mut source = || sources.next().expect("the format has a field for each input");
        let mut value = |accepts| Slot::Value(Value::new(accepts, ty, source()));
        let hexadecimal = |number: Number| Slot::Number(SIMM16, number.styled(Style::Hexadecimal));
        form.operand(match role {
            Role::Any => value(Accepts::SCALAR.or(Accepts::CONSTANT)),
            Role::Inline => value(Accepts::SCALAR.or(Accepts::INLINE)),
            Role::Register => value(registers(ty)),
            Role::Null if form.set >= Set::Gfx1100 => value(Accepts::NULL),
            Role::Null => value(Accepts::SCALAR),
            Role::Barrier => value(Accepts::M0.or(Accepts::INLINE)),
            Role::Literal => Slot::Literal(ty),
            Role::Label => Slot::Target(SIMM16),
            Role::Number => Slot::Number(SIMM16, Number::either(16).styled(Style::Mixed)),
            Role::Bits => hexadecimal(Number::either(16)),
            Role::Unsigned => hexadecimal(Number::unsigned(16)),
            Role::Code => {
                Slot::Number(SIMM16, Number { is_optional: true, ..Number::unsigned(16) })
            }
            Role::Counters => Slot::Packed(SIMM16, &wait::COUNTERS),
            Role::Dependencies => Slot::Packed(SIMM16, &wait::DEPENDENCIES),
            Role::Delay => Slot::Packed(SIMM16, &wait::DELAY),
            Role::Hwreg => Slot::Packed(SIMM16, &message::HWREG),
            Role::Version => Slot::Packed(SIMM16, &message::VERSION),
            Role::Message | Role::Indexing => {
                let field = if format == Format::Sopp { SIMM16 } else { source() };
                Slot::Packed(
                    field,
                    if role == Role::Message { &message::MESSAGE } else { &message::INDEXING },
                )
            }
            _ => unreachable!("scalar instructions have no {role:?}"),
        });
    }
    // What is not used does not matter, but in the immediate of SOPP.
    form.ignore(sources.chain([SDST.when(!matches!(format, Format::Sopc | Format::Sopp))]));
    form
}

fn registers(ty: Type) -> Accepts {
    Accepts::SCALAR.but(Accepts::STATE.when(ty.registers() > 1))
}

/// How a scalar access adds to its base.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Offset {
    Register,
    Immediate,
    Both,
    /// gfx9 can also keep a lone register where it keeps that of `Both`.
    OtherRegister,
    /// gfx7 has a literal for what does not fit.
    Literal,
}

pub fn memory(blank: &Form) -> Vec<Form> {
    use Offset::*;
    let profile = blank.instruction.profile();
    let offsets: &[_] = match blank.generation() {
        _ if profile.has(Role::Length) => return vec![prefetch(blank)],
        _ if profile.inputs().is_empty() => return vec![without_address(blank)],
        6 | 8 => &[Register, Immediate],
        7 => &[Register, Immediate, Literal],
        9 => &[Register, Immediate, Both, OtherRegister],
        10 | 11 => &[Register, Immediate, Both],
        _ => &[Immediate, Both, Register],
    };
    offsets.iter().map(|&offset| access(blank, offset)).collect()
}

fn start_memory(blank: &Form) -> (Form, Field) {
    let (mut form, data) = match blank.generation() {
        ..8 => (blank.start(1, 0xc000_0000, bits(22, 26)), bits(15, 21)),
        8 | 9 => (blank.start(2, 0xc000_0000, bits(18, 25)), bits(6, 12)),
        10 | 11 => (blank.start(2, 0xf400_0000, bits(18, 25)), bits(6, 12)),
        _ => (blank.start(2, 0xf400_0000, bits(13, 18)), bits(6, 12)),
    };
    form.ignore(match form.generation() {
        ..8 => [Field::NONE; 2],
        8 => [bits(13, 15), bits(52, 63)],
        9 => [bit(13), bit(15)],
        10 => [bit(13), bit(15)],
        11 => [bits(15, 17), Field::NONE],
        _ => [bit(19), bit(25)],
    });
    form.ignore([
        bit(17).when(form.generation() == 10),
        bits(53, 56).when(matches!(form.generation(), 9..=11)),
    ]);
    (form, data)
}

fn data(ty: Type, field: Field) -> Value {
    Value::new(Accepts::PLAIN.or(Accepts::NULL), ty, field)
}

fn base(role: Role, set: Set) -> Value {
    let field = if set < Set::Gfx803 { bits(9, 14) } else { bits(0, 5) };
    let (accepts, ty) = match role {
        Role::Buffer => (Accepts::PLAIN, Type::new(Element::I32, 4)),
        _ => (Accepts::SCALAR, Type::I64),
    };
    Value { shift: 1, ..Value::new(accepts, ty, field) }
}

fn without_address(blank: &Form) -> Form {
    let (mut form, field) = start_memory(blank);
    for result in blank.instruction.profile().results() {
        form.operand(data(result.ty, field));
    }
    if form.size == 2 {
        let policy = match form.generation() {
            ..11 => bits(13, 16),
            11 => Field::NONE,
            _ => bits(20, 24),
        };
        form.ignore([bits(0, 12), policy, bits(32, 63)]);
    }
    form
}

fn access(blank: &Form, offset: Offset) -> Form {
    let (mut form, data_field) = start_memory(blank);
    let profile = blank.instruction.profile();
    let set = form.set;
    let generation = form.generation();
    for Operand { role, ty } in profile.operands() {
        form.operand(match role {
            Role::Address | Role::Buffer => base(role, set).into(),
            Role::Number => {
                let field = if generation < 12 { data_field } else { bits(6, 10) };
                Slot::Number(field, Number::unsigned(field.width).styled(Style::Mixed))
            }
            _ => data(ty, data_field).into(),
        });
    }
    let (is_immediate, immediate, register) = match generation {
        ..8 => (bit(8), bits(0, 7), bits(0, 7)),
        8 => (bit(17), bits(32, 51), bits(32, 38)),
        9 if matches!(offset, Offset::Both | Offset::OtherRegister) => {
            (bit(17), bits(32, 52), bits(57, 63))
        }
        9 => (bit(17), bits(32, 52), bits(32, 38)),
        10 | 11 => (Field::NONE, bits(32, 52), bits(57, 63)),
        _ => (Field::NONE, bits(32, 55), bits(57, 63)),
    };
    let range = match generation {
        ..9 => Number::unsigned(immediate.width),
        _ if profile.has(Role::Buffer) => Number::unsigned(immediate.width - 1),
        _ => Number::signed(immediate.width),
    };
    let range = range.styled(Style::Hexadecimal);
    form.base.set(is_immediate, matches!(offset, Offset::Immediate | Offset::Both).into());
    if matches!(offset, Offset::Register | Offset::Both | Offset::OtherRegister) {
        form.operand(Value::new(Accepts::SCALAR, Type::I32, register));
    }
    match offset {
        Offset::Register if generation == 8 => form.ignore([bits(39, 51)]),
        Offset::Register if generation == 9 => form.ignore([bits(39, 63)]),
        Offset::Register => {}
        Offset::OtherRegister => {
            form.base.mark(bit(14));
            form.ignore([bits(32, 56)]);
        }
        Offset::Immediate => {
            form.operand(Slot::Number(immediate, Number { is_optional: true, ..range }));
            form.base.set(
                register.when(generation >= 10),
                crate::amdgpu::operand::register::null(set).into(),
            );
            form.ignore([bits(57, 63).when(generation == 9)]);
        }
        Offset::Both => {
            form.base.set(bit(14).when(generation == 9), 1);
            form.modifier(Modifier::new("offset", immediate, Syntax::Number(range)).always_shown());
            form.demand(immediate, None, "`offset` is missing");
        }
        Offset::Literal => {
            form.size = 2;
            form.base.mark(immediate);
            form.operand(Slot::Number(
                bits(32, 63),
                Number::unsigned(32).styled(Style::Hexadecimal),
            ));
        }
    }
    if profile.operands().any(|operand| operand.role == Role::Any) {
        cache::scalar(&mut form, Access::Load);
    } else {
        form.ignore([
            bit(16).when(generation < 12),
            bits(13, 14).when(generation == 10),
            bits(20, 24).when(generation == 12),
        ]);
    }
    form
}

/// `s_prefetch_data s[0:1], OFFSET, LENGTH, MORE`
fn prefetch(blank: &Form) -> Form {
    let (mut form, _) = start_memory(blank);
    let role = blank.instruction.profile().inputs()[0].role;
    if role != Role::Length {
        form.operand(base(role, form.set));
    }
    let range = if role == Role::Buffer { Number::unsigned(23) } else { Number::signed(24) };
    form.operand(Slot::Number(bits(32, 55), range.styled(Style::Hexadecimal)));
    form.operand(Value::new(Accepts::SCALAR, Type::I32, bits(57, 63)));
    form.operand(Slot::Number(bits(6, 10), Number::unsigned(5)));
    form.ignore([bits(0, 5), bits(20, 24), bit(56)]);
    form
}
