//! Selection for all that goes through the flags: branches, checks, truth values and choices.
//!
//! A comparison is repeated for each of its users, just before it. Only the allocator's moves
//! come between the two, and they leave the flags alone.

use regalloc2::VReg;
use seaway_ir::{Kind, Node, Op, TrapCode};
use seaway_isa::x86_64::{self as isa, Cond, Row, Size};

use super::Selector;
use super::operands::{Arg, Draft, size_of, tied, used};

/// An instruction that sets the flags, and the condition that then means "true".
pub(super) struct Flags(Draft, Cond);

impl Selector<'_> {
    /// Gets a condition's operands ready.
    pub(super) fn prepare_flags(&mut self, condition: Node) -> Flags {
        let (op, left, right, folds) = self.comparison(condition);
        let cond = match op {
            Op::Eq => Cond::EQUAL,
            Op::Ne => Cond::NOT_EQUAL,
            Op::Lt => Cond::LESS,
            Op::Le => Cond::LESS_EQUAL,
            Op::Below => Cond::BELOW,
            Op::BelowEq => Cond::BELOW_EQUAL,
            _ => return self.compare_floats(op, left, right.unwrap_or(left)),
        };
        match right {
            None if folds
                && matches!(op, Op::Eq | Op::Ne)
                && self.graph.op(left) == Op::And
                && self.can_fold(left) =>
            {
                self.test_bits(cond, self.graph.input(left, 0), self.graph.input(left, 1))
            }
            Some(right) if self.immediate(left).is_some() => {
                self.compare(cond.mirrored(), right, Some(left), folds)
            }
            _ => self.compare(cond, left, right, folds),
        }
    }

    pub(super) fn set_flags(&mut self, Flags(draft, cond): Flags) -> Cond {
        self.add_draft(draft);
        cond
    }

    fn compare(&mut self, mut cond: Cond, left: Node, right: Option<Node>, folds: bool) -> Flags {
        let constant = right.map_or(Some(0), |right| self.immediate(right));
        let load = self.foldable_load(left).filter(|_| folds);
        let size = self.size(left);
        let (row, size, args) = match (load, constant, right) {
            (Some(access), Some(value), _) if access.ty().range().contains(value) => {
                if access.ty().range().lo == 0 {
                    cond = unsigned(cond);
                }
                (&isa::CMP, size_of(access.scalar), [self.address(left, access), Arg::Imm(value)])
            }
            (_, Some(0), _) | (_, _, None) => (&isa::TEST, size, [self.reg(left); 2]),
            (Some(access), None, Some(right)) if self.whole_load(left).is_some() => {
                (&isa::CMP, size, [self.address(left, access), self.reg(right)])
            }
            (_, _, Some(right)) => {
                let right =
                    if folds || constant.is_some() { self.any(right) } else { self.reg(right) };
                (&isa::CMP, size, [self.reg(left), right])
            }
        };
        Flags(Draft::new(row, size, &args), cond)
    }

    fn test_bits(&mut self, cond: Cond, value: Node, mask: Node) -> Flags {
        let size = self.size(value);
        if let Some((bits, number)) = self.graph.as_binary(value, Op::Shr)
            && self.graph.as_int(mask) == Some(1)
            && self.graph.as_int(number).is_none()
        {
            let draft = Draft::new(&isa::BT, size, &[self.reg(bits), self.reg(number)]);
            return Flags(draft, if cond == Cond::EQUAL { Cond::ABOVE_EQUAL } else { Cond::BELOW });
        }
        let (size, args) = match (self.foldable_load(value), self.immediate(mask)) {
            (Some(access), Some(mask @ 0..=255)) => {
                (Size::Byte, [self.address(value, access), Arg::Imm(mask)])
            }
            (_, Some(mask @ 0..=255)) => (Size::Byte, [self.reg(value), Arg::Imm(mask)]),
            (Some(access), Some(mask @ 0..)) if mask <= access.ty().range().hi => {
                (size_of(access.scalar), [self.address(value, access), Arg::Imm(mask)])
            }
            (_, Some(mask)) => (size, [self.reg(value), Arg::Imm(mask)]),
            (_, None) => (size, [self.reg(value), self.reg(mask)]),
        };
        Flags(Draft::new(&isa::TEST, size, &args), cond)
    }

    /// NaN sets the flags as "below" and "equal" do, so an order is asked as "above".
    fn compare_floats(&mut self, op: Op, left: Node, right: Node) -> Flags {
        let second = self.pooled(left).unwrap_or_else(|| self.reg(left));
        let row = if self.graph.kind(left) == Kind::F32 { &isa::UCOMISS } else { &isa::UCOMISD };
        let draft = Draft::new(row, self.backend.vector_size(16), &[self.reg(right), second]);
        match op {
            Op::FLt => Flags(draft, Cond::ABOVE),
            Op::FLe => Flags(draft, Cond::ABOVE_EQUAL),
            _ => {
                let zeros = [(); 2].map(|()| self.scratch());
                zeros.into_iter().for_each(|zero| self.load_int(zero, 0));
                self.add_draft(draft);
                let is_equal = self.scratch();
                let is_ordered = self.scratch();
                self.add_conditional(
                    &isa::SET,
                    Size::Byte,
                    Cond::EQUAL,
                    &[tied(is_equal, zeros[0])],
                );
                self.add_conditional(
                    &isa::SET,
                    Size::Byte,
                    Cond::PARITY.negated(),
                    &[tied(is_ordered, zeros[1])],
                );
                let both = Draft::new(&isa::TEST, Size::Long, &[used(is_equal), used(is_ordered)]);
                Flags(both, if op == Op::FEq { Cond::NOT_EQUAL } else { Cond::EQUAL })
            }
        }
    }

    pub(super) fn add_conditional(
        &mut self,
        row: &'static Row,
        size: Size,
        cond: Cond,
        args: &[Arg],
    ) {
        let mut draft = Draft::new(row, size, args);
        draft.template.cond = cond;
        self.add_draft(draft);
    }

    pub(super) fn truth_value(&mut self, to: VReg, comparison: Node) {
        let flags = self.prepare_flags(comparison);
        let zero = self.scratch();
        self.load_int(zero, 0);
        let cond = self.set_flags(flags);
        self.add_conditional(&isa::SET, Size::Byte, cond, &[tied(to, zero)]);
    }

    pub(super) fn choose(&mut self, to: VReg, condition: Node, then: Node, otherwise: Node) {
        let is_swapped = self.lives_on(otherwise) && !self.lives_on(then);
        let (moved, kept) = if is_swapped { (otherwise, then) } else { (then, otherwise) };
        let args = [tied(to, self.register(kept)), self.reg(moved)];
        let flags = self.prepare_flags(condition);
        let cond = self.set_flags(flags);
        self.add_conditional(
            &isa::CMOV,
            self.size(then),
            if is_swapped { cond.negated() } else { cond },
            &args,
        );
    }

    /// The comparison has the value first, unless that is a constant.
    pub(super) fn check(&mut self, kind: TrapCode, value: Node, limit: Node) {
        // The object is in a register anyway, and reading what never changes again saves another.
        let length = match self.graph.op(limit) {
            Op::Load(access)
                if access.class.is_invariant()
                    && access.is_speculatable()
                    && access.scalar.bytes() == 8 =>
            {
                Some(self.address(limit, access))
            }
            _ => None,
        };
        let (args, cond) = match self.immediate(value) {
            Some(value) => {
                let limit = length.unwrap_or_else(|| self.reg_or_memory(limit));
                ([limit, Arg::Imm(value)], Cond::BELOW_EQUAL)
            }
            None => {
                ([self.reg(value), length.unwrap_or_else(|| self.any(limit))], Cond::ABOVE_EQUAL)
            }
        };
        let mut draft = Draft::new(&isa::CMP, Size::Quad, &args);
        draft.template.cond = cond;
        draft.template.trap = Some(kind);
        self.add_draft(draft);
    }
}

fn unsigned(cond: Cond) -> Cond {
    match cond {
        Cond::LESS => Cond::BELOW,
        Cond::LESS_EQUAL => Cond::BELOW_EQUAL,
        Cond::GREATER => Cond::ABOVE,
        Cond::GREATER_EQUAL => Cond::ABOVE_EQUAL,
        _ => cond,
    }
}
