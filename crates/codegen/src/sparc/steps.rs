//! The instructions for each step.

use seaway_ir::{Op, Scalar, Symbol};
use seaway_isa::Operand::{self, Number, Register};
use seaway_object::elf;

use super::frame::ARGUMENTS;
use super::jumps::{condition, read_program_counter};
use super::{
    CONTEXT, Emitter, FLOAT_SCRATCH, FRAME, SCRATCH, SECOND_SCRATCH, STACK, Sparc, ZERO, write,
};
use crate::buffer::{Buffer, Constant, Label, Reference};
use crate::plain::table::operand;
use crate::plain::{Address, Comparison, Plain, Reg, Source, fits, store_number};

const LOADS: [&str; 9] =
    ["ldsb", "ldub", "ldsh", "lduh", "ldsw", "ld rd", "ldx", "ld Srd", "ldd Drd"];
const STORES: [&str; 6] = ["stb", "sth", "st rd", "stx", "st Srd", "std Drd"];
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
        let name = match op {
            Op::Add => "add",
            Op::Sub => "sub",
            Op::Mul => "mulx",
            Op::Div => "sdivx",
            Op::And => "and",
            Op::Or => "or",
            Op::Xor => "xor",
            Op::Shl => "sllx",
            Op::Shr => "srlx",
            Op::Sar => "srax",
            Op::Rem => {
                code.put_operation("sdivx", a, b, SCRATCH);
                code.put_operation("mulx", SCRATCH, b, SCRATCH);
                return code.put_operation("sub", a, Register(SCRATCH), to);
            }
            Op::TrailingZeros => {
                code.put_operation("sub", a, Number(1), SCRATCH);
                code.put_operation("andn", SCRATCH, Register(a), SCRATCH);
                return code.put("popc", &[Register(SCRATCH), Register(to)]);
            }
            Op::Extend(scalar) => return extend(code, scalar, to, a),
            _ => return float(code, op, to, a, b),
        };
        code.put_operation(name, a, b, to);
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
        code.put_operation("add", to, Register(SCRATCH), to);
        if is_import {
            code.put_linked(
                SCRATCH,
                target,
                [("%got22", elf::R_SPARC_GOT22, 0), ("%got10", elf::R_SPARC_GOT10, 0)],
            );
            code.put("ldx", &[Operand::indexed(to, SCRATCH, 0), Register(to)]);
        }
    }

    fn copy_register(emitter: &mut Emitter<'_>, to: Reg, from: Reg, is_float: bool) {
        if is_float {
            emitter.buffer.put("fmovd", &[Register(from), Register(to)]);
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
        let (code, (ending, codes)) = (&mut emitter.buffer, condition(comparison.relation));
        code.put_comparison(comparison);
        if arms.is_none() {
            code.put_constant(to, 0);
        }
        let name =
            ["mov", ending, if comparison.relation.is_float() { " fcc" } else { " i_or_x_cc" }]
                .concat();
        code.put(&name, &[codes, arms.map_or(Number(1), |[then, _]| Register(then)), Register(to)]);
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
        Scalar::U8 => code.put_operation("and", from, Number(255), to),
        Scalar::I32 => code.put_operation("sra", from, Number(0), to),
        Scalar::U32 => code.put_operation("srl", from, Number(0), to),
        _ => {
            code.put_operation("sllx", from, spare, to);
            code.put_operation(if scalar == Scalar::U16 { "srlx" } else { "srax" }, to, spare, to);
        }
    }
}

fn float(code: &mut Buffer<'_, Sparc>, op: Op, to: Reg, a: Reg, b: Operand) {
    let (name, is_binary) = match op {
        Op::FAdd => ("faddd", true),
        Op::FSub => ("fsubd", true),
        Op::FMul => ("fmuld", true),
        Op::FDiv => ("fdivd", true),
        Op::FNeg => ("fnegd", false),
        Op::FSqrt => ("fsqrtd", false),
        Op::Narrow => ("fdtos", false),
        Op::Widen => ("fstod", false),
        Op::ToFloat => {
            code.put_store(Scalar::I64, a, CROSSING);
            code.put_load(Scalar::F64, to, CROSSING);
            return code.put("fxtod", &[Register(to), Register(to)]);
        }
        _ => {
            code.put("fdtox", &[Register(a), Register(FLOAT_SCRATCH)]);
            code.put_store(Scalar::F64, FLOAT_SCRATCH, CROSSING);
            return code.put_load(Scalar::I64, to, CROSSING);
        }
    };
    code.put(name, &[Register(a), b, Register(to)][usize::from(!is_binary)..]);
}

impl Buffer<'_, Sparc> {
    /// A value beyond 32 bits needs `%g1` too.
    pub(super) fn put_constant(&mut self, to: Reg, value: i64) {
        let sethi = |code: &mut Self, bits: i64| {
            code.put_movable("sethi", &[Number(bits >> 10), Register(to)], to)
        };
        if fits(value, 13) {
            self.put_movable("mov", &[Number(value), Register(to)], to);
        } else if (0..1 << 32).contains(&value) {
            sethi(self, value);
            if value & 0x3ff != 0 {
                self.put_operation("or", to, Number(value & 0x3ff), to);
            }
        } else if (-1 << 32..0).contains(&value) {
            sethi(self, !value);
            self.put_operation("xor", to, Number(value | !0x3ff), to);
        } else {
            self.put_constant(to, value >> 32);
            self.put_operation("sllx", to, Number(32), to);
            if value as u32 != 0 {
                self.put_constant(SCRATCH, value & 0xffff_ffff);
                self.put_operation("or", to, Register(SCRATCH), to);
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
        self.put_operation("sra", to, Number(0), to);
    }

    /// Builds 32 bits from two parts, each with its modifier, its relocation and its addend.
    fn put_linked(&mut self, to: Reg, target: Reference, parts: [(&str, u32, i64); 2]) {
        let (high, low) = ([Number(0), Register(to)], [Register(to), Number(0), Register(to)]);
        for ((name, operands), (modifier, kind, addend)) in
            [("sethi", &high[..]), ("or", &low)].into_iter().zip(parts)
        {
            let spelling = self
                .text
                .listing
                .is_some()
                .then(|| format!("{modifier}({}+{addend})", self.name(target)));
            write(
                &mut self.text,
                name,
                operands,
                Some((operands.len() - 2, &spelling.unwrap_or_default())),
            );
            self.relocate(4, kind, target, addend);
        }
    }
}
