//! The instructions for each step.

use seaway_ir::{Op, Scalar, Symbol};
use seaway_isa::Operand::{self, Number, Register};

use super::frame::SAVE_AREA;
use super::{CONTEXT, Emitter, Jump, STACK, SystemZ, comparisons};
use crate::buffer::{Buffer, Label, Reference};
use crate::plain::table::operand;
use crate::plain::{Address, Comparison, Plain, Reg, Source, fits, store_number};

/// For each relation, the condition codes in which it holds: equal, low, high and unordered.
const MASKS: [u8; 16] = [8, 7, 4, 11, 12, 3, 4, 11, 12, 3, 8, 7, 4, 11, 12, 3];
const LOADS: [&str; 9] = ["lgb", "llgc", "lgh", "llgh", "lgf", "llgf", "lg", "ley", "ldy"];
const EXTENSIONS: [&str; 7] = ["lgbr", "llgcr", "lghr", "llghr", "lgfr", "llgfr", "lgr"];
const STORES: [&str; 6] = ["stcy", "sthy", "sty", "stg", "stey", "stdy"];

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
        emitter.buffer.put("ldgr", &[Register(to), Register(0)]);
    }

    fn address(emitter: &mut Emitter<'_>, to: Reg, symbol: Symbol) {
        let name = if let Symbol::Import(_) = symbol { "lgrl" } else { "larl" };
        emitter.buffer.put_linked(name, Register(to), Reference::Symbol(symbol));
    }

    fn copy_register(emitter: &mut Emitter<'_>, to: Reg, from: Reg, is_float: bool) {
        emitter.buffer.put(if is_float { "ldr" } else { "lgr" }, &[Register(to), Register(from)]);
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
            "locgr",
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
        let (name, operand) = match value {
            _ if fits(value, 16) => ("lghi", value),
            _ if fits(value, 32) => ("lgfi", value),
            _ if high == 0 => ("llilf", low),
            _ => ("llihf", high),
        };
        self.put(name, &[Register(to), Number(operand)]);
        if name == "llihf" && low != 0 {
            self.put("iilf", &[Register(to), Number(low)]);
        }
    }

    pub(super) fn transfer(
        &mut self,
        name: &str,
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
        self.put(name, &[Register(register), address]);
    }

    fn put_registers<const N: usize>(&mut self, name: &str, registers: [Reg; N]) {
        self.put(name, &registers.map(Register));
    }
}

/// Sets the condition code, and gives the mask to test.
fn compare(code: &mut Buffer<'_, SystemZ>, Comparison { relation, a, b }: Comparison) -> u8 {
    let name = if relation.is_float() {
        "cdbr"
    } else {
        comparisons(relation.is_unsigned(), operand(b))[0]
    };
    code.put(name, &[Register(a), operand(b)]);
    MASKS[relation as usize]
}

/// The first and the last bit, counted from the top, of a value that is one run of ones.
fn run_of_ones(value: i64) -> Option<[i64; 2]> {
    let is_run =
        value != 0 && value.leading_zeros() + value.count_ones() + value.trailing_zeros() == 64;
    is_run.then(|| [value.leading_zeros(), 63 - value.trailing_zeros()].map(i64::from))
}

fn shift(op: Op) -> &'static str {
    match op {
        Op::Shl => "sllg",
        Op::Shr => "srlg",
        _ => "srag",
    }
}

fn with_immediate(code: &mut Buffer<'_, SystemZ>, op: Op, to: Reg, a: Reg, value: i64) {
    match (op, run_of_ones(value)) {
        (Op::Add, _) => code.put(
            if (0..4096).contains(&value) { "la" } else { "lay" },
            &[Register(to), Operand::offset(a, value as i32)],
        ),
        // Adding 128 to the last bit's number clears all the others.
        (Op::And, Some([first, last])) => code.put(
            "risbg",
            &[Register(to), Register(a), Number(first), Number(last + 128), Number(0)],
        ),
        (Op::Or, _) => code.put("oilf", &[Register(to), Number(value)]),
        (Op::Xor, _) => code.put("xilf", &[Register(to), Number(value)]),
        (Op::Mul, _) => code.put("msgfi", &[Register(to), Number(value)]),
        _ => code.put(shift(op), &[Register(to), Register(a), Operand::offset(0, value as i32)]),
    }
}

fn with_register(code: &mut Buffer<'_, SystemZ>, op: Op, to: Reg, a: Reg, b: Reg) {
    let name = match op {
        Op::Add => return code.put("la", &[Register(to), Operand::indexed(a, b, 0)]),
        Op::Sub => return code.put_registers("sgrk", [to, a, b]),
        Op::And => return code.put_registers("ngrk", [to, a, b]),
        Op::Or => return code.put_registers("ogrk", [to, a, b]),
        Op::Xor => return code.put_registers("xgrk", [to, a, b]),
        Op::Shl | Op::Shr | Op::Sar => {
            return code.put(shift(op), &[Register(to), Register(a), Operand::offset(b, 0)]);
        }
        Op::MulHigh | Op::Div | Op::Rem | Op::TrailingZeros => return in_pair(code, op, to, a, b),
        Op::ToInt => return code.put("cgdbr", &[Register(to), Number(5), Register(a)]),
        Op::Extend(scalar) => EXTENSIONS[scalar as usize],
        Op::Mul => "msgr",
        Op::FAdd => "adbr",
        Op::FSub => "sdbr",
        Op::FMul => "mdbr",
        Op::FDiv => "ddbr",
        Op::FNeg => "lcdfr",
        Op::FSqrt => "sqdbr",
        Op::ToFloat => "cdgbr",
        Op::Narrow => "ledbr",
        _ => "ldebr",
    };
    code.put_registers(name, [to, b]);
}

/// The operations that work in `r0` and `r1`.
fn in_pair(code: &mut Buffer<'_, SystemZ>, op: Op, to: Reg, a: Reg, b: Reg) {
    if op == Op::TrailingZeros {
        // The bits below the lowest one that is set, counted from the top.
        code.put("lay", &[Register(1), Operand::offset(a, -1)]);
        code.put_registers("ngrk", [0, 1, a]);
        code.put_registers("xgr", [1, 0]);
        code.put_registers("flogr", [0, 1]);
        code.put_constant(to, 64);
        return code.put_registers("sgr", [to, 0]);
    }
    code.put_registers("lgr", [1, a]);
    code.put_registers(if op == Op::MulHigh { "mlgr" } else { "dsgr" }, [0, b]);
    if op == Op::MulHigh {
        // The unsigned product is too large by the other factor for each that is negative.
        for (factor, other) in [(a, b), (b, a)] {
            with_immediate(code, Op::Sar, 1, factor, 63);
            code.put_registers("ngr", [1, other]);
            code.put_registers("sgr", [0, 1]);
        }
    }
    code.put_registers("lgr", [to, u8::from(op == Op::Div)]);
}
