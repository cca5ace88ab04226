//! The instructions for each step. Those that version 4 added for signed values are not needed.

use seaway_ir::{Kind, Node, Op, Scalar, Symbol};
use seaway_isa::Operand::{self, Number, Register};
use seaway_isa::bpf::{CONSTANT, rows};

use super::{Bpf, Emitter, FRAME, form, own};
use crate::backend::Frames;
use crate::buffer::{Label, Reference};
use crate::plain::table::operand;
use crate::plain::{Address, Arms, Comparison, Operation, Plain, Reg, Source, StackPlace, fits};
use crate::select::Selector;

impl Plain for Bpf {
    /// Nothing uses either.
    const CONTEXT: Reg = FRAME;
    const SCRATCH: Reg = FRAME;

    fn fence(_: &mut Emitter<'_>) {
        unreachable!("atomic accesses are refused");
    }

    fn compare_swap(_: &mut Emitter<'_>, _: Kind, _: [Reg; 4]) {
        unreachable!("atomic accesses are refused");
    }

    /// Not every virtual machine extends the sign of a constant that is compared or divides.
    fn takes_immediate(&self, Operation { op, .. }: Operation, value: i64) -> bool {
        let is_sure = value == 0 || !op.compares_ints() || self.kernel.is_some();
        fits(value, 32) && (value > 0 || !op.divides() && is_sure)
    }

    fn overwrites(_: Op, _: Source<()>) -> bool {
        true
    }

    fn keeps_in_loops(_: Op) -> bool {
        false
    }

    fn compute(
        emitter: &mut Emitter<'_>,
        Operation { op, .. }: Operation,
        to: Reg,
        _: Reg,
        b: Source,
    ) {
        let forms = match op {
            Op::Extend(scalar) => return extend(emitter, scalar, to),
            Op::Opaque => return own::reorder(emitter, to, 64, false),
            Op::ByteSwap => return own::reorder(emitter, to, 64, true),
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

    fn float_constant(_: &mut Emitter<'_>, _: Reg, _: Kind, _: u64) {
        unreachable!("floats have been refused");
    }

    fn address(emitter: &mut Emitter<'_>, to: Reg, symbol: Symbol) {
        let target = Reference::Symbol(symbol);
        let code = &mut emitter.buffer;
        emitter.backend.write(
            &mut code.text,
            rows::LDDW,
            &[Register(to), Number(0)],
            Some((1, code.names.of(target))),
        );
        code.relocate(16, &CONSTANT, target, 0);
    }

    fn thread_address(_: &mut Emitter<'_>, _: Reg, _: Symbol) {
        unreachable!("thread-local data has been refused");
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
        emitter.put(row, &[Register(to), at(base, offset)]);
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
        emitter.put(row, &[at(base, offset), Register(from)]);
    }

    /// The frame lies below its register, and no argument is on the stack.
    fn locate(emitter: &Emitter<'_>, place: StackPlace) -> Address {
        let (StackPlace::Frame(offset)
        | StackPlace::Outgoing(offset)
        | StackPlace::Incoming(offset)) = place;
        Address::at(FRAME, offset - emitter.frame.bytes as i32)
    }

    fn point_at(emitter: &mut Emitter<'_>, to: Reg, base: Reg, offset: i32) {
        if to != base {
            emitter.put(rows::MOV_RS, &[Register(to), Register(base)]);
        }
        emitter.put(rows::ADD_IMM, &[Register(to), Number(offset.into())]);
    }

    fn truth(emitter: &mut Emitter<'_>, comparison: Comparison, to: Reg) {
        emitter.backend.write_test(&mut emitter.buffer.text, comparison.negated(), 24, None);
        emitter.put(rows::MOV_IMM, &[Register(to), Number(1)]);
        emitter.put(rows::JA, &[Operand::Target(16)]);
        emitter.put(rows::MOV_IMM, &[Register(to), Number(0)]);
    }

    fn choose(emitter: &mut Emitter<'_>, comparison: Comparison, to: Reg, arms: Arms) {
        emitter.backend.write_test(&mut emitter.buffer.text, comparison.negated(), 16, None);
        emitter.put(rows::MOV_RS, &[Register(to), Register(arms.then)]);
    }

    fn branch_if(emitter: &mut Emitter<'_>, comparison: Comparison, to: Label) {
        emitter.buffer.jump(Some(comparison), to);
    }

    fn select_own(selector: &mut Selector<'_, Self>, node: Node) -> bool {
        own::select(selector, node)
    }

    fn emit_own(emitter: &mut Emitter<'_>, number: u8, constant: i32, registers: &[Reg]) {
        own::emit(emitter, number, constant, registers);
    }

    fn check(emitter: &mut Emitter<'_>, comparison: Comparison) {
        if emitter.backend.kernel.is_some() {
            let halt = emitter.shared_halt();
            return Self::branch_if(emitter, comparison.negated(), halt);
        }
        emitter.backend.write_test(&mut emitter.buffer.text, comparison, 24, None);
        Self::halt(emitter);
    }
}

/// An offset that does not fit lies far outside its slot, and stays outside the frame.
fn at(base: Reg, offset: i32) -> Operand {
    Operand::offset(base, offset.clamp(i16::MIN.into(), i16::MAX.into()))
}

fn extend(emitter: &mut Emitter<'_>, scalar: Scalar, register: Reg) {
    let register = Register(register);
    let spare = Number(64 - 8 * i64::from(scalar.bytes()));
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
