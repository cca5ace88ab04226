//! The instructions for each step.

use seaway_ir::{Lanes, Op, Scalar, Symbol};
use seaway_isa::aarch64::{self as isa, Transfer};

use super::{AArch64, CONTEXT, Emitter, Jump, SCRATCH, STACK, ZERO, put, vectors, write};
use crate::buffer::{Label, Text};
use crate::plain::{Address, Comparison, Plain, Reg, Relation, Source, store_number};

/// The condition for each [`Relation`]. Floats are less when the flags say "minus".
const CONDITIONS: [u8; 16] = [0, 1, 11, 10, 13, 12, 3, 2, 9, 8, 0, 1, 4, 5, 9, 8];

impl Plain for AArch64 {
    const CONTEXT: Reg = CONTEXT;
    const SCRATCH: Reg = SCRATCH;
    const SHIFTS_OPERANDS: bool = true;

    fn takes_immediate(op: Op, value: i64) -> bool {
        match op {
            Op::And | Op::Or | Op::Xor => isa::AND_PATTERN.encode(&[0, 0, value]).is_some(),
            Op::Shl | Op::Shr | Op::Sar => true,
            _ => (op == Op::Add || op.compares_ints()) && value.unsigned_abs() < 4096,
        }
    }

    fn overwrites(_: Op, _: Source<()>) -> bool {
        false
    }

    fn compute(emitter: &mut Emitter<'_>, op: Op, to: Reg, a: Reg, b: Source) {
        let code = &mut emitter.buffer;
        let (b, shift, count) = match b {
            Source::Immediate(value) => return with_immediate(&mut code.text, op, to, a, value),
            Source::Register(b) => (b, Op::Shl, 0),
            Source::Shifted(b, shift, count) => (b, shift, count),
        };
        let row = match op {
            Op::Add => isa::ADD,
            Op::Sub => isa::SUB,
            Op::And => isa::AND,
            Op::Or => isa::ORR,
            Op::Xor => isa::EOR,
            Op::Mul => isa::MUL,
            Op::MulHigh => isa::SMULH,
            Op::Div => isa::SDIV,
            Op::Rem => {
                put!(code, isa::SDIV, SCRATCH, a, b);
                return put!(code, isa::MSUB, to, SCRATCH, b, a);
            }
            Op::Shl => isa::LSL,
            Op::Shr => isa::LSR,
            Op::Sar => isa::ASR,
            Op::TrailingZeros => {
                put!(code, isa::RBIT, to, a);
                return put!(code, isa::CLZ, to, to);
            }
            Op::Extend(Scalar::I8) => isa::SXTB,
            Op::Extend(Scalar::I16) => isa::SXTH,
            Op::Extend(Scalar::I32) => isa::SXTW,
            Op::Extend(Scalar::I64) => isa::MOV,
            Op::Extend(unsigned) => {
                return put!(code, isa::AND_PATTERN, to, a, unsigned.ty().range().hi);
            }
            Op::FAdd => isa::FADD,
            Op::FSub => isa::FSUB,
            Op::FMul => isa::FMUL,
            Op::FDiv => isa::FDIV,
            Op::FNeg => isa::FNEG,
            Op::FSqrt => isa::FSQRT,
            Op::ToFloat(_) => isa::SCVTF,
            Op::ToInt(_) => isa::FCVTZS,
            Op::Narrow => isa::FCVT_NARROW,
            _ => isa::FCVT_WIDEN,
        };
        // A row takes as many of these as it has fields.
        put!(
            code,
            row,
            to,
            a,
            b,
            u8::from(shift == Op::Shr) + 2 * u8::from(shift == Op::Sar),
            count
        );
    }

    fn constant(emitter: &mut Emitter<'_>, to: Reg, value: i64) {
        put_constant(&mut emitter.buffer.text, to, value);
    }

    fn float_constant(emitter: &mut Emitter<'_>, to: Reg, bits: u64) {
        if bits != 0 {
            Self::constant(emitter, SCRATCH, bits as i64);
        }
        put!(emitter.buffer, isa::FMOV_BITS, to, if bits == 0 { ZERO } else { SCRATCH });
    }

    fn address(emitter: &mut Emitter<'_>, to: Reg, symbol: Symbol) {
        emitter.buffer.put_address(to, symbol);
    }

    fn copy_register(emitter: &mut Emitter<'_>, to: Reg, from: Reg, is_float: bool) {
        match (is_float, emitter.frame.float_bytes) {
            (false, _) => put!(emitter.buffer, isa::MOV, to, from),
            (true, ..=8) => put!(emitter.buffer, isa::FMOV, to, from),
            (true, _) => put!(emitter.buffer, isa::ORR_VECTORS, to, from, from),
        }
    }

    fn lanes(emitter: &mut Emitter<'_>, lanes: Lanes, to: Reg, a: Reg, b: Source) {
        vectors::put_lanes(&mut emitter.buffer, lanes, to, a, b);
    }

