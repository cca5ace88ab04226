//! The instructions for each step. A single lies in the upper half of its register.

use seaway_ir::{Kind, Op, Scalar, Symbol};
use seaway_isa::Operand::{self, Number, Register, Target};
use seaway_isa::s390x::{modifier, rows};
use seaway_isa::table::Row;

use super::jumps::compare;
use super::{ALWAYS, CONTEXT, Emitter, Jump, SystemZ};
use crate::buffer::{Buffer, Label, Reference};
use crate::plain::{
    Address, Arms, Comparison, Operation, Plain, Reg, Source, StackPlace, fits, store_number,
};

const LOADS: [&Row; 9] = [
    rows::LGB,
    rows::LLGC,
    rows::LGH,
    rows::LLGH,
    rows::LGF,
    rows::LLGF,
    rows::LG,
    rows::LEY,
    rows::LDY,
];
const EXTENSIONS: [&Row; 7] =
    [rows::LGBR, rows::LLGCR, rows::LGHR, rows::LLGHR, rows::LGFR, rows::LLGFR, rows::LGR];
const STORES: [&Row; 6] = [rows::STCY, rows::STHY, rows::STY, rows::STG, rows::STEY, rows::STDY];

// The ways of rounding.
const AS_USUAL: Operand = Number(0);
const TO_NEAREST: Operand = Number(4);
const TOWARD_ZERO: Operand = Number(5);
const UP: Operand = Number(6);
const DOWN: Operand = Number(7);

impl Plain for SystemZ {
    const CONTEXT: Reg = CONTEXT;
    const SCRATCH: Reg = 0;
    const ORDERS_LOADS: bool = true;

    /// A branch to nowhere under this mask waits for all earlier stores.
    fn fence(emitter: &mut Emitter<'_>) {
        emitter.buffer.put(rows::BCR, &[Number(14), Register(0)]);
    }

    fn compare_swap(emitter: &mut Emitter<'_>, kind: Kind, [to, at, expected, new]: [Reg; 4]) {
        let row = if kind == Kind::I32 { rows::CS } else { rows::CSG };
        emitter.buffer.put_registers(rows::LGR, [to, expected]);
        emitter.buffer.put(row, &[Register(to), Register(new), Operand::offset(at, 0)]);
    }

    fn takes_immediate(&self, Operation { op, kind }: Operation, value: i64) -> bool {
        match op {
            Op::Add => fits(value, 20),
            Op::And => run_of_ones(value).is_some(),
            Op::Or | Op::Xor if kind == Kind::I32 => true,
            Op::Or | Op::Xor | Op::Below | Op::BelowEq => u32::try_from(value).is_ok(),
            _ => op.shifts() || (op == Op::Mul || op.compares_ints()) && fits(value, 32),
        }
    }

    fn overwrites(op: Op, second: Source<()>) -> bool {
        matches!(op, Op::Mul | Op::Select | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv)
            || matches!((op, second), (Op::Or | Op::Xor, Source::Immediate(_)))
    }

    fn keeps_in_loops(literal: Op) -> bool {
        match literal {
            Op::Int(_, value) => !fits(value, 32) && u32::try_from(value).is_err(),
            _ => matches!(literal, Op::Float(..) | Op::ThreadAddress(_)),
        }
    }

    fn compute(emitter: &mut Emitter<'_>, operation: Operation, to: Reg, a: Reg, b: Source) {
        let code = &mut emitter.buffer;
        match b {
            Source::Immediate(value) => with_immediate(code, operation, to, a, value),
            Source::Register(b) | Source::Shifted(b, ..) => {
                with_register(code, operation, to, a, b)
            }
        }
    }

    fn constant(emitter: &mut Emitter<'_>, to: Reg, value: i64) {
        emitter.buffer.put_constant(to, value);
    }

    fn float_constant(emitter: &mut Emitter<'_>, to: Reg, kind: Kind, bits: u64) {
        if bits == 0 {
            return emitter.buffer.put_registers(rows::LZDR, [to]);
        }
        emitter.buffer.put_constant(0, (bits << (64 - kind.bits())) as i64);
        emitter.buffer.put_registers(rows::LDGR, [to, 0]);
    }

    fn address(emitter: &mut Emitter<'_>, to: Reg, symbol: Symbol) {
        let code = &mut emitter.buffer;
        let target = Reference::Symbol(symbol);
        match code.names.is_global(symbol) {
            true => code.put_linked(rows::LGRL, Register(to), target, modifier::GOTENT),
            false => code.put_linked(rows::LARL, Register(to), target, modifier::NONE),
        }
    }

