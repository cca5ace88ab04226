//! The instructions for each step.

use seaway_ir::{Kind, Op, Scalar, Symbol};
use seaway_isa::Operand::{self, Number, Register};
use seaway_isa::sparc::rows;
use seaway_isa::table::Row;

use super::frame::CROSSING;
use super::jumps::{Condition, condition};
use super::{CONTEXT, Emitter, FLOAT_SCRATCH, LINK, SCRATCH, Sparc, ZERO};
use crate::buffer::{Buffer, Constant, Label};
use crate::plain::table::operand;
use crate::plain::{
    Address, Arms, Comparison, Operation, Plain, Reg, Source, StackPlace, fits, store_number,
};

const LOADS: [&Row; 9] = [
    rows::LDSB,
    rows::LDUB,
    rows::LDSH,
    rows::LDUH,
    rows::LDSW,
    rows::LD_RD,
    rows::LDX_RD,
    rows::LD_SRD,
    rows::LDD_DRD,
];
const STORES: [&Row; 6] =
    [rows::STB, rows::STH, rows::ST_RD, rows::STX_RD, rows::ST_SRD, rows::STD_DRD];

impl Plain for Sparc {
    const CONTEXT: Reg = CONTEXT;
    const SCRATCH: Reg = SCRATCH;
    const ORDERS_LOADS: bool = true;

    fn fence(emitter: &mut Emitter<'_>) {
        const STORE_LOAD: Operand = Number(2);
        emitter.buffer.put(rows::MEMBAR, &[STORE_LOAD]);
    }

    fn compare_swap(emitter: &mut Emitter<'_>, kind: Kind, [to, at, expected, new]: [Reg; 4]) {
        let row = if kind == Kind::I32 { rows::CAS } else { rows::CASX };
        emitter.buffer.put_move(new, to);
        emitter.buffer.put(row, &[at, expected, to].map(Register));
    }

    fn takes_immediate(&self, _: Operation, value: i64) -> bool {
        fits(value, 13)
    }

    fn overwrites(op: Op, _: Source<()>) -> bool {
        op == Op::Select
    }

    fn keeps_in_loops(literal: Op) -> bool {
        !matches!(literal, Op::Int(_, value) if fits(value, 13))
    }

    fn compute(emitter: &mut Emitter<'_>, operation: Operation, to: Reg, a: Reg, b: Source) {
        let op = operation.op;
        let code = &mut emitter.buffer;
        let b = operand(b);
        let row = match op {
            Op::Add => rows::ADD,
            Op::Sub => rows::SUB,
            Op::Mul => rows::MULX,
            Op::Div => rows::SDIVX,
            Op::UDiv => rows::UDIVX,
            Op::And => rows::AND,
            Op::Or => rows::OR,
            Op::Xor => rows::XOR,
            Op::Shl => operation.by_width(rows::SLL, rows::SLLX),
            Op::Shr => operation.by_width(rows::SRL, rows::SRLX),
            Op::Sar => operation.by_width(rows::SRA, rows::SRAX),
            Op::Rem | Op::URem => {
                let division = if op == Op::Rem { rows::SDIVX } else { rows::UDIVX };
                code.put_operation(division, a, b, SCRATCH);
                code.put_operation(rows::MULX, SCRATCH, b, SCRATCH);
                return code.put_operation(rows::SUB, a, Register(SCRATCH), to);
            }
            Op::TrailingZeros => {
                code.put_operation(rows::SUB, a, Number(1), SCRATCH);
                code.put_operation(rows::ANDN, SCRATCH, Register(a), SCRATCH);
                return code.put(rows::POPC, &[Register(SCRATCH), Register(to)]);
            }
            Op::CountOnes => return code.put(rows::POPC, &[Register(a), Register(to)]),
            Op::Extend(scalar) => return extend(code, scalar, to, a),
            _ => return float(code, operation, to, a, b),
        };
        code.put_operation(row, a, b, to);
    }

    fn constant(emitter: &mut Emitter<'_>, to: Reg, value: i64) {
        emitter.buffer.put_constant(to, value);
    }

