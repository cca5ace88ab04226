//! The instructions for each operation. One on 32 bits leaves copies of the sign above them.

use seaway_ir::{Kind, Op, Scalar};
use seaway_isa::Operand::{Number, Register};
use seaway_isa::riscv::extensions::{ZBA, ZBB, ZBS};
use seaway_isa::riscv::{DYNAMIC, NEAREST, TOWARD_ZERO, rows};
use seaway_isa::table::Row;

use super::{Emitter, RiscV, SCRATCH};
use crate::plain::{Operation, Reg, Source, fits};

impl RiscV {
    /// The one instruction that does an operation with a constant, and the number that it takes.
    pub(super) fn with_immediate(
        &self,
        operation: Operation,
        value: i64,
    ) -> Option<(&'static Row, i64)> {
        let Operation { op, kind } = operation;
        let sized = |word, whole| operation.by_width(word, whole);
        // Bit 31 of a word stands for all the bits above it too.
        let only_bit = |row, bits: i64| {
            let is_single = bits.count_ones() == 1 && (kind != Kind::I32 || bits < 1 << 31);
            (is_single && self.has(ZBS)).then(|| (row, bits.trailing_zeros().into()))
        };
        let row = match op {
            Op::Shl => sized(rows::SLLIW, rows::SLLI),
            Op::Shr => sized(rows::SRLIW, rows::SRLI),
            Op::Sar => sized(rows::SRAIW, rows::SRAI),
            Op::Rotate => {
                return Some((
                    sized(rows::RORIW, rows::RORI),
                    (-value).rem_euclid(kind.bits().into()),
                ));
            }
            Op::And if !fits(value, 12) => return only_bit(rows::BCLRI, !value),
            Op::Or if !fits(value, 12) => return only_bit(rows::BSETI, value),
            Op::Xor if !fits(value, 12) => return only_bit(rows::BINVI, value),
            Op::And => rows::ANDI,
            Op::Or => rows::ORI,
            Op::Xor => rows::XORI,
            Op::Add if fits(value, 12) => sized(rows::ADDIW, rows::ADDI),
            _ => return None,
        };
        Some((row, value))
    }

    /// The one instruction that extends a narrow integer.
    fn extension(&self, scalar: Scalar) -> Option<&'static Row> {
        match scalar {
            Scalar::U8 => Some(rows::ZEXT_B),
            Scalar::I8 => self.has(ZBB).then_some(rows::SEXT_B),
            Scalar::U16 => self.has(ZBB).then_some(rows::ZEXT_H),
            Scalar::I16 => self.has(ZBB).then_some(rows::SEXT_H),
            Scalar::U32 => self.has(ZBA).then_some(rows::ZEXT_W),
            Scalar::I32 => Some(rows::SEXT_W),
            _ => Some(rows::MV),
        }
    }
}

impl Emitter<'_> {
    pub(super) fn compute(&mut self, operation: Operation, to: Reg, a: Reg, b: Source) {
        let code = &mut self.buffer;
        let b = match b {
            Source::Register(b) => b,
            Source::Shifted(b, _, count) => return self.add_shifted(to, a, b, count),
            Source::Immediate(value) => {
                let Some((row, value)) = self.backend.with_immediate(operation, value) else {
                    unreachable!("{:?} does not take {value}", operation.op)
                };
                return code.put_immediate(row, to, a, value);
            }
        };
        let Operation { op, kind } = operation;
        let registers = [to, a, b].map(Register);
        let registers = &registers[..=op.inputs().len()];
        match op {
            Op::Extend(scalar) if 8 * scalar.bytes() >= kind.bits() && kind == Kind::I32 => {
                code.put(rows::SEXT_W, registers);
            }
            Op::Extend(scalar) => match self.backend.extension(scalar) {
                Some(row) => code.put(row, registers),
                None => {
                    let count = (64 - 8 * scalar.bytes()).into();
                    code.put_immediate(rows::SLLI, to, a, count);
                    let back = if scalar.is_signed() { rows::SRAI } else { rows::SRLI };
                    code.put_immediate(back, to, to, count);
                }
            },
            Op::ByteSwap => {
                code.put(rows::REV8, registers);
                if kind == Kind::I32 {
                    code.put_immediate(rows::SRAI, to, to, 32);
                }
            }
            _ => match rounded(operation) {
                Some((row, mode)) => code.put(row, &[registers, &[Number(mode.into())]].concat()),
                None => code.put(exact(operation), registers),
            },
        }
    }

    /// Writes `to = a + (b << count)`, for a count of 1 to 3.
    pub(super) fn add_shifted(&mut self, to: Reg, a: Reg, b: Reg, count: u8) {
        if self.backend.has(ZBA) {
            let row = [rows::SH1ADD, rows::SH2ADD, rows::SH3ADD][usize::from(count) - 1];
            return self.buffer.put_registers(row, [to, b, a]);
        }
        self.buffer.put_immediate(rows::SLLI, SCRATCH, b, count.into());
        self.buffer.put_registers(rows::ADD, [to, a, SCRATCH]);
    }
}