    /// The thread pointer is split over two access registers.
    fn thread_address(emitter: &mut Emitter<'_>, to: Reg, symbol: Symbol) {
        let code = &mut emitter.buffer;
        code.put_registers(rows::EAR, [to, 0]);
        code.put_shift(rows::SLLG, to, to, 32);
        code.put_registers(rows::EAR, [to, 1]);
        code.put_linked(rows::LARL, Register(1), Reference::Symbol(symbol), modifier::INDNTPOFF);
        code.transfer(rows::AG, to, Address::at(1, 0));
    }

    fn copy_register(emitter: &mut Emitter<'_>, to: Reg, from: Reg, is_float: bool) {
        emitter.buffer.put_registers(if is_float { rows::LDR } else { rows::LGR }, [to, from]);
    }

    fn load(emitter: &mut Emitter<'_>, scalar: Scalar, to: Reg, address: Address) {
        emitter.buffer.transfer(LOADS[scalar as usize], to, address);
    }

    fn store(emitter: &mut Emitter<'_>, scalar: Scalar, from: Reg, address: Address) {
        emitter.buffer.transfer(STORES[store_number(scalar)], from, address);
    }

    fn locate(emitter: &Emitter<'_>, place: StackPlace) -> Address {
        emitter.locate(place)
    }

    fn point_at(emitter: &mut Emitter<'_>, to: Reg, base: Reg, offset: i32) {
        emitter.buffer.put_sum(to, base, offset);
    }

    fn truth(emitter: &mut Emitter<'_>, comparison: Comparison, to: Reg) {
        let code = &mut emitter.buffer;
        let mask = compare(&mut code.text, comparison);
        code.put_constant(to, 0);
        code.put_constant(0, 1);
        code.put(rows::LOCGR, &[Register(to), Register(0), Number(mask.into())]);
    }

    fn choose(emitter: &mut Emitter<'_>, comparison: Comparison, to: Reg, arms: Arms) {
        let code = &mut emitter.buffer;
        let mask = compare(&mut code.text, comparison);
        if arms.kind.is_float() {
            let past_copy = Target((rows::BRC.size + rows::LDR.size).into());
            code.put(rows::BRC, &[Number((mask ^ ALWAYS).into()), past_copy]);
            code.put_registers(rows::LDR, [to, arms.then]);
        } else {
            code.put(rows::LOCGR, &[Register(to), Register(arms.then), Number(mask.into())]);
        }
    }

    fn branch_if(emitter: &mut Emitter<'_>, comparison: Comparison, to: Label) {
        let middle = if comparison.relation.is_unsigned() { 128 } else { 0 };
        let is_fused = match comparison.b {
            Source::Immediate(value) => fits(value - middle, 8),
            _ => !comparison.relation.is_float(),
        };
        let jump = match is_fused {
            true => Jump::Compare(comparison),
            false => Jump::If(compare(&mut emitter.buffer.text, comparison)),
        };
        emitter.buffer.jump(jump, to);
    }
}

impl Buffer<'_, SystemZ> {
    /// This leaves the condition code alone.
    pub(super) fn put_constant(&mut self, to: Reg, value: i64) {
        let high = value >> 32 & 0xffff_ffff;
        let low = value & 0xffff_ffff;
        let (row, operand) = match value {
            _ if fits(value, 16) => (rows::LGHI, value),
            _ if fits(value, 32) => (rows::LGFI, value),
            _ if high == 0 => (rows::LLILF, low),
            _ => (rows::LLIHF, high),
        };
        self.put(row, &[Register(to), Number(operand)]);
        if row == rows::LLIHF && low != 0 {
            self.put(rows::IILF, &[Register(to), Number(low)]);
        }
    }

    pub(super) fn transfer(&mut self, row: &Row, register: Reg, address: Address) {
        let Address { base, index, offset } = address;
        let address = match index {
            Some((index, _)) => Operand::indexed(base, index, offset),
            None if fits(offset.into(), 20) => Operand::offset(base, offset),
            None => {
                self.put_constant(1, offset.into());
                Operand::indexed(base, 1, 0)
            }
        };
        self.put(row, &[Register(register), address]);
    }

    pub(super) fn put_sum(&mut self, to: Reg, base: Reg, offset: i32) {
        let is_short = (0..4096).contains(&offset) || !fits(offset.into(), 20);
        self.transfer(if is_short { rows::LA } else { rows::LAY }, to, Address::at(base, offset));
    }

    /// Keeps the bits from the first to the last, counted from the top, and clears the others.
    pub(super) fn put_bits(&mut self, to: Reg, from: Reg, [first, last]: [i64; 2]) {
        const CLEAR_THE_REST: i64 = 128;
        let range = [Number(first), Number(last + CLEAR_THE_REST)];
        self.put(rows::RISBG_I5, &[Register(to), Register(from), range[0], range[1], Number(0)]);
    }

    fn put_shift(&mut self, row: &Row, to: Reg, from: Reg, count: i32) {
        self.put(row, &[Register(to), Register(from), Operand::offset(0, count)]);
    }
}

