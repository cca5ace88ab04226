//! The instructions for each step, but for arithmetic.

use seaway_ir::{Kind, Op, Scalar, Symbol, VectorBits};
use seaway_isa::Operand::{self, Number, Register};
use seaway_isa::riscv::extensions::ZBA;
use seaway_isa::riscv::{Recipe, fixups, high_part, low_part, rows};
use seaway_isa::table::Row;

use super::{CONTEXT, Emitter, Jump, RiscV, SCRATCH, SECOND_SCRATCH, ZERO};
use crate::buffer::{Buffer, Constant, Label, Reference};
use crate::plain::{
    Address, Arms, Comparison, Operation, Plain, Reg, Relation, Source, StackPlace, UpperHalves,
    fits, store_number,
};

/// A constant that takes more instructions than this is loaded from memory.
const MAX_BUILDING: usize = 4;
const STORES: [&Row; 6] = [rows::SB, rows::SH, rows::SW, rows::SD, rows::FSW, rows::FSD];

impl Plain for RiscV {
    const CONTEXT: Reg = CONTEXT;
    const SCRATCH: Reg = SCRATCH;
    const ZERO: Option<Reg> = Some(ZERO);
    const UPPER_HALVES: UpperHalves = UpperHalves::Signs;

    /// A branch compares only registers.
    fn takes_immediate(&self, operation: Operation, value: i64) -> bool {
        self.with_immediate(operation, value).is_some() || operation.op.compares() && value == 0
    }

    fn takes_shifted(&self, Operation { op, kind }: Operation, shift: Op, count: u8) -> bool {
        self.has(ZBA)
            && (op, kind, shift) == (Op::Add, Kind::I64, Op::Shl)
            && (1..4).contains(&count)
    }

    fn overwrites(op: Op, _: Source<()>) -> bool {
        op == Op::Select
    }

    fn keeps_in_loops(_: Op) -> bool {
        true
    }

    fn compute(emitter: &mut Emitter<'_>, operation: Operation, to: Reg, a: Reg, b: Source) {
        emitter.compute(operation, to, a, b);
    }

    fn constant(emitter: &mut Emitter<'_>, to: Reg, value: i64) {
        let code = &mut emitter.buffer;
        if fits(value, 12) {
            return code.put(rows::LI_IMM, &[Register(to), Number(value)]);
        }
        let recipe = Recipe::new(value, emitter.backend.extensions);
        if recipe.count() <= MAX_BUILDING {
            return recipe.build(to, |row, operands| code.put(row, operands));
        }
        let constant = code.doubleword(value as u64);
        code.put_pair(rows::LD_SYMBOL, &[Register(to), Number(0)], &fixups::PCREL_BOTH, constant);
    }

    fn float_constant(emitter: &mut Emitter<'_>, to: Reg, kind: Kind, bits: u64) {
        let value = if kind == Kind::F32 { (bits as i32).into() } else { bits as i64 };
        if Recipe::new(value, emitter.backend.extensions).count() > 2 {
            let constant = emitter.buffer.doubleword(bits);
            let operands = [Register(to), Number(0), Register(SCRATCH)];
            return emitter.buffer.put_pair(
                rows::FLD_RS1,
                &operands,
                &fixups::PCREL_BOTH,
                constant,
            );
        }
        if value != 0 {
            Self::constant(emitter, SCRATCH, value);
        }
        let row = if kind == Kind::F32 { rows::FMV_W_X } else { rows::FMV_D_X };
        emitter.buffer.put_registers(row, [to, if value == 0 { ZERO } else { SCRATCH }]);
    }

    fn address(emitter: &mut Emitter<'_>, to: Reg, symbol: Symbol) {
        emitter.buffer.put_address(to, symbol);
    }

    fn thread_address(emitter: &mut Emitter<'_>, to: Reg, symbol: Symbol) {
        emitter.buffer.put_thread_address(to, symbol);
    }

    /// A copy of all 64 bits keeps the ones above a single, without which it would be no number.
    fn copy_register(emitter: &mut Emitter<'_>, to: Reg, from: Reg, is_float: bool) {
        emitter.buffer.put_registers(if is_float { rows::FMV_D } else { rows::MV }, [to, from]);
    }

    fn load(emitter: &mut Emitter<'_>, scalar: Scalar, to: Reg, address: Address) {
        let row = match scalar {
            Scalar::I8 => rows::LB,
            Scalar::U8 => rows::LBU,
            Scalar::I16 => rows::LH,
            Scalar::U16 => rows::LHU,
            Scalar::I32 => rows::LW,
            Scalar::U32 => rows::LWU,
            Scalar::F32 => rows::FLW,
            Scalar::F64 => rows::FLD,
            _ => rows::LD,
        };
        emitter.buffer.put_access(row, to, address);
    }

    fn load_word(emitter: &mut Emitter<'_>, scalar: Scalar, to: Reg, address: Address) {
        Self::load(emitter, if scalar.bytes() < 4 { scalar } else { Scalar::I32 }, to, address);
    }

    fn store(emitter: &mut Emitter<'_>, scalar: Scalar, from: Reg, address: Address) {
        emitter.buffer.put_access(STORES[store_number(scalar)], from, address);
    }

    fn fence(emitter: &mut Emitter<'_>) {
        const READS_AND_WRITES: Operand = Number(3);
        emitter.buffer.put(rows::FENCE_SUCC, &[READS_AND_WRITES; 2]);
    }

