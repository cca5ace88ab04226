//! The instructions for each step.

use seaway_ir::{Kind, Lanes, Op, Scalar, Symbol};
use seaway_isa::aarch64::{self as isa, Row, Transfer, fixups};

use super::{
    AArch64, CONTEXT, Emitter, Jump, SCRATCH, VECTOR_SCRATCH, ZERO, put, sized, vectors, write,
};
use crate::buffer::{Buffer, Label, Reference, Text};
use crate::plain::{
    Address, Arms, Comparison, Operation, Plain, Reg, Relation, Source, StackPlace, UpperHalves,
    store_number,
};

/// The condition for each [`Relation`]. Floats are less when the flags say "minus".
const CONDITIONS: [u8; 16] = [0, 1, 11, 10, 13, 12, 3, 2, 9, 8, 0, 1, 4, 5, 9, 8];

impl Plain for AArch64 {
    const CONTEXT: Reg = CONTEXT;
    const SCRATCH: Reg = SCRATCH;
    const STORED_ZERO: Option<Reg> = Some(ZERO);
    const UPPER_HALVES: UpperHalves = UpperHalves::Zeros;

    fn fence(emitter: &mut Emitter<'_>) {
        put!(emitter.buffer, isa::DMB);
    }

    fn compare_swap(emitter: &mut Emitter<'_>, kind: Kind, [to, at, expected, new]: [Reg; 4]) {
        let [load, store] = match kind {
            Kind::I32 => [isa::LDAXR_WORD, isa::STLXR_WORD],
            _ => [isa::LDAXR, isa::STLXR],
        };
        let again = emitter.buffer.label();
        let done = emitter.buffer.label();
        emitter.buffer.bind(again);
        put!(emitter.buffer, load, to, at);
        let differs =
            Comparison { relation: Relation::NotEqual, kind, a: to, b: Source::Register(expected) };
        Self::branch_if(emitter, differs, done);
        put!(emitter.buffer, store, SCRATCH, new, at);
        emitter.buffer.jump(Jump::IfZero(SCRATCH, Kind::I32, false), again);
        emitter.buffer.bind(done);
    }

    fn takes_immediate(&self, Operation { op, kind }: Operation, value: i64) -> bool {
        match op {
            Op::And | Op::Or | Op::Xor => {
                sized(isa::AND_PATTERN, kind).encode(&[0, 0, value]).is_some()
            }
            Op::Add => addition(value).is_some(),
            _ => op.shifts() || op.compares_ints() && value.unsigned_abs() < 4096,
        }
    }

    fn takes_shifted(&self, Operation { op, .. }: Operation, _: Op, _: u8) -> bool {
        matches!(op, Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor)
    }

    fn overwrites(_: Op, _: Source<()>) -> bool {
        false
    }

    fn keeps_in_loops(_: Op) -> bool {
        true
    }

    fn compute(emitter: &mut Emitter<'_>, operation: Operation, to: Reg, a: Reg, b: Source) {
        let code = &mut emitter.buffer;
        let (b, shift, count) = match b {
            Source::Immediate(value) => return with_immediate(code, operation, to, a, value),
            Source::Register(b) => (b, Op::Shl, 0),
            Source::Shifted(b, shift, count) => (b, shift, count),
        };
        let Some(row) = only_row(operation) else { return in_several(code, operation, to, a, b) };
        let shift = u8::from(shift == Op::Shr) + 2 * u8::from(shift == Op::Sar);
        // A row takes as many of these as it has fields.
        put!(code, row, to, a, b, shift, count);
    }

    fn constant(emitter: &mut Emitter<'_>, to: Reg, value: i64) {
        put_constant(&mut emitter.buffer.text, to, value);
    }

    fn float_constant(emitter: &mut Emitter<'_>, to: Reg, _: Kind, bits: u64) {
        if bits != 0 {
            Self::constant(emitter, SCRATCH, bits as i64);
        }
        put!(emitter.buffer, isa::FMOV_BITS, to, if bits == 0 { ZERO } else { SCRATCH });
    }

    fn address(emitter: &mut Emitter<'_>, to: Reg, symbol: Symbol) {
        emitter.buffer.put_address(to, symbol);
    }