/// The first and the last bit, counted from the top, of a value that is one run of ones.
fn run_of_ones(value: i64) -> Option<[i64; 2]> {
    let is_run =
        value != 0 && value.leading_zeros() + value.count_ones() + value.trailing_zeros() == 64;
    is_run.then(|| [value.leading_zeros(), 63 - value.trailing_zeros()].map(i64::from))
}

fn shift(operation: Operation) -> &'static Row {
    match operation.op {
        Op::Shl => rows::SLLG,
        Op::Shr => operation.by_width(rows::SRLK, rows::SRLG),
        Op::Sar => operation.by_width(rows::SRAK, rows::SRAG),
        _ => operation.by_width(rows::RLL, rows::RLLG),
    }
}

fn with_immediate(
    code: &mut Buffer<'_, SystemZ>,
    operation: Operation,
    to: Reg,
    a: Reg,
    value: i64,
) {
    let word = Number(value & 0xffff_ffff);
    match (operation.op, run_of_ones(value)) {
        (Op::Add, _) => code.put_sum(to, a, value as i32),
        (Op::And, Some(run)) => code.put_bits(to, a, run),
        (Op::Or, _) => code.put(rows::OILF, &[Register(to), word]),
        (Op::Xor, _) => code.put(rows::XILF, &[Register(to), word]),
        (Op::Mul, _) => code.put(rows::MSGFI, &[Register(to), Number(value)]),
        _ => code.put_shift(shift(operation), to, a, value as i32),
    }
}

fn with_register(
    code: &mut Buffer<'_, SystemZ>,
    operation: Operation,
    to: Reg,
    a: Reg,
    mut b: Reg,
) {
    let Operation { op, kind } = operation;
    let row = match op {
        Op::Add => return code.put(rows::LA, &[Register(to), Operand::indexed(a, b, 0)]),
        Op::Sub => return code.put_registers(rows::SGRK, [to, a, b]),
        Op::And => return code.put_registers(rows::NGRK, [to, a, b]),
        Op::Or => return code.put_registers(rows::OGRK, [to, a, b]),
        Op::Xor => return code.put_registers(rows::XGRK, [to, a, b]),
        _ if op.shifts() => {
            // The machine takes every count modulo 64.
            if kind == Kind::I32 && op != Op::Rotate {
                code.put_bits(1, b, [59, 63]);
                b = 1;
            }
            return code.put(shift(operation), &[Register(to), Register(a), Operand::offset(b, 0)]);
        }
        Op::Extend(scalar) => EXTENSIONS[scalar as usize],
        Op::ByteSwap => operation.by_width(rows::LRVR, rows::LRVGR),
        Op::Mul => rows::MSGR,
        Op::FAdd => operation.by_width(rows::AEBR, rows::ADBR),
        Op::FSub => operation.by_width(rows::SEBR, rows::SDBR),
        Op::FMul => operation.by_width(rows::MEEBR, rows::MDBR),
        Op::FDiv => operation.by_width(rows::DEBR, rows::DDBR),
        Op::FSqrt => operation.by_width(rows::SQEBR, rows::SQDBR),
        Op::FNeg => rows::LCDFR,
        Op::FAbs => rows::LPDFR,
        Op::Narrow => rows::LEDBR,
        Op::Widen => rows::LDEBR,
        Op::UMulHigh | Op::Div | Op::Rem | Op::UDiv | Op::URem => {
            return in_pair(code, operation, to, a, b);
        }
        Op::LeadingZeros | Op::TrailingZeros | Op::CountOnes => return count_bits(code, op, to, a),
        _ => return convert(code, operation, to, a),
    };
    code.put_registers(row, [to, b]);
}

