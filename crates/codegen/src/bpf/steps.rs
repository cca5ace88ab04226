//! The instructions for each step. Those that version 4 added for signed values are not needed.

use seaway_ir::{Op, Scalar, Symbol};
use seaway_isa::Operand::{self, Number, Register};
use seaway_isa::bpf::rows;
use seaway_object::elf;

use super::{Bpf, Emitter, FRAME, form};
use crate::backend::Backend;
use crate::buffer::{Label, Reference};

use crate::plain::table::operand;
use crate::plain::{Address, Comparison, Plain, Reg, Source, fits};

impl Plain for Bpf {
    /// Nothing uses either.
    const CONTEXT: Reg = FRAME;
    const SCRATCH: Reg = FRAME;

    /// Not every virtual machine extends the sign of a constant that is compared or divides.
    fn takes_immediate(op: Op, value: i64) -> bool {
        fits(value, 32) && (value > 0 || !op.divides() && (value == 0 || !op.compares_ints()))
    }

    fn overwrites(_: Op, _: Source<()>) -> bool {
        true
    }

    fn compute(emitter: &mut Emitter<'_>, op: Op, to: Reg, _: Reg, b: Source) {
        let forms = match op {
            Op::Extend(scalar) => return extend(emitter, scalar, to),
            Op::Add => [rows::ADD_RS, rows::ADD_IMM],
            Op::Sub => [rows::SUB_RS, rows::SUB_IMM],
            Op::Mul => [rows::MUL_RS, rows::MUL_IMM],
            Op::UDiv => [rows::DIV_RS, rows::DIV_IMM],
            Op::URem => [rows::MOD_RS, rows::MOD_IMM],
            Op::And => [rows::AND_RS, rows::AND_IMM],
            Op::Or => [rows::OR_RS, rows::OR_IMM],
            Op::Xor => [rows::XOR_RS, rows::XOR_IMM],
            Op::Shl => [rows::LSH_RS, rows::LSH_IMM],
            Op::Shr => [rows::RSH_RS, rows::RSH_IMM],
            _ => [rows::ARSH_RS, rows::ARSH_IMM],
        };
        emitter.put(form(forms, b), &[Register(to), operand(b)]);
    }

    fn constant(emitter: &mut Emitter<'_>, to: Reg, value: i64) {
        emitter.put(
            if fits(value, 32) { rows::MOV_IMM } else { rows::LDDW },
            &[Register(to), Number(value)],
        );
    }

    fn float_constant(_: &mut Emitter<'_>, _: Reg, _: u64) {
        unreachable!("floats have been refused");
    }

    fn address(emitter: &mut Emitter<'_>, to: Reg, symbol: Symbol) {
        let (target, code) = (Reference::Symbol(symbol), &mut emitter.buffer);
        emitter.backend.write(
            &mut code.text,
            rows::LDDW,
            &[Register(to), Number(0)],
            Some((1, code.names.of(target))),
        );
        code.relocate(16, elf::R_BPF_64_64, target, 0);
    }

    fn copy_register(emitter: &mut Emitter<'_>, to: Reg, from: Reg, _: bool) {
        emitter.put(rows::MOV_RS, &[Register(to), Register(from)]);
    }

    fn load(
        emitter: &mut Emitter<'_>,
        scalar: Scalar,
        to: Reg,
        Address { base, offset, .. }: Address,
    ) {
        let row = [rows::LDXB, rows::LDXH, rows::LDXW, rows::LDXDW][usize::from(scalar.shift())];
        emitter.put(row, &[Register(to), Operand::offset(base, offset)]);
        if scalar.ty().range().lo < 0 {
            extend(emitter, scalar, to);
        }
    }

    fn store(
        emitter: &mut Emitter<'_>,
        scalar: Scalar,
        from: Reg,
        Address { base, offset, .. }: Address,
    ) {
        let row = [rows::STXB, rows::STXH, rows::STXW, rows::STXDW][usize::from(scalar.shift())];
        emitter.put(row, &[Operand::offset(base, offset), Register(from)]);
    }

    fn slot(_: &Emitter<'_>, offset: u32, _: bool) -> Address {
        Address::at(FRAME, -8 - offset as i32)
    }

    fn choose(emitter: &mut Emitter<'_>, comparison: Comparison, to: Reg, arms: Option<[Reg; 2]>) {
        emitter.backend.write_test(
            &mut emitter.buffer.text,
            comparison.negated(),
            if arms.is_some() { 16 } else { 24 },
            None,
        );
        if let Some([then, _]) = arms {
            emitter.put(rows::MOV_RS, &[Register(to), Register(then)]);
        } else {
            emitter.put(rows::MOV_IMM, &[Register(to), Number(1)]);
            emitter.put(rows::JA, &[Operand::Target(16)]);
            emitter.put(rows::MOV_IMM, &[Register(to), Number(0)]);
        }
    }

    fn branch_if(emitter: &mut Emitter<'_>, comparison: Comparison, to: Label) {
        emitter.buffer.jump(Some(comparison), to);
    }

    fn check(emitter: &mut Emitter<'_>, comparison: Comparison) {
        emitter.backend.write_test(&mut emitter.buffer.text, comparison, 24, None);
        Self::trap(emitter, 0);
    }
}

fn extend(emitter: &mut Emitter<'_>, scalar: Scalar, register: Reg) {
    let (register, spare) = (Register(register), Number(64 - 8 * i64::from(scalar.bytes())));
    match scalar {
        Scalar::I64 => {}
        Scalar::U8 | Scalar::U16 => {
            emitter.put(rows::AND_IMM, &[register, Number(scalar.ty().range().hi)])
        }
        Scalar::U32 => emitter.put(rows::MOV32_WS, &[register, register]),
        _ => [rows::LSH_IMM, rows::ARSH_IMM]
            .into_iter()
            .for_each(|row| emitter.put(row, &[register, spare])),
    }
}