    fn thread_address(emitter: &mut Emitter<'_>, to: Reg, symbol: Symbol) {
        let code = &mut emitter.buffer;
        let target = Reference::Symbol(symbol);
        let page = &fixups::GOTTPREL_PAGE;
        let in_page = &fixups::GOTTPREL_LO12;
        code.put_linked(&isa::ADRP_THREAD, &[to.into(), 0], page, target);
        code.put_linked(&isa::LDR_THREAD, &[to.into(), to.into(), 0], in_page, target);
        put!(code, isa::MRS_THREAD, SCRATCH);
        put!(code, isa::ADD, to, to, SCRATCH, 0, 0);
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

    fn load_word(emitter: &mut Emitter<'_>, scalar: Scalar, to: Reg, address: Address) {
        let forms = match scalar {
            Scalar::I8 | Scalar::I16 => &isa::SIGNED_WORD_LOADS[usize::from(scalar.shift())],
            _ => &isa::LOADS[Scalar::unsigned(scalar.shift()) as usize],
        };
        transfer(&mut emitter.buffer.text, forms, to, address);
    }

    fn store(emitter: &mut Emitter<'_>, scalar: Scalar, from: Reg, address: Address) {
        transfer(&mut emitter.buffer.text, &isa::STORES[store_number(scalar)], from, address);
    }

    fn locate(emitter: &Emitter<'_>, place: StackPlace) -> Address {
        emitter.locate(place)
    }

    fn point_at(emitter: &mut Emitter<'_>, to: Reg, base: Reg, offset: i32) {
        let code = &mut emitter.buffer;
        if let Some((row, amount)) = addition(offset.into()) {
            return put!(code, row, to, base, amount);
        }
        put_constant(&mut code.text, SCRATCH, offset.into());
        put!(code, isa::ADD_TO_POINTER, to, base, SCRATCH);
    }

    fn truth(emitter: &mut Emitter<'_>, comparison: Comparison, to: Reg) {
        let condition = compare(emitter, comparison);
        put!(emitter.buffer, isa::CSINC, to, ZERO, ZERO, condition ^ 1);
    }

    fn choose(emitter: &mut Emitter<'_>, comparison: Comparison, to: Reg, arms: Arms) {
        let condition = compare(emitter, comparison);
        let row = sized(if arms.kind.is_float() { isa::FCSEL } else { isa::CSEL }, arms.kind);
        put!(emitter.buffer, row, to, arms.then, arms.otherwise, condition);
    }

    fn branch_if(emitter: &mut Emitter<'_>, comparison: Comparison, to: Label) {
        let jump = match (comparison.relation, comparison.b) {
            (Relation::Equal | Relation::BelowEqual, Source::Immediate(0)) => {
                Jump::IfZero(comparison.a, comparison.kind, true)
            }
            (Relation::NotEqual | Relation::Above, Source::Immediate(0)) => {
                Jump::IfZero(comparison.a, comparison.kind, false)
            }
            _ => Jump::If(compare(emitter, comparison)),
        };
        emitter.buffer.jump(jump, to);
    }
}

/// The instruction for an operation on registers, if one does it all.
fn only_row(Operation { op, kind }: Operation) -> Option<Row> {
    let by_width = |word, whole| Some(if kind == Kind::I32 { word } else { whole });
    let row = match op {
        Op::Add => isa::ADD,
        Op::Sub => isa::SUB,
        Op::And => isa::AND,
        Op::Or => isa::ORR,
        Op::Xor => isa::EOR,
        Op::Mul => isa::MUL,
        Op::MulHigh => isa::SMULH,
        Op::UMulHigh => isa::UMULH,
        Op::Div => isa::SDIV,
        Op::UDiv => isa::UDIV,
        Op::Shl => isa::LSL,
        Op::Shr => isa::LSR,
        Op::Sar => isa::ASR,
        Op::LeadingZeros => isa::CLZ,
        Op::ByteSwap => return by_width(isa::REV_WORD, isa::REV),
        Op::Extend(Scalar::I8) => return by_width(isa::SXTB_WORD, isa::SXTB),
        Op::Extend(Scalar::I16) => return by_width(isa::SXTH_WORD, isa::SXTH),
        Op::Extend(Scalar::I32) => return by_width(isa::MOV.on_words(), isa::SXTW),
        Op::Extend(Scalar::U32) => isa::MOV.on_words(),
        Op::Extend(Scalar::I64) => isa::MOV,
        Op::FAdd => isa::FADD,
        Op::FSub => isa::FSUB,
        Op::FMul => isa::FMUL,
        Op::FDiv => isa::FDIV,
        Op::FNeg => isa::FNEG,
        Op::FAbs => isa::FABS,
        Op::FSqrt => isa::FSQRT,
        Op::Floor => isa::FRINTM,
        Op::Ceil => isa::FRINTP,
        Op::FTrunc => isa::FRINTZ,
        Op::Nearest => isa::FRINTN,
        Op::ToFloat(result) => sized(isa::SCVTF, result),
        Op::UnsignedToFloat(result) => sized(isa::UCVTF, result),
        Op::ToInt(result) => sized(isa::FCVTZS, result),
        Op::ToUnsigned(result) => sized(isa::FCVTZU, result),
        Op::Bitcast(result) if result.is_float() => sized(isa::FMOV_BITS, result),
        Op::Bitcast(result) => sized(isa::FMOV_OUT, result),
        Op::Narrow => isa::FCVT_NARROW,
        Op::Widen => return Some(isa::FCVT_WIDEN),
        _ => return None,
    };
    Some(sized(row, kind))
}

fn in_several(
    code: &mut Buffer<'_, AArch64>,
    Operation { op, kind }: Operation,
    to: Reg,
    a: Reg,
    b: Reg,
) {
    let sized = |row| sized(row, kind);
    match op {
        Op::Rem | Op::URem => {
            put!(code, sized(if op == Op::Rem { isa::SDIV } else { isa::UDIV }), SCRATCH, a, b);
            put!(code, sized(isa::MSUB), to, SCRATCH, b, a);
        }
        Op::Rotate => {
            put!(code, isa::SUB, SCRATCH, ZERO, b, 0, 0);
            put!(code, sized(isa::ROR), to, a, SCRATCH);
        }
        Op::TrailingZeros => {
            put!(code, sized(isa::RBIT), to, a);
            put!(code, sized(isa::CLZ), to, to);
        }
        Op::CountOnes => {
            let is_word = kind == Kind::I32;
            let row = if is_word { isa::FMOV_BITS.on_singles() } else { isa::FMOV_BITS };
            put!(code, sized(row), VECTOR_SCRATCH, a);
            put!(code, isa::CNT, VECTOR_SCRATCH, VECTOR_SCRATCH);
            put!(code, isa::ADDV, VECTOR_SCRATCH, VECTOR_SCRATCH);
            put!(code, isa::FMOV_OUT, to, VECTOR_SCRATCH);
        }
        Op::Extend(unsigned) => put!(code, isa::AND_PATTERN, to, a, unsigned.ty().range().hi),
        _ => unreachable!("the machine lacks {op:?}"),
    }
}

/// The instruction that adds a constant, with its operand.
fn addition(value: i64) -> Option<(Row, i64)> {
    let [units, pages] = match value < 0 {
        true => [isa::SUB_IMMEDIATE, isa::SUB_PAGES],
        false => [isa::ADD_IMMEDIATE, isa::ADD_PAGES],
    };
    match value.checked_abs()? {
        amount @ ..0x1000 => Some((units, amount)),
        amount @ ..0x100_0000 if amount % 0x1000 == 0 => Some((pages, amount >> 12)),
        _ => None,
    }
}

fn with_immediate(
    code: &mut Buffer<'_, AArch64>,
    Operation { op, kind }: Operation,
    to: Reg,
    a: Reg,
    value: i64,
) {
    let by_width = |word, whole| if kind == Kind::I32 { word } else { whole };
    let (row, value) = match (op, addition(value)) {
        (Op::Add, Some((row, amount))) => (sized(row, kind), amount),
        (Op::And, _) => (sized(isa::AND_PATTERN, kind), value),
        (Op::Or, _) => (sized(isa::ORR_PATTERN, kind), value),
        (Op::Xor, _) => (sized(isa::EOR_PATTERN, kind), value),
        (Op::Shl, _) => (by_width(isa::LSL_WORD, isa::LSL_IMMEDIATE), value),
        (Op::Shr, _) => (by_width(isa::LSR_WORD, isa::LSR_IMMEDIATE), value),
        (Op::Sar, _) => (by_width(isa::ASR_WORD, isa::ASR_IMMEDIATE), value),
        _ => {
            let rightward = (-value).rem_euclid(kind.bits().into());
            return put!(code, by_width(isa::EXTR_WORD, isa::EXTR), to, a, a, rightward);
        }
    };
    put!(code, row, to, a, value);
}

/// Sets the flags, and gives the condition to test.
fn compare(emitter: &mut Emitter<'_>, Comparison { relation, kind, a, b }: Comparison) -> u8 {
    let (row, b) = match b {
        Source::Immediate(value @ 0..) => (isa::CMP_IMMEDIATE, value),
        Source::Immediate(value) => (isa::CMN_IMMEDIATE, -value),
        Source::Register(b) | Source::Shifted(b, ..) => {
            (if relation.is_float() { isa::FCMP } else { isa::CMP }, b.into())
        }
    };
    put!(emitter.buffer, sized(row, kind), a, b);
    CONDITIONS[relation as usize]
}

/// Starts from all zeros or all ones, and sets each 16 bits that differ.
pub(super) fn put_constant(text: &mut Text, to: Reg, value: i64) {
    let differing = |fill: i64| {
        [0, 16, 32, 48].into_iter().filter(move |shift| (value ^ fill) >> shift & 0xffff != 0)
    };
    let fill = if differing(-1).count() < differing(0).count() { -1 } else { 0 };
    let to = i64::from(to);
    if differing(fill).count() > 1 {
        if value >> 16 == 0xffff {
            return write(text, &isa::MOVN.on_words(), &[to, !value & 0xffff, 0], "");
        }
        let row = sized(isa::ORR_PATTERN, if value >> 32 == 0 { Kind::I32 } else { Kind::I64 });
        let operands = [to, ZERO.into(), value];
        if row.encode(&operands).is_some() {
            return write(text, &row, &operands, "");
        }
    }
    let mut shifts = differing(fill);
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