/// The operations that work in `r0` and `r1`.
fn in_pair(code: &mut Buffer<'_, SystemZ>, operation: Operation, to: Reg, a: Reg, b: Reg) {
    let op = operation.op;
    let is_signed = matches!(op, Op::Div | Op::Rem);
    code.put_registers(
        if is_signed { operation.by_width(rows::LGFR, rows::LGR) } else { rows::LGR },
        [1, a],
    );
    let row = match op {
        Op::UMulHigh => rows::MLGR,
        _ if is_signed => operation.by_width(rows::DSGFR, rows::DSGR),
        _ => {
            code.put_constant(0, 0);
            operation.by_width(rows::DLR, rows::DLGR)
        }
    };
    code.put_registers(row, [0, b]);
    code.put_registers(rows::LGR, [to, u8::from(matches!(op, Op::Div | Op::UDiv))]);
}

fn count_bits(code: &mut Buffer<'_, SystemZ>, op: Op, to: Reg, a: Reg) {
    match op {
        Op::LeadingZeros => {
            code.put_registers(rows::FLOGR, [0, a]);
            code.put_registers(rows::LGR, [to, 0]);
        }
        // The bits below the lowest one that is set, counted from the top.
        Op::TrailingZeros => {
            code.put_sum(1, a, -1);
            code.put_registers(rows::NGRK, [0, 1, a]);
            code.put_registers(rows::XGR, [1, 0]);
            code.put_registers(rows::FLOGR, [0, 1]);
            code.put_constant(to, 64);
            code.put_registers(rows::SGR, [to, 0]);
        }
        // The machine counts in each byte, and a product adds those up in the highest.
        _ => {
            code.put_registers(rows::POPCNT, [0, a]);
            code.put_constant(1, 0x0101_0101_0101_0101);
            code.put_registers(rows::MSGR, [0, 1]);
            code.put_shift(rows::SRLG, to, 0, 56);
        }
    }
}

fn convert(code: &mut Buffer<'_, SystemZ>, operation: Operation, to: Reg, a: Reg) {
    let Operation { op, kind } = operation;
    // Of rows from 32 to 32 bits, from 32 to 64, from 64 to 32, and from 64 to 64.
    let between = |result: Kind, [nn, nw, wn, ww]: [&'static Row; 4]| {
        if result.bits() == 32 { operation.by_width(nn, wn) } else { operation.by_width(nw, ww) }
    };
    let [result, source] = [to, a].map(Register);
    let rounding = match op {
        Op::ToFloat(float) => {
            let row = between(float, [rows::CEFBR, rows::CDFBR, rows::CEGBR, rows::CDGBR]);
            return code.put(row, &[result, source]);
        }
        Op::UnsignedToFloat(float) => {
            let row = between(float, [rows::CELFBR, rows::CDLFBR, rows::CELGBR, rows::CDLGBR]);
            return code.put(row, &[result, AS_USUAL, source, Number(0)]);
        }
        Op::ToInt(int) => {
            let row = between(int, [rows::CFEBR, rows::CGEBR, rows::CFDBR, rows::CGDBR]);
            return code.put(row, &[result, TOWARD_ZERO, source]);
        }
        Op::ToUnsigned(int) => {
            let row = between(int, [rows::CLFEBR, rows::CLGEBR, rows::CLFDBR, rows::CLGDBR]);
            return code.put(row, &[result, TOWARD_ZERO, source, Number(0)]);
        }
        Op::Bitcast(Kind::F64) => return code.put(rows::LDGR, &[result, source]),
        Op::Bitcast(Kind::F32) => {
            code.put_shift(rows::SLLG, 0, a, 32);
            return code.put_registers(rows::LDGR, [to, 0]);
        }
        Op::Bitcast(_) => {
            code.put(rows::LGDR, &[result, source]);
            if kind == Kind::F32 {
                code.put_shift(rows::SRLG, to, to, 32);
            }
            return;
        }
        Op::Floor => DOWN,
        Op::Ceil => UP,
        Op::FTrunc => TOWARD_ZERO,
        Op::Nearest => TO_NEAREST,
        _ => unreachable!("the machine lacks {op:?}"),
    };
    code.put(operation.by_width(rows::FIEBR, rows::FIDBR), &[result, rounding, source]);
}