    fn float_constant(emitter: &mut Emitter<'_>, to: Reg, kind: Kind, bits: u64) {
        let code = &mut emitter.buffer;
        let pair = (bits << (64 - kind.bits())).to_be_bytes();
        let constant =
            code.constant(Constant { bytes: std::array::from_fn(|at| pair[at % 8]), size: 8 });
        code.put_distance(constant, LINK);
        code.put(rows::LDD_DRD, &[Operand::indexed(SCRATCH, LINK, 0), Register(to)]);
    }

    fn address(emitter: &mut Emitter<'_>, to: Reg, symbol: Symbol) {
        emitter.buffer.put_address(to, symbol);
    }

    fn thread_address(emitter: &mut Emitter<'_>, to: Reg, symbol: Symbol) {
        emitter.buffer.put_thread_address(to, symbol);
    }

    fn copy_register(emitter: &mut Emitter<'_>, to: Reg, from: Reg, is_float: bool) {
        if is_float {
            emitter.buffer.put(rows::FMOVD, &[Register(from), Register(to)]);
        } else {
            emitter.buffer.put_move(from, to);
        }
    }

    fn load(emitter: &mut Emitter<'_>, scalar: Scalar, to: Reg, address: Address) {
        emitter.buffer.put_load(scalar, to, address);
    }

    fn store(emitter: &mut Emitter<'_>, scalar: Scalar, from: Reg, address: Address) {
        emitter.buffer.put_store(scalar, from, address);
    }

    fn locate(emitter: &Emitter<'_>, place: StackPlace) -> Address {
        emitter.locate(place)
    }

    fn point_at(emitter: &mut Emitter<'_>, to: Reg, base: Reg, offset: i32) {
        let offset = emitter.buffer.second_operand(offset);
        emitter.buffer.put_operation(rows::ADD, base, offset, to);
    }

    fn truth(emitter: &mut Emitter<'_>, comparison: Comparison, to: Reg) {
        let code = &mut emitter.buffer;
        let Condition { choose, codes, .. } = condition(comparison);
        code.put_comparison(comparison);
        code.put_constant(to, 0);
        code.put(choose, &[codes, Number(1), Register(to)]);
    }

    fn choose(emitter: &mut Emitter<'_>, comparison: Comparison, to: Reg, arms: Arms) {
        let Condition { choose, choose_float, codes, .. } = condition(comparison);
        let row = if arms.kind.is_float() { choose_float } else { choose };
        emitter.buffer.put_comparison(comparison);
        emitter.buffer.put(row, &[codes, Register(arms.then), Register(to)]);
    }

    fn branch_if(emitter: &mut Emitter<'_>, comparison: Comparison, to: Label) {
        emitter.buffer.put_branch(comparison, true, to);
    }

    fn check(emitter: &mut Emitter<'_>, comparison: Comparison) {
        let stub = emitter.stub();
        emitter.buffer.put_branch(comparison.negated(), false, stub);
    }
}

fn extend(code: &mut Buffer<'_, Sparc>, scalar: Scalar, to: Reg, from: Reg) {
    let spare = Number(64 - 8 * i64::from(scalar.bytes()));
    match scalar {
        Scalar::U8 => code.put_operation(rows::AND, from, Number(255), to),
        Scalar::I32 => code.put_operation(rows::SRA, from, Number(0), to),
        Scalar::U32 => code.put_operation(rows::SRL, from, Number(0), to),
        _ => {
            code.put_operation(rows::SLLX, from, spare, to);
            code.put_operation(
                if scalar == Scalar::U16 { rows::SRLX } else { rows::SRAX },
                to,
                spare,
                to,
            );
        }
    }
}

