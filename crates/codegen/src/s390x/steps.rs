//! The instructions for each step.

use seaway_ir::{Op, Scalar, Symbol};
use seaway_isa::Operand::{self, Number, Register};
use seaway_isa::s390x::rows;
use seaway_isa::table::Row;

use super::frame::SAVE_AREA;
use super::{CONTEXT, Emitter, Jump, STACK, SystemZ, comparisons};
use crate::buffer::{Buffer, Label, Reference};
use crate::plain::table::operand;
use crate::plain::{Address, Comparison, Plain, Reg, Source, fits, store_number};

/// For each relation, the condition codes in which it holds: equal, low, high and unordered.
const MASKS: [u8; 16] = [8, 7, 4, 11, 12, 3, 4, 11, 12, 3, 8, 7, 4, 11, 12, 3];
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

impl Plain for SystemZ {
    const CONTEXT: Reg = CONTEXT;
    const SCRATCH: Reg = 0;

    fn takes_immediate(op: Op, value: i64) -> bool {
        match op {
            Op::Add => fits(value, 20),
            Op::And => run_of_ones(value).is_some(),
            Op::Or | Op::Xor | Op::Below | Op::BelowEq => u32::try_from(value).is_ok(),
            Op::Shl | Op::Shr | Op::Sar => true,
            _ => (op == Op::Mul || op.compares_ints()) && fits(value, 32),
        }
    }

    fn overwrites(op: Op, second: Source<()>) -> bool {
        matches!(op, Op::Mul | Op::Select | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv)
            || matches!((op, second), (Op::Or | Op::Xor, Source::Immediate(_)))
    }

    fn compute(emitter: &mut Emitter<'_>, op: Op, to: Reg, a: Reg, b: Source) {
        match b {
            Source::Immediate(value) => with_immediate(&mut emitter.buffer, op, to, a, value),
            Source::Register(b) | Source::Shifted(b, ..) => {
                with_register(&mut emitter.buffer, op, to, a, b)
            }
        }
    }

    fn constant(emitter: &mut Emitter<'_>, to: Reg, value: i64) {
        emitter.buffer.put_constant(to, value);
    }

    fn float_constant(emitter: &mut Emitter<'_>, to: Reg, bits: u64) {
        emitter.buffer.put_constant(0, bits as i64);
        emitter.buffer.put(rows::LDGR, &[Register(to), Register(0)]);
    }

    fn address(emitter: &mut Emitter<'_>, to: Reg, symbol: Symbol) {
        let row = if let Symbol::Import(_) = symbol { rows::LGRL } else { rows::LARL };
        emitter.buffer.put_linked(row, Register(to), Reference::Symbol(symbol));
    }

    fn copy_register(emitter: &mut Emitter<'_>, to: Reg, from: Reg, is_float: bool) {
        emitter
            .buffer
            .put(if is_float { rows::LDR } else { rows::LGR }, &[Register(to), Register(from)]);
    }

    fn load(emitter: &mut Emitter<'_>, scalar: Scalar, to: Reg, address: Address) {
        emitter.buffer.transfer(LOADS[scalar as usize], to, address);
    }

    fn store(emitter: &mut Emitter<'_>, scalar: Scalar, from: Reg, address: Address) {
        emitter.buffer.transfer(STORES[store_number(scalar)], from, address);
    }

    fn slot(emitter: &Emitter<'_>, offset: u32, is_incoming: bool) -> Address {
        Address::at(
            STACK,
            SAVE_AREA + offset as i32 + if is_incoming { emitter.layout().size } else { 0 },
        )
    }

    fn choose(emitter: &mut Emitter<'_>, comparison: Comparison, to: Reg, arms: Option<[Reg; 2]>) {
        let code = &mut emitter.buffer;
        let mask = compare(code, comparison);
        if arms.is_none() {
            code.put_constant(to, 0);
            code.put_constant(0, 1);
        }
        code.put(
            rows::LOCGR,
            &[Register(to), Register(arms.map_or(0, |[then, _]| then)), Number(mask.into())],
        );
    }

    fn branch_if(
        emitter: &mut Emitter<'_>,
        comparison @ Comparison { relation, a, b }: Comparison,
        to: Label,
    ) {
        let is_unsigned = relation.is_unsigned();
        let jump = match operand(b) {
            Number(value) if !fits(value - if is_unsigned { 128 } else { 0 }, 8) => {
                Jump::If(compare(&mut emitter.buffer, comparison))
            }
            _ if relation.is_float() => Jump::If(compare(&mut emitter.buffer, comparison)),
            b => Jump::Compare { mask: MASKS[relation as usize], is_unsigned, a, b },
        };
        emitter.buffer.jump(jump, to);
    }
}