/// The instruction for an operation on registers that has no rounding mode.
fn exact(operation: Operation) -> &'static Row {
    use rows::*;
    let (narrow, wide) = match operation.op {
        Op::Add => (ADDW, ADD),
        Op::Sub => (SUBW, SUB),
        Op::Mul => (MULW, MUL),
        Op::MulHigh => (MULH, MULH),
        Op::UMulHigh => (MULHU, MULHU),
        Op::Div => (DIVW, DIV),
        Op::Rem => (REMW, REM),
        Op::UDiv => (DIVUW, DIVU),
        Op::URem => (REMUW, REMU),
        Op::And => (AND, AND),
        Op::Or => (OR, OR),
        Op::Xor => (XOR, XOR),
        Op::Shl => (SLLW, SLL),
        Op::Shr => (SRLW, SRL),
        Op::Sar => (SRAW, SRA),
        Op::Rotate => (ROLW, ROL),
        Op::LeadingZeros => (CLZW, CLZ),
        Op::TrailingZeros => (CTZW, CTZ),
        Op::CountOnes => (CPOPW, CPOP),
        Op::FNeg => (FNEG_S, FNEG_D),
        Op::FAbs => (FABS_S, FABS_D),
        Op::Bitcast(result) if result.is_float() => (FMV_W_X, FMV_D_X),
        Op::Bitcast(_) => (FMV_X_W, FMV_X_D),
        op => unreachable!("the machine lacks {op:?}"),
    };
    operation.by_width(narrow, wide)
}

/// The instruction for an operation that has one, with the mode.
fn rounded(operation: Operation) -> Option<(&'static Row, u8)> {
    use rows::*;
    let (narrow, wide) = match operation.op {
        Op::FAdd => (FADD_S, FADD_D),
        Op::FSub => (FSUB_S, FSUB_D),
        Op::FMul => (FMUL_S, FMUL_D),
        Op::FDiv => (FDIV_S, FDIV_D),
        Op::FSqrt => (FSQRT_S, FSQRT_D),
        Op::Narrow => (FCVT_S_D, FCVT_S_D),
        Op::Widen => (FCVT_D_S, FCVT_D_S),
        Op::ToFloat(Kind::F32) => (FCVT_S_W, FCVT_S_L),
        Op::ToFloat(_) => (FCVT_D_W, FCVT_D_L),
        Op::UnsignedToFloat(Kind::F32) => (FCVT_S_WU, FCVT_S_LU),
        Op::UnsignedToFloat(_) => (FCVT_D_WU, FCVT_D_LU),
        Op::ToInt(Kind::I32) => (FCVT_W_S, FCVT_W_D),
        Op::ToInt(_) => (FCVT_L_S, FCVT_L_D),
        Op::ToUnsigned(Kind::I32) => (FCVT_WU_S, FCVT_WU_D),
        Op::ToUnsigned(_) => (FCVT_LU_S, FCVT_LU_D),
        _ => return None,
    };
    let row = operation.by_width(narrow, wide);
    // Where nothing is rounded, GNU as takes no mode.
    let is_exact = [FCVT_D_S, FCVT_D_W, FCVT_D_WU].contains(&row);
    Some(match operation.op {
        Op::ToInt(_) | Op::ToUnsigned(_) => (row, TOWARD_ZERO),
        _ => (row, if is_exact { NEAREST } else { DYNAMIC }),
    })
}