fn float(
    code: &mut Buffer<'_, Sparc>,
    Operation { op, kind }: Operation,
    to: Reg,
    a: Reg,
    b: Operand,
) {
    let sized = |single, double| if kind == Kind::F32 { single } else { double };
    let row = match op {
        Op::FAdd => sized(rows::FADDS, rows::FADDD),
        Op::FSub => sized(rows::FSUBS, rows::FSUBD),
        Op::FMul => sized(rows::FMULS, rows::FMULD),
        Op::FDiv => sized(rows::FDIVS, rows::FDIVD),
        Op::FNeg => sized(rows::FNEGS, rows::FNEGD),
        Op::FAbs => sized(rows::FABSS, rows::FABSD),
        Op::FSqrt => sized(rows::FSQRTS, rows::FSQRTD),
        Op::Narrow => rows::FDTOS,
        Op::Widen => rows::FSTOD,
        Op::Bitcast(result) => return code.cross([kind, result], a, to),
        Op::ToFloat(result) => {
            code.cross([Kind::I64, Kind::F64], a, to);
            let row = if result == Kind::F32 { rows::FXTOS } else { rows::FXTOD };
            return code.put(row, &[Register(to), Register(to)]);
        }
        Op::ToInt(_) => {
            code.put(sized(rows::FSTOX, rows::FDTOX), &[Register(a), Register(FLOAT_SCRATCH)]);
            return code.cross([Kind::F64, Kind::I64], FLOAT_SCRATCH, to);
        }
        _ => unreachable!("the machine lacks {op:?}"),
    };
    code.put(row, &[Register(a), b, Register(to)][2 - op.inputs().len()..]);
}

impl Buffer<'_, Sparc> {
    /// A value beyond 32 bits needs `%g1` too.
    pub(super) fn put_constant(&mut self, to: Reg, value: i64) {
        let sethi = |code: &mut Self, bits: i64| {
            code.put_movable(rows::SETHI, &[Number(bits >> 10), Register(to)], to)
        };
        if fits(value, 13) {
            self.put_movable(rows::MOV, &[Number(value), Register(to)], to);
        } else if (0..1 << 32).contains(&value) {
            sethi(self, value);
            if value & 0x3ff != 0 {
                self.put_operation(rows::OR, to, Number(value & 0x3ff), to);
            }
        } else if (-1 << 32..0).contains(&value) {
            sethi(self, !value);
            self.put_operation(rows::XOR, to, Number(value | !0x3ff), to);
        } else {
            self.put_constant(to, value >> 32);
            self.put_operation(rows::SLLX, to, Number(32), to);
            if value as u32 != 0 {
                self.put_constant(SCRATCH, value & 0xffff_ffff);
                self.put_operation(rows::OR, to, Register(SCRATCH), to);
            }
        }
    }

    pub(super) fn put_load(&mut self, scalar: Scalar, to: Reg, address: Address) {
        let operands = [self.reach(address), Register(to)];
        match scalar {
            Scalar::F32 | Scalar::F64 => self.put(LOADS[scalar as usize], &operands),
            _ => self.put_movable(LOADS[scalar as usize], &operands, to),
        }
    }

    pub(super) fn put_store(&mut self, scalar: Scalar, from: Reg, address: Address) {
        let operands = [Register(from), self.reach(address)];
        self.put_movable(STORES[store_number(scalar)], &operands, ZERO);
    }

    fn reach(&mut self, Address { base, index, offset }: Address) -> Operand {
        match index {
            Some((index, _)) => Operand::indexed(base, index, 0),
            None if fits(offset.into(), 13) => Operand::offset(base, offset),
            None => {
                self.put_constant(SCRATCH, offset.into());
                Operand::indexed(base, SCRATCH, 0)
            }
        }
    }

    /// A constant as an instruction can take it, which may be in `%g1`.
    pub(super) fn second_operand(&mut self, value: i32) -> Operand {
        if fits(value.into(), 13) {
            return Number(value.into());
        }
        self.put_constant(SCRATCH, value.into());
        Register(SCRATCH)
    }

    /// Moves bits from a register for the first kind to one for the second.
    fn cross(&mut self, kinds: [Kind; 2], from: Reg, to: Reg) {
        self.put_store(Scalar::of(kinds[0]), from, CROSSING);
        self.put_load(Scalar::of(kinds[1]), to, CROSSING);
    }
}
