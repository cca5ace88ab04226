//! Selection for integers and memory.

use regalloc2::{Operand, VReg};
use seaway_ir::{Access, Kind, Node, Op, Range, Scalar};
use seaway_isa::x86_64::{self as isa, Mem, Reg, Row, Size};

use super::Selector;
use super::operands::{Arg, Draft, Want, defined, physical, size_of, tied, used};

impl Selector<'_> {
    pub(super) fn select_operation(&mut self, node: Node) {
        let op = self.graph.op(node);
        let inputs = self.graph.inputs(node);
        match op {
            Op::Store(access) => return self.store(node, access),
            Op::Atomic(atomic) => return self.atomic(node, atomic),
            Op::Check(kind) => return self.check(kind, inputs[1], inputs[2]),
            _ => {}
        }
        let to = self.register(node);
        let a = inputs[0];
        let b = inputs[inputs.len().min(2) - 1];
        match op {
            Op::Load(access) => {
                let address = self.address(node, access);
                self.load(to, access.scalar, self.size(node), address);
            }
            Op::Extend(scalar) => self.extend(to, scalar, self.size(node), a),
            Op::SignExtend => self.extend(to, Scalar::I32, Size::Quad, a),
            Op::ZeroExtend => self.extend(to, Scalar::U32, Size::Quad, a),
            Op::Add => self.sum(to, node),
            Op::Sub if self.graph.as_int(a) == Some(0) => {
                self.in_place(&isa::NEG, to, b, Arg::None)
            }
            Op::Sub => self.two_address(&isa::SUB, to, a, b),
            Op::Mul => self.product(to, a, b),
            Op::MulHigh | Op::UMulHigh => self.wide_arithmetic(op, to, b, a),
            _ if op.divides() => self.wide_arithmetic(op, to, a, b),
            Op::And => self.mask(to, a, b),
            Op::Or => self.commuting(&isa::OR, to, a, b),
            Op::Xor if self.graph.as_int(b) == Some(-1) => {
                self.in_place(&isa::NOT, to, a, Arg::None)
            }
            Op::Xor => self.commuting(&isa::XOR, to, a, b),
            Op::Shl => self.shift(&isa::SHL, Some(&isa::SHLX), to, a, b),
            Op::Shr => self.shift(&isa::SHR, Some(&isa::SHRX), to, a, b),
            Op::Sar => self.shift(&isa::SAR, Some(&isa::SARX), to, a, b),
            Op::Rotate => self.shift(&isa::ROL, None, to, a, b),
            Op::TrailingZeros => self.trailing_zeros(to, a),
            Op::LeadingZeros | Op::CountOnes => {
                let args = [defined(to), self.reg_or_memory(a)];
                self.add(
                    if op == Op::CountOnes { &isa::POPCNT } else { &isa::LZCNT },
                    self.size(a),
                    &args,
                );
            }
            Op::ByteSwap => self.in_place(&isa::BSWAP, to, a, Arg::None),
            Op::Select if self.graph.kind(node).is_float() => {
                self.select_float(to, a, b, inputs[2])
            }
            Op::Select => self.choose(to, a, b, inputs[2]),
            Op::Lanes(lanes) => self.lanes(to, lanes, a, b),
            _ if op.compares() => self.truth_value(to, node),
            _ => self.float(op, to, a, b),
        }
    }

    pub(super) fn load_literal(&mut self, node: Node, to: VReg) {
        let (row, source) = match (self.graph.op(node), self.pooled(node)) {
            (Op::Int(kind, value), _) => return self.load_int(to, kind.unsigned(value) as i64),
            (_, Some(Arg::Repeated(0, _))) => return self.clear_float(to),
            (Op::Lanes(lanes), Some(memory)) => {
                return self.load(to, lanes.width.scalar(), Size::Quad, memory);
            }
            (_, Some(memory)) => {
                return self.load(to, Scalar::of(self.graph.kind(node)), Size::Quad, memory);
            }
            (Op::Address(symbol), _) if self.names.is_global(symbol) => {
                (&isa::MOV, Arg::AddressOf(symbol))
            }
            (Op::Address(_) | Op::Slot(_), _) => (&isa::LEA, self.memory(node, None, 0, 0)),
            (Op::ThreadAddress(symbol), _) => {
                let pointer = self.scratch();
                let first_word = Mem { base: None, index: None, shift: 0, offset: 0 };
                self.add(&isa::MOV_THREAD, Size::Quad, &[defined(pointer), Arg::Mem(first_word)]);
                return self.add(
                    &isa::ADD,
                    Size::Quad,
                    &[tied(to, pointer), Arg::ThreadOffsetOf(symbol)],
                );
            }
            _ => (&isa::MOV, Arg::Reg(Want::Context)),
        };
        self.add(row, Size::Quad, &[defined(to), source]);
    }

    /// This may change the flags.
    pub(super) fn load_int(&mut self, to: VReg, value: i64) {
        match u32::try_from(value) {
            Ok(0) => self.add(&isa::XOR, Size::Long, &[defined(to), Arg::Reg(Want::Again)]),
            Ok(_) => self.add(&isa::MOV, Size::Long, &[defined(to), Arg::Imm(value)]),
            Err(_) => self.add(&isa::MOV, Size::Quad, &[defined(to), Arg::Imm(value)]),
        }
    }

    /// Extends the low bits of a value. A narrower extension or load in it is done in one step.
    fn extend(&mut self, to: VReg, scalar: Scalar, size: Size, value: Node) {
        let with_inner = |inner: Scalar| match inner.bytes() < scalar.bytes() {
            true => (scalar.is_signed() || !inner.is_signed()).then_some(inner),
            false => Some(scalar),
        };
        let (scalar, source) = match self.graph.op(value) {
            Op::Load(access) if self.can_fold(value) => match with_inner(access.scalar) {
                Some(read) => (read, self.address(value, access)),
                None => (scalar, self.reg(value)),
            },
            Op::Extend(inner) if self.can_fold(value) => match with_inner(inner) {
                Some(read) => (read, self.reg(self.graph.input(value, 0))),
                None => (scalar, self.reg(value)),
            },
            _ => (scalar, self.reg(value)),
        };
        self.load(to, scalar, size, source);
    }

    /// Loads a scalar. An integer is extended to `size`, with zeros above that.
    pub(super) fn load(&mut self, to: VReg, scalar: Scalar, size: Size, source: Arg) {
        let vector = self.backend.vector_size(scalar.bytes());
        let (row, size) = match scalar {
            Scalar::I8 => (&isa::MOVSB, size),
            Scalar::U8 => (&isa::MOVZB, Size::Long),
            Scalar::I16 => (&isa::MOVSW, size),
            Scalar::U16 => (&isa::MOVZW, Size::Long),
            Scalar::I32 if size == Size::Quad => (&isa::MOVSL, size),
            Scalar::I32 | Scalar::U32 => (&isa::MOV, Size::Long),
            Scalar::I64 => (&isa::MOV, size),
            Scalar::F32 => (&isa::MOVSS, vector),
            Scalar::F64 => (&isa::MOVSD, vector),
            Scalar::V128 | Scalar::V256 => (&isa::MOVUPS, vector),
        };
        self.add(row, size, &[defined(to), source]);
    }

    fn store(&mut self, node: Node, access: Access) {
        let scalar = access.scalar;
        let stored = self.graph.input(node, 3);
        let vector = self.backend.vector_size(scalar.bytes());
        let (row, size, value) = match scalar {
            _ if matches!(self.graph.op(stored), Op::Float(_, 0)) => {
                (&isa::MOV, size_of(scalar), Arg::Imm(0))
            }
            Scalar::F32 => (&isa::MOVSS_TO, vector, self.reg(stored)),
            Scalar::F64 => (&isa::MOVSD_TO, vector, self.reg(stored)),
            Scalar::V128 | Scalar::V256 => (&isa::MOVUPS_TO, vector, self.reg(stored)),
            _ => {
                if let Some((float, lanes)) = self.first_lane(stored, scalar) {
                    let row = if float == Scalar::F32 { &isa::MOVSS_TO } else { &isa::MOVSD_TO };
                    let args = [self.address(node, access), self.reg(lanes)];
                    return self.add(row, vector, &args);
                }
                let (row, operand) = self.update(node, stored).unwrap_or((&isa::MOV, stored));
                let constant = self.graph.as_int(operand).map(|value| signed(scalar).wrap(value));
                let immediate = constant.filter(|&value| i32::try_from(value).is_ok());
                (row, size_of(scalar), immediate.map_or_else(|| self.reg(operand), Arg::Imm))
            }
        };
        let address = self.address(node, access);
        self.add(row, size, &[address, value]);
    }

    /// A stored value as an operation on what the same place held, and the other operand.
    fn update(&self, store: Node, value: Node) -> Option<(&'static Row, Node)> {
        let graph = self.graph;
        let row = match graph.op(value) {
            Op::Add => &isa::ADD,
            Op::Sub => &isa::SUB,
            Op::And => &isa::AND,
            Op::Or => &isa::OR,
            Op::Xor => &isa::XOR,
            _ => return None,
        };
        let is_old = |load: Node| {
            let extent = |access: Access| (access.offset, access.shift, access.scalar.bytes());
            let is_same = |read| matches!(graph.op(store), Op::Store(written) if extent(written) == extent(read));
            self.foldable_load(load).is_some_and(is_same)
                && graph.inputs(load)[1..] == graph.inputs(store)[1..3]
        };
        match (graph.input(value, 0), graph.input(value, 1)) {
            _ if !self.can_fold(value) => None,
            (old, other) if is_old(old) => Some((row, other)),
            (other, old) => (is_old(old) && graph.op(value).commutes()).then_some((row, other)),
        }
    }

    fn in_place(&mut self, row: &'static Row, to: VReg, from: Node, operand: Arg) {
        let args = [tied(to, self.register(from)), operand];
        self.add(row, self.size(from), &args);
    }

    fn two_address(&mut self, row: &'static Row, to: VReg, a: Node, b: Node) {
        let b = if row == &isa::IMUL { self.reg_or_memory(b) } else { self.any(b) };
        self.in_place(row, to, a, b);
    }

    fn commuting(&mut self, row: &'static Row, to: VReg, a: Node, b: Node) {
        let (a, b) = self.overwritable_first(a, b);
        self.two_address(row, to, a, b);
    }

    /// Orders operands so that the second is best left where it is: in memory, or still needed.
    pub(super) fn overwritable_first(&self, a: Node, b: Node) -> (Node, Node) {
        let reluctance = |node: Node| match self.graph.op(node) {
            Op::Int(..) if self.immediate(node).is_some() => 4,
            _ if self.whole_load(node).is_some() => 3,
            _ if self.pooled(node).is_some() => 2,
            _ => self.lives_on(node).into(),
        };
        if reluctance(a) > reluctance(b) { (b, a) } else { (a, b) }
    }

    fn sum(&mut self, to: VReg, node: Node) {
        let graph = self.graph;
        let (rest, offset) = graph.as_offset(node);
        let (sum, offset) = match i32::try_from(offset) {
            Ok(offset) if rest != node => (rest, offset),
            _ => (node, 0),
        };
        let address = if sum == node || (matches!(graph.op(sum), Op::Add) && self.can_fold(sum)) {
            let (base, index) = self.summands(sum);

            let is_loaded = [base, index].into_iter().any(|value| self.whole_load(value).is_some());
            if sum == node && self.scaled(index).is_none() && is_loaded {
                return self.commuting(&isa::ADD, to, base, index);
            }
            self.memory(base, Some(index), 0, offset)
        } else if let Some((doubled, 1)) = self.scaled(sum) {
            self.memory(doubled, Some(doubled), 0, offset)
        } else {
            self.memory(sum, None, 0, offset)
        };
        self.add(&isa::LEA, self.size(node), &[defined(to), address]);
    }

    fn product(&mut self, to: VReg, a: Node, b: Node) {
        let size = self.size(a);
        match self.immediate(b) {
            Some(factor @ (3 | 5 | 9)) => {
                let value = Some(self.want(a));
                let address =
                    Mem { base: value, index: value, shift: factor.ilog2() as u8, offset: 0 };
                self.add(&isa::LEA, size, &[defined(to), Arg::Mem(address)]);
            }
            // A shift and a sum take less time than a multiplication.
            Some(factor @ 7..)
                if (factor + 1).count_ones() == 1 || (factor - 1).count_ones() == 1 =>
            {
                let value = self.register(a);
                let shifted = self.scratch();
                let count = (factor + 1).ilog2();
                self.add(&isa::SHL, size, &[tied(shifted, value), Arg::Imm(count.into())]);
                let row = if factor > 1 << count { &isa::ADD } else { &isa::SUB };
                self.add(row, size, &[tied(to, shifted), used(value)]);
            }
            Some(factor) => {
                let value = self.reg_or_memory(a);
                self.add(&isa::IMUL_BY, size, &[defined(to), value, Arg::Imm(factor)]);
            }
            None => self.commuting(&isa::IMUL, to, a, b),
        }
    }

    /// The operations whose results come in `rdx` and `rax`.
    fn wide_arithmetic(&mut self, op: Op, to: VReg, a: Node, b: Node) {
        let [rax, rdx] = [Reg::RAX, Reg::RDX].map(physical);
        let size = self.size(a);
        let first = Operand::reg_fixed_use(self.register(a), rax);
        let row = match op {
            Op::MulHigh => &isa::IMUL_WIDE,
            Op::UMulHigh => &isa::MUL_WIDE,
            Op::Div | Op::Rem => &isa::IDIV,
            _ => &isa::DIV,
        };
        let mut draft = Draft::new(row, size, &[self.reg(b)]);
        if op.divides() {
            let upper = self.scratch();
            if row == &isa::IDIV {
                let mut extension =
                    Draft::new(if size == Size::Quad { &isa::CQTO } else { &isa::CLTD }, size, &[]);
                extension.operands.extend([first, Operand::reg_fixed_def(upper, rdx)]);
                self.add_draft(extension);
            } else {
                self.load_int(upper, 0);
            }
            draft.operands.push(Operand::reg_fixed_use(upper, rdx));
        }
        let unused = self.scratch();
        let (low, high) =
            if matches!(op, Op::Div | Op::UDiv) { (to, unused) } else { (unused, to) };
        draft.operands.extend([
            first,
            Operand::reg_fixed_def(low, rax),
            Operand::reg_fixed_def(high, rdx),
        ]);
        self.add_draft(draft);
    }

    fn mask(&mut self, to: VReg, a: Node, b: Node) {
        let width = [Scalar::U8, Scalar::U16, Scalar::U32]
            .into_iter()
            .find(|s| self.graph.as_int(b) == Some(s.ty().range().hi));
        match (width, self.graph.as_int(b)) {
            (Some(scalar), _) => self.extend(to, scalar, self.size(a), a),
            (None, Some(mask)) if Range::new(0, u32::MAX.into()).contains(mask) => {
                let from = self.register(a);
                self.add(&isa::AND, Size::Long, &[tied(to, from), Arg::Imm((mask as i32).into())]);
            }
            _ => self.commuting(&isa::AND, to, a, b),
        }
    }

    fn shift(
        &mut self,
        classic: &'static Row,
        flexible: Option<&'static Row>,
        to: VReg,
        a: Node,
        count: Node,
    ) {
        let size = self.size(a);
        let last_bit = i64::from(self.graph.kind(a).bits()) - 1;
        match (self.graph.as_int(count), flexible) {
            (Some(1), _) if classic == &isa::SHL => {
                let value = Some(self.want(a));
                let address = Mem { base: value, index: value, shift: 0, offset: 0 };
                self.add(&isa::LEA, size, &[defined(to), Arg::Mem(address)]);
            }
            (Some(count), _) => self.in_place(classic, to, a, Arg::Imm(count & last_bit)),
            (None, Some(flexible)) if self.backend.has_avx2 => {
                let args = [defined(to), self.reg_or_memory(a), self.reg(count)];
                self.add(flexible, size, &args);
            }
            _ => {
                let count = Want::UseIn(self.register(count), Reg::RCX);
                self.in_place(classic, to, a, Arg::Reg(count));
            }
        }
    }

    fn trailing_zeros(&mut self, to: VReg, value: Node) {
        let size = self.size(value);
        let kind = self.graph.kind(value);
        let value = self.reg(value);
        if self.backend.has_avx2 {
            return self.add(&isa::TZCNT, size, &[defined(to), value]);
        }
        let found = self.scratch();
        let all = self.temporary(Kind::I64);
        self.load_int(all, kind.bits().into());
        self.add(&isa::BSF, size, &[defined(found), value]);
        self.add_conditional(&isa::CMOV, size, isa::Cond::EQUAL, &[tied(to, found), used(all)]);
    }
}

fn signed(scalar: Scalar) -> Scalar {
    [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64][usize::from(scalar.shift()).min(3)]
}