impl Buffer<'_, SystemZ> {
    /// This leaves the condition code alone.
    pub(super) fn put_constant(&mut self, to: Reg, value: i64) {
        let (high, low) = (value >> 32 & 0xffff_ffff, value & 0xffff_ffff);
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

    pub(super) fn transfer(
        &mut self,
        row: &Row,
        register: Reg,
        Address { base, index, offset }: Address,
    ) {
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

    fn put_registers<const N: usize>(&mut self, row: &Row, registers: [Reg; N]) {
        self.put(row, &registers.map(Register));
    }
}

/// Sets the condition code, and gives the mask to test.
fn compare(code: &mut Buffer<'_, SystemZ>, Comparison { relation, a, b }: Comparison) -> u8 {
    let row = if relation.is_float() {
        rows::CDBR
    } else {
        comparisons(relation.is_unsigned(), operand(b))[0]
    };
    code.put(row, &[Register(a), operand(b)]);
    MASKS[relation as usize]
}

/// The first and the last bit, counted from the top, of a value that is one run of ones.
fn run_of_ones(value: i64) -> Option<[i64; 2]> {
    let is_run =
        value != 0 && value.leading_zeros() + value.count_ones() + value.trailing_zeros() == 64;
    is_run.then(|| [value.leading_zeros(), 63 - value.trailing_zeros()].map(i64::from))
}

fn shift(op: Op) -> &'static Row {
    match op {
        Op::Shl => rows::SLLG,
        Op::Shr => rows::SRLG,
        _ => rows::SRAG,
    }
}

fn with_immediate(code: &mut Buffer<'_, SystemZ>, op: Op, to: Reg, a: Reg, value: i64) {
    match (op, run_of_ones(value)) {
        (Op::Add, _) => code.put(
            if (0..4096).contains(&value) { rows::LA } else { rows::LAY },
            &[Register(to), Operand::offset(a, value as i32)],
        ),
        // Adding 128 to the last bit's number clears all the others.
        (Op::And, Some([first, last])) => code.put(
            rows::RISBG_I5,
            &[Register(to), Register(a), Number(first), Number(last + 128), Number(0)],
        ),
        (Op::Or, _) => code.put(rows::OILF, &[Register(to), Number(value)]),
        (Op::Xor, _) => code.put(rows::XILF, &[Register(to), Number(value)]),
        (Op::Mul, _) => code.put(rows::MSGFI, &[Register(to), Number(value)]),
        _ => code.put(shift(op), &[Register(to), Register(a), Operand::offset(0, value as i32)]),
    }
}

fn with_register(code: &mut Buffer<'_, SystemZ>, op: Op, to: Reg, a: Reg, b: Reg) {
    let row = match op {
        Op::Add => return code.put(rows::LA, &[Register(to), Operand::indexed(a, b, 0)]),
        Op::Sub => return code.put_registers(rows::SGRK, [to, a, b]),
        Op::And => return code.put_registers(rows::NGRK, [to, a, b]),
        Op::Or => return code.put_registers(rows::OGRK, [to, a, b]),
        Op::Xor => return code.put_registers(rows::XGRK, [to, a, b]),
        Op::Shl | Op::Shr | Op::Sar => {
            return code.put(shift(op), &[Register(to), Register(a), Operand::offset(b, 0)]);
        }
        Op::MulHigh | Op::Div | Op::Rem | Op::TrailingZeros => return in_pair(code, op, to, a, b),
        Op::ToInt(_) => return code.put(rows::CGDBR, &[Register(to), Number(5), Register(a)]),
        Op::Extend(scalar) => EXTENSIONS[scalar as usize],
        Op::Mul => rows::MSGR,
        Op::FAdd => rows::ADBR,
        Op::FSub => rows::SDBR,
        Op::FMul => rows::MDBR,
        Op::FDiv => rows::DDBR,
        Op::FNeg => rows::LCDFR,
        Op::FSqrt => rows::SQDBR,
        Op::ToFloat(_) => rows::CDGBR,
        Op::Narrow => rows::LEDBR,
        _ => rows::LDEBR,
    };
    code.put_registers(row, [to, b]);
}

/// The operations that work in `r0` and `r1`.
fn in_pair(code: &mut Buffer<'_, SystemZ>, op: Op, to: Reg, a: Reg, b: Reg) {
    if op == Op::TrailingZeros {
        // The bits below the lowest one that is set, counted from the top.
        code.put(rows::LAY, &[Register(1), Operand::offset(a, -1)]);
        code.put_registers(rows::NGRK, [0, 1, a]);
        code.put_registers(rows::XGR, [1, 0]);
        code.put_registers(rows::FLOGR, [0, 1]);
        code.put_constant(to, 64);
        return code.put_registers(rows::SGR, [to, 0]);
    }
    code.put_registers(rows::LGR, [1, a]);
    code.put_registers(if op == Op::MulHigh { rows::MLGR } else { rows::DSGR }, [0, b]);
    if op == Op::MulHigh {
        // The unsigned product is too large by the other factor for each that is negative.
        for (factor, other) in [(a, b), (b, a)] {
            with_immediate(code, Op::Sar, 1, factor, 63);
            code.put_registers(rows::NGR, [1, other]);
            code.put_registers(rows::SGR, [0, 1]);
        }
    }
    code.put_registers(rows::LGR, [to, u8::from(op == Op::Div)]);
}
