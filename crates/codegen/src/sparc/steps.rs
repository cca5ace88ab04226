//! The instructions for each step.

use seaway_ir::{Op, Scalar, Symbol};
use seaway_isa::Operand::{self, Number, Register};
use seaway_isa::sparc::rows;
use seaway_isa::table::Row;
use seaway_object::elf;

use super::frame::ARGUMENTS;
use super::jumps::{Condition, condition, read_program_counter};
use super::{
    CONTEXT, Emitter, FLOAT_SCRATCH, FRAME, SCRATCH, SECOND_SCRATCH, STACK, Sparc, ZERO, write,
};
use crate::buffer::{Buffer, Constant, Label, Reference};
use crate::plain::table::operand;
use crate::plain::{Address, Comparison, Plain, Reg, Source, fits, store_number};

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
/// Values pass between the two sorts of register through the first argument's word of the stack.
const CROSSING: Address = Address { base: FRAME, index: None, offset: ARGUMENTS };

impl Plain for Sparc {
    const CONTEXT: Reg = CONTEXT;
    const SCRATCH: Reg = SECOND_SCRATCH;

    fn takes_immediate(_: Op, value: i64) -> bool {
        fits(value, 13)
    }

    fn overwrites(op: Op, _: Source<()>) -> bool {
        op == Op::Select
    }

    fn compute(emitter: &mut Emitter<'_>, op: Op, to: Reg, a: Reg, b: Source) {
        let (code, b) = (&mut emitter.buffer, operand(b));
        let row = match op {
            Op::Add => rows::ADD,
            Op::Sub => rows::SUB,
            Op::Mul => rows::MULX,
            Op::Div => rows::SDIVX,
            Op::And => rows::AND,
            Op::Or => rows::OR,
            Op::Xor => rows::XOR,
            Op::Shl => rows::SLLX,
            Op::Shr => rows::SRLX,
            Op::Sar => rows::SRAX,
            Op::Rem => {
                code.put_operation(rows::SDIVX, a, b, SCRATCH);
                code.put_operation(rows::MULX, SCRATCH, b, SCRATCH);
                return code.put_operation(rows::SUB, a, Register(SCRATCH), to);
            }
            Op::TrailingZeros => {
                code.put_operation(rows::SUB, a, Number(1), SCRATCH);
                code.put_operation(rows::ANDN, SCRATCH, Register(a), SCRATCH);
                return code.put(rows::POPC, &[Register(SCRATCH), Register(to)]);
            }
            Op::Extend(scalar) => return extend(code, scalar, to, a),
            _ => return float(code, op, to, a, b),
        };
        code.put_operation(row, a, b, to);
    }

    fn constant(emitter: &mut Emitter<'_>, to: Reg, value: i64) {
        emitter.buffer.put_constant(to, value);
    }

    fn float_constant(emitter: &mut Emitter<'_>, to: Reg, bits: u64) {
        let code = &mut emitter.buffer;
        let constant = code.constant(Constant {
            bytes: std::array::from_fn(|at| bits.to_be_bytes()[at % 8]),
            size: 8,
        });
        code.put_distance(constant, SECOND_SCRATCH);
        code.put(
            LOADS[Scalar::F64 as usize],
            &[Operand::indexed(SCRATCH, SECOND_SCRATCH, 0), Register(to)],
        );
    }

    fn address(emitter: &mut Emitter<'_>, to: Reg, symbol: Symbol) {
        let (code, target) = (&mut emitter.buffer, Reference::Symbol(symbol));
        let is_import = matches!(symbol, Symbol::Import(_));
        code.put_distance(if is_import { Reference::OffsetTable } else { target }, to);
        code.put_operation(rows::ADD, to, Register(SCRATCH), to);
        if is_import {
            code.put_linked(
                SCRATCH,
                target,
                [("%got22", elf::R_SPARC_GOT22, 0), ("%got10", elf::R_SPARC_GOT10, 0)],
            );
            code.put(rows::LDX_RD, &[Operand::indexed(to, SCRATCH, 0), Register(to)]);
        }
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

    fn slot(_: &Emitter<'_>, offset: u32, is_incoming: bool) -> Address {
        Address::at(if is_incoming { FRAME } else { STACK }, ARGUMENTS + offset as i32)
    }

    fn choose(emitter: &mut Emitter<'_>, comparison: Comparison, to: Reg, arms: Option<[Reg; 2]>) {
        let code = &mut emitter.buffer;
        let Condition { choose, codes, .. } = condition(comparison.relation);
        code.put_comparison(comparison);
        if arms.is_none() {
            code.put_constant(to, 0);
        }
        code.put(
            choose,
            &[codes, arms.map_or(Number(1), |[then, _]| Register(then)), Register(to)],
        );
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

fn float(code: &mut Buffer<'_, Sparc>, op: Op, to: Reg, a: Reg, b: Operand) {
    let (row, is_binary) = match op {
        Op::FAdd => (rows::FADDD, true),
        Op::FSub => (rows::FSUBD, true),
        Op::FMul => (rows::FMULD, true),
        Op::FDiv => (rows::FDIVD, true),
        Op::FNeg => (rows::FNEGD, false),
        Op::FSqrt => (rows::FSQRTD, false),
        Op::Narrow => (rows::FDTOS, false),
        Op::Widen => (rows::FSTOD, false),
        Op::ToFloat(_) => {
            code.put_store(Scalar::I64, a, CROSSING);
            code.put_load(Scalar::F64, to, CROSSING);
            return code.put(rows::FXTOD, &[Register(to), Register(to)]);
        }
        _ => {
            code.put(rows::FDTOX, &[Register(a), Register(FLOAT_SCRATCH)]);
            code.put_store(Scalar::F64, FLOAT_SCRATCH, CROSSING);
            return code.put_load(Scalar::I64, to, CROSSING);
        }
    };
    code.put(row, &[Register(a), b, Register(to)][usize::from(!is_binary)..]);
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

    /// Puts an address of this code in `%g1`, and the distance from there to a target in `to`.
    fn put_distance(&mut self, target: Reference, to: Reg) {
        read_program_counter(&mut self.text, SCRATCH);
        self.put_linked(
            to,
            target,
            [("%pc22", elf::R_SPARC_PC22, 4), ("%pc10", elf::R_SPARC_PC10, 8)],
        );
        self.put_operation(rows::SRA, to, Number(0), to);
    }

    /// Builds 32 bits from two parts, each with its modifier, its relocation and its addend.
    fn put_linked(&mut self, to: Reg, target: Reference, parts: [(&str, u32, i64); 2]) {
        let (high, low) = ([Number(0), Register(to)], [Register(to), Number(0), Register(to)]);
        for ((row, operands), (modifier, kind, addend)) in
            [(rows::SETHI, &high[..]), (rows::OR, &low)].into_iter().zip(parts)
        {
            let spelling = self
                .text
                .listing
                .is_some()
                .then(|| format!("{modifier}({}+{addend})", self.name(target)));
            write(
                &mut self.text,
                row,
                operands,
                Some((operands.len() - 2, &spelling.unwrap_or_default())),
            );
            self.relocate(4, kind, target, addend);
        }
    }
}