    fn vector_constant(emitter: &mut Emitter<'_>, to: Reg, halves: [u64; 2]) {
        vectors::put_vector(&mut emitter.buffer, to, halves);
    }

    fn load(emitter: &mut Emitter<'_>, scalar: Scalar, to: Reg, address: Address) {
        transfer(&mut emitter.buffer.text, &isa::LOADS[scalar as usize], to, address);
    }

    fn store(emitter: &mut Emitter<'_>, scalar: Scalar, from: Reg, address: Address) {
        transfer(&mut emitter.buffer.text, &isa::STORES[store_number(scalar)], from, address);
    }

    fn slot(emitter: &Emitter<'_>, offset: u32, is_incoming: bool) -> Address {
        Address::at(STACK, (offset + if is_incoming { emitter.frame_size() } else { 0 }) as i32)
    }

    fn choose(emitter: &mut Emitter<'_>, comparison: Comparison, to: Reg, arms: Option<[Reg; 2]>) {
        let condition = compare(emitter, comparison);
        match arms {
            Some([then, otherwise]) => {
                put!(emitter.buffer, isa::CSEL, to, then, otherwise, condition)
            }
            None => put!(emitter.buffer, isa::CSINC, to, ZERO, ZERO, condition ^ 1),
        }
    }

    fn branch_if(emitter: &mut Emitter<'_>, comparison: Comparison, to: Label) {
        let jump = match (comparison.relation, comparison.b) {
            (Relation::Equal | Relation::BelowEqual, Source::Immediate(0)) => {
                Jump::IfZero(comparison.a, true)
            }
            (Relation::NotEqual | Relation::Above, Source::Immediate(0)) => {
                Jump::IfZero(comparison.a, false)
            }
            _ => Jump::If(compare(emitter, comparison)),
        };
        emitter.buffer.jump(jump, to);
    }
}

fn with_immediate(text: &mut Text, op: Op, to: Reg, a: Reg, value: i64) {
    let (row, value) = match op {
        Op::Add if value < 0 => (isa::SUB_IMMEDIATE, -value),
        Op::Add => (isa::ADD_IMMEDIATE, value),
        Op::And => (isa::AND_PATTERN, value),
        Op::Or => (isa::ORR_PATTERN, value),
        Op::Xor => (isa::EOR_PATTERN, value),
        Op::Shl => (isa::LSL_IMMEDIATE, value),
        Op::Shr => (isa::LSR_IMMEDIATE, value),
        _ => (isa::ASR_IMMEDIATE, value),
    };
    write(text, &row, &[to.into(), a.into(), value], "");
}

/// Sets the flags, and gives the condition to test.
fn compare(emitter: &mut Emitter<'_>, Comparison { relation, a, b }: Comparison) -> u8 {
    match b {
        Source::Immediate(value @ 0..) => put!(emitter.buffer, isa::CMP_IMMEDIATE, a, value),
        Source::Immediate(value) => put!(emitter.buffer, isa::CMN_IMMEDIATE, a, -value),
        Source::Register(b) | Source::Shifted(b, ..) => {
            put!(emitter.buffer, if relation.is_float() { isa::FCMP } else { isa::CMP }, a, b)
        }
    }
    CONDITIONS[relation as usize]
}

/// Starts from all zeros or all ones, and sets each 16 bits that differ.
pub(super) fn put_constant(text: &mut Text, to: Reg, value: i64) {
    let differing = |fill: i64| {
        [0, 16, 32, 48].into_iter().filter(move |shift| (value ^ fill) >> shift & 0xffff != 0)
    };
    let fill = if differing(-1).count() < differing(0).count() { -1 } else { 0 };
    let (to, mut shifts) = (i64::from(to), differing(fill));
    if differing(fill).count() > 1 && AArch64::takes_immediate(Op::Or, value) {
        return write(text, &isa::ORR_PATTERN, &[to, ZERO.into(), value], "");
    }
    let first = shifts.next().unwrap_or(0);
    write(
        text,
        if fill == 0 { &isa::MOVZ } else { &isa::MOVN },
        &[to, (value ^ fill) >> first & 0xffff, first],
        "",
    );
    shifts.for_each(|shift| write(text, &isa::MOVK, &[to, value >> shift & 0xffff, shift], ""));
}

pub(super) fn transfer(
    text: &mut Text,
    forms: &Transfer,
    register: Reg,
    Address { base, index, offset }: Address,
) {
    let operands = |last: i64| [register.into(), base.into(), last];
    let direct = [&forms.scaled, &forms.unscaled]
        .into_iter()
        .find(|row| row.encode(&operands(offset.into())).is_some());
    match (index, direct) {
        (Some((index, 0)), _) => write(text, &forms.indexed, &operands(index.into()), ""),
        (Some((index, _)), _) => write(text, &forms.shifted, &operands(index.into()), ""),
        (None, Some(row)) => write(text, row, &operands(offset.into()), ""),
        (None, None) => {
            put_constant(text, SCRATCH, offset.into());
            write(text, &forms.indexed, &operands(SCRATCH.into()), "");
        }
    }
}