    fn compare_swap(emitter: &mut Emitter<'_>, kind: Kind, [to, at, mut expected, new]: [Reg; 4]) {
        let code = &mut emitter.buffer;
        let [mut load, mut store] = [rows::LR_D_AQRL, rows::SC_D_RL];
        if kind == Kind::I32 {
            [load, store] = [rows::LR_W_AQRL, rows::SC_W_RL];
            code.put_registers(rows::SEXT_W, [SECOND_SCRATCH, expected]);
            expected = SECOND_SCRATCH;
        }
        let [again, done] = [(); 2].map(|()| code.label());
        code.bind(again);
        code.put(load, &[Register(to), Operand::offset(at, 0)]);
        code.branch(Relation::NotEqual, to, expected, done);
        code.put(store, &[Register(SCRATCH), Register(new), Operand::offset(at, 0)]);
        code.branch(Relation::NotEqual, SCRATCH, ZERO, again);
        code.bind(done);
    }

    fn locate(emitter: &Emitter<'_>, place: StackPlace) -> Address {
        emitter.locate(place)
    }

    fn point_at(emitter: &mut Emitter<'_>, to: Reg, base: Reg, offset: i32) {
        if fits(offset.into(), 12) {
            return emitter.buffer.put_immediate(rows::ADDI, to, base, offset.into());
        }
        Self::constant(emitter, SCRATCH, offset.into());
        emitter.buffer.put_registers(rows::ADD, [to, base, SCRATCH]);
    }

    fn truth(emitter: &mut Emitter<'_>, comparison: Comparison, to: Reg) {
        use Relation::*;
        let code = &mut emitter.buffer;
        let (relation, mut a, b) = in_registers(comparison);
        match relation {
            Equal | NotEqual => {
                if b != ZERO {
                    code.put_registers(rows::XOR, [to, a, b]);
                    a = to;
                }
                let row = if relation == Equal { rows::SEQZ } else { rows::SNEZ };
                return code.put_registers(row, [to, a]);
            }
            Less | GreaterEqual => code.put_registers(rows::SLT, [to, a, b]),
            Below | AboveEqual => code.put_registers(rows::SLTU, [to, a, b]),
            _ => code.put_registers(float_test(comparison), [to, a, b]),
        }
        if is_negation(relation) {
            code.put_immediate(rows::XORI, to, to, 1);
        }
    }

    /// The result is where the second arm is.
    fn choose(emitter: &mut Emitter<'_>, comparison: Comparison, to: Reg, arms: Arms) {
        let done = emitter.buffer.label();
        Self::branch_if(emitter, comparison.negated(), done);
        Self::copy_register(emitter, to, arms.then, arms.kind.is_float());
        emitter.buffer.bind(done);
    }

    fn branch_if(emitter: &mut Emitter<'_>, comparison: Comparison, to: Label) {
        let code = &mut emitter.buffer;
        let (relation, a, b) = in_registers(comparison);
        if !relation.is_float() {
            return code.branch(relation, a, b, to);
        }
        code.put_registers(float_test(comparison), [SCRATCH, a, b]);
        let outcome = if is_negation(relation) { Relation::Equal } else { Relation::NotEqual };
        code.branch(outcome, SCRATCH, ZERO, to);
    }
}

/// A comparison as a relation that instructions have, between two registers.
fn in_registers(Comparison { relation, a, b, .. }: Comparison) -> (Relation, Reg, Reg) {
    use Relation::*;
    let b = if let Source::Register(b) = b { b } else { ZERO };
    match relation {
        LessEqual => (GreaterEqual, b, a),
        Greater => (Less, b, a),
        BelowEqual => (AboveEqual, b, a),
        Above => (Below, b, a),
        _ => (relation, a, b),
    }
}

/// Whether a relation is the second of its pair, of which the first is the one to compute.
fn is_negation(relation: Relation) -> bool {
    relation as u8 & 1 == 1
}

fn float_test(Comparison { relation, kind, .. }: Comparison) -> &'static Row {
    use rows::*;
    let pair = (relation as usize - Relation::FloatEqual as usize) / 2;
    [[FEQ_S, FEQ_D], [FLT_S, FLT_D], [FLE_S, FLE_D]][pair][usize::from(kind == Kind::F64)]
}

impl Buffer<'_, RiscV> {
    /// Branches by a relation of integers that instructions have.
    pub(super) fn branch(&mut self, relation: Relation, a: Reg, b: Reg, to: Label) {
        let place = relation as u8 - if relation.is_unsigned() { 2 } else { 0 };
        self.jump(Jump::If(place, [a, b]), to);
    }

    fn put_access(&mut self, row: &Row, register: Reg, Address { mut base, offset, .. }: Address) {
        let offset = i64::from(offset);
        if !fits(offset, 12) {
            self.put(rows::LUI, &[Register(SCRATCH), Number(high_part(offset))]);
            self.put_registers(rows::ADD, [SCRATCH, SCRATCH, base]);
            base = SCRATCH;
        }
        self.put(row, &[Register(register), Operand::offset(base, low_part(offset) as i32)]);
    }

    fn doubleword(&mut self, bits: u64) -> Reference {
        let mut bytes = VectorBits::default();
        bytes[..8].copy_from_slice(&bits.to_le_bytes());
        self.constant(Constant { bytes, size: 8 })
    }
}
